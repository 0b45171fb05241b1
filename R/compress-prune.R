#' Remove channels and hidden units
#'
#' Traces the model, and removes a share of the output channels of its `Linear` and convolution layers, and of its heads
#' of attention. A layer whose channels cannot be followed to all that use them is left alone, with a message.
#'
#' Layer after layer, it keeps the channels that best explain the outputs of the layers that use them, and refits those
#' layers by least squares to the original model's outputs. So each refit also makes up for the ones before. Give
#' many more rows than a refitted layer has weights for each output. A row is one input at one position of the
#' layer's output. With under twice as many, a ridge holds the weights near their old values. The model is run in
#' evaluation mode, and is not changed.
#'
#' The data are read in batches. Between refits, up to 256 MB of activations are kept, so that no layer is run more than
#' a few times. Batches past that go through the earlier layers again for each refit, so memory does not grow with
#' the data.
#'
#' Time grows with the cube of a layer's weights for each output, and memory with their square. For a large `float32`
#' model, pass `dtype = torch$float64`, which is as accurate there and several times as fast. The sums and refits are
#' in `dtype`. The choice of channels is too, but for layers of 32 bits or fewer it needs no more than `float64`.
#' @section What can be removed:
#' Channels are followed through activations, dropout, normalization, pooling, padding, upsampling, reshaping,
#' concatenation, splitting and elementwise arithmetic. The result takes other batch sizes, lengths and image sizes, as
#' any [traced][tracing] model does.
#'
#' * The layers of a residual sum lose the same channels. So do a depthwise convolution and the layer before it, and a
#'   squeeze-and-excite gate and the channels that it scales.
#' * Attention loses whole heads, both in `MultiheadAttention` and where it is written with `Linear` layers and
#'   `scaled_dot_product_attention()`, `matmul()` or `einsum()`. Transformers also lose feed-forward units. They keep
#'   their width if it comes from an `Embedding` or passes through `MultiheadAttention`.
#' * Each group of a grouped convolution loses the same number of channels.
#' * `GroupNorm` loses whole groups or the same number from each, whichever comes nearer to `amount`, or else fits
#'   better.
#' * `LayerNorm`, `RMSNorm` and a group that has lost channels take their statistics from those that are left. A refit
#'   cannot wholly undo that, so even a channel that no later layer uses has a cost there. The errors include it.
#' @inheritSection low_rank Held-out inputs
#' @inheritParams low_rank
#' @param amount The share of each layer's channels to remove, from 0 to under 1: one number, or numbers named by layer.
#' @param verbose Whether to name the layers as their turn comes.
#' @return A new, [traced][tracing] model in the original dtype. Its `$report` is a data frame that prints and plots,
#'   with a row for each layer: its `channels_before`, `channels_after`, `parameters_before` and `parameters_after`; an
#'   estimate of the `condition` number of its refit, which levels off where rounding hides a singular matrix; the
#'   relative `error` of the outputs that it keeps; and a `note` on why it was left alone. The column `kept` is a list,
#'   named by layer, of the original numbers of the channels that it keeps, counted from 1. The channels of a
#'   `MultiheadAttention` are its heads.
#' @seealso [low_rank()], [layer_covariances()], `vignette("pruning")`
#' @examples
#' model <- torch$nn$Sequential(torch$nn$Linear(2, 40), torch$nn$Tanh(), torch$nn$Linear(40, 1))
#' small <- prune_channels(model, torch$randn(500, 2), amount = 0.75)
#' small$report
#' small$report$kept
#' plot(small$report)
#' @export
prune_channels <- function(
  model,
  data,
  amount = 0.5,
  layers = NULL,
  dtype = torch$float128,
  batch_size = 256,
  validation = NULL,
  verbose = interactive()
) {
  check_model(model)
  check_setting(amount, "amount", function(x) x >= 0 & x < 1, "a number from 0 to under 1")
  dtype <- working_dtype(dtype)
  inputs <- split_inputs(model, data, validation, batch_size)
  traced <- graph_to_prune(model, first_inputs(inputs$fit))
  if (isTRUE(graph_of(traced)$only_mode)) {
    abort("trace", "forward() takes another path in training. Call `model$eval()` first.")
  }
  job <- list2env(list(
    original = traced,
    pruned = copy_module(traced),
    inputs = inputs,
    dtype = dtype,
    verbose = check_flag(verbose),
    fits = as_table()
  ))
  job$flow <- channel_flow(job$original)
  known <- job$flow$layers
  asked <- intersect(check_layers(names(amount), known), check_layers(layers, known))
  if (length(asked) == 0) {
    abort("argument", "No Linear, convolution or attention layer of the model is named by both `amount` and `layers`.")
  }

  notes <- evaluating(job$original, evaluating(job$pruned, prune_groups(job, settings_for(amount, asked), asked)))
  for (i in which(nzchar(notes) & (!grepl("model's output", notes) | known %in% layers))) {
    message("`", known[i], "` is left alone: ", notes[i], ".")
  }
  evaluating(job$original, evaluating(job$pruned, pruning_report(job, notes)))
}

# A traced copy of the model. A graph of built-in layers is not traced again, which could lose its sizes.
graph_to_prune <- function(model, example) {
  traced <- if (!is.null(graph_of(model))) copy_module(model)
  if (is.null(traced) || !open_sequentials(traced)) {
    traced <- copy_module(torch$fx$symbolic_trace(model, example))
  }
  graph <- graph_of(traced)
  graph$example <- bind_inputs(graph, example)
  graph$parameter_dtype <- parameter_dtype(traced)
  spread_sizes(graph)
  traced
}

# Returns, for each layer, why it was left alone, or "".
prune_groups <- function(job, amounts, asked) {
  flow <- job$flow
  job$removed <- logical(channel_count(flow))
  job$takers_by_channel <- sets_by_channel(mget(flow$takers, flow$inputs), channel_count(flow))
  job$runner <- new_runner(job$pruned, job$original, job$inputs$fit)
  positions <- positions_by_name(flow$layers)
  is_asked <- flow$layers %in% asked
  notes <- character(length(flow$layers))
  groups <- channel_groups(flow)
  for (i in seq_along(groups)) {
    group <- groups[[i]]
    own <- unlist(mget(group, positions))
    own <- own[is_asked[own]]
    reason <- unlist(mget(group, flow$reasons))
    if (length(reason) > 0) {
      notes[own] <- reason[1]
    } else if (length(own) > 0) {
      if (job$verbose) {
        message("Pruning ", toString(paste0("`", names(own), "`")), " (", i, " of ", length(groups), ").")
      }
      settle_before(job$runner, flow$calls[[group[1]]][1])
      notes[own] <- prune_group(job, group, group_amount(amounts, names(own)))
    }
  }
  notes
}

group_amount <- function(amounts, paths) {
  amounts <- unique(unlist(mget(paths, amounts)))
  if (length(amounts) > 1) {
    abort("argument", "These layers meet in a sum or a product, and need the same `amount`: ", toString(paths), ".")
  }
  amounts
}

is_removed <- function(job, ids) replace(ids > 0, ids > 0, job$removed[ids])
remaining <- function(job, ids) ids[!is_removed(job, ids)]

# The ids of the channels that a layer gives. Attention gives as many as ever, however many heads it has.
result_ids <- function(job, path) {
  is_attending <- job$flow$roles[[path]] == "attention"
  if (is_attending) numeric(job$original$get_submodule(path)$embed_dim) else job$flow$outputs[[path]]
}

# The original's output at a node, in the channels that the layer still has.
target_rows <- function(job, path, y) {
  output_rows(job$original$get_submodule(path), y)$index_select(1, which(!is_removed(job, result_ids(job, path))) - 1L)
}

# For each of these layers, a system for each of its groups: its inputs in the pruned model, against its outputs in the
# original. A norm's statistics need all its inputs, so its system asks how well some of them explain the rest.
gather_systems <- function(job, paths) {
  layers <- lapply(stats::setNames(nm = paths), job$pruned$get_submodule)
  sums <- lapply(layers, function(layer) replicate(group_count(layer), new.env()))
  nodes <- unlist(mget(paths, job$flow$calls), use.names = FALSE)
  records <- records_of(graph_of(job$pruned))[nodes]
  run_both(job$runner, unique(unlist(lapply(records, inputs_of), use.names = FALSE)), nodes, function(xs, ys) {
    for (record in records) {
      layer <- layers[[record$target]]
      inputs <- map_references(c(record$args, record$kwargs), function(name) xs[[name]])
      x <- input_rows(layer, inputs, ys[[record$name]])
      y <- if (mixes_channels(layer)) x else target_rows(job, record$target, ys[[record$name]])
      parts <- sums[[record$target]]
      Map(
        add_moments,
        parts,
        x$chunk(length(parts), 1),
        y$chunk(length(parts), 1),
        has_intercept(layer),
        list(job$dtype)
      )
    }
  })
  Map(paths, layers, sums, f = function(path, layer, parts) {
    dtype <- layer$dtype_policy$compute_dtype %||% parameter_dtype(if (mixes_channels(layer)) job$pruned else layer)
    lapply(parts, function(part) {
      check_moments(part, path)
      regularized(part, dtype)
    })
  })
}

# For each group of a layer, the channel of each column of its inputs. The intercept's column is 0.
column_channels <- function(job, path) {
  layer <- job$pruned$get_submodule(path)
  ids <- rep(remaining(job, job$flow$inputs[[path]]), each = prod(held_member(layer, "kernel_size")))
  lapply(equal_parts(ids, group_count(layer)), c, if (has_intercept(layer)) 0)
}

equal_parts <- function(x, count) unname(split(x, rep(seq_len(count), each = length(x) / count)))

# The channels that a plan has `dropped`, and how much of the systems the others have `explained`.
follow_plan <- function(plan, systems, owners) {
  selections <- Map(systems, owners, f = function(system, owner) {
    new_selection(system, c(plan$units, 0L)[match(owner, plan$ids, length(plan$ids) + 1)])
  })
  choice <- choose_channels(selections, plan$classes, plan$counts, plan$sets)
  list(dropped = plan$ids[!plan$units %in% choice$chosen], explained = choice$explained)
}

# Returns why the layers were left alone, or "".
prune_group <- function(job, group, amount) {
  flow <- job$flow
  plans <- pruning_plans(flow, group, amount)
  if (is.character(plans)) {
    return(plans)
  }
  takers <- flow$takers[sort(unique(unlist(job$takers_by_channel[plans[[1]]$ids], use.names = FALSE)))]
  roles <- unlist(mget(takers, flow$roles))
  users <- takers[roles %in% c("affine", "attention")]
  norms <- takers[roles == "norm"]
  systems <- if (length(c(users, norms)) > 0) gather_systems(job, c(users, norms))
  owners <- lapply(stats::setNames(nm = c(users, norms)), column_channels, job = job)
  choices <- lapply(plans, follow_plan, do.call(c, unname(c(list(), systems))), do.call(c, unname(owners)))
  # Of plans that explain as much, the first leaves the norms' statistics alone.
  dropped <- choices[[which.max(round(vapply(choices, `[[`, 1, "explained"), 8))]]$dropped
  staying <- function(ids) which(!ids %in% dropped) - 1L
  for (path in users) {
    results <- equal_parts(remaining(job, result_ids(job, path)), length(owners[[path]]))
    systems[[path]] <- Map(systems[[path]], results, f = function(system, ids) {
      replace(system, c("cross", "energy"), lapply(system[c("cross", "energy")], torch$index_select, -1, staying(ids)))
    })
  }
  remove_channels(job, union(group, takers), dropped)
  for (path in users) {
    refit_layer(job, path, systems[[path]], lapply(owners[[path]], staying))
  }
  # Those refits have changed what the later layers take, and a norm's new statistics what they all take.
  for (path in if (length(norms) > 0) users else users[-1]) {
    refit_layer(job, path, gather_systems(job, path)[[1]], lapply(column_channels(job, path), staying))
  }
  ""
}

refit_layer <- function(job, path, systems, columns) {
  layer <- fitted_part(job$pruned$get_submodule(path))
  weight <- by_output(layer, stored(layer, "weight"))
  bias <- stored(layer, "bias")
  start <- t(torch$cat(c(weight$flatten(1), if (!is.null(bias)) bias$unsqueeze(1)), 1)$to(job$dtype))
  fits <- Map(refit, systems, columns, start$chunk(length(systems), 1))
  coefficients <- torch$cat(lapply(fits, `[[`, "coefficients"), 1)
  fitted <- t(coefficients$narrow(0, 0, length(weight) / nrow(weight)))$reshape(dim(weight))
  stored(layer, "weight")$copy_(by_output(layer, fitted))
  if (!is.null(bias)) {
    bias$copy_(coefficients$select(0, -1))
  }
  condition <- max(vapply(fits, `[[`, 1, "condition"))
  job$fits[[path]] <- list(condition = condition, rows = systems[[1]]$rows, unknowns = length(columns[[1]]))
}

pruning_report <- function(job, notes) {
  paths <- job$flow$layers
  sums <- as_table(lapply(stats::setNames(nm = paths), function(path) new.env()))
  overall <- new.env()
  output <- utils::tail(names(records_of(graph_of(job$pruned))), 1)
  nodes <- c(unlist(mget(paths, job$flow$calls), use.names = FALSE), output)
  run_both(new_runner(job$pruned, job$original, job$inputs$measure), nodes, nodes, function(found, expected) {
    for (path in paths) {
      for (node in job$flow$calls[[path]]) {
        add_error(
          sums[[path]],
          output_rows(job$pruned$get_submodule(path), found[[node]]),
          target_rows(job, path, expected[[node]])
        )
      }
    }
    add_error(overall, found[[output]], expected[[output]])
  })
  rows <- Map(paths, notes, f = function(path, note) {
    both <- list(job$original$get_submodule(path), job$pruned$get_submodule(path))
    kept <- which(!is_removed(job, job$flow$outputs[[path]]))
    list(
      layer = path,
      channels_before = length(job$flow$outputs[[path]]),
      channels_after = length(kept),
      parameters_before = parameter_count(both[[1]]),
      parameters_after = parameter_count(both[[2]]),
      condition = job$fits[[path]]$condition %||% NA_real_,
      error = error_of(sums[[path]]),
      note = note,
      kept = kept
    )
  })
  with_report(job$pruned, job$original, "Pruning", rows, overall, job$inputs, as.list(job$fits, TRUE, TRUE))
}
