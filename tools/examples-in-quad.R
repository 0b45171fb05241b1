# Runs the examples of each help page of base and stats, plainly and inside in_quad(), and compares the two.
# An argument is a pattern that picks pages, which are named like "stats/median". Details go under build/.
# PACKAGES names other installed packages to try instead.
library(quadtorch, warn.conflicts = FALSE)

packages <- scan(text = Sys.getenv("PACKAGES", "base stats"), what = "", quiet = TRUE)
seconds_plain <- 30
seconds_in_quad <- 120
tolerance <- 1e-6
wanted_share <- 0.97
details <- file.path(getwd(), "build", "examples-in-quad")

# These pages reach the network, a socket or a shell, or end R.
left_out <- paste0(
  "base/",
  c(
    "capabilities",
    "connections",
    "curlGetHeaders",
    "dcf",
    "gzcon",
    "Platform",
    "quit",
    "socketSelect",
    "Startup",
    "Sys.getpid",
    "Sys.which",
    "system",
    "system2",
    "timezones",
    "utf8Conversion"
  )
)

# The pages change between versions of R, so any other that names one of these functions is left out too.
outward_functions <- c(
  "browseURL",
  "curlGetHeaders",
  "download.file",
  "fifo",
  "make.socket",
  "nsl",
  "pipe",
  "quit",
  "serverSocket",
  "shell",
  "socketAccept",
  "socketConnection",
  "socketSelect",
  "Sys.which",
  "system",
  "system2",
  "url"
)

example_code <- function(page) {
  file <- tempfile()
  on.exit(unlink(file))
  tools::Rd2ex(page, file, commentDontrun = TRUE)
  if (file.exists(file)) as.list(parse(file, keep.source = FALSE, encoding = "UTF-8"))
}

examples_of <- function(package) {
  pages <- tools::Rd_db(package)
  names(pages) <- paste0(package, "/", tools::file_path_sans_ext(basename(names(pages))))
  Filter(length, lapply(pages[grepl(c(commandArgs(trailingOnly = TRUE), "")[1], names(pages))], example_code))
}

# What is compared of a value: its vectors, as R holds them in double. Code and environments are dropped.
plain_data <- function(x) {
  if (is.list(x)) {
    lapply(unclass(x), plain_data)
  } else if (is.double(x)) {
    as.vector(quadtorch:::nearest_doubles(unclass(x)))
  } else if (is.atomic(x)) {
    as.vector(unclass(x))
  }
}

# One block that runs a page as the console would, and hands each top-level value to `keep`. A page shares its
# variables, so it must be one call of in_quad().
as_block <- function(code, keep) {
  steps <- lapply(code, function(step) bquote(if (.(keep)(.shown <- withVisible(.(step)))) print(.shown$value)))
  as.call(c(as.name("{"), steps))
}

run_page <- function(code, runner, log) {
  setwd(tempdir())
  output <- file(log, "w")
  on.exit(flush(output))
  sink(output)
  sink(output, type = "message")
  grDevices::pdf(NULL)
  # The usual pager, and the search for the system's time zone, are shell commands.
  options(warn = 1, pager = function(...) NULL, device = function(...) grDevices::pdf(NULL))
  Sys.setenv(TZ = "UTC")
  set.seed(1)
  kept <- new.env()
  keep <- function(shown) {
    kept[[as.character(length(kept) + 1)]] <- shown$value
    shown$visible
  }
  error <- tryCatch(
    {
      eval(as.call(list(runner, as_block(code, keep))), globalenv())
      NULL
    },
    error = function(error) paste0(conditionMessage(error), "\n  in ", one_line(code[[length(kept) + 1]]))
  )
  list(error = error, values = lapply(mget(as.character(seq_along(kept)), kept), plain_data))
}

# A fork keeps a crash, an endless loop and a page's changes to R from the other pages.
run_apart <- function(code, runner, seconds, log) {
  # A fork shares our temporary folder, and removes it if it crashes.
  on.exit(unlink(list.files(tempdir(check = TRUE), all.files = TRUE, full.names = TRUE, no.. = TRUE), recursive = TRUE))
  job <- parallel::mcparallel(run_page(code, runner, log))
  result <- suppressWarnings(parallel::mccollect(job, wait = FALSE, timeout = seconds))
  if (is.null(result)) {
    tools::pskill(job$pid, tools::SIGKILL)
    suppressWarnings(parallel::mccollect(job))
    result <- list(list(error = paste("It took over", seconds, "seconds.")))
  }
  if (is.list(result[[1]])) result[[1]] else list(error = paste("R ended.", result[[1]]))
}

one_line <- function(code) strtrim(gsub("\\s+", " ", deparse1(code)), 100)

differences <- function(code, plain, quad) {
  found <- Map(all.equal, plain, quad, MoreArgs = list(tolerance = tolerance, check.attributes = FALSE))
  differs <- !vapply(found, isTRUE, NA)
  sprintf("%s\n    %s", vapply(code[differs], one_line, ""), vapply(found[differs], `[`, "", 1))
}

try_page <- function(name, code) {
  code <- c(call("library", dirname(name)), code)
  log <- function(run) file.path(details, paste0(sub("/", "-", name), ".", run, ".txt"))
  plain <- run_apart(code, quote(local), seconds_plain, log("plain"))
  if (!is.null(plain$error)) {
    return(list(outcome = "fails in plain R", notes = plain$error))
  }
  quad <- run_apart(code, quote(in_quad), seconds_in_quad, log("quad"))
  if (!is.null(quad$error)) {
    return(list(outcome = "fails in quad", notes = quad$error))
  }
  notes <- differences(code, plain$values, quad$values)
  list(outcome = if (length(notes) > 0) "differs" else "agrees", notes = notes)
}

report <- function(results, skipped, most_notes) {
  outcomes <- vapply(results, `[[`, "", "outcome")
  section <- function(outcome) {
    lines <- lapply(names(results)[outcomes == outcome], function(name) {
      paste0(name, ": ", utils::head(results[[name]]$notes, most_notes))
    })
    if (length(lines) > 0) c(paste0("## ", outcome, " (", length(lines), ")"), unlist(lines), "")
  }
  c(
    unlist(lapply(c("fails in plain R", "differs", "fails in quad"), section)),
    if (length(skipped) > 0) c(paste0("## left out (", length(skipped), ")"), strwrap(toString(skipped), 120), "")
  )
}

main <- function() {
  examples <- do.call(c, lapply(packages, examples_of))
  reaches_out <- vapply(examples, function(code) any(all.names(as.expression(code)) %in% outward_functions), NA)
  skipped <- names(examples)[reaches_out | names(examples) %in% left_out]
  examples <- examples[setdiff(names(examples), skipped)]
  unlink(details, recursive = TRUE)
  dir.create(details, recursive = TRUE)
  results <- Map(try_page, names(examples), examples)
  writeLines(as.character(report(results, skipped, Inf)), file.path(details, "report.txt"))
  writeLines(as.character(report(results, skipped, 1)))
  outcomes <- vapply(results, `[[`, "", "outcome")
  tried <- sum(outcomes != "fails in plain R")
  if (tried == 0) {
    stop("No page that was picked runs in plain R.", call. = FALSE)
  }
  ran <- sum(outcomes %in% c("agrees", "differs"))
  cat(sprintf("Of %d pages that run in plain R, %d (%.1f%%) run in quad.\n", tried, ran, 100 * ran / tried))
  cat(sprintf("In %d, every value agrees to %g. See build/examples-in-quad.\n", sum(outcomes == "agrees"), tolerance))
  quit(status = as.integer(ran < wanted_share * tried))
}

main()
