test_that("autocorrelations have R's values and shapes", {
  expect_like_stats(
    acf(lh),
    acf(cbind(mdeaths, fdeaths), 3, "covariance"),
    acf(presidents, na.action = na.pass),
    acf(c(1, NA, 3, NA), na.action = na.pass, plot = FALSE),
    acf(1:5, demean = FALSE),
    acf(1, plot = FALSE),
    acf(rep(2, 4), plot = FALSE),
    ccf(mdeaths, fdeaths),
    pacf(lh),
    Box.test(lh, 3, "Ljung")
  )
})

test_that("autocorrelations have all their digits", {
  x <- c(3, 1, 4, 1, 5, 9, 2)
  centred <- exactly(x) - sum(exactly(x)) / 7
  r <- c(sum(centred[-1] * centred[-7]), sum(centred[3:7] * centred[1:5])) / sum(centred^2)
  expect_quad_digits(in_quad(acf(x, 2, plot = FALSE)$acf[2:3]), r, 32)
  expect_quad_digits(in_quad(pacf(x, 2, plot = FALSE)$acf[2]), (r[2] - r[1]^2) / (1 - r[1]^2), 32)
})
