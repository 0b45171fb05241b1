# The eigenvalues of a matrix that is not symmetric, where they are all real, as they are in a multivariate analysis of
# variance. There are no complex quads, so the rest stay in double.
#' @include in-quad-routines.R
NULL

# Each eigenvalue takes a few dense QR steps, so the time grows with the fourth power of the rows.
most_real_eigen_rows <- 100

# The result of eigen(), or NULL.
real_eigen <- function(x, only_values, call) {
  result <- rehearse(base::eigen(in_double_range(x), FALSE, only_values), call)
  # Rounding may split a repeated value into a complex pair, by about the root of its own size.
  if (nrow(x) > most_real_eigen_rows || max(abs(Im(result$values))) > 1e-7 * max(Mod(result$values))) {
    return(NULL)
  }
  found <- real_eigenpairs(`dimnames<-`(x, NULL), vectors = !is.null(result$vectors))
  if (is.null(found)) {
    return(NULL)
  }
  # They come in the order that they have in double, and the vectors with the same signs.
  ranking <- order(ranks_of(found$values))[rank(Re(result$values), ties.method = "first")]
  result$values <- gather(found$values, ranking)
  if (!is.null(result$vectors)) {
    vectors <- quad_tensor(found$vectors)$index_select(1, ranking - 1L)
    vectors <- vectors / torch$linalg$vector_norm(vectors, dim = 0)
    result$vectors <- from_tensor(turned(vectors, agreement(vectors, Re(result$vectors))))
  }
  result
}

real_eigenpairs <- quad_code(function(x, vectors) {
  scales <- balancing_scales(x)
  schur <- real_schur(x * outer(1 / scales, scales))
  if (!is.null(schur)) {
    list(
      values = diag(schur$triangle),
      vectors = if (vectors) scales * (schur$basis %*% triangle_eigenvectors(schur$triangle))
    )
  }
})

# Powers of two that make each row about as large as its column, so that units cost no digits (Osborne, 1960).
balancing_scales <- quad_code(function(x) {
  sizes <- abs(x)
  scales <- rep(1, nrow(x))
  for (sweep in seq_len(100L)) {
    before <- scales
    for (i in seq_along(scales)) {
      power <- trunc(log2(sum(sizes[i, ] * scales) / sum(sizes[, i] / scales) / scales[i]^2) / 2)
      if (is.finite(power)) scales[i] <- scales[i] * 2^power
    }
    if (all(scales == before)) {
      break
    }
  }
  scales
})

# x = basis %*% triangle %*% t(basis), by shifted QR steps that clear the rows from the last up. NULL if a row will not
# clear, as with complex eigenvalues.
real_schur <- quad_code(function(x) {
  basis <- diag(nrow(x))
  rounding <- .Machine$double.eps * max(abs(x))
  for (row in rev(seq_len(nrow(x))[-1L])) {
    active <- seq_len(row)
    steps <- 0L
    # The rounding errors of a repeated eigenvalue may have complex ones of their own, so the demand eases a little.
    while (max(abs(x[row, active[-row]])) > rounding * max(steps - 3L, 1L)^3) {
      if ((steps <- steps + 1L) > 20L) {
        return(NULL)
      }
      block <- x[active, active]
      shift <- x[row, row]
      if (steps <= 2L) {
        size <- max(abs(block))
        guesses <- size * real_eigenvalues_in_double(block / size)
        shift <- guesses[which.min(abs(guesses - shift))]
      }
      turn <- from_tensor(torch$linalg$qr(quad_tensor(block - diag(shift, row)))$Q)
      x[active, ] <- crossprod(turn, x[active, ])
      x[, active] <- x[, active] %*% turn
      basis[, active] <- basis[, active] %*% turn
    }
    x[row, active[-row]] <- 0
  }
  list(triangle = x, basis = basis)
})

real_eigenvalues_in_double <- function(x) Re(base::eigen(nearest_doubles(x), FALSE, only.values = TRUE)$values)

# By back substitution. The gap between two equal eigenvalues counts as one rounding error.
triangle_eigenvectors <- quad_code(function(triangle) {
  n <- nrow(triangle)
  values <- diag(triangle)
  least <- max(.Machine$double.eps * max(abs(triangle)), .Machine$double.xmin)
  vectors <- diag(n)
  for (row in rev(seq_len(n - 1L))) {
    later <- seq.int(row + 1L, n)
    gaps <- values[later] - values[row]
    gaps[abs(gaps) < least] <- least
    vectors[row, later] <- drop(triangle[row, later] %*% vectors[later, later, drop = FALSE]) / gaps
  }
  vectors
})
