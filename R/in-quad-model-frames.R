# The compiled steps of model.frame() and model.matrix(). R's own routines run on the positions of the numbers, so its
# rules for subsets, coding and names hold by construction.
#' @include in-quad-routines.R
NULL

is_terms <- function(x) inherits(x, "terms")

replace_routine(
  "modelframe",
  list(is_terms, is_anything, is.list, is.character, is.list, is_anything, is_anything, is_anything),
  function(routine, terms, row_names, variables, variable_names, extras, extra_names, subset, na_action) {
    frame_of <- function(columns, action) {
      own <- seq_along(columns) <= length(variables)
      routine(terms, row_names, columns[own], variable_names, columns[!own], extra_names, subset, action)
    }
    columns <- lapply(c(variables, extras), enter_quad)
    is_quad <- vapply(columns, holds_quads, NA)
    if (!any(is_quad)) {
      return(frame_of(columns, na_action))
    }
    quads <- columns[is_quad]
    columns[is_quad] <- lapply(quads, stand_in)
    # The routine leaves out the extras that are NULL. It takes the subset, and then calls the action.
    is_quad <- is_quad[!vapply(columns, is.null, NA)]
    frame_of(columns, function(frame) {
      columns <- unclass(frame)
      columns[is_quad] <- Map(gather, quads, columns[is_quad])
      frame <- `oldClass<-`(columns, oldClass(frame))
      action <- if (is.character(na_action)) as.name(na_action[1]) else na_action
      if (is.null(action)) frame else eval(as.call(list(action, quote(frame))), list(frame = frame), engine$global)
    })
  }
)

# An entry of a model matrix is a product, with one number from each variable in its term. So the routine is run once
# for each group of variables that share no term, with their positions and with ones for the rest.
replace_routine("modelmatrix", list(is_terms, is.data.frame), function(routine, terms, frame) {
  is_in_term <- as.matrix(attr(terms, "factors")) > 0
  columns <- unclass(frame)
  used <- Filter(function(i) is_number(columns[[i]]), which(rowSums(is_in_term) > 0))
  numbers <- lapply(columns[used], function(x) if (is_coded(x)) contrasts_of(x) else x)
  groups <- separate_groups(is_in_term[used, , drop = FALSE])
  factor_from <- function(group) {
    entries <- lapply(numbers, function(x) `attributes<-`(rep(1, length(unclass(x))), attributes(x)))
    entries[groups == group] <- Map(unless_nonfinite, stand_ins(numbers[groups == group], 1), numbers[groups == group])
    columns[used] <- Map(
      function(x, new) if (is_coded(x)) `attr<-`(x, "contrasts", new) else new,
      columns[used],
      entries
    )
    positions <- routine(terms, `oldClass<-`(columns, oldClass(frame)))
    gather_entries(join_quads(c(list(1), numbers[groups == group])), positions)
  }
  result <- factor_from(1)
  for (group in setdiff(groups, 1)) {
    result <- with_attributes_from(result, .Call(C_combine, "*", result, suppressWarnings(factor_from(group))))
  }
  result
})

is_coded <- function(x) is.factor(x) || is.logical(x)
contrasts_of <- function(x) as.matrix(followed("stats", "contrasts")(x))

# A group for each row, such that no two rows of a group are TRUE in the same column.
separate_groups <- function(is_in_term) {
  groups <- integer(nrow(is_in_term))
  for (i in seq_along(groups)) {
    taken <- groups[rowSums(is_in_term[, is_in_term[i, ], drop = FALSE]) > 0]
    groups[i] <- setdiff(seq_along(groups), taken)[1]
  }
  groups
}

# A number that is not finite stands for itself, since its product with an indicator of 0 is not 0.
unless_nonfinite <- function(positions, x) {
  kinds <- unclass(same_kinds(x))
  odd <- which(!is.finite(kinds))
  with_attributes_from(positions, replace(unclass(positions), odd, kinds[odd]))
}

# An indicator turns a position into 0, which gathers a 0.
gather_entries <- function(quads, positions) {
  odd <- which(!is.finite(positions))
  entries <- gather(quads, positions)
  if (length(odd) > 0) .Call(C_scatter, entries, odd, positions[odd]) else entries
}
