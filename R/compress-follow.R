# How each kind of node passes on the layouts of compress-channels.R. A rule gives the layout of the result, a list of
# them, or list() if the result has no channels. NULL says that it cannot follow them, and then they are all kept.
#
# A rule gets a `node`: the record, with the `layouts` and `shapes` of its operands, its own `shape`, and the `reason`
# to give for channels that it keeps.

# Follows the nodes in order, with the shapes that they have on the example.
follow_graph <- function(flow, model) {
  graph <- graph_of(model)
  records <- records_of(graph)
  describe <- function(x) {
    if (is_tensor(x)) {
      as_shape(dim(x))
    } else if (is.list(x)) {
      lapply(x, describe)
    } else {
      x
    }
  }
  example <- make_copy(unname(graph$example))
  # The example's values, with shapes in place of tensors.
  flow$values <- list2env(evaluating(model, run_graph(model, example, names(records), describe)), parent = topenv())
  list2env(list(batch_size = dim(example[[1]])[1], self = model), flow$values)
  flow$steps <- as_table(program_of(graph)$steps[nzchar(names(program_of(graph)$steps))])
  flow$graph <- graph
  layouts <- as_table()
  for (node in records) {
    operands <- as.character(inputs_of(node))
    node$shapes <- Filter(function(x) is_shape(x) || is.list(x), mget(operands, flow$values))
    node$layouts <- lapply(mget(names(node$shapes), layouts), function(layout) if (length(layout) > 0) layout)
    node$shape <- flow$values[[node$name]]
    node$layer <- if (node$op == "call_module") model$get_submodule(node$target)
    what <- if (!is.null(node$layer)) paste0(" (", class_name(node$layer), ")")
    node$reason <- paste0("its channels cannot be followed through `", node$name, "`", what)
    result <- follow_node(flow, node) %||% hold(flow, ids_in(node$layouts), node$reason)
    lapply(tensors_in(result), pin, flow = flow, dims = NULL, reason = node$reason)
    layouts[[node$name]] <- result
  }
}

as_shape <- function(sizes) structure(as.numeric(sizes), class = "quadtorch_shape")
is_shape <- function(x) inherits(x, "quadtorch_shape")

# Rules read this as an ordinary vector.
shape_in <- function(node, i = 1) unclass(node$shapes[[i]])

follow_node <- function(flow, node) {
  if (node$op == "output") {
    return(hold(flow, ids_in(node$layouts), "its channels are the model's output"))
  }
  role <- if (!is.null(node$layer)) layer_role(node$layer)
  if (!is.null(role)) {
    return(through_weights(flow, node, role))
  }
  if (length(tensors_in(node$layouts)) == 0 || 0 %in% unlist(node$shapes)) {
    return(NULL)
  }
  name <- op_of(node)
  rule <- channel_rules[[name]] %||% channel_rules[[sub("_$", "", name)]]
  for (trait in c("per_element", "reshapes", "over_dims", "per_plane")) {
    rule <- rule %||% if (has_trait(name, trait)) channel_rules[[trait]]
  }
  if (!is.null(rule)) rule(flow, node)
}

# The op that a node runs, or else the class of its layer.
op_of <- function(node) {
  if (!is.null(node$layer)) {
    return(module_kind(node$layer)$applies %||% sub(".*(Dropout|Pad)([1-3]d)?$", "\\1", class_name(node$layer)))
  }
  if (is.character(node$target)) sub("^torch[$]", "", node$target) else "custom"
}

# The value on the example of the op's argument, or of the layer's setting.
argument_of <- function(flow, node, name) {
  if (!is.null(node$layer)) {
    return(held_member(node$layer, name))
  }
  formals <- declaration(op_of(node))$formals
  position <- match(name, names(formals))
  given <- if (position %in% seq_along(node$args)) node$args[[position]] else node$kwargs[[name]] %||% formals[[name]]
  unlist(map_leaves(given, function(x) eval(if (is_reference(x)) as.name(x) else x, flow$values)))
}

# Counted from 1. No dims stand for all.
dims_of <- function(flow, node) {
  rank <- length(shape_in(node))
  dims <- argument_of(flow, node, "dim")
  if (length(dims) == 0) seq_len(rank) else dims %% rank + 1
}

last_of <- function(layout, count) utils::tail(seq_len(layout$ndim), count)

# Layers with weights for their channels.

# An "affine" layer is refitted, and so is the last map of "attention". The others only lose channels.
layer_role <- function(layer) {
  if (is_affine(layer) || is_transposed(layer)) {
    if (group_count(layer) > 1 && layer$groups == layer$in_channels) "depthwise" else "affine"
  } else if (is_attention(layer)) {
    "attention"
  } else if (mixes_channels(layer)) {
    "norm"
  } else if (is_one_of(layer, c(outer(c("Batch", "Instance"), paste0("Norm", 1:3, "d"), paste0), "PReLU"))) {
    "each"
  }
}

# Records the channels that a layer takes. A shared layer takes the same ones at every call.
take_channels <- function(flow, path, ids) {
  if (is.null(flow$inputs[[path]])) flow$inputs[[path]] <- ids else join_channels(flow, flow$inputs[[path]], ids)
}

output_channels <- function(flow, path, count) {
  flow$outputs[[path]] <- flow$outputs[[path]] %||% new_channels(flow, count)
}

add_blocks <- function(flow, ids, count, whole) {
  if (count > 1) append_elements(flow, "blocks", list(list(ids = matrix(ids, ncol = count), whole = whole)))
}

through_weights <- function(flow, node, role) {
  path <- node$target
  layer <- node$layer
  if (is.null(flow$roles[[path]])) {
    flow$roles[[path]] <- role
    append_elements(flow, "takers", path)
  }
  append_elements(flow$calls, path, node$name)
  if (role == "attention") {
    return(through_attention_layer(flow, node))
  }
  rank <- length(node$shape)
  axis <- channel_axis(layer, rank)
  layout <- node$layouts[[1]]
  ids <- numeric(shape_in(node)[axis])
  # A norm within each head leaves the heads free to go.
  per_head <- role == "norm" && !is.null(layout) && axis == rank && sum(dim(layout) > 1) > 1
  if (per_head || identical(held_member(layer, "num_parameters"), 1L)) {
    take_channels(flow, path, 0)
    return(if (per_head) pin(flow, layout, axis, node$reason) else layout)
  }
  if (length(layout) > 1 && dim(layout)[axis] == 1) {
    hold(flow, ids_in(layout), paste0("`", path, "` works along another dim"))
  } else if (!is.null(layout)) {
    ids[] <- ids_in(joined_along(flow, layout, seq_len(rank)[-axis]))
  }
  take_channels(flow, path, ids)
  if (role %in% c("norm", "each")) {
    add_blocks(flow, ids, held_member(layer, "num_groups") %||% 1, TRUE)
    return(if (any(ids > 0)) compact(layout_along(ids, axis, rank)) else list())
  }
  made <- output_channels(flow, path, unclass(node$shape)[axis])
  if (role == "depthwise") {
    join_channels(flow, made, rep(ids, each = length(made) / length(ids)))
  } else {
    lapply(list(ids, made), add_blocks, flow = flow, count = group_count(layer), whole = FALSE)
  }
  layout_along(made, axis, rank)
}

# Its channels are its heads, which its last map takes.
through_attention_layer <- function(flow, node) {
  layer <- node$layer
  heads <- output_channels(flow, node$target, layer$num_heads)
  take_channels(flow, node$target, rep(heads, each = layer$head_dim))
  hold(flow, ids_in(node$layouts), paste0("`", node$target, "` (MultiheadAttention) keeps its width"))
  given <- map_references(c(node$args, node$kwargs), function(name) flow$values[[name]])
  mask <- match.call(attend, as.call(c(quote(attend), list(NULL), given)))$attn_mask
  if (length(mask) == 3) {
    hold(flow, heads, "its `attn_mask` has a matrix for each head")
  }
  for (user in records_of(flow$graph)[users_of(flow$graph, node$name)]) {
    takes_output <- identical(user$target, "[[") && user$args[[2]] == 1
    if (!takes_output && !is.null(node$shape[[2]])) hold(flow, heads, "its attention weights are used")
  }
  list()
}

# Ops that compute.

# Operands are matched from their last dims. Their channels are joined, and cannot go where any other operand has a
# size of its own. One channel that is spread over many is such an operand.
broadcast_layouts <- function(flow, layouts, shapes, rank) {
  padded <- function(sizes) c(rep(1, rank - length(sizes)), sizes)
  several <- vapply(layouts, function(layout) length(layout) > 1, NA)
  if (any(several)) {
    flow$broadcast <- c(flow$broadcast, ids_in(layouts[!several]))
    layouts[!several] <- list(NULL)
  }
  known <- lapply(tensors_in(layouts), function(layout) layout$reshape(padded(dim(layout))))
  sizes <- do.call(pmax, lapply(known, dim))
  result <- known[[1]]$expand(sizes)
  for (other in known[-1]) {
    join_channels(flow, ids_in(result), ids_in(other$expand(sizes)))
  }
  for (shape in shapes[vapply(layouts, is.null, NA)]) {
    pin(flow, known[[1]], which(padded(unclass(shape)) > 1), meets_fixed_channels)
  }
  known[[1]]
}

through_elementwise <- function(flow, node) {
  is_vector <- function(x) is.atomic(x) && length(x) > 1 || is.call(x) && length(eval(x, flow$values)) > 1
  numbers <- mget(setdiff(inputs_of(node), names(node$shapes)), flow$values)
  if (!is_shape(node$shape) || any(vapply(c(node$args, node$kwargs, numbers), is_vector, NA))) {
    return(NULL)
  }
  # A cast takes only the dtype of its other tensor.
  used <- if (has_trait(op_of(node), "keeps_dtypes_apart") && op_of(node) != "expand_as") 1 else seq_along(node$layouts)
  if (length(tensors_in(node$layouts[used])) == 0) {
    return(list())
  }
  broadcast_layouts(flow, node$layouts[used], node$shapes[used], length(node$shape))
}

through_reduction <- function(flow, node) {
  dims <- dims_of(flow, node)
  result <- first_along(pin(flow, node$layouts[[1]], dims, node$reason), dims)
  if (length(node$shape) < result$ndim) result$reshape(dim(result)[-dims]) else result
}

# For an op that works along some dims, and treats all the others alike.
along <- function(dims_in) {
  function(flow, node) {
    if (is_shape(node$shape) && length(node$shapes) == 1) {
      dims <- dims_in(flow, node, node$layouts[[1]])
      first_along(pin(flow, node$layouts[[1]], dims, node$reason), dims)
    }
  }
}

# A plane has as many dims as the name of the op says, or else all those after the channels.
plane_dims <- function(flow, node, layout) {
  last_of(layout, match(TRUE, endsWith(op_of(node), paste0(1:3, "d")), layout$ndim - 2))
}

padded_dims <- function(flow, node, layout) {
  last_of(layout, length(argument_of(flow, node, if (is.null(node$layer)) "pad" else "padding")) / 2)
}

# The gate and what it scales are the two halves.
through_glu <- function(flow, node) {
  halves <- node$layouts[[1]]$expand(shape_in(node))$chunk(2, dims_of(flow, node) - 1)
  broadcast_layouts(flow, lapply(halves, compact), list(node$shape, node$shape), length(node$shape))
}

# Batches of matrices, such as those of the heads of attention, can only lose whole matrices.
through_matrices <- function(flow, node) {
  rank <- length(node$shape)
  if (rank < 3 || any(lengths(node$shapes) < 2)) {
    return(NULL)
  }
  layouts <- lapply(node$layouts, function(layout) {
    if (!is.null(layout)) joined_along(flow, layout, last_of(layout, 2))
  })
  hold(flow, ids_in(layouts[vapply(layouts, length, 1) == 1]), node$reason)
  shapes <- lapply(node$shapes, function(shape) c(utils::head(unclass(shape), -2), 1, 1))
  if (isTRUE(argument_of(flow, node, "enable_gqa"))) {
    heads <- unclass(node$shape)[rank - 2]
    layouts <- lapply(layouts, function(layout) {
      if (length(layout) > 1 && dim(layout)[layout$ndim - 2] > 1) {
        layout$repeat_interleave(heads / layout$size(-3), dim = -3)
      } else {
        layout
      }
    })
  }
  broadcast_layouts(flow, layouts, shapes, rank)
}

# Likewise, where the batches are the letters that every operand and the result have.
through_einsum <- function(flow, node) {
  words <- strsplit(strsplit(gsub(" ", "", node$args[[1]]), ",|->")[[1]], "")
  operands <- vapply(node$args[-1], function(x) if (is_reference(x)) unclass(x) else "", "")
  result <- words[[length(words)]]
  is_plain <- length(words) == length(operands) + 1 && all(nzchar(operands)) && !"." %in% unlist(words)
  shared <- Reduce(intersect, words, result)
  if (!is_plain || length(shared) == 0 || any(vapply(words, anyDuplicated, 1) > 0)) {
    return(NULL)
  }
  sizes_in_result <- function(sizes, word) {
    replace(rep(1, length(result)), match(shared, result), sizes[match(shared, word)])
  }
  layouts <- Map(node$layouts[operands], words[-length(words)], f = function(layout, word) {
    if (!is.null(layout)) {
      joined <- joined_along(flow, layout, which(!word %in% shared))
      joined$permute(order(match(word, result)) - 1)$reshape(sizes_in_result(dim(joined), word))
    }
  })
  hold(flow, ids_in(layouts[vapply(layouts, length, 1) == 1]), node$reason)
  shapes <- Map(sizes_in_result, lapply(node$shapes[operands], unclass), words[-length(words)])
  broadcast_layouts(flow, layouts, shapes, length(result))
}

# Ops that only move elements.

# Runs the node itself on ids, or on these other `layouts`.
run_on_ids <- function(flow, node, layouts = node$layouts) {
  operands <- Map(layouts, node$shapes, f = function(layout, shape) {
    (layout %||% layout_of(0, rep(1, length(shape))))$expand(unclass(shape))
  })
  map_leaves(eval(flow$steps[[node$name]], list2env(operands, parent = flow$values)), compact)
}

# Notes that the node states sizes along these dims of a layout. `how` is the function that will correct them.
add_sized <- function(flow, node, how, layout, dims, ...) {
  append_elements(flow, "sized", list(list(name = node$name, how = how, layout = layout, dims = dims, ...)))
}

through_reshape <- function(flow, node) {
  if (length(node$shapes) > 1 || !is_shape(node$shape)) {
    return(NULL)
  }
  rank <- length(node$shape)
  name <- op_of(node)
  layout <- node$layouts[[1]]
  result <- if (name == "expand") {
    run_on_ids(flow, node)
  } else {
    compact(layout$expand(shape_in(node))$reshape(unclass(node$shape)))
  }
  if (name %in% sized_views) {
    if (length(node$args) != rank + 1) {
      return(NULL)
    }
    add_sized(flow, node, resize_view, result, seq_len(rank))
  } else if (tolower(name) == "unflatten") {
    dims <- dims_of(flow, node) + 0:(rank - layout$ndim)
    is_fixed <- !is.null(node$layer) || is.numeric(node$args[[3]])
    if (is_fixed) add_sized(flow, node, resize_unflatten, result, dims) else pin(flow, result, dims, node$reason)
  }
  result
}

# Each piece is a run of the places along one dim, counted from 1.
add_pieces <- function(flow, node, how, axis, pieces, ...) {
  add_sized(flow, node, how, node$layouts[[1]], axis, pieces = pieces, ...)
}

through_split <- function(flow, node) {
  axis <- dims_of(flow, node)
  sizes <- vapply(node$shape, function(shape) unclass(shape)[axis], 1)
  add_pieces(flow, node, resize_split, axis, Map(function(end, size) end - size + seq_len(size), cumsum(sizes), sizes))
  run_on_ids(flow, node)
}

through_narrow <- function(flow, node) {
  axis <- dims_of(flow, node)
  start <- argument_of(flow, node, "start") %% shape_in(node)[axis]
  add_pieces(flow, node, resize_narrow, axis, list(start + seq_len(unclass(node$shape)[axis])))
  run_on_ids(flow, node)
}

through_subscripts <- function(flow, node) {
  kinds <- vapply(node$args[-1], function(subscript) names(subscript)[1], "")
  if (length(node$shapes) > 1 || !all(kinds %in% c("all", "rest", "new", "range", "numbers"))) {
    return(NULL)
  }
  layout <- node$layouts[[1]]
  takes_dim <- !kinds %in% c("rest", "new")
  axes <- cumsum(takes_dim + (kinds == "rest") * (layout$ndim - sum(takes_dim)))
  for (i in which(takes_dim & kinds != "all")) {
    numbered <- layout_along(seq_len(shape_in(node)[axes[i]]), axes[i], layout$ndim)
    places <- ids_in(run_on_ids(flow, node, replace(node$layouts, 1, list(numbered))))
    if (length(places) > 1 && all(diff(places) == 1) && is.null(node$kwargs$options)) {
      add_pieces(flow, node, resize_subscript, axes[i], list(places), position = i + 1)
    } else {
      pin(flow, layout, axes[i], node$reason)
    }
  }
  run_on_ids(flow, node)
}

through_selection <- function(flow, node) {
  pin(flow, node$layouts[[1]], dims_of(flow, node), node$reason)
  run_on_ids(flow, node)
}

through_repeats <- function(flow, node) {
  is_even <- length(node$shapes) == 1 && length(argument_of(flow, node, "repeats")) == 1
  if (is_even && is.null(node$kwargs$output_size)) run_on_ids(flow, node)
}

through_joining <- function(flow, node) {
  if (all(vapply(node$args[[1]], is_reference, NA))) run_on_ids(flow, node)
}

through_size <- function(flow, node) {
  pin(flow, node$layouts[[1]], dims_of(flow, node), paste0("`", node$name, "` reads how many channels it has"))
  list()
}

# By op, by class of layer, or by trait.
channel_rules <- local({
  same_rule <- function(names, rule) stats::setNames(rep(list(rule), length(names)), names)
  softmaxes <- outer(c("", "nn$functional$"), c("softmax", "log_softmax"), paste0)
  c(
    same_rule(c("per_element", "Identity", "Dropout", "expand_as"), through_elementwise),
    same_rule(c("reshapes", "unsqueeze", "unflatten", "expand", "Flatten", "Unflatten"), through_reshape),
    same_rule(c("permute", "transpose", "movedim", "t"), run_on_ids),
    same_rule(c("cat", "stack"), through_joining),
    same_rule(c("split", "chunk"), through_split),
    same_rule(c("select", "unbind"), through_selection),
    same_rule(c("matmul", "bmm", "nn$functional$scaled_dot_product_attention"), through_matrices),
    same_rule(softmaxes, along(function(flow, node, layout) dims_of(flow, node))),
    same_rule(c("nn$functional$pad", "Pad"), along(padded_dims)),
    list(
      over_dims = through_reduction,
      per_plane = along(plane_dims),
      einsum = through_einsum,
      narrow = through_narrow,
      repeat_interleave = through_repeats,
      size = through_size,
      `nn$functional$glu` = through_glu,
      `[` = through_subscripts,
      `[[` = function(flow, node) if (is.list(node$layouts[[1]])) node$layouts[[1]][[node$args[[2]]]],
      `$` = function(flow, node) if (node$args[[2]] %in% c("T", "mT")) run_on_ids(flow, node)
    )
  )
})
