# Norms and condition numbers. The estimates use the methods that base R uses, so that both give the same numbers.
#' @include in-quad-replacements.R
NULL

replace_function("base", "norm", function(x, type = c("O", "I", "F", "M", "2")) {
  x <- entered_numbers(x)
  if (identical(type, "2")) {
    x <- bare_matrix(x)
  }
  if (!is_number(x) && !(is.complex(x) && identical(type, "2"))) {
    return(left_to_base("norm", base::norm(nearest_doubles(x), type)))
  }
  template <- rehearse(base::norm(signs_of(x), type))
  if (length(x) == 0 || is.na(template)) {
    return(template)
  }
  values <- quad_tensor(x)
  size <- switch(
    toupper(substr(type[1], 1, 1)),
    O = ,
    `1` = one_norm(values),
    I = one_norm(values$t()),
    M = max(abs(values)),
    `2` = max(torch$linalg$svdvals(values)),
    torch$linalg$vector_norm(values)
  )
  from_tensor(size$reshape(1))
})

one_norm <- function(x) max(abs(x)$sum(0))

replace_function("base", "rcond", function(x, norm = c("O", "I", "1"), triangular = FALSE, uplo = "U", ...) {
  norm <- match.arg(norm)
  x <- entered_numbers(x)
  values <- if (is_number(x) && is.matrix(x) && length(x) > 0 && uplo %in% c("U", "L")) quad_tensor(x)
  if (is.null(values) || !is_finite_tensor(values)) {
    return(left_to_base("rcond", base::rcond(nearest_doubles(x), norm, triangular, uplo = uplo, ...)))
  }
  if (nrow(x) != ncol(x)) {
    values <- qr.R(qr.quadtorch_tensor(if (nrow(x) < ncol(x)) values$t() else values, rank_tolerance))
  } else if (triangular) {
    values <- triangle_of(values, uplo, base::rcond)
  }
  from_tensor(reciprocal_condition(if (norm == "I") values$t() else values)$reshape(1))
})

# Older versions of R read the upper triangle, whatever `uplo` says.
triangle_of <- function(x, uplo, original) {
  if (uplo == "L" && "uplo" %in% names(formals(original))) x$tril() else x$triu()
}

# nolint start: object_name_linter. The names are base R's.
replace_function("base", ".kappa_tri", function(z, exact = FALSE, LINPACK = TRUE, norm = NULL, uplo = "U", ...) {
  z <- enter_quad(z)
  if (exact) {
    return(followed("base", "kappa.default")(z, exact = TRUE, norm = norm))
  }
  values <- finite_square(z)
  if (is.null(values)) {
    return(left_to_base("kappa", base::.kappa_tri(nearest_doubles(z), FALSE, LINPACK, norm, uplo = uplo)))
  }
  rehearse(base::.kappa_tri(matrix(1), FALSE, LINPACK, norm, uplo = uplo))
  # For LINPACK, base R transposes before it picks the triangle.
  transposed <- function(x, now) if (now && identical(norm, "I")) x$t() else x
  triangle <- transposed(triangle_of(transposed(values, LINPACK), uplo, base::.kappa_tri), !LINPACK)
  from_tensor((if (LINPACK) triangular_condition(triangle) else 1 / reciprocal_condition(triangle))$reshape(1))
})

# nolint end

# Where kappa() has the argument `inv_z`, its direct method goes straight to LAPACK, and its exact one takes a singular
# value for a condition, which reads it as a double.
before_function("base", "kappa.default", {
  if (exists("inv_z", inherits = FALSE) && length(z <- as.matrix(z)) > 0) {
    if (exact && (is.null(norm) || norm == "2")) {
      values <- svd(z, 0, 0)$d
      return(if (max(values) > 0) max(values) / min(values) else Inf)
    }
    if (!exact && !triangular && match.arg(method) == "direct" && nrow(z) == ncol(z)) {
      return(1 / rcond(z, if (is.null(norm)) "1" else toupper(norm)))
    }
  }
})

# In the 1-norm, with the norm of the inverse estimated by Hager's ascent (1984), as Higham refined it (1988).
# That of a complex matrix is exact.
reciprocal_condition <- function(a) {
  inverse <- inverse_of(a)
  n <- nrow(a)
  if (is.null(inverse) || !is_finite_tensor(inverse)) {
    return(a$new_zeros(1)$sum())
  }
  if (a$is_complex()) {
    return(1 / (one_norm(a) * one_norm(inverse)))
  }
  image <- inverse$mean(1)
  for (step in 1:4) {
    slopes <- abs((1 - 2 * (image < 0)$long())$to(a$dtype) %**% inverse)
    steeper <- inverse$select(1, torch$argmax(slopes)$item())
    if (step > 1 && sum(abs(steeper)) <= sum(abs(image))) {
      break
    }
    image <- steeper
  }
  alternating <- quad_tensor((-1)^seq_len(n) * (n - 2 + seq_len(n))) / max(n - 1, 1)
  1 / (one_norm(a) * torch$maximum(sum(abs(image)), sum(abs(inverse %**% alternating)) * 2 / (3 * n)))
}

# The estimate of Cline, Moler, Stewart and Wilkinson (1979). It solves R'y = e, choosing each sign in e to make y
# grow, and then sees how much solving with R stretches y.
triangular_condition <- function(r) {
  if (any(r$diagonal() == 0)) {
    return(r$new_full(1, Inf))
  }
  if (any(r$tril(-1) != 0)) {
    r <- r$flip(c(0, 1))
  }
  n <- nrow(r)
  y <- r$new_zeros(n)
  side <- 1
  for (k in seq_len(n) - 1) {
    partial <- y$select(0, k)
    side <- if (partial == 0) side else -sign(partial)$item()
    row <- r$select(0, k)
    rest <- y$narrow(0, k + 1, n - k - 1)
    choices <- lapply(c(side, -side), function(entry) {
      value <- (entry - partial) / row$select(0, k)
      sums <- rest + value * row$narrow(0, k + 1, n - k - 1)
      list(value = value, sums = sums, growth = abs(entry - partial) + sum(abs(sums)))
    })
    best <- choices[[if (choices[[1]]$growth < choices[[2]]$growth) 2 else 1]]
    rest$copy_(best$sums)
    partial$copy_(best$value)
  }
  one_norm(r) * sum(abs(backsolve(r, y))) / sum(abs(y))
}
