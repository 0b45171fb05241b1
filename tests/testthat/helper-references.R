pytorch <- readRDS("fixtures/pytorch.rds")
pytorch_complex <- readRDS("fixtures/pytorch-complex.rds")

to_mpfr <- function(x, bits = 113) Rmpfr::roundMpfr(as_mpfr(as_column(x)), bits)

# The nearest quad, by way of MPFR's own rounding. Subnormal numbers have fewer bits.
round_to_quad <- function(exact) {
  tiny <- is.finite(exact) & abs(exact) < Rmpfr::mpfr(2, 2)^-16382
  unit <- Rmpfr::mpfr(2, 2)^-16494
  rounded <- Rmpfr::roundMpfr(exact, 113)
  if (any(tiny)) {
    offset <- Rmpfr::mpfr(2, 2)^-16382 * ifelse(exact[tiny] < 0, -1, 1)
    rounded[tiny] <- Rmpfr::roundMpfr(Rmpfr::roundMpfr(exact[tiny], 1000) + offset, 113) - offset
  }
  huge <- is.finite(rounded) & abs(rounded) >= unit^-1 / Rmpfr::mpfr(2, 2)^110
  rounded[huge] <- ifelse(rounded[huge] < 0, -Inf, Inf)
  rounded
}

# The largest error, in units in the last place of the true value.
ulps_off <- function(x, exact) {
  unit <- Rmpfr::mpfr(2, 2)^(pmax(Rmpfr::frexpMpfr(exact)$e, -16381) - 113)
  max(as.numeric(abs(to_mpfr(x, 400) - exact) / unit))
}

doubles <- function(...) torch$tensor(c(...), dtype = torch$float64)
hilbert <- function(n) 1 / quad(outer(1:n, 1:n, "+") - 1)
random_quads <- function(...) torch$randn(..., dtype = torch$float128)
random_complex <- function(..., dtype = torch$complex256) torch$complex(random_quads(...), random_quads(...))$to(dtype)

# Random significands, with exponents spread evenly over a range.
scattered_quads <- function(shape, exponents) {
  random_quads(shape) * quad(2)^torch$tensor(sample(exponents, prod(shape), replace = TRUE))$view(shape)
}

# The same values, shape and dtype. Text tells -0 from 0, and equates NaNs.
expect_same <- function(actual, expected) {
  if (!inherits(expected, "quadtorch_tensor")) {
    expected <- torch$tensor(expected, dtype = actual$dtype)
  }
  describe <- function(x) list(dtype = format(x$dtype), shape = dim(x), values = as.vector(as.character(x)))
  testthat::expect_identical(describe(actual), describe(expected))
}

expect_refused <- function(code, kind, cause) {
  testthat::expect_error(code, cause, class = paste0("quadtorch_error_", kind))
}

relative_error <- function(actual, expected) (max(abs(quad(actual) - quad(expected))) / max(abs(quad(expected))))$item()
entrywise_error <- function(actual, expected) max(abs(actual / expected - 1))$item()

# Runs the code at each CPU level, on one thread and on two.
on_each_cpu_setting <- function(code) {
  code <- substitute(code)
  env <- parent.frame()
  level <- native("cpu_level")
  on.exit({
    native("set_cpu_level", level = level)
    torch$set_num_threads(2)
  })
  for (each in native("cpu_levels")) {
    native("set_cpu_level", level = each)
    for (threads in 1:2) {
      torch$set_num_threads(threads)
      eval(code, env)
    }
  }
}

in_new_process <- function(work, ...) {
  testthat::skip_if_not_installed("callr")
  callr::r(work, list(...), env = c(callr::rcmd_safe_env(), OMP_THREAD_LIMIT = "2"), timeout = 60)
}

# Newton's iteration on MPFR's erf, from base R's estimate.
inverse_erf <- function(y) {
  x <- y * 0 + qnorm((1 + as.numeric(y)) / 2) / sqrt(2)
  for (step in 1:4) {
    x <- x - (Rmpfr::erf(x) - y) * sqrt(Rmpfr::Const("pi", 600)) / 2 * exp(x^2)
  }
  x
}

leaf <- function(values, dtype = torch$float64) torch$tensor(values, dtype = dtype, requires_grad = TRUE)
