#' Replace layers by two thinner ones
#'
#' Each `Linear` or convolution layer becomes a `Sequential` of two, which of all such pairs best keep its outputs on
#' the data, in the least-squares sense. They come from the leading eigenvectors of the covariance of those outputs, so
#' dead units and singular inputs need no special care. A layer that would not shrink is left alone.
#'
#' The data are read in batches, so memory does not grow with their number. The model is run in evaluation mode, and is
#' not changed.
#' @section Held-out inputs:
#' A fit looks better on its own rows than it is, so the report's errors are measured on others. Without `validation`,
#' those are a fifth of `data`, spread evenly through it, and the fit uses the rest. A warning of class
#' `quadtorch_warning_few_rows` says when fewer than 10 inputs are held out, or a layer has under twice as many rows as
#' it has unknowns for each output. With none held out, the errors are `NA`.
#' @param model A module. For a model of PyTorch's, that is `torch$export$load(path)$module()`.
#' @param data A tensor or R array of inputs, a dataset or a loader. The last of several parts of a batch is taken to
#'   be the target, and is not used. A model with several arguments also takes a list with a tensor for each. Parts that
#'   have the names of its arguments go by name. The inputs must be scaled as in training, and tensors must have the
#'   dtype that the model takes.
#' @param rank The rank to keep: one number, or numbers named by layer.
#' @param tolerance Instead of a rank, the relative error to allow in each layer's output, on the rows of the fit.
#' @param layers The names of the layers to work on, as `model$named_modules()` gives them. By default, all.
#' @param dtype The dtype in which to accumulate and solve.
#' @param batch_size How many inputs to run at once, unless `data` is a loader, or the model was
#'   [exported][exported-programs] for one batch size. A last batch that is too short for such a model is left out, with
#'   a message.
#' @param validation Other inputs, in any form that `data` takes, on which to measure the errors. All of `data` is then
#'   fitted.
#' @return A new model in the original dtype. Its `$report` is a data frame that prints and plots, with a row for each
#'   layer: its `parameters_before` and `parameters_after`, the `rank`, the `condition` number of the covariance (`Inf`
#'   if it is singular), the relative `error` of its output when it is given what the original layer is, and a `note`
#'   on why it was left alone.
#' @seealso [prune_channels()], [layer_covariances()], `vignette("pruning")`
#' @examples
#' model <- torch$nn$Sequential(torch$nn$Linear(20, 30), torch$nn$ReLU(), torch$nn$Linear(30, 2))
#' data <- torch$randn(200, 3) %**% torch$randn(3, 20)
#' small <- low_rank(model, data, tolerance = 1e-5)
#' small$report
#' @export
low_rank <- function(
  model,
  data,
  rank = NULL,
  tolerance = NULL,
  layers = NULL,
  dtype = torch$float128,
  batch_size = 256,
  validation = NULL
) {
  check_model(model)
  dtype <- working_dtype(dtype)
  if (is.null(rank) == is.null(tolerance)) {
    abort("argument", "Give one of `rank` and `tolerance`.")
  }
  if (is.null(rank)) {
    check_setting(tolerance, "tolerance", function(x) x >= 0, "a number, zero or more")
  } else {
    check_setting(rank, "rank", function(x) x >= 1 & x == round(x), "a whole number of at least 1")
  }
  # A layer by itself needs something to be replaced in.
  if (is_affine(model)) {
    model <- make_layer("Sequential", NULL, list(model))
  }
  original <- copy_module(model)
  found <- Filter(is_affine, without_repeats(named_modules(original)))
  named <- check_layers(names(rank %||% tolerance), names(found))
  found <- found[intersect(named, check_layers(layers, names(found)))]
  if (length(found) == 0) {
    abort("argument", "There is no Linear or convolution layer to work on.")
  }
  inputs <- split_inputs(original, data, validation, batch_size)
  tied <- tied_parameters(original)
  notes <- lapply(found, function(layer) {
    if (group_count(layer) > 1) "it is a grouped convolution" else entanglement(layer, tied)
  })
  sums <- as_table(lapply(found, function(layer) new.env()))
  watch_layers(original, inputs$fit, found[vapply(notes, is.null, NA)], function(path, layer, inputs, y) {
    add_moments(sums[[path]], output_rows(layer, y), NULL, !is.null(stored(layer, "bias")), dtype)
  })
  ranks <- settings_for(rank, names(found))
  tolerances <- settings_for(tolerance, names(found))
  pairs <- Map(names(found), found, notes, f = function(path, layer, note) {
    if (is.null(sums[[path]]$gram)) {
      return(list(note = note %||% "the model did not call it"))
    }
    check_moments(sums[[path]], path)
    c(factor_layer(layer, sums[[path]]$gram, ranks[[path]], tolerances[[path]]), rows = sums[[path]]$rows)
  })

  result <- copy_module(model)
  changed <- Filter(function(pair) is.null(pair$note), pairs)
  replacements <- lapply(changed, `[[`, "module")
  replace_layers(result, replacements)
  replacements <- as_table(replacements)
  overall <- new.env()
  evaluating(
    result,
    watch_layers(
      original,
      inputs$measure,
      found[names(changed)],
      function(path, layer, inputs, y) add_error(sums[[path]], replacements[[path]](inputs[[1]]), y),
      function(inputs, output) add_error(overall, naming_direct_use(do.call(result, inputs)), output)
    )
  )
  rows <- Map(names(found), found, pairs, f = function(path, layer, pair) {
    list(
      layer = path,
      parameters_before = parameter_count(layer),
      parameters_after = parameter_count(pair$module %||% layer),
      rank = pair$rank %||% NA_integer_,
      condition = pair$condition %||% NA_real_,
      error = if (is.null(pair$note)) error_of(sums[[path]]) else 0,
      note = pair$note %||% ""
    )
  })
  with_report(result, model, "Low rank", rows, overall, inputs, changed)
}

naming_direct_use <- function(code) {
  tryCatch(code, quadtorch_error_name = function(condition) {
    abort(
      "unsupported",
      "forward() reads a member of a layer that was replaced. Leave that layer out with `layers`. ",
      conditionMessage(condition)
    )
  })
}

# With U the leading eigenvectors, and m the mean output, y becomes m + U U' (y - m).
factor_layer <- function(layer, gram, rank, tolerance) {
  weight <- stored(layer, "weight")$to(gram$dtype)
  bias <- stored(layer, "bias")
  outputs <- nrow(weight)
  covariance <- corner(gram, outputs)
  energy <- covariance$trace()
  if (!is.null(bias)) {
    totals <- gram$select(0, outputs)$narrow(0, 0, outputs)
    centre <- totals / gram$diagonal()$select(0, outputs)
    covariance <- covariance - torch$outer(centre, totals)
  }
  spectrum <- torch$linalg$eigh(covariance)
  values <- spectrum$eigenvalues$clamp(0)
  rank <- as.integer(min(outputs, rank %||% max(1, sum(values$cumsum(0) > tolerance^2 * energy)$item())))
  facts <- list(condition = (max(values) / min(values))$nan_to_num(Inf, Inf)$item())
  if (rank * (outputs + length(weight) / outputs) >= length(weight)) {
    return(c(facts, note = paste("at rank", rank, "it would not shrink")))
  }
  basis <- spectrum$eigenvectors$narrow(1, outputs - rank, rank)$flip(1)
  first <- layer_like(layer, (t(basis) %**% weight$flatten(1))$view(c(rank, dim(weight)[-1])), NULL)
  shift <- if (!is.null(bias)) centre + basis %**% (t(basis) %**% (bias$to(gram$dtype) - centre))
  second <- layer_like(layer, basis$reshape(c(outputs, rank, rep(1, weight$ndim - 2))), shift, pointwise = TRUE)
  module <- make_layer("Sequential", NULL, list(first, second))$train(layer$training)
  c(facts, list(rank = rank, unknowns = rank + !is.null(bias), module = module))
}
