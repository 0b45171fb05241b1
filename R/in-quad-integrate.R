# integrate(). The panels that err most are split until the sum is right, or until only rounding is left.
#' @include in-quad-solvers.R in-quad-panels.R
NULL

# The share of the integral that the estimated error may be, by default. The true error is nearly always far less.
integral_tolerance <- 1e-31

# With that default, running out of panels is no failure once the error is below this share.
finest_complaint <- 1e-28

# A jump takes about 150 panels to pin down, and a kink half as many.
default_panels <- 10000L

# An error above this share of the integral means failure, as in R.
coarsest_tolerance <- 2^-13

quad_integrate <- quad_code(function(task) {
  given <- task$given
  frame <- task$frame
  if (!is.null(given$f) && !is.function(given$f)) {
    frame$f <- get(as.character(given$f), task$caller, mode = "function")
  }
  f <- users_function(task, "f")
  tolerances <- lapply(list(rel.tol = given$rel.tol, abs.tol = given$abs.tol), at_least, 1e-13)
  in_doubles <- function(f, ...) first_pass(task, f = f, rel.tol = tolerances$rel.tol, ...)
  # R's own checks the arguments.
  result <- in_doubles(if (!is.null(f)) zeros_like_doubles, stop.on.error = FALSE)
  relative <- typed_tolerance(given$rel.tol, integral_tolerance)
  absolute <- typed_tolerance(given$abs.tol %||% given$rel.tol)
  limit <- given$subdivisions %||% default_panels
  checked <- function(x) {
    values <- f(x)
    if (length(values) != length(x) || !is_number(values)) {
      # R words the error.
      in_doubles(function(at) if (length(values) == length(x)) rep_len(values, length(at)))
    }
    as.double(values)
  }
  found <- integral(checked, as.double(frame$lower), as.double(frame$upper), relative, absolute, limit)
  if (is.na(found$value)) {
    in_doubles(function(at) NaN * at)
  }
  # R's own result, or NULL if it fails.
  delayedAssign(
    "early",
    tryCatch(suppressWarnings(in_doubles(rounding(f), stop.on.error = TRUE)$value), error = nothing)
  )
  if (found$message != "OK" && frame$stop.on.error) {
    # Code that works in double should not stop because quad aims higher.
    is_useful <- found$abs.error <= coarsest_tolerance * abs(found$value) && is.null(given$rel.tol) && !is.null(early)
    if (is_useful) warning(simpleWarning(found$message, task$call)) else stop(simpleError(found$message, task$call))
  }
  note_early_stop("integrate", early %||% found$value, found$value)
  result[names(found)] <- found
  result$call <- match.call(task$original, task$call, envir = task$caller)
  result
})

declare_solver("integrate", quad_integrate)

zeros_like_doubles <- function(x) double(length(x))
nothing <- function(...) NULL

# The parts of integrate()'s result. The value is NA if the integrand is not finite.
integral <- quad_code(function(f, lower, upper, relative, absolute, limit) {
  # As in R, an infinite limit has the sign of its side.
  lower <- if (is.finite(lower)) lower else -Inf
  upper <- if (is.finite(upper)) upper else Inf
  if (lower == upper) {
    return(list(value = 0, abs.error = 0, subdivisions = 1L, message = "OK"))
  }
  range <- if (lower < upper) integration_range(lower, upper) else integration_range(upper, lower)
  allowed <- function(panels) max(absolute, relative * abs(sum(panels[, "value"])))
  panels <- measured_panels(f, range, range$edges[-length(range$edges)], range$edges[-1L])
  panels <- refined_panels(f, range, panels, allowed, limit)
  tried <- double()
  while (!anyNA(panels[, "value"]) && !is.null(point <- worst_singularity(range, panels, allowed(panels), tried))) {
    tried <- c(tried, point)
    # The panels cannot see a tail that has rounded to 0.
    doubt <- (if (is.finite(point)) 100 else 1e4) * sum(panel_errors(range, panels), panels[, "rounding"])
    panels <- with_limit_at(f, range, with_limit_at(f, range, panels, point, -1, doubt), point, 1, doubt)
    panels <- refined_panels(f, range, panels, allowed, limit)
  }
  errors <- panel_errors(range, panels)
  error <- sum(errors)
  is_coarse <- !isTRUE(error <= max(allowed(panels), coarsest_tolerance * sum(panels[, "mass"])))
  is_fine <- relative == integral_tolerance && error <= finest_complaint * abs(sum(panels[, "value"]))
  message <- if (!isTRUE(is_fine) && length(worth_splitting(panels, errors, allowed(panels))) > 0L) {
    "maximum number of subdivisions reached"
  } else if (is_coarse) {
    "the integral is probably divergent"
  } else {
    "OK"
  }
  list(
    value = sign(upper - lower) * sum(panels[, "value"]),
    abs.error = error + sum(panels[, "rounding"]),
    subdivisions = nrow(panels),
    message = message
  )
})

refined_panels <- quad_code(function(f, range, panels, allowed, limit) {
  while (!anyNA(panels[, "value"])) {
    errors <- panel_errors(range, panels)
    chosen <- worth_splitting(panels, errors, allowed(panels))
    # Where nothing but zeros has been seen, a narrow peak may lie between the nodes.
    if (nrow(panels) < 32L && sum(panels[, "mass"]) == 0) {
      chosen <- which(panels[, "is_final"] == 0)
    }
    room <- (limit - nrow(panels)) %/% (pieces - 1L)
    if (length(chosen) > room) {
      chosen <- sort(chosen[order(errors[chosen], decreasing = TRUE)][seq_len(max(room, 0))])
    }
    if (length(chosen) == 0L) {
      break
    }
    children <- split_panels(f, range, panels[chosen, , drop = FALSE])
    is_futile <- are_futile(range, panels[chosen, , drop = FALSE], children)
    panels[chosen[is_futile], "is_final"] <- is_exhausted
    places <- c(
      replace(seq_len(nrow(panels)), chosen[!is_futile], NA),
      rep(replace(chosen, is_futile, NA), each = pieces)
    )
    panels <- rbind(panels, children)[order(places, na.last = NA), , drop = FALSE]
  }
  panels
})

# There is no point in making the other errors far smaller than those that cannot shrink.
worth_splitting <- quad_code(function(panels, errors, allowed) {
  # A jump may hide at the edge of a noisy panel too.
  is_open <- panels[, "is_final"] == 0 | panels[, "is_final"] == is_noisy & errors > 100 * panels[, "error"]
  is_open <- is_open & errors > panels[, "rounding"]
  goal <- max(allowed, sum(errors[!is_open]), .Machine$double.eps * sum(panels[, "mass"]))
  if (!isTRUE(sum(errors[is_open]) > goal)) {
    return(integer())
  }
  # The worst go first, since they may turn out to set the goal.
  which(is_open & errors > max(goal / sum(is_open), 1e-9 * max(errors[is_open])))
})

# Singularities --------------------------------------------------------------------------------------------------------

# Panels cannot come nearer to a point than its last digit. For 1 / sqrt(1 - x), that leaves half the digits out.

# The point that the panels have closed in on with the largest error, unless that is harmless or has been `tried`.
worst_singularity <- quad_code(function(range, panels, allowed, tried) {
  errors <- panel_errors(range, panels) + panels[, "rounding"]
  if (length(tried) >= 20L || !isTRUE(max(errors) > 100 * allowed)) {
    return(NULL)
  }
  left <- panels[, "left"]
  right <- panels[, "right"]
  anchors <- nearest_anchors(range, left)
  points <- ifelse(right - left < 1e-25 * abs(left), left, NA_real_)
  # A tail such as 1 - F(x) turns into a staircase of rounding errors long before the panels are exhausted.
  is_far <- abs(left - anchors) > range$span * ifelse(panels[, "is_final"] == is_exhausted, 2, 1e4)
  points[is_far] <- sign(left - anchors)[is_far] * Inf
  is_near <- pmax(abs(left - anchors), abs(right - anchors)) < 1e-8 * range$span
  points[is_near] <- anchors[is_near]
  for (point in tried) {
    points[which(points == point | abs(points / point - 1) < 1e-20)] <- NA
  }
  rows <- which(!is.na(points) & errors > max(errors / 1e6, 100 * allowed))
  if (length(rows) > 0L) unname(points[rows][which.max(errors[rows])])
})

# Puts one panel in place of those on one `side` of the point, if the limit of a sequence gives a better value for them.
with_limit_at <- quad_code(function(f, range, panels, point, side, doubt) {
  outer <- panels[, if (side < 0) "left" else "right"]
  inner <- panels[, if (side < 0) "right" else "left"]
  errors <- panel_errors(range, panels) + panels[, "rounding"]
  nearness <- if (is.finite(point)) side * (outer - point) / range$span else range$span / (-side * outer)
  is_beside <- if (is.finite(point)) nearness > 0 else side * point < 0 & nearness > 0 & is.finite(outer)
  best <- NULL
  # A wide start loses least to rounding, but must leave out any other trouble.
  for (reach in list(1 / 4, 1 / 64, 1 / 4096)) {
    rows <- which(is_beside & nearness <= reach | side * point < 0 & inner == point & !is.finite(point))
    if (length(rows) == 0L) {
      break
    }
    edge <- outer[[if (side < 0) min(rows) else max(rows)]]
    found <- limit_of_shells(f, point, edge)
    # What only looks singular from afar, as 1 / sqrt(x + 1e-20) does, gives a limit that the panels contradict.
    is_credible <- abs(found$value - sum(panels[rows, "value"])) <= doubt + found$error
    if (isTRUE(is_credible && found$error < min(sum(errors[rows]), best$error))) {
      best <- c(found, list(rows = rows))
      if (found$error < 1e-26 * abs(found$value)) break
    }
  }
  if (is.null(best)) panels else merged_panels(panels, best$rows, best$value, best$error)
})

# The integral between the point and the edge, as the limit of sums over shells that halve their distance to it. Near a
# power or a logarithm those are sums of geometric series, whose limit Wynn's epsilon algorithm finds.
limit_of_shells <- quad_code(function(f, point, edge) {
  count <- 40L
  edges <- if (is.finite(point)) point + (edge - point) * 2^-(0:count) else edge * 2^(0:count)
  widths <- edges[-1L] - edges[-(count + 1L)]
  rule <- panel_rule()
  x <- rep(edges[-(count + 1L)], each = nodes) + rule$nodes * rep(widths, each = nodes)
  values <- matrix(f(x) * rep(abs(widths), each = nodes), nodes)
  terms <- drop(crossprod(values, rule$weights))
  doubts <- cumsum(rowSums(abs(crossprod(values, rule$checks))))
  best <- list(value = NaN, error = Inf)
  # The algorithm would also put a value on a sum that grows.
  if (!isTRUE(abs(terms[[count]]) < abs(terms[[count %/% 2L]]) * (1 - 1e-6))) {
    return(best)
  }
  column <- cumsum(terms)
  before <- double(count + 1L)
  for (order in seq_len(count - 4L)) {
    size <- length(column)
    following <- before[2:size] + 1 / (column[-1L] - column[-size])
    before <- column
    column <- following
    if (order %% 2L == 0L) {
      changes <- abs(column[-1L] - column[-(size - 1L)])
      spread <- 16 * (changes[-1L] + changes[-(size - 2L)]) + doubts[(order + 3L):count]
      spread <- spread + 2^12 * .Machine$double.eps * abs(column[2:(size - 2L)])
      least <- which.min(spread)
      if (length(least) == 1L && spread[[least]] < best$error) {
        best <- list(value = column[[least + 1L]], error = spread[[least]])
      }
    }
  }
  best
})
