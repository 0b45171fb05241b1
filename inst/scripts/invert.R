# Inverts matrices that double precision cannot, and shows the time taken and the digits that are right.
#
#   Rscript invert.R            matrices whose inverses are known
#   Rscript invert.R file.csv   a square matrix of your own
library(quadtorch, warn.conflicts = FALSE)

# The leading digits of an inverse that are right, against the largest entry of the true one.
right_digits <- function(error, size = 1) {
  digits <- -log10(max(abs(error)) / max(abs(quad(size))))$item()
  if (is.nan(digits)) 0 else max(0, min(34, digits))
}

# `tol = 0` makes each solver try its best, where it would refuse.
solvers <- list(
  "base R" = function(a) solve(as.matrix(a), tol = 0),
  "float64" = function(a) solve(a$double(), tol = 0),
  "float128" = function(a) solve(a, tol = 0)
)

compare_solvers <- function(title, a, digits_of) {
  cat("\n", title, "\n", sep = "")
  for (name in names(solvers)) {
    seconds <- system.time(inverse <- tryCatch(solvers[[name]](a), error = identity))[["elapsed"]]
    outcome <- if (inherits(inverse, "error")) {
      paste("fails:", conditionMessage(inverse))
    } else {
      sprintf("%4.1f digits right", digits_of(quad(inverse)))
    }
    cat(sprintf("  %-8s %7.3f s   %s\n", name, seconds, outcome))
  }
}

hilbert_demo <- function(n) {
  i <- matrix(seq_len(n), n, n)
  j <- t(i)
  exact <- quad((-1)^(i + j) * (i + j - 1)) *
    choose(n + i - 1, n - j) *
    choose(n + j - 1, n - i) *
    quad(choose(i + j - 2, i - 1))^2
  compare_solvers(
    sprintf("The %d x %d Hilbert matrix, against its closed-form inverse", n, n),
    1 / quad(i + j - 1),
    function(inverse) right_digits(inverse - exact, exact)
  )
}

# A Hadamard matrix times a random reflection: dense, and orthogonal to quad precision.
orthogonal_matrix <- function(n) {
  hadamard <- Reduce(kronecker, rep(list(matrix(c(1, 1, 1, -1), 2)), log2(n)))
  v <- torch$randn(n, 1, dtype = torch$float128)
  (hadamard - 2 * (hadamard %**% v) %**% t(v) / sum(v^2)) / sqrt(quad(n))
}

spectrum_demo <- function(n, orders) {
  q <- orthogonal_matrix(n)
  eigenvalues <- 10^(-orders * quad(seq_len(n) - 1) / (n - 1))
  a <- (q * eigenvalues) %**% t(q)
  exact <- (q / eigenvalues) %**% t(q)
  compare_solvers(
    sprintf("%d x %d, with eigenvalues from 1 down to 1e-%d", n, n, orders),
    a,
    function(inverse) right_digits(inverse - exact, exact)
  )

  # The gradient of trace(A^-1) is -(A^-2)'.
  a$requires_grad_()
  seconds <- system.time(solve(a)$diagonal()$sum()$backward())[["elapsed"]]
  gradient <- -(q / eigenvalues^2) %**% t(q)
  cat(sprintf(
    "  %-8s %7.3f s   %4.1f digits right in the gradient of the inverse's trace\n",
    "float128",
    seconds,
    right_digits(a$grad - gradient, gradient)
  ))
}

# Bytes that are not UTF-8 are kept as escapes: they do no harm in a name, and are an error in a number.
read_lines <- function(path) {
  if (!file_test("-f", path)) {
    stop("there is no such file.", call. = FALSE)
  }
  bytes <- readBin(path, "raw", file.size(path))
  if (any(bytes == 0)) {
    stop("it has zero bytes in it, as UTF-16 and workbooks do. Save it as \"CSV UTF-8\".", call. = FALSE)
  }
  text <- sub("^\ufeff", "", iconv(list(bytes), "UTF-8", "UTF-8", sub = "byte"))
  if (!nzchar(trimws(text))) {
    stop("it is empty.", call. = FALSE)
  }
  # Pasted numbers bring typeset minus signs and no-break spaces.
  strsplit(chartr("\u2212\u00a0\u202f", "-  ", text), "\r\n|\r|\n")[[1]]
}

# A mark counts only before a number, since a title may hold any of them. With none, spaces divide the cells.
find_separator <- function(lines) {
  Find(function(mark) any(grepl(paste0(mark, "[ \"]*[-+]?[.,]?[0-9]"), lines)), c(";", "\t", ","), nomatch = "")
}

# Cells are read as text, so that no digit is lost.
read_cells <- function(lines, separator) {
  lines <- c(sub("^sep=.$", "", lines), "")
  connection <- textConnection(lines)
  on.exit(close(connection))
  fields <- count.fields(connection, separator, quote = "\"", comment.char = "")
  trimws(as.matrix(read.table(
    text = lines,
    header = FALSE,
    sep = separator,
    quote = "\"",
    comment.char = "",
    na.strings = NULL,
    colClasses = "character",
    col.names = seq_len(max(fields, 1, na.rm = TRUE)),
    strip.white = TRUE,
    fill = TRUE,
    blank.lines.skip = FALSE
  )))
}

# Empty rows and columns are left out. So are leading ones with no number in them, which hold titles and names.
find_numbers <- function(cells) {
  # Cells such as "(3)" and "$5" count, so that they end in an error and are not dropped as names.
  pattern <- "^[-+]?([.,]?[0-9]|(pi|inf|nan|na)$)|^\\PL*[0-9]\\PL*$"
  numeric <- array(grepl(pattern, cells, ignore.case = TRUE, perl = TRUE), dim(cells))
  if (!any(numeric)) {
    stop("it holds no numbers.", call. = FALSE)
  }
  rows <- which(rowSums(cells != "") > 0)
  columns <- which(colSums(cells != "") > 0)
  # R and pandas leave the corner empty when they write both kinds of names, which may then count from 0 or 1.
  are_names <- function(i, j) {
    labels <- cells[i, j]
    !any(numeric[i, j]) || all(labels == seq_along(labels)) || all(labels == seq_along(labels) - 1)
  }
  has_corner <- cells[rows[1], columns[1]] == "" &&
    (!any(numeric[rows[1], ]) || (are_names(rows[1], columns[-1]) && are_names(rows[-1], columns[1])))
  kept_rows <- rows[cumsum(rowSums(numeric)[rows]) > 0 & !(has_corner & rows == rows[1])]
  kept_columns <- columns[
    cumsum(colSums(numeric[kept_rows, , drop = FALSE])[columns]) > 0 & !(has_corner & columns == columns[1])
  ]
  if (!setequal(rows, kept_rows)) {
    message("Taken as names: row ", toString(setdiff(rows, kept_rows)), ".")
  }
  if (!setequal(columns, kept_columns)) {
    message("Taken as names: column ", toString(setdiff(columns, kept_columns)), ".")
  }
  list(rows = kept_rows, columns = kept_columns)
}

describe_cell <- function(cells, at_fault) {
  sprintf("\"%s\" at row %d, column %d", cells[at_fault][1], row(cells)[at_fault][1], col(cells)[at_fault][1])
}

# The mark in 1,234 or 1.234 may set off thousands, so it is a decimal mark only if another cell shows that it is.
# A point is in doubt only between semicolons, which are written where the decimal mark is a comma. Commas that stay
# are an error in quad().
with_decimal_points <- function(cells, separator) {
  grouped <- grepl("^[-+]?[0-9]{1,3}([., ][0-9]{3})+[.,][0-9]+$", cells)
  if (any(grouped)) {
    stop(describe_cell(cells, grouped), " sets off its thousands. Save the file without such marks.", call. = FALSE)
  }
  in_doubt <- grepl("^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$", cells)
  point <- grepl(".", cells, fixed = TRUE)
  comma <- grepl("^[-+]?[0-9]*,[0-9]+([ed][-+]?[0-9]+)?$", cells, ignore.case = TRUE)
  if (separator == ";" && any(point) && all(in_doubt[point])) {
    stop(
      "the point in ",
      describe_cell(cells, point),
      " may set off thousands or decimals. Remove it, or add a 0 after the decimals.",
      call. = FALSE
    )
  }
  if (!any(point) && any(comma & !in_doubt)) {
    cells[comma] <- chartr(",", ".", cells[comma])
  }
  cells
}

# A cell too many would otherwise show as an empty cell in every other row.
require_whole_rows <- function(cells, kept) {
  filled <- cells[kept$rows, kept$columns, drop = FALSE] != ""
  widths <- apply(filled, 1, function(row) max(0, which(row)))
  usual <- if (length(widths) %in% widths) length(widths) else widths[1]
  if (any(widths != usual)) {
    shown <- c(which(widths != usual)[1], which(widths == usual)[1])
    lengths <- sprintf("row %d has length %d", kept$rows[shown], widths[shown])
    stop(lengths[1], ", but ", lengths[2], ".", call. = FALSE)
  }
  if (!filled[1, 1]) {
    place <- sprintf("row %d, column %d", kept$rows[1], kept$columns[1])
    stop("the cell at ", place, " is empty. If that row and column hold names, remove them.", call. = FALSE)
  }
}

read_matrix <- function(path) {
  lines <- read_lines(path)
  separator <- find_separator(lines)
  cells <- read_cells(lines, separator)
  kept <- find_numbers(cells)
  require_whole_rows(cells, kept)
  # The whole sheet is parsed, so that an error gives the file's own row and column.
  cells[!(row(cells) %in% kept$rows & col(cells) %in% kept$columns)] <- "0"
  sheet <- quad(with_decimal_points(cells, separator))
  finite <- as.matrix(is.finite(sheet))
  if (!all(finite)) {
    stop(describe_cell(cells, !finite), " is not a finite float128 number.", call. = FALSE)
  }
  if (length(kept$rows) != length(kept$columns)) {
    stop(
      sprintf("its numbers make a %d x %d matrix, which is not square. ", length(kept$rows), length(kept$columns)),
      "Look for row or column numbers, totals, and commas inside numbers.",
      call. = FALSE
    )
  }
  sheet[array(kept$rows), array(kept$columns)]
}

# With no known inverse, the error is estimated from the exact residual: A^-1 - X is about X (I - A X).
file_demo <- function(path) {
  a <- read_matrix(path)
  best <- solve(a)
  identity <- torch$eye(nrow(a), dtype = torch$float128)
  error <- best %**% (torch$cat(list(identity, a), 1) %**% torch$cat(list(identity, -best), 0))
  compare_solvers(
    sprintf("Your %d x %d matrix, as rounded to float128", nrow(a), ncol(a)),
    a,
    function(inverse) right_digits(inverse - best - error, best)
  )
  cat("\nIts inverse:\n")
  print(best, digits = max(1, floor(right_digits(error, best))))
}

path <- commandArgs(trailingOnly = TRUE)
if (length(path) > 0) {
  fail <- function(condition) {
    message("Cannot invert ", path[1], ": ", conditionMessage(condition))
    quit(status = 1)
  }
  tryCatch(file_demo(path[1]), error = fail, warning = fail)
} else {
  set.seed(1)
  hilbert_demo(16)
  for (orders in c(10, 20, 30)) {
    spectrum_demo(512, orders)
  }
}
