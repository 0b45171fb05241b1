# The layers of an imported module. The file says which of PyTorch's modules each call came from, and a call that one
# of our layers would make, on the tensors at that path, becomes that layer.

hold_tensor <- function(import, path, x, kind) {
  import$tensors[[path]] <- x
  import$kinds[[path]] <- kind
  append_elements(import, "paths", path)
  new_held(path)
}

# The names of the tensors that belong to the module at this path itself.
owned_names <- function(import, path) last_part(as.character(import$owned[[paste0(".", path)]]))

is_held_at <- function(import, x, path) {
  is_held(x) && identical(import$tensors[[x]], import$tensors[[path]])
}

# A plan describes a layer: its `class`, the `options` of its constructor, its `tensors` by name and the `inputs` of the
# call. It is made with all `sizes` at 1, which are then set, so that no memory goes to weights that would be replaced.
affine_plan <- function(class, a, sizes, options = list(), inputs = list(a$input)) {
  list(
    class = class,
    sizes = sizes,
    options = options,
    tensors = a[intersect(c("weight", "bias"), names(a))],
    inputs = inputs
  )
}

given_options <- function(a, names) a[intersect(names, names(a))]

convolution_plan <- function(import, name, a, shape) {
  padded <- if (is_reference(a$input)) import$paddings[[a$input]]
  if (!is.null(padded) && identical(padded$call, import$node$scope$call) && all(a$padding == 0)) {
    a[c("input", "padding", "padding_mode")] <- padded[c("input", "padding", "mode")]
  }
  transposed <- grepl("transpose", name)
  groups <- a[["groups"]] %||% 1L
  channels <- c(shape[2] * groups, shape[1])[if (transposed) 2:1 else 1:2]
  if (length(shape) == 2 + as.integer(gsub("[^1-3]", "", name)) && is.numeric(groups) && groups >= 1) {
    affine_plan(
      paste0(if (transposed) "ConvTranspose" else "Conv", length(shape) - 2, "d"),
      a,
      list(in_channels = channels[1], out_channels = channels[2], kernel_size = shape[-(1:2)], groups = groups),
      given_options(a, c("stride", "padding", "dilation", "output_padding", "padding_mode"))
    )
  }
}

statistics_plan <- function(name, a, shape, rank) {
  is_batch <- name == "batch_norm"
  tracks <- !is.null(a$running_mean)
  from_input <- a[[if (is_batch) "training" else "use_input_stats"]]
  dims <- max(rank - 2, 1)
  if (is.null(shape) || dims > 3 || rank < 3 - is_batch || !(tracks || isTRUE(from_input))) {
    return(NULL)
  }
  # PyTorch passes a momentum of 0 for a layer that has none.
  momentum <- if (!isTRUE(a$momentum == 0)) a$momentum
  options <- list(eps = a$eps, momentum = momentum, affine = !is.null(a$weight), track_running_stats = tracks)
  plan <- affine_plan(
    paste0(if (is_batch) "BatchNorm" else "InstanceNorm", dims, "d"),
    a,
    list(num_features = shape[1]),
    options
  )
  plan$tensors <- c(plan$tensors, if (tracks) a[c("running_mean", "running_var")])
  c(plan, list(training = if (tracks) from_input, spare = "num_batches_tracked"))
}

recurrent_plan <- function(import, name, a, shapes) {
  # The zeros that PyTorch's layer starts from are our layer's default too.
  is_default <- function(x) is_reference(x) && identical(import$zeros[[x]], import$node$scope$call)
  starts_at_zero <- import$node$scope$is_torch && all(unlist(map_leaves(list(a$hx), is_default)))
  mode <- toupper(sub("_.*", "", name))
  is_cell <- endsWith(name, "_cell")
  hidden <- shapes[[1]][1] %/% gate_counts[[mode]]
  plan <- list(
    class = paste0(mode, if (is_cell) "Cell"),
    options = if (mode == "RNN") list(nonlinearity = strsplit(name, "_")[[1]][2]),
    sizes = list(input_size = shapes[[1]][2], hidden_size = hidden),
    inputs = c(list(a$input), if (!starts_at_zero) list(a$hx))
  )
  if (is_cell) {
    plan$options$bias <- !is.null(a$b_ih)
    plan$tensors <- Filter(length, list(weight_ih = a$w_ih, weight_hh = a$w_hh, bias_ih = a$b_ih, bias_hh = a$b_hh))
    return(plan)
  }
  projected <- if (mode == "LSTM" && shapes[[2]][2] < hidden) shapes[[2]][2] else 0
  stems <- names(sweep_shapes(mode, 1, 1, a$has_biases, projected))
  directions <- c("", if (a$bidirectional) "_reverse")
  if (length(a$params) != length(stems) * length(directions) * a$num_layers) {
    return(NULL)
  }
  names <- outer(stems, c(t(outer(paste0("_l", seq_len(a$num_layers) - 1L), directions, paste0))), paste0)
  plan$options <- c(plan$options, a[c("num_layers", "bidirectional", "batch_first")], bias = a$has_biases)
  plan$options$dropout <- if (a$num_layers > 1) a$dropout else 0
  if (projected > 0) {
    plan$sizes$proj_size <- projected
    plan$small <- list(hidden_size = 2)
  }
  c(plan, list(tensors = stats::setNames(a$params, names), training = a$train))
}

# For the op of this name, with the arguments `a`.
weighted_plan <- function(import, name, a) {
  shape_of <- function(x) if (is_held(x)) dim(import$tensors[[x]])
  shape <- shape_of(a[["weight"]] %||% a[["running_mean"]])
  rank <- form_of(import, a$input)$rank
  affine <- list(eps = a$eps %||% 1e-5)
  if (grepl("^(lstm|gru|rnn_tanh|rnn_relu)(_cell)?$", name)) {
    shapes <- lapply(a[["params"]] %||% a[c("w_ih", "w_hh")], shape_of)
    return(if (identical(unname(lengths(shapes)[1:2]), c(2L, 2L))) recurrent_plan(import, name, a, shapes))
  }
  if (name == "layer_norm") {
    sizes <- a$normalized_shape
    return(
      if (is.numeric(sizes)) {
        affine_plan("LayerNorm", a, list(normalized_shape = sizes), c(affine, elementwise_affine = !is.null(shape)))
      }
    )
  }
  if (is.null(shape) || is.null(rank)) {
    return(NULL)
  }
  switch(
    sub("[1-3]d$", "", name),
    linear = if (length(shape) == 2) affine_plan("Linear", a, list(in_features = shape[2], out_features = shape[1])),
    conv = ,
    conv_transpose = convolution_plan(import, name, a, shape),
    batch_norm = ,
    instance_norm = statistics_plan(name, a, shape, rank),
    group_norm = affine_plan("GroupNorm", a, list(num_groups = a$num_groups, num_channels = shape[1]), affine),
    prelu = affine_plan("PReLU", a, list(num_parameters = prod(shape))),
    embedding = if (length(shape) == 2) {
      sizes <- c(list(num_embeddings = shape[1], embedding_dim = shape[2]), given_options(a, "padding_idx"))
      plan <- affine_plan("Embedding", a, sizes, a["scale_grad_by_freq"])
      c(plan, list(small = if (!is.null(a$padding_idx)) list(padding_idx = 0)))
    }
  )
}

# A layer with no tensors is named like its op, and its options are the op's parameters.
plain_plan <- function(scope, name, a) {
  stem <- tolower(scope$class)
  is_namesake <- stem == gsub("_", "", name) || stem == "upsample" && name == "interpolate"
  if (!scope$is_torch || !is_namesake || is.null(object_kinds[[scope$class]]$fill)) {
    return(NULL)
  }
  options <- a[!names(a) %in% c("input", "training")]
  if (endsWith(name, "_")) {
    options$inplace <- TRUE
  }
  # ATen repeats a size that was given once.
  for (size in intersect(names(options), c("kernel_size", "stride", "padding", "dilation"))) {
    if (is.numeric(options[[size]]) && all(options[[size]] == options[[size]][1])) options[[size]] <- options[[size]][1]
  }
  if (scope$class == "Flatten") {
    options$start_dim <- options$start_dim %||% 0L
  }
  formals <- formals(object_kinds[[scope$class]]$fill)[-1]
  if (all(names(options) %in% names(formals)) && all(required_names(formals) %in% names(options))) {
    list(class = scope$class, options = options, inputs = list(a$input), training = a[["training"]])
  }
}

# The path at which the module holds exactly the plan's tensors, or NULL. Tied tensors go by one name in the graph, so
# the module that was running is tried before the one that the name points to.
path_for_plan <- function(import, plan) {
  scope <- import$node$scope
  names <- names(plan$tensors)
  named <- if (length(names) > 0 && is_held(plan$tensors[[1]])) parent_path(unclass(plan$tensors[[1]]))
  running <- if (length(names) > 0 || scope$is_torch && scope$class == plan$class) scope$path
  Find(x = c(running, named), f = function(path) {
    nzchar(path) &&
      setequal(setdiff(owned_names(import, path), plan$spare), names[!grepl(".", names, fixed = TRUE)]) &&
      all(unlist(Map(is_held_at, list(import), plan$tensors, joined_path(path, names))))
  })
}

# Adds a call of the planned layer, unless the path already has another.
call_planned <- function(import, plan) {
  path <- if (!is.null(plan) && !holds_symbolic(plan[c("options", "sizes")])) path_for_plan(import, plan)
  if (is.null(path)) {
    return(NULL)
  }
  layer <- c(
    plan[intersect(c("class", "options", "sizes", "small", "training"), names(plan))],
    list(tensors = names(plan$tensors))
  )
  if (!identical(import$layers[[path]] %||% layer, layer)) {
    return(NULL)
  }
  import$layers[[path]] <- layer
  append_elements(import, "layer_paths", path)
  append_elements(import, "flags", plan$training)
  add_node(import, "call_module", path, plan$inputs)
}

call_layer <- function(import, op, arguments) {
  name <- last_part(op$name)
  arguments <- Filter(Negate(is.null), arguments)
  plan <- weighted_plan(import, name, arguments) %||% plain_plan(import$node$scope, name, arguments)
  output <- call_planned(import, plan)
  if (is.null(output) || !plan$class %in% c("LSTM", "GRU", "RNN")) {
    return(output)
  }
  import$moves_batch <- TRUE
  state <- item_of(import, output, 2L)
  c(
    list(item_of(import, output, 1L)),
    if (plan$class == "LSTM") lapply(1:2, item_of, import = import, value = state) else list(state)
  )
}

planned_layer <- function(plan) {
  formals <- names(formals(object_kinds[[plan$class]]$fill))
  small <- utils::modifyList(lapply(plan$sizes[names(plan$sizes) %in% formals], function(size) 1), as.list(plan$small))
  options <- as.list(plan$options)
  if ("bias" %in% formals && is.null(options[["bias"]])) {
    options$bias <- "bias" %in% plan$tensors
  }
  layer <- make_layer(plan$class, NULL, c(small, options))
  do.call(keep, c(list(layer), Map(whole, plan$sizes, name = names(plan$sizes))))
  layer
}

# A module that only holds others, under the name of PyTorch's class.
holder_module <- function(class) {
  is_ours <- !is.null(class) && is_identifier(class) && !is.null(object_kinds[[class]]$fill)
  is_usable <- !is.null(class) &&
    is_identifier(class) &&
    (!is_ours || isTRUE(object_kinds[[class]]$is_container) || startsWith(class, "Transformer"))
  new_user_module(if (is_usable) class else "Module", NULL, list())
}

# A path and those of all the modules above it.
lineage <- function(path) {
  parts <- strsplit(path, ".", fixed = TRUE)[[1]]
  if (length(parts) > pt2_limits$path_parts || !all(nzchar(parts)) || endsWith(path, ".")) {
    abort("format", "\"", strtrim(path, 80), "\" is no path of at most ", pt2_limits$path_parts, " names.")
  }
  as.character(Reduce(joined_path, parts, accumulate = TRUE))
}

# The root, with all layers and tensors in place. `order` has the paths in the order in which PyTorch made them.
module_tree <- function(import, order, training) {
  lapply(import$paths, lineage)
  paths <- unique(unlist(lapply(unique(c(parent_path(import$paths), import$layer_paths)), lineage)))
  if (any(paths %in% import$paths)) {
    abort("format", "\"", intersect(paths, import$paths)[1], "\" names both a tensor and a module.")
  }
  # Names are kept with a dot before them, since the root's is empty.
  modules <- as_table(list(. = new_module("GraphModule", NULL)))
  owner_of <- function(path) modules[[paste0(".", parent_path(path))]]
  depths <- nchar(gsub("[^.]", "", paths))
  for (path in paths[order(depths, match(paths, order))]) {
    plan <- import$layers[[path]]
    # An attention layer comes with its last map.
    made <- held_member(owner_of(path), last_part(path))
    module <- if (is_module(made)) {
      made
    } else if (is.null(plan)) {
      holder_module(import$classes[[path]])
    } else {
      planned_layer(plan)
    }
    set_mode(module, plan$training %||% training)
    register(owner_of(path), last_part(path), module, "module")
    modules[[paste0(".", path)]] <- module
  }
  for (path in import$paths) {
    register(owner_of(path), last_part(path), import$tensors[[path]], import$kinds[[path]])
  }
  for (path in import$layer_paths[vapply(
    import$layer_paths,
    function(path) import$layers[[path]]$class == "MultiheadAttention",
    NA
  )]) {
    width <- modules[[paste0(".", path)]]$embed_dim
    keep(modules[[paste0(".", path)]]$out_proj, in_features = width, out_features = width)
  }
  set_mode(modules$., training)
  modules$.
}
