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
op_help("floor", "Rounds down.")
op_help("ceil", "Rounds up.")
op_help("trunc", "Rounds toward zero.")
op_help("round", "Rounds to the nearest, with ties to even.")
op_help("frac", "What `trunc()` leaves.")
op_help("floor_divide", "The quotient, rounded down. That of an infinity is infinite, as in R.")
op_help("remainder", "What that leaves. It has the sign of `other`.")
op_help("fmod", "The remainder with the sign of `input`.")
op_help("special$round", "Another name for `round()`.")
