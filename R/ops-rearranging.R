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
op(flip(input, ...dims), "Reverses along some dims.")
op(roll(input, shifts, dims = NULL), "Shifts cyclically.")
op(`repeat`(input, ...repeats), "Repeats the whole, with a count for each dim.", "method")
op(tile(input, ...dims), "The same, where missing leading counts are 1.")
op(repeat_interleave(input, repeats = NULL, dim = NULL, output_size = NULL), "Repeats each element or slice.")
op(diag(input, diagonal = 0), "The diagonal of a matrix, or a matrix with this diagonal.")
op(diag_embed(input, offset = 0, dim1 = -2, dim2 = -1), "Matrices whose diagonals are the last dim.")
op(tril(input, diagonal = 0), "Keeps the lower triangle.", in_place = TRUE)
op(triu(input, diagonal = 0), "Keeps the upper triangle.", in_place = TRUE)
