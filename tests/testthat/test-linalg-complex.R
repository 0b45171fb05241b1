# The op records compare small complex matrices with PyTorch. These are large, hard or at the ends of the range.
linalg <- torch$linalg
precisions <- list(torch$complex64, torch$complex128, torch$complex256)

complex_matrix <- function(rows, columns) matrix(rnorm(rows * columns) + 1i * rnorm(rows * columns), rows)

# Within a multiple of the dtype's epsilon, against the largest entry.
expect_near <- function(actual, expected, epsilons) {
  error <- as.numeric(relative_error(actual, expected) / torch$finfo(actual$dtype)$eps)
  expect_lte(error, epsilons, label = paste("The error of", deparse1(substitute(actual)), "in", format(actual$dtype)))
}

expect_unitary <- function(q) expect_near(q$mH %**% q, torch$eye(ncol(q)), 60)

test_that("each part of a quad product has MPFR's bits, by every route and in every layout", {
  skip_if_not_installed("Rmpfr")
  set.seed(1)
  on.exit(native("set_quad_route", route = "automatic"))
  spread <- function(shape) torch$complex(scattered_quads(shape, -300:300), scattered_quads(shape, -300:300))
  square <- random_complex(4, 4)
  cases <- list(list(spread(c(3, 20)), spread(c(20, 5))), list(square, solve(square)))
  for (case in cases) {
    a <- case[[1]]
    b <- case[[2]]
    rows <- lapply(seq_len(nrow(a)), function(i) to_mpfr(torch$cat(list(a[i, ]$real, a[i, ]$imag)), 2000))
    part <- function(top, bottom) {
      columns <- lapply(seq_len(ncol(b)), function(j) to_mpfr(torch$cat(list(top[, j], bottom[, j])), 2000))
      exact <- do.call(c, unlist(lapply(rows, function(x) lapply(columns, function(y) sum(x * y))), recursive = FALSE))
      quad(Rmpfr::formatMpfr(round_to_quad(exact), digits = 40))$view(nrow(a), ncol(b))
    }
    expected <- torch$complex(part(b$real, -b$imag), part(b$imag, b$real))
    for (route in c("automatic", "exact", "window", "residues")) {
      native("set_quad_route", route = route)
      expect_same(a %**% b, expected)
      expect_same(t(t(b) %**% t(a)), expected)
      expect_same(a %**% b[, 2], expected[, 2])
      expect_same(a[2, ] %**% b, expected[2, ])
    }
  }
})

test_that("addmm() rounds a complex quad sum once", {
  a <- torch$complex(1 + quad(2)^-100, 1)$view(1, 1)
  start <- torch$complex(quad(2)^-99, 2 + quad(2)^-99)
  expect_same(torch$addmm(start, a, a, beta = -1), torch$complex(quad(2)^-200, 0)$view(1, 1))
  expect_same(torch$addmm(a, a, a, beta = 0, alpha = 1i), 1i * a %**% a)
})

test_that("products of every shape and layout are base R's", {
  set.seed(2)
  layouts <- list(
    function(x) x$contiguous(),
    function(x) t(t(x)$contiguous()),
    function(x) torch$stack(list(x, x), -1)$select(-1, 0)
  )
  for (sizes in list(c(70, 300, 90), c(1, 200, 50), c(50, 200, 1), c(1, 3000, 1), c(40, 1, 30), c(2, 2, 2))) {
    a <- complex_matrix(sizes[1], sizes[2])
    b <- complex_matrix(sizes[2], sizes[3])
    for (dtype in precisions[1:2]) {
      for (left in layouts) {
        for (right in layouts) {
          product <- left(torch$tensor(a, dtype = dtype)) %**% right(torch$tensor(b, dtype = dtype))
          expect_near(product, a %*% b, 60)
        }
      }
    }
  }
  expect_near(torch$tensor(Re(a)) %**% torch$tensor(b), Re(a) %*% b, 4)
  narrow <- torch$tensor(a)$cfloat()
  expect_near(with(torch$autocast("cpu"), narrow %**% narrow$real), a %*% Re(a), 4)
  expect_refused(torch$tensor(a) %**% torch$tensor(b)$cfloat(), "dtype", "complex128 and complex64")
})

test_that("large factorizations rebuild their matrices, in each precision", {
  set.seed(3)
  n <- 140
  for (dtype in precisions) {
    a <- random_complex(n, n, dtype = dtype)
    x <- random_complex(n, 70, dtype = dtype)
    f <- linalg$lu(a)
    expect_near(f$P %**% f$L %**% f$U, a, 100)
    expect_near(a %**% linalg$solve(a, a %**% x), a %**% x, 100)
    expect_near(linalg$solve(a, t(x) %**% a, left = FALSE) %**% a, t(x) %**% a, 100)
    expect_near(linalg$inv(a) %**% a, torch$eye(n), 2000)
    expect_near(linalg$slogdet(a)$logabsdet, sum(log(linalg$svdvals(a))), 100)

    hermitian <- a + a$mH
    e <- linalg$eigh(hermitian)
    expect_near((e$eigenvectors * e$eigenvalues) %**% e$eigenvectors$mH, hermitian, 100)
    expect_unitary(e$eigenvectors)
    for (each in list(a[, 1:120], x, t(x))) {
      f <- linalg$qr(each)
      expect_near(f$Q %**% f$R, each, 60)
      expect_unitary(f$Q)
      expect_true(as.logical(all(f$R$diagonal()$imag == 0)))
      f <- linalg$svd(each, full_matrices = FALSE)
      expect_near((f$U * f$S) %**% f$Vh, each, 100)
      expect_unitary(f$U)
      expect_unitary(f$Vh$mH)
    }
    expect_near(linalg$lstsq(x, x %**% a[1:70, 1:3])$solution, a[1:70, 1:3], 100)
  }
})

test_that("complex quad LU, Cholesky and substitution round each entry once, whatever the threads", {
  set.seed(4)
  n <- 270
  phases <- torch$polar(torch$ones(n, dtype = torch$float128), random_quads(n))
  kernel <- exp(-quad(outer(1:n, 1:n, "-"))^2 / 400) * torch$outer(phases, Conj(phases)) + quad("1e-20") * torch$eye(n)
  a <- (kernel + kernel$mH) / 2
  expect_rounded_once <- function(a, left, right, last) {
    bound <- 1.001 * 2^-113 * last + 2^-127 * (abs(left) %**% abs(right))
    expect_true(as.logical(all(abs(torch$addmm(a, left, right, alpha = -1)) <= bound)))
  }
  l <- linalg$cholesky(a)
  last <- abs(l * l$diagonal())
  expect_rounded_once(a, l, l$mH, last + t(last))
  x <- linalg$solve_triangular(l * 1i, a, upper = FALSE)
  expect_rounded_once(a, l * 1i, x, abs(x * l$diagonal()$unsqueeze(1)))
  f <- linalg$lu(a)
  expect_rounded_once(t(f$P) %**% a, f$L, f$U, abs(f$L$tril(-1) * f$U$diagonal() + f$U))
  on.exit(torch$set_num_threads(2))
  torch$set_num_threads(1)
  expect_true(torch$equal(linalg$lu(a)$U, f$U))
})

test_that("a Fourier matrix and a Hermitian chain have their closed forms in quad", {
  n <- 64
  turns <- function(k) torch$polar(torch$ones_like(quad(k)), 2 * quad("pi") * quad(k %% n) / n)
  fourier <- turns(outer(0:(n - 1), 0:(n - 1)))
  expect_near(solve(fourier), Conj(fourier) / n, 100)
  expect_near(linalg$svdvals(fourier), rep(8, n), 30)
  expect_near(abs(det(fourier)), 8^n, 200)
  expect_near(linalg$matrix_power(fourier, 4), torch$eye(n) * n^2, 30)
  chain <- torch$diag(turns(1:(n - 1)), -1)
  expect_near(linalg$eigvalsh(chain), -2 * cos(quad("pi") * (1:n) / (n + 1)), 30)
  pauli <- quad(matrix(c(0, 1i, -1i, 0), 2))
  expect_near(linalg$matrix_exp(3i * pauli), cos(quad(3)) * torch$eye(2) + 1i * sin(quad(3)) * pauli, 30)
})

test_that("the scale of a complex matrix costs no accuracy", {
  set.seed(5)
  for (dtype in precisions) {
    a <- random_complex(9, 9, dtype = dtype)
    limit <- as.numeric(floor(log2(quad(torch$finfo(dtype)$max))))
    power <- function(k) (quad(2)^k)$to(a$real$dtype)
    rows <- power(round(runif(9, -0.45, 0.45) * limit))
    columns <- power(round(runif(9, -0.45, 0.45) * limit))
    expect_near(solve(a * torch$outer(rows, columns)) * torch$outer(columns, rows), solve(a), 1000)
    for (scale in list(power(limit - 6), power(30 - limit))) {
      scaled <- a * scale
      expect_near(linalg$solve(scaled, scaled[, 1]), c(1, rep(0, 8)), 1000)
      expect_near(linalg$svdvals(scaled) / scale, linalg$svdvals(a), 30)
      expect_near(linalg$eigvalsh(scaled) / scale, linalg$eigvalsh(a), 30)
      expect_near(linalg$qr(scaled)$R / scale, linalg$qr(a)$R, 30)
      expect_near(linalg$lu(scaled)$L, linalg$lu(a)$L, 30)
      expect_near(linalg$pinv(scaled) * scale, solve(a), 1000)
      expect_near(linalg$slogdet(scaled)$sign, linalg$slogdet(a)$sign, 30)
      expect_near(linalg$cond(scaled, "fro"), linalg$cond(a, "fro"), 1000)
    }
  }
  # The modulus of the first pivot is past the range of doubles, and that of the second is far under the normal one.
  for (pivot in c(1.5e308 + 1.5e308i, 2^-1074 * (3 + 7i))) {
    expect_near(linalg$solve_triangular(torch$tensor(matrix(pivot)), matrix(pivot * 1i), upper = TRUE), 1i, 1)
    expect_near(linalg$lu(torch$tensor(matrix(pivot * c(1, 1i))))$L, matrix(c(1, 1i)), 1)
  }
  blocks <- torch$tensor(diag(c(1000 + 1i, 1i)))
  expect_near(linalg$matrix_exp(blocks)[2, ], c(0, exp(1i)), 2000)
  expect_same(linalg$matrix_power(blocks, 200)[2, ] == c(0, 1), c(TRUE, TRUE))
})

test_that("a complex matrix that is singular, nearly so or not finite is refused by its cause", {
  set.seed(6)
  whole <- round(100 * complex_matrix(12, 11))
  # Its real and imaginary parts are each regular.
  dependent <- whole %*% round(3 * complex_matrix(11, 12))
  hilbert <- (1 + 2i) / (outer(1:14, 1:14, "+") - 1)
  for (dtype in precisions) {
    a <- torch$tensor(dependent, dtype = dtype)
    expect_refused(linalg$inv(a), "singular", "is singular")
    expect_true(as.logical(det(a) == 0))
    expect_same(linalg$matrix_rank(a), 11L)
    expect_near(linalg$lstsq(a, a)$solution, linalg$pinv(a) %**% a, 5000)
    expect_refused(linalg$cholesky(torch$tensor(matrix(c(1, 2i, -2i, 1), 2), dtype = dtype)), "singular", "order 2")
    a[3, 2] <- complex(real = 1, imaginary = NaN)
    for (name in c("inv", "det", "lu", "qr", "eigh", "svd", "pinv", "matrix_exp")) {
      expect_refused(linalg[[name]](a), "value", "row 3, column 2")
    }
    b <- torch$tensor(cbind(c(1, Inf, 1i), c(1, 2, 3i)), dtype = dtype)
    x <- linalg$solve(torch$tensor(dependent[1:3, 1:3], dtype = dtype), b)
    expect_identical(as.array(x$isfinite()), cbind(rep(FALSE, 3), TRUE))
  }
  expect_refused(linalg$pinv(hilbert, rtol = 1i), "argument", "must be real")
  expect_refused(solve(torch$tensor(hilbert)), "singular", "computationally singular in complex128")
  expect_near(solve(quad(hilbert)) %**% quad(hilbert), torch$eye(14), 1e19)
})

test_that("a complex matrix whose factors grow is solved stably", {
  set.seed(7)
  n <- 130
  growing <- diag(n) - lower.tri(diag(n))
  growing[, n] <- 1
  growing <- growing * rep(1i^(1:n), each = n)
  for (dtype in precisions) {
    a <- torch$tensor(growing, dtype = dtype)
    x <- random_complex(n, dtype = dtype)
    expect_near(linalg$solve(a, a %**% x), x, 1000)
  }
})

test_that("gradients hold for results that depend on a phase, and at a singular matrix", {
  set.seed(8)
  for (call in alist(
    torch$linalg$eigh(gram(square))$eigenvectors,
    torch$linalg$svd(square),
    torch$linalg$svd(cube, full_matrices = FALSE),
    torch$linalg$svd(x$t(), full_matrices = FALSE),
    torch$linalg$lstsq(rank_two(x, y), w, rcond = 1e-20)$solution
  )) {
    expect_length(check_differences(call, dtype = "complex256"), 0)
  }
  # The determinant is a d - b c.
  a <- leaf(matrix(c(1, 1i, 2i, -2), 2), torch$complex256)
  slope <- torch$autograd$grad(Re(det(a)), a, create_graph = TRUE)[[1]]
  expect_near(slope, Conj(matrix(c(-2, -2i, -1i, 1), 2)), 10)
  expect_near(torch$autograd$grad(Im(slope[1, 1]), a)[[1]], matrix(c(0, 0, 0, -1i), 2), 10)
})

test_that("base R's functions give what they give for a complex matrix", {
  set.seed(9)
  z <- complex_matrix(6, 4)
  y <- complex_matrix(6, 2)
  a <- torch$tensor(z)
  hermitian <- Conj(t(z)) %*% z
  h <- torch$tensor(hermitian)
  expect_near(solve(a[1:4, ], y[1:4, ]), solve(z[1:4, ], y[1:4, ]), 200)
  expect_near(solve(torch$eye(2, dtype = torch$int64), c(1i, 2)), c(1i, 2), 0)
  expect_near(matrix_product("crossprod", a, a), crossprod(z), 20)
  expect_near(eigen(h)$values, eigen(hermitian)$values, 30)
  expect_near(abs(eigen(h)$vectors), abs(eigen(hermitian)$vectors), 200)
  parts <- svd(a)
  expect_near(parts$d, svd(z)$d, 30)
  expect_near((parts$u * parts$d) %**% parts$v$mH, z, 30)
  expect_near(kappa(a, exact = TRUE), kappa(z, exact = TRUE), 100)
  expect_near(det(a[1:4, ]), prod(eigen(z[1:4, ])$values), 200)
  expect_near(with(determinant(a[1:4, ]), sign * exp(modulus)), det(a[1:4, ]), 30)
  expect_near(chol(h)$mH %**% chol(h), hermitian, 30)
  expect_near(chol2inv(chol(h)), solve(hermitian), 200)
  pivoted <- chol(h, pivot = TRUE)
  expect_near(pivoted$mH %**% pivoted, hermitian[attr(pivoted, "pivot"), attr(pivoted, "pivot")], 30)
  expect_near(backsolve(h, y[1:4, ], transpose = TRUE), solve(t(hermitian * upper.tri(hermitian, TRUE)), y[1:4, ]), 50)

  ours <- qr(a)
  theirs <- qr(z)
  expect_identical(ours[c("rank", "pivot")], theirs[c("rank", "pivot")])
  expect_near(ours$qr, theirs$qr, 50)
  expect_near(ours$qraux, theirs$qraux, 50)
  expect_near(qr.Q(ours, complete = TRUE), qr.Q(theirs, complete = TRUE), 50)
  for (f in list(qr.qy, qr.qty, qr.coef)) {
    expect_near(f(ours, y), f(theirs, y), 100)
  }
  expect_near(qr.resid(ours, y), y - z %*% qr.coef(theirs, y), 100)
  expect_near(qr.coef(qr(a$real), y), qr.coef(qr(Re(z) + 0i), y), 100)
  expect_identical(qr(a[, c(1, 2, 1)], LAPACK = FALSE)$rank, 2L)
  expect_refused(qr.solve(a[, c(1, 2, 1)], y), "singular", "rank is 2 of 3")
})

test_that("solve_report() bounds the error of a complex solution", {
  n <- 8
  # Whole entries make the right-hand side exact.
  a <- 360360 / (outer(1:n, 1:n, "+") - 1) * outer(1i^(1:n), 1:n + 1i)
  a <- round(a)
  x <- 1:n - 2i
  report <- solve_report(a, c(a %*% x))
  expect_identical(report$solution$dtype, torch$complex128)
  expect_true(as.logical(all(abs(report$solution - x) <= report$error_bound)))
  expect_gt(report$digits_if_exact, 15)
  expect_true(report$digits > 3 && report$digits < 9)
  expect_same(solve_report(diag(2), c(1, 1i))$solution, c(1, 1i))
  expect_warning(narrow <- solve_report(torch$tensor(a)$cfloat(), c(a %*% x)), "Build `a` and `b` in complex128")
  expect_identical(narrow$dtype_needed, torch$complex128)
})
