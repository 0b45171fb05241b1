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
page_arguments(
  `index, indices` = "These are the positions to read or write, counted from 0.",
  src = "These are the values to write, each at the position that the matching element of `index` names.",
  source = "This holds the slices to write, one along `dim` for each element of `index`.",
  value = "This is the single value to write.",
  reduce = "`NULL` overwrites the elements, and `\"add\"` adds to them.",
  alpha = "This number multiplies `source` before it is added.",
  `mask, condition` = "This is a logical tensor, which is broadcast with `input`.",
  other = "These are the values to take where `condition` is false.",
  as_tuple = "If `TRUE`, the result is a list with one vector of positions for each dim."
)
op_help(
  "index_select",
  "Returns the slices at the positions `index` along `dim`, such as some rows or columns of a matrix."
)
op_help("take", "Returns the elements at the positions `index`, counted in row order through the whole tensor.")
op_help(
  "take_along_dim",
  "Returns what `gather()` does, after broadcasting `input` with `indices` in the other dims. Without `dim`, it",
  "flattens both first."
)
op_help(
  "gather",
  "Returns a tensor with the shape of `index`, whose elements are read along `dim`. For a matrix and `dim = 1`,",
  "element `[i, j]` of the result is `input[i, index[i, j]]`, with all positions counted from 0."
)
op_help(
  "scatter",
  "Returns `input` with `src`, or one `value`, written along `dim`. For a matrix and `dim = 1`, `src[i, j]` goes to",
  "`[i, index[i, j]]`, which is where `gather()` reads. The last of repeated indices stays."
)
op_help(
  "scatter_add",
  "Returns `input` with `src` added along `dim`. For a matrix and `dim = 1`, `src[i, j]` is added to",
  "`[i, index[i, j]]`. Repeated indices add up."
)
op_help(
  "index_add",
  "Returns `input` with the slices of `alpha * source` added to those at the positions `index` along `dim`."
)
op_help(
  "index_copy",
  "Returns `input` with the slices at the positions `index` along `dim` replaced by those of `source`."
)
op_help("index_fill", "Returns `input` with the slices at the positions `index` along `dim` filled with `value`.")
op_help("masked_select", "Returns a vector of the elements where `mask` is true, in row order.")
op_help("masked_fill", "Returns `input` with `value` in place of the elements where `mask` is true.")
op_help(
  "where",
  "Returns `input` where `condition` is true and `other` elsewhere, as `ifelse()` does. Given the condition alone, it",
  "returns the positions where that is true, as a list with one vector for each dim."
)
op_help("nonzero", "Returns the positions of the elements that are not zero, as a matrix with a row for each element.")
