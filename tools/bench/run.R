# Usage: Rscript tools/bench/run.R [NAME]
source("tools/bench/common.R")
benchmarks <- c("dense", "elements", "products", "factorizations", "memory", "scaling", "files", "training", "pruning")
benchmarks <- c(benchmarks, "steps", "quadruple", "quadruple-matrices", "special", "fourier", "models", "cluster")
chosen <- commandArgs(trailingOnly = TRUE)
cat("quadtorch on", torch$get_num_threads(), "threads, at the CPU level", quadtorch:::native("cpu_level"), "\n")
source("tools/bench/fashion.R")
if (length(chosen) == 0 && !dir.exists(fashion_root)) {
  cat("Leaving out training and pruning: set FASHION_MNIST to the folder of that dataset.\n")
  benchmarks <- setdiff(benchmarks, c("training", "pruning"))
}
for (name in if (length(chosen) > 0) match.arg(chosen, benchmarks) else benchmarks) {
  cat("\n")
  source(file.path("tools/bench", paste0(name, ".R")))
}
