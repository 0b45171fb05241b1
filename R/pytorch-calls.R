# From a call of one of our ops to PyTorch's. The declarations have PyTorch's names for ops and their parameters, and
# the types say how to write each argument. The tables and rules here are the exceptions.

# The declaration of the op that a node calls, or NULL.
called_op <- function(record) {
  target <- record$target
  if (target == "run_op") {
    return(declaration(record$args[[1]]))
  }
  face <- if (record$op == "call_method") "method" else "function"
  name <- if (face == "method") {
    target
  } else if (startsWith(target, "torch$")) {
    substring(target, 7)
  }
  op <- Find(function(op) face %in% op$traits, lapply(c(name, sprintf("Tensor.%s", name)), declaration))
  if (!is.null(op)) declaration(op$original)
}

# A node's arguments under the names of these formals, and in their order. A variadic one is a list.
named_arguments <- function(formals, args, kwargs, variadic = NULL) {
  arguments <- kwargs
  for (name in setdiff(formals, names(kwargs))) {
    count <- if (name %in% variadic) length(args) else min(1, length(args))
    if (name %in% variadic || count > 0) {
      arguments[name] <- if (name %in% variadic) list(args) else args[1]
    }
    args <- args[seq_along(args) > count]
  }
  arguments[intersect(formals, names(arguments))]
}

op_arguments <- function(op, record) {
  formals <- names(op$formals)
  order <- if (record$op == "call_method") union(formals[op$self], formals) else formals
  args <- if (record$target == "run_op") record$args[-1] else record$args
  arguments <- named_arguments(order, args, record$kwargs, formals[op$variadic])
  # A graph shows these even at their defaults, and some of PyTorch's ops refuse `dim=None`.
  idle <- list(dim = NULL, keepdim = FALSE, inplace = FALSE)
  is_idle <- function(name) {
    identical(arguments[[name]], idle[[name]]) && identical(op$formals[[name]], idle[[name]])
  }
  arguments[setdiff(intersect(formals, names(arguments)), Filter(is_idle, names(idle)))]
}

infix_ops <- c(
  c(add = "+", sub = "-", mul = "*", div = "/", pow = "**", matmul = "@", remainder = "%", floor_divide = "//"),
  c(eq = "==", ne = "!=", lt = "<", le = "<=", gt = ">", ge = ">=")
)

# We take a number wherever we take a tensor. PyTorch does so only for these parameters.
takes_number <- function(name, parameter) {
  name <- sub("_$", "", name)
  switch(
    parameter,
    other = name %in% c(setdiff(names(infix_ops), "matmul"), "true_divide", "fmod", "copysign", "where"),
    input = name == "where",
    weight = name == "lerp",
    end = name != "lerp",
    src = name == "scatter",
    parameter %in%
      c("exponent", "value", "fill_value", "min", "max", "q", "mean", "std", "var", "repeats") ||
      parameter %in% c("start", "step", "base", "d", "tol", "atol", "rtol", "rcond", "correction")
  )
}

# Sizes that PyTorch takes as one number for all dims. The others must be tuples.
single_sizes <- c(
  "dim",
  "source",
  "destination",
  "kernel_size",
  "stride",
  "padding",
  "dilation",
  "output_padding",
  "output_size"
)

# Parameters that PyTorch names in some overloads only, or by one of Python's keywords.
unnamed_parameters <- list(
  arange = c("start", "end", "step"),
  range = c("start", "end", "step"),
  normal = c("mean", "std"),
  uniform_ = c("from", "to"),
  repeat_interleave = "repeats",
  scatter = c("src", "value"),
  scatter_ = c("src", "value"),
  eye = "m",
  size = "dim"
)

# PyTorch has no such op, and inst/python/helpers.py may have one in its place.
is_ours_alone <- function(op) {
  "internal" %in%
    op$traits ||
    grepl("^special[.]([ijky]ve?|betaln|lchoose|stdtr(it)?|log_.*incc?|betaincc?|.*incc?inv)$", op$name) ||
    op$name %in% paste0("linalg.", c("schur", "matrix_sqrt", "matrix_log")) ||
    op$name %in% paste0("nn.functional.", c("scaled_cosine", "kan", "bspline_basis"))
}

# The dtype in which an op takes R numbers, beside its other operands.
literal_dtype <- function(out, op, arguments, x) {
  types <- vapply(op$parameters, `[[`, "", "type")[match(names(arguments), names(op$formals))]
  others <- on_example(out, arguments[types %in% c("Operand", "Tensor", "Tensors")])
  others <- Filter(
    Negate(is.null),
    do.call(c, lapply(unname(others), function(x) if (rlang::is_bare_list(x)) x else list(x)))
  )
  native("operands", tensors = c(list(on_example(out, x)), others))[[1]]$dtype
}

py_operand <- function(x, out, op, arguments, name) {
  stays <- is.null(x) || is_tensor_argument(out, x) || is_one_value(on_example(out, x)) && takes_number(op$name, name)
  if (stays) py_value(out, x) else py_tensor(out, x, literal_dtype(out, op, arguments, x))
}

py_operands <- function(x, out, op, arguments, name) {
  if (is_reference(x) && !is_tensor_argument(out, x)) {
    return(py_value(out, x))
  }
  is_variadic <- name %in% names(op$formals)[op$variadic]
  items <- if (rlang::is_bare_list(x)) x else list(x)
  if (is_variadic && length(items) == 1 && rlang::is_bare_list(items[[1]])) {
    items <- items[[1]]
  }
  codes <- vapply(items, py_operand, "", out, op, arguments, name)
  if (is_variadic) paste(codes, collapse = ", ") else py_list(codes)
}

py_argument <- function(out, op, arguments, name) {
  x <- arguments[[name]]
  if (is.null(x)) {
    return("None")
  }
  is_single <- is_one_value(on_example(out, x))
  switch(
    op$parameters[[match(name, names(op$formals))]]$type,
    int = py_int(out, x),
    Shape = if (is_single && (name %in% single_sizes || endsWith(op$name, "interpolate"))) {
      py_int(out, x)
    } else {
      py_sizes(out, x)
    },
    Indices = if (is_single && name == "repeats") {
      py_int(out, x)
    } else {
      py_tensor(out, x, if (endsWith(name, "pivots")) torch$int32 else torch$int64)
    },
    Mask = py_tensor(out, x, torch$bool),
    Tensors = py_operands(x, out, op, arguments, name),
    Tensor = ,
    Operand = py_operand(x, out, op, arguments, name),
    any = if (name == "target") {
      py_target(out, x, arguments$input)
    } else {
      py_value(out, x, whole = !name %in% c("scale_factor", "fill_value"))
    },
    py_value(out, x)
  )
}

# The target of cross_entropy() has labels, or else a probability for each element of the input.
py_target <- function(out, target, input) {
  input <- on_example(out, input)
  py_tensor(out, target, if (identical(dim(on_example(out, target)), dim(input))) input$dtype else torch$int64)
}

# A new tensor has the dtype that it had here, whatever Python's default, and lies where the inputs do.
with_placement <- function(op, arguments, result) {
  if ("device" %in% names(op$formals) && ("factory" %in% op$traits || !is.null(arguments[["device"]]))) {
    is_like_input <- "input" %in% names(op$formals)
    if (!is_like_input) {
      arguments$dtype <- result$dtype
    }
    if (!is_like_input || !is.null(arguments[["device"]])) arguments$device <- new_device("cpu")
  }
  arguments
}

# Whether an op makes reals of whole numbers in a default dtype that is not Python's.
makes_wide_reals <- function(out, op, arguments, result) {
  is_tensor(result) &&
    result$is_floating_point() &&
    result$dtype != torch$float32 &&
    op$parameters[[1]]$type %in% c("Tensor", "Operand") &&
    "per_element" %in% op$traits &&
    length(inexact_tensors(on_example(out, arguments))) == 0
}

py_plain_call <- function(out, op, arguments, result = NULL) {
  if (!is.null(result)) {
    arguments <- with_placement(op, arguments, result)
  }
  codes <- vapply(names(arguments), py_argument, "", out = out, op = op, arguments = arguments)
  if (op$name == "nn.functional.multi_head_attention_forward") {
    codes <- with_causal_mask(out, codes, arguments, "0")
  }
  if (makes_wide_reals(out, op, arguments, result)) {
    codes[1] <- py_tensor(out, arguments[[1]], result$dtype)
  }
  if (op$name %in% names(infix_ops) && length(codes) == 2) {
    is_plain <- is_tensor_argument(out, arguments[[2]]) && is_one_value(on_example(out, arguments[[1]]))
    if (is_plain && op$name != "matmul" && !makes_wide_reals(out, op, arguments, result)) {
      codes[1] <- py_value(out, arguments[[1]])
    }
    # An operand that is itself an operation needs brackets, and so does a negative base.
    is_compound <- vapply(arguments, is.call, NA) | startsWith(codes, "-") & op$name == "pow"
    codes[is_compound] <- paste0("(", codes[is_compound], ")")
    return(paste(codes[1], infix_ops[[op$name]], codes[2]))
  }
  is_required <- vapply(op$formals, identical, NA, required) | op$variadic
  in_place <- names(codes) == names(op$formals)[seq_along(codes)]
  is_positional <- cumprod(in_place & is_required[names(codes)]) == 1 | names(codes) %in% unnamed_parameters[[op$name]]
  is_positional[names(codes) == "upper" & op$name == "linalg.solve_triangular"] <- FALSE
  names(codes)[is_positional] <- ""
  codes <- codes[order(!is_positional)]
  name <- sub("^Tensor[.]", "", op$name)
  if (is_ours_alone(op)) {
    helper <- last_part(name)
    if (is.null(py_helpers()[[helper]])) {
      cannot_write(if (!"internal" %in% op$traits) "torch$", r_name(name), "()")
    }
    py_call(use_helper(out, helper), codes)
  } else if ("method" %in% op$traits && (!"function" %in% op$traits || endsWith(name, "_"))) {
    py_method(codes[[op$self]], name, codes[-op$self])
  } else {
    py_call(sub("^torch[.]nn[.]functional", "F", sub("^torch[.]nn[.]utils", "nn.utils", paste0("torch.", name))), codes)
  }
}

# A rule is a function of `out`, the declaration, the arguments `a` and the result on the example. It returns the code.
py_rules <- new.env(parent = emptyenv())

py_rule <- function(names, rule) list2env(stats::setNames(rep(list(rule), length(names)), names), py_rules)

py_op_call <- function(out, op, arguments, result) {
  (py_rules[[op$name]] %||% py_plain_call)(out, op, arguments, result)
}

# Each call must give a tensor of its own, since a later node may write to it.
py_rule(c("tensor", "new_tensor", "scalar_tensor", "Tensor"), function(out, op, a, result) {
  data <- switch(op$name, Tensor = a$size, scalar_tensor = a$s, a$data)
  if (op$name == "Tensor") {
    is_shape <- all(vapply(on_example(out, data), is_one_value, NA))
    if (is_shape) {
      return(py_plain_call(out, declaration("zeros"), list(size = data), result))
    }
    data <- data[[1]]
  }
  code <- py_tensor(out, data, result$dtype)
  if (!startsWith(code, "torch.tensor(")) {
    code <- py_method(if (is_tensor_argument(out, data)) py_method(code, "detach") else code, "clone")
  }
  if (isTRUE(a$requires_grad)) py_method(code, "requires_grad_") else code
})

py_rule(c("as_tensor", "quad", "cquad", "to"), function(out, op, a, result) {
  if (!is_tensor_argument(out, a[[1]])) {
    return(py_rules$tensor(out, declaration("tensor"), list(data = a[[1]]), result))
  }
  named <- Find(function(x) is_reference(x), a[intersect(c("dtype", "device"), names(a))])
  dtype <- if (is.null(named)) py_dtype(out, result$dtype) else py_value(out, named)
  py_method(py_value(out, a[[1]]), "to", c(dtype, copy = if (isTRUE(a$copy)) "True"))
})

py_rule("operands", function(out, op, a, result) {
  py_tuple(vapply(a$tensors, py_tensor, "", out = out, dtype = result[[1]]$dtype))
})

# These take their numbers by position alone, so none may be skipped.
with_defaults <- function(op, a, names) {
  a[setdiff(names, names(a))] <- op$formals[setdiff(names, names(a))]
  a[intersect(names(op$formals), names(a))]
}

py_rule(c("arange", "range"), function(out, op, a, result) {
  if (!is.null(a$step) && (is.null(a$start) || is.null(a$end))) {
    a[c("start", "end")] <- list(0L, a$end %||% a$start)
  }
  py_plain_call(out, op, with_defaults(op, a, NULL), result)
})

py_rule("uniform_", function(out, op, a, result) py_plain_call(out, op, with_defaults(op, a, c("from", "to"))))

py_rule("normal", function(out, op, a, result) {
  a <- with_defaults(op, a, c("mean", "std"))
  if (all(vapply(on_example(out, a[c("mean", "std")]), is_one_value, NA))) {
    return(py_plain_call(out, op, with_defaults(op, replace(a, "size", list(a$size %||% list())), NULL), result))
  }
  py_plain_call(out, op, a[!names(a) %in% c("dtype", "device")])
})

# The last that is given of the first three arguments is the size.
py_rule("randint", function(out, op, a, result) {
  given <- Filter(Negate(is.null), a[intersect(c("low", "high", "size"), names(a))])
  bounds <- vapply(given[-length(given)], py_int, "", out = out, USE.NAMES = FALSE)
  options <- c(generator = if (!is.null(a$generator)) py_value(out, a$generator), dtype = py_dtype(out, result$dtype))
  py_call("torch.randint", c(bounds, py_sizes(out, given[[length(given)]]), options, device = out$device))
})

py_rule("random_", function(out, op, a, result) {
  bounds <- lapply(Filter(Negate(is.null), unname(a[-1])), function(x) if (!identical(x, Inf)) x)
  py_method(py_value(out, a$input), "random_", vapply(bounds, py_int, "", out = out))
})

py_rule("as_byte_truth", function(out, op, a, result) py_tensor(out, a$x, torch$uint8))

py_rule("imag", function(out, op, a, result) {
  py_plain_call(out, if (is_complex_tensor(on_example(out, a$input))) op else declaration("zeros_like"), a)
})

# The second argument may be another operand, or a flag, in the place of a dim.
py_rule(c("max", "min"), function(out, op, a, result) {
  other <- a$other %||% if (is_tensor_argument(out, a$dim)) a$dim
  if (is.null(other)) {
    return(py_plain_call(out, op, a))
  }
  py_plain_call(out, declaration(paste0(op$name, "imum")), list(input = a$input, other = other))
})

py_rule(c("var", "std"), function(out, op, a, result) {
  names(a)[names(a) == "dim" & rlang::is_bool(a$dim)] <- "unbiased"
  py_plain_call(out, op, a)
})

# Both bounds are numbers, or both are tensors.
py_rule(c("clamp", "clamp_"), function(out, op, a, result) {
  bounds <- Filter(Negate(is.null), a[-1])
  if (all(vapply(on_example(out, bounds), is_one_value, NA))) {
    return(py_plain_call(out, op, a))
  }
  py_method(py_argument(out, op, a, "input"), op$name, vapply(bounds, py_tensor, "", out = out, dtype = result$dtype))
})

py_rule("where", function(out, op, a, result) {
  codes <- vapply(names(a)[-1], py_argument, "", out = out, op = op, arguments = a, USE.NAMES = FALSE)
  if (length(codes) == 2 && length(tensors_in(on_example(out, a[-1]))) == 0) {
    codes[1] <- py_tensor(out, a$input, result$dtype)
  }
  py_call("torch.where", c(py_tensor(out, a$condition, torch$bool), codes[codes != "None"]))
})

# Our results need not have PyTorch's strides, so a view that we could take may need a copy there.
py_rule(c("view", "reshape"), function(out, op, a, result) {
  py_method(
    py_argument(out, op, a, "input"),
    "reshape",
    sub("^[(](.+?),?[)]$", "\\1", py_sizes(out, a[[2]]), perl = TRUE)
  )
})
py_rule("view_as", function(out, op, a, result) py_plain_call(out, declaration("reshape_as"), a))

# PyTorch's functions take no missing state, and no input without a batch. Its layers do.
py_rule(c(outer(c("lstm", "gru", "rnn_tanh", "rnn_relu"), c("", "_cell"), paste0)), function(out, op, a, result) {
  is_cell <- endsWith(op$name, "_cell")
  if (length(dim(on_example(out, a$input))) != 3 - is_cell) {
    cannot_write("torch$", op$name, "() without a batch")
  }
  codes <- vapply(names(a), py_argument, "", out = out, op = op, arguments = a)
  if (!is.null(a$hx) && !startsWith(op$name, "lstm")) {
    codes[["hx"]] <- py_value(out, number_parts(a$hx)[[1]])
  } else if (is.null(a$hx)) {
    batch <- py_method(codes[["input"]], "size", if (is_cell || isTRUE(a$batch_first)) "0" else "1")
    zeros <- vapply(utils::tail(tensors_in(result), 1 + startsWith(op$name, "lstm")), FUN.VALUE = "", function(state) {
      py_method(codes[["input"]], "new_zeros", replace(sprintf("%d", dim(state)), 2 - is_cell, batch))
    })
    codes[["hx"]] <- if (length(zeros) > 1) py_tuple(zeros) else zeros
  }
  py_call(paste0("torch.", op$name), codes)
})
