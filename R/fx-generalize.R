# A trace sees plain R numbers. To learn which of them come from the batch size or the mode, it is run again with
# others, and the arguments that change become R expressions.

# Joins traces that differ only in plain values. `explain(values)` gives an expression for those, or NULL.
merge_traces <- function(versions, explain) {
  first <- versions[[1]]
  same <- function(f) all(vapply(versions, function(x) identical(f(x), f(first)), NA))
  if (same(identity)) {
    return(first)
  }
  if (rlang::is_bare_list(first) && same(is.list) && same(length) && same(names)) {
    return(stats::setNames(
      lapply(seq_along(first), function(i) merge_traces(lapply(versions, `[[`, i), explain)),
      names(first)
    ))
  }
  (if (same(is.atomic) && is.atomic(first)) explain(versions)) %||%
    rlang::signal("", "quadtorch_traces_differ")
}

try_merge <- function(versions, explain) {
  tryCatch(merge_traces(versions, explain), quadtorch_traces_differ = function(condition) NULL)
}

# k * batch_size + c with a whole k, for each element, if that fits at all three sizes.
affine_in_batch <- function(values, sizes) {
  if (!all(vapply(values, is.numeric, NA))) {
    return(NULL)
  }
  if (length(unique(lengths(values))) > 1) {
    return(if (identical(lapply(values, as.integer), lapply(sizes, seq_len))) quote(seq_len(batch_size)))
  }
  values <- lapply(values, unclass)
  slope <- (values[[2]] - values[[1]]) / (sizes[2] - sizes[1])
  offset <- values[[1]] - slope * sizes[1]
  if (
    !isTRUE(all(slope == round(slope) & unlist(values) == c(outer(slope, sizes)) + c(offset))) || length(dim(slope)) > 1
  ) {
    return(NULL)
  }
  number <- if (is.integer(values[[1]])) as.integer else as.double
  terms <- Map(number(slope), number(offset), f = function(k, c) {
    scaled <- if (identical(k, 1L)) quote(batch_size) else call("*", k, quote(batch_size))
    if (k == 0) {
      c
    } else if (c == 0) {
      scaled
    } else {
      call("+", scaled, c)
    }
  })
  if (length(terms) == 1) terms[[1]] else as.call(c(quote(c), terms))
}

resized <- function(inputs, size) {
  batch <- nrow(inputs$values[[1]])
  inputs$values <- lapply(inputs$values, function(x) {
    if (isTRUE(dim(x)[1] == batch)) x$index_select(0, (seq_len(size) - 1) %% batch) else x
  })
  inputs
}

# What an input's sizes must be: -1 for the batch size, and NA for any.
required_sizes <- function(x, batch, all_matter) {
  sizes <- dim(x)
  sizes[!all_matter & seq_along(sizes) > 1] <- NA
  replace(sizes, seq_along(sizes) == 1 & sizes %in% batch, -1)
}

# Returns a function that gives the records in a mode.
follow_batch <- function(model, inputs, tracer) {
  batch <- dim(inputs$values[[1]])[1]
  sizes <- c(batch, batch + 1, 2 * batch + 3)
  probe <- function(size, training) trace_once(model, resized(inputs, size), training)
  attempt <- function(size) tryCatch(probe(size, NULL), error = function(condition) NULL)
  # A forward() that fails on another size has no batch, and takes the example's shape alone.
  second <- if (tracer$reads_batch && isTRUE(batch > 0)) attempt(sizes[2])
  batched <- !is.null(second)
  if (tracer$reads_batch) {
    tracer$graph$sizes <- lapply(
      inputs$values,
      required_sizes,
      if (batched) batch,
      !batched || tracer$reads_sizes || second$reads_sizes
    )
  }
  if (batched && batch > 1) {
    single <- list(tracer$records, second$records, attempt(1)$records)
    tracer$graph$needs_several <- is.null(try_merge(single, function(values) affine_in_batch(values, c(sizes[1:2], 1))))
  }
  function(training) {
    own <- if (is.null(training)) tracer$records else trace_once(model, inputs, training)$records
    if (!batched) {
      return(own)
    }
    try_merge(c(list(own), lapply(sizes[-1], function(size) probe(size, training)$records)), function(values) {
      affine_in_batch(values, sizes)
    }) %||%
      abort(
        "trace",
        "forward() of ",
        class_name(model),
        " depends on the batch size in a way that a graph cannot follow, as a loop over the ",
        "batch does. A graph can pass on `k * x$size(0) + c`, and compute with it as a tensor."
      )
  }
}

# If the two modes differ in more than flags, or the modules are in different ones, the graph keeps to the present mode.
follow_mode <- function(model, inputs, tracer, records_in) {
  if (!tracer$reads_mode) {
    return(records_in(NULL))
  }
  flag <- function(values) {
    if (rlang::is_bool(values[[1]]) && rlang::is_bool(values[[2]])) {
      if (values[[1]]) quote(self$training) else quote(!self$training)
    }
  }
  agree <- all(vapply(
    model$modules(),
    function(module) is_leaf_module(module) || module$training == model$training,
    NA
  ))
  merged <- if (agree) try_merge(list(records_in(TRUE), records_in(FALSE)), flag)
  if (is.null(merged)) {
    tracer$graph$only_mode <- model$training
  }
  merged %||% records_in(NULL)
}
