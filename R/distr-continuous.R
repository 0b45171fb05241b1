#' @include distr.R
NULL

# `ends` gives the support, and `mean_log` and `mean_log1m` the means of log(x) and log(1 - x), for kl_divergence().
whole_line <- function(p) list(-Inf, Inf)
half_line <- function(p) list(0, Inf)
from_zero <- function(p, x) x >= 0
above_zero <- function(p, x) x > 0
euler_like <- function(x) -digamma(torch$ones(list(), dtype = x$dtype))
normal_entropy <- function(p) 0.5 + log(2 * pi_like(p$scale)) / 2 + log(p$scale)
normal_log_prob <- function(p, x) -((x - p$loc) / p$scale)^2 / 2 - log(p$scale) - log(2 * pi_like(x)) / 2
normal_cdf <- function(p, x) torch$erfc((p$loc - x) / (p$scale * sqrt(filled_like(x, 2)))) / 2
normal_rsample <- function(p, shape) p$loc + p$scale * normal_draws(shape, p$scale)

# erfinv() has no digits for the far lower tail, so Newton's steps on the logarithm of the CDF finish the job.
normal_icdf <- function(p, q) {
  root_two <- sqrt(filled_like(q, 2))
  tail <- q > 0 & q < 1e-3
  small <- torch$where(tail, q, 1e-3)
  z <- -sqrt(-2 * log(small) - log(-4 * pi_like(q) * log(small)))
  for (step in 1:6) {
    cdf <- torch$erfc(-z / root_two) / 2
    z <- z - log(cdf / small) * exp(log(cdf) + z^2 / 2) * sqrt(2 * pi_like(q))
  }
  p$loc + p$scale * torch$where(tail, z, root_two * torch$erfinv(2 * torch$where(tail, 0.5, q) - 1))
}

location_scale <- function(loc = required, scale = required) NULL

distribution(
  "Normal",
  location_scale,
  "The normal distribution.",
  c(loc = "real", scale = "positive"),
  support = anywhere,
  ends = whole_line,
  rsample = normal_rsample,
  log_prob = normal_log_prob,
  cdf = normal_cdf,
  icdf = normal_icdf,
  mean = function(p) p$loc,
  variance = function(p) p$scale^2,
  entropy = normal_entropy
)

distribution(
  "LogNormal",
  location_scale,
  "That of the exponential of a normal variable.",
  c(loc = "real", scale = "positive"),
  support = above_zero,
  rsample = function(p, shape) exp(normal_rsample(p, shape)),
  log_prob = function(p, x) normal_log_prob(p, log(x)) - log(x),
  cdf = function(p, x) normal_cdf(p, log(x)),
  icdf = function(p, q) exp(normal_icdf(p, q)),
  mean = function(p) exp(p$loc + p$scale^2 / 2),
  variance = function(p) expm1(p$scale^2) * exp(2 * p$loc + p$scale^2),
  entropy = function(p) normal_entropy(p) + p$loc
)

cauchy_icdf <- function(p, q) p$loc - p$scale * cospi(q) / sinpi(q)

distribution(
  "Cauchy",
  location_scale,
  "The Cauchy distribution.",
  c(loc = "real", scale = "positive"),
  support = anywhere,
  rsample = function(p, shape) cauchy_icdf(p, uniform_draws(shape, p$scale)),
  log_prob = function(p, x) -log(pi_like(x) * p$scale) - log1p(((x - p$loc) / p$scale)^2),
  cdf = function(p, x) torch$atan2(p$scale, p$loc - x) / pi_like(x),
  icdf = cauchy_icdf,
  mean = function(p) filled_like(p$loc, NaN),
  variance = function(p) filled_like(p$loc, Inf),
  entropy = function(p) log(4 * pi_like(p$scale) * p$scale)
)

laplace_icdf <- function(p, q) p$loc + p$scale * torch$where(q < 0.5, 1, -1) * log(2 * torch$where(q < 0.5, q, 1 - q))

distribution(
  "Laplace",
  location_scale,
  "The double exponential distribution.",
  c(loc = "real", scale = "positive"),
  support = anywhere,
  ends = whole_line,
  rsample = function(p, shape) laplace_icdf(p, uniform_draws(shape, p$scale)),
  log_prob = function(p, x) -log(2 * p$scale) - abs(x - p$loc) / p$scale,
  cdf = function(p, x) {
    below <- x < p$loc
    tail <- exp(torch$where(below, x - p$loc, p$loc - x) / p$scale) / 2
    torch$where(below, tail, 1 - tail)
  },
  icdf = laplace_icdf,
  mean = function(p) p$loc,
  variance = function(p) 2 * p$scale^2,
  entropy = function(p) 1 + log(2 * p$scale)
)

distribution(
  "StudentT",
  function(df = required, loc = 0, scale = 1) NULL,
  "Student's t distribution.",
  c(df = "positive", loc = "real", scale = "positive"),
  support = anywhere,
  rsample = function(p, shape) {
    p$loc + p$scale * normal_draws(shape, p$df) * exp((log(p$df / 2) - log_gamma_draws(shape, p$df / 2)) / 2)
  },
  log_prob = function(p, x) {
    log_kernel <- -(p$df + 1) / 2 * log1p(((x - p$loc) / p$scale)^2 / p$df)
    log_kernel - log(p$scale * sqrt(p$df)) - log_beta(p$df / 2, filled_like(p$df, 0.5))
  },
  mean = function(p) torch$where(p$df > 1, p$loc, NaN),
  variance = function(p) {
    torch$where(p$df > 2, p$scale^2 * p$df / (p$df - 2), torch$where(p$df > 1, Inf, filled_like(p$df, NaN)))
  },
  entropy = function(p) {
    log(p$scale * sqrt(p$df)) +
      (p$df + 1) / 2 * (digamma((p$df + 1) / 2) - digamma(p$df / 2)) +
      log_beta(p$df / 2, filled_like(p$df, 0.5))
  }
)

uniform_icdf <- function(p, q) p$low + q * (p$high - p$low)
# The mean of log(x) over an interval.
mean_log_between <- function(low, high) (torch$xlogy(high, high) - torch$xlogy(low, low)) / (high - low) - 1

distribution(
  "Uniform",
  function(low = required, high = required) NULL,
  "Uniform from `low` up to `high`.",
  c(low = "real", high = "real"),
  prepare = function(p) {
    check_constraint(p$low < p$high, p$low, "`low` of Uniform", "under `high`")
    p
  },
  support = function(p, x) x >= p$low & x <= p$high,
  ends = function(p) list(p$low, p$high),
  rsample = function(p, shape) uniform_icdf(p, torch$rand(shape, dtype = p$low$dtype, device = p$low$device)),
  log_prob = function(p, x) torch$where(x >= p$low & x < p$high, -log(p$high - p$low), -Inf),
  cdf = function(p, x) ((x - p$low) / (p$high - p$low))$clamp(0, 1),
  icdf = uniform_icdf,
  mean = function(p) (p$low + p$high) / 2,
  variance = function(p) (p$high - p$low)^2 / 12,
  entropy = function(p) log(p$high - p$low),
  mean_log = function(p) mean_log_between(p$low, p$high),
  mean_log1m = function(p) mean_log_between(1 - p$high, 1 - p$low)
)

weibull_from_exponential <- function(p, e) p$scale * e^(1 / p$concentration)

distribution(
  "Weibull",
  function(scale = required, concentration = required) NULL,
  "The Weibull distribution.",
  c(scale = "positive", concentration = "positive"),
  support = above_zero,
  open_bounds = c(0, Inf),
  rsample = function(p, shape) weibull_from_exponential(p, exponential_draws(shape, p$scale)),
  log_prob = function(p, x) {
    log(p$concentration / p$scale) + (p$concentration - 1) * log(x / p$scale) - (x / p$scale)^p$concentration
  },
  cdf = function(p, x) -expm1(-(x / p$scale)^p$concentration),
  icdf = function(p, q) weibull_from_exponential(p, -log1p(-q)),
  mean = function(p) p$scale * gamma(1 + 1 / p$concentration),
  variance = function(p) p$scale^2 * (gamma(1 + 2 / p$concentration) - gamma(1 + 1 / p$concentration)^2),
  entropy = function(p) euler_like(p$scale) * (1 - 1 / p$concentration) + log(p$scale / p$concentration) + 1
)

# Gamma, and its special cases. Each gets `concentration` and `rate` among its parameters.
gamma_distribution <- function(name, usage, about, checks, prepare = identity, ...) {
  formulas <- list(
    support = from_zero,
    ends = half_line,
    open_bounds = c(0, Inf),
    rsample = function(p, shape) exp(log_gamma_draws(shape, p$concentration)) / p$rate,
    log_prob = function(p, x) {
      p$concentration * log(p$rate) + torch$xlogy(p$concentration - 1, x) - p$rate * x - lgamma(p$concentration)
    },
    cdf = function(p, x) gamma_cdf(p$concentration, p$rate * x),
    mean = function(p) p$concentration / p$rate,
    variance = function(p) p$concentration / p$rate^2,
    entropy = function(p) {
      p$concentration - log(p$rate) + lgamma(p$concentration) + (1 - p$concentration) * digamma(p$concentration)
    },
    mean_log = function(p) digamma(p$concentration) - log(p$rate)
  )
  do.call(distribution, c(list(name, usage, about, checks, prepare = prepare), utils::modifyList(formulas, list(...))))
}

gamma_distribution(
  "Gamma",
  function(concentration = required, rate = required) NULL,
  "The gamma distribution.",
  c(concentration = "positive", rate = "positive")
)

gamma_distribution(
  "Chi2",
  function(df = required) NULL,
  "The chi-squared distribution.",
  c(df = "positive"),
  prepare = function(p) c(p, list(concentration = p$df / 2, rate = filled_like(p$df, 0.5)))
)

gamma_distribution(
  "Exponential",
  function(rate = required) NULL,
  "The exponential distribution.",
  c(rate = "positive"),
  prepare = function(p) c(p, list(concentration = torch$ones_like(p$rate))),
  rsample = function(p, shape) exponential_draws(shape, p$rate) / p$rate,
  log_prob = function(p, x) log(p$rate) - p$rate * x,
  cdf = function(p, x) -expm1(-p$rate * x),
  icdf = function(p, q) -log1p(-q) / p$rate
)

beta_total <- function(p) p$concentration1 + p$concentration0
beta_mean_log <- function(p) digamma(p$concentration1) - digamma(beta_total(p))
beta_mean_log1m <- function(p) digamma(p$concentration0) - digamma(beta_total(p))
beta_log_density <- function(p, log_x, log_rest) {
  weighted(p$concentration1 - 1, log_x) +
    weighted(p$concentration0 - 1, log_rest) -
    log_beta(p$concentration1, p$concentration0)
}

distribution(
  "Beta",
  function(concentration1 = required, concentration0 = required) NULL,
  "The beta distribution.",
  c(concentration1 = "positive", concentration0 = "positive"),
  support = function(p, x) x >= 0 & x <= 1,
  ends = function(p) list(0, 1),
  open_bounds = c(0, 1),
  rsample = function(p, shape) {
    torch$sigmoid(log_gamma_draws(shape, p$concentration1) - log_gamma_draws(shape, p$concentration0))
  },
  log_prob = function(p, x) beta_log_density(p, log(x), log1p(-x)),
  mean = function(p) p$concentration1 / beta_total(p),
  variance = function(p) p$concentration1 * p$concentration0 / (beta_total(p)^2 * (beta_total(p) + 1)),
  entropy = function(p) -beta_log_density(p, beta_mean_log(p), beta_mean_log1m(p)),
  mean_log = beta_mean_log,
  mean_log1m = beta_mean_log1m
)

dirichlet_mean <- function(p) p$concentration / p$concentration$sum(-1, TRUE)
dirichlet_mean_log <- function(p) digamma(p$concentration) - digamma(p$concentration$sum(-1, TRUE))
dirichlet_log_density <- function(p, log_x) {
  (weighted(p$concentration - 1, log_x) - lgamma(p$concentration))$sum(-1) + lgamma(p$concentration$sum(-1))
}

distribution(
  "Dirichlet",
  function(concentration = required) NULL,
  "The Dirichlet distribution, over the last dim.",
  c(concentration = "positive"),
  events = 1,
  open_bounds = c(0, 1),
  support = function(p, x) (x >= 0)$all(-1) & abs(x$sum(-1) - 1) < 1e-6,
  rsample = function(p, shape) log_gamma_draws(shape, p$concentration)$softmax(-1),
  log_prob = function(p, x) dirichlet_log_density(p, log(x)),
  mean = dirichlet_mean,
  variance = function(p) dirichlet_mean(p) * (1 - dirichlet_mean(p)) / (p$concentration$sum(-1, TRUE) + 1),
  entropy = function(p) -dirichlet_log_density(p, dirichlet_mean_log(p))
)
