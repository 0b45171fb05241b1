#' @include distr-continuous.R distr-discrete.R distr-multivariate.R
NULL

normal_kl <- function(p, q) {
  ratio <- log(p$scale / q$scale)
  (expm1(2 * ratio) + ((p$loc - q$loc) / q$scale)^2) / 2 - ratio
}

# The mean of log(p / q) over outcomes with these chances.
mean_log_ratio <- function(chances, log_p, log_q) weighted(chances, log_p) - weighted(chances, log_q)
trial_kl <- function(p, q) {
  mean_log_ratio(p$probs, p$log_success, q$log_success) + mean_log_ratio(p$failure, p$log_failure, q$log_failure)
}

# Functions of the parameters of the two distributions.
pair_divergences <- list(
  "Normal Normal" = normal_kl,
  "LogNormal LogNormal" = normal_kl,
  "MultivariateNormal MultivariateNormal" = multivariate_normal_kl,
  "Cauchy Cauchy" = function(p, q) log1p(((p$scale - q$scale)^2 + (p$loc - q$loc)^2) / (4 * p$scale * q$scale)),
  "Laplace Laplace" = function(p, q) {
    gap <- abs(p$loc - q$loc)
    (gap + p$scale * exp(-gap / p$scale)) / q$scale - log(p$scale / q$scale) - 1
  },
  "Normal Laplace" = function(p, q) {
    z <- (p$loc - q$loc) / (p$scale * sqrt(filled_like(p$scale, 2)))
    mean_gap <- p$scale * sqrt(2 / pi_like(z)) * exp(-z^2) + (p$loc - q$loc) * torch$erf(z)
    mean_gap / q$scale + log(2 * q$scale) - normal_entropy(p)
  },
  "Dirichlet Dirichlet" = function(p, q) {
    dirichlet_log_density(p, dirichlet_mean_log(p)) - dirichlet_log_density(q, dirichlet_mean_log(p))
  },
  "Bernoulli Bernoulli" = trial_kl,
  "Geometric Geometric" = function(p, q) trial_kl(p, q) / p$probs,
  "Binomial Binomial" = function(p, q) {
    if (any(p$total_count < q$total_count)) {
      abort("unsupported", "The divergence from a Binomial with more trials has no closed form.")
    }
    torch$where(p$total_count > q$total_count, Inf, p$total_count * trial_kl(p, q))
  },
  "Categorical Categorical" = function(p, q) mean_log_ratio(p$probs, p$logits, q$logits)$sum(-1),
  "Poisson Poisson" = function(p, q) mean_log_ratio(p$rate, safe_log(p$rate), safe_log(q$rate)) - p$rate + q$rate,
  "Bernoulli Poisson" = function(p, q) q$rate - weighted(p$probs, safe_log(q$rate)) - trial_entropy(p),
  "Poisson Bernoulli" = function(p, q) filled_like(p$rate + q$probs, Inf),
  "Poisson Binomial" = function(p, q) filled_like(p$rate + q$probs, Inf)
)

# The mean of q's log density under any p, from those means of p that it needs.
gamma_mean_log_density <- function(q, mean_of) {
  shape <- q$concentration
  shape * log(q$rate) + (shape - 1) * mean_of("mean_log") - q$rate * mean_of("mean") - lgamma(shape)
}
mean_log_densities <- list(
  Normal = function(q, mean_of) normal_log_prob(q, mean_of("mean")) - mean_of("variance") / (2 * q$scale^2),
  Uniform = function(q, mean_of) -log(q$high - q$low),
  Beta = function(q, mean_of) beta_log_density(q, mean_of("mean_log"), mean_of("mean_log1m")),
  Gamma = gamma_mean_log_density,
  Chi2 = gamma_mean_log_density,
  Exponential = gamma_mean_log_density
)

divergence_by_means <- function(from, to, p, q) {
  family <- families[[from]]
  if (is.null(family$ends) || is.null(mean_log_densities[[to]])) {
    abort("unsupported", "There is no divergence of ", from, " from ", to, ", in PyTorch or here.")
  }
  # A mean that p lacks is only needed where its support is not inside q's.
  mean_of <- function(name) (family[[name]] %||% function(p) torch$zeros_like(p[[1]]))(p)
  inner <- family$ends(p)
  outer <- families[[to]]$ends(q)
  inside <- torch$ge(inner[[1]], outer[[1]]) & torch$le(inner[[2]], outer[[2]])
  torch$where(inside, -family$entropy(p) - mean_log_densities[[to]](q, mean_of), Inf)
}

help_page("distributions")
r_op(
  "distributions$kl_divergence",
  function(p = required, q = required) {
    if (!inherits(p, "quadtorch_distribution") || !inherits(q, "quadtorch_distribution")) {
      abort("argument", "`p` and `q` must be distributions.")
    }
    p <- unclass(p)
    q <- unclass(q)
    p$dtype <- q$dtype <- torch$promote_types(p$dtype, q$dtype)
    divergence <- pair_divergences[[paste(p$name, q$name)]] %||% function(...) divergence_by_means(p$name, q$name, ...)
    divergence(working_parameters(p), working_parameters(q))$to(p$dtype)
  },
  "The Kullback-Leibler divergence, for the pairs that PyTorch has."
)
add_torch_alias("distributions$kl$kl_divergence", "distributions$kl_divergence")
