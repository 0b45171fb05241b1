# The scaling of a distributed matrix, and the verdict on whether it can be solved with. This follows
# src/linalg/solve/solver.cpp and scaling.cpp, which give the reasons: a change to one needs the same in the other.
#
# An LU is a list of its `kind` of verdict, the `scaling`, the `factors` of the scaled matrix and their `pivots`. Sums
# over panels are taken in the panels' order, so that no verdict depends on the number of workers.

# The matching needs all the exponents in one process. At this size they take 4 GB.
largest_matching <- 32768

# A few right-hand sides `b` may get their `solution` on the way.
distributed_lu <- function(a, dtype, tolerance, b = NULL) {
  report_progress(team_of(a), "scaling", 0)
  require_finite_panels(a)
  limits <- torch$finfo(dtype)
  lu <- list(kind = "dependent")
  for (is_thorough in c(FALSE, TRUE)) {
    scaling <- if (is_thorough) thorough_scaling(a) else column_scaling(a)
    if (is.null(scaling)) {
      next
    }
    release(lu$factors)
    lu <- factor_scaled(a, dtype, scaling)
    if (is_thorough) {
      lu <- prefer_plain_scaling(a, lu)
    }
    if (lu$kind != "regular") {
      next
    }
    if (tolerance == 0 && !has_cancelled_pivot(lu)) {
      return(lu)
    }
    lu <- with_estimate(lu, b)
    if (lu$estimate < limits$eps * 4 && is_exactly_singular(a)) {
      return(list(kind = "dependent"))
    }
    if (lu$estimate >= tolerance) {
      return(lu)
    }
    lu$kind <- "ill_conditioned"
  }
  if (lu$kind == "ill_conditioned") seek_tolerance(a, lu, tolerance) else lu
}

require_regular <- function(lu, tolerance) {
  dtype <- lu$factors$layout$dtype
  words <- switch(
    lu$kind,
    regular = return(lu),
    dependent = abort("singular", "The matrix is singular: its rows are linearly dependent."),
    zero_pivot = c("singular in ", unclass(dtype), ": pivot ", lu$zero, " is zero."),
    ill_conditioned = c(
      "computationally singular in ",
      unclass(dtype),
      ": with its rows and columns scaled, the reciprocal condition number is ",
      format(lu$estimate, digits = 3),
      ", under `tol` = ",
      format(tolerance, digits = 3),
      "."
    )
  )
  abort("singular", "The matrix is ", paste(words, collapse = ""), precision_advice(dtype))
}

precision_advice <- function(dtype) {
  if (!identical(dtype, torch$float128)) " If it is only badly conditioned, try quad()."
}

require_finite_panels <- function(a, upper = FALSE) {
  first_bad <- function(panel, columns, upper) {
    finite <- (if (upper) panel$triu(1 - columns[1]) else panel)$isfinite()
    if (!finite$all()) as.integer((!finite)$nonzero()$select(0, 0)) + as.integer(c(1, columns[1]))
  }
  places <- do.call(rbind, map_panels(a, first_bad, upper))
  if (!is.null(places)) {
    place <- places[which.min(places[, 1]), ]
    abort("value", "The matrix has a NaN or an infinity at row ", place[1], ", column ", place[2], ".")
  }
}

new_scaling <- function(rows, columns, row_order = seq_along(rows), column_order = seq_along(rows)) {
  list(rows = rows, columns = columns, row_order = row_order, column_order = column_order)
}

# The exponents of the largest entries: of each row, of each column once the rows have these powers, and of each row
# after the columns are brought near 1.
largest_exponents <- function(a, rows = 0) {
  measure <- function(panel, columns, rows) {
    exponents <- exponents_of(panel)
    largest <- row_maxima(exponents$mT, rows)
    list(columns = largest, rows = row_maxima(exponents), after = row_maxima(exponents, -largest))
  }
  parts <- map_panels(a, measure, rows)
  part <- function(name) lapply(parts, `[[`, name)
  list(columns = unlist(part("columns")), rows = Reduce(pmax, part("rows")), after = Reduce(pmax, part("after")))
}

row_maxima <- function(exponents, powers = 0) {
  as.integer(native("panel_row_maxima", exponents = exponents, powers = as_powers(powers, ncol(exponents))))
}

has_zero_line <- function(largest) min(largest$rows, largest$columns) < no_exponent / 2

column_scaling <- function(a) {
  largest <- largest_exponents(a)
  tolerated_binades <- 6
  if (!has_zero_line(largest) && max(diff(range(largest$rows)), diff(range(largest$after))) <= tolerated_binades) {
    new_scaling(integer(nrow(a)), -largest$columns)
  }
}

plain_scaling <- function(a) {
  largest <- largest_exponents(a)
  if (!has_zero_line(largest)) new_scaling(-largest$rows, -largest_exponents(a, -largest$rows)$columns)
}

thorough_scaling <- function(a) {
  if (nrow(a) > largest_matching) {
    warn("precision", "This matrix is too large for the best scaling of its rows, so the result may have fewer digits.")
    return(plain_scaling(a))
  }
  spread <- mapped(a, torch$int32, function(panel, columns) exponents_of(panel))
  exponents <- fetched(spread)
  release(spread)
  found <- native("matching_scaling", exponents = exponents)
  free_tensor(exponents)
  if (!is.null(found)) {
    member <- function(i) as.integer(found$select(0, i))
    new_scaling(member(0), member(1), member(2) + 1L, member(3) + 1L)
  }
}

scaled_copy <- function(a, dtype, scaling) {
  scale <- function(panel, columns, dtype, scaling) {
    rows <- scaling$row_order
    scaled(picked(panel, 0, rows)$to(dtype), scaling$rows[rows], scaling$columns[scaling$column_order[columns]])
  }
  if (!is.unsorted(scaling$column_order)) {
    return(mapped(a, dtype, scale, dtype, scaling))
  }
  assembled(team_of(a), dim(a), a$layout$block, function(columns) {
    scale(fetched(a, columns = scaling$column_order[columns]), columns, dtype, scaling)
  })
}

factor_scaled <- function(a, dtype, scaling) {
  n <- nrow(a)
  growth <- function(panel, columns) {
    2^row_maxima(exponents_of(panel$narrow(0, 0, max(columns)))$triu(1 - columns[1])$mT)
  }
  for (attempt in 1:4) {
    factors <- scaled_copy(a, dtype, scaling)
    eliminate(factors, "LU", finish_lu, update_lu, start = start_lu)
    norm <- max(Reduce(`+`, in_panel_order(factors, ask(team_of(a), function(x) x$row_sums[x$own], factors))))
    has_grown <- n >= 6 & unlist(map_panels(factors, growth)) > 4 * n
    if (!any(has_grown)) {
      pivots <- diagonal_of(factors)
      zero <- scaling$column_order[which(as.logical(pivots == 0))[1]]
      kind <- if (is.na(zero)) "regular" else "zero_pivot"
      return(list(kind = kind, zero = zero, scaling = scaling, factors = factors, pivots = pivots, norm = norm))
    }
    release(factors)
    # Rook pivoting would take several requests for each row. Growth needs the columns in a special order, so those that
    # grew go first, and multiples of the golden ratio shuffle the rest.
    scaling$column_order <- scaling$column_order[order(!has_grown, (seq_len(n) * (sqrt(5) - 1) / 2) %% 1)]
  }
  abort("value", "The factors of this matrix grow too much for a distributed solve. Try it as a tensor, with `a[]`.")
}

prefer_plain_scaling <- function(a, lu) {
  dtype <- lu$factors$layout$dtype
  plain <- plain_scaling(a)
  excess <- diff(range(lu$scaling$rows)) - diff(range(plain$rows))
  tolerated_binades <- 12
  if (excess <= tolerated_binades) {
    return(lu)
  }
  other <- factor_scaled(a, dtype, utils::modifyList(lu$scaling, plain[c("rows", "columns")]))
  is_better <- other$kind == "regular"
  if (is_better && lu$kind == "regular") {
    estimate <- reciprocal_estimate(other)
    is_needless <- excess > exponent_limit(dtype) && estimate > torch$finfo(dtype)$eps
    worthwhile_gain <- 4
    is_better <- is_needless || !(reciprocal_estimate(lu) >= estimate * worthwhile_gain)
  }
  release(if (is_better) lu$factors else other$factors)
  if (is_better) other else lu
}

exponent_limit <- function(dtype) 2 - as.double(log2(torch$finfo(dtype)$tiny))
precision_bits <- function(dtype) 1 - as.double(log2(torch$finfo(dtype)$eps))

has_cancelled_pivot <- function(lu) {
  min(as.integer(exponents_of(lu$pivots$unsqueeze(1)))) < -(precision_bits(lu$pivots$dtype) %/% 3)
}

reciprocal_estimate <- function(lu) with_estimate(lu)$estimate

# In the infinity norm, by one round of Hager's ascent from Higham's two starts. Its second solve takes `b` along.
with_estimate <- function(lu, b = NULL) {
  n <- nrow(lu$factors)
  dtype <- lu$pivots$dtype
  solved <- function(x, transposed) {
    solve_scaled(lu$factors, torch$as_tensor(x, dtype), transposed, "estimating the condition")
  }
  norms <- function(x) quad(abs(x)$sum(0))$nan_to_num(Inf, Inf)
  i <- seq_len(n) - 1
  x <- solved(cbind(1, (-1)^i * (1 + i / n)), TRUE)
  largest <- max(norms(x) / c(1, 2)) / n
  given <- if (!is.null(b)) scaled_sides(b, lu$scaling)
  x <- solved(torch$cat(c(list(1 - 2 * (x < 0)$to(dtype)), given["sides"]), 1), FALSE)
  if (!is.null(b)) {
    lu$solution <- unscaled_solution(x$narrow(1, 2, ncol(b)), lu$scaling, given$powers)
  }
  steepest <- as.integer(abs(x$narrow(1, 0, 2))$argmax(0))
  largest <- max(largest, norms(solved(outer(i, steepest, "==") + 0, TRUE)))
  lu$estimate <- 1 / (largest * lu$norm)
  lu
}

# Moves the scaling toward the one with the least condition number.
seek_tolerance <- function(a, lu, tolerance) {
  dtype <- lu$pivots$dtype
  best <- lu$estimate
  for (attempt in 1:3) {
    inverse <- solve_scaled_in_place(lu$factors, identity_like(lu$factors))
    release(lu$factors)
    scaled_a <- scaled_copy(a, dtype, lu$scaling)
    scaling <- improved_scaling(lu$scaling, scaled_a, inverse)
    lapply(list(scaled_a, inverse), release)
    lu <- factor_scaled(a, dtype, scaling)
    if (lu$kind != "regular") {
      break
    }
    estimate <- reciprocal_estimate(lu)
    if (estimate >= tolerance) {
      return(lu)
    }
    has_stalled <- estimate <= best * 16
    best <- max(best, estimate)
    if (has_stalled) {
      break
    }
  }
  list(kind = "ill_conditioned", estimate = best, factors = lu$factors)
}

improved_scaling <- function(scaling, scaled_a, inverse) {
  columns <- double(nrow(inverse))
  for (step in 1:3) {
    columns <- log_product(inverse, log_product(scaled_a, columns))
    columns <- round(columns - max(columns))
  }
  scaling$rows[scaling$row_order] <- scaling$rows[scaling$row_order] - round(log_product(scaled_a, columns))
  scaling$columns[scaling$column_order] <- scaling$columns[scaling$column_order] + columns
  scaling
}

# log2(|A| v), from the exponents of A and log2(v).
log_product <- function(a, v) {
  part <- function(panel, columns, v) {
    terms <- exponents_of(panel)$double() + torch$tensor(v[columns], dtype = torch$float64)
    (terms * log(2))$logsumexp(1)
  }
  sums <- as.double(torch$stack(map_panels(a, part, v))$logsumexp(0)) / log(2)
  ifelse(sums < no_exponent / 2, 0, sums)
}
