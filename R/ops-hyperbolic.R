#' Hyperbolic and logistic functions
#'
#' In `float128` these are correctly rounded. All but `logit()` take complex numbers: see [exponential] for their branch
#' cuts and accuracy.
#' @eval op_docs("hyperbolic")
#' @examples
#' x <- torch$tensor(c(-1, 0, 1))
#' x$tanh()
#' x$sigmoid()$logit()
#' @include registry.R
NULL

help_page("hyperbolic")
op_help("sinh", "The hyperbolic sine.")
op_help("cosh", "The hyperbolic cosine.")
op_help("tanh", "The hyperbolic tangent.")
op_help("asinh", "The inverse of `sinh()`.")
op_help("acosh", "The inverse of `cosh()`.")
op_help("atanh", "The inverse of `tanh()`.")
op_help("sigmoid", "`1 / (1 + exp(-input))`.")
op_help("logit", "Its inverse, after clamping to `eps` from 0 and from 1.")
op_help("special$expit", "Another name for `sigmoid()`.")
op_help("special$logit", "Another name for `logit()`.")
