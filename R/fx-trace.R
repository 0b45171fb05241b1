#' Tracing a module into a graph
#'
#' `torch$fx$symbolic_trace()` runs a copy of the module on an example, and records each built-in layer that it calls
#' and each tensor operation between them. The result is a module that replays those, bit for bit, and shares the
#' layers and parameters of the original. `$graph` is its [graph][graphs], and `$code` is the R code that it runs.
#'
#' * The first dim is the batch. A number that `forward` computes from its size, as `k * size + c`, follows it, and
#'   `self$training` follows the mode.
#' * If `forward` reads other sizes, such as the length of a sequence, it is run again with a few others in each dim.
#'   Numbers then follow those sizes too, and their products, sums, differences and simple quotients. A dim that
#'   `forward` uses in another way, as a loop over it does, must keep the example's size, and any other is an error.
#' * Reading a value that depends on the inputs, the parameters or random draws, as `if` and `$item()` do, is an error
#'   that names the place. `torch$where()` can be traced.
#' * So are R's own random draws, and assignments to `self`.
#' * A branch on a dtype, on an error, or on a size that was not tried, such as one over 2n + 3 for an example of n,
#'   is taken as it was for the example.
#'
#' A traced module also has `node_values(..., nodes = NULL)`, which runs it and gives the value at each of those nodes,
#' and `add_submodule(name, module)`. `set_submodule()` swaps a layer without changing the original.
#' @eval op_docs("tracing")
#' @seealso [low_rank()], [prune_channels()]
#' @examples
#' block <- torch$nn$Module(
#'   "Block",
#'   initialize = function() self$fc <- torch$nn$Linear(4, 4),
#'   forward = function(x) (x + tanh(self$fc(x)))$view(x$size(0), 2, 2)
#' )
#' traced <- torch$fx$symbolic_trace(block(), torch$randn(3, 4))
#' traced$code
#' as.data.frame(traced)
#' plot(traced)
#' traced$node_values(torch$ones(1, 4), nodes = "tanh")
#' @include registry.R
NULL

# While there is a tracer, it sees the modules that are called.
set_tracer <- function(tracer) {
  current$tracer <- tracer
  current$interceptor <- if (!is.null(tracer)) trace_interceptor
}

trace_interceptor <- list(
  call = function(module, inputs) trace_module(current$tracer, module, inputs),
  read_mode = function(module) current$tracer$reads_mode <- TRUE
)

# Runs code without recording its ops.
untraced <- function(code) {
  tracer <- current$tracer
  set_tracer(NULL)
  before <- native("set_tracing", on = FALSE)
  on.exit({
    set_tracer(tracer)
    native("set_tracing", on = before)
  })
  code
}

# A tensor varies if it comes from outside forward(), or if its memory holds anything computed from one that does, or
# from random draws.
varies <- function(tracer, x) {
  any(vapply(
    lapply(tensors_in(x), function(each) native("identity", x = each)),
    function(id) is.null(tracer$sources[[id[1]]]) || !is.null(tracer$varying[[id[2]]]),
    NA
  ))
}

# Notes where each tensor in a value came from. Holding the tensors keeps their identities from being reused.
remember <- function(tracer, value, source, varying) {
  if (is_tensor(value)) {
    force(source)
    identity <- native("identity", x = value)
    tracer$sources[[identity[1]]] <- list(tensor = value, source = source)
    if (varying) tracer$varying[[identity[2]]] <- TRUE
  } else if (is.list(value)) {
    for (i in seq_along(value)) {
      remember(tracer, value[[i]], list(op = "call_function", target = "[[", args = list(source, i)), varying)
    }
  }
}

# A source is a reference to a node, or else a node that is added only once something uses it.
reference_to <- function(tracer, source) {
  if (is_reference(source)) {
    return(source)
  }
  if (source$op == "call_function") {
    source$args[[1]] <- reference_to(tracer, source$args[[1]])
  }
  add_record(tracer$graph, source$op, source$target, source$args)
}

constant_name <- function(number) paste0("tensor_constant", number, recycle0 = TRUE)

# The value with references in place of its tensors. One that nothing made becomes a constant of the graph.
with_references <- function(tracer, x) {
  if (!is_tensor(x)) {
    if (!rlang::is_bare_list(x) && (length(tensors_in(x)) == 0 || inherits(x, "quadtorch_generator"))) {
      return(x)
    }
    parts <- lapply(unclass(x), with_references, tracer = tracer)
    return(
      if (is.object(x)) {
        add_record(tracer$graph, "call_function", "structure", list(parts), list(class = class(x)))
      } else {
        parts
      }
    )
  }
  key <- native("identity", x = x)[1]
  if (is.null(tracer$sources[[key]])) {
    name <- constant_name(length(tracer$constants))
    append_elements(tracer, "constants", list(tracer$originals[[key]] %||% x))
    remember(tracer, x, list(op = "get_attr", target = name), TRUE)
  }
  tracer$sources[[key]]$source <- reference_to(tracer, tracer$sources[[key]]$source)
}

record_call <- function(tracer, op, target, arguments, result, varying) {
  force(varying)
  references <- with_references(tracer, arguments)
  named <- nzchar(rlang::names2(references))
  node <- add_record(tracer$graph, op, target, unname(references[!named]), references[named], modes = current_modes())
  remember(tracer, result, node, varying)
  result
}

current_modes <- function() {
  modes <- list(
    no_grad = if (!torch$is_grad_enabled()) TRUE,
    autocast = native("autocast_dtype", device_type = "cpu"),
    cuda_autocast = native("autocast_dtype", device_type = "cuda")
  )
  modes[lengths(modes) > 0]
}

# The failure is kept, in case forward() catches it.
abort_value_read <- function(tracer, call) {
  # Calls that R makes for itself hold values.
  shown <- if (!is.null(call)) sub("[(].*<pointer.*", "()", deparse1(call))
  tracer$failure <- paste0(
    "In forward() of ",
    utils::tail(tracer$callers, 1),
    ", ",
    if (is.null(shown)) "a condition" else paste0("`", strtrim(shown, 80), "`"),
    " takes a tensor's values outside the graph, where a trace would freeze them. ",
    "Use tensor operations, such as `torch$where()`."
  )
  abort("trace", tracer$failure)
}

# What forward() does behind the back of the graph would not be replayed.
check_replayable <- function(tracer, modules, members, seed) {
  for (i in seq_along(modules)) {
    now <- state_of(modules[[i]])$members
    changed <- names(now)[!as.logical(Map(identical, now, members[[i]][seq_along(now)]))]
    if (length(changed) > 0 && !is_leaf_module(modules[[i]])) {
      abort(
        "trace",
        "forward() of ",
        class_name(modules[[i]]),
        " sets `self$",
        changed[1],
        "`, which a graph cannot. Change a buffer in place."
      )
    }
  }
  if (!identical(seed, globalenv()$.Random.seed)) {
    abort("trace", "forward() draws from R's random generator, and a trace would freeze the draws. Use `torch$rand()`.")
  }
  if (!is.null(tracer$failure)) {
    abort("trace", tracer$failure)
  }
}

# The bridge calls these two.
trace_op <- function(name, arguments, result, sized_by_values) {
  tracer <- current$tracer
  untraced({
    # Another name for an op is recorded as the op itself.
    called <- declaration(name)
    op <- declaration(called$original)
    arguments <- as.list(arguments)
    names(arguments) <- names(op$formals)[match(names(arguments), names(called$formals))]
    record_op(tracer, op, arguments, result, sized_by_values)
  })
}

trace_condition <- function(x) {
  tracer <- current$tracer
  untraced(if (varies(tracer, x)) abort_value_read(tracer, tracer$calls[[native("identity", x = x)[1]]]))
}

identities <- function(x) vapply(tensors_in(x), function(each) native("identity", x = each)[1], "")

is_ragged <- function(tracer, x) any(vapply(identities(x), exists, NA, envir = tracer$ragged))

# A graph runs under no policy, so the casts that one makes of an op's operands become nodes.
with_policy_casts <- function(tracer, name, arguments) {
  dtype <- if (!is.null(current$casts)) {
    native("policy_operand_dtype", name = name, operands = c(list(), tensors_in(arguments)))
  }
  if (is.null(dtype)) {
    return(arguments)
  }
  map_leaves(arguments, function(x) {
    if (!is_tensor(x) || !x$is_floating_point() || x$dtype == dtype) {
      return(x)
    }
    record_call(tracer, "call_method", "to", list(x, dtype), x$to(dtype), varies(tracer, x))
  })
}

record_tensor_op <- function(tracer, op, arguments, result, varying, sized_by_values) {
  public <- public_call(op, with_policy_casts(tracer, op$name, arguments))
  record_call(tracer, public$op, public$target, public$arguments, result, varying)
  has_dims <- length(dim(tensors_in(result)[[1]])) > 0
  if (has_dims && (sized_by_values || is_ragged(tracer, arguments)) && varying) {
    lapply(identities(result), assign, TRUE, envir = tracer$ragged)
  }
  if ("count_follows_sizes" %in% op$traits) {
    tracer$reads_batch <- tracer$reads_sizes <- TRUE
  }
  if (is.logical(result)) tracer$calls[[native("identity", x = result)[1]]] <- forward_call(tracer)
}

record_op <- function(tracer, op, arguments, result, sized_by_values) {
  varying <- varies(tracer, arguments) || "random" %in% op$traits
  reads_sizes <- "reads_sizes" %in% op$traits
  if (length(tensors_in(result)) > 0) {
    record_tensor_op(tracer, op, arguments, result, varying, sized_by_values)
  } else if (if (reads_sizes) is_ragged(tracer, arguments) else varying && !"reads_no_values" %in% op$traits) {
    abort_value_read(tracer, forward_call(tracer))
  } else if (reads_sizes) {
    note_sizes(tracer, arguments$input, arguments$dim)
    tracer$reads_batch <- TRUE
    is_batch_size <- op$name == "size" && identical(as.numeric(c(arguments$dim, result)), c(0, tracer$batch))
    tracer$reads_sizes <- tracer$reads_sizes || !is_batch_size
  }
}

# The latest call that was made from outside the package and R itself, below the running forward().
forward_call <- function(tracer) {
  parents <- sys.parents()
  is_users <- function(frame) {
    frame > tracer$frame &&
      !is_package_frame(frame) &&
      !environmentName(environment(sys.function(frame))) %in% c("base", "stats")
  }
  typed_call(max(tracer$frame, which(vapply(parents, is_users, NA) & parents < seq_along(parents))))
}

# A built-in layer is one node. Any other module is traced through.
trace_module <- function(tracer, module, inputs) {
  path <- tracer$paths[[module_address(module)]]
  if (!is.null(path) && nzchar(path) && is_leaf_module(module)) {
    return(trace_whole(tracer, "call_module", path, inputs, run_module(module, inputs)))
  }
  outer <- tracer$callers
  on.exit(tracer$callers <- outer)
  tracer$callers <- c(outer, paste0(class_name(module), if (isTRUE(nzchar(path))) paste0(" `", path, "`")))
  run_module(module, inputs)
}

trace_whole <- function(tracer, op, target, inputs, code) {
  force(tracer)
  force(inputs)
  untraced({
    result <- code
    record_call(tracer, op, target, inputs, result, TRUE)
  })
}

# Transformers only call the layers that they hold, and so are traced through.
is_leaf_module <- function(module) {
  is_builtin(module) &&
    !is_container(module) &&
    is.null(graph_of(module)) &&
    !startsWith(class_name(module), "Transformer")
}

# Traces a copy, so that no statistic of the model changes. Its layers run in evaluation mode, which takes any batch.
trace_once <- function(model, inputs, training) {
  copies <- new.env()
  copy <- copy_module(model, copies)
  modules <- without_repeats(named_modules(copy))
  for (module in modules) {
    set_mode(module, !is_leaf_module(module) && (training %||% module$training))
  }
  tracer <- list2env(list(
    graph = new_graph_state(),
    sources = as_table(),
    calls = as_table(),
    varying = as_table(),
    ragged = as_table(),
    constants = list(),
    reads = list(),
    reads_batch = FALSE,
    reads_sizes = FALSE,
    reads_mode = FALSE,
    batch = dim(inputs$values[[1]])[1],
    frame = sys.nframe(),
    originals = as_table(),
    paths = as_table(stats::setNames(
      as.list(names(modules)),
      vapply(modules, module_address, "")
    ))
  ))
  for (original in do.call(
    c,
    lapply(named_modules(model), function(module) tensors_in(own_members(module, "value")))
  )) {
    made <- copies[[rlang::obj_address(original)]]
    if (!is.null(made)) tracer$originals[[native("identity", x = made)[1]]] <- original
  }
  held <- c(named_parameters(copy), named_buffers(copy))
  for (i in seq_along(held)) {
    remember(tracer, held[[i]], list(op = "get_attr", target = names(held)[i]), TRUE)
  }
  values <- lapply(inputs$values, function(x) x$detach()$clone())
  for (name in names(values)) {
    remember(tracer, values[[name]], add_record(tracer$graph, "placeholder", name), TRUE)
    note_sizes(tracer, values[[name]])
  }

  members <- lapply(modules, function(module) state_of(module)$members)
  output <- keeping_random_state(untraced(with(torch$enable_grad(), {
    # Seeded draws leave R's generator alone.
    torch$manual_seed(0)
    seed <- globalenv()$.Random.seed
    set_tracer(tracer)
    native("set_tracing", on = TRUE)
    result <- do.call(copy, stats::setNames(values, inputs$keywords))
    untraced(check_replayable(tracer, modules, members, seed))
    result
  })))
  add_record(tracer$graph, "output", "output", list(with_references(tracer, output)))
  tracer$records <- records_of(tracer$graph)
  names(tracer$constants) <- constant_name(seq_along(tracer$constants) - 1L)
  tracer
}

keeping_random_state <- function(code) {
  state <- torch$get_rng_state()
  on.exit(torch$set_rng_state(state))
  code
}

# The example as tensors, named as the arguments of forward() are.
example_inputs <- function(model, example) {
  inputs <- lapply(if (rlang::is_bare_list(example)) example else list(example), model_input, model = model)
  given <- rlang::names2(inputs)
  graph <- graph_of(model)
  formals <- if (is.null(graph)) setdiff(names(forward_formals(model)), c("self", "...")) else placeholders(graph)
  free <- c(setdiff(formals, given), paste0("input", seq_along(inputs)))
  list(
    values = stats::setNames(inputs, replace(given, !nzchar(given), free[seq_len(sum(!nzchar(given)))])),
    keywords = given
  )
}

# A layer by itself is a graph of one node, which gets all the inputs.
holder_of <- function(layer) {
  new_user_module("Sequential", NULL, list(inherit = "Sequential", forward = function(...) self[[1]](...)))$append(
    layer
  )
}

symbolic_trace <- function(root = required, example = required) {
  check_class(root, "quadtorch_module", "a module")
  if (identical(example, required) || identical(example, list())) {
    abort("argument", "A trace needs an `example`: a tensor, or a list with one for each argument of forward().")
  }
  model <- if (is_leaf_module(root)) holder_of(root) else root
  inputs <- example_inputs(root, example)
  tracer <- trace_once(model, inputs, NULL)
  graph <- tracer$graph
  set_records(graph, follow_mode(model, tracer, follow_sizes(model, inputs, tracer)))
  add_size_nodes(graph)
  graph$example <- make_copy(lapply(inputs$values, function(x) x$detach()))
  # An argument that is named like `torch` has another name in the graph.
  names(graph$example) <- placeholders(graph)
  if (!is.null(graph$sizes)) {
    names(graph$sizes) <- placeholders(graph)
  }
  graph$parameter_dtype <- parameter_dtype(model)
  graph$guards <- graph_of(model)$guards
  new_graph_module(model, graph, tracer$constants)
}

help_page("tracing")
page_arguments(
  root = "This is the module to trace.",
  example = "This is an example of the input: a tensor, or a list with one for each argument of `forward`."
)
r_op(
  "fx$symbolic_trace",
  symbolic_trace,
  "Runs a module on an example, and returns a module that holds the graph of the operations that ran."
)
