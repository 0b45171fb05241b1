# The minimiser that refines the results of all of R's: Newton's method within bounds.
#
# A *problem* has the functions `value` and, if they are known, `gradient` and `hessian`. It has the vectors `lower`,
# `upper` and `typical`, a `limit` on iterations, and `is_enough()`, which applies the user's tolerances.
# A *place* has `x` and the `value` there.
#' @include in-quad-differences.R
NULL

# With more variables than this, the Hessian is never formed.
most_dense_variables <- 100

# The place reached, with the `iterations` and a `status`:
# * "converged";
# * "stalled": no step helps, and the function is too rough or too flat to say that this is a minimum;
# * "failed": it reached the limit, or the function has no lower bound.
minimise <- quad_code(function(problem, x) {
  start <- list(x = x, value = problem$value(x), iterations = 0L, status = "stalled")
  if (!is.finite(start$value) || length(x) == 0L) {
    return(start)
  }
  found <- newton_iteration(problem, start)
  # A function that computes in double is rough too, but does not see so small a change.
  is_kinked <- found$is_rough && problem$value(found$x + 1e-20 * inward(problem, found$x)) != found$value
  if (found$status != "failed" && is_kinked && !problem$is_tolerant) {
    found <- searched_nearby(problem, found)
    # The search may have left the kink behind.
    again <- newton_iteration(problem, found)
    if (again$status == "converged") found[c("x", "value", "status")] <- again[c("x", "value", "status")]
  }
  found
})

# A change of the size of each variable, away from its nearer bound. The shares differ, so as not to follow a ridge.
inward <- quad_code(function(problem, x) {
  room <- pmin(abs(x) + problem$typical * (x == 0), problem$upper - problem$lower)
  room / sqrt(seq_along(x)) * ifelse(problem$upper - x < x - problem$lower, -1, 1)
})

# As minimise(), and says whether it ended where the function `is_rough`.
newton_iteration <- quad_code(function(problem, start) {
  place <- start
  local <- list(step = power_of_two(pmax(abs(start$x), problem$typical) * usual_step))
  last_gain <- Inf
  cuts <- flights <- 0L
  ending <- function(status, place, is_rough = local$is_rough) {
    status <- if ((is_rough || all(local$is_flat)) && status == "converged") "stalled" else status
    list(x = place$x, value = place$value, iterations = iteration, status = status, is_rough = is_rough)
  }
  for (iteration in 0:problem$limit) {
    local <- local_model(problem, place, local)
    move <- newton_move(problem, place$x, local)
    gain <- -sum(local$slope * move) / 2
    status <- status_before_move(problem, place, local, move, gain, last_gain, iteration)
    if (!is.null(status)) {
      return(ending(status, place))
    }
    following <- line_search(problem, place, move, gain, local)
    if (is.null(following)) {
      return(ending(if (gain <= local$noise) "converged" else "stalled", place))
    }
    if (all(abs(move) <= 2 * .Machine$double.eps * pmax(abs(place$x), problem$typical / 1000))) {
      return(ending("converged", following, FALSE))
    }
    # Steps are cut short again and again at a kink, and grow again and again where the minimum is at infinity.
    cuts <- cuts + following$is_cut
    flights <- flights + any(abs(following$x) > 1.2 * pmax(abs(place$x), abs(start$x), problem$typical))
    if (cuts > 20L) {
      return(ending("stalled", following, TRUE))
    }
    if (any(flights > 40L, abs(following$x) > 1e60 * pmax(abs(start$x), 1), following$value == -Inf)) {
      is_falling <- place$value - following$value > 1e-6 * abs(place$value)
      return(ending(if (is_falling) "failed" else "stalled", start, FALSE))
    }
    # Near a singular minimum, what passes for noise is the error of steps that are too long.
    is_truncated <- local$least_gain == 0 & local$noise > 1e4 * .Machine$double.eps * abs(place$value)
    if (all(is_truncated, gain <= local$noise, any(abs(move) > local$step / 1000))) {
      local$step <- local$step / 64
    }
    place <- following
    last_gain <- gain
  }
})

# NULL while the move, which promises to lower the value by `gain`, is worth making.
status_before_move <- quad_code(function(problem, place, local, move, gain, last_gain, iteration) {
  if (is.null(move)) {
    return("stalled")
  }
  # Where values can no longer judge a step, the gradient still can: the gain that it promises must keep falling.
  is_last <- iteration == problem$limit
  is_spent <- gain <= local$noise && (gain >= last_gain * 0.9 || gain <= local$least_gain || is_last)
  if (is_spent || problem$is_enough(place, local$slope, move, gain)) {
    "converged"
  } else if (is_last) {
    "failed"
  }
})

# The gradient as `slope`, the `step` for differences, the `noise` of values, and the Hessian where one is formed.
local_model <- quad_code(function(problem, place, last) {
  x <- place$x
  is_dense <- length(x) <= most_dense_variables
  steps <- pmax(last$step, power_of_two(abs(x) * 2^-100))
  steps <- steps * power_of_two(pmax(abs(x) / pmax(abs(last$x %||% x), problem$typical), 1))
  local <- if (is_dense || is.null(problem$gradient)) {
    axis_differences(problem$value, x, place$value, steps, problem$lower, problem$upper)
  } else {
    list(step = steps, noise = length(x) * .Machine$double.eps * abs(place$value), roughness = 0, is_flat = FALSE)
  }
  if (!is.null(problem$gradient)) {
    local$slope <- problem$gradient(x)
  }
  local$x <- x
  local$noise <- 8 * max(local$noise[is.finite(local$noise)], 0)
  roughness <- max(local$roughness[!local$is_flat], 0)
  local$is_rough <- roughness > too_rough
  # Noise in the differences alone would promise about this much.
  is_noisy <- is.null(problem$gradient) && roughness > smooth_enough
  local$least_gain <- if (is_noisy) local$noise * min(roughness, 1) / 1000 else 0
  is_held <- x <= problem$lower & local$slope >= 0 | x >= problem$upper & local$slope <= 0
  local$free <- which(!is_held)
  # Differences of second order are taken about a point that leaves them room.
  local$centre <- pmin(pmax(x, problem$lower + local$step), problem$upper - local$step)
  local$centre[which(is_held)] <- x[which(is_held)]
  if (is_dense && length(local$free) > 0L) {
    # A large Hessian takes long, and has hardly changed within the step of its differences.
    is_kept <- length(x) > 10L && identical(local$free, last$free) && all(abs(x - last$formed_at) <= local$step)
    local$formed_at <- if (is_kept) last$formed_at else x
    local$hessian <- if (is_kept) {
      last$hessian
    } else if (is.null(problem$hessian)) {
      second_differences(problem$value, problem$gradient, local$centre, local$step, local$free)
    } else {
      matrix(problem$hessian(x), length(x), length(x))[local$free, local$free, drop = FALSE]
    }
  }
  local
})

# Newton's step, or NULL if there is none. A variable that it would push through its bound is held there.
newton_move <- quad_code(function(problem, x, local) {
  if (!all(is.finite(local$slope)) || !all(is.finite(local$hessian))) {
    return(NULL)
  }
  free <- local$free
  repeat {
    move <- 0 * local$slope
    if (length(free) > 0L && is.null(local$hessian)) {
      move <- conjugate_move(problem, local, free)
    } else if (length(free) > 0L) {
      kept <- match(free, local$free)
      move[free] <- dense_move(local$hessian[kept, kept, drop = FALSE], local$slope[free], local$step[free])
    }
    is_blocked <- x <= problem$lower & move < 0 | x >= problem$upper & move > 0
    if (!any(is_blocked, na.rm = TRUE)) {
      return(if (all(is.finite(move))) move)
    }
    free <- setdiff(free, which(is_blocked))
  }
})

# With each eigenvalue made positive, the step leads downhill. Variables are scaled first, so that units do not matter.
dense_move <- quad_code(function(hessian, slope, steps) {
  scale <- sqrt(abs(diag(hessian)) + abs(slope) * 1e-13 / steps)
  scale[scale == 0] <- 1
  parts <- eigen(hessian / tcrossprod(scale), symmetric = TRUE)
  -drop(parts$vectors %*% (crossprod(parts$vectors, slope / scale) / pmax(abs(parts$values), 1e-31))) / scale
})

# Conjugate gradients, with each product by the Hessian a difference of two gradients.
conjugate_move <- quad_code(function(problem, local, free) {
  gradient <- problem$gradient %||%
    function(x) axis_differences(problem$value, x, problem$value(x), local$step, problem$lower, problem$upper)$slope
  is_free <- seq_along(local$slope) %in% free
  base <- gradient(local$centre)
  direction <- residual <- -local$slope * is_free
  move <- 0 * residual
  size <- first_size <- sum(residual^2)
  for (count in seq_len(if (size > 0) min(2 * length(free), 2000) else 0)) {
    gap <- 2^-16 / max(abs(direction) / local$step)
    product <- (gradient(local$centre + gap * direction) - base) * is_free / gap
    curvature <- sum(direction * product)
    if (!isTRUE(curvature > 0)) {
      return(if (count == 1L) direction else move)
    }
    move <- move + size / curvature * direction
    residual <- residual - size / curvature * product
    last_size <- size
    size <- sum(residual^2)
    if (size <= 1e-20 * first_size) {
      break
    }
    direction <- residual + size / last_size * direction
  }
  move
})

# A better place along the move, bent to stay within the bounds, or NULL. It `is_cut` if it fell far short.
line_search <- quad_code(function(problem, place, move, gain, local) {
  at <- function(t) {
    x <- pmin(pmax(place$x + t * move, problem$lower), problem$upper)
    list(x = x, value = problem$value(x), is_cut = t < first / 100)
  }
  # The first trial changes no variable by more than a few times its size.
  t <- first <- min(1, 4 / max(abs(move) / pmax(abs(place$x), problem$typical, local$step / usual_step)))
  trial <- at(t)
  if (gain <= local$noise) {
    return(if (trial$value <= place$value + local$noise) trial)
  }
  if (trial$value < place$value) {
    is_short <- t < 1 || place$value - trial$value > 1.1 * gain
    while (is_short && t < first * 2^60 && (longer <- at(t <- 2 * t))$value < trial$value) {
      trial <- longer
    }
    return(trial)
  }
  # The bent path may go uphill, so the first bound that it meets is tried before anything nearer.
  room <- min(pmax((problem$lower - place$x) / move, (problem$upper - place$x) / move)[move != 0])
  if (room < t) {
    t <- room * (1 + 4 * .Machine$double.eps)
    if ((trial <- at(t))$value <= place$value + local$noise) {
      return(trial)
    }
  }
  while (any(abs(t * move) > local$step)) {
    t <- t / 4
    if ((trial <- at(t))$value < place$value) {
      return(trial)
    }
  }
  NULL
})

# At a kink, derivatives say nothing. R's own simplex method needs none, and gains some digits each time that it is run
# on a magnified neighbourhood of the best place so far.
searched_nearby <- quad_code(function(problem, place) {
  count <- length(place$x)
  size <- pmax(abs(place$x), problem$typical)
  radius <- 1e-3
  for (round in seq_len(if (count <= 20L) 24L else 0L)) {
    point <- function(z) place$x + z * (radius * size)
    rise <- function(z) {
      x <- point(z)
      if (all(x >= problem$lower & x <= problem$upper)) problem$value(x) - place$value else Inf
    }
    rises <- unlist(lapply(c(seq_len(count), -seq_len(count)), function(i) rise(sign(i) * (seq_len(count) == abs(i)))))
    unit <- max(abs(rises[is.finite(rises)]), 0)
    floor <- 8 * .Machine$double.eps * abs(place$value)
    if (unit <= floor || radius < .Machine$double.eps) {
      place$status <- "converged"
      break
    }
    found <- simplex_search(function(z) within_doubles(1 + rise(z) / unit), count)
    is_better <- rise(found) < -floor
    if (is_better) {
      place$x <- point(found)
      place$value <- problem$value(place$x)
    }
    radius <- radius * if (is_better) min(max(abs(found), 1e-4), 1) else 1e-4
  }
  place
})

simplex_search <- function(f, count) {
  control <- list(reltol = 1e-8, maxit = 150 * count, warn.1d.NelderMead = FALSE)
  stats::optim(double(count), f, control = control)$par
}
