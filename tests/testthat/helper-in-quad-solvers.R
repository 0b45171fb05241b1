# Code below a test counts as the package's own, and would not be followed into quad.
solved <- function(code, ...) {
  eval(as.call(list(in_quad, code, strict = TRUE)), list2env(list(...), parent = as.environment("package:stats")))
}

# The fewest digits in which two vectors agree. Against 0, the error is absolute.
agreeing_digits <- function(actual, expected) {
  error <- abs(quadruple(actual) - expected) / (abs(expected) + (expected == 0))
  min(as.double(-log10(error)))
}

# `...` holds code and closed forms in turn. Both are evaluated in quad, after `given`.
expect_solved <- function(digits, ..., given = NULL) {
  cases <- as.list(substitute(list(...)))[-1]
  for (i in seq(1, length(cases), by = 2)) {
    pair <- solved(call("{", given, call("list", cases[[i]], cases[[i + 1]])))
    testthat::expect_gte(agreeing_digits(pair[[1]], pair[[2]]), digits, label = deparse1(cases[[i]]))
  }
}

# Each call must give R's own warnings and error, or a result with R's own parts, types and attributes.
expect_shaped_like_stats <- function(..., given = NULL) {
  shape <- function(x) {
    if (is.list(x)) c(lapply(unclass(x), shape), class(x)) else list(typeof(x), length(x), names(x), dimnames(x))
  }
  for (call in as.list(substitute(list(...)))[-1]) {
    code <- call("{", given, call)
    expected <- outcome_of(shape(eval(code, new.env(parent = as.environment("package:stats")))))
    testthat::expect_identical(outcome_of(shape(solved(code))), expected, label = deparse1(call))
  }
}
