#' rTorch's iteration helpers
#'
#' These work on [datasets and loaders][datasets], and hand Python objects to the reticulate package.
#' @param it,x A dataset or a loader. `iter_next()` goes through it once, and then starts again.
#' @param f A function to call on each item or batch.
#' @param simplify Whether single R values are joined into a vector.
#' @param completed What to return at the end.
#' @param key A position, counted from 0.
#' @param ... Passed to reticulate.
#' @return `iterate()` gives a list of the results of `f`, invisibly. `iter_next()` gives the next item or batch,
#'   `py_len()` their number, and `py_get_item()` one item.
#' @examples
#' dataset <- torch$utils$data$TensorDataset(torch$arange(4))
#' py_len(dataset)
#' py_get_item(dataset, 0)
#' iter_next(torch$utils$data$DataLoader(dataset, batch_size = 2))
#' @name iterate
#' @include data.R
#' @export
iterate <- function(it, f = base::identity, simplify = TRUE, ...) {
  if (!is_iterable(it)) {
    return(from_reticulate("iterate", it)(it, f, simplify, ...))
  }
  check_dots_empty(...)
  check_function(f)
  check_flag(simplify)
  cursor <- if (inherits(it, "quadtorch_iterator")) state_of(it) else list2env(list(source = state_of(it)))
  results <- list()
  while (advance(cursor)) {
    results[length(results) + 1] <- list(f(current_item(cursor)))
  }
  plain <- vapply(results, function(x) is.atomic(x) && length(x) == 1 && !is.object(x), NA)
  invisible(if (simplify && length(plain) > 0 && all(plain)) unlist(results) else results)
}

#' @rdname iterate
#' @export
iter_next <- function(it, completed = NULL) {
  if (!is_iterable(it)) {
    return(from_reticulate("iter_next", it)(it, completed))
  }
  self <- state_of(it)
  cursor <- if (inherits(it, "quadtorch_iterator")) {
    self
  } else {
    (self$cursor <- self$cursor %||% list2env(list(source = self), parent = emptyenv()))
  }
  if (advance(cursor)) {
    return(current_item(cursor))
  }
  self$cursor <- NULL
  completed
}

#' @rdname iterate
#' @export
py_len <- function(x, ...) {
  if (is_tensor(x)) {
    x$size(0)
  } else if (has_items(x) || is_module(x)) {
    length(x)
  } else {
    from_reticulate("py_len", x)(x, ...)
  }
}

#' @rdname iterate
#' @export
py_get_item <- function(x, key, ...) {
  if (!has_items(x)) {
    return(from_reticulate("py_get_item", x)(x, key, ...))
  }
  check_dots_empty(...)
  self <- state_of(x)
  if (inherits(x, "quadtorch_dataset")) {
    item_at(self, key, 0)
  } else {
    load_batch(self, plan_epoch(self)[[check_count(key, 0, length(x) - 1) + 1]])
  }
}

has_items <- function(x) inherits(x, c("quadtorch_dataset", "quadtorch_loader"))
is_iterable <- function(x) has_items(x) || inherits(x, "quadtorch_iterator")

from_reticulate <- function(name, object) {
  if (!inherits(object, "python.builtin.object")) {
    abort(
      "argument",
      name,
      "() takes a dataset, a loader or a Python object, not an object of class ",
      class(object)[1],
      "."
    )
  }
  getExportedValue("reticulate", name)
}

# A cursor has the state of its `source`, and then the `plan` of an epoch and how many of it are `done`.
advance <- function(cursor) {
  source <- cursor$source
  cursor$plan <- cursor$plan %||% if (source$kind == "DataLoader") plan_epoch(source) else seq_len(source$size)
  cursor$done <- (cursor$done %||% 0) + 1
  cursor$done <= length(cursor$plan)
}

current_item <- function(cursor) {
  if (is.list(cursor$plan)) {
    load_batch(cursor$source, cursor$plan[[cursor$done]])
  } else {
    item_at(cursor$source, cursor$done, 1)
  }
}

object_kind("Iterator", methods = list("__next__" = function(self) if (advance(self)) current_item(self)))
