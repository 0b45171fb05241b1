# Ordinary dtypes beside PyTorch. Rounds alternate, so that both meet the same load.
# TASKS is a pattern that picks tasks.
source("tools/bench/dense-script.R")
pattern <- Sys.getenv("TASKS", ".")
peer <- Sys.getenv("PEER")

in_peer <- function(code) {
  file <- tempfile()
  script <- sprintf(
    "torch <- reticulate::import('torch'); source('tools/bench/dense-script.R'); saveRDS(%s, %s)",
    code,
    deparse(file)
  )
  settings <- c(
    paste0(c("R_LIBS", "R_LIBS_SITE", "R_LIBS_USER"), "="),
    paste0("LD_LIBRARY_PATH=", shQuote(file.path(peer, "lib"))),
    paste0("RETICULATE_PYTHON=", shQuote(python))
  )
  system2(file.path(peer, "bin", "Rscript"), c("-e", shQuote(script)), env = settings)
  readRDS(file)
}

rounds <- replicate(as.integer(Sys.getenv("ROUNDS", "2")), simplify = FALSE, {
  cbind(
    ours = time_tasks(pattern),
    pytorch = if (nzchar(peer)) in_peer("time_tasks(Sys.getenv('TASKS', '.'))") else NA
  )
})
best <- do.call(pmin, rounds)
ratios <- best[, "pytorch"] / best[, "ours"]
cat(
  sprintf(
    "%-30s %9.3f ms   PyTorch %9.3f ms   we are %5.2fx as fast\n",
    rownames(best),
    1000 * best[, 1],
    1000 * best[, 2],
    ratios
  ),
  sep = ""
)
averaged <- grep("bfloat16|2000 of", names(listed_tasks), invert = TRUE, value = TRUE)
cat(sprintf(
  "geometric mean of the first rows, but for bfloat16 and single calls: %.2fx\n",
  exp(mean(log(ratios[averaged])))
))
cat(sprintf("geometric mean of the layers and training steps: %.2fx\n", exp(mean(log(ratios[names(network_tasks)])))))

# NumPy's own wheels carry OpenBLAS.
numpy <- Sys.getenv("OPENBLAS_PYTHON")
for (dtype in c("float32", "float64")[nzchar(numpy) && pattern == "."]) {
  code <- paste(
    sprintf("import numpy, timeit; a = numpy.random.rand(1024, 1024).astype('%s'); b = a.copy()", dtype),
    "print(min(timeit.repeat(lambda: a @ b, number=1, repeat=40)))",
    sep = "; "
  )
  work <- product(1024, 1024, 1024, dtype)()
  times <- replicate(4, {
    theirs <- system2(numpy, c("-c", shQuote(code)), stdout = TRUE, env = "OPENBLAS_NUM_THREADS=2")
    c(as.numeric(theirs), min(run_times(work, 40)))
  })
  report_peer(paste("OpenBLAS, mm", dtype), min(times[1, ]), min(times[2, ]))
}
