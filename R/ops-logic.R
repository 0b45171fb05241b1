#' Comparisons and logic
#'
#' Floats are compared in their promoted dtype. An integer tensor is compared with an R number exactly.
#' @eval op_docs("logic")
#' @examples
#' x <- torch$tensor(c(1, NaN, 3))
#' x$gt(2)
#' x$isnan()$any()
#' torch$equal(x, x)
#' @include registry.R
NULL

help_page("logic")
page_arguments(
  dim = "This is the dimension to test along, or several. They count from 0, and `NULL` means all of them.",
  rtol = "This is the tolerance relative to `abs(other)`.",
  atol = "This is the absolute tolerance.",
  equal_nan = "If `TRUE`, two NaNs count as close."
)
op_help("eq", "Returns a logical tensor that is true where `input == other`.")
op_help("ne", "Returns a logical tensor that is true where `input != other`.")
op_help("lt", "Returns a logical tensor that is true where `input < other`.")
op_help("le", "Returns a logical tensor that is true where `input <= other`.")
op_help("gt", "Returns a logical tensor that is true where `input > other`.")
op_help("ge", "Returns a logical tensor that is true where `input >= other`.")
op_help("equal", "Returns R's `TRUE` if the shapes and all the elements are equal, and otherwise `FALSE`.")
op_help("isnan", "Returns a logical tensor that is true where an element is NaN.")
op_help("isinf", "Returns a logical tensor that is true where an element is `Inf` or `-Inf`.")
op_help("isfinite", "Returns a logical tensor that is true where an element is neither infinite nor NaN.")
op_help("logical_and", "Returns a logical tensor that is true where neither `input` nor `other` is zero.")
op_help("logical_or", "Returns a logical tensor that is true where at least one of `input` and `other` is not zero.")
op_help("logical_xor", "Returns a logical tensor that is true where exactly one of `input` and `other` is not zero.")
op_help("logical_not", "Returns a logical tensor that is true where `input` is zero or false.")
op_help("all", "Returns a tensor that says whether every element along `dim` is true, that is, not zero.")
op_help("any", "Returns a tensor that says whether at least one element along `dim` is true, that is, not zero.")
op_help("isclose", "Returns a logical tensor that is true where `abs(input - other) <= atol + rtol * abs(other)`.")
op_help(
  "allclose",
  "Returns R's `TRUE` if `abs(input - other) <= atol + rtol * abs(other)` everywhere, and otherwise `FALSE`."
)
op_help("bitwise_and", "Returns integers with the bits that are set in both `input` and `other`.")
op_help("bitwise_or", "Returns integers with the bits that are set in at least one of `input` and `other`.")
op_help("bitwise_xor", "Returns integers with the bits that are set in exactly one of `input` and `other`.")
op_help("bitwise_not", "Returns integers with every bit of `input` flipped.")
