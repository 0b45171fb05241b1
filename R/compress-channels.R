# Follows channels through a graph. Each output channel of a layer gets a number, and each value carries the `ids` of
# the channels along its `axis`. Channels that must go or stay together, as in a residual sum, are joined. The id 0
# stands for anything that cannot be removed.

per_channel_layers <- c(
  "ReLU",
  "LeakyReLU",
  "ELU",
  "GELU",
  "SiLU",
  "Softplus",
  "Sigmoid",
  "Tanh",
  paste0("Dropout", c("", "1d", "2d", "3d")),
  "Identity"
)
plane_layers <- c(outer(c("Max", "Avg", "AdaptiveMax", "AdaptiveAvg"), paste0("Pool", 1:3, "d"), paste0), "Upsample")

# The lowest id that each of these is joined to. `flow$root` leads there, in steps that this shortens.
roots_of <- function(flow, ids) {
  own <- ids[ids > 0]
  roots <- own
  while (any((above <- flow$root[roots[roots > 0]]) != roots[roots > 0])) {
    roots[roots > 0] <- above
  }
  set_elements(flow, "root", own, roots)
  replace(ids, ids > 0, roots)
}

join_channels <- function(flow, a, b) {
  a <- roots_of(flow, a)
  b <- roots_of(flow, b)
  for (i in which(a != b)) {
    pair <- roots_of(flow, c(a[i], b[i]))
    set_elements(flow, "root", max(pair), min(pair))
  }
  hold(flow, list(list(ids = c(a[b == 0], b[a == 0]))), "its channels meet others that cannot be removed")
}

# Keeps all the channels in these values, for a reason.
hold <- function(flow, layouts, reason) {
  ids <- unlist(lapply(layouts, `[[`, "ids"))
  ids <- ids[ids > 0]
  set_elements(flow, "reason", ids[is.na(flow$reason[ids])], reason)
  NULL
}

# Records the channels that a layer takes. A shared layer takes the same ones at every call.
take_channels <- function(flow, path, layout, axis, size) {
  if (!is.null(layout) && layout$axis != axis) {
    layout <- hold(flow, list(layout), paste0("`", path, "` works along another dim"))
  }
  ids <- layout$ids %||% numeric(size)
  if (is.null(flow$inputs[[path]])) flow$inputs[[path]] <- ids else join_channels(flow, flow$inputs[[path]], ids)
}

through_affine <- function(flow, record, layer, layout, shape) {
  path <- record$target
  weight <- stored(layer, "weight")
  axis <- length(shape) - (weight$ndim - 2)
  take_channels(flow, path, layout, axis, weight$size(1) * (held_member(layer, "groups") %||% 1))
  if (is.null(flow$outputs[[path]])) {
    flow$outputs[[path]] <- length(flow$root) + seq_len(nrow(weight))
    append_elements(flow, "root", flow$outputs[[path]])
    set_elements(flow, "reason", flow$outputs[[path]], NA)
  }
  append_elements(flow$calls, path, record$name)
  list(ids = flow$outputs[[path]], axis = axis)
}

# Operands of the result's size along the axis must agree, and others must broadcast along it.
through_elementwise <- function(flow, layouts, shapes, shape) {
  from_end <- unlist(Map(function(layout, sizes) if (!is.null(layout)) length(sizes) - layout$axis, layouts, shapes))
  axis <- length(shape) - from_end[1]
  full <- vapply(shapes, function(sizes) isTRUE(rev(sizes)[from_end[1] + 1] == shape[axis]), NA)
  if (any(from_end != from_end[1])) {
    return(NULL)
  }
  hold(flow, layouts[!full], "its one channel is broadcast")
  ids <- lapply(layouts[full], function(layout) layout$ids %||% numeric(shape[axis]))
  for (other in ids[-1]) {
    join_channels(flow, ids[[1]], other)
  }
  list(ids = ids[[1]], axis = axis)
}

through_cat <- function(layouts, shapes, dim) {
  axis <- dim %% length(shapes[[1]]) + 1
  if (all(unlist(lapply(layouts, `[[`, "axis")) == axis)) {
    list(ids = unlist(Map(function(layout, sizes) layout$ids %||% numeric(sizes[axis]), layouts, shapes)), axis = axis)
  }
}

# All that follows the batch becomes one dim, so each channel is a run of columns.
through_flatten <- function(flow, record, layout, before, after) {
  if (layout$axis == 2 && length(after) == 2 && after[1] == before[1]) {
    flow$flattens <- c(
      flow$flattens,
      if (record$op != "call_module" && grepl("view|reshape", record$target)) record$name
    )
    list(ids = rep(layout$ids, each = prod(before[-(1:2)])), axis = 2)
  }
}

through_layer <- function(flow, record, layer, layout, before, after) {
  class <- if (is_leaf_module(layer)) class_name(layer) else ""
  if (class %in% paste0("BatchNorm", 1:3, "d")) {
    take_channels(flow, record$target, layout, 2, before[2])
    return(layout)
  }
  if (is.null(layout) || class %in% per_channel_layers) {
    return(layout)
  }
  if (class == "Flatten") {
    through_flatten(flow, record, layout, before, after)
  } else if (class %in% plane_layers) {
    on_planes(class, layout, before, after)
  }
}

# A plane has as many dims as the name of the op or layer says, or else all those after the channels.
on_planes <- function(name, layout, before, after) {
  dims <- match(TRUE, endsWith(name, paste0(1:3, "d")), length(before) - 2)
  if (length(after) == length(before) && layout$axis <= length(before) - dims) layout
}

through_reduction <- function(layout, dims, dropped) {
  if (!layout$axis %in% dims) list(ids = layout$ids, axis = layout$axis - dropped * sum(dims < layout$axis))
}

through_op <- function(flow, record, layouts, shapes, shape) {
  name <- if (is.character(record$target)) sub("^torch[$]", "", record$target) else ""
  dim <- unlist(record$kwargs$dim %||% record$args[-1])
  if (has_trait(name, "per_element")) {
    return(if (all(lengths(c(record$args, record$kwargs)) <= 1)) through_elementwise(flow, layouts, shapes, shape))
  }
  if (name == "cat" && is.numeric(dim)) {
    parts <- vapply(record$args[[1]], function(part) if (is_reference(part)) unclass(part) else "", "")
    return(if (all(nzchar(parts))) through_cat(layouts[parts], shapes[parts], dim))
  }
  if (length(layouts) > 1) {
    return(NULL)
  }
  if (has_trait(name, "over_dims") && is.numeric(dim)) {
    return(through_reduction(layouts[[1]], dim %% length(shapes[[1]]) + 1, length(shape) < length(shapes[[1]])))
  }
  if (has_trait(name, "reshapes")) {
    through_flatten(flow, record, layouts[[1]], shapes[[1]], shape)
  } else if (has_trait(name, "per_plane")) {
    on_planes(name, layouts[[1]], shapes[[1]], shape)
  }
}

follow_record <- function(flow, model, record, layouts, shapes, shape) {
  layer <- if (record$op == "call_module") model$get_submodule(record$target)
  if (!is.null(layer) && is_affine(layer)) {
    return(through_affine(flow, record, layer, layouts[[1]], shape))
  }
  if (record$op == "output") {
    return(hold(flow, layouts, "its channels are the model's output"))
  }
  followed <- if (is.null(shape) || length(layouts) == 0) {
    NULL
  } else if (!is.null(layer)) {
    through_layer(flow, record, layer, layouts[[1]], shapes[[1]], shape)
  } else if (any(lengths(layouts) > 0)) {
    through_op(flow, record, layouts, shapes, shape)
  }
  what <- if (!is.null(layer)) paste0(" (", class_name(layer), ")")
  followed %||% hold(flow, layouts, paste0("its channels cannot be followed through `", record$name, "`", what))
}

# Returns the `layers` that have output channels, in order; tables by layer of the ids of its `inputs` and `outputs`,
# the nodes of its `calls` and the first of the `reasons` to keep its channels; and the nodes that are `flattens`.
channel_flow <- function(model) {
  records <- records_of(graph_of(model))
  outputs <- example_outputs(graph_of(model))
  shape_of <- function(name) unclass(outputs[[name]]$shape)
  flow <- as_table(list(root = numeric(), reason = character()))
  list2env(list(inputs = as_table(), outputs = as_table(), calls = as_table()), flow)
  layouts <- as_table()
  for (record in records) {
    inputs <- stats::setNames(nm = as.character(inputs_of(record)))
    layouts[[record$name]] <-
      follow_record(flow, model, record, mget(inputs, layouts), lapply(inputs, shape_of), shape_of(record$name))
  }
  targets <- function(op) as.character(unlist(lapply(records, function(record) if (record$op == op) record$target)))
  read <- positions_by_name(setdiff(parent_path(targets("get_attr")), ""))
  tied <- tied_parameters(model)
  for (path in intersect(targets("call_module"), names(flow$inputs))) {
    reason <- if (is.null(read[[path]])) {
      entanglement(model$get_submodule(path), tied)
    } else {
      "forward() reads its parameters"
    }
    if (!is.null(reason)) {
      hold(flow, list(list(ids = flow$outputs[[path]])), reason)
      hold(flow, list(list(ids = flow$inputs[[path]])), paste0("it feeds `", path, "`, and ", reason))
    }
  }
  roots <- roots_of(flow, seq_along(flow$root))
  joined <- function(ids) replace(ids, ids > 0, roots[ids])
  held <- which(!is.na(flow$reason))
  first_held <- held[match(roots, roots[held])]
  reason_for <- function(ids) utils::head(flow$reason[sort(first_held[ids])], 1)
  list(
    layers = intersect(targets("call_module"), names(flow$outputs)),
    inputs = as_table(eapply(flow$inputs, joined, all.names = TRUE)),
    outputs = as_table(eapply(flow$outputs, joined, all.names = TRUE)),
    reasons = as_table(eapply(flow$outputs, reason_for, all.names = TRUE)),
    calls = flow$calls,
    flattens = flow$flattens
  )
}

# For each id, the positions of those of these sets of ids that have it.
sets_by_channel <- function(sets, count) {
  sets <- lapply(sets, setdiff, 0)
  split(rep(seq_along(sets), lengths(sets)), factor(as.integer(unlist(sets)), seq_len(count)))
}

channel_count <- function(flow) max(0, unlist(eapply(flow$outputs, max, 0, all.names = TRUE)))

# Layers that share any output channel are pruned together. They are joined as channels are.
channel_groups <- function(flow) {
  layers <- as_table(list(root = seq_along(flow$layers), reason = character()))
  for (sharing in unique(sets_by_channel(mget(flow$layers, flow$outputs), channel_count(flow)))) {
    join_channels(layers, rep(sharing[1], length(sharing)), sharing)
  }
  unname(split(flow$layers, roots_of(layers, seq_along(flow$layers))))
}
