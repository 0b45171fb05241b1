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
op_help("special$ndtr", "The standard normal distribution function.")
op_help("special$log_ndtr", "Its logarithm.")
op_help("special$ndtri", "Its inverse.")
op_help("special$erfcx", "`exp(input^2) * erfc(input)`, with no overflow on the way.")
op_help("special$gammainc", "The lower tail of the gamma distribution of shape `input`, at `other`.")
op_help("igamma", "The same.")
op_help("special$gammaincc", "The upper tail.")
op_help("igammac", "The same.")
op_help("special$log_gammainc", "The logarithm of the lower tail, also where the tail itself underflows.")
op_help("special$log_gammaincc", "That of the upper tail.")
op_help("special$gammaincinv", "The point whose lower tail is `y`.")
op_help("special$gammainccinv", "The point whose upper tail is `y`.")
op_help("special$betainc", "The lower tail of the beta distribution of shapes `a` and `b`, at `x`.")
op_help("special$betaincc", "The upper tail.")
op_help("special$log_betainc", "The logarithm of the lower tail, also where the tail itself underflows.")
op_help("special$log_betaincc", "That of the upper tail.")
op_help("special$betaincinv", "The point whose lower tail is `y`.")
op_help("special$betainccinv", "The point whose upper tail is `y`.")
op_help("special$stdtr", "The distribution function of Student's t.")
op_help("special$stdtrit", "Its inverse.")
