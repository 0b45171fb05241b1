#' Dtypes
#'
#' A tensor's elements are of one of fourteen dtypes. Promotion is PyTorch's, except that the precision of
#' `float128` and `complex256` wins at any rank. An R number, vector or matrix beside a tensor promotes like a Python
#' scalar, and is converted once, from its full precision.
#'
#' Values that were visibly rounded to 32 bits or fewer, such as a `float32` 1/3, give a warning when they meet a
#' `float128` tensor without a cast. Whole numbers and short binary fractions do not.
#'
#' 16-bit floats compute in `float32` and round once. Integers wrap.
#' @eval op_docs("dtypes")
#' @seealso [casts], for `x$double()` and its kin, and [complex_tensors].
#' @examples
#' torch$ones(2, dtype = torch$float16) + c(0.1, 0.2)
#' (quad("0.1") * torch$eye(2))$dtype
#' @include registry.R
NULL

help_page("dtypes")
page_arguments(
  size = "These are single numbers that give a shape, or one vector, list or array of data.",
  d = "This is a floating dtype.",
  type = "This is the dtype to describe. For `finfo()`, `NULL` is the default dtype.",
  `type1, type2` = "This is one of the two dtypes to combine.",
  tensor = "This is the first operand: a tensor or an R value."
)

new_dtype <- function(name) structure(name, class = "quadtorch_dtype")

constructors <- c(
  bool = "BoolTensor",
  uint8 = "ByteTensor",
  int8 = "CharTensor",
  int16 = "ShortTensor",
  int32 = "IntTensor",
  int64 = "LongTensor",
  float16 = "HalfTensor",
  bfloat16 = "BFloat16Tensor",
  float32 = "FloatTensor",
  float64 = "DoubleTensor",
  float128 = "QuadTensor",
  complex64 = "ComplexFloatTensor",
  complex128 = "ComplexDoubleTensor",
  complex256 = "ComplexQuadTensor"
)

declare_dtype <- function(name, aliases, about) {
  constructor <- constructors[[name]]
  dtype <- new_dtype(name)
  for (each in c(name, aliases)) {
    add_torch_member(each, dtype)
  }
  add_torch_member(
    constructor,
    eval(bquote(function(...) .External(C_call, "Tensor", size = list(...), dtype = .(dtype))), topenv())
  )
  add_help_entry(c(name, aliases, constructor), paste0("torch$", c(name, aliases, paste0(constructor, "()"))), about)
}

declare_dtype("bool", NULL, "This dtype holds `TRUE` or `FALSE`.")
declare_dtype("uint8", NULL, "This dtype holds the whole numbers from 0 to 255.")
declare_dtype("int8", NULL, "This dtype holds 8-bit integers, from -128 to 127.")
declare_dtype("int16", "short", "This dtype holds 16-bit integers, from -32768 to 32767.")
declare_dtype("int32", "int", "This dtype holds 32-bit integers, from `-2^31` to `2^31 - 1`.")
declare_dtype("int64", "long", "This dtype holds 64-bit integers, from `-2^63` to `2^63 - 1`.")
declare_dtype("float16", "half", "This dtype has about 3 digits, and reaches 65504.")
declare_dtype("bfloat16", NULL, "This dtype has about 2 digits, with the range of `float32`.")
declare_dtype("float32", "float", "This dtype has about 7 digits, and is the default.")
declare_dtype("float64", "double", "This dtype has about 16 digits, and is R's `double`.")
declare_dtype("float128", "quad", "This dtype is IEEE 754 binary128. It has about 34 digits, and reaches 1e4932.")
declare_dtype("complex64", "cfloat", "This dtype holds complex numbers whose parts are `float32`.")
declare_dtype(
  "complex128",
  "cdouble",
  "This dtype holds complex numbers whose parts are `float64`, and is R's `complex`."
)
declare_dtype("complex256", "cquad", "This dtype holds complex numbers whose parts are `float128`.")
op_help(
  "Tensor",
  "Returns a tensor of the default dtype, as `FloatTensor()` and the other constructors do for theirs. Given single",
  "numbers, as in `FloatTensor(2, 3)`, they all return zeros of that shape. Given a vector, list or array, they",
  "convert it."
)
op_help("get_default_dtype", "Returns the dtype that real numbers take when none is asked for.")
op_help("set_default_dtype", "Makes `d`, which may be any floating dtype, the default.")
op_help(
  "finfo",
  "Returns the limits of a floating dtype: its `bits`, the gap `eps` above 1, the extremes `max` and `min`, the",
  "smallest normal number `tiny`, and the decimal `resolution`. For `float128` the limits are tensors."
)
op_help("iinfo", "Returns the `bits`, `max` and `min` of an integer dtype. For `int64` the last two are tensors.")
op_help("promote_types", "Returns the smallest dtype that holds both `type1` and `type2`.")
op_help("result_type", "Returns the dtype that `tensor + other` would have.")

#' @export
format.quadtorch_dtype <- function(x, ...) paste0("torch.", unclass(x))

#' @export
as.character.quadtorch_dtype <- function(x, ...) format(x)

#' @export
print.quadtorch_dtype <- function(x, ...) print_line(x)

print_line <- function(x) {
  writeLines(format(x))
  invisible(x)
}

is_quad <- function(x) identical(x$dtype, torch$float128)

has_quad_precision <- function(x) unclass(x$dtype) %in% c("float128", "complex256")

is_complex_tensor <- function(x) is_tensor(x) && x$is_complex()

check_real <- function(x, name) {
  if (is_complex_tensor(x) || is.complex(x)) {
    abort("dtype", name, "() takes no complex numbers. Give it Re(x), Im(x) or Mod(x).")
  }
  x
}
