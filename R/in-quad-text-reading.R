# Reading numbers inside in_quad(). Base R decides what is a number, and its text is then read again in full.

#' @include in-quad-replacements.R
NULL

# `doubles` is what base R made of the text.
reread <- function(text, doubles, dec = ".") {
  text <- gsub("[[:space:]]", "", replace(as.vector(text), is.na(doubles), NA))
  if (is.complex(doubles)) {
    parts <- split_complex_text(text)
    quads <- make_complex(reread(parts$real, Re(doubles), dec), reread(parts$imaginary, Im(doubles), dec))
    return(`attributes<-`(quads, attributes(doubles)))
  }
  if (dec != ".") {
    text <- sub(dec, ".", text, fixed = TRUE)
  }
  # Base R lets an exponent have no digits.
  text <- sub("^([-+0-9.]+)[eEdD][-+]?$", "\\1", text)
  quads <- parse_quads(text)
  unread <- is.na(nearest_doubles(quads))
  if (any(unread & (is.nan(doubles) | !is.na(doubles)))) {
    quads <- parse_quads(replace(text, unread, sprintf("%a", doubles[unread])))
  }
  `attributes<-`(quads, attributes(doubles))
}

# as.numeric() of text.
text_to_quads <- function(text) reread(text, as.numeric(text))

replace_function("utils", "type.convert.default", function(x, ...) {
  convert <- unfollowed("utils", "type.convert.default")
  arguments <- arguments_by_name(convert, list(labelled(x), ...))
  result <- as_typed(call_on(convert, arguments), sys.call())
  if (is_float(result)) reread(as.character(arguments$x), result, arguments$dec %||% ".") else result
})

replace_function("base", "scan", function(...) {
  arguments <- in_doubles(arguments_by_name(scan, list(...)))
  as_typed(scan_quads(with_private_file(arguments, "r")), sys.call())
})

# A connection can be read only once, so the numeric fields are read as text, which scan() then checks.
scan_quads <- function(arguments) {
  what <- if ("what" %in% names(arguments)) arguments$what else double()
  fields <- if (is.list(what)) what else list(what)
  numeric <- vapply(fields, is_float, NA)
  if (!any(numeric)) {
    return(call_on(scan, arguments))
  }
  kinds <- fields[numeric]
  fields[numeric] <- list(character())
  arguments$what <- if (is.list(what)) fields else character()
  if (all(numeric)) {
    arguments$quote <- ""
  }
  if (length(arguments$strip.white) %in% c(0, 1, length(fields))) {
    arguments$strip.white <- numeric | (arguments$strip.white %||% FALSE)
  }
  result <- call_on(scan, arguments)
  dec <- arguments$dec %||% "."
  numbers <- function(text, kind) {
    doubles <- scan(
      text = replace(text, is.na(text), ""),
      what = kind,
      sep = "\n",
      dec = dec,
      quiet = TRUE,
      blank.lines.skip = FALSE
    )
    reread(text, doubles[seq_along(text)], dec)
  }
  if (is.list(what)) replace(result, numeric, Map(numbers, result[numeric], kinds)) else numbers(result, what)
}
