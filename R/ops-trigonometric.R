#' Circular functions
#'
#' Angles are in radians. In `float128` these are correctly rounded, for angles of any size. All but `atan2()`
#' and `polar()` take complex numbers: see [exponential] for their branch cuts and accuracy.
#' @eval op_docs("trigonometric")
#' @examples
#' print(4 * torch$atan(quad(1)), digits = 34)
#' torch$sin(quad("1e4000"))
#' @include registry.R
NULL

help_page("trigonometric")
op_help("sin", "The sine.")
op_help("cos", "The cosine.")
op_help("tan", "The tangent.")
op_help("asin", "The inverse sine.")
op_help("acos", "The inverse cosine.")
op_help("atan", "The inverse tangent.")
op_help("atan2", "The angle of the point (`other`, `input`).")
op_help("angle", "The angle of a complex number, from `-pi` to `pi`. That of a real number is `pi` or 0.")
op_help("polar", "The complex numbers with these moduli and angles.")
