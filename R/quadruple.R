#' R vectors with 34 digits
#'
#' `quadruple()` makes a vector, matrix or array that follows R's rules, and holds IEEE binary128 numbers. They have 34
#' digits and reach 1e4932. It recycles, takes every kind of subscript, keeps names, tells `NA` from `NaN`, is copied
#' when it is changed, and lives in data frames. `saveRDS()` and parallel workers keep every bit.
#'
#' @section A double means what was typed:
#' Wherever a double meets a `quadruple`, it stands for the decimal of at most 12 digits that reads as it, so `0.1` is a
#' tenth. Any other double, and any power of two, stands for the binary number that it is. About 1 computed double in
#' 15,000 looks typed by chance, and moves by less than its own rounding. Give longer numbers, and those past the range
#' of a double, as text.
#'
#' @section Complex numbers:
#' A `quadruple` may be complex, with 34 digits in each part. Make one from a complex vector, from text such as
#' `"0.1-2e-3i"`, or by arithmetic: `quadruple(1) / 3 + 2i`. See [quadruple-complex].
#'
#' @section Functions that do not dispatch:
#' Arithmetic, the mathematical and summary functions, and R's other generics keep the digits. Some functions have no
#' methods, such as `ifelse()`, `pnorm()`, or `c()` when its first argument is a plain number. They get the nearest
#' doubles, and a message then says that digits were dropped. `options(quadtorch.dropped_digits = FALSE)` turns it off.
#' To keep the digits there too, use [in_quad()].
#'
#' `as.double()` and `as.complex()` give the nearest doubles, and [quad()] a tensor. Beside a tensor, a `quadruple`
#' counts as one.
#' @param x Real or complex numbers, text, an `mpfr` vector or a tensor. Text may be decimal, hexadecimal, `"pi"` or a
#'   fraction such as `"1/3"`.
#' @param binary If `TRUE`, each double is taken as the binary number that it is.
#' @return `quadruple()` returns an object of class `"quadruple"`, with the names and dimensions of `x`.
#'   `is_quadruple()` returns `TRUE` or `FALSE`.
#' @seealso [in_quad()], [check_digits()], [read_quad()]
#' @examples
#' x <- quadruple(c("0.1", "0.2", "1/3"))
#' x[-1] - x[-3]
#' sqrt(quadruple(2))
#' quadruple(0.1, binary = TRUE)
#' @export
quadruple <- function(x = double(), binary = FALSE) {
  check_flag(binary)
  quads <- if (is_tensor(x)) {
    from_tensor(x)
  } else if (inherits(x, "mpfr")) {
    `dim<-`(parse_quads(mpfr_text(x)), dim(x))
  } else if (is.character(x)) {
    # A tensor prints its imaginary unit as j.
    text <- sub("([0-9.fyN])j\\s*$", "\\1i", x, useBytes = TRUE)
    if (any(is_complex_text(text))) read_complex(text) else read_fractions(x)
  } else if (is.null(x) || is.complex(x) || (is_number(x) && (is.numeric(x) || is.logical(x)))) {
    if (inherits(x, "integer64")) parse_quads(as.character(x)) else bare_quads(x %||% double(), binary)
  } else {
    abort("argument", "`x` must be numbers, text or a tensor, not an object of class ", class(x)[1], ".")
  }
  if (!is_tensor(x)) {
    attributes(quads) <- list(dim = dim(x), dimnames = dimnames(x), names = if (is.null(dim(x))) names(x))
  }
  if (flag("inside")) quads else as_quadruple(quads)
}

#' @rdname quadruple
#' @export
is_quadruple <- function(x) inherits(x, "quadruple") || holds_quads(x)

as_quadruple <- function(x) {
  watch_top_level()
  with_class(x, "quadruple")
}

without_quadruple <- function(x) {
  if (inherits(x, "quadruple")) with_class(x, setdiff(oldClass(x), "quadruple")) else x
}

read_fractions <- function(text) {
  is_fraction <- grepl("/", text, fixed = TRUE, useBytes = TRUE)
  above <- replace(text, is_fraction, sub("/.*", "", text[is_fraction], useBytes = TRUE))
  below <- replace(rep("1", length(text)), is_fraction, sub("[^/]*/", "", text[is_fraction], useBytes = TRUE))
  quads <- bare_quads(.Call(C_combine, "/", parse_quads(above), parse_quads(below)))
  doubles <- nearest_doubles(quads)
  is_read <- !is.na(doubles) | is.nan(doubles) | is.na(text) | grepl("^\\s*NA\\s*$", text, useBytes = TRUE)
  if (!all(is_read)) {
    # The parser of tensors words the error, with the place and the likely cause.
    native("quad", input = replace(text, is_read, "0"))
    abort("value", "cannot read ", encodeString(text[!is_read][1], quote = '"'), " as a real number.")
  }
  quads
}

# Saying that digits were dropped --------------------------------------------------------------------------------------

watch_top_level <- function() {
  if (is.null(engine$callback)) {
    engine$callback <- addTaskCallback(report_dropped_digits, name = "quadtorch")
  }
}

report_dropped_digits <- function(expr, value, ok, visible) {
  if (flag("dropped", FALSE) && isTRUE(getOption("quadtorch.dropped_digits", TRUE)) && !is_display(expr, value)) {
    rlang::inform(
      "A function read a quadruple as a double, and dropped its other digits. To keep them, use in_quad().",
      class = "quadtorch_message_dropped_digits"
    )
  }
  TRUE
}

is_display <- function(expr, value) {
  drawing <- c("plot", "qqnorm", "qqline", "ggsave", getNamespaceExports("graphics"))
  is_printing <- is.call(expr) &&
    is.name(expr[[1]]) &&
    as.character(expr[[1]]) %in% c("print", "cat", "message", "View")
  is_printing || inherits(value, c("gg", "trellis")) || any(setdiff(all.names(expr), all.vars(expr)) %in% drawing)
}
