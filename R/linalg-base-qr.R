# nolint start: object_name_linter. The names are base R's.
# R's check would take `qr.Q` in a help page's usage for a method of `qr`, so a section lists those functions.
# It would do the same in the code if the package called the generic, so the package calls its own method.

#' Base R's QR decomposition of a tensor
#'
#' `qr()` of a tensor has base R's `qr`, `rank`, `qraux` and `pivot`, and the same signs. The functions that use it mask
#' those of base, and hand it anything else. They compute in the tensor's dtype, and have gradients at full rank.
#' Only `complete = TRUE` forms a square `Q`, which is large for a tall matrix. Its last columns have no gradient, there
#' or in `qr.qy()` and `qr.qty()`. Nor have the parts `qr` and `qraux`.
#' @param x A matrix as a tensor.
#' @param tol A column goes to the end, and out of the rank, once it has shrunk by this factor. `NULL` is 1e-4 in
#'   `float32`, 1e-7 in `float64` and 1e-25 in `float128`.
#' @param LAPACK Whether to take the longest column at each step, and make no decision on the rank. As in base R,
#'   that is the default for a complex matrix. `qr.qty()` then multiplies by the conjugate transpose of `Q`.
#' @param ... Must be empty.
#' @section Using a decomposition:
#' These take base R's arguments, and pass `...` to base R for a decomposition of its own.
#'
#' * `qr.Q(qr, complete = FALSE, ...)`
#' * `qr.R(qr, complete = FALSE, ...)`
#' * `qr.X(qr, ...)`
#' * `qr.qy(qr, y, ...)`
#' * `qr.qty(qr, y, ...)`
#' * `qr.fitted(qr, y, k = qr$rank, ...)`
#' * `qr.resid(qr, y, ...)`
#' * `qr.coef(qr, y, ...)`
#' * `qr.solve(a, b, tol = NULL)`
#' @return What base R's function returns, with tensors in place of vectors and matrices. NaN stands for `NA`.
#' @examples
#' design <- torch$vander(quad(100:120), 8, increasing = TRUE)
#' decomposition <- qr(design)
#' decomposition$rank # Base R finds 5.
#' qr.coef(decomposition, design$sum(1))
#' @name base-qr
#' @include registry.R
#' @export
qr.quadtorch_tensor <- function(x, tol = NULL, LAPACK = FALSE, ...) {
  check_dots_empty(...)
  x <- one_matrix(x, "x")
  tol <- check_number(tol %||% switch(unclass(x$real$dtype), float128 = 1e-25, float32 = 1e-4, 1e-7), "tol")
  if (missing(LAPACK)) {
    LAPACK <- x$is_complex()
  }
  parts <- pivoted_qr(x, tol, check_flag(LAPACK), mode = "reduced")
  structure(
    parts[c("qr", "rank", "qraux", "pivot")],
    factors = list(x = x$index_select(1, parts$pivot - 1L), Q = parts$Q, R = parts$R),
    useLAPACK = if (LAPACK) TRUE,
    class = c("quadtorch_qr", "qr")
  )
}

# The parts of base R's decomposition, with the reflections' `vectors` and the factors that `mode` asks for.
pivoted_qr <- function(x, tol, lapack, mode = "r") {
  parts <- if (!lapack) native("qr", x = x, mode = mode, lapack = FALSE)
  pivoting <- list(order = seq_len(ncol(x)) - 1L, rank = min(dim(x)))
  if (lapack || has_shrunk_column(parts$R$detach(), tol)) {
    pivoting <- lapply(native("column_order", x = x, tol = if (!lapack) tol), as.integer)
    parts <- native("qr", x = x$index_select(1, pivoting$order), mode = mode, lapack = lapack)
  }
  c(compact_qr(parts, lapack), list(rank = pivoting$rank, pivot = pivoting$order + 1L), parts)
}

# The columns of R are as long as those of the matrix.
has_shrunk_column <- function(r, tol) {
  lengths <- torch$linalg$vector_norm(corner(r, nrow(r)), dim = 0)
  as.logical(any(abs(r$diagonal()) < tol * lengths | lengths == 0))
}

# R with the reflections below it. LAPACK keeps each vector and its factor 2 / v'v, and LINPACK their product.
compact_qr <- function(parts, lapack) {
  v <- parts$vectors
  shape <- c(ncol(v), ncol(parts$R))
  factors <- 2 * v$diagonal() / (v * v$conj())$real$sum(1)$clamp(1)
  if (v$is_complex()) {
    v <- v / torch$where(factors == 0, 1, v$diagonal())$unsqueeze(1)
  }
  # A tall matrix is passed over only once.
  compact <- (if (lapack) v$clone() else v * factors$unsqueeze(1))$t()
  if (shape[2] > shape[1]) {
    compact <- torch$cat(list(compact, v$new_zeros(shape[1], shape[2] - shape[1])), 1)
  }
  top <- compact$narrow(0, 0, nrow(v))
  top$copy_(top$tril(-1) + parts$R$detach())
  if (!lapack && shape[1] <= shape[2] && shape[1] > 0) {
    # LINPACK leaves the lengths of the columns that it did not reflect.
    factors <- torch$cat(list(factors$narrow(0, 0, shape[1] - 1), abs(parts$R$detach()[shape[1], shape[1]:shape[2]])))
  }
  list(qr = compact, qraux = factors)
}

is_tensor_qr <- function(qr) inherits(qr, "quadtorch_qr")

# A function of a tensor's decomposition, which gives any other to the function that it masks.
qr_function <- function(name, tensor_form) {
  others <- names(formals(tensor_form))[-1]
  absent <- lapply(others, function(other) call("missing", as.name(other)))
  body <- bquote(splice = TRUE, {
    if (!is_tensor_qr(qr)) {
      given <- .(others)[!as.logical(c(..(absent)))]
      do.call(refuse_tensors, mget(given))
      original <- masked(.(name), qr, if ("y" %in% given) get("y"))
      return(do.call(original, c(quote(qr), sapply(given, as.name, simplify = FALSE), list(...))))
    }
    check_dots_empty(...)
    .(body(tensor_form))
  })
  rlang::new_function(c(formals(tensor_form), dots_formal), body, topenv())
}

refuse_tensors <- function(...) {
  if (any(vapply(list(...), is_tensor, NA))) {
    abort("argument", "This decomposition is base R's, in double. For a tensor `y`, take `qr()` of a tensor.")
  }
}

qr_factor <- function(qr, name, complete = FALSE) {
  factors <- attr(qr, "factors")
  if (check_flag(complete) && nrow(factors$x) > ncol(factors$x)) {
    return(native("qr", x = factors$x, mode = "complete", lapack = isTRUE(attr(qr, "useLAPACK")))[[name]])
  }
  factors[[name]]$clone()
}

# Calls f(Q, y) with y as a matrix, and gives the result the rank that y had.
with_columns <- function(q, y, f) {
  given <- promoted(q, y)
  y <- one_matrix(given[[2]], "y")
  if (nrow(y) != nrow(q)) {
    abort("shape", "The decomposition has ", nrow(q), " rows, and `y` has ", nrow(y), ".")
  }
  result <- f(given[[1]], y)
  if (given[[2]]$ndim < 2) result$flatten() else result
}

#' @rdname base-qr
#' @usage NULL
#' @export qr.Q
qr.Q <- qr_function("qr.Q", function(qr, complete = FALSE) qr_factor(qr, "Q", complete))

#' @rdname base-qr
#' @usage NULL
#' @export qr.R
qr.R <- qr_function("qr.R", function(qr, complete = FALSE) qr_factor(qr, "R", complete))

#' @rdname base-qr
#' @usage NULL
#' @export qr.X
qr.X <- qr_function("qr.X", function(qr) attr(qr, "factors")$x$index_select(1, order(qr$pivot) - 1))

# nolint end

#' @rdname base-qr
#' @usage NULL
#' @export qr.qy
qr.qy <- qr_function("qr.qy", function(qr, y) {
  with_columns(qr.Q(qr), y, function(q, y) {
    parts <- y$split(c(ncol(q), nrow(q) - ncol(q)))
    q %**% parts[[1]] + complement_product(qr, parts[[2]], FALSE)
  })
})

#' @rdname base-qr
#' @usage NULL
#' @export qr.qty
qr.qty <- qr_function("qr.qty", function(qr, y) {
  with_columns(qr.Q(qr), y, function(q, y) torch$cat(list(q$mH %**% y, complement_product(qr, y, TRUE))))
})

# A product with the columns that the complete Q has beyond the thin one.
complement_product <- function(qr, y, transposed) {
  native(
    "complement_product",
    x = attr(qr, "factors")$x,
    y = y,
    transposed = transposed,
    lapack = isTRUE(attr(qr, "useLAPACK"))
  )
}

#' @rdname base-qr
#' @usage NULL
#' @export qr.fitted
qr.fitted <- qr_function("qr.fitted", function(qr, y, k = qr$rank) {
  with_columns(qr.Q(qr)$narrow(1, 0, check_count(k, 0, qr$rank)), y, function(q, y) q %**% (q$mH %**% y))
})

#' @rdname base-qr
#' @usage NULL
#' @export qr.resid
qr.resid <- qr_function("qr.resid", function(qr, y) y - qr.fitted(qr, y))

#' @rdname base-qr
#' @usage NULL
#' @export qr.coef
qr.coef <- qr_function("qr.coef", function(qr, y) coefficients_of(qr, y, NaN))

coefficients_of <- function(qr, y, unused) {
  with_columns(qr.Q(qr)$narrow(1, 0, qr$rank), y, function(q, y) {
    found <- torch$linalg$solve_triangular(corner(qr.R(qr), qr$rank)$to(q$dtype), q$mH %**% y, upper = TRUE)
    rest <- found$new_full(c(length(qr$pivot) - qr$rank, ncol(y)), unused)
    torch$cat(list(found, rest))$index_select(0, order(qr$pivot) - 1)
  })
}

#' @rdname base-qr
#' @usage NULL
#' @export qr.solve
qr.solve <- function(a, b, tol = NULL) {
  if (!is_tensor(a) && !is_tensor_qr(a) && (missing(b) || !is_tensor(b) || is.qr(a))) {
    refuse_tensors(if (!missing(b)) b)
    original <- masked("qr.solve", a, if (!missing(b)) b)
    return(if (is.null(tol)) original(a, b) else original(a, b, tol))
  }
  if (!is_tensor_qr(a)) {
    a <- qr.quadtorch_tensor(if (missing(b)) a else promoted(a, b)[[1]], tol, LAPACK = FALSE)
  }
  shape <- dim(a$qr)
  if (a$rank < min(shape)) {
    abort("singular", "The matrix is singular: its rank is ", a$rank, " of ", min(shape), ", to within `tol`.")
  }
  if (missing(b) && shape[1] != shape[2]) {
    abort("shape", "Only a square matrix can be inverted, not the shape ", shape_text(shape), ".")
  }
  coefficients_of(a, if (missing(b)) eye_like(shape[1], a$qr) else b, 0)
}

#' @export
solve.quadtorch_qr <- function(a, b, ...) {
  check_dots_empty(...)
  if (missing(b) || nrow(a$qr) == ncol(a$qr)) qr.solve(a, b) else qr.coef(a, b)
}

#' @export
kappa.quadtorch_qr <- function(z, ..., method = NULL) kappa(qr.R(z), ..., method = "direct")

#' @export
print.quadtorch_qr <- function(x, ...) {
  print(x[c("qr", "rank", "qraux", "pivot")], ...)
  invisible(x)
}
