#' Roots, exponentials and logarithms
#'
#' Integers come out in the default dtype. In `float128`, `logaddexp()` and `xlogy()` are within two units in the last
#' place. The others are correctly rounded, subnormal results included, and so have the same bits on every machine.
#'
#' @section Complex numbers:
#' All but `logaddexp()` and `xlogy()` take complex numbers, as do the [circular][trigonometric] and [hyperbolic]
#' functions. Branch cuts and infinities follow the C standard. On a cut, the sign of a zero part chooses the side: the
#' root of `-4+0i` is `2i`, and that of its conjugate is `-2i`. A real tensor stays real, so the root of `-4` is `NaN`.
#'
#' No step overflows unless the result does. Each part of a result is within a few units in the last place in
#' `complex128`, and within one in `complex64` and `complex256`. For `exp2()` that holds beside the modulus. In
#' `complex256`, so it does for the real parts of `expm1()` and `sigmoid()`, very near the curves where they are zero.
#' @eval op_docs("exponential")
#' @examples
#' print(exp(quad(1)), digits = 34)
#' torch$log1p(1e-10)
#' print(log(quad(-1 + 0i)), digits = 34)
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
