#' Flipping, repeating and triangles
#'
#' These copy. For those that do not, see [views].
#' @eval op_docs("rearranging")
#' @examples
#' x <- torch$arange(4)$view(2, 2)
#' x$flip(1)
#' x$tile(1, 2)
#' x$`repeat`(2, 1) # `repeat` is a word of R, so it needs the backticks.
#' x$tril()
#' @include registry.R
NULL

help_page("rearranging")
op_help("flip", "Reverses along some dims.")
op_help("roll", "Shifts cyclically.")
op_help("repeat", "Repeats the whole, with a count for each dim.")
op_help("tile", "The same, where missing leading counts are 1.")
op_help("repeat_interleave", "Repeats each element or slice.")
op_help("diag", "The diagonal of a matrix, or a matrix with this diagonal.")
op_help("diag_embed", "Matrices whose diagonals are the last dim.")
op_help("tril", "Keeps the lower triangle.")
op_help("triu", "Keeps the upper triangle.")
