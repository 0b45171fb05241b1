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
op(sort(input, dim = -1, descending = FALSE, stable = FALSE), "The sorted `values` and their `indices`.")
op(argsort(input, dim = -1, descending = FALSE, stable = FALSE), "Those indices.")
op(topk(input, k, dim = -1, largest = TRUE, sorted = TRUE), "The `k` largest or smallest, in order.")
op(kthvalue(input, k, dim = -1, keepdim = FALSE), "The `k`-th smallest, counting from 1.")
op(median(input, dim = NULL, keepdim = FALSE), "The lower middle value, and with a `dim` its index too.")
op(
  quantile(input, q, dim = NULL, keepdim = FALSE, interpolation = "linear"),
  "Quantiles, along a new first dim if there are several."
)
op(
  unique(input, sorted = TRUE, return_inverse = FALSE, return_counts = FALSE, dim = NULL),
  "The distinct elements or slices, in order."
)
op(
  searchsorted(sorted_sequence, input, out_int32 = FALSE, right = FALSE, side = NULL, sorter = NULL),
  "Where values would go in a sorted sequence.",
  "torch"
)
