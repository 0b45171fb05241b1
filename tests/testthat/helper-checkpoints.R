# One of the files that tools/fixtures/record-checkpoints.py had PyTorch write.
checkpoint_path <- function(name) {
  archive <- testthat::test_path("fixtures", "pytorch-checkpoints.zip")
  utils::unzip(archive, paste0(name, ".pt"), exdir = file.path(tempdir(), "checkpoints"))
}

load_recorded <- function(name, ...) torch$load(checkpoint_path(name), ...)
