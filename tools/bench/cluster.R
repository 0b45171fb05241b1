# A quad solve on two local workers of one thread each, beside the local solve on two threads.
cluster_benchmark <- function(n = 3072, rounds = 2) {
  threads <- torch$get_num_threads()
  torch$set_num_threads(2)
  cluster <- mirai::make_cluster(2)
  on.exit({
    mirai::stop_cluster(cluster)
    torch$set_num_threads(threads)
  })
  on_workers <- function(task) do.call(rbind, quadtorch:::ask(quadtorch:::team_for(cluster), task))
  on_workers(function() torch$set_num_threads(1))
  on_workers(function() torch$manual_seed(Sys.getpid()))
  a <- distribute(
    function(rows, columns) torch$randn(length(rows), length(columns), dtype = torch$float128),
    cluster,
    c(n, n)
  )
  y <- torch$randn(n, dtype = torch$float128)
  work <- function() solve(a, y)

  # The peak counts from one call of this to the next.
  usage <- function() c(peak = native("memory_use")[[2]], cpu = sum(proc.time()[1:2]))
  on_workers(function() collect_garbage(full = TRUE))
  before <- on_workers(usage)
  own_cpu <- sum(proc.time()[1:2])
  spread <- system.time(own_peak <- peak_bytes(work))[["elapsed"]]
  own_cpu <- sum(proc.time()[1:2]) - own_cpu
  after <- on_workers(usage)

  whole <- quad(a)
  local <- best_seconds(function() solve(whole, y), 1)
  for (round in seq_len(rounds - 1)) {
    spread <- min(spread, best_seconds(work, 1))
    local <- min(local, best_seconds(function() solve(whole, y), 1))
  }
  cat(sprintf("%-52s %8.4f s\n", paste0("float128 solve on two workers, n = ", n), spread))
  cat(sprintf("    %-48s %8.4f s   the workers take %.2fx as long\n", "local, on two threads", local, spread / local))
  cat(sprintf("    CPU time: workers %.1f s, caller %.1f s\n", sum(after[, "cpu"] - before[, "cpu"]), own_cpu))
  cat(sprintf("    A panel has %.1f MB, and a worker's share of the matrix %.1f MB.\n", 16e-6 * n * 256, 8e-6 * n^2))
  cat(sprintf(
    "    Peak of tensors: each worker %.0f MB, the caller %.0f MB\n",
    max(after[, "peak"]) / 1e6,
    own_peak / 1e6
  ))

  # What the requests and replies of one more solve hold, which is what a network would carry.
  traffic <- new.env()
  traffic$bytes <- traffic$requests <- 0
  count <- bquote({
    size <- function(x) length(serialize(x, NULL, xdr = FALSE))
    assign("bytes", .(traffic)$bytes + team$size * size(request) + size(returnValue()), .(traffic))
    assign("requests", .(traffic)$requests + 1, .(traffic))
  })
  suppressMessages(trace("broadcast", exit = count, print = FALSE, where = asNamespace("quadtorch")))
  work()
  suppressMessages(untrace("broadcast", where = asNamespace("quadtorch")))
  cat(sprintf("    %d requests and their replies hold %.0f MB\n", traffic$requests, traffic$bytes / 1e6))
}
if (requireNamespace("mirai", quietly = TRUE)) {
  cluster_benchmark()
} else {
  cat("Leaving out the cluster: mirai is missing.\n")
}
