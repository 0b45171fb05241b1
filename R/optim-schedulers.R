# Learning rate schedules. Each works from the last rate, so that several can act on one optimizer.

#' @include optim-lbfgs.R
NULL

# Behind a loss-scale optimizer stands the real one.
inner_optimizer <- function(optimizer) {
  self <- state_of(check_class(optimizer, "quadtorch_optimizer", "an optimizer"))
  if (is.null(self$inner_optimizer)) self else state_of(self$inner_optimizer)
}

set_rates <- function(self) {
  target <- inner_optimizer(self$optimizer)
  if (self$last_epoch > 0) {
    target$param_groups <- lapply(target$param_groups, function(group) {
      rate <- kind_of(self)$next_rate(self$options, self$last_epoch, group$lr, group$initial_lr %||% group$lr)
      replace(group, "lr", list(rate))
    })
  }
}

object_kind(
  "LRScheduler",
  fields = c("optimizer", "last_epoch"),
  methods = list(
    step = function(self) {
      self$last_epoch <- self$last_epoch + 1
      set_rates(self)
    },
    get_last_lr = function(self) do.call(c, lapply(inner_optimizer(self$optimizer)$param_groups, `[[`, "lr")),
    state_dict = function(self) c(self$options, last_epoch = self$last_epoch),
    load_state_dict = function(self, state_dict) {
      if (!is.list(state_dict) || !setequal(names(state_dict), c(names(self$options), "last_epoch"))) {
        abort("argument", "The state dict is not that of a ", self$kind, ".")
      }
      check_schedule(state_dict[names(self$options)], state_dict$last_epoch)
      self$options <- state_dict[names(self$options)]
      self$last_epoch <- state_dict$last_epoch
    }
  )
)

scheduler <- function(name, usual, about, next_rate) {
  object_kind(name, parent = "LRScheduler", next_rate = next_rate)
  body <- bquote(new_scheduler(.(name), optimizer, list(..(forwarded(names(usual)))), last_epoch), splice = TRUE)
  help_page("optimizers")
  r_op(
    paste0("optim$lr_scheduler$", name),
    rlang::new_function(c(list(optimizer = required), usual, last_epoch = -1), body, topenv()),
    about
  )
}

check_schedule <- function(options, last_epoch) {
  for (name in names(options)) {
    if (name %in% c("step_size", "T_max")) {
      check_count(options[[name]], 1, Inf, name)
    } else {
      check_nonnegative(options[[name]], name)
    }
  }
  check_count(last_epoch, -1, Inf)
}

new_scheduler <- function(name, optimizer, options, last_epoch) {
  target <- inner_optimizer(optimizer)
  check_schedule(options, last_epoch)
  target$param_groups <- lapply(target$param_groups, function(group) {
    replace(group, "initial_lr", list(group$initial_lr %||% group$lr))
  })
  made <- new_object(name, "scheduler", optimizer = optimizer, options = options, last_epoch = last_epoch + 1)
  # As in PyTorch, the others take the optimizer to have the rate of the epoch to come already.
  if (name == "StepLR") {
    set_rates(state_of(made))
  }
  made
}

scheduler(
  "StepLR",
  alist(step_size = required, gamma = 0.1),
  "Multiplies the rate by `gamma` every `step_size` steps, and at once if `last_epoch + 1` is such a step.",
  function(options, epoch, rate, initial) if (epoch %% options$step_size == 0) rate * options$gamma else rate
)

scheduler("ExponentialLR", alist(gamma = required), "At every step.", function(options, epoch, rate, initial) {
  rate * options$gamma
})

scheduler(
  "CosineAnnealingLR",
  alist(T_max = required, eta_min = 0),
  "Follows a cosine down to `eta_min` in `T_max` steps.",
  function(options, epoch, rate, initial) {
    height <- function(epoch) cospi((0 * rate + epoch) / (2 * options$T_max))^2
    if (height(epoch - 1) == 0) {
      return(rate + (initial - options$eta_min) * height(epoch))
    }
    options$eta_min + (rate - options$eta_min) / height(epoch - 1) * height(epoch)
  }
)
