#' Invertible transforms
#'
#' A transform `t` is a function that is applied to each element of a tensor, and can be undone. It makes one
#' distribution from another: see [`TransformedDistribution`][composite-distributions]. It has:
#'
#' * `t(x)`, and `t$inv`, the transform that undoes it;
#' * `t$log_abs_det_jacobian(x, y)`, where `y` is `t(x)`. This is the logarithm of the size of the slope, summed over
#'   the last `t$event_dim` dims;
#' * `t$sign`, which is 1 where the transform rises and -1 where it falls;
#' * `t$forward_shape(shape)` and `t$inverse_shape(shape)`, the shapes of the results;
#' * `t$with_cache(cache_size = 1)`.
#'
#' Far from zero, `tanh(x)` and `sigmoid(x)` round to an end of their range, and `x` is lost. With `cache_size = 1` a
#' transform remembers its last result, so `t$inv()` of that same tensor gives back `x`, and a distribution gives the
#' right `log_prob()` of its last draw.
#'
#' Transforms compute in at least `float64` and round once. They are differentiable, in their parameters too. Each is
#' also directly under `torch$distributions`.
#' @eval op_docs("distribution-transforms")
#' @examples
#' transforms <- torch$distributions$transforms
#' steps <- list(transforms$TanhTransform(), transforms$AffineTransform(5, 2))
#' squash <- transforms$ComposeTransform(steps)
#' x <- quad(c(-1, 0.5))
#' y <- squash(x)
#' squash$inv(y)
#' squash$log_abs_det_jacobian(x, y)
#' @include distr.R
NULL

help_page("distribution-transforms")
page_arguments(
  loc = "This is the shift.",
  scale = "This is the factor.",
  event_dim = "This many of the last dims count as one value.",
  cache_size = "With 1 the transform remembers its last result, and with 0 it does not.",
  parts = "This is a list of transforms."
)

# log(1 - tanh(x)^2), which keeps its digits near zero and far from it.
tanh_log_slope <- function(x) {
  either(abs(x) < 1, -log1p(sinh(x)^2), 2 * (log(number_like(x, 2)) - abs(x) - log1p(exp(-2 * abs(x)))))
}

# Each takes the whole line to the interval `ends`. The formulas take the parameters `p`, and `log_slope` takes x.
bijections <- list(
  AffineTransform = list(
    ends = c(-Inf, Inf),
    forward = function(p, x) {
      y <- p$loc + p$scale * x
      if (never(is.infinite(y))) y else torch$where(is.infinite(y), 2 * (p$loc / 2 + p$scale * (x / 2)), y)
    },
    inverse = function(p, y) standardized(p, y),
    log_slope = function(p, x) torch$broadcast_tensors(log(abs(p$scale)), p$loc, x)[[1]]
  ),
  ExpTransform = list(
    ends = c(0, Inf),
    forward = function(p, x) exp(x),
    inverse = function(p, y) log(y),
    log_slope = function(p, x) x
  ),
  SigmoidTransform = list(
    ends = c(0, 1),
    forward = function(p, x) torch$sigmoid(x),
    inverse = function(p, y) y$logit(),
    log_slope = function(p, x) tanh_log_slope(x / 2) - log(number_like(x, 4))
  ),
  TanhTransform = list(
    ends = c(-1, 1),
    forward = function(p, x) tanh(x),
    inverse = function(p, y) atanh(y),
    log_slope = function(p, x) tanh_log_slope(x)
  )
)

# Every transform is a list of steps. A step has the `name` of a bijection, whether it is `inverted`, the parameters as
# they were `given`, and an `event_dim`.
reversed_steps <- function(steps) lapply(rev(steps), function(step) replace(step, "inverted", !step$inverted))
steps_of <- function(transforms) do.call(c, lapply(unname(transforms), function(transform) state_of(transform)$steps))
steps_given <- function(steps) do.call(c, lapply(steps, `[[`, "given"))
steps_tensors <- function(steps) Filter(is_tensor, steps_given(steps))
steps_event_dim <- function(steps) max(0, vapply(steps, `[[`, 1, "event_dim"))

steps_shape <- function(steps, shape) {
  if (length(shape) < steps_event_dim(steps)) {
    abort("shape", "The transform joins ", steps_event_dim(steps), " dims, and the shape is ", shape_text(shape), ".")
  }
  do.call(common_shape, c(list(shape), unname(lapply(steps_given(steps), function(x) dim(exact_tensor(x, "x"))))))
}

step_formula <- function(step, name, x) {
  p <- lapply(step$given, function(value) exact_tensor(value, "value", x$device)$to(x$dtype))
  bijections[[step$name]][[name]](p, x)
}

after_step <- function(x, step) step_formula(step, if (step$inverted) "inverse" else "forward", x)

# A list of x and of its value after each step. `clamped` takes what is outside a step's domain to the nearest end.
path_through <- function(steps, x, clamped = FALSE) {
  path <- list(x)
  for (step in steps) {
    ends <- bijections[[step$name]]$ends
    if (clamped && step$inverted && is.finite(ends[1])) {
      x <- with_gradient_where(x$clamp(ends[1], ends[2]), x > ends[1] & x < ends[2])
    }
    x <- after_step(x, step)
    path <- c(path, list(x))
  }
  path
}

end_of_path <- function(steps, x, clamped = FALSE) path_through(steps, x, clamped)[[length(steps) + 1]]

# For each element.
path_log_slope <- function(steps, path) {
  total <- torch$zeros_like(path[[length(path)]])
  for (i in seq_along(steps)) {
    inverted <- steps[[i]]$inverted
    total <- total + mirrored_if(inverted, step_formula(steps[[i]], "log_slope", path[[i + inverted]]))
  }
  total
}

steps_sign <- function(steps) {
  scales <- Filter(Negate(is.null), lapply(steps, function(step) step$given$scale))
  Reduce(function(total, scale) total * sign(if (is_tensor(scale)) scale$detach() else scale), scales, 1)
}

# Parameters that are equal but will be trained apart are not the same.
same_steps <- function(a, b) {
  same_value <- function(x, y) {
    if (rlang::is_reference(x, y)) {
      return(TRUE)
    }
    both <- lapply(list(x, y), exact_tensor, "x")
    trained <- torch$is_grad_enabled() && (both[[1]]$requires_grad || both[[2]]$requires_grad)
    !trained && isTRUE(all(both[[1]]$cpu()$quad() == both[[2]]$cpu()$quad()))
  }
  outline <- function(steps) lapply(steps, `[`, c("name", "inverted"))
  identical(outline(a), outline(b)) && all(as.logical(Map(same_value, steps_given(a), steps_given(b))))
}

sum_last <- function(x, count) if (count == 0) x else x$sum(-seq_len(count))

# f(x) in the working dtype, rounded once.
with_working_value <- function(steps, x, f) {
  value <- exact_tensor(x, "x", Find(function(x) x$is_cuda, steps_tensors(steps))$device)
  steps_shape(steps, dim(value))
  dtype <- promoted_dtype(c(list(x), steps_given(steps)))
  f(value$to(formula_dtype(dtype)))$to(dtype)
}

# A cache is an environment, or NULL for none. What it holds is stale once one of the `watched` tensors has changed.
new_cache <- function(cache_size) if (check_count(cache_size, 0, 1) == 1) new.env(parent = emptyenv())
versions_of <- function(tensors) vapply(tensors, function(x) as.numeric(native("version", x = x)), 1)

keep_in_cache <- function(cache, key, value, watched) {
  if (!is.null(cache) && is_tensor(key)) {
    watched <- c(list(key), watched)
    cache$last <- list(key = key, value = value, watched = watched, versions = versions_of(watched))
  }
}

recalled <- function(cache, key) {
  last <- cache$last
  if (!is.null(last) && rlang::is_reference(last$key, key) && identical(last$versions, versions_of(last$watched))) {
    last$value
  }
}

# Saved transforms call this by name.
call_bijection <- function(self, x) {
  known <- recalled(self$undone, x)
  if (!is.null(known)) {
    return(known)
  }
  y <- with_working_value(self$steps, x, function(x) end_of_path(self$steps, x))
  if (is_tensor(x)) {
    keep_in_cache(self$done, y, x, c(list(x), steps_tensors(self$steps)))
  }
  y
}

# `done` is the cache of this transform's last result, and `undone` that of its inverse's.
new_bijection <- function(kind, steps, done, undone, parts = NULL, inverted = FALSE) {
  fields <- list(
    version = 1L,
    kind = kind,
    steps = steps,
    done = done,
    undone = undone,
    parts = parts,
    inverted = inverted
  )
  self <- list2env(fields, parent = topenv())
  self$self <- self
  made <- rlang::new_function(list(x = required), quote(call_bijection(self, x)), self)
  structure(made, class = c("quadtorch_bijection", "quadtorch_object"))
}

single_bijection <- function(name, cache_size, given = list(), event_dim = 0) {
  step <- list(name = name, inverted = FALSE, given = given, event_dim = as.numeric(check_count(event_dim, 0)))
  new_bijection(name, list(step), new_cache(cache_size), new_cache(cache_size))
}

as_bijections <- function(transforms, name) {
  listed <- if (rlang::is_bare_list(transforms)) transforms else list(transforms)
  lapply(listed, check_class, "quadtorch_bijection", "a transform of `torch$distributions`, or a list of them", name)
}

any_cached <- function(transforms) any(vapply(transforms, function(transform) !is.null(state_of(transform)$done), NA))

object_kind(
  "Transform",
  methods = list(
    # The formulas start from the side that does not saturate, which for an inverse is y.
    log_abs_det_jacobian = function(self, x = required, y = required) {
      steps <- if (self$inverted) reversed_steps(self$steps) else self$steps
      with_working_value(steps, if (self$inverted) y else x, function(x) {
        mirrored_if(self$inverted, sum_last(path_log_slope(steps, path_through(steps, x)), steps_event_dim(steps)))
      })
    },
    forward_shape = function(self, shape = required) torch$Size(steps_shape(self$steps, unclass(torch$Size(shape)))),
    inverse_shape = function(self, shape = required) torch$Size(steps_shape(self$steps, unclass(torch$Size(shape)))),
    with_cache = function(self, cache_size = 1) {
      new_bijection(self$kind, self$steps, new_cache(cache_size), new_cache(cache_size), self$parts, self$inverted)
    }
  ),
  properties = list(
    inv = function(self) {
      parts <- lapply(rev(self$parts), function(part) part$inv)
      new_bijection(self$kind, reversed_steps(self$steps), self$undone, self$done, parts, !self$inverted)
    },
    sign = function(self) steps_sign(self$steps),
    event_dim = function(self) steps_event_dim(self$steps),
    bijective = function(self) TRUE
  ),
  describe = function(self) {
    shown <- paste0(self$kind, "(", toString(vapply(self$parts, format, "")), ")")
    if (self$inverted && length(self$parts) == 0) paste0(shown, "$inv") else shown
  }
)

bijection <- function(name, make, about, ...) {
  object_kind(name, parent = "Transform", ...)
  help_page("distribution-transforms")
  r_op(paste0("distributions$transforms$", name), make, about)
  add_torch_alias(paste0("distributions$", name), paste0("distributions$transforms$", name))
}

bijection(
  "AffineTransform",
  function(loc = required, scale = required, event_dim = 0, cache_size = 0) {
    given <- list(loc = loc, scale = scale)
    torch$broadcast_tensors(lapply(names(given), function(name) exact_tensor(given[[name]], name)$cpu()$quad()))
    single_bijection("AffineTransform", cache_size, given, event_dim)
  },
  "Returns the transform that computes `loc + scale * x`. The last `event_dim` dims count as one value.",
  properties = list(loc = function(self) self$steps[[1]]$given$loc, scale = function(self) self$steps[[1]]$given$scale)
)

bijection(
  "ExpTransform",
  function(cache_size = 0) single_bijection("ExpTransform", cache_size),
  "Returns the transform that computes `exp(x)`."
)

bijection(
  "SigmoidTransform",
  function(cache_size = 0) single_bijection("SigmoidTransform", cache_size),
  paste(
    "Returns the transform that computes `1 / (1 + exp(-x))`. Unlike PyTorch's, neither it nor its inverse clamps its",
    "values."
  )
)

bijection(
  "TanhTransform",
  function(cache_size = 0) single_bijection("TanhTransform", cache_size),
  "Returns the transform that computes `tanh(x)`."
)

bijection(
  "ComposeTransform",
  function(parts = required, cache_size = 0) {
    parts <- as_bijections(parts, "parts")
    cache_size <- max(check_count(cache_size, 0, 1), any_cached(parts))
    new_bijection("ComposeTransform", steps_of(parts), new_cache(cache_size), new_cache(cache_size), parts)
  },
  "Returns the transform that applies each of a list of transforms in turn.",
  fields = "parts"
)
