# From a file to a table of text, for read_quad(). fread() finds the layout. It says nothing of the lines that it skips,
# and knows only the numbers that a double holds, so its answer is checked against the lines.

# The lines of the source, in UTF-8.
table_lines <- function(file, options) {
  encoding <- switch(options$encoding, unknown = "UTF-8", `Latin-1` = "CP1252", options$encoding)
  lines <- if (!missing(file)) {
    reading(file, function(path) file_lines(path, encoding))
  } else if ("cmd" %in% names(options)) {
    iconv(system(check_string(options$cmd, "cmd"), intern = TRUE), encoding, "UTF-8", sub = "byte")
  } else if (is.character(options$text)) {
    with_connection(rawConnection(charToRaw(paste0(enc2utf8(options$text), "\n", collapse = ""))), readLines)
  } else {
    abort("argument", "`text` must be a character vector.")
  }
  if (!all(validUTF8(lines))) {
    line <- which(!validUTF8(lines))[1]
    warn("encoding", "Line ", line, " is not UTF-8. Pass the file's `encoding`, such as \"Latin-1\".")
  }
  lines <- iconv(lines, "UTF-8", "UTF-8", sub = "byte")
  # Spreadsheets may begin with a byte order mark, and a line that names the separator.
  lines[1] <- sub("^\ufeff?(sep=.$)?", "", lines[1])
  lines[!grepl("[^ ]", lines, perl = TRUE)] <- ""
  if (!any(nzchar(lines))) {
    abort("format", "There is no table to read: it is empty.")
  }
  lines[seq_len(max(which(nzchar(lines))))]
}

file_lines <- function(path, encoding) {
  bytes <- with_connection(gzfile(path, "rb"), function(connection) {
    blocks <- list(raw())
    while (length(block <- readBin(connection, "raw", 2^20)) > 0) {
      blocks[[length(blocks) + 1]] <- block
    }
    unlist(blocks)
  })
  if (encoding != "UTF-8") {
    bytes <- iconv(list(bytes), encoding, "UTF-8", sub = "byte", toRaw = TRUE)[[1]]
  }
  if (length(grepRaw(as.raw(0), bytes, fixed = TRUE)) > 0) {
    abort("format", "it has zero bytes, as workbooks and UTF-16 do. Save it as CSV, or pass `encoding = \"UTF-16\"`.")
  }
  with_connection(rawConnection(bytes), function(connection) readLines(connection, warn = FALSE))
}

# The cells as text, with the decimal mark and whether the first column holds row names.
find_table <- function(lines, options) {
  table <- split_table(lines, options, if (identical(options$dec, ",")) "," else ".")
  if (identical(options$dec, "auto") && shows_decimal_commas(table)) {
    table <- split_table(lines, options, ",")
  }
  table$has_row_names <- has_row_names(table, lines)
  if (!"skip" %in% names(options)) {
    report_titles(lines, table$titles)
  }
  report_complaints(table)
  if (identical(options$header, "auto")) {
    warn_doubtful_header(table, lines)
  }
  if (identical(options$sep, "auto") && any(grepl(",", lines, fixed = TRUE)) && is_split_at_decimals(table)) {
    warn("decimal", "The lines were split at commas that look like decimal marks. Pass `dec = \",\"`, or `sep`.")
  }
  if (!isTRUE(options$dec %in% c(".", ",")) && table$dec == "." && grepl(";", lines[table$start], fixed = TRUE)) {
    warn_doubtful_points(unlist(table$cells, use.names = FALSE))
  }
  table
}

split_table <- function(lines, options, dec) {
  table <- fread_table(lines, options, dec)
  # In a single column, an empty line is a blank cell.
  if (ncol(table$cells) == 1 && is.null(options$blank.lines.skip) && !all(nzchar(lines))) {
    options$blank.lines.skip <- FALSE
    table <- fread_table(lines, options, dec)
  }
  if (!identical(options$header, "auto")) {
    return(table)
  }
  given <- given_names(table)
  if (length(given) > 0 && given[1] == names(table$cells)[1] && !any(cell_numbers(given, dec)$bad)) {
    # fread() takes a number that is too long or too large for it as a name.
    options$header <- FALSE
  } else if (is.na(table$header) && grepl("^\"\"[^\"]\"", lines[table$start])) {
    # This is how write.csv() begins a header, whatever the names are.
    options$header <- TRUE
  }
  if (is.logical(options$header)) fread_table(lines, options, dec) else table
}

# One reading by fread(): the cells, its warnings, and the numbers of the lines that hold the titles, the header and
# the rows.
fread_table <- function(lines, options, dec) {
  # Some versions of fread() split at a decimal comma, so it is shown a point, and a control character for a point.
  hides <- dec == "," && identical(options$sep, "auto")
  between_digits <- function(text, from, to) {
    if (hides) gsub(paste0("(?<=[0-9])[", from, "](?=[0-9])"), to, text, perl = TRUE) else text
  }
  hidden <- function(text) between_digits(between_digits(text, ".", "\001"), ",", ".")
  restored <- function(text) {
    text <- between_digits(between_digits(text, ".", ","), "\001", ".")
    # fread() leaves the quotes inside a cell escaped.
    if (identical(options$quote, "\"")) gsub("[\"\\\\]\"", "\"", text, perl = TRUE) else text
  }
  ours <- c("cmd", "select", "drop", "colClasses", "col.names", "check.names", "stringsAsFactors")
  arguments <- options[!names(options) %in% ours]
  arguments[c("text", "dec", "encoding", "data.table")] <- list(
    paste0(hidden(lines), "\n", collapse = ""),
    ".",
    "UTF-8",
    FALSE
  )
  arguments$blank.lines.skip <- options$blank.lines.skip %||% TRUE
  read <- function(...) run_fread(utils::modifyList(arguments, list(...), keep.null = TRUE))

  table <- read(colClasses = "character", na.strings = NULL)
  table$cells[] <- lapply(table$cells, function(cells) restored(replace(cells, is.na(cells), "")))
  names(table$cells) <- restored(names(table$cells))
  table <- c(table, dec = dec, locate_table(table$cells, lines, options))
  table$read_as <- function(j, class) {
    column <- read(colClasses = stats::setNames(list(j), class), header = !is.na(table$header))
    for (complaint in setdiff(column$complaints, table$complaints)) {
      warn("cell", "fread() warns: ", complaint)
    }
    column$cells[[j]]
  }
  table
}

run_fread <- function(arguments) {
  complaints <- character()
  # An error that fread() raises itself leaves it tidy, but a jump out of one of its warnings would not.
  rlang::local_options(warn = 0)
  cells <- tryCatch(
    withCallingHandlers(do.call(data.table::fread, arguments), warning = function(condition) {
      complaints <<- c(complaints, conditionMessage(condition))
      invokeRestart("muffleWarning")
    }),
    error = identity
  )
  if (inherits(cells, "error")) {
    abort("format", "fread() cannot read the table: ", conditionMessage(cells))
  }
  list(cells = cells, complaints = complaints)
}

# The first row is found among the lines by its text, less the marks that fread() may have taken out.
locate_table <- function(cells, lines, options) {
  marks <- paste0("[\\s,;:|\\\\\"\\Q", if (!identical(options$sep, "auto")) options$sep, options$quote, " \\E]")
  first_row <- sub("(?s)\n.*", "", paste(vapply(cells, `[`, "", 1), collapse = ""), perl = TRUE)
  filled <- which(nzchar(lines))
  bare <- function(text) gsub(marks, "", text, perl = TRUE)
  start <- Find(function(line) bare(lines[line]) == bare(first_row), filled, nomatch = NA_integer_)
  above <- if (nrow(cells) == 0) filled[1] else filled[which(filled < start)]
  last <- rev(above)[1]
  has_header <- any(names(cells) != paste0("V", seq_along(cells))) || grepl("\\bV1\\b", lines[last])
  list(
    start = start,
    row_lines = filled[which(filled >= start)],
    header = if (has_header) last else NA_integer_,
    titles = if (has_header) setdiff(above, last) else above
  )
}

# The names that the file gives. fread() calls the other columns V1, V2 and so on.
given_names <- function(table) {
  names <- names(table$cells)
  names[names != paste0("V", seq_along(names))]
}

counts_rows <- function(labels) identical(labels, as.character(seq_along(labels)))

# fread() gives this warning where the header has too few names, as write.table() leaves it.
is_short_header <- function(complaints) grepl("extra default column name", complaints, fixed = TRUE)

has_row_names <- function(table, lines) {
  names <- names(table$cells)
  labels <- table$cells[[1]]
  is_unnamed <- !is.na(table$header) &&
    names[1] == "V1" &&
    (!grepl("^\\W*V1\\b", lines[table$header]) || "V1" %in% names[-1])
  if (!is_unnamed || anyDuplicated(labels) || !all(nzchar(labels))) {
    return(FALSE)
  }
  if (!any(is_short_header(table$complaints))) {
    return(TRUE)
  }
  # A header is also short as a title, above a trailing separator, and above one column that was split at its spaces or
  # decimal commas.
  are_labels <- length(names) > 2 && (counts_rows(labels) || any(cell_numbers(labels, table$dec)$bad))
  any(nzchar(table$cells[[length(names)]])) && (grepl("^\"", lines[table$start]) || are_labels)
}

report_complaints <- function(table) {
  for (complaint in table$complaints) {
    if (!is_short_header(complaint)) {
      warn(
        "lines",
        "fread() warns: ",
        complaint,
        "\nPass `skip` for lines above the table, `nrows` for those below, or `sep` if it split the lines wrongly."
      )
    } else if (!table$has_row_names) {
      warn(
        "short_header",
        "The header, line ",
        table$header,
        ", has too few names, and they may be over the wrong columns. If that line is a title, pass `skip = ",
        table$header,
        "`. Else check `sep` and `dec`, or pass `fill = TRUE` if the rows end in a separator."
      )
    }
  }
}

report_titles <- function(lines, titles) {
  for (line in titles) {
    words <- strsplit(trimws(lines[line]), "[\\s,;|\"]+", perl = TRUE)[[1]]
    shown <- paste0("Line ", line, ", \"", toString(lines[line], width = 60), "\", is left out")
    if (isTRUE(mean(!cell_numbers(words[nzchar(words)], ".")$bad) > 1 / 2)) {
      warn(
        "lines",
        shown,
        ", as its length is not that of the rows below. Correct it, or pass `skip` or `fill = TRUE`."
      )
    } else {
      rlang::inform(paste0(shown, " as a title."), class = "quadtorch_message_title")
    }
  }
}

warn_doubtful_header <- function(table, lines) {
  advice <- "Pass `header = TRUE` or `header = FALSE`."
  if (is.na(table$header)) {
    if (grepl("^(\"[0-9.]+\".?)+$", lines[table$start]) && grepl("^[^\"]+$", lines[table$start + 1])) {
      warn("header", "Line ", table$start, " is taken as data, though it alone is in quotes. ", advice)
    }
    return()
  }
  given <- given_names(table)
  is_number <- !cell_numbers(given, table$dec)$bad | grepl(dressed_number, given, perl = TRUE)
  numbers <- given[is_number & grepl("[0-9]", given)]
  if (length(numbers) > 0 && !grepl("^\".*\"$", lines[table$header])) {
    warn("header", "Line ", table$header, " is taken as the header, though it holds \"", numbers[1], "\". ", advice)
  }
}

# Split at its commas, the line 0,1;0,2 gives the cell 1;0.
is_split_at_decimals <- function(table) {
  halves <- "^-?[0-9]+([eE][-+]?[0-9]+)?([;|\t ]+-?[0-9]+)+$|[;\t]-?[0-9]+$"
  !any(grepl("^\\pL[^;\t]*$", given_names(table), perl = TRUE)) &&
    any(grepl(halves, c(names(table$cells), unlist(table$cells, use.names = FALSE)), perl = TRUE))
}

# The mark in 1,234 or 1.234 may set off thousands, and so shows nothing.
may_be_thousands <- function(cells) grepl("^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$", cells, perl = TRUE)

shows_decimal_commas <- function(table) {
  cells <- c(names(table$cells), unlist(table$cells, use.names = FALSE))
  numbers_with <- function(mark) {
    marked <- cells[grepl(mark, cells, fixed = TRUE)]
    marked[!cell_numbers(marked, mark)$bad]
  }
  length(numbers_with(".")) == 0 && (!all(may_be_thousands(numbers_with(","))) || is_split_at_decimals(table))
}

# Semicolons are written where the decimal mark is a comma, and there a point sets off thousands.
warn_doubtful_points <- function(cells) {
  pointed <- grep("^[-+]?[0-9]*[.][0-9]+([eE][-+]?[0-9]+)?$", cells, value = TRUE, perl = TRUE)
  if (length(pointed) > 0 && all(may_be_thousands(pointed))) {
    warn(
      "decimal",
      "The point in \"",
      pointed[1],
      "\" is read as a decimal mark, but may set off thousands. ",
      "Pass `dec = \".\"`, or save the file without such marks."
    )
  }
}
