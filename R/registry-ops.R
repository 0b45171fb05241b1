# R's side of the ops that C++ declares. Their functions, methods and properties are all built from the declarations,
# each when it is first used. C++ writes "linalg.solve" where R writes "linalg$solve".

#' @include registry.R
NULL

# Runs an op. Every argument is named, and one that has a default may be left out.
native <- function(.op, ...) .External(C_call, .op, ...)

r_name <- function(name) chartr(".", "$", sub("^Tensor[.]", "", name))

ops_with <- function(trait) native("ops_with", trait = trait)

known_declarations <- new.env(parent = emptyenv())

# What src/api/op.h says of an op, with its parameters as R formals. It is NULL if there is no such op.
declaration <- function(name) {
  if (is.null(known_declarations[[name]])) {
    found <- unclass(native("declaration", name = chartr("$", ".", name)))
    if (is.null(found)) {
      return(NULL)
    }
    field <- function(key, type) vapply(found$parameters, .subset2, type, key)
    found$formals <- stats::setNames(lapply(found$parameters, default_code), field("name", ""))
    found$variadic <- field("variadic", NA)
    found$self <- match("input", names(found$formals), 1L)
    known_declarations[[name]] <- found
  }
  known_declarations[[name]]
}

has_trait <- function(name, trait) nzchar(name) && trait %in% declaration(name)$traits

# A default as users would type it. A whole number needs its L only as a value, where it decides the dtype.
default_code <- function(parameter) {
  value <- parameter$default
  if (parameter$required) {
    required
  } else if (is.list(value)) {
    str2lang(if (length(value) == 0) "list()" else deparse(as.numeric(value)))
  } else if (is.integer(value) && !parameter$type %in% c("Scalar", "Operand")) {
    str2lang(as.character(value))
  } else {
    value
  }
}

# The code of a function that passes its formals to an op. Its `...` lets the op refuse others by name.
op_code <- function(op, is_method) {
  formals <- op$formals
  arguments <- forwarded(names(formals))
  if (any(op$variadic)) {
    arguments[op$variadic] <- list(quote(list(...)))
    formals[op$variadic] <- dots_formal
    names(formals)[op$variadic] <- "..."
  } else {
    formals <- c(formals, dots_formal)
    arguments <- c(arguments, quote(...))
  }
  if (is_method) {
    arguments[[op$self]] <- quote(self)
    formals <- formals[-op$self]
  }
  body <- as.call(c(quote(.External), quote(C_call), op$name, arguments))
  call("function", as.pairlist(formals), if (op$returns_nothing) call("invisible", body) else body)
}

bind_ops <- function() {
  bind <- function(trait, members, make) {
    names <- ops_with(trait)
    later <- function(name, public) delayedAssign(public, make(force(name)), assign.env = members)
    .mapply(later, list(names, r_name(names)), NULL)
  }
  bind("function", torch_members, function(name) eval(op_code(declaration(name), FALSE), topenv()))
  bind("method", tensor_members, function(name) of_self(op_code(declaration(name), TRUE)))
  bind("property", tensor_members, function(name) of_self(bquote(.External(C_call, .(name), input = self))))
  for (name in ops_with("setter")) {
    tensor_setters[[sub("<-", "", name, fixed = TRUE)]] <- name
  }
  for (parent in unique(parent_name(r_name(ops_with("function"))))) {
    add_namespace(parent)
  }
}

# Fills in a line of help from op_help(). It also lists the in-place form, unless that has a line of its own.
with_op_usage <- function(entry) {
  op <- declaration(entry$op)
  name <- r_name(op$name)
  formals <- op$formals
  names(formals)[op$variadic] <- paste0("...", names(formals)[op$variadic])
  faces <- c("torch", "method")[c("function", "method") %in% op$traits]
  in_place <- setdiff(paste0(name, "_"), unlist(lapply(do.call(c, as.list(help_entries)), `[[`, "names")))
  in_place <- Filter(function(each) has_trait(each, "method"), in_place)
  forms <- if (length(faces) == 0) paste0("x$", name) else usage_forms(name, formals, faces, op$self)
  list(
    names = c(name, in_place),
    forms = c(forms, sprintf("x$%s()", in_place)),
    about = entry$about,
    parameters = if (length(faces) > 0) shown_parameters(names(op$formals), faces, op$self)
  )
}
