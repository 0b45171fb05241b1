# The ATen ops that are not simply ours of the same name. A rule is a function of the import and of ATen's arguments,
# with `input` for `self`. It returns the value, or a list of the first few results.

aten_rules <- new.env(parent = emptyenv())

aten_rule <- function(names, rule) {
  formals(rule) <- c(formals(function(.import) NULL), formals(rule))
  for (name in names) {
    aten_rules[[name]] <- rule
  }
}
utils::globalVariables(".import")

# Two ways to call an op from a rule: as a step on the way, and for the result that the node gives.
step_op <- function(.import, .name, ...) call_op(.import, .name, list(...))
result_op <- function(.import, .name, ...) call_op(.import, .name, list(...), result_dtype(.import))

# Another name for one of our ops. `renamed` gives our names for its parameters, and `fixed` further arguments.
aten_alias <- function(names, ours, renamed = character(), fixed = list()) {
  force(ours)
  force(renamed)
  force(fixed)
  aten_rule(names, function(...) {
    arguments <- list(...)
    known <- names(arguments) %in% names(renamed)
    names(arguments)[known] <- renamed[names(arguments)[known]]
    call_op(.import, ours, c(arguments, fixed), result_dtype(.import))
  })
}

# Our results need not have PyTorch's strides, so a view that it could take may need a copy here.
# One that keeps a fixed batch and merges all else is a flatten, which holds no sizes. Nor does one that only gives
# each channel of a matrix a plane of one element, as a squeeze-and-excite gate does.
aten_rule(c("view", "_unsafe_view", "view_copy", "reshape"), function(input, size = NULL, shape = size) {
  before <- form_of(.import, input)
  after <- declared_form(.import, .import$node$made[1])
  keeps_batch <- is.null(.import$moves_batch) && isTRUE(before$sizes[1] == after$sizes[1])
  if (keeps_batch && identical(after$rank, 2L) && isTRUE(before$rank > 2)) {
    return(result_op(.import, "flatten", input = input, start_dim = 1L))
  }
  adds_plane <- isTRUE(after$rank %in% 3:5) && identical(after$sizes, c(before$sizes, rep(1, after$rank - 2)))
  if (keeps_batch && adds_plane && isTRUE(before$sizes[2] > 1)) {
    return(Reduce(function(x, dim) step_op(.import, "unsqueeze", input = x, dim = dim), 2:(after$rank - 1L), input))
  }
  result_op(.import, "reshape", input = input, shape = shape)
})
aten_alias("view_as", "reshape_as")
aten_alias(c("split_with_sizes", "unsafe_split", "unsafe_split_with_sizes"), "split")
aten_alias("unsafe_chunk", "chunk")
aten_alias(c("concat", "concatenate"), "cat")
aten_alias(c("swapaxes", "swapdims"), "transpose", c(axis0 = "dim0", axis1 = "dim1"))
aten_alias("moveaxis", "movedim")
aten_alias("lift_fresh_copy", "clone")
aten_alias("_softmax", "softmax")
aten_alias("_log_softmax", "log_softmax")
aten_alias("log_sigmoid", "logsigmoid")
aten_alias(c("clamp_min", "clamp_max"), "clamp")
aten_alias(c("clamp_min_", "clamp_max_"), "clamp_")
aten_alias("__and__", "bitwise_and")
aten_alias("__or__", "bitwise_or")
aten_alias("__xor__", "bitwise_xor")
aten_alias("__iand__", "bitwise_and_")
aten_alias("__ior__", "bitwise_or_")
aten_alias("rsub", "sub", c(input = "other", other = "input"))
invisible(Map(
  aten_alias,
  c(
    "multiply",
    "divide",
    "subtract",
    "negative",
    "absolute",
    "greater",
    "greater_equal",
    "less",
    "less_equal",
    "not_equal"
  ),
  c("mul", "div", "sub", "neg", "abs", "gt", "ge", "lt", "le", "ne")
))
aten_alias("linalg_matmul", "matmul")
aten_alias("linalg_cross", "cross")
aten_alias("_cdist_forward", "cdist")
aten_alias("new_empty", "new_zeros")
aten_alias("constant_pad_nd", "pad")
aten_alias("col2im", "fold")
aten_alias("cross_entropy_loss", "cross_entropy")
aten_alias("nll_loss_nd", "nll_loss")
aten_alias("sym_size", "size")
aten_alias("sym_numel", "numel")
invisible(lapply(1:3, function(dims) {
  named <- function(stem) paste0(stem, dims, "d")
  aten_alias(named("reflection_pad"), "pad", c(padding = "pad"), list(mode = "reflect"))
  aten_alias(named("replication_pad"), "pad", c(padding = "pad"), list(mode = "replicate"))
  aten_alias(named("_adaptive_avg_pool"), named("adaptive_avg_pool"))
  # The positions are worked out only if something reads them.
  pool <- function(stem) {
    function(...) {
      pooled <- result_op(.import, named(stem), ...)
      both <- add_call(
        .import,
        op_for(named(stem)),
        matched_arguments(op_for(named(stem)), list(..., return_indices = TRUE))
      )
      list(pooled, item_of(.import, both, 2L))
    }
  }
  aten_rule(paste0(named("max_pool"), "_with_indices"), pool("max_pool"))
  aten_rule(named("adaptive_max_pool"), pool("adaptive_max_pool"))
}))
invisible(lapply(c("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2"), function(name) {
  aten_alias(paste0("arc", name), paste0("a", name))
}))

aten_rule(c("alias", "lift_fresh", "positive"), function(input) input)

aten_rule(c("to", "_to_copy"), function(input, dtype = NULL, other = NULL, copy = FALSE) {
  cast <- cast_to(.import, input, result_dtype(.import))
  if (identical(cast, input) && (copy || .import$node$name == "_to_copy")) {
    step_op(.import, "clone", input = input)
  } else {
    cast
  }
})

# A floating value stays a tensor, so that it keeps all its digits.
aten_rule(c("item", "_local_scalar_dense"), function(input) {
  if (is_inexact_dtype(form_of(.import, input)$dtype)) {
    step_op(.import, "reshape", input = step_op(.import, "detach", input = input), shape = list())
  } else {
    step_op(.import, "item", input = input)
  }
})

aten_rule(c("zeros", "ones", "full", "empty"), function(...) {
  dtype <- result_dtype(.import)
  name <- sub("empty", "zeros", .import$node$name)
  made <- if (is_inexact_dtype(dtype)) {
    result_op(.import, paste0("new_", name), input = like_dtype(.import, dtype), ...)
  } else {
    result_op(.import, name, ...)
  }
  if (name == "zeros") {
    .import$zeros[[made]] <- .import$node$scope$call
  }
  made
})

# A convolution with a `padding_mode` pads its input first.
aten_rule("pad", function(input, pad, mode = "constant", value = NULL) {
  padded <- result_op(.import, "pad", input = input, pad = pad, mode = mode, value = value)
  scope <- .import$node$scope
  is_even <- is.numeric(pad) && identical(pad[c(TRUE, FALSE)], pad[c(FALSE, TRUE)])
  if (scope$is_torch && scope$class == paste0("Conv", length(pad) / 2, "d") && mode != "constant" && is_even) {
    .import$paddings[[padded]] <- list(
      input = input,
      padding = rev(pad[c(TRUE, FALSE)]),
      mode = mode,
      call = scope$call
    )
  }
  padded
})

aten_rule(c("rand", "randn"), function(size, dtype = NULL) {
  blank <- result_op(.import, "new_zeros", input = like_dtype(.import, result_dtype(.import)), size = size)
  step_op(.import, paste0(.import$node$name, "_like"), input = blank)
})

aten_rule("numpy_T", function(input) add_node(.import, "call_function", "$", list(input, "T")))
aten_rule("mT", function(input) step_op(.import, "transpose", input = input, dim0 = -2L, dim1 = -1L))

rank_of <- function(import, x) form_of(import, x)$rank %||% abort("format", "it has no shape for one of its tensors.")

add_subscripts <- function(import, input, index, value = NULL) {
  style <- list(drop = TRUE, one_based = FALSE, inclusive_stop = FALSE, strict_bounds = FALSE)
  arguments <- c(list(x = input, index = c(index, list(rest = NULL)), value = value), style)
  call <- subscript_call(if (is.null(value)) "[" else "[<-", arguments)
  node <- add_node(import, call$op, call$target, call$arguments)
  if (!identical(names(index)[1], "all") || !is.null(value)) {
    import$batch_holders[[node]] <- TRUE
  }
  node
}

sliced <- function(import, input, dim, start, end, step) {
  # The largest int64 stands for no end.
  bound <- function(x) if (is_tensor(x)) as.integer(x$sign()) * .Machine$integer.max else x
  start <- bound(start) %||% 0L
  end <- if (!identical(bound(end), .Machine$integer.max)) bound(end)
  if (identical(start, 0L) && is.null(end) && identical(step, 1L)) {
    return(input)
  }
  whole_dims <- rep(list(all = NULL), dim %% min(rank_of(import, input), 64))
  add_subscripts(import, input, c(whole_dims, list(range = list(start, end, if (!identical(step, 1L)) bound(step)))))
}

tensor_subscripts <- function(indices) stats::setNames(indices, ifelse(vapply(indices, is.null, NA), "all", "tensor"))

aten_rule("slice", function(input, dim = 0L, start = NULL, end = NULL, step = 1L) {
  sliced(.import, input, dim, start, end, step)
})

aten_rule(c("index", "_unsafe_index"), function(input, indices) {
  add_subscripts(.import, input, tensor_subscripts(indices))
})

# A copy that can be written to, even if the input repeats its elements.
writable_copy <- function(import, input) {
  step_op(import, "contiguous", input = step_op(import, "clone", input = input))
}

aten_rule(c("index_put", "index_put_"), function(input, indices, values, accumulate = FALSE) {
  if (accumulate) {
    lack("`accumulate`")
  }
  target <- if (.import$node$name == "index_put") writable_copy(.import, input) else input
  add_subscripts(.import, target, tensor_subscripts(indices), values)
})

aten_rule("slice_scatter", function(input, src, dim = 0L, start = NULL, end = NULL, step = 1L) {
  result <- writable_copy(.import, input)
  .import$forms[[result]] <- form_of(.import, input)
  step_op(.import, "copy_", input = sliced(.import, result, dim, start, end, step), src = src)
  result
})

aten_rule("select_scatter", function(input, src, dim, index) {
  result <- writable_copy(.import, input)
  step_op(.import, "copy_", input = step_op(.import, "select", input = result, dim = dim, index = index), src = src)
  result
})

aten_rule("copy", function(input, src) {
  step_op(.import, "copy_", input = step_op(.import, "zeros_like", input = input), src = src)
})
aten_rule("fill", function(input, value) {
  step_op(.import, "fill_", input = step_op(.import, "zeros_like", input = input), value = value)
})

aten_rule("im2col", function(...) {
  op <- declaration("nn.functional.unfold")
  add_call(.import, op, matched_arguments(op, list(...)))
})

aten_rule("embedding", function(weight, indices, padding_idx = -1L, scale_grad_by_freq = FALSE, sparse = FALSE) {
  result_op(
    .import,
    "embedding",
    input = indices,
    weight = weight,
    padding_idx = if (!identical(padding_idx, -1L)) padding_idx,
    scale_grad_by_freq = scale_grad_by_freq
  )
})

aten_rule(c("feature_dropout", "feature_dropout_"), function(input, p, train) {
  dims <- max(1, min(rank_of(.import, input) - 2, 3))
  if (rank_of(.import, input) != dims + 2) {
    lack("this number of dims")
  }
  result_op(
    .import,
    paste0("dropout", dims, "d", sub("feature_dropout", "", .import$node$name)),
    input = input,
    p = p,
    train = train
  )
})

aten_rule("native_dropout", function(input, p, train = NULL) {
  list(result_op(.import, "dropout", input = input, p = p, train = train %||% TRUE))
})

aten_rule(c("hardtanh", "hardtanh_"), function(input, min_val = -1, max_val = 1) {
  if (.import$node$scope$class == "ReLU6" && identical(as.numeric(c(min_val, max_val)), c(0, 6))) {
    return(result_op(.import, sub("hardtanh", "relu6", .import$node$name), input = input))
  }
  result_op(.import, .import$node$name, input = input, min_val = min_val, max_val = max_val)
})

# The threshold of 20 is only where float32 cannot tell the function from its input, and ours follows the dtype.
aten_rule("softplus", function(input, beta = 1, threshold = 20) {
  result_op(.import, "softplus", input = input, beta = beta, threshold = if (!isTRUE(threshold == 20)) threshold)
})

aten_rule(c("elu", "elu_"), function(input, alpha = 1, scale = 1, input_scale = 1) {
  if (isTRUE(scale == 1 && input_scale == 1)) {
    return(result_op(.import, .import$node$name, input = input, alpha = alpha))
  }
  if (.import$node$name == "elu_" || !isTRUE(input_scale == 1)) {
    lack("a scale")
  }
  step_op(.import, "mul", input = step_op(.import, "elu", input = input, alpha = alpha), other = scale)
})

aten_rule("rms_norm", function(input, normalized_shape, weight = NULL, eps = NULL) {
  squares <- step_op(.import, "square", input = input)
  mean <- step_op(.import, "mean", input = squares, dim = -rev(seq_along(normalized_shape)), keepdim = TRUE)
  eps <- eps %||% as.numeric(torch$finfo(at_least_float32(result_dtype(.import)))$eps)
  scale <- step_op(.import, "rsqrt", input = step_op(.import, "add", input = mean, other = eps))
  scaled <- step_op(.import, "mul", input = input, other = scale)
  if (is.null(weight)) scaled else step_op(.import, "mul", input = scaled, other = weight)
})

aten_rule("_weight_norm", function(v, g, dim = 0L) {
  others <- setdiff(seq_len(rank_of(.import, v)) - 1L, dim)
  norms <- if (length(others) == 0) {
    step_op(.import, "abs", input = v)
  } else {
    step_op(.import, "linalg_vector_norm", x = v, dim = others, keepdim = TRUE)
  }
  step_op(.import, "mul", input = v, other = step_op(.import, "div", input = g, other = norms))
})

aten_rule("baddbmm", function(input, batch1, batch2, beta = 1L, alpha = 1L) {
  times <- function(x, factor) if (isTRUE(factor == 1)) x else step_op(.import, "mul", input = x, other = factor)
  product <- times(step_op(.import, "bmm", input = batch1, mat2 = batch2), alpha)
  if (isTRUE(beta == 0)) product else step_op(.import, "add", input = product, other = times(input, beta))
})

aten_rule("celu", function(input, alpha = 1) {
  unit <- step_op(.import, "elu", input = step_op(.import, "div", input = input, other = alpha))
  step_op(.import, "mul", input = unit, other = alpha)
})

aten_rule("threshold", function(input, threshold, value) {
  step_op(
    .import,
    "masked_fill",
    input = input,
    mask = step_op(.import, "le", input = input, other = threshold),
    value = value
  )
})

aten_rule("hardshrink", function(input, lambd = 0.5) {
  is_small <- step_op(.import, "le", input = step_op(.import, "abs", input = input), other = lambd)
  step_op(.import, "masked_fill", input = input, mask = is_small, value = 0)
})

aten_rule("softshrink", function(input, lambd = 0.5) {
  step_op(.import, "sub", input = input, other = step_op(.import, "clamp", input = input, min = -lambd, max = lambd))
})

aten_rule("channel_shuffle", function(input, groups) {
  grouped <- step_op(.import, "unflatten", input = input, dim = 1L, sizes = list(groups, -1L))
  turned <- step_op(.import, "transpose", input = grouped, dim0 = 1L, dim1 = 2L)
  step_op(.import, "flatten", input = turned, start_dim = 1L, end_dim = 2L)
})

aten_rule("pairwise_distance", function(x1, x2, p = 2, eps = 1e-6, keepdim = FALSE) {
  gap <- step_op(.import, "add", input = step_op(.import, "sub", input = x1, other = x2), other = eps)
  step_op(.import, "linalg_vector_norm", x = gap, ord = p, dim = -1L, keepdim = keepdim)
})

aten_rule("bilinear", function(input1, input2, weight, bias = NULL) {
  product <- step_op(.import, "einsum", equation = "...i,oij,...j->...o", operands = list(input1, weight, input2))
  if (is.null(bias)) product else step_op(.import, "add", input = product, other = bias)
})

aten_rule("tensordot", function(input, other, dims_self, dims_other) {
  result_op(.import, "tensordot", a = input, b = other, dims = list(dims_self, dims_other))
})

aten_rule(c("var_mean", "std_mean"), function(input, dim = NULL, keepdim = FALSE, ...) {
  list(
    step_op(.import, substring(.import$node$name, 1, 3), input = input, dim = dim, keepdim = keepdim, ...),
    step_op(.import, "mean", input = input, dim = dim, keepdim = keepdim)
  )
})

resizing_rule <- function(name, mode, antialias = FALSE) {
  force(mode)
  force(antialias)
  aten_rule(name, function(input, output_size = NULL, align_corners = NULL, scale_factors = NULL) {
    options <- list(size = output_size, scale_factor = scale_factors, mode = mode, align_corners = align_corners)
    call_op(.import, "interpolate", c(list(input = input), options, if (antialias) list(antialias = TRUE)))
  })
}
invisible(Map(
  resizing_rule,
  c(
    paste0("upsample_", c(paste0("nearest", 1:3), "linear1", "bilinear2", "trilinear3", "bicubic2"), "d"),
    paste0("_upsample_", c(paste0("nearest_exact", 1:3, "d"), "bilinear2d_aa", "bicubic2d_aa"))
  ),
  c(rep("nearest", 3), "linear", "bilinear", "trilinear", "bicubic", rep("nearest-exact", 3), "bilinear", "bicubic"),
  rep(c(FALSE, TRUE), c(10, 2))
))

# What run_decompositions() makes of layers. A Linear becomes a product with its transposed weight.

aten_rule(c("permute", "t"), function(input, dims = NULL) {
  result <- result_op(.import, .import$node$name, input = input, dims = dims)
  if (is_held(input) && rank_of(.import, input) == 2 && identical(dims %||% 1:0, 1:0)) {
    .import$transposes[[result]] <- input
  }
  result
})

transposed_weight <- function(import, x) if (is_reference(x)) import$transposes[[x]]

aten_rule("mm", function(input, mat2) {
  weight <- transposed_weight(.import, mat2)
  if (is.null(weight)) {
    result_op(.import, "mm", input = input, mat2 = mat2)
  } else {
    result_op(.import, "linear", input = input, weight = weight)
  }
})

aten_rule("addmm", function(input, mat1, mat2, ...) {
  weight <- transposed_weight(.import, mat2)
  if (is.null(weight) || ...length() > 0 || !is_held(input) || rank_of(.import, input) != 1) {
    return(result_op(.import, "addmm", input = input, mat1 = mat1, mat2 = mat2, ...))
  }
  result_op(.import, "linear", input = mat1, weight = weight, bias = input)
})

aten_rule("convolution", function(input, weight, transposed, output_padding, ...) {
  name <- paste0(if (transposed) "conv_transpose" else "conv", rank_of(.import, weight) - 2, "d")
  result_op(.import, name, input = input, weight = weight, output_padding = if (transposed) output_padding, ...)
})

aten_rule("_native_batch_norm_legit_no_training", function(...) {
  list(result_op(.import, "batch_norm", ..., training = FALSE))
})
aten_rule("_native_batch_norm_legit", function(running_mean = NULL, running_var = NULL, ...) {
  list(result_op(.import, "batch_norm", running_mean = running_mean, running_var = running_var, ...))
})
aten_rule("native_layer_norm", function(...) list(result_op(.import, "layer_norm", ...)))
aten_rule("native_group_norm", function(input, weight, bias, group, eps, ...) {
  list(result_op(.import, "group_norm", input = input, num_groups = group, weight = weight, bias = bias, eps = eps))
})

# In training, a BatchNorm counts its batches. Our layer does that itself.
aten_rule("add_", function(input, ...) {
  scope <- .import$node$scope
  is_count <- scope$is_torch && identical(input, new_held(paste0(scope$path, ".num_batches_tracked")))
  if (is_count && startsWith(scope$class, "BatchNorm")) input else result_op(.import, "add_", input = input, ...)
})

# A `with` block is a graph inside the graph. Its arguments have no names.

inlined <- function(import, arguments, modes) {
  if (!inherits(arguments[[1]], "quadtorch_subgraph")) {
    abort("format", "it has something else where a graph should be.")
  }
  outer <- import$modes
  on.exit(import$modes <- outer)
  import$modes <- modes
  import_graph(import, arguments[[1]][[1]], unname(arguments[-1]))
}

aten_rule("higher_order.wrap_with_set_grad_enabled", function(...) {
  inlined(.import, list(...)[-1], if (isFALSE(..1)) list(no_grad = TRUE) else list())
})

aten_rule("higher_order.wrap_with_autocast", function(...) {
  if (!isFALSE(..3)) {
    lack("autocast enabled")
  }
  inlined(.import, list(...)[-(1:4)], .import$modes)
})

# Arithmetic on sizes, which are plain R numbers when the graph runs.
size_functions <- c(
  stats::setNames(
    c("+", "-", "*", "/", "%/%", "%%", "^", "-", "+", "==", "!=", "<", "<=", ">", ">=", "&", "|"),
    paste0(
      "_operator.",
      c(
        "add",
        "sub",
        "mul",
        "truediv",
        "floordiv",
        "mod",
        "pow",
        "neg",
        "pos",
        "eq",
        "ne",
        "lt",
        "le",
        "gt",
        "ge",
        "and_",
        "or_"
      )
    )
  ),
  torch.sym_max = "max",
  torch.sym_min = "min",
  torch.sym_not = "!",
  torch.sym_ite = "ifelse",
  torch.sym_float = "as.double",
  torch.sym_int = "as.integer",
  math.trunc = "as.integer",
  torch._sym_sqrt = "sqrt",
  torch.sym_sqrt = "sqrt"
)

aten_rule(names(size_functions), function(...) {
  add_node(.import, "call_function", size_functions[[.import$node$name]], unname(list(...)))
})
