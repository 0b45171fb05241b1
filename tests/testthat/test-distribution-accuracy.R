distributions <- torch$distributions

# From mpmath, by tools/fixtures/record-distributions.py.
recorded <- utils::read.delim(
  test_path("fixtures", "distributions.tsv"),
  header = FALSE,
  col.names = c("expression", "value", "slopes"),
  colClasses = "character"
)

# These add logarithms, which may cancel. Everything else must keep its digits however small it is.
adds_logarithms <- function(expression) {
  named <- regmatches(expression, gregexpr("[A-Z][[:alnum:]]+(?=[(])", expression, perl = TRUE))[[1]]
  continuous <- is.null(object_kinds[[named[1]]]$sample)
  continuous && (grepl("log_prob|entropy", expression) || length(unique(named)) > 1)
}

# A change in the last place of a parameter changes these slopes by more than their size.
unsteady_slopes <- "^Weibull[(]., 1e1.*log_prob|^kl_divergence[(](Gamma[(]1e300|Beta[(]1e300|Dirichlet[(]c[(]1e200)"

# A dtype takes the expressions whose numbers it holds exactly.
recorded_fault <- function(expression, value, slopes, dtype) {
  numbers <- torch$stack(lapply(recorded_numbers(expression), quad))
  if (!all(numbers$to(dtype)$quad() == numbers)) {
    return(NULL)
  }
  made <- evaluate_recorded(expression, dtype)
  limits <- torch$finfo(dtype)
  value <- quad(value)
  sizes <- torch$where(numbers == 0 | is.infinite(numbers), 1, abs(numbers))
  slack <- if (adds_logarithms(expression)) 1 + max(abs(log(sizes))) / 16 else 0
  # An exponential magnifies the rounding of its argument.
  unit <- limits$eps * (1 + abs(log(abs(value)))$nan_to_num(0, 0, 0) / 16)
  close <- function(actual, expected, allowed) {
    actual$detach()$quad() == expected$to(dtype)$quad() |
      is.finite(expected) & abs(actual$detach()$quad() - expected) <= allowed + quad(limits$tiny)
  }
  roundings <- if (dtype == torch$float32) 1 else 32
  if (made$value$dtype != dtype || !all(close(made$value, value, roundings * unit * (abs(value) + slack)))) {
    return(paste(expression, "gives", format(made$value$detach(), digits = 36)))
  }
  slopes <- quad(strsplit(slopes, " ")[[1]])
  known <- is.finite(slopes$to(dtype)) & is.finite(value$to(dtype))
  if (!any(known) || grepl(unsteady_slopes, expression)) {
    return(NULL)
  }
  found <- torch$autograd$grad(made$value, made$leaves, allow_unused = TRUE)
  found <- torch$stack(lapply(found, function(slope) slope %||% torch$zeros(list(), dtype = dtype)))
  # Each slope is judged by the change that it predicts when its number doubles.
  scale <- max((abs(slopes) * sizes)$nan_to_num()) + abs(value) + slack + 1e-40 * any(numbers == 0)$quad()
  if (!all(!known | close(found, slopes, 16 * roundings * unit * scale / sizes))) {
    paste(expression, "has the slopes", toString(format(found, digits = 17)))
  }
}

for (name in c("float32", "float64", "float128")) {
  test_that(paste("formulas and their slopes are mpmath's at ordinary and extreme parameters, in", name), {
    expect_setequal(sub("[(].*", "", recorded$expression), c(family_names(), "kl_divergence"))
    faults <- unlist(Map(recorded_fault, recorded$expression, recorded$value, recorded$slopes, list(torch[[name]])))
    expect(length(faults) == 0, paste(faults, collapse = "\n"))
  })
}

test_that("an element gets the same value and slope alone as beside extreme ones", {
  cases <- list(
    function(a) distributions$Gamma(a, 2)$log_prob(a),
    function(a) distributions$Gamma(a, 2)$cdf(1.5),
    function(a) distributions$StudentT(a)$log_prob(3),
    function(a) distributions$Beta(a, 0.5)$log_prob(0.25),
    function(a) distributions$Poisson(a)$log_prob(3),
    function(a) distributions$Weibull(1, 1 + a)$stddev,
    function(a) distributions$Binomial(1e4, logits = log(a))$entropy(),
    function(a) distributions$kl_divergence(distributions$Gamma(a, 2), distributions$Gamma(3.5, 1))
  )
  values <- c(1e-30, 0.5, 3, 40, 1e30)
  for (f in cases) {
    value_and_slope <- function(values) {
      a <- leaf(values)
      result <- f(a)
      rbind(as.numeric(result), as.numeric(torch$autograd$grad(sum(result), a)[[1]]))
    }
    together <- value_and_slope(values)
    alone <- sapply(values, value_and_slope)
    expect_true(all(abs(together - alone) <= 1e-14 * abs(alone)), label = deparse1(body(f)))
  }
})

test_that("second derivatives are those of the closed forms", {
  curvature <- function(f, at) {
    a <- leaf(at)
    as.numeric(torch$autograd$grad(sum(torch$autograd$grad(sum(f(a)), a, create_graph = TRUE)[[1]]), a)[[1]])
  }
  a <- c(0.5, 3, 7, 1e16)
  expect_equal(curvature(function(a) distributions$Gamma(a, 1)$log_prob(a$detach()), a) / trigamma(a), rep(-1, 4))
  x <- c(0.5, 3, 7)
  expect_equal(curvature(function(x) distributions$Gamma(doubles(4), 1)$cdf(x), x), dgamma(x, 4) * (3 / x - 1))
  differences <- (pgamma(2, x + 1e-4) - 2 * pgamma(2, x) + pgamma(2, x - 1e-4)) / 1e-8
  expect_equal(curvature(function(a) distributions$Gamma(a, 1)$cdf(2), x), differences, tolerance = 1e-5)
})

test_that("the ends of a range give the limits", {
  expect_same(distributions$Beta(doubles(Inf, 1), doubles(1, Inf))$mean, c(1, 0))
  expect_same(distributions$Cauchy(doubles(0), 1)$icdf(c(0, 1)), c(-Inf, Inf))
  expect_same(distributions$Normal(doubles(0), 1)$icdf(c(0, 1)), c(-Inf, Inf))
  expect_same(distributions$Gamma(doubles(0.5, 3), 1)$log_prob(Inf), c(-Inf, -Inf))
  expect_same(distributions$Gamma(doubles(3), 1)$cdf(c(0, Inf)), c(0, 1))
  expect_same(distributions$kl_divergence(distributions$Normal(doubles(0), 1), distributions$Normal(0, Inf)), Inf)
  expect_same(distributions$Weibull(doubles(1), 3)$log_prob(Inf), -Inf)
  expect_same(distributions$Poisson(doubles(Inf))$log_prob(c(0, 3)), c(-Inf, -Inf))
  expect_same(distributions$Beta(doubles(1), 1)$log_prob(c(0, 0.3, 1))$abs(), c(0, 0, 0))
  expect_same(distributions$MultivariateNormal(doubles(0, 0), diag(2))$log_prob(c(Inf, 1)), -Inf)
})

test_that("the gamma CDF and its slope hold at large shapes", {
  x <- 1e6 + seq(-5000, 5000, length.out = 2000)
  df <- leaf(1e6)
  chances <- distributions$Chi2(df)$cdf(x)
  expect_lt(max(abs(as.numeric(chances) / pchisq(x, 1e6) - 1)), 1e-12)
  slope <- sum(pchisq(x, 1e6 + 0.5) - pchisq(x, 1e6 - 0.5))
  expect_equal(torch$autograd$grad(sum(chances), df)[[1]]$item(), slope, tolerance = 1e-8)
  # At the mean, the CDF is 1/2 and a third of the density, whose slope in the shape is the density's negative.
  a <- leaf(c("1e40", "1e300", "1e4000"), torch$float128)
  density <- 1 / sqrt(2 * quad("pi") * a$detach())
  chances <- distributions$Gamma(a, 1)$cdf(a$detach())
  expect_lt(relative_error(chances, 0.5 + density / 3), 1e-33)
  expect_lt(relative_error(torch$autograd$grad(sum(chances), a)[[1]] / density, -1), 1e-31)
})

test_that("draws keep their spread at huge parameters, and stay in the support", {
  set.seed(4)
  for (d in list(
    distributions$Gamma(doubles(1e29), 3),
    distributions$Gamma(quad("1e60"), 3),
    distributions$Beta(doubles(1e28), 3e28),
    distributions$StudentT(doubles(Inf)),
    distributions$StudentT(doubles(1e300)),
    distributions$Binomial(1e60, quad(0.25)),
    distributions$Binomial(1e30, logits = quad(60))
  )) {
    z <- as.numeric((d$sample(2000) - d$mean) / d$stddev)
    expect_lt(max(abs(mean(z)), abs(sd(z) - 1)), 0.1, label = format(d))
  }
  for (d in list(
    distributions$Uniform(1e7, 1e7 + 1),
    distributions$LogNormal(-200, 1),
    distributions$Chi2(doubles(1e-320))
  )) {
    expect_true(all(is.finite(as.numeric(d$log_prob(d$sample(50))))), label = format(d))
  }
  # A large draw is a + z sqrt(a), to first order.
  a <- leaf(rep(c(1e9, 1e11, 1e20), 3))
  x <- distributions$Gamma(a, 1)$rsample()
  expect_lt(max(abs(torch$autograd$grad(sum(x), a)[[1]] - (1 + (x - a) / (2 * a))))$item(), 1e-8)
})

test_that("a trace keeps the forms that its example did not need", {
  counts <- distributions$Poisson(doubles(1e16), validate_args = FALSE)
  normal <- distributions$Normal(doubles(0), 1, validate_args = FALSE)
  density <- torch$nn$Module("Density", forward = function(x) counts$log_prob(x) + normal$cdf(x))
  traced <- torch$fx$symbolic_trace(density(), doubles(0, 0))
  x <- c(1e16, 1e16 + 2e8)
  expect_equal(as.numeric(traced(doubles(x))), dpois(x, 1e16, log = TRUE) + 1, tolerance = 1e-13)
})
