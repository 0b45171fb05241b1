# The `forward()` of a written model.

# A tensor of this one's shape that takes no memory.
shape_only <- function(x, dtype = x$dtype) torch$zeros(list(), dtype = dtype)$expand(x$shape)

# The value of each node on the example, as an environment in which sizes can be worked out.
example_values <- function(module, inputs) {
  records <- records_of(graph_of(module))
  keep <- function(x) {
    if (is_tensor(x)) {
      shape_only(x)
    } else if (length(tensors_in(x)) > 0) {
      lapply(unclass(x), keep)
    } else {
      x
    }
  }
  differentiates <- any(vapply(records, function(record) identical(record$target, "torch$autograd$grad"), NA))
  # The graph may write to its inputs and to the module's tensors.
  copy <- copy_module(module)
  values <- keeping_random_state(with(
    if (differentiates) torch$enable_grad() else torch$no_grad(),
    run_graph(copy, make_copy(inputs), names(records), keep)
  ))
  list2env(c(values, list(batch_size = dim(values[[1]])[1], self = list(training = FALSE))), parent = baseenv())
}

# Conditions on the inputs under which the graph would be wrong, as statements that raise an error.
py_input_checks <- function(out, graph) {
  inputs <- placeholders(graph)
  size <- function(name, dims) paste0(out$code[[name]], ".size(", dims - 1L, ")", recycle0 = TRUE)
  number <- function(x) sprintf("%.0f", x)
  refuse <- function(conditions, error, ...) {
    if (length(conditions) > 0) {
      py_block(
        paste("if", paste(unique(conditions), collapse = " or ")),
        paste("raise", py_call(error, py_string(paste0(...))))
      )
    }
  }
  # The first size that was seen for each symbol.
  shared <- list(traced_batch = size(inputs[1], 1L))
  check <- function(name, low, high, symbols) {
    dims <- seq_along(low)
    conditions <- c(
      paste0(out$code[[name]], ".dim() != ", length(dims)),
      paste(size(name, dims), "!=", number(low))[low == high],
      paste(size(name, dims), "<", number(low))[low < high & low > 0],
      paste(size(name, dims), ">", number(high))[low < high & high < Inf]
    )
    shown <- ifelse(
      low == high,
      number(low),
      ifelse(low == 0 & high == Inf, "any", paste0(number(low), "..", number(high)))
    )
    for (d in which(!is.na(symbols))) {
      shared[[symbols[d]]] <<- shared[[symbols[d]]] %||% size(name, d)
      if (shared[[symbols[d]]] != size(name, d)) {
        conditions <- c(conditions, paste(size(name, d), "!=", shared[[symbols[d]]]))
        shown[d] <- shared[[symbols[d]]]
      }
    }
    refuse(conditions, "ValueError", out$code[[name]], " must have shape ", shape_text(shown))
  }
  traced <- lapply(names(graph$sizes), function(name) {
    sizes <- graph$sizes[[name]]
    is_free <- is.na(sizes) | sizes == -1
    if (!all(is_free) || name != inputs[1]) {
      check(name, ifelse(is_free, 0, sizes), ifelse(is_free, Inf, sizes), ifelse(sizes %in% -1, "traced_batch", NA))
    }
  })
  exported <- Map(names(graph$guards), graph$guards, f = function(name, guard) {
    check(name, guard$low, guard$high, guard$symbol)
  })
  c(
    refuse(if (!is.null(graph$only_mode)) "self.training", "RuntimeError", "only the path of eval() was traced"),
    refuse(
      if (isTRUE(graph$needs_several)) paste(size(inputs[1], 1L), "== 1"),
      "ValueError",
      "the path for a batch of one was not traced"
    ),
    unlist(c(traced, exported), use.names = FALSE)
  )
}

# The expression for a node's value.
py_expression <- function(out, record) {
  result <- out$values[[record$name]]
  target <- record$target
  if (record$op == "call_module") {
    return(py_layer_call(out, record, result))
  }
  if (!is.character(target)) {
    what <- if (is.function(target)) "the R function of node" else "the autograd Function"
    cannot_write(what, " `", if (is.function(target)) record$name else state_of(target)$name, "`")
  }
  op <- called_op(record)
  if (!is.null(op)) {
    return(py_op_call(out, op, op_arguments(op, record), result))
  }
  first <- record$args[[1]]
  switch(
    if (record$op == "call_function") target else "",
    `[` = py_extract(out, record),
    `[[` = ,
    `$` = if (is_tensor_argument(out, first)) {
      py_property(out, first, record$args[[2]], result)
    } else {
      key <- record$args[[2]]
      position <- if (is.character(key)) match(key, names(on_example(out, first))) else key
      paste0(py_value(out, first), "[", py_int(out, shifted(position, -1)), "]")
    },
    structure = if (any(startsWith(record$kwargs$class, "quadtorch_"))) py_value(out, first) else py_result(out, first),
    cannot_write(if (record$op == "call_method") "x$", target, "()")
  )
}

py_property <- function(out, x, name, result) {
  if (name == "imag") {
    py_op_call(out, declaration(name), list(input = x), result)
  } else {
    py_attribute(py_value(out, x), name)
  }
}

# The `with` statement for the modes of a node, or NULL. A layer with a mixed policy computes as under autocast.
py_modes <- function(out, record) {
  policy <- if (record$op == "call_module") out$module$get_submodule(record$target)$dtype_policy
  autocast <- function(device, dtype) if (!is.null(dtype)) py_call("torch.autocast", c(device, py_dtype(out, dtype)))
  modes <- c(
    if (isTRUE(record$modes$no_grad)) "torch.no_grad()",
    autocast("\"cpu\"", record$modes$autocast),
    autocast("\"cuda\"", record$modes$cuda_autocast),
    autocast(
      paste0(out$device, ".type"),
      if (!is.null(policy) && startsWith(policy$name, "mixed_")) policy$compute_dtype
    )
  )
  if (length(modes) > 0) paste("with", paste(modes, collapse = ", "))
}

is_plain_number <- function(x) !is_tensor(x) && !is.null(x) && (is.numeric(x) || is.logical(x))

# The record, with expressions in place of its references to numbers.
with_expressions <- function(out, record) {
  record[c("args", "kwargs")] <- map_references(record[c("args", "kwargs")], function(name) {
    if (is_plain_number(out$values[[name]])) out$expressions[[name]] %||% as.name(unclass(name)) else name
  })
  record
}

# A number keeps a variable of its own. One that is worked out from others, and used once, is written where it is used.
py_number_lines <- function(out, record, uses) {
  is_arithmetic <- record$op == "call_function" && is.character(record$target) && is_size_function(record$target)
  expression <- if (is_arithmetic) as.call(c(as.name(record$target), record$args))
  if (is_arithmetic && (uses <= 1 || record$target %in% c("c", "seq_len"))) {
    out$expressions[[record$name]] <- expression
    return(NULL)
  }
  if (if (is_arithmetic) is_py_float(out, expression) else is.double(out$values[[record$name]])) {
    out$floats <- c(out$floats, record$name)
  }
  code <- if (is_arithmetic) py_number(out, expression) else noting_failure(out, py_expression(out, record))
  paste(out$code[[record$name]] <- new_variable(out, "n"), "=", code)
}

new_variable <- function(out, stem) {
  out$counts[[stem]] <- (out$counts[[stem]] %||% 0L) + 1L
  name_apart(paste0(stem, out$counts[[stem]]), out$taken)
}

# A value takes the variable of one that nothing needs any more, so that Python frees that one. `spent` are the nodes
# that this one is the last to use.
py_value_lines <- function(out, record, spent) {
  replaces <- identical(record$target, "[<-") && record$op == "call_function"
  code <- noting_failure(out, if (replaces) py_replace(out, record) else py_expression(out, record))
  freed <- unlist(mget(spent, out$variables, ifnotfound = list(NULL)), use.names = FALSE)
  free <- c(freed, out$free)
  variable <- c(free, if (length(free) == 0) new_variable(out, "x"))[1]
  out$free <- free[-1]
  out$code[[record$name]] <- out$variables[[record$name]] <- variable
  value <- if (replaces) py_value(out, record$args[[1]]) else code
  lines <- c(if (replaces) code, if (value != variable) paste(variable, "=", value))
  modes <- py_modes(out, record)
  if (is.null(modes)) lines else py_block(modes, lines)
}

# An imported model makes its sequences in quad, and casts them to its own dtype. To make them in float64 loses nothing.
is_narrowed_at_once <- function(out, record, users) {
  narrows <- function(user) identical(user$target, "type_as") && !has_quad_precision(out$values[[user$name]])
  record$op == "call_function" && length(users) > 0 && all(vapply(users, narrows, NA))
}

py_forward <- function(out, graph) {
  records <- records_of(graph)
  inputs <- placeholders(graph)
  for (name in inputs) {
    out$code[[name]] <- py_identifier(name, out$taken)
    out$taken <- c(out$taken, out$code[[name]])
  }
  first <- out$code[[inputs[1]]]
  out$device <- paste0(first, ".device")
  out$code$batch_size <- "batch_size"
  edges <- graph_edges(records)
  users <- split(records[edges$user], factor(edges$input, seq_along(records)))
  last_use <- replace(integer(length(records)), edges$input, edges$user)
  spent <- split(names(records), factor(last_use, seq_along(records)))
  lines <- lapply(setdiff(seq_along(records), seq_along(inputs)), function(i) {
    record <- with_expressions(out, records[[i]])
    if (record$op == "get_attr") {
      out$code[[record$name]] <- out$members[[record$target]] %||% py_value(out, held_value(out, record))
      NULL
    } else if (record$op == "output") {
      paste("return", noting_failure(out, py_result(out, record$args[[1]])))
    } else if (is_plain_number(out$values[[record$name]])) {
      py_number_lines(out, record, length(users[[i]]))
    } else {
      rounds <- out$rounds
      on.exit(if (is_narrowed_at_once(out, record, users[[i]])) out$rounds <- rounds)
      py_value_lines(out, record, spent[[i]])
    }
  })
  reads_batch <- "batch_size" %in% unlist(map_leaves(records, function(x) if (is.language(x)) all.names(x)))
  py_block(
    paste("def", py_call("forward", c("self", unlist(mget(inputs, out$code), use.names = FALSE)))),
    c(py_input_checks(out, graph), if (reads_batch) paste0("batch_size = ", first, ".size(0)"), unlist(lines))
  )
}

# What an edited graph reads from a module, if that is neither a parameter nor a buffer.
held_value <- function(out, record) eval(member_code(quote(self), record$target), list(self = out$module))
