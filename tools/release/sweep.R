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
tables <- new.env()
sys.source("tools/release/sweep-tables.R", tables)
helpers <- new.env()
for (file in list.files("tests/testthat", "^helper-op-(inputs|records)", full.names = TRUE)) {
  sys.source(file, helpers)
}

folder <- tempfile("sweep")
dir.create(file.path(folder, "work"), recursive = TRUE)
setwd(file.path(folder, "work"))
# `download = TRUE` is among the calls, and must find nothing to fetch.
options(quadtorch.mirror = paste0("file://", folder, "/no-mirror"), quadtorch.progress = Inf)
Sys.setenv(R_USER_CACHE_DIR = folder)

# Calls that work ------------------------------------------------------------------------------------------------------

nn <- torch$nn
data <- torch$utils$data

for (name in names(helpers$op_inputs)) {
  tables$fixtures[[name]] <- bquote(make_input(.(name), "float64"))
}
scope <- new.env(parent = helpers)
made <- new.env()
add_fixture <- function(name) {
  force(name)
  makeActiveBinding(name, function() made[[name]] <- made[[name]] %||% eval(tables$fixtures[[name]], scope), scope)
}
invisible(lapply(names(tables$fixtures), add_fixture))

write_npy(1:2, "a.npy")
write_npz(list(a = 1:2), "a.npz")
write_safetensors(list(a = 1:2), "a.safetensors")
torch$save(1:2, "a.rds")
writeLines(c("1,2", "3,4"), "a.csv")
invisible(file.copy(system.file("extdata", "digits.pt2", package = "quadtorch"), "a.pt2"))
dir.create("idx")
for (file in package$idx_files) {
  sizes <- if (grepl("images", file)) c(2L, 2L, 2L) else 2L
  header <- writeBin(c(2048L + length(sizes), sizes), raw(), endian = "big")
  writeBin(c(header, raw(prod(sizes))), file.path("idx", file))
}

# These hand anything but a tensor to base R, which raises its own errors.
masking_base <- setdiff(intersect(getNamespaceExports(package), ls(baseenv())), c("backsolve", "forwardsolve"))

has_no_default <- function(default) rlang::is_missing(default) || identical(default, quote(required))

generic_call <- function(callee, formals, first = list()) {
  needed <- names(Filter(has_no_default, as.list(formals)[names(formals) != "..."]))
  filled <- lapply(stats::setNames(nm = needed), function(name) tables$usual[[name]] %||% quote(m))
  as.call(c(callee, first, filled, if (identical(names(formals)[1], "...") && length(first) == 0) list(2)))
}

# The S3 method of ours that a call dispatches to, or NULL.
method_behind <- function(call) {
  if (is.name(call[[1]]) && length(call) > 1) {
    own <- registered[registered[, 1] == as.character(call[[1]]), , drop = FALSE]
    name <- own[own[, 2] %in% class(eval(call[[2]], scope)), 3]
    if (length(name) > 0) package[[name[1]]]
  }
}

# A member that is bound to its object takes only `...`, and the function behind it has the formals.
formals_behind <- function(callee) {
  fun <- eval(callee, scope)
  if (is.primitive(fun) || is.object(fun) && !inherits(fun, "quadtorch_transform")) {
    return(NULL)
  }
  inner <- get0("method", environment(fun), inherits = FALSE) %||% Find(is.function, as.list(body(fun))[1])
  if (is.null(inner)) formals(fun) else formals(inner)[-1]
}

member_call <- function(owner, name) {
  Reduce(function(a, b) call("$", a, as.name(b)), strsplit(name, "$", TRUE)[[1]], owner)
}
torch_callee <- function(name) str2lang(package$full_name(gsub("(^|[$])(repeat|__\\w+)$", "\\1`\\2`", name)))

# A record's first call, as a function and as a method, and in place.
record_forms <- function(name, call) {
  call <- if (rlang::is_call(call, c("unsigned", "in_order"))) call[[2]] else call
  if (identical(call[[1]], quote(`$`))) {
    return(list())
  }
  operands <- c(if (!startsWith(deparse1(call[[1]]), "torch$")) list(call[[1]][[2]]), as.list(call)[-1])
  forms <- lapply(paste0(name, c("", "_")), function(name) {
    self <- if (name %in% c("where", "polygamma", "polygamma_")) 2 else 1
    c(
      if (is.function(package$torch_members[[name]])) as.call(c(torch_callee(name), operands)),
      if (!is.null(package$tensor_members[[name]]) && !name %in% c("real", "imag")) {
        as.call(c(member_call(operands[[self]], name), operands[-self]))
      }
    )
  })
  do.call(c, forms)
}

# "torch$add" for a function, and "x$add" for a method of any tensor.
name_of <- function(call) {
  callee <- call[[1]]
  is_method <- rlang::is_call(callee, "$") && is_tensor(eval(callee[[2]], scope))
  if (is_method) paste0("x$", as.character(callee[[3]])) else gsub("`", "", deparse1(callee))
}

member_calls <- function(owner) {
  object <- eval(owner, scope)
  callees <- lapply(utils::.DollarNames(object, ""), member_call, owner = owner)
  is_method <- function(callee) {
    member <- refusable(eval(callee, scope))
    rlang::is_closure(member) && !is.object(member)
  }
  lapply(Filter(is_method, callees), function(callee) generic_call(callee, formals_behind(callee)))
}

operators <- unlist(lapply(c("Arith", "Compare", "Logic"), methods::getGroupMembers))
unary <- c("!", "-", unlist(lapply(c("Math", "Math2", "Summary"), methods::getGroupMembers)))
group_members <- c(operators, unary)

s3_calls <- function() {
  # Operators, groups and subscripts are written out.
  generics <- grep("^[a-z]", registered[, 1], value = TRUE)
  generics <- setdiff(generics, c("chooseOpsMethod", "matrixOps", "as.integer64", "r_to_py", "fit", "predict"))
  calls <- lapply(tables$instances, function(instance) {
    own <- registered[registered[, 1] %in% generics & registered[, 2] %in% class(eval(instance, scope)), , drop = FALSE]
    Map(own[, 1], own[, 3], f = function(generic, method) {
      generic_call(as.name(generic), formals(package[[method]])[-1], list(instance))
    })
  })
  c(
    do.call(c, calls),
    lapply(operators, function(name) call(name, quote(m), quote(m))),
    lapply(unary, function(name) call(name, quote(m))),
    if (requireNamespace("bit64", quietly = TRUE)) quote(bit64::as.integer64(m))
  )
}

generic_calls <- function() {
  functions <- names(Filter(is.function, as.list(package$torch_members)))
  callees <- c(
    # An alias is the same function as its original.
    lapply(grep("^distributions[$].*[$]", sort(functions), invert = TRUE, value = TRUE), torch_callee),
    lapply(setdiff(sort(getNamespaceExports(package)), c(tables$not_swept, "torch", "torchvision", "np")), as.name)
  )
  c(
    lapply(callees, function(callee) generic_call(callee, formals(eval(callee, scope)))),
    do.call(c, lapply(tables$owners, member_calls))
  )
}

plain_calls <- function() {
  entries <- Filter(function(entry) !entry$name %in% tables$not_plain, as.list(package$replacements, sorted = TRUE))
  calls <- lapply(entries, function(entry) {
    fun <- get0(entry$name, asNamespace(entry$package), inherits = FALSE)
    if (is.null(fun) || identical(entry$make, identity)) {
      return(NULL)
    }
    needed <- if (!is.primitive(fun)) Filter(rlang::is_missing, as.list(formals(fun)))
    counts <- if (is.primitive(fun)) 1:2 else max(1, length(needed[names(needed) != "..."]))
    callee <- call(":::", as.name(entry$package), as.name(entry$name))
    lapply(counts, function(count) as.call(c(callee, rep(alist(matrix(c(4, 1, 1, 3) / 7, 2)), count))))
  })
  c(tables$plain_written, unname(do.call(c, calls)))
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
  setdiff(names(formals), c(filled, "...", tables$passed_on[[name_of(call)]]))
}

# Before R 4.3, an operator between two classes that have methods reaches neither.
operands_beside <- function(first) {
  clashing <- c("factor", if (!is_tensor(first)) c("quadtorch_tensor", "quadruple"))
  Filter(function(value) getRversion() >= "4.3.0" || !inherits(eval(value), clashing), tables$bad_values)
}

variants_of <- function(call) {
  name <- name_of(call)
  method <- method_behind(call)
  # The first argument of a generic only reaches our code while it keeps its class.
  dispatches <- !is.null(method) || name %in% c(masking_base, group_members, "fit", "bit64::as.integer64")
  defaults <- unfilled(call, if (is.null(method)) formals_behind(call[[1]]) else formals(method))
  values <- if (name %in% operators) operands_beside(eval(call[[2]], scope)) else tables$bad_values
  places <- c(as.list(setdiff(seq_along(call)[-1], 2[dispatches])), as.list(defaults))
  c(
    if (dispatches && is_tensor(eval(call[[2]], scope))) with_each(2, call, tables$bad_tensors),
    if (startsWith(name, "x$")) with_each(1, call, with_each(2, call[[1]], tables$bad_tensors)),
    do.call(c, lapply(places, with_each, call, values))
  )
}

# Errors inside in_quad() are R's own, so only a crash or a hang counts.
plain_variants <- function(call) {
  fun <- eval(call[[1]])
  places <- c(as.list(seq_along(call)[-1]), if (!is.primitive(fun)) as.list(unfilled(call, formals(fun))))
  variants <- c(call, do.call(c, lapply(places, with_each, call, tables$bad_numbers)))
  lapply(variants, function(variant) bquote(try(format(in_quad(.(variant))), silent = TRUE)))
}

filled_in <- function(template) {
  lapply(tables$bad_values, function(bad) do.call(substitute, list(template, list(bad = bad))))
}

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
known <- c(tables$written, do.call(c, recorded))
known_names <- vapply(known, name_of, "")
cases <- unname(c(known, Filter(function(call) !name_of(call) %in% known_names, generic_calls()), s3_calls()))
chosen <- function(calls) calls[grepl(c(commandArgs(trailingOnly = TRUE), "")[1], vapply(calls, deparse1, ""))]
cases <- chosen(cases)
plain <- chosen(plain_calls())
calls <- unique(c(
  lapply(chosen(tables$written), function(code) call("must_work", code)),
  cases,
  do.call(c, lapply(cases, variants_of)),
  do.call(c, lapply(chosen(tables$templates), filled_in)),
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
