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
op_help("index_select", "The slices at some positions of a dim.")
op_help("take", "Elements by their position in row order.")
op_help("take_along_dim", "As `gather()`, with broadcasting.")
op_help("gather", "For each index, the element of its lane.")
op_help("scatter", "Writes where `gather()` reads. The last of repeated indices stays.")
op_help("scatter_add", "Adds there instead.")
op_help("index_add", "Adds to the slices that `index_select()` reads.")
op_help("index_copy", "Overwrites those slices.")
op_help("index_fill", "Fills them.")
op_help("masked_select", "The elements where a mask is true, in row order.")
op_help("masked_fill", "Replaces those elements.")
op_help("where", "`input` where the condition holds, and else `other`. With the condition alone, its positions.")
op_help("nonzero", "The positions of what is not zero: a row for each, or a vector for each dim.")
