#' Roots, exponentials and logarithms
#'
#' Integers come out in the default dtype. In `float128`, `logaddexp()` and `xlogy()` are within two units in the last
#' place. The others are correctly rounded, subnormal results included, and so have the same bits on every machine.
#' @eval op_docs("exponential")
#' @examples
#' print(exp(quad(1)), digits = 34)
#' torch$log1p(1e-10)
#' @include registry.R
NULL

help_page("exponential")
op_help("sqrt", "The square root.")
op_help("exp", "`e^input`.")
op_help("exp2", "`2^input`.")
op_help("expm1", "`exp(input) - 1`, accurate near 0.")
op_help("log", "The natural logarithm.")
op_help("log2", "The logarithm to base 2.")
op_help("log10", "The logarithm to base 10.")
op_help("log1p", "`log(1 + input)`, accurate near 0.")
op_help("rsqrt", "`1 / sqrt(input)`.")
op_help("logaddexp", "`log(exp(input) + exp(other))`, with no overflow on the way.")
op_help("xlogy", "`input * log(other)`, and 0 where `input` is 0.")
op_help("special$exp2", "Another name for `exp2()`.")
op_help("special$expm1", "Another name for `expm1()`.")
op_help("special$log1p", "Another name for `log1p()`.")
op_help("special$xlogy", "Another name for `xlogy()`.")
