matrix_inputs <- list(
  s = matrix(c(4, 2, 2, 2, 5, 3, 2, 3, 6), 3, dimnames = list(letters[1:3], LETTERS[1:3])),
  g = matrix(c(2, 1, -3, 1, 5, 2, 7, 0, 1), 3),
  b = matrix(c(1, 2, 4, 8, 3, 5), 3, dimnames = list(NULL, c("u", "v"))),
  flat = matrix(c(1, 2, 2, 4), 2, dimnames = list(NULL, c("p", "q")))
)

test_that("solves and determinants have base R's names, errors and warnings", {
  expect_like_base(
    matrix_inputs,
    solve(s / 2),
    solve(g),
    solve(s, b),
    solve(s, 1:3),
    solve(g, c(a = 1, b = 2, c = 3)),
    solve(s, cbind(c(1, NA, 2), 1)),
    solve(4),
    solve(as.data.frame(s)),
    solve(flat),
    solve(b),
    solve(s, 1:2),
    solve(s, b[, 0]),
    solve(s[0, 0]),
    solve(matrix("a")),
    solve(diag(c(1, 2^-30)), tol = 1e-5),
    solve(s, LINPACK = TRUE),
    solve.default(qr(s), 1:3),
    det(g / 2),
    det(flat),
    det(b),
    det(s[0, 0]),
    det(s * NA),
    det(1:3),
    determinant(-s),
    determinant(g, FALSE),
    determinant(flat),
    determinant(s, NA),
    tolerance = 1e-14
  )
  error <- expect_error(in_quad(solve(matrix(0, 2, 2))))
  expect_identical(conditionCall(error), quote(solve.default(matrix(0, 2, 2))))
})

test_that("Cholesky factors and triangular solves follow base R", {
  expect_like_base(
    matrix_inputs,
    chol(s / 4),
    chol(4),
    chol(replace(s, 2, NA)),
    chol(s, pivot = TRUE),
    chol(unname(s), pivot = TRUE, tol = 3),
    chol(flat, pivot = TRUE),
    chol(flat),
    chol(-s),
    chol(b),
    chol(s * NA),
    chol(matrix("a")),
    chol2inv(chol(s)),
    chol2inv(s / 2, 2),
    chol2inv(2),
    chol2inv(s, 4),
    chol2inv(s * 0),
    backsolve(s / 2, b),
    backsolve(s, 1:3, transpose = TRUE),
    backsolve(s, b, 2, upper.tri = FALSE),
    backsolve(s, c(1, NA, 2) / 2),
    backsolve(s * 0, b),
    backsolve(s, 1:2),
    forwardsolve(g, b),
    tolerance = 1e-14
  )
})

test_that("eigenvectors and singular vectors have base R's layout and signs", {
  expect_like_base(
    matrix_inputs,
    eigen(s / 2),
    eigen(g, symmetric = TRUE),
    eigen(s, only.values = TRUE),
    eigen(2),
    eigen(b),
    eigen(s * NA),
    svd(b / 2),
    svd(t(b)),
    svd(g, 1, 2),
    svd(b, 3, 0),
    svd(b, 0, 0),
    svd(1:3),
    La.svd(b, 0),
    svd(b / 0),
    svd(b[0, ]),
    tolerance = 1e-13
  )
})

test_that("norms and estimates of the condition number are base R's", {
  set.seed(2)
  for (n in c(1, 2, 5, 9)) {
    expect_like_base(
      list(x = matrix(sample(1:99, n^2) * sample(c(-1, 1), n^2, TRUE), n)),
      sapply(c("O", "1", "i", "F", "E", "M", "2"), function(type) norm(x / 2, type)),
      c(norm(x), rcond(x), rcond(x, "I"), rcond(x, triangular = TRUE), rcond(rbind(x, 1))),
      c(kappa(x), kappa(x, exact = TRUE), kappa(x, norm = "I"), kappa(qr(x)), kappa(x, LINPACK = FALSE)),
      kappa(x / 2, method = "direct"),
      tolerance = 1e-11
    )
  }
  expect_like_base(matrix_inputs, norm(1:3), norm(s, "x"), norm(s * NA), norm(s[0, ]), rcond(flat), rcond(1:2))
})

test_that("factorizations keep their digits", {
  skip_if_not_installed("Rmpfr")
  a <- matrix(c(2, 1, 1, 2), 2)
  root <- function(x) sqrt(exactly(x))
  expect_quad_digits(in_quad(solve(a / 7)), exactly(c(2, -1, -1, 2)) * 7 / 3)
  expect_quad_digits(in_quad(solve(a, c(0.1, 0))), exactly(c(2, -1)) / 30)
  expect_quad_digits(in_quad(chol(a / 7)), root(c(4, 0, 1, 3)) / root(14))
  expect_quad_digits(in_quad(chol(a / 7, pivot = TRUE)), root(c(4, 0, 1, 3)) / root(14))
  expect_quad_digits(in_quad(chol2inv(chol(a))), exactly(c(2, -1, -1, 2)) / 3)
  expect_quad_digits(in_quad(backsolve(a * 7, 1:2)), exactly(0:1) / 7)
  expect_quad_digits(in_quad(det(a * 1e100 / 7)), exactly(10)^200 * 3 / 49)
  expect_quad_digits(in_quad(determinant(a / 7)$modulus), log(exactly(3) / 49))
  expect_quad_digits(in_quad(eigen(a / 7)$values), exactly(c(3, 1)) / 7)
  expect_quad_digits(in_quad(abs(eigen(a / 7)$vectors)), root(rep(0.5, 4)))
  expect_quad_digits(in_quad(svd(a / 7)$d), exactly(c(3, 1)) / 7)
  expect_quad_digits(in_quad(norm(a / 7, "F")), root(10) / 7)
  expect_quad_digits(in_quad(rcond(a / 7)), exactly(1) / 3)
})

test_that("numbers past the range of a double are numbers like any other", {
  skip_if_not_installed("Rmpfr")
  a <- matrix(c(2, 1, 1, 2), 2)
  for (power in c(-2000, 2000)) {
    unit <- exactly(2)^power
    expect_quad_digits(in_quad(solve(a * 2^power)), c(2, -1, -1, 2) / (3 * unit))
    expect_quad_digits(in_quad(backsolve(a * 2^power, 1:2)), 0:1 / unit)
    expect_quad_digits(in_quad(eigen(a * 2^power)$values), c(3, 1) * unit)
    expect_quad_digits(in_quad(svd(a * 2^power)$d), c(3, 1) * unit)
    expect_quad_digits(in_quad(qr.solve(a * 2^power, c(3, 3))), c(1, 1) / unit)
  }
})

test_that("solve() accepts what quad can resolve, unless a tolerance says otherwise", {
  hilbert <- in_quad(function(n) 1 / (outer(1:n, 1:n, "+") - 1))
  expect_equal(as.double(in_quad(solve(hilbert(14))[1, 1])), 196)
  expect_error(in_quad(solve(hilbert(14), tol = 1e-16)), "computationally singular")
  expect_error(in_quad(solve(hilbert(30))), "computationally singular")
})

test_that("a watched solve or factorization reports the digits that its condition costs", {
  a <- matrix(c(1, 1, 1, 1 + 2^-33), 2)
  for (code in expression(solve(a), solve(a, 1:2), chol(a), qr(a))) {
    losses <- run_in_quad(code, environment(), watch = TRUE)$losses
    expect_equal(losses$digits[losses$kind == "condition"], 10.5, tolerance = 0.05, label = deparse(code))
  }
  expect_identical(nrow(run_in_quad(quote(solve(diag(c(1, 1e-10)))), globalenv(), watch = TRUE)$losses), 0L)
})

test_that("a matrix that is not symmetric has its real eigenvalues and eigenvectors in quad", {
  expect_like_base(
    list(),
    eigen(matrix(1:4, 2)),
    eigen(matrix(c(0, 1, 4, 0), 2)),
    eigen(matrix(c(1, 0, 1, 1), 2)),
    eigen(matrix(c(2, 0, 1, 1, 3, 0, 5, 1, -7), 3), only.values = TRUE),
    eigen(matrix(0, 2, 2), symmetric = FALSE),
    eigen(matrix(3), symmetric = FALSE),
    tolerance = 1e-13
  )
  set.seed(4)
  basis <- matrix(sample(-9:9, 64, TRUE), 8)
  for (values in list(c(9, -8, 7, 5, -4, 3, 2, 1), c(5, 5, 3, 0, 0, 0, 0, 0))) {
    a <- in_quad(basis %*% (values / 7 * solve(basis)))
    found <- in_quad(eigen(a), strict = TRUE)
    expect_quad_digits(found$values, exactly(values) / 7, 30)
    expect_lt(in_quad(max(abs(a %*% found$vectors - found$vectors %*% diag(found$values)))), 1e-30)
  }
  expect_quad_digits(in_quad(eigen(matrix(c(2, 1e-40, 1e40, 2), 2))$values), exactly(c(3, 1)))
})

test_that("check_digits() does not vouch for digits that quad loses on an exact matrix", {
  frank <- function(n) (n + 1 - outer(1:n, 1:n, pmax)) * outer(1:n, 1:n, function(i, j) i <= j + 1)
  pascal <- outer(0:25, 0:25, function(i, j) choose(i + j, i))
  expect_honest <- function(checked, truth) {
    right <- pmin(pmax(as.double(-log10(Mod(checked$quad / truth - 1))), 0), 34)
    expect_lt(min(checked$quad_digits), min(right) + 1.5)
    expect_gt(min(checked$quad_digits), min(right) - 5)
  }
  # The eigenvalues come in reciprocal pairs, and the large ones are well conditioned.
  values <- check_digits(eigen(frank(26))$values[22:26])
  expect_honest(values, 1 / in_quad(eigen(frank(26))$values[5:1]))
  # Godunov's matrix has the eigenvalues 0, 1, 2 and 4, with either sign.
  godunov <- rbind(
    c(289, 2064, 336, 128, 80, 32, 16),
    c(1152, 30, 1312, 512, 288, 128, 32),
    c(-29, -2000, 756, 384, 1008, 224, 48),
    c(512, 128, 640, 0, 640, 512, 128),
    c(1053, 2256, -504, -384, -756, 800, 208),
    c(-287, -16, 1712, -128, 1968, -30, 2032),
    c(-2176, -287, -1565, -512, -541, -1152, -289)
  )
  values <- check_digits(eigen(godunov)$values[1:6])
  expect_honest(values, c(4, 4, 2, 2, 1, 1) * sign(values$quad))
  expect_honest(check_digits(det(t(frank(26)))), 1)
  expect_honest(check_digits(determinant(t(frank(26)), FALSE)$modulus[1]), 1)
  expect_honest(check_digits(exp(determinant(t(frank(26)))$modulus[1])), 1)
  expect_honest(check_digits(prod(svd(frank(26))$d)), 1)
  expect_honest(check_digits(solve(pascal)[26, 26]), 1)
  expect_honest(check_digits(abs(prod(diag(qr(t(frank(26)), tol = 0)$qr)))), 1)
  # Alternating binomial coefficients are orthogonal to these powers, so each coefficient of the fit is 1.
  powers <- outer(60:90, 0:7, "^")
  y <- rowSums(powers) + 1e6 * (-1)^(0:30) * choose(30, 0:30)
  fitted <- check_digits(lm.fit(powers, y)$coefficients)
  expect_lt(max(fitted$quad_digits + as.double(log10(abs(fitted$quad - 1)))), 1.5)
})

test_that("the run that rounds differently has the same results, and keeps exact ones exact", {
  a <- matrix(c(4, 2, 1, 2, 5, 3, 1, 3, 7), 3)
  calls <- alist(
    solve(a),
    solve(a + 1i, 1:3),
    det(a),
    determinant(a),
    chol(a),
    chol(a, pivot = TRUE),
    chol2inv(a),
    backsolve(a, 1:3),
    eigen(a),
    eigen(a * 1:3),
    svd(a),
    svd(a + 1i),
    fft(a),
    lm.fit(a[, 1:2], 1:3)[c("coefficients", "residuals", "effects")],
    qr(a),
    qr(a[1:2, ]),
    qr(a[, 1:2]),
    qr(a, LAPACK = TRUE),
    polyroot(1:4)
  )
  for (call in calls) {
    runs <- lapply(c(FALSE, TRUE), function(perturb) run_in_quad(call, environment(), perturb = perturb)$value)
    expect_true(in_quad(all.equal(unclass(runs[[1]]), unclass(runs[[2]]), tolerance = 1e-31)), label = deparse1(call))
  }
  expect_match(format(check_digits(det(matrix(c(1, 2, 2, 4), 2))))[1], "all 15 digits")
  expect_match(format(check_digits(solve(matrix(c(1, 0, 2, 1), 2))))[1], "all 15 digits")
})
