#' Live NumPy arrays
#'
#' `np` reaches the real NumPy module through the reticulate package, and starts Python on first use. Nothing else in
#' quadtorch does. The functions here keep the names that rTorch exports.
#'
#' `torch$from_numpy()`, `torch$as_tensor()` and `torch$tensor()` take a NumPy array of any numeric dtype, byte order
#' and strides, and `r_to_py()` gives one back. The dtypes map as in [read_npy()]. Each side gets its own copy. Of the
#' ml_dtypes package's types, `bfloat16` stays itself, the smaller floats widen exactly to `float32`, and the integers
#' to 8 bits.
#'
#' `np$f()` converts its result to an R array, as in rTorch. A `longdouble` array has no R form: reticulate leaves it in
#' Python or, in old versions, refuses. `np_array()` and `r_to_py()` always leave it there.
#'
#' Python source in a script cannot see tensors. Pass them in with `r_to_py()`, or write that step with [torch].
#' @param x,data A tensor, an R value or a Python object.
#' @param convert Whether Python's results on the new object come back as R values.
#' @param dim The new shape.
#' @param order `"C"` fills in row order, and `"F"` in column order.
#' @param ... Passed on to reticulate.
#' @return What reticulate's function of the same name returns. `array_reshape()` gives a tensor for a tensor, and
#'   needs no Python for it or for an R array. `torch_config()` gives a list of settings.
#' @examples
#' array_reshape(1:6, c(2, 3))
#' torch_config()
#' \dontrun{
#' x <- torch$from_numpy(np_array(c(1, 2), dtype = "longdouble"))
#' r_to_py(x * 2)
#' }
#' @name numpy
#' @format `np` is a stand-in, whose `$` reaches the module.
#' @export
np <- structure(list(), class = "quadtorch_numpy")

numpy_module <- function(convert = FALSE) {
  if (!requireNamespace("reticulate", quietly = TRUE)) {
    abort("unsupported", "NumPy needs the reticulate package. Install it with install.packages(\"reticulate\").")
  }
  tryCatch(reticulate::import("numpy", convert = convert), error = function(condition) {
    abort(
      "unsupported",
      "Cannot load NumPy. Install it with reticulate::py_install(\"numpy\").\n",
      conditionMessage(condition)
    )
  })
}

#' @export
`$.quadtorch_numpy` <- function(x, name) numpy_module(convert = TRUE)[[name]]

#' @rawNamespace S3method(.DollarNames, quadtorch_numpy, numpy_names)
numpy_names <- function(x, pattern = "") grep(pattern, names(numpy_module()), value = TRUE)

#' @export
format.quadtorch_numpy <- function(x, ...) "Module(numpy)"

#' @export
print.quadtorch_numpy <- function(x, ...) print_line(x)

is_numpy_array <- function(x) inherits(x, c("numpy.ndarray", "numpy.generic"))

# Arrays cross as npy files, which carry every dtype and layout, and share no memory.
from_numpy_array <- function(x) {
  numpy <- numpy_module()
  about_dtype <- function(name) reticulate::py_to_r(reticulate::py_get_attr(reticulate::py_get_attr(x, "dtype"), name))
  if (about_dtype("hasobject")) {
    abort("dtype", "Cannot make a tensor from a NumPy array of Python objects.")
  }
  if (inherits(x, "numpy.ma.core.MaskedArray") || inherits(x, "numpy.ma.MaskedArray")) {
    abort("argument", "Cannot make a tensor from a masked array. Call its filled() method first.")
  }
  file <- tempfile(fileext = ".npy")
  on.exit(unlink(file))
  # A type that another package adds to NumPy is saved as raw bytes, without its name.
  added <- if (about_dtype("isbuiltin") == 2) about_dtype("name") else ""
  wider <- c(float = "float32", int = "int8", uint = "uint8")[sub("[1-8](_.*)?$", "", added)]
  numpy$save(file, if (is.na(wider)) x else numpy$asarray(x)$astype(unname(wider)))
  is_x87 <- native("long_double_digits") == 64
  values <- read_npy_file(file, if (added == "bfloat16") torch$bfloat16, if (is_x87) "x87" else "binary128")
  if (is.character(values)) {
    abort("dtype", "Cannot make a tensor from a NumPy array of strings. Convert it with py_to_r() first.")
  }
  values$contiguous()
}

#' @rawNamespace S3method(reticulate::r_to_py, quadtorch_tensor, to_numpy_array)
to_numpy_array <- function(x, convert = FALSE) {
  numpy <- numpy_module()
  file <- tempfile(fileext = ".npy")
  on.exit(unlink(file))
  write_npy_file(x$detach(), file, "native")
  reticulate::r_to_py(numpy$load(file), convert = convert)
}

#' @rdname numpy
#' @export
r_to_py <- function(x, convert = FALSE) {
  numpy_module()
  reticulate::r_to_py(x, convert = convert)
}

#' @rdname numpy
#' @export
py_to_r <- function(x) if (inherits(x, "python.builtin.object")) reticulate::py_to_r(x) else x

#' @rdname numpy
#' @export
np_array <- function(data, ...) {
  numpy_module()
  reticulate::np_array(if (is_tensor(data)) r_to_py(data) else data, ...)
}

#' @rdname numpy
#' @export
array_reshape <- function(x, dim, order = "C") {
  check_choice(order, c("C", "F"), "order")
  if (is_numpy_array(x)) {
    return(reticulate::array_reshape(x, dim, order))
  }
  reshape <- function(x) if (order == "C") x$reshape(dim) else x$T$reshape(rev(dim))$T
  if (is_tensor(x)) {
    return(reshape(x))
  }
  # Moving the positions keeps the type of the R array.
  positions <- reshape(torch$tensor(array(as.numeric(seq_along(x)), base::dim(x) %||% length(x))))
  array(x[as.numeric(positions)], base::dim(positions))
}

#' @rdname numpy
#' @export
torch_config <- function() {
  list(available = TRUE, version = torch_version(), threads = torch$get_num_threads(), cpu_level = native("cpu_level"))
}
