# What the classical tests need beyond R's usual distributions: those of rank statistics, and simulated tables.
#' @include in-quad-routines.R
NULL

# A simulated statistic is a random draw, and so a double. The test keeps a double's tolerances to compare it with.
replace_routine("chisq_sim", rep(list(is_number), 4), function(routine, ...) routine(...), in_double = TRUE)

# Its own code reads a number as a double only to see whether it is zero.
before_function("stats", "prop.test", {
  list(x, if (!missing(n)) n, p, conf.level)
  .quad$begin_reader("")
})

# Larger samples stay in double. R's own tests are exact below 50.
is_small_count <- function(x) is_one_number(x) && isTRUE(nearest_doubles(x) %in% 1:56)

# The coefficients of a polynomial times 1 + sign z^power, and over 1 - z^power, up to the same degree.
times_binomial <- quad_code(function(counts, power, sign) counts + sign * c(double(power), counts)[seq_along(counts)])
over_binomial <- quad_code(function(counts, power) stats::diffinv(counts, power)[-seq_len(power)])

# A tail of a statistic that takes the values 0, 1, ... this many times each. The template is R's own result.
counted_tail <- quad_code(function(template, counts, q, lower = TRUE, log = FALSE) {
  below <- c(0, cumsum(counts)) / sum(counts)
  above <- c(rev(cumsum(rev(counts))), 0) / sum(counts)
  at <- pmin(pmax(as.vector(q), -1), length(counts) - 1) + 2
  tail <- if (lower) below[at] else above[at]
  if (log) {
    tail <- ifelse(tail > 0.5, log1p(-(if (lower) above[at] else below[at])), log(tail))
  }
  with_attributes_from(template, replace(tail, is.na(template), template[is.na(template)]))
})

is_true_or_false <- function(x) isTRUE(x) || isFALSE(x)
are_whole <- function(x) {
  is_number(x) && all(is_typed(x) & nearest_doubles(x) == round(nearest_doubles(x)), na.rm = TRUE)
}

# The least value whose lower tail reaches `p`, but for rounding.
counted_quantile <- quad_code(function(template, counts, p) {
  wanted <- as.vector(p) * sum(counts) * (1 - 64 * .Machine$double.eps)
  found <- ifelse(p == 1, length(counts) - 1, findInterval(wanted, cumsum(counts), left.open = TRUE))
  replace(template, !is.na(template), found[!is.na(template)])
})

# Whether R rounds a fraction up or down depends on its version, and shows in its tails.
whole_as_in_r <- function(q, tails) floor(q) + (rowSums(matrix(tails(q) != tails(floor(q)), length(q))) > 0)

# `counts_of` takes the sizes of the samples.
replace_rank_distribution <- function(name, counts_of) {
  sizes <- rep(list(is_small_count), length(formals(counts_of)))
  counts <- function(arguments) call_on(counts_of, lapply(arguments[seq_along(sizes)], nearest_doubles))
  replace_routine(
    paste0("p", name),
    c(is_number, sizes, is_true_or_false, is_true_or_false),
    function(routine, q, ...) {
      options <- list(...)[length(sizes) + 1:2]
      tails <- function(q) {
        sapply(c(TRUE, FALSE), function(lower) call_on(routine, c(list(q), list(...)[seq_along(sizes)], lower, FALSE)))
      }
      counted_tail(
        routine(q, ...),
        counts(list(...)),
        whole_as_in_r(nearest_doubles(q), tails),
        options[[1]],
        options[[2]]
      )
    }
  )
  replace_routine(paste0("q", name), c(is_number, sizes, isTRUE, isFALSE), function(routine, p, ...) {
    counted_quantile(routine(p, ...), counts(list(...)), p)
  })
}

replace_rank_distribution("signrank", function(n) {
  Reduce(function(counts, rank) times_binomial(counts, rank, 1), seq_len(n), c(1, double(n * (n + 1) / 2)))
})

# These are the coefficients of a Gaussian binomial coefficient.
replace_rank_distribution("wilcox", function(m, n) {
  Reduce(function(counts, i) over_binomial(times_binomial(counts, m + i, -1), i), seq_len(n), c(1, double(m * n)))
})

# The permutations by their number of inversions, which is symmetric. Its upper half would cancel, so is mirrored.
replace_routine("pKendall", list(are_whole, is_small_count), function(routine, q, n) {
  most <- n * (n - 1) / 2
  counts <- c(1, double(most %/% 2))
  for (i in seq_len(n)) {
    counts <- over_binomial(times_binomial(counts, i, -1), 1)
  }
  counted_tail(routine(q, n), gather(counts, pmin(0:most, most:0) + 1), q)
})

# Spearman's statistic, as in algorithm AS 89 (Best and Roberts, 1975): a count for up to 9 pairs, and then a series.
replace_routine(
  "pRho",
  list(is_one_number, is_one_number, is_true_or_false),
  quad_code(function(routine, s, n, lower) {
    rounded <- routine(s, n, lower)
    if (n <= 9 || s <= 0 || s > n * (n^2 - 1) / 3) {
      orders <- factorial(min(n, 9))
      return(round(rounded * orders) / orders)
    }
    x <- (6 * (s - 1) / (n * (n^2 - 1)) - 1) * sqrt(n - 1)
    # A row for each power of x^2, and a column for each power of 1 / n.
    series <- rbind(
      c(0.2274, 0.2531, 0.1745),
      c(-0.0758, 0.1033, 0.3932),
      c(0, -0.0879, -0.0151),
      c(0, 0.0072, -0.0831),
      c(0, 0, 0.0131),
      c(0, 0, -0.00046)
    )
    correction <- x * exp(-x^2 / 2) * sum(series * outer(x^(2 * 0:5), n^-(1:3)))
    min(max(stats::pnorm(x, lower.tail = lower) + if (lower) -correction else correction, 0), 1)
  })
)
