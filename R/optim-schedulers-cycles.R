# Schedules that go through phases: one cycle, warm restarts, and a sequence of other schedules.

#' @include optim-schedulers.R
NULL

# The value when `done` steps of a phase are taken and `left` remain. Both ends have weights, so that nothing cancels.
annealed <- function(from, to, done, left, strategy = "cos") {
  if (done + left == 0 || (strategy == "linear" && left < 0)) {
    return(to)
  }
  weight <- function(steps) if (strategy == "cos") sinpi(steps / (2 * (done + left)))^2 else steps / (done + left)
  from * weight(left) + to * weight(done)
}

cycle_length <- function(options) options$total_steps %||% (options$epochs * options$steps_per_epoch)

# At this step, a value that goes from `first` to `peak`, back again if there are three phases, and then to `last`.
cycle_value <- function(options, step, first, peak, last) {
  total <- cycle_length(options)
  step <- as_wide_as(step, first, peak, last, options$pct_start)
  rise <- as_wide_as(total, step) * options$pct_start - 1
  knots <- c(list(0, rise), if (options$three_phase) list(2 * rise), total - 1)
  values <- c(list(first, peak), if (options$three_phase) list(first), list(last))
  phase <- Position(function(end) isTRUE(step <= end), knots[-1], nomatch = length(knots) - 1)
  annealed(
    values[[phase]],
    values[[phase + 1]],
    step - knots[[phase]],
    knots[[phase + 1]] - step,
    options$anneal_strategy
  )
}

follow_cycle <- function(self, step = self$last_epoch) {
  if (step > cycle_length(self$options)) {
    abort("argument", "This OneCycleLR has taken all its ", cycle_length(self$options), " steps.")
  }
  change_groups(self, function(group, options) {
    group$initial_lr <- as_wide_as(options$max_lr, group$lr, options$final_div_factor) / options$div_factor
    group$lr <- cycle_value(
      options,
      step,
      group$initial_lr,
      options$max_lr,
      group$initial_lr / options$final_div_factor
    )
    if (!options$cycle_momentum) {
      return(group)
    }
    highest <- as_wide_as(options$max_momentum, group$lr)
    momentum <- cycle_value(options, step, highest, options$base_momentum, highest)
    if (is.null(group$betas)) {
      return(replace(group, "momentum", list(momentum)))
    }
    betas <- list(momentum, as.list(group$betas)[[2]])
    replace(group, "betas", list(if (any(vapply(betas, is.object, NA))) betas else unlist(betas)))
  })
  self$last_epoch <- step
}

scheduler(
  "OneCycleLR",
  alist(
    max_lr = required,
    total_steps = NULL,
    epochs = NULL,
    steps_per_epoch = NULL,
    pct_start = 0.3,
    anneal_strategy = "cos",
    cycle_momentum = TRUE,
    base_momentum = 0.85,
    max_momentum = 0.95,
    div_factor = 25,
    final_div_factor = 1e4,
    three_phase = FALSE
  ),
  paste(
    "Steps after each batch. The rate climbs from `max_lr / div_factor` to `max_lr` in the share `pct_start` of the",
    "steps, and then falls to its first value over `final_div_factor`. The momentum, or Adam's first beta, moves the",
    "other way. Give `total_steps`, or both `epochs` and `steps_per_epoch`."
  ),
  next_rate = NULL,
  start = follow_cycle,
  methods = list(step = function(self) follow_cycle(self, self$last_epoch + 1)),
  check = function(options, optimizer) {
    if (length(cycle_length(options)) == 0) {
      abort("argument", "OneCycleLR needs `total_steps`, or both `epochs` and `steps_per_epoch`.")
    }
    if (options$cycle_momentum && !any(c("momentum", "betas") %in% names(optimizer$defaults))) {
      abort("argument", optimizer$kind, " has no momentum to cycle. Give `cycle_momentum = FALSE`.")
    }
    if (options$cycle_momentum && !is.null(optimizer$defaults$betas)) {
      for (name in c("base_momentum", "max_momentum")) {
        lapply(group_values(options[[name]], name, length(optimizer$param_groups)), schedule_rules("fraction"), name)
      }
    }
  }
)

restart_rate <- function(options, epoch, rate, initial) {
  period <- options$T_0
  if (options$T_mult == 1) {
    epoch <- epoch %% period
  }
  while (epoch >= period) {
    epoch <- epoch - period
    period <- period * options$T_mult
  }
  epoch <- as_wide_as(epoch, initial, options$eta_min)
  annealed(initial, options$eta_min, epoch, period - epoch)
}

step_restarts <- function(self, epoch = NULL) {
  epoch <- check_nonnegative(epoch %||% (self$last_epoch + 1 + self$fraction), "epoch")
  set_rates(self, restart_rate, epoch)
  self$last_epoch <- as.numeric(floor(epoch))
  self$fraction <- epoch - self$last_epoch
  invisible()
}

scheduler(
  "CosineAnnealingWarmRestarts",
  alist(T_0 = required, T_mult = 1, eta_min = 0),
  paste(
    "Follows a cosine down to `eta_min` in `T_0` steps, and starts again, each time for `T_mult` times as long.",
    "`step(epoch)` goes to any point, such as 2.5."
  ),
  restart_rate,
  kept = "fraction",
  start = function(self) step_restarts(self, self$last_epoch),
  methods = list(step = step_restarts)
)

# Hands the optimizer to the schedule whose turn it is, which starts from the initial rates.
begin_turn <- function(self) {
  part <- state_of(current_schedule(self))
  part$last_epoch <- 0
  change_groups(part, function(group, options) replace(group, "lr", list(group$initial_lr %||% group$lr)))
  kind_of(part)$start(part)
}

current_schedule <- function(self) self$schedulers[[1 + sum(unlist(self$options$milestones) <= self$last_epoch)]]

step_sequence <- function(self) {
  if ((self$last_epoch + 1) %in% unlist(self$options$milestones)) {
    self$last_epoch <- self$last_epoch + 1
    begin_turn(self)
  } else {
    current_schedule(self)$step()
    self$last_epoch <- self$last_epoch + 1
  }
  invisible()
}

object_kind(
  "SequentialLR",
  parent = "LRScheduler",
  start = function(self) {
    steps <- self$last_epoch
    self$last_epoch <- 0
    begin_turn(self)
    for (step in seq_len(steps)) {
      step_sequence(self)
    }
  },
  check = function(options, optimizer) {
    if (is.unsorted(unlist(options$milestones))) abort("argument", "`milestones` must be in increasing order.")
  },
  methods = list(
    step = step_sequence,
    state_dict = function(self) {
      c(schedule_state(self), list(schedulers = lapply(self$schedulers, function(part) part$state_dict())))
    },
    load_state_dict = function(self, state_dict) {
      state_dict <- from_pytorch_scheduler(self, state_dict)
      parts <- if (is.list(state_dict)) state_dict$schedulers
      if (length(parts) != length(self$schedulers) || length(state_dict$milestones) != length(parts) - 1) {
        abort("argument", "The state dict is not that of a SequentialLR of ", length(self$schedulers), " schedulers.")
      }
      Map(function(part, state) part$load_state_dict(state), self$schedulers, parts)
      load_schedule_state(self, state_dict[names(state_dict) != "schedulers"])
    }
  )
)

help_page("schedulers")
r_op(
  "optim$lr_scheduler$SequentialLR",
  function(optimizer = required, schedulers = required, milestones = required, last_epoch = -1) {
    target <- inner_optimizer(optimizer)
    is_part <- function(x) inherits(x, "quadtorch_scheduler") && identical(inner_optimizer(x$optimizer), target)
    if (!rlang::is_bare_list(schedulers) || length(schedulers) == 0 || !all(vapply(schedulers, is_part, NA))) {
      abort("argument", "`schedulers` must be a list of schedulers of this optimizer.")
    }
    if (any(vapply(schedulers, watches_metric, NA))) {
      abort("unsupported", "A ReduceLROnPlateau cannot be part of a SequentialLR, because its steps need a metric.")
    }
    if (length(milestones) != length(schedulers) - 1) {
      abort("argument", length(schedulers), " schedulers need ", length(schedulers) - 1, " `milestones` between them.")
    }
    # The steps are taken one by one, since a rate may depend on the one before.
    check_count(last_epoch, -1, 10000000L)
    new_scheduler("SequentialLR", optimizer, list(milestones = milestones), last_epoch, schedulers = schedulers)
  },
  "Follows each of a list of schedulers in turn, and changes to the next at each step in `milestones`."
)
