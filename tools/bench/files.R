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
