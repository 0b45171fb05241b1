# Usage: LD_PRELOAD=faults.so Rscript tools/release/faults.R faults.so
# Injects failed allocations, interrupts and a full disk. R must stay usable, and an old file must stay whole.
source("tools/release/workloads.R")
injector <- dyn.load(commandArgs(trailingOnly = TRUE))
countdown <- function(count, interrupt = FALSE) .C(injector$exchange_countdown, as.integer(count), interrupt)[[1]]
limit_files <- function(bytes) .C(injector$limit_files, as.double(bytes))

problems <- character()
expect <- function(holds, ...) if (!isTRUE(holds)) problems <<- c(problems, paste(...))

# The value of the work, or the condition that ended it. The sleep delivers an interrupt that came too late.
outcome_of <- function(work, at, interrupt) {
  tryCatch(interrupt = identity, error = identity, {
    countdown(at, interrupt)
    value <- tryCatch(work(), finally = countdown(0))
    Sys.sleep(0)
    value
  })
}

# Places among the work's allocations: all of them, or an even spread.
places_in <- function(work, most) {
  countdown(1e9)
  work()
  total <- 1e9 - countdown(0)
  unique(round(seq(1, total, length.out = min(total, most))))
}

is_allowed <- function(outcome, interrupt) inherits(outcome, if (interrupt) "interrupt" else "quadtorch_error_memory")
words_of <- function(outcome) if (inherits(outcome, "error")) conditionMessage(outcome) else "a wrong value"

injected <- c(allocations = 0, interrupts = 0, disks = 0)
for (name in names(workloads)) {
  work <- workloads[[name]]
  expected <- work()
  for (interrupt in c(FALSE, TRUE)) {
    for (at in places_in(work, if (interrupt) 100 else 600)) {
      outcome <- outcome_of(work, at, interrupt)
      injected[1 + interrupt] <- injected[1 + interrupt] + is_allowed(outcome, interrupt)
      expect(is_allowed(outcome, interrupt) || identical(outcome, expected), name, "gave:", words_of(outcome))
      expect(torch$set_grad_enabled(TRUE)$previous, name, "left recording off")
    }
    expect(identical(work(), expected), name, "left R changed")
  }
}

folder <- tempfile()
dir.create(folder)
path <- file.path(folder, "kept")
tensors <- list(a = hilbert(40), b = torch$arange(3000))
writers <- list(
  npy = function() write_npy(tensors$a, path, float128 = "exact"),
  npz = function() write_npz(tensors, path),
  safetensors = function() write_safetensors(tensors, path),
  save = function() torch$save(tensors, path)
)
readers <- list(
  npy = function(file) list(a = read_npy(file)),
  npz = read_npz,
  safetensors = read_safetensors,
  save = torch$load
)
old <- charToRaw("the old file")

# A write that fails keeps the old file, and one that is interrupted keeps it or has finished.
check_write <- function(name, fault, write) {
  writeBin(old, path)
  outcome <- write()
  is_old <- identical(readBin(path, "raw", 100), old)
  is_new <- !is_old && isTRUE(try(torch$equal(readers[[name]](path)$a, tensors$a), silent = TRUE))
  whole <- if (inherits(outcome, "interrupt")) {
    is_old || is_new
  } else if (inherits(outcome, "error")) {
    is_old
  } else {
    is_new
  }
  expect(whole, name, "lost its file to", fault)
  expect(!inherits(outcome, "error") || inherits(outcome, "quadtorch_error"), name, fault, words_of(outcome))
  expect(identical(list.files(folder, all.files = TRUE, no.. = TRUE), "kept"), name, "left a file after", fault)
  injected[fault] <<- injected[fault] + inherits(outcome, "condition")
}

for (name in names(writers)) {
  for (at in places_in(writers[[name]], 100)) {
    check_write(name, "allocations", function() outcome_of(writers[[name]], at, FALSE))
    check_write(name, "interrupts", function() outcome_of(writers[[name]], at, TRUE))
  }
  writers[[name]]()
  size <- file.size(path)
  for (room in c(round(seq(0, size - 1, length.out = 40)), size - 2:30)) {
    check_write(name, "disks", function() {
      limit_files(room)
      on.exit(limit_files(-1))
      outcome_of(writers[[name]], 0, FALSE)
    })
  }
}

print(injected)
writeLines(unique(problems))
quit(status = as.integer(length(problems) > 0 || any(injected == 0)))
