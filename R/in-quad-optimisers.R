# What the optimisers share, and optimize(), nlm() and nlminb(). Each has minimise() refine its first pass.
#' @include in-quad-newton.R
NULL

# Newton's method needs hundreds of steps only where the Hessian is singular. With many variables, they would take long.
default_iterations <- function(count) max(30, min(500, 40000 %/% count^2))

# The user's functions as minimise() wants them. They see the names of `start`, and their calls are counted.
new_problem <- quad_code(function(start, value, gradient = NULL, hessian = NULL, scale = 1, typical = NULL) {
  counts <- c(0L, 0L, 0L)
  adapted <- function(f, kind, size) {
    f <- tentatively(f)
    if (!is.null(f)) {
      function(x) {
        counts[[kind]] <<- counts[[kind]] + 1L
        result <- as.double(f(`names<-`(x, names(start)))) / scale
        if (length(result) == size) result else rep_len(NaN, size)
      }
    }
  }
  objective <- adapted(value, 1L, 1L)
  # A start is the only hint that a variable is small by nature.
  hint <- pmin(abs(as.double(start)), 1)
  list(
    value = function(x) if (is.na(result <- objective(x))) Inf else result,
    gradient = adapted(gradient, 2L, length(start)),
    hessian = adapted(hessian, 3L, length(start)^2),
    typical = rep_len(abs(as.double(typical %||% replace(hint, hint == 0, 1))), length(start)),
    counts = function() counts
  )
})

# Refines `early`, the result of a first pass. `tolerances` holds those that were typed, by what each one bounds.
refined_minimum <- quad_code(function(
  name,
  problem,
  early,
  lower = -Inf,
  upper = Inf,
  limit = NULL,
  tolerances = list()
) {
  tolerances <- Filter(Negate(is.null), lapply(tolerances, typed_tolerance, NULL))
  problem$lower <- rep_len(as.double(lower), length(early))
  problem$upper <- rep_len(as.double(upper), length(early))
  problem$lower[is.na(problem$lower)] <- -Inf
  problem$upper[is.na(problem$upper)] <- Inf
  problem$limit <- as.integer(max(min(limit, default_iterations(length(early))), 0))
  problem$is_tolerant <- any(unlist(tolerances) > 1e-16)
  problem$is_enough <- function(place, slope, move, gain) {
    reached <- list(
      value = place$value,
      size = abs(place$value),
      gain = gain / (abs(place$value) + max(tolerances$gain, 0)),
      slope = max(abs(slope[move != 0]), 0),
      move = max(abs(move)),
      relative_move = max(abs(move) / pmax(abs(place$x), problem$typical))
    )
    gain == 0 || any(unlist(reached[names(tolerances)]) <= unlist(tolerances), na.rm = TRUE)
  }
  found <- minimise(problem, pmin(pmax(as.double(early), problem$lower), problem$upper))
  note_early_stop(name, early, found$x)
  found
})

# The first pass sees the bounds rounded, and so may overstep them by as much.
within_bounds <- quad_code(function(f, lower, upper) {
  if (is.null(f) || !any_quads(list(lower, upper))) {
    return(f)
  }
  function(x) f(pmin(pmax(x, rep_len(lower, length(x)), na.rm = TRUE), rep_len(upper, length(x)), na.rm = TRUE))
})

# A tolerance that doubles cannot meet is left for the refinement.
at_least <- function(tolerance, least) if (is_number(tolerance)) pmax(within_doubles(tolerance), least) else tolerance

# optimize() -----------------------------------------------------------------------------------------------------------

# As in R, the function is never evaluated at the ends of the interval.
refine_between <- quad_code(function(name, f, scale, early, lower, upper, tolerance) {
  inset <- function(end) .Machine$double.eps * max(abs(end), .Machine$double.eps * (upper - lower))
  typical <- min(upper - lower, if (early == 0) 1 else max(abs(early), 1e-3))
  problem <- new_problem(early, f, scale = scale, typical = typical)
  refined_minimum(
    name,
    problem,
    early,
    lower + inset(lower),
    upper - inset(upper),
    tolerances = list(move = tolerance)
  )$x
})

quad_optimize <- quad_code(function(task) {
  f <- users_function(task, "f")
  frame <- task$frame
  range <- interval_in_doubles(frame$lower, frame$upper)
  result <- first_pass(
    task,
    f = if (!is.null(f)) rounding(function(t) f(range$point(t))),
    lower = range$ends[[1]],
    upper = range$ends[[2]],
    tol = first_tolerance(task$given$tol, range$unit)
  )
  scale <- if (frame$maximum) -1 else 1
  best <- refine_between("optimize", f, scale, range$point(result[[1]]), frame$lower, frame$upper, task$given$tol)
  result[] <- list(best, f(best))
  result
})

declare_solver("optimize", quad_optimize)
declare_solver("optimise", quad_optimize)

# nlm() ----------------------------------------------------------------------------------------------------------------

quad_nlm <- quad_code(function(task) {
  given <- task$given
  f <- users_function(task, "f")
  result <- first_pass(
    task,
    f = rounding(f),
    hessian = FALSE,
    ndigit = if (!is.null(given$ndigit)) min(given$ndigit, 15)
  )
  sample <- tentatively(f)(result$estimate)
  part <- function(name, size) if (length(attr(sample, name)) == size) function(x) attr(f(x), name)
  count <- length(given$p)
  gradient <- part("gradient", count)
  hessian <- if (!is.null(gradient)) part("hessian", count^2)
  problem <- new_problem(unname(given$p), f, gradient, hessian, typical = given$typsize)
  if (!(result$code == 4L && !is.null(given$iterlim) || result$code == 5L && !is.null(given$stepmax))) {
    limit <- if (!is.null(given$iterlim)) given$iterlim - result$iterations
    tolerances <- list(slope = given$gradtol, relative_move = given$steptol)
    found <- refined_minimum("nlm", problem, result$estimate, limit = limit, tolerances = tolerances)
    result$estimate <- found$x
    result$code <- switch(found$status, converged = 1L, failed = max(result$code, 4L), result$code)
    result$iterations <- result$iterations + found$iterations
  }
  x <- result$estimate
  result$minimum <- as.double(f(x))
  steps <- power_of_two(pmax(abs(x), problem$typical) * usual_step)
  result$gradient <- as.double(
    if (is.null(gradient)) axis_differences(problem$value, x, result$minimum, steps)$slope else gradient(x)
  )
  if (task$frame$hessian) {
    hessian <- extrapolated_hessian(problem$value, problem$gradient, x, problem$typical)
    result <- append(result, list(hessian = hessian), match("gradient", names(result)))
  }
  result
})

declare_solver("nlm", quad_nlm)

# nlminb() -------------------------------------------------------------------------------------------------------------

# The controls of the PORT library under their full names, which may be abbreviated.
port_control <- function(control) {
  known <- c("eval.max", "iter.max", "maxiter", "abs.tol", "rel.tol", "x.tol")
  full <- known[pmatch(names(control), known)]
  if (is.list(control)) `names<-`(control, ifelse(is.na(full), names(control), full)[seq_along(full)]) else control
}

# PORT refuses a relative tolerance that doubles cannot meet.
port_control_in_doubles <- function(control) {
  for (name in intersect(names(control), c("rel.tol", "sing.tol"))) {
    if (isTRUE(within_doubles(control[[name]]) > 0)) control[[name]] <- at_least(control[[name]], 1e-14)
  }
  control
}

quad_nlminb <- quad_code(function(task) {
  frame <- task$frame
  control <- port_control(frame$control)
  functions <- lapply(c("objective", "gradient", "hessian"), users_function, task = task)
  rounded <- lapply(functions, function(f) rounding(within_bounds(f, frame$lower, frame$upper)))
  result <- first_pass(
    task,
    objective = rounded[[1]],
    gradient = rounded[[2]],
    hessian = if (is.logical(frame$hessian)) frame$hessian else rounded[[3]],
    control = port_control_in_doubles(control)
  )
  left <- c(
    unlist(control[c("iter.max", "maxiter")]) - result$iterations,
    control[["eval.max"]] - result$evaluations[["function"]]
  )
  if (result$evaluations[["function"]] == 0L) {
    return(result)
  }
  if (result$convergence == 0L || all(left > 0)) {
    typical <- if (any(frame$scale != 1) && all(frame$scale > 0)) 1 / frame$scale
    problem <- new_problem(frame$start, functions[[1]], functions[[2]], functions[[3]], typical = typical)
    tolerances <- list(size = control[["abs.tol"]], gain = control[["rel.tol"]], relative_move = control[["x.tol"]])
    found <- refined_minimum("nlminb", problem, result$par, frame$lower, frame$upper, left, tolerances)
    result$par <- with_attributes_from(result$par, found$x)
    result$iterations <- result$iterations + found$iterations
    result$evaluations <- result$evaluations +
      c(found$iterations, problem$counts()[[if (is.null(frame$gradient)) 1 else 2]])
    code <- switch(found$status, converged = 0L, failed = 1L, result$convergence)
    if (code != result$convergence) {
      result$message <- if (code == 0L) "X-convergence (3)" else "iteration limit reached without convergence (10)"
    }
    result$convergence <- code
  }
  if (is.finite(result$objective)) {
    result$objective <- as.double(functions[[1]](result$par))
  }
  result
})

declare_solver("nlminb", quad_nlminb)
