#' More elementwise functions
#'
#' These broadcast and promote, as [arithmetic] does.
#' @eval op_docs("pointwise")
#' @examples
#' x <- torch$tensor(c(-3, 0.5, NaN))
#' x$clamp(-1, 1)
#' x$nan_to_num()
#' torch$hypot(3, 4)
#' @include registry.R
NULL

help_page("pointwise")
op(reciprocal(input), "`1 / input`.", in_place = TRUE)
op(square(input), "`input^2`.", in_place = TRUE)
op(clamp(input, min = NULL, max = NULL), "Limits the values to a range.", in_place = TRUE)
op(clip(input, min = NULL, max = NULL), "The same.", in_place = TRUE, same_as = "clamp")
op(lerp(input, end, weight), "`input + weight * (end - input)`.", in_place = TRUE)
op(addcmul(input, tensor1, tensor2, value = 1L), "`input + value * tensor1 * tensor2`.", in_place = TRUE)
op(addcdiv(input, tensor1, tensor2, value = 1L), "`input + value * tensor1 / tensor2`.", in_place = TRUE)
op(hypot(input, other), "`sqrt(input^2 + other^2)`, with no overflow on the way.", in_place = TRUE)
op(copysign(input, other), "The magnitude of `input` with the sign of `other`.", in_place = TRUE)
op(nextafter(input, other), "The next value of the dtype toward `other`.", in_place = TRUE)
op(nan_to_num(input, nan = 0, posinf = NULL, neginf = NULL), "Replaces NaN and the infinities.", in_place = TRUE)
