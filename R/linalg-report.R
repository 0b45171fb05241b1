#' Solve a linear system, and say how far to trust the answer
#'
#' Solves `a x = b` in the dtype of `a` and `b`, and refines `x` with residuals that are exact but for one rounding to
#' `float128`. The digits are not an estimate: they come from a bound on the error, which is verified with an
#' approximate inverse (Rump, 2010). That costs an inverse and two `float128` products.
#'
#' If not one digit can be trusted, a warning says so, and names the dtype that would do. Build the matrix in that
#' dtype: casting it keeps the rounding errors that it already has.
#' @param a A square matrix: a tensor, or an R matrix, which is `float64` or `complex128`. For complex numbers, sizes
#'   and errors are moduli.
#' @param b A vector or matrix of right-hand sides.
#' @return A list that prints as a summary:
#' * `solution`: a tensor, with the gradient of [solve()][solve.quadtorch_tensor]. It is NaN if rounding makes the
#'   matrix singular.
#' * `digits`: how many digits of its largest element are sure to be right, in the worst column, even if each entry of
#'   `a` and `b` was rounded once to the dtype. A double that was cast to `float128` has lost more than that.
#' * `digits_if_exact`: the same, if `a` and `b` are exactly the numbers meant.
#' * `error_bound`: for each element of the solution, the bound behind `digits`.
#' * `condition`: an estimate of the condition number in the infinity norm. It levels off near 1 / epsilon.
#' * `backward_error`: the least relative change to the entries of `a` and `b` that makes the solution exact.
#' * `refinements`: the number of refinement steps.
#' * `dtype`, and `dtype_needed`: the narrowest dtype from `dtype` on that gives a digit, or `NULL` if none does.
#' @examples
#' hilbert <- 1 / quad(outer(1:14, 1:14, "+") - 1)
#' solve_report(hilbert, hilbert$sum(1))
#' suppressWarnings(solve_report(hilbert$double(), rep(1, 14)))
#' @export
solve_report <- function(a, b) {
  if (missing(a) || missing(b)) {
    abort("argument", "solve_report() needs a matrix `a` and a right-hand side `b`.")
  }
  natural <- if (is.complex(a)) torch$complex128 else torch$float64
  given <- promoted(if (is_tensor(a) || is_tensor(b)) a else torch$as_tensor(a, dtype = natural), b)
  dtype <- torch$promote_types(given[[1]]$dtype, given[[2]]$dtype)
  a <- one_matrix(given[[1]], "a")$to(dtype)
  b <- one_matrix(given[[2]], "b")$to(dtype)
  if (nrow(b) != nrow(a) || length(b) == 0) {
    abort(
      "shape",
      "`b` must have a value for each of the ",
      nrow(a),
      " rows of `a`, and has shape ",
      shape_text(dim(given[[2]])),
      "."
    )
  }
  native("require_finite_square", x = a)
  native("require_finite", x = b, what = "right-hand side")
  report <- with(torch$no_grad(), assess_in_wider_dtypes(a, b))
  if (torch$is_grad_enabled() && (a$requires_grad || b$requires_grad) && !anyNA(report$solution)) {
    # This is the exact solution less a constant, so it has the same derivatives.
    rest <- torch$linalg$solve(a, b - a %**% report$solution)
    report$solution <- report$solution + (rest - rest$detach())
  }
  report[c("solution", "error_bound")] <- lapply(report[c("solution", "error_bound")], function(x) {
    x$reshape(dim(given[[2]]))
  })
  if (report$digits < 1) {
    warn("precision", too_hard(report))
  }
  structure(report, class = "quadtorch_solve_report")
}

assess_in_wider_dtypes <- function(a, b) {
  report <- c(assess_solution(a, b), list(dtype = a$dtype, dtype_needed = a$dtype))
  if (report$digits < 1) {
    step <- if (a$real$element_size() < 8) torch$float64 else torch$float128
    wider <- if (!has_quad_precision(a)) lapply(list(a, b), function(x) x$to(torch$promote_types(x$dtype, step)))
    report["dtype_needed"] <- list(if (!is.null(wider)) assess_in_wider_dtypes(wider[[1]], wider[[2]])$dtype_needed)
  }
  report
}

assess_solution <- function(a, b) {
  # The bound needs R A, not A R, to be near the identity. Only float128 has the last word on singularity.
  invert <- function() t(torch$linalg$inv(t(a)))
  inverse <- if (has_quad_precision(a)) {
    invert()
  } else {
    tryCatch(invert(), quadtorch_error_singular = function(condition) a * NaN)
  }
  refined <- refine(a, b, inverse)
  x <- quad(refined$solution)
  size <- abs(quad(a))
  r <- quad(inverse)
  scale <- size %**% abs(x) + abs(quad(b))
  residual <- exact_residual(a, x, b)

  # With C = I - R A, the error e obeys |e| <= |R residual| + |C| |e|. Rounded data add to both terms.
  defect <- abs(exact_residual(r, a, eye_like(nrow(a), a)))
  growth <- abs(r) %**% size
  rounding <- torch$finfo(a$dtype)$eps / 2
  pull <- abs(r %**% residual) + abs(r) %**% (abs(residual) * torch$finfo(torch$float128)$eps)
  # Below the normal range, roundings are absolute. Only a right-hand side of zeros is safe from them.
  underflow <- quad(2)^-16494 * (1 + a$is_complex()) * (b != 0)$any(0)
  pull <- pull + (abs(r)$sum(1, keepdim = TRUE) + 4) * underflow
  shift <- abs(r) %**% (rounding * (rounded_size(a) %**% abs(x) + rounded_size(b)) + underflow)
  bound <- error_bound(defect + abs(r) %**% rounded_size(a) * rounding, pull + shift, growth)
  list(
    solution = refined$solution,
    digits = sure_digits(x, bound, a$dtype),
    digits_if_exact = sure_digits(x, error_bound(defect, pull, growth), a$dtype),
    error_bound = bound,
    condition = (max(size$sum(1)) * max(abs(r)$sum(1)))$nan_to_num(Inf, Inf)$item(),
    backward_error = max(abs(residual) / torch$where(scale > 0, scale, 1))$item(),
    refinements = refined$steps
  )
}

# What the rounding error of each entry is relative to.
rounded_size <- function(x) {
  tiny <- quad(torch$finfo(x$dtype)$tiny)
  # Either part of a complex number may be under the normal range.
  torch$where(x == 0, 0, if (x$is_complex()) abs(quad(x)) + 2 * tiny else abs(quad(x))$clamp(tiny))
}

# b - a x in float128, where each entry is rounded once.
exact_residual <- function(a, x, b) torch$addmm(quad(b), quad(a), -quad(x))

# Stops when a step no longer changes the solution, or no longer shrinks.
refine <- function(a, b, inverse) {
  most_steps <- 60
  if (anyNA(inverse)) {
    return(list(solution = b * NaN, steps = 0L))
  }
  x <- t(torch$linalg$solve(t(a), t(b), left = FALSE))$contiguous()
  last <- Inf
  for (steps in seq_len(most_steps + 1) - 1L) {
    step <- quad(inverse) %**% exact_residual(a, x, b)
    size <- max(abs(step) / abs(quad(x))$amax(0)$clamp(torch$finfo(a$dtype)$tiny))
    moved <- (quad(x) + step)$to(a$dtype)
    if (steps == most_steps || !(size < last) || torch$equal(moved, x)) {
      break
    }
    x <- moved
    last <- size
  }
  list(solution = x, steps = steps)
}

# Bounds any e >= 0 with e <= pull + gain e. That needs a positive v with gain v < v, and the best is near the Perron
# vector of `growth`, which makes the bound independent of the scales of the columns.
error_bound <- function(gain, pull, growth) {
  v <- gain$new_ones(nrow(gain), 1, dtype = torch$float128)
  for (step in 1:8) {
    v <- growth %**% v
    v <- v / max(v)
  }
  rate <- max(gain %**% v / v)
  if (!(rate < 0.99)) {
    return(torch$full_like(pull, Inf))
  }
  # The last factor covers the roundings of these few steps.
  (pull + (gain %**% v) * (pull / v)$amax(0) / (1 - rate)) * (1 + quad(2)^-100)
}

# Rounded down to a tenth, and at most what the dtype can hold.
sure_digits <- function(x, bound, dtype) {
  error <- bound$amax(0)
  least_size <- (abs(x)$amax(0) - error)$clamp(0)
  relative <- max(torch$where(error == 0, 0, error / least_size))$clamp(torch$finfo(dtype)$eps / 2)
  if (is.na(relative)) 0 else max(0, floor(-10 * log10(relative)$item()) / 10)
}

too_hard <- function(report) {
  paste0(
    "The problem is too hard for ",
    unclass(report$dtype),
    ": no digit can be trusted",
    if (report$digits_if_exact >= 1) {
      paste0(", unless `a` and `b` are exact, when ", floor(report$digits_if_exact), " can")
    },
    ". ",
    if (is.null(report$dtype_needed)) {
      "No dtype here would do: rescale or regularise the problem."
    } else {
      paste0("Build `a` and `b` in ", unclass(report$dtype_needed), ", which would do.")
    }
  )
}

#' @export
print.quadtorch_solve_report <- function(x, ...) {
  print(x$solution, ...)
  facts <- c(
    "dtype" = unclass(x$dtype),
    "condition number" = format(x$condition, digits = 2),
    "backward error" = format(x$backward_error, digits = 2),
    "refinement steps" = x$refinements,
    "trusted digits" = paste0(format(x$digits), " (", format(x$digits_if_exact), " if `a` and `b` are exact)")
  )
  writeLines(c(paste(format(paste0(names(facts), ":")), facts), if (x$digits < 1) strwrap(too_hard(x))))
  invisible(x)
}
