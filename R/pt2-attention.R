# PyTorch exports a call of MultiheadAttention as some thirty ops. This reads the call back from them, so that the
# module gets the layer. Where that fails, as for extra keys or no batch, the ops are imported one by one.

# The first name in an argument of a node, or NA.
argument_name <- function(node, name) value_names(node$arguments[name])[1]

argument_value <- function(import, node, name) {
  if (!is.null(node$arguments[[name]])) decode_argument(import, node$arguments[[name]])
}

# Follows a value back through the first arguments of these nodes, to the name of the one that none of them made.
origin_among <- function(nodes, name) {
  for (node in rev(nodes)) {
    if (identical(node$made[1], name)) name <- argument_name(node, "self")
  }
  name
}

maps_output <- function(import, node) {
  is_held_at(import, import$values[[argument_name(node, "weight")]], joined_path(node$scope$path, "out_proj.weight"))
}

# What the nodes of one call did: the names of its `inputs`, masks and results, or NULL.
attention_call <- function(import, nodes) {
  ops <- vapply(nodes, `[[`, "", "name")
  made <- vapply(nodes, function(node) node$made[1], "")
  maker <- function(name) if (name %in% made[!is.na(made)]) nodes[[match(name, made)]]
  maps <- nodes[ops == "linear"]
  core <- which(ops %in% c("scaled_dot_product_attention", "bmm", "baddbmm"))
  if (!length(maps) %in% 2:4 || length(core) == 0 || "cat" %in% ops || !maps_output(import, maps[[length(maps)]])) {
    return(NULL)
  }
  # The query, the key and the value are mapped together as far as they are the same tensor.
  mapped <- vapply(maps[-length(maps)], argument_name, "", "input")
  turns <- lapply(mapped, function(name) maker(name)$name)
  batch_first <- identical(unique(turns), list("transpose"))
  if (!batch_first && !identical(unique(turns), list(NULL))) {
    return(NULL)
  }
  inputs <- vapply(mapped, origin_among, "", nodes = nodes, USE.NAMES = FALSE)[pmin(1:3, length(mapped))]
  core <- nodes[[core[1]]]
  operand <- function(names) argument_name(core, intersect(names, names(core$arguments))[1])
  padding <- if ("expand" %in% ops) origin_among(nodes, made[match("expand", ops)])
  mask <- switch(core$name, bmm = NA, baddbmm = operand("self"), argument_name(core, "attn_mask"))
  # With both masks, the other is added to the padding.
  mask <- if (!is.na(mask) && (is.null(padding) || "add" %in% ops)) origin_among(nodes, mask)
  after <- seq_along(nodes) > max(which(ops == "linear"))
  last_map <- maps[[length(maps)]]
  is_output <- after &
    vapply(made, origin_among, "", nodes = nodes[after]) %in% last_map$made &
    ops %in% c("view", "transpose")
  is_weights <- after & !is_output & ops %in% c("view", "mean")
  list(
    inputs = inputs,
    batch_first = batch_first,
    head_dim = utils::tail(import$metas[[operand(c("query", "batch1", "self"))]][["sizes"]], 1)[[1]][["as_int"]],
    key_padding_mask = padding,
    attn_mask = mask,
    is_causal = isTRUE(argument_value(import, core, "is_causal")),
    dropout = argument_value(
      import,
      c(nodes[ops == "dropout"], list(core))[[1]],
      if ("dropout" %in% ops) "p" else "dropout_p"
    ) %||%
      0,
    output = utils::tail(made[is_output], 1),
    weights = utils::tail(made[is_weights], 1),
    averages = "mean" %in% ops
  )
}

attention_plan <- function(import, path, call) {
  names <- c(owned_names(import, path), joined_path("out_proj", owned_names(import, joined_path(path, "out_proj"))))
  packed <- "in_proj_weight" %in% names
  bias <- "in_proj_bias" %in% names
  wanted <- c(if (packed) "in_proj_weight" else paste0(c("q", "k", "v"), "_proj_weight"), "out_proj.weight")
  if (!setequal(names, c(wanted, if (bias) c("in_proj_bias", "out_proj.bias"))) || length(call$output) != 1) {
    return(NULL)
  }
  widths <- vapply(
    joined_path(path, wanted[if (packed) c(1, 1, 1) else 1:3]),
    function(name) as.numeric(dim(import$tensors[[name]])[2]),
    1
  )
  value <- function(name) if (!is.null(name)) value_named(import, name)
  keywords <- list(
    key_padding_mask = value(call$key_padding_mask),
    need_weights = if (length(call$weights) == 0) FALSE,
    attn_mask = value(call$attn_mask),
    average_attn_weights = if (length(call$weights) > 0 && !call$averages) FALSE,
    is_causal = if (call$is_causal) TRUE
  )
  if (is_whole_number(call$head_dim) && isTRUE(widths[1] %% call$head_dim == 0)) {
    list(
      class = "MultiheadAttention",
      options = list(dropout = call$dropout, bias = bias, batch_first = call$batch_first),
      sizes = list(
        embed_dim = widths[[1]],
        num_heads = widths[[1]] / call$head_dim,
        kdim = widths[[2]],
        vdim = widths[[3]],
        head_dim = call$head_dim
      ),
      small = if (!packed) list(kdim = 2),
      tensors = lapply(stats::setNames(joined_path(path, names), names), new_held),
      inputs = c(lapply(call$inputs, value), Filter(Negate(is.null), keywords)),
      training = if (call$dropout > 0) TRUE
    )
  }
}

# Imports a run of nodes as one layer, and says whether it could. `is_wanted(name)` says if later nodes read a value.
import_attention <- function(import, nodes, is_wanted) {
  scope <- nodes[[1]]$scope
  is_attention <- scope$is_torch && scope$class == "MultiheadAttention" && nzchar(scope$path) && length(nodes) < 200
  call <- if (is_attention) attention_call(import, nodes)
  if (is.null(call)) {
    return(FALSE)
  }
  # PyTorch reuses sizes that were first worked out here, so their nodes stay.
  needed <- setdiff(Filter(is_wanted, unlist(lapply(nodes, `[[`, "made"))), c(call$output, call$weights))
  kept <- list()
  for (node in rev(nodes)) {
    if (any(node$made %in% needed)) {
      kept <- c(list(node), kept)
      needed <- c(needed, value_names(node$arguments))
    }
  }
  if (!all(vapply(kept, function(node) node$name %in% c("sym_size", names(size_functions)), NA))) {
    return(FALSE)
  }
  import$node <- nodes[[1]]
  both <- call_planned(import, attention_plan(import, scope$path, call))
  if (!is.null(both)) {
    lapply(kept, import_node, import = import)
    bind_value(import, call$output, item_of(import, both, 1L))
    lapply(call$weights, bind_value, import = import, value = item_of(import, both, 2L))
  }
  !is.null(both)
}
