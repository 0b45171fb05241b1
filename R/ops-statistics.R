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
op(var(input, dim = NULL, unbiased = NULL, keepdim = FALSE, correction = NULL), "The variance.")
op(std(input, dim = NULL, unbiased = NULL, keepdim = FALSE, correction = NULL), "The standard deviation.")
op(cov(input, correction = 1, fweights = NULL, aweights = NULL), "The covariances of the rows.")
op(corrcoef(input), "Their correlations.")
op(bincount(input, weights = NULL, minlength = 0), "How often each whole number from 0 occurs.")
op(histc(input, bins = 100, min = 0, max = 0), "Counts in equal bins. Equal limits stand for the range of the data.")
