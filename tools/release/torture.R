# Runs the workloads with a collection at each allocation, which frees whatever the bridge forgot to protect.
source("tools/release/workloads.R")
invisible(compiler::enableJIT(0))
# Those that are mostly R code would take long at every allocation.
steps <- c(conditions = 3, in_quad = 5, complex = 10, tracing = 30, training = 30, linear_algebra = 3)
steps <- c(steps, eigenvalues = 3, fourier = 3, sequences = 100)

same <- vapply(names(workloads), FUN.VALUE = NA, function(name) {
  expected <- workloads[[name]]()
  gctorture2(if (name %in% names(steps)) steps[[name]] else 1)
  actual <- workloads[[name]]()
  gctorture(FALSE)
  identical(actual, expected)
})
print(same)
quit(status = as.integer(!all(same)))
