# Running a module over data, for predict() and the functions that compress a model.

#' @include fit.R
NULL

# R's numbers take the dtype of the module's parameters, unless they are the indices of an embedding.
model_input <- function(x, model) {
  if (is_tensor(x)) {
    return(x)
  }
  is_table <- function(module) environment(module)$class == "Embedding"
  as_reals <- is.data.frame(x) || is.double(x) || (is.integer(x) && !any(vapply(model$modules(), is_table, NA)))
  torch$as_tensor(x, if (as_reals) parameter_dtype(model), first_parameter(model)$device)
}

# How many arguments the module cannot do without.
input_count <- function(model) {
  state <- environment(model)
  formals <- formals(state$methods$forward %||% identity)
  if (!is.null(state$graph)) {
    length(placeholders(state$graph))
  } else {
    max(1, sum(vapply(formals[names(formals) != "..."], rlang::is_missing, NA)))
  }
}

# Calls f on the inputs of each batch, in the dataset's order, as far as `count` items.
for_each_input <- function(model, data, batch_size, f, count = Inf) {
  if (is.atomic(data) || is.data.frame(data)) {
    data <- model_input(data, model)
  }
  loader <- if (inherits(data, "quadtorch_loader")) data else torch$utils$data$DataLoader(data, batch_size)
  self <- state_of(loader)
  positions <- seq_len(min(count, length(self$dataset)))
  if (length(positions) == 0) {
    abort("argument", "There are no inputs.")
  }
  send <- batch_sender(model)
  needed <- input_count(model)
  lapply(unname(split(positions, (positions - 1) %/% self$batch_size)), function(chosen) {
    batch <- send(load_batch(self, chosen))
    f(if (is.list(batch)) unname(utils::head(batch, max(needed, length(batch) - 1))) else list(batch))
  })
}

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
  evaluating(object, join(for_each_input(object, newdata, batch_size, function(inputs) do.call(object, inputs))))
}
