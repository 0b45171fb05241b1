#' More elementwise functions
#'
#' These broadcast and promote, as [arithmetic] does. In `float128`, `hypot()` is correctly rounded.
#' @eval op_docs("pointwise")
#' @examples
#' x <- torch$tensor(c(-3, 0.5, NaN))
#' x$clamp(-1, 1)
#' x$nan_to_num()
#' torch$hypot(3, 4)
#' @include registry.R
NULL

help_page("pointwise")
op_help("reciprocal", "`1 / input`.")
op_help("square", "`input^2`.")
op_help("clamp", "Limits the values to a range.")
op_help("clip", "The same.")
op_help("lerp", "`input + weight * (end - input)`.")
op_help("addcmul", "`input + value * tensor1 * tensor2`.")
op_help("addcdiv", "`input + value * tensor1 / tensor2`.")
op_help("hypot", "`sqrt(input^2 + other^2)`, with no overflow on the way.")
op_help("copysign", "The magnitude of `input` with the sign of `other`.")
op_help("nextafter", "The next value of the dtype toward `other`.")
op_help("nan_to_num", "Replaces NaN and the infinities.")
