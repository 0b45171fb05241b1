#' Casting, copying and filling
#'
#' A cast rounds once, has a gradient, and returns the tensor itself if it already has the dtype. Floats truncate
#' into integers. A float that the integer dtype cannot hold, or NaN, gives a warning. So does a cast from a
#' complex dtype to any real one but `bool`, since it drops the imaginary parts.
#' @eval op_docs("casts")
#' @examples
#' x <- torch$tensor(c(1.5, -2.5))
#' x$to(torch$float64)
#' x$long()
#' x$clone()$fill_(7)
#' @include registry.R
NULL

help_page("casts")
page_arguments(
  device = "This is the [device][devices] to move to. In its place, `to()` also takes a dtype or a tensor.",
  dtype = "This is the [type of element][dtypes] to cast to.",
  copy = "If `TRUE`, the result is a copy even when nothing has to change.",
  other = "This is the tensor whose dtype and device the result takes.",
  src = "This is the tensor or R value to copy from.",
  `value, fill_value` = "This is the single value to write.",
  wrap = "If `TRUE`, the diagonal of a tall matrix skips one row at its end and then starts again."
)
op_help(
  "to",
  "Returns the tensor cast to a dtype, moved to a device, or both. Given another tensor, it takes both from that."
)
op_help("type_as", "Returns the tensor with the dtype and the device of `other`.")
op_help("bool", "Returns the tensor cast to `bool`, which is `TRUE` wherever an element is not zero.")
op_help("byte", "Returns the tensor cast to `uint8`, the whole numbers from 0 to 255.")
op_help("char", "Returns the tensor cast to `int8`, the 8-bit integers.")
op_help("short", "Returns the tensor cast to `int16`, the 16-bit integers.")
op_help("int", "Returns the tensor cast to `int32`, the 32-bit integers.")
op_help("long", "Returns the tensor cast to `int64`, the 64-bit integers.")
op_help("half", "Returns the tensor cast to `float16`, which is half precision.")
op_help("bfloat16", "Returns the tensor cast to `bfloat16`, which has 16 bits and the range of `float32`.")
op_help("float", "Returns the tensor cast to `float32`, which is single precision.")
op_help("double", "Returns the tensor cast to `float64`, which is R's double precision.")
op_help("quad", "Returns the tensor cast to `float128`, or to `complex256` if it is complex.")
op_help("cfloat", "Returns the tensor cast to `complex64`, whose parts are `float32`.")
op_help("cdouble", "Returns the tensor cast to `complex128`, whose parts are `float64`.")
op_help("cquad", "Returns the tensor cast to `complex256`, whose parts are `float128`.")
op_help("clone", "Returns a contiguous copy, which shares no memory with the input.")
op_help(
  "contiguous",
  "Returns the tensor itself if its elements lie in row order with no gaps, and otherwise a copy where they do."
)
op_help("copy_", "Overwrites the tensor with `src`, which is broadcast and cast to fit, and returns the tensor.")
op_help("fill_", "Overwrites every element with `value`, and returns the tensor.")
op_help("zero_", "Overwrites every element with 0, and returns the tensor.")
op_help("fill_diagonal_", "Overwrites the main diagonal with `fill_value`, and returns the tensor.")
r_op(
  "type",
  function(input, dtype = NULL, non_blocking = FALSE) {
    if (is.null(dtype)) {
      return(paste0("torch.", constructors[[unclass(input$dtype)]]))
    }
    known <- vapply(
      constructors,
      function(name) identical(dtype, torch[[name]]) || identical(dtype, paste0("torch.", name)),
      NA
    )
    if (any(known)) {
      dtype <- new_dtype(names(constructors)[known])
    }
    input$to(dtype = dtype, non_blocking = non_blocking)
  },
  paste(
    "Returns the tensor cast to `dtype`, which may also be a constructor such as `torch$FloatTensor`, or its name.",
    "Without `dtype`, it returns that name for the tensor's own dtype."
  ),
  "method"
)
