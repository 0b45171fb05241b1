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
op_help("softmax", "`exp(input)`, scaled to sum to 1 along a dim.")
op_help("log_softmax", "Its logarithm.")
op_help("logsumexp", "`log(sum(exp(input)))`.")
op_help("special$softmax", "Another name for `softmax()`.")
op_help("special$log_softmax", "Another name for `log_softmax()`.")
op_help("special$logsumexp", "Another name for `logsumexp()`.")
