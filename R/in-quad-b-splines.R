# The compiled steps of the splines package, behind bs(), ns(), splineDesign() and interpSpline().
#' @include in-quad-routines.R
NULL

# The number of knots up to each point. The last knot of the range belongs to the interval before it.
knots_passed <- quad_code(function(knots, order, x) {
  last <- length(knots) - order
  replace(findInterval(x, knots), which(x == knots[last + 1L]), last)
})

# For each point, a column of the B-splines that are not zero there, or of their derivatives, by Cox and de Boor's
# recurrence. A derivative differs only in the weights of the last steps.
b_splines <- quad_code(function(knots, order, x, derivatives, passed) {
  derivatives <- rep_len(derivatives, length(x))
  knot <- function(shift) knots[pmin(pmax(passed + shift, 1L), length(knots))]
  splines <- list(rep_len(1, length(x)))
  for (degree in seq_len(order - 1L)) {
    is_derived <- degree >= order - derivatives
    carried <- 0
    for (i in seq_len(degree)) {
      right <- knot(i)
      left <- knot(i - degree)
      share <- replace(splines[[i]] / (right - left), right == left, 0)
      splines[[i]] <- carried + share * replace(right - x, is_derived, -degree)
      carried <- share * replace(x - left, is_derived, degree)
    }
    splines[[degree + 1L]] <- carried
  }
  # As in R, the derivative that jumps at the knots is 0 at the end of the range.
  is_undefined <- derivatives > 0 & derivatives == order - 1L & x == knots[length(knots) - order + 1L]
  do.call(rbind, lapply(splines, replace, which(is_undefined), 0))
})

replace_routine(
  "spline_basis",
  list(is_number, is_one_number, is_number, is_number),
  quad_code(function(routine, knots, order, x, derivatives) {
    template <- routine(knots, order, x, derivatives)
    order <- as.integer(order)
    passed <- knots_passed(knots, order, x)
    splines <- b_splines(knots, order, x, as.integer(derivatives), passed)
    structure(splines, dim = dim(template), Offsets = passed - order)
  })
)

replace_routine(
  "spline_value",
  list(is_number, is_number, is_one_number, is_number, is_one_number),
  quad_code(function(routine, knots, coefficients, order, x, derivative) {
    template <- routine(knots, coefficients, order, x, derivative)
    order <- as.integer(order)
    passed <- knots_passed(as.vector(knots), order, as.vector(x))
    inside <- which(passed >= order & passed <= length(knots) - order)
    splines <- b_splines(as.vector(knots), order, as.vector(x)[inside], as.integer(derivative), passed[inside])
    values <- colSums(splines * as.vector(coefficients)[c(outer(seq_len(order) - order, passed[inside], "+"))])
    replace(rep_len(NA_real_, length(template)), inside, values)
  })
)
