test_that("model frames and matrices follow R's rules", {
  expect_like_stats(
    model.frame(log(Ozone) ~ poly(Wind, 2), airquality, subset = Day > 3, weights = 1 / Temp, offset = NULL),
    model.frame(~ sqrt(Ozone), airquality, na.action = function(frame) replace(frame, is.na(frame), 1 / 3)),
    model.frame(~ sqrt(Ozone), airquality, na.action = "na.fail"),
    model.frame(I(1:3 / 3) ~ I(1:4 / 3)),
    model.matrix(~ 0 + Species * log(Sepal.Length) * I(Petal.Width > 1), iris, list(Species = "contr.poly")),
    model.matrix(~ poly(wt, 2):poly(hp, 2):ordered(cyl) + as.character(am), mtcars),
    model.matrix(Sepal.Length ~ Sepal.Length + Species:Petal.Width, iris),
    model.matrix(~1, iris),
    model.matrix(~0, iris),
    model.matrix(~x, list(x = 1i)),
    model.matrix(~ f:x, model.frame(~ f:x, list(f = c("a", "b", NA, "b"), x = c(Inf, NA, 1, 1) / 3), na.action = NULL))
  )
  x <- in_quad(model.matrix(~ a * b, list(a = 1:3 / 7, b = ordered(1:3))), strict = TRUE)
  expect_quad_digits(x[, "a:b.L"], exactly(c(-1, 0, 3)) / 7 / sqrt(exactly(2)))
})

test_that("linear models have R's parts, warnings and errors", {
  expect_like_stats(
    lm(mpg ~ wt * hp + factor(cyl), mtcars),
    summary(lm(mpg ~ wt * hp, mtcars, weights = 1 / disp, subset = gear > 3, offset = log(qsec))),
    lm(log(Ozone) ~ poly(Wind, 2) + ordered(Month), airquality, na.action = na.exclude),
    lm(cbind(mpg / 3, hp) ~ wt + I(2 * wt) + qsec, mtcars),
    lm(mpg ~ wt, mtcars, weights = am / 3),
    lm(mpg / 3 ~ 0, mtcars),
    lm(mpg / 3 ~ I(0 * wt) - 1, mtcars),
    coef(lm(mpg / 3 ~ ., mtcars[1:5, ])),
    lm(mpg / 3 ~ 1, mtcars[1, ]),
    lm(mpg ~ I(wt / 0), mtcars),
    lm(mpg ~ wt + I(2 * wt), mtcars, singular.ok = FALSE),
    lm.fit(cbind(1L, 1:5), c(1L, 3L, 2L, 5L, 4L)),
    .lm.fit(cbind(1, 1:5), c(1, 3, 2, 5, 4)),
    .lm.fit(1:3, 1:3),
    lsfit(mtcars$wt, mtcars$mpg, wt = mtcars$hp)
  )
  error <- expect_error(in_quad(lm(mpg ~ I(wt / 0), mtcars)))
  expect_identical(conditionCall(error)[[1]], quote(lm.fit))
})

test_that("the methods of linear models stay in quad", {
  expect_like_stats(
    lapply(list(anova, vcov, confint, logLik, drop1, influence.measures), function(f) f(lm(mpg ~ wt * hp, mtcars))),
    predict(lm(mpg ~ poly(wt, 3), mtcars), data.frame(wt = c(1, NA, 3)), interval = "prediction", se.fit = TRUE),
    predict(lm(mpg ~ wt + factor(cyl), mtcars), type = "terms", se.fit = TRUE),
    lm.influence(lm(cbind(mpg, hp) ~ wt + factor(carb), mtcars)),
    rstudent(lm(Ozone ~ Wind, airquality, na.action = na.exclude)),
    plot(lm(mpg ~ wt, mtcars), which = 1:6),
    summary(aov(yield ~ N * P * K + Error(block), npk)),
    summary(manova(as.matrix(mtcars[1:5]) ~ am + gear, mtcars))$stats,
    prcomp(~., USArrests, scale. = TRUE),
    summary(princomp(USArrests))
  )
})

test_that("a badly conditioned regression keeps its columns, and the digits that its conditioning allows", {
  x <- 100:130
  y <- (x * 37) %% 11
  weights <- 1 + x %% 3
  expect_true(anyNA(coef(lm(y ~ poly(x, 7, raw = TRUE), weights = weights))))
  fit <- in_quad(lm(y ~ poly(x, 7, raw = TRUE), weights = weights), strict = TRUE)
  exact <- fit_exactly(lapply(0:7, function(power) exactly(x)^power), y, weights)
  expect_quad_digits(coef(fit), exact$coefficients, 22)
  expect_quad_digits(in_quad(diag(summary(fit)$cov.unscaled)), exact$variances, 22)
  expect_true(in_quad(anyNA(coef(lm(y ~ poly(x, 7, raw = TRUE), tol = 1e-7)))))
})

test_that("leverages, deleted deviations and multivariate tests have all their digits", {
  x <- c(1, 2, 4, 7, 11, 16)
  y <- c(3, 1, 4, 1, 5, 9)
  influence <- in_quad(lm.influence(lm(y ~ x)))
  centred <- exactly(x) - sum(exactly(x)) / 6
  expect_quad_digits(influence$hat, 1 / exactly(6) + centred^2 / sum(centred^2), 32)
  rest <- fit_exactly(list(exactly(rep(1, 5)), exactly(x[-1])), y[-1])$coefficients
  expect_quad_digits(influence$sigma[1], sqrt(sum((y[-1] - rest[1] - rest[2] * x[-1])^2) / 3), 32)
  # With one predictor, Pillai's trace is the share of its variance that the responses explain.
  z <- c(2, 7, 1, 8, 2, 8)
  back <- fit_exactly(lapply(list(rep(1, 6), y, z), exactly), x)$coefficients
  explained <- 1 - sum((x - back[1] - back[2] * y - back[3] * z)^2) / sum(centred^2)
  expect_quad_digits(in_quad(summary(manova(cbind(y, z) ~ x))$stats[1, "Pillai"]), explained, 31)
})

test_that("a fit takes numbers past the range of a double", {
  slope <- in_quad(coef(lm(I(c(1, 3, 2) * 2^2000) ~ I(1:3 / 2^2000)))[2] / 2^4000, strict = TRUE)
  expect_quad_digits(slope, exactly(0.5), 32)
})

test_that("a routine that is given other arguments than we expect runs in double, and is named", {
  points <- c("0.5", "1.5")
  expect_warning(
    values <- in_quad(approxfun(0:2, c(0, 1, 0) / 3)(points)),
    "approxfun",
    class = "quadtorch_warning_in_double"
  )
  expect_equal(as.double(values), c(1, 1) / 6)
})

test_that("default tolerances shrink, but not those of code that computes in double", {
  defaults <- in_quad(c(formals(lsfit)$tolerance, formals(medpolish)$eps, formals(loglin)$eps))
  expect_equal(log(as.double(defaults)), log(c(1e-7, 0.01, 0.1)) * c(113 / 53, 113 / 53, 1))
  expect_identical(as.double(in_quad(glm.control()$maxit)), 54)
  expect_identical(as.double(in_quad(unlist(glm.control(1e-3, 5)))), c(1e-3, 5, 0))
})

test_that("check_digits() blames a badly conditioned design on the call that was typed", {
  data <- data.frame(x = 100:130, y = (100:130 * 37) %% 11)
  checked <- check_digits(lm(y ~ poly(x, 4, raw = TRUE), data))
  expect_match(toString(capture.output(checked)), "lost in `lm\\(y ~ .*badly conditioned")
  expect_identical(checked$in_double, character())
})

test_that("a model serves outside in_quad(), and keeps its digits for when it comes back", {
  withr::local_pdf(NULL)
  for (code in expression(lm(log(mpg) ~ poly(wt, 2), mtcars), glm(am ~ log(wt), binomial, mtcars))) {
    plain <- eval(code)
    fit <- unserialize(serialize(eval(call("in_quad", code)), NULL))
    expect_identical(class(fit), class(plain))
    expect_s3_class(coef(fit), "quadruple")
    expect_identical(tail(capture.output(fit), 7), tail(capture.output(plain), 7))
    expect_output(print(summary(fit)), "Std. Error")
    expect_equal(doubled(coef(summary(fit))), coef(summary(plain)), tolerance = 1e-4)
    expect_equal(doubled(anova(fit)[[2]]), anova(plain)[[2]])
    expect_equal(doubled(predict(fit, mtcars, type = "response")), fitted(plain))
    expect_null(plot(fit))
    expect_lt(in_quad(max(abs(predict(fit, mtcars, type = "response") - fitted(fit))), strict = TRUE), 1e-32)
  }
})

test_that("a model says how many rows it left out", {
  expect_output(in_quad(print(summary(lm(Ozone ~ Wind, airquality))), strict = TRUE), "37 observations deleted")
})
