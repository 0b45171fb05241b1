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
