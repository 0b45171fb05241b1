# The classes that users define. ?modules documents them.
#
# A class's definition is the list of its functions. If it has a parent, `inherit` holds that one's definition, or the
# kind of a built-in layer.

#' @include nn-module.R
NULL

# Saved classes make this call, so its name must never change.
class_body <- quote(make_user_module(name, methods, ...))

module_class <- function(name, definition) {
  methods <- own_methods(definition)
  is_named <- rlang::is_string(name) && rlang::is_dictionaryish(definition)
  if (!is_named || !all(vapply(methods, rlang::is_closure, NA))) {
    abort(
      "argument",
      "Module() takes the name of a class, and then R functions by name, such as `initialize` and `forward`."
    )
  }
  for (own in setdiff(names(methods), "forward")) {
    check_member_name(list(class = "module"), own, "value")
  }
  methods$inherit <- if (!is.null(definition[["inherit"]])) definition_of(definition[["inherit"]])
  rlang::new_function(dots_formal, class_body, list2env(list(name = name, methods = methods), parent = topenv()))
}

own_methods <- function(definition) definition[names(definition) != "inherit"]

definition_of <- function(class) {
  if (is.function(class) && identical(body(class), class_body)) {
    return(environment(class)$methods)
  }
  Find(function(kind) identical(torch_members[[paste0("nn$", kind)]], class), names(object_kinds)) %||%
    abort("argument", "`inherit` must be a class from `torch$nn$Module()`, or a layer such as `torch$nn$Linear`.")
}

# The kind that a class comes from in the end.
base_kind <- function(definition) {
  if (is.list(definition)) base_kind(definition[["inherit"]]) else definition %||% "module"
}

# Only a module that inherits needs format 2, which adds its `kind` and its `definition`.
new_user_module <- function(class, policy, definition) {
  module <- new_module(class, policy)
  state <- state_of(module)
  state$methods <- bound_methods(module, definition)
  if (!is.null(definition[["inherit"]])) {
    list2env(list(version = 2L, kind = base_kind(definition), definition = definition), state)
  }
  module
}

# The functions of a class and of its ancestors. Each sees the module as `self`, and its own class's parent as `super`.
bound_methods <- function(module, definition) {
  parent <- definition[["inherit"]]
  inherited <- if (is.list(parent)) bound_methods(module, parent)
  seen <- list(self = module, torch = torch)
  seen$super <- if (!is.null(parent)) new_object("super", "super", module = module, methods = inherited)
  bind <- function(method) `environment<-`(method, list2env(seen, parent = environment(method)))
  c(lapply(own_methods(definition), bind), inherited[!names(inherited) %in% names(definition)])
}

# What a module would have under this name if its user had defined no functions, or NULL.
base_member <- function(module, name) {
  state <- state_of(module)
  switch(
    name,
    initialize = ,
    extra_repr = with_self(kind_of(state)[[name]], module),
    forward = function(...) call_with(layer_forward(state, list(...)), list(module, ...)),
    declared_member(kind_of(state), module, name)
  )
}

object_kind(
  "super",
  get = function(state, name) state$methods[[name]] %||% base_member(state$module, name),
  own_names = function(state) c(names(state$methods), "initialize", declared_names(module_kind(state$module)))
)

# The arguments that `initialize` names. Its `...` stands for those of its parent's.
initialize_arguments <- function(definition) {
  if (!is.list(definition)) {
    return(names(formals(object_kinds[[base_kind(definition)]]$initialize)))
  }
  own <- if (is.null(definition[["initialize"]])) "..." else names(formals(definition[["initialize"]]))
  c(own, if ("..." %in% own) initialize_arguments(definition[["inherit"]]))
}

# The layers that `initialize` makes get the module's own policy.
make_user_module <- function(.name, .methods, ..., dtype = NULL, device = NULL) {
  policy <- layer_policy(dtype)
  module <- new_user_module(.name, policy, .methods)
  passed <- Filter(Negate(is.null), list(dtype = dtype, device = device))
  arguments <- c(list(...), passed[names(passed) %in% initialize_arguments(.methods)])
  if (!is.null(dtype)) {
    outer <- set_global_policy(policy)
    on.exit(set_global_policy(outer))
  }
  # It is called by name, so that an error does not print its code.
  initialize <- state_of(module)$methods[["initialize"]] %||% base_member(module, "initialize") # nolint: object_usage.
  do.call("initialize", arguments, quote = TRUE)
  move_module(module, device)
}

help_page("modules")
r_op(
  "nn$Module",
  function(classname = required, ...) module_class(classname, list(...)),
  paste(
    "Defines a class, from `initialize`, `forward` and any other functions, and returns the function that makes one.",
    "That also takes `dtype =`. An `extra_repr` function adds to the printed form, and `inherit =` names a parent."
  )
)
