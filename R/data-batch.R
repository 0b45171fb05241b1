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
`[.quadtorch_batch` <- function(x, ...) loaded(x)[...]

#' @export
`$.quadtorch_batch` <- function(x, name) if (is_tensor(loaded(x))) `$.quadtorch_tensor`(loaded(x), name) else x[[name]]

#' @rawNamespace S3method("[[<-", quadtorch_batch, set_batch_item)
#' @rawNamespace S3method("$<-", quadtorch_batch, set_batch_member)
set_batch_item <- function(x, i, value) `[[<-`(as.list(x), i, value)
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
  if (missing(e2)) get(.Generic)(loaded(e1)) else get(.Generic)(loaded(e1), loaded(e2))
}

#' @export
str.quadtorch_batch <- function(object, ...) utils::str(loaded(object), ...)

#' @export
print.quadtorch_batch <- function(x, ...) {
  print(loaded(x), ...)
  invisible(x)
}
