#' Complex numbers in quad
#'
#' A [quadruple()] may be complex, and inside [in_quad()] every complex number is. Each part has 34 digits. A typed
#' `0.1+2i` has a real part of one tenth, and text such as `"0.1+2i"` may have any number of digits.
#'
#' Arithmetic, the mathematical functions that R defines for complex numbers, `Re()`, `Im()`, `Mod()`, `Arg()`,
#' `Conj()`, sums, products and means keep the digits. So do subscripts, sorting, matching, data frames, text and
#' `saveRDS()`. On a branch cut, a function takes the side that base R takes. [quad()] makes a `complex256` tensor, and
#' `quadruple()` takes one back.
#'
#' @section Matrices:
#' The matrix products, `solve()`, `qr()`, `svd()` and `eigen()` take complex matrices. `eigen()` takes any square
#' matrix, and orders the values as base R does. For a real matrix, the result is real if all the values are. Vectors
#' take the signs or phases that they have in double.
#'
#' @section Roots and Fourier transforms:
#' `complex()`, `polyroot()`, `fft()`, `mvfft()` and `convolve()` do not dispatch, so call them inside `in_quad()`.
#'
#' Each root from `polyroot()` is exact for coefficients that differ from yours by a few roundings, however widely they
#' are scaled. Roots that rounding cannot tell apart come as one multiple root, and a part that is only rounding error
#' comes as 0. They are in the order that base R gives, as far as its roots can be matched with them.
#'
#' `fft()` takes about `n log(n)` steps for every length, even a prime.
#'
#' @section What stays in double:
#' `atan2()`, `rcond()`, and `norm()` of any type but `"2"`, compute in double on complex numbers. The usual warning
#' names them.
#' @examples
#' z <- quadruple(1) / 3 + 2i
#' sqrt(z)
#' Mod(exp(z))
#'
#' # Wilkinson's polynomial, whose roots are 1 to 20.
#' wilkinson <- function() Reduce(function(p, root) c(0, p) - root * c(p, 0), 1:20, 1)
#' max(abs(sort(Re(polyroot(wilkinson()))) - 1:20))
#' in_quad(max(abs(sort(Re(polyroot(wilkinson()))) - 1:20)))
#'
#' in_quad(eigen(matrix(c(1, 2, -1, 1), 2))$values)
#' in_quad(fft(c(0.1, 0.2, 0.3)))
#' @name quadruple-complex
NULL

# These keep attributes, and also take real numbers.
real_part <- function(z) .Call(C_complex_part, "Re", z)
imaginary_part <- function(z) .Call(C_complex_part, "Im", z)
complex_quads <- function(x) `attributes<-`(join_quads(list(complex(), x)), attributes(x))

make_complex <- function(real, imaginary) .Call(C_make_complex, real, imaginary)
by_parts <- function(z, f) `attributes<-`(make_complex(f(real_part(z)), f(imaginary_part(z))), attributes(z))

conjugate_quads <- function(z) {
  `attributes<-`(make_complex(real_part(z), .Call(C_apply_function, "-", imaginary_part(z))), attributes(z))
}

# as.double() of complex numbers, with base R's warning.
real_quads <- function(z, call) {
  absent <- is.na(as_typed(as.double(unclass(same_kinds(z))), call))
  gather(real_part(z), replace(seq_along(absent), absent & !is.nan(unclass(same_kinds(z))), NA))
}

# Text -----------------------------------------------------------------------------------------------------------------

is_complex_text <- function(text) grepl("[0-9.fyN]i\\s*$", text, useBytes = TRUE)

# The imaginary part begins at the last sign that is not that of an exponent. In hexadecimal, e is a digit.
split_complex_text <- function(text) {
  is_complex <- is_complex_text(text)
  digits <- sub("i$", "", gsub("^\\s+|\\s+$|\\s*([-+])\\s*", "\\1", text[is_complex], useBytes = TRUE), useBytes = TRUE)
  pattern <- "^(.*[^eEpP/]|[-+]?0[xX][[:xdigit:].]*)([-+].*)$"
  has_real <- grepl(pattern, digits, useBytes = TRUE)
  list(
    real = replace(text, is_complex, ifelse(has_real, sub(pattern, "\\1", digits, useBytes = TRUE), "0")),
    imaginary = replace(ifelse(is.na(text), NA, "0"), is_complex, sub(pattern, "\\2", digits, useBytes = TRUE))
  )
}

read_complex <- function(text) {
  parts <- split_complex_text(text)
  if (any(grepl("/", parts$imaginary, fixed = TRUE, useBytes = TRUE))) {
    abort("argument", "an imaginary part cannot be a fraction, since R reads 1/3i as 1/(3i). Multiply by 1i instead.")
  }
  make_complex(read_fractions(parts$real), read_fractions(parts$imaginary))
}

# The text of complex numbers, from that which `write` gives for the real parts, and for the sizes of the others.
joined_text <- function(z, write) {
  kinds <- as.vector(unclass(same_kinds(z)))
  absent <- is_missing_number(Re(kinds)) | is_missing_number(Im(kinds))
  z <- gather(z, replace(seq_along(kinds), absent, NA))
  signs <- ifelse(.Call(C_combine, "<", imaginary_part(z), 0) %in% TRUE, "-", "+")
  sizes <- .Call(C_apply_function, "abs", imaginary_part(z))
  replace(paste0(write(real_part(z)), signs, write(sizes), "i", recycle0 = TRUE), absent, NA)
}

# As number_text(). Before R 4.4, the parts of numbers that share a format are rounded at the same place, and take the
# same notation.
complex_text <- function(z, digits, nsmall, scipen, common, trim) {
  is_joint <- common && format(1 + 1e-20i) == "1+0i"
  exponent_of <- function(part) {
    counts <- is_finite_quad(part) & as.vector(same_kinds(part)) != 0
    replace(rep(-Inf, length(part)), counts, decimal_parts(gather(part, which(counts)), digits)$exponent)
  }
  largest <- if (is_joint) pmax(exponent_of(real_part(z)), exponent_of(imaginary_part(z)))
  in_notation <- function(scipen, trim) {
    joined_text(z, function(part) {
      own <- if (is_joint) exponent_of(part) else -Inf
      kept <- ifelse(is.finite(own), digits - (largest - own), digits)
      # A part that keeps no digit rounds to 0, or else up to a unit in the last place.
      lost <- which(kept < 1)
      rounded <- .Call(C_combine, "round", gather(part, lost), digits - 1 - largest[lost])
      shown <- .Call(C_scatter, with_class(part, NULL), lost, rounded)
      text <- number_text(shown, pmax(kept, 1), nsmall, scipen, common, trim)
      if (trim || !common) text else replace(right_aligned(text, max(nchar(text), 0, na.rm = TRUE)), is.na(text), NA)
    })
  }
  if (is_joint && is.finite(scipen)) {
    width <- function(scipen) max(nchar(in_notation(scipen, FALSE)), 0, na.rm = TRUE)
    scipen <- if (width(Inf) < width(-Inf) + 2 * scipen) Inf else -Inf
  }
  in_notation(scipen, trim)
}
