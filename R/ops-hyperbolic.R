#' Hyperbolic and logistic functions
#'
#' In `float128` these are within one unit in the last place.
#' @eval op_docs("hyperbolic")
#' @examples
#' x <- torch$tensor(c(-1, 0, 1))
#' x$tanh()
#' x$sigmoid()$logit()
#' @include registry.R
NULL

help_page("hyperbolic")
op(sinh(input), "The hyperbolic sine.", in_place = TRUE)
op(cosh(input), "The hyperbolic cosine.", in_place = TRUE)
op(tanh(input), "The hyperbolic tangent.", in_place = TRUE)
op(asinh(input), "The inverse of `sinh()`.", in_place = TRUE)
op(acosh(input), "The inverse of `cosh()`.", in_place = TRUE)
op(atanh(input), "The inverse of `tanh()`.", in_place = TRUE)
op(sigmoid(input), "`1 / (1 + exp(-input))`.", in_place = TRUE)
op(logit(input, eps = NULL), "Its inverse, after clamping to `eps` from 0 and from 1.", in_place = TRUE)
