# Runs the workloads with a collection at each allocation, which frees whatever the bridge forgot to protect.
source("tools/release/workloads.R")
invisible(compiler::enableJIT(0))
# Those that are mostly R code would take hours at every allocation.
steps <- c(conditions = 10, tracing = 100, training = 100, linear_algebra = 10, callbacks = 5)

same <- vapply(names(workloads), FUN.VALUE = NA, function(name) {
  expected <- workloads[[name]]()
  gctorture2(if (name %in% names(steps)) steps[[name]] else 1)
  actual <- workloads[[name]]()
  gctorture(FALSE)
  identical(actual, expected)
})
print(same)
quit(status = as.integer(!all(same)))
