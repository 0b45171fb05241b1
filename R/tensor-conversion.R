#' Quadruple precision
#'
#' `quad(x)` is short for `torch$tensor(x, dtype = torch$float128)`. On a tensor it is a
#' differentiable cast. Complex numbers become `complex256`.
#'
#' Strings are read to the nearest value, so `quad("0.1")` is a tenth to 34 digits, while `quad(0.1)`
#' is the double 0.1, which is a tenth to 17. Decimal and hexadecimal numbers, surrounding spaces, a
#' leading `+`, a Fortran `D` exponent, `"pi"`, `"Inf"`, `"NaN"` and `"NA"` are read. As in IEEE 754, a number
#' past about 1e4932 is `Inf`, and one under about 1e-4966 is 0. [read_quad()] reads a file with every digit. To write
#' such a file, type `write.table(as.character(x), path, sep = ",", quote = FALSE, row.names = FALSE,
#' col.names = FALSE)`.
#'
#' `+`, `-`, `*`, `/`, `^`, `sum()` and every entry of a matrix product are correctly rounded, and so have the same bits
#' on every machine. So are the roots, exponentials and logarithms, and the circular and hyperbolic functions with their
#' inverses.
#' @param x Numbers, strings, a data frame of either, a tensor, or a matrix from [distribute()].
#' @param requires_grad Whether to record operations on the result.
#' @return A `float128` tensor, or a `complex256` one.
#' @examples
#' print(quad("pi"), digits = 34)
#' as.character(quad(c("0.1", "1e-4000")) * 3)
#' @export
quad <- function(x, requires_grad = FALSE) {
  if (missing(x)) {
    abort("argument", "The argument `x` is missing.")
  }
  result <- native("quad", input = if (is_distributed(x)) x[] else x)
  if (!check_flag(requires_grad) || result$requires_grad) {
    return(result)
  }
  # A quad tensor comes back as itself, and must not be changed.
  (if (is_tensor(x)) result$clone() else result)$requires_grad_()
}

#' Between R values and tensors
#'
#' @section From R:
#' | R value | dtype without `dtype =` |
#' |---|---|
#' | double vector or (nested) list | the default dtype, `float32` |
#' | double with a `dim`, or a data frame of numbers | `float64` |
#' | integer vector or list, `bit64::integer64` | `int64` |
#' | integer with a `dim` | `int32` |
#' | complex vector or list | the complex dtype of the default one, `complex64` |
#' | complex with a `dim`, or a data frame that has a complex column | `complex128` |
#' | logical | `bool` |
#' | raw | `uint8` |
#' | `Rmpfr::mpfr` | `float128` |
#' | [quadruple], or a data frame that has such a column | `float128`, or `complex256` if it is complex |
#'
#' With `dtype =`, the R value is converted once, and text is parsed as in [quad()]. A vector of length 1
#' is a 0-d tensor. `m[i, j]` and `torch$tensor(m)[i, j]` are the same element. `NA` becomes NaN, and is
#' an error in an integer or bool dtype.
#'
#' @section To R:
#' `x$numpy()`, `as.array()` and `as.matrix()` give an R array: of doubles for floating dtypes and
#' `int64`, of integers for the smaller integers, of logicals for `bool`, and of complex numbers for complex dtypes.
#' `as.numeric()`, `as.complex()`, `as.integer()`, `as.logical()` and `as.vector()` flatten in R's column order.
#' `as.data.frame()` takes a vector or a matrix. All of them detach from the graph. An `int64` past 2^53 warns:
#' see [as_mpfr()] for exact conversions.
#'
#' When a function of base, stats or utils, such as `sd()` or `apply()`, converts a `float128` tensor for itself,
#' a warning names it, since it goes on in `double`. So do `write.csv()`, `matrix()`, `array()` and `data.frame()`.
#' To reshape a tensor, use `x$reshape()`. To keep one in a data frame, type `d$v <- x` or `data.frame(v = I(x))`.
#' [quadruple()] gives an R vector or array with every digit.
#'
#' @section Inside `in_quad()`:
#' There `as.matrix()`, `as.numeric()`, `x$item()` and their kin keep the digits of a quad tensor, also where one of R's
#' functions calls them. `sprintf()` and `write.csv()` still need `quadruple(x)`. The functions of `torch$linalg` take
#' an R matrix as a quad one, unless a narrower tensor is beside it. So `in_quad(as.matrix(torch$linalg$matrix_exp(a)))`
#' has 34 digits, and [check_digits()] can check the same code.
#'
#' Otherwise a tensor computes in its own dtype. If rounded numbers come back to R from one that is narrower than quad,
#' the warning of [in_quad()] names its dtype.
#' @name conversion
#' @examples
#' x <- torch$tensor(matrix(1:6, 2))
#' as.matrix(x)
#' as.numeric(x)
NULL

# The bridge calls this on any classed object that it does not know.
as_plain_data <- function(x) {
  if (inherits(x, "quadtorch_generator")) {
    return(generator_state(x))
  }
  if (inherits(x, "quadtorch_batch")) {
    return(loaded(x))
  }
  if (is_numpy_array(x)) {
    return(from_numpy_array(x))
  }
  if (is.data.frame(x)) {
    return(data_frame_matrix(x))
  }
  if (inherits(x, "mpfr")) {
    return(structure(mpfr_text(x), dim = dim(x), dtype = torch$float128))
  }
  if (is_distributed(x)) {
    refuse_distributed()
  }
  if (is.factor(x)) {
    abort(
      "argument",
      "Cannot make a tensor from a factor. Use as.integer(x) - 1L for classes that count from 0, ",
      "or as.character(x) for its labels."
    )
  }
  if (
    isS4(x) ||
      !(is.atomic(x) || inherits(x, c("list", "AsIs"))) ||
      inherits(x, c("Date", "POSIXt", "difftime", "bigz", "bigq"))
  ) {
    abort("argument", "Cannot make a tensor from an object of class ", class(x)[1], ".")
  }
  unclass(x)
}

# A digit for each bit, and some more, so that the only rounding is that into the dtype.
mpfr_text <- function(x) {
  if (length(x) == 0) {
    return(character())
  }
  as.vector(Rmpfr::formatMpfr(x, digits = max(Rmpfr::getPrec(x)) + 40, scientific = TRUE, decimal.mark = "."))
}

# Beside text or 64-bit integers, numbers go as exact text.
data_frame_matrix <- function(x) {
  usable <- vapply(
    x,
    function(column) {
      is.null(dim(column)) && (is.numeric(column) || is.logical(column) || is.character(column) || is.complex(column))
    },
    NA
  )
  if (!all(usable)) {
    column <- which(!usable)[1]
    abort(
      "argument",
      "Column ",
      column,
      " (",
      names(x)[column],
      ") is a ",
      class(x[[column]])[1],
      ", not numbers or text."
    )
  }
  if (has_quadruple(x)) {
    return(`dim<-`(join_quads(lapply(x, quadruple, binary = TRUE)), dim(x)))
  }
  if (any(vapply(x, is.complex, NA))) {
    return(complex_frame_matrix(x))
  }
  has_text <- any(vapply(x, is.character, NA))
  if (!has_text && !any(vapply(x, inherits, NA, "integer64"))) {
    return(matrix(as.double(unlist(x, use.names = FALSE)), nrow(x), ncol(x)))
  }
  as_text <- function(column) {
    if (is.character(column) || inherits(column, "integer64")) {
      as.character(column)
    } else {
      sprintf("%a", as.double(column))
    }
  }
  structure(unlist(lapply(x, as_text), use.names = FALSE), dim = dim(x), dtype = if (!has_text) torch$float64)
}

complex_frame_matrix <- function(x) {
  if (any(vapply(x, function(column) is.character(column) || is.object(column), NA))) {
    abort("argument", "Beside a complex column, a data frame can have only R's plain numbers.")
  }
  matrix(as.complex(unlist(x, use.names = FALSE)), nrow(x), ncol(x))
}

r_array <- function(x) {
  if (has_quad_precision(x)) {
    warn_if_coerced()
  }
  native("numpy", input = x)
}

#' @export
as.array.quadtorch_tensor <- function(x, ...) {
  check_dots_empty(...)
  r_array(x)
}

#' @export
as.matrix.quadtorch_tensor <- function(x, ...) as.matrix(as.array(x, ...))

#' @export
as.vector.quadtorch_tensor <- function(x, mode = "any") {
  check_choice(mode, c("any", "logical", "integer", "numeric", "double", "complex", "character", "raw", "list"), "mode")
  if (mode %in% c("integer", "numeric", "double", "raw")) {
    x <- without_imaginary(x)
  }
  if (mode == "character") as.vector(as.character(x)) else as.vector(r_array(x), mode)
}

# The cast gives the warning.
without_imaginary <- function(x) if (x$is_complex()) x$to(x$real$dtype) else x

#' @export
as.double.quadtorch_tensor <- function(x, ...) {
  if (is_called_by(sprintf)) {
    check_one_for_sprintf(x)
  }
  as.double(r_array(without_imaginary(x)))
}

#' @export
as.complex.quadtorch_tensor <- function(x, ...) as.complex(r_array(x))

# sprintf() counts a tensor as one element before it converts it, and would drop the others.
check_one_for_sprintf <- function(x) {
  if (length(x) != 1) {
    abort("shape", "sprintf() takes only a tensor of one element. Give it format(x) or as.numeric(x).")
  }
}

#' @export
as.integer.quadtorch_tensor <- function(x, ...) as.integer(native("numpy", input = without_imaginary(x)$trunc()))

#' @export
as.logical.quadtorch_tensor <- function(x, ...) {
  truth <- as.logical(native("numpy", input = x != 0))
  truth[as.logical(native("numpy", input = x$isnan()))] <- NA
  # ifelse() takes the shape of its result from here.
  if (x$ndim > 1 && is_called_by(ifelse)) {
    dim(truth) <- dim(x)
  }
  truth
}

#' @export
as.data.frame.quadtorch_tensor <- function(x, row.names = NULL, optional = FALSE, ...) {
  if (x$ndim > 2) {
    abort("shape", "A data frame has rows and columns, and this tensor has ", x$ndim, " dimensions.")
  }
  as.data.frame(as.matrix(x), row.names = row.names, optional = optional, ...)
}
