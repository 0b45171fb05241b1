library(quadtorch)

best_seconds <- function(work, runs = 7) {
  min(replicate(runs, {
    gc()
    start <- Sys.time()
    work()
    as.numeric(Sys.time() - start, units = "secs")
  }))
}

# With no collection forced between the runs.
run_times <- function(work, runs) {
  replicate(runs, {
    start <- Sys.time()
    work()
    as.numeric(Sys.time() - start, units = "secs")
  })
}

# The most memory that the work uses, beyond what is live before it.
peak_bytes <- function(work) {
  gc()
  before <- quadtorch:::native("memory_use")[[1]]
  work()
  quadtorch:::native("memory_use")[[2]] - before
}

python <- if (nzchar(Sys.getenv("PEER"))) file.path(Sys.getenv("PEER"), "bin", "python") else Sys.which("python3")
has_module <- function(name) {
  nzchar(python) && system2(python, c("-c", shQuote(paste("import", name))), stderr = FALSE) == 0
}

report_peer <- function(name, theirs, ours) {
  cat(sprintf("    %-48s %8.4f s   we are %.1fx as fast\n", name, theirs, theirs / ours))
}
