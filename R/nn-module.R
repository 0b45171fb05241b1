#' Modules
#'
#' A module is a function that holds parameters, buffers and other modules. Define a class of your own with
#' `torch$nn$Module()`. Its functions see the module as `self`, and whatever they assign to `self$name` is registered
#' by what it is. Modules are references, as tensors are: `make_copy()` gives an independent one.
#'
#' @section Members:
#' | | |
#' |---|---|
#' | `m(x)`, `m$forward(x)` | run it, with its hooks or without |
#' | `m$parameters()`, `m$buffers()`, `m$children()`, `m$modules()` | lists; each has a `named_` form |
#' | `m[[1]]`, `length(m)`, `as.list(m)`, `m[2:3]`, `m$append(layer)` | a container's layers, counted from 1 |
#' | `m$get_submodule("a.0")`, `m$set_submodule("a.0", layer)`, `m$add_module(name, layer)` | modules by name |
#' | `m$register_parameter(name, p)`, `m$register_buffer(name, x, persistent = TRUE)` | register by name |
#' | `m$add_weight(name, shape, initializer, autocast = TRUE)` | makes and registers a parameter: see [policies] |
#' | `m$state_dict()`, `m$load_state_dict(state, strict = TRUE)` | a named list of tensors, with PyTorch's names |
#' | `m$train(mode = TRUE)`, `m$eval()`, `m$training` | the mode of dropout and batch norm |
#' | `m$zero_grad()`, `m$requires_grad_(flag)`, `m$apply(f)` | on every parameter, or every module |
#' | `m$to(dtype)`, `m$half()`, `m$bfloat16()`, `m$float()`, `m$double()`, `m$quad()` | convert it in place |
#' | `m$to(device)`, `m$cuda()`, `m$cpu()` | move it in place: see [devices] |
#' | `m$register_forward_hook(f)` | calls `f(module, inputs, output)`, and a tensor that it returns is the output |
#' | `m$register_forward_pre_hook(f)` | calls `f(module, inputs)`, and a tensor or list of them replaces the inputs |
#'
#' A hook's handle has `remove()`. A module and its optimizer, given to one `saveRDS()`, go on training when loaded.
#' To exchange weights with PyTorch, pass a state dict through [write_safetensors()] or [read_safetensors()].
#' @eval op_docs("modules")
#' @seealso [layers], [losses], [optimizers], [fit()][fit.quadtorch_module]
#' @examples
#' Net <- torch$nn$Module(
#'   "Net",
#'   initialize = function(width) {
#'     self$hidden <- torch$nn$Linear(2, width)
#'     self$scale <- torch$nn$Parameter(torch$ones(width))
#'   },
#'   forward = function(x) tanh(self$hidden(x)) * self$scale
#' )
#' net <- Net(3)
#' net
#' net(torch$ones(1, 2))
#' names(net$state_dict())
#' @include nn-members.R registry.R
NULL

# The built-in classes, by name.
layer_types <- new.env(parent = emptyenv())

# A module is a closure over its data alone. `members` holds all that `$` reads, and `kinds` says what each is.
# Parameters need no cell of their own: a module and its optimizer hold the same handle, which serialize() keeps shared.
new_module <- function(class, policy, methods = NULL) {
  state <- list2env(
    list(
      version = 1L,
      class = class,
      members = list(),
      kinds = character(),
      uncast = character(),
      training = TRUE,
      policy = policy,
      hooks = list(),
      pre_hooks = list(),
      hooks_made = 0L,
      is_root = TRUE
    ),
    parent = topenv()
  )
  # Saved modules make this call, so its name must never change.
  state$self <- structure(
    eval(quote(function(...) call_module(self, ...)), state),
    class = "quadtorch_module",
    srcref = NULL
  )
  bind <- function(method) {
    `environment<-`(method, list2env(list(self = state$self, torch = torch), parent = environment(method)))
  }
  state$methods <- if (!is.null(methods)) lapply(methods, bind)
  state$self
}

is_module <- function(x) inherits(x, "quadtorch_module")
is_parameter <- function(x) inherits(x, "quadtorch_parameter")

# NULL for a user's class.
type_of <- function(state) if (is.null(state$methods)) layer_types[[state$class]]

call_module <- function(.module, ...) {
  state <- environment(.module)
  if (state$version > 1L) {
    abort_newer_format(state$class)
  }
  if (!is.null(current$tracer)) {
    return(trace_module(current$tracer, .module, list(...)))
  }
  run_module(.module, list(...))
}

run_module <- function(module, inputs) {
  state <- environment(module)
  for (hook in state$pre_hooks) {
    changed <- hook_result(hook(module, inputs)) %||% inputs
    inputs <- if (is_tensor(changed)) list(changed) else changed
  }
  output <- run_forward(state, inputs)
  for (hook in state$hooks) {
    output <- hook_result(hook(module, inputs, output)) %||% output
  }
  output
}

# An R function returns its last value even when that is only an assignment, as in `seen <<- output`. Such a value is
# invisible, and is no replacement.
hook_result <- function(call) {
  result <- withVisible(call)
  holds_tensors <- is_tensor(result$value) || (is.list(result$value) && any(vapply(result$value, is_tensor, NA)))
  if (result$visible && holds_tensors) result$value
}

run_forward <- function(state, inputs) {
  type <- type_of(state)
  forward <- if (is.null(type)) state$methods$forward else type$forward
  if (is.null(forward)) {
    abort("unsupported", "A ", state$class, " has no `forward`, and cannot be called.")
  }
  self <- if (!is.null(type)) list(state$self)
  if (!is.null(type) && length(inputs) != 1 && !"..." %in% names(formals(forward))) {
    abort("argument", "A ", state$class, " takes one input, and got ", length(inputs), ".")
  }
  # The inputs belong to the caller, and are computed under its policy.
  force(inputs)
  if (is.null(state$policy) && is.null(current$casts)) {
    return(call_with(forward, c(self, inputs)))
  }
  with_policy(
    state$policy,
    call_with(forward, c(self, if (casts_inputs(state)) cast_inputs(state, inputs) else inputs))
  )
}

# As do.call(), but errors and tracebacks do not print the values.
call_with <- function(forward, values) {
  switch(
    if (is.null(names(values))) min(length(values), 3) + 1 else 4,
    forward(),
    forward(values[[1]]),
    forward(values[[1]], values[[2]]),
    do.call("forward", values, quote = TRUE)
  )
}

#' @export
`$.quadtorch_module` <- function(x, name) {
  state <- environment(x)
  position <- member_position(state, name)
  if (is.null(position)) {
    return(module_method(state, name))
  }
  value <- state$members[[position]]
  may_cast <- !is.null(current$casts) && !is.null(state$policy)
  if (may_cast && state$kinds[[position]] == "parameter" && !name %in% state$uncast) {
    return(cast_parameter(value, name, state$policy$compute_dtype))
  }
  value
}

module_method <- function(state, name) {
  if (name == "training" && !is.null(current$tracer)) {
    current$tracer$reads_mode <- TRUE
  }
  if (name %in% c("training", "dtype_policy") || (name == "report" && !is.null(state$report))) {
    return(state[[if (name == "dtype_policy") "policy" else name]])
  }
  if (name == "forward") {
    return(function(...) run_forward(state, list(...)))
  }
  type <- type_of(state)
  if (!is.null(type$properties[[name]])) {
    return(type$properties[[name]](state$self))
  }
  method <- type$methods[[name]] %||% module_methods[[name]]
  if (!is.null(method)) {
    return(with_self(method, state$self))
  }
  state$methods[[name]] %||% abort_unknown_name(paste0(state$class, "$"), name, module_names(state$self))
}

#' @rawNamespace S3method("$<-", quadtorch_module, set_module_member)
set_module_member <- function(x, name, value) {
  state <- environment(x)
  if (name == "training") {
    state$training <- check_flag(value, name)
    return(x)
  }
  if (name == "dtype_policy") {
    abort("name", "A policy is changed with `$to()`.")
  }
  if (name == "graph" && !is.null(state$graph) && identical(value, graph_object(x))) {
    return(x)
  }
  if (is_cast_parameter(value)) {
    abort_cast_changed(name)
  }
  kind <- if (is_parameter(value)) {
    "parameter"
  } else if (is_module(value)) {
    "module"
  } else {
    member_kind(state, name)
  }
  fits <- is.null(value) ||
    switch(
      kind,
      parameter = is_parameter(value),
      module = is_module(value),
      buffer = ,
      transient = is_tensor(value),
      TRUE
    )
  if (!fits) {
    wanted <- switch(kind, parameter = "a `torch$nn$Parameter()`", module = "a module", "a tensor")
    abort("argument", "`", name, "` is registered, and can only be replaced by ", wanted, " or NULL.")
  }
  if (rlang::is_bare_list(value) && any(vapply(value, function(item) is_module(item) || is_parameter(item), NA))) {
    warn("unregistered", "What is in the list `", name, "` will not be trained or saved. Use `torch$nn$ModuleList()`.")
  }
  register(x, name, value, if (is.na(kind)) "value" else kind)
}

#' @rawNamespace S3method(.DollarNames, quadtorch_module, module_names)
module_names <- function(x, pattern = "") {
  state <- environment(x)
  known <- c(
    names(state$kinds),
    names(state$methods),
    names(type_of(state)$methods),
    names(type_of(state)$properties),
    names(module_methods)
  )
  grep(pattern, unique(c(known, "forward", "training", "dtype_policy")), value = TRUE)
}

# The dtype that a module's own parameters are made in.
variable_dtype <- function(module) environment(module)$policy$variable_dtype %||% torch$get_default_dtype()

new_parameter <- function(data, requires_grad = TRUE) {
  dtype <- if (is.double(data) && !is.object(data)) current$policy$variable_dtype
  leaf <- torch$as_tensor(data, dtype)$detach()$requires_grad_(requires_grad)
  class(leaf) <- c("quadtorch_parameter", class(leaf))
  leaf
}

#' @export
print.quadtorch_parameter <- function(x, ...) {
  cat("Parameter containing:\n")
  NextMethod()
}

module_class <- function(name, methods) {
  if ("inherit" %in% names(methods)) {
    abort("unsupported", "A module cannot inherit from another. Make the other one a child, in `initialize`.")
  }
  if (!rlang::is_string(name) || !rlang::is_dictionaryish(methods) || !all(vapply(methods, rlang::is_closure, NA))) {
    abort(
      "argument",
      "Module() takes the name of a class, and then R functions by name, such as `initialize` and `forward`."
    )
  }
  for (own in setdiff(names(methods), "forward")) {
    check_member_name(list(class = "module"), own, "value")
  }
  # Saved classes make this call, so its name must never change.
  eval(quote(function(...) make_user_module(name, methods, ...)), list(name = name, methods = methods), topenv())
}

# The layers that `initialize` makes get the module's own policy.
make_user_module <- function(.name, .methods, ..., dtype = NULL, device = NULL) {
  policy <- layer_policy(dtype)
  module <- new_module(.name, policy, .methods)
  initialize <- environment(module)$methods$initialize %||% check_dots_empty
  passed <- Filter(Negate(is.null), list(dtype = dtype, device = device))
  arguments <- c(list(...), passed[names(passed) %in% names(formals(initialize))])
  if (!is.null(dtype)) {
    outer <- set_global_policy(policy)
    on.exit(set_global_policy(outer))
  }
  do.call("initialize", arguments, quote = TRUE)
  move_module(module, device)
}

help_page("modules")
r_op(
  "nn$Module",
  function(classname = required, ...) module_class(classname, list(...)),
  paste(
    "Defines a class, from `initialize`, `forward` and any other functions, and returns the function that makes one.",
    "That also takes `dtype =`. An `extra_repr` function adds to the printed form."
  )
)
r_op(
  "nn$Parameter",
  function(data = required, requires_grad = TRUE) new_parameter(data, requires_grad),
  "A leaf on the same memory, which a module registers."
)
