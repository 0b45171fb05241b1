# Checks on arguments. Most return the value.

check_dots_empty <- function(...) {
  if (...length() > 0) {
    abort_extra_argument(c(...names(), "")[1])
  }
}

abort_extra_argument <- function(name) {
  if (!nzchar(name)) {
    abort("argument", "There are more arguments than this function takes.")
  }
  abort("unsupported", "There is no argument `", name, "` in quadtorch.")
}

# Those of these formals that the call in `frame` gave a value.
given_formals <- function(names, frame) {
  Filter(function(name) !eval(as.call(list(missing, as.name(name))), frame), as.character(names))
}

check_flag <- function(value, name = deparse1(substitute(value))) {
  if (!rlang::is_bool(value)) {
    abort("argument", "`", name, "` must be TRUE or FALSE.")
  }
  value
}

check_choice <- function(value, choices, name) {
  if (!rlang::is_string(value, choices)) {
    abort("argument", "`", name, "` must be ", paste0("\"", choices, "\"", collapse = " or "), ".")
  }
}

check_string <- function(value, name = deparse1(substitute(value))) {
  if (!rlang::is_string(value)) {
    abort("argument", "`", name, "` must be a string.")
  }
  value
}

# is.numeric() keeps out factors.
is_whole_number <- function(x) is.numeric(x) && rlang::is_scalar_integerish(x, finite = TRUE)

check_count <- function(value, lowest, highest = .Machine$integer.max, name = deparse1(substitute(value))) {
  if (!is_whole_number(value) || value < lowest || value > highest) {
    range <- if (is.finite(highest)) paste("from", lowest, "to", highest) else paste("of at least", lowest)
    abort("argument", "`", name, "` must be a whole number ", range, ".")
  }
  value
}

is_single_number <- function(x) (is.numeric(x) || is_tensor(x)) && length(x) == 1 && isTRUE(is.finite(x))

check_number <- function(value, name = deparse1(substitute(value))) {
  if (!is_single_number(value)) {
    abort("argument", "`", name, "` must be one finite number.")
  }
  value
}

check_nonnegative <- function(value, name = deparse1(substitute(value))) {
  if (!is_single_number(value) || value < 0) {
    abort("argument", "`", name, "` must be a number, zero or more.")
  }
  value
}

check_function <- function(value, name = deparse1(substitute(value))) {
  if (missing(value) || !is.function(value)) {
    abort("argument", "`", name, "` must be a function.")
  }
  value
}

check_class <- function(value, class, words, name = deparse1(substitute(value))) {
  if (missing(value) || !inherits(value, class)) {
    abort("argument", "`", name, "` must be ", words, ".")
  }
  value
}

# Whole numbers as integers, for printing. With `count`, one number stands for that many.
whole <- function(value, lowest = 0, count = NULL, name = deparse1(substitute(value))) {
  force(name)
  numbers <- if (rlang::is_bare_list(value)) unlist(value) else value
  fits <- is.numeric(numbers) && rlang::is_integerish(numbers, finite = TRUE)
  if (!fits || any(numbers < lowest | numbers > .Machine$integer.max)) {
    abort("argument", "`", name, "` must be whole, from ", lowest, " to ", .Machine$integer.max, ".")
  }
  if (!is.null(count) && !length(numbers) %in% c(1, count)) {
    abort(
      "argument",
      "`",
      name,
      "` must be one number",
      if (count > 1) paste(" or", count),
      ", and has ",
      length(numbers),
      "."
    )
  }
  rep_len(as.integer(numbers), count %||% length(numbers))
}

# The positions that `[i]` picks, as in R, but with none out of range.
picked_positions <- function(i, count, names = NULL, what = "list") {
  fits <- (is.logical(i) || is.character(i) || is.numeric(i)) &&
    !anyNA(i) &&
    !(is.numeric(i) && any(i < 0) && any(i > 0))
  positions <- if (fits) unname(stats::setNames(seq_len(count), names)[i]) else NA
  if (anyNA(positions)) {
    abort("index", "The ", what, " has ", count, " items, which count from 1, and no items ", value_text(i), ".")
  }
  positions
}

# A bad index or name, for a message.
value_text <- function(x) if (is.atomic(x) && !is.object(x)) toString(x, 60) else paste0("<", class(x)[1], ">")

# The name that a dtype, a device or a policy holds. Anything else is left for a check to refuse.
plain_name <- function(x) if (is.character(x)) unclass(x) else x
