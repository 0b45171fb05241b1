#' Sums and other reductions
#'
#' `dim` is one dim or several, and `NULL` means all. Floats up to `float32` are summed in `double`, `float64` with
#' compensation, and `float128` exactly, with one rounding at the end. Integers are summed in `int64`. A sum, mean or
#' product of floats overflows only if its true value does.
#' @eval op_docs("reductions")
#' @examples
#' x <- torch$arange(6)$view(2, 3)
#' x$sum(dim = 0)
#' x$mean(dim = 1, keepdim = TRUE)
#' @include registry.R
NULL

help_page("reductions")
op_help("sum", "The sum.")
op_help("mean", "The mean.")
op_help("nansum", "The sum of what is not NaN.")
op_help("nanmean", "The mean of what is not NaN.")
op_help("prod", "The product, over one dim or all.")
op_help("count_nonzero", "How many elements are not zero.")
op_help("trace", "The sum of the diagonal of a matrix.")
