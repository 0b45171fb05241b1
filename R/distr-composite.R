#' Distributions made from others
#'
#' These have the members of any [distribution][distributions], where PyTorch has them:
#'
#' | | `rsample()` | `cdf()`, `sf()` | `icdf()`, `isf()` | `mean`, `variance`, `stddev` | `entropy()` |
#' |---|---|---|---|---|---|
#' | `Independent` | yes | no | no | yes | yes |
#' | `MixtureSameFamily` | no | yes | no | yes | no |
#' | `TransformedDistribution` | yes | yes | yes | no | no |
#'
#' Tails and quantiles need a draw to be one number. Each tail is computed from the matching tail of the parts, so a
#' small one keeps its digits. Values are checked against the support if the parts check theirs, unless
#' `validate_args` says otherwise.
#'
#' A transformed distribution hands the base one number, `t$inv(value)`. Where a transform is itself an inverse, such as
#' the logit, that number can be very near 1. It is then computed in quad, whatever the dtype, but a point 1e-20 from 1
#' still has only 14 digits of that distance, and so has a tail or a density that depends on it.
#'
#' @section Differences from PyTorch:
#' * A value need only be in the support of one component of a mixture.
#' * A draw that would round to an end of a transform's range, such as 1 for `tanh()`, is the nearest number inside. At
#'   the end itself the log density is `-Inf`.
#' * Transforming a discrete distribution moves its values and keeps their probabilities, with no Jacobian.
#' @eval op_docs("composite-distributions")
#' @seealso [distribution-transforms]
#' @examples
#' distributions <- torch$distributions
#' normals <- distributions$Normal(quad(c(-1, 2)), c(0.5, 1))
#' distributions$Independent(normals, 1)$log_prob(c(0, 0))
#' distributions$MixtureSameFamily(distributions$Categorical(c(1, 3)), normals)$sf(40)
#' distributions$TransformedDistribution(normals, distributions$SigmoidTransform())$icdf(0.975)
#' @include distr-transforms.R
NULL

help_page("composite-distributions")
page_arguments(
  base_distribution = "This is the distribution to build on.",
  reinterpreted_batch_ndims = "This is how many of the batch's last dims become part of one draw.",
  mixture_distribution = "This `Categorical` holds the probability of each component.",
  component_distribution = "This distribution holds the components along the last dim of its batch.",
  transforms = "This is a transform, or a list of transforms to apply in turn.",
  validate_args = "This says whether values are checked against the support. `NULL` follows the parts."
)

# A composite holds its `base` distribution, and its `batch` and `event` shapes.
new_composite <- function(name, base, batch, event, validate_args, dtype = state_of(base)$dtype, ...) {
  validate <- check_flag(validate_args %||% state_of(base)$validate, "validate_args")
  shapes <- list(batch = as.integer(batch), event = as.integer(event))
  as_distribution(c(list(version = 1L, name = name, base = base, dtype = dtype, validate = validate, ...), shapes))
}

check_distribution <- function(value, name = deparse1(substitute(value))) {
  check_class(value, "quadtorch_distribution", "a distribution", name)
}

# The same distribution, with results of at least this dtype.
in_dtype <- function(distribution, dtype, validate = state_of(distribution)$validate) {
  self <- state_of(distribution)
  as_distribution(replace(self, c("dtype", "validate"), list(torch$promote_types(self$dtype, dtype), validate)))
}

working_base <- function(self) in_dtype(self$base, self$formula_dtype %||% formula_dtype(self$dtype), FALSE)

# Undoing a logit or a logarithm crowds a whole tail against the end of an interval, so the base then works in quad.
with_room_for_tails <- function(self) {
  crowds <- any(vapply(self$steps, function(step) step$inverted && step$name != "AffineTransform", NA))
  self$formula_dtype <- if (crowds) torch$float128 else formula_dtype(self$dtype)
  if (crowds && self$dtype != torch$float128) {
    self$base <- without_narrow_parameters(self$base)
  }
  self
}

# Quad is not the user's choice there, so a float32 parameter beside it deserves no warning.
without_narrow_parameters <- function(distribution) {
  self <- state_of(distribution)
  parts <- intersect(c("base", "mixing"), names(self))
  self[parts] <- lapply(self[parts], without_narrow_parameters)
  self$given <- lapply(self$given, function(x) x$to(formula_dtype(x$dtype)))
  as_distribution(self)
}

has_masses <- function(distribution) {
  self <- state_of(distribution)
  if (is.null(self$base)) !is.null(kind_of(self)$sample) else has_masses(self$base)
}

# For each distribution of the batch, whether x is in its support.
in_support <- function(distribution, x) {
  self <- state_of(distribution)
  kind_of(self)$support(if (is.null(self$base)) working_parameters(self) else self, x$detach())
}

all_last <- function(holds, count) sum_last(!holds, count) == 0

# The log density, which outside the support is -Inf and has no slope.
log_density_anywhere <- function(distribution, x) {
  self <- state_of(distribution)
  if (!is.null(self$base)) {
    return(kind_of(self)$log_prob(self, x))
  }
  inside <- in_support(distribution, x)
  if (never(!inside)) {
    return(distribution$log_prob(x))
  }
  if (kind_of(self)$events == 0) {
    inside <- inside | is.na(x)
    self$given <- with_gradient_where(self$given, inside)
    x <- with_gradient_where(x, inside)
  } else if (isFALSE(kind_of(self)$vector_draws)) {
    x <- torch$where(inside, x, 0)
  }
  torch$where(inside, as_distribution(self)$log_prob(x), -Inf)
}

composite_device <- function(self) {
  if (is.null(self$base)) self$given[[1]]$device else composite_device(state_of(self$base))
}

composite_at <- function(self, name, value, ...) {
  formula <- family_formula(self, name)
  if (name != "log_prob" && length(self$event) > 0) {
    abort("unsupported", "Only a distribution of one number has tails and quantiles.")
  }
  x <- exact_tensor(value, "value", composite_device(self))
  check_event_shape(x, self$event)
  self$dtype <- promoted_dtype(list(value), self$dtype)
  self <- with_room_for_tails(self)
  x <- x$to(self$formula_dtype)
  drawn <- name == "log_prob" && !is.null(recalled(self$cache, value))
  if (drawn) {
    self$path <- lapply(recalled(self$cache, value), function(x) x$to(self$formula_dtype))
  } else if (name == "log_prob" || name == "cdf" && !has_masses(self$base)) {
    check_support(self, self, x$detach())
  }
  formula(self, x, ...)$to(self$dtype)
}

composite_moment <- function(self, name) family_formula(self, name)(self)$to(self$dtype)

# The formulas of a composite kind take `self` where those of a family take the parameters. `draw` takes the shape of
# the sample and the name of the method.
object_kind(
  "composite distribution",
  parent = "distribution",
  methods = list(
    sample = function(self, sample_shape = list()) {
      with(torch$no_grad(), kind_of(self)$draw(self, sample_shape, "sample"))
    },
    sample_n = function(self, n = required) as_distribution(self)$sample(list(n)),
    rsample = function(self, sample_shape = list()) kind_of(self)$draw(self, sample_shape, "rsample"),
    log_prob = function(self, value = required) composite_at(self, "log_prob", value),
    cdf = function(self, value = required) composite_at(self, "cdf", value, upper = FALSE),
    sf = function(self, value = required) composite_at(self, "cdf", value, upper = TRUE),
    icdf = function(self, value = required) composite_at(self, "icdf", value, upper = FALSE),
    isf = function(self, value = required) composite_at(self, "icdf", value, upper = TRUE),
    entropy = function(self) composite_moment(self, "entropy"),
    expand = function(self, batch_shape = required) {
      batch <- checked_expansion(self$batch, batch_shape)
      inner <- unclass(self$base$batch_shape)
      self$base <- self$base$expand(c(batch, utils::tail(inner, length(inner) - length(self$batch))))
      self$batch <- batch
      self$cache <- if (!is.null(self$cache)) new_cache(1)
      as_distribution(self)
    }
  ),
  properties = list(
    mean = function(self) composite_moment(self, "mean"),
    variance = function(self) composite_moment(self, "variance"),
    stddev = function(self) composite_moment(self, "stddev"),
    batch_shape = function(self) torch$Size(self$batch),
    event_shape = function(self) torch$Size(self$event),
    has_rsample = function(self) self$base$has_rsample
  )
)

composite <- function(name, make, about, ...) {
  object_kind(name, parent = "composite distribution", ...)
  help_page("composite-distributions")
  r_op(paste0("distributions$", name), make, about)
  add_module_alias(name)
}

# A sum needs no more digits than its terms have, unless those have 16 bits.
summed_base <- function(self) in_dtype(self$base, at_least_float32(self$dtype), self$validate)

composite(
  "Independent",
  function(base_distribution = required, reinterpreted_batch_ndims = required, validate_args = NULL) {
    batch <- unclass(check_distribution(base_distribution)$batch_shape)
    joined <- check_count(reinterpreted_batch_ndims, 0, length(batch))
    event <- c(utils::tail(batch, joined), unclass(base_distribution$event_shape))
    outer <- utils::head(batch, length(batch) - joined)
    new_composite("Independent", base_distribution, outer, event, validate_args, joined = joined)
  },
  paste(
    "Returns a distribution that counts the last dims of a batch as one draw of independent values, so that",
    "`log_prob()` sums over them."
  ),
  support = function(self, x) all_last(in_support(self$base, x), self$joined),
  log_prob = function(self, x) sum_last(log_density_anywhere(working_base(self), x), self$joined),
  draw = function(self, shape, method) object_member(in_dtype(self$base, self$dtype), method)(shape),
  mean = function(self) summed_base(self)$mean,
  variance = function(self) summed_base(self)$variance,
  stddev = function(self) summed_base(self)$stddev,
  entropy = function(self) sum_last(summed_base(self)$entropy(), self$joined),
  # As in PyTorch, the value broadcasts against the joined dims.
  methods = list(log_prob = function(self, value = required) {
    terms <- summed_base(self)$log_prob(value)
    narrow <- self$dtype$itemsize < 4 && terms$dtype == torch$float32
    sum_last(terms, self$joined)$to(if (narrow) promoted_dtype(list(value), self$dtype) else terms$dtype)
  }),
  properties = list(base_dist = function(self) self$base, reinterpreted_batch_ndims = function(self) self$joined),
  describe = function(self) paste0("Independent(", format(self$base), ", ", self$joined, ")")
)

# A mixture's components lie along the last dim of its base's batch.
component_dim <- function(self) -1 - length(self$event)
mixing <- function(self) in_dtype(self$mixing, formula_dtype(self$dtype))
before_event <- function(self, x) x$reshape(as.list(c(dim(x), rep(1, length(self$event)))))

# Weights or their roots, times a moment of each component. One that is never drawn may have any moment.
weighted_moments <- function(self, moments, root = FALSE) {
  logs <- before_event(self, mixing(self)$logits)
  weights <- before_event(self, mixing(self)$probs)
  (if (root) root_of(weights, logs) else weights) * torch$where(logs == -Inf & !is.finite(moments), 0, moments)
}

# Each mean less the mixture's. They count from that of the likeliest component, so that a large common part cancels.
mean_offsets <- function(self) {
  means <- working_base(self)$mean
  both <- torch$broadcast_tensors(means, before_event(self, mixing(self)$probs))
  likeliest <- both[[1]]$gather(component_dim(self), both[[2]]$argmax(component_dim(self), TRUE))
  offsets <- means - finite_part(likeliest)
  offsets - weighted_moments(self, offsets)$sum(component_dim(self), TRUE)
}

mixture_draws <- function(self, shape, method) {
  if (method == "rsample") {
    family_formula(self, method)
  }
  draws <- in_dtype(self$base, self$dtype)$sample(shape)
  chosen <- before_event(self, self$mixing$expand(self$batch)$sample(shape)$unsqueeze(-1))
  at <- component_dim(self)
  draws$gather(at, chosen$expand_as(draws$narrow(at, 0, 1)))$squeeze(at)
}

composite(
  "MixtureSameFamily",
  function(mixture_distribution = required, component_distribution = required, validate_args = NULL) {
    if (state_of(check_distribution(mixture_distribution))$name != "Categorical") {
      abort("argument", "`mixture_distribution` must be a Categorical.")
    }
    inner <- unclass(check_distribution(component_distribution)$batch_shape)
    count <- mixture_distribution$probs$size(-1)
    if (length(inner) == 0 || inner[length(inner)] != count) {
      abort("shape", "There are ", count, " weights, and a batch of components of shape ", shape_text(inner), ".")
    }
    batch <- common_shape(utils::head(inner, -1), unclass(mixture_distribution$batch_shape))
    base <- expanded_if_needed(component_distribution, c(batch, count))
    dtype <- torch$promote_types(state_of(base)$dtype, state_of(mixture_distribution)$dtype)
    event <- unclass(base$event_shape)
    new_composite("MixtureSameFamily", base, batch, event, validate_args, dtype, mixing = mixture_distribution)
  },
  paste(
    "Returns a distribution that draws from one of the components along the last dim of a batch, which a",
    "`Categorical` picks."
  ),
  support = function(self, x) in_support(self$base, x$unsqueeze(component_dim(self)))$any(-1),
  log_prob = function(self, x) {
    terms <- log_density_anywhere(working_base(self), x$unsqueeze(component_dim(self)))
    logs <- mixing(self)$logits
    terms <- torch$where(logs == -Inf, -Inf, terms + logs)
    with_gradient_where(terms, is.finite(terms$amax(-1, TRUE)))$logsumexp(-1)
  },
  cdf = function(self, x, upper) {
    tail <- weighted_moments(self, tail_of(working_base(self), "cdf", x$unsqueeze(-1), upper))$sum(-1)
    sharpened(tail, tail$clamp(max = 1))
  },
  draw = mixture_draws,
  mean = function(self) weighted_moments(self, working_base(self)$mean)$sum(component_dim(self)),
  variance = function(self) {
    between <- weighted_moments(self, mean_offsets(self), root = TRUE)^2
    (weighted_moments(self, working_base(self)$variance) + between)$sum(component_dim(self))
  },
  stddev = function(self) {
    parts <- lapply(list(working_base(self)$stddev, mean_offsets(self)), weighted_moments, self = self, root = TRUE)
    torch$linalg$vector_norm(torch$cat(parts, component_dim(self)), dim = component_dim(self))
  },
  properties = list(
    mixture_distribution = function(self) self$mixing,
    component_distribution = function(self) self$base,
    has_rsample = function(self) FALSE
  ),
  describe = function(self) paste0("MixtureSameFamily(", format(self$mixing), ", ", format(self$base), ")")
)

expanded_if_needed <- function(distribution, batch) {
  if (identical(as.integer(unclass(distribution$batch_shape)), as.integer(batch))) {
    distribution
  } else {
    distribution$expand(batch)
  }
}

tail_of <- function(distribution, name, x, upper) {
  object_member(distribution, if (upper) c(cdf = "sf", icdf = "isf")[[name]] else name)(x)
}

# A falling transform swaps the tails of the base.
base_tail <- function(self, name, x, upper) {
  base <- working_base(self)
  falls <- exact_tensor(steps_sign(self$steps), "scale", x$device) < 0
  if (has_masses(base) && any(falls)) {
    abort("unsupported", "A discrete distribution has no tails here under a transform that falls.")
  }
  either(falls, tail_of(base, name, x, !upper), tail_of(base, name, x, upper))
}

joined_dims <- function(self) length(self$event) - length(self$base$event_shape)

transformed_log_prob <- function(self, y) {
  path <- self$path
  if (is.null(path)) {
    back <- reversed_steps(self$steps)
    # What has no finite origin is outside the range, or at its end.
    inside <- is.finite(end_of_path(back, y$detach())) | is.na(y)
    if (!never(!inside)) {
      inner <- end_of_path(self$steps, torch$full_like(y, 0.5))$detach()
      within <- transformed_density(self, rev(path_through(back, torch$where(inside, y, inner))))
      return(torch$where(all_last(inside, length(self$event)), within, -Inf))
    }
    path <- rev(path_through(back, y))
  }
  transformed_density(self, path)
}

transformed_density <- function(self, path) {
  # A flat density is known even where the origin has rounded to the end of its interval.
  if (state_of(self$base)$name == "Uniform") {
    path[[1]] <- kept_in_range(reversed_steps(self$steps), path[[1]], path[[1]])
  }
  density <- sum_last(log_density_anywhere(working_base(self), path[[1]]), joined_dims(self))
  if (has_masses(self$base)) density else density - sum_last(path_log_slope(self$steps, path), length(self$event))
}

# Rounding must not take a draw to an end of the transforms' range, from which there is no way back.
kept_in_range <- function(steps, y, like) {
  ends <- lapply(c(-Inf, Inf), function(end) {
    end_of_path(steps, number_like(like, end)$to(like), TRUE)$detach()$to(y$dtype)
  })
  fixed <- y$detach()
  for (i in 1:2) {
    at_end <- fixed == ends[[i]] & is.finite(fixed)
    if (!never(at_end)) {
      y <- torch$where(at_end, (y - fixed) + torch$nextafter(ends[[i]], ends[[3 - i]]), y)
    }
  }
  y
}

transformed_draws <- function(self, shape, method) {
  x <- object_member(working_base(self), method)(shape)$to(formula_dtype(self$dtype))
  path <- path_through(self$steps, x)
  y <- kept_in_range(self$steps, path[[length(path)]]$to(self$dtype), x)
  parameters <- steps_tensors(self$steps)
  # A draw with no graph is a constant, whose origin moves with the parameters. Only inverting it gives those slopes.
  if (y$requires_grad || !any(vapply(parameters, may_need_gradient, NA))) {
    keep_in_cache(self$cache, y, path, parameters)
  }
  y
}

composite(
  "TransformedDistribution",
  function(base_distribution = required, transforms = required, validate_args = NULL) {
    inner <- unclass(check_distribution(base_distribution)$event_shape)
    transforms <- as_bijections(transforms, "transforms")
    steps <- steps_of(transforms)
    shape <- steps_shape(steps, c(unclass(base_distribution$batch_shape), inner))
    if (any(utils::tail(shape, length(inner)) != inner)) {
      abort("shape", "The transforms would change the event shape ", shape_text(inner), ".")
    }
    event_dim <- max(length(inner), steps_event_dim(steps))
    made <- new_composite(
      "TransformedDistribution",
      expanded_if_needed(base_distribution, utils::head(shape, length(shape) - length(inner))),
      utils::head(shape, length(shape) - event_dim),
      utils::tail(shape, event_dim),
      validate_args,
      promoted_dtype(steps_given(steps), state_of(base_distribution)$dtype),
      transforms = transforms,
      steps = steps,
      cache = new_cache(as.numeric(any_cached(transforms)))
    )
    if (state_of(made)$validate) {
      sign <- exact_tensor(steps_sign(steps), "scale")
      check_constraint(abs(sign) == 1, sign, "The `scale` of an AffineTransform", "positive or negative")
    }
    made
  },
  paste(
    "Returns the distribution of a draw from the base, after a [transform][distribution-transforms] or each of a list",
    "of them."
  ),
  support = function(self, y) {
    x <- end_of_path(reversed_steps(self$steps), y)
    all_last(!is.na(x), length(self$event)) & all_last(in_support(self$base, x), joined_dims(self))
  },
  log_prob = transformed_log_prob,
  cdf = function(self, y, upper) base_tail(self, "cdf", end_of_path(reversed_steps(self$steps), y, TRUE), upper),
  icdf = function(self, q, upper) end_of_path(self$steps, base_tail(self, "icdf", q, upper)),
  draw = transformed_draws,
  fields = "transforms",
  properties = list(base_dist = function(self) self$base),
  describe = function(self) {
    paste0("TransformedDistribution(", toString(vapply(c(list(self$base), self$transforms), format, "")), ")")
  }
)
