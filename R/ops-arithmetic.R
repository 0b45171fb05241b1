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
op_help("add", "`input + alpha * other`.")
op_help("sub", "`input - alpha * other`.")
op_help("mul", "`input * other`.")
op_help("div", "`input / other`, or that rounded by `\"trunc\"` or `\"floor\"`.")
op_help("true_divide", "`input / other`.")
op_help("pow", "`input^exponent`.")
op_help("neg", "`-input`.")
op_help("subtract", "Another name for `sub()`.")
op_help("multiply", "Another name for `mul()`.")
op_help("divide", "Another name for `div()`.")
op_help("negative", "Another name for `neg()`.")
op_help("abs", "The magnitude, which is real.")
op_help("sign", "-1, 0 or 1, for a real number.")
op_help("sgn", "The same, and `input / abs(input)` for a complex number other than 0.")
