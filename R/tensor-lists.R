# Tensors that come in lists: inputs, outputs, batches and parameters.

# Applies f to a value, or to each value at any depth of plain lists.
map_leaves <- function(x, f) if (rlang::is_bare_list(x)) lapply(x, map_leaves, f) else f(x)

tensors_in <- function(x) {
  if (is_tensor(x)) {
    list(x)
  } else if (is.list(x) && !inherits(x, "quadtorch_object")) {
    do.call(c, lapply(unname(unclass(x)), tensors_in))
  }
}

floating_tensors <- function(x) Filter(function(tensor) tensor$is_floating_point(), tensors_in(x))

flatten_all <- function(tensors, dtype) torch$cat(lapply(tensors, function(x) x$detach()$flatten()$to(dtype)))

# Modules and tensors are the same if they are the same R object.
without_repeats <- function(items) {
  items[!duplicated(vapply(items, function(x) if (is_module(x)) module_address(x) else rlang::obj_address(x), ""))]
}

as_tensor_list <- function(tensors, name = deparse1(substitute(tensors))) {
  if (is_tensor(tensors)) {
    return(list(tensors))
  }
  if (!is.list(tensors) || !all(vapply(tensors, is_tensor, NA))) {
    abort("argument", "`", name, "` must be a list of tensors, such as `model$parameters()`.")
  }
  unname(unclass(tensors))
}

gradients_of <- function(parameters) Filter(Negate(is.null), lapply(without_repeats(parameters), function(x) x$grad))
