#' Probability distributions
#'
#' Each is made as in PyTorch, by `torch$distributions$Normal(loc, scale)` or by
#' `torch$distributions$normal$Normal(loc, scale)`. Parameters broadcast, and are checked by name unless
#' `validate_args = FALSE`. They work in every floating dtype, and compute in at least `float64`, but for the
#' `log_prob()` of `Bernoulli`, which is accurate in `float32`.
#'
#' A distribution `d` has its parameters, `d$batch_shape` and `d$event_shape`, and, where PyTorch has them:
#'
#' * `d$sample(sample_shape)` and `d$sample_n(n)`. The time does not grow with the parameters. The draws follow
#'   `torch$manual_seed()`, but are not PyTorch's;
#' * `d$rsample(sample_shape)`, which has first derivatives in the parameters;
#' * `d$log_prob(value)` and `d$entropy()`, which are differentiable;
#' * `d$mean`, `d$variance` and `d$stddev`;
#' * `d$expand(batch_shape)`, the same distribution repeated over a larger batch, with no copy of its parameters.
#'
#' Distributions can also be [joined, mixed and transformed][composite-distributions].
#'
#' @section Tails and quantiles:
#' Every distribution of one variable has `d$cdf(value)`, the chance of a draw of at most `value`, and `d$sf(value)`,
#' the chance of a greater one. Use `sf()` for a p-value: `1 - d$cdf(value)` is 0 once the tail is under the dtype's
#' epsilon. The continuous distributions also have the inverses of these two, `d$icdf(value)` and `d$isf(value)`, which
#' are NaN for a chance outside 0 to 1. For a discrete one, `value` may be any number. All four have first and second
#' derivatives: see [tails].
#'
#' @section Accuracy:
#' The formulas keep their digits at huge and tiny parameters, so they differ from PyTorch's where those cancel or
#' overflow. `StudentT` with `df = Inf` is `Normal`, and a logit may be infinite. These limits remain:
#'
#' * A log density, an entropy or a divergence between two families is a sum of logarithms. Where those cancel, its
#'   error is a few roundings of the largest.
#' * Where concentrations add up to more than the dtype holds, the log density of `Beta` and `Dirichlet` is NaN.
#' * Above a concentration of 1e10, the slope of a gamma draw has a relative error of about 1 / concentration.
#' @eval op_docs("distributions")
#' @examples
#' d <- torch$distributions$Gamma(quad(c(0.5, 2)), 3)
#' d$sample(2)
#' print(d$log_prob(1), digits = 30)
#' torch$distributions$Gamma(quad(2.5), 1)$sf(100)
#' torch$distributions$kl_divergence(d, torch$distributions$Exponential(quad(1)))
#' @include objects.R registry.R distr-numerics.R
NULL

help_page("distributions")
page_arguments(
  loc = "This is the location: the centre of the distribution, or for `LogNormal` the mean of the logarithm.",
  scale = c(
    "This positive number stretches the distribution. It is the standard deviation of a `Normal`, and that of the",
    "logarithm of a `LogNormal`."
  ),
  df = "This is the number of degrees of freedom.",
  low = "This is the lower limit, which a draw can equal.",
  high = "This is the upper limit, which a draw stays below.",
  concentration = c(
    "This is the positive parameter that R calls `shape`. For `Dirichlet`, there is one for each component."
  ),
  probs = "This is the probability of a success, or of each category along the last dim. Give either this or `logits`.",
  logits = "These are the log-odds of a success, or the log-probabilities of the categories up to a constant.",
  total_count = "This is the number of trials, or for `NegativeBinomial` the number of failures.",
  rate = "This is the mean of a `Poisson`, and otherwise the reciprocal of the scale.",
  concentration1 = "This is the first shape, which R calls `shape1`.",
  concentration0 = "This is the second shape, which R calls `shape2`.",
  covariance_matrix = "This is the covariance matrix, which must be positive definite.",
  precision_matrix = "This is the inverse of the covariance matrix.",
  scale_tril = "This is the lower triangular Cholesky factor of the covariance matrix.",
  `p, q` = "This is one of the two distributions. The expectation is taken under `p`.",
  validate_args = "If `FALSE`, the parameters and the values are not checked."
)

constraints <- list(
  real = list(holds = function(x) !is.na(x), words = "real"),
  positive = list(holds = function(x) x > 0, words = "positive"),
  nonnegative = list(holds = function(x) x >= 0, words = "zero or more"),
  probability = list(holds = function(x) x >= 0 & x <= 1, words = "from 0 to 1"),
  count = list(holds = function(x) is_count(NULL, x), words = "whole and zero or more"),
  symmetric = list(
    holds = function(x) if (is_square(x)) abs(x - x$mT) <= 1e-5 * abs(x)$amax(c(-2, -1), TRUE) else TRUE,
    words = "finite and symmetric"
  ),
  cholesky = list(
    holds = function(x) {
      if (is_square(x)) torch$where(torch$eye(x$size(-1), dtype = torch$bool), x > 0, x == x$tril()) else TRUE
    },
    words = "lower triangular with a positive diagonal"
  )
)

is_square <- function(x) x$ndim >= 2 && x$size(-1) == x$size(-2) && length(x) > 0

anywhere <- function(p, x) !is.na(x)

# Declares a distribution.
#   usage:    a function with the constructor's formals.
#   checks:   the constraint on each parameter.
#   events:   how many last dims of the parameters belong to one draw.
#   one_of:   the parameters that are alternatives.
#   prepare:  completes or further checks the list of parameters.
#   wide:     whether float64 computes in float128, because large counts magnify the rounding of a chance.
#   ...:      functions of the parameters `p`. `support` tests a value. `rsample` or `sample` takes the whole shape.
#             `cdf` and `icdf` also take `upper`, for sf() and isf().
#             `direct_log_prob(self, x)` works from the parameters as they were given, or returns NULL. A family that
#             has it makes no checks in `prepare`.
#             `rounded_draw` puts a draw back in the support once it has its dtype.
#             `batched` names the parameter that expand() repeats, if a draw has dims and that is not the last one.
distribution <- function(
  name,
  usage,
  about,
  checks,
  ...,
  events = 0,
  one_of = intersect(c("probs", "logits"), names(checks)),
  prepare = identity,
  wide = FALSE
) {
  object_kind(
    name,
    ...,
    parent = "distribution",
    properties = lapply(stats::setNames(nm = names(checks)), parameter_reader),
    checks = checks,
    events = events,
    one_of = one_of,
    prepare = prepare,
    wide = wide
  )
  code <- bquote(new_distribution(.(name), list(..(forwarded(names(formals(usage))))), validate_args), splice = TRUE)
  help_page("distributions")
  path <- paste0("distributions$", name)
  r_op(path, rlang::new_function(c(formals(usage), list(validate_args = NULL)), code, topenv()), about)
  add_module_alias(name)
}

# PyTorch also has each distribution in a module of its own.
add_module_alias <- function(name) {
  module <- if (name == "StudentT") "studentT" else tolower(gsub("(?<=.)([A-Z])", "_\\1", name, perl = TRUE))
  add_torch_alias(paste0("distributions$", module, "$", name), paste0("distributions$", name))
}

# A family may derive a parameter only when it is asked for.
parameter_reader <- function(name) {
  force(name)
  function(self) {
    if (is.null(kind_of(self)[[name]])) working_parameters(self)[[name]]$to(self$dtype) else formula_of(self, name)()
  }
}

check_constraint <- function(holds, x, what, words) {
  if (!all(holds)) {
    wrong <- if (identical(dim(holds), dim(x))) paste(", and is", format(x$detach()[!holds])[1])
    abort("value", what, " must be ", words, wrong, ".")
  }
}

# An R value keeps all its digits, and goes to the device.
exact_tensor <- function(value, name, device = NULL) {
  if (identical(value, required)) {
    abort("argument", "The argument `", name, "` is missing.")
  }
  if (is.character(value) || is.null(value)) {
    abort("argument", "`", name, "` must be a tensor or numbers.")
  }
  if (!is_tensor(value)) {
    value <- torch$as_tensor(if (is.object(value)) value else quad(value), device = device)
  }
  if (value$is_complex()) {
    abort("dtype", "`", name, "` must be real, and is complex.")
  }
  value
}

# The dtype of a result. R numbers promote as scalars do, and so do not count beside a tensor.
promoted_dtype <- function(values, dtype = NULL) {
  deciding <- if (is.null(dtype) && !any(vapply(values, is_tensor, NA))) {
    lapply(values, torch$as_tensor)
  } else {
    Filter(is_tensor, values)
  }
  warn_if_rounded(c(Filter(is_tensor, values), if (identical(dtype, torch$float128)) list(quad(0))))
  dtype <- Reduce(torch$promote_types, c(if (!is.null(dtype)) list(dtype), lapply(deciding, function(x) x$dtype)))
  if (dtype$is_floating_point) dtype else torch$get_default_dtype()
}

formula_dtype <- function(dtype) torch$promote_types(dtype, torch$float64)

# Users save these, so they hold only data.
new_distribution <- function(name, given, validate_args) {
  family <- object_kinds[[name]]
  validate <- check_flag(validate_args %||% TRUE, "validate_args")
  given <- given[!(names(given) %in% family$one_of & vapply(given, is.null, NA))]
  if (length(family$one_of) > 0 && sum(family$one_of %in% names(given)) != 1) {
    abort("argument", name, "() takes one of ", paste0("`", family$one_of, "`", collapse = " and "), ".")
  }
  tensors <- Map(exact_tensor, given, names(given), list(Find(function(x) is_tensor(x) && x$is_cuda, given)$device))
  dtype <- promoted_dtype(given)
  for (parameter in names(tensors)[validate]) {
    constraint <- constraints[[family$checks[[parameter]]]]
    check_constraint(
      constraint$holds(tensors[[parameter]]),
      tensors[[parameter]],
      paste0("`", parameter, "` of ", name),
      constraint$words
    )
  }
  made <- as_distribution(list(version = 1L, name = name, given = tensors, dtype = dtype, validate = validate))
  if (is.null(family$direct_log_prob)) {
    working_parameters(state_of(made))
  }
  made
}

is_narrow <- function(x) x$is_floating_point() && x$element_size() <= 4

# The formulas cast their operands, so an op that takes them together gives the warning for those that were rounded.
warn_if_rounded <- function(tensors) {
  if (any(vapply(tensors, is_narrow, NA)) && any(vapply(tensors, is_quad, NA))) {
    native("operands", tensors = lapply(unname(tensors), function(x) x$cpu()))
  }
}

# Made for each use, so that they follow an optimizer's in-place steps.
working_parameters <- function(self) {
  family <- kind_of(self)
  wide <- family$wide && self$dtype == torch$float64
  p <- lapply(self$given, function(x) x$to(if (wide) torch$float128 else formula_dtype(self$dtype)))
  if (family$events == 0) {
    p[] <- torch$broadcast_tensors(unname(p))
  } else if (p[[length(p)]]$ndim == 0) {
    abort("shape", "`", names(p)[length(p)], "` of ", self$name, " needs a dimension to hold its entries.")
  }
  family$prepare(p)
}

distribution_shapes <- function(self, p = NULL) {
  family <- kind_of(self)
  p <- p %||% if (family$events == 0) torch$broadcast_tensors(unname(self$given)) else working_parameters(self)
  sizes <- dim(p[[length(p)]])
  batch <- utils::head(sizes, length(sizes) - family$events)
  list(batch = batch, event = if (isFALSE(family$vector_draws)) integer() else utils::tail(sizes, family$events))
}

family_formula <- function(self, name) {
  kind_of(self)[[name]] %||% abort("unsupported", self$name, " has no `", name, "`, in PyTorch or here.")
}

# A formula of the family, in the distribution's dtype.
formula_of <- function(self, name, p = working_parameters(self)) {
  formula <- family_formula(self, name)
  function(...) {
    result <- formula(p, ...)
    if (result$is_floating_point()) result$to(self$dtype) else result
  }
}

check_support <- function(self, p, x) {
  if (self$validate) {
    check_constraint(kind_of(self)$support(p, x), x, "`value`", paste("in the support of", self$name))
  }
}

check_event_shape <- function(x, event) {
  if (length(dim(x)) < length(event) || any(utils::tail(dim(x), length(event)) != event)) {
    shape <- shape_text(dim(x))
    abort("shape", "`value` has shape ", shape, ", which does not end in the event shape ", shape_text(event), ".")
  }
}

at_value <- function(self, name, value, upper = FALSE) {
  x <- exact_tensor(value, "value", self$given[[1]]$device)
  if (is_tensor(value)) {
    warn_if_rounded(c(if (self$dtype == torch$float128) list(quad(0)), list(value), Filter(is_narrow, self$given)))
    self$dtype <- torch$promote_types(self$dtype, value$dtype)
  }
  direct <- if (name == "log_prob") kind_of(self)$direct_log_prob
  direct <- if (!is.null(direct)) direct(self, x)
  if (!is.null(direct)) {
    check_support(self, self$given, x)
    return(direct$to(self$dtype))
  }
  p <- working_parameters(self)
  formula <- family_formula(self, name)
  x <- x$to(p[[1]]$dtype)
  check_event_shape(x, distribution_shapes(self, p)$event)
  if (name == "icdf") {
    x <- torch$where(x < 0 | x > 1, NaN, x)
  }
  continuous <- is.null(kind_of(self)$sample)
  if (name == "log_prob" || name == "cdf" && continuous) {
    check_support(self, p, x)
  }
  if (name == "cdf" && continuous && any(vapply(c(p, list(x)), may_need_gradient, NA))) {
    # Where the density is far under every number, the slopes are zero. The chain rule would make them 0 * Inf.
    log_density <- kind_of(self)$log_prob(lapply(p, torch$detach), x$detach())
    sloped <- !(is.infinite(x) | log_density < 3 * log(torch$finfo(x$dtype)$tiny))
    p <- with_gradient_where(p, sloped)
    x <- with_gradient_where(x, sloped)
  }
  (if (name == "log_prob") formula(p, x) else formula(p, x, upper = upper))$to(self$dtype)
}

draw <- function(self, sample_shape, name) {
  p <- working_parameters(self)
  shapes <- distribution_shapes(self, p)
  result <- formula_of(self, name, p)(c(unclass(torch$Size(sample_shape)), shapes$batch, shapes$event))
  rounded_draw <- kind_of(self)$rounded_draw
  if (is.null(rounded_draw)) result else rounded_draw(p, result)
}

# Rounding must not take a draw to an end of the support where the density is infinite.
kept_positive <- function(p, x) x$clamp(torch$finfo(x$dtype)$tiny)
kept_in_unit <- function(p, x) kept_positive(p, x)$clamp(max = 1 - torch$finfo(x$dtype)$eps / 2)

sample_from <- function(self, sample_shape = list()) {
  with(torch$no_grad(), draw(self, sample_shape, if (is.null(kind_of(self)$sample)) "rsample" else "sample"))
}

# The shape to which all these broadcast.
common_shape <- function(...) {
  dim(torch$broadcast_tensors(lapply(list(...), function(shape) torch$zeros(list())$expand(as.list(shape))))[[1]])
}

checked_expansion <- function(batch, batch_shape) {
  wanted <- whole(unclass(torch$Size(batch_shape)), -1, name = "batch_shape")
  if (
    length(wanted) < length(batch) || any(wanted < 0) || !all(batch == 1 | batch == utils::tail(wanted, length(batch)))
  ) {
    abort("shape", "A batch of shape ", shape_text(batch), " cannot be expanded to ", shape_text(wanted), ".")
  }
  wanted
}

# The distribution that has this state.
as_distribution <- function(self) {
  structure(self[setdiff(names(self), "kind")], class = "quadtorch_distribution")
}

expand_distribution <- function(self, batch_shape = required) {
  family <- kind_of(self)
  batch <- checked_expansion(distribution_shapes(self)$batch, batch_shape)
  batched <- if (family$events == 0) names(self$given) else family$batched %||% length(self$given)
  self$given[batched] <- lapply(self$given[batched], function(x) {
    x$expand(as.list(c(batch, utils::tail(dim(x), family$events))))
  })
  as_distribution(self)
}

object_kind(
  "distribution",
  methods = list(
    expand = expand_distribution,
    sample = sample_from,
    sample_n = function(self, n = required) sample_from(self, list(n)),
    rsample = function(self, sample_shape = list()) draw(self, sample_shape, "rsample"),
    log_prob = function(self, value = required) at_value(self, "log_prob", value),
    cdf = function(self, value = required) at_value(self, "cdf", value),
    sf = function(self, value = required) at_value(self, "cdf", value, upper = TRUE),
    icdf = function(self, value = required) at_value(self, "icdf", value),
    isf = function(self, value = required) at_value(self, "icdf", value, upper = TRUE),
    entropy = function(self) formula_of(self, "entropy")()
  ),
  properties = list(
    mean = function(self) formula_of(self, "mean")(),
    variance = function(self) formula_of(self, "variance")(),
    stddev = function(self) formula_of(self, "stddev")(),
    batch_shape = function(self) torch$Size(distribution_shapes(self)$batch),
    event_shape = function(self) torch$Size(distribution_shapes(self)$event),
    has_rsample = function(self) !is.null(kind_of(self)$rsample)
  ),
  describe = function(self) {
    shown <- vapply(self$given, function(p) if (length(p) == 1) format(p, digits = 7)[1] else format(p$shape), "")
    paste0(self$name, "(", toString(paste0(names(shown), ": ", shown)), ")")
  }
)
