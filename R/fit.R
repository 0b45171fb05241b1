#' @importFrom generics fit
#' @export
generics::fit

#' Train a module, and predict with it
#'
#' `fit()` trains the module in place. Each batch is a list of the module's inputs and then the target. If a layer has
#' the policy `"mixed_float16"`, the loss is [scaled][loss_scale_optimizer].
#'
#' The history's figures are means over the epoch. Labels that the loss ignores count in neither its mean nor the
#' accuracy, and its class weights count in the first, so those do not depend on how the items fall into batches. The
#' ignored label is the `ignore_index` of a loss module, and -100 for a function. A batch of only such labels is
#' skipped. Any other loss or metric counts each batch's value once for each of its items.
#'
#' Ctrl-C keeps the weights of the last whole step, or the best ones under [early_stopping()], and returns the history
#' so far. A loss that is not finite is an error of class `quadtorch_error_value`, raised before that step changes the
#' weights.
#' @param object A module.
#' @param loader A [data loader][datasets]. Inputs that are named like the module's arguments go by name.
#' @param loss A function of the output and the target, such as `torch$nn$CrossEntropyLoss()`.
#' @param optimizer An [optimizer][optimizers] over the module's parameters.
#' @param epochs How often to go through the loader. A resumed fit counts its earlier epochs among these.
#' @param validation A loader on which to evaluate after each epoch.
#' @param metrics `"accuracy"`, `"mae"` or `"mse"`, or a named list of those and of functions of the output and the
#'   target that give a mean over the batch.
#' @param scheduler A [learning rate schedule][schedulers] of the optimizer.
#' @param verbose Whether to show a progress bar, and a line for each epoch.
#' @param callbacks A [callback][callbacks], such as `early_stopping()` or `model_checkpoint(path)`, or a list of them.
#' @param resume The path of a checkpoint, or the history that an earlier call returned. The fit goes on from the next
#'   epoch, and its history includes the earlier ones. A checkpoint is first loaded into the module, the optimizer, the
#'   scheduler, the callbacks and the random number generators. With a history those stay as they are, and the
#'   callbacks start afresh.
#' @param scheduler_step Whether the scheduler steps after each `"epoch"` or each `"batch"`. The default is each batch
#'   for a schedule that is or holds a `OneCycleLR`, and each epoch for the others.
#' @param scheduler_monitor The column of the history that a `ReduceLROnPlateau` watches. The default is `"val_loss"`,
#'   or `"loss"` without validation.
#' @param newdata A tensor or R array of inputs, a dataset or a loader. The last of several parts of a batch is taken
#'   to be the target.
#' @param batch_size How many inputs to run at once, unless `newdata` is a loader.
#' @param x A history.
#' @param ... Must be empty, except for `plot()`.
#' @return `fit()` gives the history, invisibly: a data frame with a row for each epoch, of the mean loss and metrics,
#'   which plots. `predict()` gives the outputs in evaluation mode, with no graph, in the order of the dataset.
#' @examples
#' x <- torch$randn(64, 2)
#' data <- torch$utils$data$TensorDataset(x, (x[, 1] > x[, 2])$long())
#' model <- torch$nn$Linear(2, 2)
#' history <- fit(
#'   model, torch$utils$data$DataLoader(data, batch_size = 16, shuffle = TRUE),
#'   loss = torch$nn$CrossEntropyLoss(), optimizer = torch$optim$Adam(model$parameters(), lr = 0.1),
#'   epochs = 5, metrics = "accuracy"
#' )
#' plot(history)
#' predict(model, x[1:3, ])$argmax(1)
#' @method fit quadtorch_module
#' @export
fit.quadtorch_module <- function(
  object,
  loader,
  loss,
  optimizer = torch$optim$Adam(object$parameters()),
  epochs = 1,
  validation = NULL,
  metrics = NULL,
  scheduler = NULL,
  verbose = interactive(),
  ...,
  callbacks = NULL,
  resume = NULL,
  scheduler_step = NULL,
  scheduler_monitor = NULL
) {
  check_dots_empty(...)
  check_class(loader, "quadtorch_loader", "a data loader")
  check_function(loss)
  check_flag(verbose)
  if (!is.null(validation)) {
    check_class(validation, "quadtorch_loader", "a data loader")
  }
  metrics <- as_metrics(metrics, loss)
  measures <- c("loss", names(metrics))
  run <- new_object(
    "FitRun",
    "run",
    model = object,
    optimizer = optimizer_for(object, optimizer),
    scheduler = scheduler,
    loaders = list(loader, validation),
    epochs = check_count(epochs, 0),
    columns = unique(c("epoch", measures, if (!is.null(validation)) paste0("val_", measures))),
    callbacks = c(scheduling(scheduler, scheduler_step, scheduler_monitor), as_callbacks(callbacks)),
    rows = list(),
    stopped = FALSE
  )
  self <- state_of(run)
  self$memories <- lapply(self$callbacks, function(callback) new.env(parent = emptyenv()))
  if (!is.null(resume)) {
    resume_run(self, resume)
  }
  self$epoch <- length(self$rows)
  object$train()
  notify(run, "on_fit_begin")
  tryCatch(run_epochs(run, loss, metrics, verbose), interrupt = function(condition) {
    message("Stopped in epoch ", length(self$rows) + 1, ".")
  })
  notify(run, "on_fit_end")
  invisible(run$history)
}

run_epochs <- function(run, loss, metrics, verbose) {
  self <- state_of(run)
  model <- self$model
  buffers <- model$buffers()
  send <- batch_sender(model)
  train <- function(batch, i) {
    step <- training_step(model, buffers, send(batch), loss, self$optimizer, paste("step", i, "of epoch", self$epoch))
    if (length(self$callbacks) > 0) {
      self$batch <- i
      self$loss <- step$loss$detach()
      notify(run, "on_batch_end")
    }
    c(step, last = self$stopped)
  }
  test <- function(batch, i) forward_step(model, send(batch), loss)
  while (self$epoch < self$epochs && !self$stopped) {
    self$epoch <- self$epoch + 1
    notify(run, "on_epoch_begin")
    if (self$stopped) {
      break
    }
    row <- c(epoch = self$epoch, run_epoch(self$loaders[[1]], train, metrics, verbose))
    if (!is.null(self$loaders[[2]])) {
      found <- evaluating(model, run_epoch(self$loaders[[2]], test, metrics, FALSE))
      row[paste0("val_", names(found))] <- found
    }
    append_elements(self, "rows", list(row))
    if (verbose) {
      message("Epoch ", self$epoch, "/", self$epochs, ": ", toString(paste(names(row), signif(row, 4))[-1]))
    }
    notify(run, "on_epoch_end")
  }
}

optimizer_for <- function(model, optimizer) {
  inner <- inner_optimizer(optimizer)
  both <- c(model$parameters(), all_parameters(inner))
  if (length(without_repeats(both)) == length(both)) {
    abort(
      "argument",
      "The optimizer holds none of the module's parameters. It may have been made for another, or saved apart from it."
    )
  }
  is_mixed <- function(module) identical(module$dtype_policy, dtype_policy("mixed_float16"))
  needs_scale <- any(vapply(model$modules(), is_mixed, NA)) && identical(inner, state_of(optimizer))
  if (!needs_scale) {
    return(optimizer)
  }
  # The scale that one call has found serves the next.
  inner$scaled <- inner$scaled %||% loss_scale_optimizer(optimizer)
  inner$scaled
}

forward_step <- function(model, batch, loss) {
  if (!is.list(batch) || length(batch) < 2) {
    abort("argument", "Each batch must hold the inputs and then the target.")
  }
  target <- batch[[length(batch)]]
  output <- do.call(model, model_arguments(model, batch[-length(batch)], length(batch) - 1))
  value <- loss(output, target)
  if (!is_tensor(value) || length(value) != 1) {
    abort(
      "argument",
      "`loss` must return a tensor of one element.",
      if (is_module(value)) " Call its class first, as in `MSELoss()`."
    )
  }
  list(output = output, target = target, loss = value, labels = counted_labels(loss, target))
}

training_step <- function(model, buffers, batch, loss, optimizer, place) {
  scaled <- state_of(optimizer)$kind == "LossScaleOptimizer"
  first <- NULL
  before <- make_copy(buffers)
  evaluate <- function() {
    optimizer$zero_grad()
    step <- forward_step(model, batch, loss)
    # A line search may try a step whose loss is not finite.
    if (is.null(first) && !is.finite(step$loss)) {
      Map(function(buffer, old) buffer$detach()$copy_(old$detach()), buffers, before)
      if (identical(step$labels, 0)) {
        invokeRestart("quadtorch_skip_batch", step)
      }
      abort("value", "The loss is ", format(step$loss), " at ", place, ". The weights are those from before that step.")
    }
    first <<- first %||% step
    (if (scaled) optimizer$scale_loss(step$loss) else step$loss)$backward()
    step$loss
  }
  withRestarts(
    if (scaled) {
      with(torch$enable_grad(), evaluate())
      optimizer$step()
    } else {
      optimizer$step(evaluate)
    },
    quadtorch_skip_batch = function(step) first <<- step
  )
  first
}

# The means of the loss and the metrics over the items.
run_epoch <- function(loader, take_step, metrics, verbose) {
  self <- state_of(loader)
  plan <- plan_epoch(self)
  if (length(plan) == 0) {
    abort("argument", "The loader has no batches.")
  }
  if (verbose) {
    bar <- utils::txtProgressBar(max = length(plan), style = 3, width = 30, file = stderr())
    on.exit(cat("\r", strrep(" ", 45), "\r", sep = "", file = stderr()))
  }
  totals <- 0
  for (i in seq_along(plan)) {
    step <- take_step(load_batch(self, plan[[i]]), i)
    items <- length(plan[[i]])
    measured <- with(torch$no_grad(), lapply(metrics, function(metric) metric(step$output, step$target, items)))
    totals <- totals + do.call(rbind, c(list(loss = weighted_part(step$loss, step$labels %||% items)), measured))
    if (verbose) {
      utils::setTxtProgressBar(bar, i)
    }
    if (isTRUE(step$last)) break
  }
  stats::setNames(totals[, "sum"] / totals[, "weight"], rownames(totals))
}

#' @rdname fit.quadtorch_module
#' @export
plot.quadtorch_history <- function(x, ...) {
  if (nrow(x) == 0) {
    abort("argument", "The history has no epochs.")
  }
  measures <- setdiff(names(x), c("epoch", paste0("val_", names(x))))
  before <- graphics::par(mfrow = c(1, length(measures)), mar = c(4, 4.5, 1, 1))
  on.exit(graphics::par(before))
  for (name in measures) {
    columns <- intersect(c(name, paste0("val_", name)), names(x))
    usual <- list(type = "o", pch = 20, lty = 1, col = plot_colours, xlab = "epoch", ylab = name, bty = "l")
    do.call(graphics::matplot, c(list(x$epoch, as.matrix(x[columns])), utils::modifyList(usual, list(...))))
    if (length(columns) > 1 && name == "loss") {
      graphics::legend("topright", c("training", "validation"), col = plot_colours, lty = 1, pch = 20, bty = "n")
    }
  }
  invisible(x)
}
