#' Sums of exponentials
#'
#' None of these overflows on large inputs, and a result near zero keeps its digits. An infinite term takes the whole
#' sum, and equal infinities share it. So `softmax()` of `c(Inf, 1)` is `c(1, 0)`, and `logsumexp()` has a finite
#' gradient even where every term is `-Inf`. PyTorch gives NaN for both.
#' @eval op_docs("softmax")
#' @examples
#' x <- torch$tensor(c(1000, 1001))
#' x$softmax(0)
#' x$logsumexp(0)
#' @include registry.R
NULL

help_page("softmax")
page_arguments(
  dim = "This is the dimension to sum along. It counts from 0, and -1 is the last. `logsumexp()` also takes several."
)
op_help(
  "softmax",
  "Returns `exp(input) / sum(exp(input))` along `dim`, which turns scores into probabilities that sum to 1."
)
op_help("log_softmax", "Returns the logarithm of the softmax along `dim`, which is `input - log(sum(exp(input)))`.")
op_help("logsumexp", "Returns `log(sum(exp(input)))`, with the sum taken over `dim`.")
op_alias("special$softmax", "softmax")
op_alias("special$log_softmax", "log_softmax")
op_alias("special$logsumexp", "logsumexp")
