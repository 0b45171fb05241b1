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
op_help("erf", "The error function.")
op_help("erfc", "`1 - erf(input)`, accurate in the tail.")
op_help("erfinv", "The inverse of `erf()`.")
op_help("lgamma", "The logarithm of the magnitude of the gamma function.")
op_help("digamma", "Its derivative.")
