#' Products of vectors and matrices
#'
#' The operands have one dtype, unless one is `float128` or an R value. In `float128`, every entry of a matrix
#' product is the exact sum rounded once, so it has the same bits on any CPU and any number of threads.
#' @eval op_docs("products")
#' @examples
#' a <- quad(matrix(c("1e30", "1", "-1e30"), 1))
#' torch$mm(a, torch$ones(3, 1))
#' torch$matmul(torch$ones(4, 2, 3), torch$ones(3))$shape
#' @include registry.R
NULL

help_page("products")
op(matmul(input, other), "The product of vectors, matrices or batches of them, with broadcasting.")
op(dot(input, tensor), "Of two vectors.")
op(mv(input, vec), "Of a matrix and a vector.")
op(mm(input, mat2), "Of two matrices.")
op(bmm(input, mat2), "Of two batches of matrices.")
