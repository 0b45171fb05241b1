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
op_help("view", "Another shape, if the strides allow it. One size can be -1.")
op_help("view_as", "The same, with the shape of `other`.")
op_help("reshape", "Another shape: a view if it can be, or else a copy.")
op_help("reshape_as", "The same, with the shape of `other`.")
op_help("flatten", "Merges a run of dims, as `reshape()` would.")
op_help("ravel", "All the elements as a contiguous vector, which is a view if it can be.")
op_help("unflatten", "Splits one dim into several.")
op_help("squeeze", "Drops dims of size 1.")
op_help("unsqueeze", "Adds a dim of size 1.")
op_help("permute", "Reorders the dims.")
op_help("movedim", "Moves some dims, and keeps the order of the rest.")
op_help("transpose", "Swaps two dims.")
op_help("t", "Transposes a matrix.")
op_help("T", "All dims reversed.")
op_help("mT", "The last two dims swapped.")
op_help("expand", "Repeats dims of size 1 without copying. -1 keeps a size.")
op_help("expand_as", "The same, to the shape of `other`.")
op_help("broadcast_to", "The same.")
op_help("broadcast_tensors", "Expands several tensors to one shape.")
op_help("narrow", "A run of positions along a dim.")
op_help("select", "One position along a dim.")
op_help("unfold", "Sliding windows along a dim, in a new last dim.")
op_help("diagonal", "A diagonal of two dims, as the last dim.")
