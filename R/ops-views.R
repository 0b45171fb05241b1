#' Views
#'
#' A view shares the memory of its input, so a change to one shows in the other.
#' @eval op_docs("views")
#' @examples
#' x <- torch$arange(6)$view(2, 3)
#' x$t()
#' x$unsqueeze(0)$shape
#' x$narrow(1, 0, 2)$fill_(0)
#' x
#' @include registry.R
NULL

help_page("views")
op(view(input, ...size), "Another shape, if the strides allow it. One size can be -1.", "method")
op(view_as(input, other), "The same, with the shape of `other`.", "method")
op(reshape(input, ...shape), "Another shape: a view if it can be, or else a copy.")
op(reshape_as(input, other), "The same, with the shape of `other`.", "method")
op(flatten(input, start_dim = 0, end_dim = -1), "Merges a run of dims, as `reshape()` would.")
op(unflatten(input, dim, sizes), "Splits one dim into several.")
op(squeeze(input, dim = NULL), "Drops dims of size 1.", in_place = TRUE)
op(unsqueeze(input, dim), "Adds a dim of size 1.", in_place = TRUE)
op(permute(input, ...dims), "Reorders the dims.")
op(movedim(input, source, destination), "Moves some dims, and keeps the order of the rest.")
op(transpose(input, dim0, dim1), "Swaps two dims.", in_place = TRUE)
op(t(input), "Transposes a matrix.", in_place = TRUE)
property("T", "All dims reversed.")
property("mT", "The last two dims swapped.")
op(expand(input, ...size), "Repeats dims of size 1 without copying. -1 keeps a size.", "method")
op(expand_as(input, other), "The same, to the shape of `other`.", "method")
op(broadcast_to(input, size), "The same.")
op(broadcast_tensors(...tensors), "Expands several tensors to one shape.", "torch")
op(narrow(input, dim, start, length), "A run of positions along a dim.")
op(select(input, dim, index), "One position along a dim.")
op(unfold(input, dimension, size, step), "Sliding windows along a dim, in a new last dim.", "method")
op(diagonal(input, offset = 0, dim1 = 0, dim2 = 1), "A diagonal of two dims, as the last dim.")
