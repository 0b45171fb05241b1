# These are well conditioned, but row pivoting lets their entries grow exponentially.

wilkinson <- function(n) {
  w <- diag(n) - lower.tri(diag(n))
  w[, n] <- 1
  w
}

# Foster (1994): the trapezoidal rule for a Volterra equation, here with k h = 1/2 and C = 8, times 4.
foster <- function(n) {
  a <- 3 * diag(n) - 2 * lower.tri(diag(n))
  a[, 1] <- c(4, rep(-1, n - 1))
  a[, n] <- a[, n] - 1 / 2
  a
}

# Wright (1993): multiple shooting for a boundary value problem.
wright <- function(n, step = matrix(c(63, 19, 19, 63) / 64, 2)) {
  a <- diag(n)
  a[1:2, n - 1:0] <- diag(2)
  for (i in seq(1, n - 3, 2)) {
    a[i + 2:3, i + 0:1] <- -step
  }
  a
}

dtypes <- list(torch$float32, torch$float64, torch$float128)
epsilon <- function(dtype) as.numeric(torch$finfo(dtype)$eps)

test_that("growth costs no digits in a solution, an inverse or a determinant", {
  set.seed(1)
  for (a in list(wilkinson(14), wilkinson(40), wilkinson(130), foster(30), foster(200), wright(60), wright(300))) {
    n <- nrow(a)
    # Sums of these are exact in each dtype.
    x <- sample(-999:999, n, TRUE)
    values <- svd(a)$d
    for (dtype in dtypes) {
      m <- torch$tensor(a, dtype)
      bound <- 8 * values[1] / values[n] * epsilon(dtype)
      third <- function(b) (quad(c(b)) / 3)$to(dtype)
      expect_lt(relative_error(solve(m, third(a %*% x)), quad(x) / 3), bound)
      expect_lt(relative_error(torch$linalg$solve(m, third(x %*% a)$view(1, n), left = FALSE), quad(x) / 3), bound)
      expect_lt(relative_error(quad(torch$linalg$inv(m)) %**% a, diag(n)), bound)
      expect_lt(relative_error(torch$linalg$slogdet(m)$logabsdet, sum(log(values))), max(bound, 1e-13))
    }
  }
})

test_that("Wilkinson's determinant and condition number are their closed forms, past the range of float32 too", {
  for (dtype in dtypes) {
    for (n in c(7, 100, 129, 140)) {
      w <- torch$tensor(wilkinson(n), dtype)
      expect_same(det(w), (quad(2)^(n - 1))$to(dtype))
      expect_same(torch$linalg$slogdet(w$flip(1))$sign, (-1)^(n %/% 2))
      expect_lt(relative_error(torch$logdet(w), (n - 1) * log(quad(2))), 2 * epsilon(dtype))
      expect_lt(relative_error(torch$linalg$cond(w, 1), n), 8 * epsilon(dtype))
    }
  }
})

test_that("growth is found in one matrix of a batch, in scaled rows and columns, and in gradients", {
  set.seed(2)
  n <- 130
  w <- wilkinson(n)
  x <- random_quads(n)
  scaled <- w * 2^sample(-40:40, n, TRUE)
  batch <- torch$stack(lapply(list(diag(n), w, scaled), quad))
  expect_lt(relative_error(torch$linalg$solve(batch, batch %**% x), x), 1e-31)
  columns <- 2^sample(-40:40, n, TRUE)
  expect_lt(relative_error(solve(quad(w) * columns, quad(w) %**% x) * columns, x), 1e-31)

  a <- leaf(w, torch$float128)
  b <- (a$detach() %**% x)$requires_grad_()
  solve(a, b)$backward(x %**% w)
  expect_lt(relative_error(b$grad, x), 1e-31)
  expect_lt(relative_error(a$grad, -torch$outer(x, x)), 1e-31)
  for (f in list(torch$logdet, function(a) det(a) / 2^(n - 1))) {
    expect_lt(relative_error(t(torch$autograd$grad(f(a), a)[[1]]) %**% w, diag(n)), 1e-31)
  }
  expect_gt(solve_report(quad(w), b$detach())$digits, 30)
})

test_that("a stiff chain of blocks is not scaled into a worse one", {
  set.seed(4)
  steps <- list(matrix(c(1000, 1000, 1000, 1000 + 2^-10), 2), diag(2) * 2^-20, diag(2) * 5000)
  lopsided <- diag(100) + (row(diag(100)) == col(diag(100)) + 1) / 4 + (row(diag(100)) == col(diag(100)) - 1) * 2^-60
  lopsided[, 1] <- lopsided[, 1] * 1024
  for (a in c(lapply(steps, wright, n = 100), list(lopsided))) {
    x <- random_quads(100)
    for (dtype in dtypes) {
      found <- torch$linalg$solve(torch$tensor(a, dtype), (a %**% x)$to(dtype))
      expect_lt(relative_error(found, x), 4 * kappa(a / apply(abs(a), 1, max), exact = TRUE) * epsilon(dtype))
    }
  }
})

test_that("a singular matrix is still refused after growth", {
  w <- wilkinson(70)
  w[69, ] <- w[70, ]
  for (dtype in dtypes) {
    expect_refused(torch$linalg$inv(torch$tensor(w, dtype)), "singular", "singular")
    expect_same(det(torch$tensor(w, dtype)), 0)
  }
})

test_that("the factors of row pivoting come with a warning when they grow or overflow", {
  batch <- torch$stack(list(quad(diag(21)), quad(wilkinson(21))))
  expect_warning(
    torch$linalg$lu_factor(batch),
    "matrix 2 of the batch grew 1[.0-9]*e\\+0?6 times",
    class = "quadtorch_warning_precision"
  )
  expect_warning(torch$linalg$lu(torch$tensor(wilkinson(2) * 3e38)$float()), "overflow float32")
  set.seed(3)
  expect_no_warning(torch$linalg$lu(qr.Q(qr(matrix(rnorm(9e4), 300))) * 1e30))
})
