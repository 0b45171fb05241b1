# Optimizers, schedulers, scalers, datasets and loaders. Users save these, so each holds only an environment of data,
# with the name of its kind and a format version. Its methods are looked up when they are called.

object_kinds <- new.env(parent = emptyenv())

# Declares a kind, which adds to its `parent`.
#   methods, properties: functions of the environment `self`, reached with `$`.
#   fields:              the data that `$` reads.
#   setters:             functions of `self` and a value, for `$<-`.
#   version:             the newest format that can be read, if that is not 1.
#   ...:                 what other code of the package needs to know about the kind.
object_kind <- function(kind, ..., parent = NULL) {
  own <- list(...)
  merged <- if (!is.null(parent)) object_kinds[[parent]] else list()
  for (name in names(own)) {
    joins <- name %in% c("methods", "properties", "fields", "setters")
    merged[[name]] <- if (joins) c(own[[name]], merged[[name]]) else own[[name]]
  }
  object_kinds[[kind]] <- merged
}

new_object <- function(.kind, .class, ..., version = 1L) {
  self <- list2env(list(version = version, kind = .kind, ...), parent = emptyenv())
  structure(list(self), class = c(paste0("quadtorch_", .class), "quadtorch_object"))
}

state_of <- function(object) {
  self <- .subset2(object, 1)
  if (self$version > 1L && self$version > (kind_of(self)$version %||% 1L)) {
    abort_newer_format(self$kind)
  }
  self
}

kind_of <- function(self) object_kinds[[self$kind]]

abort_newer_format <- function(name) {
  abort("format", "This ", name, " was saved by a newer quadtorch. Upgrade to use it.")
}

#' @export
`$.quadtorch_object` <- function(x, name) {
  self <- state_of(x)
  kind <- kind_of(self)
  method <- kind$methods[[name]]
  if (!is.null(method)) {
    return(with_self(method, self))
  }
  if (name %in% kind$fields) {
    self[[name]]
  } else {
    (kind$properties[[name]] %||% abort_unknown_name(paste0(self$kind, "$"), name, object_names(x)))(self)
  }
}

#' @export
`[[.quadtorch_object` <- function(x, i, ...) {
  if (rlang::is_string(i)) {
    `$.quadtorch_object`(x, i)
  } else {
    abort("index", "A ", state_of(x)$kind, " has no numbered items.")
  }
}

#' @export
str.quadtorch_object <- function(object, ...) cat(" <", state_of(object)$kind, ">\n", sep = "")

#' @rawNamespace S3method("$<-", quadtorch_object, set_object_member)
set_object_member <- function(x, name, value) {
  self <- state_of(x)
  setter <- kind_of(self)$setters[[name]]
  if (!is.null(setter)) {
    setter(self, value)
  } else if (!identical(`$.quadtorch_object`(x, name), value)) {
    # Assigning back what is there is the last step of a change to something inside it.
    abort("name", "`", self$kind, "$", name, "` cannot be set.")
  }
  x
}

#' @rawNamespace S3method(.DollarNames, quadtorch_object, object_names)
object_names <- function(x, pattern = "") {
  kind <- kind_of(state_of(x))
  grep(pattern, unique(c(names(kind$methods), names(kind$properties), kind$fields)), value = TRUE)
}

#' @export
format.quadtorch_object <- function(x, ...) {
  self <- state_of(x)
  if (is.null(kind_of(self)$describe)) paste0("<", self$kind, ">") else kind_of(self)$describe(self)
}

#' @export
print.quadtorch_object <- function(x, ...) print_line(x)
