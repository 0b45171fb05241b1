# Ordinary dtypes beside PyTorch and OpenBLAS. Rounds alternate, so that both sides meet the same load.
source("tools/bench/dense-tasks.R")
pattern <- Sys.getenv("TASKS")
timing <- call("time_tasks", pattern, torch$get_num_threads())
has_pytorch <- nzchar(peer_folder) && has_peer("PyTorch")
has_openblas <- has_peer("OpenBLAS")

# The peer's own R runs the same tasks, through reticulate.
in_pytorch <- function(code) {
  files <- c(script = tempfile(), answer = tempfile())
  script <- bquote({
    torch <- reticulate::import("torch")
    source("tools/bench/dense-tasks.R")
    saveRDS(.(code), .(files[["answer"]]))
  })
  writeLines(deparse(script), files[["script"]])
  settings <- c(
    paste0(c("R_LIBS", "R_LIBS_SITE", "R_LIBS_USER"), "="),
    paste0("LD_LIBRARY_PATH=", shQuote(file.path(peer_folder, "lib"))),
    paste0("RETICULATE_PYTHON=", shQuote(python))
  )
  stopifnot(system2(file.path(peer_folder, "bin", "Rscript"), shQuote(files[["script"]]), env = settings) == 0)
  readRDS(files[["answer"]])
}

rounds <- lapply(seq_len(as.integer(Sys.getenv("ROUNDS", "2"))), function(round) {
  message("Round ", round)
  cbind(quadtorch = eval(timing), PyTorch = if (has_pytorch) in_pytorch(timing))
})
best <- do.call(pmin, rounds)
for (group in names(Filter(function(tasks) any(names(tasks) %in% rownames(best)), task_groups))) {
  start_group(group)
  for (work in intersect(names(task_groups[[group]]), rownames(best))) {
    record(work, best[work, ], who = colnames(best))
  }
}

# MKL, which PyTorch uses, is slow on some of AMD's CPUs.
if (has_openblas && !nzchar(pattern)) {
  start_group("Large products")
  for (dtype in c("float32", "float64")) {
    work <- product(1024, 1024, 1024, dtype)()
    times <- replicate(4, c(min(run_times(work, 40)), ask_peer("OpenBLAS", c(1024, dtype))))
    record(paste("mm", dtype, 1024), apply(times, 1, min), who = c("quadtorch", "OpenBLAS"))
  }
}
