# The steps that refine a fit by nls(): Gauss and Newton's, damped as by Levenberg and Marquardt where one fails.
#' @include in-quad-solvers.R
NULL

# Moves the model, and gives its state there: the `deviance`, Gauss and Newton's `step`, and a `factor` of the normal
# equations. NULL where the model has no value or a singular gradient, or where the deviance is above `most`.
fitted_at <- quad_code(function(model, parameters, most = Inf) {
  is_usable <- identical(tentatively(model$setPars)(parameters), FALSE) && isTRUE(model$deviance() <= most)
  state <- if (is_usable) tentatively(least_squares_state)(model)
  if (is.list(state) && all(is.finite(state$step))) c(state, list(parameters = parameters))
})

least_squares_state <- quad_code(function(model) {
  criterion <- model$conv()
  step <- as.double(model$incr())
  factor <- unname(model$Rmat())
  if (ncol(factor) > length(step)) {
    # The parameters that enter linearly come last, and adjust to any step of the others.
    factor <- qr.resid(qr(factor[, -seq_along(step), drop = FALSE]), factor[, seq_along(step), drop = FALSE])
  }
  list(deviance = model$deviance(), criterion = criterion, step = step, factor = factor)
})

# Says whether it `is_converged`, and after how many `iterations`. `size` is that of the terms of the fitted values.
least_squares_iteration <- quad_code(function(model, parameters, damping, tolerance, limit, trace, lower, upper) {
  state <- fitted_at(model, parameters)
  if (is.null(state)) {
    return(list(is_converged = FALSE, iterations = 0L))
  }
  bounded <- function(x) if (isTRUE(all(x >= lower & x <= upper))) x else pmin(pmax(x, lower), upper)
  size <- sqrt(sum((model$lhs() * model$getEnv()$.swts)^2) + sum((state$factor %*% parameters)^2))
  correction <- diag(length(parameters))
  for (iteration in 0:max(limit, 0)) {
    step <- held_step(state, lower, upper)
    # How far the step would move the fitted values, against the residuals.
    reach <- sqrt(sum((state$factor %*% step)^2))
    residual <- sqrt(state$deviance)
    is_met <- reach <= tolerance * residual || isTRUE(state$criterion <= tolerance & tolerance > nls_in_quads$tol)
    if (is_met || reach <= 4 * .Machine$double.eps * size) {
      return(list(is_converged = TRUE, iterations = iteration))
    }
    is_close <- reach <= nls_in_doubles$tol * residual || reach <= 1e-14 * size
    if (iteration >= limit) {
      break
    }
    following <- if (is_close) {
      polished(model, state, list(drop(correction %*% step), step, step / 4), reach, size, bounded, lower, upper)
    } else {
      damped(model, state, abs(parameters) / 10, damping, bounded, lower, upper)
    }
    if (is.null(following)) {
      fitted_at(model, state$parameters)
      return(list(is_converged = is_close, iterations = iteration))
    }
    damping <- following$damping %||% 0
    if (is_close) {
      # With large residuals the steps shrink slowly. Broyden's update learns what they leave out.
      change <- step - held_step(following, lower, upper)
      seen <- crossprod(state$factor, state$factor %*% change)
      missed <- following$parameters - state$parameters - correction %*% change
      correction <- correction + tcrossprod(missed, seen) / sum(seen * change)
    }
    state <- following
    if (trace) model$trace()
  }
  list(is_converged = FALSE, iterations = iteration)
})

# The step that minimises the linear model plus the squares of `penalty * step`, with some parameters held at the bounds
# that it would push them through.
held_step <- quad_code(function(state, lower, upper, penalty = NULL) {
  x <- state$parameters
  if (is.null(penalty) && all(x > lower & x < upper)) {
    return(state$step)
  }
  target <- drop(state$factor %*% state$step)
  is_blocked <- function(step) x <= lower & step <= 0 | x >= upper & step >= 0
  is_free <- !is_blocked(drop(crossprod(state$factor, target)))
  system <- rbind(state$factor, if (!is.null(penalty)) diag(penalty, length(x)))
  target <- c(target, double(length(penalty)))
  repeat {
    step <- double(length(x))
    if (any(is_free)) {
      step[is_free] <- qr.coef(qr(system[, is_free, drop = FALSE], tol = 0), target)
    }
    if (!any(is_free & is_blocked(step))) {
      return(step)
    }
    is_free <- is_free & !is_blocked(step)
  }
})

# The state after the first of ever more damped steps that lowers the deviance, with the `damping` to try next.
# A parameter's change is weighed against its size, which counts as at least `typical`.
damped <- quad_code(function(model, state, typical, damping, bounded, lower, upper) {
  scale <- sqrt(state$deviance) / pmax(abs(state$parameters), typical)
  scale[typical == 0] <- sqrt(colSums(state$factor^2))[typical == 0]
  target <- drop(state$factor %*% state$step)
  growth <- 2
  while (damping < 1e20) {
    penalty <- if (damping > 0) sqrt(damping) * scale
    parameters <- bounded(state$parameters + held_step(state, lower, upper, penalty))
    promised <- sum(target^2) - sum((target - state$factor %*% (parameters - state$parameters))^2)
    goal <- state$deviance - promised / 1000
    following <- if (isTRUE(promised > 0)) fitted_at(model, parameters)
    # A straight step climbs the wall of a curved valley, and a second one comes back down further along.
    if (!is.null(following) && following$deviance > state$deviance - promised / 2) {
      second <- fitted_at(model, bounded(parameters + held_step(following, lower, upper, penalty)))
      following <- if (isTRUE(second$deviance < following$deviance)) second else fitted_at(model, parameters, goal)
    }
    if (isTRUE(following$deviance <= goal)) {
      # Nielsen's rule (1999).
      kept <- (state$deviance - following$deviance) / promised
      return(c(following, damping = damping * max(1 / 3, 1 - (2 * kept - 1)^3)))
    }
    damping <- if (damping == 0) 1e-6 else damping * growth
    growth <- 2 * growth
  }
  NULL
})

# Near the minimum the deviance is too flat to judge a step. So this takes the first that makes the next one shorter.
polished <- quad_code(function(model, state, steps, reach, size, bounded, lower, upper) {
  most <- state$deviance + 1e-14 * size * sqrt(state$deviance)
  for (step in unique(steps)) {
    following <- if (all(is.finite(step))) fitted_at(model, bounded(state$parameters + step), most)
    if (!is.null(following) && sum((following$factor %*% held_step(following, lower, upper))^2) < 0.99 * reach^2) {
      return(following)
    }
  }
  NULL
})
