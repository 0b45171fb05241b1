# Calls all that the installed package offers with bad arguments, and lists each call that gives neither a result nor an
# error of class `quadtorch_error`. From the repository root, on Linux: Rscript tools/release/sweep.R [pattern]
#
# One argument at a time is replaced in a call that works, so that later checks are reached. The result is then used,
# since a constructor may keep what it should have refused. A forked worker makes the calls, so that a crash or a hang
# ends only one of them.

limits <- list(kilobytes = 2e6, seconds = 3600, seconds_per_call = 8)

# R cannot limit its own address space, so a shell starts the script again.
if (!nzchar(Sys.getenv("QUADTORCH_SWEEP_LIMITED"))) {
  again <- shQuote(c(file.path(R.home("bin"), "Rscript"), "tools/release/sweep.R", commandArgs(trailingOnly = TRUE)))
  caps <- sprintf("ulimit -c 0 && ulimit -v %.0f && ulimit -t %.0f", limits$kilobytes, limits$seconds)
  quit(status = system(paste(caps, "&& QUADTORCH_SWEEP_LIMITED=1 OMP_NUM_THREADS=1", paste(again, collapse = " "))))
}

library(quadtorch, warn.conflicts = FALSE)
`%||%` <- rlang::`%||%`
package <- asNamespace("quadtorch")
registered <- getNamespaceInfo(package, "S3methods")
helpers <- new.env()
for (file in list.files("tests/testthat", "^helper-op-(inputs|records)", full.names = TRUE)) {
  sys.source(file, helpers)
}

root <- getwd()
folder <- tempfile("sweep")
dir.create(file.path(folder, "work"), recursive = TRUE)
setwd(file.path(folder, "work"))
# `download = TRUE` is among the calls, and must find nothing to fetch.
options(quadtorch.mirror = paste0("file://", folder, "/no-mirror"), quadtorch.progress = Inf)
Sys.setenv(R_USER_CACHE_DIR = folder)

for (part in c("sweep-calls.R", "sweep-plain.R")) {
  source(file.path(root, "tools/release", part))
}

# Variants of a call ---------------------------------------------------------------------------------------------------

# The call with each of the values at a place, which is a position or a name.
with_each <- function(place, call, values) {
  lapply(values, function(value) as.call(replace(as.list(call), place, list(value))))
}

# Those formals that the call leaves at their defaults.
unfilled <- function(call, formals) {
  numbered <- as.call(c(quote(f), stats::setNames(seq_along(call), names(call))[-1]))
  filled <- if (!is.null(formals)) names(match.call(rlang::new_function(formals, NULL), numbered))
  setdiff(names(formals), c(filled, "...", passed_on[[name_of(call)]]))
}

# Before R 4.3, an operator between two classes that have methods reaches neither.
operands_beside <- function(first) {
  clashing <- c("factor", if (!is_tensor(first)) c("quadtorch_tensor", "quadruple"))
  Filter(function(value) getRversion() >= "4.3.0" || !inherits(eval(value), clashing), bad_values)
}

variants_of <- function(call) {
  name <- name_of(call)
  method <- method_behind(call)
  # The first argument of a generic only reaches our code while it keeps its class.
  dispatches <- !is.null(method) || name %in% c(masking_base, group_members, "fit", "bit64::as.integer64")
  defaults <- unfilled(call, if (is.null(method)) formals_behind(call[[1]]) else formals(method))
  values <- if (name %in% operators) operands_beside(eval(call[[2]], scope)) else bad_values
  places <- c(as.list(setdiff(seq_along(call)[-1], 2[dispatches])), as.list(defaults))
  c(
    if (dispatches && is_tensor(eval(call[[2]], scope))) with_each(2, call, bad_tensors),
    if (startsWith(name, "x$")) with_each(1, call, with_each(2, call[[1]], bad_tensors)),
    do.call(c, lapply(places, with_each, call, values))
  )
}

filled_in <- function(template) lapply(bad_values, function(bad) do.call(substitute, list(template, list(bad = bad))))

# Making the calls -----------------------------------------------------------------------------------------------------

refusable <- function(code) tryCatch(code, quadtorch_error = function(condition) NULL)

use_module <- function(module) {
  name <- package$class_name(module)
  count <- if (name == "MultiheadAttention") {
    3
  } else {
    1 + grepl("Loss$|^Transformer$|Decoder|Bilinear$|Cosine|Pairwise", name)
  }
  for (input in list(torch$rand(2, 2), torch$rand(2, 2, 4), torch$rand(2, 2, 4, 4), torch$tensor(0:1))) {
    refusable(do.call(module, rep(list(input), count)))
  }
}

use_optimizer <- function(optimizer) {
  closure <- function() {
    loss <- sum(scope$linear(scope$m)^2)
    loss$backward()
    loss
  }
  closure()
  refusable(optimizer$step())
  refusable(optimizer$step(closure))
}

use_distribution <- function(distribution) {
  refusable(distribution$cdf(distribution$mean))
  refusable(distribution$entropy())
  distribution$log_prob(distribution$sample())
}

uses <- list(
  quadtorch_module = use_module,
  quadtorch_optimizer = use_optimizer,
  quadtorch_distribution = use_distribution,
  quadtorch_scheduler = function(scheduler) scheduler$step(),
  quadtorch_scaler = function(scaler) c(scaler$scale(scope$m), scaler$step(scope$optimizer), scaler$update()),
  quadtorch_dataset = function(dataset) dataset[[1]],
  quadtorch_loader = iter_next,
  quadtorch_transform = function(transform) transform(torch$rand(1, 2, 2))
)

use <- function(value) {
  if (any(startsWith(class(value), "quadtorch"))) {
    refusable(print(value))
  }
  for (class in intersect(class(value), names(uses))) {
    refusable(uses[[class]](value))
  }
}

reset_settings <- function() {
  set.seed(1)
  torch$manual_seed(1)
  torch$set_default_dtype(torch$float32)
  torch$set_grad_enabled(TRUE)
  torch$set_num_threads(1)
  torch$set_printoptions(profile = "default")
  set_global_policy(NULL)
}

# NULL, or the message of a bare error. A call may have spoilt the object whose member it is, so that is used too.
bare_error <- function(call) {
  rm(list = names(made), envir = made)
  reset_settings()
  changes <- any(grepl("<-|^(load|add|register|set)_[a-z]", all.names(call)))
  tryCatch(
    {
      refusable(use(eval(call, new.env(parent = scope))))
      if (changes) {
        lapply(as.list(made), use)
      }
      NULL
    },
    error = function(condition) gsub("\\s+", " ", conditionMessage(condition))
  )
}

progress_file <- file.path(folder, "progress")
faults_file <- file.path(folder, "faults")

note_fault <- function(call, fault) {
  cat(deparse1(call), "  # ", fault, "\n", sep = "", file = faults_file, append = TRUE)
}

# A byte is written before each call, so the size of the file says which call is running.
work <- function(calls) {
  progress <- file(progress_file, "ab")
  sink(nullfile())
  sink(file(nullfile(), "w"), type = "message")
  grDevices::pdf(NULL)
  for (call in calls) {
    writeBin(as.raw(0), progress)
    flush(progress)
    fault <- suppressWarnings(bare_error(call))
    if (!is.null(fault)) note_fault(call, fault)
  }
  TRUE
}

# Runs a worker from the first call that none has begun, until it ends or is stuck.
supervise <- function(calls, deadline) {
  begun <- file.size(progress_file)
  worker <- parallel::mcparallel(work(calls[seq_along(calls) > begun]))
  repeat {
    outcome <- suppressWarnings(parallel::mccollect(worker, wait = FALSE, timeout = limits$seconds_per_call))
    if (!is.null(outcome)) {
      return(if (!isTRUE(outcome[[1]])) note_fault(calls[[file.size(progress_file)]], "CRASH"))
    }
    if (file.size(progress_file) == begun || Sys.time() > deadline) {
      tools::pskill(worker$pid, tools::SIGKILL)
      suppressWarnings(parallel::mccollect(worker))
      return(note_fault(calls[[file.size(progress_file)]], if (Sys.time() > deadline) "OUT OF TIME" else "HANG"))
    }
    begun <- file.size(progress_file)
  }
}

# A written call that is refused as it stands would hide the later checks.
must_work <- function(code) tryCatch(code, quadtorch_error = function(condition) stop(conditionMessage(condition)))

recorded <- Map(
  function(name, record) record_forms(name, record$calls[[1]]),
  names(helpers$op_records),
  helpers$op_records
)
known <- c(written, do.call(c, recorded))
known_names <- vapply(known, name_of, "")
cases <- unname(c(known, Filter(function(call) !name_of(call) %in% known_names, generic_calls()), s3_calls()))
chosen <- function(calls) calls[grepl(c(commandArgs(trailingOnly = TRUE), "")[1], vapply(calls, deparse1, ""))]
cases <- chosen(cases)
plain <- chosen(plain_calls())
calls <- unique(c(
  lapply(chosen(written), function(code) call("must_work", code)),
  cases,
  do.call(c, lapply(cases, variants_of)),
  do.call(c, lapply(chosen(templates), filled_in)),
  do.call(c, lapply(plain, plain_variants))
))

invisible(file.create(progress_file, faults_file))
deadline <- Sys.time() + limits$seconds
while (file.size(progress_file) < length(calls) && Sys.time() < deadline) {
  supervise(calls, deadline)
}
faults <- readLines(faults_file)
writeLines(faults)
cat(sprintf(
  "%d names, %d of %d calls, %d offenders\n",
  length(unique(vapply(cases, name_of, ""))) + length(unique(lapply(plain, `[[`, 1))),
  file.size(progress_file),
  length(calls),
  length(faults)
))
quit(status = as.integer(length(faults) > 0 || file.size(progress_file) < length(calls)))
