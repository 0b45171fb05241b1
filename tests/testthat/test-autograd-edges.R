# Gradients at zeros, at infinities and near overflow, against closed forms.

slope <- function(f, at, order = 1, dtype = torch$float64) {
  x <- leaf(at, dtype)
  y <- f(x)
  for (i in seq_len(order)) {
    y <- torch$autograd$grad(y$sum(), x, create_graph = TRUE)[[1]]
  }
  as.numeric(y)
}

test_that("an impossible branch of a sum of exponentials has no share in the gradient", {
  offsets <- rbind(0, c(-Inf, -Inf))
  expect_equal(slope(\(x) (x + offsets)$logsumexp(1)$logsumexp(0), c(1, 1)), c(0.5, 0.5))
  expect_equal(slope(\(x) (x + offsets)$logsumexp(1)$logsumexp(0)^2, c(1, 1), 2), c(1, 1))
  expect_equal(slope(\(x) torch$logaddexp(torch$logaddexp(x - Inf, x - Inf), x), 1), 1)
  expect_equal(slope(\(x) x$logsumexp(0), c(Inf, 1, -Inf)), c(1, 0, 0))
  ignoring <- \(x) torch$nn$functional$cross_entropy(x + offsets, c(0L, -100L))
  expect_equal(slope(ignoring, c(1, 1)), c(-0.5, 0.5))
})

test_that("a chance near 1 keeps its tiny gradient", {
  expect_equal(slope(\(x) x$log_softmax(0)[1], c(0, -50)) / exp(-50), c(1, -1))
  expect_equal(slope(\(x) x$softmax(0)[1], c(0, -50)) / exp(-50), c(1, -1))
})

test_that("slopes at zeros and infinities are their limits", {
  expect_identical(slope(\(y) torch$xlogy(0, y) - y, 0), -1)
  expect_identical(slope(\(x) torch$hypot(x, 1), c(Inf, -Inf)), c(1, -1))
  expect_equal(slope(\(x) torch$hypot(x, 1.5e308), 1.5e308), sqrt(0.5))
  expect_identical(slope(\(x) x$norm(), c(-Inf, 3)), c(-1, 0))
  expect_identical(slope(\(x) x$norm(3), c(0, 0)), c(0, 0))
  expect_identical(slope(\(x) x$std(), c(2, 2)), c(0, 0))
  expect_identical(slope(\(x) torch$atan2(1, x) + torch$atan2(x, 1), Inf), 0)
  expect_identical(slope(\(y) Inf^y, -1), 0)
})

test_that("no step of a gradient overflows where the gradient does not", {
  expect_identical(slope(\(x) log(exp(x)), c(-400, 400), 2), c(0, 0))
  expect_identical(slope(\(x) log(exp(x)), c(-7000, 7000), 2, torch$float128), c(0, 0))
  for (at in c(1e-200, 1e200)) {
    expect_equal(slope(\(x) log(1 / x), at) * at, -1)
    expect_equal(slope(\(x) log(x^-1), at) * at, -1)
    expect_equal(slope(\(x) log(x^-1.25), at) * at, -1.25)
  }
})

test_that("loops that read and write single elements give the gradient of the closed form", {
  n <- 12
  recurrences <- list(
    function(x, w) {
      for (i in 2:n) {
        x[i] <- x[i - 1] * 2 + w
      }
      x
    },
    function(x, w) {
      for (i in 2:n) {
        x[c(i, i)] <- x[c(i - 1, i - 1)] * 2 + w
      }
      x
    },
    function(x, w) {
      part <- x[1:n]
      for (i in 2:n) {
        part[i] <- part[i - 1] * 2 + w
      }
      x
    },
    function(x, w) {
      m <- torch$stack(list(x, x))
      for (i in 2:n) {
        m[2, i] <- m[2, i - 1] * 2 + w
      }
      m[2, ]
    }
  )
  powers <- 0:(n - 1)
  for (fill in recurrences) {
    for (create_graph in c(FALSE, TRUE)) {
      start <- leaf(rep(3, n))
      w <- leaf(2)
      grads <- torch$autograd$grad(fill(start * 1, w)$sum(), list(start, w), create_graph = create_graph)
      expect_same(grads[[1]], c(sum(2^powers), rep(0, n - 1)))
      expect_same(grads[[2]], sum(2^powers - 1))
    }
  }
})

test_that("a gradient that is seen on the way is not changed afterwards", {
  x <- leaf(matrix(1:4, 2))
  y <- x * 1
  row <- y[1, ]
  seen <- NULL
  row$register_hook(function(grad) {
    seen <<- grad
    NULL
  })
  z <- x * 1
  z[1, 1] <- row[2]
  seed <- torch$ones_like(x)
  grads <- torch$autograd$grad(list(z, z), list(z, x), list(seed, seed))
  expect_same(seen, c(0, 2))
  expect_same(seed, matrix(1, 2, 2))
  expect_same(grads[[1]], matrix(2, 2, 2))
  expect_same(grads[[2]], rbind(c(0, 4), 2))
})
