# Loading files from the page cache.
start_group("Loading files")
record_peak <- function(work, load, path) {
  record(work, peak_bytes(load) / file.size(path), "peak memory, as a multiple of the file's size")
}

path <- write_npy(torch$ones(1.25e8, dtype = torch$float64), tempfile(fileext = ".npy"))
load <- function() read_npy(path)
race("`read_npy()`, 1 GB", best_seconds(load, 3), "NumPy", path)
record_peak("`read_npy()`, 1 GB", load, path)
unlink(path)

# PyTorch writes each of these files, and does not verify the checksums when it reads one.
values <- c(
  "`torch$load()`, 1 GB in 100 tensors" = "{str(i): torch.ones(2500000) for i in range(100)}",
  "`torch$load()`, 10,000 small tensors" = "{str(i): torch.ones(10) for i in range(10000)}",
  "`torch$load()`, a list of a million numbers" = "[i / 7 for i in range(1000000)]"
)
for (work in names(values)[has_peer("PyTorch")]) {
  path <- tempfile(fileext = ".pt")
  theirs <- ask_peer("PyTorch", c(values[[work]], path))
  load <- function() torch$load(path)
  record(work, c(best_seconds(load, 3), theirs), who = c("quadtorch", "PyTorch"))
  if (file.size(path) > 1e8) {
    record_peak(work, load, path)
  }
  unlink(path)
}
