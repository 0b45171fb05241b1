# Loading a 1 GB npy file from the page cache, beside NumPy.
path <- write_npy(torch$ones(1.25e8, dtype = torch$float64), tempfile(fileext = ".npy"))
load <- function() read_npy(path)
ours <- best_seconds(load, 3)
cat(sprintf(
  "%-52s %8.4f s   peak memory %.2fx the file\n",
  "read_npy(), 1 GB",
  ours,
  peak_bytes(load) / file.size(path)
))
if (has_module("numpy")) {
  timing <- "import sys, timeit, numpy; print(min(timeit.repeat(lambda: numpy.load(sys.argv[1]), number=1, repeat=3)))"
  report_peer("NumPy", as.numeric(system2(python, c("-c", shQuote(timing), path), stdout = TRUE)), ours)
}
unlink(path)

# Loading what torch.save() wrote, beside PyTorch, which does not verify the checksums.
if (has_module("torch")) {
  values <- c(
    "1 GB in 100 tensors" = "{str(i): torch.ones(2500000) for i in range(100)}",
    "10,000 small tensors" = "{str(i): torch.ones(10) for i in range(10000)}",
    "a list of a million numbers" = "[i / 7 for i in range(1000000)]"
  )
  for (name in names(values)) {
    path <- tempfile(fileext = ".pt")
    timing <- paste0(
      "import sys, timeit, torch; torch.save(",
      values[[name]],
      ", sys.argv[1]); ",
      "print(min(timeit.repeat(lambda: torch.load(sys.argv[1]), number=1, repeat=3)))"
    )
    theirs <- as.numeric(system2(python, c("-c", shQuote(timing), path), stdout = TRUE))
    load <- function() torch$load(path)
    ours <- best_seconds(load, 3)
    memory <- if (file.size(path) > 1e8) sprintf("   peak memory %.2fx the file", peak_bytes(load) / file.size(path))
    cat(sprintf("%-52s %8.4f s", paste("torch$load(),", name), ours), memory, "\n", sep = "")
    report_peer("PyTorch", theirs, ours)
    unlink(path)
  }
}
