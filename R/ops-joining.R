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
op_help("cat", "Joins along a dim that they have.")
op_help("stack", "Joins along a new dim.")
op_help("hstack", "Joins side by side.")
op_help("vstack", "Joins one above the other.")
op_help("block_diag", "Puts matrices along a diagonal.")
op_help("split", "Views of one size, or of the given sizes.")
op_help("Tensor$split", "The same.")
op_help("chunk", "At most this many views.")
op_help("unbind", "A view for each position of a dim.")
