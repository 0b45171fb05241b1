# The module that runs a graph.

#' @include fx-graph.R
NULL

graph_of <- function(module) state_of(module)$graph

attach_graph <- function(module, graph) {
  graph$owner <- module
  assign("graph", graph, state_of(module))
  module
}

# The layers and tensors are the model's own. The modules that hold them are copies, so that a swap stays here.
new_graph_module <- function(model, graph, constants) {
  shell <- state_of(copy_module(model, share = function(x) is_tensor(x) || is_leaf_module(x)))
  module <- new_module("GraphModule", NULL)
  module$training <- model$training
  held <- shell$kinds != "value"
  add_members(state_of(module), shell$members[held], shell$kinds[held])
  # A graph that is traced again already has constants.
  is_new <- !names(constants) %in% names(shell$kinds)[held]
  add_members(state_of(module), constants[is_new], "transient")
  Map(register, list(module), names(constants)[!is_new], constants[!is_new], "transient")
  attach_graph(module, graph)
}

check_graph_inputs <- function(module, graph, inputs) {
  if (!is.null(graph$only_mode) && module$training != graph$only_mode) {
    abort("trace", "forward() takes another path in this mode than in the one that was traced. Trace the model again.")
  }
  if (!is.null(graph$guards)) {
    check_guards(graph$guards, inputs)
  }
  batch <- dim(inputs[[1]])[1]
  if (isTRUE(graph$needs_several) && batch == 1) {
    abort("trace", "forward() takes another path for a batch of one than the one that was traced.")
  }
  for (name in names(graph$sizes)) {
    sizes <- dim(inputs[[name]])
    wanted <- graph$sizes[[name]]
    if (length(sizes) != length(wanted) || any(sizes != replace(wanted, wanted %in% -1, batch), na.rm = TRUE)) {
      shown <- shape_text(replace(replace(wanted, wanted %in% -1, "batch"), is.na(wanted), "any"))
      abort(
        "shape",
        "forward() read its example's sizes, so `",
        name,
        "` must have shape ",
        shown,
        ", not ",
        shape_text(sizes),
        "."
      )
    }
  }
}

bind_inputs <- function(graph, inputs) {
  names <- placeholders(graph)
  given <- rlang::names2(inputs)
  given[!nzchar(given)] <- setdiff(names, given)[seq_len(sum(!nzchar(given)))]
  if (length(given) != length(names) || !setequal(given, names)) {
    abort("argument", "The traced module takes the arguments: ", toString(names), ".")
  }
  stats::setNames(inputs, given)[names]
}

program_of <- function(graph) {
  if (is.null(graph$program)) {
    lint_graph(graph)
    graph$program <- graph_program(graph)
  }
  graph$program
}

# Where a run keeps its values.
graph_scope <- function(module, inputs) {
  graph <- graph_of(module)
  inputs <- lapply(bind_inputs(graph, inputs), model_input, model = module)
  check_graph_inputs(module, graph, inputs)
  list2env(c(inputs, list(self = module)), new.env(parent = topenv()))
}

# Runs these steps of a program. Returns what `keep` makes of the values of those that are `wanted`, by name.
run_steps <- function(program, scope, steps, wanted, keep) {
  values <- stats::setNames(vector("list", length(wanted)), names(program$steps[wanted]))
  slots <- match(steps, wanted)
  for (i in seq_along(steps)) {
    value <- eval(program$steps[[steps[i]]], scope)
    if (!is.na(slots[i])) {
      values[slots[i]] <- list(keep(value))
    }
    for (name in program$spent[[steps[i]]]) {
      scope[[name]] <- NULL
    }
  }
  values
}

# Returns the output. With `wanted`, it stops after those nodes, and returns what `keep` makes of each one's value.
run_graph <- function(module, inputs, wanted = NULL, keep = make_copy) {
  scope <- graph_scope(module, inputs)
  program <- program_of(graph_of(module))
  if (is.null(wanted)) {
    return(run_steps(program, scope, seq_along(program$steps), length(program$steps), identity)[[1]])
  }
  given <- lapply(mget(intersect(placeholders(graph_of(module)), wanted), scope), keep)
  steps <- which(names(program$steps) %in% wanted)
  c(given, run_steps(program, scope, seq_len(max(0, steps)), steps, keep))[wanted]
}

node_values <- function(self, ..., nodes = NULL) {
  graph <- graph_of(self)
  wanted <- vapply(
    if (inherits(nodes, "quadtorch_node")) list(nodes) else nodes %||% names(records_of(graph)),
    function(node) if (is.character(node)) node else name_in(graph, node),
    "",
    USE.NAMES = FALSE
  )
  if (!all(wanted %in% names(records_of(graph)))) {
    abort_unknown_name("nodes$", setdiff(wanted, names(records_of(graph)))[1], names(records_of(graph)))
  }
  run_graph(self, list(...), wanted)
}

# The graph's own example, after any cast of the module.
example_of <- function(graph) {
  dtype <- parameter_dtype(graph$owner)
  if (identical(dtype, graph$parameter_dtype)) graph$example else cast_floating(graph$example, dtype)
}

# A table of the shape and dtype of each node's value on the example. They are worked out again after any edit, swap or
# cast. A loop over the nodes asks for them often, so the layers are looked at only after some module has changed.
example_outputs <- function(graph) {
  module <- graph$owner
  known <- graph$outputs
  revision <- function() list(module_revision(), native("form_changes"))
  if (identical(known$revision, revision())) {
    return(known$found)
  }
  tensors <- unname(c(list(), named_tensors(module, c("parameter", "buffer"))))
  outputs <- list(layers = format_tree(module), forms = native("forms", tensors = tensors), found = known$found)
  if (!identical(known[names(outputs)], outputs)) {
    copy <- copy_module(module)
    found <- list()
    note <- function(x) {
      found[[length(found) + 1]] <<- if (is_tensor(x)) list(shape = x$shape, dtype = x$dtype) else list()
    }
    example <- make_copy(unname(example_of(graph)))
    # In the middle of an edit, later nodes may have no value.
    keeping_random_state(evaluating(copy, {
      set_mode(copy, graph$only_mode %||% FALSE)
      tryCatch(run_graph(copy, example, names(records_of(graph)), note), quadtorch_error = function(condition) NULL)
    }))
    outputs$found <- as_table(stats::setNames(found, names(records_of(graph))[seq_along(found)]))
  }
  graph$outputs <- c(outputs, list(revision = revision()))
  outputs$found
}

format_tree <- function(module) vapply(named_modules(module), function(x) if (is_leaf_module(x)) format(x) else "", "")

# Makes each node that calls a Sequential, as low_rank() leaves them, call its layers instead. Returns whether the graph
# then calls only built-in layers.
open_sequentials <- function(module) all(vapply(records_of(graph_of(module)), open_sequential, NA, module))

open_sequential <- function(record, module) {
  called <- if (record$op == "call_module") module$get_submodule(record$target)
  if (is.null(called) || is_leaf_module(called)) {
    return(TRUE)
  }
  if (!is_builtin(called) || class_name(called) != "Sequential" || has_hooks(called) || length(called) == 0) {
    return(FALSE)
  }
  graph <- graph_of(module)
  inputs <- unname(c(record$args, record$kwargs))
  paths <- joined_path(record$target, names(own_members(called, "module")))
  steps <- character()
  for (path in paths[-length(paths)]) {
    inputs <- list(add_record(graph, "call_module", path, inputs, modes = record$modes, before = record$name))
    steps <- c(steps, unclass(inputs[[1]]))
  }
  replace_record(graph, replace(record, c("target", "args", "kwargs"), list(paths[length(paths)], inputs, list())))
  all(vapply(c(steps, record$name), function(name) open_sequential(cells_of(graph)[[name]]$record, module), NA))
}

layer_kind(
  "GraphModule",
  forward = function(self, ...) run_graph(self, list(...)),
  casts = FALSE,
  properties = list(
    graph = function(self) graph_object(self),
    code = function(self) graph_code(graph_of(self)),
    graph_constants = function(self) program_of(graph_of(self))$constants
  ),
  footer = function(self) c("", graph_code(graph_of(self))),
  # A copy has a graph of its own.
  on_copy = function(self) attach_graph(self, copy_graph(graph_of(self))),
  methods = list(
    node_values = node_values,
    recompile = function(self) invisible(lint_graph(graph_of(self))),
    add_submodule = add_submodule
  )
)

graph_object <- function(x) structure(list(graph_of(x)), class = c("quadtorch_graph", "quadtorch_object"))
