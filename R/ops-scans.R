#' Running results and differences
#'
#' Floats up to `float32` accumulate in `double`, and integers in `int64`. Wider floats add with compensation, so the
#' last digits can be more accurate than PyTorch's. A running result that overflows can come back into range.
#' @eval op_docs("scans")
#' @examples
#' x <- torch$arange(1, 5)
#' x$cumprod(0)
#' x$cumsum(0)$diff()
#' @include registry.R
NULL

help_page("scans")
op(cumsum(input, dim, dtype = NULL), "The running sum.", in_place = TRUE)
op(cumprod(input, dim, dtype = NULL), "The running product.", in_place = TRUE)
op(diff(input, n = 1, dim = -1, prepend = NULL, append = NULL), "The differences of neighbours, `n` times over.")
