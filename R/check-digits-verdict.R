# Words the verdict of check_digits(). Each sentence is a line.

# With this many digits right, a double is within a few roundings of the best there is.
all_digits <- 15

# Any long computation may come down to this many, so the loss needs no explaining.
usual_digits <- 13

# The rows of `losses` that account for the loss that was seen, the likeliest first. Many a large loss is harmless, as
# when a converged iteration subtracts its last two values, so the nearest is preferred to the largest.
likely_causes <- function(losses, comparison) {
  losses <- losses %||% data.frame(call = character(), within = character(), kind = character(), digits = numeric())
  numbers <- comparison$numbers[comparison$numbers$is_main & !comparison$numbers$state %in% c("unmeasured", "empty"), ]
  is_gone <- is.na(numbers$digits) | numbers$digits < 1
  # Past the digits that a double has, the loss shows in quad's own.
  seen <- ifelse(
    is_gone,
    pmax(digits_in_double, digits_in_quad - numbers$trusted, na.rm = TRUE),
    digits_in_double - numbers$digits
  )
  seen <- max(0, seen, if (nrow(comparison$differences) > 0) digits_in_quad)
  is_early <- endsWith(losses$kind, " tolerance")
  # A solver's own differences cancel by design.
  is_lag <- losses$kind == "glm weights"
  is_separated <- losses$kind == "separation"
  losses$digits[!is_early & !is_lag & losses$call %in% losses$call[is_early]] <- 0
  is_range <- losses$kind %in% c("overflow", "underflow")
  # A step may lose more than is seen where its result is a small term, and less where several steps add up.
  gap <- abs(pmin(losses$digits, digits_in_quad) - seen)
  is_notable <- seen > digits_in_double - usual_digits
  fits <- !is_range & !is_lag & !is_separated & is_notable & losses$digits >= min(seen, digits_in_double) / 2
  early <- intersect(order(-losses$digits), which(fits & is_early))
  fits <- which(fits & !is_early & (gap <= 4 | seen >= digits_in_double))
  fits <- fits[gap[fits] <= min(gap[fits], Inf) + 2]
  # Leaving double's range costs every digit, or some of them in the subnormal numbers.
  out_of_range <- which(is_range & (any(is_gone) | (losses$kind == "underflow" & is_notable & length(fits) == 0)))
  # A solver's loss is measured, and so needs no rival once it accounts for nearly all.
  is_settled <- any(losses$digits[early] >= min(seen, digits_in_double) - 2)
  chosen <- c(early, if (!is_settled) c(out_of_range, fits[order(gap[fits])]))
  # The weights of a glm bear only on some results, such as standard errors, and so come last.
  if (length(chosen) == 0 && is_notable) {
    chosen <- which(is_lag & losses$digits >= seen - 2)
  }
  # Nothing else matters in a fit that has no answer.
  chosen <- c(which(is_separated), chosen[!losses$call[chosen] %in% losses$call[is_separated]])
  losses$is_likely <- seq_len(nrow(losses)) %in% chosen
  # Only the worst loss of each call is known, so a far larger one may hide the one that counts, as in x - mean(x).
  if (length(chosen) == 0 && is_notable) {
    chosen <- intersect(order(gap), which(!is_range & !is_lag & losses$digits > seen))
  }
  causes <- losses[utils::head(chosen, 3), ]
  row.names(causes) <- NULL
  causes
}

digits_verdict <- function(comparison, causes, double, quad, results) {
  if (quad$failed) {
    return(c("No digit could be checked.", paste("In quad, the code fails:", conditionMessage(quad$value))))
  }
  numbers <- comparison$numbers
  rows <- split(which(numbers$is_main), factor(numbers$state[numbers$is_main], number_states))
  findings <- if (double$failed) {
    paste("In double, the code fails:", conditionMessage(double$value))
  } else {
    c(
      difference_lines(comparison$differences),
      measured_lines(comparison, rows$measured, is_bound = length(quad$in_double) > 0),
      unmeasured_line(comparison, rows$unmeasured),
      zero_line(comparison, rows$zero),
      unsteady_line(comparison, rows$unsteady),
      empty_line(comparison, rows$empty),
      undecided_line(comparison$undecided)
    )
  }
  c(
    findings %||% no_numbers_lines,
    cause_lines(causes, numbers$digits[if (!double$failed) rows$measured]),
    if ("separation" %in% causes$kind) {
      NULL
    } else if (length(quad$in_double) == 0) {
      trust_line(comparison, if (double$failed) which(numbers$is_main) else rows$measured)
    } else if (double$failed) {
      "Quad gives an answer, in `$quad`, but its digits could not be checked."
    },
    if (!is.null(results)) {
      script_lines(results)
    } else if (comparison$has_model) {
      "This covers the coefficients or the solution. `$digits` has the other parts."
    },
    if (length(comparison$unread) > 0) {
      paste0("Tensors and S4 objects are not compared: ", listed(path_text(comparison$unread)), ".")
    },
    in_double_line(quad$in_double)
  )
}

no_numbers_lines <- c(
  "The result holds no numbers, so no digit was checked.",
  "End the code with the values to check, as in `list(fit, p)`, or use `check_digits(source(\"script.R\"))`."
)

number_states <- c("measured", "unmeasured", "zero", "unsteady", "empty")

difference_lines <- function(differences) {
  if (nrow(differences) == 0) {
    return(NULL)
  }
  first <- differences[1, ]
  c(
    paste0(
      "The runs differ: ",
      path_text(first$path),
      " is ",
      first$double,
      " in double, and ",
      first$quad,
      " in quad."
    ),
    if (nrow(differences) > 1) paste0("They also differ in ", listed(path_text(differences$path[-1])), "."),
    if (all(differences$is_steady)) {
      "Quad's answer to that holds when it rounds differently."
    } else {
      "Quad's answer to that cannot be trusted either: it changes when quad rounds differently."
    }
  )
}

undecided_line <- function(paths) {
  if (length(paths) > 0) {
    paste0("Rounding decides ", listed(path_text(paths)), ": the runs agree, but not when quad rounds differently.")
  }
}

measured_lines <- function(comparison, rows, is_bound) {
  if (length(rows) == 0) {
    return(NULL)
  }
  digits <- comparison$numbers$digits[rows]
  worst <- rows[which.min(digits)]
  fewest <- min(digits)
  where <- share_of_numbers(comparison, rows)
  if (fewest >= all_digits) {
    claim <- if (is_bound) "Double and quad agree to 15 digits" else "In double, all 15 digits are right"
    value <- if (is_single(comparison)) paste0(": ", figure_text(comparison$double[worst], all_digits))
    return(paste0(claim, where, value, "."))
  }
  claim <- if (max(digits) < 1) {
    "no digit is right"
  } else {
    paste0(if (is_bound) "at most ", paste(unique(count_text(range(digits))), collapse = " to "), " digits are right")
  }
  # Quad has 18 digits more than double, of which the last is kept back.
  shown <- min(20, floor(fewest) + 17, floor(comparison$numbers$trusted[worst]), na.rm = TRUE)
  pair <- paste(barred_text(plain_values(comparison$double[worst]), floor(fewest)), "against")
  pair <- paste0(pair, " ", figure_text(comparison$quad[worst], shown), ".")
  if (is_single(comparison)) {
    return(paste0("In double, ", claim, ": ", pair))
  }
  c(paste0("In double, ", claim, where, "."), paste0("The worst is ", place_text(comparison, worst), ": ", pair))
}

unmeasured_line <- function(comparison, rows) {
  if (length(rows) > 0) {
    paste0("No digit was checked", share_of_numbers(comparison, rows), ": the quad run only repeated the double.")
  }
}

zero_line <- function(comparison, rows) {
  if (length(rows) == 0) {
    return(NULL)
  }
  sizes <- as.double(abs(comparison$double[rows]))
  bound <- max(abs(comparison$quad[rows]), abs(comparison$further[rows]))
  c(
    paste0(
      "Quad cannot tell the true value from 0",
      share_of_numbers(comparison, rows),
      ": it gives ",
      if (bound > 0) paste("at most", figure_text(bound, 2), "in size.") else "exactly 0."
    ),
    if (length(rows) == 1) {
      paste0("Double gives ", figure_text(comparison$double[rows], 3), ", which is all error: no digit is right.")
    } else {
      paste0("There double gives up to ", figure_text(max(sizes), 3), " in size, which is all error.")
    }
  )
}

unsteady_line <- function(comparison, rows) {
  if (length(rows) == 0) {
    return(NULL)
  }
  row <- rows[1]
  shown <- floor(comparison$numbers$trusted[row]) + 7
  further <- comparison$further_error %||% figure_text(comparison$further[row], shown)
  further <- if (is.character(further)) further else "no answer"
  c(
    paste0("Neither double nor quad can be trusted", share_of_numbers(comparison, rows), "."),
    paste0(
      if (is_single(comparison)) "Double" else paste0("For ", place_text(comparison, row), ", double"),
      " gives ",
      figure_text(comparison$double[row], min(shown, 17)),
      ". Quad gives ",
      figure_text(comparison$quad[row], shown),
      ", and ",
      further,
      " when it rounds differently."
    )
  )
}

empty_line <- function(comparison, rows) {
  if (length(rows) > 0) {
    values <- plain_values(comparison$double[rows])
    kinds <- unique(ifelse(is.na(values), "NA or NaN", as.character(values)))
    paste0("Both runs give ", listed(kinds), share_of_numbers(comparison, rows), ", which has no digits to check.")
  }
}

# What the further run showed of quad's digits, where the double has none to offer.
trust_line <- function(comparison, rows) {
  numbers <- comparison$numbers[rows, ]
  if (!comparison$is_tested || !any(numbers$digits < 1, na.rm = TRUE) && !anyNA(numbers$digits)) {
    return(NULL)
  }
  trusted <- floor(numbers$trusted[numbers$state != "empty"])
  if (length(trusted) == 0) {
    NULL
  } else if (min(trusted) < 1) {
    "Quad gives an answer, but it cannot be trusted: it changes when quad rounds differently."
  } else {
    paste0(
      "Quad's answer, in `$quad`, can be trusted to about ",
      min(trusted),
      if (min(trusted) == 1) " digit" else " digits",
      ", going by a run that rounds differently."
    )
  }
}

is_unexplained <- function(causes, digits) !any(causes$is_likely) && any(digits < usual_digits, na.rm = TRUE)

cause_lines <- function(causes, digits) {
  if (nrow(causes) == 0) {
    if (is_unexplained(causes, digits)) {
      return(c(
        "No one call accounts for the loss.",
        "Look for a small term added to a large one, errors that grow in a loop, or a branch that rounding decides."
      ))
    }
    return(NULL)
  }
  reasons <- c(
    cancellation = "",
    overflow = ", which overflows in double",
    underflow = ", which underflows in double",
    condition = ", where the matrix is badly conditioned",
    sensitivity = ", whose result is sensitive to rounding"
  )
  lines <- paste0(
    c(
      if (causes$is_likely[1]) "Most are lost in `" else "Digits may be lost in `",
      rep("Others may be lost in `", nrow(causes) - 1)
    ),
    shortened(causes$call, 100),
    "`",
    ifelse(is.na(causes$within), "", paste0(", in ", causes$within, "()")),
    reasons[causes$kind],
    "."
  )
  solvers <- sub(" tolerance$", "", causes$kind)
  early <- paste0("The digits are limited by `", solvers, "`'s tolerance, not by rounding.")
  lines <- ifelse(solvers == causes$kind, lines, early)
  lines[causes$kind == "glm weights"] <-
    "The digits are limited by `glm`'s tolerance, not by rounding: standard errors come from its last step but one."
  separated <- paste0("The data are separated in `", shortened(causes$call, 100), "`, so some estimates are infinite.")
  lines[causes$kind == "separation"] <- separated[causes$kind == "separation"]
  unique(c(
    lines,
    if ("separation" %in% causes$kind) "No run is right about those: each only stops at some point on the way."
  ))
}

in_double_line <- function(functions) {
  if (length(functions) > 0) {
    # Some entries are descriptions, not names.
    names <- ifelse(grepl(" ", functions), functions, paste0(functions, "()"))
    names[1] <- sub("^(\\w)(\\w* )", "\\U\\1\\E\\2", names[1], perl = TRUE)
    whose <- if (length(functions) == 1) "its" else "their"
    paste0(listed(names, Inf), " stayed in double, so ", whose, " errors went unmeasured.")
  }
}

is_single <- function(comparison) {
  sum(comparison$numbers$is_main) == 1 && nrow(comparison$differences) == 0 && length(comparison$unread) == 0
}

share_of_numbers <- function(comparison, rows) {
  total <- sum(comparison$numbers$is_main)
  if (is_single(comparison)) {
    ""
  } else if (nrow(comparison$differences) > 0) {
    paste(" in", length(rows), "other", if (length(rows) == 1) "number" else "numbers")
  } else if (length(rows) == total) {
    paste(" in", if (total == 1) "the one number" else paste("the", total, "numbers"))
  } else {
    paste(" in", length(rows), "of the", total, "numbers")
  }
}

shortened <- function(text, most) ifelse(nchar(text) > most, paste0(substr(text, 1, most - 3), "..."), text)

listed <- function(words, most = 5) {
  if (length(words) > most) {
    words <- c(words[seq_len(most)], paste(length(words) - most, "more"))
  }
  last <- length(words)
  if (last == 1) words else paste(toString(words[-last]), "and", words[last])
}

# To one decimal, but never up to a whole digit that is not right.
count_text <- function(digits) sprintf("%.1f", pmin(round(digits, 1), floor(digits) + 0.9))

figure_text <- function(x, digits) {
  quad_text(if (is_tensor(x)) real_if_possible(from_tensor(x)) else bare_quads(x, binary = TRUE), "significant", digits)
}

# One complex leaf makes the tensor of all the numbers complex.
real_if_possible <- function(x) if (is.complex(x) && all(nearest_doubles(imaginary_part(x)) %in% 0)) real_part(x) else x
plain_values <- function(x) nearest_doubles(real_if_possible(from_tensor(x)))

# A double with its `right` digits, a bar, and the next three. A complex number has no one place for the bar.
barred_text <- function(x, right) {
  if (right < 1 || is.complex(x)) {
    return(figure_text(x, right + 3))
  }
  text <- sub("[.](e|$)", "\\1", sprintf("%#.*g", as.integer(right + 3), x))
  sub(paste0("^(-?[0.]*(?:[.]?[0-9]){", right, "})"), "\\1|", text, perl = TRUE)
}

path_text <- function(paths) ifelse(paths == "value", "the result", paste0("`", sub("^value", "", paths), "`"))

place_text <- function(comparison, row) {
  path <- comparison$numbers$path[row]
  path_text(paste0(path, subscript_text(comparison$leaves[[path]], comparison$numbers$position[row])))
}

# The subscripts that pick single elements of `x`.
subscript_text <- function(x, positions) {
  if (length(x) == 1 && is.null(names(x))) {
    return("")
  }
  if (length(dim(x)) < 2) {
    return(paste0("[", index_text(names(x), positions), "]"))
  }
  cells <- arrayInd(positions, dim(x))
  indices <- lapply(seq_along(dim(x)), function(axis) index_text(dimnames(x)[[axis]], cells[, axis]))
  paste0("[", do.call(paste, c(indices, sep = ", ")), "]")
}

# A name where it picks that position, and else the position.
index_text <- function(names, positions) {
  own <- as.character(names)[positions]
  ifelse(!is.na(own) & nzchar(own) & match(own, names) == positions, encodeString(own, quote = "\""), positions)
}

# Describes a leaf by what sets it apart from `other`.
leaf_text <- function(x, other) {
  if (is.null(x)) {
    return("absent")
  }
  if (has_numbers(x) && length(x) == 1 && is.null(dim(x))) {
    return(figure_text(as.vector(nearest_doubles(unclass(x))), 7))
  }
  if (has_numbers(x)) {
    return(paste(paste(dim(x) %||% length(x), collapse = " x "), "numbers"))
  }
  if (!is_discrete(x)) {
    return(paste("of class", class(x)[1]))
  }
  if (length(x) != 1 && !(is_discrete(other) && length(x) == length(other))) {
    return(paste(length(x), class(as.vector(x))[1], "values"))
  }
  at <- if (length(x) > 1) c(which(!mapply(identical, as.vector(x), as.vector(other))), 1)[1]
  paste0(deparse1(as.vector(x)[at %||% 1]), if (!is.null(at)) paste(" at element", at))
}
