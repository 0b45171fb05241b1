# Compares the values that the runs of check_digits() gave, number by number.

digits_in_double <- 53 * log10(2)
digits_in_quad <- 113 * log10(2)

# What follows a list's path to reach each of its elements, as one would type it.
path_steps <- function(x) {
  names <- names(x) %||% character(length(x))
  is_usable <- !is.na(names) & nzchar(names) & !names %in% names[duplicated(names)]
  quoted <- ifelse(make.names(names) == names, names, encodeString(names, quote = "`"))
  ifelse(is_usable, paste0("$", quoted), paste0("[[", seq_along(names), "]]"))
}

has_parts <- function(x) typeof(x) == "list" && !is_tensor(x)
has_numbers <- function(x) typeof(x) %in% c("double", "integer", "complex") && !is.factor(x)

# The parts by which the result of each of R's solvers is known. The first is the solution.
solver_parts <- list(
  c("value", "abs.error", "subdivisions"),
  c("root", "f.root", "iter", "estim.prec"),
  c("minimum", "objective"),
  c("maximum", "objective"),
  c("par", "value", "counts", "convergence"),
  c("estimate", "minimum", "code", "iterations"),
  c("par", "objective", "convergence", "evaluations")
)

# The name of the estimates in a fitted model or a solver's result, or else NULL.
estimates_name <- function(x, elements) {
  if (is.data.frame(x)) {
    NULL
  } else if (is.object(x) && has_numbers(elements[["coefficients"]])) {
    "coefficients"
  } else {
    Find(function(parts) all(parts %in% names(elements)), solver_parts)[1]
  }
}

# The elements of a list. A fit by nls() keeps its coefficients inside a function, and gets them as one more.
elements_of <- function(x) if (inherits(x, "nls")) c(unclass(x), list(coefficients = stats::coef(x))) else unclass(x)

# The leaves of a value, named by their paths. Each has its `value`, and whether it `is_main`. Where there are estimates
# only they are, since tolerances, counts and workspace differ between the runs for good reasons.
value_parts <- function(x, path = "", is_main = TRUE) {
  if (!has_parts(x)) {
    return(stats::setNames(list(list(value = x, is_main = is_main)), paste0("value", path)))
  }
  elements <- elements_of(x)
  steps <- path_steps(elements)
  estimates <- estimates_name(x, elements)
  is_main <- is_main & (is.null(estimates) | steps == paste0("$", estimates))
  do.call(c, unname(Map(value_parts, unname(elements), sprintf("%s%s", path, steps), is_main)))
}

# Puts `numbers` in the shape of `x`, each in the leaf that its path names. Other vectors are filled with NA.
shaped_like <- function(x, numbers, paths) {
  by_path <- as_table(split(numbers, paths))
  fill <- function(x, path) {
    if (has_parts(x)) {
      x <- if (is.data.frame(x)) x else elements_of(x)
      filled <- Map(fill, unclass(x), sprintf("%s%s", path, path_steps(unclass(x))))
    } else if (is.atomic(x) && !is.null(x) && !is_tensor(x)) {
      filled <- by_path[[path]] %||% rep(NA_real_, length(x))
    } else {
      return(NA_real_)
    }
    kept <- attributes(x)[intersect(names(attributes(x)), c("names", "dim", "dimnames"))]
    attributes(filled) <- kept
    if (is.data.frame(x)) structure(filled, row.names = .row_names_info(x, 0), class = "data.frame") else filled
  }
  fill(x, "value")
}

# The values of `parts` at some paths, with NULL where there is none.
values_at <- function(parts, paths) lapply(unname(as.list(parts))[match(paths, names(parts))], `[[`, "value")

is_same_shape <- function(x, y) has_numbers(x) && has_numbers(y) && length(x) == length(y) && identical(dim(x), dim(y))

# Whether two leaves are alike but for their digits. Code and environments are made anew in each run.
is_alike <- function(x, y) {
  if (has_numbers(x) || has_numbers(y)) {
    return(is_same_shape(x, y))
  }
  if (is_discrete(x) || is_discrete(y)) {
    return(identical(as.vector(x), as.vector(y)) || is_same_text(as.vector(x), as.vector(y)))
  }
  typeof(x) == typeof(y)
}

# paste() writes all the digits of a number, and so more in quad. That is no difference if the usual ones agree.
is_same_text <- function(x, y) {
  if (!is.character(x) || !is.character(y) || length(x) != length(y)) {
    return(FALSE)
  }
  differs <- which(x != y | is.na(x) != is.na(y))
  texts <- list(x[differs], y[differs])
  pattern <- "[0-9]+([.][0-9]+)?(e[-+][0-9]+)?"
  words <- lapply(texts, function(text) gsub(pattern, "0", text, useBytes = TRUE))
  if (!identical(words[[1]], words[[2]])) {
    return(FALSE)
  }
  figures <- lapply(texts, function(text) unlist(regmatches(text, gregexpr(pattern, text, useBytes = TRUE))))
  numbers <- lapply(figures, as.double)
  is_close <- abs(numbers[[1]] - numbers[[2]]) <= 10^-usual_digits * numbers[[2]]
  isTRUE(all(figures[[1]] == figures[[2]] | (is_close & grepl(".", paste(figures[[1]], figures[[2]]), fixed = TRUE))))
}

is_discrete <- function(x) is.logical(x) || is.character(x) || is.raw(x) || is.factor(x)

# The numbers of some leaves, in R's order, as one quad tensor. So a long list costs no more calls than one vector.
joined_numbers <- function(leaves, binary = FALSE) {
  tensors <- lapply(leaves, function(x) quad_tensor(`attributes<-`(bare_quads(unclass(x), binary), NULL)))
  torch$cat(c(list(quad_tensor(numeric())), unname(tensors)))
}

# How many digits of `reference` an error leaves, from 0 to `most`. A complex number is measured by its modulus.
digits_left <- function(error, reference, most) {
  digits <- as.double(-log10(error / abs(reference)))
  digits[as.logical(error == 0)] <- most
  pmin(pmax(0, digits, na.rm = TRUE), most)
}

# As abs(x - y), but 0 between equal infinities and between NaNs.
distance <- function(x, y) torch$where(x == y | (is.na(x) & is.na(y)), 0, abs(x - y))

# The result has:
# * `numbers`, a row for each number that both runs gave in the same place. `double`, `quad` and `further` are tensors
#   of their values;
# * `differences`, a row for each main leaf that is not alike in the two;
# * `undecided`, the paths of main leaves of text or logicals that only the further run changed;
# * `unread`, the paths of main leaves that may hold numbers which are not compared.
compare_runs <- function(double, quad, further = NULL) {
  quads <- if (!quad$failed) value_parts(quad$value)
  # A run that failed has no digit of any number.
  doubles <- if (double$failed) lapply(quads, without_digits) else value_parts(double$value)
  furthers <- if (isFALSE(further$failed)) value_parts(further$value)
  parts <- c(doubles, quads[!names(quads) %in% names(doubles)])
  leaves <- lapply(list(double = doubles, quad = quads, further = furthers), values_at, as.character(names(parts)))
  is_main <- vapply(parts, `[[`, NA, "is_main", USE.NAMES = FALSE)
  pairwise <- function(f, x, y) as.logical(unlist(Map(f, x, y), use.names = FALSE))
  is_paired <- pairwise(is_same_shape, leaves$double, leaves$quad)
  is_steady <- pairwise(is_alike, leaves$quad, leaves$further)
  differs <- is_main & !quad$failed & !pairwise(is_alike, leaves$double, leaves$quad)
  is_shaken <- isFALSE(further$failed) & !is_steady & vapply(leaves$double, is_discrete, NA)
  is_unread <- is_main & vapply(leaves$double, function(x) isS4(x) || is_tensor(x), NA)
  counts <- lengths(lapply(leaves$double[is_paired], unclass), use.names = FALSE)
  leaves$further[is_paired & !is_steady] <- lapply(leaves$quad[is_paired & !is_steady], function(x) rep(NaN, length(x)))
  values <- list(
    double = joined_numbers(leaves$double[is_paired], binary = TRUE),
    quad = joined_numbers(leaves$quad[is_paired]),
    further = if (!is.null(further)) joined_numbers(leaves$further[is_paired])
  )
  paths <- as.character(names(parts))
  numbers <- data.frame(
    path = rep(paths[is_paired], counts),
    position = sequence(counts),
    is_main = rep(is_main[is_paired], counts),
    is_same = as.logical(distance(values$double, joined_numbers(leaves$quad[is_paired], binary = TRUE)) == 0),
    judged_numbers(values)
  )
  is_unmeasured <- numbers$is_same & length(quad$in_double) > 0 & numbers$state == "measured"
  numbers$state[is_unmeasured] <- "unmeasured"
  numbers$digits[is_unmeasured] <- NA
  differences <- data.frame(
    path = paths[differs],
    double = vapply(which(differs), function(i) leaf_text(leaves$double[[i]], leaves$quad[[i]]), ""),
    quad = vapply(which(differs), function(i) leaf_text(leaves$quad[[i]], leaves$double[[i]]), ""),
    is_steady = is_steady[differs]
  )
  c(
    values,
    list(
      numbers = numbers,
      differences = differences,
      undecided = paths[is_main & !differs & is_shaken],
      unread = paths[is_unread],
      leaves = stats::setNames(leaves$double, paths),
      has_model = !all(is_main),
      is_tested = !is.null(further),
      further_error = if (isTRUE(further$failed)) further$value
    )
  )
}

without_digits <- function(part) {
  if (has_numbers(part$value)) {
    part$value <- structure(rep(NaN, length(part$value)), dim = dim(part$value), dimnames = dimnames(part$value)) |>
      stats::setNames(names(part$value))
  }
  part
}

# For each number, the `digits` that are right, quad's digits that are `trusted`, and its `state`:
# * "measured";
# * "empty": the same NaN or infinity in both runs;
# * "zero": quad cannot tell it from 0, and the double is far larger;
# * "unsteady": quad has no digit to compare with.
judged_numbers <- function(values) {
  double <- values$double
  quad <- values$quad
  error <- distance(double, quad)
  digits <- digits_left(error, quad, digits_in_double)
  state <- rep("measured", length(digits))
  trusted <- rep(NA_real_, length(digits))
  if (!is.null(values$further)) {
    # Quad has 60 more bits, so its error is about 2^-60 of double's. That also counts the rounding of constants, which
    # is the same in the further run, and is all that sin(pi) consists of. The margin allows for a lucky double.
    expected <- (error * 2^-56)$nan_to_num(0, 0)
    noise <- torch$maximum(distance(quad, values$further), expected)
    trusted <- digits_left(noise, quad, digits_in_quad)
    is_far_larger <- is.finite(double) & abs(double) > 2^40 * torch$maximum(abs(quad), abs(values$further))
    # Where quad moves by nearly as much as it differs from double, their agreement shows nothing.
    is_noise <- trusted < ifelse(digits < 1, 1, digits + 3)
    state[is_noise] <- ifelse(as.logical(is_far_larger), "zero", "unsteady")[is_noise]
    # A double of 0 may be right, whatever noise quad makes of it.
    digits[is_noise] <- ifelse(digits >= 1 | as.logical(double == 0) %in% TRUE, NA, 0)[is_noise]
  }
  is_empty <- as.logical(!is.finite(quad) & error == 0) %in% TRUE
  state[is_empty] <- "empty"
  digits[is_empty] <- trusted[is_empty] <- NA
  data.frame(digits = as.double(digits), trusted = trusted, state = state)
}
