#' @include distr.R
NULL

# For kl_divergence(), `ends` gives the support, and `log_gap` the mean of log(x) less the logarithm of the mean.
whole_line <- function(p) list(-Inf, Inf)
half_line <- function(p) list(0, Inf)
from_zero <- function(p, x) x >= 0
above_zero <- function(p, x) x > 0
euler_like <- function(x) -digamma(torch$ones(list(), dtype = x$dtype))
number_like <- function(x, value) torch$tensor(value, dtype = x$dtype)

# x - loc, and the scale. Both are halved where the difference would overflow.
offset_and_scale <- function(p, x) {
  offset <- x - p$loc
  if (never(is.infinite(offset))) {
    return(list(offset = offset, scale = p$scale))
  }
  factor <- torch$where(is.infinite(offset), number_like(x, 0.5), 1)
  list(offset = x * factor - p$loc * factor, scale = p$scale * factor)
}

standardized <- function(p, x) {
  at <- offset_and_scale(p, x)
  at$offset / at$scale
}

# The formulas `cdf` and `icdf` take `upper`, which chooses the tail. In a symmetric family that only changes a sign.
mirrored_if <- function(upper, x) if (upper) -x else x

# Between a tail and the cumulative hazard, whose negative is the logarithm of the upper tail.
tail_of_hazard <- function(hazard, upper) if (upper) exp(-hazard) else -expm1(-hazard)
hazard_of_tail <- function(q, upper) if (upper) 0 - log(q) else -log1p(-q)

half_square <- function(z) z * (z / 2)
normal_entropy <- function(p) 0.5 + log_two_pi(p$scale) / 2 + log(p$scale)
normal_log_prob <- function(p, x) -half_square(standardized(p, x)) - (log(p$scale) + log_two_pi(x) / 2)
normal_cdf <- function(p, x, upper) torch$special$ndtr(mirrored_if(upper, standardized(p, x)))
normal_icdf <- function(p, q, upper) p$loc + p$scale * mirrored_if(upper, torch$special$ndtri(q))
normal_rsample <- function(p, shape) p$loc + p$scale * normal_draws(shape, p$scale)

location_scale <- function(loc = required, scale = required) NULL

distribution(
  "Normal",
  location_scale,
  "Returns the normal distribution with mean `loc` and standard deviation `scale`.",
  c(loc = "real", scale = "positive"),
  support = anywhere,
  ends = whole_line,
  rsample = normal_rsample,
  log_prob = normal_log_prob,
  cdf = normal_cdf,
  icdf = normal_icdf,
  mean = function(p) p$loc,
  variance = function(p) p$scale^2,
  stddev = function(p) p$scale,
  entropy = normal_entropy
)

log_normal_stddev <- function(p) {
  square <- p$scale^2
  times_exp(either(square < torch$finfo(square$dtype)$eps, p$scale, sqrt(-expm1(-square))), p$loc + square)
}

distribution(
  "LogNormal",
  location_scale,
  "Returns the distribution of the exponential of a normal variable, as in `dlnorm(x, loc, scale)`.",
  c(loc = "real", scale = "positive"),
  support = above_zero,
  rounded_draw = kept_positive,
  rsample = function(p, shape) exp(normal_rsample(p, shape)),
  log_prob = function(p, x) normal_log_prob(p, log(x)) - log(x),
  cdf = function(p, x, upper) normal_cdf(p, log(x$clamp(0)), upper),
  icdf = function(p, q, upper) exp(normal_icdf(p, q, upper)),
  mean = function(p) exp(p$loc + p$scale^2 / 2),
  variance = function(p) log_normal_stddev(p)^2,
  stddev = log_normal_stddev,
  entropy = function(p) normal_entropy(p) + p$loc
)

cauchy_icdf <- function(p, q, upper = FALSE) p$loc - mirrored_if(upper, p$scale) * cospi(q) / abs(sinpi(q))

# (df + 1) / 2 * log1p(z^2 / df), for the standardized z. Its first form also holds at an infinite `df`.
student_kernel <- function(p, x, df) {
  at <- offset_and_scale(p, x)
  near <- function(z, df) {
    ratio <- (z / sqrt(df))^2
    half_square(z) * (1 - log1p_shortfall(ratio)) + log1p(ratio) / 2
  }
  far <- function(at, df) {
    log_ratio <- 2 * (log(abs(at$offset)) - log(at$scale)) - log(df)
    (df + 1) / 2 * sharpened(torch$logaddexp(log_ratio, 0), log1p((at$offset / at$scale / sqrt(df))^2))
  }
  z <- at$offset / at$scale
  kernel <- either((z / sqrt(df))^2 < 0.5, near(at$offset / at$scale, df), far(at, df))
  torch$where(is.infinite(z) & is.infinite(df), Inf, kernel)
}

distribution(
  "Cauchy",
  location_scale,
  "Returns the Cauchy distribution, as in `dcauchy(x, loc, scale)`.",
  c(loc = "real", scale = "positive"),
  support = anywhere,
  rsample = function(p, shape) cauchy_icdf(p, uniform_draws(shape, p$scale)),
  log_prob = function(p, x) -log(pi_like(x)) - log(p$scale) - student_kernel(p, x, number_like(x, 1)),
  cdf = function(p, x, upper) {
    at <- offset_and_scale(p, x)
    torch$atan2(at$scale, mirrored_if(!upper, at$offset)) / pi_like(x)
  },
  icdf = cauchy_icdf,
  mean = function(p) torch$full_like(p$loc, NaN),
  variance = function(p) torch$full_like(p$loc, Inf),
  stddev = function(p) torch$full_like(p$loc, Inf),
  entropy = function(p) log(4 * pi_like(p$scale)) + log(p$scale)
)

log_twice <- function(x) sharpened(log(x) + log(number_like(x, 2)), log(2 * x), is.finite(2 * x))
laplace_icdf <- function(p, q, upper = FALSE) {
  p$loc + mirrored_if(upper, p$scale) * torch$where(q < 0.5, 1, -1) * log(2 * torch$where(q < 0.5, q, 1 - q))
}

distribution(
  "Laplace",
  location_scale,
  "Returns the double exponential distribution, whose density is `exp(-abs(x - loc) / scale) / (2 * scale)`.",
  c(loc = "real", scale = "positive"),
  support = anywhere,
  ends = whole_line,
  rsample = function(p, shape) laplace_icdf(p, uniform_draws(shape, p$scale)),
  log_prob = function(p, x) -log_twice(p$scale) - abs(standardized(p, x)),
  cdf = function(p, x, upper) {
    z <- mirrored_if(upper, standardized(p, x))
    tail <- exp(torch$where(z < 0, z, -z)) / 2
    torch$where(z < 0, tail, 1 - tail)
  },
  icdf = laplace_icdf,
  mean = function(p) p$loc,
  variance = function(p) 2 * p$scale^2,
  stddev = function(p) sqrt(number_like(p$scale, 2)) * p$scale,
  entropy = function(p) 1 + log_twice(p$scale)
)

# df / 2 * log1p(1 / df) is under 1/2 by this much.
student_shortfall <- function(df) poisson_deviance(df / 2, (df + 1) / 2, torch$full_like(df, 0.5))

# The log density at the centre.
student_log_peak <- function(p) {
  remainders <- stirling_remainder((p$df + 1) / 2) - stirling_remainder(p$df / 2)
  remainders - student_shortfall(p$df) - log_two_pi(p$df) / 2 - log(p$scale)
}

student_entropy <- function(p) {
  lower <- stirling_remainder(p$df / 2, 1L)
  digammas <- stirling_remainder((p$df + 1) / 2, 1L) - lower + (0.5 - lower) / p$df
  0.5 + (digammas + log1p(1 / p$df) / 2 - student_shortfall(p$df)) - student_log_peak(p)
}

# `finite` is a moment of the spread where it exists.
student_spread <- function(p, finite) {
  either(p$df > 2, finite(p), torch$where(p$df > 1, Inf, torch$full_like(p$df, NaN)))
}

distribution(
  "StudentT",
  function(df = required, loc = 0, scale = 1) NULL,
  "Returns Student's t distribution, stretched by `scale` and shifted by `loc`.",
  c(df = "positive", loc = "real", scale = "positive"),
  support = anywhere,
  rsample = function(p, shape) {
    p$loc + times_exp(p$scale * normal_draws(shape, p$df), -log_gamma_draws(shape, p$df / 2) / 2)
  },
  log_prob = function(p, x) student_log_peak(p) - student_kernel(p, x, p$df),
  cdf = function(p, x, upper) torch$special$stdtr(p$df, mirrored_if(upper, standardized(p, x))),
  icdf = function(p, q, upper) p$loc + p$scale * mirrored_if(upper, torch$special$stdtrit(p$df, q)),
  mean = function(p) torch$where(p$df > 1, p$loc, NaN),
  variance = function(p) student_spread(p, function(p) p$scale * (p$scale * (1 + 2 / (p$df - 2)))),
  stddev = function(p) student_spread(p, function(p) p$scale * sqrt(1 + 2 / (p$df - 2))),
  entropy = student_entropy
)

# f() of the ends, which are halved where the width would overflow. It is also given that factor.
with_finite_width <- function(p, f) {
  factor <- torch$where(is.infinite(p$high - p$low), number_like(p$low, 0.5), 1)
  f(p$low * factor, p$high * factor, factor)
}

uniform_icdf <- function(p, q, upper = FALSE) {
  with_finite_width(p, function(low, high, factor) {
    (if (upper) torch$lerp(high, low, q) else torch$lerp(low, high, q)) / factor
  })
}
uniform_entropy <- function(p) with_finite_width(p, function(low, high, factor) log(high - low) - log(factor))
midpoint <- function(low, high) torch$where(is.infinite(low + high), low / 2 + high / 2, (low + high) / 2)
uniform_stddev <- function(p) {
  with_finite_width(p, function(low, high, factor) (high - low) / (factor * sqrt(number_like(low, 12))))
}

# `reach` is half the width, over the mean.
uniform_log_gap <- function(reach) {
  narrow <- function(reach) unit_integral(function(t) log1p(-(t * reach$unsqueeze(-1))^2), reach) / 2
  either(
    reach < 0.5,
    narrow(reach),
    ((1 + reach) * log1p(reach) - weighted(1 - reach, safe_log1p(-reach))) / (2 * reach) - 1
  )
}

distribution(
  "Uniform",
  function(low = required, high = required) NULL,
  "Returns the uniform distribution from `low` up to `high`.",
  c(low = "real", high = "real"),
  prepare = function(p) {
    check_constraint(p$low < p$high, p$low, "`low` of Uniform", "under `high`")
    p
  },
  support = function(p, x) x >= p$low & x <= p$high,
  ends = function(p) list(p$low, p$high),
  rsample = function(p, shape) uniform_icdf(p, torch$rand(shape, dtype = p$low$dtype, device = p$low$device)),
  rounded_draw = function(p, x) torch$where(x < p$high, x, p$low$to(x$dtype)),
  log_prob = function(p, x) torch$where(x >= p$low & x < p$high, -uniform_entropy(p), -Inf),
  cdf = function(p, x, upper) {
    with_finite_width(p, function(low, high, factor) {
      ((if (upper) high - x * factor else x * factor - low) / (high - low))$clamp(0, 1)
    })
  },
  icdf = uniform_icdf,
  mean = function(p) midpoint(p$low, p$high),
  variance = function(p) {
    width <- p$high - p$low
    width * (width / 12)
  },
  stddev = uniform_stddev,
  entropy = uniform_entropy,
  log_gap = function(p) uniform_log_gap((p$high - p$low) / midpoint(p$low, p$high) / 2)
)

weibull_from_exponential <- function(p, e) {
  root <- e^(0.5 / p$concentration)
  p$scale * root * root
}

# (x / scale)^concentration. Far from 1 the power loses least, and near it the exponential.
weibull_hazard <- function(p, x) {
  log_ratio <- log_quotient(x, p$scale)
  ratio <- x / p$scale
  sharpened(exp(p$concentration * log_ratio), ratio^p$concentration, is_normal(ratio) & abs(log_ratio) > 1)
}

weibull_stddev <- function(p) {
  t <- 1 / p$concentration
  one <- torch$ones_like(t)
  above_tangent <- function(step) lgamma_curvature(one, 1 + step, step) + poisson_deviance(1 + step, one, -step)
  # The logarithm of the second moment over the square of the mean, in terms that do not cancel as t shrinks.
  log_ratio <- above_tangent(2 * t) - 2 * above_tangent(t)
  factor <- either(t < torch$finfo(t$dtype)$eps, t * pi_like(t) / sqrt(number_like(t, 6)), sqrt(-expm1(-log_ratio)))
  factor * times_exp(p$scale, lgamma(1 + 2 * t) / 2)
}

distribution(
  "Weibull",
  function(scale = required, concentration = required) NULL,
  "Returns the Weibull distribution, as in `dweibull(x, concentration, scale)`.",
  c(scale = "positive", concentration = "positive"),
  support = above_zero,
  rounded_draw = kept_positive,
  rsample = function(p, shape) weibull_from_exponential(p, exponential_draws(shape, p$scale)),
  log_prob = function(p, x) {
    hazard <- weibull_hazard(p, x)
    log_slope <- log_quotient(p$concentration, p$scale) + weighted(p$concentration - 1, log_quotient(x, p$scale))
    torch$where(hazard == Inf, -Inf, log_slope - hazard)
  },
  cdf = function(p, x, upper) tail_of_hazard(weibull_hazard(p, x$clamp(0)), upper),
  icdf = function(p, q, upper) weibull_from_exponential(p, hazard_of_tail(q, upper)),
  mean = function(p) {
    growth <- gamma(1 + 1 / p$concentration)
    sharpened(times_exp(p$scale, lgamma(1 + 1 / p$concentration)), p$scale * growth)
  },
  variance = function(p) weibull_stddev(p)^2,
  stddev = weibull_stddev,
  entropy = function(p) euler_like(p$scale) * (1 - 1 / p$concentration) + log_quotient(p$scale, p$concentration) + 1
)
