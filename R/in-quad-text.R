# Writing numbers inside in_quad(). ?quadruple-text documents it.

#' @include in-quad-arithmetic.R
NULL

# Applies `f` to the quads in a value: through lists, calls and attributes. What holds none is not copied.
map_quads <- function(x, f) {
  if (!contains_quads(x)) {
    return(x)
  }
  saved <- lapply(attributes(x), map_quads, f)
  saved$row.names <- .row_names_info(x, 0L)
  if (is.list(x) || is.call(x) || is.expression(x)) {
    x <- unclass(x)
    for (i in which(vapply(as.list(x), contains_quads, NA))) {
      x[[i]] <- map_quads(x[[i]], f)
    }
  } else if (holds_quads(x)) {
    x <- f(x)
  }
  if (length(saved) > 0) `attributes<-`(x, saved) else x
}

# Does `test` hold for any double or complex vector in a value?
contains_doubles <- function(x, test) {
  if (is.environment(x) || is.function(x) || isS4(x)) {
    return(FALSE)
  }
  if (is_float(x) && test(x)) {
    return(TRUE)
  }
  parts <- c(if (is.recursive(x)) as.list(unclass(x)), attributes(x))
  for (i in seq_along(parts)) {
    if (!is.symbol(parts[[i]]) && contains_doubles(parts[[i]], test)) {
      return(TRUE)
    }
  }
  FALSE
}

contains_quads <- function(x) !missing(x) && contains_doubles(x, holds_quads)

in_doubles <- function(x) map_quads(x, nearest_doubles)

# Would base R's text of the nearest doubles be that of the quads? It is for numbers that a double holds, and for a
# few digits of any number in double's normal range: fixed notation then shows no more digits than a double has.
doubles_suffice <- function(x, digits, nsmall = 0, scipen = getOption("scipen", 0)) {
  digits <- digits %||% getOption("digits")
  if (!isTRUE(digits <= most_base_digits)) {
    return(FALSE)
  }
  x <- unclass(x)
  if (digits <= 9 && isTRUE(nsmall == 0) && isTRUE(scipen <= 0)) {
    sizes <- abs(as.vector(nearest_doubles(x)))
    x <- gather(bare_quads(x), which(sizes < .Machine$double.xmin | sizes == Inf))
  }
  length(x) == 0 || all(is_double_exact(bare_quads(x)))
}

# The arguments of a call to `f`, evaluated, under their full names.
arguments_by_name <- function(f, arguments) as.list(match.call(f, as.call(c(quote(f), arguments))))[-1]

call_on <- function(f, arguments) do.call(f, arguments, quote = TRUE)

# What base R's coercion to text would give if it knew of quads. Other values are left for base R to coerce.
labelled <- function(x) {
  if (holds_quads(x)) {
    return(labelled_quads(x))
  }
  if (is.list(x) && contains_quads(x)) {
    single <- vapply(x, function(element) holds_quads(element) && length(element) == 1, NA)
    x[single] <- lapply(x[single], quad_labels)
  }
  in_doubles(x)
}

dispatched_text <- group_member("as.character", NULL, function(name, values, call) {
  in_base(name, lapply(values, labelled), call)
})

replace_function("base", "as.character", function(x, ...) {
  if (missing(x)) {
    character()
  } else if (is.object(x) || is.recursive(x) || holds_quads(x)) {
    dispatched_text(list(x, ...), sys.call(), parent.frame())
  } else {
    as.character(x)
  }
})

# `env` is where the methods of an object are looked for.
pasted <- function(x, env) if (is.object(x)) dispatched_text(list(x), NULL, env) else labelled(x)

# Most calls of paste() have only such values, and cannot fail.
are_plain <- function(values) {
  for (value in values) {
    if (!is.atomic(value) || is.object(value) || holds_quads(value)) {
      return(FALSE)
    }
  }
  TRUE
}

replace_function("base", "paste", function(..., sep = " ", collapse = NULL, recycle0 = FALSE) {
  if (rlang::is_string(sep) && is.null(collapse) && isFALSE(recycle0) && are_plain(list(...))) {
    return(paste(..., sep = sep))
  }
  parts <- lapply(list(...), pasted, parent.frame())
  as_typed(call_on(paste, c(parts, list(sep = sep, collapse = collapse, recycle0 = recycle0))), sys.call())
})

replace_function("base", "paste0", function(..., collapse = NULL, recycle0 = FALSE) {
  if (is.null(collapse) && isFALSE(recycle0) && are_plain(list(...))) {
    return(paste0(...))
  }
  parts <- lapply(list(...), pasted, parent.frame())
  as_typed(call_on(paste0, c(parts, list(collapse = collapse, recycle0 = recycle0))), sys.call())
})

replace_function("base", "nchar", function(x, ...) {
  list(x, ...)
  as_typed(nchar(labelled(x), ...), sys.call())
})

replace_function("base", "cat", function(...) {
  written <- function(x) {
    if (is.list(x)) {
      return(lapply(unclass(x), written))
    }
    if (!is_float(x) || doubles_suffice(x, NULL)) {
      return(nearest_doubles(x))
    }
    with_decimal_mark(number_text(quads_of(x), getOption("digits"), common = FALSE))
  }
  parts <- list(...)
  numbers <- !rlang::names2(parts) %in% names(formals(cat))
  parts[numbers] <- lapply(parts[numbers], written)
  parts[!numbers] <- lapply(parts[!numbers], nearest_doubles)
  as_typed(call_on(cat, with_private_file(parts)), sys.call())
})

format_default <- function(x, ...) {
  arguments <- lapply(arguments_by_name(format.default, list(x, ...)), nearest_doubles)
  scientific <- arguments$scientific %||% NA
  scipen <- if (identical(scientific, NA)) {
    getOption("scipen", 0)
  } else if (isFALSE(scientific)) {
    Inf
  } else {
    scientific
  }
  if (!is_float(x) || doubles_suffice(x, arguments$digits, arguments$nsmall %||% 0, scipen)) {
    return(call_on(format.default, lapply(arguments, in_doubles)))
  }
  arguments$x <- bare_quads(x)
  call_on(format_quads, arguments)
}

# Base R's code for a list formats each element, so it is followed.
declare_replacement("base", "format.default", function(original) {
  format_list <- copy_to_follow(original, environment(original))
  function(x, ...) {
    list(x, ...)
    as_typed(if (is.list(x)) format_list(x, ...) else format_default(x, ...), sys.call())
  }
})

print_default <- function(x, arguments) {
  digits <- arguments$digits %||% getOption("digits")
  if (!contains_doubles(x, function(numbers) !doubles_suffice(numbers, digits))) {
    arguments$digits <- base_digits(arguments$digits)
    call_on(print.default, c(list(in_doubles(x)), arguments))
  } else if (is_float(x)) {
    arguments$digits <- digits
    call_on(print_quads, c(list(bare_quads(x)), arguments))
  } else {
    shown <- if (is.list(x) && is.null(dim(x))) printable_elements(x, arguments) else x
    # What is left for base R to print, in attributes and in the cells of a list, has a double's digits.
    arguments$digits <- min(digits, double_digits)
    call_on(print.default, c(list(in_doubles(shown)), arguments))
  }
}

# Base R prints the elements of a list in C, but for those that have a class. So each gets one.
printable <- function(x, arguments) {
  force(arguments)
  if (!contains_doubles(x, is_float)) {
    return(x)
  }
  if (is.list(x) && !is.object(x) && is.null(dim(x))) {
    return(printable_elements(x, arguments))
  }
  show <- function() {
    if (is.object(x)) call_on(followed("base", "print"), c(list(x), arguments)) else print_default(x, arguments)
  }
  structure(show, class = "quadtorch_printable")
}

printable_elements <- function(x, arguments) `attributes<-`(lapply(unclass(x), printable, arguments), attributes(x))

#' @export
print.quadtorch_printable <- function(x, ...) x()

replace_function("base", "print.default", function(x, ...) {
  arguments <- lapply(arguments_by_name(print.default, list(x = NULL, ...))[-1], nearest_doubles)
  force(x)
  as_typed(print_default(x, arguments), sys.call())
  invisible(x)
})

# These show a value in brief, for which a double's digits are enough.
showing_doubles <- function(package, name) {
  force(package)
  force(name)
  function(...) {
    arguments <- lapply(list(...), in_doubles)
    as_typed(call_on(unfollowed(package, name), arguments), sys.call())
  }
}

replace_function("base", "format.info", showing_doubles("base", "format.info"))
replace_function("utils", "str", showing_doubles("utils", "str"))

replace_function("utils", "write.table", function(x, ...) {
  arguments <- arguments_by_name(utils::write.table, list(x, ...))
  if (has_more_digits(x)) {
    arguments <- with_written_numbers(arguments)
  }
  as_typed(call_on(utils::write.table, with_private_file(in_doubles(arguments))), sys.call())
})

# Turns the numbers of write.table()'s `x` into text, and keeps that text out of quotes.
with_written_numbers <- function(arguments) {
  written <- function(x) {
    if (is_float(x) && (!is.object(x) || inherits(x, c("AsIs", "quadruple")) || is.matrix(x))) {
      text <- chartr(getOption("OutDec"), ".", quad_labels(quads_of(x)))
      text <- with_decimal_mark(replace(text, is.na(nearest_doubles(unclass(x))), NA), arguments$dec %||% ".")
      structure(text, dim = dim(x), dimnames = dimnames(x))
    } else {
      x
    }
  }
  x <- arguments$x
  if (is.matrix(x)) {
    quoted <- FALSE
    x <- written(x)
  } else {
    x <- if (is.data.frame(x)) x else followed("base", "data.frame")(x = x)
    quoted <- rep(vapply(x, function(column) is.character(column) || is.factor(column), NA), vapply(x, NCOL, 1))
    x <- structure(call_on(data.frame, c(lapply(x, written), check.names = FALSE)), row.names = attr(x, "row.names"))
  }
  arguments$x <- x
  if (isTRUE(arguments$quote %||% TRUE)) {
    arguments$quote <- which(quoted)
  }
  arguments
}
