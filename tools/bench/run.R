# Usage: Rscript tools/bench/run.R [NAME ...]
benchmarks <- c("matrices", "elements", "fourier", "quadruple", "special", "dense", "memory", "scaling", "files")
benchmarks <- c(benchmarks, "training", "pruning", "cluster")
chosen <- commandArgs(trailingOnly = TRUE)
if (!all(chosen %in% benchmarks)) {
  stop("The benchmarks are ", toString(benchmarks), ".", call. = FALSE)
}

run_here <- function(name) {
  finished <- FALSE
  on.exit(save_results(name, finished))
  recording$group <- name
  set.seed(1)
  source(file.path("tools/bench", paste0(name, ".R")))
  finished <- TRUE
  print_means()
}

# Each has a process of its own, so that none meets another's settings, garbage or failure.
run_apart <- function(name) {
  cat("\n==", name, "\n")
  seconds <- system.time(status <- system2(file.path(R.home("bin"), "Rscript"), c("tools/bench/run.R", name)))
  cat(sprintf("== %s took %.0f s\n", name, seconds[["elapsed"]]))
  status
}

if (length(chosen) == 1) {
  source("tools/bench/common.R")
  run_here(chosen)
} else {
  failed <- Filter(function(name) run_apart(name) != 0, if (length(chosen) > 0) chosen else benchmarks)
  if (length(failed) > 0) {
    stop("These failed: ", toString(failed), ".", call. = FALSE)
  }
}
