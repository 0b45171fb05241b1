#' Exact conversion to Rmpfr and bit64
#'
#' `as_mpfr()` keeps every bit of any tensor, and `bit64::as.integer64()` every bit of an integer one. For the other
#' direction, see [conversion].
#' @param x A tensor.
#' @return An `Rmpfr::mpfr` vector or array, with the precision of the dtype. Integers get 64 bits.
#' @examplesIf requireNamespace("Rmpfr", quietly = TRUE)
#' as_mpfr(quad(1) / 3)
#' @export
as_mpfr <- function(x) {
  if (!requireNamespace("Rmpfr", quietly = TRUE)) {
    abort("unsupported", "as_mpfr() needs the Rmpfr package. Install it with install.packages(\"Rmpfr\").")
  }
  x <- check_real(torch$as_tensor(x), "as_mpfr")
  bits <- if (x$is_floating_point()) 1 - log2(comparison_epsilon(x)) else 64
  # Forty digits pin down 113 bits. Subnormal numbers come out exact too, as MPFR has none.
  numbers <- Rmpfr::roundMpfr(Rmpfr::mpfr(as.vector(format(quad(x), digits = 40)), 113), bits)
  if (x$ndim > 1) {
    dim(numbers) <- dim(x)
  }
  numbers
}

#' @rawNamespace S3method(bit64::as.integer64, quadtorch_tensor, tensor_as_integer64)
tensor_as_integer64 <- function(x, ...) {
  check_dots_empty(...)
  check_real(x, "as.integer64")
  whole <- if (x$is_floating_point()) x$trunc() else x$long()
  # bit64 keeps the smallest int64 for its NA.
  lost <- !(abs(quad(whole)) < 2^63)
  if (any(lost & !is.na(x))) {
    warn("precision", "Values outside the range of integer64 become NA.")
  }
  text <- as.vector(format(whole$masked_fill(lost, 0L)$long()))
  bit64::as.integer64(replace(text, as.logical(lost), NA))
}
