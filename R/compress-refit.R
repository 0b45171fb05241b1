# Choosing columns, and least squares, from the sums X'X and X'Y.

epsilon_of <- function(dtype) as.numeric(torch$finfo(dtype)$eps)

# The share of X'X that rounding hides: that of the model's own activations, or that of the sums.
blur_of <- function(model_dtype, dtype, columns) {
  4 * max(epsilon_of(model_dtype)^2, (columns + 16) * epsilon_of(dtype))
}

# Scales X'X to a unit diagonal, in place, and adds to it what rounding has already blurred. So dead and duplicated
# columns leave it positive definite.
regularized <- function(sums, model_dtype) {
  sizes <- sums$gram$diagonal()
  scale <- torch$where(sizes > 0, sizes$rsqrt(), 1)
  ridge <- blur_of(model_dtype, sums$gram$dtype, length(sizes))
  gram <- sums$gram$mul_(scale)$mul_(scale$unsqueeze(1))
  gram$diagonal()$add_(ridge)
  list(
    gram = gram,
    cross = sums$cross * scale$unsqueeze(1),
    scale = scale,
    ridge = ridge,
    model_dtype = model_dtype,
    energy = sums$energy,
    rows = sums$rows
  )
}

# A copy of a system to choose channels from. A float32 layer's own sums lose more than float64 loses of their squares,
# so quad has nothing to add to that choice, and takes many times as long.
system_to_choose_from <- function(system) {
  is_narrowed <- system$model_dtype$itemsize <= 4 && system$gram$dtype$itemsize > 8
  if (!is_narrowed) {
    return(list(gram = system$gram, cross = system$cross$clone(), energy = system$energy))
  }
  copy <- lapply(system[c("gram", "cross", "energy")], function(x) x$double())
  copy$gram$diagonal()$add_(blur_of(system$model_dtype, torch$float64, nrow(copy$gram)) - system$ridge)
  copy
}

# A Cholesky factorization that takes columns in the order in which they are chosen. `owner` gives each column's
# channel, or 0. Each channel that is left has its own block of the Schur complement, and channels of one width are a
# batch. The first `done` rows of `factor` are those of the upper factor.
new_selection <- function(system, owner) {
  columns <- split(seq_along(owner) - 1L, owner)
  system <- system_to_choose_from(system)
  self <- list2env(c(system, list(columns = columns, factor = torch$empty_like(system$gram), done = 0)))
  channels <- columns[names(columns) != "0"]
  self$batches <- lapply(unname(split(channels, lengths(channels))), function(alike) {
    index <- torch$tensor(do.call(rbind, alike))
    list(ids = names(alike), index = index, blocks = system$gram[index$unsqueeze(2), index$unsqueeze(1)])
  })
  take_channel(self, "0")
  self
}

rows_by_channel <- function(x, index) x$index_select(0, index$flatten())$reshape(c(dim(index), ncol(x)))

take_channel <- function(self, id) {
  taken <- self$columns[[id]]
  if (is.null(taken)) {
    return()
  }
  factor <- self$factor$narrow(0, 0, self$done)
  rest <- self$gram$index_select(0, taken) - t(factor$index_select(1, taken)) %**% factor
  root <- torch$linalg$cholesky(rest$index_select(1, taken))
  fresh <- t(torch$linalg$solve_triangular(root, rest, upper = FALSE))
  self$cross$sub_(fresh %**% torch$linalg$solve_triangular(root, self$cross$index_select(0, taken), upper = FALSE))
  self$factor$narrow(0, self$done, length(taken))$copy_(t(fresh))
  self$done <- self$done + length(taken)
  self$batches <- lapply(self$batches, function(batch) {
    left <- which(batch$ids != id) - 1L
    index <- batch$index$index_select(0, left)
    parts <- rows_by_channel(fresh, index)
    list(ids = batch$ids[left + 1], index = index, blocks = batch$blocks$index_select(0, left) - parts %**% parts$mT)
  })
}

# The share of Y's energy that each channel would explain next.
channel_gains <- function(self) {
  unlist(lapply(self$batches, function(batch) {
    explained <- torch$linalg$solve_triangular(
      torch$linalg$cholesky(batch$blocks),
      rows_by_channel(self$cross, batch$index),
      upper = FALSE
    )
    stats::setNames(
      as.numeric((explained$mul_(explained)$sum(1:2) / sum(self$energy))$nan_to_num()$double()),
      batch$ids
    )
  }))
}

# Takes channels one by one, each time the one that the layers which use them most need. A duplicate or a dead channel
# adds nothing, and so comes last. Each of `classes` keeps as many as `counts` says, and each of `sets` at least one.
# Returns the `chosen` channels, and the sum of their gains as `explained`.
choose_channels <- function(selections, classes, counts, sets) {
  ids <- unlist(classes)
  chosen <- character()
  explained <- 0
  repeat {
    unserved <- Filter(function(set) !any(set %in% chosen), sets)
    if (length(chosen) >= sum(counts) && length(unserved) == 0) {
      return(list(chosen = as.integer(chosen), explained = explained))
    }
    open <- unlist(classes[vapply(classes, function(class) sum(class %in% chosen), 1) < counts])
    needed <- if (length(chosen) + length(unserved) >= sum(counts)) unlist(unserved)
    candidates <- setdiff(needed %||% open, chosen)
    totals <- stats::setNames(numeric(length(ids)), ids)
    for (gains in lapply(selections, channel_gains)) {
      totals[names(gains)] <- totals[names(gains)] + gains
    }
    chosen <- c(chosen, names(which.max(totals[as.character(candidates)])))
    explained <- explained + totals[[chosen[length(chosen)]]]
    for (selection in selections) {
      take_channel(selection, chosen[length(chosen)])
    }
  }
}

# With too few rows, least squares fits their noise, and each refit magnifies the errors of the last. This ridge holds
# the coefficients near the old ones. It grows from 0 with the shortage, and with the share of Y that is noise. Only
# spare rows can show that share to be small.
ridge_for_few_rows <- function(rows, unknowns, unexplained) {
  usual_noise <- 0.1
  noise <- if (rows > unknowns) min(usual_noise, unexplained * rows / (rows - unknowns)) else usual_noise
  noise * max(0, rows_per_unknown * unknowns / rows - 1)
}

# The coefficients on these columns that fit Y best. Where the data leave them open, they stay at `start`.
refit <- function(system, columns, start) {
  gram <- system$gram$index_select(0, columns)$index_select(1, columns)
  scale <- system$scale$index_select(0, columns)$unsqueeze(1)
  cross <- system$cross$index_select(0, columns)
  fit_with <- function(ridge) {
    shifted <- gram$clone()
    shifted$diagonal()$add_(ridge - system$ridge)
    root <- torch$linalg$cholesky(shifted)
    rm(shifted)
    solve_with <- function(b) torch$cholesky_solve(b, root)
    explained <- sum(torch$linalg$solve_triangular(root, cross, upper = FALSE)^2)
    unexplained <- (1 - explained / sum(system$energy))$nan_to_num(0)$clamp(0, 1)
    list(ridge = ridge, solve_with = solve_with, unexplained = as.numeric(unexplained$double()))
  }
  fit <- fit_with(system$ridge)
  condition <- dominant_eigenvalue(function(v) gram %**% v, gram) * dominant_eigenvalue(fit$solve_with, gram)
  # Where columns depend on each other, as a LayerNorm's do, their rounding errors explain a little of the residual by
  # chance, at the price of huge coefficients. A ridge of this size keeps those near 1. It is used if it gives up no
  # more than chance could explain, so that a fit which needs its huge coefficients keeps them.
  ridge <- epsilon_of(system$model_dtype) * sqrt(fit$unexplained / system$rows)
  steadying <- ridge_for_few_rows(system$rows, length(columns), fit$unexplained)
  if (steadying > max(ridge, system$ridge)) {
    fit <- fit_with(steadying)
  } else if (ridge > system$ridge) {
    tamer <- fit_with(ridge)
    if (tamer$unexplained <= fit$unexplained * (1 + 4 * length(columns) / system$rows)) fit <- tamer
  }
  list(coefficients = scale * fit$solve_with(cross + fit$ridge * start / scale), condition = condition$item())
}

# By a few steps of the power method, from a start that follows no pattern.
dominant_eigenvalue <- function(multiply, like) {
  v <- like$new_tensor(cbind(sin(seq_len(nrow(like))^2)))
  for (step in 1:10) {
    v <- multiply(v / v$norm())
  }
  v$norm()
}
