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
page_arguments(
  eps = "If this is given, the input is first limited to the range from `eps` to `1 - eps`."
)
op_help("sinh", "Returns the hyperbolic sine, `(exp(input) - exp(-input)) / 2`.")
op_help("cosh", "Returns the hyperbolic cosine, `(exp(input) + exp(-input)) / 2`.")
op_help("tanh", "Returns the hyperbolic tangent, `sinh(input) / cosh(input)`.")
op_help("asinh", "Returns the inverse hyperbolic sine of each element.")
op_help("acosh", "Returns the inverse hyperbolic cosine of each element. A real number under 1 gives NaN.")
op_help("atanh", "Returns the inverse hyperbolic tangent of each element. A real number beyond -1 or 1 gives NaN.")
op_help("sigmoid", "Returns the logistic function `1 / (1 + exp(-input))`, as `plogis()` does.")
op_help("logit", "Returns the log-odds `log(input / (1 - input))`, which is the inverse of `sigmoid()`.")
op_alias("special$expit", "sigmoid")
op_alias("special$logit", "logit")
