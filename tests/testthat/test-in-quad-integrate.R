# Each integral must have these digits, and an error no larger than the one that it reports.
expect_integrals <- function(digits, ...) {
  cases <- as.list(substitute(list(...)))[-1]
  for (i in seq(1, length(cases), by = 2)) {
    result <- solved(cases[[i]])
    exact <- solved(cases[[i + 1]])
    label <- deparse1(cases[[i]])
    testthat::expect_gte(agreeing_digits(result$value, exact), digits, label = label)
    testthat::expect_true(abs(result$value - exact) <= result$abs.error, label = label)
    testthat::expect_true(result$abs.error <= 10^(5 - digits) * max(abs(exact), exact == 0), label = label)
  }
}

test_that("smooth integrands have 30 digits over any range", {
  expect_integrals(
    30,
    integrate("exp", 1, 0),
    1 - exp(1),
    integrate(sin, 0, 2 * pi),
    0,
    integrate(dnorm, -Inf, 1, mean = 1),
    1 / 2,
    integrate(function(x) 1 / (1 + x^2), -Inf, Inf),
    pi,
    integrate(function(x) x^-1.01, 1, Inf),
    100,
    integrate(function(x) exp(-x), 3000, Inf),
    exp(-3000),
    integrate(function(x) 1 / x, 1, 1e100),
    log(1e100),
    integrate(function(x) exp(-x) * sin(50 * x), 0, Inf),
    50 / 2501
  )
})

test_that("singular points cost no digits", {
  expect_integrals(
    30,
    integrate(log, 0, 1),
    -1,
    integrate(function(x) 1 / ((x + 1) * sqrt(x)), 0, Inf),
    pi,
    integrate(function(x) 1 / sqrt(1 - x^2), -1, 1),
    pi,
    integrate(function(x) log(1 - x) / sqrt(1 - x), 0, 1),
    -4,
    integrate(function(x) x^-0.999, 0, 1),
    1000,
    integrate(function(x) 1 / sqrt(abs(x - 0.3)), 0, 1),
    2 * (sqrt(0.3) + sqrt(0.7))
  )
})

test_that("what only looks singular is not extrapolated", {
  expect_integrals(24, integrate(function(x) 1 / sqrt(1 - x + 1e-20), 0, 1), 2 * (sqrt(1 + 1e-20) - 1e-10))
})

test_that("kinks, jumps and narrow peaks are found", {
  expect_integrals(
    30,
    integrate(function(x) abs(x - 1 / 3), 0, 1),
    5 / 18,
    # This jump lies between the edge of a panel and its first node.
    integrate(function(x) as.numeric(x > 0.5 + 1e-9), 0, 1),
    0.5 - 1e-9,
    integrate(function(x) abs(x - 0.1848823)^3 + (x > 0.702374), 0, 1),
    (0.1848823^4 + 0.8151177^4) / 4 + 0.297626,
    integrate(function(x) 1 / (1e-12 + (x - 0.3)^2), 0, 1),
    1e6 * (atan(7e5) + atan(3e5)),
    integrate(dnorm, -Inf, Inf, mean = 1000),
    1
  )
})

test_that("a formula may overflow far out, or cancel at an end", {
  expect_integrals(30, integrate(function(x) x^2 * exp(x) / (exp(x) - 1)^2, 0, Inf), pi^2 / 3)
  expect_integrals(
    27,
    integrate(function(x) (1 - cos(x)) / x^2, 0, 1),
    sum((-1)^(0:20) / factorial(2 * 1:21) / (2 * 0:20 + 1))
  )
})

test_that("an integrand in double ends at its noise, and a typed tolerance earlier", {
  expect_integrals(15, integrate(function(x) quadtorch::in_double(exp(-x^2)), 0, Inf), sqrt(pi) / 2)
  expect_integrals(6, integrate(sqrt, 0, 1, rel.tol = 1e-6), 2 / 3)
  expect_lt(solved(quote(integrate(sqrt, 0, 1, rel.tol = 1e-6)))$subdivisions, 10)
})

test_that("divergence and too few subdivisions are reported", {
  for (call in expression(
    integrate(function(x) 1 / x, 0, 1),
    integrate(function(x) 1 / x, 1, Inf),
    integrate(function(x) 1 / x, -1, 1),
    integrate(function(x) (1 - x)^-1.5, 0, 1)
  )) {
    expect_error(solved(call), "probably divergent")
  }
  limited <- solved(quote(integrate(function(x) sin(1 / x), 0, 1, subdivisions = 20, stop.on.error = FALSE)))
  expect_identical(limited$message, "maximum number of subdivisions reached")
  expect_lte(limited$subdivisions, 20)
  expect_warning(solved(quote(integrate(sqrt, 0, 1, subdivisions = 12))), "maximum number of subdivisions")
})

test_that("integrate() has R's result and errors", {
  expect_shaped_like_stats(
    integrate(sin, 0, 1),
    integrate(sin, 1, 1),
    integrate(function(x) 2, 0, 1),
    integrate(function(x) NA * x, 0, 1),
    integrate(function(x) stop("mine"), 0, 1),
    integrate(sin, NA, 1),
    integrate(sin, 0, 1:2),
    integrate(sin, 0, 1, subdivisions = 0),
    integrate(sqrt, 0, 1, subdivisions = 1)
  )
  expect_identical(solved(quote(integrate(sin, 0, pi)))$call, quote(integrate(f = sin, lower = 0, upper = pi)))
})

test_that("a tail that cancels to a staircase of rounding errors is no failure", {
  expect_integrals(
    26,
    integrate(function(x) 1 - plnorm(x), 0, Inf),
    exp(1 / 2),
    integrate(function(x) log(1 + 1 / x^2), 0, Inf),
    pi
  )
})
