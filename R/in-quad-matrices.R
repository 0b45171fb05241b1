# Linear systems, determinants and factorizations, but for QR.
# nolint start: object_name_linter. The names are base R's.
#' @include in-quad-replacements.R
NULL

# check_digits() tests quad's digits by a further run that rounds differently, but the core always rounds alike. So in
# that run a matrix is factorized at another scale, which is undone afterwards. Steps that were exact stay exact.
shrunk <- function(x) if (flag("perturbs")) x * (9 / 16) else x
unshrunk <- function(x, power = 1) if (flag("perturbs")) x / quad(9 / 16)^power else x

# This one is not rehearsed, since that would add a good part to its time.
replace_function("base", "solve.default", function(a, b, tol = .Machine$double.eps, LINPACK = FALSE, ...) {
  call <- sys.call()
  inverts <- missing(b)
  if (inherits(a, "qr")) {
    warning("solve.default called with a \"qr\" object: use 'qr.solve'", domain = "R-base")
    return(followed("base", "solve.qr")(a, b))
  }
  a <- bare_matrix(a)
  b <- if (!inverts) enter_quad(b)
  limit <- if (!missing(tol)) as.double(nearest_doubles(tol))[1]
  in_doubles <- function() {
    a <- nearest_doubles(a)
    tol <- limit %||% .Machine$double.eps
    as_typed(if (inverts) base::solve.default(a, tol = tol) else base::solve.default(a, nearest_doubles(b), tol), call)
  }
  if (!missing(LINPACK)) {
    rehearse(base::solve.default(LINPACK = LINPACK))
  }
  system <- finite_square(a, is_any_number)
  if (is.null(system) || !(inverts || is_right_side(b, nrow(a)))) {
    return(left_to_base("solve", in_doubles()))
  }
  solution <- solve_within(shrunk(system), if (!inverts) matrix_tensor(b, nrow(a)), limit)
  if (is.null(solution)) {
    condition <- reciprocal_condition(system)
    if (condition == 0) {
      in_doubles()
    }
    text <- gettextf(
      "system is computationally singular: reciprocal condition number = %g",
      condition$item(),
      domain = "R"
    )
    stop(simpleError(text, call))
  }
  note_condition(system)
  shaped_as(solution_template(a, b), shrunk(solution))
})

# The matrix as a tensor, or NULL unless it is square, finite and not empty.
finite_square <- function(x, is_kind = is_number) {
  values <- if (is_kind(x) && is.matrix(x) && nrow(x) == ncol(x) && nrow(x) > 0) quad_tensor(x)
  if (!is.null(values) && is_finite_tensor(values)) values
}

is_right_side <- function(b, n) is_any_number(b) && length(b) > 0 && (if (is.matrix(b)) nrow(b) else length(b)) == n

# NULL if the matrix is too near to singular. The core judges it at its best scaling, which base R does not, so a
# tolerance that asks for more than the default is also held against the matrix as it is.
solve_within <- function(a, b, tol) {
  if (isTRUE(tol > 2^-112) && reciprocal_condition(a) < tol) {
    return(NULL)
  }
  least <- if (!is.null(tol)) min(max(tol, 0, na.rm = TRUE), 2^-112)
  tryCatch(solve.quadtorch_tensor(a, b, least), quadtorch_error_singular = function(condition) NULL)
}

solution_template <- function(a, b) {
  n <- nrow(a)
  if (is.null(b) || is.matrix(b)) {
    names <- list(colnames(a), if (is.null(b)) rownames(a) else colnames(b))
    template <- array(FALSE, dim(b %||% a), if (any(lengths(names) > 0)) names)
  } else {
    template <- stats::setNames(logical(n), colnames(a))
  }
  if (!is.null(b) && anyNA(cells <- unclass(nearest_doubles(b)))) {
    template[rep(.colSums(is_missing_number(cells), n, length(b) / n) > 0, each = n)] <- NA
  }
  template
}

replace_function("base", "chol.default", function(x, pivot = FALSE, LINPACK = FALSE, tol = -1, ...) {
  call <- sys.call()
  x <- bare_matrix(x)
  tol <- nearest_doubles(tol)
  if (!missing(LINPACK)) {
    rehearse(base::chol.default(LINPACK = LINPACK))
  }
  upper <- if (is_number(x) && !is.na(as.logical(pivot)[1]) && is.finite(tol[1])) quad_tensor(x)$triu()
  if (length(upper) == 0 || nrow(x) != ncol(x) || !is_finite_tensor(upper)) {
    return(left_to_base("chol", base::chol.default(nearest_doubles(x), pivot, tol = tol)))
  }
  # A diagonal matrix with this many ones first fails, or stops, where `x` does.
  template_of_rank <- function(rank) {
    diagonal <- `attributes<-`(base::diag(as.double(seq_len(nrow(x)) <= rank), nrow(x)), attributes(x))
    rehearse(base::chol.default(diagonal, pivot), call)
  }
  if (as.logical(pivot)[1]) {
    factor <- suppressWarnings(pivoted_cholesky(shrunk(upper), shrunk(tol[1])), classes = "quadtorch_warning_rank")
    rank <- attr(factor, "rank")
    template <- structure(template_of_rank(rank), pivot = attr(factor, "pivot"))
    colnames(template) <- colnames(template)[attr(factor, "pivot")]
  } else {
    parts <- torch$linalg$cholesky_ex(shrunk(upper), upper = TRUE)
    factor <- parts$L
    rank <- if (parts$info == 0) nrow(x) else parts$info$item() - 1
    template <- template_of_rank(rank)
  }
  note_factor_condition(corner(factor, rank), power = 2)
  shaped_as(template, unshrunk(factor, 1 / 2))
})

replace_function("base", "chol2inv", function(x, size = NCOL(x), LINPACK = FALSE) {
  x <- enter_quad(x)
  if (!missing(LINPACK)) {
    rehearse(base::chol2inv(LINPACK = LINPACK))
  }
  template <- rehearse(base::chol2inv(signs_of(x), size))
  factor <- if (is_number(x)) corner(matrix_tensor(x), nrow(template))$triu()
  if (is.null(factor) || !is_finite_tensor(factor)) {
    return(left_to_base("chol2inv", base::chol2inv(nearest_doubles(x), size)))
  }
  note_condition(factor)
  shaped_as(template, shrunk(shrunk(torch$cholesky_inverse(shrunk(factor), upper = TRUE))))
})

replace_function("base", "backsolve", function(r, x, k = ncol(r), upper.tri = TRUE, transpose = FALSE) {
  r <- bare_matrix(r)
  solve_triangle(r, x, k, upper.tri, transpose, sys.call())
})

replace_function("base", "forwardsolve", function(l, x, k = ncol(l), upper.tri = FALSE, transpose = FALSE) {
  l <- bare_matrix(l)
  solve_triangle(l, x, k, upper.tri, transpose, sys.call())
})

solve_triangle <- function(r, x, k, upper, transpose, call) {
  columns <- bare_matrix(x)
  by_base <- function(to_doubles) {
    result <- rehearse(base::backsolve(to_doubles(r), to_doubles(columns), k, upper, transpose), call)
    if (is.matrix(x)) result else drop(result)
  }
  template <- by_base(signs_of)
  k <- as.integer(k)[1]
  upper <- as.logical(upper)[1]
  triangle <- if (is_number(r) && is_number(columns)) (if (upper) torch$triu else torch$tril)(corner(quad_tensor(r), k))
  if (is.null(triangle) || !is_finite_tensor(triangle)) {
    return(left_to_base("backsolve", by_base(nearest_doubles), call))
  }
  note_condition(triangle, call = call)
  shaped_as(template, backsolve(shrunk(triangle), shrunk(quad_tensor(columns)), k, upper, as.logical(transpose)[1]))
}

replace_function("base", "determinant.matrix", function(x, logarithm = TRUE, ...) {
  values <- finite_square(x)
  if (is.null(values)) {
    return(left_to_base("determinant", base::determinant.matrix(nearest_doubles(enter_quad(x)), logarithm)))
  }
  result <- rehearse(base::determinant.matrix(matrix(1), logarithm))
  logarithm <- attr(result$modulus, "logarithm")
  parts <- determinant.quadtorch_tensor(shrunk(values), logarithm)
  note_condition(values)
  growth <- unshrunk(quad(1))
  modulus <- if (logarithm) parts$modulus + nrow(x) * log(growth) else unshrunk(parts$modulus, nrow(x))
  result$modulus <- shaped_as(result$modulus, modulus$reshape(1))
  result$sign <- parts$sign
  result
})

# Base R goes by way of the logarithm, which would cost digits.
before_function("base", "det", {
  if (!is.null(.direct <- .quad$direct_determinant(x))) {
    return(.direct)
  }
})

direct_determinant <- function(x) {
  values <- if (!is.object(enter_quad(x))) finite_square(x)
  if (!is.null(values)) {
    note_condition(values)
    from_tensor(unshrunk(torch$det(shrunk(values)), nrow(x)))
  }
}

replace_function("base", "eigen", function(x, symmetric, only.values = FALSE, EISPACK = FALSE) {
  x <- bare_matrix(x)
  values <- finite_square(x, is_any_number)
  if (!is.null(values) && missing(symmetric)) {
    symmetric <- followed("base", "isSymmetric.matrix")(`dimnames<-`(x, NULL))
  }
  if (is.null(values) || length(symmetric) != 1 || is.na(as.logical(symmetric))) {
    return(left_to_base("eigen", base::eigen(nearest_doubles(x), symmetric, only.values)))
  }
  symmetric <- as.logical(symmetric)
  result <- rehearse(base::eigen(in_double_range(x), symmetric, only.values))
  parts <- ordered_eigen(x, symmetric, result)
  if (!symmetric) {
    if (flag("perturbs")) {
      parts <- in_order_of(parts, unperturbed(ordered_eigen(x, FALSE, result))$values)
    }
    note_sensitivity(parts$values, result$values)
  }
  result$values <- parts$values
  if (!is.null(result$vectors)) {
    result$vectors <- turned_by(parts$vectors, phases_towards(parts$vectors, result$vectors))
  }
  result
})

replace_function("base", "La.svd", function(x, nu = min(n, p), nv = min(n, p)) {
  x <- if (is_any_number(x)) bare_matrix(x) else x
  n <- NROW(x)
  p <- NCOL(x)
  result <- rehearse(base::La.svd(in_double_range(x), nu, nv))
  if (!is_any_number(x)) {
    return(left_to_base("svd", result))
  }
  if (is.complex(x)) {
    return(complex_svd(x, result))
  }
  guides <- list(u = result$u %||% matrix(0, n, 0), v = t(result$vt %||% matrix(0, 0, p)))
  parts <- svd(shrunk(quad_tensor(x)), ncol(guides$u), ncol(guides$v))
  sides <- intersect(names(guides), names(parts))
  votes <- Map(agreement, parts[sides], guides[sides])
  # The two vectors of a singular value must turn together.
  paired <- seq_len(min(n, p, ncol(guides$u), ncol(guides$v)))
  votes <- lapply(votes, replace, paired, votes$u[paired] + votes$v[paired])
  vectors <- Map(turned, parts[sides], votes)
  result$d <- from_tensor(unshrunk(parts$d))
  result$u <- if (!is.null(vectors$u)) from_tensor(vectors$u)
  result$vt <- if (!is.null(vectors$v)) from_tensor(vectors$v$t())
  result
})

# nolint end

# The nearest doubles, scaled first if they would overflow or all underflow.
in_double_range <- function(x) {
  mapped_doubles(x, function(values) {
    size <- if (length(values) > 0) max(abs(values)) else 0
    if (size > 2^1000 || (size > 0 && size < 2^-1000)) values / size else values
  })
}

# The signs of eigenvectors and singular vectors are arbitrary. They follow those that LAPACK gives in double, so that
# code has the same results in both precisions.
agreement <- function(vectors, guide) colSums(nearest_doubles(from_tensor(vectors)) * guide)
turned <- function(vectors, agreement) vectors * quad_tensor(ifelse(agreement < 0, -1, 1))
