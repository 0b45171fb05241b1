# Statistics near the ends of each dtype's range, and beside infinities. Each case is exact in powers of two, so the
# right value comes from the same statistic of small numbers in base R.

f64 <- function(values) torch$tensor(values, dtype = torch$float64)
largest_exponents <- c(float32 = 127, float64 = 1023, float128 = 16383)

for (name in names(largest_exponents)) {
  dtype <- torch[[name]]
  top <- largest_exponents[[name]]
  power <- function(exponent) (quad(2)^exponent)$to(dtype)
  scaled <- function(values, exponent) torch$tensor(values, dtype = dtype) * power(exponent)
  expect_close <- function(actual, expected) {
    expect_equal(as.numeric(actual), as.numeric(expected), tolerance = if (name == "float32") 1e-6 else 1e-14)
  }
  values <- c(1.75, 1.5, -1.75, -1.25, 1)

  test_that(paste("sums and means in", name, "overflow only where the whole does"), {
    x <- scaled(values, top)
    expect_close(x$sum() / power(top), sum(values))
    expect_close(x$abs()$mean() / power(top), mean(abs(values)))
    expect_close(torch$cat(list(x$abs(), x[1:1] * NaN))$nanmean() / power(top), mean(abs(values)))
    expect_close(x$cumsum(0) / power(top), replace(cumsum(values), 2, Inf))
    expect_same(scaled(c(1.5, 1.5, -Inf), top)$sum(), -Inf)
    expect_close(torch$linspace(-power(top), power(top), 5, dtype = dtype) / power(top), seq(-1, 1, 0.5))
  })

  test_that(paste("products in", name, "overflow only where the whole does"), {
    x <- torch$stack(lapply(c(top, top, -top, -top) - c(2, 2, -2, -3), power))$requires_grad_()
    expect_same(x$prod(), 2)
    expect_same(x$cumprod(0)[4], 2)
    expect_same(x$flip(0)$prod(), 2)
    expect_same(torch$cat(list(x, x[1:1] * 0))$prod(), 0)
    expect_same(torch$autograd$grad(x$prod(), x)[[1]] * x$detach(), rep(2, 4))
  })

  test_that(paste("spreads in", name, "scale with their data"), {
    other <- c(1, 0.5, 0.25, -1, 1.5)
    for (exponent in c(top, 10 - top)) {
      x <- scaled(values, exponent)$requires_grad_()
      expect_close(x$std() / power(exponent), sd(values))
      expect_close(torch$autograd$grad(x$std() * 4, x)[[1]], (values - mean(values)) / sd(values))
      expect_close(torch$autograd$grad(x$norm() * 4, x)[[1]], 4 * values / sqrt(sum(values^2)))
      expect_close(torch$stack(list(x, scaled(other, exponent)))$corrcoef(), cor(cbind(values, other)))
      expect_close(torch$nn$functional$normalize(x, dim = 0, eps = 0), values / sqrt(sum(values^2)))
      expect_close(torch$nn$functional$layer_norm(x, 5, eps = 0), scale(values) * sqrt(5 / 4))
    }
    half <- (top - 1) / 2
    many <- rep(c(1, -1), 50)
    expect_close(scaled(many, half)$var() / power(2 * half), var(many))
    expect_close(scaled(many, half)$cov() / power(2 * half), var(many))
    expect_close(torch$stack(list(scaled(values, top), scaled(other, 2 - top)))$cov()[1, 2], 4 * cov(values, other))
    expect_same(scaled(c(1.5, 1.5, 1.5), top)$var(), 0)
  })

  test_that(paste("quantiles in", name, "lie between their neighbours"), {
    for (x in list(c(1, Inf), c(-Inf, 1, 2), c(1, 2, Inf), c(Inf, Inf), c(-1.5, 1.5))) {
      probs <- c(0, 0.25, 0.5, 1)
      expect_close(
        scaled(x, top - 1 + (max(x) == 1.5))$quantile(probs) / power(top - 1 + (max(x) == 1.5)),
        quantile(x, probs)
      )
    }
  })
}

test_that("running sums keep the digits that cancel", {
  expect_same(f64(c(1e16, 1, -1e16))$cumsum(0)[3], 1)
  expect_same(quad(c(2^120, 1, -2^120))$cumsum(0)[3], 1)
})

test_that("normalization keeps its digits where the mean dwarfs the spread", {
  offsets <- c(0, 1, 3)
  normalized <- torch$nn$functional$layer_norm(torch$tensor(2^23 + offsets), 3, eps = 0)
  expect_equal(as.numeric(normalized), c(scale(offsets)) * sqrt(3 / 2), tolerance = 1e-6)
})

test_that("sums of exponentials keep a tiny result, and give all to an infinite term", {
  expect_equal(f64(c(0, -50))$logsumexp(0)$item() / exp(-50), 1, tolerance = 1e-15)
  expect_lt(relative_error(quad(c(0, -100))$logsumexp(0), exp(quad(-100))), 1e-33)
  expect_same(f64(rbind(c(Inf, 1), c(-Inf, -Inf), c(Inf, NaN)))$logsumexp(1), c(Inf, -Inf, NaN))
  expect_same(f64(rbind(c(Inf, 1), c(0, 0)))$softmax(1), rbind(c(1, 0), 0.5))
  expect_same(torch$tensor(c(-Inf, Inf))$log_softmax(0), c(-Inf, 0))
})

test_that("activations and losses have their limits at infinity", {
  functional <- torch$nn$functional
  for (f in list(functional$silu, functional$gelu, \(x) functional$gelu(x, approximate = "tanh"))) {
    x <- leaf(c(-Inf, -1e200, 1e200, Inf))
    y <- f(x)
    y$sum()$backward()
    expect_equal(as.numeric(y), c(0, 0, 1e200, Inf))
    expect_equal(as.numeric(x$grad), c(0, 0, 1, 1))
  }
  logits <- leaf(c(-Inf, Inf))
  loss <- functional$binary_cross_entropy_with_logits(logits, f64(c(0, 1)))
  loss$backward()
  expect_equal(c(loss$item(), as.numeric(logits$grad)), c(0, 0, 0))
  expect_same(f64(c(Inf, -Inf)) %/% 2, c(Inf, -Inf) %/% 2)
})

test_that("logcumsumexp keeps its digits and its gradient at any size", {
  x <- leaf(c(-Inf, 1e300, 1e300, -1e300, Inf))
  y <- x$logcumsumexp(0)
  expect_same(y$detach(), c(-Inf, 1e300, 1e300, 1e300, Inf))
  y$backward(c(0, 1, 1, 1, 1))
  expect_same(x$grad, c(0, 2, 1, 0, 1))
  expect_lt(relative_error(quad(c(-200, 0))$logcumsumexp(0)[2], exp(quad(-200))), 1e-33)
  expect_lt(relative_error(quad(c(-3e4, -3e4))$logcumsumexp(0), -3e4 + log(quad(1:2))), 1e-33)
  expect_identical(as.numeric(torch$tensor(c(1, NaN, 2))$logcumsumexp(0)), c(1, NaN, NaN))
})
