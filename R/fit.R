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
#' Ctrl-C keeps the weights of the last whole step, and returns the history so far. A loss that is not finite is an
#' error of class `quadtorch_error_value`, raised before that step changes the weights.
#' @param object A module.
#' @param loader A [data loader][datasets].
#' @param loss A function of the output and the target, such as `torch$nn$CrossEntropyLoss()`.
#' @param optimizer An [optimizer][optimizers] over the module's parameters.
#' @param epochs How often to go through the loader.
#' @param validation A loader on which to evaluate after each epoch.
#' @param metrics `"accuracy"`, `"mae"` or `"mse"`, or a named list of those and of functions of the output and the
#'   target that give a mean over the batch.
#' @param scheduler A learning rate schedule, which steps after each epoch.
#' @param verbose Whether to show a progress bar, and a line for each epoch.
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
  ...
) {
  check_dots_empty(...)
  check_class(loader, "quadtorch_loader", "a data loader")
  check_function(loss)
  if (!is.null(validation)) {
    check_class(validation, "quadtorch_loader", "a data loader")
  }
  if (!is.null(scheduler)) {
    check_class(scheduler, "quadtorch_scheduler", "a learning rate schedule")
  }
  metrics <- as_metrics(metrics, loss)
  optimizer <- optimizer_for(object, optimizer)
  buffers <- object$buffers()
  send <- batch_sender(object)
  train <- function(batch, place) training_step(object, buffers, send(batch), loss, optimizer, place)
  test <- function(batch, place) forward_step(object, send(batch), loss)
  rows <- list()
  object$train()
  tryCatch(
    for (epoch in seq_len(check_count(epochs, 0))) {
      row <- c(epoch = epoch, run_epoch(loader, train, metrics, epoch, check_flag(verbose)))
      if (!is.null(validation)) {
        found <- evaluating(object, run_epoch(validation, test, metrics, epoch, FALSE))
        row[paste0("val_", names(found))] <- found
      }
      rows[[epoch]] <- row
      if (!is.null(scheduler)) {
        scheduler$step()
      }
      if (verbose) message("Epoch ", epoch, "/", epochs, ": ", toString(paste(names(row), signif(row, 4))[-1]))
    },
    interrupt = function(condition) {
      message("Stopped in epoch ", length(rows) + 1, ". The module has the weights that it reached.")
    }
  )
  history <- if (length(rows) > 0) {
    as.data.frame(do.call(rbind, rows))
  } else {
    data.frame(epoch = numeric(), loss = numeric())
  }
  invisible(structure(history, class = c("quadtorch_history", "data.frame")))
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
  output <- do.call(model, unname(batch[-length(batch)]))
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
run_epoch <- function(loader, take_step, metrics, epoch, verbose) {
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
    step <- take_step(load_batch(self, plan[[i]]), paste("step", i, "of epoch", epoch))
    items <- length(plan[[i]])
    measured <- with(torch$no_grad(), lapply(metrics, function(metric) metric(step$output, step$target, items)))
    totals <- totals + do.call(rbind, c(list(loss = weighted_part(step$loss, step$labels %||% items)), measured))
    if (verbose) utils::setTxtProgressBar(bar, i)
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
