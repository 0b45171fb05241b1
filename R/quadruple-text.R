#' Quadruples as text
#'
#' A [quadruple()] is laid out by R's rules for a double, and shows up to 33 significant digits. Inside [in_quad()],
#' numbers print as doubles do, with 7 digits unless you ask for more.
#'
#' `as.character()` gives the shortest text that reads back as the same bits, which can take 36 digits. So `paste()`,
#' `toString()`, and `write.csv()` of a data frame lose nothing. To write a matrix, make it a data frame first.
#'
#' The elements of a vector share one number of decimals. Where that is more than a large element holds, its places
#' past the 33rd digit, or past `digits` if that is more, are left blank. A shorter decimal is filled with zeros.
#'
#' A complex number prints as in R. Before R 4.4, that rounds both parts at the last digit of the larger one.
#' `as.character()` gives each part in full.
#'
#' @section Inside `in_quad()`:
#' - `print()` and `format()` take `digits` up to 50. `sprintf()` and `formatC()` give as many digits as their format
#'   asks for, and `cat()` as many as `getOption("digits")`.
#' - `as.character()`, `paste()`, `write.table()`, and the labels of `factor()` and `table()` have at most 33 digits.
#'   A number that is just what a double means has base R's text.
#' - `as.numeric()`, `scan()`, `type.convert()`, `read.table()` and `read.csv()` keep every digit of the text.
#' - `dput()`, and a `deparse()` that you type, write a number that no double stands for as a call to `quadruple()`.
#' - `str()`, the `%a` of `sprintf()`, and the text of calls show the nearest doubles.
#'
#' @param x,object A `quadruple` vector, matrix or array.
#' @param digits The most significant digits to show, from 1 to 50. `NULL` means 33. With 36, different numbers always
#'   look different. `summary()` rounds its result to `digits`, if you give it.
#' @param trim,nsmall As for [format()].
#' @param digits.d The significant digits that `str()` shows.
#' @param ... Further arguments of the method for doubles, such as `scientific`, `big.mark` or `max`.
#' @return `format()` and `as.character()` give text. `print()` gives `x`, invisibly. `summary()` gives the quartiles
#'   and the mean as a `quadruple`, or a table of text for a matrix.
#' @examples
#' x <- quadruple(c(third = "1/3", tenth = "0.1"))
#' x
#' format(x, digits = 20, scientific = TRUE)
#' as.character(x)
#' in_quad(cat(sprintf("%.30f", sqrt(2)), "\n"))
#' @name quadruple-text
NULL

most_digits <- 50L
most_base_digits <- 22L

# Base R checks `digits` for us, but for the values between its limit and ours.
base_digits <- function(digits) {
  if (is.numeric(digits) && isTRUE(digits > most_base_digits & digits <= most_digits)) most_base_digits else digits
}

# format.default() for bare quads. Base R checks the arguments on the nearest doubles, and gives the attributes.
# nolint start: object_name_linter.
format_quads <- function(
  x,
  trim = FALSE,
  digits = NULL,
  nsmall = 0L,
  justify = "left",
  width = NULL,
  na.encode = TRUE,
  scientific = NA,
  big.mark = "",
  big.interval = 3L,
  small.mark = "",
  small.interval = 5L,
  decimal.mark = getOption("OutDec"),
  zero.print = NULL,
  drop0trailing = FALSE,
  ...
) {
  # nolint end
  doubles <- nearest_doubles(x)
  result <- format.default(doubles, trim, base_digits(digits), nsmall, justify, width, na.encode, scientific)
  if (is.logical(scientific)) {
    # The penalty must outweigh the width of any quad in fixed notation.
    scientific <- if (is.na(scientific)) {
      getOption("scipen", 0)
    } else if (scientific) {
      -Inf
    } else {
      Inf
    }
  }
  text <- number_text(x, max(as.integer(digits %||% getOption("digits")), 1), nsmall, scientific, trim = trim)
  text[is.na(text)] <- "NA"
  result[] <- prettyNum(
    with_decimal_mark(right_aligned(text, max(if (!trim) nchar(text), width, 0)), decimal.mark),
    big.mark = big.mark,
    big.interval = big.interval,
    small.mark = small.mark,
    small.interval = small.interval,
    decimal.mark = decimal.mark,
    zero.print = zero.print,
    drop0trailing = drop0trailing,
    is.cmplx = is.complex(x),
    preserve.width = if (trim) "individual" else "common"
  )
  result
}

# The positions that print() shows under the limit `max`, in the groups that share a format: a whole vector, or each
# column of an array.
printed_groups <- function(x, max) {
  shape <- dim(x)
  if (length(shape) < 2) {
    return(list(seq_len(if (length(x) > max + 1) max else length(x))))
  }
  rows <- min(shape[1], max %/% shape[2] + 1)
  slices <- min(prod(shape[-(1:2)]), max %/% (shape[1] * shape[2]) + 1)
  columns <- outer(seq_len(min(shape[2], max + 1)), (seq_len(slices) - 1) * shape[2], `+`)
  lapply(columns, function(column) (column - 1) * shape[1] + seq_len(rows))
}

# print.default() for bare quads: base R lays out their text.
print_quads <- function(x, digits, quote, na.print = NULL, print.gap = NULL, right, max = NULL, ...) {
  print_nothing <- function(...) utils::capture.output(print.default(numeric(), ...))
  print_nothing(digits = base_digits(digits), na.print = na.print, max = max)
  if (length(x) == 0) {
    return(print.default(nearest_doubles(x), print.gap = print.gap, max = max, ...))
  }
  text <- character(length(x))
  for (group in printed_groups(x, max %||% getOption("max.print", 99999L))) {
    text[group] <- number_text(gather(x, group), max(as.integer(digits), 1), trim = FALSE)
  }
  text <- replace(with_decimal_mark(text), is.na(text), na.print %||% "NA")
  layout <- names(attributes(x)) %in% c("names", "dim", "dimnames")
  attributes(text) <- attributes(x)[layout]
  if (length(dim(x)) > 1 && is.null(colnames(text))) {
    # Over text, R would put its own labels on the left.
    colnames(text) <- paste0("[,", seq_len(ncol(text)), "]")
  }
  print.default(text, quote = FALSE, print.gap = print.gap, right = TRUE, max = max, ...)
  for (name in setdiff(names(attributes(x))[!layout], "comment")) {
    cat("attr(,\"", name, "\")\n", sep = "")
    print(printable(attr(x, name, exact = TRUE), list(digits = digits)))
  }
}

#' @rdname quadruple-text
#' @export
print.quadruple <- function(x, digits = NULL, ...) {
  if (length(x) == 0 && is.null(dim(x))) {
    cat("quadruple(0)\n")
  } else {
    as_typed(print_quads(quads_of(x), digits %||% quad_digits, ...), typed_call(sys.nframe()))
  }
  invisible(x)
}

quads_of <- function(x) bare_quads(with_class(x, NULL))

#' @rdname quadruple-text
#' @export
format.quadruple <- function(x, trim = FALSE, digits = NULL, nsmall = 0L, ...) {
  as_typed(format_quads(quads_of(x), trim, digits %||% quad_digits, nsmall, ...), typed_call(sys.nframe()))
}

#' @rdname quadruple-text
#' @export
as.character.quadruple <- function(x, ...) {
  text <- quad_text(quads_of(x), "shortest")
  text <- sub("^-0($|[-+])", "0\\1", text)
  # write.table() leaves the decimal mark of a classed column to this method, and has no way to pass it.
  writing <- Position(function(frame) identical(sys.function(frame), utils::write.table), seq_len(sys.nframe()))
  if (is.na(writing)) text else with_decimal_mark(text, sys.frame(writing)$dec)
}

#' @rdname quadruple-text
#' @importFrom utils str
#' @export
str.quadruple <- function(object, digits.d = getOption("str")$digits.d %||% 3, ...) {
  quads <- quads_of(object)
  leading_text <- function(leading, ...) {
    format_quads(gather(quads, seq_along(leading)), trim = TRUE, digits = digits.d, drop0trailing = TRUE)
  }
  options <- utils::modifyList(list(...), list(formatNum = leading_text, digits.d = base_digits(digits.d)))
  lines <- utils::capture.output(do.call(str, c(list(nearest_doubles(quads)), options)))
  lines[1] <- sub("^( Named)? (num|cplx)", "\\1 quadruple", lines[1])
  writeLines(lines)
}

#' @rdname quadruple-text
#' @export
summary.quadruple <- function(object, ..., digits) {
  if (is.complex(object)) {
    return(summary(doubled(object), ...))
  }
  if (is.matrix(object)) {
    frame <- as.data.frame(object)
    return(if (missing(digits)) summary(frame, ...) else summary(frame, ..., digits = digits))
  }
  result <- as_quadruple(run_as_method(summary.default, list(object, ...), typed_call(sys.nframe())))
  # A data frame's summary, which is known by `maxsum`, asks for 12 digits however many it goes on to show.
  if (!missing(digits) && !"maxsum" %in% ...names()) {
    result[1:6] <- signif(result[1:6], digits)
  }
  structure(result, class = c("summary_quadruple", "quadruple"))
}

#' @export
format.summary_quadruple <- function(x, ...) {
  counted <- seq_along(x) %in% grep("^NA", names(x))
  class(x) <- "quadruple"
  c(format(x[!counted], ...), format(x[counted]))
}

#' @export
print.summary_quadruple <- function(x, digits = NULL, ...) {
  print(format(x, digits = digits), quote = FALSE, ...)
  invisible(x)
}
