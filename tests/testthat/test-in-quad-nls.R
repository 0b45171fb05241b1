# The residuals are orthogonal to the model's gradient at `exact`, which is therefore the least squares fit.
decay <- quote({
  x <- 1:12 / 3
  w <- rep(1:3, 4)
  exact <- c(a = 7 / 3, k = 1 / 7 + 0.5)
  gradient <- cbind(1, x) * exp(-exact[["k"]] * x)
  clean <- exact[["a"]] * exp(-exact[["k"]] * x)
  y <- clean + qr.resid(qr(gradient), sin(1:12 * 5) / 10)
  weighted <- clean + qr.resid(qr(sqrt(w) * gradient), sin(1:12 * 5) / 10) / sqrt(w)
  start <- list(a = 1, k = 1)
})

test_that("each algorithm of nls() has 22 digits", {
  expect_solved(
    22,
    coef(nls(y ~ a * exp(-k * x), start = start)),
    exact,
    coef(nls(y ~ exp(-k * x), start = start["k"], algorithm = "plinear")),
    rev(exact),
    coef(nls(y ~ a * exp(-k * x), start = start, algorithm = "port", lower = 0)),
    exact,
    coef(nls(weighted ~ a * exp(-k * x), start = start, weights = w)),
    exact,
    coef(nls(y ~ a * exp(-k * x), list(x = c(x, 1), y = c(y, NA)), start)),
    exact,
    coef(nls(y ~ a * exp(-k * x), start = list(a = 1, k = 0.2), algorithm = "port", upper = c(Inf, 1 / 3))),
    c(sum(y * exp(-x / 3)) / sum(exp(-2 * x / 3)), 1 / 3),
    vcov(nls(y ~ a * exp(-k * x), start = start)),
    sum((y - clean)^2) / 10 * solve(crossprod(cbind(1, -exact[["a"]] * x) * exp(-exact[["k"]] * x))),
    given = decay
  )
})

test_that("nls() fits data with no residuals, and from starts where R's steps fail", {
  expect_error(nls(y ~ a * exp(-k * x), eval(call("{", decay, quote(list(x = x, y = y)))), list(a = 0.01, k = 9)))
  expect_solved(
    22,
    coef(nls(y ~ a * exp(-k * x), start = list(a = 0.01, k = 9))),
    exact,
    coef(nls(clean ~ a * exp(-k * x) + b, start = c(start, b = 0.1))),
    c(exact, 0),
    coef(nls(y ~ SSlogis(x, top, middle, scale), list(x = x, y = 3 / (1 + exp((2 - x) / 0.7))))),
    c(3, 2, 0.7),
    given = decay
  )
  expect_solved(7, coef(nls(y ~ quadtorch::in_double(a * exp(-k * x)), start = start)), exact, given = decay)
})

test_that("the methods of a fit agree with R's, also outside in_quad()", {
  # Before R 4.4, confint() hands such a fit to MASS.
  skip_if_not_installed("MASS")
  code <- quote({
    fit <- nls(rate ~ SSmicmen(conc, top, half), Puromycin)
    wider <- nls(rate ~ top[state] * conc / (half + conc), Puromycin, list(top = c(200, 160), half = 0.05))
    list(
      summary(fit)$coefficients,
      anova(fit, wider)$F,
      c(predict(fit, list(conc = 0.3))),
      c(logLik(fit)),
      suppressMessages(confint(fit, "half"))
    )
  })
  expected <- eval(code)
  expect_equal(doubled(solved(code)), expected, tolerance = 1e-4)
  fit <- solved(code[[2]][[3]])
  expect_s3_class(fit, "nls")
  withr::local_options(quadtorch.dropped_digits = FALSE)
  expect_equal(doubled(suppressMessages(confint(fit, "half"))), expected[[5]], tolerance = 1e-4)
})

test_that("nls() respects what was typed, and fails in R's words", {
  run <- function(call) solved(call("{", decay, call))
  expect_gt(
    as.double(run(quote(nls(y ~ a * exp(-k * x), start = start, control = list(tol = 0.01))))$convInfo$finTol),
    1e-8
  )
  expect_shaped_like_stats(
    nls(y ~ a * exp(-k * x), start = start)$convInfo,
    nls(y ~ a * exp(-k * x), start = start, control = list(maxiter = 1)),
    nls(y ~ a * exp(-k * x), start = start, control = nls.control(maxiter = 1, warnOnly = TRUE))$convInfo,
    nls(y ~ a * exp(-k * x), start = start, algorithm = "port", control = list(maxiter = 1)),
    nls(y ~ a * exp(-k * x), start = start, algorithm = "port", lower = 2),
    nls(y ~ a * k * x, start = start),
    nls(y ~ a / (k - x), start = start),
    given = decay
  )
})
