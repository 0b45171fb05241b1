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
op(floor(input), "Rounds down.", in_place = TRUE)
op(ceil(input), "Rounds up.", in_place = TRUE)
op(trunc(input), "Rounds toward zero.", in_place = TRUE)
op(round(input, decimals = 0), "Rounds to the nearest, with ties to even.", in_place = TRUE)
op(frac(input), "What `trunc()` leaves.", in_place = TRUE)
op(floor_divide(input, other), "The quotient, rounded down. That of an infinity is infinite, as in R.", in_place = TRUE)
op(remainder(input, other), "What that leaves. It has the sign of `other`.", in_place = TRUE)
op(fmod(input, other), "The remainder with the sign of `input`.", in_place = TRUE)
