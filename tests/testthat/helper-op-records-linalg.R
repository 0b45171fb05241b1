# The records of linear algebra: see op_record(). After a change here, run `make fixtures`.

# PyTorch's float32 factorizations are less accurate than the tests' tolerance.
linalg_record <- function(...) op_record(..., dtypes = "float64")

# Products
op_record(
  torch$matmul(x, square),
  x$matmul(v),
  w$matmul(x),
  v$matmul(v),
  cube$matmul(square),
  cube$matmul(v),
  w$matmul(cube),
  squares$matmul(cube),
  x$t()$matmul(squares),
  single$unsqueeze(1L)$matmul(squares),
  none$matmul(square),
  none$t()$matmul(none),
  special$matmul(square),
  dtypes = c(integer_dtypes, real_dtypes)
)
op_record(torch$dot(v, v$neg()))
op_record(torch$vdot(v, v$flip(0L)))
op_record(torch$mv(x, v))
op_record(torch$mm(x, y$t()))
op_record(torch$bmm(squares, cube))
op_record(torch$addmm(y, x, square), v$addmm(x, square, beta = 2L, alpha = -1L), special$addmm(x, square, beta = 0L))
op_record(torch$outer(v, w), v$outer(at(1, 2)))
op_record(torch$inner(x, y), cube$inner(v), s$inner(x), v$inner(v))
op_record(torch$cross(x, y, dim = 0L), x$cross(y), single$cross(squares, dim = -1L))
op_record(torch$kron(x$contiguous(), square$contiguous()), v$contiguous()$kron(single$contiguous()), s$kron(s))
op_record(
  torch$tensordot(cube, x),
  torch$tensordot(x, square, 1L),
  torch$tensordot(v, w, 0L),
  torch$tensordot(cube, y, dims = list(list(2L, 1L), list(1L, 0L)))
)
op_record(
  torch$einsum("ij,kj->ik", x, y),
  torch$einsum("ii", square),
  torch$einsum("ii->i", square),
  torch$einsum("ji", x),
  torch$einsum("ij->", x),
  torch$einsum("...ij,jk", list(cube, square)),
  torch$einsum("bij, jk, i -> kb", cube, square, w),
  torch$einsum("i,j", v, w),
  torch$einsum("b...,b...->...", single, squares),
  torch$einsum("bii,ij->bj", squares, x),
  torch$einsum(",i", s, v),
  torch$einsum("aj,Bj", none, x),
  torch$einsum("...i->i", cube),
  dtypes = c("int64", real_dtypes)
)

# Solves and inverses
op_record(
  torch$linalg$solve(square, v),
  torch$linalg$solve(square, x$t()),
  torch$linalg$solve(squares, cube),
  torch$linalg$solve(squares, w),
  torch$linalg$solve(squares, single$squeeze(1L)),
  torch$linalg$solve(square, x, left = FALSE),
  torch$linalg$solve(square, cube$mT),
  torch$linalg$solve(square, none$t()),
  torch$linalg$solve(squares, x)
)
op_record(torch$linalg$inv(square), torch$linalg$inv(squares), torch$linalg$inv(none$narrow(1L, 0L, 0L)))
op_record(torch$inverse(square))

# Triangles and Cholesky
linalg_record(
  torch$linalg$solve_triangular(squares, cube, upper = TRUE),
  torch$linalg$solve_triangular(squares, x, upper = FALSE, unitriangular = TRUE),
  torch$linalg$solve_triangular(squares, x$t(), upper = FALSE, left = FALSE),
  torch$linalg$solve_triangular(squares, cube$mT, upper = TRUE, left = FALSE, unitriangular = TRUE),
  torch$linalg$solve_triangular(gram(square), none$t(), upper = TRUE)
)
linalg_record(torch$triangular_solve(x, squares), cube$triangular_solve(squares, FALSE, TRUE, TRUE))
linalg_record(
  torch$linalg$cholesky(gram(square)),
  torch$linalg$cholesky(gram(squares), upper = TRUE),
  torch$linalg$cholesky(gram(none))
)
linalg_record(torch$cholesky(gram(square)), gram(square)$cholesky(TRUE))
linalg_record(torch$linalg$cholesky_ex(gram(squares)), torch$linalg$cholesky_ex(gram(square)$neg())$info)
linalg_record(torch$cholesky_solve(x, squares$tril()), cube$cholesky_solve(squares$triu(), upper = TRUE))
linalg_record(
  torch$cholesky_inverse(squares$tril()),
  squares$triu()$cholesky_inverse(TRUE),
  # LAPACK takes the diagonal to be real.
  complex = alist(torch$cholesky_inverse(gram(squares)$tril()), gram(squares)$triu()$cholesky_inverse(TRUE))
)

# LU and determinants
linalg_record(torch$linalg$lu(square), torch$linalg$lu(cube), torch$linalg$lu(cube$mT), torch$linalg$lu(none))
linalg_record(torch$linalg$lu_factor(square), torch$linalg$lu_factor(cube))
linalg_record(
  torch$linalg$lu_solve(squares, at(2, 3, 3, 3, 2, 3, shape = c(2, 3))$int(), x),
  torch$linalg$lu_solve(squares$select(0L, 0L), at(2, 3, 3)$int(), cube, adjoint = TRUE),
  torch$linalg$lu_solve(squares$select(0L, 0L), at(2, 3, 3)$int(), x$t(), left = FALSE),
  torch$linalg$lu_solve(squares$select(0L, 0L), at(2, 3, 3)$int(), x$t(), left = FALSE, adjoint = TRUE)
)
linalg_record(torch$linalg$det(square), torch$linalg$det(squares), torch$linalg$det(gram(none)))
linalg_record(torch$det(square))
linalg_record(torch$linalg$slogdet(square), torch$linalg$slogdet(squares))
linalg_record(torch$logdet(squares))

# Orthogonal factors
linalg_record(
  torch$linalg$qr(x$t()),
  torch$linalg$qr(cube),
  torch$linalg$qr(square, mode = "complete"),
  torch$linalg$qr(x$t()$detach(), mode = "complete"),
  torch$linalg$qr(cube$mT$detach(), mode = "r"),
  torch$linalg$qr(none$t()$detach(), mode = "complete")
)
linalg_record(
  unsigned(torch$linalg$eigh(gram(x$t()))),
  unsigned(torch$linalg$eigh(gram(cube), UPLO = "U")),
  torch$linalg$eigh(gram(none))
)
linalg_record(
  torch$linalg$eigvalsh(gram(cube)),
  torch$linalg$eigvalsh(square$detach()),
  torch$linalg$eigvalsh(square$detach(), "U")
)
linalg_record(
  unsigned(torch$linalg$svd(square)),
  unsigned(torch$linalg$svd(cube, full_matrices = FALSE)),
  unsigned(torch$linalg$svd(x$t(), FALSE)),
  unsigned(torch$linalg$svd(x$detach())),
  torch$linalg$svd(none, FALSE)
)
linalg_record(torch$linalg$svdvals(cube), torch$linalg$svdvals(x$reshape(6L, 2L)))
linalg_record(unsigned(torch$svd(x)), unsigned(x$detach()$svd(FALSE)), torch$svd(x$detach(), compute_uv = FALSE))

# Least squares and rank
linalg_record(
  torch$linalg$lstsq(x$t()$detach(), v$detach()),
  torch$linalg$lstsq(x$t(), square)$solution,
  torch$linalg$lstsq(cube, y$unsqueeze(0L))$solution,
  torch$linalg$lstsq(x$t(), v)$solution,
  torch$linalg$lstsq(cube$mT$detach(), square$unsqueeze(0L)$detach(), driver = "gelsd"),
  torch$linalg$lstsq(x$t()$detach(), v$detach(), driver = "gels"),
  torch$linalg$lstsq(rank_two(x, y)$detach(), w$detach(), rcond = 1e-5, driver = "gelss")
)
linalg_record(
  torch$linalg$pinv(cube),
  torch$linalg$pinv(x$t()),
  torch$linalg$pinv(rank_two(x, y), rtol = 1e-5),
  torch$linalg$pinv(gram(x$t()), 1e-5, hermitian = TRUE),
  torch$linalg$pinv(x$detach(), atol = 3),
  torch$linalg$pinv(none)
)
linalg_record(torch$pinverse(x), x$detach()$pinverse(0.5))
linalg_record(
  torch$linalg$matrix_rank(cube),
  torch$linalg$matrix_rank(rank_two(x, y)),
  torch$linalg$matrix_rank(gram(x$t()), hermitian = TRUE),
  torch$linalg$matrix_rank(x, 3),
  torch$linalg$matrix_rank(cube, rtol = torch$tensor(list(0.1, 0.9))),
  torch$linalg$matrix_rank(none)
)

# Norms and functions of matrices
op_record(
  torch$linalg$vector_norm(cube),
  torch$linalg$vector_norm(x, 3, 1L, TRUE),
  torch$linalg$vector_norm(cube, -Inf, list(0L, 2L))
)
linalg_record(
  torch$linalg$matrix_norm(cube),
  torch$linalg$matrix_norm(cube, "nuc", list(2L, 0L), TRUE),
  torch$linalg$matrix_norm(x, 2),
  torch$linalg$matrix_norm(x, -2),
  torch$linalg$matrix_norm(square, 1),
  torch$linalg$matrix_norm(cube, -1, list(1L, 0L)),
  torch$linalg$matrix_norm(square, Inf),
  torch$linalg$matrix_norm(square, -Inf, keepdim = TRUE),
  torch$linalg$matrix_norm(none, 2)
)
linalg_record(
  torch$linalg$norm(cube),
  torch$linalg$norm(v, 1),
  torch$linalg$norm(x, 2),
  torch$linalg$norm(x, 2, 0L),
  torch$linalg$norm(cube, "nuc", list(1L, 2L)),
  x$norm("nuc")
)
linalg_record(
  torch$linalg$cond(cube),
  torch$linalg$cond(x, -2),
  torch$linalg$cond(squares, "fro"),
  torch$linalg$cond(square, 1),
  torch$linalg$cond(square$mul(0L)$detach(), Inf)
)
op_record(
  torch$linalg$matrix_power(squares, 3L),
  torch$linalg$matrix_power(square, -2L),
  torch$linalg$matrix_power(squares$detach(), 0L),
  dtypes = c("int64", "float64")
)
linalg_record(in_order(torch$linalg$eig(square$mul(v))), in_order(torch$linalg$eig(squares)))
linalg_record(in_order(torch$linalg$eigvals(square$mul(v))), in_order(torch$linalg$eigvals(squares$mT)))
linalg_record(torch$linalg$matrix_exp(square), torch$linalg$matrix_exp(squares$mul(single$mT)$div(4L)))
op_record(
  torch$linalg$multi_dot(list(x, square, y$t())),
  torch$linalg$multi_dot(list(w, x, square, y$t(), x, v)),
  torch$linalg$multi_dot(list(x, v)),
  dtypes = c("int64", "float32", "float64")
)

op_record(
  torch$baddbmm(cube, squares, cube),
  v$baddbmm(squares, cube, beta = 2L, alpha = -1L),
  special$baddbmm(squares, cube, beta = 0L)
)
op_record(
  torch$lu_unpack(x, at(3, 2, 3)$int()),
  torch$lu_unpack(cube$mT, at(4, 3, 3, 1, 4, 4, shape = c(2, 3))$int()),
  torch$lu_unpack(x, at(3, 2, 3)$int(), unpack_pivots = FALSE),
  dtypes = c("float32", "float64")
)
