# Each function beside its value in MPFR.
elementary <- list(
  sqrt = sqrt,
  rsqrt = function(x) 1 / sqrt(x),
  exp = exp,
  exp2 = function(x) 2^x,
  expm1 = expm1,
  log = log,
  log2 = log2,
  log10 = log10,
  log1p = log1p,
  sin = sin,
  cos = cos,
  tan = tan,
  asin = asin,
  acos = acos,
  atan = atan,
  sinh = sinh,
  cosh = cosh,
  tanh = tanh,
  asinh = asinh,
  acosh = acosh,
  atanh = atanh,
  sigmoid = function(x) 1 / (1 + exp(-x))
)
of_two <- list(
  div = `/`,
  pow = `^`,
  hypot = function(x, y) sqrt(x^2 + y^2),
  atan2 = function(y, x) atan(y / x) + (x < 0) * sign(y) * Rmpfr::Const("pi", 700)
)

# The plain level has no vector loops on x86, so the levels together try both first passes.
expect_correctly_rounded <- function(name, ...) {
  exact <- do.call(c(elementary, of_two)[[name]], lapply(list(...), to_mpfr, 700))
  expected <- quad(round_to_quad(exact))
  wrong <- 0
  on_each_cpu_setting({
    actual <- torch[[name]](...)
    wrong <- wrong + sum(actual != expected & !(actual$isnan() & expected$isnan()))$item()
  })
  testthat::expect_identical(as.numeric(wrong), 0, label = paste("The count of wrong results of", name))
}

# Where a function is nearly flat, or nearly the identity, its result drifts slowly past the quads as the argument steps
# through them. These are the arguments at which it passes a midpoint.
next_to_midpoints <- function(x, f) {
  unit <- function(value) Rmpfr::mpfr(2, 2)^(Rmpfr::frexpMpfr(value)$e - 113)
  start <- to_mpfr(x, 700)
  spacing <- unit(f(start))
  place <- f(start) / spacing
  drift <- f(start + unit(start)) / spacing - place
  quad(Rmpfr::roundMpfr(start + unit(start) * round((floor(place) + 0.5 - place) / (drift - round(drift))), 113))
}

test_that("elementary functions are correctly rounded on arguments of every size", {
  skip_if_not_installed("Rmpfr")
  set.seed(1)
  x <- torch$cat(list(
    scattered_quads(100, -9:4),
    scattered_quads(30, -120:13),
    scattered_quads(20, -16490:16380),
    1 + scattered_quads(30, -112:-2),
    quad(c(0, 1, -1, 2, 1000, Inf, -Inf, NaN))
  ))
  for (name in names(elementary)) {
    expect_correctly_rounded(name, x)
  }
  finite <- x[x$isfinite() & x != 0]
  for (name in names(of_two)) {
    expect_correctly_rounded(name, finite, finite[sample(length(finite))])
  }
})

test_that("results that are next to a midpoint go to the right side of it", {
  skip_if_not_installed("Rmpfr")
  set.seed(2)
  small <- scattered_quads(24, -30:-12)
  for (name in setdiff(names(elementary), c("sqrt", "rsqrt", "log", "log2", "log10", "acosh"))) {
    hard <- next_to_midpoints(small, elementary[[name]])
    expect_lt(abs(ulps_off(torch[[name]](hard), elementary[[name]](to_mpfr(hard, 700))) - 0.5), 1e-9)
    expect_correctly_rounded(name, hard)
  }
  huge <- abs(scattered_quads(24, 9000:16000))
  for (name in c("log", "log2", "log10", "acosh")) {
    expect_correctly_rounded(name, next_to_midpoints(huge, elementary[[name]]))
  }
  exponents <- next_to_midpoints(small, function(y) 3^y)
  expect_correctly_rounded("pow", torch$full_like(exponents, 3), exponents)
  # The first terms of their series put these on midpoints, and terms of 2^-226 or 2^-339 decide.
  steps <- quad(-24:24) * 2^-113
  for (name in c("sqrt", "rsqrt", "log")) {
    expect_correctly_rounded(name, 1 + 2 * steps)
  }
  for (name in c("exp", "expm1", "log1p", "sigmoid")) {
    expect_correctly_rounded(name, steps)
  }
  expect_correctly_rounded("div", 1 + 0 * steps, 1 + steps)
})

test_that("subnormal results are rounded once, and results past the range are 0 or Inf", {
  skip_if_not_installed("Rmpfr")
  set.seed(3)
  edge <- torch$cat(list(-16380 - 120 * torch$rand(60, dtype = torch$float128), 16384 + random_quads(8)))
  expect_correctly_rounded("exp2", edge)
  expect_correctly_rounded("exp", edge * log(2))
  expect_correctly_rounded("sigmoid", edge * log(2))
  expect_correctly_rounded("pow", quad(3)^sign(edge), abs(edge) / log2(3))
  expect_correctly_rounded("pow", torch$ones_like(edge) + 2^-90, edge * log(2) * 2^90)
  expect_correctly_rounded("hypot", scattered_quads(20, -16490:-16380), scattered_quads(20, -16490:-16380))
})

test_that("exact results are exact, and ties go to the even quad", {
  whole <- quad(1:40)
  expect_same((whole^2)^0.5, whole)
  expect_same((whole^4)^0.75, whole * whole * whole)
  expect_same(quad(10)^(0:48), paste0("1e", 0:48))
  expect_same(log10(quad(paste0("1e", 0:48))), 0:48)
  expect_same(log2(torch$exp2(quad(-16494:-16400))), -16494:-16400)
  expect_same(torch$hypot(3 * whole, 4 * whole), 5 * whole)
  # These cubes are odd numbers of 114 bits, and one multiplication rounds them.
  odd <- 2^38 - 2 * whole + 1
  expect_same(odd^3, odd * odd * odd)
  expect_same((odd * odd)^1.5, odd * odd * odd)
  # The hypotenuse m^2 + n^2 is too.
  m <- 5 * quad(2)^54 + 2 * whole + 1
  n <- 3 * quad(2)^54
  expect_same(torch$hypot((m - n) * (m + n), 2 * m * n), m * m + n * n)
  least <- quad(0)$nextafter(1)
  expect_same(torch$exp2(quad(-16495)), 0)
  expect_same((3 * quad(2)^-3299)^5, 122 * least)
  # The slope is a tie, and the angle is just under it.
  expect_same(torch$atan2(3 * least, 2), least)
})

test_that("a function may write over its argument, whichever pass settles each element", {
  set.seed(4)
  x <- torch$where(torch$rand(203) < 0.2, quad(2)^-113, random_quads(203))
  one_by_one <- torch$stack(lapply(seq_len(203), function(i) exp(x[i])))
  expect_same(x$clone()$exp_(), one_by_one$view(203))
})
