# How the built-in modules are declared.

#' @include nn-module-class.R
NULL

# Declares `torch$nn$<class>()`.
#   initialize: a function of `self` and of the constructor's arguments, which also get `device` and `dtype`.
#   forward: a function of `self` and the inputs. Its formals say how many there may be.
#   describe: a function of `self`, which gives what is printed in the brackets.
#   casts: FALSE if a policy leaves its inputs alone.
#   ...: as for layer_kind().
#   after_dtype: the arguments that come last, since `device` and `dtype` had their positions first.
layer <- function(class, initialize, about, forward, describe = no_settings, casts = TRUE, ..., after_dtype = NULL) {
  formals <- formals(initialize)[-1]
  passed <- forwarded(names(formals))
  names(passed)[names(passed) == "..."] <- ""
  is_last <- names(formals) %in% after_dtype
  formals <- c(formals[!is_last], alist(device = NULL, dtype = NULL), formals[is_last])
  initializing <- function(module) {
    bquote(initialize_layer(.(module), list(..(passed)), device, dtype), splice = TRUE)
  }
  layer_kind(
    class,
    forward,
    fill = initialize,
    initialize = rlang::new_function(c(self_formal, formals), initializing(quote(self)), topenv()),
    extra_repr = describe,
    casts = casts,
    ...
  )
  body <- initializing(bquote(new_module(.(class), global_policy())))
  r_op(paste0("nn$", class), rlang::new_function(formals, body, topenv()), about)
}

# Declares the kind of a built-in module. Beside what object_kind() takes, it may have `groups_repeats` in print,
# `has_statistics` if its buffers are at least float32, `on_copy(self)`, which completes a copy, and the op that it
# `applies`, if that is all it does.
layer_kind <- function(class, forward, ..., parent = "module") {
  input_range <- if (!is.null(forward)) argument_range(formals(forward)[-1])
  object_kind(class, forward = forward, input_range = input_range, ..., parent = parent)
}

initialize_layer <- function(module, arguments, device = NULL, dtype = NULL) {
  absent <- vapply(arguments, identical, NA, required)
  if (any(absent)) {
    abort("argument", class_name(module), "() needs the argument `", names(arguments)[absent][1], "`.")
  }
  if (!is.null(dtype)) {
    set_policy(module, dtype_policy(dtype))
  }
  do.call(module_kind(module)$fill, c(list(module), arguments))
  place_layer(module, device, dtype)
}

# The modules that a layer is given were made before it, so its `dtype` has to convert them.
place_layer <- function(module, device, dtype) {
  if (!is.null(dtype) && length(module) > 0) {
    module_to(module, dtype = dtype_policy(dtype))
  }
  move_module(module, device)
}

make_layer <- function(class, policy, arguments) initialize_layer(new_module(class, policy), arguments)

# A layer to go inside `self`, with its policy.
inner_layer <- function(self, class, ...) make_layer(class, self$dtype_policy, list(...))

# Keeps settings, so that `layer$name` reads and changes them.
keep <- function(self, ...) {
  values <- list(...)
  for (name in names(values)) {
    register(self, name, values[[name]], "value")
  }
}

settings <- function(self, names) state_of(self)$members[names]

add_weight_if <- function(self, wanted, name, shape, initializer = "zeros", autocast = TRUE) {
  if (wanted) self$add_weight(name, shape, initializer, autocast) else self$register_parameter(name, NULL)
}

# Refills those of these members that the layer has.
resetter <- function(...) {
  values <- list(...)
  function(self) {
    for (name in names(values)) {
      if (!is.null(stored(self, name))) stored(self, name)$fill_(values[[name]])
    }
  }
}

nn_functional <- function(name) torch_members[[paste0("nn$functional$", name)]]

# A layer that only keeps its options, and hands them to a function of `torch$nn$functional`.
#   wholes: the options that print as integers.
#   shown:  a function of the options, which gives those to print.
#   inputs: the function's other formals, which are those of `forward`.
function_layer <- function(
  class,
  name,
  options,
  about,
  wholes = NULL,
  shown = identity,
  ...,
  inputs = alist(input = required),
  describe = NULL
) {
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
  passed <- as.call(c(quote(list), forwarded(names(inputs))))
  callee <- bquote(torch_members[[.(paste0("nn$functional$", name))]])
  forward <- bquote(do.call(.(callee), c(.(passed), settings(self, .(as.character(names(options)))))))
  layer(
    class,
    initialize,
    about,
    forward = rlang::new_function(c(self_formal, inputs), forward, topenv()),
    describe = describe %||% function(self) python_arguments(shown(settings(self, names(options)))),
    applies = paste0("nn$functional$", name),
    ...
  )
}

# R numbers keep their digits in a wide layer.
loss_weight <- function(value, self) {
  if (is_tensor(value)) value else torch$tensor(value, dtype = at_least_float32(variable_dtype(self)))
}
