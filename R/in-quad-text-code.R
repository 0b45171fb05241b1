# Writing values as code inside in_quad(). R's parser reads a number as a double, so the digits go as text.

#' @include in-quad-replacements.R
NULL

has_more_digits <- function(x) contains_doubles(x, function(numbers) holds_quads(numbers) && !all(is_typed(numbers)))

# A call that makes the value again, bit for bit.
as_code <- function(x) {
  if (is.language(x) || !has_more_digits(x)) {
    return(if (inherits(x, "formula")) x else quoted(in_doubles(x)))
  }
  kept <- attributes(x)
  kept$row.names <- .row_names_info(x, 0L)
  attributes(x) <- NULL
  code <- if (is.list(x)) {
    as.call(c(quote(list), lapply(x, as_code)))
  } else if (has_more_digits(x)) {
    bquote(quadtorch::quadruple(.(quad_text(x, "shortest"))))
  } else {
    nearest_doubles(x)
  }
  if (length(kept) == 0) code else as.call(c(quote(structure), list(code), lapply(kept, as_code)))
}

# The arguments of deparse() or dput(), whose first is the value.
with_exact_value <- function(arguments) {
  if (is.language(arguments[[1]]) || !has_more_digits(arguments[[1]])) {
    return(lapply(arguments, in_doubles))
  }
  arguments[[1]] <- as_code(arguments[[1]])
  arguments$control <- c("keepNA", "keepInteger", "niceNames", "showAttributes", "digits17")
  arguments
}

replace_function("base", "dput", function(x, ...) {
  arguments <- arguments_by_name(dput, list(x, ...))
  as_typed(call_on(dput, with_private_file(with_exact_value(arguments))), sys.call())
  invisible(x)
})

# Packages deparse a value to make a label or a message, for which a double's digits are enough.
replace_function("base", "deparse", function(expr, ...) {
  arguments <- list(expr, ...)
  is_label <- isNamespace(topenv(parent.frame(), NULL))
  arguments <- if (is_label) lapply(arguments, in_doubles) else with_exact_value(arguments_by_name(deparse, arguments))
  as_typed(call_on(deparse, arguments), sys.call())
})
