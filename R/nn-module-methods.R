# What every module can do. ?modules documents it.

#' @include objects.R
NULL

# A module's own members of these kinds, but for those that are NULL.
own_members <- function(module, kinds) {
  state <- state_of(module)
  members <- state$members[state$kinds %in% kinds]
  members[!vapply(members, is.null, NA)]
}

# A member as it is held, with no cast. NULL if there is none.
held_member <- function(module, name) state_of(module)$members[[name]]

# A layer's parameter as it is stored, with no history.
stored <- function(module, name) {
  value <- held_member(module, name)
  if (!is.null(value)) value$detach()
}

joined_path <- function(prefix, names) if (nzchar(prefix)) paste0(prefix, ".", names, recycle0 = TRUE) else names

parent_path <- function(path) sub("[.]?[^.]*$", "", path)
last_part <- function(path) sub(".*[.]", "", path)

# The module and all below it, by path. A shared one appears under each of its paths.
named_modules <- function(module, prefix = "") {
  children <- own_members(module, "module")
  paths <- joined_path(prefix, names(children))
  below <- lapply(seq_along(children), function(i) named_modules(children[[i]], paths[i]))
  c(stats::setNames(list(module), prefix), do.call(c, below))
}

named_tensors <- function(module, kinds, prefix = "", recurse = TRUE) {
  check_string(prefix)
  modules <- if (check_flag(recurse)) named_modules(module, prefix) else stats::setNames(list(module), prefix)
  found <- lapply(seq_along(modules), function(i) {
    tensors <- do.call(c, lapply(kinds, own_members, module = modules[[i]]))
    stats::setNames(tensors, joined_path(names(modules)[i], names(tensors)))
  })
  do.call(c, found)
}

named_parameters <- function(module, prefix = "", recurse = TRUE) {
  without_repeats(named_tensors(module, "parameter", prefix, recurse))
}

named_buffers <- function(module, prefix = "", recurse = TRUE) {
  without_repeats(named_tensors(module, list(c("buffer", "transient")), prefix, recurse))
}

# Keeps the tensor's identity, so that an optimizer goes on holding it.
send_in_place <- function(x, to) {
  grad <- if (x$is_leaf) x$grad
  x$data <- x$detach()$to(to)
  if (!is.null(grad)) x$grad <- grad$detach()$to(to)
}

convert_in_place <- function(x, precision) {
  dtype <- dtype_like(x, precision)
  if (is_inexact(x) && x$dtype != dtype) send_in_place(x, dtype)
}

move_module <- function(module, device) {
  if (!is.null(device)) {
    device <- usable_device(device)
    for (x in c(named_parameters(module), named_buffers(module))) {
      if (x$device != device) send_in_place(x, device)
    }
  }
  module
}

at_least_float32 <- function(dtype) torch$promote_types(dtype, torch$float32)

module_to <- function(self, device = NULL, dtype = NULL, non_blocking = FALSE) {
  check_flag(non_blocking)
  if (is_tensor(device) || is.character(device) && isTRUE(grepl("float|complex|mixed|int|bool", device))) {
    if (!is.null(dtype)) {
      abort("argument", "The first argument already gives the dtype. For a device too, type `$to(device, dtype)`.")
    }
    return(if (is_tensor(device)) module_to(self, device$device, device$dtype) else module_to(self, dtype = device))
  }
  move_module(self, device)
  if (is.null(dtype)) {
    return(invisible(self))
  }
  policy <- dtype_policy(dtype)
  note_module_change()
  for (module in named_modules(self)) {
    state <- state_of(module)
    # A plain dtype gives no policy to a module that has none, as in PyTorch.
    if (!is.null(state$policy) || !inherits(dtype, "quadtorch_dtype")) {
      state$policy <- policy
    }
    lapply(own_members(module, "parameter"), convert_in_place, policy$variable_dtype)

    statistics <- if (isTRUE(kind_of(state)$has_statistics)) at_least_float32 else identity
    lapply(own_members(module, c("buffer", "transient")), convert_in_place, statistics(policy$variable_dtype))
  }
  invisible(self)
}

# Checks everything before it changes anything.
load_state_dict <- function(self, state_dict, strict = TRUE) {
  given <- tensors_to_store(state_dict, "state_dict")
  own <- named_tensors(self, c("parameter", "buffer"))
  keys <- list(missing_keys = setdiff(names(own), names(given)), unexpected_keys = setdiff(names(given), names(own)))
  if (check_flag(strict) && any(lengths(keys) > 0)) {
    listed <- paste0(c("It lacks: ", "The module has no: "), vapply(keys, toString, "", width = 200), ".")
    abort("name", "The state dict does not fit the module. ", paste(listed[lengths(keys) > 0], collapse = " "))
  }
  shared <- intersect(names(own), names(given))
  own <- own[shared]
  given <- given[shared]
  for (i in seq_along(shared)) {
    if (!identical(dim(given[[i]]), dim(own[[i]]))) {
      abort(
        "shape",
        "`",
        shared[i],
        "` has shape ",
        shape_text(dim(given[[i]])),
        ", and the module's has ",
        shape_text(dim(own[[i]])),
        "."
      )
    }
  }
  narrowed <- shared[vapply(given, has_quad_precision, NA) & !vapply(own, has_quad_precision, NA)]
  if (length(narrowed) > 0) {
    warn(
      "narrowing",
      "float128 values are rounded to fit `",
      narrowed[1],
      "`. Convert the module with `$quad()` first."
    )
  }
  suspendInterrupts(
    for (i in seq_along(shared)) {
      own[[i]]$detach()$copy_(given[[i]])
    }
  )
  invisible(lapply(keys, as.character))
}

add_hook <- function(self, hook, list) {
  state <- state_of(self)
  state$hooks_made <- state$hooks_made + 1L
  key <- as.character(state$hooks_made)
  state[[list]][[key]] <- check_function(hook)
  invisible(new_object("RemovableHandle", "handle", module = self, list = list, key = key))
}

has_hooks <- function(module) length(c(state_of(module)$hooks, state_of(module)$pre_hooks)) > 0

object_kind(
  "RemovableHandle",
  methods = list(remove = function(self) {
    state <- state_of(self$module)
    state[[self$list]][[self$key]] <- NULL
  })
)

add_weight <- function(self, name, shape, initializer = "glorot_uniform", autocast = TRUE, trainable = TRUE) {
  weight <- torch$zeros(shape, dtype = variable_dtype(self))
  initialize_weight(weight, initializer)
  parameter <- new_parameter(weight, trainable)
  state <- state_of(self)
  check_member_name(state, name, "parameter")
  if (is.null(member_position(state, name))) {
    add_members(state, stats::setNames(list(parameter), name), "parameter")
  } else {
    register(self, name, parameter, "parameter")
    state$uncast <- setdiff(state$uncast, name)
  }
  if (!check_flag(autocast)) {
    append_elements(state, "uncast", name)
  }
  invisible(parameter)
}

get_submodule <- function(self, target) {
  child <- function(module, name) {
    state <- if (!is.null(module)) state_of(module)
    if (!is.null(state) && member_kind(state, name) %in% "module") state$members[[member_position(state, name)]]
  }
  is_path <- rlang::is_string(target) && !endsWith(target, ".")
  found <- if (is_path) Reduce(child, strsplit(target, ".", fixed = TRUE)[[1]], self)
  if (is.null(found)) {
    known <- toString(names(named_modules(self))[-1], 200)
    abort("name", "There is no submodule \"", value_text(target), "\". There are: ", known, ".")
  }
  found
}

add_module <- function(self, name, module) {
  register(self, name, if (!is.null(module)) check_class(module, "quadtorch_module", "a module"), "module")
}

add_submodule <- function(self, target, module) {
  check_string(target)
  check_class(module, "quadtorch_module", "a module")
  add_module(get_submodule(self, parent_path(target)), last_part(target), module)
}

# These two change the module alone, and none below it.
set_mode <- function(module, training) assign("training", training, state_of(module))
set_policy <- function(module, policy) assign("policy", policy, state_of(module))

set_training <- function(self, mode = TRUE) {
  check_flag(mode)
  for (module in named_modules(self)) {
    set_mode(module, mode)
  }
  invisible(self)
}

module_methods <- list(
  named_parameters = named_parameters,
  parameters = function(self, recurse = TRUE) unname(named_parameters(self, "", recurse)),
  named_buffers = named_buffers,
  buffers = function(self, recurse = TRUE) unname(named_buffers(self, "", recurse)),
  named_children = function(self) without_repeats(own_members(self, "module")),
  children = function(self) unname(self$named_children()),
  named_modules = function(self, prefix = "") without_repeats(named_modules(self, check_string(prefix))),
  modules = function(self) unname(self$named_modules()),
  get_submodule = get_submodule,
  set_submodule = function(self, target, module) {
    get_submodule(self, target)
    add_submodule(self, target, module)
  },
  add_module = add_module,
  register_parameter = function(self, name, param) {
    register(
      self,
      name,
      if (!is.null(param)) check_class(param, "quadtorch_parameter", "a `torch$nn$Parameter()`"),
      "parameter"
    )
  },
  register_buffer = function(self, name, tensor, persistent = TRUE) {
    register(
      self,
      name,
      if (!is.null(tensor)) torch$as_tensor(tensor),
      if (check_flag(persistent)) "buffer" else "transient"
    )
  },
  add_weight = add_weight,
  state_dict = function(self) lapply(named_tensors(self, c("parameter", "buffer")), function(x) x$detach()),
  load_state_dict = load_state_dict,
  zero_grad = function(self, set_to_none = TRUE) {
    invisible(native("clear_grads", parameters = self$parameters(), set_to_none = set_to_none))
  },
  requires_grad_ = function(self, requires_grad = TRUE) {
    for (parameter in self$parameters()) {
      parameter$requires_grad_(requires_grad)
    }
    invisible(self)
  },
  train = set_training,
  eval = function(self) set_training(self, FALSE),
  apply = function(self, fn) {
    check_function(fn)
    for (child in self$children()) {
      child$apply(fn)
    }
    fn(self)
    invisible(self)
  },
  to = module_to,
  cpu = function(self) module_to(self, "cpu"),
  cuda = function(self, device = NULL) invisible(move_module(self, torch$zeros(0)$cuda(device)$device)),
  half = function(self) module_to(self, torch$float16),
  bfloat16 = function(self) module_to(self, torch$bfloat16),
  float = function(self) module_to(self, torch$float32),
  double = function(self) module_to(self, torch$float64),
  quad = function(self) module_to(self, torch$float128),
  register_forward_hook = function(self, hook) add_hook(self, hook, "hooks"),
  register_forward_pre_hook = function(self, hook) add_hook(self, hook, "pre_hooks")
)

# Runs code with every module in evaluation mode and no graph, and then puts their modes back.
evaluating <- function(module, code) {
  restore_modes <- mode_keeper(module)
  on.exit(restore_modes())
  module$eval()
  with(torch$no_grad(), code)
}

# A function that gives each part of a module the mode that it has now.
mode_keeper <- function(module) {
  states <- lapply(named_modules(module), state_of)
  modes <- lapply(states, `[[`, "training")
  function() Map(assign, "training", modes, states)
}

#' @method all.equal quadtorch_module
#' @export
all.equal.quadtorch_module <- function(target, current, ...) {
  if (!is_module(current) || format(target) != format(current)) {
    return("The modules have different layers")
  }
  all.equal(target$state_dict(), current$state_dict(), ...)
}

first_parameter <- function(module) c(module$parameters(), list(torch$zeros(0)))[[1]]
parameter_dtype <- function(module) first_parameter(module)$real$dtype

parameter_count <- function(module) sum(vapply(module$parameters(), function(x) as.numeric(length(x)), 1))
