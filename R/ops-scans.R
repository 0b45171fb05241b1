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
page_arguments(
  n = "This is the number of times that differences are taken.",
  prepend = "This tensor is joined to the start of `input` along `dim` before differences are taken.",
  append = "This tensor is joined to the end of `input` along `dim` before differences are taken."
)
op_help("cumsum", "Returns the running sum along `dim`, in the shape of `input`.")
op_help("cumprod", "Returns the running product along `dim`, in the shape of `input`.")
op_help(
  "Tensor$cummax",
  "Returns a list of the largest `values` so far along `dim`, and their `indices`, counted from 0. The last of a tie",
  "counts, and NaN wins."
)
op_help(
  "Tensor$cummin",
  "Returns a list of the smallest `values` so far along `dim`, and their `indices`, counted from 0. The last of a tie",
  "counts, and NaN wins."
)
op_help("logcumsumexp", "Returns `log(cumsum(exp(input)))` along `dim`, with no overflow or underflow on the way.")
op_help("diff", "Returns the differences of neighbours along `dim`, `input[i + 1] - input[i]`, taken `n` times over.")
