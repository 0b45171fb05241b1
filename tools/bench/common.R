library(quadtorch)

best_seconds <- function(work, runs = 7) {
  min(replicate(runs, {
    gc(full = FALSE)
    start <- Sys.time()
    work()
    as.numeric(Sys.time() - start, units = "secs")
  }))
}

# The most memory that the work uses, beyond what is live before it.
peak_bytes <- function(work) {
  gc()
  before <- quadtorch:::native("memory_use")[[1]]
  work()
  quadtorch:::native("memory_use")[[2]] - before
}
