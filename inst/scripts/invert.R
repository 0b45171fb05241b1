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
  exact <- quad((-1)^(i + j) * (i + j - 1)) * choose(n + i - 1, n - j) * choose(n + j - 1, n - i) *
    quad(choose(i + j - 2, i - 1))^2
  compare_solvers(
    sprintf("The %d x %d Hilbert matrix, against its closed-form inverse", n, n),
    1 / quad(i + j - 1), function(inverse) right_digits(inverse - exact, exact)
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
    a, function(inverse) right_digits(inverse - exact, exact)
  )

  # The gradient of trace(A^-1) is -(A^-2)'.
  a$requires_grad_()
  seconds <- system.time(solve(a)$diagonal()$sum()$backward())[["elapsed"]]
  gradient <- -(q / eigenvalues^2) %**% t(q)
  cat(sprintf(
    "  %-8s %7.3f s   %4.1f digits right in the gradient of the inverse's trace\n",
    "float128", seconds, right_digits(a$grad - gradient, gradient)
  ))
}

# Cells are read as text, so that no digit is lost. A row or column with no number in it holds names.
read_matrix <- function(path) {
  if (!file_test("-f", path)) stop("there is no file ", path, call. = FALSE)
  connection <- file(path, encoding = "UTF-8-BOM")
  on.exit(close(connection))
  lines <- readLines(connection, warn = FALSE)
  separator <- Find(function(mark) any(grepl(mark, lines, fixed = TRUE)), c(";", "\t", ","), nomatch = "")
  cells <- as.matrix(read.table(
    text = lines, sep = separator, quote = "\"", colClasses = "character", na.strings = NULL, strip.white = TRUE
  ))
  cells <- cells[rowSums(cells != "") > 0, colSums(cells != "") > 0, drop = FALSE]
  is_names <- function(text) !any(grepl("^[-+]?[.,]?[0-9]", text))
  has_header <- is_names(cells[1, ])
  if ((has_header && cells[1, 1] == "") || is_names(cells[, 1])) cells <- cells[, -1, drop = FALSE]
  quad(if (has_header) cells[-1, , drop = FALSE] else cells)
}

# With no known inverse, the error is estimated from the exact residual: A^-1 - X is about X (I - A X).
file_demo <- function(path) {
  a <- read_matrix(path)
  best <- solve(a)
  identity <- torch$eye(nrow(a), dtype = torch$float128)
  error <- best %**% (torch$cat(list(identity, a), 1) %**% torch$cat(list(identity, -best), 0))
  compare_solvers(
    sprintf("Your %d x %d matrix, as rounded to float128", nrow(a), ncol(a)),
    a, function(inverse) right_digits(inverse - best - error, best)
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
  for (orders in c(10, 20, 30)) spectrum_demo(512, orders)
}
