distributions <- torch$distributions
makers <- sapply(grep("^[A-Z]", names(distributions), value = TRUE), function(name) distributions[[name]])
list2env(makers, environment())

test_that("composites have PyTorch's values, shapes, gradients, expansions and divergences", {
  recorded <- readRDS(test_path("fixtures", "pytorch-schedules.rds"))$composites
  attempt <- function(code) tryCatch(code, error = function(condition) NULL)
  for (i in seq_along(composite_cases)) {
    found <- describe_composite(composite_cases[[i]], attempt)
    expect_gt(length(recorded[[i]]), 6)
    expect_equal(found[names(recorded[[i]])], recorded[[i]], tolerance = 1e-11, info = deparse1(composite_cases[[i]]))
  }
})

# From mpmath, by tools/fixtures/record-composites.py.
for (name in c("float32", "float64", "float128")) {
  test_that(paste("values and slopes are mpmath's in the far tails, in", name), {
    recorded <- utils::read.delim(test_path("fixtures", "composites.tsv"), header = FALSE, colClasses = "character")
    dtype <- torch[[name]]
    limits <- torch$finfo(dtype)
    fault <- function(expression, point, value, slope) {
      a <- torch$tensor(as.numeric(point), dtype = dtype, requires_grad = TRUE)
      found <- eval(str2lang(expression), c(makers, list(a = a)))
      expected <- quad(c(value, slope))
      both <- torch$cat(list(found$view(1), torch$autograd$grad(found, a)[[1]]$view(1)))$detach()$quad()
      # An exponential magnifies the rounding of its argument.
      unit <- if (name == "float32") limits$eps else 8 * limits$eps * (1 + abs(log(abs(expected[1]))) / 8)
      scale <- abs(expected) * c(1, 8) + abs(expected[1] / as.numeric(point)) * c(0, 8)
      if (found$dtype != dtype || !isTRUE(all(abs(both - expected) <= unit * scale + quad(limits$tiny)))) {
        paste(expression, "at", as.numeric(point), "gives", toString(format(both, digits = 36)), "not", value, slope)
      }
    }
    faults <- unlist(do.call(Map, c(list(fault), unname(recorded))))
    expect(length(faults) == 0, paste(faults, collapse = "\n"))
  })
}

test_that("every family expands, with the same density and draws of its own", {
  set.seed(1)
  for (case in distribution_cases) {
    made <- distribution_case(case)
    batch <- c(40, 1, unclass(made$d$batch_shape))
    larger <- made$d$expand(batch)
    expect_identical(larger$batch_shape, torch$Size(batch))
    draws <- larger$sample()
    expect_equal(dim(draws), c(batch, unclass(made$d$event_shape)))
    expect_false(isTRUE(all(draws == draws$narrow(0, 0, 1))))
    expect_equal(as.numeric(larger$log_prob(draws)), as.numeric(made$d$log_prob(draws)))
  }
  loc <- torch$zeros(2, requires_grad = TRUE)
  larger <- Normal(loc, 1)$expand(c(3, 2))
  for (step in 1:2) {
    larger$rsample()$sum()$backward()
    with(torch$no_grad(), loc$add_(1))
  }
  expect_same(loc$grad, c(6, 6))
  expect_same(larger$mean$detach()$flatten(), rep(2, 6))
  expect_refused(larger$expand(c(3, 4)), "shape", "\\[3, 2\\] cannot be expanded to \\[3, 4\\]")
  expect_refused(larger$expand(c(2^31, 3, 2)), "argument", "`batch_shape` must be whole")
})

test_that("draws follow the distribution function, in every dtype and after saving", {
  set.seed(1)
  for (dtype in list(torch$bfloat16, torch$float32, torch$float128)) {
    v <- function(...) torch$tensor(c(...), dtype = dtype)
    cases <- list(
      NegativeBinomial(v(2.5), 0.75),
      NegativeBinomial(v(0, 0.125), logits = 2),
      MixtureSameFamily(Categorical(v(1, 3, 4, 1)$view(2, 2)), Normal(v(-1, 2), 1)),
      TransformedDistribution(Gamma(v(2), 3), list(ExpTransform()$inv, AffineTransform(1, v(-2, 1))))
    )
    for (d in unserialize(serialize(cases, NULL))) {
      draws <- d$sample(4000)
      expect_identical(c(draws$dtype, d$log_prob(draws)$dtype), c(dtype, dtype))
      for (x in c(0, 2)) {
        expect_lt(max(abs(as.numeric(((draws <= x)$double()$mean(0) - d$cdf(x)$double())))), 0.03)
      }
    }
  }
})

test_that("a negative binomial draw may be past the largest count", {
  set.seed(1)
  expect_equal(
    mean(as.numeric(NegativeBinomial(doubles(400), logits = 100)$sample(100))),
    400 * exp(100),
    tolerance = 0.02
  )
  expect_same(NegativeBinomial(c(3, 0, 3), logits = c(-Inf, 800, 800))$sample(), c(0, 0, Inf))
})

test_that("a trace of a composite serves other values", {
  density <- function(x) {
    normals <- MixtureSameFamily(Categorical(c(1, 3)), Normal(doubles(-1, 2), 1))
    TransformedDistribution(normals, ExpTransform(), validate_args = FALSE)$log_prob(x)
  }
  traced <- torch$fx$symbolic_trace(torch$nn$Module("Density", forward = density)(), doubles(1, 2))
  expect_equal(as.numeric(traced(doubles(5, -1))), log(dlnorm(c(5, -1), -1) / 4 + dlnorm(c(5, -1), 2) * 3 / 4))
})

test_that("a squashed draw has a density, and with a cache the right one and its slope", {
  set.seed(1)
  loc <- torch$tensor(c(30, -30), requires_grad = TRUE)
  plain <- TransformedDistribution(Normal(loc, 1), TanhTransform())
  expect_true(isTRUE(all(is.finite(plain$log_prob(plain$sample())))))
  expect_same(plain$log_prob(c(1, -1))$detach(), c(-Inf, -Inf))
  cached <- TransformedDistribution(Normal(loc, 1), list(TanhTransform(cache_size = 1), AffineTransform(0, 2)))
  set.seed(2)
  density <- cached$log_prob(cached$rsample())
  set.seed(2)
  x <- as.numeric(Normal(loc, 1)$sample())
  expect_equal(as.numeric(density), dnorm(x, c(30, -30), log = TRUE) + 2 * log(cosh(x)) - log(2), tolerance = 1e-6)
  expect_equal(as.numeric(torch$autograd$grad(density$sum(), loc)[[1]]), c(2, -2))
  scale <- doubles(2)$requires_grad_()
  scaled <- TransformedDistribution(Normal(0, 1), AffineTransform(0, scale, cache_size = 1))
  y <- scaled$sample()
  expect_equal(torch$autograd$grad(scaled$log_prob(y), scale)[[1]]$item(), y$item()^2 / 8 - 0.5)
})

test_that("transforms invert, compose, cache and print", {
  chain <- ComposeTransform(list(AffineTransform(quad("0.1"), -3, event_dim = 1), ExpTransform()))
  chain <- unserialize(serialize(chain, NULL))
  x <- quad(c(0.5, -2))
  y <- chain(x)
  expect_lt(relative_error(y, exp(quad(c("-1.4", "6.1")))), 1e-33)
  expect_lt(relative_error(chain$inv(y), x), 1e-33)
  expect_lt(relative_error(chain$inv$log_abs_det_jacobian(y, x), -log(quad(9)) - quad("4.7")), 1e-33)
  expect_identical(c(chain$sign, chain$inv$inv$event_dim), c(-1, 1))
  expect_identical(format(chain$inv), "ComposeTransform(ExpTransform()$inv, AffineTransform()$inv)")
  expect_identical(AffineTransform(c(1, 2), 1)$forward_shape(c(3, 1)), torch$Size(c(3, 2)))
  expect_same(AffineTransform(-1e308, 2)(doubles(1e308)), 1e308)
  squash <- TanhTransform()$with_cache()
  y <- squash(doubles(50))
  expect_same(squash$inv(y), 50)
  expect_same(squash$inv(y$zero_()), 0)
})

test_that("a value needs the support of only one component, and a discrete base has no Jacobian", {
  high <- doubles(1, 4)$requires_grad_()
  steps <- MixtureSameFamily(Categorical(c(1, 1)), Uniform(c(0, 2), high))
  expect_equal(as.numeric(exp(steps$log_prob(c(0.5, 3)))), c(0.5, 0.25))
  expect_equal(as.numeric(steps$cdf(3)), 0.75)
  expect_same(torch$autograd$grad(steps$log_prob(3), high)[[1]], c(0, -0.5))
  expect_refused(steps$log_prob(1.5), "value", "support of MixtureSameFamily, and is 1.5")
  counts <- MixtureSameFamily(Categorical(c(1, 1)), Binomial(doubles(2, 9), 0.5))
  expect_equal(as.numeric(counts$log_prob(5)), log(dbinom(5, 9, 0.5) / 2))
  doubled <- TransformedDistribution(Poisson(doubles(3)), AffineTransform(1, 2))
  expect_equal(c(doubled$log_prob(5)$item(), doubled$cdf(6)$item()), c(dpois(2, 3, log = TRUE), ppois(2, 3)))
  loc <- doubles(0)$requires_grad_()
  lenient <- TransformedDistribution(Normal(loc, 1), ExpTransform(), validate_args = FALSE)
  expect_same(lenient$cdf(c(-1, 0, 1, Inf))$detach(), c(0, 0, 0.5, 1))
  density <- lenient$log_prob(c(-1, 0, exp(1)))
  expect_equal(as.numeric(density), dlnorm(c(-1, 0, exp(1)), log = TRUE))
  expect_equal(torch$autograd$grad(density[3], loc)[[1]]$item(), 1)
})

test_that("divergences of composites are those of their bases", {
  p <- Normal(quad(c(0, 1)), 1)
  q <- Normal(quad("0.1"), c(1, 1))
  kl <- distributions$kl_divergence
  expect_lt(relative_error(kl(Independent(p, 1), Independent(q, 1)), quad("0.41")), 1e-33)
  moved <- function(d, scale) TransformedDistribution(d, list(AffineTransform(1, scale, 1), TanhTransform()))
  expect_lt(relative_error(kl(moved(p, 2), moved(q, quad(2))), quad("0.41")), 1e-33)
  expect_refused(kl(moved(p, 2), moved(q, 3)), "unsupported", "same transforms")
  expect_refused(kl(Independent(p, 1), Independent(q, 0)), "shape", "event shapes")
  expect_refused(kl(Independent(p, 1), q), "unsupported", "no divergence")
})

test_that("bad composites are refused", {
  normals <- Normal(c(0, 1), 1)
  expect_refused(Independent(normals, 2), "argument", "from 0 to 1")
  expect_refused(Independent(1, 1), "argument", "must be a distribution")
  expect_refused(Independent(normals, 1)$cdf(0), "unsupported", "no `cdf`")
  expect_refused(MixtureSameFamily(normals, normals), "argument", "Categorical")
  expect_refused(MixtureSameFamily(Categorical(1:3), normals), "shape", "3 weights")
  expect_refused(MixtureSameFamily(Categorical(1:2), normals)$rsample(), "unsupported", "no `rsample`")
  expect_refused(TransformedDistribution(normals, exp), "argument", "`transforms`")
  expect_refused(TransformedDistribution(normals, AffineTransform(0, 0)), "value", "`scale`")
  expect_refused(TransformedDistribution(normals, ExpTransform())$log_prob(-1), "value", "support")
  expect_refused(NegativeBinomial(2, 1), "value", "under 1")
  expect_refused(ExpTransform()(1i), "dtype", "real")
})
