#' Reading and editing a graph
#'
#' `traced$graph` is the graph of a [traced][tracing] module, and `graph$nodes` is a named list of its nodes, in the
#' order in which they run. An edit takes effect at the next call. `print()`, `as.data.frame()` and `plot()` take the
#' module or its graph.
#'
#' @section Nodes:
#' | | |
#' |---|---|
#' | `name` | its variable in `$code` |
#' | `op` | `"placeholder"`, `"get_attr"`, `"call_module"`, `"call_function"`, `"call_method"` or `"output"` |
#' | `target` | a path such as `"layers.0"`, a function or its name such as `"torch$add"`, or a method. It can be set |
#' | `args`, `kwargs` | lists of nodes and plain values. They can be set |
#' | `shape`, `dtype` | of its value on the example, or `NULL` if that is not a tensor |
#' | `users`, `all_input_nodes` | the nodes that use it, with those from edits last, and the nodes that it uses |
#' | `replace_all_uses_with(node)` | makes its other users use that node |
#'
#' @section Graphs:
#' | | |
#' |---|---|
#' | `call_function(f, args, kwargs)`, `call_method(name, args, kwargs)` | add a node, and return it |
#' | `call_module(path, args, kwargs)`, `get_attr(path)` | likewise |
#' | `with(graph$inserting_after(node), ...)`, `inserting_before(node)` | where to add: by default, before the output |
#' | `erase_node(node)`, `eliminate_dead_code()` | remove a node that has no users, or all such pure nodes |
#' | `lint()` | checks that each node comes after those that it uses |
#' @examples
#' model <- torch$nn$Sequential(fc = torch$nn$Linear(2, 2), squash = torch$nn$Tanh())
#' traced <- torch$fx$symbolic_trace(model, torch$ones(1, 2))
#' graph <- traced$graph
#' old <- graph$nodes$squash
#' new <- with(graph$inserting_after(old), graph$call_function(torch$relu, old$args))
#' old$replace_all_uses_with(new)
#' graph$erase_node(old)
#' traced$code
#' @name graphs
#' @include objects.R nn-layer-types.R
NULL

new_reference <- function(name) structure(name, class = "quadtorch_reference")
is_reference <- function(x) inherits(x, "quadtorch_reference")

map_references <- function(values, f) {
  map_leaves(values, function(x) if (is_reference(x) || inherits(x, "quadtorch_node")) f(x) else x)
}

references_in <- function(x) {
  if (is_reference(x)) {
    unclass(x)
  } else if (rlang::is_bare_list(x)) {
    unique(unlist(lapply(x, references_in), use.names = FALSE))
  }
}

inputs_of <- function(record) references_in(record[c("args", "kwargs")])

# They come first.
placeholders <- function(graph) {
  records <- records_of(graph)
  names(records)[seq_len(Position(function(record) record$op != "placeholder", records) - 1)]
}

fresh_name <- function(graph, op, target, args) {
  if (!is.character(target)) {
    target <- if (is.function(target)) "custom" else .subset2(target, "name")
  }
  special <- c("[" = "getitem", "[[" = "getitem", "[<-" = "setitem", "$" = "getattr")
  stem <- if (target == "run_op") {
    args[[1]]
  } else if (target %in% names(special)) {
    special[[target]]
  } else if (op == "placeholder") {
    target
  } else {
    gsub("[^[:alnum:]_]", "_", sub(".*[$]", "", target))
  }
  stem <- if (op == "placeholder" || make.names(stem) == stem) {
    stem
  } else {
    paste0(if (op == "call_module") "layer_" else "node_", stem)
  }
  unused_name(graph, stem)
}

add_record <- function(graph, op, target, args = NULL, kwargs = NULL, modes = list(), before = ring_ends) {
  name <- fresh_name(graph, op, target, args)
  record <- list(
    name = name,
    op = op,
    target = target,
    args = as.list(args),
    kwargs = if (length(kwargs) > 0) kwargs else list(),
    modes = modes
  )
  insert_record(graph, record, before)
  new_reference(name)
}

# A node object is a view of its record.
new_node <- function(graph, name) new_object("Node", "node", graph = graph, name = unclass(name))
nodes_named <- function(graph, names) lapply(stats::setNames(nm = names), new_node, graph = graph)

record_of <- function(node) {
  cells_of(node$graph)[[node$name]]$record %||% abort("name", "The node `", node$name, "` has been erased.")
}

name_in <- function(graph, node) {
  self <- state_of(check_class(node, "quadtorch_node", "a node", "node"))
  if (!identical(self$graph, graph)) {
    abort("argument", "The node `", self$name, "` belongs to another graph.")
  }
  record_of(self)$name
}

as_arguments <- function(graph, values) {
  map_references(if (rlang::is_bare_list(values)) values else list(values), function(node) {
    new_reference(name_in(graph, node))
  })
}

# A function of `torch` is stored by its name.
as_target <- function(op, target) {
  if (op == "call_function" && is.function(target)) {
    known <- Find(function(name) identical(torch_members[[name]], target), sort(names(torch_members)))
    return(if (is.null(known)) target else paste0("torch$", known))
  }
  if (!rlang::is_string(target) || !nzchar(target)) {
    abort("argument", "The target of a ", op, " node must be a name", if (op == "call_function") " or a function", ".")
  }
  target
}

inserter <- function(op) {
  function(self, target, args = list(), kwargs = list()) {
    before <- self$insert_before %||% cells_of(self)[[ring_ends]]$before
    new_node(
      self,
      add_record(
        self,
        op,
        as_target(op, target),
        unname(as_arguments(self, args)),
        as_arguments(self, kwargs),
        before = before
      )
    )
  }
}

insertion_point <- function(self, before) {
  cells <- cells_of(self)
  while (identical(cells[[before]]$record$op, "placeholder")) {
    before <- cells[[before]]$after
  }
  if (before == ring_ends) {
    abort("argument", "Nothing can come after the output.")
  }
  structure(list(graph = self, before = before), class = "quadtorch_insertion_point")
}

#' @export
with.quadtorch_insertion_point <- function(data, expr, ...) {
  check_dots_empty(...)
  graph <- data$graph
  outer <- graph$insert_before
  on.exit(graph$insert_before <- outer)
  graph$insert_before <- data$before
  expr
}

erase_node <- function(self, node) {
  name <- name_in(self, node)
  users <- users_of(self, name)
  if (length(users) > 0 || node$op %in% c("output", "placeholder") || identical(name, self$insert_before)) {
    abort(
      "argument",
      "The node `",
      name,
      "` cannot be erased",
      if (length(users) > 0) paste0(": it is used by ", toString(users)),
      "."
    )
  }
  remove_record(self, name)
}

# For each use of one node by another, the position of the `user`, and the `name` and position of its `input`.
graph_edges <- function(records) {
  inputs <- lapply(records, inputs_of)
  names <- as.character(unlist(inputs, use.names = FALSE))
  list(user = rep(seq_along(records), lengths(inputs)), name = names, input = match(names, names(records)))
}

lint_graph <- function(self) {
  edges <- graph_edges(records_of(self))
  late <- which(is.na(edges$input) | edges$input >= edges$user)[1]
  if (!is.na(late)) {
    user <- names(records_of(self))[edges$user[late]]
    abort("trace", "The node `", user, "` uses `", edges$name[late], "`, which does not come before it.")
  }
}

all_nodes <- function(self) {
  self$nodes <- self$nodes %||% nodes_named(self, names(records_of(self)))
  self$nodes
}

changes_in_place <- function(graph, record) {
  if (record$op == "call_module") {
    return(isTRUE(held_member(graph$owner$get_submodule(record$target), "inplace")))
  }
  !is.character(record$target) ||
    endsWith(record$target, "_") ||
    record$target == "[<-" ||
    isTRUE(record$kwargs$inplace)
}

object_kind(
  "Graph",
  version = 2L,
  properties = list(nodes = all_nodes),
  # The last step of `graph$nodes$name$args <- value`.
  setters = list(nodes = function(self, value) {
    if (!identical(value, all_nodes(self))) {
      abort("argument", "The nodes cannot be set. Add and erase them through the graph.")
    }
  }),
  methods = list(
    call_function = inserter("call_function"),
    call_method = inserter("call_method"),
    call_module = inserter("call_module"),
    get_attr = inserter("get_attr"),
    inserting_before = function(self, node) insertion_point(self, name_in(self, node)),
    inserting_after = function(self, node) insertion_point(self, cells_of(self)[[name_in(self, node)]]$after),
    erase_node = erase_node,
    lint = function(self) invisible(lint_graph(self)),
    eliminate_dead_code = function(self) {
      for (record in rev(records_of(self))) {
        dead <- !record$op %in% c("output", "placeholder") &&
          !changes_in_place(self, record) &&
          length(users_of(self, record$name)) == 0
        if (dead) erase_node(self, new_node(self, record$name))
      }
    }
  ),
  describe = function(self) {
    paste(utils::capture.output(print(graph_table(self), right = FALSE, row.names = FALSE)), collapse = "\n")
  }
)

set_field <- function(self, field, value) replace_record(self$graph, replace(record_of(self), field, list(value)))

with_nodes <- function(self, field) map_references(record_of(self)[[field]], function(name) new_node(self$graph, name))

object_kind(
  "Node",
  fields = "name",
  properties = list(
    op = function(self) record_of(self)$op,
    target = function(self) record_of(self)$target,
    args = function(self) with_nodes(self, "args"),
    kwargs = function(self) with_nodes(self, "kwargs"),
    shape = function(self) example_outputs(self$graph)[[record_of(self)$name]]$shape,
    dtype = function(self) example_outputs(self$graph)[[record_of(self)$name]]$dtype,
    users = function(self) nodes_named(self$graph, users_of(self$graph, self$name)),
    all_input_nodes = function(self) nodes_named(self$graph, as.character(inputs_of(record_of(self))))
  ),
  setters = list(
    target = function(self, value) set_field(self, "target", as_target(record_of(self)$op, value)),
    args = function(self, value) set_field(self, "args", unname(as_arguments(self$graph, value))),
    kwargs = function(self, value) set_field(self, "kwargs", as_arguments(self$graph, value))
  ),
  methods = list(replace_all_uses_with = function(self, node) {
    new <- name_in(self$graph, node)
    users <- setdiff(users_of(self$graph, record_of(self)$name), new)
    swap <- function(name) if (name == self$name) new_reference(new) else name
    # With no users left to search, each of them leaves at no cost.
    editing(self$graph, {
      self$graph$cells[[self$name]]$users <- intersect(users_of(self$graph, self$name), new)
      for (user in users) {
        put_record(self$graph$cells, user, map_references(self$graph$cells[[user]]$record, swap))
      }
    })
    invisible(nodes_named(self$graph, users))
  }),
  describe = function(self) self$name
)
