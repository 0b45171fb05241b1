#' Read a table with every digit
#'
#' Reads a CSV file, or any table of delimited text, into a data frame whose numeric columns are [quadruple()]
#' vectors. Each number goes from its text to the nearest quad, and never through a `double`.
#'
#' [data.table::fread()] finds the separator, the header and any title lines above it. A message names the titles.
#'
#' - Text stays text, and so do dates, and codes with leading zeros such as `007`. A column of `TRUE` and `FALSE` is
#'   logical, and one that has numbers such as `1+2i` is a complex `quadruple`.
#' - Blank cells are `NA`. Empty lines are left out, unless the table has one column.
#' - Row names, as [write.csv()] and [write.table()] write them, become row names.
#' - A column of numbers with a bad cell stays text, and a warning names the cell. Thousands marks make a cell bad, as
#'   does a number outside quad's range. List such cells in `na.strings`, or ask for `"numeric"` in `colClasses`, and
#'   they are `NA`.
#' - There is a warning when lines of data are left out, and when the header or the decimal mark is in doubt.
#'
#' A header of bare numbers, such as years, looks like a row of data. Pass `header = TRUE` for it.
#' @param file The path of a file, which may be compressed with gzip, bzip2 or xz. It is never taken as a URL or a
#'   command.
#' @param ... Named arguments of [data.table::fread()], such as `sep`, `header`, `skip`, `nrows`, `select`, `drop`,
#'   `colClasses`, `col.names`, `na.strings`, `fill`, or `text` in place of `file`. These differ from its own:
#'
#'   - `dec` is `"."` unless given. `"auto"` takes a comma if the cells leave no doubt, with any version of data.table.
#'     Where commas also divide the cells, pass `sep = ","` too.
#'   - `encoding` is `"UTF-8"` unless given, and may be any that [file()] knows, such as `"UTF-16"`.
#'   - `keepLeadingZeros` is `TRUE` unless given.
#'   - In `colClasses` and `select`, `"numeric"`, `"double"` and `"quadruple"` all mean `quadruple`, and
#'     `"complex"` means a complex one.
#'   - `input`, `key`, `index`, `yaml`, `logical01`, `logicalYN` and `data.table = TRUE` are refused.
#' @return A data frame.
#' @examples
#' path <- tempfile(fileext = ".csv")
#' writeLines(c("name,value", "third,0.3333333333333333333333333333333333", "tiny,1e-4000"), path)
#' constants <- read_quad(path)
#' constants$value * 3
#' unlink(path)
#'
#' read_quad(text = c("day;rain", "Monday;0,1", "Tuesday;"), dec = ",")
#' @export
read_quad <- function(file, ...) {
  options <- table_options(list(...))
  if (sum(!missing(file), c("text", "cmd") %in% names(options)) != 1) {
    abort("argument", "Give one of `file`, `text` and `cmd`.")
  }
  table <- find_table(table_lines(file, options), options)
  cells <- table$cells
  classes <- asked_classes(options, names(cells))
  kept <- kept_columns(options, names(cells), classes)
  if (table$has_row_names && is.null(options$select)) {
    kept <- setdiff(kept, 1)
  }
  columns <- lapply(kept, function(j) table_column(table, j, classes[j], options))
  names(columns) <- column_names(names(cells)[kept], options)
  result <- list2DF(columns, nrow(cells))
  if (table$has_row_names && !counts_rows(cells[[1]])) {
    row.names(result) <- cells[[1]]
  }
  result
}

table_options <- function(options) {
  if (length(options) > 0 && !rlang::is_dictionaryish(options)) {
    abort("argument", "Each argument after `file` must have a name of its own, such as `sep`.")
  }
  refused <- c("input", "key", "index", "yaml", "logical01", "logicalYN", if (isTRUE(options$data.table)) "data.table")
  for (name in setdiff(names(options), setdiff(names(formals(data.table::fread)), refused))) {
    abort("unsupported", "read_quad() has no argument `", name, "`.")
  }
  defaults <- list(
    sep = "auto",
    header = "auto",
    quote = "\"",
    encoding = "UTF-8",
    na.strings = "NA",
    keepLeadingZeros = TRUE,
    stringsAsFactors = FALSE,
    check.names = FALSE
  )
  options <- c(options, defaults[setdiff(names(defaults), names(options))])
  for (name in c("keepLeadingZeros", "stringsAsFactors", "check.names")) {
    check_flag(options[[name]], name)
  }
  check_choice(options$dec %||% ".", c(".", ",", "auto"), "dec")
  check_string(options$encoding, "encoding")
  options
}

column_positions <- function(columns, names, argument) {
  positions <- match(columns, if (is.numeric(columns)) seq_along(names) else names)
  if (anyNA(positions)) {
    absent <- value_text(columns[is.na(positions)])
    abort("argument", "`", argument, "` asks for column ", absent, ", but the columns are ", value_text(names), ".")
  }
  positions
}

has_classes <- function(select) is.list(select) || !is.null(names(select))

# fread() takes classes as `list(class = columns)`, as `c(column = "class")`, or in the order of the columns.
classed_columns <- function(asked, names, argument) {
  if (is.list(asked)) {
    if (!rlang::is_named(asked)) {
      abort("argument", "As a list, `", argument, "` must name the class of each item.")
    }
    positions <- lapply(asked, column_positions, names, argument)
    return(list(positions = unlist(positions, use.names = FALSE), classes = rep(names(asked), lengths(asked))))
  }
  if (is.null(names(asked)) && !length(asked) %in% c(1, length(names))) {
    abort("argument", "`", argument, "` has ", length(asked), " classes for ", length(names), " columns.")
  }
  list(positions = column_positions(names(asked) %||% seq_along(names), names, argument), classes = asked)
}

# The class that was asked for each column, or NA.
asked_classes <- function(options, names) {
  classes <- rep(NA_character_, length(names))
  for (argument in c(if (length(options$colClasses) > 0) "colClasses", if (has_classes(options$select)) "select")) {
    asked <- classed_columns(options[[argument]], names, argument)
    classes[asked$positions] <- asked$classes
  }
  classes
}

# Columns are picked after the whole table is read, since its header and row names are checked against all of them.
kept_columns <- function(options, names, classes) {
  selected <- if (has_classes(options$select)) {
    classed_columns(options$select, names, "select")$positions
  } else {
    column_positions(options$select %||% seq_along(names), names, "select")
  }
  setdiff(selected, c(column_positions(options$drop, names, "drop"), which(classes == "NULL")))
}

column_names <- function(found, options) {
  names <- options$col.names %||% found
  if (!is.character(names) || length(names) != length(found)) {
    abort("argument", "`col.names` must be ", length(found), " strings, one for each column.")
  }
  if (options$check.names) make.names(names, unique = TRUE) else names
}

table_column <- function(table, j, class, options) {
  cells <- table$cells[[j]]
  cells[cells %in% c("", options$na.strings)] <- NA
  if (is.na(class)) {
    column <- guessed_column(cells, names(table$cells)[j], table, options$keepLeadingZeros)
    return(if (is.character(column) && options$stringsAsFactors) factor(column) else column)
  }
  switch(
    class,
    character = cells,
    factor = factor(cells),
    numeric = ,
    double = ,
    complex = ,
    quadruple = {
      numbers <- cell_numbers(cells, table$dec, class == "complex" || (class == "quadruple" && has_complex_cell(cells)))
      warn_bad_cells(cells, numbers$bad, names(table$cells)[j], table$dec, "Such cells are NA.")
      leave_quad(numbers$values)
    },
    table$read_as(j, class)
  )
}

guessed_column <- function(cells, name, table, keep_zeros) {
  if (keep_zeros && any(grepl("^0[0-9]+$", cells, perl = TRUE)) && !any(grepl("[^0-9]", cells, perl = TRUE))) {
    return(cells)
  }
  numbers <- cell_numbers(cells, table$dec, has_complex_cell(cells))
  if (!any(numbers$bad)) {
    return(leave_quad(numbers$values))
  }
  filled <- !is.na(cells)
  if (all(cells[filled] %in% c("TRUE", "FALSE", "True", "False", "true", "false"))) {
    return(as.logical(cells))
  }
  is_meant <- !numbers$bad | grepl(dressed_number, cells, perl = TRUE)
  # One mark for missing values may fill most of a column of numbers.
  if (max(mean(is_meant[filled]), mean(is_meant[filled & !duplicated(cells)])) >= 1 / 2) {
    outcome <- "The column stays text, unless `na.strings` lists such cells."
    warn_bad_cells(cells, numbers$bad, name, table$dec, paste0(outcome, skip_advice(numbers$bad, filled, table)))
  }
  cells
}

# A spreadsheet pads its titles to the width of the table, and fread() then takes them as rows.
skip_advice <- function(bad, filled, table) {
  first <- which(filled & !bad)[1]
  if (isTRUE(first > max(which(bad))) && !is.na(table$row_lines[first])) {
    line <- table$row_lines[first]
    paste0(" If the data begin on line ", line, ", pass `skip = ", line - 1, "`, or less to keep a header.")
  }
}

# A number as a spreadsheet may show it: with either decimal mark, thousands marks, brackets, a currency or a percent.
dressed_number <- paste0(
  "^[-+(\u2212\\p{Sc} ]*([0-9]{1,3}([.,'\\p{Zs}][0-9]{3})+|[0-9]+)([.,][0-9]+)?([eE][-+]?[0-9]+)?",
  "[)%\\p{Sc}\\p{Zs}]*$"
)

# A cell needs both parts, since one such as 3i may be a code.
has_complex_cell <- function(cells) {
  any(grepl("[0-9] *[-+\u2212].*[0-9]i$", cells[which(endsWith(cells, "i"))], perl = TRUE))
}

# The cells as bare quads, and which of them hold something that is no number.
cell_numbers <- function(cells, dec, is_complex = FALSE) {
  # Pasted numbers bring typeset minus signs and no-break spaces.
  text <- gsub("\u2212", "-", gsub("[\u00a0\u202f]", " ", cells, perl = TRUE), fixed = TRUE)
  if (is_complex) {
    parts <- lapply(split_complex_text(iconv(text, "UTF-8", "ASCII", "?")), cell_numbers, dec)
    values <- make_complex(parts$real$values, parts$imaginary$values)
    return(list(values = values, bad = parts$real$bad | parts$imaginary$bad))
  }
  if (dec == ",") {
    text <- chartr(",.", ".,", text)
  }
  text[grepl("pi", text, ignore.case = TRUE, perl = TRUE)] <- NA
  # A number outside quad's range would be read as Inf or 0. Its exponent has at least four digits.
  extreme <- grep("^[^1-9]*+[1-9][0-9.]*+[eEdD][-+]?[0-9]{4}", text, perl = TRUE)
  text[extreme[quad_text(parse_quads(text[extreme]), "shortest") %in% c("Inf", "-Inf", "0", "-0")]] <- NA
  values <- parse_quads(text)
  nearest <- nearest_doubles(values)
  list(values = values, bad = is.na(nearest) & !is.nan(nearest) & !is.na(cells))
}

warn_bad_cells <- function(cells, bad, name, dec, outcome) {
  if (!any(bad)) {
    return()
  }
  row <- which(bad)[1]
  other_mark <- setdiff(c(".", ","), dec)
  is_complex <- has_complex_cell(cells[row])
  cause <- if (is_complex && !cell_numbers(cells[row], dec, is_complex)$bad) {
    "is complex, and the column was asked to be real"
  } else if (!cell_numbers(cells[row], other_mark, is_complex)$bad) {
    paste0("has a \"", other_mark, "\". If that is its decimal mark, pass `dec = \"", other_mark, "\"`")
  } else if (grepl("[0-9][.,'\\p{Zs}][0-9]{3}[.,'\\p{Zs}]|[0-9]['\\p{Zs}][0-9]{3}", cells[row], perl = TRUE)) {
    "sets off its thousands. Save the file without such marks"
  } else {
    "is not a number that a quad can hold"
  }
  others <- if (sum(bad) > 1) paste0(" The column has ", sum(bad), " bad cells.")
  warn("cell", "\"", cells[row], "\" in row ", row, " of column `", name, "` ", cause, ".", others, " ", outcome)
}
