# Modules that hold a list of others. As in PyTorch their names count from 0, but `[[` counts from 1.

#' @include nn-layer-types.R
NULL

help_page("modules")

is_container <- function(x) is_module(x) && isTRUE(module_kind(x)$is_container)

append_modules <- function(self, modules) {
  state <- state_of(self)
  names <- rlang::names2(modules)
  added <- as_table()
  is_taken <- function(name) !is.null(member_position(state, name) %||% added[[name]])
  number <- 0L
  for (i in seq_along(modules)) {
    if (!nzchar(names[i])) {
      number <- max(number, length(self) + i - 1L)
      while (is_taken(as.character(number))) {
        number <- number + 1L
      }
      names[i] <- as.character(number)
    }
    check_member_name(state, names[i], "module")
    if (is_taken(names[i])) {
      abort("name", "The container already has a module named \"", names[i], "\".")
    }
    adopt(self, check_class(modules[[i]], "quadtorch_module", "a module", paste("item", i)))
    added[[names[i]]] <- TRUE
  }
  add_members(state, stats::setNames(as.list(modules), names), "module")
  invisible(self)
}

extend_modules <- function(self, modules) {
  if (!is.null(modules) && !is.list(modules) && !is_container(modules)) {
    abort("argument", "`modules` must be a list of modules, a Sequential or a ModuleList.")
  }
  append_modules(self, unname(as.list(modules)))
}

object_kind(
  "container",
  parent = "module",
  is_container = TRUE,
  methods = list(append = function(self, module) append_modules(self, list(module)), extend = extend_modules)
)

layer(
  "Sequential",
  function(self, ...) append_modules(self, if (...length() == 1 && is.list(..1)) ..1 else list(...)),
  "Makes a module that runs its modules in turn. They may be named, or come as one list.",
  forward = function(self, input) {
    state <- indexed(state_of(self))
    for (module in state$members[state$children]) {
      input <- module(input)
    }
    input
  },
  casts = FALSE,
  parent = "container"
)

layer(
  "ModuleList",
  function(self, modules = list()) extend_modules(self, modules),
  "Makes a module that only holds other modules. Loop over `as.list()` of it.",
  forward = NULL,
  casts = FALSE,
  groups_repeats = TRUE,
  parent = "container"
)

update_modules <- function(self, modules) {
  if (
    !is.null(modules) && !is.list(modules) && !is_container(modules) || !all(nzchar(rlang::names2(as.list(modules))))
  ) {
    abort("argument", "`modules` must be a named list of modules, or a ModuleDict.")
  }
  modules <- as.list(modules)
  for (i in seq_along(modules)) {
    name <- names(modules)[i]
    if (name %in% names(module_kind(self)$methods)) {
      abort("name", "Every ModuleDict has a `", name, "` of its own. Choose another name.")
    }
    register(self, name, check_class(modules[[i]], "quadtorch_module", "a module", name), "module")
  }
  invisible(self)
}

remove_modules <- function(self, names) {
  state <- state_of(self)
  kept <- !names(state$kinds) %in% names
  suspendInterrupts(list2env(list(members = state$members[kept], kinds = state$kinds[kept], positions = NULL), state))
  note_module_change()
  invisible(self)
}

layer(
  "ModuleDict",
  function(self, modules = NULL) update_modules(self, modules),
  paste(
    "Makes a module that holds others by name, as `d$name` or `d[[\"name\"]]`, from a named list. It has `keys()`,",
    "`values()`, `items()`, `update(modules)`, `pop(key)` and `clear()`."
  ),
  forward = NULL,
  casts = FALSE,
  is_container = TRUE,
  methods = list(
    keys = function(self) as.character(names(as.list(self))),
    values = function(self) unname(as.list(self)),
    items = function(self) as.list(self),
    update = update_modules,
    pop = function(self, key) {
      check_string(key)
      module <- as.list(self)[[key]] %||% abort("name", "The ModuleDict has no module named \"", key, "\".")
      remove_modules(self, key)
      module
    },
    clear = function(self) remove_modules(self, names(as.list(self)))
  )
)

holds_parameters <- function(x) is_module(x) && isTRUE(module_kind(x)$holds_parameters)

extend_parameters <- function(self, values) {
  if (!is.null(values) && !rlang::is_bare_list(values) && !holds_parameters(values)) {
    abort("argument", "`values` must be a list of tensors, or a ParameterList.")
  }
  values <- as.list(values)
  numbers <- length(self) + seq_along(values) - 1L
  for (i in seq_along(values)) {
    value <- check_class(values[[i]], "quadtorch_tensor", "a tensor", paste("item", i))
    register(self, as.character(numbers[i]), if (is_parameter(value)) value else new_parameter(value), "parameter")
  }
  invisible(self)
}

layer(
  "ParameterList",
  function(self, values = NULL) extend_parameters(self, values),
  "Makes a module that holds parameters, as a `ModuleList` holds modules. Other tensors become parameters.",
  forward = NULL,
  describe = function(self) {
    held <- own_members(self, "parameter")
    about <- vapply(held, function(x) paste(format(x$dtype), "of size", paste(dim(x), collapse = "x")), "")
    paste0("  (", names(held), "): Parameter containing: [", about, "]", recycle0 = TRUE)
  },
  casts = FALSE,
  is_container = TRUE,
  holds_parameters = TRUE,
  methods = list(append = function(self, value) extend_parameters(self, list(value)), extend = extend_parameters)
)

# Where the items that `[[` counts are among the members.
item_positions <- function(x) {
  state <- indexed(state_of(x))
  if (holds_parameters(x)) which(state$kinds == "parameter") else state$children
}

#' @export
length.quadtorch_module <- function(x) length(item_positions(x))

#' @export
as.list.quadtorch_module <- function(x, ...) {
  if (!holds_parameters(x)) {
    return(own_members(x, "module"))
  }
  lapply(stats::setNames(nm = names(item_positions(x))), `$.quadtorch_module`, x = x)
}

child_name <- function(x, i) {
  if (rlang::is_string(i) && nzchar(i)) {
    return(i)
  }
  if (!is_whole_number(i) || i == 0 || abs(i) > length(x)) {
    abort("index", "The module holds ", length(x), " others, which count from 1, and has no `[[", value_text(i), "]]`.")
  }
  names(state_of(x)$kinds[item_positions(x)[if (i < 0) length(x) + 1 + i else i]])
}

#' @export
`[[.quadtorch_module` <- function(x, i, ...) `$.quadtorch_module`(x, child_name(x, i))

#' @rawNamespace S3method("[[<-", quadtorch_module, set_module_item)
set_module_item <- function(x, i, value) set_object_member(x, child_name(x, i), value)

#' @export
`[.quadtorch_module` <- function(x, i) {
  state <- state_of(x)
  if (!is_container(x)) {
    abort("unsupported", "Only a container, such as a Sequential or a ModuleList, can be sliced.")
  }
  if (missing(i) || !is.character(i) && !(is.numeric(i) && isTRUE(all(i > 0)))) {
    abort("index", "A slice of a container takes positions from 1 to ", length(x), ".")
  }
  chosen <- lapply(stats::setNames(nm = vapply(i, child_name, "", x = x)), function(name) x[[name]])
  make_layer(kind_of(state)$name, state$policy, list(chosen))
}
