test_that("generalized linear models have R's parts, warnings and errors", {
  # In double, glm() stops while its weights have about 5 right digits.
  expect_like_stats(
    glm(am ~ wt, binomial, mtcars),
    glm(cbind(ncases, ncontrols) ~ agegp, binomial, esoph),
    glm(mpg ~ wt + I(2 * wt), Gamma, mtcars, weights = am + vs),
    glm(carb ~ wt + offset(log(hp)), quasipoisson, mtcars),
    glm(am ~ 0, binomial, mtcars),
    glm(am / 2 ~ wt, binomial, mtcars),
    glm(mpg ~ wt, binomial, mtcars),
    glm(am ~ wt, binomial, mtcars, epsilon = -1),
    binomial()$linkfun(2),
    anova(glm(breaks ~ wool + tension, poisson, warpbreaks), test = "Rao"),
    confint(glm(am ~ wt, binomial, mtcars), "wt"),
    predict(glm(am ~ wt, binomial, mtcars), type = "response", se.fit = TRUE),
    plot(glm(am ~ wt, binomial, mtcars)),
    tolerance = 1e-3
  )
})

test_that("a tolerance or a limit that was typed is respected", {
  expect_like_stats(
    glm(am ~ wt, binomial("probit"), mtcars, epsilon = 1e-3),
    glm(am ~ wt, binomial, mtcars, maxit = 2)
  )
  expect_true(in_quad(glm(am ~ wt, binomial, mtcars, maxit = 6))$converged)
  expect_true(in_quad(glm(am ~ wt, binomial("probit"), mtcars, epsilon = 1e-40))$converged)
})

test_that("the units of the response cost no digits", {
  slope <- function(unit) in_quad(coef(glm(mpg * unit ~ wt, gaussian("log"), mtcars))[[2]])
  expect_lt(abs(slope(1e-12) / slope(1) - 1), 1e-30)
})

test_that("check_digits() tells a glm's tolerance from its conditioning", {
  verdict <- function(checked) toString(capture.output(checked))
  expect_match(verdict(check_digits(glm(am ~ wt, binomial("probit"), mtcars))), "limited by `glm`'s tolerance")
  expect_match(verdict(check_digits(glm(am ~ wt, binomial, mtcars, epsilon = 0.01))), "limited by `glm`'s tolerance")
  data <- data.frame(x = 100:130, y = (100:130 * 37) %% 11)
  expect_match(verdict(check_digits(glm(y ~ poly(x, 4, raw = TRUE), gaussian, data))), "badly conditioned")
})

test_that("a likelihood with no maximum gives R's warning", {
  x <- 1:10
  expect_warning(expect_warning(fit <- in_quad(glm(x > 5 ~ x, binomial)), "numerically 0 or 1"), "did not converge")
  expect_false(fit$converged)
  # R takes a saturated model with an empty cell to have converged.
  expect_true(expect_silent(in_quad(glm(c(0, 2, 3) ~ gl(3, 1), poisson)))$converged)
})

test_that("a maximum that R's steps only circle is reached", {
  fit <- expect_silent(in_quad(glm(am ~ wt + hp, binomial("cauchit"), mtcars), strict = TRUE))
  expect_true(fit$converged)
  columns <- lapply(list(1, mtcars$wt, mtcars$hp), function(x) exactly(round(1000 * rep_len(x, 32))) / 1000)
  beta <- as_mpfr(quad(coef(fit)))
  eta <- beta[1] * columns[[1]] + beta[2] * columns[[2]] + beta[3] * columns[[3]]
  mu <- atan(eta) / Rmpfr::Const("pi", 400) + 0.5
  scores <- (mtcars$am - mu) / (mu * (1 - mu) * (1 + eta^2))
  for (column in columns) {
    expect_lt(as.numeric(abs(sum(column * scores)) / sum(abs(column * scores))), 1e-30)
  }
})

test_that("steps that creep up to the boundary of the valid means end with R's warning and no worse a fit", {
  expect_boundary_fit <- function(y, family, start) {
    fit <- function() glm(y ~ x, eval(family), start = start)
    expect_match(capture_warnings(deviance <- in_quad(fit()$deviance)), "stopped at boundary value", all = FALSE)
    expect_lt(as.double(deviance), suppressWarnings(fit()$deviance) + 0.01)
  }
  withr::local_seed(17)
  x <- runif(30)
  expect_boundary_fit(rbinom(30, 1, pmin(1, exp(1.7 * x - 1.5))), quote(binomial("log")), c(-1, 0.1))
  withr::local_seed(15)
  x <- runif(30)
  expect_boundary_fit(rpois(30, pmax(0, 5 * x - 1)), quote(poisson("identity")), c(1, 1))
})

test_that("each family and link gives 30 digits of the coefficients and their variances", {
  skip_if_not_installed("Rmpfr")
  pi <- Rmpfr::Const("pi", 400)
  means <- list(
    identity = identity,
    log = exp,
    inverse = function(eta) 1 / eta,
    sqrt = function(eta) eta^2,
    `1/mu^2` = function(eta) 1 / sqrt(eta),
    logit = function(eta) 1 / (1 + exp(-eta)),
    probit = function(eta) Rmpfr::erfc(-eta / sqrt(exactly(2))) / 2,
    cauchit = function(eta) atan(eta) / pi + 0.5,
    cloglog = function(eta) 1 - exp(-exp(eta))
  )
  families <- list(
    binomial = list(function(mu) mu * (1 - mu), c("logit", "probit", "cauchit", "cloglog", "log")),
    quasibinomial = list(function(mu) mu * (1 - mu), "logit"),
    poisson = list(identity, c("log", "identity", "sqrt")),
    quasipoisson = list(identity, "log"),
    gaussian = list(function(mu) 1, c("identity", "log", "inverse")),
    Gamma = list(function(mu) mu^2, c("inverse", "identity", "log")),
    inverse.gaussian = list(function(mu) mu^3, c("1/mu^2", "inverse", "identity", "log"))
  )
  x <- 1:12
  counts <- c(2, 5, 3, 4, 8, 5, 9, 6, 12, 7, 11, 10)
  weights <- rep(c(16, 32), 6)
  shift <- (x %% 3) / 1024
  for (name in names(families)) {
    y <- if (endsWith(name, "binomial")) counts / 16 else counts
    for (link in families[[name]][[2]]) {
      family <- do.call(name, list(link))
      fit <- in_quad(glm(y ~ x + offset(shift), family, weights = weights), strict = TRUE)
      # From so near, a scoring step in MPFR measures the error.
      beta <- Rmpfr::roundMpfr(as_mpfr(quad(coef(fit))), 400)
      eta <- beta[1] + beta[2] * x + shift
      mu <- means[[link]](eta)
      slope <- (means[[link]](eta + 2^-130) - means[[link]](eta - 2^-130)) * 2^129
      information <- weights * slope^2 / families[[name]][[1]](mu)
      step <- fit_exactly(list(exactly(rep(1, 12)), exactly(x)), (y - mu) / slope, information)
      expect_lt(as.numeric(max(abs(step$coefficients / beta))), 1e-30, label = paste(name, link))
      expect_quad_digits(in_quad(diag(summary(fit)$cov.unscaled)), step$variances, 30)
    }
  }
})

test_that("the binomial deviance has all its digits", {
  y <- c(0, 1, 0.25)
  deviance <- in_quad(binomial()$dev.resids(y, 1 / 3, 2))
  expect_quad_digits(deviance, 4 * c(log(exactly(c(1.5, 3))), log(exactly(0.75)) / 4 + log(exactly(9 / 8)) * 0.75))
})
