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
page_arguments(
  n = "For `polygamma()`, this is the order of the derivative, from 0. For `lchoose()`, it is the size of the set.",
  p = "This is the number of dimensions of the multivariate gamma function.",
  `a, b` = "This is one of the two shapes of the beta function.",
  k = "This is the number of items that are chosen.",
  other = "This is the shift of the terms in Hurwitz's zeta function."
)
op_help(
  "erf",
  "Returns the error function, which is `2 / sqrt(pi)` times the integral of `exp(-t^2)` from 0 to `input`."
)
op_alias("special$erf", "erf")
op_help("erfc", "Returns the complementary error function `1 - erf(input)`, and keeps its digits in the tail.")
op_alias("special$erfc", "erfc")
op_help("erfinv", "Returns the inverse of the error function, for inputs from -1 to 1.")
op_alias("special$erfinv", "erfinv")
op_help("lgamma", "Returns the logarithm of the magnitude of the gamma function, `log(abs(gamma(input)))`.")
op_alias("special$gammaln", "lgamma")
op_help("digamma", "Returns the digamma function, which is the derivative of `lgamma()`.")
op_alias("special$digamma", "digamma")
op_alias("special$psi", "digamma")
op_help(
  "polygamma",
  "Returns the derivative of order `n` of `digamma()`, as `psigamma()` does. The time does not grow with `n`."
)
op_alias("special$polygamma", "polygamma")
op_help(
  "mvlgamma",
  "Returns the logarithm of the multivariate gamma function in `p` dimensions, for `input > (p - 1) / 2`. It is",
  "`p * (p - 1) / 4 * log(pi) + sum(lgamma(input - (0:(p - 1)) / 2))`."
)
op_alias("special$multigammaln", "mvlgamma")
op_help(
  "special$betaln",
  "Returns the logarithm of the beta function, `lgamma(a) + lgamma(b) - lgamma(a + b)`, for `a` and `b` of at least 0."
)
op_help(
  "special$lchoose",
  "Returns the logarithm of the binomial coefficient's magnitude, `log(abs(choose(n, k)))`. Unless `k` is whole, `n`,",
  "`k` and `n - k` must exceed -1."
)
op_help(
  "special$zeta",
  "Returns Hurwitz's zeta function, the sum of `(k + other)^-input` over whole `k` from 0, which is NaN for",
  "`input < 1`. Without `other` it returns Riemann's, on the whole line."
)
