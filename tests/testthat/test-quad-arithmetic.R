# Significands with long runs of ones and zeros make ties, carries and cancellation.
hard_quads <- function(count, exponents) {
  hex <- replicate(
    count,
    paste(rep(sample(c("0", "f", "8", "1", "7"), 4, TRUE), tabulate(sample(4, 28, TRUE), 4)), collapse = "")
  )
  text <- sprintf("%s0x1.%sp%d", sample(c("", "-"), count, TRUE), hex, sample(exponents, count, TRUE))
  list(quad = quad(text), mpfr = Rmpfr::roundMpfr(round_to_quad(Rmpfr::mpfr(text, 113, base = 16)), 800))
}

expect_rounds_like_mpfr <- function(actual, exact) {
  expect_true(all(to_mpfr(actual) == round_to_quad(exact)))
}

test_that("the four operations and sqrt round as MPFR does, through overflow and subnormals", {
  skip_if_not_installed("Rmpfr")
  set.seed(1)
  ranges <- list(
    list(-2:2, -2:2),
    list(0, -118:-108),
    list(-16400:-16370, -16400:-16370),
    list(-16400:-16370, -60:60),
    list(16380:16383, -3:3)
  )
  for (range in ranges) {
    a <- hard_quads(150, rep(range[[1]], 2))
    b <- hard_quads(150, range[[2]])
    for (operation in c(`+`, `-`, `*`, `/`)) {
      expect_rounds_like_mpfr(operation(a$quad, b$quad), operation(a$mpfr, b$mpfr))
    }
    expect_rounds_like_mpfr(sqrt(abs(a$quad)), sqrt(abs(a$mpfr)))
  }
})

test_that("infinities, NaN and signed zeros follow IEEE 754, as doubles do", {
  values <- expand.grid(a = c(0, -0, 1, -1, 4, Inf, -Inf, NaN), b = c(0, -0, 1, -1, 2, Inf, -Inf, NaN))
  for (name in c("add", "sub", "mul", "div", "pow", "fmod", "maximum")) {
    expected <- torch[[name]](torch$DoubleTensor(values$a), torch$DoubleTensor(values$b))
    expect_same(torch[[name]](quad(values$a), quad(values$b)), quad(expected))
  }
  expect_same(sqrt(quad(c(0, -0, -1, Inf, 4))), c(0, -0, NaN, Inf, 2))
})

test_that("a sum is the exact sum, rounded once", {
  skip_if_not_installed("Rmpfr")
  set.seed(2)
  x <- scattered_quads(c(200, 3), -150:150)
  x <- torch$cat(list(x, -x[1:150, ]))
  exact <- do.call(c, lapply(1:3, function(j) sum(to_mpfr(x[, j], 600))))
  expect_rounds_like_mpfr(x$sum(0), exact)
  expect_rounds_like_mpfr(x$t()$contiguous()$sum(1), exact)
  expect_same(sum(quad(c("1e4932", "1e4932", "-1e4932", "1e-4960", "-1e4932"))), "1e-4960")
  expect_same(sum(quad(c("1", "0x1p-113", "0x1p-16000"))), "0x1.0000000000000000000000000001p0")
  expect_same(sum(quad(c("1", "0x1p-113"))), 1)
  expect_same(sum(quad(c(-0, -0))), -0)
})

test_that("a long sum does not depend on the threads", {
  set.seed(3)
  x <- random_quads(50000)
  cancelling <- torch$cat(list(x, quad("1e-60")$view(1), -x))
  on_each_cpu_setting(expect_same(sum(cancelling), "1e-60"))
})

test_that("exact powers and logarithms come out exact", {
  expect_same(quad(10)^(0:48), paste0("1e", 0:48))
  expect_same(quad(c(4, 27, 1 / 1024))^c(0.5, 2, -0.5), c(2, 729, 32))
  expect_same(log2(quad(c("0x1p-16494", "1", "0x1p16383"))), c(-16494, 0, 16383))
  expect_same(log10(quad(paste0("1e", 0:48))), 0:48)
  expect_same(exp(quad(c(0, -1e6, 1e6))), c(1, 0, Inf))
})

test_that("narrowing rounds once", {
  expect_same(torch$tensor(1 + 2^-8 + 2^-30, dtype = torch$bfloat16), 1.0078125)
  expect_same(torch$tensor(1 + 2^-11 + 2^-40, dtype = torch$float16), 1 + 2^-10)
  expect_same((quad(1 + 2^-24) + 2^-100)$float(), 1 + 2^-23)
  expect_identical((quad(1) + 2^-53 + 2^-110)$item(), 1 + 2^-52)
  expect_identical(as.numeric(quad(c("1e400", "-1e-400", "3e-324"))), c(Inf, 0, 2^-1074))
  expect_identical(as.numeric(torch$HalfTensor(c(65519, 65520, 2^-25, 1.5 * 2^-24))), c(65504, Inf, 0, 2^-23))
})
