# What fit() measures. A metric here takes the output, the target and the number of items, and gives a batch's part of
# a weighted mean.

# The mean of nothing is NaN, and adds nothing.
weighted_part <- function(mean, weight) c(sum = if (weight == 0) 0 else weight * as.numeric(mean), weight = weight)

is_loss <- function(loss, class, name) {
  identical(loss, nn_functional(name)) || (is_module(loss) && is_of_class(loss, class))
}

# A class that inherits from a built-in loss has its options too.
is_builtin_loss <- function(loss) is_module(loss) && !is.null(module_kind(loss)$forward)

# The label that a loss leaves out, or NULL. A user's function is taken to leave out what PyTorch's do.
ignored_label <- function(loss) if (is_builtin_loss(loss)) held_member(loss, "ignore_index") else -100

is_counted <- function(labels, loss) {
  ignored <- ignored_label(loss)
  if (is.null(ignored)) torch$ones_like(labels, dtype = torch$bool) else labels$double() != ignored
}

# What a loss of class labels divides its sum by. NULL for any other loss.
counted_labels <- function(loss, target) {
  if (!is_tensor(target) || is_inexact(target) || is.null(ignored_label(loss))) {
    return(NULL)
  }
  if (is_builtin_loss(loss) && (loss$reduction != "mean" || isFALSE(loss$size_average))) {
    return(NULL)
  }
  labels <- target[is_counted(target, loss)]
  weight <- if (is_builtin_loss(loss)) stored(loss, "weight")
  as.numeric(if (is.null(weight)) length(labels) else sum(weight$double()$index_select(0, labels)))
}

# The classes are dim 1, or else the last dim if only that fits the labels.
predicted_labels <- function(output, labels) {
  squeezed <- function(sizes) sizes[sizes != 1]
  fits <- function(d) identical(squeezed(dim(output)[-d]), squeezed(dim(labels)))
  d <- Find(fits, c(2, output$ndim))
  if (is.null(d)) {
    abort_accuracy(output, labels)
  }
  torch$where(is.na(output)$any(d - 1), NaN, output$argmax(d - 1)$double())
}

abort_accuracy <- function(output, target) {
  shapes <- paste("an output of shape", shape_text(dim(output)), "with a target of shape", shape_text(dim(target)))
  abort("shape", "The accuracy cannot pair ", shapes, ".")
}

# Under a binary loss, or with one output, each output is a yes or no of its own. A NaN is never right.
accuracy_for <- function(loss) {
  logits <- is_loss(loss, "BCEWithLogitsLoss", "binary_cross_entropy_with_logits")
  binary <- logits || is_loss(loss, "BCELoss", "binary_cross_entropy")
  function(output, target, items) {
    if (binary || output$ndim < 2 || (output$size(1) == 1 && length(output) == length(target))) {
      if (length(output) != length(target)) {
        abort_accuracy(output, target)
      }
      right <- (output$flatten() > if (logits) 0 else 0.5) == (target$flatten() > 0.5) & !is.na(output$flatten())
    } else {
      target <- if (identical(dim(target), dim(output))) target$argmax(1) else target
      right <- predicted_labels(output, target)$flatten() == target$flatten()$double()
    }
    counted <- is_counted(target$flatten(), loss)
    c(sum = as.numeric(sum(right & counted)), weight = as.numeric(sum(counted)))
  }
}

mean_of_elements <- function(name) {
  function(output, target, items) weighted_part(nn_functional(name)(output, target), length(output))
}

mean_of_items <- function(metric) {
  force(metric)
  function(output, target, items) {
    value <- metric(output, target)
    if (length(value) != 1 || !(is_tensor(value) || is.numeric(value) || is.logical(value))) {
      abort("argument", "A metric must give one number for a batch.")
    }
    weighted_part(value, items)
  }
}

as_metrics <- function(metrics, loss) {
  known <- list(accuracy = accuracy_for(loss), mae = mean_of_elements("l1_loss"), mse = mean_of_elements("mse_loss"))
  metrics <- if (is.function(metrics)) list(metric = metrics) else as.list(metrics)
  names <- rlang::names2(metrics)
  for (i in seq_along(metrics)) {
    if (is.function(metrics[[i]])) {
      metrics[[i]] <- mean_of_items(metrics[[i]])
    } else {
      check_choice(metrics[[i]], names(known), "metrics")
      names[i] <- if (nzchar(names[i])) names[i] else metrics[[i]]
      metrics[[i]] <- known[[metrics[[i]]]]
    }
  }
  if (anyDuplicated(c("", "epoch", "loss", names)) > 0) {
    abort("argument", "Each metric needs a name of its own, as in `list(name = function(output, target) ...)`.")
  }
  stats::setNames(metrics, names)
}
