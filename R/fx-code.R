# From C++ ops to the public calls that a graph stores, and from a graph to the R code that it runs.

# The arguments as a user would type them: those before the first default by position, and no others at their defaults.
# A method's tensor comes first.
typed_arguments <- function(op, arguments, self = NULL) {
  typed <- unname(arguments[names(op$formals)[self]])
  by_position <- TRUE
  for (i in setdiff(seq_along(op$formals), self)) {
    name <- names(op$formals)[i]
    is_required <- identical(op$formals[[i]], required)
    if (op$variadic[i]) {
      typed <- c(typed, unname(arguments[[name]]))
      by_position <- FALSE
    } else if (
      !name %in% names(arguments) || (!is_required && is_unremarkable(name, arguments[[name]], op$formals[[i]]))
    ) {
      by_position <- FALSE
    } else {
      by_position <- by_position && is_required
      typed <- c(typed, stats::setNames(arguments[name], if (by_position) "" else name))
    }
  }
  typed
}

# A few arguments are shown even at their defaults, since passes over a graph read or change them.
is_unremarkable <- function(name, value, default) {
  !name %in% c("dim", "keepdim", "inplace", "training") && identical(value, eval(default))
}

public_call <- function(op, arguments) {
  name <- r_name(op$name)
  if (name %in% c("[", "[<-")) {
    subscript_call(name, arguments)
  } else if ("function" %in% op$traits) {
    list(op = "call_function", target = paste0("torch$", name), arguments = typed_arguments(op, arguments))
  } else if ("method" %in% op$traits && (name != "quad" || is_tensor(arguments$input))) {
    # quad() also takes R values, which have no methods.
    list(op = "call_method", target = name, arguments = typed_arguments(op, arguments, op$self))
  } else if ("property" %in% op$traits) {
    list(op = "call_function", target = "$", arguments = list(arguments$input, name))
  } else {
    in_order <- arguments[intersect(names(op$formals), names(arguments))]
    list(op = "call_function", target = "run_op", arguments = c(list(op$name), unname(in_order)))
  }
}

# Saved graphs call this for the few ops that have no public name. They hold the arguments without names, so neither
# this function nor the order of those ops' parameters may change.
run_op <- function(name, ...) {
  arguments <- stats::setNames(list(...), names(declaration(name)$formals)[seq_len(...length())])
  do.call(native, c(list(name), arguments), quote = TRUE)
}

# Each subscript stays a list of one item, named by its kind.
subscript_call <- function(name, arguments) {
  flags <- c(arguments$one_based, arguments$inclusive_stop, arguments$strict_bounds) %||% TRUE
  options <- if (!any(flags)) {
    list(style = "python")
  } else if (!all(flags)) {
    list(
      options = call(
        "torch_extract_opts",
        NULL,
        one_based = flags[1],
        inclusive_stop = flags[2],
        disallow_out_of_bounds = flags[3]
      )
    )
  }
  index <- lapply(seq_along(arguments$index), function(i) arguments$index[i])
  last <- if (name == "[<-") arguments["value"] else arguments["drop"][!arguments$drop]
  list(op = "call_function", target = name, arguments = c(list(arguments$x), index, options, last))
}

subscript_code <- function(subscript, code_of) {
  if (!rlang::is_bare_list(subscript, 1) || is.null(names(subscript))) {
    return(code_of(subscript))
  }
  switch(
    names(subscript),
    all = rlang::missing_arg(),
    rest = quote(all_dims()),
    range = Reduce(
      function(a, b) call(":", a, b),
      lapply(subscript$range[c(TRUE, TRUE, !is.null(subscript$range[[3]]))], code_of)
    ),
    code_of(subscript[[1]])
  )
}

member_code <- function(owner, path) {
  Reduce(function(code, name) call("$", code, as.name(name)), strsplit(path, ".", fixed = TRUE)[[1]], owner)
}

is_plain_value <- function(x) is.null(x) || is.language(x) || (is.atomic(x) && length(x) <= 16 && !is.object(x))

# Returns the assignments, named by node; the `spent` values that nothing needs after each; and the values that are too
# large to write out.
graph_program <- function(graph) {
  records <- records_of(graph)
  constants <- list()
  code_of <- function(x) {
    if (is_reference(x)) {
      return(as.name(unclass(x)))
    }
    if (inherits(x, "quadtorch_dtype")) {
      return(call("$", quote(torch), as.name(unclass(x))))
    }
    if (rlang::is_bare_list(x)) {
      return(as.call(c(quote(list), lapply(x, code_of))))
    }
    if (inherits(x, "quadtorch_size") || is_plain_value(x)) {
      return(unclass(x))
    }
    constants[[length(constants) + 1]] <<- x
    call("[[", quote(self$graph_constants), as.numeric(length(constants)))
  }
  steps <- lapply(Filter(function(record) record$op != "placeholder", records), function(record) {
    code <- in_modes(record_code(record, code_of), record$modes, code_of)
    if (record$op == "output") code else call("<-", as.name(record$name), code)
  })
  if ("batch_size" %in% unlist(lapply(steps, all.names))) {
    steps <- c(list(bquote(batch_size <- .(as.name(names(records)[1]))$size(0))), steps)
  }
  edges <- graph_edges(records)
  last_use <- replace(seq_along(records), edges$input, edges$user)
  spent <- split(names(records), factor(match(names(records)[last_use], names(steps)), seq_along(steps)))
  list(steps = steps, spent = unname(spent), constants = constants)
}

# The operator that a graph's code shows for a function, or NULL.
infix_for <- function(target) {
  ops <- c(operator_ops[c("+", "-", "*", "/", "^")], `%**%` = "matmul")
  Find(function(operator) paste0("torch$", ops[[operator]]) == target, names(ops))
}

record_code <- function(record, code_of) {
  target <- record$target
  is_subscript <- is.character(target) && target %in% c("[", "[<-")
  arguments <- c(
    lapply(record$args, if (is_subscript) function(x) subscript_code(x, code_of) else code_of),
    lapply(record$kwargs, code_of)
  )
  if (record$op == "call_function" && is.character(target)) {
    if (target == "$") {
      return(call("$", arguments[[1]], as.name(arguments[[2]])))
    }
    is_binary <- length(record$args) == 2 && length(arguments) == 2
    infix <- if (is_binary && is_reference(record$args[[1]])) infix_for(target)
    return(as.call(c(function_code(infix %||% target), arguments)))
  }
  switch(
    record$op,
    output = arguments[[1]],
    get_attr = member_code(quote(self), target),
    call_module = as.call(c(member_code(quote(self), target), arguments)),
    call_method = as.call(c(call("$", arguments[[1]], as.name(target)), arguments[-1])),
    as.call(c(if (is.function(target)) code_of(target) else call("$", code_of(target), quote(apply)), arguments))
  )
}

function_code <- function(name) {
  if (name == "run_op") {
    return(call(":::", quote(quadtorch), quote(run_op)))
  }
  if (startsWith(name, "torch$")) member_code(quote(torch), chartr("$", ".", substring(name, 7))) else as.name(name)
}

in_modes <- function(code, modes, code_of) {
  if (!is.null(modes$autocast)) {
    code <- bquote(with(torch$autocast("cpu", .(code_of(modes$autocast))), .(code)))
  }
  if (!is.null(modes$cuda_autocast)) {
    code <- bquote(with(torch$autocast("cuda", .(code_of(modes$cuda_autocast))), .(code)))
  }
  if (isTRUE(modes$no_grad)) bquote(with(torch$no_grad(), .(code))) else code
}

# With 17 digits only where 15 would read back as another number.
code_text <- function(code) {
  text <- function(digits) {
    paste(
      trimws(deparse(code, 500L, control = c("keepInteger", "keepNA", "niceNames", "showAttributes", digits))),
      collapse = " "
    )
  }
  read_back <- function(digits) deparse(str2lang(text(digits)), control = "digits17")
  text(if (!identical(read_back(NULL), read_back("digits17"))) "digits17")
}

graph_code <- function(graph) {
  header <- paste0(
    "function(",
    toString(vapply(placeholders(graph), function(name) deparse(as.name(name), backtick = TRUE), "")),
    ") {"
  )
  lines <- c(header, paste0("  ", vapply(graph_program(graph)$steps, code_text, "")), "}")
  structure(paste(lines, collapse = "\n"), class = "quadtorch_code")
}

#' @export
print.quadtorch_code <- function(x, ...) {
  writeLines(x)
  invisible(x)
}
