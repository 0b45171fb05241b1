# The `__init__()` of a written model, and the tensors for its file of weights.

# What every nn.Module or nn.ModuleList has already.
is_module_attribute <- function(name) {
  public <- c(
    c("T_destination", "add_module", "apply", "bfloat16", "buffers", "call_super_init", "children", "compile", "cpu"),
    c("cuda", "double", "dump_patches", "eval", "extra_repr", "float", "forward", "half", "ipu", "load_state_dict"),
    c("modules", "mtia", "parameters", "requires_grad_", "share_memory", "state_dict", "to", "to_empty", "train"),
    c("training", "type", "xpu", "zero_grad", "append", "extend", "insert", "pop")
  )
  patterns <- c(
    "^__",
    "^(get|set|named|register)_(buffers?|parameters?|(sub)?modules?|children|extra_state)$",
    "^(register)?_.*hooks?(_with_kwargs|_always_called)?$",
    "^_(apply|buffers|modules|parameters|version|get_name|get_abs_string_index|named_members|slow_forward)$",
    "^_(.*call_impl|.*_state_dict|non_persistent_buffers_set|replicate_for_data_parallel)$"
  )
  name %in% public | grepl(paste(patterns, collapse = "|"), name)
}

# The names under which PyTorch can hold these members. Any text will do, but for the names of its own attributes.
py_member_names <- function(names) {
  usable <- valid_utf8(names)
  for (i in which(is_module_attribute(usable) | duplicated(usable))) {
    usable[i] <- name_apart(paste0(if (startsWith(usable[i], "_")) "v", usable[i], "_"), usable)
  }
  usable
}

add_line <- function(out, line) append_elements(out, "init", line)

# A place is where a member is: its `path` here, its `key` in the file of weights, and its `code`.
member_place <- function(owner, name, held_as = name) {
  list(
    path = joined_path(owner$path, name),
    key = joined_path(owner$key, held_as),
    code = py_attribute(owner$code, held_as),
    owner = owner$code,
    name = held_as
  )
}

root_place <- list(path = "", key = "", code = "self")

set_member_line <- function(place, kind, code) {
  if (kind %in% c("buffer", "transient") || !is_py_identifier(place$name)) {
    method <- switch(kind, module = "add_module", parameter = "register_parameter", "register_buffer")
    py_method(place$owner, method, c(py_string(place$name), code))
  } else {
    paste(place$code, "=", code)
  }
}

# Notes a tensor for the file. It gets a line unless a layer's constructor has `made` one of its shape and dtype.
add_tensor <- function(out, place, x, kind, made = NULL) {
  out$members[[place$path]] <- place$code
  first <- out$seen[[rlang::obj_address(x)]]
  if (!is.null(first)) {
    append_elements(out, "repeats", list(c(place$key, first$key)))
    if (place$code != first$code) {
      add_line(out, set_member_line(place, kind, first$code))
    }
    return(invisible())
  }
  out$seen[[rlang::obj_address(x)]] <- place
  set_elements(out, "tensors", place$key, list(x))
  dtype <- written_dtype(out, x$dtype)
  if (is.null(made) || !identical(dim(made), dim(x)) || made$dtype != dtype) {
    empty <- py_call(
      "torch.zeros",
      c(py_sizes(out, dim(x) %||% list()), dtype = if (dtype != torch$float32) py_dtype(out, dtype))
    )
    is_trained <- kind == "parameter"
    frozen <- c(requires_grad = if (!x$requires_grad) "False")
    add_line(out, set_member_line(place, kind, if (is_trained) py_call("nn.Parameter", c(empty, frozen)) else empty))
  } else if (kind == "parameter" && !x$requires_grad) {
    add_line(out, py_method(place$code, "requires_grad_", "False"))
  }
}

# Makes a buffer of a tensor that only the graph holds. Returns its code.
add_constant <- function(out, x) {
  out$constants <- out$constants + 1L
  place <- member_place(root_place, name_apart(paste0("constant", out$constants), out$root_names))
  add_tensor(out, place, x$detach(), "buffer")
  place$code
}

# The arguments that make a layer like this one, but for those at their defaults.
layer_options <- function(layer) {
  defaults <- formals(module_kind(layer)$fill)
  members <- state_of(layer)$members
  options <- members[intersect(names(defaults), names(members))]
  if ("bias" %in% names(defaults) && !rlang::is_bool(options$bias)) {
    has_weight <- !isFALSE(members$affine) && !isFALSE(members$elementwise_affine)
    options$bias <- !has_weight || !is.null(members[["bias"]] %||% members[["in_proj_bias"]])
  }
  if (is_of_class(layer, "MultiheadAttention")) {
    options$add_bias_kv <- !is.null(members$bias_k)
    defaults[c("kdim", "vdim")] <- members$embed_dim
  }
  options <- Filter(Negate(is_tensor), options)
  is_default <- function(value, default) {
    !identical(default, required) && is.null(value) == is.null(default) && isTRUE(all(unlist(value) == eval(default)))
  }
  options <- options[!as.logical(Map(is_default, options, defaults[names(options)]))]
  options[intersect(names(defaults), names(options))]
}

py_options <- function(out, options, formals) {
  codes <- vapply(names(options), FUN.VALUE = "", function(name) {
    value <- options[[name]]
    if (name == "unflattened_size") {
      return(py_sizes(out, value))
    }
    is_uniform <- name %in% single_sizes && is.atomic(value) && length(unique(value)) == 1
    py_value(out, if (is_uniform) value[1] else value, whole = TRUE)
  })
  names(codes)[vapply(formals[names(codes)], identical, NA, required)] <- ""
  codes
}

# The `code` that makes a layer, and the tensors that this code has `made`, by path.
py_layer <- function(out, layer) {
  class <- sub("NonDynamicallyQuantizable", "", class_name(layer))
  if (class == "KAN") {
    splines <- has_splines(layer)
    return(list(
      code = py_call(
        use_helper(out, if (splines) "SplineKAN" else "CosineKAN"),
        if (splines) py_int(out, layer$spline_order)
      )
    ))
  }
  options <- layer_options(layer)
  codes <- py_options(out, options, formals(module_kind(layer)$fill))
  callee <- paste0("nn.", class)
  if (class == "MultiheadAttention" && ncol(layer$out_proj$weight) != layer$embed_dim) {
    callee <- use_helper(out, "PrunedAttention")
    options$num_heads <- 1
  }
  # Our constructors make the same tensors as PyTorch's.
  blank <- keeping_random_state(suppressWarnings(make_layer(class, dtype_policy("float32"), options)))
  made <- named_tensors(blank, c("parameter", "buffer"))
  floating <- Find(function(x) x$is_floating_point(), named_tensors(layer, c("parameter", "buffer")))
  dtype <- written_dtype(out, floating$dtype %||% torch$float32)
  if (length(made) > 0 && dtype != torch$float32) {
    codes <- c(codes, dtype = py_dtype(out, dtype))
  }
  stand_in <- function(x) shape_only(x, if (x$is_floating_point()) dtype else x$dtype)
  list(code = py_call(callee, codes), made = lapply(made, stand_in))
}

is_numbered <- function(module) {
  names <- names(own_members(module, "module"))
  length(names) > 0 && identical(names, as.character(seq_along(names) - 1L))
}

# Adds the lines for what a module holds. Inside a layer, `made` has the tensors that are there already.
add_contents <- function(out, module, place, made = NULL) {
  state <- state_of(module)
  held <- own_members(module, c("parameter", "buffer", "transient", "module"))
  names <- py_member_names(as.character(names(held)))
  for (name in setdiff(grep(".", names(made), fixed = TRUE, value = TRUE, invert = TRUE), names)) {
    add_line(out, paste(py_attribute(place$code, name), "= None"))
  }
  in_list <- !is_leaf_module(module) && is_numbered(module)
  for (i in seq_along(held)) {
    inner <- member_place(place, names(held)[i], names[i])
    if (!is_module(held[[i]])) {
      add_tensor(out, inner, held[[i]], member_kind(state, names(held)[i]), made[[names[i]]])
      next
    }
    prefix <- paste0(names[i], ".")
    below <- made[startsWith(as.character(names(made)), prefix)]
    if (length(below) > 0) {
      out$members[[inner$path]] <- inner$code
      add_contents(out, held[[i]], inner, stats::setNames(below, substring(names(below), nchar(prefix) + 1)))
    } else {
      add_child(
        out,
        held[[i]],
        if (in_list) replace(inner, "code", paste0(place$code, "[", names[i], "]")) else inner,
        in_list
      )
    }
  }
}

add_child <- function(out, module, place, in_list) {
  out$members[[place$path]] <- place$code
  first <- out$seen[[module_address(module)]]
  layer <- if (!is.null(first)) {
    list(code = first$code)
  } else if (is_leaf_module(module)) {
    py_layer(out, module)
  } else {
    list(code = if (is_numbered(module)) "nn.ModuleList()" else "nn.Module()")
  }
  add_line(
    out,
    if (in_list) py_method(place$owner, "append", layer$code) else set_member_line(place, "module", layer$code)
  )
  if (is.null(first)) {
    out$seen[[module_address(module)]] <- place
    return(add_contents(out, module, place, layer$made))
  }
  # A module that is held twice has all its members already, and their keys are repeated.
  init <- out$init
  add_contents(out, module, place)
  out$init <- init
}

# PyTorch's attention takes `is_causal` only as a hint about a mask that it is given. `dim` is that of the sequence.
with_causal_mask <- function(out, codes, arguments, dim) {
  if (isTRUE(arguments[["is_causal"]]) && is.null(arguments[["attn_mask"]])) {
    codes[["attn_mask"]] <- py_call(use_helper(out, "causal_mask"), c(codes[["query"]], codes[["key"]], dim))
    codes <- codes[names(codes) != "is_causal"]
  }
  codes
}

# The code for a call of a layer, with the casts that its policy makes.
py_layer_call <- function(out, record, result) {
  layer <- out$module$get_submodule(record$target)
  if (has_hooks(layer)) {
    cannot_write("the hooks of `", record$target, "`")
  }
  formals <- names(forward_formals(layer))
  inputs <- named_arguments(formals, record$args, record$kwargs)
  applied <- module_kind(layer)$applies
  if (!is.null(applied) && !is.null(inputs[["dtype"]] %||% inputs[["weight"]])) {
    # PyTorch's function takes this input, and its layer does not.
    op <- declaration(applied)
    arguments <- c(inputs, layer_options(layer))
    return(py_plain_call(out, op, arguments[intersect(names(op$formals), names(arguments))]))
  }
  py_input <- function(x, name) {
    value <- on_example(out, x)
    if (name == "output_size" && !is.null(x)) {
      py_sizes(out, x)
    } else if (rlang::is_bare_list(x)) {
      py_tuple(vapply(x, py_input, "", name))
    } else if (is_tensor(value) || is.numeric(value) && (name == formals[1] || !is_one_value(value))) {
      py_tensor(out, x, layer_input_dtype(layer, name, value, tensors_in(result)[[1]]$dtype))
    } else {
      py_value(out, x)
    }
  }
  codes <- vapply(names(inputs), function(name) py_input(inputs[[name]], name), "")
  if (is_of_class(layer, "MultiheadAttention")) {
    codes <- with_causal_mask(out, codes, inputs, if (layer$batch_first) "-2" else "0")
  }
  names(codes)[names(codes) == formals[seq_along(codes)] & seq_along(codes) <= length(record$args)] <- ""
  code <- py_call(out$members[[record$target]], codes)
  is_cast_after <- is_of_class(layer, "Embedding") && result$dtype != held_member(layer, "weight")$dtype
  if (is_cast_after) py_method(code, "to", py_dtype(out, result$dtype)) else code
}

# The dtype in which PyTorch's layer must get this input.
layer_input_dtype <- function(layer, name, value, result_dtype) {
  is_real <- if (is_tensor(value)) value$is_floating_point() else is.double(value) && !is.null(dim(value))
  takes_labels <- name == "target" && class_name(layer) %in% c("NLLLoss", "CrossEntropyLoss") && !is_real
  if (takes_labels || is_of_class(layer, "Embedding")) {
    torch$int64
  } else if (!is_tensor(value)) {
    result_dtype
  } else if (is_real && casts_inputs(state_of(layer))) {
    layer$dtype_policy$compute_dtype
  } else {
    value$dtype
  }
}
