expect_within_ulps <- function(x, f, ulps, reference = f) expect_lte(ulps_off(f(x), reference(to_mpfr(x, 700))), ulps)

test_that("huge angles, and angles next to a multiple of pi / 2, are reduced exactly", {
  skip_if_not_installed("Rmpfr")
  set.seed(1)
  angles <- torch$cat(list(scattered_quads(40, 100:16380), quad("pi") / 2 * c(1:20, 1e10, 1e30)))
  for (f in c(sin, cos, tan)) {
    expect_within_ulps(angles, f, 0.5)
  }
})

test_that("functions keep their digits at the ends of their domains", {
  skip_if_not_installed("Rmpfr")
  near <- quad(2)^-c(3, 10, 50, 100, 112)
  for (f in c(asin, acos, atanh, log)) {
    expect_within_ulps(1 - near, f, 0.5)
  }
  expect_within_ulps(1 + near, acosh, 0.5)
  expect_within_ulps(0.5 + near / 2, torch$logit, 0.5, function(x) log(x / (1 - x)))
  expect_within_ulps(torch$cat(list(1 + near, 1 - near, 2 - near, 2 + 2 * near, near - 3 + 0.01, 1 / near)), lgamma, 8)
  expect_within_ulps(quad(c(1.5, 2, 3, 5, 8, 26.7, 100.1)), torch$erfc, 1, Rmpfr::erfc)
  expect_within_ulps(quad(c(-20.3, -1e10 + 0.25, 1e-300, 1e300)), digamma, 8)
  expect_within_ulps(quad(c(-4.5, 0.1, 5, 30.7)), gamma, 8)
  expect_within_ulps(1 + near, function(x) x^9000.5, 0.5)
  expect_within_ulps(quad(c(1.4, 0.7)), function(x) x^30000.5, 0.5)
  expect_lt(relative_error(torch$erfc(torch$erfinv(1 - near)) / near, 1), 1e-31)
})

test_that("constants and sequences do not pass through a double", {
  expect_same(torch$linspace(0, 1, 11, dtype = torch$float128), as.character(0:10 / 10))
  expect_same(torch$logspace(-3, 3, 7, dtype = torch$float128), paste0("1e", -3:3))
  expect_same(torch$arange(0, 1, quad(1) / 3), quad(0:2) / 3)
  expect_same(mean(quad(c(0, 0, 1))), quad(1) / 3)
  expect_lt(relative_error(trigamma(quad(1)), quad("pi")^2 / 6), 1e-33)
  expect_lt(relative_error(sinpi(quad(1) / 6), 0.5), 1e-33)
  expect_same(quad(1)$nextafter(2) - 1, torch$finfo(torch$float128)$eps)
})

test_that("results are right where a plain formula overflows or cancels", {
  expect_same(torch$tensor(c(3, 4) * 2^100)$norm(), 5 * 2^100)
  expect_same(torch$DoubleTensor(c(3, 4) * 2^-1000)$norm(), 5 * 2^-1000)
  expect_same(mean(torch$DoubleTensor(c(1e308, 1e308))), 1e308)
  expect_same(mean(quad(c("1e4932", "1e4932"))), "1e4932")
  expect_equal((torch$tensor(c(0, 0, 1)) + 2^23)$var()$item(), 1 / 3, tolerance = 1e-6)
  expect_equal(torch$tensor(c(0, -50))$log_softmax(0)[1]$item() / -exp(-50), 1, tolerance = 1e-6)
  expect_equal(torch$tensor(-100)$sigmoid()$item() / exp(-100), 1, tolerance = 0.05)
  x <- leaf(30)
  tanh(x)$backward()
  expect_equal(x$grad$item() * cosh(30)^2, 1)
})

test_that("16-bit reductions accumulate in a wider type", {
  x <- torch$full(c(5000, 2), 0.5, dtype = torch$bfloat16)
  for (total in list(
    x$sum(0),
    x$nansum(0),
    x$cumsum(0)[5000, ],
    x$norm(1, 0),
    torch$einsum("ij->j", x),
    x$new_zeros(1, 2)$index_add(0, integer(5000), x)[1, ]
  )) {
    expect_same(total, c(2496, 2496))
  }
  expect_same(torch$tensor(rep(c(-300, 300), 5000), torch$float16)$std(FALSE), 300)
  expect_same(torch$zeros(4096)$half()$softmax(0)[1], 2^-12)
})
