test_that("products take vectors, matrices and their names as base R does", {
  set.seed(1)
  shapes <- list(0, 1, 2, 3, c(1, 1), c(1, 3), c(3, 1), c(2, 3), c(3, 2), c(3, 3), c(0, 3), c(3, 0), c(1, 1, 3))
  operand <- function(shape) {
    x <- sample(-9:9, prod(shape), TRUE) / 4
    names <- lapply(shape, function(n) if (n > 0 && runif(1) < 0.6) sample(letters, n))
    if (runif(1) < 0.3) {
      names(names) <- sample(LETTERS, length(shape))
    }
    if (length(shape) == 1 && runif(1) < 0.7) setNames(x, names[[1]]) else array(x, shape, names)
  }
  for (left in shapes) {
    for (right in sample(shapes, 6)) {
      expect_like_base(list(x = operand(left), y = operand(right)), x %*% y, crossprod(x, y), tcrossprod(x, y))
    }
    expect_like_base(list(x = operand(left)), crossprod(x), tcrossprod(x))
  }
})

test_that("products give doubles for any numbers, keep NA apart from NaN, and refuse the rest", {
  expect_like_base(
    list(a = matrix(1:4, 2), gaps = matrix(c(NA, 1, 2, 3), 2), wild = matrix(c(NaN, 1, 0, Inf), 2)),
    a %*% a,
    (a > 1) %*% a,
    (gaps / 2) %*% a,
    wild %*% a,
    c(NA, 1L) %*% a,
    a %*% NULL,
    a %*% "1",
    a %*% data.frame(1:2),
    crossprod(table(1:2, 1:2)),
    outer(c(a = 0.5, b = 2), 1:3),
    kronecker(a / 2, a)
  )
  error <- expect_error(in_quad(matrix(1:4, 2) %*% 1:3))
  expect_identical(conditionCall(error), quote(matrix(1:4, 2) %*% 1:3))
})

test_that("products of the Matrix package are named as having stayed in double", {
  skip_if_not_installed("Matrix")
  a <- Matrix::Matrix(c(1, 2, 3, 5), 2)
  result <- run_in_quad(quote(a %*% a), environment())
  expect_identical(result$value, a %*% a)
  expect_true("%*%" %in% result$in_double)
})

test_that("sums over margins and groups follow base R", {
  x <- matrix(c(1, NA, 3, 4.5, 5, NaN, 7, 8, Inf, 1, 2, 3), 3, dimnames = list(letters[1:3], LETTERS[1:4]))
  cube <- array(1:24 / 8, 2:4, list(a = 1:2, b = NULL, c = letters[1:4]))
  frame <- data.frame(u = c(0.5, 1.5, NA), v = 1:3)
  expect_like_base(
    list(x = x, cube = cube, frame = frame),
    rowSums(x / 2),
    colSums(x, na.rm = TRUE),
    rowMeans(x),
    colMeans(x, TRUE),
    colMeans(matrix(NA, 2, 2), TRUE),
    rowSums(x > 2),
    rowSums(cube, dims = 2),
    colMeans(cube),
    colSums(cube, dims = 2),
    rowMeans(frame),
    rowSums(x[, 0]),
    colMeans(x[0, ]),
    rowSums(1:3),
    rowSums(cube, dims = 3),
    colSums(matrix("a")),
    .rowSums(cube, 6, 4),
    .colMeans(cube, 2, 3),
    .colSums(cube, 20, 3),
    rowsum(x / 2, c("b", "a", "b")),
    rowsum(x, c(2, 1, 2) / 4, reorder = FALSE, na.rm = TRUE),
    rowsum(c(1, 2, 4) / 2, c(NA, 1, 1) / 2),
    rowsum(1:3, factor(c("z", "y", "z"), c("z", "y"))),
    rowsum(frame, c(3, 1, 3) / 2),
    rowsum(x[0, ], integer()),
    rowsum(x, 1:2)
  )
})

test_that("products, sums and the functions built on them keep 33 digits", {
  skip_if_not_installed("Rmpfr")
  m <- matrix(c(3, 1, 4, 1, 5, 9), 3)
  expect_quad_digits(in_quad(crossprod(m / 7, m / 3)), exactly(c(crossprod(m))) / 21)
  expect_quad_digits(in_quad((m / 7) %*% c(0.1, 0.2)), exactly(c(m %*% 1:2)) / 70)
  expect_quad_digits(in_quad(rowSums(m / 7)), exactly(rowSums(m)) / 7)
  expect_quad_digits(in_quad(colMeans(matrix(c(1L, 1L, 2L)))), exactly(4) / 3)
  expect_quad_digits(in_quad(rowsum(m / 7, c(1, 2, 1))), exactly(c(7, 1, 10, 5)) / 7)
  expect_quad_digits(in_quad(outer(1:3 / 7, 1:2)), exactly(c(outer(1:3, 1:2))) / 7)
  expect_quad_digits(in_quad(kronecker(m / 7, m)), exactly(c(kronecker(m, m))) / 7)
  expect_quad_digits(in_quad(prop.table(m, 2)), exactly(c(m)) / rep(c(8, 15), each = 3))
  expect_quad_digits(in_quad(sweep(m, 2, c(3, 7), "/")), exactly(c(m)) / rep(c(3, 7), each = 3))
  expect_quad_digits(in_quad(scale(m[, 1] / 7)), exactly(c(1, -5, 4)) / sqrt(exactly(21)))
  expect_identical(in_quad(nrow(rowsum(1:2, 1 + c(0, 1e-30)))), 2L)
})
