#' Circular functions
#'
#' Angles are in radians. In `float128` these are within one unit in the last place, for angles of any size.
#' @eval op_docs("trigonometric")
#' @examples
#' print(4 * torch$atan(quad(1)), digits = 34)
#' torch$sin(quad("1e4000"))
#' @include registry.R
NULL

help_page("trigonometric")
op(sin(input), "The sine.", in_place = TRUE)
op(cos(input), "The cosine.", in_place = TRUE)
op(tan(input), "The tangent.", in_place = TRUE)
op(asin(input), "The inverse sine.", in_place = TRUE)
op(acos(input), "The inverse cosine.", in_place = TRUE)
op(atan(input), "The inverse tangent.", in_place = TRUE)
op(atan2(input, other), "The angle of the point (`other`, `input`).", in_place = TRUE)
