# The members of `torch` and of tensors, and their lines of help. registry-ops.R adds those that C++ declares.

#' @include registry-arguments.R
NULL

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
utils::globalVariables(c(".Generic", ".Method", "self"))

# The records that follow belong to this help page.
help_page <- function(page) {
  current$page <- page
}

# The help of an op that C++ declares. Its usage comes from the declaration, and the strings are joined.
op_help <- function(name, ...) add_help_entry(sub("^Tensor[$]", "", name), NULL, paste(...), op = name)

# An op that does what an earlier one on this page does. They are listed together.
op_alias <- function(name, original) {
  op_help(name, Find(function(entry) identical(entry$op, original), help_entries[[current$page]])$about)
}

# Puts off a declaration that needs the compiled code until the package is loaded.
at_load <- function(code) {
  current$at_load <- c(current$at_load, call("{", call("help_page", current$page), substitute(code)))
}

# Declares a function that is written in R. It too refuses other arguments by name.
r_op <- function(name, fun, about, faces = "torch") {
  parameters <- shown_parameters(names(formals(fun)), faces)
  add_help_entry(name, usage_forms(name, as.list(formals(fun)), faces), about, parameters = parameters)
  if (!"..." %in% names(formals(fun))) {
    formals(fun) <- c(formals(fun), dots_formal)
    body(fun) <- call("{", quote(check_dots_empty(...)), body(fun))
  }
  if ("torch" %in% faces) {
    add_torch_member(name, fun)
  }
  if ("method" %in% faces) tensor_members[[name]] <- of_self(rlang::expr(function(...) (!!fun)(self, ...)))
}

# Declares `x$name`, from an R function of the tensor.
property <- function(name, about, get) {
  tensor_members[[name]] <- get
  add_help_entry(name, paste0("x$", name), about)
}

# The arguments `a = a, b = b` that pass these formals on.
forwarded <- function(names) lapply(stats::setNames(nm = names), as.name)

of_self <- function(code) rlang::new_function(self_formal, code, topenv())

parent_name <- function(name) sub("[$]?[^$]*$", "", name)

# "linalg$solve" also makes the namespace "linalg".
add_torch_member <- function(name, value) {
  torch_members[[name]] <- value
  add_namespace(parent_name(name))
}

add_namespace <- function(name) {
  if (!name %in% c("", "torchvision") && is.null(torch_members[[name]])) {
    add_torch_member(name, new_namespace(paste0(name, "$")))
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

usage_forms <- function(name, formals, faces, self = 1L) {
  usage <- function(called, formals) {
    defaults <- vapply(formals, deparse1, "")
    shown <- ifelse(defaults %in% c("required", ""), names(formals), paste(names(formals), "=", defaults))
    paste0(called, "(", paste(sub("^[.]{3}(.+)", "\\1...", shown), collapse = ", "), ")")
  }
  forms <- if ("torch" %in% faces) usage(full_name(name), formals) else usage(paste0("x$", name), formals[-self])
  c(forms, if (length(faces) == 2) paste0("x$", name, "()"))
}

# A usage that is only that of a method does not show the tensor.
shown_parameters <- function(names, faces, self = 1L) if ("torch" %in% faces) names else names[-self]

add_help_entry <- function(names, forms, about, op = NULL, parameters = NULL) {
  help_entries[[current$page]] <- c(
    help_entries[[current$page]],
    list(list(names = names, forms = forms, about = about, op = op, parameters = parameters))
  )
}

page_entries <- function(page) {
  lapply(help_entries[[page]], function(entry) if (is.null(entry$op)) entry else with_op_usage(entry))
}

# Roxygen lines that list the records of a help page, and their arguments. Records with one text share an item.
op_docs <- function(page) {
  entries <- page_entries(page)
  abouts <- vapply(entries, `[[`, "", "about")
  item <- function(about) {
    usages <- vapply(entries[abouts == about], function(entry) toString(paste0("`", entry$forms, "`")), "")
    paste("*", paste(c(usages, about), collapse = "\\cr "))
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
    vapply(unique(abouts), item, "", USE.NAMES = FALSE),
    argument_docs(page)
  )
}
