#' Integrals, roots, minima and nonlinear fits in quad
#'
#' Inside [in_quad()], R's solvers take their usual arguments and give their usual results, but go on until quad has no
#' more digits to give. A tolerance or a limit that you type is respected. A solver that has not converged says so as in
#' R, and one that stalls at the level of rounding has converged.
#'
#' @section What runs:
#' * [integrate()] splits the range into panels of 64 points. It finds jumps, kinks and singular points by itself, and
#'   extrapolates to the last where rounding keeps it away, as in `1 / sqrt(1 - x^2)`.
#' * The others first run R's own solver, on your function's values rounded to doubles. So they choose the root or the
#'   minimum that R does, and `method`, `trace` and most controls act on that pass alone. The counts cover both passes.
#' * [uniroot()] then narrows the last bracket, to a relative error however small the root is.
#' * [optimize()], [optim()], [nlm()], [nlminb()] and [constrOptim()] then take Newton steps within the bounds, and at a
#'   kink search without derivatives. Simulated annealing with your own `gr` is left as it ended.
#' * [nls()] then takes Gauss-Newton steps. Where R's pass fails, it starts again with damped steps, and so fits some
#'   models that R does not, such as those with no residuals. [nls.control()] has `tol = 1e-25` and `maxiter = 500`.
#' * [optimHess()], `hessian = TRUE` and [numericDeriv()] choose their own steps, whatever `ndeps` is. [D()] and
#'   [deriv()] keep the digits of their constants.
#'
#' @section Digits:
#' The package's tests reach at least these on well-conditioned problems, against closed forms.
#'
#' | | digits |
#' |---|---|
#' | `integrate()`, `uniroot()` | 30 |
#' | a minimiser, with a gradient | 30 |
#' | a minimiser, without one | 22 |
#' | a Hessian, with a gradient and without | 27 and 21 |
#' | `numericDeriv()` | 24 |
#' | `nls()` | 22 |
#'
#' On NIST's 27 nonlinear problems, from both starts, `nls()` gave at least 10 of the 11 certified digits of each
#' estimate and standard error.
#'
#' @section Limits:
#' * A result has no more digits than your function allows. If that computes in double, the solvers stop at its noise,
#'   and `abs.error` shows it. Without a gradient, `1 + (x - 1)^4` is too flat to give 16 digits of its minimiser.
#' * `integrate()` can miss a peak that no point comes near. It stops at 10,000 panels, of which a jump takes about 150,
#'   so a tail that oscillates and decays slowly is an error. Where R's own succeeds, it is only a warning.
#' * While refining, an error or a warning from your function only rules out that point.
#' * Without a gradient, a Hessian takes `n^2` values of the function. The refinement takes at most 500 steps, and
#'   fewer in many variables, down to 30. Kinks are searched in up to 20 variables.
#' @name quadruple-solvers
#' @seealso [check_digits()], which says when a result in double is limited by a solver's tolerance.
#' @examples
#' in_quad(integrate(function(x) 1 / sqrt(1 - x^2), -1, 1)$value - pi)
#' in_quad(uniroot(function(x) x^2 - 2, c(0, 2))$root)
#' in_quad(optimize(sin, c(0, 3), maximum = TRUE)$maximum - pi / 2)
#' in_quad(coef(nls(mpg ~ a * exp(b * wt), mtcars, start = list(a = 40, b = -0.2))))
#' @include in-quad-routines.R
NULL

# Most solvers run twice. R's own makes a *first pass*, on the user's function rounded to doubles. That raises R's
# errors and warnings, gives a result of R's shape, and picks the root or minimum that R would. Ours then refines it.

# `solve` is given a *task*: the solver's `name`, the `original`, the typed `call`, the arguments that were `given`
# without `...`, its `frame`, and that of its `caller`.
declare_solver <- function(name, solve) {
  force(solve)
  declare_replacement("stats", name, function(original) {
    arguments <- setdiff(names(formals(original)), "...")
    run <- function() {
      frame <- parent.frame()
      given <- mget(given_formals(arguments, frame), frame)
      task <- list(name = name, original = original, call = sys.call(sys.parent()), given = given)
      solve(c(task, frame = frame, caller = parent.frame(2)))
    }
    rlang::new_function(formals(original), as.call(list(run)), shadow_of(environment(original)))
  })
}

# The argument `name` as a function of one variable, with the solver's `...` passed on. NULL if it was not given.
users_function <- function(task, name) {
  if (!is.null(task$given[[name]])) {
    rlang::new_function(list(x = rlang::missing_arg()), call(name, quote(x), quote(...)), task$frame)
  }
}

# Calls R's own solver on doubles. The arguments in `...` take the place of those that were given, unless they are NULL.
first_pass <- function(task, ...) {
  changed <- Filter(Negate(is.null), list(...))
  arguments <- replace(task$given, names(changed), changed)
  as_typed(
    do.call(task$original, lapply(arguments, within_doubles), quote = TRUE),
    task$call,
    function(raised) identical(raised[[1]], task$original)
  )
}

# The nearest doubles, except that a number beyond their range keeps its sign and stays finite.
within_doubles <- function(x) {
  if (typeof(x) == "list") {
    return(map_items(x, within_doubles))
  }
  if (!is.double(x)) {
    return(x)
  }
  doubles <- nearest_doubles(x)
  if (!all(is.finite(doubles) & doubles != 0)) {
    lost <- which(doubles != same_kinds(x))
    doubles[lost] <- ifelse(doubles[lost] == 0, 1e-300 * sign(1 / doubles[lost]), 1e300 * sign(doubles[lost]))
  }
  if (!is.null(attributes(doubles))) {
    attributes(doubles) <- lapply(attributes(doubles), within_doubles)
  }
  doubles
}

rounding <- function(f) if (!is.null(f)) function(x) within_doubles(f(x))

# A refinement tries points that R would not have, and what goes wrong there is no fault of the user's.
tentatively <- function(f) {
  if (!is.null(f)) function(x) tryCatch(suppressWarnings(f(x)), error = no_value)
}

no_value <- function(error) {
  limits <- gettext(c("reached CPU time limit", "reached elapsed time limit"), domain = "R")
  if (conditionMessage(error) %in% limits) stop(error) else NaN
}

# Where doubles cannot tell the points of an interval apart, the first pass works on [0, 1] instead. The result has the
# `ends` that it sees, their `unit`, and the function `point` that leads back.
interval_in_doubles <- quad_code(function(lower, upper) {
  is_usual <- !is.numeric(lower) || !is.numeric(upper) || !isTRUE(is.finite(upper - lower) & lower < upper)
  if (is_usual) {
    return(list(ends = list(lower, upper), unit = 1, point = identity))
  }
  size <- max(abs(lower), abs(upper))
  is_resolved <- upper - lower > 1e-10 * size && size > 1e-290 && size < 1e300
  ends <- if (is_resolved) list(nearest_doubles(lower), nearest_doubles(upper)) else list(0, 1)
  point <- function(t) {
    if (isTRUE(t == ends[[1]])) {
      lower
    } else if (isTRUE(t == ends[[2]])) {
      upper
    } else if (is_resolved) {
      t
    } else {
      lower + t * (upper - lower)
    }
  }
  list(ends = ends, unit = if (is_resolved) 1 else upper - lower, point = point)
})

is_checking_digits <- function() flag("losses") || flag("perturbs")

# check_digits() needs the true answer to compare with, so there a solver goes on past any tolerance.
typed_tolerance <- function(tolerance, otherwise = 0) {
  if (is.null(tolerance) || is_checking_digits()) otherwise else tolerance
}

# For check_digits(), the first pass stands for the run in double. A tolerance that is no short decimal was most likely
# worked out from `.Machine`, as in power.t.test(), and was larger in that run.
first_tolerance <- quad_code(function(tolerance, unit) {
  if (is.numeric(tolerance)) {
    is_derived <- is_checking_digits() && isTRUE(tolerance != signif(tolerance, 6))
    (if (is_derived) tolerance^(52 / 112) else tolerance) / unit
  }
})

# Notes how many of a double's digits R's own solver left out by stopping at `early`. Its function computed in quad, so
# rounding is not to blame. `early` is evaluated only for check_digits().
note_early_stop <- function(name, early, final) {
  if (is_watching() && !is.null(name)) {
    values <- lapply(list(early, final), function(x) joined_numbers(list(x)))
    right <- digits_left(distance(values[[1]], values[[2]]), values[[2]], digits_in_double)
    note_loss(paste(name, "tolerance"), digits_in_double - min(right, digits_in_double))
  }
}
