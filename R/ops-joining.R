#' Joining and splitting
#'
#' Tensors of different dtypes are promoted.
#' @eval op_docs("joining")
#' @examples
#' x <- torch$ones(1, 2)
#' torch$cat(list(x, x + 1))
#' torch$stack(c(x, x), dim = 2)$shape
#' @include registry.R
NULL

help_page("joining")
page_arguments(
  tensor = "This is the tensor to split.",
  `split_size_or_sections, split_size` = c(
    "This is the size of each piece along `dim`, or a vector with one size for each piece."
  ),
  chunks = "This is the largest number of pieces to return."
)
op_help(
  "cat",
  "Returns the tensors joined along a dim that they already have. For matrices, `dim = 0` acts as `rbind()`."
)
op_help("stack", "Returns tensors of one shape joined along a new dim, which is put at the position `dim`.")
op_help("hstack", "Returns the tensors joined side by side: along dim 1, or end to end if they are vectors.")
op_help("vstack", "Returns the tensors joined one above the other, along dim 0. A vector counts as one row.")
op_help("block_diag", "Returns a matrix that has the given matrices along its diagonal, and zeros elsewhere.")
op_help(
  "split",
  "Returns a list of views that cut the tensor along `dim`. Given one size, the last piece may be smaller."
)
op_alias("Tensor$split", "split")
op_help(
  "chunk",
  "Returns a list of at most `chunks` views that cut the tensor along `dim`. Only the last may be smaller."
)
op_help("unbind", "Returns a list with one view for each position along `dim`. The views lack that dim.")
