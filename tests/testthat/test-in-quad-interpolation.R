test_that("linear and constant interpolation follow R's rules", {
  expect_like_stats(
    approx(c(1, 2, 4) / 3, c(2, 5, 1), c(NA, 0, 1 / 3, 0.5, 4 / 3, 2, NaN, Inf)),
    approx(1:5, c(1, NA, 3, 4, 2) / 3, n = 9, method = "constant", f = 0.3, na.rm = FALSE, rule = 2),
    approx(1:3, c(1, Inf, 2), 0:8 / 2, method = "constant", f = 1, yleft = 1 / 3),
    approx(c(1, 1, 2), 1:3),
    approx(c(1, 2, 2, 3, 3), 1:5, 2:6 / 2, ties = "ordered"),
    approx(1, 1, 1:2, method = "constant"),
    approx(1:2, 1:2, f = 2, method = "constant"),
    approx(1:3, 1:3, numeric()),
    ecdf(precip / 3)(1:20),
    quantile(ecdf(precip / 3)),
    stepfun(1:2 / 3, 1:3)(0:3 / 3)
  )
})

test_that("splines of each kind and size follow R's rules", {
  expect_like_stats(
    Map(n = rep(1:9, 3), method = rep(c("fmm", "natural", "periodic"), each = 9), function(n, method) {
      y <- rnorm(n)
      curve <- splinefun(cumsum(0.5 + runif(n)), replace(y, n, y[1]), method)
      lapply(0:3, function(deriv) curve(c(NA, seq(-2, 12, 0.37)), deriv))
    }),
    spline(1:6, c(1, 2, 2.1, 7, 7, 9), method = "hyman"),
    spline(1:4, 1:4, method = "periodic"),
    splinefun(1:6, c(1, 2, 2.1, 7, 7, 9), "monoH.FC")(1:20 / 3),
    splinefun(1:4, c(1, 4, 2, 8))(c(a = Inf, b = -Inf))
  )
})

test_that("an empirical distribution serves outside in_quad()", {
  distribution <- in_quad(ecdf(precip / 3))
  expect_identical(capture.output(distribution), capture.output(ecdf(precip / 3)))
  expect_quad_digits(distribution(10), sum(precip <= 30) / exactly(70))
})

test_that("interpolation has all its digits", {
  set.seed(2)
  knots <- cumsum(sample(5, 1000, TRUE))
  points <- exactly(1:50 * 400) / 7
  expect_quad_digits(in_quad(approx(knots, knots / 3, 1:50 * 400 / 7)$y), points / 3)
  # The default spline reproduces a cubic.
  expect_quad_digits(in_quad(spline(knots, knots^3 / 3, xout = 1:50 * 400 / 7)$y), points^3 / 3, 32)
  # Between 0 and 1, these are 3 t / 2 - t^3 / 2 and 3 t^2 - 2 t^3.
  expect_quad_digits(in_quad(splinefun(0:2, c(0, 1, 0), "natural")(1 / 3)), exactly(13) / 27)
  expect_quad_digits(in_quad(splinefun(0:2, c(0, 1, 0), "periodic")(7 / 3)), exactly(7) / 27, 32)
  expect_identical(as.double(in_quad(ecdf(1 + 1:4 * 1e-30)(1 + 2.5e-30))), 0.5)
})
