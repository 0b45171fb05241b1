# The schedule that watches a metric.

#' @include optim-schedulers-cycles.R
NULL

watches_metric <- function(scheduler) state_of(scheduler)$kind == "ReduceLROnPlateau"

# One real number, with all its digits, and apart from any tensor that may change.
watched_value <- function(value, name) {
  if (!(is.numeric(value) || is_tensor(value)) || length(value) != 1 || is_complex_tensor(value)) {
    abort("argument", "`", name, "` must be one real number.")
  }
  if (!is_tensor(value)) {
    return(unname(value))
  }
  if (is_quad(value)) value$detach()$cpu()$clone()$view(list()) else as.numeric(value$detach())
}

worst_value <- function(mode) if (mode == "min") Inf else -Inf

# NaN is never an improvement.
improves <- function(value, best, mode, margin = 0) {
  isTRUE(mirrored_if(mode == "min", value - best) > if (is.finite(best)) margin else 0)
}

step_plateau <- function(self, metrics = required) {
  value <- watched_value(metrics, "metrics")
  options <- self$options
  margin <- if (options$threshold_mode == "rel") abs(self$best) * options$threshold else options$threshold
  improved <- improves(value, self$best, options$mode, margin)
  if (improved) {
    self$best <- value
  }
  self$num_bad_epochs <- if (improved || self$cooldown_counter > 0) 0 else self$num_bad_epochs + 1
  self$cooldown_counter <- max(0, self$cooldown_counter - 1)
  self$last_epoch <- self$last_epoch + 1
  if (self$num_bad_epochs > options$patience) {
    set_rates(self, function(options, epoch, rate, initial) {
      lower <- rate * options$factor
      lower <- if (lower < options$min_lr) as_wide_as(options$min_lr, rate) else lower
      if (rate - lower > options$eps) lower else rate
    })
    self$cooldown_counter <- options$cooldown
    self$num_bad_epochs <- 0
  }
  invisible()
}

object_kind(
  "ReduceLROnPlateau",
  parent = "LRScheduler",
  kept = c("best", "num_bad_epochs", "cooldown_counter"),
  fields = c("best", "num_bad_epochs", "cooldown_counter"),
  start = function(self) {
    list2env(list(best = worst_value(self$options$mode), num_bad_epochs = 0, cooldown_counter = 0), self)
  },
  methods = list(step = step_plateau)
)

help_page("schedulers")
r_op(
  "optim$lr_scheduler$ReduceLROnPlateau",
  function(
    optimizer = required,
    mode = "min",
    factor = 0.1,
    patience = 10,
    threshold = 1e-4,
    threshold_mode = "rel",
    cooldown = 0,
    min_lr = 0,
    eps = 1e-8
  ) {
    options <- mget(c("mode", "factor", "patience", "threshold", "threshold_mode", "cooldown", "min_lr", "eps"))
    new_scheduler("ReduceLROnPlateau", optimizer, options, -1)
  },
  paste(
    "Lowers the rate when progress stops. Its `step(metrics)` takes a number to watch, such as the validation loss.",
    "When that has not beaten its best by `threshold` for more than `patience` steps, the rate is multiplied by",
    "`factor`, down to `min_lr`, and the next `cooldown` steps do not count. A change of at most `eps` is not made."
  )
)
