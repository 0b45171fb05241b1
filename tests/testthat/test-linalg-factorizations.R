linalg <- torch$linalg
off_identity <- function(q) if (length(q) == 0) 0 else max(abs(quad(t(q)) %**% quad(q) - torch$eye(ncol(q))))$item()
misfit <- function(product, a) ((product - quad(a))$norm() / if (any(a != 0)) quad(a)$norm() else 1)$item()

# One reflection of a random vector, which the code under test has no part in.
reflection <- function(n) {
  v <- random_quads(n, 1)
  torch$eye(n) - 2 * (v %**% t(v)) / sum(v^2)
}
with_spectrum <- function(values) {
  q <- reflection(length(values)) %**% reflection(length(values)) %**% reflection(length(values))
  a <- (q * values) %**% t(q)
  (a + t(a)) / 2
}

spectra <- function(n) {
  list(
    random = random_quads(n),
    graded = quad(10)^(-30 * quad(seq_len(n) - 1) / (n - 1)),
    clustered = 1 + quad("1e-22") * seq_len(n),
    repeated = quad(rep_len(1:3, n)),
    deficient = quad(rep_len(c(0, 0, 1, 2), n)),
    zero = quad(numeric(n))
  )
}

symmetric_cases <- function(n, range) {
  dense <- random_quads(n, n)
  dense <- dense + t(dense)
  scales <- spectra(n)$graded
  beside <- abs(outer(seq_len(n), seq_len(n), "-")) == 1
  c(
    lapply(spectra(n), with_spectrum),
    list(
      dense = dense,
      ones = quad(matrix(1, n, n)),
      diagonal = torch$diag(scales),
      graded_entries = dense * torch$outer(sqrt(scales), sqrt(scales)),
      wilkinson = quad(diag(abs(seq_len(n) - (n + 1) / 2)) + beside),
      glued = quad(
        diag(abs(seq_len(n) %% 11 - 5)) + beside * ifelse(pmin(row(beside), col(beside)) %% 11 == 10, 1e-14, 1)
      ),
      huge = dense * quad(10)^range,
      tiny = dense * quad(10)^-range
    )
  )
}

general_cases <- function(n, range) {
  c(
    lapply(symmetric_cases(n, range), function(a) a$roll(1, 0)),
    list(
      tall = random_quads(2 * n, n %/% 2),
      nearly_square = random_quads(n + 3, n),
      wide = random_quads(n %/% 3, n),
      low_rank = random_quads(n, 3) %**% random_quads(3, n - 2),
      shift = quad(diag(n))$roll(1, 1)$triu(),
      row = random_quads(1, n),
      empty = random_quads(n, 0)
    )
  )
}

settings <- list(
  list(dtype = torch$float128, n = 150, range = 3000, tolerance = 1e-31),
  list(dtype = torch$float128, n = 7, range = 4900, tolerance = 1e-32),
  list(dtype = torch$float64, n = 200, range = 300, tolerance = 1e-13),
  list(dtype = torch$float32, n = 40, range = 30, tolerance = 1e-6)
)

for (setting in settings) {
  title <- paste0(" in ", unclass(setting$dtype), " at n = ", setting$n)
  expect_small <- function(cases, errors_of) {
    errors <- vapply(cases, function(a) max(errors_of(a$to(setting$dtype))), 1)
    expect_identical(signif(errors[!(errors < setting$tolerance) | is.na(errors)], 2), errors[0])
  }

  test_that(paste0("eigh rebuilds its input from orthogonal vectors", title), {
    set.seed(1)
    expect_small(symmetric_cases(setting$n, setting$range), function(a) {
      parts <- linalg$eigh(a)
      v <- quad(parts$eigenvectors)
      c(misfit((v * quad(parts$eigenvalues)) %**% t(v), a), off_identity(v), any(diff(parts$eigenvalues) < 0)$item())
    })
  })

  test_that(paste0("svd rebuilds its input from orthogonal vectors", title), {
    set.seed(2)
    expect_small(general_cases(setting$n, setting$range), function(a) {
      parts <- linalg$svd(a)
      k <- min(dim(a))
      product <- (quad(parts$U)$narrow(1, 0, k) * quad(parts$S)) %**% quad(parts$Vh)$narrow(0, 0, k)
      disorder <- any(torch$diff(parts$S, append = parts$S$new_zeros(1)) > 0)$item()
      c(misfit(product, a), off_identity(parts$U), off_identity(t(parts$Vh)), disorder)
    })
  })

  test_that(paste0("qr, lu and cholesky rebuild their input", title), {
    set.seed(3)
    expect_small(general_cases(setting$n, setting$range), function(a) {
      qr <- linalg$qr(a, "complete")
      lu <- linalg$lu(a)
      c(
        misfit(quad(qr$Q) %**% quad(qr$R)$triu(), a),
        off_identity(qr$Q),
        misfit(quad(lu$P) %**% quad(lu$L) %**% quad(lu$U), a) / 4
      )
    })
    positive <- lapply(
      spectra(setting$n)[c(if (setting$tolerance < 1e-20) "graded", "clustered", "repeated")],
      with_spectrum
    )
    positive <- c(
      positive,
      huge = positive$repeated * quad(10)^setting$range,
      tiny = positive$repeated / quad(10)^setting$range
    )
    expect_small(positive, function(a) misfit(gram(quad(linalg$cholesky(a))), a))
  })
}

test_that("known spectra are found to within epsilon of the norm", {
  set.seed(4)
  for (values in spectra(40)) {
    a <- with_spectrum(values)
    expect_lt(misfit(linalg$eigvalsh(a), sort(values)), 1e-32)
    expect_lt(misfit(linalg$svdvals(a), sort(abs(values), decreasing = TRUE)), 1e-32)
  }
  expect_same(linalg$svdvals(torch$diag(quad(c("1e-90", "-1", "0", "1e-40")))), c("1", "1e-40", "1e-90", "0"))
})

test_that("every small matrix of small whole numbers is decomposed", {
  entries <- as.matrix(expand.grid(rep(list(c(-1, 0, 1)), 9)))
  a <- torch$tensor(entries)$view(-1, 3, 3)
  parts <- linalg$svd(a)
  expect_lt(max(abs((parts$U * parts$S$unsqueeze(1)) %**% parts$Vh - a))$item(), 1e-14)
  expect_lt(max(abs(gram(parts$U) - diag(3)), abs(gram(parts$Vh) - diag(3)))$item(), 1e-14)
  parts <- linalg$eigh(a + a$mT)
  expect_lt(
    max(abs((parts$eigenvectors * parts$eigenvalues$unsqueeze(1)) %**% parts$eigenvectors$mT - a - a$mT))$item(),
    1e-14
  )
  expect_equal(as.numeric(linalg$det(a)), round(apply(entries, 1, function(x) base::det(matrix(x, 3)))))
})

test_that("a quad Cholesky past one block is as good, and finds a late failure", {
  n <- 530
  # The Cholesky factor of min(i, j) is a triangle of ones.
  a <- quad(outer(1:n, 1:n, pmin)) / 9
  expect_lt(relative_error(linalg$cholesky(a), torch$ones_like(a)$tril() / 3), 1e-30)
  a[520, 520] <- 0
  expect_identical(linalg$cholesky_ex(a)$info$item(), 520L)
  a[400, 2] <- NaN
  expect_identical(linalg$cholesky_ex(a)$info$item(), 400L)
})

test_that("factorizations do not depend on the threads, and hold at each CPU level", {
  set.seed(5)
  for (a in list(torch$randn(260, 260, dtype = torch$float64), random_quads(70, 70))) {
    seen <- list()
    on_each_cpu_setting({
      found <- list(linalg$eigh(a)$eigenvectors, linalg$svd(a)$U, linalg$qr(a)$Q)
      expect_lt(max(vapply(found, off_identity, 1)), 200 * as.numeric(torch$finfo(a$dtype)$eps))
      seen[[native("cpu_level")]] <- seen[[native("cpu_level")]] %||% found
      expect_true(all(mapply(torch$equal, found, seen[[native("cpu_level")]])))
    })
  }
})

test_that("errors name the cause and the matrix of the batch", {
  batch <- quad(diag(3))$`repeat`(3, 1, 1)
  batch[2, 3, 3] <- 0
  expect_refused(linalg$cholesky(batch), "singular", "matrix 2 of the batch is not positive definite.*minor of order 3")
  expect_refused(linalg$cholesky_ex(batch, check_errors = TRUE), "singular", "minor of order 3")
  expect_same(linalg$cholesky_ex(batch)$info, c(0, 3, 0))
  expect_refused(linalg$lu_factor(batch), "singular", "matrix 2 of the batch is singular: pivot 3 is zero")
  expect_refused(linalg$solve_triangular(batch, batch, upper = TRUE), "singular", "matrix 2 .* pivot 3 is zero")
  expect_refused(linalg$lstsq(batch, batch, driver = "gels"), "singular", "matrix 2 .* pivot 3 is zero")
  for (dtype in list(torch$float32, torch$float128)) {
    batch <- torch$eye(3, dtype = dtype)$`repeat`(3, 1, 1)
    batch[3, 2, 1] <- NaN
    for (name in c(
      "cholesky",
      "lu",
      "det",
      "slogdet",
      "qr",
      "eigh",
      "svd",
      "pinv",
      "matrix_rank",
      "cond",
      "matrix_exp"
    )) {
      expect_refused(
        linalg[[name]](batch),
        "value",
        "matrix 3 of the batch has a NaN or an infinity at row 2, column 1"
      )
      expect_refused(linalg[[name]](torch$ones(3)), "shape", "\\[3\\]")
      expect_refused(linalg[[name]](torch$eye(2)$long()), "dtype", "int64")
    }
    expect_same(linalg$eigvalsh(batch, "U"), matrix(1, 3, 3))
  }
  expect_refused(linalg$lu_solve(torch$eye(2), c(1, 3), torch$eye(2)), "index", "from 1 to 2, not 3")
  expect_refused(linalg$qr(torch$eye(2), "full"), "argument", "reduced")
  expect_refused(
    linalg$multi_dot(list(diag(2), diag(2), diag(3))),
    "shape",
    "tensors 2 and 3: 2 columns against 3 rows"
  )
})

test_that("the gradient of trace(A^-1) is the same symmetric matrix by inv, cholesky and eigh", {
  routes <- list(
    function(a) linalg$inv(a)$trace(),
    function(a) torch$cholesky_inverse(linalg$cholesky(a))$trace(),
    function(a) sum(1 / linalg$eigvalsh(a)),
    function(a) with(linalg$eigh(a), ((eigenvectors / eigenvalues) %**% t(eigenvectors))$trace()),
    function(a) linalg$pinv(a, hermitian = TRUE)$trace()
  )
  for (route in routes) {
    a <- quad(matrix(c(2, 1, 1, 2), 2), requires_grad = TRUE)
    route(a)$backward()
    expect_lt(relative_error(a$grad, quad(matrix(c(-5, 4, 4, -5), 2)) / 9), 1e-32)
  }
})

test_that("gradients hold at singular matrices and beside repeated values, or else say that they do not", {
  a <- quad(matrix(1:9, 3), requires_grad = TRUE)
  expect_same(linalg$det(a)$detach(), 0)
  linalg$det(a)$backward()
  expect_lt(relative_error(a$grad, -3 * outer(c(1, -2, 1), c(1, -2, 1))), 1e-31)

  a <- quad(diag(c(0, 0, 2)), requires_grad = TRUE)
  gradient <- function(output) torch$autograd$grad(output, a)[[1]]
  expect_same(gradient(linalg$eigh(a)$eigenvectors[1, 3]), matrix(c(0, 0, 1, 0, 0, 0, 1, 0, 0) / 4, 3))
  expect_same(gradient(linalg$svd(a)$U[1, 1])$abs(), matrix(c(0, 0, 0, 0, 0, 0, 1, 0, 0) / 2, 3))
  expect_false(is.finite(gradient(linalg$eigh(a)$eigenvectors[1, 2]))$all()$item())
  expect_refused(gradient(linalg$svd(a[, 2:3])$U$sum()), "autograd", "full_matrices = FALSE")
  expect_refused(gradient(linalg$qr(a[, 2:3], "complete")$Q$sum()), "autograd", "reduced")
})

test_that("the Hilbert matrices' determinant and smallest singular value are right", {
  hilbert <- function(n) 1 / quad(outer(1:n, 1:n, "+") - 1)
  expect_lt(relative_error(det(hilbert(4)), 1 / quad(6048000)), 1e-28)
  expect_lt(relative_error(min(linalg$svdvals(hilbert(15))), 3.0179152960e-21), 2e-11)
  scaled <- torch$diag(quad(c("1e4000", "1e4000", "-1e-4000")))
  expect_lt(relative_error(linalg$det(scaled), quad("-1e4000")), 1e-33)
  expect_lt(relative_error(linalg$slogdet(scaled[1:2, 1:2])$logabsdet, 8000 * log(quad(10))), 1e-33)
  expect_lt(relative_error(torch$logdet(quad(matrix(1)) - quad(2)^-100), log1p(-quad(2)^-100)), 1e-33)
})

test_that("a Gaussian process needs no jitter in quad", {
  x <- quad(0:14) / 14
  scale <- quad("0.5", requires_grad = TRUE)
  kernel <- exp(-(x$unsqueeze(1) - x)^2 / (2 * scale^2))
  loss <- -torch$distributions$MultivariateNormal(x * 0, kernel)$log_prob(sin(x))
  loss$backward()
  expect_equal(c(loss$item(), scale$grad$item()), c(-117.738057800101, -197.962293894768), tolerance = 1e-12)
})

test_that("quad least squares fits a polynomial that double cannot", {
  design <- torch$vander(quad(-(30:90)) / 10, 11, increasing = TRUE)
  truth <- quad(1:11) / 7
  # Rounding the right-hand side alone moves the exact fit by 3e-20.
  expect_lt(max(abs(linalg$lstsq(design, design %**% truth)$solution / truth - 1))$item(), 3e-19)
  # In a batch, a matrix of lower rank gets the shortest solution, and leaves the other alone.
  fit <- linalg$lstsq(quad(array(c(1, 1, 0, 1, 0, 1, 2, 1), c(2, 2, 2))), quad(matrix(2, 2, 2)))
  expect_lt(relative_error(fit$solution, rbind(c(2, 1), c(1, 1))), 1e-32)
  expect_same(fit$rank, 2:1)
})

test_that("matrix_exp matches closed forms, far from normal too", {
  angle <- quad(30)
  turn <- linalg$matrix_exp(quad(matrix(c(0, 1, -1, 0), 2)) * angle)
  expect_lt(relative_error(turn[, 1], torch$stack(list(cos(angle), sin(angle)))), 1e-31)
  sheared <- linalg$matrix_exp(quad(matrix(c(1, 0, 1e20, -1), 2)))
  expect_lt(relative_error(sheared$diagonal(), exp(quad(c(1, -1)))), 1e-26)
  expect_lt(relative_error(sheared[1, 2], 1e20 * sinh(quad(1))), 1e-26)
})

test_that("a long operation shows its progress when asked, and wipes the line", {
  a <- random_quads(200, 200)
  withr::local_options(quadtorch.progress = 0)
  shown <- paste(capture.output(invisible(linalg$svd(a)), type = "message"), collapse = "")
  expect_match(shown, "linalg\\$svd\\(\\): SVD, [0-9]+%, [0-9]+ s \\[[= ]{20}\\].*\r +\r$")
  withr::local_options(quadtorch.progress = Inf)
  expect_identical(capture.output(invisible(linalg$svd(a)), type = "message"), character())
})

gradient_at <- function(f, values, dtype = torch$float64) {
  a <- leaf(values, dtype)
  torch$autograd$grad(f(a)$sum(), a)[[1]]
}

test_that("the determinant's derivatives hold near singularity, at the ends of the range, and in any batch", {
  hessian <- torch$autograd$functional$hessian(linalg$det, torch$tensor(matrix(1:9 / 10, 3)))
  expect_equal(c(hessian[1, 1, 2, 2]$item(), hessian[1, 2, 2, 1]$item()), c(0.9, -0.9), tolerance = 1e-14)
  expect_equal(
    as.numeric(gradient_at(linalg$det, matrix(c(1e200, 2, 3, 2e200), 2))) / c(2e200, -3, -2, 1e200),
    rep(1, 4)
  )
  expect_equal(as.numeric(gradient_at(linalg$det, diag(c(1e-39, 1)), torch$float32))[1], 1)
  graded <- matrix(c(2, 1e-30, 1e-30, 3e-60), 2)
  beside_zeros <- function(a) linalg$det(torch$stack(list(a, a * 0)))[1]
  expect_equal(as.numeric(gradient_at(beside_zeros, graded)) / c(3e-60, -1e-30, -1e-30, 2), rep(1, 4))
})

test_that("a failed matrix that is masked out leaves a batch's gradient finite", {
  batch <- aperm(array(c(diag(2) * 4, rep(1, 4)), c(2, 2, 2)))
  expected <- aperm(array(c(diag(2) / 4, rep(0, 4)), c(2, 2, 2)))
  expect_same(gradient_at(function(a) linalg$slogdet(a)$logabsdet[1], batch), expected)
  expect_same(gradient_at(function(a) linalg$cholesky_ex(a)$L[1]$trace(), batch), expected)
  expect_true(anyNA(gradient_at(function(a) linalg$slogdet(a)$logabsdet, batch)))
})

test_that("extreme scales and R operands lose nothing", {
  expect_equal(as.numeric(linalg$matrix_exp(diag(c(-1e20, 1)))), c(0, 0, 0, exp(1)), tolerance = 1e-14)
  expect_equal(as.numeric(linalg$matrix_exp(matrix(c(1, 0, 1e60, 1), 2))$diagonal()), exp(c(1, 1)), tolerance = 1e-14)
  expect_equal(linalg$matrix_exp(matrix(-50))$item() / exp(-50), 1, tolerance = 1e-13)
  expect_same(linalg$solve(torch$eye(2), c(1e35, 1e-35)), c(1e35, 1e-35))
  expect_same(linalg$matrix_rank(torch$full(c(2, 2), 3e38)), 1)
  expect_same(linalg$vector_norm(0.1, dtype = torch$float128), quad(0.1))
  expect_same(torch$sum(c(0.1, 0), dtype = torch$float64), 0.1)
  expect_same(linalg$solve(diag(2) * 2, 1:2), torch$tensor(c(0.5, 1), torch$float64))
  expect_equal(
    eigen(torch$tensor(matrix(1:4, 2) * 1e-6)$float())$values[1]$item() * 1e6,
    (5 + sqrt(33)) / 2,
    tolerance = 1e-6
  )
  expect_true(isSymmetric(gradient_at(function(a) chol(a, pivot = TRUE), matrix(c(2, 1, 1, 3), 2))))
})
