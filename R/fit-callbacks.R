#' Callbacks for fit(): early stopping, checkpoints and your own
#'
#' Give these to the `callbacks` argument of [fit()][fit.quadtorch_module]. They run in their order, after the scheduler
#' has stepped. Checkpoints are written last.
#'
#' `early_stopping()` ends the fit once a column of the history has gone `patience` epochs without improving. However
#' the fit ends, short of an error, the module then gets back the parameters and buffers of its best epoch.
#'
#' `model_checkpoint()` writes a file after each epoch, which `fit(..., resume = path)` goes on from as if it had never
#' stopped. Make the module, optimizer, scheduler and callbacks as you did the first time. The file is written under
#' another name and then renamed, so an interrupt or a full disk leaves the last checkpoint whole.
#' `torch$load(path)$model` is the module's state dict.
#'
#' @section Your own callbacks:
#' `fit_callback()` takes a function for each moment that you need. A bare function among the `callbacks` is called
#' after each epoch. Each gets one argument, `run`, which has:
#'
#' * `run$model`, `run$optimizer` and `run$scheduler`;
#' * `run$epoch`, which counts from 1 up to `run$epochs`;
#' * `run$batch` and `run$loss`, the number and the loss of the last training batch;
#' * `run$history`, and `run$metrics`, which is its last row as a list;
#' * `run$stop()`, which ends the fit. Called after a batch, it cuts the epoch short, and that epoch is still recorded;
#' * `run$memory`, an environment of this callback's own. It starts empty, and checkpoints keep what is in it.
#'
#' After a batch or an epoch, a callback may call `run$model$eval()` to look at the module's predictions. The fit then
#' puts each layer back in the mode that it had.
#' @param monitor A column of the history. For `early_stopping()` the default is `"val_loss"`, or `"loss"` without
#'   validation. Given one, `model_checkpoint()` writes only after an epoch that improves on it.
#' @param patience How many epochs in a row may fail to improve.
#' @param min_delta By how much an epoch must beat the best to count as an improvement.
#' @param mode `"min"` if lower is better, or `"max"`. It can be left out for the loss and the built-in metrics.
#' @param restore_best_weights Whether the module ends with the weights of the best epoch, or of the last.
#' @param path The file to write.
#' @param on_fit_begin,on_epoch_begin,on_batch_end,on_epoch_end,on_fit_end Functions of `run`. The last is also called
#'   after Ctrl-C.
#' @return A callback, which can serve any number of fits.
#' @examples
#' x <- torch$randn(64, 2)
#' dataset <- torch$utils$data$TensorDataset(x, x$sum(1, TRUE))
#' loader <- torch$utils$data$DataLoader(dataset, batch_size = 16)
#' model <- torch$nn$Linear(2, 1)
#' path <- tempfile()
#' good_enough <- function(run) if (run$metrics$loss < 1e-3) run$stop()
#' callbacks <- list(early_stopping(patience = 3), model_checkpoint(path), good_enough)
#' fit(model, loader, torch$nn$MSELoss(), epochs = 2, callbacks = callbacks)
#' print(fit(model, loader, torch$nn$MSELoss(), epochs = 4, callbacks = callbacks, resume = path))
#' unlink(path)
#' @name callbacks
#' @include objects.R
#' @export
fit_callback <- function(
  on_fit_begin = NULL,
  on_epoch_begin = NULL,
  on_batch_end = NULL,
  on_epoch_end = NULL,
  on_fit_end = NULL
) {
  hooks <- Filter(Negate(is.null), mget(names(formals(fit_callback))))
  new_object("Callback", "callback", hooks = Map(check_function, hooks, names(hooks)))
}

# A kind of callback has `hooks`, which are functions of `self` and the run.
object_kind("Callback")

object_kind(
  "FitRun",
  fields = c("model", "optimizer", "scheduler", "epoch", "epochs", "batch", "loss", "memory"),
  properties = list(
    history = function(self) {
      table <- matrix(as.numeric(unlist(self$rows)), ncol = length(self$columns), byrow = TRUE)
      structure(stats::setNames(as.data.frame(table), self$columns), class = c("quadtorch_history", "data.frame"))
    },
    metrics = function(self) if (length(self$rows) > 0) as.list(self$rows[[length(self$rows)]])
  ),
  methods = list(stop = function(self) {
    self$stopped <- TRUE
    invisible()
  })
)

notify <- function(run, moment) {
  self <- state_of(run)
  if (moment %in% c("on_batch_end", "on_epoch_end") && self$model$training) {
    restore_modes <- mode_keeper(self$model)
    on.exit(if (!self$model$training) restore_modes())
  }
  for (i in seq_along(self$callbacks)) {
    callback <- state_of(self$callbacks[[i]])
    self$memory <- self$memories[[i]]
    if (!is.null(callback$hooks[[moment]])) {
      callback$hooks[[moment]](run)
    } else if (!is.null(kind_of(callback)$hooks[[moment]])) {
      kind_of(callback)$hooks[[moment]](callback, run)
    }
  }
}

# The names say whose memory is whose in a checkpoint.
as_callbacks <- function(callbacks) {
  listed <- if (is.null(callbacks) || rlang::is_bare_list(callbacks)) callbacks else list(callbacks)
  listed <- lapply(listed, function(callback) {
    if (identical(callback, early_stopping) || identical(callback, model_checkpoint)) {
      abort("argument", "Call the function to make its callback, as in `early_stopping()`.")
    }
    if (is.function(callback)) {
      return(fit_callback(on_epoch_end = callback))
    }
    check_class(callback, "quadtorch_callback", "a callback, a function or a list of those", "callbacks")
  })
  labels <- vapply(
    lapply(listed, state_of),
    function(self) paste(c(self$kind, self$monitor, self$mode), collapse = " "),
    ""
  )
  stats::setNames(listed, make.unique(labels))[order(startsWith(labels, "ModelCheckpoint"))]
}

watched_column <- function(monitor, run, name = "monitor") {
  columns <- state_of(run)$columns[-1]
  monitor <- monitor %||% if ("val_loss" %in% columns) "val_loss" else "loss"
  check_choice(monitor, columns, name)
  monitor
}

better_direction <- function(monitor, mode) {
  usual <- c(loss = "min", mae = "min", mse = "min", accuracy = "max")
  mode <- mode %||% unname(usual[sub("^val_", "", check_string(monitor %||% "loss", "monitor"))])
  if (identical(mode, NA_character_)) {
    abort(
      "argument",
      "`mode` must be \"min\" or \"max\", to say whether a lower or a higher \"",
      monitor,
      "\" is better."
    )
  }
  check_choice(mode, c("min", "max"), "mode")
  mode
}

# Whether the last epoch is the best so far, which the callback's memory then notes.
is_new_best <- function(self, run, margin = 0) {
  value <- run$metrics[[watched_column(self$monitor, run)]]
  improved <- improves(value, run$memory$best %||% worst_value(self$mode), self$mode, margin)
  if (improved) {
    run$memory$best <- value
  }
  improved
}

#' @rdname callbacks
#' @export
early_stopping <- function(monitor = NULL, patience = 5, min_delta = 0, mode = NULL, restore_best_weights = TRUE) {
  new_object(
    "EarlyStopping",
    "callback",
    monitor = monitor,
    patience = check_count(patience, 0, Inf),
    min_delta = check_nonnegative(min_delta),
    mode = better_direction(monitor, mode),
    restores = check_flag(restore_best_weights)
  )
}

stop_if_stale <- function(self, run) if ((run$memory$waited %||% 0) >= max(1, self$patience)) run$stop()

object_kind(
  "EarlyStopping",
  hooks = list(
    on_fit_begin = function(self, run) {
      watched_column(self$monitor, run)
      stop_if_stale(self, run)
    },
    on_epoch_end = function(self, run) {
      improved <- is_new_best(self, run, self$min_delta)
      run$memory$waited <- if (improved) 0 else (run$memory$waited %||% 0) + 1
      if (improved && self$restores) {
        run$memory$weights <- make_copy(run$model$state_dict())
      }
      stop_if_stale(self, run)
    },
    on_fit_end = function(self, run) {
      if (self$restores && !is.null(run$memory$weights)) {
        suspendInterrupts(run$model$load_state_dict(run$memory$weights))
      }
    }
  )
)

holds_one_cycle <- function(scheduler) {
  self <- state_of(scheduler)
  self$kind == "OneCycleLR" || any(vapply(self$schedulers, holds_one_cycle, NA))
}

# A list of the callback that steps the scheduler, if there is one.
scheduling <- function(scheduler, every, monitor) {
  if (!is.null(scheduler)) {
    check_class(scheduler, "quadtorch_scheduler", "a learning rate schedule")
  }
  watches <- !is.null(scheduler) && watches_metric(scheduler)
  if (!is.null(monitor) && !watches) {
    abort("argument", "`scheduler_monitor` needs a ReduceLROnPlateau as the `scheduler`.")
  }
  if (is.null(scheduler)) {
    return(if (!is.null(every)) abort("argument", "`scheduler_step` needs a `scheduler`."))
  }
  every <- every %||% if (holds_one_cycle(scheduler)) "batch" else "epoch"
  check_choice(every, c("epoch", if (!watches) "batch"), "scheduler_step")
  step <- function(run) if (watches) scheduler$step(run$metrics[[watched_column(monitor, run)]]) else scheduler$step()
  list(
    scheduler = fit_callback(
      on_fit_begin = function(run) check_scheduling(run, every, monitor),
      on_batch_end = if (every == "batch") step,
      on_epoch_end = if (every == "epoch") step
    )
  )
}

# Finds before the first epoch what would go wrong in a later one.
check_scheduling <- function(run, every, monitor) {
  schedule <- state_of(run$scheduler)
  if (!identical(inner_optimizer(schedule$optimizer), inner_optimizer(run$optimizer))) {
    warn("argument", "The scheduler belongs to another optimizer, so it does not change the rates of this fit.")
  }
  watched_column(monitor, run, "scheduler_monitor")
  if (identical(schedule$options$mode, "max") && is.null(monitor)) {
    abort("argument", "The scheduler waits for a rise, so `scheduler_monitor` must name the metric that it watches.")
  }
  if (schedule$kind == "OneCycleLR") {
    needed <- (run$epochs - run$epoch) * if (every == "batch") length(state_of(run)$loaders[[1]]) else 1
    left <- cycle_length(schedule$options) - schedule$last_epoch
    if (needed > left) abort("argument", "The fit takes ", needed, " steps, and the OneCycleLR has ", left, " left.")
  }
}
