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
op_help("eq", "`==`.")
op_help("ne", "`!=`.")
op_help("lt", "`<`.")
op_help("le", "`<=`.")
op_help("gt", "`>`.")
op_help("ge", "`>=`.")
op_help("equal", "`TRUE` if the shapes and all elements are equal.")
op_help("isnan", "Which elements are NaN.")
op_help("isinf", "Which are infinite.")
op_help("isfinite", "Which are neither.")
op_help("logical_and", "Where both are not zero.")
op_help("logical_or", "Where either is.")
op_help("logical_xor", "Where just one is.")
op_help("logical_not", "Where it is zero.")
op_help("all", "Whether no element is zero.")
op_help("any", "Whether some element is not zero.")
op_help("isclose", "Where `abs(input - other) <= atol + rtol * abs(other)`.")
op_help("allclose", "`TRUE` if that holds everywhere.")
op_help("bitwise_and", "The bits that both integers have.")
op_help("bitwise_or", "Those that either has.")
op_help("bitwise_xor", "Those that just one has.")
op_help("bitwise_not", "Those that it lacks.")
