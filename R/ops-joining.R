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
op(cat(tensors, dim = 0), "Joins along a dim that they have.", "torch")
op(stack(tensors, dim = 0), "Joins along a new dim.", "torch")
op(hstack(tensors), "Joins side by side.", "torch")
op(vstack(tensors), "Joins one above the other.", "torch")
op(block_diag(...tensors), "Puts matrices along a diagonal.", "torch")
op(split(tensor, split_size_or_sections, dim = 0), "Views of one size, or of the given sizes.", "torch")
op(split(input, split_size, dim = 0), "The same.", "method")
op(chunk(input, chunks, dim = 0), "At most this many views.")
op(unbind(input, dim = 0), "A view for each position of a dim.")
