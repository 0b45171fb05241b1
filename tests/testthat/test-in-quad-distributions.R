distribution_parameters <- list(
  norm = c("mean", "sd"),
  lnorm = c("meanlog", "sdlog"),
  t = "df",
  chisq = "df",
  f = c("df1", "df2"),
  gamma = c("shape", "rate"),
  gamma = c("shape", "scale"),
  beta = c("shape1", "shape2"),
  exp = "rate",
  weibull = c("shape", "scale"),
  logis = c("location", "scale"),
  cauchy = c("location", "scale"),
  unif = c("min", "max"),
  binom = c("size", "prob"),
  pois = "lambda",
  nbinom = c("size", "prob"),
  nbinom = c("size", "mu"),
  geom = "prob",
  hyper = c("m", "n", "k")
)

# The code gives pairs of results that must agree to that many digits.
expect_pairs_agree <- function(code, digits = 32) {
  pairs <- eval(call("in_quad", substitute(code), strict = TRUE), parent.frame())
  errors <- vapply(pairs, function(pair) as.double(max(abs(pair[[1]] / pair[[2]] - 1))), 1)
  expect_identical(which(is.na(errors) | errors > 10^-digits), integer())
}

test_that("each density, tail and quantile has 32 digits beside mpmath", {
  skip_if_not_installed("Rmpfr")
  families <- recorded_tails()
  expect_length(families, length(distribution_parameters))
  for (name in names(families)) {
    expect_lt(max(tail_errors(families[[name]])), 1e-32, label = name)
  }
})

test_that("edge cases give the values and warnings of base R", {
  values <- c(-Inf, -1, 0, 0.3, 0.5, 1, 2, 2.6, 7, Inf, NA, NaN)
  for (i in seq_along(distribution_parameters)) {
    family <- names(distribution_parameters)[i]
    grid <- expand.grid(rep(list(values), length(distribution_parameters[[i]]) + 1))
    names(grid) <- c("x", distribution_parameters[[i]])
    # Base R can loop for ever on an infinite urn, and takes an infinite size for the largest double.
    grid <- grid[!is.infinite(rowSums(grid[intersect(names(grid), c("m", "n", "size"))])), ]
    arguments <- c(list(grid$x), grid[-1])
    expect_like_base(
      c(list(arguments = arguments), lapply(c(d = "d", p = "p", q = "q"), paste0, family)),
      do.call(d, arguments),
      do.call(d, c(arguments, log = TRUE)),
      do.call(p, arguments),
      do.call(p, c(arguments, lower.tail = FALSE, log.p = TRUE)),
      do.call(q, arguments),
      do.call(q, c(arguments, lower.tail = FALSE, log.p = TRUE)),
      tolerance = 1e-11
    )
  }
})

test_that("arguments are recycled, matched and refused as in base R", {
  expect_like_base(
    list(m = matrix(1:6 / 4, 2, dimnames = list(c("a", "b"), NULL)), named = c(u = 0.5, v = 2)),
    pnorm(m, named),
    pnorm(1, named, m),
    dgamma(named, c(a = 1, b = 2), scale = 1:5),
    qt(c(a = 0.3), 3L),
    pexp(ts(1:3), TRUE, lower = FALSE),
    pnorm(1, lower.tail = NA, log.p = 2),
    dnorm(numeric(), m),
    dnorm(m, numeric()),
    pnorm(NULL),
    pnorm("a"),
    pnorm(factor(1)),
    pnorm(list(1)),
    pt(1),
    pgamma(1, 2, rate = 2, scale = 0.5),
    pgamma(1, 2, rate = 2, scale = 2),
    dnbinom(1, 2, prob = 0.5, mu = 1),
    dnbinom(1, 2),
    dnbinom(1:2, Inf, mu = 3),
    dpois(3 + c(1e-10, 1e-8, 1e-6), 2),
    ppois(3 - c(1e-8, 1e-6), 2),
    pchisq(1, 2, ncp = 0),
    (function(size, prob, mu) pnbinom(1, size, prob, mu))(2, mu = 3),
    tolerance = 1e-12
  )
  expect_identical(conditionCall(tryCatch(in_quad(qnorm(2)), warning = identity)), quote(qnorm(2)))
  expect_identical(conditionCall(tryCatch(in_quad(dt("a", 1)), error = identity)), quote(dt("a", 1)))
})

test_that("an edge case is decided by the quad, and keeps its digits", {
  expect_warning(expect_true(in_quad(is.nan(qnorm(1 + 1e-30)))), "NaN")
  expect_warning(expect_true(in_quad(is.nan(dnorm(0, 0, -as.numeric("1e-4000"))))), "NaN")
  expect_identical(as.double(in_quad(pnorm(1 / 3 + c(-1e-30, 0, 1e-30), 1 / 3, 0))), c(0, 1, 1))
  expect_identical(as.double(in_quad(dnorm(1 / 3 + c(-1e-30, 0), 1 / 3, 0))), c(0, Inf))
  expect_pairs_agree(list(
    list(qnorm(0.1, 1 / 3, 0), 1 / 3),
    list(qunif(0:1, 1 / 3, 2 / 3), 1:2 / 3),
    list(qlnorm(0.1, 1 / 3, 0), exp(1 / 3)),
    list(qbinom(0.1, 1e30 + 1, 1) - 1e30, 1),
    list(pnorm(1, 0, Inf, log.p = TRUE), -log(2)),
    list(dgamma(0, 1, 1 / 3), 1 / 3),
    list(dbeta(0, 1, 1 / 3), 1 / 3)
  ))
})

test_that("infinite parameters give the limiting distribution to all digits", {
  expect_pairs_agree({
    x <- c(1 / 3, 2, 40)
    list(
      list(dt(x, Inf), dnorm(x)),
      list(pt(-x, Inf), pnorm(-x)),
      list(qt(x / 50, Inf), qnorm(x / 50)),
      list(df(x, 4, Inf), 4 * dchisq(4 * x, 4)),
      list(pf(x, Inf, 4), pchisq(4 / x, 4, lower.tail = FALSE)),
      list(qf(x / 50, 4, Inf), qchisq(x / 50, 4) / 4),
      list(pnbinom(0:9, Inf, mu = 1 / 3), cumsum(exp(-1 / 3) * (1 / 3)^(0:9) / factorial(0:9)))
    )
  })
})

test_that("results near zero keep their digits", {
  expect_pairs_agree({
    tiny <- 2^-100
    list(
      list(qnorm(0.5 + tiny), tiny * sqrt(2 * pi)),
      list(qt(0.5 - tiny, 2), -tiny * sqrt(8)),
      list(qlogis(0.5 + tiny), 4 * tiny),
      list(qcauchy(0.5 + tiny), pi * tiny),
      list(qnorm(-tiny^2, log.p = TRUE), -qnorm(tiny^2)),
      list(dgamma(tiny, 1, log = TRUE), -tiny),
      list(dpois(0, tiny, log = TRUE), -tiny),
      list(dbinom(0, 3, tiny, log = TRUE), 3 * log1p(-tiny)),
      list(dhyper(0, 1, 1 / tiny, 1, log = TRUE), -log1p(tiny))
    )
  })
})

test_that("a huge symmetric urn has half of the rest on each side of its mode", {
  expect_pairs_agree({
    n <- c(1e3, 1e8, 1e10, 1e20, 1e30, 1e300)
    list(list(phyper(n, 2 * n, 2 * n, 2 * n), (1 + dhyper(n, 2 * n, 2 * n, 2 * n)) / 2))
  })
})

test_that("a count's quantile allows for the rounding of a quad, and for no more", {
  found <- in_quad({
    sums <- cumsum(dbinom(0:9, 20, 0.3))
    rbind(qbinom(sums, 20, 0.3), qbinom(sums * (1 + 1e-30), 20, 0.3), qgeom(1 - 0.7^(1:10), 0.3))
  })
  expect_identical(as.double(found), as.double(rbind(0:9, 1:10, 0:9)))
})

test_that("quantiles and tails agree at the ends of quad's range", {
  sizes <- quadruple(c("1e-4000", "1e-300", "0.3", "300", "1e20", "1e40", "1e300", "1e4000"))
  grid <- expand.grid(a = seq_along(sizes), b = seq_along(sizes), p = seq_along(sizes))
  brackets <- function(quantile, cdf, lower) {
    in_quad({
      log_p <- -sizes[grid$p]
      at <- function(f, x) f(x, sizes[grid$a], sizes[grid$b], lower.tail = lower, log.p = TRUE)
      x <- at(quantile, log_p)
      under <- at(cdf, pmin(x, .Machine$double.xmax) * (1 - 1e-31) - .Machine$double.xmin)
      over <- at(cdf, x * (1 + 1e-31) + .Machine$double.xmin)
      all(pmin(under, over) <= log_p * (1 - 1e-30) & pmax(under, over) >= log_p * (1 + 1e-30))
    })
  }
  for (lower in c(TRUE, FALSE)) {
    expect_true(brackets(qgamma, pgamma, lower))
    expect_true(brackets(qbeta, pbeta, lower))
    expect_true(brackets(qf, pf, lower))
    expect_true(brackets(qweibull, pweibull, lower))
  }
})

test_that("non-central forms and other distributions stay in double, and are named", {
  expect_identical(
    named_in_double(in_quad(
      c(pt(1, 2, 1 / 3), dchisq(1, 2, 1), qf(0.1, 2, 3, 1), pbeta(0.5, 2, 3, 1), ptukey(1, 2, 3))
    )),
    c("pt", "dchisq", "qf", "pbeta", "ptukey")
  )
  expect_identical(as.double(suppressWarnings(in_quad(pt(1, 2, 1, FALSE)))), pt(1, 2, 1, FALSE))
  expect_identical(environmentName(environment(pnorm)), "stats")
})

test_that("check_digits() sees a tail that cancels or underflows", {
  expect_gt(check_digits(pgamma(100, 2.5, lower.tail = FALSE))$digits, 13)
  expect_lt(check_digits(1 - pnorm(7))$digits, 6)
  expect_output(print(check_digits(1 - pnorm(7))), "1 - pnorm(7)", fixed = TRUE)
  expect_output(print(check_digits(log(pnorm(-40)))), "underflow")
})
