linalg <- torch$linalg
epsilon_of <- function(x) torch$finfo(x$dtype)$eps
size_of <- function(x) sqrt(sum(abs(x$cquad())^2))
# The norm of a residual, in rounding errors of a matrix.
roundings <- function(residual, a) (size_of(residual) / (size_of(a) + quad(2)^-16000) / epsilon_of(a))$item()
times <- function(...) Reduce(`%**%`, lapply(list(...), function(x) x$cquad()))
# The largest distance from an expected value to the nearest one found, relative to its size.
miss <- function(found, expected) {
  max(abs(found$cquad()$unsqueeze(0) - expected$unsqueeze(1))$amin(1) / abs(expected))$item()
}
band <- function(n, offset) 1 * (col(diag(n)) - row(diag(n)) == offset)
cyclic <- function(n) band(n, -1) + band(n, n - 1)
# Q A Q', for one reflection Q.
disguised <- function(a) {
  v <- random_quads(nrow(a), 1)
  q <- (torch$eye(nrow(a)) - 2 * (v %**% t(v)) / sum(v^2))$to(a$dtype)
  q %**% a %**% q
}

hard_matrices <- function(n, range) {
  dense <- random_quads(n, n)
  scales <- quad(10)^(-range / 3 * quad(seq_len(n)) / n)
  places <- seq_len(n)
  list(
    random = dense,
    complex = random_complex(n, n),
    zero = quad(matrix(0, n, n)),
    ones = quad(matrix(1, n, n)),
    cyclic = quad(cyclic(n)),
    turned_cyclic = quad(cyclic(n) * 1i),
    weakly_joined_swaps = quad(outer(places - 1L, places - 1L, bitwXor) == 1) + quad(cyclic(n) * 1e-9),
    skew = quad(band(n, 1) - band(n, -1)),
    jordan = quad(2 * diag(n) + band(n, -1)),
    defective = disguised(quad(2 * diag(n) + band(n, 1))),
    complex_defective = disguised(quad((1 + 2i) * diag(n) + band(n, 1))),
    nearly_nilpotent = quad(band(n, 1) + 1e-30 * band(n, 1 - n)),
    near_identity = torch$eye(n) + dense * 1e-16,
    frank = quad(outer(places, places, function(i, j) (i <= j + 1) * (n + 1 - pmax(i, j)))),
    companion = torch$vstack(list(scattered_quads(c(1, n), -30:30), quad(band(n, -1)[-1, , drop = FALSE]))),
    graded_down = dense * torch$outer(scales, scales),
    graded_up = dense / torch$outer(scales, scales),
    badly_scaled = dense * torch$outer(scales, 1 / scales),
    scattered = scattered_quads(c(n, n), -100:100),
    sparse = dense * quad(matrix(runif(n * n) < 2 / n, n)),
    huge = dense * quad(10)^range,
    tiny = dense / quad(10)^(range - 20)
  )
}

for (dtype in c("float64", "float128")) {
  test_that(paste("eig() and schur() are backward stable on hard matrices in", dtype), {
    set.seed(1)
    for (n in c(2, 3, 9, 40, if (dtype == "float64") 110)) {
      cases <- hard_matrices(n, if (dtype == "float64") 305 else 4900)
      errors <- vapply(cases, FUN.VALUE = numeric(5), function(a) {
        a <- if (dtype == "float128") {
          a
        } else if (a$is_complex()) {
          a$cdouble()
        } else {
          a$double()
        }
        unit <- quad(2)^-floor(log2(max(abs(quad(a))) + quad(2)^-16380))
        found <- linalg$eig(a)
        vectors <- found$eigenvectors$cquad()
        schur <- linalg$schur(a)
        scaled <- (quad(a) * unit)$to(a$dtype)
        c(
          eig = roundings(times(scaled, vectors) - vectors * (found$eigenvalues$cquad() * unit), scaled),
          lengths = (max(abs((abs(vectors)^2)$sum(0) - 1)) / epsilon_of(a))$item(),
          schur = roundings(times(schur$Z, quad(schur$T) * unit, schur$Z$mH) - scaled, scaled),
          basis = roundings(times(schur$Z$mH, schur$Z) - torch$eye(n), schur$Z),
          below = sum(schur$T$tril(if (a$is_complex()) -1 else -2) != 0)$item() * 1e9
        )
      })
      expect_identical(names(cases)[!(colSums(errors <= 20 + 10 * n) %in% 5)], character(), label = paste("n =", n))
    }
  })
}

test_that("quad eigenvalues are those of closed forms", {
  set.seed(2)
  for (n in c(5, 50)) {
    angles <- quad("pi") * seq_len(n)
    expect_lt(miss(linalg$eigvals(quad(cyclic(n))), torch$complex(cos(2 * angles / n), sin(2 * angles / n))), 1e-32)
    toeplitz <- quad(3 * diag(n) + band(n, 1) - band(n, -1))
    expect_lt(miss(linalg$eigvals(toeplitz), torch$complex(angles * 0 + 3, 2 * cos(angles / (n + 1)))), 1e-32)
    values <- random_complex(n) + 5
    expect_lt(miss(linalg$eigvals(disguised(torch$diag(values))), values), 1e-32)
    # Double cannot tell these apart, so it is no start for them.
    close <- 1 + quad("1e-20") * seq_len(n)
    expect_lt(miss(linalg$eigvals(disguised(torch$diag(close))), close), 1e-32)
  }
})

test_that("the roots of Wilkinson's polynomial have 17 digits", {
  coefficients <- quad(1)$reshape(1)
  for (root in 1:20) {
    coefficients <- torch$hstack(list(coefficients, quad(0))) - root * torch$hstack(list(quad(0), coefficients))
  }
  companion <- torch$vstack(list(-coefficients[2:21], quad(band(20, -1)[-1, ])))
  expect_lt(miss(linalg$eigvals(companion), quad(1:20)), 1e-17)
  expect_identical(eigen(companion)$values$dtype, torch$float128)
})

test_that("balancing keeps the digits of badly scaled and triangular matrices", {
  set.seed(3)
  for (n in c(6, 30)) {
    scales <- quad(2)^(20 * sample(n))
    a <- disguised(torch$diag(quad(seq_len(n)))) * torch$outer(scales, 1 / scales)
    expect_lt(miss(linalg$eig(a)$eigenvalues, quad(seq_len(n))), 1e-31)
    expect_lt(miss(linalg$eig(a$double())$eigenvalues, quad(seq_len(n))), 1e-13)
    values <- scattered_quads(n, -3000:3000)
    order <- sample(n)
    expect_identical(miss(linalg$eigvals((random_quads(n, n)$triu(1) + torch$diag(values))[order, order]), values), 0)
  }
  expect_lt(miss(linalg$eigvals(matrix(c(1e-200, 1e-210, 1e-10, 1), 2)), quad(c(1e-200, 1))), 1e-15)
})

test_that("a real matrix has exactly real or conjugate results, and vectors have a fixed phase", {
  set.seed(4)
  for (a in list(random_quads(7, 7), random_quads(30, 30), random_quads(50, 50)$double())) {
    found <- linalg$eig(a)
    side <- sign(as.numeric(found$eigenvalues$imag))
    expect_setequal(side, -1:1)
    expect_true(as.logical(all(found$eigenvalues[seq_along(side) + side] == Conj(found$eigenvalues))))
    expect_true(as.logical(all(found$eigenvectors[, seq_along(side) + side] == Conj(found$eigenvectors))))
    expect_true(as.logical(all(found$eigenvectors$real$amax(0) == abs(found$eigenvectors)$amax(0))))
  }
})

test_that("the real Schur form has standard blocks, and the complex one has the eigenvalues", {
  set.seed(5)
  a <- matrix(rnorm(144), 12)
  form <- as.array(linalg$schur(a)$T)
  starts <- which(form[band(12, -1) == 1] != 0)
  expect_length(starts, sum(Im(base::eigen(a)$values) > 0))
  expect_identical(diag(form)[starts], diag(form)[starts + 1])
  expect_true(all(form[cbind(starts, starts + 1)] * form[cbind(starts + 1, starts)] < 0))
  schur <- linalg$schur(a, output = "complex")
  expect_true(as.logical(all(schur$T$tril(-1) == 0)))
  expect_lt(miss(schur$T$diagonal(), quad(base::eigen(a)$values)), 1e-13)
  expect_lt(roundings(times(schur$Z, schur$T, schur$Z$mH) - a, schur$T), 50)
})

test_that("eigen() has base R's order, lengths and types", {
  set.seed(6)
  cases <- list(matrix(rnorm(64), 8), matrix(c(1, 3, 2, -4), 2), matrix(rnorm(25) + 1i * rnorm(25), 5), matrix(1:4, 2))
  # A complex matrix counts as symmetric only if it is Hermitian.
  cases <- c(cases, list(matrix(c(1, 2i, 2i, 3 + 1i), 2), matrix(c(1, 2i, -2i, 3), 2)))
  for (a in cases) {
    expected <- base::eigen(a)
    for (x in list(torch$tensor(a), quad(a))) {
      found <- eigen(x)
      expect_s3_class(found, "eigen")
      expect_equal(c(as.array(found$values)), expected$values, tolerance = 1e-12)
      expect_identical(typeof(as.array(found$vectors)), typeof(expected$vectors))
      expect_equal(Mod(colSums(Conj(as.array(found$vectors)) * expected$vectors)), rep(1, nrow(a)), tolerance = 1e-12)
      expect_equal(c(as.array(eigen(x, only.values = TRUE)$values)), expected$values, tolerance = 1e-12)
    }
  }
  expect_same(eigen(quad(diag(c(1, -3, 2))), symmetric = FALSE)$values, quad(c(-3, 2, 1)))
  # As in base R, imaginary parts that are only rounding errors are dropped. The vectors stay independent.
  nearly_real <- eigen(torch$tensor(matrix(c(1, 1e-17, -1e-17, 1), 2)), symmetric = FALSE)
  expect_same(nearly_real$values, c(1, 1))
  expect_gt(abs(det(nearly_real$vectors))$item(), 0.9)
  # The derivative of the larger eigenvalue of [a, 2; 3, 4] in a, at 1.
  a <- leaf(matrix(c(1, 3, 2, 4), 2))
  eigen(a)$values[1]$backward()
  expect_equal(a$grad[1, 1]$item(), (1 - 3 / sqrt(33)) / 2)
})

test_that("batches, narrow dtypes and empty matrices work", {
  set.seed(7)
  batch <- torch$randn(2, 3, 4, 4) + 5 * torch$eye(4)
  expect_identical(linalg$eigvals(batch)$dtype, torch$complex64)
  expect_same(linalg$eig(batch)$eigenvectors[2, 3, , ], linalg$eig(batch[2, 3, , ])$eigenvectors)
  expect_same(linalg$schur(batch)$T[2, 1, , ], linalg$schur(batch[2, 1, , ]$double())$T$float())
  expect_same(linalg$matrix_log(batch)[1, 2, , ], linalg$matrix_log(batch[1, 2, , ]$double())$float())
  for (empty in list(torch$zeros(0, 0), torch$zeros(0, 3, 3), torch$zeros(2, 0, 0))) {
    expect_identical(dim(linalg$eig(empty)$eigenvectors), dim(empty))
    expect_identical(dim(linalg$schur(empty)$Z), dim(empty))
    expect_identical(dim(linalg$matrix_sqrt(empty)), dim(empty))
  }
  expect_same(linalg$eigvals(quad(matrix(-3)))$real, quad(-3)$reshape(1))
})

test_that("threads do not change the results", {
  set.seed(8)
  before <- torch$get_num_threads()
  withr::defer(torch$set_num_threads(before))
  for (a in list(random_quads(60, 60), random_quads(260, 260)$double())) {
    found <- lapply(1:2, function(threads) {
      torch$set_num_threads(threads)
      linalg$eig(a)$eigenvectors
    })
    expect_true(torch$equal(found[[1]], found[[2]]))
  }
})

test_that("square roots and logarithms are those of closed forms, also for defective matrices", {
  set.seed(9)
  jordan <- quad(4 * diag(3) + band(3, 1))
  basis <- quad(rbind(c(1, 1, 0), c(1, 2, 1), c(0, 1, 2)))
  inverse <- quad(rbind(c(3, -2, 1), c(-2, 2, -1), c(1, -1, 1)))
  similar <- function(x) basis %**% x %**% inverse
  root <- quad(2 * diag(3) + band(3, 1) / 4 - band(3, 2) / 64)
  logarithm <- log(quad(4)) * quad(diag(3)) + quad(band(3, 1) / 4 - band(3, 2) / 32)
  expect_lt(relative_error(linalg$matrix_sqrt(similar(jordan)), similar(root)), 1e-32)
  expect_lt(relative_error(linalg$matrix_log(similar(jordan)), similar(logarithm)), 1e-32)
  expect_lt(relative_error(linalg$matrix_log(similar(jordan)$double()), similar(logarithm)), 1e-14)
  for (power in c(-16000, 16370)) {
    unit <- quad(2)^power
    expect_lt(relative_error(linalg$matrix_sqrt(similar(jordan) * unit), similar(root) * sqrt(unit)), 1e-32)
    expect_lt(
      relative_error(linalg$matrix_log(similar(jordan) * unit), similar(logarithm) + log(unit) * diag(3)),
      1e-32
    )
  }
  turn <- function(angle) cos(angle) * diag(2) + sin(angle) * rbind(0:1, -1:0)
  for (angle in list(quad("1e-10"), quad(1), quad("pi") - quad("1e-30"))) {
    expect_lt(relative_error(linalg$matrix_sqrt(turn(angle)), turn(angle / 2)), 1e-32)
    expect_lt(max(abs(linalg$matrix_log(turn(angle)) - angle * rbind(0:1, -1:0)))$item(), 1e-32)
  }
  expect_equal(as.array(linalg$matrix_log(rbind(c(1, 1e200), 0:1))), rbind(c(0, 1e200), 0))
  for (x in list(random_quads(40, 40) / 5, random_complex(21, 21) / 5)) {
    expect_lt(relative_error(linalg$matrix_log(linalg$matrix_exp(x)), x), 1e-31)
    root <- x + 3 * torch$eye(nrow(x))
    expect_lt(relative_error(linalg$matrix_sqrt(root %**% root), root), 1e-31)
  }
})

test_that("a negative eigenvalue has the angle pi, and a singular matrix may have a root", {
  set.seed(10)
  swap <- quad(rbind(0:1, 1:0))
  expect_lt(
    relative_error(linalg$matrix_sqrt(swap$cquad()), quad(matrix(c(1 + 1i, 1 - 1i, 1 - 1i, 1 + 1i), 2) / 2)),
    1e-32
  )
  q <- linalg$qr(random_complex(6, 6))$Q
  with_values <- function(values) (q * values) %**% q$mH
  values <- quad(c(-1, -1, -4, -9, 1, 4) + 0i)
  expect_lt(relative_error(linalg$matrix_log(with_values(values)), with_values(log(values))), 1e-31)
  projector <- quad(rbind(c(0, 1, 1), c(0, 1, 1), 0))
  expect_lt(relative_error(linalg$matrix_sqrt(projector), projector), 1e-32)
  x <- random_quads(12, 3)
  root <- linalg$matrix_sqrt(x %**% t(x))
  expect_lt(relative_error(root %**% root, x %**% t(x)), 1e-31)
  expect_same(linalg$matrix_sqrt(torch$zeros(3, 3)), torch$zeros(3, 3))
})

# S A S^-1, where both are matrices of small whole numbers, so that nothing is rounded.
exactly_similar <- function(a) {
  n <- nrow(a)
  shear <- function() diag(n) + lower.tri(diag(n)) * sample(-2:2, n^2, TRUE)
  s <- quad(shear() %*% t(shear()))
  times(s, a, round(linalg$inv(s)))
}

test_that("a zero eigenvalue is recognised, wherever rounding moves it", {
  set.seed(12)
  chain <- quad(rbind(c(4, 2, 2), c(4, 2, 2), c(1, 1, 6))) / 8
  expect_refused(linalg$matrix_log(chain), "singular", "no principal logarithm")
  for (dtype in list(torch$complex128, torch$complex256)) {
    for (n in rep(3:6, 3)) {
      root <- exactly_similar(quad(diag(c(0, seq_len(n - 1)))))
      square <- (root %**% root)$to(dtype)
      expect_refused(linalg$matrix_log(square), "singular", "no principal logarithm")
      defective <- exactly_similar(quad(diag(c(0, 0, seq_len(n - 2))) + band(n, 1)))
      expect_refused(linalg$matrix_sqrt(defective$to(dtype)), "singular", "defective")
    }
    # A projector is its own root.
    for (n in rep(3:7, 4)) {
      projector <- exactly_similar(quad(diag(sample(rep_len(0:1, n)))))
      outer_product <- quad(outer(c(1, sample(-1:1, n - 1, TRUE), 0), c(1, rep(0, n - 1), 1) + 0i))
      for (p in list(projector, outer_product)) {
        tolerance <- 100 * as.double(epsilon_of(p$to(dtype)) * size_of(p)^2)
        expect_lt(relative_error(linalg$matrix_sqrt(p$to(dtype))$cquad(), p), tolerance)
      }
    }
    for (n in 2:9) {
      ones <- torch$ones(n, n, dtype = dtype)
      expect_lt(roundings(linalg$matrix_sqrt(ones) - ones / sqrt(quad(n)), ones), 20)
    }
  }
})

test_that("a defective negative eigenvalue stays on the cut, though rounding splits it", {
  set.seed(13)
  for (n in rep(2:3, 8)) {
    shift <- exactly_similar(quad(band(n, 1)))
    one <- torch$eye(n, dtype = torch$complex256)
    # The series of both functions about -1 end, since the cube of the shift is zero.
    logarithm <- one * quad("pi") * 1i - shift - shift %**% shift / 2
    root <- (one - shift / 2 - shift %**% shift / 8) * 1i
    a <- shift - one
    expect_lt(relative_error(linalg$matrix_log(a), logarithm), 1e-27)
    expect_lt(relative_error(linalg$matrix_sqrt(a), root), 1e-27)
    expect_lt(relative_error(linalg$matrix_log(a$cdouble())$cquad(), logarithm), 1e-9)
    expect_refused(linalg$matrix_log(a$real), "value", "negative eigenvalue")
    expect_refused(linalg$matrix_sqrt(a$real$double()), "value", "negative eigenvalue")
  }
  # A true pair beside the cut is left alone. The angle of this turn is atan2(y, -1), whose slope in y is about -1.
  y <- leaf(1e-20)
  angle <- linalg$matrix_log(y * quad(rbind(c(0, -1), c(1, 0))) - torch$eye(2))[2, 1]
  expect_lt(abs(angle - quad("pi") + y)$item(), 1e-32)
  expect_lt(abs(torch$autograd$grad(angle, y)[[1]] + 1)$item(), 1e-12)
})

test_that("a gradient that is not finite spoils only that of its own matrix", {
  a <- torch$eye(2)$expand(2, 2, 2)$clone()$requires_grad_()
  sum(linalg$matrix_log(a) * torch$tensor(c(Inf, 1))$reshape(2, 1, 1))$backward()
  expect_true(a$grad[1, , ]$isnan()$all()$item())
  expect_same(a$grad[2, , ], torch$ones(2, 2))
})

test_that("first and second derivatives agree with differences in quad", {
  set.seed(11)
  vectors <- function(a) linalg$eig(a)$eigenvectors
  real <- random_quads(2, 4, 4) + 4 * torch$eye(4)
  defective <- quad(rbind(c(3, 1), c(-1, 1)))
  negative <- quad(rbind(c(1, 2), c(3, -4)))
  cases <- list(
    list(vectors, real),
    list(vectors, random_complex(3, 3)),
    list(linalg$eigvals, real),
    list(linalg$matrix_sqrt, real),
    list(linalg$matrix_sqrt, defective),
    list(linalg$matrix_log, defective),
    list(linalg$matrix_log, random_complex(3, 3)),
    list(function(a) linalg$matrix_sqrt(a$cquad()), negative)
  )
  for (case in cases) {
    a <- case[[2]]
    weights <- random_complex(dim(case[[1]](a)))
    direction <- if (a$is_complex()) random_complex(dim(a)) else random_quads(dim(a))
    loss <- function(x) sum(Re(case[[1]](x) * weights))
    along <- function(f) {
      function(x) {
        x <- if (x$requires_grad) x else x$clone()$requires_grad_()
        sum(Re(Conj(torch$autograd$grad(f(x), x, create_graph = TRUE)[[1]]) * direction))
      }
    }
    step <- quad("1e-12")
    for (f in list(loss, along(loss))) {
      difference <- (f(a + step * direction) - f(a - step * direction)) / (2 * step)
      expect_lt(relative_error(along(f)(a), difference), 1e-19)
    }
  }
})

test_that("bad matrices get classed errors", {
  for (f in list(linalg$eig, linalg$eigvals, linalg$schur, linalg$matrix_sqrt, linalg$matrix_log)) {
    expect_refused(f(matrix(c(1, NaN, 0, 1), 2)), "value", "row 2, column 1")
    expect_refused(f(torch$tensor(matrix(c(1, 0, complex(imaginary = Inf), 1), 2))), "value", "row 1, column 2")
    expect_refused(f(torch$ones(2, 3)), "shape", "square")
    expect_refused(f(torch$eye(2)$long()), "dtype", "int64")
  }
  expect_refused(linalg$schur(diag(2), "upper"), "argument", "complex")
  expect_refused(linalg$matrix_log(torch$stack(list(quad(diag(2)), -quad(diag(2))))), "value", "matrix 2.*complex256")
  expect_refused(linalg$matrix_sqrt(rbind(0:1, c(1, 0))), "value", "negative eigenvalue")
  expect_refused(linalg$matrix_log(matrix(1, 2, 2)), "singular", "no principal logarithm")
  expect_refused(linalg$matrix_sqrt(rbind(c(1, 1), -1)), "singular", "defective")
  expect_refused(linalg$matrix_log(rbind(c(1e-200, 1e200), c(0, 1e-200))), "value", "overflows")
  expect_refused(linalg$schur(leaf(diag(2)))$T$sum()$backward(), "autograd", "no gradient")
  expect_refused(linalg$matrix_sqrt(leaf(diag(c(1, 0))))$sum()$backward(), "autograd", "singular")
})
