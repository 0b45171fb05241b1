# Each expression must do in quad what it does in base R. The inputs are visible to both, and our own masks are not.
expect_like_base <- function(inputs, ..., tolerance = NULL) {
  env <- list2env(inputs, parent = as.environment("package:stats"))
  as_doubles <- function(x) {
    if (is.list(x)) `attributes<-`(lapply(unclass(x), as_doubles), attributes(x)) else nearest_doubles(enter_quad(x))
  }
  for (code in as.list(substitute(list(...)))[-1]) {
    expected <- outcome_of(as_doubles(eval(code, new.env(parent = env))))
    actual <- outcome_of(as_doubles(eval(call("in_quad", code), list(in_quad = in_quad), env)))
    label <- paste(deparse1(code), actual$error)
    testthat::expect_equal(actual, expected, tolerance = tolerance, label = label)
    kinds <- function(x) rapply(x, function(part) paste(typeof(part), toString(which(is.nan(unclass(part))))))
    testthat::expect_identical(kinds(actual), kinds(expected), label = label)
  }
}

# Compares with MPFR numbers, relative to the largest of them.
expect_quad_digits <- function(actual, exact, digits = 33) {
  testthat::skip_if_not_installed("Rmpfr")
  error <- max(abs(as_mpfr(matrix_tensor(enter_quad(actual), length(actual))$flatten()) - c(exact))) / max(abs(exact))
  testthat::expect_lt(as.numeric(error), 10^-digits, label = deparse1(substitute(actual)))
}

exactly <- function(x) {
  testthat::skip_if_not_installed("Rmpfr")
  Rmpfr::mpfr(x, 400)
}
