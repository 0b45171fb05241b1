# The table of functions that mean something else inside in_quad(), and of those that it does not follow.

# What in_quad() has built, and what the run in progress has seen.
engine <- list2env(list(in_double = character(), losses = list(), readers = list(), seen = NULL), parent = emptyenv())

replacements <- new.env(parent = emptyenv())
# The methods `<primitive>.default`, for classes whose own methods end in NextMethod().
primitive_defaults <- new.env(parent = emptyenv())

# Inside in_quad(), this function of a package means `fun`. With `in_quad`, the body of `fun` runs in quad itself.
replace_function <- function(package, name, fun, in_quad = FALSE) {
  force(fun)
  declare_replacement(package, name, function(original) if (in_quad) `environment<-`(fun, helper_scope()) else fun)
}

# `make` is given the original, when in_quad() is first used.
declare_replacement <- function(package, name, make) {
  replacements[[paste(package, name)]] <- list(package = package, name = name, make = make)
}

# The function is followed, but runs this code first, in its own frame. So its arguments, its errors and what it sees of
# its caller stay as they are. The code reaches our helpers as `.quad$name`, and `.quad$then(f)` has `f` change the
# result.
before_function <- function(package, name, code) {
  code <- substitute(code)
  declare_replacement(package, name, function(original) {
    with_prologue(copy_to_follow(original, environment(original)), code)
  })
}

with_prologue <- function(f, code) {
  code <- do.call(substitute, list(code, list(.quad = topenv())))
  rlang::inject(structure(
    rlang::new_function(formals(f), call("{", unmasked(code), body(f)), environment(f)),
    !!!kept_attributes(f)
  ))
}

kept_attributes <- function(f) attributes(f)[names(attributes(f)) != "srcref"]

# `.quad$name` becomes the helper itself, which needs no lookup.
unmasked <- function(code) {
  if (rlang::is_call(code, "$") && is.environment(code[[2]])) {
    return(get(as.character(code[[3]]), code[[2]]))
  }
  if (is.call(code)) {
    for (i in seq_along(code)) {
      if (is.call(code[[i]])) code[[i]] <- unmasked(code[[i]])
    }
  }
  code
}

then <- function(f) {
  force(f)
  finish <- function(value) if (!identical(value, engine)) list(f(value))
  # returnValue() gives its default if the function is leaving by an error.
  code <- bquote(if (!is.null(.result <- .(finish)(returnValue(.(engine))))) return(.result[[1]]))
  .Call(C_evaluate, call("on.exit", code, add = TRUE), parent.frame())
}

# Base R in quad, with our own helpers beside it. The generics that we export are not among those.
helper_scope <- function() {
  if (is.null(engine$helpers)) {
    scope <- new_shadow(topenv(), engine$base)
    own <- setdiff(c(names(topenv()), "%||%"), c(names(baseenv()), ".__NAMESPACE__.", ".packageName"))
    lapply(own, function(name) delayedAssign(name, get(name, topenv()), assign.env = scope))
    engine$helpers <- scope
  }
  engine$helpers
}

install_replacements <- function() {
  engine$helpers <- NULL
  install <- function(original, copy) remember_copy(original, utils::sethash(engine$replaced, original, copy))
  for (entry in as.list(replacements)) {
    original <- get0(entry$name, asNamespace(entry$package), inherits = FALSE)
    # Some names are only in newer versions of R.
    if (!is.null(original)) install(original, entry$make(original))
  }
  for (name in intersect(getNamespaceExports(topenv()), names(baseenv()))) {
    install(get(name, topenv()), followed_mask(name))
  }
}

# They draw and print, for which doubles do.
showing_packages <- c("graphics", "grDevices", "grid", "lattice", "ggplot2", "pillar", "utils")
# They compute nothing, and many look at their callers' frames.
plumbing_packages <- c(
  c("quadtorch", "methods", "tools", "compiler"),
  c("rlang", "cli", "glue", "lifecycle", "magrittr", "withr", "testthat")
)
foreign_interfaces <- c(".Call", ".External", ".External2", ".C", ".Fortran")

# The functions of those packages that compute or move numbers, and so are followed with their methods.
computing_exceptions <- list(
  utils = c(
    c("read.table", "read.csv", "read.csv2", "read.delim", "read.delim2", "read.fwf", "type.convert", "strcapture"),
    c("head", "tail", "combn", "stack", "unstack", "modifyList", "relist", "capture.output", "data", "getS3method")
  ),
  grDevices = c("boxplot.stats", "extendrange", "trans3d", "xy.coords", "xyz.coords")
)

is_computing_exception <- function(f) {
  members <- function(package, names) {
    namespace <- asNamespace(package)
    mget(grep(paste0("^(", paste(names, collapse = "|"), ")($|[.])"), names(namespace), value = TRUE), namespace)
  }
  engine$exceptions <- engine$exceptions %||% unlist(Map(members, names(computing_exceptions), computing_exceptions))
  any(vapply(engine$exceptions, identical, NA, f))
}

# These never touch a number, and are faster as they are.
for (name in c(
  c("tryCatch", "withCallingHandlers", "try", "suppressWarnings", "suppressMessages", "withRestarts", "match.arg"),
  c("loadNamespace", "requireNamespace", "asNamespace", "getNamespace", "system.file", "ngettext", "make.names"),
  c("grepl", "grep", "sub", "gsub", "regexpr", "strsplit", "inherits", "names", "NextMethod", "Recall", "match.call")
)) {
  declare_replacement("base", name, identity)
}
rm(name)
