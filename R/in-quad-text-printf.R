# sprintf() and formatC() inside in_quad(). Base R checks the arguments and writes the nearest doubles, and then the
# elements that need a quad's digits are written again.

#' @include in-quad-replacements.R
NULL

needs_quad_digits <- function(x) is.double(x) && !all(is_double_exact(quads_of(x)))

# The groups are the argument, the flags, the width, the precision and the conversion.
conversion_pattern <- "%([0-9]+\\$)?([-+ #0']*)(\\*(?:[0-9]+\\$)?|[0-9]*)(\\.(?:\\*(?:[0-9]+\\$)?|[0-9]*))?([a-zA-Z%])"

# One conversion, whose `width` and `precision` are numbers or NA.
converted_text <- function(x, flags, width, precision, conversion) {
  format <- paste0("%", flags, if (!is.na(width)) width, if (!is.na(precision)) paste0(".", precision), conversion)
  if (conversion == "s") {
    return(sprintf(format, if (is.double(x)) pasted(x, engine$global) else x))
  }
  text <- sprintf(format, in_doubles(x))
  if (!is.double(x) || !conversion %in% c("f", "e", "E", "g", "G")) {
    return(text)
  }
  with_quad_digits(text, quads_of(x), function(quads) {
    flags <- strsplit(flags, "")[[1]]
    printf_text(quads, conversion, if (is.na(precision)) 6 else precision, if (is.na(width)) 0 else width, flags)
  })
}

# The positions of each text that is not NA.
equal_sets <- function(text) if (isTRUE(all(text == text[1]))) list(seq_along(text)) else split(seq_along(text), text)

recycled_at <- function(x, rows) {
  positions <- (rows - 1) %% length(x) + 1
  if (is.double(x)) `mostattributes<-`(gather(x, positions), attributes(x)) else x[positions]
}

# The elements `rows` of the result, all of which have this format.
sprintf_rows <- function(format, arguments, rows) {
  used <- 0
  take <- function(place) {
    index <- if (grepl("$", place, fixed = TRUE)) as.integer(gsub("[^0-9]", "", place)) else used <<- used + 1
    recycled_at(arguments[[index]], rows)
  }
  size <- function(text) if (startsWith(text, "*")) as.integer(nearest_doubles(take(text))) else as.integer(text)
  found <- gregexpr(conversion_pattern, format, perl = TRUE)
  between <- regmatches(format, found, invert = TRUE)[[1]]
  conversions <- regmatches(format, found)[[1]]
  text <- between[1]
  for (i in seq_along(conversions)) {
    field <- regmatches(conversions[i], regexec(conversion_pattern, conversions[i], perl = TRUE))[[1]][-1]
    piece <- "%"
    if (field[5] != "%") {
      width <- rep_len(size(field[3]), length(rows))
      precision <- rep_len(if (field[4] == ".") 0 else size(substring(field[4], 2)), length(rows))
      x <- take(field[1])
      piece <- character(length(rows))
      for (same in equal_sets(paste(width, precision))) {
        piece[same] <- converted_text(recycled_at(x, same), field[2], width[same[1]], precision[same[1]], field[5])
      }
    }
    text <- paste0(text, piece, between[i + 1])
  }
  text
}

replace_function("base", "sprintf", function(fmt, ...) {
  # R's own code assigns in the format a variable that it then passes.
  force(fmt)
  arguments <- list(...)
  text <- as_typed(call_on(sprintf, c(list(fmt), in_doubles(arguments))), sys.call())
  if (length(text) > 0 && any(vapply(arguments, needs_quad_digits, NA))) {
    formats <- rep_len(fmt, length(text))
    for (rows in equal_sets(formats)) {
      text[rows] <- sprintf_rows(formats[rows[1]], arguments, rows)
    }
  }
  text
})

replace_function("base", "formatC", function(x, ...) {
  arguments <- in_doubles(arguments_by_name(formatC, list(x, ...)))
  text <- as_typed(call_on(formatC, arguments), sys.call())
  format <- arguments$format %||% "g"
  if (format %in% c("d", "s") || !(arguments$mode %||% "double") %in% c("double", "real") || !needs_quad_digits(x)) {
    return(text)
  }
  # The defaults for the digits and the width differ between versions of R, so they are read off its text.
  sample <- function(number) {
    call_on(formatC, c(number, arguments[names(arguments) %in% c("width", "digits", "format")]))
  }
  precision <- nchar(gsub("[eE].*|[^0-9]", "", sample(4 / 3))) - format %in% c("f", "e", "E")
  width <- nchar(sample(1)) * (if (isTRUE(arguments$width < 0)) -1 else 1)
  marks <- arguments[names(arguments) %in% names(formals(prettyNum))[-1]]
  marks <- utils::modifyList(list(input.d.mark = ".", preserve.width = "individual", replace.zero = TRUE), marks)
  with_quad_digits(text, quads_of(x), function(quads) {
    flags <- strsplit(arguments$flag %||% "", "")[[1]]
    suppressWarnings(call_on(prettyNum, c(list(printf_text(quads, format, precision, width, flags)), marks)))
  })
})
