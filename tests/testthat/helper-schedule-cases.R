# Schedules, Adagrad and composite distributions that are recorded from real PyTorch. After a change here, run
# `make op-fixtures`.
schedule_cases <- alist(
  s$MultiStepLR(sgd, list(2L, 5L, 5L, 9L), 0.5),
  s$MultiStepLR(sgd, list(0L, 3L)),
  s$MultiStepLR(resumed(sgd), list(3L, 6L), 0.5, 2L),
  s$LinearLR(sgd),
  s$LinearLR(sgd, 1, 0, 8L),
  s$LinearLR(sgd, 0.5, 1, 0L),
  s$LinearLR(resumed(sgd), 0.25, 0.75, 6L, 1L),
  s$LambdaLR(sgd, function(epoch) 1 / (1 + epoch)),
  s$LambdaLR(resumed(sgd), list(function(epoch) 0.9^epoch, function(epoch) epoch %/% 3), 4L),
  s$OneCycleLR(sgd, 0.5, 12L),
  s$OneCycleLR(adam, list(0.5, 2), epochs = 2L, steps_per_epoch = 7L, anneal_strategy = "linear"),
  s$OneCycleLR(adam, 1, 13L, pct_start = 0.25, base_momentum = list(0.5, 0.6), div_factor = 4, three_phase = TRUE),
  s$OneCycleLR(sgd, 1, 13L, pct_start = 0, cycle_momentum = FALSE),
  s$CosineAnnealingWarmRestarts(sgd, 4L),
  s$CosineAnnealingWarmRestarts(sgd, 2L, 2L, 0.01),
  s$SequentialLR(sgd, list(s$LinearLR(sgd, 0.1, 1, 3L), s$CosineAnnealingLR(sgd, 6L)), list(3L)),
  s$SequentialLR(sgd, list(s$StepLR(sgd, 2L), s$LinearLR(sgd), s$CosineAnnealingWarmRestarts(sgd, 3L)), list(3L, 7L)),
  s$SequentialLR(sgd, list(s$ExponentialLR(sgd, 0.5), s$LambdaLR(sgd, function(epoch) epoch + 1)), list(0L)),
  s$SequentialLR(sgd, list(s$LinearLR(sgd), s$OneCycleLR(sgd, 1, 10L, cycle_momentum = FALSE)), list(4L)),
  s$ReduceLROnPlateau(sgd, patience = 1L),
  s$ReduceLROnPlateau(sgd, "max", 0.5, 0L, 0.5, "abs", 2L, list(0.02, 0)),
  s$ReduceLROnPlateau(sgd, factor = 0.5, patience = 0L, threshold = 0.2, eps = 0.02)
)

make_schedule <- function(case) {
  groups <- function() {
    lapply(c(0.1, 0.3), function(lr) list(params = list(torch$zeros(1L, requires_grad = TRUE)), lr = lr))
  }
  optimizers <- list(sgd = torch$optim$SGD(groups(), momentum = 0.5), adam = torch$optim$Adam(groups()))
  eval(case, c(optimizers, list(s = torch$optim$lr_scheduler)))
}

# The rates and momenta before each of these steps, and after the last.
follow_schedule <- function(schedule, case, steps = 1:12) {
  watched <- c(5, 4, 4, 4.5, 3.9999, 3, NaN, 6, 6.2, 2.9, 7, 7)
  settings <- function() {
    unlist(lapply(schedule$optimizer$param_groups, function(group) c(group$lr, group$momentum, unlist(group$betas))))
  }
  rbind(
    settings(),
    do.call(
      rbind,
      lapply(steps, function(i) {
        if (grepl("Plateau", deparse1(case))) {
          schedule$step(watched[i])
        } else {
          schedule$step()
        }
        settings()
      })
    )
  )
}

adagrad_cases <- alist(
  optim$Adagrad(both),
  optim$Adagrad(both, 0.1, 0.5, 0.25, 2, 0.01),
  optim$Adagrad(list(list(params = both[1], lr = 0.1), list(params = both[2], maximize = TRUE)))
)

# As `distribution_cases`.
composite_cases <- alist(
  list(NegativeBinomial(v(2.5, 10), v(0.25, 0.875)), v(3, 60)),
  list(NegativeBinomial(v(0.5), logits = v(-1, 2)), v(0)),
  list(Independent(Normal(v(1, 2, 3, 4, 5, 6)$view(2L, 3L), v(1.5)), 1L), v(0.25, 3, 2)),
  list(Independent(Independent(Bernoulli(logits = v(1, 2, 3, 4)$view(2L, 1L, 2L)), 1L), 1L), v(1, 0)$view(1L, 2L)),
  list(Independent(Dirichlet(v(0.5, 2, 3, 1.5)$view(2L, 2L)), 1L), v(0.25, 0.75)),
  list(Independent(Gamma(v(0.5, 2), v(3)), 0L), v(0.25)),
  list(MixtureSameFamily(Categorical(v(1, 3)), Normal(v(-1, 2), v(0.5, 1))), v(0.25, 3, -2)),
  list(
    MixtureSameFamily(Categorical(logits = v(1, 3, 0, -1)$view(2L, 2L)), Gamma(v(1, 2, 3, 4)$view(2L, 2L), v(2))),
    v(1)
  ),
  list(MixtureSameFamily(Categorical(v(1, 3, 2)), Independent(Normal(v(1:6 / 2)$view(3L, 2L), v(1)), 1L)), v(0.25, 3)),
  list(MixtureSameFamily(Categorical(v(1, 3)), Poisson(v(0.5, 6))), v(0, 7)),
  list(TransformedDistribution(Normal(v(0.5, -2), v(1.5)), ExpTransform()), v(0.25, 3)),
  list(
    TransformedDistribution(Laplace(v(0.5), v(1.5)), list(TanhTransform(), AffineTransform(v(1), v(2, -3)))),
    v(0.25)
  ),
  list(
    TransformedDistribution(Uniform(v(0), v(0.875)), list(SigmoidTransform()$inv, AffineTransform(1, 2))),
    v(0.25, 2)
  ),
  list(TransformedDistribution(Cauchy(v(0.5, 1), v(2)), AffineTransform(v(1), v(2, 3), event_dim = 1L)), v(0.25, 2)),
  list(
    TransformedDistribution(
      Independent(Normal(v(0.5, 1), v(2)), 1L),
      ComposeTransform(list(AffineTransform(v(1, 2, 3)$view(3L, 1L), v(2)), SigmoidTransform()))
    ),
    v(0.25, 0.5)
  )
)

# As describe_distribution(), with an expansion and a divergence.
describe_composite <- function(case, attempt, dtype = torch$float64) {
  plain <- function(...) torch$tensor(as.list(c(...)), dtype = dtype)
  make <- function(shift) {
    called <- setdiff(grep("^[A-Z]", all.names(case), value = TRUE), "TRUE")
    scope <- lapply(stats::setNames(nm = called), function(name) torch$distributions[[name]])
    eval(case[[2]], c(scope, v = function(...) plain(...)$add(shift)))
  }
  shift <- torch$zeros(list(), dtype = dtype, requires_grad = TRUE)
  d <- make(shift)
  value <- eval(case[[3]], list(v = plain))
  larger <- function() d$expand(torch$zeros(d$batch_shape)$unsqueeze(0L)$repeat_interleave(2L, 0L)$unsqueeze(1L)$shape)
  facts <- alist(
    log_prob = d$log_prob(value),
    cdf = if (length(d$event_shape) == 0) d$cdf(value),
    # PyTorch's quantile ignores the sign of the transform.
    icdf = if (length(d$event_shape) == 0 && !grepl("-3", deparse1(case))) d$icdf(plain(0.001, 0.3, 0.9)$view(3L, 1L)),
    mean = d$mean,
    variance = d$variance,
    stddev = d$stddev,
    entropy = d$entropy(),
    gradient = torch$autograd$grad(make(shift)$log_prob(value)$sum(), shift)[[1]],
    draws = torch$zeros_like(d$sample(list(2L))),
    batch = torch$zeros(d$batch_shape, dtype = dtype),
    event = torch$zeros(d$event_shape, dtype = dtype),
    larger_draws = torch$zeros_like(larger()$sample(list(4L))),
    larger_log_prob = larger()$log_prob(value),
    divergence = torch$distributions$kl_divergence(make(0), make(0.0625))
  )
  Filter(length, lapply(facts, function(fact) attempt(snapshot(eval(fact)$detach()))))
}
