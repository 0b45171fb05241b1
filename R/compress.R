# What low_rank(), prune_channels() and layer_covariances() share: their arguments, and sums over the data.

# A module, or else an error that says how to get one from what PyTorch's files give.
check_model <- function(model) {
  if (!missing(model) && is_module(model)) {
    return()
  }
  advice <- if (missing(model)) {
    NULL
  } else if (inherits(model, "quadtorch_exported_program")) {
    ", and is an exported program. Pass its `$module()`"
  } else if (is.character(model)) {
    ", and is text. `torch$export$load(path)$module()` reads one from a .pt2 file"
  } else if (rlang::is_bare_list(model) && length(tensors_in(model)) > 0) {
    paste(
      ", and is a list of tensors. Weights do not say what a model computes: export it from PyTorch, or write it in R",
      "and call its `$load_state_dict()`. See vignette(\"pruning\")"
    )
  }
  abort("argument", "`model` must be a module", advice, ".")
}

working_dtype <- function(dtype) {
  dtype <- dtype_policy(dtype)$compute_dtype
  if (dtype$itemsize < 4) {
    abort("argument", "`dtype` must be float32, float64 or float128.")
  }
  dtype
}

check_layers <- function(layers, known) {
  if (!is.null(layers) && (!is.character(layers) || !all(layers %in% known))) {
    abort(
      "name",
      "`layers` must name layers that this can work on. The model has: ",
      toString(dQuote(known, FALSE), 300),
      "."
    )
  }
  layers %||% known
}

# One number for all layers, or numbers named by layer.
check_setting <- function(values, name, holds, words) {
  if (
    !is.numeric(values) ||
      anyNA(values) ||
      !all(holds(values)) ||
      !(length(values) == 1 || length(values) > 1 && rlang::is_dictionaryish(values))
  ) {
    abort("argument", "`", name, "` must be ", words, ", or several such numbers named by layer.")
  }
  values
}

# A setting for each of these layers, as a table.
settings_for <- function(values, paths) {
  as_table(if (is.null(names(values))) lapply(stats::setNames(nm = paths), function(path) values) else as.list(values))
}

# A file's name, or all the arrays of a file, in place of the inputs. A list is otherwise a dataset of single inputs.
check_data <- function(model, data, batch_size) {
  if (is.character(data)) {
    abort("dtype", "The data are text, not numbers. read_npy() and read_npz() read the files of NumPy.")
  }
  is_tensors <- rlang::is_bare_list(data) && all(vapply(data, is_tensor, NA))
  if (is_tensors && input_count(model) == 1 && isTRUE(batch_size > 1) && length(unique(lapply(data, dim))) > 1) {
    abort(
      "shape",
      "The data are a list of tensors of different shapes, and the model takes one. Pass the tensor of its inputs ",
      "alone, with no labels, or join batches with torch$cat()."
    )
  }
}

first_inputs <- function(source) {
  source$batch(utils::head(source$positions, source$fixed %||% min(2, source$batch_size)))
}

# NumPy's numbers are float64, and its images uint8. A model may cast them itself, so only a run can tell.
check_data_dtype <- function(model, source) {
  inputs <- first_inputs(source)
  own <- unclass(parameter_dtype(model))
  reals <- Filter(function(x) x$is_floating_point() || unclass(x$dtype) == "uint8", tensors_in(inputs))
  given <- setdiff(vapply(reals, function(x) unclass(x$dtype), ""), own)
  if (length(given) > 0) {
    copy <- copy_module(model)
    tryCatch(
      keeping_random_state(evaluating(copy, do.call(copy, make_copy(inputs)))),
      quadtorch_error_dtype = function(condition) {
        abort(
          "dtype",
          paste0("The data are ", given[1], ", and the model is ", own, ". Cast them with `$to(torch$", own, ")`, "),
          "and scale them as in training. The model says: ",
          conditionMessage(condition)
        )
      }
    )
  }
}

# The inputs that fill whole batches, where the model takes no others. Repeats would count twice in the sums.
calibration_source <- function(model, data, batch_size) {
  check_data(model, data, batch_size)
  source <- input_source(model, data, batch_size)
  count <- length(source$positions)
  spare <- count %% (source$fixed %||% 1)
  if (spare > 0) {
    cause <- paste0("The model was exported for batches of ", source$fixed)
    if (spare == count) {
      abort("shape", cause, ", and the data have only ", count, ".")
    }
    message(cause, ", so it is run on the first ", count - spare, " of the ", count, " inputs.")
  }
  check_data_dtype(model, source)
  replace(source, "positions", list(seq_len(count - spare)))
}

# The inputs to `fit` on, and those to `measure` on. Multiples of the golden ratio spread the ones that are held out
# evenly, with no period that sorted data could share, and with no random draw.
split_inputs <- function(model, data, validation, batch_size) {
  all <- calibration_source(model, data, batch_size)
  if (!is.null(validation)) {
    return(list(fit = all, measure = calibration_source(model, validation, batch_size)))
  }
  is_held <- (ceiling(all$positions / (all$fixed %||% 1)) * (1 + sqrt(5)) / 2) %% 1 < held_out_share
  part <- function(chosen) replace(all, "positions", list(which(chosen)))
  list(fit = part(!is_held), measure = part(is_held))
}

held_out_share <- 0.2

# The addresses of the parameters that several modules hold, as a table.
tied_parameters <- function(model) {
  addresses <- lapply(model$modules(), function(x) unique(vapply(own_members(x, "parameter"), rlang::obj_address, "")))
  addresses <- unlist(addresses)
  positions_by_name(addresses[duplicated(addresses)])
}

# Why a layer's weights cannot be changed by themselves, or NULL.
entanglement <- function(layer, tied) {
  if (any(vapply(layer$parameters(), function(x) !is.null(tied[[rlang::obj_address(x)]]), NA))) {
    return("its parameters are tied to another layer's")
  }
  if (has_hooks(layer)) "it has hooks"
}

# Runs the model on the inputs, and calls see(path, layer, inputs, output) for these layers, and finish(inputs, output)
# for the whole.
watch_layers <- function(model, source, layers, see, finish = function(inputs, output) NULL) {
  handles <- Map(names(layers), layers, f = function(path, layer) {
    layer$register_forward_hook(function(module, inputs, output) invisible(see(path, module, inputs, output)))
  })
  on.exit(
    for (handle in handles) {
      handle$remove()
    }
  )
  evaluating(
    model,
    for_each_input(source, function(inputs) {
      output <- do.call(model, make_copy(inputs))
      finish(inputs, output)
      NULL
    })
  )
}

# Adds X'X to `sums$gram`, and X'Y to `sums$cross`, where X may get a last column of ones. Rows are widened a few
# thousand at a time.
add_moments <- function(sums, x, y, intercept, dtype) {
  sums$rows <- nrow(x) + (sums$rows %||% 0)
  rows <- max(512, 2^20 %/% ncol(x))
  for (first in seq(0, nrow(x) - 1, by = rows)) {
    count <- min(rows, nrow(x) - first)
    part <- torch$cat(c(x$narrow(0, first, count), if (intercept) x$new_ones(count, 1)), 1)$to(dtype)
    sums$gram <- (t(part) %**% part)$add_(sums$gram %||% 0)
    if (!is.null(y)) {
      target <- y$narrow(0, first, count)$to(dtype)
      sums$cross <- t(part) %**% target + (sums$cross %||% 0)
      sums$energy <- (target^2)$sum(0) + (sums$energy %||% 0)
    }
  }
}

check_moments <- function(sums, path) {
  if (!is.finite(sums$gram)$all() || !all(is.finite(sums$energy %||% 0))) {
    abort(
      "value",
      "The data give a NaN or an infinity at the layer `",
      path,
      "`, or their squares overflow ",
      unclass(sums$gram$dtype),
      "."
    )
  }
}

# A layer like `layer`, with these weights, in its dtype. Building it draws no random numbers that last.
layer_like <- function(layer, weight, bias, pointwise = FALSE) {
  state <- state_of(layer)
  sizes <- list(weight$size(1), weight$size(0))
  if (!is_linear(layer)) {
    sizes <- c(
      sizes,
      if (pointwise) list(1) else state$members[c("kernel_size", "stride", "padding", "dilation", "padding_mode")]
    )
  }
  made <- keeping_random_state(make_layer(state$class, NULL, c(sizes, bias = !is.null(bias))))
  made$to(stored(layer, "weight"))$train(layer$training)$requires_grad_(state$members$weight$requires_grad)
  set_policy(made, state$policy)
  stored(made, "weight")$copy_(weight)
  if (!is.null(bias)) {
    stored(made, "bias")$copy_(bias)
  }
  made
}

# Puts each of `new` wherever the model holds the layer at the path that names it.
replace_layers <- function(model, new) {
  modules <- named_modules(model)
  found <- match(vapply(modules, module_address, ""), vapply(modules[names(new)], module_address, ""))
  for (i in which(!is.na(found))) {
    add_submodule(model, names(modules)[i], new[[found[i]]])
  }
}
