# Within a family, each divergence is a sum of terms that are never negative, so a small one keeps its digits.
#' @include distr-composite.R distr-continuous.R distr-discrete.R distr-gamma.R distr-multivariate.R
NULL

# Between centred normal distributions with these scales.
scale_kl <- function(p, q) {
  change <- (p - q) / q
  exp_deviance(2 * log_quotient(p, q), change * (change + 2)) / 2
}

normal_kl <- function(p, q) scale_kl(p$scale, q$scale) + half_square(standardized(q, p$loc))

cauchy_kl <- function(p, q) {
  width <- sqrt(p$scale) * sqrt(q$scale)
  square <- function(p, q, width) (((p$scale - q$scale) / width)^2 + ((p$loc - q$loc) / width)^2) / 4
  either(
    square(p, q, width) < 1e40,
    log1p(square(p, q, width)),
    2 * log_quotient(torch$hypot(p$scale / 2 - q$scale / 2, p$loc / 2 - q$loc / 2), width)
  )
}

# For the argument of a decaying exponential. Far out it has no gradient, which would be 0 * Inf.
decay_distance <- function(p, x) {
  near <- abs(standardized(p, x)) < 1e5
  abs(standardized(with_gradient_where(p, near), with_gradient_where(x, near)))
}

laplace_kl <- function(p, q) {
  gap <- decay_distance(p, q$loc)
  from_gap <- either(
    gap < 1,
    exp_deviance(-gap) * (p$scale / q$scale),
    abs(standardized(q, p$loc)) + expm1(-gap) * (p$scale / q$scale)
  )
  from_scale <- exp_deviance(log_quotient(p$scale, q$scale), (p$scale - q$scale) / q$scale)
  torch$where(from_scale == Inf, Inf, from_gap + from_scale)
}

normal_laplace_kl <- function(p, q) {
  z <- decay_distance(p, q$loc) / sqrt(number_like(p$scale, 2))
  mean_gap <- p$scale / q$scale * sqrt(2 / pi_like(z)) * exp(-z^2) + abs(standardized(q, p$loc)) * torch$erf(z)
  mean_gap + log_quotient(q$scale, p$scale) + (log(2 / pi_like(z)) - 1) / 2
}

gamma_kl <- function(p, q) {
  a <- p$concentration
  ratio <- q$rate / p$rate
  log_scaled <- log(a) + log_quotient(q$rate, p$rate)
  scaled <- either(is_normal(ratio), a * ratio, exp(log_scaled))
  excess <- either(
    is_normal(ratio),
    product_less(a, ratio, q$concentration) + a$detach() * quotient_error(q$rate, p$rate),
    scaled - q$concentration
  )
  lgamma_curvature(a, q$concentration) + poisson_deviance(q$concentration, scaled, excess, log_scaled)
}

dirichlet_kl <- function(p, q) {
  a <- p$concentration
  b <- q$concentration
  from <- shares_of(a)
  to <- shares_of(b)
  excess <- (from$value - to$value) + (from$error - to$error)
  of_means <- b$sum(-1) * poisson_deviance(to$value, from$value, excess, from$log, to$log)$sum(-1)
  of_means + (lgamma_curvature(a, b)$sum(-1) - lgamma_curvature(a$sum(-1), b$sum(-1), (b - a)$sum(-1)))
}

# One outcome's term. `excess` is q - p. A chance that has underflowed is still more than none.
chance_kl <- function(p, q, excess, log_p, log_q) {
  torch$where(log_p > -Inf & log_q == -Inf, Inf, poisson_deviance(p, q, excess, log_q, log_p))
}

trial_kl <- function(p, q) {
  excess <- torch$where(p$probs < 0.5, q$probs - p$probs, p$failure - q$failure)
  if (!is.null(p$raw_logits) && !is.null(q$raw_logits)) {
    step <- q$raw_logits - p$raw_logits
    excess <- sharpened(excess, p$probs * q$failure * expm1(step), abs(step) < 1)
  }
  chance_kl(p$probs, q$probs, excess, p$log_success, q$log_success) +
    chance_kl(p$failure, q$failure, -excess, p$log_failure, q$log_failure)
}

geometric_kl <- function(p, q) {
  # With a tiny chance the wait is exponential, and a division by that chance could meet underflow.
  rare <- function(p, q) {
    log_hazard <- either(q$probs < torch$finfo(q$probs$dtype)$eps, q$log_success, log(-q$log_failure))
    torch$where(log_hazard == Inf, Inf, exp_deviance(log_hazard - p$log_success) + (log_hazard - q$log_success))
  }
  either(p$probs < sqrt(torch$finfo(p$probs$dtype)$tiny), rare(p, q), trial_kl(p, q) / p$probs)
}

categorical_kl <- function(p, q) {
  excess <- (q$probs - p$probs) + (q$error - p$error)
  if (!is.null(p$raw_logits) && !is.null(q$raw_logits)) {
    step <- torch$where(q$raw_logits == p$raw_logits, 0, q$raw_logits - p$raw_logits)
    # Steps count from that of the likeliest category, whose small change would otherwise cancel.
    both <- torch$broadcast_tensors(step, p$probs)
    step <- step - both[[1]]$gather(-1, both[[2]]$argmax(-1, TRUE))
    mean_growth <- (p$probs * expm1(step))$sum(-1, TRUE)
    sharp <- p$probs * (expm1(step) - mean_growth) / (1 + mean_growth)
    excess <- sharpened(excess, sharp, (abs(step) < 1)$all(-1, TRUE))
  }
  chance_kl(p$probs, q$probs, excess, p$logits, q$logits)$sum(-1)
}

# From a distribution that is sure to give 0 or else can give more than `q` can.
beyond_trials <- function(log_chance, q) {
  torch$where(log_chance == -Inf, -weighted(q$total_count %||% torch$ones_like(q$probs), q$log_failure), Inf)
}

# Functions of the parameters of the two distributions.
pair_divergences <- list(
  "Normal Normal" = normal_kl,
  "LogNormal LogNormal" = normal_kl,
  "MultivariateNormal MultivariateNormal" = multivariate_normal_kl,
  "Cauchy Cauchy" = cauchy_kl,
  "Laplace Laplace" = laplace_kl,
  "Normal Laplace" = normal_laplace_kl,
  "Uniform Uniform" = function(p, q) {
    spare <- ((p$low - q$low) + (q$high - p$high)) / (p$high - p$low)
    divergence <- sharpened(uniform_entropy(q) - uniform_entropy(p), log1p(spare), is.finite(spare) & spare > 0)
    torch$where(p$low >= q$low & p$high <= q$high, divergence, Inf)
  },
  "Beta Beta" = function(p, q) dirichlet_kl(as_dirichlet(p), as_dirichlet(q)),
  "Dirichlet Dirichlet" = dirichlet_kl,
  "Bernoulli Bernoulli" = trial_kl,
  "Geometric Geometric" = geometric_kl,
  "Binomial Binomial" = function(p, q) {
    if (any(p$total_count < q$total_count)) {
      abort("unsupported", "The divergence from a Binomial with more trials has no closed form.")
    }
    same <- weighted(p$total_count, trial_kl(p, q))
    torch$where(p$total_count > q$total_count, beyond_trials(p$log_success, q), same)
  },
  "Categorical Categorical" = categorical_kl,
  "Poisson Poisson" = function(p, q) poisson_deviance(p$rate, q$rate),
  "Bernoulli Poisson" = function(p, q) {
    of_failure <- poisson_deviance(p$failure, torch$ones_like(p$probs), p$probs, log_x = p$log_failure)
    chance_kl(p$probs, q$rate, q$rate - p$probs, p$log_success, safe_log(q$rate)) + of_failure
  },
  "Poisson Bernoulli" = function(p, q) beyond_trials(safe_log(p$rate), q),
  "Poisson Binomial" = function(p, q) beyond_trials(safe_log(p$rate), q)
)
gamma_families <- c("Gamma", "Chi2", "Exponential")
pair_divergences[outer(gamma_families, gamma_families, paste)] <- list(gamma_kl)

# The mean of q's log density under p, whose family is `from`.
gamma_mean_log_density <- function(from, p, q) {
  gamma_log_density(q$concentration, q$rate, from$mean(p)) + (q$concentration - 1) * from$log_gap(p)
}
mean_log_densities <- list(
  Normal = function(from, p, q) normal_log_prob(q, from$mean(p)) - half_square(from$stddev(p) / q$scale),
  Uniform = function(from, p, q) -uniform_entropy(q),
  # Only a Uniform gets here.
  Beta = function(from, p, q) {
    rest <- midpoint(1 - p$high, 1 - p$low)
    beta_log_density(q, from$mean(p), rest) +
      (q$concentration1 - 1) * from$log_gap(p) +
      (q$concentration0 - 1) * uniform_log_gap((p$high - p$low) / rest / 2)
  },
  Gamma = gamma_mean_log_density,
  Chi2 = gamma_mean_log_density,
  Exponential = gamma_mean_log_density
)

divergence_by_means <- function(from, to, p, q) {
  family <- object_kinds[[from]]
  mean_log_density <- mean_log_densities[[to]]
  if (is.null(family$ends) || is.null(mean_log_density)) {
    abort("unsupported", "There is no divergence of ", from, " from ", to, ", in PyTorch or here.")
  }
  inner <- family$ends(p)
  outer <- object_kinds[[to]]$ends(q)
  inside <- torch$ge(inner[[1]], outer[[1]]) & torch$le(inner[[2]], outer[[2]])
  # The ends are numbers if they are the same at all parameters.
  if (!is_tensor(inner[[1]]) && !is_tensor(outer[[1]]) && (inner[[1]] < outer[[1]] || inner[[2]] > outer[[2]])) {
    return(torch$where(inside, p[[1]] + q[[1]], Inf))
  }
  either(inside, (-family$entropy(p) - mean_log_density(family, p, q))$clamp(0), Inf)
}

# Between two distributions of one composite kind, it is that of their bases, summed over the dims that they join.
composite_divergence <- function(p, q, dtype) {
  if (!identical(p$event, q$event)) {
    abort(
      "shape",
      "The two distributions have the event shapes ",
      shape_text(p$event),
      " and ",
      shape_text(q$event),
      "."
    )
  }
  if (!same_steps(p$steps, q$steps)) {
    abort("unsupported", "The divergence between transformed distributions needs the same transforms in both.")
  }
  joined <- vapply(list(p, q), joined_dims, 1L)
  if (joined[1] != joined[2]) {
    abort("unsupported", "The two distributions join ", joined[1], " and ", joined[2], " dims of their bases.")
  }
  bases <- lapply(list(p$base, q$base), in_dtype, at_least_float32(dtype))
  sum_last(torch$distributions$kl_divergence(bases[[1]], bases[[2]]), joined[1])$to(dtype)
}

help_page("distributions")
r_op(
  "distributions$kl_divergence",
  function(p = required, q = required) {
    if (!inherits(p, "quadtorch_distribution") || !inherits(q, "quadtorch_distribution")) {
      abort("argument", "`p` and `q` must be distributions.")
    }
    p <- state_of(p)
    q <- state_of(q)
    dtype <- torch$promote_types(p$dtype, q$dtype)
    if (p$name == q$name && p$name %in% c("Independent", "TransformedDistribution")) {
      return(composite_divergence(p, q, dtype))
    }
    divergence <- pair_divergences[[paste(p$name, q$name)]]
    # An entropy and a mean log density cancel, so they get more digits.
    p$dtype <- q$dtype <- if (is.null(divergence) && dtype == torch$float64) torch$float128 else dtype
    divergence <- divergence %||% function(...) divergence_by_means(p$name, q$name, ...)
    divergence(working_parameters(p), working_parameters(q))$to(dtype)
  },
  paste(
    "Returns the Kullback-Leibler divergence of `p` from `q`, for the pairs that PyTorch has. Those include two",
    "`Independent` distributions, and two transformed ones with the same transforms."
  )
)
add_torch_alias("distributions$kl$kl_divergence", "distributions$kl_divergence")
