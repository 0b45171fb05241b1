#' Remove channels and hidden units
#'
#' Traces the model, and removes a share of the output channels of its `Linear` and convolution layers. Channels are
#' followed through activations, dropout, batch norm, pooling, flattening, concatenation and elementwise arithmetic, so
#' the layers of a residual sum lose the same ones. A layer whose channels go anywhere else is left alone, with a
#' message.
#'
#' Layer after layer, it keeps the channels that best explain the outputs of the layers that use them, and refits those
#' layers by least squares to the original model's outputs. So each refit also makes up for the ones before. Give
#' many more rows than a refitted layer has weights for each output. The model is run in evaluation mode, and is not
#' changed.
#'
#' The data are read in batches. Between refits, up to 256 MB of activations are kept, so that no layer is run more than
#' a few times. Batches past that go through the earlier layers again for each refit, so memory does not grow with
#' the data.
#' @inheritSection low_rank Held-out inputs
#' @inheritParams low_rank
#' @param amount The share of each layer's channels to remove, from 0 to under 1: one number, or numbers named by layer.
#' @return A new, [traced][tracing] model in the original dtype. Its `$report` is a data frame that prints and plots,
#'   with a row for each layer: its `channels_before`, `channels_after`, `parameters_before` and `parameters_after`; an
#'   estimate of the `condition` number of its refit, which levels off where rounding hides a singular matrix; the
#'   relative `error` of the outputs that it keeps; and a `note` on why it was left alone.
#' @seealso [low_rank()], `vignette("pruning")`
#' @examples
#' model <- torch$nn$Sequential(torch$nn$Linear(2, 40), torch$nn$Tanh(), torch$nn$Linear(40, 1))
#' small <- prune_channels(model, torch$randn(500, 2), amount = 0.75)
#' small$report
#' plot(small$report)
#' @export
prune_channels <- function(
  model,
  data,
  amount = 0.5,
  layers = NULL,
  dtype = torch$float128,
  batch_size = 256,
  validation = NULL
) {
  check_class(model, "quadtorch_module", "a module")
  check_setting(amount, "amount", function(x) x >= 0 & x < 1, "a number from 0 to under 1")
  dtype <- working_dtype(dtype)
  inputs <- split_inputs(model, data, validation, batch_size)
  example <- inputs$fit$batch(utils::head(inputs$fit$positions, min(2, inputs$fit$batch_size)))
  traced <- torch$fx$symbolic_trace(model, example)
  if (isTRUE(graph_of(traced)$only_mode)) {
    abort("trace", "forward() takes another path in training. Call `model$eval()` first.")
  }
  job <- list2env(list(
    original = copy_module(traced),
    pruned = copy_module(traced),
    inputs = inputs,
    dtype = dtype,
    fits = as_table()
  ))
  job$flow <- channel_flow(job$original)
  known <- job$flow$layers
  asked <- intersect(check_layers(names(amount), known), check_layers(layers, known))
  if (length(asked) == 0) {
    abort("argument", "No Linear or convolution layer of the model is named by both `amount` and `layers`.")
  }
  loosen_flattens(graph_of(job$pruned), job$flow$flattens)

  notes <- evaluating(job$original, evaluating(job$pruned, prune_groups(job, settings_for(amount, asked), asked)))
  for (i in which(nzchar(notes) & (!grepl("model's output", notes) | known %in% layers))) {
    message("`", known[i], "` is left alone: ", notes[i], ".")
  }
  evaluating(job$original, evaluating(job$pruned, pruning_report(job, notes)))
}

# Returns, for each layer, why it was left alone, or "".
prune_groups <- function(job, amounts, asked) {
  flow <- job$flow
  job$removed <- logical(channel_count(flow))
  job$takers <- union(flow$layers, names(flow$inputs))
  job$takers_by_channel <- sets_by_channel(mget(job$takers, flow$inputs), channel_count(flow))
  job$runner <- new_runner(job$pruned, job$original, job$inputs$fit)
  positions <- positions_by_name(flow$layers)
  is_asked <- flow$layers %in% asked
  notes <- character(length(flow$layers))
  for (group in channel_groups(flow)) {
    own <- unlist(mget(group, positions))
    own <- own[is_asked[own]]
    reason <- unlist(mget(group, flow$reasons))
    if (length(reason) > 0) {
      notes[own] <- reason[1]
    } else if (length(own) > 0) {
      settle_before(job$runner, flow$calls[[group[1]]][1])
      prune_group(job, group, group_amount(amounts, names(own)))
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

# A view that was written with sizes must now take whatever is left.
loosen_flattens <- function(graph, names) {
  for (name in names) {
    node <- new_node(graph, name)
    set_field(state_of(node), "op", "call_method")
    node$target <- "flatten"
    node$args <- list(node$args[[1]], 1)
    node$kwargs <- list()
  }
}

is_removed <- function(job, ids) replace(ids > 0, ids > 0, job$removed[ids])
remaining <- function(job, ids) ids[!is_removed(job, ids)]

# The original's output at a node, in the channels that the layer still has.
target_rows <- function(job, path, y) {
  output_rows(job$original$get_submodule(path), y)$index_select(
    1,
    which(!is_removed(job, job$flow$outputs[[path]])) - 1L
  )
}

# For each of these layers: its inputs in the pruned model, against its outputs in the original.
gather_systems <- function(job, paths) {
  sums <- lapply(stats::setNames(nm = paths), function(path) new.env())
  nodes <- unlist(mget(paths, job$flow$calls), use.names = FALSE)
  source_of <- function(node) inputs_of(cells_of(graph_of(job$pruned))[[node]]$record)
  run_both(job$runner, unique(vapply(nodes, source_of, "")), nodes, function(xs, ys) {
    for (path in paths) {
      layer <- job$pruned$get_submodule(path)
      for (node in job$flow$calls[[path]]) {
        add_moments(
          sums[[path]],
          input_rows(layer, xs[[source_of(node)]]),
          target_rows(job, path, ys[[node]]),
          !is.null(stored(layer, "bias")),
          job$dtype
        )
      }
    }
  })
  Map(paths, sums, f = function(path, sum) {
    check_moments(sum, path)
    layer <- job$pruned$get_submodule(path)
    regularized(sum, layer$dtype_policy$compute_dtype %||% stored(layer, "weight")$dtype)
  })
}

# The channel of each column of a layer's inputs. The bias's column is 0.
column_channels <- function(job, path) {
  layer <- job$pruned$get_submodule(path)
  c(
    rep(remaining(job, job$flow$inputs[[path]]), each = prod(dim(stored(layer, "weight"))[-(1:2)])),
    if (!is.null(stored(layer, "bias"))) 0
  )
}

prune_group <- function(job, group, amount) {
  ids <- unique(unlist(mget(group, job$flow$outputs), use.names = FALSE))
  count <- max(1, length(ids) - round(amount * length(ids)))
  if (count == length(ids)) {
    return()
  }
  takers <- job$takers[sort(unique(unlist(job$takers_by_channel[ids], use.names = FALSE)))]
  users <- Filter(function(path) !is.null(job$flow$outputs[[path]]), takers)
  systems <- if (length(users) > 0) gather_systems(job, users)
  owners <- lapply(stats::setNames(nm = users), column_channels, job = job)
  selections <- Map(function(system, owner) new_selection(system, as.integer(owner * owner %in% ids)), systems, owners)
  dropped <- setdiff(
    ids,
    choose_channels(selections, as.integer(ids), count, lapply(mget(group, job$flow$outputs), as.integer))
  )
  for (path in users) {
    systems[[path]]$cross <- systems[[path]]$cross$index_select(
      1,
      which(!remaining(job, job$flow$outputs[[path]]) %in% dropped) - 1L
    )
  }
  remove_channels(job, union(group, takers), dropped)
  for (path in users) {
    refit_layer(job, path, systems[[path]], which(!owners[[path]] %in% dropped) - 1L)
  }
  # Those refits have changed what the later layers take.
  for (path in users[-1]) {
    refit_layer(job, path, gather_systems(job, path)[[1]], seq_along(column_channels(job, path)) - 1L)
  }
}

remove_channels <- function(job, paths, dropped) {
  staying <- function(ids) which(!remaining(job, ids) %in% dropped) - 1L
  for (path in paths) {
    layer <- job$pruned$get_submodule(path)
    inputs <- staying(job$flow$inputs[[path]])
    outputs <- if (is_affine(layer)) staying(job$flow$outputs[[path]]) else inputs
    if (!any(c(job$flow$inputs[[path]], job$flow$outputs[[path]]) %in% dropped)) {
      next
    }
    for (x in Filter(function(x) x$ndim > 0, c(layer$parameters(), layer$buffers()))) {
      rows <- x$detach()$index_select(0, outputs)
      x$data <- if (x$ndim > 1) rows$index_select(1, inputs) else rows
    }
    sizes <- if (!is_affine(layer)) {
      "num_features"
    } else {
      paste0(c("out_", "in_"), if (is_linear(layer)) "features" else "channels")
    }
    do.call(keep, c(layer, stats::setNames(list(length(outputs), length(inputs))[seq_along(sizes)], sizes)))
  }
  set_elements(job, "removed", dropped, TRUE)
}

refit_layer <- function(job, path, system, columns) {
  layer <- job$pruned$get_submodule(path)
  weight <- stored(layer, "weight")
  bias <- stored(layer, "bias")
  fit <- refit(
    system,
    columns,
    t(torch$cat(c(weight$flatten(1), if (!is.null(bias)) bias$unsqueeze(1)), 1)$to(job$dtype))
  )
  weight$copy_(t(fit$coefficients$narrow(0, 0, length(weight) / nrow(weight)))$reshape(dim(weight)))
  if (!is.null(bias)) {
    bias$copy_(fit$coefficients$select(0, -1))
  }
  job$fits[[path]] <- list(condition = fit$condition, rows = system$rows, unknowns = length(columns))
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
    channels <- vapply(both, function(layer) nrow(stored(layer, "weight")), 1L)
    list(
      layer = path,
      channels_before = channels[1],
      channels_after = channels[2],
      parameters_before = parameter_count(both[[1]]),
      parameters_after = parameter_count(both[[2]]),
      condition = job$fits[[path]]$condition %||% NA_real_,
      error = error_of(sums[[path]]),
      note = note
    )
  })
  with_report(job$pruned, job$original, "Pruning", rows, overall, job$inputs, as.list(job$fits, TRUE, TRUE))
}
