#' PyTorch's functions
#'
#' `torch` holds PyTorch's functions, dtypes and submodules under PyTorch's names, with PyTorch's
#' arguments and defaults. Dims and positions count from 0, and negative ones count from the end.
#'
#' A whole number needs no `L` as a size, dim or index. As a value it is a float, so
#' `torch$arange(4)` is `float32`. A shape can be typed as `2, 3`, `c(2, 3)` or `list(2, 3)`. An R
#' vector, matrix or array can stand wherever a tensor is wanted: see [conversion].
#'
#' @section Finding help:
#' `?"torch$name"` opens the page of `torch$name` or of `x$name`, as in `?"torch$sum"`,
#' `?"torch$view"` and `?"torch$linalg$solve"`. Tab completes the names.
#' @eval submodule_aliases()
#' @format A namespace, whose members are reached with `$`.
#' @examples
#' x <- torch$arange(6)$view(2, 3)
#' torch$sum(x, dim = 0)
#' x$sum(0)
#' @include registry.R
#' @export
torch <- new_namespace("")

# `torch$cuda` and `torch$nn$Transformer` have pages of their own.
submodule_aliases <- function() {
  submodules <- names(Filter(function(member) inherits(member, "quadtorch_namespace"), as.list(torch_members)))
  listed <- setdiff(submodules, c("cuda", "nn$Transformer"))
  paste("@aliases", paste(full_name(sort(listed, method = "radix")), collapse = " "))
}

#' @export
`$.quadtorch_namespace` <- function(x, name) {
  prefix <- attr(x, "prefix")
  member <- torch_members[[if (nzchar(prefix)) paste0(prefix, name) else name]]
  if (is.null(member)) {
    abort_unknown_name(full_name(prefix), name, names(x))
  }
  member
}

#' @export
`[[.quadtorch_namespace` <- function(x, i, ...) {
  if (!rlang::is_string(i) || !nzchar(i)) {
    abort("argument", "A member of `torch` is named by a single string.")
  }
  `$.quadtorch_namespace`(x, i)
}

#' @rawNamespace S3method("$<-", quadtorch_namespace, set_namespace_member)
set_namespace_member <- function(x, name, value) {
  abort("unsupported", "The members of `torch` cannot be changed.")
}

#' @export
names.quadtorch_namespace <- function(x) {
  prefix <- attr(x, "prefix")
  inside <- names(torch_members)[startsWith(names(torch_members), prefix)]
  sort(grep("$", substring(inside, nchar(prefix) + 1), fixed = TRUE, invert = TRUE, value = TRUE))
}

#' @export
print.quadtorch_namespace <- function(x, ...) {
  if (is.function(x)) {
    print(`attributes<-`(x, NULL))
    return(invisible(x))
  }
  cat("Module(", gsub("$", ".", sub("[$]$", "", full_name(attr(x, "prefix"))), fixed = TRUE), ")\n", sep = "")
  invisible(x)
}

#' @importFrom utils .DollarNames
#' @rawNamespace S3method(.DollarNames, quadtorch_namespace, namespace_names)
namespace_names <- function(x, pattern = "") {
  grep(pattern, names(x), value = TRUE)
}

#' @export
`$.quadtorch_tensor` <- function(x, name) {
  member <- tensor_members[[name]]
  if (is.null(member)) {
    abort_unknown_name("x$", name, names(tensor_members))
  }
  member(x)
}

#' @rawNamespace S3method("$<-", quadtorch_tensor, set_tensor_member)
set_tensor_member <- function(x, name, value) {
  setter <- tensor_setters[[name]]
  if (is.null(setter)) {
    abort(
      "name",
      "`x$",
      name,
      "` cannot be set. These can: ",
      paste0("x$", sort(names(tensor_setters)), collapse = ", "),
      "."
    )
  }
  native(setter, input = x, value = value)
  x
}

#' @rawNamespace S3method(.DollarNames, quadtorch_tensor, tensor_names)
tensor_names <- function(x, pattern = "") {
  sort(grep(pattern, names(tensor_members), value = TRUE))
}

abort_unknown_name <- function(prefix, name, known) {
  if (paste0(prefix, name) %in% readLines(system.file("pytorch-names.txt", package = "quadtorch"))) {
    abort("unsupported", "PyTorch has `", prefix, name, "`, but quadtorch does not.")
  }
  nearest <- near_name(name, known)
  abort(
    "name",
    "There is no `",
    prefix,
    name,
    "`.",
    if (!is.na(nearest)) paste0(" Did you mean `", prefix, nearest, "`?")
  )
}

# The known name that is nearest, if at most a third of the letters must change to reach it. Otherwise NA.
near_name <- function(name, known) {
  letters_of <- function(words) {
    vapply(strsplit(tolower(words), ""), function(each) paste(sort(each), collapse = ""), "")
  }
  # Two swapped letters are two edits, but one slip.
  shuffled <- letters_of(known) == letters_of(name)
  edits <- drop(utils::adist(name, known, ignore.case = TRUE))
  slips <- edits - (shuffled & edits > 0)
  near <- slips <= pmax(nchar(name), nchar(known)) %/% 3
  known[near][order(slips[near], !shuffled[near], utils::adist(name, known[near]), known[near])][1]
}
