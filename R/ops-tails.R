#' Tail probabilities and quantiles
#'
#' The normal and t distribution functions and the regularized incomplete gamma and beta functions, with their inverses.
#' They have PyTorch's names where it has them, and otherwise SciPy's. Arguments broadcast, integers come out in the
#' default dtype, and an argument outside the domain gives NaN. Each tail keeps its digits however small it is, and the
#' time is bounded whatever the shapes.
#'
#' @section Derivatives:
#' There are first and second derivatives in every argument, the shapes included. A third is an error, except of the
#' normal functions. One that does not exist, as at a pole, is NaN.
#'
#' A derivative in a shape is a difference of high order, taken with more digits than the dtype has. It costs about 7
#' values, or 17 in `float128`. Its error is relative to the larger of itself and the function over the argument, where
#' a probability counts as its smaller tail. The error of a second derivative is likewise relative to what the first
#' derivatives make of it, and that of a logarithm in `x` to the square of the first.
#'
#' @section Accuracy:
#' These are the worst errors against mpmath, in units of the dtype's epsilon, over 72 seeded cases of each, with
#' shapes from 1e-40 to 1e16. The inverses had shapes from 0.03 to 100.
#'
#' | | values | first derivatives | second derivatives |
#' |---|---|---|---|
#' | up to `float64` | 0.5 | 0.9 | 0.9 |
#' | `float128` | 1 | 5 | 5300 |
#' @eval op_docs("tails")
#' @examples
#' print(torch$special$gammaincc(quad(2.5), 100), digits = 34)
#' torch$special$log_gammaincc(quad(2.5), 1e10)
#' a <- torch$tensor(2, dtype = torch$float64, requires_grad = TRUE)
#' torch$autograd$grad(torch$special$betainc(a, 3, 0.25), a)
#' @include registry.R
NULL

help_page("tails")
page_arguments(
  input = c(
    "This is the point at which a function is evaluated. For `ndtri()` it is a probability, and for the incomplete",
    "gamma functions it is the shape."
  ),
  `other, x, t` = "This is the point at which the distribution is cut into its two tails.",
  a = "This is the shape of the gamma distribution, or the first shape of the beta distribution.",
  b = "This is the second shape of the beta distribution.",
  `y, p` = "This is the probability of a tail, from 0 to 1.",
  df = "This is the number of degrees of freedom."
)
op_help("special$ndtr", "Returns the standard normal distribution function, as `pnorm(input)` does.")
op_help(
  "special$log_ndtr",
  "Returns the logarithm of the standard normal distribution function, as `pnorm(input, log.p = TRUE)` does."
)
op_help("special$ndtri", "Returns the standard normal quantile of each probability, as `qnorm(input)` does.")
op_help("special$erfcx", "Returns the scaled function `exp(input^2) * erfc(input)`, with no overflow on the way.")
op_help(
  "special$gammainc",
  "Returns the lower tail of the gamma distribution of shape `input` at `other`, as `pgamma(other, input)` does."
)
op_alias("igamma", "special$gammainc")
op_help(
  "special$gammaincc",
  "Returns the upper tail of the gamma distribution of shape `input` at `other`, which is",
  "`1 - gammainc(input, other)`."
)
op_alias("igammac", "special$gammaincc")
op_help(
  "special$log_gammainc",
  "Returns the logarithm of the lower tail `gammainc(a, x)`, also where the tail itself underflows."
)
op_help(
  "special$log_gammaincc",
  "Returns the logarithm of the upper tail `gammaincc(a, x)`, also where the tail itself underflows."
)
op_help(
  "special$gammaincinv",
  "Returns the point at which the gamma distribution has the lower tail `y`, as `qgamma(y, a)` does."
)
op_help(
  "special$gammainccinv",
  "Returns the point at which the gamma distribution of shape `a` has the upper tail `y`."
)
op_help(
  "special$betainc",
  "Returns the lower tail of the beta distribution of shapes `a` and `b` at `x`, as `pbeta(x, a, b)` does."
)
op_help("special$betaincc", "Returns the upper tail of the beta distribution at `x`, which is `1 - betainc(a, b, x)`.")
op_help(
  "special$log_betainc",
  "Returns the logarithm of the lower tail `betainc(a, b, x)`, also where the tail itself underflows."
)
op_help(
  "special$log_betaincc",
  "Returns the logarithm of the upper tail `betaincc(a, b, x)`, also where the tail itself underflows."
)
op_help(
  "special$betaincinv",
  "Returns the point at which the beta distribution has the lower tail `y`, as `qbeta(y, a, b)` does."
)
op_help(
  "special$betainccinv",
  "Returns the point at which the beta distribution of shapes `a` and `b` has the upper tail `y`."
)
op_help("special$stdtr", "Returns the distribution function of Student's t, as `pt(t, df)` does.")
op_help(
  "special$stdtrit",
  "Returns the quantile of Student's t distribution at the probability `p`, as `qt(p, df)` does."
)
