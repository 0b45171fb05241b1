# Base R rehearses each call on doubles that stand in for the quads. That raises its own errors and warnings, in any
# version and language, and gives a template: a result with the right attributes and NAs, for the core to fill.

rehearse <- function(code, call = sys.call(sys.parent())) as_typed(code, call)

# The result of base R itself, for what the core does not take. A result of zeros and NAs has lost nothing.
left_to_base <- function(name, code, call = sys.call(sys.parent())) {
  result <- as_typed(code, call)
  has_digits <- function(x) !is.integer(x) && !is.logical(x) && (!is.atomic(x) || any(is.finite(x) & x != 0))
  if (any(vapply(if (is.list(result)) result else list(result), has_digits, NA))) {
    stayed_in_double(name)
  }
  result
}

# The values of a tensor, with the attributes and the NAs of a template.
shaped_as <- function(template, values) {
  values <- from_tensor(values)
  attributes(values) <- NULL
  cells <- unclass(template)
  if (anyNA(cells)) {
    values <- gather(values, replace(seq_along(cells), is_missing_number(cells), NA))
  }
  attributes(values) <- attributes(template)
  values
}

is_missing_number <- function(x) is.na(x) & !is.nan(x)

# A stand-in whose finite numbers are `f` of those of `x`.
mapped_doubles <- function(x, f) {
  if (!holds_quads(x)) {
    return(x)
  }
  if (is.complex(x)) {
    parts <- mapped_doubles(join_quads(list(real_part(x), imaginary_part(x))), f)
    return(`attributes<-`(complex(0, parts[seq_along(x)], parts[-seq_along(x)]), attributes(x)))
  }
  values <- quad_tensor(x)
  finite <- is.finite(values)
  nearest_doubles(shaped_as(nearest_doubles(x), torch$where(finite, f(torch$where(finite, values, 0)), values)))
}

# Unlike the nearest doubles, signs are zero and finite just where the quads are.
signs_of <- function(x) mapped_doubles(x, sign)


bare_matrix <- function(x) if (is.matrix(x)) enter_quad(x) else followed("base", "as.matrix")(enter_quad(x))

# The elements in R's order, as a tensor of that many rows and columns.
matrix_tensor <- function(x, rows = NROW(x), columns = length(x) %/% max(rows, 1)) {
  values <- quad_tensor(x)
  if (values$ndim == 2 && all(dim(values) == c(rows, columns))) {
    return(values)
  }
  as_column(values)$narrow(0, 0, rows * columns)$reshape(columns, rows)$t()
}

is_finite_tensor <- function(x) as.logical(all(is.finite(x)))

# The inverse, or NULL if there is none.
inverse_of <- function(a) tryCatch(torch$linalg$inv(a), quadtorch_error_singular = function(condition) NULL)

# Notes the digits that Skeel's condition number puts at risk. It ignores the scales of the rows, and the columns are
# scaled first, since units cost no digits.
note_condition <- function(a, call = typed_call(sys.parent())) {
  if (is_watching()) note_skeel(a / abs(a)$amax(0)$clamp(torch$finfo(a$dtype)$tiny), 1, call)
}

# For a matrix whose condition number is this power of that of its factor R. Only the columns of R have units.
note_factor_condition <- function(r, power, call = typed_call(sys.parent())) {
  if (is_watching() && length(r) > 0) note_skeel(r$triu()$t(), power, call)
}

note_skeel <- function(a, power, call) {
  inverse <- inverse_of(a)
  digits <- if (is.null(inverse)) Inf else power * log10(max(abs(inverse) %**% abs(a)$sum(1)))$item()
  if (isTRUE(digits >= 1)) {
    note_loss("condition", digits, call)
  }
}
