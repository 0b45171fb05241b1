data <- torch$utils$data
withr::defer(torch$manual_seed(NULL))

test_that("shuffles and splits are PyTorch's", {
  expect_identical(describe_shuffles(iterate), readRDS("fixtures/pytorch-nn.rds")$orders)
})

test_that("a for loop sees each batch once, and loads it only when it is used", {
  for (dataset in list(data$TensorDataset(1:4), as.list(1:4))) {
    seen <- list()
    for (batch in batches(data$DataLoader(dataset, 2))) {
      seen <- c(seen, list(as.integer(batch[[1]])))
    }
    expect_identical(seen, list(1:2, 3:4))
  }
  expect_identical(lapply(batches(data$DataLoader(torch$tensor(1:4), 2)), as.integer), list(1:2, 3:4))
  asked <- integer()
  dataset <- data$Dataset(5, function(i) {
    asked <<- c(asked, i)
    list(x = c(i, 0.1), name = letters[i + 1])
  })
  all <- batches(data$DataLoader(dataset, 2))
  expect_identical(list(length(all), asked), list(3L, integer()))
  expect_same(all[[2]]$x, torch$tensor(cbind(2:3, 0.1)))
  expect_identical(list(all[[2]][[2]], asked), list(c("c", "d"), 2:3))
  expect_refused(all[[2]][[0]], "argument", "from 1 to 2")
})

test_that("rTorch's helpers work on datasets and loaders", {
  dataset <- data$TensorDataset(torch$arange(5), 11:15)
  loader <- data$DataLoader(dataset, 2, collate_fn = length)
  expect_identical(
    c(py_len(dataset), py_len(loader), length(data$DataLoader(dataset, 2, drop_last = TRUE))),
    c(5L, 3L, 2L)
  )
  expect_identical(
    c(py_get_item(dataset, 0)[[2]]$item(), dataset[[1]][[2]]$item(), dataset[[-1]][[2]]$item()),
    c(11L, 11L, 15L)
  )
  expect_identical(iterate(loader), c(2L, 2L, 1L))
  expect_identical(replicate(5, iter_next(loader, 0L)), c(2L, 2L, 1L, 0L, 2L))
  expect_refused(py_get_item(dataset, 5), "index", "5 items, which count from 0")
  expect_refused(data$TensorDataset(1:2, 1:3), "shape", "2, 3")
  expect_refused(data$random_split(dataset, c(2, 2)), "argument", "add up")
})

test_that("the helpers take what was a sequence in Python, and a dataset has no item 0 in brackets", {
  model <- torch$nn$Sequential(torch$nn$Linear(2, 3), torch$nn$Tanh())
  expect_identical(iterate(model$parameters()), model$parameters())
  expect_identical(iterate(model$named_parameters(), length), c("0.weight" = 6L, "0.bias" = 3L))
  expect_identical(unname(iterate(model, format))[2], "Tanh()")
  expect_identical(iterate(torch$arange(3L), function(x) x$item()), 0:2)
  expect_identical(iterate(list()), list())
  expect_identical(list(py_len(model$parameters()), py_get_item(model$parameters(), 1)), list(2L, model[[1]]$bias))
  expect_refused(iter_next(model$parameters()), "argument", "iterate\\(x\\)")
  for (index in list(0, 0:2)) {
    expect_refused(data$TensorDataset(1:3)[index], "index", "dataset\\[\\[1\\]\\]")
  }
})

test_that("Python sees datasets and loaders as sequences", {
  skip_without_numpy()
  python <- reticulate::import_builtins()
  dataset <- data$TensorDataset(torch$arange(5), 11:15)
  loader <- data$DataLoader(dataset, 2)
  expect_identical(c(python$len(dataset), python$len(loader), python$len(batches(loader)[[1]])), c(5L, 3L, 2L))
  labels <- reticulate::py_eval("lambda items: [item[1].tolist() for item in items] + [items[-1][1].tolist()]")
  expect_equal(unlist(labels(dataset)), c(11:15, 15))
  expect_equal(labels(loader), list(11:12, 13:14, 15, 15))
})

write_idx <- function(path, sizes, bytes, open = file) {
  connection <- open(path, "wb")
  on.exit(close(connection))
  writeBin(as.integer(c(2048 + length(sizes), sizes)), connection, endian = "big")
  writeBin(as.raw(bytes), connection)
}

test_that("the MNIST readers take plain and gzipped files, and name what is wrong with others", {
  root <- withr::local_tempdir()
  expect_refused(torchvision$datasets$MNIST(root), "file", "download = TRUE")
  for (part in c("train", "t10k")) {
    write_idx(file.path(root, paste0(part, "-images-idx3-ubyte.gz")), c(3, 2, 2), 0:11 * 17, gzfile)
    write_idx(file.path(root, paste0(part, "-labels-idx1-ubyte")), 3, c(7, 0, 9))
  }
  transforms <- torchvision$transforms
  steps <- list(transforms$ToTensor(), transforms$Normalize(0.2, 0.5))
  for (transform in list(transforms$Compose(steps), transforms$Compose(c(steps, identity)))) {
    batch <- iter_next(data$DataLoader(torchvision$datasets$FashionMNIST(root, FALSE, transform), 3))
    expect_lt(relative_error(batch[[1]], torch$tensor((0:11 / 15 - 0.2) / 0.5)$view(3, 1, 2, 2)), 1e-6)
    expect_same(batch[[2]], torch$tensor(c(7L, 0L, 9L)))
  }
  digits <- dataset_mnist_digits(2, 1, root = root)
  expect_equal(digits[c(1, 4)], list(train_x = matrix(0:7 / 15, 2, byrow = TRUE), test_y = t(1 * (0:9 == 7))))
  write_idx(file.path(root, "train-labels-idx1-ubyte"), 3, 1:2)
  expect_refused(torchvision$datasets$MNIST(root), "format", "train-labels.*shape \\[3\\]")
  writeLines("<html>", file.path(root, "train-labels-idx1-ubyte"))
  expect_refused(torchvision$datasets$MNIST(root), "format", "not an IDX file of labels")
})

test_that("a download is kept only if it has its checksum", {
  mirror <- withr::local_tempdir()
  root <- withr::local_tempdir()
  source <- file.path(mirror, "train-images-idx3-ubyte.gz")
  writeBin(charToRaw("abc"), source)
  withr::local_options(quadtorch.mirror = paste0("file://", mirror))
  expect_refused(torchvision$datasets$MNIST(root, download = TRUE), "format", "checksum")
  expect_identical(list.files(root, recursive = TRUE, all.files = TRUE), character())
  download_checked(paste0("file://", source), file.path(root, "kept"), "900150983cd24fb0d6963f7d28e17f72")
  expect_identical(readBin(file.path(root, "kept"), "raw", 9), charToRaw("abc"))
})

test_that("make_grid() lays images out in rows, with padding", {
  grid <- torchvision$utils$make_grid(torch$arange(1, 4)$view(3, 1, 1, 1), nrow = 2, padding = 1, pad_value = 9)
  expect_identical(dim(grid), c(3L, 5L, 5L))
  expect_same(grid[3, 2:4, 2:4], rbind(c(1, 9, 2), 9, c(3, 9, 9)))
})

test_that("a part of a split may be empty, as in PyTorch", {
  dataset <- data$TensorDataset(1:3)
  expect_identical(lengths(data$random_split(dataset, c(3, 0))), c(3L, 0L))
  expect_identical(length(dataset[c(FALSE, FALSE, FALSE)]), 0L)
})
