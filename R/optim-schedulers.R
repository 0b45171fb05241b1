#' Learning rate schedules
#'
#' A scheduler changes the learning rates of an [optimizer][optimizers] as training goes on. Call its `step()` after
#' each epoch or batch, or give it to [fit()][fit.quadtorch_module]. It also has `get_last_lr()`, which gives the rate
#' of each group of parameters, `last_epoch`, which counts its steps, `state_dict()` and `load_state_dict()`.
#'
#' To resume training, make the optimizer and the scheduler as before, and then load the state dict of each. The rates
#' themselves are in the optimizer's. Or save the module, the optimizer and the scheduler in one list with `saveRDS()`.
#' The state dicts may also be PyTorch's, as [torch$load()][saving] reads them. A `OneCycleLR` then keeps the rates and
#' momenta that you made it with.
#'
#' A rate is computed in quad if the optimizer's rate or one of the schedule's options is a quad. `max_lr`, `min_lr`,
#' `base_momentum`, `max_momentum` and `lr_lambda` take one value, or one for each group of parameters.
#'
#' @section Differences from PyTorch:
#' * The relative threshold of `ReduceLROnPlateau` applies to the size of the best value, so it also finds the plateau
#'   of a negative loss.
#' * After its last step, a linear `OneCycleLR` keeps its final rate, where PyTorch's can turn negative.
#' * Given a `last_epoch`, `SequentialLR` and `CosineAnnealingWarmRestarts` go on as if they had taken those steps.
#'   `SequentialLR` does take them, up to ten million. `load_state_dict()` resumes at once, from any step.
#' @eval op_docs("schedulers")
#' @examples
#' opt <- torch$optim$SGD(torch$nn$Linear(2, 1)$parameters(), lr = 0.1)
#' schedules <- torch$optim$lr_scheduler
#' warm_up <- schedules$LinearLR(opt, start_factor = 0.25, total_iters = 3)
#' decay <- schedules$ExponentialLR(opt, 0.5)
#' schedule <- schedules$SequentialLR(opt, list(warm_up, decay), milestones = 3)
#' for (epoch in 1:6) {
#'   print(schedule$get_last_lr())
#'   schedule$step()
#' }
#' @include optim-lbfgs.R
NULL

help_page("schedulers")
page_arguments(
  optimizer = "This is the optimizer whose learning rates are changed.",
  step_size = "This is the number of steps between two changes of the rate.",
  `gamma, factor` = "This number multiplies the rate at each change.",
  last_epoch = c(
    "This is the number of the last step that was taken, counted from 0. With -1, the schedule starts afresh."
  ),
  milestones = "These are the numbers of the steps at which something changes.",
  T_max = "This is the number of steps that the rate takes to fall.",
  `eta_min, min_lr` = "This is the lowest rate.",
  start_factor = "This multiplies the initial rate at the start.",
  end_factor = "This multiplies the initial rate at the end.",
  `total_iters, total_steps` = "This is the number of steps that the schedule lasts.",
  lr_lambda = "This function takes the number of a step, and returns the factor for the initial rate.",
  max_lr = "This is the highest rate of the cycle.",
  `epochs, steps_per_epoch` = "The product of these two is another way to give `total_steps`.",
  pct_start = "This is the share of the steps in which the rate climbs.",
  anneal_strategy = "The rate follows a cosine with `\"cos\"`, and a straight line with `\"linear\"`.",
  cycle_momentum = "If `TRUE`, the momentum falls while the rate climbs, and climbs while it falls.",
  base_momentum = "This is the lowest momentum of the cycle.",
  max_momentum = "This is the highest momentum of the cycle.",
  div_factor = "The first rate is `max_lr / div_factor`.",
  final_div_factor = "The last rate is the first one divided by this.",
  three_phase = c(
    "If `TRUE`, the rate falls back to its first value as fast as it climbed, and then goes on to the last."
  ),
  T_0 = "This is the number of steps before the first restart.",
  T_mult = "Each cycle is this many times as long as the one before.",
  schedulers = "This is a list of schedulers of the same optimizer.",
  mode = "This is `\"min\"` if the watched number should fall, and `\"max\"` if it should rise.",
  patience = "This many steps without progress are tolerated.",
  threshold = "The watched number must beat its best by this much to count as progress.",
  threshold_mode = "`threshold` is a share of the best value with `\"rel\"`, and an amount with `\"abs\"`.",
  cooldown = "This many steps after a change do not count.",
  eps = "A change of the rate by at most this much is not made."
)

group_options <- c("max_lr", "min_lr", "base_momentum", "max_momentum", "lr_lambda")

# The values of an option that has one for all the groups or one for each.
group_values <- function(value, name, count) {
  values <- if (is.function(value) || (is_tensor(value) && value$ndim == 0)) list(value) else as.list(value)
  if (!length(values) %in% c(1, count)) {
    abort("argument", "`", name, "` has ", length(values), " values, and the optimizer has ", count, " groups.")
  }
  rep_len(values, count)
}

# Replaces each group by change(group, options), with that group's own options.
change_groups <- function(self, change) {
  target <- inner_optimizer(self$optimizer)
  own <- intersect(group_options, names(self$options))
  values <- Map(group_values, self$options[own], own, length(target$param_groups))
  target$param_groups[] <- lapply(seq_along(target$param_groups), function(i) {
    change(target$param_groups[[i]], replace(self$options, own, lapply(values, `[[`, i)))
  })
  invisible()
}

set_rates <- function(self, formula, epoch = self$last_epoch) {
  change_groups(self, function(group, options) {
    replace(group, "lr", list(formula(options, epoch, group$lr, group$initial_lr %||% group$lr)))
  })
}

# x, with as many digits as the widest of the other numbers.
as_wide_as <- function(x, ...) Reduce(function(x, other) x + 0 * other, list(...), x)

# What each option may be. One that is not listed is a number of at least 0.
schedule_rules <- function(name) {
  counted <- function(lowest) function(value, name) check_count(value, lowest, Inf, name)
  optional <- function(value, name) if (!is.null(value)) check_count(value, 1, Inf, name)
  chosen <- function(...) function(value, name) check_choice(value, c(...), name)
  bounded <- function(holds, words) {
    function(value, name) {
      if (!is_single_number(value) || !holds(value)) abort("argument", "`", name, "` must be ", words)
    }
  }
  switch(
    name,
    step_size = ,
    T_max = ,
    T_0 = ,
    T_mult = counted(1),
    total_iters = ,
    patience = ,
    cooldown = ,
    cooldown_counter = ,
    num_bad_epochs = counted(0),
    total_steps = ,
    epochs = ,
    steps_per_epoch = optional,
    cycle_momentum = ,
    three_phase = check_flag,
    anneal_strategy = chosen("cos", "linear"),
    mode = chosen("min", "max"),
    threshold_mode = chosen("rel", "abs"),
    lr_lambda = check_function,
    milestones = function(value, name) if (!is.null(value) && !identical(value, list())) whole(value, name = name),
    start_factor = bounded(function(x) x > 0 && x <= 1, "a number over 0 and at most 1."),
    end_factor = ,
    pct_start = bounded(function(x) x >= 0 && x <= 1, "a number from 0 to 1."),
    factor = ,
    fraction = bounded(function(x) x >= 0 && x < 1, "a number from 0 to under 1."),
    div_factor = ,
    final_div_factor = bounded(function(x) x > 0, "a positive number."),
    best = watched_value,
    check_nonnegative
  )
}

check_schedule <- function(kind, optimizer, options, last_epoch) {
  target <- inner_optimizer(optimizer)
  for (name in names(options)) {
    values <- if (name %in% group_options) group_values(options[[name]], name, length(target$param_groups))
    lapply(values %||% options[name], schedule_rules(name), name)
  }
  check_count(last_epoch, -1, Inf)
  if (!is.null(kind$check)) kind$check(options, target)
}

# As in PyTorch, functions stay out of a state dict.
stored_options <- function(self) setdiff(names(self$options), "lr_lambda")

schedule_state <- function(self) c(self$options[stored_options(self)], mget(c(kind_of(self)$kept, "last_epoch"), self))

load_schedule_state <- function(self, state_dict) {
  kind <- kind_of(self)
  state_dict <- from_pytorch_scheduler(self, state_dict)
  if (!is.list(state_dict) || !setequal(names(state_dict), names(schedule_state(self)))) {
    abort("argument", "The state dict is not that of a ", self$kind, ".")
  }
  check_schedule(kind, self$optimizer, state_dict[c(stored_options(self), kind$kept)], state_dict$last_epoch)
  self$options[stored_options(self)] <- state_dict[stored_options(self)]
  list2env(state_dict[c(kind$kept, "last_epoch")], self)
  invisible()
}

# A kind has these:
#   next_rate:  the rate after a step, as a function of the options, the epoch, the last rate and the initial one. Those
#               that work from the last rate can act on one optimizer together.
#   first_rate: the same, for when the scheduler is made.
#   start:      a function of `self` that sets the optimizer for `last_epoch`, by default with `first_rate`.
#   check:      a further check of the options, given the optimizer's state.
#   kept:       the fields that change, other than `last_epoch`.
object_kind(
  "LRScheduler",
  fields = c("optimizer", "last_epoch"),
  # As in PyTorch, most take the optimizer to have the rate of the epoch to come already.
  first_rate = function(options, epoch, rate, initial) rate,
  start = function(self) set_rates(self, kind_of(self)$first_rate),
  methods = list(
    step = function(self) {
      set_rates(self, kind_of(self)$next_rate, self$last_epoch + 1)
      self$last_epoch <- self$last_epoch + 1
    },
    get_last_lr = function(self) do.call(c, lapply(inner_optimizer(self$optimizer)$param_groups, `[[`, "lr")),
    state_dict = schedule_state,
    load_state_dict = load_schedule_state
  )
)

scheduler <- function(name, usual, about, next_rate, ...) {
  object_kind(name, parent = "LRScheduler", next_rate = next_rate, ...)
  body <- bquote(new_scheduler(.(name), optimizer, list(..(forwarded(names(usual)))), last_epoch), splice = TRUE)
  help_page("schedulers")
  r_op(
    paste0("optim$lr_scheduler$", name),
    rlang::new_function(c(list(optimizer = required), usual, last_epoch = -1), body, topenv()),
    about
  )
}

new_scheduler <- function(name, optimizer, options, last_epoch, ...) {
  kind <- object_kinds[[name]]
  check_schedule(kind, optimizer, options, last_epoch)
  made <- new_object(name, "scheduler", optimizer = optimizer, options = options, last_epoch = last_epoch + 1, ...)
  change_groups(state_of(made), function(group, options) {
    replace(group, "initial_lr", list(group$initial_lr %||% group$lr))
  })
  kind$start(state_of(made))
  made
}

step_rate <- function(options, epoch, rate, initial) {
  if (epoch > 0 && epoch %% options$step_size == 0) rate * options$gamma else rate
}

scheduler(
  "StepLR",
  alist(step_size = required, gamma = 0.1),
  "Multiplies the rate by `gamma` every `step_size` steps, and at once if `last_epoch + 1` is such a step.",
  step_rate,
  first_rate = step_rate
)

milestone_rate <- function(options, epoch, rate, initial) {
  Reduce(`*`, rep(list(options$gamma), sum(unlist(options$milestones) == epoch)), rate)
}

scheduler(
  "MultiStepLR",
  alist(milestones = required, gamma = 0.1),
  "Multiplies the rate by `gamma` at each step that `milestones` lists.",
  milestone_rate,
  first_rate = milestone_rate
)

scheduler(
  "ExponentialLR",
  alist(gamma = required),
  "Multiplies the rate by `gamma` at every step.",
  function(options, epoch, rate, initial) {
    rate * options$gamma
  }
)

scheduler(
  "CosineAnnealingLR",
  alist(T_max = required, eta_min = 0),
  "Follows a cosine down to `eta_min` in `T_max` steps.",
  function(options, epoch, rate, initial) {
    height <- function(epoch) cospi(as_wide_as(epoch, rate, options$eta_min) / (2 * options$T_max))^2
    if (height(epoch - 1) == 0) {
      return(rate + (initial - options$eta_min) * height(epoch))
    }
    options$eta_min + (rate - options$eta_min) / height(epoch - 1) * height(epoch)
  }
)

linear_factor <- function(options, epoch, rate) {
  one <- as_wide_as(1, rate, options$start_factor, options$end_factor)
  # The default is a third to all the rate's digits.
  first <- if (identical(options$start_factor, 1 / 3)) one / 3 else one * options$start_factor
  steps <- max(1, options$total_iters)
  (first * (steps - epoch) + one * options$end_factor * epoch) / steps
}

scheduler(
  "LinearLR",
  alist(start_factor = 1 / 3, end_factor = 1, total_iters = 5),
  "Scales the rate by a factor that goes from `start_factor` to `end_factor` in `total_iters` equal steps.",
  function(options, epoch, rate, initial) {
    if (epoch > options$total_iters) {
      return(rate)
    }
    rate * (linear_factor(options, epoch, rate) / linear_factor(options, epoch - 1, rate))
  },
  first_rate = function(options, epoch, rate, initial) if (epoch == 0) rate * linear_factor(options, 0, rate) else rate
)

lambda_rate <- function(options, epoch, rate, initial) {
  initial * check_nonnegative(options$lr_lambda(epoch), "lr_lambda(epoch)")
}

scheduler(
  "LambdaLR",
  alist(lr_lambda = required),
  "Sets the rate to the initial one times `lr_lambda(epoch)`, where `epoch` counts the steps from 0.",
  lambda_rate,
  first_rate = lambda_rate
)
