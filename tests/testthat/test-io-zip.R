test_that("a zip file's directory is read as R's own unzip() reads it", {
  checkpoints <- utils::unzip(test_path("fixtures", "pytorch-checkpoints.zip"), exdir = withr::local_tempdir())
  archives <- c(checkpoints[basename(checkpoints) %in% c("zip64.pt", "deflated.pt")], pt2_path("mlp"))
  expect_length(archives, 3)
  for (archive in archives) {
    listed <- utils::unzip(archive, list = TRUE)
    sizes <- vapply(zip_entries(archive), `[[`, 1, "uncompressed_size")
    expect_identical(sizes, stats::setNames(listed$Length, listed$Name))
  }
})

test_that("PyTorch's archives open whatever bytes name their folder", {
  renamed <- function(archive, name) {
    bytes <- readBin(archive, "raw", file.size(archive))
    folder <- sub("/.*", "/", utils::unzip(archive, list = TRUE)$Name[1])
    for (start in grepRaw(folder, bytes, fixed = TRUE, all = TRUE)) {
      bytes[start - 1 + seq_along(name)] <- as.raw(name)
    }
    path <- withr::local_tempfile(.local_envir = parent.frame())
    writeBin(bytes, path)
    path
  }
  checkpoint <- utils::unzip(test_path("fixtures", "pytorch-checkpoints.zip"), exdir = withr::local_tempdir())
  checkpoint <- checkpoint[basename(checkpoint) == "deflated.pt"]
  numbers <- function(state) lapply(state, as.array)
  # An e with an acute accent, in UTF-8 and in Latin-1.
  for (name in list(c(0xc3, 0xa9), 0xe9)) {
    expect_identical(numbers(torch$load(renamed(checkpoint, name))), numbers(torch$load(checkpoint)))
    expect_identical(
      numbers(torch$export$load(renamed(pt2_path("mlp"), name))$state_dict),
      numbers(torch$export$load(pt2_path("mlp"))$state_dict)
    )
  }
})

test_that("sizes and offsets past 4 GB come from the zip64 field", {
  bytes <- function(x, count) as.raw(x %/% 256^(seq_len(count) - 1) %% 256)
  extra <- c(bytes(0x5455, 2), bytes(1, 2), raw(1), bytes(1, 2), bytes(16, 2), bytes(5e9, 8), bytes(2^40 + 1, 8))
  expect_identical(with_zip64(c(2^32 - 1, 7, 2^32 - 1), extra), c(5e9, 7, 2^40 + 1))
})

test_that("a comment may follow the directory, and no damage to it crashes R", {
  path <- withr::local_tempfile()
  write_npz(list(a = 1:3, b = 4), path)
  whole <- readBin(path, "raw", 1e4)
  writeBin(c(utils::head(whole, -2), as.raw(c(5, 0)), charToRaw("hello")), path)
  expect_named(read_npz(path), c("a", "b"))

  start <- grepRaw("PK\1\2", whole, fixed = TRUE)
  outcomes <- vapply(start:length(whole), FUN.VALUE = "", function(place) {
    writeBin(replace(whole, place, as.raw(0xff)), path)
    tryCatch(toString(read_npz(path)[[1]]$tolist()), quadtorch_error_format = function(condition) "refused")
  })
  expect_setequal(outcomes, c("1, 2, 3", "refused"))
  writeBin(utils::head(whole, -1), path)
  expect_refused(read_npz(path), "format", "cut short")
})
