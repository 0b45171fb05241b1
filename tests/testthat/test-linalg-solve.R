# The tridiagonal matrix with 4 on the diagonal and -1 beside it, and its inverse by Usmani's formula.
tridiagonal <- function(n) quad(4 * diag(n) - (abs(outer(1:n, 1:n, "-")) == 1))
tridiagonal_inverse <- function(n) {
  root <- 2 + sqrt(quad(3))
  minor <- function(k) (root^(k + 1) - root^-(k + 1)) / (root - 1 / root)
  minor(outer(1:n, 1:n, pmin) - 1) * minor(n - outer(1:n, 1:n, pmax)) / minor(n)
}

test_that("the 16 x 16 Hilbert inverse matches its closed form", {
  i <- row(diag(16))
  j <- t(i)
  exact <- quad((-1)^(i + j) * (i + j - 1)) *
    choose(15 + i, 16 - j) *
    choose(15 + j, 16 - i) *
    quad(choose(i + j - 2, i - 1))^2
  on_each_cpu_setting(expect_lt(entrywise_error(solve(hilbert(16)), exact), 1e-13))
})

test_that("a quad inverse is accurate in its tiny entries", {
  exact <- tridiagonal_inverse(150)
  expect_lt(min(exact)$item(), 1e-85)
  on_each_cpu_setting(expect_lt(entrywise_error(solve(tridiagonal(150)), exact), 1e-31))
})

test_that("the scale of rows and columns costs nothing, and is no reason to refuse", {
  set.seed(1)
  n <- 40
  # A Householder reflection is dense, and is its own inverse.
  v <- 1 + torch$rand(n, 1, dtype = torch$float128)
  reflection <- torch$eye(n) - 2 * v %**% t(v) / sum(v^2)
  scalings <- list(
    list(0, rep(c(0, 400), n / 2)),
    list(rep(c(400, 0), each = n / 2), 0),
    list(10 * (1:n), -10 * (1:n)),
    list(sample(-400:400, n), sample(-400:400, n)),
    list(3 * (1:n), 0),
    list(-7000, 0)
  )
  for (case in list(list(reflection, reflection), list(tridiagonal(n), tridiagonal_inverse(n)))) {
    for (scaling in scalings) {
      rows <- quad(2)^rep_len(scaling[[1]], n)
      columns <- quad(2)^rep_len(scaling[[2]], n)
      a <- rows$unsqueeze(1) * case[[1]] * columns
      expected <- case[[2]] / columns$unsqueeze(1) / rows
      expect_lt(entrywise_error(solve(a), expected), 1e-30)
      expect_lt(entrywise_error(torch$linalg$inv(a), expected), 1e-30)
    }
  }
  expect_equal(as.matrix(solve(torch$tensor(diag(c(1e-300, 1e300))))), diag(c(1e300, 1e-300)))
})

test_that("systems are solved to the precision of each dtype", {
  set.seed(2)
  for (n in c(1, 7, 9, 130)) {
    a <- matrix(sample(-9:9, n^2, TRUE), n) + 30 * diag(n)[sample(n), ]
    x <- matrix(sample(9, 11 * n, TRUE), n)
    for (dtype in list(torch$float32, torch$float64, torch$float128)) {
      bound <- 30 * kappa(a, exact = TRUE) * as.numeric(torch$finfo(dtype)$eps)
      expect_lt(relative_error(solve(torch$tensor(a, dtype), a %*% x), x), bound)
      expect_lt(relative_error(torch$linalg$solve(torch$tensor(a, dtype), t(x) %*% a, left = FALSE), t(x)), bound)
    }
  }
})

test_that("normal equations that base R refuses give their polynomial back", {
  x <- -3 - (0:81) / 14
  design <- quad(x)$unsqueeze(1)^(0:10)
  coefficients <- 1 / quad(1:11)
  gram <- t(design) %**% design
  expect_error(solve(as.matrix(gram)), "singular")
  expect_lt(entrywise_error(solve(gram, t(design) %**% (design %**% coefficients)), coefficients), 1e-6)
})

test_that("the gradient of the trace of an inverse is the closed form", {
  a <- quad(matrix(c(2, 1, 1, 2), 2), requires_grad = TRUE)
  solve(a)$diagonal()$sum()$backward()
  expect_lt(relative_error(a$grad, quad(matrix(c(-5, 4, 4, -5), 2)) / 9), 1e-33)
})

test_that("a singular matrix is refused, even where rounding hides its zero pivot", {
  set.seed(3)
  repeated <- matrix(rnorm(900), 30)[c(1:29, 4), ]
  low_rank <- matrix(sample(-9:9, 380, TRUE), 20) %*% matrix(sample(-9:9, 380, TRUE), 19)
  for (a in list(matrix(1:9, 3), matrix(0, 2, 2), rbind(c(1, 1, 1), c(1, 0, 0), c(2, 0, 0)), repeated, low_rank)) {
    for (dtype in list(torch$float32, torch$float64, torch$float128)) {
      expect_refused(torch$linalg$inv(torch$tensor(a, dtype)), "singular", "the matrix is singular")
      expect_refused(solve(torch$tensor(a, dtype), rep(1, nrow(a))), "singular", "singular")
    }
  }
  expect_refused(
    torch$linalg$inv(torch$stack(list(torch$eye(2), torch$ones(2, 2)))),
    "singular",
    "matrix 2 of the batch"
  )
})

test_that("only solve() refuses a nearly singular matrix", {
  expect_refused(solve(hilbert(16)$double()), "singular", "computationally singular in float64.*quad\\(\\)")
  expect_refused(solve(hilbert(30)), "singular", "reciprocal condition number is [0-9.]+e-3")
  expect_refused(solve(hilbert(8), tol = 1e-3), "singular", "`tol` = 0.001")
  expect_identical(dim(solve(hilbert(16)$double(), tol = 0)), c(16L, 16L))
  expect_identical(dim(torch$linalg$inv(hilbert(30))), c(30L, 30L))
})

test_that("NaN and overflow in a right-hand side stay in their column", {
  b <- quad(matrix(c("NaN", "1", "2", "4", "1e4932", "0"), 2))
  expect_same(solve(quad(matrix(c(0.5, 0, 0, 2), 2)), b)[1, ], c(NaN, 4, Inf))
})

test_that("bad systems are refused by their cause", {
  expect_refused(solve(torch$ones(2, 3)), "shape", "square matrix.*\\[2, 3\\]")
  expect_refused(solve(torch$eye(2), c(1, 2, 3)), "shape", "right-hand side of shape \\[3\\]")
  expect_refused(solve(quad(matrix(c(1, NA, 0, 1), 2))), "value", "NaN or an infinity at row 2, column 1")
  expect_refused(torch$linalg$inv(torch$eye(2)$half()), "dtype", "not float16")
  expect_same(solve(torch$tensor(matrix(c(2L, 0L, 0L, 4L), 2))), torch$tensor(diag(c(0.5, 0.25))))
})

test_that("a scaled triangular or block matrix keeps its zeros and its tiny entries", {
  set.seed(20)
  n <- 60
  lower <- quad(diag(n) + 0.75 * (row(diag(n)) == col(diag(n)) + 1))
  exact <- (quad(-0.75)^outer(1:n, 1:n, "-"))$tril()
  rows <- 2^sample(-25:25, n, TRUE)
  columns <- 2^sample(-25:25, n, TRUE)
  shuffle <- sample(n)
  for (dtype in list(torch$float32, torch$float64, torch$float128)) {
    a <- (matrix(rows) * lower * columns)[shuffle, ]$to(dtype)
    unscaled <- quad(solve(a))[, order(shuffle)] * matrix(columns) * rows
    expect_true(as.logical(all(abs(unscaled - exact) <= 30 * torch$finfo(dtype)$eps * abs(exact))))
  }
})

test_that("scaling loses no right-hand side to underflow", {
  expect_same(torch$linalg$solve(torch$tensor(list(c(1, 1e30), c(0, 1))), c(1e-20, 0)), c(1e-20, 0))
  expect_same(solve(torch$tensor(matrix(c(1e-200, 0, 1e200, 1), 2)), c(1e-200, 0)), c(1, 0))
  expect_same(solve(quad(matrix(c("1", "0", "1e3000", "1"), 2)), quad(c("1e-2000", "0"))), c("1e-2000", "0"))
})

test_that("an integer matrix is solved in float64", {
  expect_same(solve(torch$tensor(diag(c(1L, 1L))), c(0.1, 0.2)), torch$DoubleTensor(c(0.1, 0.2)))
})

test_that("a matrix of a batch with several dims is named by its subscripts", {
  batch <- torch$eye(2)$`repeat`(2, 3, 1, 1)
  batch[2, 1, 2, 2] <- 0
  expect_refused(torch$linalg$inv(batch), "singular", "matrix \\[2, 1\\] of the batch")
})
