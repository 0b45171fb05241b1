# nls(). R's own function builds the model and the result, and only its compiled iterations are replaced.
#' @include in-quad-solvers.R
NULL

# R's own defaults, which the first pass keeps to.
nls_in_doubles <- list(maxiter = 50, tol = 1e-5, minFactor = 1 / 1024)
nls_in_quads <- list(maxiter = 500, tol = 1e-25)

declare_replacement("stats", "nls.control", function(original) {
  formals(original)[names(nls_in_quads)] <- nls_in_quads
  `environment<-`(original, shadow_of(asNamespace("stats")))
})

# profile() and confint() refit with the control that a fit keeps. Outside in_quad(), doubles must be able to meet it.
before_function("stats", "nls", .quad$then(.quad$with_usable_tolerance))

with_usable_tolerance <- function(fit) {
  tolerance <- fit$call$control$tol
  if (isTRUE(within_doubles(tolerance) < nls_in_doubles$tol)) {
    fit$call$control$tol <- structure(nls_in_doubles$tol, in_quad = tolerance)
  }
  fit
}

# A function that is kept in an attribute is not followed by itself.
before_function("stats", "getInitial.selfStart", attr(object, "initial") <- .quad$enter_quad(attr(object, "initial")))

# The model, as compiled code must see it.
model_in_doubles <- function(model) {
  lapply(unclass(model), function(part) function(...) within_doubles(part(...)))
}

iterate_nls <- quad_code(function(rehearse_routine, model, control, trace) {
  start <- model$getPars()
  tolerance <- typed_tolerance(attr(control$tol, "in_quad") %||% control$tol, nls_in_quads$tol)
  settings <- within_doubles(control)
  settings[c("maxiter", "tol", "warnOnly")] <- list(
    min(settings$maxiter, nls_in_doubles$maxiter),
    max(settings$tol, nls_in_doubles$tol),
    TRUE
  )
  rounded <- model_in_doubles(model)
  # R's criterion is never met where the residuals are only those of parameters rounded to double.
  negligible <- 1e-22 * sum((model$lhs() * model$getEnv()$.swts)^2)
  rounded$conv <- function() within_doubles(model$conv() * (model$deviance() > negligible))
  # It is only known later whether the first pass's failure is one.
  failure <- NULL
  info <- withCallingHandlers(
    tryCatch(rehearse_routine(rounded, settings, trace), error = function(error) failure <<- error),
    warning = function(warning) if (is_nls_complaint(warning)) invokeRestart("muffleWarning")
  )
  if (!is.null(failure)) {
    info <- list(
      isConv = FALSE,
      finIter = 0L,
      finTol = NA_real_,
      stopCode = 1L,
      stopMessage = conditionMessage(failure)
    )
  }
  early <- if (is.null(failure)) model$getPars() else start
  is_bound <- info$stopCode == 2L && control$minFactor > nls_in_doubles$minFactor
  limit <- if (is_bound) 0 else control$maxiter - info$finIter
  fit <- refitted(model, start, early, info$isConv, tolerance, limit, trace)
  info$finIter <- info$finIter + fit$iterations
  if (fit$is_converged) {
    info[c("isConv", "finTol", "stopCode", "stopMessage")] <- list(TRUE, model$conv(), 0L, "converged")
    return(info)
  }
  if (!is.null(failure)) {
    stop(failure)
  }
  if (info$isConv || info$stopCode == 3L) {
    text <- sprintf("number of iterations exceeded maximum of %d", as.integer(control$maxiter))
    info[c("isConv", "finTol", "stopCode", "stopMessage")] <- list(FALSE, model$conv(), 3L, text)
  }
  if (control$warnOnly) {
    warning(simpleWarning(info$stopMessage, nls_call()))
  } else {
    stop(simpleError(info$stopMessage, nls_call()))
  }
  info
})

is_nls_complaint <- function(warning) identical(conditionCall(warning), nls_call())

nls_call <- function() {
  sys.call(Find(function(frame) "ctrl" %in% names(sys.frame(frame)), seq_len(sys.nframe()), right = TRUE) %||% 0)
}

replace_routine(
  "nls_iter",
  list(function(x) inherits(x, "nlsModel"), is_list_of("maxiter", "tol"), is.logical),
  iterate_nls
)

# The "port" algorithm has a function of its own around the compiled code. Its first integer says how that ended.
iterate_port <- quad_code(function(original, call, model, start, lower, upper, control, trace, ...) {
  begin <- model$getPars()
  control <- port_control(control)
  doubles <- within_doubles(list(start, lower, upper, port_control_in_doubles(control)))
  fit <- quietly(as_typed(do.call(original, c(list(model_in_doubles(model)), doubles, trace, list(...))), call))
  codes <- if (is.list(fit)) fit$iv else fit
  if (length(begin) == 0L || !codes[[1]] %in% 3:10) {
    return(fit)
  }
  limits <- unlist(control[c("maxiter", "iter.max")])
  limit <- min(c(limits, nls_in_quads$maxiter) - codes[[31]], if (codes[[1]] == 9L) 0 * control[["eval.max"]])
  tolerance <- max(sqrt(typed_tolerance(control[["rel.tol"]])), nls_in_quads$tol)
  bounds <- lapply(list(lower, upper), function(bound) rep_len(as.double(bound), length(begin)))
  early <- pmin(pmax(model$getPars(), bounds[[1]]), bounds[[2]])
  found <- refitted(model, begin, early, codes[[1]] <= 6L, tolerance, limit, trace, bounds[[1]], bounds[[2]])
  codes[[31]] <- codes[[31]] + found$iterations
  if (found$is_converged != (codes[[1]] <= 6L)) {
    codes[[1]] <- if (found$is_converged) 3L else 10L
  }
  if (is.list(fit)) `[[<-`(fit, "iv", codes) else codes
})

declare_replacement("stats", "nls_port_fit", function(original) {
  force(original)
  function(...) iterate_port(original, sys.call(), ...)
})

# Goes on from the end of the first pass if that converged. One that failed has often strayed far, so then the start is
# tried first. The model is left at the result, or else where the first pass ended.
refitted <- quad_code(function(model, start, early, is_near, tolerance, limit, trace, lower = -Inf, upper = Inf) {
  used <- 0L
  from <- function(parameters, damping, most) {
    fit <- least_squares_iteration(model, parameters, damping, tolerance, min(limit - used, most), trace, lower, upper)
    used <<- used + fit$iterations
    fit$is_converged
  }
  least <- if (!is_near && !is.null(fitted_at(model, early))) model$deviance() else Inf
  is_restarted <- !is_near && limit > 0 && from(start, 1, 200) && model$deviance() <= least * (1 + 1e-6)
  is_converged <- is_restarted || from(early, 0, if (is_near) Inf else 20)
  if (is_converged) {
    note_early_stop("nls", if (is_near) early else model$getPars(), model$getPars())
  } else if (!is_near) {
    fitted_at(model, early)
  }
  list(is_converged = is_converged, iterations = used)
})
