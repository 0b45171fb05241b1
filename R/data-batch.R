# A batch that is loaded when it is first used. ?datasets documents it.

# `latest` is shared by the batches of an epoch, and holds the only one that is kept.
lazy_batch <- function(loader, positions, latest) structure(list(loader, positions, latest), class = "quadtorch_batch")

loaded <- function(batch) {
  if (!inherits(batch, "quadtorch_batch")) {
    return(batch)
  }
  parts <- unclass(batch)
  latest <- parts[[3]]
  if (!identical(latest$positions, parts[[2]])) {
    list2env(list(value = load_batch(parts[[1]], parts[[2]]), positions = parts[[2]]), latest)
  }
  latest$value
}

#' @export
`[[.quadtorch_batch` <- function(x, i, ...) {
  value <- as.list(x)
  if (!rlang::is_string(i, names(value) %||% character())) {
    check_count(i, 1, length(value), "[[i]]")
  }
  value[[i]]
}

#' @export
`[.quadtorch_batch` <- function(x, ...) {
  value <- loaded(x)
  if (rlang::is_bare_list(value) && ...length() == 1 && !missing(..1)) {
    return(value[picked_positions(..1, length(value), names(value), "batch")])
  }
  value[...]
}

#' @export
`$.quadtorch_batch` <- function(x, name) if (is_tensor(loaded(x))) `$.quadtorch_tensor`(loaded(x), name) else x[[name]]

#' @rawNamespace S3method("[[<-", quadtorch_batch, set_batch_item)
#' @rawNamespace S3method("$<-", quadtorch_batch, set_batch_member)
set_batch_item <- function(x, i, value) {
  if (!rlang::is_string(i)) {
    check_count(i, 1, length(x) + 1, "[[i]]")
  }
  `[[<-`(as.list(x), i, value)
}
set_batch_member <- function(x, name, value) set_batch_item(x, name, value)

#' @export
as.list.quadtorch_batch <- function(x, ...) if (is.list(loaded(x))) loaded(x) else list(loaded(x))

#' @export
length.quadtorch_batch <- function(x) length(as.list(x))

#' @export
names.quadtorch_batch <- function(x) names(as.list(x))

#' @export
dim.quadtorch_batch <- function(x) dim(loaded(x))

#' @export
Ops.quadtorch_batch <- function(e1, e2) {
  operand <- function(x) {
    if (rlang::is_bare_list(loaded(x))) {
      abort("argument", "`", .Generic, "` cannot take a list. Pick a part of the batch, as in `batch[[1]]`.")
    }
    loaded(x)
  }
  if (missing(e2)) get(.Generic)(operand(e1)) else get(.Generic)(operand(e1), operand(e2))
}

#' @export
str.quadtorch_batch <- function(object, ...) utils::str(loaded(object), ...)

#' @export
print.quadtorch_batch <- function(x, ...) {
  print(loaded(x), ...)
  invisible(x)
}
