# Takes channels out of layers, and out of the sizes that the nodes of a graph state.

remove_channels <- function(job, paths, dropped) {
  flow <- job$flow
  stays <- function(ids) !remaining(job, ids) %in% dropped
  for (path in paths) {
    shrink <- switch(
      flow$roles[[path]],
      affine = ,
      depthwise = shrink_affine,
      attention = shrink_attention,
      shrink_norm
    )
    shrink(job$pruned$get_submodule(path), stays(flow$inputs[[path]]), stays(flow$outputs[[path]]))
  }
  for (sized in Filter(function(sized) any(sized$ids %in% dropped), flow$sized)) {
    was_there <- !is_removed(job, sized$ids)
    graph <- graph_of(job$pruned)
    record <- cells_of(graph)[[sized$name]]$record
    replace_record(graph, sized$how(graph, record, sized, was_there & !sized$ids %in% dropped, sum(was_there)))
  }
  read_programs(job$runner)
  set_elements(job, "removed", dropped, TRUE)
}

selected <- function(x, dim, stays) x$index_select(dim, which(stays) - 1L)

# Cuts those of these members that the layer has.
shrink_members <- function(layer, names, dim, stays) {
  for (x in Filter(function(x) !is.null(x) && x$ndim > 0, settings(layer, names))) {
    x$data <- selected(x$detach(), dim, stays)
  }
}

# A depthwise convolution loses the groups that have no channel left.
shrink_affine <- function(layer, inputs, outputs) {
  count <- group_count(layer)
  weight <- held_member(layer, "weight")
  parts <- by_output(layer, weight$detach())$chunk(count, 0)
  inputs_by_group <- equal_parts(inputs, count)
  left <- vapply(inputs_by_group, any, NA)
  parts <- Map(parts[left], inputs_by_group[left], equal_parts(outputs, count)[left], f = function(part, takes, gives) {
    selected(selected(part, 0, gives), 1, takes)
  })
  if (is_linear(layer)) {
    keep(layer, in_features = sum(inputs), out_features = sum(outputs))
  } else {
    keep(layer, in_channels = sum(inputs), out_channels = sum(outputs), groups = sum(left))
  }
  weight$data <- by_output(layer, torch$cat(parts))$contiguous()
  shrink_members(layer, "bias", 0, outputs)
}

shrink_attention <- function(layer, features, heads) {
  shrink_members(layer, c("in_proj_weight", "in_proj_bias"), 0, rep(features, 3))
  shrink_members(layer, c("q_proj_weight", "k_proj_weight", "v_proj_weight"), 0, features)
  shrink_members(layer, c("bias_k", "bias_v"), 2, features)
  shrink_members(layer$out_proj, "weight", 1, features)
  keep(layer$out_proj, in_features = sum(features))
  keep(layer, num_heads = sum(heads))
}

shrink_norm <- function(layer, stays, outputs) {
  shrink_members(layer, names(own_members(layer, c("parameter", "buffer"))), 0, stays)
  if (class_name(layer) == "GroupNorm") {
    keep(layer, num_groups = sum(vapply(equal_parts(stays, layer$num_groups), any, NA)), num_channels = sum(stays))
  } else if (mixes_channels(layer)) {
    keep(layer, normalized_shape = replace(layer$normalized_shape, 1, sum(stays)))
  } else if (class_name(layer) == "PReLU") {
    keep(layer, num_parameters = sum(stays))
  } else {
    keep(layer, num_features = sum(stays))
  }
}

sized_views <- c("view", "reshape", "expand")

# Gives each size of a view an argument of its own, where it can be changed.
spread_sizes <- function(graph) {
  records <- records_of(graph)
  spread <- function(x) {
    if (is_reference(x)) {
      if (identical(records[[x]]$target, "c")) spread(records[[x]]$args) else list(x)
    } else if (is.list(x) || rlang::is_call(x, "c")) {
      do.call(c, lapply(unname(if (is.call(x)) as.list(x)[-1] else x), spread))
    } else {
      if (is.numeric(x)) as.list(as.numeric(x)) else list(x)
    }
  }
  for (record in Filter(function(record) record$op != "call_module" && op_of(record) %in% sized_views, records)) {
    sizes <- spread(record$args[-1])
    if (length(sizes) > 0) {
      lists <- inputs_of(record)[-1]
      replace_record(graph, replace(record, "args", list(c(record$args[1], sizes))))
      for (name in lists) {
        if (identical(records[[name]]$target, "c") && length(users_of(graph, name)) == 0) remove_record(graph, name)
      }
    }
  }
}

# Each of the rest returns the node's new record. `stays` marks the places along the axis that are left, among those of
# the example, and `before` counts those that were left until now.

# A size that the graph computes, such as the batch size times the heads, shrinks in proportion.
resize_view <- function(graph, record, sized, stays, before) {
  size <- record$args[[sized$axis + 1]]
  if (!is.numeric(size)) {
    compute <- function(operator, x, y) add_record(graph, "call_function", operator, list(x, y), before = record$name)
    size <- compute("%/%", compute("*", size, as.numeric(sum(stays))), as.numeric(before))
  } else if (size != -1) {
    size <- as.numeric(sum(stays))
  }
  record$args[[sized$axis + 1]] <- size
  record
}

resize_unflatten <- function(graph, record, sized, stays, before) {
  resize <- function(sizes) {
    place <- match(sized$axis, sized$dims)
    if (sizes[place] == -1) sizes else replace(sizes, place, sum(stays))
  }
  if (record$op == "call_module") {
    layer <- graph$owner$get_submodule(record$target)
    keep(layer, unflattened_size = resize(layer$unflattened_size))
  } else {
    record$args[[3]] <- resize(record$args[[3]])
  }
  record
}

resize_split <- function(graph, record, sized, stays, before) {
  sizes <- vapply(sized$pieces, function(places) sum(stays[places]), 1)
  arguments <- list(list(record$args[[1]], sizes), list(dim = sized$axis - 1))
  replace(record, c("op", "target", "args", "kwargs"), c(list("call_function", "torch$split"), arguments))
}

# The start, counted from 0, and the length of the node's one piece.
piece_left <- function(sized, stays) {
  places <- sized$pieces[[1]]
  as.numeric(c(sum(stays[seq_len(places[1] - 1)]), sum(stays[places])))
}

resize_narrow <- function(graph, record, sized, stays, before) {
  record$args[3:4] <- as.list(piece_left(sized, stays))
  record
}

resize_subscript <- function(graph, record, sized, stays, before) {
  piece <- piece_left(sized, stays)
  record$args[[sized$position]] <- list(range = list(piece[1] + is.null(record$kwargs$style), sum(piece), NULL))
  record
}
