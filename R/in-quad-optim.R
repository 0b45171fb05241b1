# optim(), optimHess() and constrOptim().
#' @include in-quad-optimisers.R
NULL

quad_optim <- quad_code(function(task) {
  frame <- task$frame
  control <- as.list(frame$control)
  method <- used_method(frame$method, frame$lower, frame$upper)
  fn <- users_function(task, "fn")
  gr <- users_function(task, "gr")
  result <- first_pass(
    task,
    fn = rounding(within_bounds(fn, frame$lower, frame$upper)),
    gr = rounding(within_bounds(gr, frame$lower, frame$upper)),
    control = optim_control_in_doubles(control),
    hessian = FALSE
  )
  scale <- control[["fnscale"]] %||% 1
  # For simulated annealing, `gr` draws the candidates, which may well be discrete.
  is_final <- !is.null(control[["maxit"]]) &&
    (result$convergence == 1L || control[["maxit"]] == 0) ||
    method == "SANN" && !is.null(gr)
  problem <- new_problem(frame$par, fn, if (method != "SANN") gr, scale = scale, typical = control[["parscale"]])
  if (method == "Brent") {
    result$par <- refine_between("optim", fn, scale, result$par, frame$lower, frame$upper, control[["reltol"]])
  } else if (!is_final) {
    tolerances <- if (method == "L-BFGS-B") {
      list(gain = if (!is.null(control[["factr"]])) control$factr * .Machine$double.eps, slope = control[["pgtol"]])
    } else {
      list(gain = control[["reltol"]], value = control[["abstol"]])
    }
    found <- refined_minimum("optim", problem, result$par, frame$lower, frame$upper, control[["maxit"]], tolerances)
    result <- refined_optim_result(result, found, problem)
  }
  result$value <- as.double(fn(`names<-`(as.double(result$par), names(result$par))))
  if (frame$hessian) {
    result$hessian <- named_hessian(problem, result$par, scale, task$call)
  }
  result
})

declare_solver("optim", quad_optim)

optim_control_in_doubles <- function(control) `[[<-`(control, "reltol", at_least(control[["reltol"]], 1e-14))

# With bounds, optim() has a method of its own choosing. It is for the first pass to refuse a wrong one.
used_method <- function(method, lower, upper) {
  methods <- eval(formals(stats::optim)$method)
  method <- methods[pmatch(c(method, methods)[1], methods)]
  is_bounded <- any(is.finite(unlist(same_kinds(list(lower, upper)))))
  if (is_bounded && !identical(method, "Brent")) "L-BFGS-B" else method
}

# Where the refinement stalls, the first pass has the last word on convergence.
refined_optim_result <- function(result, found, problem) {
  result$par <- with_attributes_from(result$par, found$x)
  result$counts <- result$counts + c(problem$counts()[[1]], max(problem$counts()[[2]], found$iterations))
  code <- switch(found$status, converged = 0L, failed = 1L, result$convergence)
  if (code != result$convergence && !is.null(result$message)) {
    result$message <- if (code == 0L) "CONVERGENCE: REL_REDUCTION_OF_F <= FACTR*EPSMCH" else "NEW_X"
  }
  result$convergence <- code
  result
}

named_hessian <- quad_code(function(problem, x, scale, call) {
  hessian <- scale * extrapolated_hessian(problem$value, problem$gradient, as.double(x), problem$typical)
  if (!all(is.finite(hessian))) {
    stop(simpleError("non-finite finite-difference value", call))
  }
  `dimnames<-`(hessian, if (!is.null(names(x))) list(names(x), names(x)))
})

quad_optim_hess <- quad_code(function(task) {
  par <- task$frame$par
  fn <- users_function(task, "fn")
  gr <- users_function(task, "gr")
  # R's own checks the arguments and the values, here at `par` alone: its steps might leave the function's domain.
  constant <- function(f) {
    value <- if (!is.null(f)) within_doubles(f(par))
    if (!is.null(f)) function(x) value
  }
  template <- first_pass(task, fn = constant(fn), gr = constant(gr))
  if (length(par) == 0L) {
    return(template)
  }
  named_hessian(new_problem(par, fn, gr, typical = task$frame$control[["parscale"]]), par, 1, task$call)
})

declare_solver("optimHess", quad_optim_hess)

# constrOptim() --------------------------------------------------------------------------------------------------------

quad_constr_optim <- quad_code(function(task) {
  frame <- task$frame
  control <- as.list(frame$control)
  f <- users_function(task, "f")
  grad <- users_function(task, "grad")
  result <- first_pass(task, f = rounding(f), grad = rounding(grad), control = optim_control_in_doubles(control))
  is_annealed <- identical(used_method(frame$method, -Inf, Inf), "SANN")
  is_limited <- result$convergence == 1L &&
    !is.null(control[["maxit"]]) ||
    result$convergence == 7L && !is.null(task$given$outer.iterations)
  scale <- control[["fnscale"]] %||% 1
  ui <- matrix(as.double(frame$ui), ncol = length(result$par))
  slack <- function(x) drop(ui %*% as.double(x)) - as.double(frame$ci)
  if (!is_limited && !(is_annealed && !is.null(grad))) {
    problem <- new_problem(frame$theta, f, grad, scale = scale, typical = control[["parscale"]])
    tolerances <- list(gain = max(task$given$outer.eps, control[["reltol"]], 0))
    found <- refine_slacks(problem, as.double(result$par), ui, slack, control[["maxit"]], tolerances)
    note_early_stop("constrOptim", result$par, found$x)
    result <- refined_optim_result(result, found, problem)
    result["message"] <- list(if (result$convergence != 0L) result$message)
  }
  result$value <- f(result$par)
  # These two belong to R's barrier, which is taken over the constraints that are not met exactly.
  slacks <- slack(result$par)
  is_open <- slacks > 1e-25 * drop(abs(ui) %*% abs(as.double(result$par)))
  mu <- sign(scale) * frame$mu
  result$barrier.value <- -mu * (sum(slacks[is_open] * log(slacks[is_open])) - sum(ui %*% as.double(result$par)))
  if (frame$hessian) {
    barrier <- crossprod(ui[is_open, , drop = FALSE] / sqrt(slacks[is_open]))
    result$hessian <- named_hessian(new_problem(frame$theta, f, grad), result$par, 1, task$call) + mu * barrier
  }
  result
})

declare_solver("constrOptim", quad_constr_optim)

# Differences cannot resolve a barrier as near to a constraint as quad would have it. So this drops the barrier. Its
# variables are the slacks of the tightest constraints, for which those are plain bounds, and as many of the old
# variables as it takes to make up a basis.
refine_slacks <- quad_code(function(problem, x, ui, slack, limit, tolerances) {
  slacks <- slack(x)
  nearest <- order(slacks / sqrt(rowSums(ui^2)))
  candidates <- rbind(ui[nearest, , drop = FALSE], diag(length(x)))
  chosen <- qr(t(candidates), tol = 1e-12)$pivot[seq_along(x)]
  is_slack <- chosen <= nrow(ui)
  basis <- candidates[chosen, , drop = FALSE]
  inverse <- solve(basis)
  start <- c(slacks[nearest], x)[chosen]
  point <- function(z) x + drop(inverse %*% (z - start))
  allowance <- 64 * .Machine$double.eps * drop(abs(ui) %*% pmax(abs(x), problem$typical))
  changed <- list(
    value = function(z) if (all(slack(x <- point(z)) >= -allowance)) problem$value(x) else Inf,
    gradient = if (!is.null(problem$gradient)) function(z) drop(crossprod(inverse, problem$gradient(point(z)))),
    typical = drop(abs(basis) %*% pmax(abs(x), problem$typical))
  )
  found <- refined_minimum(NULL, changed, start, ifelse(is_slack, 0, -Inf), Inf, limit, tolerances)
  found$x <- point(found$x)
  found
})
