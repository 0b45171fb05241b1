#' Roots, exponentials and logarithms
#'
#' Integers come out in the default dtype. In `float128`, `sqrt()` is correctly rounded and the others are within
#' two units in the last place.
#' @eval op_docs("exponential")
#' @examples
#' print(exp(quad(1)), digits = 34)
#' torch$log1p(1e-10)
#' @include registry.R
NULL

help_page("exponential")
op(sqrt(input), "The square root.", in_place = TRUE)
op(exp(input), "`e^input`.", in_place = TRUE)
op(exp2(input), "`2^input`.", in_place = TRUE)
op(expm1(input), "`exp(input) - 1`, accurate near 0.", in_place = TRUE)
op(log(input), "The natural logarithm.", in_place = TRUE)
op(log2(input), "The logarithm to base 2.", in_place = TRUE)
op(log10(input), "The logarithm to base 10.", in_place = TRUE)
op(log1p(input), "`log(1 + input)`, accurate near 0.", in_place = TRUE)
op(rsqrt(input), "`1 / sqrt(input)`.", in_place = TRUE)
op(logaddexp(input, other), "`log(exp(input) + exp(other))`, with no overflow on the way.")
op(xlogy(input, other), "`input * log(other)`, and 0 where `input` is 0.", in_place = TRUE)
