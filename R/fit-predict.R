# Running a module over data, for predict() and the functions that compress a model.

#' @include fit.R
NULL

# R's numbers take the dtype of the module's parameters, unless they are the indices of an embedding.
model_input <- function(x, model) {
  if (is_tensor(x)) {
    return(x)
  }
  if (is.complex(x)) {
    dtype <- torch$promote_types(parameter_dtype(model), torch$complex64)
    return(torch$as_tensor(x, dtype, first_parameter(model)$device))
  }
  is_table <- function(module) is_of_class(module, "Embedding")
  as_reals <- is.data.frame(x) || is.double(x) || (is.integer(x) && !any(vapply(model$modules(), is_table, NA)))
  torch$as_tensor(x, if (as_reals) parameter_dtype(model), first_parameter(model)$device)
}

# How many arguments the module cannot do without.
input_count <- function(model) {
  graph <- graph_of(model)
  if (is.null(graph)) max(1, argument_range(forward_formals(model))[1]) else length(placeholders(graph))
}

# The first `count` parts of a batch, as the model's arguments. Several that have the names of those go by name.
model_arguments <- function(model, parts, count) {
  if (count > 1 && !is.null(names(parts))) {
    graph <- graph_of(model)
    wanted <- if (is.null(graph)) names(forward_formals(model))[seq_len(count)] else placeholders(graph)
    if (length(wanted) > 1 && all(wanted %in% names(parts))) {
      return(unname(parts[wanted]))
    }
  }
  unname(utils::head(parts, count))
}

# The inputs in some data: their `positions`, the `batch_size`, and a function that gives those of a `batch`. If the
# model takes only one batch size, that is also given as `fixed`.
input_source <- function(model, data, batch_size) {
  needed <- input_count(model)
  if (is.atomic(data) || is.data.frame(data)) {
    data <- model_input(data, model)
  } else if (needed > 1 && rlang::is_bare_list(data) && length(data) > 1 && all(vapply(data, is_tensor, NA))) {
    data <- do.call(torch$utils$data$TensorDataset, data)
  }
  self <- state_of(if (inherits(data, "quadtorch_loader")) data else torch$utils$data$DataLoader(data, batch_size))
  if (length(self$dataset) == 0) {
    abort("argument", "There are no inputs.")
  }
  send <- batch_sender(model)
  batch <- function(positions) {
    parts <- send(load_batch(self, positions))
    if (is.list(parts)) model_arguments(model, parts, max(needed, length(parts) - 1)) else list(parts)
  }
  fixed <- fixed_batch(graph_of(model)$guards)
  list(positions = seq_len(length(self$dataset)), batch_size = fixed %||% self$batch_size, batch = batch, fixed = fixed)
}

input_batches <- function(source) {
  unname(split(source$positions, as.integer((seq_along(source$positions) - 1) %/% source$batch_size)))
}

# Calls f on the inputs of each batch, in the dataset's order.
for_each_input <- function(source, f) lapply(input_batches(source), function(positions) f(source$batch(positions)))

#' @rdname fit.quadtorch_module
#' @importFrom stats predict
#' @export
predict.quadtorch_module <- function(object, newdata, batch_size = 256, ...) {
  check_dots_empty(...)
  if (missing(newdata)) {
    abort("argument", "The argument `newdata` is missing.")
  }
  join <- function(outputs) {
    if (is.list(outputs[[1]])) lapply(do.call(Map, c(list(list), outputs)), join) else torch$cat(outputs)
  }
  source <- input_source(object, newdata, batch_size)
  run <- function(positions) {
    if (is.null(source$fixed)) {
      return(do.call(object, source$batch(positions)))
    }
    # A short batch is filled up with repeats, whose results are dropped.
    output <- do.call(object, source$batch(rep_len(positions, source$fixed)))
    map_leaves(output, function(x) first_results(x, length(positions), source$fixed))
  }
  evaluating(object, join(lapply(input_batches(source), run)))
}

# The results of the first inputs of a batch. A batch of one may have lost its dim to squeeze().
first_results <- function(x, count, batch_size) {
  if (isTRUE(dim(x)[1] == batch_size)) {
    return(x$narrow(0, 0, count))
  }
  if (!is_tensor(x) || batch_size > 1) {
    abort("shape", "The model takes batches of ", batch_size, ", and one of its outputs has no row for each input.")
  }
  x$unsqueeze(0)
}
