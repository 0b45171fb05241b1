# Reads what `make bench` wrote. results.csv has a row for each figure, and runs.csv one for each benchmark's run.
results <- read.csv("benchmarks/results.csv")
runs <- read.csv("benchmarks/runs.csv", colClasses = "character")

figure <- function(benchmark, work, unit = results$unit) {
  found <- results$benchmark == benchmark & results$work == work & results$who == "quadtorch" & results$unit %in% unit
  if (sum(found) != 1) {
    stop("The benchmark ", benchmark, " has ", sum(found), " figures for ", work, ".")
  }
  results$value[found]
}

machine <- function(benchmark) {
  run <- runs[match(benchmark, runs$benchmark), ]
  sprintf("%s (CPU level `%s`), with R %s and %s", run$machine, run$level, run$r, run$compiler)
}

# Two significant digits, or all of those before the point.
digits <- function(x, significant = 2) {
  places <- ifelse(x == 0 | is.na(x), 0, pmax(0, significant - 1 - floor(log10(abs(signif(x, significant))))))
  ifelse(is.na(x), "", prettyNum(sprintf("%.*f", places, x), big.mark = ",", preserve.width = "none"))
}
