# Compares R's distributions inside in_quad() with the answers of tools/fixtures/record-tails.py.

count_families <- c("binom", "pois", "nbinom", "geom", "hyper")

# The cases, split by their family and the names of its parameters.
recorded_tails <- function(path = testthat::test_path("fixtures", "tails.tsv")) {
  columns <- c("family", "parameters", "x", "log_density", "upper", "log_tail", "hazard")
  cases <- utils::read.delim(path, header = FALSE, col.names = columns, colClasses = "character")
  split(cases, paste(cases$family, gsub("=[^ ]*", "", cases$parameters)))
}

# The function of that prefix, at each case. `upper` may differ between them.
at_recorded <- function(prefix, cases, x, upper = FALSE, ...) {
  words <- do.call(rbind, strsplit(cases$parameters, " "))
  parameters <- lapply(seq_len(ncol(words)), function(j) quadruple(sub(".*=", "", words[, j])))
  names(parameters) <- sub("=.*", "", words[1, ])
  f <- getExportedValue("stats", paste0(prefix, cases$family[1]))
  run <- function(arguments) in_quad(do.call(f, arguments), strict = TRUE)
  result <- x
  for (side in unique(upper)) {
    chosen <- upper == side
    arguments <- lapply(c(list(x), parameters), `[`, chosen)
    result[chosen] <- run(c(arguments, if (prefix != "d") list(lower.tail = !side), ...))
  }
  as_mpfr(quad(result))
}

# Relative errors, where nothing under `least` counts as smaller than it.
errors_beside <- function(actual, exact, least = Rmpfr::mpfr(2, 200)^-16382) {
  size <- abs(exact)
  size[size < least] <- least
  as.numeric(abs(actual - exact) / size)
}

# A row for each case. The error of a continuous quantile is over its condition number, where that is over 1. A
# quantile is left out where a quad probability says next to nothing about it.
tail_errors <- function(cases) {
  exact <- lapply(cases[c("log_density", "log_tail", "hazard")], Rmpfr::mpfr, precBits = 200)
  x <- quadruple(cases$x)
  true_x <- as_mpfr(quad(x))
  upper <- cases$upper == "1"
  small <- exp(exact$log_tail)
  quantile_errors <- function(p, log_p) {
    found <- at_recorded("q", cases, quadruple(p), upper, log.p = log_p)
    is_count <- cases$family[1] %in% count_families
    unit <- if (is_count) 1 else abs(true_x)
    condition <- as.numeric((if (log_p) abs(exact$log_tail) else 1) / exact$hazard / unit)
    errors <- as.numeric(abs(found - true_x) / unit) / if (is_count) 1 else pmax(1, condition)
    is_subnormal <- !log_p & as.numeric(exact$log_tail) < -11355
    replace(errors, is_subnormal | condition > 1e28, 0)
  }
  cbind(
    d = errors_beside(at_recorded("d", cases, x), exp(exact$log_density)),
    log_d = errors_beside(at_recorded("d", cases, x, log = TRUE), exact$log_density, Rmpfr::mpfr(1, 200)),
    small_p = errors_beside(at_recorded("p", cases, x, upper), small),
    large_p = errors_beside(at_recorded("p", cases, x, !upper), 1 - small),
    log_small_p = errors_beside(at_recorded("p", cases, x, upper, log.p = TRUE), exact$log_tail),
    log_large_p = errors_beside(at_recorded("p", cases, x, !upper, log.p = TRUE), log1p(-small)),
    q = quantile_errors(small, FALSE),
    log_q = quantile_errors(exact$log_tail, TRUE)
  )
}
