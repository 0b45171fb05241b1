# A quad solve on two local workers of one thread each, beside the local solve on two threads.

# The process's resident megabytes, now and at their peak since the last call, and its CPU seconds. Only Linux tells.
process_usage <- function() {
  sizes <- c(NA, NA)
  if (file.exists("/proc/self/clear_refs")) {
    lines <- readLines("/proc/self/status")
    sizes <- as.numeric(gsub("\\D", "", c(grep("^VmRSS", lines, value = TRUE), grep("^VmHWM", lines, value = TRUE))))
    writeLines("5", "/proc/self/clear_refs")
  }
  c(now = sizes[1] * 1024e-6, peak = sizes[2] * 1024e-6, cpu = sum(proc.time()[1:2]))
}

# The number of requests that the work makes, and the bytes that they and their replies hold.
count_traffic <- function(work) {
  traffic <- list2env(list(bytes = 0, requests = 0))
  count <- bquote({
    size <- function(x) length(serialize(x, NULL, xdr = FALSE))
    assign("bytes", .(traffic)$bytes + team$size * size(request) + size(returnValue()), .(traffic))
    assign("requests", .(traffic)$requests + 1, .(traffic))
  })
  suppressMessages(trace("broadcast", exit = count, print = FALSE, where = asNamespace("quadtorch")))
  on.exit(suppressMessages(untrace("broadcast", where = asNamespace("quadtorch"))))
  work()
  traffic
}

cluster_benchmark <- function(n = 3072, rounds = 3) {
  threads <- torch$get_num_threads()
  torch$set_num_threads(2)
  cluster <- mirai::make_cluster(2)
  on.exit({
    mirai::stop_cluster(cluster)
    torch$set_num_threads(threads)
  })
  on_workers <- function(task) do.call(rbind, quadtorch:::ask(quadtorch:::team_for(cluster), task))
  on_workers(function() torch$set_num_threads(1))
  usage <- function() rbind(process_usage(), on_workers(process_usage))
  random_block <- function(rows, columns) {
    torch$manual_seed(columns[1])
    torch$randn(length(rows), length(columns), dtype = torch$float128)
  }
  idle <- usage()
  a <- distribute(random_block, cluster, c(n, n))
  y <- random_block(1:n, n + 1)
  work <- function() solve(a, y)
  before <- usage()
  spread <- best_seconds(work, 1)
  after <- usage()

  whole <- quad(a)
  local <- best_seconds(function() solve(whole, y), 1)
  # They take turns, so that a drift in the machine's speed meets both.
  for (round in seq_len(rounds - 1)) {
    spread <- min(spread, best_seconds(work, 1))
    local <- min(local, best_seconds(function() solve(whole, y), 1))
  }
  cpu <- after[, "cpu"] - before[, "cpu"]
  peak <- after[, "peak"] - idle[, "now"]
  traffic <- count_traffic(work)
  record("n", n, "rows")
  record("block", a$layout$block, "columns")
  record(c("solve on two workers", "local solve on two threads"), c(spread, local))
  record("two workers against the local solve", spread / local, "times")
  record(c("CPU time of the workers", "CPU time of the caller"), c(sum(cpu[-1]), cpu[1]))
  if (!anyNA(peak)) {
    record(c("peak of a worker", "peak of the caller"), c(max(peak[-1]), peak[1]), "MB")
  }
  record("traffic", traffic$bytes / 1e6, "MB")
  record("requests", traffic$requests, "requests")
}

if (requireNamespace("mirai", quietly = TRUE)) {
  cluster_benchmark()
} else {
  message("Leaving out the cluster: mirai is not installed.")
}
