#' Bessel's functions
#'
#' The order `v` is any real number. The time is bounded whatever the order and the argument. Below zero, only I and J
#' of whole order are real, and the others give NaN. Integers come out in the default dtype.
#'
#' There are first and second derivatives in the argument and in the order, as described in [tails].
#'
#' @section Accuracy:
#' These are the worst errors against mpmath, in units of the dtype's epsilon, over a seeded sweep with orders from -100
#' to 1000 and arguments from 1e-30 to 1e30. Where J and Y oscillate, they are relative to the amplitude.
#'
#' | | values | first derivatives | second derivatives |
#' |---|---|---|---|
#' | up to `float64` | 0.5 | 0.5 | 0.5 |
#' | `float128` | 1 | 60 | 80000 |
#'
#' At larger orders the relative error in `float128` may reach `1e-37 * v`, which is far less than the effect of
#' rounding the argument. A derivative in an order past about 1e34 may be NaN.
#' @eval op_docs("bessel")
#' @examples
#' print(torch$special$kv(quad(1) / 3, 2), digits = 34)
#' torch$special$jv(1e12, quad(1e12))
#' @include registry.R
NULL

help_page("bessel")
op_help("special$jv", "J, of the first kind.")
op_help("special$yv", "Y, of the second kind.")
op_help("special$iv", "I, the modified function of the first kind.")
op_help("special$kv", "K, the modified function of the second kind.")
op_help("special$ive", "`exp(-abs(z))` times I, with no overflow on the way.")
op_help("special$kve", "`exp(z)` times K, with no underflow on the way.")
op_help("special$bessel_j0", "J of order 0.")
op_help("special$bessel_j1", "J of order 1.")
op_help("special$bessel_y0", "Y of order 0.")
op_help("special$bessel_y1", "Y of order 1.")
op_help("i0", "I of order 0.")
op_help("special$i0", "The same.")
op_help("special$modified_bessel_i0", "The same.")
op_help("special$i1", "I of order 1.")
op_help("special$modified_bessel_i1", "The same.")
op_help("special$i0e", "`ive()` of order 0.")
op_help("special$i1e", "`ive()` of order 1.")
op_help("special$modified_bessel_k0", "K of order 0.")
op_help("special$modified_bessel_k1", "K of order 1.")
op_help("special$scaled_modified_bessel_k0", "`kve()` of order 0.")
op_help("special$scaled_modified_bessel_k1", "`kve()` of order 1.")
