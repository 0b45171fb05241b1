#' @include distr.R
NULL

is_count <- function(p, x) x >= 0 & x == floor(x)
chance_formals <- function(probs = NULL, logits = NULL) NULL
counted_chance_formals <- function(total_count = 1, probs = NULL, logits = NULL) NULL

# Adds the other form of a chance of success, and the logarithms of success and failure, each from the given form.
with_chances <- function(p) {
  if (is.null(p$probs)) {
    logs <- list(log_success = -torch$logaddexp(-p$logits, 0), log_failure = -torch$logaddexp(p$logits, 0))
    return(c(p, logs, list(failure = torch$sigmoid(-p$logits), probs = torch$sigmoid(p$logits))))
  }
  c(
    p,
    list(
      log_success = safe_log(p$probs),
      log_failure = safe_log1p(-p$probs),
      failure = 1 - p$probs,
      logits = p$probs$logit()
    )
  )
}

# At a chance of zero these pass no NaN back to the gradient.
safe_log <- function(x) torch$where(x == 0, -Inf, log(torch$where(x == 0, 1, x)))
safe_log1p <- function(x) torch$where(x == -1, -Inf, log1p(torch$where(x == -1, 0, x)))

trials_log_prob <- function(p, successes, failures) {
  weighted(successes, p$log_success) + weighted(failures, p$log_failure)
}
trial_entropy <- function(p) -trials_log_prob(p, p$probs, p$failure)

distribution(
  "Bernoulli",
  chance_formals,
  "1 with a probability, and else 0.",
  c(probs = "probability", logits = "real"),
  prepare = with_chances,
  support = function(p, x) x == 0 | x == 1,
  sample = function(p, shape) torch$bernoulli(p$probs$expand(shape)),
  log_prob = function(p, x) trials_log_prob(p, x, 1 - x),
  mean = function(p) p$probs,
  variance = function(p) p$probs * p$failure,
  entropy = trial_entropy
)

distribution(
  "Geometric",
  chance_formals,
  "The failures before the first success.",
  c(probs = "probability", logits = "real"),
  prepare = function(p) {
    p <- with_chances(p)
    check_constraint(p$probs > 0, p$probs, "`probs` of Geometric", "positive")
    p
  },
  support = is_count,
  sample = function(p, shape) floor(exponential_draws(shape, p$probs) / -p$log_failure),
  log_prob = function(p, x) trials_log_prob(p, torch$ones_like(x), x),
  mean = function(p) p$failure / p$probs,
  variance = function(p) p$failure / p$probs^2,
  entropy = function(p) trial_entropy(p) / p$probs
)

binomial_log_prob <- function(p, x) {
  failures <- p$total_count - x
  lgamma(p$total_count + 1) - lgamma(x + 1) - lgamma(failures + 1) + trials_log_prob(p, x, failures)
}

# The mean of f over the counts, leaving out those more than 14 deviations and 40 counts from the centre.
binomial_mean_of <- function(p, f) {
  p <- lapply(p, function(x) x$unsqueeze(-1))
  reach <- ceiling(14 * max(sqrt(p$total_count * p$probs * p$failure))$item()) + 40
  counts <- floor(p$total_count * p$probs)$detach() +
    torch$arange(-reach, reach + 1, dtype = p$probs$dtype, device = p$probs$device)
  inside <- counts >= 0 & counts <= p$total_count
  counts <- torch$where(inside, counts, 0)
  log_prob <- binomial_log_prob(p, counts)
  weighted(torch$where(inside, exp(log_prob), 0), f(counts, log_prob))$sum(-1)
}

distribution(
  "Binomial",
  counted_chance_formals,
  "The successes in `total_count` trials.",
  c(total_count = "count", probs = "probability", logits = "real"),
  prepare = with_chances,
  wide = TRUE,
  support = function(p, x) is_count(p, x) & x <= p$total_count,
  sample = function(p, shape) binomial_draws(shape, p$total_count, p$probs),
  log_prob = binomial_log_prob,
  mean = function(p) p$total_count * p$probs,
  variance = function(p) p$total_count * p$probs * p$failure,
  entropy = function(p) -binomial_mean_of(p, function(counts, log_prob) log_prob)
)

distribution(
  "Poisson",
  function(rate = required) NULL,
  "The Poisson distribution.",
  c(rate = "nonnegative"),
  wide = TRUE,
  support = is_count,
  sample = function(p, shape) torch$poisson(p$rate$expand(shape)),
  log_prob = function(p, x) weighted(x, safe_log(p$rate)) - p$rate - lgamma(x + 1),
  mean = function(p) p$rate,
  variance = function(p) p$rate
)

# Both forms of the chances of categories, normalised over the last dim.
with_category_chances <- function(p) {
  if (is.null(p$probs)) {
    p$logits <- p$logits$log_softmax(-1)
    p$probs <- exp(p$logits)
  } else {
    check_constraint(p$probs$sum(-1) > 0, p$probs, "The sum of `probs`", "positive")
    p$probs <- p$probs / p$probs$sum(-1, TRUE)
    p$logits <- safe_log(p$probs)
  }
  p
}

category_entropy <- function(p) -weighted(p$probs, p$logits)$sum(-1)
undefined_moment <- function(p) filled_like(p$probs$sum(-1), NaN)

distribution(
  "Categorical",
  chance_formals,
  "A position along the last dim, counted from 0.",
  c(probs = "nonnegative", logits = "real"),
  prepare = with_category_chances,
  events = 1,
  vector_draws = FALSE,
  support = function(p, x) is_count(p, x) & x < p$probs$size(-1),
  sample = function(p, shape) {
    rows <- p$probs$reshape(-1, p$probs$size(-1))
    if (prod(shape) == 0) {
      p$probs$new_zeros(shape, dtype = torch$int64)
    } else {
      torch$multinomial(rows, prod(shape) / nrow(rows), TRUE)$t()$reshape(shape)
    }
  },
  log_prob = function(p, x) {
    both <- torch$broadcast_tensors(x$unsqueeze(-1), p$logits)
    both[[2]]$gather(-1, both[[1]]$narrow(-1, 0, 1)$long())$squeeze(-1)
  },
  mean = undefined_moment,
  variance = undefined_moment,
  entropy = category_entropy
)

# Each count is binomial, given those before it.
multinomial_draws <- function(p, shape) {
  remaining <- p$probs$flip(-1)$cumsum(-1)$flip(-1)
  shares <- (p$probs / remaining)$nan_to_num()$clamp(max = 1)$unbind(-1)
  left <- p$total_count$expand(utils::head(shape, -1))
  torch$stack(
    dim = -1,
    lapply(shares, function(share) {
      count <- binomial_draws(dim(left), left, share)
      left <<- left - count
      count
    })
  )
}

distribution(
  "Multinomial",
  counted_chance_formals,
  "The counts of each category in `total_count` draws.",
  c(total_count = "count", probs = "nonnegative", logits = "real"),
  events = 1,
  wide = TRUE,
  prepare = function(p) {
    if (p$total_count$ndim > 0) {
      abort("shape", "`total_count` of Multinomial must be a single number.")
    }
    with_category_chances(p)
  },
  support = function(p, x) (x >= 0)$all(-1) & x$sum(-1) <= p$total_count,
  sample = multinomial_draws,
  log_prob = function(p, x) lgamma(x$sum(-1) + 1) + (weighted(x, p$logits) - lgamma(x + 1))$sum(-1),
  mean = function(p) p$total_count * p$probs,
  variance = function(p) p$total_count * p$probs * (1 - p$probs),
  entropy = function(p) {
    each <- with_chances(list(total_count = p$total_count$expand_as(p$probs), probs = p$probs))
    log_factorials <- binomial_mean_of(each, function(counts, log_prob) lgamma(counts + 1))$sum(-1)
    p$total_count * category_entropy(p) - lgamma(p$total_count + 1) + log_factorials
  }
)
