special <- torch$special
slope <- function(y, x) torch$autograd$grad(sum(y), x, create_graph = TRUE)[[1]]

sweep_cases <- read_special(test_path("fixtures", "special.tsv"))

for (cases in split(sweep_cases, sweep_cases$name)) {
  test_that(paste(cases$name[1], "and its derivatives are mpmath's, in each dtype"), {
    for (name in c("float16", "bfloat16", "float32", "float64", "float128")) {
      held <- held_cases(cases, torch[[name]])
      expect_lt(max(value_errors(held, torch[[name]])), 2, label = name)
      held <- held[nzchar(held$derivatives), ]
      if (torch$finfo(torch[[name]])$bits > 16 && nrow(held) > 0) {
        errors <- derivative_errors(held, torch[[name]])
        expect_lt(max(errors$first), if (name == "float128") 200 else 4, label = name)
        expect_lt(max(errors$second), if (name == "float128") 2e5 else 8, label = name)
      }
    }
  })
}

test_that("Bessel's functions keep their Wronskians at huge orders, through the turning point", {
  for (v in c(600.25, 1e5, 1e9)) {
    x <- quad(v + c(-40, -17, -3, 0, 0.5, 12, 19, 300) * v^(1 / 3))$clamp(1)
    wronskian <- special$jv(v + 1, x) * special$yv(v, x) - special$jv(v, x) * special$yv(v + 1, x)
    expect_lt(entrywise_error(wronskian, 2 / (quad("pi") * x)), 4e-33 * v^(1 / 3) + 1e-36 * v)
    x <- quad(v)^2 * c(1e-4, 1, 1e30)
    wronskian <- special$ive(v, x) * special$kve(v + 1, x) + special$ive(v + 1, x) * special$kve(v, x)
    expect_lt(entrywise_error(wronskian, 1 / x), 2e-33)
  }
  # DLMF 10.19.8, whose next term is smaller by v^(-4/3).
  v <- quad(c("1e30", "1e300", "1e4000"))
  third <- quad(1) / 3
  cube_roots <- quad(c("1e10", "1e100", "2.154434690031883721759293566519350495e1333"))
  expect_lt(entrywise_error(special$jv(v, v), (2 / quad(9))^third / gamma(2 * third) / cube_roots), 2e-33)
  expect_lt(entrywise_error(special$yv(v, v), -sqrt(quad(3)) * special$jv(v, v)), 2e-33)
})

test_that("Bessel's functions have their limits and symmetries", {
  orders <- doubles(0, 2.5, -2, -0.5, -1.5)
  expect_same(special$iv(orders, 0), c(1, 0, 0, Inf, -Inf))
  expect_same(special$jv(orders, 0), c(1, 0, 0, Inf, -Inf))
  expect_same(special$kv(orders, 0), rep(Inf, 5))
  expect_same(special$yv(doubles(0, 2.5, -1), 0), c(-Inf, -Inf, Inf))
  at_infinity <- sapply(c("iv", "ive", "jv", "kv", "kve", "yv"), function(name) special[[name]](1.5, Inf)$item())
  expect_equal(unname(at_infinity), c(Inf, 0, 0, 0, 0, 0))
  expect_same(special$kv(doubles(1e300, Inf, NaN, 1), doubles(1, 1, 1, -1)), c(Inf, Inf, NaN, NaN))
  expect_equal(as.numeric(special$jv(doubles(2, 3, 2.5), -4)), c(besselJ(4, 2), -besselJ(4, 3), NaN))
  zero <- leaf(rep(0, 4))
  expect_same(slope(special$jv(doubles(0.5, 1, 2.5, -1), zero), zero)$detach(), c(Inf, 0.5, 0, -0.5))
  expect_equal(as.numeric(slope(slope(special$jv(doubles(0, 1, 2, 3), zero), zero), zero)), c(-0.5, 0, 0.25, 0))
})

test_that("zeta and polygamma have their poles, zeros and closed forms", {
  expect_same(special$zeta(doubles(1, 0, -2, -1e300, Inf, -Inf, NaN))$abs(), c(Inf, 0.5, 0, 0, 1, NaN, NaN))
  expect_same(special$zeta(doubles(0.5, 2, 2.5, 1e300, 2), doubles(1, -3, -0.5, 1e300, Inf)), c(NaN, Inf, NaN, 0, 0))
  expect_lt(relative_error(special$zeta(quad(2), -0.5), quad("pi")^2 / 2 + 4), 4e-34)
  expect_same(special$polygamma(1e9, doubles(1, 1e300, Inf))$abs(), c(Inf, 0, 0))
  expect_refused(special$polygamma(-1, 2), "value", "`n` must be")
  expect_refused(special$multigammaln(2, 0), "value", "`p` must be")
})

test_that("lchoose takes any n beside a whole k", {
  n <- leaf(c(-3, -2.5, 1.5, 7))
  expect_equal(as.numeric(special$lchoose(n, 4)), lchoose(as.numeric(n), 4))
  expect_equal(as.numeric(slope(special$lchoose(n, 4), n)), rowSums(1 / outer(as.numeric(n), 0:3, "-")))
  expect_same(special$lchoose(doubles(3, 3, 1), doubles(5, -1, 2.5)), c(-Inf, -Inf, NaN))
})

test_that("tails have their limits and slopes at the ends, and are NaN outside", {
  expect_same(special$betainc(doubles(2), 3, c(-1, 0, 1, 2, NaN)), c(NaN, 0, 1, NaN, NaN))
  expect_same(special$gammainccinv(doubles(2), c(0, 1, 2)), c(Inf, 0, NaN))
  expect_same(special$stdtrit(doubles(Inf, 3, 3, 0), c(0, 0.5, 1, 0.5))$abs(), c(Inf, 0, Inf, NaN))
  shapes <- leaf(c(0.5, 1, 1.5, 2, 3))
  for (end in 0:1) {
    x <- leaf(rep(end, 5))
    mass <- if (end == 0) special$betainc(shapes, 4, x) else special$betaincc(4, shapes, x)
    expect_equal(as.numeric(slope(mass, x)), c(Inf, 4, 0, 0, 0) * (-1)^end)
    expect_equal(as.numeric(slope(slope(mass, x), x)), c(-Inf, -12, Inf, 20, 0))
    expect_equal(as.numeric(slope(mass, shapes)), rep(0, 5))
  }
  t <- leaf(c(-Inf, 0, 1.5))
  expect_equal(as.numeric(slope(special$stdtr(doubles(3, 3, Inf), t), t)), dt(as.numeric(t), c(3, 3, Inf)))
})

test_that("the slope in the shape survives beside a huge logarithm", {
  a <- leaf(2.5, torch$float128)
  x <- quad("1e3000")
  expect_lt(relative_error(slope(special$log_gammaincc(a, x), a), log(x) - digamma(a)), 1e-32)
})

test_that("arguments broadcast and promote, and gradients are summed back", {
  a <- leaf(matrix(c(0.5, 4)), torch$float32)
  x <- c(0.25, 0.5, 0.75)
  found <- special$betainc(a, 2L, x)
  expect_identical(found$dtype, torch$float32)
  exact <- function(a) outer(a, x, function(a, x) pbeta(x, a, 2))
  expect_equal(as.matrix(found), exact(c(0.5, 4)), tolerance = 1e-6)
  expected <- rowSums(exact(c(0.5, 4) + 1e-5) - exact(c(0.5, 4) - 1e-5)) / 2e-5
  expect_equal(as.numeric(slope(found, a)), expected, tolerance = 1e-6)
  half <- leaf(1.5, torch$float16)
  expect_equal(slope(special$kv(0.1, half), half)$item(), -mean(besselK(1.5, c(0.9, 1.1))), tolerance = 1e-3)
  expect_identical(dim(special$kv(torch$ones(0, 1), 1:3)), c(0L, 3L))
})

test_that("a third derivative is refused", {
  a <- leaf(2)
  expect_refused(slope(slope(slope(special$gammainc(a, 1), a), a), a), "unsupported", "only first and second")
})
