# From the graph in a .pt2 file to one of ours. The file's text only ever selects from our own tables, names a member
# of a module, or is a string argument: none of it becomes code.
#
# An `import` holds the work in hand. Its `values` are what each of the file's names stands for: a reference to one of
# our nodes, a plain value, or a `held` tensor of the module, which gets a node only if something other than a layer
# reads it.

new_held <- function(path) structure(path, class = "quadtorch_held")
is_held <- function(x) inherits(x, "quadtorch_held")
is_symbolic <- function(x) is_reference(x) || is_held(x)
holds_symbolic <- function(x) any(unlist(map_leaves(list(x), is_symbolic)))

# Gives up on the present op. The import goes on, so that one error can list all such ops.
lack <- function(detail = NULL) rlang::signal("", "quadtorch_lacking", detail = detail)

add_node <- function(import, op, target, arguments = list()) {
  arguments <- map_leaves(arguments, function(x) {
    if (!is_held(x)) {
      return(x)
    }
    import$attributes[[x]] <- import$attributes[[x]] %||% add_record(import$graph, "get_attr", unclass(x))
    import$attributes[[x]]
  })
  named <- nzchar(rlang::names2(arguments))
  add_record(import$graph, op, target, unname(arguments[!named]), arguments[named], import$modes)
}

item_of <- function(import, value, position) add_node(import, "call_function", "[[", list(value, position))

# The `dtype` and `rank` of a value that is a tensor, and its `sizes`, with NA for those that are not fixed.
form_of <- function(import, x) {
  if (is_held(x)) {
    list(dtype = import$tensors[[x]]$dtype, rank = import$tensors[[x]]$ndim)
  } else if (is_reference(x)) {
    import$forms[[x]]
  }
}

declared_form <- function(import, name) {
  meta <- import$metas[[name]]
  if (!is.null(meta)) {
    fixed <- function(size) if (is_whole_number(size[["as_int"]])) size[["as_int"]] else NA
    sizes <- vapply(json_part(meta, "sizes"), fixed, 1, USE.NAMES = FALSE)
    list(dtype = pt2_dtype(meta[["dtype"]]), rank = length(sizes), sizes = sizes)
  }
}

bind_value <- function(import, name, value) {
  import$values[[name]] <- value
  if (is_reference(value)) import$forms[[value]] <- declared_form(import, name)
}

value_named <- function(import, name) {
  value <- if (rlang::is_string(name)) import$values[[name]]
  if (inherits(value, "quadtorch_lacking")) {
    rlang::cnd_signal(value)
  }
  value %||% abort("format", "its graph uses a value that nothing before has made.")
}

# A whole number that R's integers cannot hold becomes a tensor, and so keeps its digits and its category.
decode_integer <- function(x) {
  if (
    rlang::is_string(x) &&
      grepl("^-?[0-9]{1,19}$", x, perl = TRUE) ||
      is_whole_number(x) && abs(x) > .Machine$integer.max
  ) {
    return(quad(x)$long())
  }
  if (is_whole_number(x)) as.integer(x) else abort("format", "it has something else where an integer should be.")
}

decode_real <- function(x) {
  special <- c(Infinity = Inf, `-Infinity` = -Inf, `NaN` = NaN)
  if (rlang::is_string(x) && x %in% names(special)) {
    return(special[[x]])
  }
  if (is.numeric(x)) as.double(x) else abort("format", "it has something else where a number should be.")
}

# An argument is a union, whose one name says what it holds. A plural name holds a list of the singular.
decode_argument <- function(import, argument) {
  kind <- json_kind(argument)
  x <- argument[[1]]
  items <- function(decode) {
    values <- lapply(unname(json_part(argument, kind)), decode)
    if (length(values) > 0 && all(vapply(values, rlang::is_bare_atomic, NA))) unlist(values) else values
  }
  inner <- function(x) decode_argument(import, x)
  tensor <- function(x) value_named(import, json_text(x, "name"))
  switch(
    kind,
    as_none = ,
    as_device = ,
    as_memory_format = NULL,
    as_layout = if (!isTRUE(x == 7)) lack("a sparse layout"),
    as_tensor = tensor(x),
    as_tensors = items(tensor),
    as_name = value_named(import, x),
    as_int = decode_integer(x),
    as_ints = items(decode_integer),
    as_float = decode_real(x),
    as_floats = items(decode_real),
    as_complex = complex(real = decode_real(x[["real"]]), imaginary = decode_real(x[["imag"]])),
    as_bool = json_part(argument, kind, rlang::is_bool),
    as_bools = items(isTRUE),
    as_string = json_part(argument, kind, rlang::is_string),
    as_scalar_type = pt2_dtype(x),
    as_sym_int = ,
    as_sym_float = ,
    as_sym_bool = ,
    as_optional_tensor = inner(x),
    as_sym_ints = ,
    as_sym_floats = ,
    as_sym_bools = ,
    as_optional_tensors = items(inner),
    as_graph = structure(list(json_part(x, "graph")), class = "quadtorch_subgraph"),
    lack(paste("an argument", kind))
  )
}

# The names of the values that an argument or an output stands for.
value_names <- function(arguments) {
  flat <- unlist(unname(arguments))
  as.character(flat[grepl("(tensors?[.]name|as_name)[0-9]*$", names(flat))])
}

# The innermost module that was running: the `call`, which differs each time, its `path` and its `class`.
node_scopes <- function(node) {
  stack <- node[["metadata"]][["nn_module_stack"]]
  entries <- if (rlang::is_string(stack)) strsplit(strsplit(stack, ";", fixed = TRUE)[[1]], ",", fixed = TRUE)
  lapply(entries[lengths(entries) == 3], function(entry) {
    list(
      call = entry[1],
      path = entry[2],
      class = last_part(entry[3]),
      is_torch = startsWith(entry[3], "torch.nn.")
    )
  })
}

read_node <- function(import, node) {
  inputs <- json_part(node, "inputs")
  scopes <- node_scopes(node)
  for (scope in scopes) {
    if (nzchar(scope$path)) import$classes[[scope$path]] <- scope$class
  }
  names <- vapply(inputs, json_part, "", "name", function(name) {
    identical(name, "") || rlang::is_string(name) && is_identifier(name)
  })
  target <- sub("^torch[.]ops[.]", "", json_text(node, "target"))
  list(
    target = target,
    name = if (startsWith(target, "aten.")) sub("^aten[.]([^.]*).*", "\\1", target) else target,
    arguments = stats::setNames(
      lapply(inputs, json_part, "arg"),
      names
    ),
    outputs = json_part(node, "outputs"),
    made = value_names(node[["outputs"]]),
    scope = if (length(scopes) > 0) {
      scopes[[length(scopes)]]
    } else {
      list(call = "", path = "", class = "", is_torch = FALSE)
    }
  )
}

# A rule gives one value, or a list of the first few outputs. One of our calls that gives several gives them as a list.
bind_outputs <- function(import, node, result) {
  is_several <- length(node$outputs) > 1 || "as_tensors" %in% unlist(lapply(node$outputs, names))
  for (i in seq_along(node$made)) {
    value <- if (rlang::is_bare_list(result)) {
      if (i <= length(result)) {
        result[[i]]
      } else {
        rlang::cnd("quadtorch_lacking", target = node$target, detail = "a later result")
      }
    } else if (is_several) {
      item_of(import, result, i)
    } else {
      result
    }
    bind_value(import, node$made[i], value)
  }
}

note_lack <- function(import, target, condition) {
  detail <- if (!is.null(condition$detail)) paste0(" (with ", condition$detail, ")")
  import$lacking[[strtrim(paste0(condition$target %||% target, detail), 200)]] <- TRUE
}

import_node <- function(import, node) {
  if (grepl("^(_assert_|sym_constrain_range)", node$name)) {
    return()
  }
  import$node <- node
  tryCatch(
    {
      arguments <- lapply(node$arguments, decode_argument, import = import)
      names(arguments)[names(arguments) == "self"] <- "input"
      bind_outputs(import, node, translate_call(import, node$name, arguments))
    },
    quadtorch_lacking = function(condition) {
      note_lack(import, node$target, condition)
      for (name in node$made) {
        bind_value(import, name, add_node(import, "call_function", "lacking"))
      }
    }
  )
}

# Adds the nodes of the file's graph, or of one inside it, and returns its outputs.
import_graph <- function(import, graph, inputs) {
  outer <- mget(c("values", "metas"), import)
  on.exit(list2env(outer, import))
  import$values <- as_table()
  import$metas <- as_table(json_part(graph, "tensor_values"))
  given <- json_part(graph, "inputs")
  if (length(given) != length(inputs)) {
    abort("format", "a graph in it does not have the inputs that it is given.")
  }
  for (i in seq_along(given)) {
    lapply(value_names(given[i]), bind_value, import = import, value = inputs[[i]])
  }
  import$node_count <- import$node_count + length(json_part(graph, "nodes"))
  check_item_count(import$node_count, "nodes")
  nodes <- lapply(graph[["nodes"]], read_node, import = import)
  import$value_count <- import$value_count + sum(lengths(lapply(nodes, `[[`, "made")))
  check_item_count(import$value_count, "values")
  reads <- lapply(nodes, function(node) value_names(node$arguments))
  names <- c(unlist(reads), value_names(json_part(graph, "outputs")))
  readers <- c(rep(seq_along(nodes), lengths(reads)), rep(Inf, length(names) - sum(lengths(reads))))
  last_reader <- as_table(stats::setNames(as.list(readers), names)[!duplicated(names, fromLast = TRUE)])
  for (run in scope_runs(nodes)) {
    is_wanted <- function(name) isTRUE(last_reader[[name]] > max(run))
    if (!import_attention(import, nodes[run], is_wanted)) lapply(nodes[run], import_node, import = import)
  }
  lapply(graph[["outputs"]], function(output) {
    tryCatch(decode_argument(import, output), quadtorch_lacking = function(condition) {
      note_lack(import, "output", condition)
    })
  })
}

# The positions of the nodes, in runs that each come from one call of a module.
scope_runs <- function(nodes) {
  lengths <- rle(vapply(nodes, function(node) node$scope$call, ""))$lengths
  unname(split(seq_along(nodes), rep(seq_along(lengths), lengths)))
}

# For each of the graph's inputs, a held tensor, a new placeholder, or NULL for a constant.
import_inputs <- function(import, program, stored) {
  module <- program[["graph_module"]]
  metas <- as_table(json_part(module[["graph"]], "tensor_values"))
  ranges <- as_table(json_part(program, "range_constraints"))
  spellings <- as.character(unlist(root_signature(module)[["forward_arg_names"]]))
  specs <- json_part(module[["signature"]], "input_specs")
  check_item_count(length(specs), "tensors")
  check_item_count(
    max(length(spellings), sum(vapply(specs, json_kind, "") == "user_input")),
    "inputs",
    pt2_limits$inputs
  )
  lapply(specs, function(spec) {
    kind <- json_kind(spec)
    if (kind %in% c("parameter", "buffer", "tensor_constant")) {
      path <- json_text(spec[[1]], paste0(kind, "_name"))
      x <- stored[[path]] %||% abort("format", "it lacks the tensor \"", path, "\".")
      is_saved <- kind == "buffer" && !isFALSE(spec[[1]][["persistent"]])
      return(hold_tensor(
        import,
        path,
        x,
        if (is_parameter(x)) {
          "parameter"
        } else if (is_saved) {
          "buffer"
        } else {
          "transient"
        }
      ))
    }
    argument <- if (kind == "user_input") spec[[1]][["arg"]]
    if (kind == "constant_input" || kind == "user_input" && length(value_names(list(argument))) == 0) {
      return(NULL)
    }
    if (kind != "user_input" || json_kind(argument) != "as_tensor") {
      abort("unsupported", "it takes an input that is neither a tensor nor a constant.")
    }
    name <- json_text(argument[[1]], "name")
    add_input(import, c(spellings[tolower(spellings) == name], name)[1], json_part(metas, name, is.list), ranges)
  })
}

add_input <- function(import, name, meta, ranges) {
  input <- add_record(import$graph, "placeholder", if (is_identifier(name)) name else "input")
  sizes <- example_sizes(meta)
  import$example_elements <- import$example_elements + prod(sizes)
  if (!isTRUE(import$example_elements <= 2^31)) {
    abort("format", "its example inputs have more than 2^31 elements.")
  }
  # Only the shapes of the example matter.
  import$graph$example[[input]] <- torch$zeros(integer(), dtype = pt2_dtype(meta[["dtype"]]))$expand(sizes)
  import$graph$guards[[input]] <- input_guard(meta, ranges)
  input
}

is_identifier <- function(name) grepl("^[A-Za-z_][A-Za-z0-9_]{0,199}\\z", name, perl = TRUE)

root_signature <- function(module) {
  calls <- json_part(module, "module_call_graph")
  if (length(calls) > 0) calls[[1]][["signature"]]
}

# Puts the outputs back into the tuples and dicts that forward() returned. The tree is JSON inside the JSON.
nested_outputs <- function(module, outputs) {
  taken <- 0
  build <- function(tree) {
    if (is.null(tree[["type"]])) {
      taken <<- taken + 1
      return(if (taken <= length(outputs)) outputs[[taken]])
    }
    items <- lapply(unname(json_part(tree, "children_spec")), build)
    context <- tree[["context"]]
    keys <- if (rlang::is_string(context) && startsWith(context, "[")) {
      parse_untrusted_json(context, "the tree of its outputs")
    } else if (rlang::is_string(context)) {
      module[["treespec_namedtuple_fields"]][[context]][["field_names"]]
    }
    are_names <- length(keys) == length(items) && all(vapply(keys, rlang::is_scalar_atomic, NA))
    if (are_names && length(keys) > 0) stats::setNames(items, unlist(keys)) else items
  }
  nested <- build(parse_untrusted_json(json_text(root_signature(module), "out_spec"), "the tree of its outputs")[[2]])
  if (taken != length(outputs)) {
    abort("format", "the tree of its outputs does not fit its graph.")
  }
  nested
}

# A graph without in-place ops returns the new values of what it changes, before its real outputs.
import_outputs <- function(import, module, inputs, outputs) {
  specs <- json_part(module[["signature"]], "output_specs")
  kinds <- vapply(specs, json_kind, "")
  if (length(specs) != length(outputs) || !all(kinds == "user_output" | endsWith(kinds, "_mutation"))) {
    abort("unsupported", "its graph has outputs other than those of forward(), such as gradients.")
  }
  input_names <- vapply(module[["graph"]][["inputs"]], function(input) value_names(list(input))[1], "")
  for (i in which(kinds != "user_output")) {
    name <- json_text(specs[[i]][[1]], sub("mutation", "name", kinds[i]))
    changed <- if (kinds[i] == "user_input_mutation") inputs[[match(name, input_names)]] else new_held(name)
    if (is.null(form_of(import, changed)$dtype)) {
      abort("format", "it changes \"", name, "\", which it does not have.")
    }
    add_node(import, "call_method", "copy_", list(changed, outputs[[i]]))
  }
  add_node(import, "output", "output", list(nested_outputs(module, outputs[kinds == "user_output"])))
}

# The graph is in training mode if all its calls were. A call that agrees with that mode goes on to follow it.
settle_mode <- function(import) {
  training <- length(import$flags) > 0 && all(import$flags)
  follow <- function(x) {
    if (!inherits(x, "quadtorch_flag")) {
      x
    } else if (unclass(x) == training) {
      quote(self$training)
    } else {
      unclass(x)
    }
  }
  set_records(import$graph, map_leaves(records_of(import$graph), follow))
  training
}

imported_module <- function(program, stored) {
  module <- json_part(program, "graph_module")
  tables <- c(
    "values",
    "metas",
    "forms",
    "attributes",
    "tensors",
    "kinds",
    "classes",
    "layers",
    "lacking",
    "transposes",
    "paddings",
    "zeros",
    "batch_holders"
  )
  import <- as_table(lapply(stats::setNames(nm = tables), function(name) as_table()))
  list2env(
    list(
      graph = new_graph_state(),
      modes = list(),
      node_count = 0,
      value_count = 0,
      example_elements = 0,
      paths = character()
    ),
    import
  )
  inputs <- import_inputs(import, program, stored)
  if (length(import$graph$example) == 0) {
    abort("unsupported", "its model takes no tensor.")
  }
  import$owned <- as_table(split(import$paths, paste0(".", parent_path(import$paths), recycle0 = TRUE)))
  outputs <- import_graph(import, module[["graph"]], inputs)
  if (length(import$lacking) > 0) {
    abort("unsupported", "it uses ops that quadtorch lacks: ", toString(sort(names(import$lacking))), ".")
  }
  import_outputs(import, module, inputs, outputs)
  order <- vapply(module[["module_call_graph"]], json_part, "", "fqn", rlang::is_string)
  root <- attach_graph(module_tree(import, order, settle_mode(import)), import$graph)
  import$graph$parameter_dtype <- parameter_dtype(root)
  graph_object(root)$eliminate_dead_code()
  # A constant may have been made from a size.
  if (
    !any(names(records_of(import$graph)) %in% names(import$batch_holders)) &&
      !any(startsWith(last_part(c("", import$paths)), "lifted_tensor"))
  ) {
    import$graph$guards <- with_free_batch(import$graph$guards)
  }
  root
}
