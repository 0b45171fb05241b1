# The members of the small values that ops return: dtypes, sizes, graph nodes and results with named parts.

member_of <- function(members, name, prefix) {
  if (!name %in% names(members)) {
    abort_unknown_name(prefix, name, names(members))
  }
  members[[name]]
}

#' @export
`$.quadtorch_dtype` <- function(x, name) {
  empty <- torch$zeros(0, dtype = x)
  signed <- !unclass(x) %in% c("bool", "uint8")
  members <- list(
    is_floating_point = empty$is_floating_point(),
    is_complex = empty$is_complex(),
    is_signed = signed,
    itemsize = empty$element_size()
  )
  member_of(members, name, "dtype$")
}

#' @export
`$.quadtorch_size` <- function(x, name) member_of(list(numel = function() prod(unclass(x))), name, "size$")

#' @export
`$.quadtorch_grad_fn` <- function(x, name) member_of(list(name = function() unclass(x)), name, "grad_fn$")

#' @export
format.quadtorch_size <- function(x, ...) {
  paste0("torch.Size([", paste(format(unclass(x), scientific = FALSE, trim = TRUE), collapse = ", "), "])")
}

#' @export
print.quadtorch_size <- function(x, ...) print_line(x)

# Python must see a sequence, and reticulate would make a number of a vector of length 1.
#' @rawNamespace S3method(reticulate::r_to_py, quadtorch_size, to_python_sizes)
to_python_sizes <- function(x, convert = FALSE) reticulate::r_to_py(as.list(unclass(x)), convert = convert)

# Sums and comparisons of sizes are plain numbers.
#' @export
Ops.quadtorch_size <- function(e1, e2) {
  plain <- function(x) if (inherits(x, "quadtorch_size")) unclass(x) else x
  if (missing(e2)) get(.Generic)(plain(e1)) else get(.Generic)(plain(e1), plain(e2))
}

# rTorch scripts reach a named part as `r[1L]`, counting from 0.
#' @export
`[.quadtorch_parts` <- function(x, i) {
  if (missing(i)) {
    return(unclass(x))
  }
  if (!is.numeric(i) || length(i) != 1) {
    return(unclass(x)[picked_positions(i, length(x), names(x), "result")])
  }
  if (!i %in% (seq_along(x) - 1)) {
    abort("index", "`[", i, "]` counts from 0, and the result has ", length(x), " parts.")
  }
  warn_once("parts", "`r[", i, "]` counts from 0, as in rTorch. Write `r$", names(x)[i + 1], "` instead.")
  x[[i + 1]]
}

#' @export
`$.quadtorch_parts` <- function(x, name) {
  if (!name %in% names(x)) {
    abort("name", "The result has no `", name, "`. Its parts are: ", toString(names(x)), ".")
  }
  x[[name]]
}

#' @export
print.quadtorch_parts <- function(x, ...) {
  print(unclass(x), ...)
  invisible(x)
}
