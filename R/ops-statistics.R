#' Spread, covariance and counts
#'
#' The variance divides by the count less `correction`, which is 1 unless `unbiased = FALSE`. Huge and tiny data are
#' scaled first, so that a result overflows or underflows only if its true value does.
#' @eval op_docs("statistics")
#' @examples
#' x <- torch$tensor(rbind(c(1, 2, 4), c(2, 4, 9)))
#' x$std(dim = 1)
#' x$corrcoef()
#' torch$bincount(c(0L, 2L, 2L))
#' @include registry.R
NULL

help_page("statistics")
page_arguments(
  dim = "This is the dimension to reduce, or several. They count from 0, and `NULL` means all of them.",
  unbiased = "This is the older way to give `correction`: `TRUE` means 1, and `FALSE` means 0.",
  correction = "This is subtracted from the count before the sum of squares is divided by it.",
  fweights = "These whole numbers say how many times each observation, which is a column, occurred.",
  aweights = "These weights say how much each observation, which is a column, counts beside the others.",
  weights = "If these are given, each element adds its weight to its bin, and not 1.",
  minlength = "The result has at least this many bins.",
  bins = "This is the number of bins.",
  min = "This is the lower edge of the first bin.",
  max = "This is the upper edge of the last bin."
)
op_help(
  "var",
  "Returns the variance over `dim`, which is `sum((input - mean(input))^2) / (n - correction)` for `n` elements."
)
op_help("std", "Returns the standard deviation over `dim`, which is the square root of the variance.")
op_help("cov", "Returns the covariance matrix of the rows. Each row is a variable, where R's `cov()` takes columns.")
op_help("corrcoef", "Returns the matrix of Pearson's correlations between the rows, each of which is a variable.")
op_help("bincount", "Returns how often each whole number occurs in a vector, from 0 up to the largest.")
op_help(
  "histc",
  "Returns the counts in equal bins from `min` to `max`, and leaves out the values beyond them. Equal limits stand for",
  "the range of the data."
)
