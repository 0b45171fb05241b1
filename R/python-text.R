# Values as Python prints them, for the printed forms of layers, optimizers and transforms.

python_text <- function(x) {
  if (is.null(x)) {
    return("None")
  }
  if (length(x) != 1) {
    return(python_tuple(x))
  }
  if (rlang::is_bool(x)) {
    return(if (x) "True" else "False")
  }
  if (is.double(x)) sub("^(-?[0-9]+)$", "\\1.0", sprintf("%.15g", x)) else format(x)[1]
}

python_tuple <- function(x) py_tuple(vapply(x, python_text, ""))

python_arguments <- function(values) {
  toString(paste0(names(values), "=", vapply(values, python_text, ""), recycle0 = TRUE))
}
