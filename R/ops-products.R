#' Products of vectors and matrices
#'
#' The operands have one dtype, unless one is `float128` or an R value. In `float128`, every entry of a matrix
#' product is the exact sum rounded once, so it has the same bits on any CPU and any number of threads.
#' That includes the sum in `addmm()`, and the bias of a linear layer. `addmm()` rounds twice only if a factor is not
#' finite, if `alpha * mat1` overflows or comes within 2^113 of underflow, or if it is inexact and `mat2` is not finite.
#'
#' Complex operands may stand beside real ones of the same precision. Only `vdot()` conjugates: for the conjugate
#' transpose of a matrix, use `x$mH`. In `complex256`, each part of each entry is the exact sum rounded once. So is that
#' of `addmm()`, if `alpha` and `beta` are real.
#'
#' In any real floating dtype, each entry of `cross()` is within two units in its last place, however its terms cancel.
#' @eval op_docs("products")
#' @examples
#' a <- quad(matrix(c("1e30", "1", "-1e30"), 1))
#' torch$mm(a, torch$ones(3, 1))
#' torch$matmul(torch$ones(4, 2, 3), torch$ones(3))$shape
#' @include registry.R
NULL

help_page("products")
op_help("matmul", "The product of vectors, matrices or batches of them, with broadcasting.")
op_help("dot", "Of two vectors. Nothing is conjugated.")
op_help("vdot", "The same, with the conjugate of the first vector: the inner product of complex vectors.")
op_help("mv", "Of a matrix and a vector.")
op_help("mm", "Of two matrices.")
op_help("bmm", "Of two batches of matrices.")
op_help("addmm", "`beta * input + alpha * mm(mat1, mat2)`.")
op_help("baddbmm", "The same for batches of matrices.")
op_help("outer", "The matrix of all products of two vectors.")
op_help("inner", "Sums products over the last dim of each.")
op_help("cross", "The cross product, along the first dim of size 3 unless one is given.")
op_help("kron", "The Kronecker product.")
op_help("tensordot", "Sums products over a count of dims, or over a list of those of `a` and those of `b`.")
op_help("einsum", "Sums products over the subscripts that the result lacks, from left to right.")
