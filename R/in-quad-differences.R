# Derivatives by differences, with steps that suit the function's scale and its noise.
#' @include in-quad-solvers.R
NULL

# With a step of this share of a variable's scale, a fourth-order difference has about 27 right digits.
usual_step <- 2^-23

# A function counts as smooth at a step if its fourth difference is at most this share of its second.
smooth_enough <- 1e-12

# Past this, differences show a kink or noise, and tell nothing of a derivative.
too_rough <- 1e-3

# Adding a power of two to a larger number seldom rounds.
power_of_two <- quad_code(function(x) 2^floor(log2(x)))

# The `slope` of f at the number x, where it has this `value`, from five points within the bounds. The value may be a
# vector. `noise` is the fourth difference, and `roughness` is that relative to the lower ones.
five_points <- quad_code(function(f, x, value, step, lower, upper) {
  shift <- if (x - 2 * step < lower) {
    2L
  } else if (x + 2 * step > upper) {
    -2L
  } else {
    0L
  }
  rise <- function(k) if (k + shift == 0L) 0 else f(x + (k + shift) * step) - value
  far_left <- rise(-2L)
  left <- rise(-1L)
  centre <- 2 * rise(0L)
  right <- rise(1L)
  far_right <- rise(2L)
  first <- (right - left) / 2
  second <- right + left - centre
  third <- (far_right - far_left) / 2 - 2 * first
  fourth <- far_right + far_left - centre - 4 * second
  # Stirling's formula, differentiated.
  slope <- if (shift == 0L) first - third / 6 else first + third * 11 / 6 - shift * (second + fourth * 7 / 12)
  noise <- max(abs(fourth)) + .Machine$double.eps * max(abs(value))
  signal <- max(abs(second)) + 1e-6 * max(abs(first))
  roughness <- if (is.finite(noise + signal) && signal > 0) noise / signal else Inf
  list(slope = slope / step, step = step, noise = noise, roughness = roughness, is_flat = isTRUE(signal == 0))
})

# As five_points(), at the step near to `step` where f is smoothest. Noise calls for a longer one, as when f computes in
# double, and a narrow feature for a shorter one.
smoothest_points <- quad_code(function(f, x, value, step, lower = -Inf, upper = Inf) {
  widest <- (upper - lower) / 8
  at <- function(step) five_points(f, x, value, step, lower, upper)
  first <- at(if (step > widest) power_of_two(widest) else step)
  if (first$roughness <= smooth_enough) {
    return(first)
  }
  longer <- smoother_points(at, first, 64, min(widest, max(abs(x), 1) / 1000))
  if (longer$step > first$step && longer$roughness < too_rough) {
    return(longer)
  }
  smoother_points(at, first, 1 / 64, 64 * .Machine$double.eps * max(abs(x), first$step))
})

# Multiplies the step by `factor`, not past `last`, while that helps or while the differences still tell nothing.
smoother_points <- quad_code(function(at, best, factor, last) {
  step <- best$step
  while (best$roughness > smooth_enough && (last - (step <- step * factor)) * (factor - 1) >= 0) {
    trial <- at(step)
    if (trial$roughness < min(best$roughness / 2, too_rough) || !is.finite(best$noise)) {
      best <- trial
    } else if (best$roughness < too_rough || factor < 1 && trial$is_flat) {
      break
    }
  }
  best
})

# smoothest_points() along each coordinate of x, with a vector for each part of the result.
axis_differences <- quad_code(function(f, x, value, steps, lower = -Inf, upper = Inf) {
  lower <- rep_len(lower, length(x))
  upper <- rep_len(upper, length(x))
  axes <- lapply(seq_along(x), function(i) {
    if (lower[[i]] >= upper[[i]]) {
      return(list(slope = 0, step = steps[[i]], noise = 0, roughness = 0, is_flat = TRUE))
    }
    along <- function(coordinate) {
      x[[i]] <- coordinate
      f(x)
    }
    smoothest_points(along, x[[i]], value, steps[[i]], lower[[i]], upper[[i]])
  })
  parts <- names(axes[[1]])
  `names<-`(lapply(parts, function(part) unlist(lapply(axes, `[[`, part), use.names = FALSE)), parts)
})

# The Hessian in the coordinates `free`, by central differences of the gradient, or of f if there is none.
second_differences <- quad_code(function(f, gradient, x, steps, free = seq_along(x)) {
  shifted <- function(x, i, sign) {
    x[[i]] <- x[[i]] + sign * steps[[i]]
    x
  }
  if (!is.null(gradient)) {
    column <- function(i) (gradient(shifted(x, i, 1)) - gradient(shifted(x, i, -1)))[free] / (2 * steps[[i]])
    hessian <- matrix(unlist(lapply(free, column)), length(free))
    return((hessian + t(hessian)) / 2)
  }
  twice <- 2 * f(x)
  curvatures <- lapply(free, function(i) f(shifted(x, i, 1)) + f(shifted(x, i, -1)) - twice)
  hessian <- matrix(0, length(free), length(free))
  for (i in seq_along(free)) {
    up <- shifted(x, free[[i]], 1)
    down <- shifted(x, free[[i]], -1)
    hessian[i, i] <- curvatures[[i]]
    for (j in seq_len(i - 1L)) {
      diagonal <- f(shifted(up, free[[j]], 1)) + f(shifted(down, free[[j]], -1)) - twice
      hessian[i, j] <- hessian[j, i] <- (diagonal - curvatures[[i]] - curvatures[[j]]) / 2
    }
  }
  hessian / tcrossprod(steps[free])
})

# Richardson's extrapolation of second_differences() over shrinking steps, until rounding outweighs what it gains.
extrapolated_hessian <- quad_code(function(f, gradient, x, typical) {
  scales <- axis_differences(f, x, f(x), power_of_two(pmax(abs(x), typical) * usual_step))$step
  steps <- pmin(scales * 2^17, power_of_two(pmax(abs(x), typical, 1) / 50))
  weights <- tcrossprod(steps)
  row <- list()
  least <- Inf
  for (level in 0:7) {
    best <- if (length(row) > 0L) row[[length(row)]]
    previous <- row
    row <- list(second_differences(f, gradient, x, steps / 4^level))
    for (order in seq_along(previous)) {
      row[[order + 1L]] <- row[[order]] + (row[[order]] - previous[[order]]) / (16^order - 1)
    }
    if (!all(is.finite(row[[1]]))) {
      row <- list()
    } else if (!is.null(best)) {
      change <- max(abs(row[[length(row)]] - best) * weights)
      if (change > least / 2) {
        return(best)
      }
      least <- change
      if (change <= 1e-24 * max(abs(best) * weights)) break
    }
  }
  if (length(row) > 0L) row[[length(row)]] else NaN * weights
})

# numericDeriv() -------------------------------------------------------------------------------------------------------

quad_numeric_deriv <- quad_code(function(task) {
  frame <- task$frame
  rho <- task$given$rho %||% task$caller
  theta <- frame$theta
  evaluate <- function() as.double(eval(frame$expr, rho))
  value <- eval(frame$expr, rho)
  # R's own checks the arguments and the value, and shapes the result. It is given stand-ins, since it writes to them.
  known <- if (is.character(theta) && is.environment(rho)) Filter(function(name) exists(name, rho), theta)
  variables <- mget(as.character(known), as.environment(rho), inherits = TRUE)
  result <- first_pass(
    task,
    expr = as.call(list(function() zeros_where_finite(value))),
    rho = list2env(lapply(variables, zeros_where_finite), parent = emptyenv()),
    eps = if (!is.null(task$given$eps)) frame$eps
  )
  slopes <- Map(variables, names(variables), rep_len(frame$dir, length(theta)), f = function(start, name, side) {
    on.exit(assign(name, start, rho))
    lapply(seq_along(start), function(i) {
      along <- function(x) {
        start[[i]] <- x
        rho[[name]] <- start
        evaluate()
      }
      numeric_slope(along, start[[i]], as.double(value), side, task$given)
    })
  })
  slopes <- unlist(slopes, use.names = FALSE)
  if (!all(is.finite(slopes))) {
    stop(simpleError("Missing value or an infinity produced when evaluating the model", task$call))
  }
  attr(result, "gradient") <- with_attributes_from(attr(result, "gradient"), as.double(slopes))
  with_attributes_from(result, as.double(value))
})

declare_solver("numericDeriv", quad_numeric_deriv)

zeros_where_finite <- function(x) if (is.double(x)) 0 * same_kinds(x) else x

# A typed `eps` gets the plain difference that was asked for. A typed `dir` keeps all the points on that side.
numeric_slope <- quad_code(function(f, x, value, side, given) {
  size <- if (x == 0) 1 else abs(x)
  is_central <- isTRUE(as.logical(given$central))
  if (!is.null(given$eps)) {
    step <- side * size * given$eps
    return(if (is_central) (f(x + step) - f(x - step)) / (2 * step) else (f(x + step) - value) / step)
  }
  on_side <- function(side) {
    bounds <- list(if (side > 0) x else -Inf, if (side < 0) x else Inf)
    smoothest_points(tentatively(f), x, value, power_of_two(size * usual_step), bounds[[1]], bounds[[2]])$slope
  }
  slope <- on_side(if (is_central || is.null(given$dir)) 0 else side)
  # The model may have no value on the other side.
  if (all(is.finite(slope))) slope else on_side(side)
})
