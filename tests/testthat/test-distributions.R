distributions <- torch$distributions
unless_unsupported <- function(code) tryCatch(code, quadtorch_error = function(condition) NULL)

# PyTorch computes a few of these through float32, or with short series.
faults_against <- function(actual, expected) {
  fault <- function(name) {
    if (is.null(actual[[name]])) "missing" else snapshot_fault(actual[[name]], expected[[name]], "float32")
  }
  unlist(sapply(names(expected), fault, simplify = FALSE))
}

test_that("formulas, gradients and shapes are PyTorch's, in float64 and float128", {
  expect_identical(names(pytorch$distributions), vapply(distribution_cases, deparse1, ""))
  for (i in seq_along(distribution_cases)) {
    expected <- pytorch$distributions[[i]]
    label <- names(pytorch$distributions)[i]
    expect_null(
      faults_against(describe_distribution(distribution_cases[[i]], unless_unsupported), expected),
      label = label
    )
    expected <- lapply(expected, function(fact) replace(fact, "dtype", sub("float64", "float128", fact$dtype)))
    expect_null(
      faults_against(describe_distribution(distribution_cases[[i]], unless_unsupported, torch$float128), expected),
      label = label
    )
  }
})

test_that("every divergence that PyTorch has is matched", {
  expect_gt(length(pytorch$divergences), 50)
  expect_null(faults_against(divergence_table(unless_unsupported), pytorch$divergences))
})

test_that("float128 formulas keep all their digits", {
  x <- quad(c("1e-3", "0.7", "30"))
  expect_lt(max(abs(distributions$Gamma(quad(0.5), 1)$cdf(x) / torch$erf(sqrt(x)) - 1))$item(), 1e-31)
  expect_lt(relative_error(exp(distributions$Binomial(4, quad(1) / 3)$log_prob(2)), quad(24) / 81), 1e-32)
  normal <- distributions$Normal(quad(0), 1)
  chances <- quad(c("1e-300", "1e-4", "0.3"))
  expect_lt(max(abs(normal$cdf(normal$icdf(chances)) / chances - 1))$item(), 1e-30)
  expect_lt(relative_error(normal$entropy(), log(2 * quad("pi") * exp(quad(1))) / 2), 1e-33)
  expect_equal(
    distributions$Binomial(1e9, doubles(0.3))$log_prob(3e8)$item(),
    dbinom(3e8, 1e9, 0.3, log = TRUE),
    tolerance = 1e-13
  )
})

test_that("draws fit R's distribution functions, at extreme parameters too", {
  set.seed(1)
  n <- 3000
  fits <- function(d, cdf, ..., discrete = FALSE, part = identity) {
    x <- as.numeric(part(d$sample(n)))
    # A uniform point within each jump makes a discrete variable uniform too.
    u <- if (discrete) runif(n, cdf(x - 1, ...), cdf(x, ...)) else cdf(x, ...)
    expect_gt(suppressWarnings(ks.test(u, "punif"))$p.value, 1e-4, label = format(d))
  }
  first <- function(x) x[, 1]
  fits(distributions$Normal(doubles(1), 2), pnorm, 1, 2)
  fits(distributions$LogNormal(doubles(1), 2), plnorm, 1, 2)
  fits(distributions$Cauchy(doubles(1), 2), pcauchy, 1, 2)
  fits(distributions$Laplace(doubles(0), 2), function(x) 0.5 + sign(x) * pexp(abs(x), 0.5) / 2)
  fits(distributions$Uniform(doubles(-1), 3), punif, -1, 3)
  fits(distributions$Weibull(doubles(2), 0.3), pweibull, 0.3, 2)
  fits(distributions$Exponential(quad(3)), pexp, 3)
  fits(distributions$Chi2(doubles(3)), pchisq, 3)
  fits(distributions$Dirichlet(doubles(0.1, 2, 3)), pbeta, 0.1, 5, part = first)
  for (shape in c(0.05, 1, 1e9)) {
    fits(distributions$Gamma(doubles(shape), 2), pgamma, shape, 2)
    fits(distributions$Beta(quad(shape), 3), pbeta, shape, 3)
    fits(distributions$StudentT(doubles(shape)), pt, shape)
    fits(distributions$Poisson(doubles(shape)), ppois, shape, discrete = TRUE)
  }
  for (case in list(c(5, 0.4), c(21, 0.5), c(200, 0.9), c(1e9, 0.3), c(1e9, 2e-9))) {
    fits(distributions$Binomial(case[1], doubles(case[2])), pbinom, case[1], case[2], discrete = TRUE)
  }
  fits(distributions$Bernoulli(0.3), pbinom, 1, 0.3, discrete = TRUE)
  fits(distributions$Geometric(doubles(1e-9)), pgeom, 1e-9, discrete = TRUE)
  fits(distributions$Categorical(rbind(dbinom(0:3, 3, 0.3), 1)), pbinom, 3, 0.3, discrete = TRUE, part = first)
  fits(distributions$Multinomial(1e6, doubles(1, 2, 5)), pbinom, 1e6, 0.25, discrete = TRUE, part = function(x) x[, 2])
  expect_same(distributions$Binomial(100, c(0, 1))$sample(), c(0, 100))
  expect_same(distributions$Multinomial(9, c(1, 0, 2, 0))$sample(4)$sum(-1), rep(9, 4))
})

test_that("a Gamma draw moves with its shape as its quantile does", {
  set.seed(2)
  shapes <- leaf(c(0.05, 0.7, 3, 500))
  draws <- distributions$Gamma(shapes, 1)$rsample()
  sum(log(draws))$backward()
  a <- as.numeric(shapes)
  log_quantile <- function(factor) log(qgamma(pgamma(as.numeric(draws), a), a * factor))
  expect_equal(
    as.numeric(shapes$grad),
    (log_quantile(1 + 1e-5) - log_quantile(1 - 1e-5)) / (2e-5 * a),
    tolerance = 1e-6
  )
})

test_that("the gradient of the mean of rsample() is that of the mean", {
  set.seed(3)
  makers <- list(
    function(a) distributions$Normal(a, a),
    function(a) distributions$Beta(a, 3),
    function(a) distributions$Weibull(a, a),
    function(a) distributions$Uniform(0, a),
    function(a) distributions$Chi2(a),
    function(a) distributions$Exponential(a)
  )
  for (make in makers) {
    a <- leaf(2)
    slope <- function(value) torch$autograd$grad(value, a)[[1]]$item()
    expect_equal(slope(mean(make(a)$rsample(4000))), slope(make(a)$mean), tolerance = 0.06)
  }
})

test_that("bad parameters and values are refused by name", {
  expect_refused(distributions$Normal(0, c(1, -1)), "value", "`scale` of Normal must be positive, and is -1")
  expect_refused(distributions$Normal(0), "argument", "`scale` is missing")
  expect_refused(distributions$Normal(NULL, 1), "argument", "`loc` must be")
  expect_refused(distributions$Binomial(2.5, 0.5), "value", "`total_count`")
  expect_refused(distributions$Bernoulli(0.5, 0), "argument", "one of `probs` and `logits`")
  expect_refused(distributions$Uniform(2, 1), "value", "under `high`")
  expect_refused(distributions$Normal(c(0, 1), 1:3), "shape", "cannot broadcast")
  expect_refused(distributions$Poisson(1)$log_prob(0.5), "value", "support of Poisson")
  expect_refused(distributions$Dirichlet(1:3)$log_prob(c(0.5, 0.5)), "shape", "event shape")
  expect_refused(distributions$Poisson(1)$rsample(), "unsupported", "no `rsample`")
  expect_identical(distributions$Uniform(0, 1, validate_args = FALSE)$log_prob(2)$item(), -Inf)
})

test_that("a distribution has both of its names, and survives saving", {
  expect_identical(distributions$log_normal$LogNormal, distributions$LogNormal)
  for (d in list(
    unserialize(serialize(distributions$binomial$Binomial(10, 0.5), NULL)),
    readRDS(test_path("fixtures", "distribution-format-1.rds"))
  )) {
    expect_same(d$mean, torch$tensor(5))
  }
})

test_that("Bernoulli's log_prob keeps its digits in float32, from logits or from chances", {
  value <- torch$tensor(c(0, 1))$view(2, 1)
  logits <- torch$tensor(c(-80, -20, -0.5, 3, 40))
  exact <- plogis(outer(c(-1, 1), as.numeric(logits)), log.p = TRUE)
  expect_lt(max(abs(as.array(distributions$Bernoulli(logits = logits)$log_prob(value)) / exact - 1)), 3e-7)
  for (probs in list(torch$tensor(c(1e-20, 0.3, 0.999)), torch$tensor(c(1e-44, 0.5)))) {
    exact <- rbind(log1p(-as.numeric(probs)), log(as.numeric(probs)))
    expect_lt(max(abs(as.array(distributions$Bernoulli(probs)$log_prob(value)) / exact - 1)), 3e-7)
  }
  expect_identical(as.numeric(distributions$Bernoulli(logits = Inf)$log_prob(c(0, 1))), c(-Inf, 0))
  expect_refused(distributions$Bernoulli(logits = logits)$log_prob(0.5), "value", "support")
})
