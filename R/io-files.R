# What all readers and writers of files share.

checked_path <- function(path) {
  if (missing(path) || !rlang::is_string(path) || !nzchar(path)) {
    abort("argument", "The path must be a single string.")
  }
  path.expand(path)
}

# The bytes of the path, as the system wants them.
system_path <- function(path) `Encoding<-`(enc2native(path), "bytes")

error_kind <- function(condition, otherwise) {
  if (inherits(condition, "quadtorch_error")) sub("quadtorch_error_", "", class(condition)[1]) else otherwise
}

# Runs code that reads or writes, so that any failure is classed and names the file.
naming_file <- function(action, path, kind, code) {
  fail <- function(condition) {
    list(kind = error_kind(condition, kind), cause = sub("^\\w+\\(\\): ", "", conditionMessage(condition)))
  }
  # R reports a full disk, or a file that cannot be opened, with a warning.
  outcome <- tryCatch(list(value = code), error = fail, simpleWarning = fail)
  if (!is.null(outcome$cause)) {
    abort(outcome$kind, "Cannot ", action, " \"", path, "\": ", outcome$cause)
  }
  outcome$value
}

reading <- function(path, read) {
  file <- checked_path(path)
  if (!utils::file_test("-f", file)) {
    abort("file", "There is no file \"", path, "\".")
  }
  naming_file("read", path, "format", read(file))
}

writing <- function(path, write) {
  # Through a link, it is the file behind it that is replaced.
  file <- normalizePath(checked_path(path), mustWork = FALSE)
  if (!dir.exists(dirname(file))) {
    abort("file", "Cannot write \"", path, "\": its folder does not exist.")
  }
  temporary <- tempfile(".quadtorch-", normalizePath(dirname(file)))
  on.exit(unlink(temporary))
  naming_file("write", path, "file", {
    write(temporary)
    if (file.exists(file)) {
      Sys.chmod(temporary, file.mode(file), use_umask = FALSE)
    }
    file.rename(temporary, file)
  })
  invisible(path)
}

# An R value is stored with all its digits.
tensor_to_store <- function(x) {
  if (missing(x)) {
    abort("argument", "The argument `x` is missing.")
  }
  if (is_tensor(x)) {
    return(x$detach())
  }
  torch$tensor(x, dtype = if (!is.object(x)) switch(typeof(x), double = torch$float64, complex = torch$complex128))
}

tensors_to_store <- function(tensors, name = "tensors") {
  if (missing(tensors) || !is.list(tensors) || !(rlang::is_dictionaryish(tensors) || length(tensors) == 0)) {
    abort("argument", "`", name, "` must be a list in which each item has a name of its own.")
  }
  is_nested <- vapply(tensors, function(x) !is.object(x) && is.list(x) && !is.null(names(x)), NA)
  if (any(is_nested)) {
    abort(
      "argument",
      "`",
      name,
      "` must hold tensors, but its item \"",
      names(which(is_nested))[1],
      "\" is a named list. If the tensors are in there, as in a checkpoint, give that item alone."
    )
  }
  lapply(tensors, tensor_to_store)
}

with_connection <- function(connection, use) {
  force(connection)
  on.exit(close(connection))
  use(connection)
}

# Calls use() on a connection that stands at this byte of the file.
reading_at <- function(file, start, use) {
  with_connection(file(file, "rb"), function(connection) {
    seek(connection, start)
    use(connection)
  })
}

bytes_at <- function(file, start, count) reading_at(file, start, function(from) readBin(from, "raw", count))

# A size or an offset that a file states.
is_size <- function(x) !is.object(x) && is.numeric(x) && isTRUE(x >= 0 & x < 2^53 & x == floor(x))

check_members <- function(members) {
  if (!is.null(members) && (!is.character(members) || anyNA(members))) {
    abort("argument", "`members` must be a character vector of names, or NULL for all.")
  }
}

# Where the chosen members are among a file's, under their names.
member_positions <- function(names, members) {
  positions <- if (is.null(members)) seq_along(names) else match(members, names)
  if (anyNA(positions)) {
    abort("name", "it has no member \"", members[is.na(positions)][1], "\". It has: ", toString(names, 200))
  }
  stats::setNames(positions, names[positions])
}

reading_member <- function(name, code) {
  tryCatch(naming_file("read its member", name, "format", code), quadtorch_error = function(condition) {
    abort(error_kind(condition), conditionMessage(condition), " `members =` can pick the others.")
  })
}
