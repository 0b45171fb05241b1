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
op_help("tensor", "A copy of R data or of a tensor.")
op_help("as_tensor", "The same, but a tensor is kept or cast, with its history.")
op_help("from_numpy", "The same, for an R array or a NumPy one. See [numpy].")
op_help("scalar_tensor", "A 0-d tensor, of the default dtype.")
op_help("zeros", "Zeros.")
op_help("empty", "Zeros too: memory is never left as it was found.")
op_help("ones", "Ones.")
op_help("full", "One value throughout. With a `dtype`, it can be text.")
op_help("zeros_like", "Zeros, with the shape and dtype of `input`.")
op_help("empty_like", "The same.")
op_help("ones_like", "Ones, likewise.")
op_help("full_like", "One value, likewise.")
op_help("new_tensor", "A copy of data, with the dtype of `x`.")
op_help("new_zeros", "Zeros, likewise.")
op_help("new_ones", "Ones, likewise.")
op_help("new_full", "One value, likewise.")
op_help("eye", "The identity matrix.")
