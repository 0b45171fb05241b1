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
page_arguments(
  `tensor, vec, vec2` = "This is the vector on the right of the product.",
  mat1 = "This is the matrix on the left of the product.",
  mat2 = "This is the matrix on the right of the product, or for `bmm()` the batch of them.",
  batch1 = "This is the batch of matrices on the left, of shape `[B, n, k]`.",
  batch2 = "This is the batch of matrices on the right, of shape `[B, k, m]`.",
  beta = "This number multiplies `input` before the product is added.",
  alpha = "This number multiplies the product.",
  dim = "This is the dimension, of size 3, that holds the vectors. It counts from 0, and -1 is the last.",
  `a, b` = "This is one of the two tensors to multiply.",
  dims = c(
    "A number `n` pairs the last `n` dims of `a` with the first `n` of `b`. A list of two vectors names the dims of",
    "`a` and those of `b` to pair, counted from 0."
  ),
  equation = "This has a letter for each dim of each operand, and after `->` for each dim of the result.",
  operands = "These are the tensors that the equation describes, in its order."
)
op_help(
  "matmul",
  "Returns the matrix product of vectors, matrices or batches of matrices. The dims of the batches broadcast."
)
op_help("dot", "Returns the dot product of two vectors, `sum(input * tensor)`. Nothing is conjugated.")
op_help(
  "vdot",
  "Returns the inner product of two complex vectors, `sum(Conj(input) * other)`. For real ones it is `dot()`."
)
op_help("mv", "Returns the product of the matrix `input` and the vector `vec`, as a vector.")
op_help("mm", "Returns the matrix product of the two matrices `input` and `mat2`.")
op_help("bmm", "Returns the products of two batches of matrices, so that `[B, n, k]` and `[B, k, m]` give `[B, n, m]`.")
op_help("addmm", "Returns `beta * input + alpha * mm(mat1, mat2)`, which adds a matrix product to `input`.")
op_help(
  "baddbmm",
  "Returns `beta * input + alpha * bmm(batch1, batch2)`, which adds a batch of matrix products to `input`."
)
op_help("outer", "Returns the outer product of two vectors, whose element `[i, j]` is `input[i] * vec2[j]`.")
op_help(
  "inner",
  "Returns the sums of products over the last dim of each operand. For matrices that is `mm(input, t(other))`."
)
op_help(
  "cross",
  "Returns the cross product of vectors of length 3, along the first dim of size 3 unless `dim` is given."
)
op_help("kron", "Returns the Kronecker product, in which each element of `input` multiplies a whole copy of `other`.")
op_help(
  "tensordot",
  "Returns the sums of products over the paired `dims`. The result has the other dims of `a`, then those of `b`."
)
op_help(
  "einsum",
  "Returns the sums of products that an equation in Einstein's notation describes, such as `\"ij,jk->ik\"` for a",
  "matrix product. It sums over the subscripts that the result lacks, and takes the operands from left to right."
)
