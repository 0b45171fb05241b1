test_that("the generics and the masked functions do for a quadruple what they do inside in_quad()", {
  a <- quadruple(matrix(c(4, 1, 1, 3), 2, dimnames = list(c("u", "v"), c("u", "v")))) / 7
  b <- quadruple(c("1/3", "1/7"))
  plain <- matrix(c(2, 0, 1, 3), 2)
  text <- function(x) rapply(list(x), function(part) quad_text(part, "shortest"), c("quadruple", "integer"))
  for (code in expression(
    solve(a),
    solve(a, b),
    solve(qr(a), b),
    chol(a, pivot = TRUE),
    determinant(a, logarithm = FALSE)$sign,
    kappa(a),
    kappa(qr(a)),
    scale(a),
    rowsum(a, c(1, 1)),
    median(b),
    quantile(b, 0.3),
    weighted.mean(b, 1:2),
    diffinv(b),
    det(a),
    diag(a),
    diag(b, 2),
    eigen(a),
    svd(a, nv = 1),
    chol2inv(a),
    backsolve(plain, b),
    forwardsolve(a, 1:2),
    qr.coef(qr(a), 1:2),
    qr.qy(qr(a), b),
    qr.R(qr(a)),
    qr.X(qr(a)),
    qr.solve(a),
    qr.solve(plain, b),
    a %**% b
  )) {
    flag("dropped", FALSE)
    outside <- expect_silent(eval(code))
    expect_false(flag("dropped"), label = deparse(code))
    inside <- eval(call("in_quad", code, strict = TRUE))
    expect_gt(length(text(outside)), 0)
    expect_identical(text(outside), text(inside), label = deparse(code))
  }
  expect_true(isSymmetric(a))
  expect_false(isSymmetric(a + matrix(c(0, 1e-25, 0, 0), 2)))
})

test_that("a product of quadruples is a quadruple, and one with a tensor is a tensor", {
  a <- quadruple(matrix(1:4, 2, dimnames = list(c("u", "v"), NULL))) / 8
  expect_identical(nearest_doubles(a %**% 1:2), structure(cbind(c(u = 7, v = 10) / 8), class = "quadruple"))
  expect_same(a %**% quad(1:2), quad(c(7, 10) / 8))
  expect_error(a %**% 1:3, "non-conformable")
  if (getRversion() >= "4.4.0") {
    expect_true(all(crossprod(a / 7) == t(a / 7) %*% (a / 7)))
    expect_s3_class(1:2 %*% a, "quadruple")
    expect_same(a %*% quad(1:2), quad(c(7, 10) / 8))
  }
})
