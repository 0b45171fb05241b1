# Names and values as Python source. A model's text gets there only through py_string() or as a checked identifier.

py_keywords <- c(
  c("False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue", "def", "del"),
  c("elif", "else", "except", "finally", "for", "from", "global", "if", "import", "in", "is", "lambda", "nonlocal"),
  c("not", "or", "pass", "raise", "return", "try", "while", "with", "yield")
)

# Inside a class, Python changes a name that starts with two underscores.
is_py_identifier <- function(name) {
  grepl("\\A(?!__)[A-Za-z_][A-Za-z0-9_]*\\z", name, perl = TRUE, useBytes = TRUE) & !name %in% py_keywords
}

# Bytes that are no text are spelled out, as in "<ff>".
valid_utf8 <- function(text) iconv(enc2utf8(text), "UTF-8", "UTF-8", sub = "byte")

name_apart <- function(name, taken) {
  while (name %in% taken) {
    name <- paste0(name, "_")
  }
  name
}

# An identifier that is like the name, and is none of those that are taken.
py_identifier <- function(name, taken = NULL) {
  name <- gsub("[^A-Za-z0-9_]+", "_", valid_utf8(name), perl = TRUE)
  name_apart(sub("^(?=[0-9]|_|$)", "v", name, perl = TRUE), c(taken, py_keywords))
}

# All in ASCII, so that no editor or encoding can change it.
py_string <- function(text) {
  points <- utf8ToInt(valid_utf8(text))
  escapes <- sprintf(c("\\u%04x", "\\U%08x")[1 + (points > 0xffff)], points)
  shown <- ifelse(points < 32 | points > 126, escapes, intToUtf8(points, multiple = TRUE))
  paste0("\"", paste0(ifelse(shown %in% c("\"", "\\"), "\\", ""), shown, collapse = ""), "\"")
}

py_float <- function(x) {
  if (!is.finite(x)) {
    return(paste0("float(\"", if (is.na(x)) "nan" else tolower(x), "\")"))
  }
  # R's own reader does not always round as Python's does, and that of JSON does.
  text <- Find(function(text) jsonlite::parse_json(text) == x, sprintf("%.*g", 15:17, x))
  sub("^(-?[0-9]+)$", "\\1.0", text)
}

fits_py_int <- function(x) is.numeric(x) && is.finite(x) && x == round(x) && abs(x) <= 2^63

# One R value. With `whole`, a double that is a whole number becomes an int.
py_scalar <- function(x, whole = FALSE) {
  if (is.null(x)) {
    "None"
  } else if (is.character(x)) {
    py_string(x)
  } else if (is.complex(x)) {
    py_call("complex", c(py_float(Re(x)), py_float(Im(x))))
  } else if (is.logical(x) && !is.na(x)) {
    if (x) "True" else "False"
  } else if ((whole || is.integer(x)) && fits_py_int(x)) {
    sprintf("%.0f", x + 0)
  } else {
    py_float(as.double(x))
  }
}

py_tuple <- function(items) paste0("(", paste(items, collapse = ", "), if (length(items) == 1) ",", ")")
py_list <- function(items) paste0("[", paste(items, collapse = ", "), "]")

# The names of the arguments must be identifiers.
py_call <- function(callee, arguments = NULL) {
  keywords <- rlang::names2(arguments)
  paste0(callee, "(", paste0(keywords, ifelse(nzchar(keywords), "=", ""), arguments, collapse = ", "), ")")
}

py_method <- function(code, name, arguments = NULL) py_call(paste0(code, ".", name), arguments)

py_attribute <- function(owner, name) {
  if (is_py_identifier(name)) paste0(owner, ".", name) else py_call("getattr", c(owner, py_string(name)))
}

py_indent <- function(lines) ifelse(nzchar(lines), paste0("    ", lines), "")

py_block <- function(header, lines) c(paste0(header, ":"), py_indent(lines))

# The functions and classes of inst/python/helpers.py, as lines by name.
py_helpers <- function() {
  if (is.null(current$py_helpers)) {
    text <- paste(readLines(system.file("python", "helpers.py", package = "quadtorch")), collapse = "\n")
    parts <- grep("^(def|class) ", strsplit(text, "\n\n\n", fixed = TRUE)[[1]], value = TRUE)
    names(parts) <- sub("(?s)^\\w+ (\\w+).*", "\\1", parts, perl = TRUE)
    current$py_helpers <- strsplit(parts, "\n", fixed = TRUE)
  }
  current$py_helpers
}

# The names that a written file needs for itself.
py_reserved <- function() {
  c(
    c("torch", "nn", "F", "math", "Path", "load", "load_file", "model", "weights", "self", "batch_size"),
    c("abs", "complex", "float", "getattr", "int", "isinstance", "len", "list", "max", "min", "range", "str", "super"),
    c("tuple", "zip", "RuntimeError", "ValueError"),
    names(py_helpers())
  )
}
