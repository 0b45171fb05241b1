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
op(sum(input, dim = NULL, keepdim = FALSE, dtype = NULL), "The sum.")
op(mean(input, dim = NULL, keepdim = FALSE, dtype = NULL), "The mean.")
op(nansum(input, dim = NULL, keepdim = FALSE, dtype = NULL), "The sum of what is not NaN.")
op(nanmean(input, dim = NULL, keepdim = FALSE, dtype = NULL), "The mean of what is not NaN.")
op(prod(input, dim = NULL, keepdim = FALSE, dtype = NULL), "The product, over one dim or all.")
op(count_nonzero(input, dim = NULL), "How many elements are not zero.")
op(trace(input), "The sum of the diagonal of a matrix.")
