# Gamma, and the distributions of gamma variables' shares of their sum.
#' @include distr-continuous.R
NULL

# `error` is that of rate * x - a, from the rounding of its operands.
gamma_log_density <- function(a, rate, x, log_x = safe_log(x), error = 0) {
  mean_count <- rate * x
  log_density <- either(
    a < 2,
    a * log(rate) + weighted(a - 1, log_x) - mean_count - lgamma(a),
    log(rate) + log_poisson(a - 1, mean_count, product_less(rate, x, a) + error + 1, log(rate) + log_x)
  )
  torch$where(mean_count == Inf, -Inf, log_density)
}

# At rate 1.
gamma_entropy <- function(a) {
  stirling_remainder(a) + (log_two_pi(a) + log(a)) / 2 + (1 / a - 1) * (stirling_remainder(a, 1L) - 0.5)
}

# Where the quantile at rate 1 underflows, the lower tail is x^a / gamma(a + 1), and a small rate may bring x back.
gamma_quantile <- function(a, rate, q, upper) {
  invert <- if (upper) torch$special$gammainccinv else torch$special$gammaincinv
  standard <- invert(a, q)
  either(
    standard < torch$finfo(a$dtype)$tiny & q > 0 & q < 1 & rate < 1,
    exp(((if (upper) log1p(-q) else log(q)) + lgamma(a + 1)) / a - log(rate)),
    standard / rate
  )
}

# Gamma, and its special cases. Each gets `concentration` and `rate` among its parameters.
gamma_distribution <- function(name, usage, about, checks, prepare = identity, ...) {
  formulas <- list(
    support = from_zero,
    ends = half_line,
    rounded_draw = kept_positive,
    rsample = function(p, shape) times_exp(p$concentration / p$rate, log_gamma_draws(shape, p$concentration)),
    log_prob = function(p, x) gamma_log_density(p$concentration, p$rate, x),
    cdf = function(p, x, upper) {
      native("gamma_tail", shape = p$concentration, rate = p$rate, x = x$clamp(0), upper = upper)
    },
    icdf = function(p, q, upper) gamma_quantile(p$concentration, p$rate, q, upper),
    mean = function(p) p$concentration / p$rate,
    variance = function(p) p$concentration / p$rate / p$rate,
    stddev = function(p) sqrt(p$concentration) / p$rate,
    entropy = function(p) gamma_entropy(p$concentration) - log(p$rate),
    log_gap = function(p) digamma_less_log(p$concentration)
  )
  do.call(distribution, c(list(name, usage, about, checks, prepare = prepare), utils::modifyList(formulas, list(...))))
}

gamma_distribution(
  "Gamma",
  function(concentration = required, rate = required) NULL,
  "Returns the gamma distribution, as in `dgamma(x, concentration, rate)`.",
  c(concentration = "positive", rate = "positive")
)

gamma_distribution(
  "Chi2",
  function(df = required) NULL,
  "Returns the chi-squared distribution with `df` degrees of freedom.",
  c(df = "positive"),
  prepare = function(p) c(p, list(concentration = p$df / 2, rate = torch$full_like(p$df, 0.5)))
)

gamma_distribution(
  "Exponential",
  function(rate = required) NULL,
  "Returns the exponential distribution, whose mean is `1 / rate`.",
  c(rate = "positive"),
  prepare = function(p) c(p, list(concentration = torch$ones_like(p$rate))),
  rsample = function(p, shape) exponential_draws(shape, p$rate) / p$rate,
  log_prob = function(p, x) torch$where(p$rate * x == Inf, -Inf, log(p$rate) - p$rate * x),
  cdf = function(p, x, upper) tail_of_hazard(p$rate * x$clamp(0), upper),
  icdf = function(p, q, upper) hazard_of_tail(q, upper) / p$rate,
  entropy = function(p) 1 - log(p$rate)
)

# Below this sum of concentrations the textbook formulas lose little, and give the flat density exactly.
small_total <- 4

# The density of shares `x + error` that add up to 1, over the last dim. It is that of independent gamma variables, over
# that of their sum at 1. Any rate gives the same, and the sum of the concentrations gives terms that do not cancel.
shares_log_density <- function(a, x, log_x, error = 0) {
  total <- a$sum(-1, TRUE)
  rate <- total$detach()
  one <- number_like(a, 1)
  either(
    total < small_total,
    (weighted(a - 1, log_x) - lgamma(a))$sum(-1, TRUE) + lgamma(total),
    gamma_log_density(a, rate, x, log_x, rate * error)$sum(-1, TRUE) -
      gamma_log_density(total, rate, one, error = -sum_error(a, total))
  )$squeeze(-1)
}

dirichlet_log_prob <- function(p, x) {
  a <- p$concentration
  total <- a$sum(-1)$detach()
  fixed <- x$detach()
  # Values may miss the simplex, which the ratio of gamma densities must be paid back for.
  miss <- sum_error(fixed, torch$ones_like(fixed$narrow(-1, 0, 1)))$squeeze(-1)
  at_fixed <- shares_log_density(a, fixed, log(fixed)) + torch$where(total < small_total, 0, total * miss)
  at_fixed + ((a - 1) * torch$where(x > 0, safe_log(x) - log(fixed), 0))$sum(-1)
}

dirichlet_entropy <- function(p) {
  a <- p$concentration
  total <- a$sum(-1, TRUE)
  of_total <- either(
    total == Inf,
    (1 + log_two_pi(a)) / 2 + (a$size(-1) - 0.5) * log(a)$logsumexp(-1, TRUE),
    gamma_entropy(total) + (a$size(-1) - 1) * digamma(total)
  )
  either(
    total < small_total,
    (lgamma(a) - (a - 1) * (digamma(a) - digamma(total)))$sum(-1, TRUE) - lgamma(total),
    gamma_entropy(a)$sum(-1, TRUE) - of_total
  )$squeeze(-1)
}

dirichlet_variance <- function(p) {
  shares <- shares_of(p$concentration)
  shares$value * shares$rest / (p$concentration$sum(-1, TRUE) + 1)
}

# The root of a (total - a) / (total^2 (total + 1)), a factor at a time. The mean stays in range if the total does not.
dirichlet_stddev <- function(p) {
  a <- p$concentration
  dominant <- a > 0.75 * a$sum(-1, TRUE)
  count <- a$size(-1)
  mean <- (a / count)$sum(-1, TRUE)
  others <- torch$where(dominant, torch$where(dominant, 0, a)$sum(-1, TRUE) / count, mean - a / count)
  sqrt(a) / sqrt(mean) * (sqrt(others) / sqrt(mean)) / (count * sqrt(mean + number_like(a, 1) / count))
}

dirichlet_rsample <- function(p, shape) {
  a <- p$concentration
  (log_quotient(a, a$detach()$amax(-1, TRUE)) + log_gamma_draws(shape, a))$softmax(-1)
}

distribution(
  "Dirichlet",
  function(concentration = required) NULL,
  "Returns the Dirichlet distribution of shares that add up to 1 along the last dim.",
  c(concentration = "positive"),
  events = 1,
  rounded_draw = kept_in_unit,
  support = function(p, x) (x >= 0)$all(-1) & abs(x$sum(-1) - 1) < 1e-6,
  rsample = dirichlet_rsample,
  log_prob = dirichlet_log_prob,
  mean = function(p) shares_of(p$concentration)$value,
  variance = dirichlet_variance,
  stddev = dirichlet_stddev,
  entropy = dirichlet_entropy
)

pair_of <- function(first, second) torch$stack(torch$broadcast_tensors(first, second), -1)
as_dirichlet <- function(p) list(concentration = pair_of(p$concentration1, p$concentration0))

# `rest` is 1 - x. The smaller of the two is taken as exact.
beta_log_density <- function(p, x, rest = 1 - x) {
  both <- pair_of(x, rest)
  other <- both$flip(-1)
  larger <- pair_of(x > rest, x <= rest)
  shares_log_density(
    as_dirichlet(p)$concentration,
    both,
    either(larger, log1p(-other), safe_log(both)),
    torch$where(larger, finite_part((1 - both) - other), 0)
  )
}

distribution(
  "Beta",
  function(concentration1 = required, concentration0 = required) NULL,
  "Returns the beta distribution, as in `dbeta(x, concentration1, concentration0)`.",
  c(concentration1 = "positive", concentration0 = "positive"),
  support = function(p, x) x >= 0 & x <= 1,
  ends = function(p) list(0, 1),
  rounded_draw = kept_in_unit,
  rsample = function(p, shape) {
    logs <- log_gamma_draws(shape, p$concentration1) - log_gamma_draws(shape, p$concentration0)
    torch$sigmoid(log_quotient(p$concentration1, p$concentration0) + logs)
  },
  log_prob = beta_log_density,
  cdf = function(p, x, upper) beta_tail(p$concentration1, p$concentration0, x$clamp(0, 1), upper),
  icdf = function(p, q, upper) {
    (if (upper) torch$special$betainccinv else torch$special$betaincinv)(p$concentration1, p$concentration0, q)
  },
  mean = function(p) shares_of(as_dirichlet(p)$concentration)$value$select(-1, 0),
  variance = function(p) dirichlet_variance(as_dirichlet(p))$select(-1, 0),
  stddev = function(p) dirichlet_stddev(as_dirichlet(p))$select(-1, 0),
  entropy = function(p) dirichlet_entropy(as_dirichlet(p)),
  log_gap = function(p) digamma_less_log(p$concentration1) - digamma_less_log(p$concentration1 + p$concentration0)
)
