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
#' @section Inheritance:
#' `torch$nn$Module("B", inherit = A, ...)` makes a class that has the functions of `A`, but for those that it defines
#' itself. `A` is a class of your own, or a built-in layer such as `torch$nn$Linear`. In the functions of `B`,
#' `super$name()` calls the one that `A` has, while `self$name()` always calls the module's own. An `initialize` has to
#' call `super$initialize()` itself. It gets `dtype` and `device` if it names them, or if it has `...` and its parent
#' takes them.
#'
#' A class that comes from a built-in layer has that layer's printed settings, and its rule for casting inputs. It is
#' still a class of your own: a [trace][tracing] goes through it, and [low_rank()] leaves its weights alone. The
#' functions in the table above cannot be replaced, apart from `forward` and a container's `append`.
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
#'
#' Scaled <- torch$nn$Module(
#'   "Scaled",
#'   inherit = torch$nn$Linear,
#'   initialize = function(width, factor) {
#'     super$initialize(width, width)
#'     self$factor <- factor
#'   },
#'   forward = function(x) super$forward(x) * self$factor
#' )
#' Scaled(2, 10)
#' @include nn-members.R nn-module-methods.R nn-module-print.R registry.R
NULL

# A module is a closure over its data alone. `members` holds all that `$` reads, and `kinds` says what each is.
# Parameters need no cell of their own: a module and its optimizer hold the same handle, which serialize() keeps shared.
new_module <- function(class, policy) {
  state <- list2env(
    list(
      version = 1L,
      class = class,
      methods = NULL,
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
  state$self
}

is_module <- function(x) inherits(x, "quadtorch_module")
is_parameter <- function(x) inherits(x, "quadtorch_parameter")

class_name <- function(module) state_of(module)$class
module_kind <- function(module) kind_of(state_of(module))
module_address <- function(module) rlang::obj_address(state_of(module))

# Whether this is the name of its class, or of the built-in layer that the class comes from.
is_of_class <- function(module, class) class %in% c(class_name(module), module_kind(module)$name)

# FALSE for a user's class, even one that inherits from a built-in layer.
is_builtin <- function(module) is.null(state_of(module)$methods)

# Other code may watch all modules, by setting `current$interceptor` to a list of two functions. `call(module, inputs)`
# takes the place of run_module(), and `read_mode(module)` is told when `$training` is read.
call_module <- function(.module, ...) {
  if (is.null(current$interceptor)) run_module(.module, list(...)) else current$interceptor$call(.module, list(...))
}

run_module <- function(module, inputs) {
  state <- state_of(module)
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
  forward <- state$methods[["forward"]]
  self <- NULL
  if (is.null(forward)) {
    forward <- layer_forward(state, inputs)
    self <- list(state$self)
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

# The `forward` of the module's kind, if it takes these inputs.
layer_forward <- function(state, inputs) {
  kind <- kind_of(state)
  if (is.null(kind$forward)) {
    whose <- if (is.null(state$methods[["forward"]])) "A " else "The parent of "
    abort("unsupported", whose, state$class, " has no `forward`, and cannot be called.")
  }
  takes <- kind$input_range
  count <- length(inputs)
  if (count < takes[1] || count > takes[2]) {
    wanted <- if (is.finite(takes[2])) paste(unique(takes), collapse = " to ") else paste("at least", takes[1])
    wanted <- if (wanted == "1") "one input" else paste(wanted, "inputs")
    abort("argument", "A ", state$class, " takes ", wanted, ", and got ", count, ".")
  }
  if (!is.null(names(inputs))) {
    check_arguments(kind$forward, names(inputs), count)
  }
  kind$forward
}

# The formals of the module's `forward`, less `self`.
forward_formals <- function(module) {
  own <- state_of(module)$methods[["forward"]]
  if (is.null(own)) formals(module_kind(module)$forward %||% function(self, x) x)[-1] else formals(own)
}

# The fewest and the most arguments that a function with these formals takes.
argument_range <- function(formals) {
  named <- formals[names(formals) != "..."]
  is_needed <- function(default) rlang::is_missing(default) || identical(default, required)
  c(sum(vapply(named, is_needed, NA)), if ("..." %in% names(formals)) Inf else length(named))
}

# As do.call(), but errors and tracebacks do not print the values.
call_with <- function(forward, values) {
  switch(
    if (length(values) < 3 && is.null(names(values))) length(values) + 1 else 4,
    forward(),
    forward(values[[1]]),
    forward(values[[1]], values[[2]]),
    do.call("forward", values, quote = TRUE)
  )
}

attachments <- new.env(parent = emptyenv())

# Lets other code give some modules a member that is no part of them: `$` reads it, and a copy leaves it behind.
# Returns the function that attaches a value under this name.
attachment <- function(name) {
  attachments[[name]] <- TRUE
  function(module, value) assign(name, value, state_of(module))
}

# An attachment, or a function of a user's class. Its `forward` is reached through the kind's, which applies the policy.
unregistered_member <- function(state, name) {
  attached <- if (!is.null(attachments[[name]])) state[[name]]
  if (is.null(attached) && name != "forward") state$methods[[name]] else attached
}

# Every `forward` reads registered members, so they are found with no look at the kind.
#' @export
`$.quadtorch_module` <- function(x, name) {
  state <- state_of(x)
  position <- (if (is.null(state$positions)) indexed(state) else state)$positions[[name]]
  if (is.null(position)) {
    return(object_member(x, name))
  }
  value <- state$members[[position]]
  may_cast <- !is.null(current$casts) && !is.null(state$policy)
  if (may_cast && state$kinds[[position]] == "parameter" && !name %in% state$uncast) {
    return(cast_parameter(value, name, state$policy$compute_dtype))
  }
  value
}

set_module_member <- function(x, name, value) {
  state <- state_of(x)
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

object_kind(
  "module",
  version = 2L,
  takes_object = TRUE,
  get = unregistered_member,
  set = set_module_member,
  own_names = function(state) c(names(state$kinds), names(state$methods), intersect(names(attachments), names(state))),
  methods = module_methods,
  properties = list(
    forward = function(self) function(...) run_forward(state_of(self), list(...)),
    training = function(self) {
      if (!is.null(current$interceptor)) {
        current$interceptor$read_mode(self)
      }
      state_of(self)$training
    },
    dtype_policy = function(self) state_of(self)$policy
  ),
  setters = list(
    training = function(self, value) set_mode(self, check_flag(value, "training")),
    dtype_policy = function(self, value) abort("name", "A policy is changed with `$to()`.")
  ),
  describe = format_module,
  initialize = function(self, ...) check_dots_empty(...),
  extra_repr = no_settings
)

# The dtype that a module's own parameters are made in.
variable_dtype <- function(module) state_of(module)$policy$variable_dtype %||% torch$get_default_dtype()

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

help_page("modules")
page_arguments(
  data = "This is a tensor, or an R value that is converted to one.",
  classname = "This is the name of the new class.",
  ... = "For `Module()`, these are the functions of the class, by name. For `Sequential()`, they are its modules.",
  dtype = "This is a [dtype][dtypes] or a [policy][policies] for the module and all that it holds.",
  device = "This is the [device][devices] that the module's tensors move to.",
  modules = "This is a list of modules, which for a `ModuleDict` has names.",
  values = "This is a list of parameters or other tensors."
)
r_op(
  "nn$Parameter",
  function(data = required, requires_grad = TRUE) new_parameter(data, requires_grad),
  "Returns a parameter: a leaf tensor on the memory of `data`. A module registers one that is assigned to it."
)
