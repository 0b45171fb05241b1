#' Arithmetic
#'
#' These work elementwise, with broadcasting and promotion. See also [operators]. In `float128`, `pow()` is correctly
#' rounded, like the four basic operations, so a power that a quad can hold is exact.
#'
#' A complex power is `exp(exponent * log(input))`, within a few units in the last place of its modulus. Whole powers up
#' to 4096 are multiplied out in more than quad precision, so `(1+2i)^7` is exactly `29+278i`.
#' @eval op_docs("arithmetic")
#' @examples
#' x <- torch$tensor(c(-3, 4))
#' x$add(1, alpha = 2)
#' torch$div(x, 2, rounding_mode = "floor")
#' x$abs_()
#' @include registry.R
NULL

help_page("arithmetic")
page_arguments(
  alpha = "This number multiplies `other` before it is added or subtracted.",
  rounding_mode = c(
    "`NULL` keeps the quotient as it is, `\"trunc\"` rounds it toward zero, and `\"floor\"` rounds it down."
  ),
  exponent = "This is the power, as a number or a tensor."
)
op_help("add", "Returns the sum `input + alpha * other`.")
op_help("sub", "Returns the difference `input - alpha * other`.")
op_help("mul", "Returns the elementwise product `input * other`.")
op_help("div", "Returns the quotient `input / other`, rounded to a whole number if `rounding_mode` is given.")
op_help("true_divide", "Returns the quotient `input / other`, which is floating even if both are integers.")
op_help("pow", "Returns the power `input^exponent`.")
op_help("neg", "Returns `-input`, which has each sign reversed.")
op_alias("subtract", "sub")
op_alias("multiply", "mul")
op_alias("divide", "div")
op_alias("negative", "neg")
op_help("abs", "Returns the absolute value of each element. For a complex number that is its modulus, which is real.")
op_help("sign", "Returns -1, 0 or 1 for each real element, as it is negative, zero or positive. NaN gives 0.")
op_help("sgn", "Returns -1, 0 or 1 for each real element, and `input / abs(input)` for each complex one other than 0.")
