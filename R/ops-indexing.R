#' Indices and masks
#'
#' Indices count from 0, and can be of any integer dtype or whole R numbers. For `[`, see [subscripts].
#' @eval op_docs("indexing")
#' @examples
#' x <- torch$arange(6)$view(2, 3)
#' x$index_select(1, c(2, 0))
#' x$gather(1, matrix(c(2, 0)))
#' x$masked_fill(x > 3, -1)
#' torch$where(x > 3)
#' @include registry.R
NULL

help_page("indexing")
op(index_select(input, dim, index), "The slices at some positions of a dim.")
op(take(input, index), "Elements by their position in row order.")
op(take_along_dim(input, indices, dim = NULL), "As `gather()`, with broadcasting.")
op(gather(input, dim, index), "For each index, the element of its lane.")
op(
  scatter(input, dim, index, src = NULL, reduce = NULL, value = NULL),
  "Writes where `gather()` reads. The last of repeated indices stays.",
  in_place = TRUE
)
op(scatter_add(input, dim, index, src), "Adds there instead.", in_place = TRUE)
op(index_add(input, dim, index, source, alpha = 1L), "Adds to the slices that `index_select()` reads.", in_place = TRUE)
op(index_copy(input, dim, index, source), "Overwrites those slices.", in_place = TRUE)
op(index_fill(input, dim, index, value), "Fills them.", in_place = TRUE)
op(masked_select(input, mask), "The elements where a mask is true, in row order.")
op(masked_fill(input, mask, value), "Replaces those elements.", in_place = TRUE)
op(
  where(condition, input = NULL, other = NULL),
  "`input` where the condition holds, and else `other`. With the condition alone, its positions.",
  self = 2L
)
op(nonzero(input, as_tuple = FALSE), "The positions of what is not zero: a row for each, or a vector for each dim.")
