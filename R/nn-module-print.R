# How a module prints: as in PyTorch, with its layers indented.

#' @export
format.quadtorch_module <- function(x, ...) {
  state <- environment(x)
  type <- type_of(state)
  extra <- if (!is.null(type$describe)) {
    type$describe(x)
  } else if (!is.null(state$methods$extra_repr)) {
    state$methods$extra_repr()
  }
  children <- vapply(own_members(x, "module"), format, "")
  if (isTRUE(type$groups_repeats)) {
    runs <- rle(unname(children))
    last <- cumsum(runs$lengths) - 1
    repeated <- runs$lengths > 1
    children <- paste0(ifelse(repeated, paste(runs$lengths, "x "), ""), runs$values)
    names(children) <- paste0(ifelse(repeated, paste0(last - runs$lengths + 1, "-"), ""), last)
  }
  lines <- c(extra[nzchar(extra)], paste0("(", names(children), "): ", children, recycle0 = TRUE))
  inside <- paste(lines, collapse = "\n")
  if (length(children) > 0) {
    inside <- paste0(gsub("\n", "\n  ", paste0("\n", inside), fixed = TRUE), "\n")
  }
  paste0(state$class, "(", inside, ")")
}

#' @export
print.quadtorch_module <- function(x, ...) {
  writeLines(c(format(x), if (environment(x)$class == "GraphModule") c("", x$code)))
  invisible(x)
}

#' @export
str.quadtorch_module <- function(object, ...) {
  cat(" ", environment(object)$class, " module with ", parameter_count(object), " parameters\n", sep = "")
}
