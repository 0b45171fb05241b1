test_that("a file that is given to the wrong reader is named for what it is", {
  path <- withr::local_tempfile()
  tensors <- list(x = torch$ones(2))
  writers <- list(
    "is empty" = function() file.create(path),
    "is a text file" = function() writeLines("a,b", path),
    "Git LFS" = function() writeLines(c("version https://git-lfs.github.com/spec/v1", "size 12"), path),
    "read_npy" = function() write_npy(tensors$x, path),
    "read_npz" = function() write_npz(tensors, path),
    "read_safetensors" = function() write_safetensors(tensors, path)
  )
  for (cause in names(writers)) {
    writers[[cause]]()
    expect_refused(torch$load(path), "format", cause)
    expect_refused(torch$export$load(path), "format", cause)
    expect_error(torch$load(path, weights_only = TRUE), cause, class = "quadtorch_error")
    for (reader in setdiff(c("read_npy", "read_npz", "read_safetensors"), cause)) {
      expect_refused(do.call(reader, list(path)), "format", cause)
    }
  }
  torch$save(tensors, path)
  expect_refused(torch$export$load(path), "format", "an .rds file")
  writeBin(readBin(path, "raw", 40), path)
  expect_refused(torch$load(path), "format", "not a whole file")
  writeBin(as.raw(c(0x80, 2, 0x5d, 0x2e)), path)
  expect_refused(torch$export$load(path), "format", "does not say what a model computes")
})

test_that("a whole checkpoint is not taken for the tensors in it", {
  layer <- torch$nn$Linear(2, 2)
  checkpoint <- list(epoch = 3, model = layer$state_dict())
  expect_refused(layer$load_state_dict(checkpoint), "argument", "its item \"model\" is a named list")
  expect_refused(write_safetensors(checkpoint, withr::local_tempfile()), "argument", "its item \"model\"")
})
