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
page_arguments(
  size = c(
    "This is the shape of the result, as a vector or, where the usage shows `size...`, as separate numbers. For",
    "`unfold()`, it is the length of each window."
  ),
  shape = "This is the shape of the result, as a vector or as separate numbers.",
  other = "This is the tensor whose shape the result takes.",
  sizes = "These are the sizes of the new dimensions. One can be -1, for what is left.",
  dims = "These are all the dimensions in their new order, counted from 0.",
  source = "These are the dimensions to move, counted from 0.",
  destination = "These are the places that the dimensions move to, counted from 0.",
  dim0 = "This is the first of the two dimensions to swap. It counts from 0, and -1 is the last.",
  dim1 = "This is the second dimension to swap, or for `diagonal()` that of the rows. It counts from 0.",
  start = "This is the first position to keep, counted from 0.",
  length = "This is the number of positions to keep.",
  index = "This is the position to keep, counted from 0.",
  dimension = "This is the dimension that the window slides along. It counts from 0, and -1 is the last.",
  step = "This is how far the window moves each time."
)
op_help(
  "view",
  "Returns a view of the elements, in row order, with another shape. One size can be -1, for what is left. It is an",
  "error if the strides do not allow a view."
)
op_help("view_as", "Returns a view with the shape of `other`. It is an error if the strides do not allow a view.")
op_help(
  "reshape",
  "Returns the elements, in row order, with another shape. One size can be -1, for what is left. The result is a view",
  "if it can be, and otherwise a copy."
)
op_help(
  "reshape_as",
  "Returns the elements with the shape of `other`, as a view if it can be, and otherwise as a copy."
)
op_help(
  "flatten",
  "Returns the tensor with the dims from `start_dim` to `end_dim` merged into one, as `reshape()` would."
)
op_help("ravel", "Returns all the elements in row order as a contiguous vector, which is a view if it can be.")
op_help("unflatten", "Returns a view in which the dim `dim` is split into several dims with the given `sizes`.")
op_help(
  "squeeze",
  "Returns a view without the dims of size 1. If `dim` names one or several dims, only those can be dropped."
)
op_help("unsqueeze", "Returns a view with a new dim of size 1 at the position `dim`.")
op_help("permute", "Returns a view with the dims in the order `dims`, as `aperm()` would arrange them.")
op_help("movedim", "Returns a view with the dims `source` moved to `destination`. The other dims keep their order.")
op_help("transpose", "Returns a view with the dims `dim0` and `dim1` swapped.")
op_help("t", "Returns the transpose of a matrix, as a view.")
op_help("T", "This is a view with all the dims in reverse order, which for a matrix is its transpose.")
op_help("mT", "This is a view with the last two dims swapped, which transposes each matrix of a batch.")
op_help(
  "expand",
  "Returns a view in which dims of size 1 are repeated to reach `size`, without copying. -1 keeps a size."
)
op_help(
  "expand_as",
  "Returns a view in which dims of size 1 are repeated to reach the shape of `other`, without copying."
)
op_alias("broadcast_to", "expand")
op_help("broadcast_tensors", "Returns a list of views of the tensors, all expanded to one common shape.")
op_help("narrow", "Returns a view of `length` neighbouring positions along `dim`, beginning at `start`.")
op_help("select", "Returns a view of the slice at the position `index` along `dim`. The result lacks that dim.")
op_help(
  "unfold",
  "Returns a view of all the sliding windows along a dim. The elements of each window lie in a new last dim."
)
op_help(
  "diagonal",
  "Returns a view of a diagonal of the matrices in `dim1` and `dim2`. The diagonal becomes the last dim."
)
