# How the built-in modules are declared.

#' @include nn-module.R
NULL

# Declares `torch$nn$<class>()`.
#   initialize: a function of `self` and of the constructor's arguments, which also get `device` and `dtype`.
#   forward, describe: functions of `self`. The second gives what is printed in the brackets.
#   casts: FALSE if a policy leaves its inputs alone.
#   ...: `methods`, `groups_repeats`, `is_container`, and `has_statistics` if its buffers are at least float32.
layer <- function(class, initialize, about, forward, describe = NULL, casts = TRUE, ...) {
  layer_types[[class]] <- list(initialize = initialize, forward = forward, describe = describe, casts = casts, ...)
  formals <- formals(initialize)[-1]
  passed <- forwarded(names(formals))
  names(passed)[names(passed) == "..."] <- ""
  body <- bquote(place_layer(make_layer(.(class), layer_policy(dtype), list(..(passed))), device, dtype), splice = TRUE)
  r_op(paste0("nn$", class), rlang::new_function(c(formals, alist(device = NULL, dtype = NULL)), body, topenv()), about)
}

# The modules in a container were made before it, so its `dtype` has to convert them.
place_layer <- function(module, device, dtype) {
  if (!is.null(dtype) && is_container(module)) {
    module_to(module, dtype = dtype_policy(dtype))
  }
  move_module(module, device)
}

make_layer <- function(class, policy, arguments) {
  absent <- vapply(arguments, identical, NA, required)
  if (any(absent)) {
    abort("argument", class, "() needs the argument `", names(arguments)[absent][1], "`.")
  }
  module <- new_module(class, policy)
  do.call(layer_types[[class]]$initialize, c(list(module), arguments))
  module
}

# Keeps settings, so that `layer$name` reads and changes them.
keep <- function(self, ...) {
  values <- list(...)
  for (name in names(values)) {
    register(self, name, values[[name]], "value")
  }
}

settings <- function(self, names) environment(self)$members[names]

nn_functional <- function(name) torch_members[[paste0("nn$functional$", name)]]

# A layer that only keeps its options, and hands them to a function of `torch$nn$functional`.
#   wholes: the options that print as integers.
#   shown:  a function of the options, which gives those to print.
function_layer <- function(class, name, options, about, wholes = NULL, shown = identity, ..., describe = NULL) {
  initialize <- function(self) {
    values <- mget(as.character(names(options)))
    for (option in names(values)) {
      value <- values[[option]]
      if (option %in% wholes && is.numeric(value)) {
        value <- whole(value, -.Machine$integer.max, name = option)
      }
      is_buffer <- option %in% c("weight", "pos_weight") && !is.null(value)
      register(self, option, if (is_buffer) loss_weight(value, self) else value, if (is_buffer) "buffer" else "value")
    }
  }
  formals(initialize) <- c(formals(initialize), options)
  layer(
    class,
    initialize,
    about,
    forward = function(self, ...) {
      do.call(nn_functional(name), c(list(...), settings(self, names(options))))
    },
    describe = describe %||% function(self) python_arguments(shown(settings(self, names(options)))),
    ...
  )
}

# R numbers keep their digits in a wide layer.
loss_weight <- function(value, self) {
  if (is_tensor(value)) value else torch$tensor(value, dtype = at_least_float32(variable_dtype(self)))
}
