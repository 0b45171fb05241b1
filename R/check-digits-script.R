# The results of a script, for check_digits(source(...)). source() itself gives only the last value.

is_script <- function(expr, env) {
  rlang::is_call(expr, "source", ns = "base") ||
    (rlang::is_call(expr, "source", ns = "") && identical(get0("source", env, mode = "function"), base::source))
}

# Gives the `expr` to run and its `env`, and `finish()`, which puts the script's results in a run that has just ended.
watched_script <- function(expr, env) {
  start <- NULL
  shown <- list()
  assigned <- NULL
  # source() evaluates each statement, `ei`, as the argument of withVisible().
  watch <- function(x) {
    frame <- parent.frame()
    start <<- start %||% variables_of(frame$envir)
    result <- withVisible(x)
    statement <- frame$ei[[1]]
    if (is_shown_result(statement, result)) {
      label <- shortened(deparse1(if (is.name(statement)) call("print", statement) else statement), 40)
      shown <<- c(shown, stats::setNames(list(result$value), label))
    }
    result
  }
  finish <- function(run) {
    on.exit({
      start <<- NULL
      shown <<- list()
    })
    if (run$failed || is.null(start)) {
      return(run)
    }
    variables <- variables_of(start$env)$values
    # A variable that was there before counts in every run if the first changed it.
    assigned <<- assigned %||% names(variables)[has_changed(variables, start$values)]
    names <- intersect(names(variables), c(assigned, setdiff(names(variables), start$names)))
    results <- c(variables[sort(names[!startsWith(names, ".")])], shown)
    names(results) <- make.unique(as.character(names(results)), " #")
    replace(run, "value", list(results[!vapply(results, function(x) is.function(x) || is_timing(x), NA)]))
  }
  source <- `environment<-`(base::source, list2env(list(withVisible = watch), parent = .BaseNamespaceEnv))
  list(expr = `[[<-`(expr, 1, quote(source)), env = list2env(list(source = source), parent = env), finish = finish)
}

# What is not a number may be about the session, as the device that dev.off() gives is.
is_shown_result <- function(statement, result) {
  (result$visible || rlang::is_call(statement, "print")) &&
    !rlang::is_call(statement, "gc") &&
    (is.table(result$value) || contains_doubles(result$value, is_float))
}

is_timing <- function(x) inherits(x, "proc_time") || (inherits(x, c("POSIXct", "difftime")) && length(x) == 1)

# For each of a script's `results` that has lost digits, the worst first, its `rows` of the numbers and its `digits`.
poor_results <- function(comparison, results) {
  numbers <- comparison$numbers
  paths <- unique(numbers$path)
  found <- lapply(sprintf("value%s", path_steps(results)), function(path) {
    own <- paths[paths == path | startsWith(paths, paste0(path, "$")) | startsWith(paths, paste0(path, "["))]
    rows <- which(numbers$is_main & numbers$path %in% own)
    list(rows = rows, digits = min(numbers$digits[rows], Inf, na.rm = TRUE))
  })
  digits <- vapply(found, `[[`, 1, "digits")
  stats::setNames(found, names(results))[intersect(order(digits), which(digits < usual_digits))]
}

# A cause is matched to a result only by the size of the loss, so among several results none is called the likeliest.
script_causes <- function(losses, comparison, results) {
  causes <- lapply(unname(results), function(result) {
    comparison$numbers <- comparison$numbers[result$rows, ]
    comparison$differences <- comparison$differences[0, ]
    likely_causes(losses, comparison)
  })
  causes <- do.call(rbind, causes)
  causes$is_likely <- logical(nrow(causes))
  `row.names<-`(causes[!duplicated(causes), ], NULL)
}

script_lines <- function(results) {
  digits <- format(count_text(vapply(results, `[[`, 1, "digits")), justify = "right")
  c(
    if (length(results) > 0) paste("These results have fewer than", usual_digits, "right digits:"),
    sprintf("  %s  %s", digits, names(results)),
    "This covers the script's variables and the values that it prints. Of a model, it covers the coefficients.",
    "It leaves out what is only given to cat(), a plot or a file, or is printed inside a loop or a function."
  )
}
