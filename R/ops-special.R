#' Error and gamma functions
#'
#' In `float128` these are within 8 units in the last place, away from their zeros.
#' @eval op_docs("special")
#' @examples
#' print(-torch$digamma(quad(1)), digits = 34)
#' torch$erfc(quad(100))
#' @include registry.R
NULL

help_page("special")
op(erf(input), "The error function.", in_place = TRUE)
op(erfc(input), "`1 - erf(input)`, accurate in the tail.", in_place = TRUE)
op(erfinv(input), "The inverse of `erf()`.", in_place = TRUE)
op(lgamma(input), "The logarithm of the magnitude of the gamma function.", in_place = TRUE)
op(digamma(input), "Its derivative.", in_place = TRUE)
