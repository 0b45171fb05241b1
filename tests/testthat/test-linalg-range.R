# Each dtype, with the exponents of its largest and least powers of two.
ranges <- list(
  list(dtype = torch$float32, top = 127, bottom = -149),
  list(dtype = torch$float64, top = 1023, bottom = -1074),
  list(dtype = torch$float128, top = 16383, bottom = -16494)
)

for (range in ranges) {
  title <- paste(" in", unclass(range$dtype))
  bound <- 8 * as.numeric(torch$finfo(range$dtype)$eps)
  times_power <- function(values, power) (quad(values) * quad(2)^power)$to(range$dtype)
  ends <- c(range$top - 1, range$bottom)
  a <- matrix(c(3, 2, 2, 3), 2)

  test_that(paste0("scale changes no condition number, rank or solution", title), {
    for (power in ends) {
      for (case in list(list(2, 5), list(1, 5), list(Inf, 5), list("fro", quad(26) / 5), list("nuc", quad(36) / 5))) {
        expect_lt(relative_error(torch$linalg$cond(times_power(a, power), case[[1]]), case[[2]]), bound)
      }
      expect_lt(relative_error(solve(times_power(a, power), times_power(c(1, -1), power)), c(1, -1)), bound)
      expect_same(torch$linalg$matrix_rank(times_power(rbind(c(3, 2), c(2, 1)), power)), 2)
      expect_same(torch$linalg$matrix_rank(times_power(a, power), atol = 2 * quad(2)^power, hermitian = TRUE), 1)
      logarithm <- log(quad(5)) + 2 * power * log(quad(2))
      expect_lt(relative_error(torch$logdet(times_power(a, power)), logarithm), bound)
    }
  })

  test_that(paste0("factors keep their digits at both ends of the range", title), {
    root <- sqrt(quad(c(9, 0, 4, 5)) / 3)$view(2, 2)
    turn <- quad(c(3, 2)) / sqrt(quad(13))
    for (power in ends) {
      x <- times_power(a, power)
      expect_lt(relative_error(torch$linalg$cholesky(x), root * sqrt(quad(2)^power)), bound)
      expect_lt(relative_error(abs(torch$linalg$qr(x)$Q[, 1]), turn), bound)
      expect_lt(relative_error(abs(torch$linalg$eigh(x)$eigenvectors), sqrt(quad(0.5))), bound)
      expect_lt(relative_error(abs(torch$linalg$svd(x)$U), sqrt(quad(0.5))), bound)
    }
    apart <- torch$stack(list(times_power(a[, 1], ends[2]), times_power(a[, 2], ends[1])), 1)
    expect_lt(relative_error(abs(torch$linalg$qr(apart)$Q[, 1]), turn), bound)
  })

  test_that(paste0("one part of a power or an exponential overflows without spoiling the rest", title), {
    x <- torch$diag(times_power(c(-1, 1), c(range$top, 1)))
    expect_same(abs(torch$linalg$matrix_power(x, 4)), diag(c(Inf, 16)))
    expect_identical(as.numeric(torch$linalg$matrix_power(x, 5)), c(-Inf, 0, 0, 32))
    grown <- torch$linalg$matrix_exp(torch$tensor(diag(c(1e6, 1)), range$dtype))
    expect_identical(as.numeric(grown)[1:3], c(Inf, 0, 0))
    expect_lt(relative_error(grown[2, 2], exp(quad(1))), 4 * bound)
    # The sums of its columns overflow.
    decayed <- torch$linalg$matrix_exp(times_power(rbind(c(-1.5, 0), c(1, -1.5)), range$top))
    expect_identical(as.numeric(decayed), rep(0, 4))
  })

  test_that(paste0("a tiny entry that meets a huge one counts in the exponential", title), {
    scales <- quad(2)^(rbind(c(0, 1), c(-1, 0)) * (range$top - 10))
    found <- quad(torch$linalg$matrix_exp(scales$to(range$dtype))) / scales
    expect_lt(relative_error(found, (exp(quad(2)) + rbind(c(1, -1), c(-1, 1))) / 2), bound)
  })

  test_that(paste0("the pseudoinverse and the shortest solution scale as they should, with gradients", title), {
    expect_lt(
      relative_error(quad(torch$linalg$pinv(times_power(a, ends[1]))) %**% a * quad(2)^ends[1], diag(2)),
      4 * bound
    )
    # The pseudoinverse of a column v is v' / v'v, and its shortest solution for b is v'b / v'v.
    for (power in round(c(-0.45, 0.45) * range$top)) {
      v <- times_power(matrix(c(3, 4)), power)$requires_grad_()
      slope <- torch$autograd$grad(torch$linalg$pinv(v)[1, 1], v)[[1]]
      expect_lt(relative_error(quad(slope) * quad(4)^power, quad(matrix(c(7, -24))) / 625), bound)
      v <- times_power(matrix(c(3, 4)), 2 * power)$requires_grad_()
      fit <- torch$linalg$lstsq(cbind(v, v), times_power(c(1, 0), 2 * power))
      slope <- torch$autograd$grad(sum(fit$solution), v)[[1]]
      expect_lt(relative_error(quad(slope) * quad(4)^power, quad(matrix(c(7, -24))) / 625), 2 * bound)
    }
  })

  test_that(paste0("a cross product neither cancels nor overflows in its terms", title), {
    eps <- quad(torch$finfo(range$dtype)$eps)
    near <- function(steps) (1 + eps * steps)$to(range$dtype)
    expect_same(torch$cross(near(c(1, 0, 0)), near(c(2, 1, 0)))[3], (eps^2)$to(range$dtype))
    large <- times_power(1:3, range$top - 2)
    expect_identical(as.numeric(torch$cross(large, large)), c(0, 0, 0))
  })
}
