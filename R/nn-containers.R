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
  "Runs its modules in turn. They may be named, or come as one list.",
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
  "Only holds its modules. Loop over `as.list()` of it.",
  forward = NULL,
  casts = FALSE,
  groups_repeats = TRUE,
  parent = "container"
)

#' @export
length.quadtorch_module <- function(x) length(indexed(state_of(x))$children)

#' @export
as.list.quadtorch_module <- function(x, ...) own_members(x, "module")

child_name <- function(x, i) {
  if (rlang::is_string(i) && nzchar(i)) {
    return(i)
  }
  if (!is_whole_number(i) || i == 0 || abs(i) > length(x)) {
    abort("index", "The module holds ", length(x), " others, which count from 1, and has no `[[", value_text(i), "]]`.")
  }
  state <- indexed(state_of(x))
  names(state$kinds[state$children[if (i < 0) length(x) + 1 + i else i]])
}

#' @export
`[[.quadtorch_module` <- function(x, i, ...) `$.quadtorch_module`(x, child_name(x, i))

#' @rawNamespace S3method("[[<-", quadtorch_module, set_module_item)
set_module_item <- function(x, i, value) set_object_member(x, child_name(x, i), value)

#' @export
`[.quadtorch_module` <- function(x, i) {
  state <- state_of(x)
  if (!is_container(x)) {
    abort("unsupported", "Only a Sequential or a ModuleList can be sliced.")
  }
  if (missing(i) || !is.character(i) && !(is.numeric(i) && isTRUE(all(i > 0)))) {
    abort("index", "A slice of a container takes positions from 1 to ", length(x), ".")
  }
  chosen <- lapply(stats::setNames(nm = vapply(i, child_name, "", x = x)), function(name) x[[name]])
  make_layer(kind_of(state)$name, state$policy, list(chosen))
}
