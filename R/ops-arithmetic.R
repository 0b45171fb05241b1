#' Arithmetic
#'
#' These work elementwise, with broadcasting and promotion. See also [operators].
#' @eval op_docs("arithmetic")
#' @examples
#' x <- torch$tensor(c(-3, 4))
#' x$add(1, alpha = 2)
#' torch$div(x, 2, rounding_mode = "floor")
#' x$abs_()
#' @include registry.R
NULL

help_page("arithmetic")
op(add(input, other, alpha = 1L), "`input + alpha * other`.", in_place = TRUE)
op(sub(input, other, alpha = 1L), "`input - alpha * other`.", in_place = TRUE)
op(mul(input, other), "`input * other`.", in_place = TRUE)
op(
  div(input, other, rounding_mode = NULL),
  "`input / other`, or that rounded by `\"trunc\"` or `\"floor\"`.",
  in_place = TRUE
)
op(true_divide(input, other), "`input / other`.", in_place = TRUE)
op(pow(input, exponent), "`input^exponent`.", in_place = TRUE)
op(neg(input), "`-input`.", in_place = TRUE)
op(abs(input), "The magnitude.", in_place = TRUE)
op(sign(input), "-1, 0 or 1.", in_place = TRUE)
