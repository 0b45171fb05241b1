# Inverts matrices that double precision cannot, and shows the time taken and the digits that are right.
#
#   Rscript invert.R            matrices whose inverses are known
#   Rscript invert.R file.csv   a square matrix of your own
library(quadtorch)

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

# Cells are read as text, so that no digit is lost.
read_cells <- function(path) {
  if (!file_test("-f", path)) {
    stop("there is no such file.", call. = FALSE)
  }
  connection <- file(path, encoding = "UTF-8-BOM")
  on.exit(close(connection))
  lines <- tryCatch(readLines(connection, warn = FALSE), warning = function(condition) {
    stop("it is not saved as UTF-8.")
  })
  separator <- Find(function(mark) any(grepl(mark, lines, fixed = TRUE)), c(";", "\t", ","), nomatch = "")
  lines <- c(sub("^sep=.$", "", lines), "")
  fields <- count.fields(textConnection(lines), separator, quote = "\"", comment.char = "")
  as.matrix(read.table(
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
  ))
}

# Empty rows and columns are left out. So are leading ones with no number in them, which hold titles and names.
read_matrix <- function(path) {
  cells <- read_cells(path)
  numeric <- array(grepl("^[-+]?([.,]?[0-9]|(pi|inf|nan|na)$)", cells, ignore.case = TRUE), dim(cells))
  rows <- which(rowSums(cells != "") > 0)
  columns <- which(colSums(cells != "") > 0)
  if (!any(numeric)) {
    stop("it holds no numbers.", call. = FALSE)
  }
  # R and pandas leave the corner empty when they write both kinds of names, which may then count from 0 or 1.
  header <- cells[rows[1], columns[-1]]
  counts <- all(header == seq_along(header)) || all(header == seq_along(header) - 1)
  has_corner <- cells[rows[1], columns[1]] == "" && length(header) > 0 && (counts || !any(numeric[rows[1], ]))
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
  # The whole sheet is parsed, so that an error gives the file's own row and column.
  cells[!(row(cells) %in% kept_rows & col(cells) %in% kept_columns)] <- "0"
  quad(cells)[array(kept_rows), array(kept_columns)]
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
