test_that("choose() and beta() treat their edge cases as base R does", {
  expect_like_base(
    list(n = c(-70, -3, -0.5, 0, 2.5, 5, 100.5, 200, Inf, NA, NaN), k = c(-1, 0, 1, 2, 7, 70, 71)),
    outer(n, k, choose),
    outer(n, k, lchoose),
    outer(n, abs(k) / 2, beta),
    outer(n, abs(k) / 2, lbeta),
    choose(c(a = 5L, b = 6L), 2.25),
    choose(numeric(), 1),
    choose("a", 1),
    factorial(c(0, 5, 15, NA)),
    tolerance = 1e-12
  )
})

test_that("whole coefficients and factorials are exact wherever a quad can hold them", {
  skip_if_not_installed("Rmpfr")
  pascal <- round(gamma(exactly(117)) / (gamma(exactly(1:117)) * gamma(exactly(117:1))))
  expect_quad_digits(in_quad(choose(116, 0:116)), pascal, digits = 100)
  expect_quad_digits(in_quad(choose(2^56, 2)), exactly(2^55) * (exactly(2^56) - 1), digits = 100)
  expect_quad_digits(in_quad(factorial(0:36)), gamma(exactly(1:37)), digits = 100)
})

test_that("beta() and choose() keep their digits for small and large arguments", {
  skip_if_not_installed("Rmpfr")
  log_beta <- function(a, b) lgamma(a) + lgamma(b) - lgamma(a + b)
  for (b in c(2, 100, 1749, 1750, 1e9, 2^100)) {
    exact <- log_beta(exactly(1) / 7, exactly(b))
    expect_quad_digits(in_quad(beta(1 / 7, b)), exp(exact))
    expect_quad_digits(in_quad(lbeta(b, 1 / 7)), exact)
    expect_quad_digits(in_quad(lbeta(b, 3 * b)), log_beta(exactly(b), exactly(3 * b)))
  }
  expect_quad_digits(in_quad(choose(1 / 7, 5)), prod(exactly(1) / 7 - 0:4) / 120)
  expect_quad_digits(in_quad(choose(1000, 400)), exp(-log_beta(exactly(601), exactly(400))) / 400)
  expect_quad_digits(in_quad(lchoose(1e6, 4e5)), -log_beta(exactly(600001), exactly(4e5)) - log(exactly(4e5)))
})

test_that("Bessel functions treat their edge cases as base R does", {
  expect_like_base(
    list(x = c(-1, 0, 0.3, 40, Inf, NA, NaN), nu = c(-3, -2.5, -0.3, 0, 1, 1.5, NA)),
    outer(x, nu, besselI, TRUE),
    outer(x, nu, besselJ),
    outer(x, nu, besselK),
    outer(x, nu, besselY),
    besselK(c(a = 1, b = 2, c = 3), 1, c(TRUE, FALSE, NA)),
    besselI(2, matrix(1:4, 2), expon.scaled = "TRUE"),
    besselJ(numeric(), 1),
    besselY("a", 1),
    tolerance = 1e-12
  )
  limits <- in_quad(c(besselK(0, 1e10), besselI(c(0, 1), Inf), besselI(1, -Inf)))
  expect_identical(as.double(limits), c(Inf, 0, 0, NaN))
})

test_that("Bessel functions of order one half have the digits of their closed forms", {
  skip_if_not_installed("Rmpfr")
  for (x in c(2^-40, 0.375, 7, 900)) {
    z <- exactly(x)
    root <- sqrt(2 / (Rmpfr::Const("pi", 400) * z))
    expect_quad_digits(in_quad(besselJ(x, c(0.5, -0.5)), strict = TRUE), root * c(sin(z), cos(z)))
    expect_quad_digits(in_quad(besselY(x, 0.5)), -root * cos(z))
    expect_quad_digits(in_quad(besselI(x, 0.5)), root * sinh(z))
    expect_quad_digits(in_quad(besselI(x, -0.5, TRUE)), root * cosh(z) * exp(-z))
    expect_quad_digits(in_quad(besselK(x, 0.5)), exp(-z) / (root * z))
    expect_quad_digits(in_quad(besselK(x, -0.5, TRUE)), 1 / (root * z))
  }
})

test_that("beta() and choose() agree with MPFR over a sweep of tiny and huge arguments", {
  skip_if_not_installed("Rmpfr")
  withr::local_seed(1)
  draw <- function() quadruple(2^c(runif(60, -4, 10), runif(40, -1000, 1000))[sample(100)], binary = TRUE)
  a <- draw()
  b <- draw()
  k <- ceiling(b)
  long <- function(x) Rmpfr::roundMpfr(as_mpfr(quad(x)), 1200)
  log_beta <- lgamma(long(a)) + lgamma(long(b)) - lgamma(long(a) + long(b))
  log_choose <- lgamma(long(a) + long(k)) - lgamma(long(a)) - lgamma(long(k) + 1)
  worst <- function(actual, exact) max(errors_beside(long(actual), exact))
  expect_lt(worst(in_quad(lbeta(a, b)), log_beta), 1e-33)
  expect_lt(worst(in_quad(beta(a, b)), exp(log_beta)), 1e-33)
  expect_lt(worst(in_quad(lchoose(-a, k)), log_choose), 1e-33)
  held <- as.numeric(log_choose) < 11000
  expect_lt(worst(in_quad(abs(choose(-a, k)))[held], exp(log_choose[held])), 1e-33)
})
