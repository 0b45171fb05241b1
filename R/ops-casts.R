#' Casting, copying and filling
#'
#' A cast rounds once, has a gradient, and returns the tensor itself if it already has the dtype. Floats truncate
#' into integers. A float that the integer dtype cannot hold, or NaN, gives a warning.
#' @eval op_docs("casts")
#' @examples
#' x <- torch$tensor(c(1.5, -2.5))
#' x$to(torch$float64)
#' x$long()
#' x$clone()$fill_(7)
#' @include registry.R
NULL

help_page("casts")
op(
  to(input, device = NULL, dtype = NULL, non_blocking = FALSE, copy = FALSE),
  "Casts to a dtype, moves to a device, or takes both from another tensor.",
  "method"
)
op(type_as(input, other), "To the dtype and device of `other`.", "method")
op(bool(input), "To `bool`.", "method")
op(byte(input), "To `uint8`.", "method")
op(char(input), "To `int8`.", "method")
op(short(input), "To `int16`.", "method")
op(int(input), "To `int32`.", "method")
op(long(input), "To `int64`.", "method")
op(half(input), "To `float16`.", "method")
op(bfloat16(input), "To `bfloat16`.", "method")
op(float(input), "To `float32`.", "method")
op(double(input), "To `float64`.", "method")
op(quad(input), "To `float128`.", "method")
op(clone(input), "A contiguous copy.")
op(contiguous(input), "The tensor itself if it is contiguous, or else a copy.", "method")
op(copy_(input, src, non_blocking = FALSE), "Overwrites it with `src`, which is broadcast and cast.", "method")
op(fill_(input, value), "Overwrites it with one value.")
op(zero_(input), "Overwrites it with zeros.")
op(fill_diagonal_(input, fill_value, wrap = FALSE), "Overwrites its diagonal.", "method")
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
