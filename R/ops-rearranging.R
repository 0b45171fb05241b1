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
page_arguments(
  dims = c(
    "For `flip()` and `roll()`, these are the dimensions to work along, counted from 0. For `tile()`, they are the",
    "numbers of copies along each dimension."
  ),
  shifts = "This is how many places the elements move toward the end, with one number for each of `dims`.",
  repeats = c(
    "For `repeat()`, this is the number of copies along each dimension. For `repeat_interleave()`, it is the number",
    "of copies of each element: one number for all, or one for each."
  ),
  output_size = "If this is given, it must be the size of the result along `dim`.",
  diagonal = "This picks the diagonal: 0 is the main one, 1 is the next above it, and -1 is the next below."
)
op_help("flip", "Returns a copy with the order of the elements reversed along each of `dims`.")
op_help(
  "roll",
  "Returns a copy with the elements shifted along `dims`, so that those which pass the end come back at the start.",
  "Without `dims`, it shifts all the elements in row order."
)
op_help("repeat", "Returns copies of the whole tensor laid side by side. It needs a count for every dim.")
op_help(
  "tile",
  "Returns copies of the whole tensor laid side by side. If there are too few counts, the leading ones are 1."
)
op_help(
  "repeat_interleave",
  "Returns each slice along `dim` repeated in place, as `rep(x, each = )` does. Without `dim`, it repeats each element",
  "and returns a vector."
)
op_help("diag", "Returns a diagonal of a matrix as a vector. Given a vector, it returns a matrix with that diagonal.")
op_help("diag_embed", "Returns diagonal matrices, one for each vector along the last dim of `input`.")
op_help("tril", "Returns each matrix with zeros above the chosen diagonal, which leaves its lower triangle.")
op_help("triu", "Returns each matrix with zeros below the chosen diagonal, which leaves its upper triangle.")
