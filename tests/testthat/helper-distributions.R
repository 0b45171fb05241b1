# Distributions whose formulas are recorded from real PyTorch. After a change here, run `make fixtures`.
# `v()` makes a tensor in the dtype under test. The second item is a value in the support.
distribution_cases <- alist(
  list(Normal(v(0.5, -2), v(1.5)), v(0.25, 3)),
  list(LogNormal(v(0.5, -2), v(0.75)), v(0.25, 3)),
  list(Cauchy(v(1), v(0.5, 2)), v(-4, 1.5)),
  list(Laplace(v(1, -1), v(0.5, 2)), v(-4, 1.5)),
  list(StudentT(v(0.75, 1.5, 5), v(1), v(2)), v(0.5)),
  list(Uniform(v(0.125, -1), v(0.75, 3)), v(0.5)),
  list(Weibull(v(2), v(0.5, 3)), v(0.25, 3)),
  list(Gamma(v(0.5, 40), v(2, 0.5)), v(0.25, 90)),
  list(Chi2(v(1, 7)), v(2.5)),
  list(Exponential(v(0.5, 3)), v(0.75)),
  list(Beta(v(0.5, 4), v(2.5, 0.75)), v(0.125, 0.875)),
  list(Dirichlet(v(0.5, 2, 3, 1.5, 1.25, 4)$view(2L, 3L)), v(0.25, 0.125, 0.625)),
  list(MultivariateNormal(v(1, -2, 0, 0.5)$view(2L, 2L), v(2, 0.5, 0.5, 1)$view(2L, 2L)), v(0.25, -1)),
  list(MultivariateNormal(v(1, -2), precision_matrix = v(2, 0.5, 0.5, 1, 3, -1, -1, 4)$view(2L, 2L, 2L)), v(0.25, -1)),
  list(
    MultivariateNormal(v(0.5, 1), scale_tril = v(2, 0, -0.5, 1.5)$view(2L, 2L)$tril()),
    v(1, 2, 3, 4, 5, 6)$view(3L, 2L)
  ),
  list(Bernoulli(v(0.25, 0.875)), v(1, 0)),
  list(Bernoulli(logits = v(-3, 2)), v(1)),
  list(Geometric(v(0.25, 0.875)), v(3, 0)),
  list(Geometric(logits = v(-1)), v(2)),
  list(Binomial(v(10)$detach(), v(0.25, 0.875)), v(3, 10)),
  list(Binomial(100L, logits = v(0.5)), v(55)),
  list(Poisson(v(0.5, 30)), v(0, 25)),
  list(Categorical(v(1, 2, 5, 3, 3, 2)$view(2L, 3L)), v(2, 0)),
  list(Categorical(logits = v(1, -2, 0.5)), v(1, 2)),
  list(Multinomial(7L, v(1, 2, 5, 3, 3, 2)$view(2L, 3L)), v(1, 2, 4)),
  list(Multinomial(3L, logits = v(1, -2, 0.5)), v(0, 0, 3))
)

# `shift` moves every parameter, so that its gradient sums theirs.
distribution_case <- function(case, dtype = torch$float64, shift = 0) {
  v <- function(...) torch$tensor(list(...), dtype = dtype)
  name <- as.character(case[[2]][[1]])
  make <- c(setNames(list(torch$distributions[[name]]), name), v = function(...) v(...)$add(shift))
  list(d = eval(case[[2]], make), value = eval(case[[3]], list(v = v)))
}

describe_distribution <- function(case, attempt, dtype = torch$float64) {
  shift <- torch$zeros(list(), dtype = dtype, requires_grad = TRUE)
  made <- distribution_case(case, dtype, shift)
  d <- made$d
  facts <- alist(
    log_prob = d$log_prob(made$value),
    cdf = d$cdf(made$value),
    icdf = d$icdf(torch$tensor(list(list(0.0005), list(0.3), list(0.9)), dtype = dtype)),
    mean = d$mean,
    variance = d$variance,
    stddev = d$stddev,
    entropy = d$entropy(),
    probs = d$probs,
    logits = d$logits,
    covariance = d$covariance_matrix,
    precision = d$precision_matrix,
    scale_tril = d$scale_tril,
    gradient = torch$autograd$grad(distribution_case(case, dtype, shift)$d$log_prob(made$value)$sum(), shift)[[1]],
    draws = torch$zeros_like(d$sample(list(2L))),
    batch = torch$zeros(d$batch_shape, dtype = dtype),
    event = torch$zeros(d$event_shape, dtype = dtype)
  )
  Filter(length, lapply(facts, function(fact) attempt(snapshot(eval(fact)))))
}

# Every pair of cases. The second is shifted, so that equal families differ.
divergence_table <- function(attempt) {
  pairs <- expand.grid(p = seq_along(distribution_cases), q = seq_along(distribution_cases))
  ps <- lapply(distribution_cases, function(case) distribution_case(case)$d)
  moved <- function(case) if (identical(case[[2]][[1]], quote(Binomial))) 0 else 0.0625
  qs <- lapply(distribution_cases, function(case) distribution_case(case, shift = moved(case))$d)
  found <- Map(function(p, q) attempt(snapshot(torch$distributions$kl_divergence(ps[[p]], qs[[q]]))), pairs$p, pairs$q)
  name <- function(i) vapply(distribution_cases[i], function(case) deparse1(case[[2]]), "")
  Filter(length, setNames(found, paste(name(pairs$p), "from", name(pairs$q))))
}

number_places <- function(expression) gregexpr("(?<![\\w.])-?(\\d[\\d.]*(e-?\\d+)?|Inf)", expression, perl = TRUE)

recorded_numbers <- function(expression) {
  lapply(regmatches(expression, number_places(expression))[[1]], function(text) {
    number <- quad(text)$view(list())
    if (beyond_doubles(text)) number else number$double()
  })
}

# Evaluates an expression of fixtures/distributions.tsv, with a leaf tensor for each number. Of a vector it keeps the
# first entry.
evaluate_recorded <- function(expression, dtype) {
  leaves <- lapply(recorded_numbers(expression), function(number) number$to(dtype)$requires_grad_())
  regmatches(expression, number_places(expression)) <- list(sprintf("x[[%d]]", seq_along(leaves)))
  stack <- function(...) torch$stack(list(...))
  scope <- c(
    sapply(c(family_names(), "kl_divergence"), function(name) torch$distributions[[name]]),
    list(x = leaves, c = stack, tril = function(a, b, c) stack(a, torch$zeros_like(a), b, c)$view(2, 2))
  )
  list(value = eval(str2lang(expression), scope)$flatten()$select(0, 0), leaves = leaves)
}

beyond_doubles <- function(text) grepl("e-?([4-9][0-9]{2}|[0-9]{4})", text)

family_names <- function() names(Filter(function(kind) !is.null(kind$checks), as.list(object_kinds)))
