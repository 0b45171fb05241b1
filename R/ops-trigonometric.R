#' Circular functions
#'
#' Angles are in radians. In `float128` these are correctly rounded, for angles of any size. All but `atan2()`
#' and `polar()` take complex numbers: see [exponential] for their branch cuts and accuracy.
#' @eval op_docs("trigonometric")
#' @examples
#' print(4 * torch$atan(quad(1)), digits = 34)
#' torch$sin(quad("1e4000"))
#' @include registry.R
NULL

help_page("trigonometric")
page_arguments(
  abs = "These are the moduli, which are the distances from 0.",
  angle = "These are the angles, in radians."
)
op_help("sin", "Returns the sine of each element.")
op_help("cos", "Returns the cosine of each element.")
op_help("tan", "Returns the tangent of each element.")
op_help("asin", "Returns the inverse sine of each element, from `-pi / 2` to `pi / 2`.")
op_help("acos", "Returns the inverse cosine of each element, from 0 to `pi`.")
op_help("atan", "Returns the inverse tangent of each element, from `-pi / 2` to `pi / 2`.")
op_help("atan2", "Returns the angle, from `-pi` to `pi`, of the point whose x is `other` and whose y is `input`.")
op_help(
  "angle",
  "Returns the angle of each complex number, from `-pi` to `pi`. A real number gives `pi` if it is negative, and",
  "otherwise 0."
)
op_help("polar", "Returns the complex numbers `abs * exp(1i * angle)`, which have these moduli and angles.")
