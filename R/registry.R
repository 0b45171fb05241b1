# One record gives an op its `torch$f`, `x$f` and `x$f_`, its Tab completion and its line of help.

torch_members <- new.env(parent = emptyenv())
# Each is a function of the tensor, which returns a method or the value of a property.
tensor_members <- new.env(parent = emptyenv())
tensor_setters <- new.env(parent = emptyenv())
help_entries <- new.env(parent = emptyenv())
current <- new.env(parent = emptyenv())

# The default of a formal that has none. The bridge turns it into a classed error.
required <- quote(required)

self_formal <- as.list(formals(function(self) NULL))
dots_formal <- as.list(formals(function(...) NULL))
utils::globalVariables(c(".Generic", "self"))

# Runs a C++ op. Arguments are in the order of its parameters, and named for its messages.
native <- function(.op, ...) .External(C_call, .op, ...)

# The records that follow belong to this help page.
help_page <- function(page) {
  current$page <- page
}

# Declares a C++ op.
#   signature: its name and formals. `...size` takes the sizes one by one, or together.
#   faces:     "torch" for `torch$f()`, and "method" for `x$f()`, where `x` is the formal `self`.
#   factory:   whether it also takes `dtype`, `device` and `requires_grad`.
#   same_as:   the op that it is another name for.
#   silent:    whether it returns invisibly.
op <- function(
  signature,
  about,
  faces = c("torch", "method"),
  in_place = FALSE,
  factory = FALSE,
  self = 1L,
  same_as = NULL,
  silent = FALSE
) {
  signature <- substitute(signature)
  name <- deparse1(signature[[1]], backtick = FALSE)
  formals <- signature_formals(signature)
  if (factory) {
    formals <- c(formals, alist(dtype = NULL, device = NULL, requires_grad = FALSE))
  }
  target <- if (is.null(same_as)) name else same_as
  for (suffix in c("", if (in_place) "_")) {
    code <- function(self) native_function(paste0(target, suffix), formals, self, silent)
    if ("torch" %in% faces) {
      add_torch_member(paste0(name, suffix), eval(code(NULL), topenv()))
    }
    if ("method" %in% faces) add_method(paste0(name, suffix), code(self))
  }
  add_help(name, formals, about, faces, in_place, self)
}

# Declares a function that is written in R. It too refuses other arguments by name.
r_op <- function(name, fun, about, faces = "torch") {
  add_help(name, as.list(formals(fun)), about, faces, FALSE, 1L)
  if (!"..." %in% names(formals(fun))) {
    formals(fun) <- c(formals(fun), dots_formal)
    body(fun) <- call("{", quote(check_dots_empty(...)), body(fun))
  }
  if ("torch" %in% faces) {
    add_torch_member(name, fun)
  }
  if ("method" %in% faces) add_method(name, rlang::expr(function(...) (!!fun)(self, ...)))
}

# Declares `x$name`, from a C++ op or an R function. A settable one also has the op `name<-`.
property <- function(name, about, get = name, settable = FALSE) {
  if (is.character(get)) {
    get <- rlang::new_function(self_formal, bquote(.External(C_call, .(get), input = self)), topenv())
  }
  tensor_members[[name]] <- get
  if (settable) {
    tensor_setters[[name]] <- paste0(name, "<-")
  }
  add_help_entry(name, paste0("x$", name), about)
}

signature_formals <- function(signature) {
  formals <- as.list(signature)[-1]
  bare <- !nzchar(rlang::names2(formals))
  names(formals)[bare] <- vapply(formals[bare], as.character, "")
  formals[bare] <- list(required)
  formals
}

# The arguments `a = a, b = b` that pass these formals on.
forwarded <- function(names) lapply(stats::setNames(nm = names), as.name)

# The code of a function that passes its formals to a C++ op. Its `...` lets the op refuse others by name.
native_function <- function(name, formals, self, silent) {
  arguments <- lapply(names(formals), as.name)
  variadic <- startsWith(rlang::names2(formals), "...")
  arguments[variadic] <- list(quote(list(...)))
  names(arguments) <- sub("^[.]{3}", "", names(formals))
  if (any(variadic)) {
    formals[variadic] <- dots_formal
    names(formals)[variadic] <- "..."
  } else {
    formals <- c(formals, dots_formal)
    arguments <- c(arguments, quote(...))
  }
  if (!is.null(self)) {
    arguments[[self]] <- quote(self)
    formals <- formals[-self]
  }
  body <- as.call(c(quote(.External), quote(C_call), name, arguments))
  call("function", as.pairlist(formals), if (silent) call("invisible", body) else body)
}

add_method <- function(name, code) {
  tensor_members[[name]] <- rlang::new_function(self_formal, code, topenv())
}

# "linalg$solve" also makes the namespace "linalg".
add_torch_member <- function(name, value) {
  torch_members[[name]] <- value
  parent <- sub("[$]?[^$]*$", "", name)
  if (!parent %in% c("", "torchvision") && is.null(torch_members[[parent]])) {
    add_torch_member(parent, new_namespace(paste0(parent, "$")))
  }
}

# Another name for the member that was just declared.
add_torch_alias <- function(name, original) {
  add_torch_member(name, torch_members[[original]])
  last <- length(help_entries[[current$page]])
  help_entries[[current$page]][[last]]$names <- c(help_entries[[current$page]][[last]]$names, name)
}

# The members of `torchvision` are kept with those of `torch`, under their full names.
full_name <- function(name) ifelse(startsWith(name, "torchvision$"), name, paste0("torch$", name))

new_namespace <- function(prefix) {
  structure(list(), prefix = prefix, class = "quadtorch_namespace")
}

add_help <- function(name, formals, about, faces, in_place, self) {
  usage <- function(called, formals) {
    defaults <- vapply(formals, deparse1, "")
    shown <- ifelse(defaults %in% c("required", ""), names(formals), paste(names(formals), "=", defaults))
    paste0(called, "(", paste(sub("^[.]{3}(.+)", "\\1...", shown), collapse = ", "), ")")
  }
  forms <- if ("torch" %in% faces) usage(full_name(name), formals) else usage(paste0("x$", name), formals[-self])
  if (length(faces) == 2) {
    forms <- c(forms, paste0("x$", name, "()"))
  }
  if (in_place) {
    forms <- c(forms, paste0("x$", name, "_()"))
  }
  add_help_entry(c(name, if (in_place) paste0(name, "_")), forms, about)
}

add_help_entry <- function(names, forms, about) {
  help_entries[[current$page]] <- c(
    help_entries[[current$page]],
    list(list(names = names, forms = forms, about = about))
  )
}

# Roxygen lines that list the records of a help page.
op_docs <- function(page) {
  entries <- help_entries[[page]]
  item <- function(entry) {
    paste0("* ", paste0("`", entry$forms, "`", collapse = ", "), if (nzchar(entry$about)) "\\cr ", entry$about)
  }
  # `torch$double` is the dtype, though `x$double()` is a cast.
  own_names <- function(entry) {
    if (startsWith(entry$forms[1], "x$")) setdiff(entry$names, names(torch_members)) else entry$names
  }
  aliases <- full_name(unique(unlist(lapply(entries, own_names))))
  c(
    paste("@name", page),
    paste("@aliases", paste(aliases, collapse = " ")),
    "@section Functions:",
    vapply(entries, item, "")
  )
}
