# Keeps the runs of check_digits() apart. Each starts from the same session, and only the double run leaves a mark.

#' @include in-quad-replacements.R
NULL

# What code that runs below `env` may change in the session.
session_state <- function(env) {
  # Once R's seed exists, it is a global variable like any other.
  r_seed()
  list(
    variables = reachable_variables(env),
    tensor_seed = torch$get_rng_state(),
    options = options(),
    folder = getwd(),
    attached = search(),
    time = Sys.time()
  )
}

restore_session <- function(state) {
  lapply(state$variables, restore_variables)
  torch$set_rng_state(state$tensor_seed)
  # A package is loaded only once, so it stays, and so do the options that it added.
  options(state$options[has_changed(state$options, options())])
  is_data <- function(name) !startsWith(name, "package:")
  for (name in Filter(is_data, search())) {
    if (sum(search() == name) > sum(state$attached == name)) detach(name, character.only = TRUE)
  }
  if (!is.null(state$folder) && dir.exists(state$folder)) {
    setwd(state$folder)
  }
}

# Variables ------------------------------------------------------------------------------------------------------------

# Those of `env`, of its parents, and of the environments and closures that they hold, but not those of packages.
reachable_variables <- function(env) {
  seen <- utils::hashtab("address")
  found <- list()
  waiting <- list(globalenv(), env)
  while (length(waiting) > 0) {
    visited <- Filter(
      Negate(is.null),
      lapply(waiting, function(env) {
        if (is.null(utils::gethash(seen, env)) && utils::sethash(seen, env, TRUE) && is_users_scope(env)) {
          variables_of(env)
        }
      })
    )
    found <- c(found, visited)
    held <- do.call(c, lapply(visited, function(variables) unname(variables$values)))
    waiting <- c(
      lapply(visited, function(variables) parent.env(variables$env)),
      held[vapply(held, typeof, "") == "environment"],
      lapply(held[vapply(held, typeof, "") == "closure"], environment)
    )
  }
  found
}

is_users_scope <- function(env) {
  is_package <- identical(env, emptyenv()) || identical(topenv(env, NULL), env) || !is.null(attr(env, "name"))
  identical(env, globalenv()) || !(is_package || is_shadowed(env))
}

# It runs no promise and no active binding, and so has `values` for only some of the `names`.
variables_of <- function(env) {
  names <- setdiff(ls(env, all.names = TRUE, sorted = FALSE), "...")
  plain <- names[!rlang::env_binding_are_active(env, names)]
  list(env = env, names = names, values = mget(plain[!rlang::env_binding_are_lazy(env, plain)], env))
}

# For each item of `values`, whether `others` lacks that very object under its name.
has_changed <- function(values, others) {
  addresses <- function(items) vapply(seq_along(items), function(i) rlang::obj_address(items[[i]]), "")
  !(addresses(values) == addresses(others)[match(names(values), names(others))]) %in% TRUE
}

restore_variables <- function(variables) {
  env <- variables$env
  now <- variables_of(env)
  if (!environmentIsLocked(env)) {
    rm(list = setdiff(names(now$values), variables$names), envir = env)
  }
  changed <- variables$values[has_changed(variables$values, now$values)]
  is_free <- function(name) if (name %in% now$names) !bindingIsLocked(name, env) else !environmentIsLocked(env)
  list2env(changed[vapply(names(changed), is_free, NA)], env)
}

# Files ----------------------------------------------------------------------------------------------------------------

# Evaluates `code` so that it changes copies of the files that exist. The double run was between the two `times`.
with_private_files <- function(times, code) {
  engine$files <- list(times = times, copies = new.env(), folder = tempfile("files"))
  on.exit({
    unlink(engine$files$folder, recursive = TRUE)
    engine$files <- NULL
  })
  code
}

# The path to open in place of `path`, in this mode of a connection. With "", it may be read or written.
private_path <- function(path, mode) {
  files <- engine$files
  # Devices and pipes have no size.
  if (is.null(files) || !rlang::is_string(path) || !isTRUE(file.size(path) > 0) || dir.exists(path)) {
    return(path)
  }
  key <- normalizePath(path)
  if (!is.null(files$copies[[key]])) {
    return(files$copies[[key]])
  }
  if (mode %in% c("r", "rt", "rb")) {
    if (file.mtime(path) > files$times[[1]] && file.mtime(path) <= files$times[[2]]) {
      stayed_in_double(paste0("what the double run wrote to \"", path, "\""))
    }
    return(path)
  }
  dir.create(files$folder, showWarnings = FALSE)
  copy <- tempfile("copy", files$folder, paste0("-", basename(path)))
  if (startsWith(mode, "w")) {
    file.create(copy)
  } else {
    file.copy(path, copy, copy.mode = FALSE)
  }
  files$copies[[key]] <- copy
}

private_paths <- function(paths) {
  if (is.character(paths)) vapply(paths, private_path, "", "w", USE.NAMES = FALSE) else paths
}

# The arguments of a function that opens its `file` out of in_quad()'s sight.
with_private_file <- function(arguments, mode = if (isTRUE(arguments[["append"]])) "a" else "w") {
  if (is.character(arguments[["file"]])) {
    arguments$file <- private_path(arguments[["file"]], mode)
  }
  arguments
}

for (name in c("file", "gzfile", "bzfile", "xzfile")) {
  before_function("base", name, description <- .quad$private_path(description, open))
}
rm(name)
before_function("base", "unlink", x <- .quad$private_paths(x))
replace_function("base", "file.remove", function(...) as_typed(file.remove(private_paths(c(...))), sys.call()))
