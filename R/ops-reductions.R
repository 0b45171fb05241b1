#' Sums and other reductions
#'
#' These reduce some dims of a tensor, or all of them. Floats up to `float32` are summed in `double`, `float64` with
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
page_arguments(
  dim = c(
    "This is the dimension to reduce, or several. They count from 0, and -1 is the last. `NULL` means all of them. So",
    "`dim = 0` gives one result for each column of a matrix."
  )
)
op_help("sum", "Returns the sum of the elements over `dim`.")
op_help("mean", "Returns the arithmetic mean of the elements over `dim`. Integers need a floating `dtype`.")
op_help("nansum", "Returns the sum over `dim` of the elements that are not NaN.")
op_help("nanmean", "Returns the mean over `dim` of the elements that are not NaN.")
op_help("prod", "Returns the product of the elements, over one dim or over all of them.")
op_help("count_nonzero", "Returns the number of elements over `dim` that are not zero.")
op_help("trace", "Returns the sum of the diagonal of a matrix.")
