# Standard draws, with the dtype of a parameter. The rejection samplers accept most proposals at any parameter.

# Inside (0, 1), so that logarithms are finite.
uniform_draws <- function(shape, like) {
  torch$rand(shape, dtype = like$dtype, device = like$device)$clamp(torch$finfo(like$dtype)$eps / 4)
}
normal_draws <- function(shape, like) torch$randn(shape, dtype = like$dtype, device = like$device)
exponential_draws <- function(shape, like) -log(uniform_draws(shape, like))

# `propose` takes parameter vectors, and returns a list of `value` and `accepted`. A NaN parameter is accepted at once.
by_rejection <- function(propose, ...) {
  parameters <- lapply(list(...), function(x) x$detach()$flatten())
  result <- torch$zeros_like(parameters[[1]])
  open <- torch$arange(length(result), dtype = torch$int64)
  while (length(open) > 0) {
    proposal <- do.call(propose, lapply(parameters, function(x) x$take(open)))
    result$index_copy_(0, open, proposal$value)
    open <- open$masked_select(!(proposal$accepted | is.na(proposal$value)))
  }
  result$view(dim(..1))
}

# Marsaglia and Tsang (2000), for shapes of 1 and more. It gives log(x / d), where d is the shape less 1/3.
propose_log_gamma <- function(d) {
  normal <- normal_draws(dim(d), d)
  log_cube <- 3 * log1p((normal / (3 * sqrt(d)))$clamp(-1))
  bound <- normal^2 / 2 - d * exp_deviance(log_cube)
  list(value = log_cube, accepted = log(uniform_draws(dim(d), d)) < bound | !is.finite(d))
}

# log(x / a), for Gamma draws x of shape a and rate 1. It neither underflows for a small shape nor loses the spread of a
# large one.
log_gamma_draws <- function(shape, concentration) {
  a <- concentration$expand(shape)
  fixed <- a$detach()
  two_thirds <- number_like(a, 2) / 3
  logs <- by_rejection(propose_log_gamma, fixed + two_thirds) +
    (log1p(two_thirds / fixed$clamp(torch$finfo(a$dtype)$tiny)) - exponential_draws(shape, a) / fixed)
  if (!a$requires_grad || !torch$is_grad_enabled()) {
    return(logs)
  }
  # The series would be too long for a large shape, where Cornish and Fisher's expansion gives the slope.
  large <- !(fixed <= 1e10)
  slope <- (logs^2 / 12 - logs / 2 + 1 / (6 * fixed)) / fixed
  logs +
    either(
      large,
      slope * torch$where(is.finite(a), a - fixed, 0),
      gamma_draw_motion(torch$where(large, 1, a), torch$where(large, 0, logs))
    )
}

# Zero, with the slope of log(x / a) in a. By implicit reparameterisation (Figurnov, Mohamed and Mnih, 2018), the draw
# moves so as to keep its CDF value. `kept` is that value over a constant, and `kept / a` over the density of log(x).
# The series (DLMF 8.7.1) is many times as quick as the derivative of gammainc(), and a draw is never far in a tail.
gamma_draw_motion <- function(a, logs) {
  fixed <- a$detach()
  x <- times_exp(fixed, logs)
  log_first <- log_poisson(a, x, x - a, log(fixed) + logs)
  kept <- exp(log_first - log_first$detach()) * native("gamma_series", shape = a, x = x)
  -(kept - kept$detach() + (a - fixed)) / fixed
}

# Hormann's transformed rejection (1993), with the constants of his algorithm BTRS. It needs n p >= 10 and p <= 1/2.
propose_binomial <- function(n, p) {
  spread <- sqrt(n * p * (1 - p))
  b <- 1.15 + 2.53 * spread
  a <- -0.0873 + 0.0248 * b + 0.01 * p
  u <- uniform_draws(dim(n), n) - 0.5
  margin <- 0.5 - abs(u)
  k <- floor((2 * a / margin + b) * u + n * p + 0.5)
  mode <- floor((n + 1) * p)
  trials <- with_chances(list(total_count = n, probs = p))
  log_ratio <- binomial_log_prob(trials, k) - binomial_log_prob(trials, mode)
  height <- log(uniform_draws(dim(n), n) * (2.83 + 5.1 / b) * spread / (a / margin^2 + b))
  list(value = k, accepted = k >= 0 & k <= n & height <= log_ratio)
}

# Counts the geometric waits that fit into n trials.
binomial_by_waiting <- function(n, p) {
  count <- torch$zeros_like(n)
  elapsed <- torch$zeros_like(n)
  repeat {
    elapsed <- elapsed + floor(exponential_draws(dim(n), n) / abs(log1p(-p))) + 1
    if (!any(elapsed <= n)) {
      return(count)
    }
    count <- count + (elapsed <= n)
  }
}

binomial_draws <- function(shape, n, probs, failure) {
  n <- n$expand(shape)
  p <- torch$minimum(probs, failure)$expand(shape)
  large <- n * p >= 10
  count <- torch$zeros_like(p)
  count[large] <- by_rejection(propose_binomial, n[large], p[large])
  count[!large] <- binomial_by_waiting(n[!large], p[!large])
  torch$where(probs > failure, n - count, count)
}

# Past the rates that torch$poisson() takes, a rounded normal draw differs from a count by under 1e-9 in probability.
poisson_draws <- function(rate) {
  huge <- !(rate <= 2^62)
  counts <- torch$poisson(torch$where(huge, 0, rate))
  if (never(huge)) counts else torch$where(huge, round(rate * (1 + normal_draws(dim(rate), rate) / sqrt(rate))), counts)
}
