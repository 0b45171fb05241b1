# Base R on the same doubles is the reference.
as_base <- function(x) {
  if (is_tensor(x)) {
    values <- as.array(x)
    values <- replace(if (x$ndim < 2) c(values) else values, is.nan(values), NA)
    attributes(values) <- c(
      attributes(values),
      attributes(x)[c("logarithm", "pivot", "rank")[c("logarithm", "pivot", "rank") %in% names(attributes(x))]]
    )
    return(values)
  }
  if (is.list(x)) {
    structure(lapply(x, as_base), class = setdiff(oldClass(x), "quadtorch_qr"), useLAPACK = attr(x, "useLAPACK"))
  } else {
    x
  }
}

expect_as_base <- function(code, ...) {
  code <- substitute(code)
  inputs <- list(...)
  for (dtype in list(torch$float64, torch$float128)) {
    result <- expect_no_warning(eval(code, lapply(inputs, torch$tensor, dtype = dtype)))
    expect_equal(as_base(result), eval(code, inputs, baseenv()), tolerance = 1e-10, label = deparse1(code))
    for (part in Filter(is_tensor, if (is_tensor(result)) list(result) else result)) {
      expect_identical(part$dtype, dtype)
    }
  }
}

set.seed(1)
tall <- matrix(rnorm(28), 7)
square <- matrix(rnorm(16), 4)
positive <- crossprod(tall)
dependent <- cbind(tall[, 1], 2 * tall[, 1], tall[, 2], 0, tall[, 3])

test_that("Cholesky and triangular solves are base R's", {
  expect_as_base(chol(a), a = positive + lower.tri(positive))
  expect_as_base(chol(a, pivot = TRUE), a = positive)
  expect_as_base(chol2inv(chol(a)), a = positive)
  expect_as_base(chol2inv(a, 3), a = tall)
  expect_as_base(backsolve(a, b), a = square, b = square[, 1])
  expect_as_base(backsolve(a, b, k = 3, transpose = TRUE), a = square, b = tall)
  expect_as_base(forwardsolve(a, b), a = square, b = positive)
  expect_identical(backsolve(square, quad(1:4))$dtype, torch$float128)
  expect_warning(factor <- chol(quad(tcrossprod(1:3)), pivot = TRUE), class = "quadtorch_warning_rank")
  expect_equal(as_base(factor), structure(rbind(c(3, 2, 1), 0, 0), pivot = 3:1, rank = 1L))
})

test_that("determinants, spectra and diagonals are base R's", {
  expect_as_base(det(a), a = square)
  expect_as_base(determinant(a), a = square)
  expect_as_base(determinant(-a, logarithm = FALSE), a = positive[1:3, 1:3])
  expect_as_base(eigen(a, only.values = TRUE), a = positive)
  expect_as_base(abs(eigen(a, symmetric = TRUE)$vectors), a = square)
  expect_s3_class(eigen(quad(positive)), "eigen")
  expect_as_base(lapply(svd(a), abs), a = tall)
  expect_as_base(lapply(svd(a, nu = 0, nv = 2), abs), a = t(tall))
  expect_as_base(dim(svd(a, nu = 7)$u), a = tall)
  expect_as_base(svd(a, 0, 0), a = tall)
  expect_as_base(kappa(a, exact = TRUE), a = tall)
  expect_equal(kappa(quad(square), method = "direct")$item(), norm(square) * norm(solve(square)))
  expect_equal(kappa(quad(tall))$item(), norm(qr.R(qr(tall))) * norm(solve(qr.R(qr(tall)))))
  expect_as_base(diag(a), a = tall)
  expect_as_base(diag(a), a = c(1, 2, 3))
  expect_as_base(diag(a, 3, 2), a = 2.5)
  expect_as_base(diag(a), a = 2)
  expect_refused(det(torch$ones(2, 2, 2)), "shape", "one matrix")
  expect_refused(svd(quad(tall), nu = 8), "argument", "from 0 to 7")
})

test_that("qr() and its functions are base R's, signs and pivots included", {
  for (a in list(tall, square, t(tall), diag(3))) {
    expect_as_base(qr(a), a = a)
    expect_as_base(qr(a, LAPACK = TRUE), a = a)
    expect_as_base(list(qr.Q(qr(a), TRUE), qr.R(qr(a), TRUE), qr.Q(qr(a)), qr.R(qr(a))), a = a)
  }
  for (a in list(tall, dependent)) {
    expect_as_base(qr(a)[c("rank", "pivot")], a = a)
    expect_as_base(list(qr.coef(qr(a), y), qr.fitted(qr(a), y), qr.resid(qr(a), y), qr.X(qr(a))), a = a, y = sin(1:7))
  }
  expect_as_base(list(qr.qy(qr(a), a), qr.qty(qr(a), y), qr.solve(a, y), solve(qr(a), y)), a = tall, y = sin(1:7))
  expect_as_base(list(qr.solve(a), solve(qr(a)), qr.solve(t(b), y)), a = square, b = tall, y = sin(1:4))
  expect_refused(qr.solve(quad(dependent), 1:7), "singular", "rank is 3 of 5")
})

test_that("qr() keeps the columns that only quad can tell apart, and has gradients", {
  hilbert <- 1 / quad(outer(1:14, 1:14, "+") - 1)
  expect_identical(c(qr(hilbert)$rank, qr(hilbert$double())$rank), c(14L, base::qr(as.matrix(hilbert))$rank))
  expect_lt(relative_error(qr.solve(hilbert, hilbert$sum(1)), rep(1, 14)), 1e-13)
  expect_true(torch$autograd$gradcheck(function(a) qr.coef(qr(a), 1:7), list(quad(tall, requires_grad = TRUE))))
})

test_that("anything but a tensor goes to base R", {
  calls <- alist(
    diag(2),
    diag(nrow = 2),
    diag(1:2, 3),
    diag(square),
    det(square),
    eigen(square),
    eigen(positive, TRUE, TRUE),
    svd(tall),
    svd(tall, nv = 0),
    chol2inv(chol(positive)),
    backsolve(square, 1:4),
    forwardsolve(square, 1:4),
    qr.solve(square),
    qr.solve(tall, 1:7),
    qr.Q(qr(tall), Dvec = 1:4),
    qr.X(qr(tall)),
    qr.fitted(qr(tall), 1:7),
    qr.coef(qr(tall), 1:7)
  )
  inputs <- list(tall = tall, square = square, positive = positive)
  for (call in calls) {
    expect_identical(eval(call), eval(call, inputs, baseenv()))
  }
})

test_that("objects of the Matrix package reach its functions, which quadtorch masks", {
  skip_on_cran()
  skip_if_not_installed("Matrix")
  results <- in_new_process(function() {
    work <- quote({
      dense <- Matrix::Matrix(c(2, 1, 1, 3), 2)
      sparse <- qr(Matrix::sparseMatrix(c(1, 2, 3, 3), c(1, 2, 1, 2), x = 1:4 + 0))
      parts <- list(qr.Q(sparse), qr.coef(sparse, 1:3 + 0), qr.fitted(sparse, 1:3 + 0), qr.qty(sparse, 1:3 + 0))
      c(parts, list(diag(dense), det(dense), chol2inv(chol(dense)), svd(dense)$d, eigen(dense)$values))
    })
    library(Matrix)
    before <- eval(work, globalenv())
    library(quadtorch)
    list(before = lapply(before, as.matrix), after = lapply(eval(work, globalenv()), as.matrix))
  })
  expect_identical(results$after, results$before)
})

test_that("tensors reach our functions when Matrix is attached later, and masks them", {
  skip_on_cran()
  skip_if_not_installed("Matrix")
  results <- in_new_process(function() {
    work <- quote({
      a <- quad(matrix(c(2, 1, 1, 3), 2))
      parts <- list(qr.Q(qr(a)), qr.R(qr(a), TRUE), qr.coef(qr(a), 1:2), qr.fitted(qr(a), 1:2), qr.resid(qr(a), 1:2))
      c(parts, list(diag(a), diag(a[1, ]), diag(torch$nn$Parameter(a[1, 1]), 2, 3), det(a), chol2inv(chol(a))))
    })
    library(quadtorch)
    before <- eval(work, globalenv())
    library(Matrix)
    list(before = lapply(before, as.numeric), after = lapply(eval(work, globalenv()), as.numeric))
  })
  expect_identical(results$after, results$before)
})
