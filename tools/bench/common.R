# What every benchmark can use: these measurements, record() from results.R, and race() from peers.R.
library(quadtorch, warn.conflicts = FALSE)
source("tools/bench/results.R")
source("tools/bench/peers.R")

# The seconds of each run, with no collection forced between them.
run_times <- function(work, runs = 1) {
  replicate(runs, {
    start <- Sys.time()
    work()
    as.numeric(Sys.time() - start, units = "secs")
  })
}

# Runs stop once they have taken 5 seconds, as a peer's do.
best_seconds <- function(work, runs = 7) {
  times <- numeric()
  while (length(times) < runs && sum(times) < 5) {
    gc()
    times <- c(times, run_times(work))
  }
  min(times)
}

# The best seconds of each work. They take turns, so that a drift in the machine's speed meets them all.
take_turns <- function(works, rounds, runs = 1) {
  times <- replicate(rounds, {
    gc()
    vapply(works, function(work) min(run_times(work, runs)), 1)
  })
  apply(times, 1, min)
}

# The time of one run, and the most memory that it uses beyond what is live before it.
time_and_peak <- function(work) {
  gc()
  before <- quadtorch:::native("memory_use")[[1]]
  seconds <- run_times(work)
  c(seconds = seconds, bytes = quadtorch:::native("memory_use")[[2]] - before)
}

peak_bytes <- function(work) time_and_peak(work)[["bytes"]]
