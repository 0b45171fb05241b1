#' Rounding and remainders
#'
#' Integer division by zero is an error.
#' @eval op_docs("rounding")
#' @examples
#' x <- torch$tensor(c(-2.5, 0.5, 1.5))
#' x$round()
#' x$remainder(2)
#' x$fmod(2)
#' @include registry.R
NULL

help_page("rounding")
page_arguments(
  decimals = "This is the number of decimal places to keep. A negative one rounds to tens, hundreds and so on.",
  other = "This is the divisor, as a number or a tensor."
)
op_help("floor", "Returns each element rounded down to a whole number.")
op_help("ceil", "Returns each element rounded up to a whole number.")
op_help("trunc", "Returns each element rounded toward zero to a whole number.")
op_help("round", "Returns each element rounded to `decimals` places. A tie goes to the even neighbour.")
op_help("frac", "Returns the fractional part of each element, `input - trunc(input)`.")
op_help(
  "floor_divide",
  "Returns the quotient `input / other` rounded down, as `%/%` does. That of an infinity is infinite, as in R."
)
op_help("remainder", "Returns `input - floor(input / other) * other`, as `%%` does. It has the sign of `other`.")
op_help("fmod", "Returns the remainder `input - trunc(input / other) * other`, which has the sign of `input`.")
op_alias("special$round", "round")
