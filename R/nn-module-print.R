# How a module prints: as in PyTorch, with its layers indented.

no_settings <- function(self) character()

format_module <- function(x) {
  extra <- (state_of(x)$methods[["extra_repr"]] %||% base_member(x, "extra_repr"))()
  children <- vapply(own_members(x, "module"), format, "")
  if (isTRUE(module_kind(x)$groups_repeats)) {
    runs <- rle(unname(children))
    last <- cumsum(runs$lengths) - 1
    repeated <- runs$lengths > 1
    children <- paste0(ifelse(repeated, paste(runs$lengths, "x "), ""), runs$values)
    names(children) <- paste0(ifelse(repeated, paste0(last - runs$lengths + 1, "-"), ""), last)
  }
  lines <- c(extra[nzchar(extra)], paste0("(", names(children), "): ", children, recycle0 = TRUE))
  inside <- paste(lines, collapse = "\n")
  if (length(children) > 0 || length(lines) > 1) {
    inside <- paste0(gsub("\n", "\n  ", paste0("\n", inside), fixed = TRUE), "\n")
  }
  paste0(class_name(x), "(", inside, ")")
}

#' @export
str.quadtorch_module <- function(object, ...) {
  cat(" ", class_name(object), " module with ", parameter_count(object), " parameters\n", sep = "")
}
