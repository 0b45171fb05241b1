#' Error, gamma and zeta functions
#'
#' Integers come out in the default dtype. In `float128` the error functions, `lgamma()` and `digamma()` are within 8
#' units in the last place, away from their zeros. See also [tails] and [bessel].
#'
#' Against mpmath, over a seeded sweep with tiny and huge arguments, the worst error of `polygamma()`, `zeta()`,
#' `betaln()` and `lchoose()` was under the dtype's epsilon. Where the last two are under 1, that error is absolute.
#' `zeta()` has first and second derivatives, as described in [tails]. The others have them of every order.
#' @eval op_docs("special")
#' @examples
#' print(-torch$digamma(quad(1)), digits = 34)
#' torch$erfc(quad(100))
#' print(torch$special$zeta(quad(3)), digits = 34)
#' @include registry.R
NULL

help_page("special")
op_help("erf", "The error function.")
op_help("special$erf", "The same.")
op_help("erfc", "`1 - erf(input)`, accurate in the tail.")
op_help("special$erfc", "The same.")
op_help("erfinv", "The inverse of `erf()`.")
op_help("special$erfinv", "The same.")
op_help("lgamma", "The logarithm of the magnitude of the gamma function.")
op_help("special$gammaln", "The same.")
op_help("digamma", "Its derivative.")
op_help("special$digamma", "The same.")
op_help("special$psi", "The same.")
op_help("polygamma", "The derivative of order `n` of `digamma()`. The time does not grow with `n`.")
op_help("special$polygamma", "The same.")
op_help("mvlgamma", "The logarithm of the multivariate gamma function in `p` dimensions, for `input > (p - 1) / 2`.")
op_help("special$multigammaln", "The same.")
op_help("special$betaln", "The logarithm of the beta function, for `a` and `b` of at least 0.")
op_help(
  "special$lchoose",
  "The logarithm of the binomial coefficient's magnitude. Unless `k` is whole, `n`, `k` and `n - k` must exceed -1."
)
op_help(
  "special$zeta",
  "Hurwitz's zeta function, which is NaN for `input < 1`. Without `other` it is Riemann's, on the whole line."
)
