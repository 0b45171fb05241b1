# Which channels of a graph can go, and which only together. Each output channel of a layer gets an id, and each value
# has a layout: an integer tensor that broadcasts to the value's shape, and gives the id of each of its elements. The id
# 0 stands for anything that cannot be removed, and a value of nothing else has no layout.
#
# Channels that must go or stay together, as in a residual sum or a head of attention, are joined. A value can lose
# channels if, after all joins, its ids differ along only one dim. compress-follow.R has the rules for the nodes.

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
  for (i in which(a != b & !duplicated(complex(real = a, imaginary = b)))) {
    pair <- roots_of(flow, c(a[i], b[i]))
    set_elements(flow, "root", max(pair), min(pair))
  }
  hold(flow, c(a[b == 0], b[a == 0]), meets_fixed_channels)
}

meets_fixed_channels <- "its channels meet others that cannot be removed"

new_channels <- function(flow, count) {
  ids <- length(flow$root) + seq_len(count)
  append_elements(flow, "root", ids)
  set_elements(flow, "reason", ids, NA)
  ids
}

# The ids in a layout, or in a list of them.
ids_in <- function(layouts) unlist(lapply(tensors_in(layouts), function(layout) as.numeric(layout$reshape(-1))))

layout_of <- function(ids, sizes) torch$tensor(ids, dtype = torch$int64, device = "cpu")$reshape(sizes)

layout_along <- function(ids, axis, rank) layout_of(ids, replace(rep(1, rank), axis, length(ids)))

first_along <- function(layout, dims) Reduce(function(x, d) x$narrow(d - 1, 0, 1), dims, layout)

# With a size of 1 along each dim where its ids do not differ.
compact <- function(layout) {
  for (d in which(dim(layout) > 1)) {
    first <- first_along(layout, d)
    if (layout$stride(d - 1) == 0 || (layout == first)$all()$item()) layout <- first
  }
  layout$clone()
}

# Joins the channels that differ only in these dims.
joined_along <- function(flow, layout, dims) {
  first <- first_along(layout, dims)
  if (length(first) < length(layout)) {
    join_channels(flow, ids_in(layout), ids_in(first$expand(dim(layout))))
  }
  first
}

# Keeps all these channels, for a reason.
hold <- function(flow, ids, reason) {
  ids <- ids[ids > 0]
  set_elements(flow, "reason", ids[is.na(flow$reason[ids])], reason)
  NULL
}

# Says that these dims of a value cannot shrink. Later joins may yet leave its ids the same along them.
pin <- function(flow, layout, dims, reason) {
  varying <- which(dim(layout) > 1)
  if (length(varying) > 1 || any(varying %in% dims)) {
    append_elements(flow, "pins", list(list(layout = layout, dims = dims, reason = reason)))
  }
  layout
}

after_joins <- function(flow, layout) compact(layout_of(roots_of(flow, ids_in(layout)), dim(layout)))

check_pins <- function(flow) {
  for (pinned in flow$pins) {
    varying <- which(dim(after_joins(flow, pinned$layout)) > 1)
    if (length(varying) > 1 || any(varying %in% pinned$dims)) hold(flow, ids_in(pinned$layout), pinned$reason)
  }
}

hold_entangled <- function(flow, model, records) {
  read <- unlist(lapply(records, function(record) if (record$op == "get_attr") parent_path(record$target)))
  read <- positions_by_name(setdiff(c(read, sub("[.]out_proj$", "", read)), ""))
  tied <- tied_parameters(model)
  for (path in flow$takers) {
    layer <- model$get_submodule(path)
    reason <- if (is.null(read[[path]])) entanglement(layer, tied) else "forward() reads its parameters"
    if (!is.null(reason)) {
      hold(flow, flow$outputs[[path]], reason)
      hold(flow, flow$inputs[[path]], paste0("it feeds `", path, "`, and ", reason))
    }
  }
}

# A node that states sizes, with the `axis` along which it can shrink and the `ids` there. NULL if there is none.
settled_sizes <- function(flow, sized) {
  layout <- after_joins(flow, sized$layout)
  axis <- which(dim(layout) > 1)
  if (length(axis) == 1 && axis %in% sized$dims) {
    c(sized[names(sized) != "layout"], list(axis = axis, ids = ids_in(layout)))
  }
}

# Returns, with each id replaced by the lowest that it is joined to:
#   layers, takers: the paths of the layers that have output channels, and of all that have weights for channels.
#   roles, calls, inputs, outputs: tables by path of a layer's role, its nodes, and the ids of its channels.
#   reasons: a table of the first reason to keep a layer's channels.
#   blocks: for each grouped layer, the `ids` as a column for each group, and whether `whole` groups can go.
#   sized: the nodes that state sizes, as settled_sizes() gives them.
channel_flow <- function(model) {
  flow <- as_table(list(root = numeric(), reason = character(), takers = character(), broadcast = numeric()))
  list2env(list(roles = as_table(), calls = as_table(), inputs = as_table(), outputs = as_table()), flow)
  follow_graph(flow, model)
  check_pins(flow)
  # A lone id may also stand for all the channels that an op has mixed, and then the reason of its pin comes first.
  hold(flow, flow$broadcast, "its one channel is broadcast")
  hold_entangled(flow, model, records_of(graph_of(model)))
  roots <- roots_of(flow, seq_along(flow$root))
  joined <- function(ids) replace(ids, ids > 0, roots[ids[ids > 0]])
  held <- which(!is.na(flow$reason))
  first_held <- held[match(roots, roots[held])]
  reason_for <- function(ids) utils::head(flow$reason[sort(first_held[ids])], 1)
  list(
    layers = intersect(flow$takers, names(flow$outputs)),
    takers = flow$takers,
    roles = flow$roles,
    calls = flow$calls,
    inputs = as_table(eapply(flow$inputs, joined, all.names = TRUE)),
    outputs = as_table(eapply(flow$outputs, joined, all.names = TRUE)),
    reasons = as_table(eapply(flow$outputs, reason_for, all.names = TRUE)),
    blocks = lapply(flow$blocks, function(blocks) replace(blocks, "ids", list(joined(blocks$ids)))),
    sized = Filter(length, lapply(flow$sized, settled_sizes, flow = flow))
  )
}

# For each id, the positions of those of these sets of ids that have it.
sets_by_channel <- function(sets, count) {
  sets <- lapply(sets, setdiff, 0)
  split(rep(seq_along(sets), lengths(sets)), factor(as.integer(unlist(sets)), seq_len(count)))
}

channel_count <- function(flow) max(0, unlist(eapply(flow$outputs, max, 0, all.names = TRUE)))

# Layers that share any output channel, or that feed one grouped layer, are pruned together. They are joined as channels
# are.
channel_groups <- function(flow) {
  layers <- as_table(list(root = seq_along(flow$layers), reason = character()))
  makers <- sets_by_channel(mget(flow$layers, flow$outputs), channel_count(flow))
  feeders <- lapply(flow$blocks, function(blocks) unique(unlist(makers[c(blocks$ids)], use.names = FALSE)))
  for (sharing in Filter(length, unique(c(makers, feeders)))) {
    join_channels(layers, rep(sharing[1], length(sharing)), sharing)
  }
  unname(split(flow$layers, roots_of(layers, seq_along(flow$layers))))
}
