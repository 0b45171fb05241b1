#' Base R's linear algebra on tensors
#'
#' These take base R's arguments and lay out their results as it does, but compute in the tensor's own dtype, return
#' tensors, and have gradients. Integers compute in `float64`. Each takes one matrix: for batches, see
#' [factorizations]. `chol()`, `determinant()`, `kappa()` and [qr()][qr.quadtorch_tensor] are methods. The others mask
#' functions of base, and hand it anything that is not a tensor. An S4 object goes to the package that they mask, such
#' as Matrix. Matrix may be attached before or after quadtorch. Attach quadtorch after any other package that has
#' functions of these names. A [quadruple] keeps its digits in all of them: see [quadruple-matrices].
#'
#' * `eigen()` takes any square matrix, and gives complex tensors only if the matrix or an eigenvalue is complex. The
#'   largest entry of each vector is real and positive, where base R's signs are arbitrary. See [eigenproblems].
#' * `chol(pivot = TRUE)` has zeros in the rows past its rank, which by default it finds with the dtype's epsilon.
#' * `kappa(exact = FALSE)` is the condition number in the 1-norm that base R estimates.
#' * Complex matrices work in all of them, also where base R refuses one. `chol()` then gives `U` with `x = U^H U`,
#'   where `U^H` is the conjugate transpose, and the `sign` of `determinant()` is a complex tensor of modulus 1.
#'   As in base R, `t()` and the argument `transpose` do not conjugate.
#' * `diag()` gives a copy, and an identity matrix for a 0-d tensor alone.
#' @param x,z,r,l A tensor, or whatever base R's function takes.
#' @param pivot,tol,logarithm,symmetric,only.values,nu,nv,size,k,upper.tri,transpose,exact,norm,method As in base R.
#' @param ... For `diag()`, base R's `nrow`, `ncol` and `names`. Otherwise passed to base R, or empty for a tensor.
#' @return What base R's function returns, with tensors in place of vectors and matrices.
#' @examples
#' hilbert <- 1 / quad(outer(1:14, 1:14, "+") - 1)
#' eigen(hilbert)$values[14]
#' kappa(hilbert, exact = TRUE)
#' chol2inv(chol(hilbert))[1, 1]
#' det(hilbert)
#' det(matrix(c(2, 1, 1, 2), 2)) # Base R's own.
#' @name base-linalg
NULL

# The function that a call on `x` would have reached if quadtorch were not attached, in quad beside a quadruple.
masked <- function(name, x, other = NULL) {
  if (has_quadruple(x) || has_quadruple(other)) {
    call <- sys.call(sys.parent())
    return(function(...) run_as_method(baseenv()[[name]], dots_with_gaps(...), call))
  }
  attached <- isS4(x) && "package:quadtorch" %in% search()
  get(name, if (attached) parent.env(as.environment("package:quadtorch")) else baseenv(), mode = "function")
}

has_quadruple <- function(x) {
  is_quadruple(x) || (inherits(x, c("qr", "data.frame")) && any(vapply(unclass(x), is_quadruple, NA)))
}

# As in base R, a vector is one column.
one_matrix <- function(x, name = deparse1(substitute(x))) {
  if (x$ndim > 2) {
    abort(
      "shape",
      "`",
      name,
      "` must be one matrix, not the shape ",
      shape_text(dim(x)),
      ". For batches, use `torch$linalg`."
    )
  }
  as_reals(as_columns(x))
}

# Tensors of one floating dtype, from tensors and R values.
promoted <- function(...) lapply(native("operands", tensors = lapply(list(...), real_if_tensor)), as_reals)
real_if_tensor <- function(x) if (is_tensor(x)) as_reals(x) else x

#' @rdname base-linalg
#' @export
chol.quadtorch_tensor <- function(x, pivot = FALSE, tol = -1, ...) {
  check_dots_empty(...)
  x <- one_matrix(x, "x")
  if (check_flag(pivot)) pivoted_cholesky(x, tol) else torch$linalg$cholesky(x, upper = TRUE)
}

# Each row of the factor takes the largest diagonal entry that is left.
pivoted_cholesky <- function(x, tol) {
  native("require_finite_square", x = x)
  n <- nrow(x)
  check_number(tol)
  if (n == 0) {
    return(structure(x$clone(), pivot = integer(), rank = 0L))
  }
  x <- native("mirrored_lower", x = x$mH)
  left <- x$diagonal()$detach()$real
  limit <- if (tol < 0) n * torch$finfo(x$dtype)$eps / 2 * max(left) else tol
  rows <- x$new_zeros(0, n)
  order <- seq_len(n)
  for (step in seq_len(n)) {
    best <- step - 1 + torch$argmax(left$take(order[step:n] - 1))$item() + 1
    column <- order[best]
    row <- x[column, ] - rows[, column]$conj() %**% rows
    if (!(row[column]$real > limit)) {
      warn("rank", "The matrix is either rank-deficient or not positive definite.")
      break
    }
    order[c(step, best)] <- order[c(best, step)]
    row <- row / sqrt(row[column]$real)
    rows <- torch$vstack(list(rows, row))
    left <- left - abs(row$detach())^2
  }
  factor <- torch$vstack(list(rows, x$new_zeros(n - nrow(rows), n)))$index_select(1, order - 1)$triu()
  structure(factor, pivot = order, rank = nrow(rows))
}

#' @rdname base-linalg
#' @export
chol2inv <- function(x, size = NCOL(x), ...) {
  if (!is_tensor(x)) {
    return(if (missing(size)) masked("chol2inv", x)(x, ...) else masked("chol2inv", x)(x, size, ...))
  }
  check_dots_empty(...)
  x <- one_matrix(x, "x")
  torch$cholesky_inverse(corner(x, check_count(size, 1, min(dim(x)))), upper = TRUE)
}

corner <- function(x, size) x$narrow(0, 0, size)$narrow(1, 0, size)

#' @rdname base-linalg
#' @export
backsolve <- function(r, x, k = ncol(r), upper.tri = TRUE, transpose = FALSE) {
  if (!is_tensor(r) && !is_tensor(x)) {
    return(masked("backsolve", r, x)(r, x, k, upper.tri, transpose))
  }
  given <- promoted(r, x)
  r <- one_matrix(given[[1]], "r")
  x <- one_matrix(given[[2]], "x")
  check_count(k, 1, min(dim(r), nrow(x)))
  solution <- torch$triangular_solve(x$narrow(0, 0, k), corner(r, k), check_flag(upper.tri), transpose)$solution
  if (given[[2]]$ndim < 2) solution$flatten() else solution
}

#' @rdname base-linalg
#' @export
forwardsolve <- function(l, x, k = ncol(l), upper.tri = FALSE, transpose = FALSE) {
  (if (isS4(l)) masked("forwardsolve", l) else backsolve)(l, x, k, upper.tri, transpose)
}

#' @rdname base-linalg
#' @export
determinant.quadtorch_tensor <- function(x, logarithm = TRUE, ...) {
  check_dots_empty(...)
  x <- one_matrix(x, "x")
  parts <- torch$linalg$slogdet(x)
  modulus <- if (check_flag(logarithm)) parts$logabsdet else abs(torch$det(x))
  sign <- if (x$is_complex()) {
    parts$sign
  } else if (parts$sign < 0) {
    -1L
  } else {
    1L
  }
  structure(list(modulus = structure(modulus, logarithm = logarithm), sign = sign), class = "det")
}

#' @rdname base-linalg
#' @export
det <- function(x, ...) {
  if (is_distributed(x)) {
    parts <- determinant(x, logarithm = FALSE, ...)
    return(parts$sign * parts$modulus)
  }
  if (!is_tensor(x)) {
    return(masked("det", x)(x, ...))
  }
  check_dots_empty(...)
  torch$det(one_matrix(x, "x"))
}

#' @rdname base-linalg
#' @export
eigen <- function(x, symmetric, only.values = FALSE, ...) {
  if (!is_tensor(x)) {
    return(masked("eigen", x)(x, symmetric, only.values, ...))
  }
  check_dots_empty(...)
  x <- one_matrix(x, "x")
  native("require_finite_square", x = x)
  check_flag(only.values)
  if (!(if (missing(symmetric)) isSymmetric(x) else check_flag(symmetric))) {
    return(general_eigen(x, only.values))
  }
  if (only.values) {
    return(list(values = torch$linalg$eigvalsh(x)$flip(0), vectors = NULL))
  }
  parts <- torch$linalg$eigh(x)
  structure(list(values = parts$eigenvalues$flip(0), vectors = parts$eigenvectors$flip(1)), class = "eigen")
}

general_eigen <- function(x, only_values) {
  parts <- if (only_values) list(eigenvalues = torch$linalg$eigvals(x)) else torch$linalg$eig(x)
  ranking <- torch$argsort(abs(parts$eigenvalues$detach()), descending = TRUE, stable = TRUE)
  values <- parts$eigenvalues$index_select(0, ranking)
  # As in base R, an imaginary part of a few rounding errors does not count.
  is_real <- !x$is_complex() && !any(as.logical(abs(values$imag) > 10 * torch$finfo(x$dtype)$eps * abs(values$real)))
  if (is_real) {
    values <- values$real$contiguous()
  }
  if (only_values) {
    return(list(values = values, vectors = NULL))
  }
  vectors <- parts$eigenvectors$index_select(1, ranking)
  if (is_real) {
    # The vectors of a conjugate pair become two real ones with the same span.
    vectors <- vectors$real + vectors$imag
    vectors <- vectors / torch$linalg$vector_norm(vectors, dim = 0)
  }
  structure(list(values = values, vectors = vectors), class = "eigen")
}

#' @rdname base-linalg
#' @export
svd <- function(x, nu, nv, ...) {
  if (!is_tensor(x)) {
    counts <- c(if (!missing(nu)) list(nu = nu), if (!missing(nv)) list(nv = nv))
    return(do.call(masked("svd", x), c(list(quote(x), ...), counts)))
  }
  check_dots_empty(...)
  x <- one_matrix(x, "x")
  nu <- if (missing(nu)) min(dim(x)) else check_count(nu, 0, nrow(x))
  nv <- if (missing(nv)) min(dim(x)) else check_count(nv, 0, ncol(x))
  if (nu + nv == 0) {
    return(list(d = torch$linalg$svdvals(x)))
  }
  parts <- x$svd(some = max(nu, nv) <= min(dim(x)))
  c(list(d = parts$S), if (nu > 0) list(u = parts$U$narrow(1, 0, nu)), if (nv > 0) list(v = parts$V$narrow(1, 0, nv)))
}

#' @rdname base-linalg
#' @export
kappa.quadtorch_tensor <- function(z, exact = FALSE, norm = NULL, method = "qr", ...) {
  check_dots_empty(...)
  check_choice(norm %||% "1", c("1", "O", "I", "2"), "norm")
  check_flag(exact)
  check_choice(
    if (rlang::is_string(method)) c("qr", "direct")[pmatch(method, c("qr", "direct"))],
    c("qr", "direct"),
    "method"
  )
  z <- one_matrix(z, "z")
  order <- switch(norm %||% if (exact) "2" else "1", "2" = 2, I = Inf, 1)
  if (order == 2) {
    values <- torch$linalg$svdvals(z)
    return(if (max(values) > 0) max(values) / min(values[values > 0]) else max(values) + Inf)
  }
  if (nrow(z) != ncol(z) || (startsWith(method, "q") && !exact)) {
    z <- qr.R(qr.quadtorch_tensor(if (nrow(z) < ncol(z)) t(z) else z))
  }
  torch$linalg$cond(z, order)
}

#' @rdname base-linalg
#' @export
diag <- function(x = 1, ...) if (is_tensor(x)) tensor_diagonal(x, ...) else masked("diag", x)(x, ...)

tensor_diagonal <- function(x, nrow = NULL, ncol = NULL, names = TRUE, ...) {
  check_dots_empty(...)
  if (x$ndim > 2 || (x$ndim == 2 && !is.null(nrow %||% ncol))) {
    abort("shape", "diag() takes a vector, or else one matrix and no `nrow` or `ncol`.")
  }
  if (x$ndim == 2) {
    return(x$diag())
  }
  if (x$ndim == 0 && is.null(nrow %||% ncol)) {
    return(eye_like(x$item(), x))
  }
  nrow <- check_count(nrow %||% length(x), 0, name = "nrow")
  result <- x$new_zeros(nrow, check_count(ncol %||% nrow, 0, name = "ncol"))
  result$diagonal()$copy_(if (length(result) > 0) rep(x, length.out = min(dim(result))) else 0)
  result
}
