# uniroot(). The first pass extends the interval and narrows it, and the refinement goes on from its last bracket.
#' @include in-quad-solvers.R
NULL

quad_uniroot <- quad_code(function(task) {
  given <- task$given
  f <- users_function(task, "f")
  range <- interval_in_doubles(task$frame$lower, task$frame$upper)
  # The values at the ends may have been given.
  seen <- list(list(task$frame$lower, given$f.lower), list(task$frame$upper, given$f.upper))
  recording <- function(t) {
    x <- range$point(t)
    value <- f(x)
    seen[[length(seen) + 1L]] <<- list(x, value)
    within_doubles(value)
  }
  # To halve a range of doubles down to the default tolerance may take more steps than R allows.
  limit <- given$maxiter %||% if (is.null(given$extendInt)) 5000L else 1000L
  result <- first_pass(
    task,
    f = if (!is.null(f)) recording,
    lower = range$ends[[1]],
    upper = range$ends[[2]],
    tol = first_tolerance(given$tol, range$unit),
    maxiter = limit
  )
  result$root <- early <- range$point(result$root)
  result$f.root <- seen[[length(seen)]][[2]]
  bracket <- last_bracket(Filter(function(pair) length(pair[[2]]) == 1L, seen))
  if (result$estim.prec < 0 || is.null(bracket)) {
    result$estim.prec <- if (isTRUE(result$f.root == 0)) .Machine$double.eps * abs(early) else result$estim.prec
    return(result)
  }
  left <- limit - result$iter + sum(result$init.it, na.rm = TRUE)
  found <- narrowed_bracket(tentatively(f), bracket, typed_tolerance(given$tol), left)
  if (!found$is_converged) {
    text <- ngettext(limit, "_NOT_ converged in %d iteration", "_NOT_ converged in %d iterations", domain = "R-stats")
    text <- sprintf(text, as.integer(limit))
    if (isTRUE(given$check.conv)) stop(simpleError(text, task$call)) else warning(simpleWarning(text, task$call))
  }
  note_early_stop("uniroot", early, found$root)
  result[c("root", "f.root", "estim.prec")] <- list(found$root, f(found$root), found$width)
  result$iter <- result$iter + found$steps
  result
})

declare_solver("uniroot", quad_uniroot)

# As R does, this takes a missing value to be large and positive.
signed_value <- function(value) if (is.na(same_kinds(value))) Inf else as.vector(value)

# The last of the pairs of x and f(x), with the nearest that has the other sign. NULL if there is nothing to narrow.
last_bracket <- quad_code(function(pairs) {
  x <- unlist(lapply(pairs, `[[`, 1L), use.names = FALSE)
  values <- unlist(lapply(lapply(pairs, `[[`, 2L), signed_value))
  last <- length(x)
  others <- which(sign(values) == -sign(values[last]) & is.finite(x))
  if (values[last] != 0 && length(others) > 0L && is.finite(x[last])) {
    other <- others[which.min(abs(x[others] - x[last]))]
    list(a = x[last], fa = values[last], b = x[other], fb = values[other])
  }
})

# Chandrupatla's method (1997). The root lies between the newest point `a` and `b`, and `old` is the point dropped last.
narrowed_bracket <- quad_code(function(f, bracket, tolerance, limit) {
  a <- bracket$a
  fa <- bracket$fa
  b <- old <- bracket$b
  fb <- f_old <- bracket$fb
  # No relative tolerance is ever met around a root at 0.
  if (sign(a) != sign(b) && abs(a - b) > tolerance && isTRUE(f(0) == 0)) {
    a <- fa <- 0
  }
  shrink <- 1 / 2
  steps <- 0L
  repeat {
    best <- if (abs(fa) <= abs(fb)) a else b
    least <- .Machine$double.eps * abs(best) + .Machine$double.xmin
    is_converged <- fa == 0 || abs(b - a) <= 4 * least + tolerance
    if (is_converged || steps >= limit) {
      width <- if (fa == 0) .Machine$double.eps * abs(a) else abs(b - a)
      return(list(root = best, width = width, steps = steps, is_converged = is_converged))
    }
    x <- interpolated_root(a, b, old, fa, fb, f_old)
    if (is.null(x)) {
      x <- bisecting_point(a, b, shrink)
      shrink <- max(shrink * shrink, 1e-300)
    }
    margin <- least + tolerance / 4
    x <- min(max(x, min(a, b) + margin), max(a, b) - margin)
    value <- signed_value(f(x))
    if (sign(value) == sign(fa)) {
      old <- a
      f_old <- fa
    } else {
      old <- b
      f_old <- fb
      b <- a
      fb <- fa
    }
    a <- x
    fa <- value
    steps <- steps + 1L
  }
})

# By the inverse parabola through the three points, or NULL unless that is monotone between them.
interpolated_root <- quad_code(function(a, b, old, fa, fb, f_old) {
  along <- (a - b) / (old - b)
  up <- (fa - fb) / (f_old - fb)
  if (isTRUE(up^2 < along && (1 - up)^2 < 1 - along)) {
    a + (b - a) * (fa / (fb - fa)) * (f_old / (fb - f_old)) + (old - a) * (fa / (f_old - fa)) * (fb / (f_old - fb))
  }
})

# The middle of a bracket. One that spans many powers of ten is cut nearer to 0, by at most the factor `shrink`, since
# halving would take 16,000 steps to reach the smallest roots.
bisecting_point <- quad_code(function(a, b, shrink) {
  far <- if (abs(a) > abs(b)) a else b
  ratio <- (if (abs(a) > abs(b)) b else a) / far
  if (ratio > 1 / 4) a + (b - a) / 2 else far * max(shrink, sqrt(max(ratio, 0)))
})
