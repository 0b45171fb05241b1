# The errors of torch$special against a file of tools/fixtures/record-special.py, in units of the dtype's epsilon.

read_special <- function(path) {
  columns <- c("name", "arguments", "value", "size", "derivatives")
  utils::read.delim(path, header = FALSE, col.names = columns, colClasses = "character")
}

quad_columns <- function(lines) quad(do.call(rbind, strsplit(lines, " ")))

call_special <- function(name, arguments) {
  if (name == "polygamma") {
    orders <- as.numeric(arguments[[1]])
    return(torch$stack(Map(torch$special$polygamma, orders, arguments[[2]]$unbind())))
  }
  do.call(torch$special[[sub("riemann", "zeta", name)]], arguments)
}

# A value out of the dtype's range must be what it rounds to, and a subnormal one has fewer digits.
roundings_off <- function(actual, expected, size) {
  limits <- torch$finfo(actual$dtype)
  error <- abs(actual$detach()$quad() - expected) / torch$maximum(abs(expected), size)$clamp(quad(limits$tiny))
  as.numeric(
    torch$where(actual$detach() == expected$to(actual$dtype) & is.infinite(actual), 0, error) / quad(limits$eps)
  )
}

# A dtype takes the cases whose arguments it holds exactly.
held_cases <- function(cases, dtype) {
  arguments <- quad_columns(cases$arguments)
  cases[as.logical((arguments$to(dtype)$quad() == arguments)$all(1)), ]
}

value_errors <- function(cases, dtype) {
  found <- call_special(cases$name[1], quad_columns(cases$arguments)$to(dtype)$unbind(1))
  stopifnot(found$dtype == dtype)
  roundings_off(found, quad(cases$value), quad(cases$size))
}

# A matrix with a row for each case, and a column for each derivative. Each is judged by the change that it predicts
# when its arguments double, beside the changes that the lower derivatives predict.
derivative_errors <- function(cases, dtype) {
  name <- cases$name[1]
  arguments <- lapply(quad_columns(cases$arguments)$to(dtype)$unbind(1), function(x) x$clone()$requires_grad_())
  free <- if (name == "polygamma") arguments[2] else arguments
  slopes_of <- function(y, x) torch$autograd$grad(sum(y), x, create_graph = TRUE)
  first <- slopes_of(call_special(name, arguments), free)
  expected <- quad_columns(cases$derivatives)$unbind(1)
  # A Bessel function's order has a scale of 1, however small it is.
  scales <- lapply(free, function(x) abs(x$detach()$quad()))
  if (grepl("^[ijky]ve?$", name)) {
    scales[[1]] <- scales[[1]]$clamp(1)
  }
  size <- quad(cases$size)
  errors <- Map(roundings_off, first, expected[seq_along(free)], lapply(scales, function(x) size / x))
  change <- Reduce(torch$maximum, Map(function(slope, x) abs(slope) * x, expected[seq_along(free)], scales), size)
  for (i in seq_along(free)) {
    for (j in seq(i, length(free))) {
      second <- slopes_of(first[[i]], free[j])[[1]]
      beside <- torch$maximum(change / scales[[i]] / scales[[j]], abs(expected[[i]] / size * expected[[j]]))
      if (grepl("^log_.*inc", name) && i == length(free)) {
        beside <- torch$maximum(beside, expected[[i]]^2)
      }
      errors <- c(errors, list(roundings_off(second, expected[[length(errors) + 1]], beside)))
    }
  }
  list(first = do.call(cbind, errors[seq_along(free)]), second = do.call(cbind, errors[-seq_along(free)]))
}
