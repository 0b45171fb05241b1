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
op_help("sqrt", "Returns the square root of each element.")
op_help("exp", "Returns the exponential of each element, `e^input`.")
op_help("exp2", "Returns 2 to the power of each element, `2^input`.")
op_help("expm1", "Returns `exp(input) - 1`, and keeps its digits where `input` is near 0.")
op_help("log", "Returns the natural logarithm of each element.")
op_help("log2", "Returns the logarithm of each element to base 2.")
op_help("log10", "Returns the logarithm of each element to base 10.")
op_help("log1p", "Returns `log(1 + input)`, and keeps its digits where `input` is near 0.")
op_help("rsqrt", "Returns the reciprocal of each square root, `1 / sqrt(input)`.")
op_help("logaddexp", "Returns `log(exp(input) + exp(other))`, with no overflow on the way.")
op_help("xlogy", "Returns `input * log(other)`, which is taken to be 0 where `input` is 0 and `other` is not NaN.")
op_alias("special$exp2", "exp2")
op_alias("special$expm1", "expm1")
op_alias("special$log1p", "log1p")
op_alias("special$xlogy", "xlogy")
