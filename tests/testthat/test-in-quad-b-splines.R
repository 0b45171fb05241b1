test_that("B-splines have R's values, attributes and errors", {
  expect_like_stats(
    splines::bs(c(NA, cars$speed), df = 7),
    splines::bs(1:9, degree = 1, knots = c(3, 3, 6), intercept = TRUE),
    predict(splines::bs(1:9, df = 5), c(-1, 4.5, 12)),
    predict(lm(dist ~ splines::ns(speed, 4), cars), data.frame(speed = c(0, 4, 15, 25, 40))),
    splines::splineDesign(c(1, 1, 1, 1, 2, 4, 4, 5, 5, 5, 5), rep(1:5, each = 4), derivs = 0:3),
    splines::splineDesign(1:10, 0:22 / 2, outer.ok = TRUE),
    splines::splineDesign(c(1, 1, 2, 3, 3), 0:8 / 2, ord = 3, outer.ok = TRUE),
    splines::splineDesign(1:4, c(1, 2.5, 4), ord = 1),
    splines::splineDesign(1:10, 5, derivs = 4),
    predict(splines::interpSpline(1:6, sqrt(1:6), bSpline = TRUE), c(0, 1, 2.5, 6, 7), deriv = 1)$y,
    predict(splines::periodicSpline(0:8, cospi(0:8 / 4)), 0:9 + 0.5)$y,
    plot(profile(nls(dist ~ a * speed^b, cars, c(a = 1, b = 1))))
  )
})

test_that("splines reproduce polynomials to all digits", {
  fitted <- in_quad(strict = TRUE, {
    x <- 1:20 / 7
    new <- data.frame(x = 4 / 3)
    c(predict(lm(x^3 ~ splines::bs(x, 8)), new), predict(lm(x ~ splines::ns(x, 5)), new))
  })
  expect_quad_digits(fitted, (exactly(4) / 3)^c(3, 1), 31)
})
