nn <- torch$nn
nnf <- nn$functional
withr::defer(torch$manual_seed(NULL))

# Sizes from the smallest normal number to the largest, closely spaced where the functions bend.
whole_range <- function(dtype) {
  limits <- torch$finfo(dtype)
  ends <- torch$cat(list(quad(limits$tiny)$view(1) * c(8, 2^40), quad(limits$max)$view(1) * c(2^-40, 0.25)))
  sizes <- torch$cat(list(ends, quad(c(1e-9, 1e-3, seq(0.07, 7, by = 0.31), 11, 17, 19.5, 37, 41, 79, 83))))
  torch$cat(list(-sizes, sizes))$to(dtype)
}

# The largest relative error in epsilons. Under the smallest normal number, errors are absolute.
epsilons_off <- function(actual, exact) {
  limits <- lapply(torch$finfo(actual$dtype)[c("eps", "tiny")], function(x) to_mpfr(quad(x)))
  max(as.numeric(abs(to_mpfr(quad(actual$detach()), 400) - exact) / (abs(exact) + limits$tiny) / limits$eps))
}

soft <- function(x) (x + abs(x)) / 2 + log1p(exp(-abs(x)))
logistic <- function(x) exp(-soft(-x))
bell <- function(x) logistic(x) * logistic(-x)
held <- function(x, low, high) x * (x > low & x < high) + low * (x <= low) + high * (x >= high)

selu_scales <- function(one) {
  pi <- Rmpfr::Const("pi", 400)
  e <- exp(one)
  tail <- Rmpfr::erfc(1 / sqrt(2 * one)) * sqrt(e)
  above <- (1 - tail) *
    sqrt(2 * pi / (2 * Rmpfr::erfc(sqrt(2 * one)) * e^2 + pi * tail^2 - (4 + 2 * pi) * tail + pi + 2))
  c(above, above * sqrt(2 / pi) / (1 - tail))
}

test_that("activations agree with MPFR over the whole range of each dtype", {
  skip_if_not_installed("Rmpfr")
  scales <- selu_scales(Rmpfr::mpfr(1, 400))
  formulas <- list(
    selu = function(x) scales[1] * (x + abs(x)) / 2 + scales[2] * expm1((x - abs(x)) / 2),
    mish = function(x) x * tanh(soft(x)),
    silu = function(x) x * logistic(x),
    logsigmoid = function(x) -soft(-x),
    hardsigmoid = function(x) held(x + 3, 0, 6) / 6,
    hardswish = function(x) x * held(x + 3, 0, 6) / 6,
    hardtanh = function(x) held(x, -1, 1),
    relu6 = function(x) held(x, 0, 6)
  )
  for (dtype in list(torch$float32, torch$float64, torch$float128)) {
    x <- whole_range(dtype)
    for (name in names(formulas)) {
      exact <- formulas[[name]](to_mpfr(quad(x), 400))
      expect_lt(epsilons_off(nnf[[name]](x), exact), 3, label = paste(name, format(dtype)))
    }
  }
})

derivatives <- function(f, x, count) {
  found <- list(f(x$requires_grad_()))
  for (order in seq_len(count)) {
    found[[order + 1]] <- torch$autograd$grad(sum(found[[order]]), x, create_graph = order < count)[[1]]
  }
  found
}

test_that("the vector loops and their higher derivatives keep their digits in both tails, on every CPU", {
  skip_if_not_installed("Rmpfr")
  # The logistic function's derivatives, of the orders 0 to 4.
  slopes <- function(x) {
    b <- bell(x)
    turn <- -tanh(x / 2)
    list(logistic(x), b, b * turn, b * (1 - 6 * b), b * turn * (1 - 12 * b))
  }
  logit_loss <- function(x, t) nnf$binary_cross_entropy_with_logits(x, torch$full_like(x, t), reduction = "none")
  for (dtype in list(torch$float32, torch$float64)) {
    x <- whole_range(dtype)
    z <- to_mpfr(quad(x), 400)
    at_z <- slopes(z)
    cases <- list(
      list(torch$sigmoid, at_z[1:3]),
      list(torch$tanh, c(list(tanh(z)), Map(`*`, slopes(2 * z)[-1], 2^(2:5)))),
      list(torch$tanh, c(list(tanh(z)), Map(`*`, slopes(2 * z)[2:4], 2^(2:4)))),
      list(function(x) nnf$softplus(x, threshold = Inf), c(list(soft(z)), at_z[1:3])),
      list(function(x) logit_loss(x, 0), c(list(soft(z)), at_z[1:2])),
      list(function(x) logit_loss(x, 1), list(soft(-z), -logistic(-z), at_z[[2]])),
      list(nnf$silu, list(z * at_z[[1]], at_z[[1]] + z * at_z[[2]]))
    )
    # The last derivative of some has a zero, near which a rounding counts for more.
    limits <- list(4, c(4, 4, 6, 40, 40), c(4, 4, 6, 40), 6, 4, 4, c(4, 40))
    on_each_cpu_setting(
      for (i in seq_along(cases)[torch$get_num_threads() == 1]) {
        exact <- cases[[i]][[2]]
        errors <- mapply(epsilons_off, derivatives(cases[[i]][[1]], x, length(exact) - 1), exact)
        expect_true(all(errors < limits[[i]]), label = paste("case", i, format(dtype), toString(errors)))
      }
    )
  }
})

test_that("cross-entropies of two classes are right at the ends of their ranges", {
  for (dtype in list(torch$float32, torch$float64)) {
    x <- leaf(c(-Inf, -Inf, Inf, Inf, NaN), dtype)
    losses <- nnf$binary_cross_entropy_with_logits(x, c(0, 1, 0, 1, 0), reduction = "none")
    sum(losses)$backward()
    expect_same(losses$detach(), c(0, Inf, Inf, 0, NaN))
    expect_same(x$grad, c(0, -1, 1, 0, NaN))
    p <- torch$tensor(c(0, 1e-40, 1e-20, 1e-7, 0.01, 0.29, 0.3, 0.5, 0.7, 0.71, 1 - 1e-7, 1), dtype = dtype)
    for (t in c(0, 0.25, 1)) {
      loss <- function(p) nnf$binary_cross_entropy(p, torch$full_like(p, t), reduction = "none")
      exact <- loss(quad(p))
      expect_true(torch$allclose(quad(loss(p)), exact, 3 * torch$finfo(dtype)$eps, 0))
    }
    expect_true(is.na(nnf$binary_cross_entropy(p$new_tensor(NaN), 1)$item()))
  }
})

test_that("activations and their gradients reach their limits at infinity, and keep NaN", {
  leaky <- function(x) nnf$prelu(x, x$new_tensor(0.25))
  cases <- list(
    list(nnf$selu, c(-1.7580993408473768, Inf), c(0, 1.0507009873554805)),
    list(nnf$mish, c(0, Inf), c(0, 1)),
    list(nnf$silu, c(0, Inf), c(0, 1)),
    list(nnf$softplus, c(0, Inf), c(0, 1)),
    list(nnf$logsigmoid, c(-Inf, 0), c(1, 0)),
    list(nnf$hardsigmoid, c(0, 1), c(0, 0)),
    list(nnf$hardswish, c(0, Inf), c(0, 1)),
    list(nnf$hardtanh, c(-1, 1), c(0, 0)),
    list(nnf$relu6, c(0, 6), c(0, 0)),
    list(leaky, c(-Inf, Inf), c(0.25, 1))
  )
  for (dtype in list(torch$float32, torch$float64, torch$float128)) {
    for (case in cases) {
      x <- leaf(c(-Inf, Inf, NaN), dtype)
      y <- case[[1]](x)
      y$backward(torch$ones_like(y))
      expect_equal(as.numeric(y$detach()$double()), c(case[[2]], NaN), tolerance = 1e-6)
      expect_equal(as.numeric(x$grad$double())[1:2], case[[3]], tolerance = 1e-6)
    }
  }
  slope <- leaf(0.5)
  sum(nnf$prelu(slope$new_tensor(c(Inf, -2)), slope))$backward()
  expect_same(slope$grad, -2)
})

test_that("root mean squares and cosines do not overflow, and follow infinite elements", {
  for (dtype in list(torch$float32, torch$float64, torch$float128)) {
    limits <- torch$finfo(dtype)
    near <- function(actual, expected) expect_lt(relative_error(actual, expected), 4 * as.numeric(limits$eps))
    for (size in list(quad(limits$max) / 8, quad(limits$tiny))) {
      x <- (quad(c(1, 7)) * size)$to(dtype)
      near(nnf$rms_norm(x, 2, eps = 0), quad(c(1, 7)) / 5)
      near(nnf$cosine_similarity(x, x$flip(0), 0, eps = 0), quad(14) / 50)
    }
    near(nnf$rms_norm(x, 2, eps = 0.25), 2 * x)
    near(nnf$rms_norm(x$new_tensor(c(5, -Inf, 1, 0)), 4), c(0, -2, 0, 0))
    near(nnf$cosine_similarity(x$new_tensor(c(Inf, 9)), x$new_tensor(c(3, 4)), 0), quad(3) / 5)
    expect_same(nnf$rms_norm(x$new_tensor(c(NaN, Inf)), 2), c(NaN, NaN))
    zero <- leaf(c(0, 0), dtype)
    (sum(nnf$rms_norm(zero, 2, eps = 0.25)) + nnf$cosine_similarity(zero, c(0, 1), 0, 0.5))$backward()
    near(zero$grad, c(2, 4))
  }
})

test_that("losses are right at huge and infinite arguments", {
  each <- function(loss, ...) loss(..., reduction = "none")
  expect_same(each(nnf$huber_loss, torch$tensor(c(2^100, -Inf, 2^-50)), rep(0, 3)), c(2^100, Inf, 2^-101))
  expect_same(each(nnf$poisson_nll_loss, torch$tensor(c(Inf, -Inf, -Inf, 3e38)), c(2, 0, 1, 5)), c(Inf, 0, Inf, Inf))
  expect_same(each(nnf$poisson_nll_loss, torch$tensor(c(Inf, 0)), c(2, 0), FALSE, TRUE, eps = 0), c(Inf, 0))
  # At a rate equal to the count, only the last of Stirling's terms is left.
  count <- quad(10)^30
  expect_lt(
    relative_error(nnf$poisson_nll_loss(count, count, FALSE, TRUE, eps = 0), log(2 * quad("pi") * count) / 2),
    1e-33
  )
  expect_equal(nnf$gaussian_nll_loss(torch$tensor(2^100), 0, 2^100)$item(), 2^99)
  expect_same(nnf$gaussian_nll_loss(torch$tensor(1), 0, Inf), Inf)
})

test_that("gumbel_softmax draws classes with their chances, and has the softmax's gradient", {
  chances <- c(0.1, 0.6, 0, 0.3)
  logits <- torch$tensor(log(chances))$expand(4000, 4)
  torch$manual_seed(1)
  hard <- nnf$gumbel_softmax(logits, hard = TRUE)
  expect_same(hard$unique(), c(0, 1))
  expect_equal(as.numeric(hard$mean(0)), chances, tolerance = 0.04)
  cold <- nnf$gumbel_softmax(torch$full(c(2, 4000), 1e30), tau = 1e-40, dim = 0)
  expect_equal(as.numeric(cold$mean(1)), c(0.5, 0.5), tolerance = 0.04)

  x <- leaf(c(0.5, -1, 2), torch$float128)
  draw <- function(x, hard = FALSE) {
    torch$manual_seed(2)
    nnf$gumbel_softmax(x, 0.5, hard)
  }
  expect_true(torch$autograd$gradcheck(draw, x))
  slopes <- function(hard) torch$autograd$functional$jacobian(function(x) draw(x, hard), x)
  expect_same(slopes(TRUE), slopes(FALSE))
  expect_identical(draw(x$half())$dtype, torch$float16)
})

test_that("the layers can be traced at one batch size and run at another, saved, and run under a policy", {
  torch$manual_seed(1)
  make <- function(...) {
    activations <- list(nn$PReLU(6), nn$RMSNorm(6), nn$SELU(), nn$Mish(), nn$Hardswish(), nn$GLU(), nn$LogSigmoid())
    nn$Sequential(c(nn$Linear(3, 6), activations, nn$Hardtanh(), nn$Hardsigmoid(), nn$ReLU6()), ...)
  }
  model <- make()
  x <- torch$randn(5, 3)
  expect_same(torch$fx$symbolic_trace(model, torch$randn(2, 3))(x), model(x))
  expect_same(unserialize(serialize(model, NULL))(x), model(x))
  expect_lt(relative_error(with(torch$autocast("cpu"), model(x)), model(x)), 0.02)
  expect_identical(make(dtype = "mixed_bfloat16")(x)$dtype, torch$bfloat16)
  scans <- function(x) x$cummax(1)$values + torch$cummin(x, 0)$values + x$logcumsumexp(0) + cummax(x$ravel())[1]
  scans <- nn$Module("Scans", forward = scans)()
  expect_same(torch$fx$symbolic_trace(scans, torch$randn(2, 3))(x), scans(x))
})

test_that("bad arguments to these layers name their cause", {
  x <- torch$ones(2, 3)
  expect_refused(nnf$glu(x), "shape", "size is odd")
  expect_refused(nnf$prelu(x, torch$ones(2)), "shape", "must have shape \\[3\\]")
  expect_refused(nnf$hardtanh(x, 1, 0), "argument", "`min_val`")
  expect_refused(nn$RMSNorm(2)(x), "shape", "must end in")
  expect_refused(nnf$rms_norm(x, 3, eps = -1), "argument", "`eps`")
  expect_refused(nnf$huber_loss(x, x, delta = 0), "argument", "`delta`")
  expect_refused(nnf$gaussian_nll_loss(x, x, -x), "value", "negative")
  expect_refused(nnf$gaussian_nll_loss(x, x, torch$ones(3)), "shape", "`var` of shape \\[3\\]")
  expect_refused(nnf$gumbel_softmax(x, 0), "value", "`tau`")
})
