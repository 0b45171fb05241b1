# Quad matrices large enough to be halved, whose updates go to residues or to the window dot as their entries decide.
linalg <- torch$linalg

positive_definite <- function(n) {
  dense <- random_quads(n, n)
  dense <- dense %**% t(dense)
  scales <- quad(2)^sample(-300:300, n, replace = TRUE)
  jitter <- torch$eye(n, dtype = torch$float128)
  list(
    dense = dense,
    scaled = dense * torch$outer(scales, scales),
    graded = dense * quad(2)^-outer(1:n %/% 3, 1:n %/% 3, "+"),
    hilbert = 1 / quad(outer(1:n, 1:n, "+") - 1) + 1e-26 * jitter,
    kernel = exp(-quad(outer(1:n, 1:n, "-"))^2 / 400) + 1e-20 * jitter
  )
}

# An entry that is rounded once leaves a residual of half an ulp of its own term, `last`, besides the error of the
# window dot. Rounding a partial sum would leave half an ulp of that. addmm() gives the residual exactly.
expect_rounded_once <- function(a, left, right, last, label) {
  residual <- abs(torch$addmm(a, left, right, alpha = -1))
  bound <- 1.001 * 2^-113 * abs(last) + 2^-128 * (abs(left) %**% abs(right))
  expect_true(as.logical(all(residual <= bound)), label = label)
}

test_that("LU, Cholesky and substitution round each entry once, at any scale and under heavy cancellation", {
  set.seed(1)
  matrices <- positive_definite(270)
  for (name in names(matrices)) {
    a <- matrices[[name]]
    l <- linalg$cholesky(a)
    # A diagonal entry is squared, which doubles its error.
    last <- l * l$diagonal()
    expect_rounded_once(a, l, t(l), last + t(last), paste("Cholesky of", name))
    x <- linalg$solve_triangular(t(l), a, upper = TRUE)
    expect_rounded_once(a, t(l), x, x * l$diagonal()$unsqueeze(1), paste("substitution with", name))
    f <- linalg$lu(a)
    expect_rounded_once(t(f$P) %**% a, f$L, f$U, f$L$tril(-1) * f$U$diagonal() + f$U, paste("LU of", name))
  }
})

test_that("a large inverse matches its closed form, whatever the scales and order of its rows", {
  set.seed(2)
  n <- 300
  # By Sherman and Morrison, the inverse of I + u v' is I - u v' / (1 + v'u). These products are exact.
  u <- quad(sample(2^40, n)) / 2^44
  v <- quad(sample(2^40, n)) / 2^44
  a <- torch$eye(n) + torch$outer(u, v)
  expected <- torch$eye(n) - torch$outer(u, v) / (1 + sum(u * v))
  order <- sample(n)
  for (spread in c(0, 2000)) {
    scales <- torch$outer(quad(2)^sample(-spread:spread, n, TRUE), quad(2)^sample(-spread:spread, n, TRUE))
    found <- linalg$inv((a * scales)[order, ])
    expect_lt(max(abs(found / (expected / t(scales))[, order] - 1))$item(), 1e-32)
  }
})

test_that("quad factorizations have the same bits at each CPU level and on any number of threads", {
  set.seed(3)
  for (a in positive_definite(140)[c("dense", "hilbert")]) {
    factors <- function() c(list(linalg$inv(a), linalg$cholesky(a)), linalg$qr(a), linalg$eigh(a), linalg$svd(a))
    expected <- factors()
    on_each_cpu_setting(expect_true(all(mapply(torch$equal, factors(), expected))))
  }
})

test_that("Inf and NaN pass from block to block of a substitution, and stay in their columns", {
  set.seed(4)
  n <- 200
  l <- (torch$rand(n, n, dtype = torch$float128) / -n)$tril(-1) + torch$eye(n)
  b <- random_quads(n, n)
  expected <- linalg$solve_triangular(l, b, upper = FALSE)
  b[3, 10] <- Inf
  b[150, 20] <- NaN
  expected[3:n, 10] <- Inf
  expected[150:n, 20] <- NaN
  found <- linalg$solve_triangular(l, b, upper = FALSE)
  expect_true(torch$allclose(found, expected, rtol = 1e-30, atol = 1e-32, equal_nan = TRUE))
})

test_that("an inverse takes at most 2.5 times its own size in scratch memory", {
  skip_on_cran()
  set.seed(5)
  a <- random_quads(1024, 1024)
  gc()
  before <- native("memory_use")[[1]]
  inverse <- linalg$inv(a)
  expect_lt(native("memory_use")[[2]] - before, (1 + 2.5) * 16 * length(a))
  x <- random_quads(1024, 1)
  expect_lt(relative_error(inverse %**% (a %**% x), x), 1e-28)
})

test_that("tall, wide and singular matrices are rebuilt from their factors", {
  set.seed(6)
  singular <- random_quads(150, 150)
  singular[, 70] <- 0
  for (a in list(random_quads(300, 70), random_quads(70, 300), singular)) {
    f <- linalg$lu(a)
    expect_lt(max(abs(f$P %**% f$L %**% f$U - a))$item(), 1e-31)
  }
  # Its products are deeper than the window dot takes at a time.
  tall <- random_quads(5000, 9)
  f <- linalg$qr(tall)
  expect_lt(max(abs(f$Q %**% f$R - tall))$item(), 1e-31)
})

test_that("a blocked substitution keeps its digits up to both ends of the range", {
  set.seed(7)
  n <- 200
  l <- (random_quads(n, n) / n)$tril(-1) + torch$eye(n)
  b <- quad(matrix(sample(1000, n * n, replace = TRUE), n))
  x <- linalg$solve_triangular(l, b, upper = FALSE)
  large <- quad(2)^16370
  expect_true(torch$equal(linalg$solve_triangular(l, b * large, upper = FALSE), x * large))
  # Subnormal numbers are 2^-16494 apart, and each of the two updates and the last step may round to that.
  small <- quad(2)^-16400
  error <- linalg$solve_triangular(l, b * small, upper = FALSE) / small - x
  expect_lt(max(abs(error))$item(), 2 * 2^(16400 - 16494))
})
