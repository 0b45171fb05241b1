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
op_help("var", "The variance.")
op_help("std", "The standard deviation.")
op_help("cov", "The covariances of the rows.")
op_help("corrcoef", "Their correlations.")
op_help("bincount", "How often each whole number from 0 occurs.")
op_help("histc", "Counts in equal bins. Equal limits stand for the range of the data.")
