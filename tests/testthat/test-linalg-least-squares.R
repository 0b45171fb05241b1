lstsq <- torch$linalg$lstsq
years <- outer(1990:2020, 0:3, "^")

test_that("a rank-deficient fit leaves a residual near epsilon, tall or wide", {
  for (case in list(list(torch$float128, 50, 1e-28), list(torch$float64, 30, 1e-12), list(torch$float32, 15, 1e-4))) {
    design <- torch$vander(torch$linspace(0, 1, 100, dtype = case[[1]]), case[[2]])
    for (a in list(design, t(design))) {
      b <- a$sum(1, keepdim = TRUE)
      fit <- expect_no_warning(lstsq(a, b))
      expect_lt(fit$rank$item(), case[[2]])
      expect_lt(max(abs(quad(a) %**% quad(fit$solution) - quad(b)))$item(), 3 * case[[3]])
    }
  }
})

test_that("columns of very different scales keep their rank, and give base R's fit", {
  y <- sin(1:31 / 5)
  expected <- qr.coef(qr(years, tol = 1e-12), y)
  fit <- expect_no_warning(lstsq(years, y))
  expect_equal(as.numeric(fit$solution) / expected, rep(1, 4), tolerance = 1e-6)
  expect_same(fit$rank, 4)
  # A given `rcond` is about the singular values as they are.
  expect_same(lstsq(years, y, rcond = 1e-14)$rank, sum(svd(years)$d > 1e-14 * norm(years, "2")))

  set.seed(1)
  a <- matrix(sample(-9:9, 24, TRUE), 8)
  for (case in list(list(torch$float32, 120), list(torch$float64, 1015), list(torch$float128, 16370))) {
    scales <- quad(2)^(c(-1, 0, 1) * case[[2]])
    bound <- 30 * as.numeric(torch$finfo(case[[1]])$eps)
    scaled <- (a * scales)$to(case[[1]])
    expect_lt(relative_error(lstsq(scaled, c(a %*% 1:3))$solution * scales, 1:3), bound)
    expect_lt(relative_error(qr.solve(scaled, c(a %*% 1:3)) * scales, 1:3), bound)
    # The shortest solution of a wide system is the one in the span of its rows.
    shortest <- c(a %*% 1:3)
    rows <- sqrt(scales / scales[2])
    wide <- t(a * rows)$to(case[[1]])
    expect_lt(relative_error(lstsq(wide, (c(shortest %*% a) * rows)$to(case[[1]]))$solution, shortest), bound)
  }
})

test_that("many rows in float32 are no reason to cut the rank", {
  x <- rep(c(99, 101), 5e4)
  fit <- lstsq(torch$tensor(cbind(100, x))$float(), 100 + x)
  expect_equal(as.numeric(fit$solution), c(1, 1), tolerance = 1e-2)
  expect_same(fit$rank, 2)
})

test_that("a rank that depends on the scales comes with a warning, and the best fit", {
  y <- sin(1:31 / 5)
  repeated <- cbind(years, years[, 2])
  expect_warning(fit <- lstsq(repeated, y), "rank 4, and its columns differ", class = "quadtorch_warning_rank")
  expect_equal(
    as.numeric(repeated %**% fit$solution),
    fitted(lm(y ~ poly(1:31, 3))),
    tolerance = 1e-5,
    ignore_attr = TRUE
  )
  wide <- rbind(c(1e20, 1, 0), c(1e20, 0, 1))
  expect_warning(fit <- lstsq(wide, c(1, 2)), "rank 2, and its columns differ")
  expect_equal(as.numeric(wide %**% fit$solution), c(1, 2))
  expect_warning(lstsq(rbind(c(1, 1), c(1e-20, 2e-20)), c(1, 2)), "rank 1, but only because some rows")
  expect_no_warning(fit <- lstsq(cbind(1:3, 0, 1:3), 2 * (1:3)))
  expect_equal(as.numeric(fit$solution), c(1, 0, 1))
})

test_that("a system at either end of the range is solved as any other", {
  for (case in list(list(torch$float32, c(-149, 125)), list(torch$float64, c(-1074, 1021)))) {
    for (scale in 2^case[[2]]) {
      a <- torch$tensor(cbind(c(5, 6, 4, 7), c(1, -1, 2, -3)) * scale, case[[1]])
      bound <- 10 * as.numeric(torch$finfo(case[[1]])$eps)
      expect_lt(relative_error(lstsq(a, a$sum(1))$solution, c(1, 1)), bound)
      expect_lt(relative_error(lstsq(a[, c(1, 1)], a[, 1])$solution, c(0.5, 0.5)), bound)
    }
  }
})

test_that("the shortest solution has first and second derivatives among matrices of its rank", {
  set.seed(2)
  inputs <- lapply(list(c(4, 2), c(2, 3), c(2, 4, 2)), function(shape) random_quads(shape)$requires_grad_())
  shortest <- function(left, right, b) lstsq(left %**% right, b, rcond = 1e-25)$solution
  expect_true(torch$autograd$gradcheck(shortest, inputs))
  slope <- function(left, right, b) torch$autograd$grad(sum(shortest(left, right, b)^2), left, create_graph = TRUE)[[1]]
  expect_true(torch$autograd$gradcheck(slope, inputs))
})

test_that("qr.qy() and qr.qty() need no square Q, and qr() drops many columns at once", {
  set.seed(3)
  a <- matrix(rnorm(4e5), ncol = 2)
  y <- rnorm(2e5)
  expect_equal(as.numeric(qr.qty(qr(torch$tensor(a)), y)), qr.qty(qr(a), y))
  expect_equal(as.numeric(qr.qy(qr(torch$tensor(a), LAPACK = TRUE), y)), c(qr.qy(qr(a, LAPACK = TRUE), y)))
  expect_identical(qr(torch$tensor(cbind(matrix(1, 2, 2e5), 1:2)))$pivot, c(1L, 200001L, 2:200000))

  expect_same(qr.qty(qr(quad(1:3)), c(1, NaN, 2)), rep(NaN, 3))

  small <- leaf(a[1:4, ], torch$float128)
  y <- leaf(y[1:4], torch$float128)
  expect_true(torch$autograd$gradcheck(function(y) qr.qy(qr(small$detach()), qr.qty(qr(small$detach()), y)^2), list(y)))
  expect_true(torch$autograd$gradcheck(function(a, y) qr.qty(qr(a), y)[1:2], list(small, y)))
  expect_refused(qr.qty(qr(small), y)$sum()$backward(), "autograd", "not unique")
})
