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
op(eq(input, other), "`==`.", in_place = TRUE)
op(ne(input, other), "`!=`.", in_place = TRUE)
op(lt(input, other), "`<`.", in_place = TRUE)
op(le(input, other), "`<=`.", in_place = TRUE)
op(gt(input, other), "`>`.", in_place = TRUE)
op(ge(input, other), "`>=`.", in_place = TRUE)
op(equal(input, other), "`TRUE` if the shapes and all elements are equal.")
op(isnan(input), "Which elements are NaN.")
op(isinf(input), "Which are infinite.")
op(isfinite(input), "Which are neither.")
op(logical_and(input, other), "Where both are not zero.", in_place = TRUE)
op(logical_or(input, other), "Where either is.", in_place = TRUE)
op(logical_xor(input, other), "Where just one is.", in_place = TRUE)
op(logical_not(input), "Where it is zero.", in_place = TRUE)
op(all(input, dim = NULL, keepdim = FALSE), "Whether no element is zero.")
op(any(input, dim = NULL, keepdim = FALSE), "Whether some element is not zero.")
op(
  isclose(input, other, rtol = 1e-5, atol = 1e-8, equal_nan = FALSE),
  "Where `abs(input - other) <= atol + rtol * abs(other)`."
)
op(allclose(input, other, rtol = 1e-5, atol = 1e-8, equal_nan = FALSE), "`TRUE` if that holds everywhere.")
op(bitwise_and(input, other), "The bits that both integers have.", in_place = TRUE)
op(bitwise_or(input, other), "Those that either has.", in_place = TRUE)
op(bitwise_xor(input, other), "Those that just one has.", in_place = TRUE)
op(bitwise_not(input), "Those that it lacks.", in_place = TRUE)
