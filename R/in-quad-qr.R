# QR decompositions in base R's layout. Their users read that layout alone, so they also take those made in double.
#' @include in-quad-replacements.R in-quad-following.R
NULL

# Base R's default of 1e-7, at the precision of a quad.
rank_tolerance <- 1e-7^precision_ratio

followed_qr <- function(values, tol, lapack) {
  parts <- pivoted_qr(shrunk(values), tol, lapack)
  if (flag("perturbs")) {
    parts$qr <- parts$qr$tril(-1) + unshrunk(parts$qr$triu())
    parts$R <- unshrunk(parts$R)
    # From the last row on, LINPACK has the lengths of columns in place of reflections.
    is_length <- !lapack & seq_along(parts$qraux) >= nrow(values)
    parts$qraux <- torch$where(array(is_length), unshrunk(parts$qraux), parts$qraux)
  }
  parts
}

# nolint start: object_name_linter. The name is base R's.
replace_function("base", "qr.default", function(x, tol = rank_tolerance, LAPACK = FALSE, ...) {
  x <- bare_matrix(x)
  tol <- nearest_doubles(tol)
  values <- if (is_any_number(x) && length(x) > 0) quad_tensor(x)
  if (is.null(values) || !is_finite_tensor(values)) {
    return(left_to_base("qr", base::qr.default(nearest_doubles(x), tol, LAPACK)))
  }
  result <- rehearse(base::qr.default(`attributes<-`(vector(mode(x), length(x)), attributes(x)), tol, LAPACK))
  lapack <- is_lapack_qr(result)
  parts <- followed_qr(values, as.double(tol)[1], lapack)
  if (!is.null(colnames(x))) {
    colnames(result$qr) <- colnames(x)[parts$pivot]
  }
  result$qr <- shaped_as(result$qr, parts$qr)
  result$qraux <- from_tensor(parts$qraux)
  result[c("rank", "pivot")] <- list(as.integer(parts$rank), parts$pivot)
  note_factor_condition(corner(parts$qr, parts$rank), power = 1)
  result
})

# nolint end

is_lapack_qr <- function(qr) is.complex(qr$qr) || isTRUE(attr(qr, "useLAPACK"))

replace_function("base", "qr.qy", function(qr, y) {
  with_reflections("qr.qy", qr, y, function(q, y) reflected(q, y))
})

replace_function("base", "qr.qty", function(qr, y) {
  with_reflections("qr.qty", qr, y, function(q, y) reflected(q, y, transposed = TRUE))
})

replace_function("base", "qr.fitted", function(qr, y, k = qr$rank) {
  with_reflections("qr.fitted", qr, y, k, count = as.integer(k), compute = function(q, y) {
    k <- as.integer(k)
    if (k < 1) y else projected(q, y, cleared = c(k, nrow(y) - k))
  })
})

replace_function("base", "qr.resid", function(qr, y) {
  if (is.qr(qr) && isTRUE(qr$rank == 0)) {
    return(rehearse(base::qr.resid(qr, y)))
  }
  with_reflections("qr.resid", qr, y, function(q, y) projected(q, y, cleared = c(0, qr$rank)))
})

replace_function("base", "qr.coef", function(qr, y) {
  with_reflections("qr.coef", qr, y, function(q, y) {
    found <- y$new_zeros(length(qr$pivot), ncol(y))
    if (qr$rank > 0) {
      solution <- backsolve(quad_tensor(qr$qr), reflected(q, y, transposed = TRUE), qr$rank)
      found$narrow(0, 0, qr$rank)$copy_(solution)
    }
    found$index_select(0, order(qr$pivot) - 1L)
  })
})

# Fills the template of the base function `name` with compute(q, y), for `count` reflections and a matrix y.
with_reflections <- function(name, qr, y, compute, ..., count = qr$rank) {
  call <- sys.call(sys.parent())
  y <- if (is.data.frame(y)) bare_matrix(y) else enter_quad(y)
  by_base <- function(to_doubles) {
    if (is.qr(qr)) {
      qr[c("qr", "qraux")] <- lapply(qr[c("qr", "qraux")], function(part) to_doubles(enter_quad(part)))
    }
    rehearse(baseenv()[[name]](qr, to_doubles(y), ...), call)
  }
  template <- by_base(signs_of)
  if (length(template) == 0) {
    return(template)
  }
  compact <- if (is.complex(qr$qr) && is_any_number(y) || is_number(qr$qr) && is_number(y)) quad_tensor(qr$qr)
  if (is.null(compact) || !is_finite_tensor(compact)) {
    return(left_to_base(name, by_base(nearest_doubles), call))
  }
  qraux <- quad_tensor(qr$qraux)
  q <- reflections(reflection_vectors(compact, qraux, count, is_lapack_qr(qr)), if (is.complex(qr$qr)) qraux)
  shaped_as(template, compute(q, matrix_tensor(y, nrow(compact))$to(compact$dtype)))
}

# The vectors of the first `count` reflections, as rows.
reflection_vectors <- function(compact, qraux, count, lapack) {
  # LINPACK does not reflect the last row, and either library marks a reflection that it skipped with a zero.
  count <- max(min(count, nrow(compact) - !lapack), 0)
  qraux <- qraux$narrow(0, 0, count)
  vectors <- compact$narrow(1, 0, count)$t()$triu(1)
  vectors$diagonal()$copy_(if (lapack) torch$ones_like(qraux) else qraux)
  if (as.logical(any(qraux == 0))) vectors * (qraux != 0)$unsqueeze(1) else vectors
}

# Reflections in blocks. A block with vectors V is I - V T V', where the inverse of T
# is the upper triangle of V'V with its diagonal halved (Puglisi, 1992). A vector of zeros does nothing. Complex
# reflections need their `factors`, whose reciprocals are that diagonal.
reflections <- function(vectors, factors = NULL) {
  block_size <- 32
  lapply(seq_len(ceiling(nrow(vectors) / block_size)) - 1, function(block) {
    v <- vectors$narrow(0, block * block_size, min(block_size, nrow(vectors) - block * block_size))
    gram <- v$conj() %**% v$t()
    diagonal <- if (is.null(factors)) gram$diagonal() / 2 else 1 / factors$narrow(0, block * block_size, nrow(v))
    gram$diagonal()$copy_(torch$where(gram$diagonal() == 0, 1, diagonal))
    list(v = v$t(), gram = gram)
  })
}

# Q y or Q'y.
reflected <- function(q, y, transposed = FALSE) {
  for (block in if (transposed) q else rev(q)) {
    gram <- if (transposed) block$gram$conj() else block$gram
    y <- y - block$v %**% backsolve(gram, block$v$t()$conj() %**% y, transpose = transposed)
  }
  y
}

# Projects y by clearing some rows of Q'y: `cleared` holds how many to skip, and how many to clear.
projected <- function(q, y, cleared) {
  rotated <- reflected(q, y, transposed = TRUE)$clone()
  rotated$narrow(0, cleared[1], cleared[2])$zero_()
  reflected(q, rotated)
}
