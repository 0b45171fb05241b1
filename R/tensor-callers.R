# R's own functions are written for R's vectors, so inside them `[`, `[<-` and c() follow R's rules, and not rTorch's.
# ?generics documents it.

# Who wrote the call of the method that asks: "R" itself, this "package", or the "user".
author_of_call <- function() {
  home <- topenv(parent.frame(2))
  if (identical(home, topenv())) {
    return("package")
  }
  if (!is_part_of_r(home)) {
    return("user")
  }
  # In `lapply(tensors, "[", 1)`, R only passes on a call of the user's.
  caller <- sys.function(sys.parent(2))
  if (any(vapply(list(lapply, vapply, mapply, Reduce, eapply, rapply), identical, NA, caller))) "user" else "R"
}

is_part_of_r <- function(home) isNamespace(home) && environmentName(home) %in% c("base", "stats", "utils", "Matrix")

# Whether the method that asks was called by this function.
is_called_by <- function(fun) identical(sys.function(sys.parent(2)), fun)

# R's own `[` turns each subscript into positions. A single one counts through the elements in column order.
r_subscripts <- function(x, quosures) {
  values <- lapply(quosures, function(quosure) {
    value <- if (is_empty_slot(quosure)) TRUE else rlang::eval_tidy(quosure)
    if (is_mask(value)) {
      as.logical(value)
    } else if (is_tensor(value)) {
      native("numpy", input = value)
    } else {
      value
    }
  })
  if (length(values) == x$ndim) {
    for (d in seq_along(values)) {
      values[[d]] <- r_positions(values[[d]], x$size(d - 1))
    }
    return(rlang::set_names(values, "numbers"))
  }
  if (length(values) != 1) {
    abort("index", "There are ", length(values), " indices for a tensor of shape ", shape_text(dim(x)), ".")
  }
  value <- values[[1]]
  is_pairs <- is.numeric(value) && is.matrix(value) && ncol(value) == x$ndim
  list(pairs = if (is_pairs) value else arrayInd(r_positions(value, length(x)), dim(x)))
}

r_positions <- function(value, size) {
  positions <- if (size > 0 || !isTRUE(value)) seq_len(size)[value] else integer()
  if (anyNA(positions)) {
    abort("index", "An index is NA or past the size ", size, ", and a tensor neither grows nor holds NA.")
  }
  positions
}

r_extract <- function(x, quosures, drop) {
  x <- if (x$ndim == 0) x$reshape(1) else x
  extract(x, r_subscripts(x, quosures), drop, plain_options)
}

# The result is a copy, which widens to hold the value. The value is recycled in column order.
r_replace <- function(x, quosures, value) {
  if (is.complex(value) || is_complex_tensor(value)) {
    x <- x$to(torch$promote_types(as_reals(x)$dtype, torch$complex64))
  }
  fits <- is_inexact(x) || torch$equal(quad(quad(value)$to(x$dtype)), quad(value))
  result <- if (fits) x$clone() else x$double()
  target <- if (x$ndim == 0) result$view(1) else result
  index <- r_subscripts(target, quosures)
  if (length(value) != 1) {
    shape <- dim(extract(target, index, TRUE, plain_options))
    value <- if (is_tensor(value)) value else torch$tensor(value, dtype = result$dtype)
    value <- rep(value, length.out = prod(shape))$reshape(rev(shape))$T
  }
  overwrite(target, index, value, plain_options)
  result
}

#' @export
c.quadtorch_tensor <- function(...) {
  parts <- list(...)
  is_numbers <- function(part) is_tensor_or_numbers(part) || is.null(part)
  if (author_of_call() == "R" && all(vapply(parts, is_numbers, NA))) {
    return(joined(parts[!rlang::names2(parts) %in% c("recursive", "use.names")]))
  }
  do.call(base::c, lapply(parts, function(part) if (is_tensor(part)) list(part) else part))
}

# All the elements of tensors and R values, as one vector.
joined <- function(parts) {
  torch$cat(lapply(native("operands", tensors = unname(Filter(Negate(is.null), parts))), as_column))
}
