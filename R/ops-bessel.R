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
page_arguments(
  v = "This is the order, which may be any real number. It broadcasts with `z`.",
  z = "These are the real points at which the function is evaluated."
)
op_help("special$jv", "Returns J, the Bessel function of the first kind, of order `v` at `z`.")
op_help("special$yv", "Returns Y, the Bessel function of the second kind, of order `v` at `z`.")
op_help("special$iv", "Returns I, the modified Bessel function of the first kind, of order `v` at `z`.")
op_help("special$kv", "Returns K, the modified Bessel function of the second kind, of order `v` at `z`.")
op_help("special$ive", "Returns the scaled function `exp(-abs(z)) * iv(v, z)`, with no overflow on the way.")
op_help("special$kve", "Returns the scaled function `exp(z) * kv(v, z)`, with no underflow on the way.")
op_help("special$bessel_j0", "Returns the Bessel function of the first kind of order 0, `jv(0, input)`.")
op_help("special$bessel_j1", "Returns the Bessel function of the first kind of order 1, `jv(1, input)`.")
op_help("special$bessel_y0", "Returns the Bessel function of the second kind of order 0, `yv(0, input)`.")
op_help("special$bessel_y1", "Returns the Bessel function of the second kind of order 1, `yv(1, input)`.")
op_help("i0", "Returns the modified Bessel function of the first kind of order 0, `iv(0, input)`.")
op_alias("special$i0", "i0")
op_alias("special$modified_bessel_i0", "i0")
op_help("special$i1", "Returns the modified Bessel function of the first kind of order 1, `iv(1, input)`.")
op_alias("special$modified_bessel_i1", "special$i1")
op_help("special$i0e", "Returns the scaled function `exp(-abs(input)) * iv(0, input)`.")
op_help("special$i1e", "Returns the scaled function `exp(-abs(input)) * iv(1, input)`.")
op_help(
  "special$modified_bessel_k0",
  "Returns the modified Bessel function of the second kind of order 0, `kv(0, input)`."
)
op_help(
  "special$modified_bessel_k1",
  "Returns the modified Bessel function of the second kind of order 1, `kv(1, input)`."
)
op_help("special$scaled_modified_bessel_k0", "Returns the scaled function `exp(input) * kv(0, input)`.")
op_help("special$scaled_modified_bessel_k1", "Returns the scaled function `exp(input) * kv(1, input)`.")
