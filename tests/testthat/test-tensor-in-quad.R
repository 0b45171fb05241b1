# Every number of `x` is `expected` to 32 digits.
expect_all_digits <- function(x, expected, label = NULL) {
  expect_lt(max(abs(quad(x) / quad(expected) - 1))$item(), 1e-32, label = label)
}

test_that("inside in_quad(), a quad tensor keeps its digits on every way back to R", {
  a <- quad(matrix(1, 2, 2)) / 3
  routes <- alist(
    as.matrix(a),
    as.array(a),
    as.vector(a),
    as.numeric(a),
    Re(as.complex(a * (1 + 1i))),
    as.data.frame(a)[[2]],
    a$numpy(),
    a[1, 1]$item(),
    unlist(a$tolist()),
    matrix(a, 1),
    array(a),
    data.frame(a)[[1]],
    apply(a, 1, mean),
    kronecker(a, 1),
    rowMeans(a),
    norm(a, "M"),
    norm(a, "2") / 2,
    rcond(a + diag(2) / 3)
  )
  for (route in routes) {
    result <- expect_silent(eval(call("in_quad", route, strict = TRUE)))
    expect_s3_class(result, "quadruple")
    expect_all_digits(result, quad(1) / 3, deparse1(route))
  }
  b <- quad(array(1:12, c(2, 3, 2)))
  for (route in alist(as.array(b), b$tolist(), b[, 1, 1]$numpy(), as.matrix(b[, 1, 1]), as.vector(b, "integer"))) {
    expect_identical(doubled(eval(call("in_quad", route))), eval(route), label = deparse1(route))
  }
  expect_error(in_quad(a$item()), class = "quadtorch_error")
})

test_that("rounded numbers from a narrower tensor are named", {
  a <- torch$tensor(matrix(1, 2, 2)) / 3
  for (route in alist(as.matrix(a), as.numeric(a), a[1, 1]$item(), a$tolist(), quadruple(a), norm(a))) {
    expect_warning(eval(call("in_quad", route)), "float64", class = "quadtorch_warning_in_double")
  }
  expect_silent(in_quad(c(as.numeric(torch$ones(2)), torch$tensor(3L)$item(), in_double(as.numeric(a)))))
})

test_that("torch$linalg takes R's matrices as quads inside in_quad()", {
  turn <- matrix(c(0, 1, -1, 0), 2)
  expect_all_digits(in_quad(as.matrix(torch$linalg$matrix_exp(turn))[, 1]), rbind(cos(quad(1)), sin(quad(1)))[, 1])
  expect_identical(in_quad(torch$linalg$schur(A = turn + 0i)$T$dtype), torch$complex256)
  expect_identical(in_quad(torch$linalg$multi_dot(list(turn, turn))$dtype), torch$float128)
  expect_identical(in_quad(torch$linalg$solve(turn, torch$ones(2, dtype = torch$float64))$dtype), torch$float64)
  expect_error(in_quad(torch$linalg$matrix_exp(matrix(0, 2, 3))), "matrix_exp", class = "quadtorch_error_shape")
})

test_that("R's linear algebra on tensors is the same inside in_quad()", {
  a <- quad(matrix(c(4, 1, 2, 5), 2)) / 3
  calls <- alist(
    eigen(a)$vectors,
    eigen(a, only.values = TRUE)$values,
    svd(a, nv = 0)$d,
    det(a),
    diag(a),
    diag(a[, 1], 3),
    backsolve(a, 1:2),
    backsolve(diag(2), a),
    forwardsolve(a, 1:2),
    chol2inv(a),
    qr.Q(qr(a)),
    qr.solve(a),
    qr.coef(qr(a), 1:2)
  )
  for (call in calls) {
    expect_true(torch$equal(expect_silent(eval(call("in_quad", call))), eval(call)), label = deparse1(call))
  }
  expect_true(torch$equal(in_quad(crossprod(a) %*% a), t(a) %**% a %**% a))
})

test_that("check_digits() measures the error of a function of torch$linalg", {
  # Moler and Van Loan's example, whose eigenvalues are -1 and -17.
  a <- matrix(c(-49, -64, 24, 31), 2)
  truth <- quad(c(-2, -4, 1.5, 3)) * exp(quad(-1)) + quad(c(3, 4, -1.5, -2)) * exp(quad(-17))
  checked <- check_digits(as.numeric(torch$linalg$matrix_exp(a)))
  expect_equal(checked$digits, pmin(as.numeric(-log10(abs(checked$double / truth - 1))), digits_in_double))
  expect_lt(min(checked$digits), 15.5)
})
