# The arguments of a graph's nodes as Python source.
#
# `out` is the file being written. For each node it has the `values` on the example, where a tensor keeps only its shape
# and dtype, and the `code` that stands for it. A number that follows the inputs' sizes is an R expression in the names
# of nodes and `batch_size`.

# Gives up on a node or a layer. write_pytorch() goes on, and lists them all.
cannot_write <- function(...) rlang::abort(paste0(...), "quadtorch_cannot_write")

noting_failure <- function(out, code) {
  tryCatch(code, quadtorch_cannot_write = function(condition) {
    append_elements(out, "failures", condition$message)
    "None"
  })
}

use_helper <- function(out, name) {
  if (!name %in% out$helpers) {
    out$helpers <- c(out$helpers, name)
    words <- unlist(strsplit(py_helpers()[[name]], "[^A-Za-z0-9_.]+"))
    lapply(intersect(names(py_helpers()), words), use_helper, out = out)
  }
  name
}

# The dtype that PyTorch will use for one of ours.
written_dtype <- function(out, dtype) {
  narrower <- c(float128 = "float64", complex256 = "complex128")[unclass(dtype)]
  if (is.na(narrower)) {
    return(dtype)
  }
  out$rounds <- TRUE
  torch_members[[narrower]]
}

py_dtype <- function(out, dtype) paste0("torch.", unclass(written_dtype(out, dtype)))

on_example <- function(out, x) {
  map_leaves(x, function(x) {
    if (is_reference(x)) {
      out$values[[x]]
    } else if (is.language(x)) {
      eval(x, out$values)
    } else {
      x
    }
  })
}

is_tensor_argument <- function(out, x) is_tensor(x) || is_reference(x) && is_tensor(out$values[[x]])
is_variable <- function(x) any(unlist(map_leaves(x, function(leaf) is_reference(leaf) || is.language(leaf))))
is_one_value <- function(x) !is_tensor(x) && is.atomic(x) && length(x) == 1 && is.null(dim(x))

# Numbers --------------------------------------------------------------------------------------------------------------

# For each of R's operators on sizes, Python's, and how tightly it binds.
size_operators <- data.frame(
  row.names = c("|", "&", "==", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "%/%", "%%", "^"),
  python = c("or", "and", "==", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "//", "%", "**"),
  binding = rep(1:5, c(2, 6, 2, 4, 1))
)

size_calls <- c(
  max = "max",
  min = "min",
  abs = "abs",
  sqrt = "math.sqrt",
  floor = "math.floor",
  ceiling = "math.ceil",
  as.integer = "int",
  as.double = "float"
)

is_size_function <- function(name) {
  name %in% c(rownames(size_operators), names(size_calls), "!", "ifelse", "c", "seq_len")
}

# Whole numbers are written as ints, so that sums and products of sizes stay ints. `around` is the binding of the
# operator that this is an operand of.
py_number <- function(out, x, around = 0) {
  if (!is.call(x)) {
    code <- if (is.name(x)) out$code[[as.character(x)]] else py_value(out, x, whole = TRUE)
    return(if (around == 5 && startsWith(code, "-")) paste0("(", code, ")") else code)
  }
  name <- as.character(x[[1]])
  parts <- as.list(x)[-1]
  part <- function(i, around = 0) py_number(out, parts[[i]], around)
  enclosed <- function(code, binding) if (binding <= around) paste0("(", code, ")") else code
  if (name %in% rownames(size_operators) && length(parts) == 2) {
    binding <- size_operators[name, "binding"]
    if (name == "+" && is.numeric(parts[[2]]) && isTRUE(parts[[2]] < 0)) {
      return(py_number(out, call("-", parts[[1]], -parts[[2]]), around))
    }
    # Only sums and products group to the left in both languages.
    left <- part(1, binding - binding %in% 3:4)
    return(enclosed(paste(left, size_operators[name, "python"], part(2, binding)), binding))
  }
  switch(
    name,
    `$` = "self.training",
    `!` = enclosed(paste("not", part(1, 1)), 1),
    `-` = ,
    `+` = enclosed(paste0(name, part(1, 5)), 4),
    ifelse = enclosed(paste(part(2, 1), "if", part(1, 1), "else", part(3, 1)), 1),
    c = py_tuple(vapply(parts, py_number, "", out = out)),
    seq_len = py_call("tuple", py_call("range", c("1", py_int(out, shifted(parts[[1]], 1))))),
    py_call(size_calls[[name]], vapply(parts, py_number, "", out = out))
  )
}

shifted <- function(x, by) {
  if (is.call(x) && identical(x[[1]], quote(`+`)) && length(x) == 3 && is.numeric(x[[3]])) {
    return(shifted(x[[2]], x[[3]] + by))
  }
  if (by == 0) {
    x
  } else if (is.language(x)) {
    call("+", x, by)
  } else {
    x + by
  }
}

# Whether Python may hold it as a float.
is_py_float <- function(out, x) {
  if (!is.call(x)) {
    return(if (is.name(x)) as.character(x) %in% out$floats else is.double(x) && !all(vapply(x, fits_py_int, NA)))
  }
  name <- as.character(x[[1]])
  name %in%
    c("/", "^", "sqrt", "as.double") ||
    !name %in% c("as.integer", "floor", "ceiling") && any(vapply(as.list(x)[-1], is_py_float, NA, out = out))
}

py_int <- function(out, x) {
  code <- py_value(out, x, whole = TRUE)
  if (is_tensor_argument(out, x) || is.language(x) && is_py_float(out, x)) py_call("int", code) else code
}

# The numbers in a vector, a list or a call of c(), one by one.
number_parts <- function(x) {
  if (is.call(x) && identical(x[[1]], quote(c))) {
    x <- as.list(x)[-1]
  }
  if (rlang::is_bare_list(x)) {
    do.call(c, c(list(list()), lapply(unname(x), number_parts)))
  } else if (is.atomic(x) && !is_tensor(x) && !is_reference(x) && !is.null(x)) {
    as.list(as.vector(unclass(x)))
  } else {
    list(x)
  }
}

py_sizes <- function(out, x) {
  py_tuple(vapply(number_parts(x), FUN.VALUE = "", function(part) {
    if (is.language(part) && length(on_example(out, part)) != 1) {
      paste0("*", py_number(out, part))
    } else {
      py_int(out, part)
    }
  }))
}

# Any value ------------------------------------------------------------------------------------------------------------

py_value <- function(out, x, whole = FALSE) {
  if (is_reference(x)) {
    out$code[[x]]
  } else if (is_tensor(x)) {
    add_constant(out, x)
  } else if (is.language(x)) {
    # A double makes a floating result of an integer tensor.
    value <- on_example(out, x)
    widens <- !whole && is.double(value) && length(value) == 1 && !is_py_float(out, x)
    if (widens) py_call("float", py_number(out, x)) else py_number(out, x)
  } else if (inherits(x, "quadtorch_dtype")) {
    py_dtype(out, x)
  } else if (inherits(x, "quadtorch_device")) {
    out$device
  } else if (is_quadruple(x)) {
    out$rounds <- TRUE
    py_value(out, torch$tensor(x)$to(written_dtype(out, torch$tensor(x)$dtype))$tolist(), whole)
  } else if (is.null(x) || is_one_value(x)) {
    py_scalar(unclass(x), whole)
  } else if (is.atomic(x) || rlang::is_bare_list(x)) {
    py_tuple(vapply(as.list(unclass(x)), py_value, "", out = out, whole = whole))
  } else {
    cannot_write("an argument of class ", sub("quadtorch_", "", class(x)[1]))
  }
}

# An argument as a tensor of this dtype. R's vectors and arrays go into the file of weights.
py_tensor <- function(out, x, dtype) {
  dtype <- written_dtype(out, dtype)
  if (is_tensor_argument(out, x)) {
    code <- py_value(out, x)
    return(
      if (written_dtype(out, on_example(out, x)$dtype) == dtype) code else py_method(code, "to", py_dtype(out, dtype))
    )
  }
  if (!is_variable(x) && (!is_one_value(x) || is.character(x))) {
    return(add_constant(out, torch$tensor(x, dtype)))
  }
  py_call(
    "torch.tensor",
    c(py_value(out, x, whole = !dtype$is_floating_point), dtype = py_dtype(out, dtype), device = out$device)
  )
}

# What a model returns. A list whose items all have names is a dict.
py_result <- function(out, x) {
  if (!rlang::is_bare_list(x)) {
    return(py_value(out, x))
  }
  items <- vapply(x, py_result, "", out = out)
  if (length(x) > 0 && rlang::is_dictionaryish(x)) {
    paste0("{", paste0(vapply(names(x), py_string, ""), ": ", items, collapse = ", "), "}")
  } else {
    py_tuple(items)
  }
}
