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
