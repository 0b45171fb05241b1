#' rTorch's iteration helpers
#'
#' These work on [datasets and loaders][datasets], and hand Python objects to the reticulate package. In Python, a
#' dataset or a loader is a sequence, whose tensors are NumPy arrays.
#' @param it,x A dataset or a loader. `iter_next()` goes through it once, and then starts again. The others also take
#'   a list such as `model$parameters()`, a container of modules, or a tensor, whose items are along its first dim.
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
  it <- as_items(it)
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
  names(results) <- names(cursor$source$items)
  plain <- vapply(results, function(x) is.atomic(x) && length(x) == 1 && !is.object(x), NA)
  invisible(if (simplify && length(plain) > 0 && all(plain)) unlist(results) else results)
}

#' @rdname iterate
#' @export
iter_next <- function(it, completed = NULL) {
  if (rlang::is_bare_list(it)) {
    abort(
      "argument",
      "A list keeps no place for iter_next(). Type `x[[1]]` for its first item, or `iterate(x)` for all."
    )
  }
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
  } else if (has_items(x) || is_module(x) || rlang::is_bare_list(x)) {
    length(x)
  } else {
    from_reticulate("py_len", x)(x, ...)
  }
}

#' @rdname iterate
#' @export
py_get_item <- function(x, key, ...) {
  x <- as_items(x)
  if (!has_items(x)) {
    return(from_reticulate("py_get_item", x)(x, key, ...))
  }
  check_dots_empty(...)
  if (inherits(x, "quadtorch_dataset")) {
    return(item_at(state_of(x), key, 0))
  }
  check_count(key, 0, length(x) - 1)
  item_reader(x)(key)
}

# A function that gives each item, or each batch of one epoch, counted from 0.
item_reader <- function(x) {
  self <- state_of(x)
  if (inherits(x, "quadtorch_dataset")) {
    return(function(index) item_at(self, index, 0))
  }
  order <- start_epoch(self)
  finish_epoch(self)
  function(index) load_batch(self, batch_positions(self, order, index + 1))
}

python_sequence <- "
class Items:
    def __init__(self, count, reader):
        self._indices, self._reader = range(count), reader

    def __len__(self):
        return len(self._indices)

    def __getitem__(self, key):
        chosen, read = self._indices[key], self._reader()
        return list(map(read, chosen)) if isinstance(key, slice) else read(chosen)

    def __iter__(self):
        return map(self._reader(), self._indices)
"

#' @rawNamespace S3method(reticulate::r_to_py, quadtorch_dataset, to_python_sequence)
#' @rawNamespace S3method(reticulate::r_to_py, quadtorch_loader, to_python_sequence)
to_python_sequence <- function(x, convert = FALSE) {
  reader <- function() {
    read <- item_reader(x)
    function(index) read(py_to_r(index))
  }
  class <- reticulate::py_run_string(python_sequence, local = TRUE, convert = FALSE)$Items
  reticulate::r_to_py(class(length(x), reader), convert = convert)
}

#' @rawNamespace S3method(reticulate::r_to_py, quadtorch_batch, to_python_batch)
to_python_batch <- function(x, convert = FALSE) reticulate::r_to_py(loaded(x), convert = convert)

# What is a sequence in Python, as a dataset.
as_items <- function(x) {
  if (is_container(x) || inherits(x, c("quadtorch_batch", "quadtorch_parts"))) {
    x <- unclass(as.list(x))
  }
  if (rlang::is_bare_list(x) || is_tensor(x)) as_dataset(x) else x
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
  is_loader <- source$kind == "DataLoader"
  cursor$plan <- cursor$plan %||% if (is_loader) batches_in(source, start_epoch(source)) else seq_len(source$size)
  cursor$done <- (cursor$done %||% 0) + 1
  # The items run out in the first batch that they cannot fill.
  if (is_loader && cursor$done == length(source$dataset) %/% source$batch_size + 1) {
    finish_epoch(source)
  }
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
