#' Sorting and ranks
#'
#' Every sort is stable, and NaN is larger than everything. Results with two parts are named lists of `values` and
#' `indices`.
#' @eval op_docs("ordering")
#' @examples
#' x <- torch$tensor(c(3, 1, 2, 1))
#' x$sort()$indices
#' x$quantile(c(0.25, 0.5))
#' x$unique(return_counts = TRUE)
#' @include registry.R
NULL

help_page("ordering")
op_help("sort", "The sorted `values` and their `indices`.")
op_help("argsort", "Those indices.")
op_help("topk", "The `k` largest or smallest, in order.")
op_help("kthvalue", "The `k`-th smallest, counting from 1.")
op_help("median", "The lower middle value, and with a `dim` its index too.")
op_help("quantile", "Quantiles, along a new first dim if there are several.")
op_help("nanquantile", "The same, with NaN and NA left out.")
op_help("unique", "The distinct elements or slices, in order.")
op_help("searchsorted", "Where values would go in a sorted sequence.")
op_help(
  "bucketize",
  "How many of the sorted `boundaries` lie below each value. With `right`, those equal to it count too."
)
