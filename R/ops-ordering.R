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
page_arguments(
  dim = c(
    "This is the dimension to work along. It counts from 0, and -1 is the last. Where the default is `NULL`, that",
    "treats the whole tensor as one vector."
  ),
  descending = "If `TRUE`, the largest value comes first.",
  `stable, sorted` = "This is accepted for code from PyTorch. Results are always in order, and ties keep theirs.",
  k = "This is the number of values for `topk()`, and the rank for `kthvalue()`, where 1 is the smallest.",
  largest = "If `TRUE`, the largest values are taken, and otherwise the smallest.",
  q = "This is a probability from 0 to 1, or a vector of them.",
  interpolation = c(
    "This says what a quantile between two values is: `\"linear\"`, as in R's default type 7, `\"lower\"`,",
    "`\"higher\"`, `\"midpoint\"` or `\"nearest\"`."
  ),
  return_inverse = "If `TRUE`, the result also has the position of each input element among the distinct ones.",
  return_counts = "If `TRUE`, the result also has the number of times that each distinct element occurs.",
  sorted_sequence = "This is a tensor whose last dim is in increasing order.",
  boundaries = "This is a vector of the edges between the buckets, in increasing order.",
  out_int32 = "If `TRUE`, the positions are `int32`, and otherwise `int64`.",
  right = "If `TRUE`, a value goes after the elements that equal it, and otherwise before them.",
  side = "This is `\"left\"` or `\"right\"`, and is another way to give `right`.",
  sorter = "These are the indices, counted from 0, that put a `sorted_sequence` in order if it is not yet."
)
op_help(
  "sort",
  "Returns a list of the `values` sorted along `dim`, and the `indices` that they came from, counted from 0."
)
op_help("argsort", "Returns the indices, counted from 0, that sort the tensor along `dim`.")
op_help("topk", "Returns a list of the `k` largest or smallest `values` along `dim`, in order, and their `indices`.")
op_help(
  "kthvalue",
  "Returns a list of the `k`-th smallest `values` along `dim`, with `k` counted from 1, and their `indices`."
)
op_help(
  "median",
  "Returns the middle value, or the lower of the two middle ones, where R's `median()` takes their mean. With a `dim`,",
  "it returns a list of the `values` and their `indices`."
)
op_help(
  "quantile",
  "Returns the quantiles at the probabilities `q`. If there are several, they lie along a new first dim."
)
op_help(
  "nanquantile",
  "Returns the quantiles at the probabilities `q` as `quantile()` does, but leaves out NaN and NA."
)
op_help(
  "unique",
  "Returns the distinct elements in increasing order, or with a `dim` the distinct slices. If the inverse or the",
  "counts are asked for, it returns a list in which they follow."
)
op_help(
  "searchsorted",
  "Returns the position, counted from 0, at which each value of `input` would go into `sorted_sequence` to keep it in",
  "order."
)
op_help(
  "bucketize",
  "Returns how many of the sorted `boundaries` lie below each value. With `right`, those equal to it count too."
)
