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
op_help("cumsum", "The running sum.")
op_help("cumprod", "The running product.")
op_help("Tensor$cummax", "The largest `values` so far, and their `indices`. The last of a tie counts, and NaN wins.")
op_help("Tensor$cummin", "The same for the smallest.")
op_help("logcumsumexp", "`log(cumsum(exp(input)))`, with no overflow or underflow on the way.")
op_help("diff", "The differences of neighbours, `n` times over.")
