#' How many digits of a result are right?
#'
#' Runs ordinary R code as usual, in double, and again as [in_quad()] does, with 34 digits. It says how many digits of
#' the usual result are right, and in which calls the others were lost.
#'
#' The digits right are minus the logarithm of the relative error, from 0 to the 15.95 that a double holds. In the
#' printed verdict, a bar sets off the wrong ones. The error of a complex number is measured against its modulus.
#' The verdict on a fitted model is about its coefficients, and that on
#' the result of a solver about its solution.
#'
#' R's [solvers][quadruple-solvers] stop long before they run out of digits. In the quad run they go on to the end, even
#' past a tolerance that you typed, and the verdict says where the result is limited by one's tolerance. It also says
#' where the data of a [glm()] are separated, so that some coefficients are infinite and no run gets them right.
#'
#' @section A whole script:
#' `check_digits(source("analysis.R"))` checks each variable that the script sets, and each value that it prints, and
#' lists those with fewer than 13 right digits. They are the items of `$digits`, `$double` and `$quad`. It leaves out
#' functions, single times and timings, and what is only given to `cat()`, a plot or a file, or is printed inside a loop
#' or a function. To check such a value, store it in a variable. For the verdict on one result, with its own cause, end
#' the code with it: `check_digits({ source("analysis.R"); fit })`.
#'
#' @section The runs:
#' Each run is in a fresh environment, as with [local()]. It starts from the same random seed, variables, options,
#' working directory and attached data, and afterwards these are as the double run left them. Only the output, messages,
#' warnings and plots of the double run are shown.
#'
#' The files that base R writes, as with [write.csv()], [saveRDS()] and [sink()], also stay as the double run left them,
#' because the other runs write to copies. If they read what the double run stored, as from a cache, the verdict
#' says that it went unchecked. Other side effects repeat: a plot's file is drawn again, compiled code such as
#' `data.table::fwrite()` writes again, and data.table's `:=` changes a table from outside again.
#'
#' Quad can run out of digits too. So a further run, which rounds differently, tests quad's own digits if the double
#' run fails, if some number has no right digit, if the runs give different kinds of result, if a step loses more digits
#' than a double has, if no step accounts for the loss, if the runs agree to the last bit, if a comparison was all but a
#' tie, or if there are many sums and some cancel. It compares the sizes of those sums too, since an unstable iteration
#' can settle on one wrong answer under every rounding. It is given up if it takes far longer than the quad run, and the
#' limit that does so replaces any set by [setTimeLimit()].
#'
#' If the code fails both in double and in quad, the error of the double run is raised.
#'
#' @section What it cannot see:
#' * The errors of functions that stay in double, such as compiled code. The verdict names them.
#' * The error of the method: a series that is cut short, or a step that is too long, is as wrong in quad.
#' * Errors in the inputs, among them whatever was computed before the call, and constants that were typed to 16 digits.
#' * An error that all the runs share: `%in%` or `floor()` on the wrong side of a boundary under each rounding, or an
#'   unstable iteration whose values are tiny beside the other sums in the code.
#' @param expr R code, whose value is checked, or a call of [source()]. Put several lines in braces, and end them with
#'   what is to be checked, such as `list(fit, p)`.
#' @param x A result of `check_digits()`.
#' @param ... For `plot()`, graphical parameters.
#' @return A list that prints as a verdict, with these parts:
#' * `digits`: how many digits of each number are right, shaped like the value, through lists, data frames and fitted
#'   models. Where the true value is 0 and the double is not, that is 0. It is `NA` where nothing was checked: for what
#'   is not a number, for the same `NA`, `NaN` or infinity in both runs, where the runs differ in shape, where
#'   the runs agree but quad's digits cannot be trusted, and for a number that quad only repeated while some function
#'   stayed in double;
#' * `double` and `quad`: the two values. For a run that failed, its error;
#' * `in_double`: the names of the functions that stayed in double. If there are any, `digits` may be too high;
#' * `quad_digits`: after a further run, how many of quad's digits can be trusted, shaped like `digits`;
#' * `causes`: a data frame of the calls that account for the loss, with the function that each is `within`, the `kind`
#'   of loss (such as `"cancellation"` or `"uniroot tolerance"`), the most `digits` that it lost, and whether it
#'   `is_likely`, because that fits the loss in the result;
#' * `verdict`: the lines that are printed.
#' @seealso `vignette("is-my-result-right")`, and [precision_report()] for code on tensors.
#' @examples
#' f <- function(x) (1 - cos(x)) / x^2
#' check_digits(f(1e-5))
#'
#' # The same function, written without the subtraction.
#' g <- function(x) 2 * (sin(x / 2) / x)^2
#' check_digits(g(1e-5))
#'
#' checked <- check_digits(f(10^-(1:8)))
#' checked$digits
#' plot(checked)
#'
#' script <- tempfile(fileext = ".R")
#' writeLines(c("z <- 8", "p <- 1 - pnorm(z)", "mean(cars$dist)"), script)
#' check_digits(source(script, local = TRUE))
#' @export
check_digits <- function(expr) {
  if (missing(expr)) {
    abort("argument", "`expr` must be the code to check.")
  }
  expr <- substitute(expr)
  env <- parent.frame()
  if (flag("inside")) {
    abort("argument", "check_digits() needs a run in double, so it cannot be called inside in_quad().")
  }
  has_script <- is_script(expr, env)
  code <- if (has_script) watched_script(expr, env) else list(expr = expr, env = env, finish = identity)
  start <- session_state(env)
  double <- code$finish(attempt(list(value = eval(code$expr, new.env(parent = code$env)))))
  end <- session_state(env)
  on.exit(restore_session(end))
  rerun <- function(..., seconds = NULL) {
    restore_session(start)
    .Call(C_take_trail)
    run <- with_private_files(
      c(start$time, end$time),
      unseen(attempt(within_cpu_time(seconds, run_in_quad(code$expr, code$env, ...))))
    )
    c(code$finish(run), stats::setNames(as.list(.Call(C_take_trail)), c("sums", "trail", "near_ties")))
  }
  began <- cpu_time()
  quad <- rerun(watch = TRUE)
  if (double$failed && quad$failed) {
    stop(double$value)
  }
  comparison <- compare_runs(double, quad)
  if (is_in_doubt(comparison, quad)) {
    # A loop that waits for two iterates to be equal may never end under another rounding.
    further <- rerun(perturb = TRUE, seconds = 2 + 10 * (cpu_time() - began))
    comparison <- compare_runs(double, quad, further)
    if (has_strayed(comparison, quad, further)) {
      comparison <- compare_runs(double, quad, list(failed = TRUE, value = "gets there by other values"))
    }
  }
  results <- if (has_script && !double$failed) poor_results(comparison, double$value)
  causes <- if (length(results) > 1) {
    script_causes(quad$losses, comparison, results)
  } else {
    likely_causes(quad$losses, comparison)
  }
  shape <- if (double$failed) quad$value else double$value
  numbers <- comparison$numbers
  structure(
    list(
      digits = shaped_like(shape, numbers$digits, numbers$path),
      double = double$value,
      quad = if (quad$failed) quad$value else leave_quad(quad$value),
      in_double = as.character(quad$in_double),
      quad_digits = if (comparison$is_tested) shaped_like(shape, numbers$trusted, numbers$path),
      causes = causes,
      verdict = digits_verdict(comparison, causes, double, quad, results)
    ),
    class = "quadtorch_digits"
  )
}

# A run is a list with a `value`, which is the error if it `failed`.
attempt <- function(run) {
  tryCatch(c(run, failed = FALSE), error = function(error) list(value = error, failed = TRUE))
}

cpu_time <- function() sum(proc.time()[c("user.self", "sys.self")])

within_cpu_time <- function(seconds, code) {
  if (!is.null(seconds)) {
    on.exit(setTimeLimit(transient = TRUE))
    setTimeLimit(cpu = seconds, transient = TRUE)
  }
  code
}

# Evaluates `code` with its output, messages, warnings and plots thrown away.
unseen <- function(code) {
  sinks <- sink.number()
  messages <- getConnection(sink.number("message"))
  devices <- grDevices::dev.list()
  device <- grDevices::dev.cur()
  nowhere <- file(nullfile(), "w")
  on.exit({
    while (sink.number() > sinks) {
      sink()
    }
    sink(messages, type = "message")
    close(nowhere)
    lapply(setdiff(grDevices::dev.list(), devices), grDevices::dev.off)
    if (device %in% grDevices::dev.list()) {
      grDevices::dev.set(device)
    }
  })
  sink(nowhere)
  sink(nowhere, type = "message")
  # The code may close this device, and go on drawing.
  rlang::local_options(device = function(...) grDevices::pdf(NULL))
  grDevices::pdf(NULL)
  # The code may add to a plot that was begun before it.
  graphics::plot.new()
  suppressMessages(suppressWarnings(code))
}

# Whether quad's own digits need testing. Runs that agree to the last bit may both have dropped the same small term, as
# in log(1 + 1e-40). A loss that no step explains may be an unstable iteration, which spoils quad in the same way.
is_in_doubt <- function(comparison, quad) {
  numbers <- comparison$numbers[comparison$numbers$is_main, ]
  !quad$failed &&
    (nrow(comparison$differences) > 0 ||
      any(numbers$digits < 1, quad$losses$digits > digits_in_double, na.rm = TRUE) ||
      all(numbers$is_same) ||
      quad$near_ties > 0 ||
      may_stray(quad) ||
      is_unexplained(likely_causes(quad$losses, comparison), numbers$digits))
}

# An unstable iteration may settle on one wrong answer under every rounding, as Muller's recurrence does. To lose all of
# quad's digits on the way, it takes many sums, some of which cancel. The steps of a solver differ for good reasons.
may_stray <- function(quad) {
  kinds <- quad$losses$kind
  quad$sums >= 30 && "cancellation" %in% kinds && !any(endsWith(kinds, " tolerance"))
}

# Whether two quad runs that agree in the end took the same steps through values that were not the same.
has_strayed <- function(comparison, quad, further) {
  may_stray(quad) &&
    all(comparison$numbers$state[comparison$numbers$is_main] == "measured") &&
    quad$sums == further$sums &&
    isTRUE(abs(further$trail / quad$trail - 1) > 1e-6)
}

#' @export
format.quadtorch_digits <- function(x, ...) x$verdict

#' @export
print.quadtorch_digits <- function(x, ...) print_line(x)
