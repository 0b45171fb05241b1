# The one mechanism behind `$` on modules, optimizers, schedulers, scalers, distributions, datasets, loaders, graphs and
# generators. Users save these, so each holds only data and a format version. Its code belongs to its kind, and is
# looked up when it is called.

object_kinds <- new.env(parent = emptyenv())
# A distribution's `$sample` that the first release saved knows them by this name.
families <- object_kinds

# Declares a kind, which adds to its `parent`.
#   methods, properties: functions of `self`, reached with `$`.
#   fields:              the data in the state that `$` reads.
#   setters:             functions of `self` and a value, for `$<-`.
#   describe:            a function of `self` that gives the printed form.
#   takes_object:        TRUE if that `self` is the object. Otherwise it is the object's state.
#   get, set, own_names: for objects with members of their own. `get(state, name)` is asked first, and gives one or
#                        NULL. `set(self, name, value)` is asked last. `own_names(state)` lists them.
#   version:             the newest format that can be read, if that is not 1.
#   ...:                 what other code of the package needs to know about the kind.
object_kind <- function(kind, ..., parent = NULL) {
  stopifnot(!kind %in% names(object_kinds))
  own <- list(..., name = kind, parent = parent)
  # Merged at first use, so that the installed package holds one copy of what many kinds inherit, and loads quickly.
  delayedAssign(kind, merged_kind(own), assign.env = object_kinds)
}

merged_kind <- function(own) {
  merged <- as_table(if (is.null(own$parent)) list() else as.list(object_kinds[[own$parent]]))
  for (name in names(own)) {
    joins <- name %in% c("methods", "properties", "fields", "setters")
    merged[[name]] <- if (joins) c(own[[name]], merged[[name]]) else own[[name]]
  }
  merged
}

new_object <- function(.kind, .class, ..., version = 1L) {
  self <- list2env(list(version = version, kind = .kind, ...), parent = emptyenv())
  structure(list(self), class = c(paste0("quadtorch_", .class), "quadtorch_object"))
}

# An object's data, from any of the three stored forms. A module can be called, so it is a closure over its state.
# Other objects that change hold an environment, and those that never do are plain lists.
state_of <- function(object) {
  self <- if (is.function(object)) {
    environment(object)
  } else if (inherits(object, "quadtorch_object")) {
    .subset2(object, 1)
  } else {
    list_state(object)
  }
  if (self$version > 1L && self$version > (kind_of(self)$version %||% 1L)) {
    abort_newer_format(self)
  }
  self
}

list_state <- function(object) {
  class <- sub("quadtorch_", "", class(object), fixed = TRUE)
  c(unclass(object), version = 1L, kind = if (class == "distribution") .subset2(object, "name") else class)
}

# A module that inherits nothing stores no kind. A built-in layer's is its class, and a user's is the base of them all.
# A distribution's method that the first release saved holds only the name of its family.
kind_of <- function(self) {
  name <- if (!is.null(self$kind)) {
    self$kind
  } else if (is.null(self$methods)) {
    self$class %||% self$name
  } else {
    "module"
  }
  kind <- object_kinds[[name]]
  if (is.null(kind)) abort_newer_format(self) else kind
}

# What messages call an object.
label_of <- function(self) self$class %||% self$kind

abort_newer_format <- function(self) {
  abort("format", "This ", label_of(self), " was saved by a newer quadtorch. Upgrade to use it.")
}

# What the functions of an object's kind get as `self`.
receiver <- function(object, state, kind) if (is.null(kind$takes_object)) state else object

# The lines of NAMESPACE. Saved objects keep their classes, so each class has the methods, and not one above them all.
# A module's `$` looks among its registered members before it comes here.
object_s3_methods <- function() {
  shared <- c(
    '"$"' = "object_member",
    '"$<-"' = "set_object_member",
    .DollarNames = "object_names",
    format = "format_object",
    print = "print_object"
  )
  classes <- rep(c("object", "module", "distribution", "generator", "function", "hook"), each = length(shared))
  lines <- paste0("S3method(", names(shared), ", quadtorch_", classes, ", ", shared, ")")
  setdiff(lines, 'S3method("$", quadtorch_module, object_member)')
}

#' @evalNamespace object_s3_methods()
object_member <- function(x, name) {
  state <- state_of(x)
  kind <- kind_of(state)
  own <- if (!is.null(kind$get)) kind$get(state, name)
  if (!is.null(own)) {
    return(own)
  }
  declared_member(
    kind,
    receiver(x, state, kind),
    name,
    otherwise = abort_unknown_name(paste0(label_of(state), "$"), name, object_names(x))
  )
}

declared_member <- function(kind, self, name, otherwise = NULL) {
  if (!is.null(kind$methods[[name]])) {
    with_self(kind$methods[[name]], self)
  } else if (!is.null(kind$properties[[name]])) {
    kind$properties[[name]](self)
  } else if (name %in% kind$fields) {
    self[[name]]
  } else {
    otherwise
  }
}

# The method as a function of its other arguments.
with_self <- function(method, self) {
  force(method)
  function(...) {
    if (...length() > 0) {
      check_arguments(method, ...names(), ...length())
    }
    method(self, ...)
  }
}

# Arguments that a function of `self` lacks are refused as an op refuses them.
check_arguments <- function(method, names, count) {
  known <- names(formals(method))[-1]
  if (!"..." %in% known) {
    named <- if (!is.null(names)) setdiff(names, c("", NA))
    unknown <- named[is.na(pmatch(named, known))]
    if (length(unknown) > 0 || count > length(known)) abort_extra_argument(c(unknown, "")[1])
  }
}

set_object_member <- function(x, name, value) {
  state <- state_of(x)
  kind <- kind_of(state)
  # Assigning back what is there is the last step of a change to something inside it.
  is_unchanged <- function() identical(object_member(x, name), value)
  if (!is.null(kind$setters[[name]])) {
    kind$setters[[name]](receiver(x, state, kind), value)
  } else if (is.null(kind$set)) {
    if (!is_unchanged()) abort("name", "`", label_of(state), "$", name, "` cannot be set.")
  } else if (is.null(kind$properties[[name]]) || !is_unchanged()) {
    kind$set(receiver(x, state, kind), name, value)
  }
  x
}

declared_names <- function(kind) c(names(kind$methods), names(kind$properties), kind$fields)

object_names <- function(x, pattern = "") {
  state <- state_of(x)
  kind <- kind_of(state)
  grep(pattern, unique(c(if (!is.null(kind$own_names)) kind$own_names(state), declared_names(kind))), value = TRUE)
}

format_object <- function(x, ...) {
  state <- state_of(x)
  kind <- kind_of(state)
  if (is.null(kind$describe)) paste0("<", label_of(state), ">") else kind$describe(receiver(x, state, kind))
}

# A kind's `footer` gives lines that are printed below the object, but not where it is part of another.
print_object <- function(x, ...) {
  footer <- kind_of(state_of(x))$footer
  writeLines(c(format(x), if (!is.null(footer)) footer(x)))
  invisible(x)
}

#' @export
`[[.quadtorch_object` <- function(x, i, ...) {
  if (!rlang::is_string(i) || !nzchar(i)) {
    abort("index", "A ", state_of(x)$kind, " has no numbered items.")
  }
  object_member(x, i)
}

#' @export
str.quadtorch_object <- function(object, ...) cat(" <", state_of(object)$kind, ">\n", sep = "")
