distributions <- torch$distributions
expect_ratio <- function(actual, expected, label) {
  expect_true(all(abs(as.numeric(actual) - expected) <= 1e-12 * abs(expected)), label = label)
}

# Each is a function of one parameter, then R's family and arguments where that parameter is 2.5.
continuous_cases <- list(
  list(function(s) distributions$Normal(1, s), "norm", 1, 2.5),
  list(function(s) distributions$LogNormal(1, s), "lnorm", 1, 2.5),
  list(function(s) distributions$Cauchy(1, s), "cauchy", 1, 2.5),
  list(function(s) distributions$StudentT(s), "t", 2.5),
  list(function(s) distributions$Uniform(-s, 0), "unif", -2.5, 0),
  list(function(s) distributions$Weibull(3, s), "weibull", 2.5, 3),
  list(function(s) distributions$Gamma(s, 3), "gamma", 2.5, 3),
  list(function(s) distributions$Gamma(0.75, s), "gamma", 0.75, 2.5),
  list(function(s) distributions$Chi2(s), "chisq", 2.5),
  list(function(s) distributions$Exponential(s), "exp", 2.5),
  list(function(s) distributions$Beta(s, 40), "beta", 2.5, 40)
)
discrete_cases <- list(
  list(function(s) distributions$Poisson(s), "pois", 2.5),
  list(function(s) distributions$Binomial(60, s / 10), "binom", 60, 0.25),
  list(function(s) distributions$Binomial(60, logits = s), "binom", 60, plogis(2.5)),
  list(function(s) distributions$Bernoulli(s / 10), "binom", 1, 0.25),
  list(function(s) distributions$Geometric(s / 10), "geom", 0.25),
  list(function(s) distributions$Categorical(torch$stack(list(s * 9, s^2 * 2.4, s))), "binom", 2, 0.25)
)
from_r <- function(case, prefix, at, ...) do.call(paste0(prefix, case[[2]]), c(list(at), case[-(1:2)], ...))

test_that("both tails of a continuous distribution, and their inverses, are R's", {
  chances <- c(1e-30, 1e-5, 0.3, 0.9)
  for (case in continuous_cases) {
    d <- case[[1]](doubles(2.5))
    for (lower in c(TRUE, FALSE)) {
      x <- from_r(case, "q", chances, lower.tail = lower)
      # R's uniform quantile cancels near the upper end.
      kept <- case[[2]] != "unif" | chances > 0.1
      expect_ratio(as.numeric((if (lower) d$icdf else d$isf)(chances))[kept], x[kept], format(d))
      expect_ratio((if (lower) d$cdf else d$sf)(x), from_r(case, "p", x, lower.tail = lower), format(d))
    }
  }
  laplace <- distributions$Laplace(doubles(1), 2)
  expect_ratio(laplace$sf(201), exp(-100) / 2, "Laplace")
  expect_ratio(laplace$isf(exp(-100) / 2), 201, "Laplace")
})

test_that("both tails of a discrete distribution are R's, at any number", {
  x <- c(-Inf, -1, 0, 0.5, 1, 2, 14.5, 59, 60, 100, Inf)
  for (case in discrete_cases) {
    d <- case[[1]](doubles(2.5))
    expect_ratio(d$cdf(x), from_r(case, "p", x), format(d))
    expect_ratio(d$sf(x), from_r(case, "p", x, lower.tail = FALSE), format(d))
    expect_true(is.nan(d$cdf(NaN)$item()))
    expect_refused(d$icdf(0.5), "unsupported", "no `icdf`")
  }
  expect_ratio(distributions$Binomial(3, logits = doubles(200))$cdf(2), 3 * exp(-200), "a sure success")
  expect_same(distributions$Binomial(c(0, 3, 3), doubles(0.5, 0, 1))$cdf(0), c(1, 1, 0))
  expect_same(distributions$Poisson(doubles(0, Inf))$cdf(3), c(1, 0))
})

test_that("a gamma quantile is in range at a small rate, though that at rate 1 is not", {
  # With a concentration of 1/2, a small quantile is pi q^2 / (4 rate).
  expect_ratio(distributions$Gamma(doubles(0.5), 1e-200)$icdf(c(0, 1e-200)), c(0, pi / 4 * 1e-200), "icdf")
  d <- distributions$Gamma(doubles(0.001), 1e-200)
  expect_ratio(d$sf(d$isf(c(0.1, 0.6))), c(0.1, 0.6), "isf")
})

test_that("past the ends, quantiles are NaN, and tails that are not validated are 0 or 1", {
  for (case in continuous_cases) {
    d <- case[[1]](doubles(2.5))
    expect_true(all(is.nan(as.numeric(cbind(d$icdf(c(-0.1, 1.2)), d$isf(c(-0.1, 1.2)))))), label = case[[2]])
  }
  for (d in list(
    distributions$Exponential(2, validate_args = FALSE),
    distributions$Weibull(1, 2, validate_args = FALSE),
    distributions$LogNormal(1, 2, validate_args = FALSE),
    distributions$Gamma(1, 2, validate_args = FALSE)
  )) {
    expect_identical(as.numeric(cbind(d$cdf(c(-1, 0)), d$sf(c(-1, 0)))), c(0, 0, 1, 1))
  }
})

test_that("tails and quantiles have the slopes of their differences, in float128", {
  step <- quad(2)^-38
  for (case in c(continuous_cases, discrete_cases)) {
    continuous <- case[[1]](2.5)$has_rsample
    for (name in c("cdf", "sf", if (continuous) c("icdf", "isf"))) {
      at <- if (startsWith(name, "i")) c(0.01, 0.7) else c(from_r(case, "q", c(0.1, 0.7)), if (!continuous) c(-1, 1e3))
      f <- function(s) sum(do.call("$", list(case[[1]](s), name))(at))
      s <- leaf(2.5, torch$float128)
      expected <- (f(s + step) - f(s - step)) / (2 * step)
      expect_lt(relative_error(torch$autograd$grad(f(s), s)[[1]], expected), 1e-20, label = paste(case[[2]], name))
    }
  }
})

test_that("an upper tail keeps its digits in float128, where the CDF is 1", {
  x <- quad(100)
  expected <- torch$erfc(sqrt(x)) + exp(-x) * sqrt(x / quad("pi")) * (2 + 4 * x / 3)
  expect_lt(relative_error(distributions$Gamma(quad(2.5), 1)$sf(x), expected), 1e-33)
  expect_lt(relative_error(distributions$Gamma(quad(2.5), 1)$isf(expected), x), 1e-33)
})
