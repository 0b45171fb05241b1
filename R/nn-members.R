# How a module finds and adds its members.

# R searches a list for a name, so a module of many members needs an index: the `positions` of the names, and those of
# the `children`. Both follow from the members, and are made when they are missing.
indexed <- function(state) {
  if (is.null(state$positions)) {
    state$children <- unname(which(state$kinds == "module" & !vapply(state$members, is.null, NA)))
    state$positions <- positions_by_name(names(state$kinds))
  }
  state
}

member_position <- function(state, name) if (nzchar(name)) (state$positions %||% indexed(state)$positions)[[name]]

member_kind <- function(state, name) {
  position <- member_position(state, name)
  if (is.null(position)) NA_character_ else state$kinds[[position]]
}

check_member_name <- function(state, name, kind) {
  if (!rlang::is_string(name) || !nzchar(name) || (kind != "value" && grepl(".", name, fixed = TRUE))) {
    abort("argument", "A name must be a string, with no \".\" in it.")
  }
  if (name %in% c(declared_names(object_kinds$module), names(state$methods))) {
    abort("name", "Every ", state$class, " has a `", name, "` of its own. Choose another name.")
  }
}

# A root is inside no other module, so nothing below the child can be it.
adopt <- function(module, child) {
  within <- if (isTRUE(state_of(module)$is_root)) list(child) else named_modules(child)
  if (any(vapply(within, identical, NA, module))) {
    abort("argument", "A module cannot be put inside itself.")
  }
  assign("is_root", FALSE, state_of(child))
}

# Adds members under names that are new, and have been checked.
add_members <- function(state, values, kinds) {
  positions <- length(indexed(state)$kinds) + seq_along(values)
  children <- positions[kinds == "module" & !vapply(values, is.null, NA)]
  suspendInterrupts({
    set_elements(state, "members", names(values), values)
    set_elements(state, "kinds", names(values), kinds)
    append_elements(state, "children", children)
    list2env(stats::setNames(as.list(positions), names(values)), state$positions)
  })
  note_module_change()
}

replace_member <- function(state, position, value, kind) {
  was_child <- state$kinds[[position]] == "module" && !is.null(state$members[[position]])
  if (was_child != (kind == "module" && !is.null(value))) {
    state$positions <- NULL
  }
  set_elements(state, "members", position, list(value))
  set_elements(state, "kinds", position, kind)
  note_module_change()
}

register <- function(module, name, value, kind) {
  state <- state_of(module)
  check_member_name(state, name, kind)
  position <- member_position(state, name)
  is_new <- !is.null(value) && (is.null(position) || !identical(state$members[[position]], value))
  if (is_new && kind == "module") {
    adopt(module, value)
  }
  if (is_new && kind == "parameter") {
    if (!is.null(state$policy)) {
      convert_in_place(value, state$policy$variable_dtype)
    }
    if (any(vapply(state$members[state$uncast], identical, NA, value))) {
      state$uncast <- union(state$uncast, name)
    }
  }
  if (is.null(position)) {
    add_members(state, stats::setNames(list(value), name), kind)
  } else {
    replace_member(state, position, value, kind)
  }
  invisible(module)
}

# An object that stays the same for as long as no module changes, and that nothing loaded from a file can equal.
module_revision <- function() current$revision <- current$revision %||% new.env(parent = emptyenv())
note_module_change <- function() current$revision <- NULL
