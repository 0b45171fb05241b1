test_that("QR decompositions and their users follow base R", {
  set.seed(3)
  for (shape in list(c(5, 3), c(3, 3), c(2, 4), c(1, 1), c(40, 35))) {
    x <- matrix(sample(-99:99, prod(shape), TRUE) / 4, shape[1], dimnames = list(NULL, paste0("x", seq_len(shape[2]))))
    y <- matrix(sample(99, 2 * shape[1]), ncol = 2, dimnames = list(paste0("r", seq_len(shape[1])), c("u", "v")))
    for (lapack in c(FALSE, TRUE)) {
      expect_like_base(
        list(x = x, y = y, lapack = lapack),
        qr(x, LAPACK = lapack),
        lapply(list(qr.coef, qr.qy, qr.qty), function(f) list(f(qr(x, LAPACK = lapack), y), f(qr(x), y[, 1]))),
        lapply(list(qr.Q, qr.R), function(f) f(qr(x, LAPACK = lapack), complete = TRUE)),
        qr.X(qr(x, LAPACK = lapack)),
        qr.fitted(qr(x, LAPACK = lapack), y, 1),
        y + qr.resid(qr(x), y),
        qr.solve(x, y),
        tolerance = 1e-11
      )
    }
  }
})

test_that("a deficient rank and bad input are treated as in base R", {
  expect_like_base(
    list(x = cbind(a = 1:4, b = 2 * 1:4, c = c(1, 0, 0, 2)), y = c(3, 1, 4, 1)),
    qr(x)[c("rank", "pivot")],
    qr.coef(qr(x), y),
    qr.fitted(qr(x), y),
    qr.resid(qr(x * 0), 1:4),
    qr.coef(qr(x * 0), y),
    qr.coef(qr(x), c(NA, 1, 2, 3)),
    qr.qy(qr(x), c(NA, 1, 2, 3)),
    qr.solve(x, y),
    qr.solve(x[, -2]),
    qr.coef(qr(x), 1:3),
    qr.coef(x, y),
    qr.fitted(qr(x), y, 3),
    qr(x * NA),
    qr(x[, 0]),
    tolerance = 1e-13
  )
})

test_that("the default tolerance shrinks, and a typed one holds", {
  x <- outer(100:120, 0:7, "^")
  expect_identical(in_quad(qr(outer(100:120, 0:7, "^"))$rank), 8L)
  expect_identical(in_quad(qr(x, tol = 1e-7)$rank), qr(x)$rank)
  expect_equal(as.double(in_quad(qr.solve(x, rowSums(x)))), rep(1, 8), tolerance = 1e-10)
})

test_that("least squares keep 33 digits, and the decomposition of a double fit can be used", {
  skip_if_not_installed("Rmpfr")
  x <- cbind(1, c(-1, 0, 1))
  expect_quad_digits(in_quad(qr.solve(x, c(1, 2, 4) / 7)), exactly(c(14, 9)) / 42)
  expect_quad_digits(in_quad(qr.resid(qr(x), c(1, -2, 2) / 7)), exactly(c(1, -2, 1)) / 6)
  fit <- lm(mpg ~ wt + hp, mtcars)
  expect_like_base(list(fit = fit), qr.coef(fit$qr, mtcars$mpg), qr.Q(fit$qr), qr.X(fit$qr), tolerance = 1e-12)
})
