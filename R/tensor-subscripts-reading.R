# Reading what stands in the brackets of `[` and `[<-`, where the direct path of src/bridge/subscripts.h declines.

# A list of subscripts for the C++ side, each named by its kind. `site` holds the typed call, and the number of the
# frame that it was typed in.
read_subscripts <- function(x, quosures, options, site) {
  if (!inherits(options, "torch_extract_opts")) {
    abort("argument", "`options` must come from torch_extract_opts().")
  }
  named <- nzchar(names(quosures))
  if (any(named)) {
    abort("unsupported", "There is no argument `", names(quosures)[named][1], "` for `[`.")
  }
  index <- list()
  for (quosure in quosures) {
    index <- c(index, read_subscript(quosure, options))
  }
  if (options$warn_negatives_pythonic && has_negative(index)) {
    warn_negative(site[[1]], site[[2]])
  }
  logical <- names(index) == "logical"
  if (length(index) == 1 && names(index) %in% c("logical", "numbers") && length(dim(index[[1]])) > 1) {
    return(array_subscript(x, index[[1]], options))
  }
  if (any(logical)) {
    index[logical] <- Map(which_positions, index[logical], subscript_sizes(x, index)[logical], options$one_based)
    names(index)[logical] <- "numbers"
  }
  index
}

# True for an argument that the caller was not given.
is_absent <- function(value) missing(value)

is_empty_slot <- function(quosure) {
  rlang::quo_is_missing(quosure) ||
    (rlang::quo_is_symbol(quosure) &&
      eval(as.call(list(is_absent, rlang::quo_get_expr(quosure))), rlang::quo_get_env(quosure)))
}

read_subscript <- function(quosure, options) {
  if (is_empty_slot(quosure)) {
    return(list(all = NULL))
  }
  expression <- rlang::quo_get_expr(quosure)
  env <- rlang::quo_get_env(quosure)
  parts <- range_parts(expression, env)
  if (!is.null(parts)) {
    return(range_subscript(lapply(parts, eval, env), options))
  }
  # One that the direct path has forced comes as its value.
  value <- if (identical(env, emptyenv())) expression else eval(expression, env)
  if (is.null(value)) {
    return(list(new = NULL))
  }
  if (inherits(value, "quadtorch_all_dims")) {
    return(list(rest = NULL))
  }
  if (!is_tensor(value)) {
    return(vector_subscript(value, options))
  }
  warn_tensor_index(options)
  list(tensor = value)
}

warn_tensor_index <- function(options) {
  if (options$warn_tensors_passed_asis) {
    warn_once("tensor_index", "A tensor used as an index counts from 0.")
  }
}

# The start, stop and step of `a:b`, `a:b:c`, or a Python slice in backticks such as `::2`.
range_parts <- function(expression, env) {
  is_range <- function(x) is.call(x) && identical(x[[1]], quote(`:`))
  if (is_range(expression)) {
    start <- expression[[2]]
    return(c(if (is_range(start)) as.list(start)[-1] else list(start), as.list(expression)[3]))
  }
  if (!is.name(expression)) {
    return(NULL)
  }
  text <- as.character(expression)
  if (!grepl(":", text, fixed = TRUE) || exists(text, env)) {
    return(NULL)
  }
  lapply(strsplit(paste0(text, " "), ":", fixed = TRUE)[[1]], function(part) if (nzchar(trimws(part))) str2lang(part))
}

range_subscript <- function(parts, options) {
  if (length(parts) > 3) {
    abort("index", "A range is `start:stop` or `start:stop:step`.")
  }
  ends <- c(if (is.numeric(parts[[1]])) parts[[1]], if (is.numeric(parts[[2]])) parts[[2]])
  if (anyNA(parts) || anyNA(ends)) {
    abort("index", "An end of the range is NA.")
  }
  if (options$one_based && length(parts) == 2 && sum(ends < 0) == 2 && ends[1] > ends[2]) {
    abort_negatives()
  }
  if (is_tensor(parts[[1]]) || is_tensor(parts[[2]])) {
    warn_tensor_index(options)
  }
  list(range = parts[1:3])
}

vector_subscript <- function(value, options) {
  if (!is.numeric(value) && !is.logical(value)) {
    abort(
      "index",
      "Cannot index a tensor by ",
      if (is.factor(value)) "a factor" else paste("an object of type", typeof(value)),
      "."
    )
  }
  if (anyNA(value)) {
    abort("index", "The index is NA", if (length(value) > 1) paste(" at position", which(is.na(value))[1]), ".")
  }
  if (is.logical(value)) {
    return(list(logical = value))
  }
  if (length(value) > 1 && options$one_based && any(value < 0)) {
    abort_negatives()
  }
  list(numbers = value)
}

abort_negatives <- function() {
  abort(
    "index",
    "Several negative numbers do not leave out positions of a tensor. ",
    "Type the positions to keep, as in `x[setdiff(seq_len(n), c(1, 2))]`, or a logical vector."
  )
}

# The step of a range may be negative, and so may a tensor.
has_negative <- function(index) {
  for (value in index) {
    for (part in if (is.list(value)) value[1:2] else list(value)) {
      if (is.numeric(part) && any(part < 0)) {
        return(TRUE)
      }
    }
  }
  FALSE
}

# An expression is known by its text and by the function that it stands in. That function's body is kept, so that no
# other can take its address.
warn_negative <- function(call, frame) {
  code <- if (frame > 0) body(sys.function(frame))
  typed <- Filter(Negate(is.object), as.list(call))
  key <- paste0("negative_index", rlang::hash(list(typed, rlang::obj_address(code))))
  if (is.null(warned[[key]])) {
    warned[[key]] <- list(code)
    warn(
      "negative_index",
      "A negative index counts from the end, as in Python. It does not leave a position out, as in R. ",
      "If you mean the end, add `style = \"R\"`. Each expression gives this warning once."
    )
  }
}

# One R array as the only subscript picks single elements.
array_subscript <- function(x, value, options) {
  if (is.logical(value) && identical(dim(value), dim(x))) {
    return(list(pairs = which(value, arr.ind = TRUE) - !options$one_based))
  }
  if (is.logical(value) || !is.matrix(value) || ncol(value) != x$ndim) {
    abort(
      "index",
      "An array of shape ",
      shape_text(dim(value)),
      " cannot index a tensor of shape ",
      shape_text(dim(x)),
      ". It must be logical and of that shape, or have a column for each dimension."
    )
  }
  list(pairs = value)
}

is_mask <- function(value) is_tensor(value) && unclass(value$dtype) %in% c("bool", "uint8")

# The size of the dimension that each subscript starts at. NA past the last.
subscript_sizes <- function(x, index) {
  taken <- vapply(index, function(value) if (is_mask(value)) value$ndim else 1L, 1L)
  taken[names(index) %in% c("new", "rest")] <- 0L
  taken[names(index) == "rest"] <- max(0L, x$ndim - sum(taken))
  dim(x)[cumsum(taken) - taken + 1]
}

# A logical vector is recycled, as in R.
which_positions <- function(flags, size, one_based) {
  if (is.na(size)) {
    size <- length(flags)
  }
  if (length(flags) > size) {
    abort("index", "The logical index has length ", length(flags), ", and its dimension has size ", size, ".")
  }
  array(which(rep_len(c(flags, if (length(flags) == 0) FALSE), size)) - !one_based)
}
