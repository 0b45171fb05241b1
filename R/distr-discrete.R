#' @include distr.R
NULL

is_count <- function(p, x) x >= 0 & x == floor(x)
chance_formals <- function(probs = NULL, logits = NULL) NULL
counted_chance_formals <- function(total_count = 1, probs = NULL, logits = NULL) NULL

# Adds the other form of a chance of success, and the logarithms of success and failure, each from the given form.
# `raw_logits` are there only if logits were given.
with_chances <- function(p) {
  if (is.null(p$probs)) {
    logs <- list(log_success = -torch$logaddexp(-p$logits, 0), log_failure = -torch$logaddexp(p$logits, 0))
    chance <- function(log_chance, logits) sharpened(exp(log_chance), torch$sigmoid(logits))
    chances <- list(failure = chance(logs$log_failure, -p$logits), probs = chance(logs$log_success, p$logits))
    return(c(p, logs, chances, list(raw_logits = p$logits)))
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

# A tail of a count from 0 to `last`. f() gives it at the whole numbers before the last, and is told which those are.
count_tail <- function(x, last, upper, f) {
  k <- floor(x$detach())
  inside <- k >= 0 & k < last
  outside <- torch$where(is.na(k), k, if (upper) k < 0 else k >= 0)
  torch$where(inside, f(torch$where(inside, k, 0), inside), outside)
}

trials_log_prob <- function(p, successes, failures) {
  weighted(successes, p$log_success) + weighted(failures, p$log_failure)
}

# It is minus a cross-entropy, which takes one pass. The one of chances is only true where it reaches no floor.
bernoulli_log_prob <- function(self, x) {
  given <- self$given
  if (is.null(given$logits) && !(never(!(given$probs > 1e-30 & given$probs < 1)) && never(x < 0 | x > 1))) {
    return(NULL)
  }
  dtype <- at_least_float32(self$dtype)
  pair <- torch$broadcast_tensors(list(given[[1]]$to(dtype), x$to(dtype)))
  loss <- nn_functional(if (is.null(given$logits)) "binary_cross_entropy" else "binary_cross_entropy_with_logits")
  -loss(pair[[1]], pair[[2]], reduction = "none")
}

trial_entropy <- function(p) -trials_log_prob(p, p$probs, p$failure)
trial_stddev <- function(p) root_of(p$probs, p$log_success) * root_of(p$failure, p$log_failure)

distribution(
  "Bernoulli",
  chance_formals,
  "Returns the distribution of a draw that is 1 with the probability `probs`, and otherwise 0.",
  c(probs = "probability", logits = "real"),
  prepare = with_chances,
  support = function(p, x) x == 0 | x == 1,
  sample = function(p, shape) torch$bernoulli(p$probs$expand(shape)),
  log_prob = function(p, x) trials_log_prob(p, x, 1 - x),
  direct_log_prob = bernoulli_log_prob,
  cdf = function(p, x, upper) count_tail(x, 1, upper, function(...) if (upper) p$probs else p$failure),
  mean = function(p) p$probs,
  variance = function(p) p$probs * p$failure,
  stddev = trial_stddev,
  entropy = trial_entropy
)

distribution(
  "Geometric",
  chance_formals,
  "Returns the distribution of the number of failures before the first success.",
  c(probs = "probability", logits = "real"),
  prepare = function(p) {
    p <- with_chances(p)
    check_constraint(p$log_success > -Inf, p$probs, "`probs` of Geometric", "positive")
    p
  },
  support = is_count,
  sample = function(p, shape) floor(exponential_draws(shape, p$probs) / abs(p$log_failure)),
  log_prob = function(p, x) trials_log_prob(p, torch$ones_like(x), x),
  cdf = function(p, x, upper) {
    count_tail(x, Inf, upper, function(k, ...) tail_of_hazard(-(k + 1) * p$log_failure, upper))
  },
  mean = function(p) p$failure / p$probs,
  variance = function(p) p$failure / p$probs / p$probs,
  stddev = function(p) root_of(p$failure, p$log_failure) / p$probs,
  entropy = function(p) {
    from_failures <- either(
      p$probs < 0.5,
      p$failure * (1 - log1p_shortfall(-p$probs)),
      -weighted(p$failure, p$log_failure) / p$probs
    )
    from_failures - p$log_success
  }
)

# Counts of categories are independent Poisson counts, given their total. This is one count's term of the log
# probability, with its part of the total's.
count_log_prob <- function(count, total, chance, log_chance, excess) {
  some <- torch$where(total == 0, 1, total)
  log_poisson(count, total * chance, excess, log(some) + log_chance, count / some * factorial_remainder(total))
}

# `excess` is the mean less x. The rarer outcome gives it more exactly.
binomial_log_prob <- function(p, x, failures = p$total_count - x, excess = NULL) {
  n <- p$total_count
  excess <- excess %||% torch$where(p$probs < 0.5, product_less(n, p$probs, x), -product_less(n, p$failure, failures))
  count_log_prob(x, n, p$probs, p$log_success, excess) + count_log_prob(failures, n, p$failure, p$log_failure, -excess)
}

# The mean over the counts of f(p, count, excess, log_prob), leaving out those more than 14 deviations and 40 counts
# from the centre. Past a deviation of 12 the terms are so smooth that three points to a deviation give the same sum.
binomial_mean_of <- function(p, f) {
  p <- lapply(p, function(x) x$unsqueeze(-1))
  n <- p$total_count
  flipped <- p$probs > 0.5
  chance <- torch$where(flipped, p$failure, p$probs)
  variance <- binomial_variance(p)
  smooth <- variance > 144
  reach <- 40 + ceiling(14 * sqrt(max(0, as.numeric(finite_part(variance)$clamp(max = 144)))))
  offsets <- torch$arange(-reach, reach + 1, dtype = n$dtype, device = n$device)
  step <- either(smooth, sqrt(variance) / 3, 1)
  rare <- torch$where(smooth, n * chance, floor(n * chance)$detach()) + step * offsets
  inside <- !(rare < 0 | rare > n)
  rare <- torch$where(inside, rare, 0)
  excess <- torch$where(smooth & inside, -step * offsets, product_less(n, chance, rare))
  excess <- torch$where(flipped, -excess, excess)
  count <- torch$where(flipped, n - rare, rare)
  log_prob <- binomial_log_prob(p, count, torch$where(flipped, rare, n - rare), excess)
  weighted(torch$where(inside, step * exp(log_prob), 0), f(p, count, excess, log_prob))$sum(-1)
}

# The rarer outcome has the more exact chance.
binomial_cdf <- function(p, x, upper) {
  count_tail(x, p$total_count, upper, function(k, inside) {
    probs <- p$probs
    failure <- p$failure
    rest <- torch$where(inside, p$total_count - k, 1)
    either(probs <= 0.5, beta_tail(k + 1, rest, probs, !upper), beta_tail(rest, k + 1, failure, upper))
  })
}

binomial_variance <- function(p) p$total_count * p$probs * p$failure
binomial_stddev <- function(p) sqrt(p$total_count) * trial_stddev(p)

distribution(
  "Binomial",
  counted_chance_formals,
  "Returns the distribution of the number of successes in `total_count` trials.",
  c(total_count = "count", probs = "probability", logits = "real"),
  prepare = with_chances,
  wide = TRUE,
  support = function(p, x) is_count(p, x) & x <= p$total_count,
  sample = function(p, shape) binomial_draws(shape, p$total_count, p$probs, p$failure),
  log_prob = binomial_log_prob,
  cdf = binomial_cdf,
  mean = function(p) p$total_count * p$probs,
  variance = binomial_variance,
  stddev = binomial_stddev,
  entropy = function(p) -binomial_mean_of(p, function(p, count, excess, log_prob) log_prob)
)

# The last of the trials is a failure, and those before it are binomial. The number of trials may be rounded.
negative_binomial_log_prob <- function(p, x) {
  some <- function(p, x) {
    r <- p$total_count
    n <- r + x
    error <- finite_part(torch$minimum(r, x) - (n - torch$maximum(r, x)))
    excess <- torch$where(
      p$probs < 0.5,
      product_less(n, p$probs, x) + error * p$probs$detach(),
      -product_less(n, p$failure, r) - error * p$failure$detach()
    )
    p$total_count <- n
    binomial_log_prob(p, x, r, excess) + log_quotient(r, n)
  }
  either(x == 0, weighted(p$total_count, p$log_failure), torch$where(x == Inf, -Inf, some(p, x)))
}

negative_binomial_cdf <- function(p, x, upper) {
  count_tail(x, torch$where(p$total_count == 0, 0, Inf), upper, function(k, inside) {
    r <- torch$where(inside, p$total_count, 1)
    probs <- p$probs
    failure <- p$failure
    log_failure <- p$log_failure
    # A chance of failure that underflows still counts when it is raised to a small power.
    either(
      failure < torch$finfo(r$dtype)$tiny,
      tail_of_hazard(log(r) + torch$special$betaln(r, k + 1) - r * log_failure, !upper),
      either(probs <= 0.5, beta_tail(k + 1, r, probs, !upper), beta_tail(r, k + 1, failure, upper))
    )
  })
}

# `direct`, or factor * exp(power) where one of the chances is too small to keep its digits.
unless_underflowed <- function(p, direct, factor, power) {
  lost <- p$log_success > -Inf & torch$minimum(p$probs, p$failure) < torch$finfo(p$probs$dtype)$tiny
  torch$where(p$total_count == 0 & lost, 0, either(lost, times_exp(factor, power), direct(p)))
}

distribution(
  "NegativeBinomial",
  function(total_count = required, probs = NULL, logits = NULL) NULL,
  paste(
    "Returns the distribution of the number of successes before `total_count` failures, which need not be a whole",
    "number. `probs` is the chance of success, so the `prob` of R's `dnbinom()` is `1 - probs`."
  ),
  c(total_count = "nonnegative", probs = "probability", logits = "real"),
  prepare = function(p) {
    p <- with_chances(p)
    check_constraint(p$log_failure > -Inf, p$probs, "`probs` of NegativeBinomial", "under 1")
    p
  },
  wide = TRUE,
  support = is_count,
  sample = function(p, shape) {
    r <- torch$where(p$total_count == 0, 1, p$total_count)
    poisson_draws(torch$where(p$total_count == 0, 0, times_exp(r, p$logits + log_gamma_draws(shape, r))))
  },
  log_prob = negative_binomial_log_prob,
  cdf = negative_binomial_cdf,
  mean = function(p) unless_underflowed(p, function(p) p$total_count * (p$probs / p$failure), p$total_count, p$logits),
  variance = function(p) {
    direct <- function(p) p$total_count * (p$probs / p$failure) / p$failure
    unless_underflowed(p, direct, p$total_count, p$logits - p$log_failure)
  },
  stddev = function(p) {
    direct <- function(p) sqrt(p$total_count) * sqrt(p$probs) / p$failure
    unless_underflowed(p, direct, sqrt(p$total_count), p$log_success / 2 - p$log_failure)
  }
)

distribution(
  "Poisson",
  function(rate = required) NULL,
  "Returns the Poisson distribution of counts with the mean `rate`.",
  c(rate = "nonnegative"),
  support = is_count,
  sample = function(p, shape) torch$poisson(p$rate$expand(shape)),
  log_prob = function(p, x) log_poisson(x, p$rate),
  cdf = function(p, x, upper) {
    count_tail(x, Inf, upper, function(k, ...) (if (upper) torch$igamma else torch$igammac)(k + 1, p$rate))
  },
  mean = function(p) p$rate,
  variance = function(p) p$rate,
  stddev = function(p) sqrt(p$rate)
)

# Both forms of the chances of categories, normalised over the last dim. `error` is that of `probs`.
with_category_chances <- function(p) {
  if (is.null(p$probs)) {
    logits <- p$logits$log_softmax(-1)
    shares <- with_rest(sharpened(exp(logits), p$logits$softmax(-1)), logits)
    shares$error <- torch$where(shares$value > 0.5, finite_part((1 - shares$value) - shares$rest), 0)
    p$raw_logits <- p$logits
  } else {
    check_constraint(p$probs$sum(-1) > 0, p$probs, "The sum of `probs`", "positive")
    shares <- shares_of(p$probs)
  }
  utils::modifyList(p, list(probs = shares$value, logits = shares$log, failure = shares$rest, error = shares$error))
}

category_entropy <- function(p) -weighted(p$probs, p$logits)$sum(-1)
at_category <- function(values, x) {
  both <- torch$broadcast_tensors(x$unsqueeze(-1), values)
  both[[2]]$gather(-1, both[[1]]$narrow(-1, 0, 1)$long())$squeeze(-1)
}

category_cdf <- function(p, x, upper) {
  last <- p$probs$size(-1) - 1
  count_tail(x, last, upper, function(k, ...) {
    sums <- if (upper) p$probs$flip(-1)$cumsum(-1) else p$probs$cumsum(-1)
    at_category(sums, if (upper) (last - 1 - k)$clamp(0) else k)$clamp(max = 1)
  })
}

undefined_moment <- function(p) torch$full_like(p$probs$sum(-1), NaN)

distribution(
  "Categorical",
  chance_formals,
  "Returns the distribution of one category, which is a position along the last dim, counted from 0.",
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
  log_prob = function(p, x) at_category(p$logits, x),
  cdf = category_cdf,
  mean = undefined_moment,
  variance = undefined_moment,
  stddev = undefined_moment,
  entropy = category_entropy
)

# Each count is binomial, given those before it.
multinomial_draws <- function(p, shape) {
  remaining <- p$probs$flip(-1)$cumsum(-1)$flip(-1)
  after <- torch$cat(list(remaining, torch$zeros_like(remaining$narrow(-1, 0, 1))), -1)$narrow(-1, 1, p$probs$size(-1))
  share_of <- function(part, if_none) (part / remaining)$nan_to_num(if_none)$unbind(-1)
  left <- p$total_count$expand(utils::head(shape, -1))
  next_count <- function(share, rest) {
    count <- binomial_draws(dim(left), left, share, rest)
    left <<- left - count
    count
  }
  torch$stack(Map(next_count, share_of(p$probs, 0), share_of(after, 1)), -1)
}

# Each category against all the others.
as_binomials <- function(p) {
  list(
    total_count = p$total_count$expand_as(p$probs),
    probs = p$probs,
    failure = p$failure,
    log_success = p$logits,
    log_failure = either(p$probs < 0.5, log1p(-p$probs), safe_log(p$failure))
  )
}

distribution(
  "Multinomial",
  counted_chance_formals,
  "Returns the distribution of the counts of each category in `total_count` draws.",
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
  log_prob = function(p, x) {
    total <- x$sum(-1, TRUE)
    excess <- product_less(total, p$probs, x) + total * p$error + sum_error(x, total) * p$probs$detach()
    count_log_prob(x, total, p$probs, p$logits, excess)$sum(-1)
  },
  mean = function(p) p$total_count * p$probs,
  variance = function(p) binomial_variance(as_binomials(p)),
  stddev = function(p) binomial_stddev(as_binomials(p)),
  entropy = function(p) {
    term <- function(p, count, excess, log_prob) count_log_prob(count, p$total_count, p$probs, p$log_success, excess)
    -binomial_mean_of(as_binomials(p), term)$sum(-1)
  }
)
