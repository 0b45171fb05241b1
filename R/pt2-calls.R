# From a call of an ATen op to a call of ours. Our declarations have PyTorch's names for ops and their parameters, so
# most calls need no rule. pt2-rules.R has the exceptions.

# Public ops that do something other than compute a tensor.
host_ops <- c(
  "cuda",
  "cpu",
  "numpy",
  "tolist",
  "requires_grad_",
  "finfo",
  "iinfo",
  "promote_types",
  "from_numpy",
  "Size"
)

# Whether a file may call this op: a public one that works on tensors or makes one, and has no other effect.
is_tensor_op <- function(op) {
  !is.null(op) &&
    any(c("function", "method") %in% op$traits) &&
    !any(c("internal", "untraced", "reads_no_values") %in% op$traits) &&
    !op$returns_nothing &&
    !op$name %in% host_ops &&
    length(op$parameters) > 0
}

op_for <- function(name) {
  if (is_identifier(name)) {
    names <- c(sub("^(linalg|special|fft)_", "\\1.", name), paste0("nn.functional.", name))
    Find(is_tensor_op, lapply(names, declaration))
  }
}

# What else we may call one of ATen's parameters.
parameter_synonyms <- list(
  dim = "dims",
  dims = "dim",
  size = "shape",
  shape = "size",
  train = "training",
  b = "B",
  other = c("mat2", "tensor", "exponent", "vec2"),
  tensors = "operands",
  split_size = "split_size_or_sections",
  split_sizes = "split_size_or_sections"
)

# These choose a kernel or a place in memory, and change no value.
idle_parameters <- c(
  "pin_memory",
  "cudnn_enable",
  "cudnn_enabled",
  "non_blocking",
  "implicit",
  "sparse_grad",
  "half_to_float",
  "path",
  "compute_mode"
)

required_names <- function(formals) names(formals)[vapply(formals, identical, NA, required)]

# The arguments under our names. ATen writes an empty list for a default `dim` or `stride`.
matched_arguments <- function(op, arguments) {
  formals <- names(op$formals)
  given <- names(arguments)
  is_default <- vapply(arguments, is.null, NA) |
    given %in% c("dim", "stride") & vapply(arguments, identical, NA, list())
  needed <- required_names(op$formals[!op$variadic])
  arguments <- arguments[!given %in% idle_parameters & (!is_default | given %in% needed)]
  names(arguments) <- vapply(names(arguments), FUN.VALUE = "", function(name) {
    candidates <- c(name, parameter_synonyms[[name]], if (name %in% c("input", "x")) formals[1])
    Find(function(each) each %in% formals, candidates) %||% lack(paste0("the argument `", name, "`"))
  })
  if (anyDuplicated(names(arguments)) || !all(needed %in% names(arguments))) {
    lack("these arguments")
  }
  if (is.numeric(arguments[["reduction"]])) {
    arguments$reduction <- c("none", "mean", "sum")[arguments$reduction + 1]
  }
  arguments
}

is_inexact_dtype <- function(dtype) !is.null(dtype) && (dtype$is_floating_point || dtype$is_complex)

# The dtype of the first tensor that the present node gives.
result_dtype <- function(import) if (length(import$node$made) > 0) declared_form(import, import$node$made[1])$dtype

# An empty buffer that stands for a floating dtype in the file. It is cast with the module, and the dtype with it.
like_dtype <- function(import, dtype) {
  path <- paste0("like_", unclass(dtype))
  while (!is.null(import$tensors[[path]]) && !identical(import$likes[[unclass(dtype)]], path)) {
    path <- paste0(path, "_")
  }
  import$likes[[unclass(dtype)]] <- path
  if (is.null(import$tensors[[path]])) {
    hold_tensor(import, path, torch$zeros(0, dtype = dtype), "transient")
  }
  new_held(path)
}

cast_to <- function(import, x, dtype) {
  if (identical(form_of(import, x)$dtype, dtype)) {
    return(x)
  }
  cast <- if (is_inexact_dtype(dtype)) {
    add_node(import, "call_method", "type_as", list(x, like_dtype(import, dtype)))
  } else {
    add_node(import, "call_method", "to", list(x, dtype))
  }
  import$forms[[cast]] <- list(dtype = dtype, rank = form_of(import, x)$rank)
  cast
}

add_call <- function(import, op, arguments) {
  if (!leaves_batch_first(op, arguments, form_of(import, arguments[["input"]])$rank)) {
    import$moves_batch <- TRUE
  }
  holds_batch <- may_hold_batch(op, arguments) || op$name %in% c("squeeze", "squeeze_") && isTRUE(import$moves_batch)
  for (name in intersect(names(op$formals)[op$variadic], names(arguments))) {
    arguments[[name]] <- if (length(arguments[[name]]) == 0) list(list()) else as.list(arguments[[name]])
  }
  for (name in intersect(c("training", "train"), names(arguments))) {
    if (rlang::is_bool(arguments[[name]]) && !(endsWith(op$name, "batch_norm") && is.null(arguments$running_mean))) {
      append_elements(import, "flags", arguments[[name]])
      arguments[[name]] <- structure(arguments[[name]], class = "quadtorch_flag")
    }
  }
  call <- public_call(op, arguments)
  node <- add_node(import, call$op, call$target, call$arguments)
  if (holds_batch) {
    import$batch_holders[[node]] <- TRUE
  }
  node
}

# A floating result must take its dtype from the module, and not from a name in the file or from the default dtype.
add_floating_call <- function(import, op, arguments, dtype) {
  arguments$dtype <- NULL
  if (startsWith(op$name, "new_")) {
    arguments$input <- like_dtype(import, dtype)
  } else if ("dtype" %in% names(op$formals)) {
    first <- names(op$formals)[1]
    if (is.null(form_of(import, arguments[[first]]))) {
      # These compute their elements. The others are given them, as doubles at most.
      computes <- grepl("space|freq", op$name) || op$name == "arange" && any(vapply(arguments, is.double, NA))
      arguments$dtype <- if (computes) torch$float128 else torch$promote_types(dtype, torch$float64)
      return(cast_to(import, add_call(import, op, arguments), dtype))
    }
    # The norm of a complex tensor is real.
    if (!form_of(import, arguments[[first]])$dtype$is_complex) {
      arguments[[first]] <- cast_to(import, arguments[[first]], dtype)
    }
  } else {
    forms <- lapply(arguments, form_of, import = import)
    is_inexact_value <- function(x) is_inexact_dtype(form_of(import, x)$dtype)
    if (!any(unlist(map_leaves(arguments, is_inexact_value)))) {
      operand <- setdiff(names(arguments), "condition")[1]
      if (!is.null(forms[[operand]])) {
        arguments[[operand]] <- cast_to(import, arguments[[operand]], dtype)
      } else if (!is.list(arguments[[operand]])) {
        fill <- list(like_dtype(import, dtype), list(), arguments[[operand]])
        arguments[[operand]] <- add_node(import, "call_method", "new_full", fill)
      }
    }
  }
  add_call(import, op, arguments)
}

# Adds a call of the op that has this name in ATen, or of a layer that does the same. `dtype` is that of its result.
call_op <- function(import, name, arguments, dtype = NULL) {
  op <- op_for(name)
  changes_input <- is.null(op) && endsWith(name, "_") && !endsWith(name, "__")
  op <- op %||% (if (changes_input) op_for(sub("_$", "", name))) %||% lack()
  arguments <- matched_arguments(op, arguments)
  if (changes_input && !"inplace" %in% names(op$formals)) {
    return(add_node(
      import,
      "call_method",
      "copy_",
      list(arguments[[1]], call_op(import, sub("_$", "", name), arguments))
    ))
  }
  if (changes_input) {
    arguments$inplace <- TRUE
  }
  call_layer(import, op, arguments) %||%
    if (is_inexact_dtype(dtype)) add_floating_call(import, op, arguments, dtype) else add_call(import, op, arguments)
}

translate_call <- function(import, name, arguments) {
  rule <- if (nzchar(name)) aten_rules[[name]]
  if (!is.null(rule)) {
    return(apply_rule(import, rule, arguments))
  }
  call_op(import, name, arguments, result_dtype(import))
}

# A rule's formals are the parameters that it understands. Its `...` takes all others.
apply_rule <- function(import, rule, arguments) {
  formals <- formals(rule)[-1]
  if (!"..." %in% names(formals)) {
    is_spare <- !names(arguments) %in% names(formals)
    unknown <- is_spare & !names(arguments) %in% idle_parameters & !vapply(arguments, is.null, NA)
    if (any(unknown)) {
      lack(paste0("the argument `", names(arguments)[unknown][1], "`"))
    }
    arguments <- arguments[!is_spare]
  }
  do.call(rule, c(list(.import = import), arguments), quote = TRUE)
}
