# What a model should share with that of plain R. Code is compared as text. The parts that differ for good reasons are
# left out: tolerances, counts of iterations, and the reflections of aliased columns, which are rounding errors.
comparable_model <- function(x) {
  if (is.function(x) || is.environment(x)) {
    return(typeof(x))
  }
  if (is.language(x)) {
    return(deparse(x))
  }
  kept <- attributes(x)
  kept$class <- setdiff(kept$class, c("quadruple", "AsIs"))
  kept <- lapply(Filter(length, kept), function(part) if (is.character(part)) part else comparable_model(part))
  if (is.list(x)) {
    varying <- c("tol", "iter", "control", if (is.qr(x) && x$rank < ncol(x$qr)) c("qr", "qraux"))
    x <- lapply(unclass(x)[!rlang::names2(x) %in% varying], comparable_model)
  } else {
    x <- `attributes<-`(nearest_doubles(x), NULL)
  }
  list(value = x, type = typeof(x), attributes = if (length(kept) > 0) kept[sort(names(kept))])
}

# Each expression must give R's own value, warnings and error, with nothing left in double.
expect_like_stats <- function(..., tolerance = 1e-10) {
  withr::local_pdf(NULL)
  env <- as.environment("package:stats")
  outcome <- function(code) {
    set.seed(1)
    outcome_of(comparable_model(suppressMessages(eval(code, new.env(parent = env)))))
  }
  for (code in as.list(substitute(list(...)))[-1]) {
    actual <- outcome(as.call(list(in_quad, code, strict = TRUE)))
    testthat::expect_equal(actual, outcome(code), tolerance = tolerance, label = paste(deparse1(code), actual$error))
  }
}

# The solution of a small system of MPFR numbers that needs no pivoting. `a` is a list of columns.
solve_exactly <- function(a, b) {
  columns <- c(a, list(b))
  for (k in seq_along(a)) {
    pivot <- columns[[k]]
    columns <- lapply(columns, function(column) {
      share <- column[k] / pivot[k]
      replace(column - share * pivot, k, share)
    })
  }
  columns[[length(columns)]]
}

# Weighted least squares in MPFR, for a list of columns: the coefficients, and their variances at a dispersion of 1.
fit_exactly <- function(x, y, weights = 1) {
  moments <- function(v) do.call(c, lapply(x, function(column) sum(weights * column * v)))
  gram <- lapply(x, moments)
  variance <- function(k) solve_exactly(gram, exactly(as.double(seq_along(x) == k)))[k]
  list(coefficients = solve_exactly(gram, moments(y)), variances = do.call(c, lapply(seq_along(x), variance)))
}
