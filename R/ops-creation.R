#' Making tensors
#'
#' See [conversion] for the dtype that R data takes, and [quad()] for `float128`.
#' @eval op_docs("creation")
#' @examples
#' torch$tensor(list(c(1, 2), c(3, 4)))
#' torch$full(c(2, 2), "0.1", dtype = torch$float128)
#' torch$eye(2)
#' @include registry.R
NULL

help_page("creation")
page_arguments(
  data = "This is an R number, vector, array or nested list, or a tensor.",
  ndarray = "This is an R array or a NumPy one.",
  s = "This is the single value that the tensor holds.",
  input = "This is the tensor whose shape the result takes, with its dtype and device unless those are given.",
  fill_value = "This is the value of every element. If `dtype` is given it can be text, such as `\"0.1\"`.",
  n = "This is the number of rows.",
  m = "This is the number of columns. `NULL` makes the matrix square."
)
op_help("tensor", "Returns a new tensor that holds a copy of R data or of another tensor.")
op_help(
  "as_tensor",
  "Returns `data` as a tensor. R data is copied, but a tensor is kept or cast, with its gradient history."
)
op_help("from_numpy", "Returns a tensor that holds the values of an R array or a NumPy one. See [numpy].")
op_help(
  "scalar_tensor",
  "Returns a tensor with one value and no dims. It has the default dtype unless `dtype` is given."
)
op_help("zeros", "Returns a tensor of zeros with the shape `size`.")
op_help(
  "empty",
  "Returns a tensor with the shape `size`. It holds zeros, because memory is never left as it was found."
)
op_help("ones", "Returns a tensor of ones with the shape `size`.")
op_help("full", "Returns a tensor with the shape `size`, in which every element is `fill_value`.")
op_help("zeros_like", "Returns a tensor of zeros with the shape and dtype of `input`.")
op_alias("empty_like", "zeros_like")
op_help("ones_like", "Returns a tensor of ones with the shape and dtype of `input`.")
op_help("full_like", "Returns a tensor with the shape and dtype of `input`, in which every element is `fill_value`.")
op_help("new_tensor", "Returns a copy of `data` as a tensor with the dtype of `x`.")
op_help("new_zeros", "Returns a tensor of zeros with the shape `size` and the dtype of `x`.")
op_help("new_ones", "Returns a tensor of ones with the shape `size` and the dtype of `x`.")
op_help(
  "new_full",
  "Returns a tensor with the shape `size` and the dtype of `x`, in which every element is `fill_value`."
)
op_help("eye", "Returns the identity matrix, which has ones on its diagonal and zeros elsewhere.")
