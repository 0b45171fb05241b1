# The last digits of a glm. glm.fit() stops once the deviance has settled. The coefficients then have only half as many
# digits, and with a link that is not canonical they gain the rest slowly. So at the default tolerance or below,
# Newton's method takes over from it.
#' @include in-quad-routines.R in-quad-qr.R
NULL

before_function("stats", "glm.fit", {
  control <- do.call("glm.control", control)
  if (.quad$wants_all_digits(control) || .quad$is_checking_digits()) {
    return(.quad$glm_to_all_digits(.quad$glm_arguments(environment()), sys.call()))
  }
})

# A model keeps the tolerance that its steps used, which a double can also meet if it is refitted outside in_quad().
before_function("stats", "glm", .quad$then(.quad$with_scoring_tolerance))

with_scoring_tolerance <- function(model) {
  if (inherits(model, "glm") && identical(model$method, "glm.fit") && wants_all_digits(model$control)) {
    model$control$epsilon <- scoring_tolerance
  }
  model
}

wants_all_digits <- quad_code(function(control) {
  control$epsilon <= stats::glm.control()$epsilon || control$epsilon == scoring_tolerance
})

# glm.fit() judges the rank at a thousandth of its tolerance, and so with this one as lm() does.
scoring_tolerance <- 1000 * rank_tolerance

glm_arguments <- function(frame) {
  mget(union(given_formals(names(formals(stats::glm.fit)), frame), c("family", "control")), frame)
}

# Steps may creep up to the boundary of the valid means. In double, rounding halts them. In quad they go on until one
# weight swamps the rest, and then break down. So the limit on them is lowered, if that gives a better fit.
scoring_control <- function(given) {
  given$control$epsilon <- scoring_tolerance
  if (!may_peak_at_boundary(given$family)) {
    return(given$control)
  }
  trial <- function(limit) {
    given$control$maxit <- limit
    tryCatch(quiet_glm_fit(given), error = function(error) list(deviance = Inf, converged = FALSE))
  }
  limits <- ceiling(given$control$maxit / 2^(0:3))
  full <- trial(limits[[1]])
  if (!full$converged || full$boundary) {
    deviances <- vapply(c(list(full), lapply(limits[-1], trial)), function(fit) nearest_doubles(fit$deviance), 0)
    given$control$maxit <- limits[[which.min(deviances)]]
  }
  given$control
}

may_peak_at_boundary <- function(family) {
  is_binomial <- isTRUE(family$family %in% c("binomial", "quasibinomial"))
  is_poisson <- isTRUE(family$family %in% c("poisson", "quasipoisson"))
  (is_binomial || is_poisson) && isTRUE(family$link %in% c("identity", "sqrt", if (is_binomial) "log"))
}

glm_to_all_digits <- function(given, call) {
  complaint <- gettext("glm.fit: algorithm did not converge", domain = "R-stats")
  is_own <- function(raised) is.function(raised[[1]])
  rescued <- NULL
  fit <- withCallingHandlers(
    as_typed(plain_glm_fit(replace(given, "control", list(scoring_control(given)))), call, is_own),
    warning = function(warning) {
      if (conditionMessage(warning) == complaint && !is.null(rescued <<- rescued_glm(given))) {
        invokeRestart("muffleWarning")
      }
    }
  )
  has_no_answer <- is_watching() && has_no_maximum(rescued %||% fit, given)
  if (has_no_answer) {
    note_loss("separation", Inf)
  }
  if (is.null(rescued) && (!fit$converged || fit$boundary || fit$rank == 0)) {
    return(fit)
  }
  if (is.null(rescued) && is_separated(fit, given)) {
    warning(complaint, call. = FALSE)
    return(`[[<-`(fit, "converged", FALSE))
  }
  fit <- rescued %||% finished_glm(fit, given)
  if (is_watching() && !has_no_answer) {
    note_glm_tolerance(fit, given)
  }
  fit
}

# R's steps may crawl, or circle the maximum, and so meet only double's tolerance. NULL unless Newton's get there.
rescued_glm <- function(given) {
  given$control$epsilon <- stats::glm.control()$epsilon
  early <- tryCatch(quiet_glm_fit(given), error = nothing)
  if (isTRUE(early$converged) && !early$boundary) {
    last <- newton_glm_fit(early, given)$fit
    if (last$converged && last$iter == 1L) `[[<-`(last, "iter", early$iter)
  }
}

# With complete separation the deviance falls to 0 while the coefficients grow for ever. R shows that by running out of
# steps, which quad's higher limit would hide.
is_separated <- function(fit, given) {
  usual <- stats::glm.control()
  is_suspect <- fit$iter > usual$maxit && nearest_doubles(fit$deviance) < usual$epsilon
  is_suspect && has_default_limit(given$control) && !quiet_glm_fit(replace(given, "control", list(usual)))$converged
}

has_default_limit <- quad_code(function(control) control$maxit == stats::glm.control()$maxit)

# Separation, complete or not: there is a direction of the coefficients that moves some predictors towards a response
# at the edge of the range, and no others. R's later steps take that direction, and do not shrink.
has_no_maximum <- function(fit, given) {
  family <- sub("^quasi", "", fit$family$family)
  if (!isTRUE(family %in% c("binomial", "poisson")) || may_peak_at_boundary(fit$family) || fit$rank == 0) {
    return(FALSE)
  }
  used <- nearest_doubles(fit$prior.weights) > 0
  y <- nearest_doubles(fit$y)[used]
  edge <- (y == 1 & family == "binomial") - (y == 0)
  is_outward <- function(move) {
    slack <- max(abs(move)) / 1000
    isTRUE(slack > 1e-5 && all(ifelse(edge == 0, abs(move), -edge * move) < slack))
  }
  predictors <- function(fit) nearest_doubles(fit$linear.predictors)[used]
  is_at_edge <- edge != 0 & abs(nearest_doubles(fit$fitted.values)[used] - y) < 1e-8
  if (!any(is_at_edge) || all(is_at_edge)) {
    return(
      all(is_at_edge) && is_outward(predictors(fit) - rep_len(nearest_doubles(given$offset %||% 0), length(used))[used])
    )
  }
  given$control <- stats::glm.control()
  is_outward(predictors(fit) - predictors(quiet_glm_fit(given)))
}

# Where R's own test would have stopped, at the tolerance of the run in double.
note_glm_tolerance <- function(fit, given) {
  if (wants_all_digits(given$control)) {
    given$control$epsilon <- stats::glm.control()$epsilon
  }
  early <- quiet_glm_fit(given)
  gaps <- nearest_doubles(.Call(C_combine, "/", early$coefficients, fit$coefficients)) - 1
  # The note would hide the conditioning, which is to blame for a column that is dropped.
  if (early$rank == fit$rank && any(abs(gaps) > 10^-usual_digits, na.rm = TRUE)) {
    note_early_stop("glm", early$coefficients, fit$coefficients)
  }
  # R keeps the weights from before its last step, so they have about half the digits of the coefficients.
  lags <- nearest_doubles(.Call(C_combine, "/", early$weights, fit$weights)) - 1
  note_loss("glm weights", max(0, digits_in_double + log10(abs(lags)), na.rm = TRUE))
}

# After Newton's steps, one more of R's own, which no longer moves, works out all the other parts.
newton_glm_fit <- function(fit, given) {
  given$control$epsilon <- scoring_tolerance
  start <- suppressWarnings(root_of_score(fit, bare_matrix(given$x), given$offset %||% 0))
  given[c("start", "etastart", "mustart")] <- list(start, NULL, NULL)
  list(start = start, fit = quiet_glm_fit(given))
}

finished_glm <- function(fit, given) {
  found <- newton_glm_fit(fit, given)
  last <- found$fit
  if (!last$converged) {
    return(fit)
  }
  last$iter <- as.integer(min(fit$iter + last$iter, given$control$maxit))
  if (last$iter < given$control$maxit && has_stopped_short(last, found$start)) finished_glm(last, given) else last
}

# R's test of the deviance is absolute below 0.1. So with a response in small units, it is met at once.
has_stopped_short <- quad_code(function(fit, start) {
  fit$deviance < 0.1 &&
    !fit$family$family %in% c("binomial", "poisson") &&
    max(abs(fit$coefficients - start), na.rm = TRUE) > scoring_tolerance * max(abs(start))
})

# R's own steps alone, for a problem whose warnings have been given.
quiet_glm_fit <- function(given) {
  given$control$trace <- FALSE
  suppressWarnings(plain_glm_fit(given))
}

plain_glm_fit <- function(given) call_on(copy_to_follow(stats::glm.fit, asNamespace("stats")), given)

# The coefficients at which the score is zero, with 0 for those that are aliased.
root_of_score <- quad_code(function(fit, x, offset) {
  family <- fit$family
  kept <- fit$qr$pivot[seq_len(fit$rank)]
  rows <- which(fit$weights > 0)
  x <- unname(x)[rows, kept, drop = FALSE]
  offset <- rep_len(offset, length(fit$y))[rows]
  y <- as.vector(fit$y)[rows]
  weights <- as.vector(fit$prior.weights)[rows]
  score <- function(eta) {
    mu <- family$linkinv(eta)
    is_valid <- (is.null(family$valideta) || family$valideta(eta)) && (is.null(family$validmu) || family$validmu(mu))
    if (isTRUE(is_valid)) weights * (y - mu) * family$mu.eta(eta) / family$variance(mu) else NaN * y
  }
  # In the coordinates of the last QR, the information is near to the identity however badly `x` is conditioned.
  r <- fit$R[seq_len(fit$rank), seq_len(fit$rank), drop = FALSE]
  to_coefficients <- backsolve(r, diag(fit$rank))
  basis <- x %*% to_coefficients
  # Each case's score depends on its own predictor alone, so one central difference gives all the curvatures.
  eta <- as.vector(fit$linear.predictors)[rows]
  gap <- 2^-40 * (abs(eta) + mean(abs(eta)))
  curvature <- (score(eta - gap) - score(eta + gap)) / (2 * gap)
  inverse <- if (all(is.finite(curvature))) inverse_of(quad_tensor(crossprod(basis, curvature * basis)))
  beta <- as.vector(fit$coefficients)[kept]
  if (!is.null(inverse)) {
    direction <- to_coefficients %*% from_tensor(inverse)
    step_from <- function(beta) drop(direction %*% crossprod(basis, score(drop(x %*% beta) + offset)))
    beta <- iterated_to_rounding(beta, step_from, function(step) max(abs(r %*% step)))
  }
  replace(double(length(fit$coefficients)), kept, beta)
})

# Takes each step only if the next is much smaller. That ends at the level of rounding, or at once where the likelihood
# has no maximum.
iterated_to_rounding <- quad_code(function(value, step_from, size_of) {
  step <- step_from(value)
  for (count in seq_len(.Machine$double.digits)) {
    following <- step_from(value + step)
    if (!isTRUE(size_of(following) < size_of(step) / 4)) {
      break
    }
    value <- value + step
    step <- following
  }
  value
})
