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
op_help("to", "Casts to a dtype, moves to a device, or takes both from another tensor.")
op_help("type_as", "To the dtype and device of `other`.")
op_help("bool", "To `bool`.")
op_help("byte", "To `uint8`.")
op_help("char", "To `int8`.")
op_help("short", "To `int16`.")
op_help("int", "To `int32`.")
op_help("long", "To `int64`.")
op_help("half", "To `float16`.")
op_help("bfloat16", "To `bfloat16`.")
op_help("float", "To `float32`.")
op_help("double", "To `float64`.")
op_help("quad", "To `float128`, or to `complex256` if the tensor is complex.")
op_help("cfloat", "To `complex64`.")
op_help("cdouble", "To `complex128`.")
op_help("cquad", "To `complex256`.")
op_help("clone", "A contiguous copy.")
op_help("contiguous", "The tensor itself if it is contiguous, or else a copy.")
op_help("copy_", "Overwrites it with `src`, which is broadcast and cast.")
op_help("fill_", "Overwrites it with one value.")
op_help("zero_", "Overwrites it with zeros.")
op_help("fill_diagonal_", "Overwrites its diagonal.")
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
  "Casts to a dtype, a constructor such as `torch$FloatTensor`, or its name. With none, gives that name.",
  "method"
)
