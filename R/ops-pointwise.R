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
page_arguments(
  min = "This is the lower limit, as a number or a tensor. `NULL` sets none.",
  max = "This is the upper limit, as a number or a tensor. `NULL` sets none.",
  end = "These are the values that the result reaches at a `weight` of 1.",
  weight = "This is the fraction of the way from `input` to `end`, as a number or a tensor.",
  tensor1 = "This is the first factor, or the numerator.",
  tensor2 = "This is the second factor, or the denominator.",
  value = "This number multiplies the product or the quotient before it is added.",
  nan = "This number replaces NaN.",
  posinf = "This number replaces `Inf`. `NULL` is the largest finite value of the dtype.",
  neginf = "This number replaces `-Inf`. `NULL` is the most negative finite value of the dtype."
)
op_help("reciprocal", "Returns the reciprocal of each element, `1 / input`.")
op_help("square", "Returns the square of each element, `input^2`.")
op_help("clamp", "Returns the values limited to the range from `min` to `max`, as `pmin(pmax(input, min), max)` would.")
op_alias("clip", "clamp")
op_help("lerp", "Returns the linear interpolation `input + weight * (end - input)`.")
op_help("addcmul", "Returns `input + value * tensor1 * tensor2`, element by element.")
op_help("addcdiv", "Returns `input + value * tensor1 / tensor2`, element by element.")
op_help("hypot", "Returns the hypotenuse `sqrt(input^2 + other^2)`, with no overflow on the way.")
op_help("copysign", "Returns numbers that have the magnitude of `input` and the sign of `other`.")
op_help("nextafter", "Returns the next value that the dtype can hold after `input`, in the direction of `other`.")
op_help("nan_to_num", "Returns the tensor with NaN, `Inf` and `-Inf` replaced by `nan`, `posinf` and `neginf`.")
