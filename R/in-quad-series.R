# Distances between rows, linear filters and autocorrelations.
#' @include in-quad-routines.R
NULL

replace_function("stats", "dist", function(x, method = "euclidean", diag = FALSE, upper = FALSE, p = 2) {
  x <- bare_matrix(x)
  template <- rehearse(stats::dist(signs_of(x), method, diag, upper, nearest_doubles(p)))
  attr(template, "call") <- match.call()
  if (!is_number(x)) {
    return(left_to_base("dist", template))
  }
  if (length(x) == 0 || nrow(x) < 2) {
    return(template)
  }
  values <- quad_tensor(x)
  power <- quad_tensor(p[1])
  method <- attr(template, "method")
  later <- function(i) distances(values$narrow(0, i, nrow(x) - i), values$select(0, i - 1), method, power)
  shaped_as(template, torch$cat(lapply(seq_len(nrow(x) - 1), later)))
})

# From each of the rows to one other. Terms that are NaN are left out, and the rest are scaled up to make up for them.
distances <- function(rows, other, method, power) {
  gaps <- abs(rows - other)
  total <- function(terms) terms$nansum(1) * (ncol(terms) / (!is.na(terms))$to(terms$dtype)$sum(1))
  switch(
    method,
    euclidean = sqrt(total(gaps * gaps)),
    manhattan = total(gaps),
    minkowski = total(gaps^power)^(1 / power),
    maximum = torch$where(is.na(gaps), 0, gaps)$amax(1),
    canberra = total(torch$where(is.infinite(gaps), 1, gaps / (abs(rows) + abs(other)))),
    binary = {
      count <- function(test) (test & is.finite(gaps))$to(gaps$dtype)$sum(1)
      count((rows != 0) != (other != 0)) / count(rows != 0 | other != 0)$clamp(1)
    }
  )
}

replace_function(
  "stats",
  "filter",
  function(x, filter, method = c("convolution", "recursive"), sides = 2L, circular = FALSE, init = NULL) {
    method <- match.arg(method)
    x <- if (is.data.frame(x)) bare_matrix(x) else enter_quad(x)
    filter <- enter_quad(filter)
    start <- enter_quad(init)
    doubles <- lapply(list(x, filter, start), nearest_doubles)
    template <- if (missing(init)) {
      rehearse(stats::filter(doubles[[1]], doubles[[2]], method, sides, circular))
    } else {
      rehearse(stats::filter(doubles[[1]], doubles[[2]], method, sides, circular, doubles[[3]]))
    }
    if (!is_number(x) || !is_number(filter) || length(filter) == 0) {
      return(left_to_base("filter", template))
    }
    series <- matrix_tensor(x)
    weights <- matrix_tensor(filter, length(filter))$flatten()
    result <- if (method == "recursive") {
      recursive_filter(series, weights, matrix_tensor(start %||% double(length(filter))))
    } else {
      moving_sums(series, weights, if (sides == 2) length(filter) %/% 2 else 0)
    }
    # The zeros of the recursion's band would turn an infinity into NaN.
    shaped_as(template, torch$where(is.na(result), matrix_tensor(unclass(template)), result))
  }
)

# These always wrap around, since the template has NAs where they should not.
moving_sums <- function(series, weights, lead) {
  total <- 0
  for (j in seq_along(weights) - 1) {
    total <- total + weights$select(0, j) * series$roll(j - lead, 0)
  }
  total
}

# Each stretch of the recursion is a triangular system, whose right side takes in the values before it.
recursive_filter <- function(series, weights, start) {
  order <- length(weights)
  stretch <- min(nrow(series), 64)
  lags <- outer(seq_len(stretch) + order, seq_len(stretch + order), "-")
  band <- torch$cat(list(weights$new_zeros(1), weights))$take(ifelse(lags >= 1 & lags <= order, lags, 0))
  system <- eye_like(stretch, band) - band$narrow(1, order, stretch)
  result <- torch$cat(list(start$flip(0)$expand(order, ncol(series)), series))
  for (first in seq(0, nrow(series) - 1, by = stretch)) {
    size <- min(stretch, nrow(series) - first)
    part <- result$narrow(0, first + order, size)
    part$copy_(forwardsolve(
      system,
      part + band$narrow(0, 0, size)$narrow(1, 0, order) %**% result$narrow(0, first, order),
      size
    ))
  }
  result$narrow(0, order, nrow(series))
}

replace_function("stats", "diffinv.vector", in_quad = TRUE, function(x, lag = 1L, differences = 1L, xi, ...) {
  original <- unfollowed("stats", "diffinv.vector")
  if (missing(xi)) {
    rehearse(original(nearest_doubles(x), lag, differences), sys.call())
    xi <- double(as.integer(lag) * as.integer(differences))
  } else {
    rehearse(original(nearest_doubles(x), lag, differences, nearest_doubles(xi)), sys.call())
  }
  lag <- as.integer(lag)
  for (order in rev(seq_len(differences)) - 1L) {
    x <- as.double(c((if (order > 0) diff(xi, lag, order) else xi)[seq_len(lag)], x))
    for (first in seq_len(lag)) {
      chain <- seq.int(first, length(x), lag)
      x[chain] <- cumsum(x[chain])
    }
  }
  x
})

# Autocorrelations -----------------------------------------------------------------------------------------------------

replace_routine(
  "acf",
  list(is_number, is_one_number, is.logical),
  quad_code(function(routine, x, lags, is_correlation) {
    template <- routine(x, lags, is_correlation)
    count <- nrow(x)
    is_present <- matrix(!is.na(x), count)
    x <- replace(matrix(as.double(x), count), !is_present, 0)
    covariances <- lapply(0:lags, function(lag) {
      early <- seq_len(count - lag)
      lagged_products <- function(x) crossprod(x[early + lag, , drop = FALSE], x[early, , drop = FALSE])
      pairs <- lagged_products(is_present)
      replace(lagged_products(x) / (pairs + lag), pairs == 0, NA)
    })
    values <- do.call(rbind, lapply(covariances, as.vector))
    if (is_correlation) {
      variances <- diag(covariances[[1]])
      values <- pmin(pmax(values / rep(sqrt(outer(variances, variances)), each = lags + 1), -1), 1)
    }
    with_attributes_from(template, if (is_correlation && count == 1L) rep_len(1, length(template)) else values)
  })
)

# Durbin and Levinson's recursion.
replace_routine(
  "pacf1",
  list(is_number, is_one_number),
  quad_code(function(routine, correlations, lags) {
    template <- routine(correlations, lags)
    correlations <- as.vector(correlations)[-1L]
    partial <- weights <- double()
    for (lag in seq_len(lags)) {
      known <- correlations[seq_len(lag - 1L)]
      partial[[lag]] <- (correlations[[lag]] - sum(weights * rev(known))) / (1 - sum(weights * known))
      weights <- c(weights - partial[[lag]] * rev(weights), partial[[lag]])
    }
    with_attributes_from(template, partial)
  })
)
