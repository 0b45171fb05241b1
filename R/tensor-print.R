#' Printing, and tensors as text
#'
#' `print()` gives PyTorch's text, summarised when the tensor is large. `message()`, `warning()` and
#' `stop()` show the same text. `as.character()` and `format()` give one string for each element: the
#' shortest that reads back to the same bits.
#'
#' A complex number prints with PyTorch's `j`, and its string has R's `i`. Either is read back exactly by
#' `torch$tensor()` with a complex dtype.
#' @param x A tensor.
#' @param digits How many significant digits to show. `NULL` is PyTorch's 4 decimals for `print()`, and all
#'   that are needed for `format()`.
#' @param ... Must be empty.
#' @param justify,na.encode A data frame passes these for its columns of text. As in base R, numbers do not use them.
#' @return `print()` returns `x` invisibly. The others return strings shaped like `x`.
#' @examples
#' third <- quad(1) / 3
#' third
#' print(third, digits = 34)
#' as.character(third)
#' format(torch$tensor("0.1+0.2i", torch$complex256) / 3)
#' @name printing
#' @export
print.quadtorch_tensor <- function(x, digits = NULL, ...) {
  check_dots_empty(...)
  cat(native("print", x = x, digits = digits), "\n", sep = "")
  invisible(x)
}

#' @rdname printing
#' @export
format.quadtorch_tensor <- function(x, digits = NULL, ..., justify = "left", na.encode = TRUE) {
  check_dots_empty(...)
  native("format", x = x, digits = digits)
}

#' @rdname printing
#' @export
as.character.quadtorch_tensor <- function(x, ...) {
  if (is_called_by(sprintf)) {
    check_one_for_sprintf(x)
  }
  # factor() matches values by their text, and the two zeros are one value.
  if (is_called_by(factor) && is_inexact(x)) {
    x <- x + 0
  }
  if (is_building_message()) native("print", x = x, digits = NULL) else format(x)
}

# message() and its kin reach as.character() through lapply() inside .makeMessage().
is_building_message <- function() {
  parents <- sys.parents()
  caller <- parents[sys.parent()]
  caller > 0 && parents[caller] > 0 && identical(sys.function(parents[caller]), .makeMessage)
}

#' @export
str.quadtorch_tensor <- function(object, ...) {
  shown <- min(length(object), 5)
  places <- arrayInd(seq_len(shown), c(dim(object), 1))[, seq_len(object$ndim), drop = FALSE]
  first <- if (object$ndim == 0) object else object$detach()[places, style = "R"]
  cat(" ", unclass(object$dtype), " tensor ", shape_text(dim(object)), " ", sep = "")
  cat(format(first, digits = 4), if (length(object) > shown) "...", "\n")
  invisible()
}
