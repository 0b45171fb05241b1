# The SIMD loops, at each CPU level, against what is computed one element at a time or by base R.

test_that("vectors of quads add and multiply to the bits that single ones do", {
  set.seed(1)
  a <- scattered_quads(4000, c(-3:3, -120:120, -16494:-16370, 16370:16383))
  near <- -a * (1 + scattered_quads(4000, -112:0))
  ties <- quad(2)^sample(-114:114, 4000, TRUE) * (1 + quad(2)^-sample(112, 4000, TRUE))
  plain <- scattered_quads(4000, -70:70)
  results <- function() {
    pairs <- list(
      list(a, a$flip(0)),
      list(a, near),
      list(ties, ties$flip(0)),
      list(plain, plain$flip(0)),
      list(plain, ties),
      list(plain, -plain * (1 + ties^-2))
    )
    as.character(torch$cat(lapply(pairs, function(p) {
      torch$cat(list(p[[1]] + p[[2]], p[[1]] - p[[2]], p[[1]] * p[[2]]))
    })))
  }
  found <- list()
  on_each_cpu_setting(if (torch$get_num_threads() == 2) found[[native("cpu_level")]] <- results())
  for (level in names(found)) {
    expect_identical(found[[level]], found$plain)
  }
})

test_that("exp, tanh and sigmoid are within 3 ulp over their whole range, and keep special values", {
  set.seed(2)
  special <- c(NaN, Inf, -Inf, 0, 1e300, -1e300)
  for (dtype in list(torch$float32, torch$float64)) {
    limits <- torch$finfo(dtype)
    x <- torch$tensor(c(runif(3001, -1.06, 1) * log(limits$max), rnorm(3000) * 2^-sample(0:40, 3000, TRUE)), dtype)
    for (f in list(torch$exp, torch$tanh, torch$sigmoid)) {
      exact <- f(quad(x))
      on_each_cpu_setting({
        expect_lt(max(abs(quad(f(x)) - exact) / abs(exact)$clamp(limits$tiny))$item(), 2.5 * limits$eps)
        expect_same(f(torch$tensor(special, dtype)), f(quad(special))$to(dtype))
      })
    }
  }
})

test_that("every 16-bit value, and every tie between two, converts as it does from a double", {
  for (dtype in list(torch$float16, torch$bfloat16)) {
    exponents <- if (dtype == torch$float16) -26:17 else c(-135:-120, -2:2, 125:127)
    x <- torch$tensor(c(outer(4096:8191 / 4096, 2^exponents) * c(1, -1, -1, 1), NaN, Inf, 0))
    expected <- x$double()$to(dtype)
    same <- function(a, b) (a == b | (is.na(a) & is.na(b)))$all()$item()
    on_each_cpu_setting(expect_true(same(x$to(dtype), expected) && same(expected$float(), expected$double())))
  }
})

test_that("softmax, sums, transposes, sorts and normal draws hold at awkward sizes", {
  withr::defer(torch$manual_seed(NULL))
  set.seed(3)
  m <- matrix(round(rnorm(67 * 2101) * 64) / 16, 67)
  torch$manual_seed(1)
  uniform <- matrix(as.numeric(torch$rand(1600, dtype = torch$float64)), 16)
  radius <- sqrt(-2 * log1p(-uniform[1:8, ]))
  on_each_cpu_setting({
    x <- torch$tensor(m)$float()
    expect_equal(as.matrix(x$softmax(1)), exp(m) / rowSums(exp(m)), tolerance = 1e-6)
    expect_equal(as.matrix(x$double()$log_softmax(0)), t(t(m) - log(colSums(exp(m)))), tolerance = 1e-14)
    expect_identical(
      list(as.numeric(x$sum(0)), as.numeric(x$sum(1)), as.matrix(x$t()$contiguous())),
      list(colSums(m), rowSums(m), t(m))
    )
    expect_identical(as.integer(x$t()$flatten()$argsort()) + 1L, order(m))
    torch$manual_seed(1)
    expected <- rbind(radius * cospi(2 * uniform[9:16, ]), radius * sinpi(2 * uniform[9:16, ]))
    expect_equal(as.numeric(torch$randn(1600, dtype = torch$float64)), c(expected), tolerance = 1e-14)
  })
})

test_that("an in-place op may read the memory that it writes", {
  x <- torch$arange(9000)$view(90, 100)
  expected <- as.matrix(x)
  x$add_(x)$sub_(x[1])$mul_(x$flip(1))
  expected <- 2 * sweep(expected, 2, expected[1, ])
  expect_identical(as.matrix(x), expected * expected[, 100:1])
})
