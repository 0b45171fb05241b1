# Shows the digits that double precision loses, and inverts matrices that it cannot, with the time taken.
#
#   Rscript invert.R                         a check of plain R code, then matrices whose inverses are known
#   Rscript invert.R file.csv                a square matrix of your own
#   Rscript invert.R file.csv skip=2 dec=,   the same, with arguments for read_quad()
library(quadtorch, warn.conflicts = FALSE)

# The textbook's formula for a variance, on measurements that are large beside their spread.
digits_demo <- function() {
  code <- expression(
    variance <- function(x) (sum(x^2) - sum(x)^2 / length(x)) / (length(x) - 1),
    kilometres <- c(384400.12, 384400.31, 384400.27, 384400.18),
    check_digits(variance(kilometres))
  )
  cat("How many digits of this plain R code are right?\n\n")
  withAutoprint(code, evaluated = TRUE, local = new.env(), width.cutoff = 100)
}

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

# Arguments for read_quad(), from words such as skip=2, header=TRUE and dec=,
reader_arguments <- function(words) {
  is_named <- grepl("^[[:alnum:].]+=", words)
  if (!all(is_named)) {
    stop("write \"", words[!is_named][1], "\" as name=value, such as skip=2.", call. = FALSE)
  }
  values <- lapply(sub("^[^=]*=", "", words), function(value) {
    if (grepl("^(TRUE|FALSE|[0-9]+)$", value)) type.convert(value, as.is = TRUE) else sub("^\\\\t$", "\t", value)
  })
  # A name that is given twice, as in drop=1 drop=5, makes a vector.
  lapply(split(values, sub("=.*", "", words)), unlist)
}

# Only the numbers matter here, so a doubt about the names is none.
read_table <- function(path, arguments) {
  suppressWarnings(
    do.call(read_quad, c(path, modifyList(list(dec = "auto", keepLeadingZeros = FALSE), arguments))),
    classes = c("quadtorch_warning_encoding", "quadtorch_warning_short_header")
  )
}

# pandas leaves the corner empty, and numbers the rows and columns from 0.
has_numbered_margins <- function(table) {
  counts <- function(labels) identical(labels, as.character(seq_along(labels) - 1))
  top <- vapply(table, function(column) as.character(column[1]), "", USE.NAMES = FALSE)
  is.na(top[1]) && counts(top[-1]) && counts(as.character(table[[1]][-1]))
}

read_matrix <- function(path, arguments = list()) {
  table <- read_table(path, arguments)
  if (is.null(arguments$header) && has_numbered_margins(table)) {
    table <- read_table(path, c(arguments, header = TRUE))
  }
  filled <- !is.na(unname(table))
  rows <- which(rowSums(filled) > 0)
  columns <- which(colSums(filled) > 0)
  is_numeric <- vapply(table[columns], is_quadruple, NA)
  if (!any(is_numeric)) {
    stop(
      "it holds no column of numbers. Write them as plain decimals, with no brackets or fractions, ",
      "or pass `skip` if titles are above them.",
      call. = FALSE
    )
  }
  if (!all(is_numeric)) {
    message("Taken as names: column ", toString(names(table)[columns[!is_numeric]]), ".")
  }
  columns <- columns[is_numeric]
  for (j in columns) {
    for (i in rows[!is.finite(table[[j]][rows])]) {
      stop(
        sprintf("the cell in row %d of column `%s` is empty or not finite.", i, names(table)[j]),
        if (i == rows[1]) " If that row holds names, pass `header = TRUE`.",
        call. = FALSE
      )
    }
  }
  if (length(rows) != length(columns)) {
    stop(
      sprintf("its numbers make a %d x %d matrix, which is not square. ", length(rows), length(columns)),
      "Look for row or column numbers, totals, and commas inside numbers, and pass `header`, `drop`, `nrows` or `dec`.",
      call. = FALSE
    )
  }
  torch$cat(lapply(unname(columns), function(j) quad(table[[j]][rows])$reshape(-1, 1)), 1)
}

# With no known inverse, the error is estimated from the exact residual: A^-1 - X is about X (I - A X).
file_demo <- function(path, arguments) {
  a <- read_matrix(path, arguments)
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

words <- commandArgs(trailingOnly = TRUE)
if (length(words) > 0) {
  fail <- function(condition) {
    message("Cannot invert ", words[1], ": ", conditionMessage(condition))
    if (grepl("[Pp]ass |`skip`|fill=", conditionMessage(condition))) {
      message("Arguments follow the file's name, as in: make demo CSV=file.csv ARGS=\"skip=2 header=TRUE dec=,\"")
    }
    quit(status = 1)
  }
  tryCatch(file_demo(words[1], reader_arguments(words[-1])), error = fail, warning = fail)
} else {
  digits_demo()
  set.seed(1)
  hilbert_demo(16)
  for (orders in c(10, 20, 30)) {
    spectrum_demo(512, orders)
  }
}
