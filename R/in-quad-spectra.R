# Roots of polynomials, and what the general eigenproblem and the complex SVD leave open. Orders and phases follow those
# that base R gives in double, so that code has the same results in both precisions.
#' @include in-quad-routines.R
NULL

replace_function("base", "polyroot", function(z) {
  z <- enter_quad(z)
  kinds <- same_kinds(z)
  if (!is_any_number(z) || is.factor(z) || !all(is.finite(unclass(kinds))) || !any(unclass(kinds)[-1] != 0)) {
    return(left_to_base("polyroot", base::polyroot(kinds)))
  }
  z <- gather(z, seq_len(max(which(unclass(kinds) != 0))))
  roots <- .Call(C_polynomial_roots, if (flag("perturbs")) from_tensor(shrunk(quad_tensor(z))) else z)
  guide <- roots_in_double(z)
  if (is.null(guide)) {
    return(gather(roots, order(ranks_of(.Call(C_complex_part, "Mod", roots)))))
  }
  roots <- gather(roots, nearest_partners(nearest_doubles(roots), guide))
  note_sensitivity(roots, guide)
  roots
})

# NULL if base R fails. It is not tried on coefficients whose products may leave the range, where it need never return.
roots_in_double <- function(z) {
  sizes <- Mod(nearest_doubles(z))[same_kinds(z) != 0]
  guide <- if (all(sizes > 1e-100 & sizes < 1e100)) or_na(base::polyroot(nearest_doubles(z)))
  if (length(guide) == length(z) - 1 && all(is.finite(guide))) guide
}

# For each element of the guide in turn, the place of the nearest value that is still free.
nearest_partners <- function(values, guide) {
  free <- seq_along(values)
  partners <- free
  for (i in seq_along(guide)) {
    nearest <- c(which.min(Mod(values[free] - guide[i])), 1)[1]
    partners[i] <- free[nearest]
    free <- free[-nearest]
  }
  partners
}

# For check_digits(): the digits that base R's own result has lost.
note_sensitivity <- function(values, guide, call = typed_call(sys.parent())) {
  if (is_watching()) {
    values <- nearest_doubles(values)
    errors <- Mod(values - guide) / Mod(values)
    digits <- digits_in_double + log10(max(errors[is.finite(errors)], 0))
    if (digits >= 1) note_loss("sensitivity", digits, call)
  }
}

# Rounding may split a repeated real value into a complex pair, by as much as the root of its own size. The real parts
# are taken if real vectors fit them to within rounding, unless base R finds such small imaginary parts too.
without_split_pairs <- quad_code(function(x, parts, guide) {
  size <- max(Mod(parts$values))
  rounding <- 16 * nrow(x) * .Machine$double.eps
  share <- max(abs(Im(parts$values))) / size
  if (share > sqrt(rounding) || isTRUE(abs(max(abs(Im(guide))) / max(Mod(guide)) / share - 1) < 0.5)) {
    return(parts)
  }
  whole <- if (is.null(parts$vectors)) eigen_parts(x, FALSE, FALSE) else parts
  if (max(abs(Im(whole$values)) * apply(abs(Im(whole$vectors)), 2L, max)) > rounding * max(abs(x))) {
    return(parts)
  }
  vectors <- Re(whole$vectors) + Im(whole$vectors)
  list(values = Re(whole$values), vectors = turned_by(vectors, 1 / sqrt(colSums(vectors^2))))
})

eigen_parts <- function(x, symmetric, only_values) {
  parts <- unclass(eigen(shrunk(quad_tensor(x)), symmetric, only_values))
  parts$values <- unshrunk(parts$values)
  lapply(Filter(is_tensor, parts), from_tensor)
}

# `guide` is base R's result.
ordered_eigen <- function(x, symmetric, guide) {
  parts <- eigen_parts(x, symmetric, is.null(guide$vectors))
  if (is.complex(parts$values) && !is.complex(x)) {
    parts <- without_split_pairs(x, parts, guide$values)
  }
  if (symmetric) parts else in_eigen_order(parts, guide$values)
}

unperturbed <- function(code) {
  before <- flag("perturbs", FALSE)
  on.exit(flag("perturbs", before))
  code
}

# Another rounding may swap sensitive values of one modulus, such as 4 and -4, though neither has lost its digits.
in_order_of <- quad_code(function(parts, values) {
  size <- max(Mod(values), .Machine$double.xmin)
  chosen <- nearest_partners(nearest_doubles(parts$values / size), nearest_doubles(values / size))
  if (max(abs(Mod(parts$values[chosen]) - Mod(parts$values))) > 1e-6 * size) {
    return(parts)
  }
  list(values = parts$values[chosen], vectors = if (!is.null(parts$vectors)) parts$vectors[, chosen, drop = FALSE])
})

# By falling modulus. `guide` has base R's values.
in_eigen_order <- quad_code(function(parts, guide) {
  values <- parts$values
  vectors <- parts$vectors
  size <- max(Mod(values), .Machine$double.xmin)
  rounding <- 256 * length(values) * .Machine$double.eps
  # Only rounding orders values of one modulus, such as 1 and -1. They take their order in double, if it has them.
  falling <- order(Mod(values), decreasing = TRUE)
  moduli <- Mod(values)[falling]
  group <- cumsum(c(TRUE, -diff(moduli) > rounding * moduli[-1L]))
  places <- places_in_guide(values[falling] / size, guide)
  chosen <- falling[order(group, places)]
  list(values = values[chosen], vectors = if (!is.null(vectors)) vectors[, chosen, drop = FALSE])
})

# NA for a value that is not there. The largest value has modulus 1.
places_in_guide <- function(values, guide) {
  values <- nearest_doubles(values)
  guide <- guide / max(Mod(guide), .Machine$double.xmin)
  places <- order(nearest_partners(values, guide))
  replace(places, Mod(values - guide[places]) > 1e-6, NA)
}

# A factor of modulus 1 for each column. LAPACK makes some element of a complex vector real, and so does this.
phases_towards <- function(vectors, guide) {
  if (!is.complex(vectors)) {
    return(ifelse(colSums(nearest_doubles(vectors) * Re(guide)) < 0, -1, 1))
  }
  is_real <- abs(Im(guide)) < 1e-12 * abs(Re(guide)) & Mod(guide) > 1e-6
  cells <- max.col(t(Mod(guide) + is_real), "first") + nrow(guide) * (seq_len(ncol(guide)) - 1)
  unit_quotients(ifelse(is_real[cells], Re(guide[cells]), guide[cells]), gather(vectors, cells))
}

unit_quotients <- quad_code(function(wanted, found) {
  phase_of <- function(z) ifelse(z == 0, 1, z / Mod(z))
  phase_of(wanted) * Conj(phase_of(found))
})

turned_by <- quad_code(function(vectors, phases) vectors * rep(phases, each = nrow(vectors)))

# `guide` is base R's result of La.svd().
complex_svd <- function(x, guide) {
  guides <- Filter(length, list(u = guide$u, v = if (!is.null(guide$vt)) Conj(t(guide$vt))))
  parts <- svd(shrunk(quad_tensor(x)), ncol(guides$u) %||% 0, ncol(guides$v) %||% 0)
  parts$d <- unshrunk(parts$d)
  parts <- lapply(parts, from_tensor)
  phases <- Map(phases_towards, parts[names(guides)], guides)
  if (length(guides) == 2) {
    # The two vectors of a singular value must turn together.
    paired <- seq_len(min(dim(x), lengths(phases)))
    phases$u <- .Call(C_scatter, complex_quads(phases$u), paired, gather(phases$v, paired))
  }
  guide$d <- parts$d
  guide$u <- if (!is.null(guides$u)) turned_by(parts$u, phases$u)
  guide$vt <- if (!is.null(guides$v)) followed("base", "t")(conjugate_quads(turned_by(parts$v, phases$v)))
  guide
}
