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

is_tensor_or_numbers <- function(x) is_tensor(x) || is.numeric(x) || is.complex(x) || is.logical(x)

is_inexact <- function(x) x$is_floating_point() || x$is_complex()

inexact_tensors <- function(x) Filter(is_inexact, tensors_in(x))

# A real view of any tensor: a complex one gains a last dim for its two parts.
real_view <- function(x) if (x$is_complex()) torch$view_as_real(x) else x

# The dtype of that precision for `x`, which stays complex if it is.
dtype_like <- function(x, precision) if (x$is_complex()) torch$promote_types(precision, torch$complex64) else precision

# All their real numbers, as one vector.
flatten_all <- function(tensors, dtype) {
  torch$cat(lapply(tensors, function(x) real_view(x$detach())$flatten()$to(dtype)))
}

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
