#' Sums and other reductions
#'
#' `dim` is one dim or several, and `NULL` means all. Floats up to `float32` are summed in `double`, `float64` with
#' compensation, and `float128` exactly, with one rounding at the end. Integers are summed in `int64`.
#' @eval op_docs("reductions")
#' @examples
#' x <- torch$arange(6)$view(2, 3)
#' x$sum(dim = 0)
#' x$mean(dim = 1, keepdim = TRUE)
#' @include registry.R
NULL

help_page("reductions")
op(sum(input, dim = NULL, keepdim = FALSE, dtype = NULL), "The sum.")
op(mean(input, dim = NULL, keepdim = FALSE, dtype = NULL), "The mean.")
