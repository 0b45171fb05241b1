# A trace sees plain R numbers. To learn which of them come from sizes or the mode, it is run again with others,
# and the arguments that change become R expressions.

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

# Notes that forward() has read a size of `x`, or all of them, and after which node.
note_sizes <- function(tracer, x, dim = NULL) {
  source <- tracer$sources[[native("identity", x = x)[1]]]$source
  if (is.null(source) || (!is_reference(source) && source$op == "get_attr")) {
    return()
  }
  node <- unclass(with_references(tracer, x))
  after <- cells_of(tracer$graph)[[ring_ends]]$before
  sizes <- dim(x)
  dims <- if (is.null(dim)) seq_along(sizes) - 1 else dim %% length(sizes)
  reads <- lapply(dims, function(d) {
    list(code = call("size_of", node, as.numeric(d)), size = sizes[d + 1], after = after)
  })
  append_elements(tracer, "reads", reads)
}

# A term is the `code` of a size, with its `values` in each trace. These are the sizes that were read and that differ.
read_terms <- function(traces) {
  keys <- lapply(traces, function(trace) vapply(trace$reads, function(read) deparse1(read$code), ""))
  values <- do.call(
    cbind,
    Map(traces, keys, f = function(trace, own) {
      vapply(trace$reads, function(read) as.numeric(read$size), 1)[match(keys[[1]], own)]
    })
  )
  positions <- match(vapply(traces[[1]]$reads, `[[`, "", "after"), names(traces[[1]]$records))
  lapply(which(rowSums(values != values[, 1]) > 0), function(i) {
    list(code = traces[[1]]$reads[[i]]$code, values = values[i, ], position = positions[i])
  })
}

# A number is most likely made from the sizes that were read last. Trying more would find formulas that fit by chance.
most_terms <- 10

# The terms, and then what is commonly made from them, simplest first.
compound_terms <- function(terms) {
  join <- function(operator, left, right) {
    pairs <- expand.grid(i = seq_along(left), j = seq_along(right))
    Map(left[pairs$i], right[pairs$j], f = function(a, b) {
      list(code = call(operator, a$code, b$code), values = match.fun(operator)(a$values, b$values))
    })
  }
  number <- function(k) list(list(code = k, values = k))
  products <- join("*", terms, terms)
  quotients <- lapply(c(2L, 3L, 4L, 8L, 16L, 32L), function(k) {
    join("%/%", c(terms, join("+", terms, number(k - 1L))), number(k))
  })
  c(
    terms,
    products,
    join("*", products, terms),
    join("-", terms, terms),
    join("+", terms, terms),
    do.call(c, quotients)
  )
}

# The code of k * term + c, for the first term that fits all the values with a whole k. NULL if none does.
affine_code <- function(values, terms, number) {
  if (isTRUE(all(values == values[1]))) {
    return(number(values[1]))
  }
  for (term in terms) {
    other <- which.max(term$values != term$values[1])
    k <- (values[other] - values[1]) / (term$values[other] - term$values[1])
    offset <- values[1] - k * term$values[1]
    if (isTRUE(k == round(k) && all(values == k * term$values + offset))) {
      scaled <- if (identical(number(k), 1L)) term$code else call("*", number(k), term$code)
      return(if (offset == 0) scaled else call("+", scaled, number(offset)))
    }
  }
}

# Code for a vector that has these values in the traces, or NULL.
code_for_values <- function(values, terms) {
  if (!all(vapply(values, is.numeric, NA)) || length(dim(values[[1]])) > 1) {
    return(NULL)
  }
  if (length(unique(lengths(values))) > 1) {
    counts <- identical(lapply(values, as.numeric), lapply(lengths(values), function(n) as.numeric(seq_len(n))))
    last <- if (counts) affine_code(lengths(values), terms, as.integer)
    return(if (!is.null(last)) call("seq_len", last))
  }
  number <- if (is.integer(values[[1]])) as.integer else as.double
  table <- do.call(cbind, lapply(values, as.numeric))
  codes <- lapply(seq_len(nrow(table)), function(i) affine_code(table[i, ], terms, number))
  if (all(lengths(codes) > 0)) (if (length(codes) == 1) codes[[1]] else as.call(c(quote(c), codes)))
}

# One list of records for all these traces, or NULL. Unless `by_reads`, only the batch size may show in it.
merge_sizes <- function(traces, by_reads) {
  versions <- lapply(traces, `[[`, "records")
  if (length(unique(lapply(versions, names))) > 1) {
    return(NULL)
  }
  batch <- list(list(code = quote(batch_size), values = vapply(traces, function(trace) as.numeric(trace$batch), 1)))
  reads <- if (by_reads) rev(read_terms(traces))
  terms_before <- function(position) {
    terms <- c(batch, Filter(function(term) term$position < position, reads))
    compound_terms(utils::head(terms[!duplicated(lapply(terms, `[[`, "values"))], most_terms))
  }
  merged <- lapply(seq_along(versions[[1]]), function(i) {
    delayedAssign("terms", if (by_reads) terms_before(i) else batch)
    try_merge(lapply(versions, `[[`, i), function(values) code_for_values(values, terms))
  })
  if (all(lengths(merged) > 0)) stats::setNames(merged, names(versions[[1]]))
}

# Makes nodes of the code that reads sizes, so that the graph knows which values it needs.
add_size_nodes <- function(graph) {
  made <- as_table()
  reads_size <- function(x) is.call(x) && "size_of" %in% all.names(x)
  as_node <- function(code, user) {
    if (!reads_size(code)) {
      return(code)
    }
    key <- deparse1(code)
    node <- made[[key]] %||%
      if (identical(code[[1]], quote(size_of))) {
        place <- insertion_point(graph, cells_of(graph)[[code[[2]]]]$after)$before
        add_record(graph, "call_method", "size", list(new_reference(code[[2]])), list(dim = code[[3]]), before = place)
      } else {
        operands <- lapply(as.list(code)[-1], as_node, user)
        add_record(graph, "call_function", as.character(code[[1]]), operands, before = user)
      }
    assign(key, node, made)
  }
  for (record in records_of(graph)) {
    if (any(unlist(map_leaves(record[c("args", "kwargs")], reads_size)))) {
      record[c("args", "kwargs")] <- map_leaves(record[c("args", "kwargs")], function(x) as_node(x, record$name))
      replace_record(graph, record)
    }
  }
}

# The inputs, cut or repeated to `size` along the dims that `chosen` marks in each.
resized <- function(inputs, chosen, size) {
  inputs$values <- Map(inputs$values, chosen, f = function(x, marks) {
    for (d in which(marks) - 1) {
      x <- x$index_select(d, (seq_len(size) - 1) %% x$size(d))
    }
    x
  })
  inputs
}

# What merging needs of a trace, without the tensors that it holds.
summary_of <- function(tracer) mget(c("records", "reads", "batch"), tracer)

try_trace <- function(model, inputs) {
  suppressWarnings(tryCatch(trace_once(model, inputs, NULL), error = function(condition) NULL))
}

# Traces at three other sizes and at 1, as far as forward() takes them. A table of positions may allow only smaller
# sizes, and a U-Net only multiples. Returns the `inputs` and the `trace` of each, or NULL if too few run.
probe_dims <- function(model, inputs, chosen, n) {
  probes <- list()
  probe <- function(size) {
    changed <- resized(inputs, chosen, size)
    trace <- try_trace(model, changed)
    if (!is.null(trace)) list(list(inputs = changed, trace = summary_of(trace)))
  }
  sizes <- setdiff(c(n + 1, 2 * n + 3, n - 1, 2 * n, n %/% 2, 3 * n, n - 2, (3 * n) %/% 4), n)
  for (size in sizes[sizes > 1]) {
    probes <- c(probes, if (length(probes) < 3) probe(size))
  }
  if (length(probes) >= 2) c(probes, if (n > 1) probe(1))
}

# Finds the dims, other than the batch, that a graph can follow. Those of a sequence and its mask only change together.
# Returns marks for the `free` dims of each input, and the `probes` that showed them.
free_dims <- function(model, inputs, tracer, is_batch) {
  shapes <- lapply(inputs$values, dim)
  owner <- factor(rep(seq_along(shapes), lengths(shapes)), seq_along(shapes))
  sizes <- unlist(shapes, use.names = FALSE)
  place <- sequence(lengths(shapes))
  open <- !unlist(is_batch, use.names = FALSE) & sizes > 0
  free <- logical(length(sizes))
  probes <- list()
  for (i in which(open)) {
    alike <- open & sizes == sizes[i]
    for (chosen in if (!free[i]) unique(list(seq_along(sizes) == i, alike & place == place[i], alike))) {
      found <- probe_dims(model, inputs, split(chosen, owner), sizes[i])
      if (!is.null(found) && !is.null(merge_sizes(c(tracer, lapply(c(probes, found), `[[`, "trace")), TRUE))) {
        free <- free | chosen
        probes <- c(probes, found)
        break
      }
    }
  }
  list(free = split(free, owner), probes = probes)
}

# Returns a function that gives the records in a mode. Sets the graph's `sizes`, which inputs must have: -1 stands for
# the batch size, and NA for any.
follow_sizes <- function(model, inputs, tracer) {
  batch <- tracer$batch
  is_batch <- lapply(inputs$values, function(x) seq_along(dim(x)) == 1 & dim(x) %in% batch)
  with_batch <- function(size) resized(inputs, is_batch, size)
  own <- function(training) if (is.null(training)) tracer else trace_once(model, inputs, training)
  # A forward() that fails on another size has no batch, and takes the example's shape alone.
  second <- if (tracer$reads_batch && isTRUE(batch > 0)) try_trace(model, with_batch(batch + 1))
  if (is.null(second)) {
    tracer$graph$sizes <- if (tracer$reads_batch) lapply(inputs$values, dim)
    return(function(training) own(training)$records)
  }
  all_matter <- tracer$reads_sizes || second$reads_sizes
  others <- if (all_matter) free_dims(model, inputs, tracer, is_batch)
  require_sizes <- function(free) {
    tracer$graph$sizes <- Map(inputs$values, is_batch, free, f = function(x, is_batch, is_free) {
      replace(replace(dim(x), is_free & seq_along(is_batch) > 0, NA), is_batch, -1)
    })
  }
  require_sizes(others$free %||% lapply(is_batch, function(marks) seq_along(marks) > 1))
  if (batch > 1) {
    single <- try_trace(model, with_batch(1))
    tracer$graph$needs_several <- is.null(single) || is.null(merge_sizes(list(tracer, second, single), FALSE))
  }
  function(training) {
    trace <- function(changed) trace_once(model, changed, training)
    traces <- list(own(training), trace(with_batch(batch + 1)), trace(with_batch(2 * batch + 3)))
    in_mode <- function(probe) if (is.null(training)) probe$trace else summary_of(trace(probe$inputs))
    merged <- if (length(others$probes) > 0) merge_sizes(c(traces, lapply(others$probes, in_mode)), TRUE)
    if (is.null(merged) && all_matter) {
      require_sizes(list(FALSE))
    }
    merged %||%
      merge_sizes(traces, FALSE) %||%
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
follow_mode <- function(model, tracer, records_in) {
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
