# The module that runs a graph.

#' @include fx-graph.R
NULL

graph_of <- function(module) environment(module)$graph

attach_graph <- function(module, graph) {
  graph$owner <- module
  assign("graph", graph, environment(module))
  module
}

# The layers and tensors are the model's own. The modules that hold them are copies, so that a swap stays here.
new_graph_module <- function(model, graph, constants) {
  shell <- environment(copy_module(model, share = function(x) is_tensor(x) || is_leaf_module(x)))
  module <- new_module("GraphModule", NULL)
  module$training <- model$training
  for (name in names(shell$kinds)[shell$kinds != "value"]) {
    register(module, name, shell$members[[name]], shell$kinds[[name]])
  }
  for (name in names(constants)) {
    register(module, name, constants[[name]], "transient")
  }
  attach_graph(module, graph)
}

check_graph_inputs <- function(module, graph, inputs) {
  if (!is.null(graph$only_mode) && module$training != graph$only_mode) {
    abort("trace", "forward() takes another path in this mode than in the one that was traced. Trace the model again.")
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

# Returns the output. With `wanted`, it stops after those nodes, and returns what `keep` makes of each one's value.
run_graph <- function(module, inputs, wanted = NULL, keep = make_copy) {
  graph <- graph_of(module)
  inputs <- lapply(bind_inputs(graph, inputs), model_input, model = module)
  check_graph_inputs(module, graph, inputs)
  scope <- list2env(c(inputs, list(self = module)), parent = topenv())
  values <- lapply(inputs[intersect(wanted, names(inputs))], keep)
  steps <- program_of(graph)$steps
  for (i in seq_len(if (is.null(wanted)) length(steps) else max(0, which(names(steps) %in% wanted)))) {
    value <- eval(steps[[i]], scope)
    if (names(steps)[i] %in% wanted) values[names(steps)[i]] <- list(keep(value))
  }
  if (is.null(wanted)) value else values[wanted]
}

node_values <- function(self, ..., nodes = NULL) {
  graph <- graph_of(self)
  wanted <- vapply(
    if (inherits(nodes, "quadtorch_node")) list(nodes) else nodes %||% names(graph$records),
    function(node) if (is.character(node)) node else name_in(graph, node),
    "",
    USE.NAMES = FALSE
  )
  if (!all(wanted %in% names(graph$records))) {
    abort_unknown_name("nodes$", setdiff(wanted, names(graph$records))[1], names(graph$records))
  }
  run_graph(self, list(...), wanted)
}

# The shape and dtype of each node's value on the example. They are worked out again after any edit, swap or cast.
example_outputs <- function(graph) {
  module <- graph$owner
  signature <- list(format_tree(module), lapply(module$state_dict(), function(x) list(dim(x), x$dtype)))
  if (!identical(graph$outputs$signature, signature)) {
    copy <- copy_module(module)
    found <- list()
    note <- function(x) {
      found[[length(found) + 1]] <<- if (is_tensor(x)) list(shape = x$shape, dtype = x$dtype) else list()
    }
    # The example follows a cast of the parameters. In the middle of an edit, later nodes may have no value.
    recast <- !identical(parameter_dtype(module), graph$parameter_dtype)
    example <- make_copy(unname(if (recast) cast_floating(graph$example, parameter_dtype(module)) else graph$example))
    keeping_random_state(evaluating(copy, {
      assign("training", graph$only_mode %||% FALSE, environment(copy))
      tryCatch(run_graph(copy, example, names(graph$records), note), quadtorch_error = function(condition) NULL)
    }))
    graph$outputs <- list(signature = signature, found = stats::setNames(found, names(graph$records)[seq_along(found)]))
  }
  graph$outputs$found
}

format_tree <- function(module) vapply(named_modules(module), function(x) if (is_leaf_module(x)) format(x) else "", "")

layer_types$GraphModule <- list(
  forward = function(self, ...) run_graph(self, list(...)),
  casts = FALSE,
  properties = list(
    graph = function(self) graph_object(self),
    code = function(self) graph_code(graph_of(self)),
    graph_constants = function(self) program_of(graph_of(self))$constants
  ),
  # A copy has a graph of its own.
  on_copy = function(self) attach_graph(self, list2env(as.list(graph_of(self)), parent = emptyenv())),
  methods = list(
    node_values = node_values,
    recompile = function(self) invisible(lint_graph(graph_of(self))),
    add_submodule = function(self, target, module) add_submodule(self, target, module)
  )
)

graph_object <- function(x) structure(list(graph_of(x)), class = c("quadtorch_graph", "quadtorch_object"))
