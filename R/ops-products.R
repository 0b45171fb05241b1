#' Products of vectors and matrices
#'
#' The operands have one dtype, unless one is `float128` or an R value. In `float128`, every entry of a matrix
#' product is the exact sum rounded once, so it has the same bits on any CPU and any number of threads.
#' That includes the sum in `addmm()`, and the bias of a linear layer. `addmm()` rounds twice only if a factor is not
#' finite, if `alpha * mat1` overflows or comes within 2^113 of underflow, or if it is inexact and `mat2` is not finite.
#'
#' In any floating dtype, each entry of `cross()` is within two units in its last place, however its terms cancel.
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
op(addmm(input, mat1, mat2, beta = 1L, alpha = 1L), "`beta * input + alpha * mm(mat1, mat2)`.", in_place = TRUE)
op(outer(input, vec2), "The matrix of all products of two vectors.")
op(inner(input, other), "Sums products over the last dim of each.")
op(cross(input, other, dim = NULL), "The cross product, along the first dim of size 3 unless one is given.")
op(kron(input, other), "The Kronecker product.")
op(
  tensordot(a, b, dims = 2),
  "Sums products over a count of dims, or over a list of those of `a` and those of `b`.",
  "torch"
)
op(
  einsum(equation, ...operands),
  "Sums products over the subscripts that the result lacks, from left to right.",
  "torch"
)
