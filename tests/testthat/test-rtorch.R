test_that("make_copy() shares no memory with the original", {
  original <- list(x = torch$zeros(2), inner = list(torch$ones(1), NULL), number = 3)
  copy <- make_copy(original)
  copy$x$fill_(5)
  copy$inner[[1]]$fill_(5)
  expect_same(torch$cat(list(original$x, original$inner[[1]])), c(0, 0, 1))
  expect_identical(lengths(copy), lengths(original))
})

test_that("rTorch's helpers give what its scripts expect", {
  expect_identical(shape(2, NULL), list(2L, NULL))
  expect_refused(shape(2.5), "argument", "whole number")
  expect_identical(torch_size(torch$zeros(shape(2, 3))), c(2L, 3L))
  expect_identical(c(is_tensor(torch$ones(1)), is_tensor(1)), c(TRUE, FALSE))
  expect_true(startsWith(pytorch$version, torch$`__version__`))
})

test_that("Python sees a size of any length as a sequence", {
  skip_without_numpy()
  builtins <- reticulate::import_builtins()
  expect_identical(builtins$list(torch$ones(4)$size()), 4L)
  expect_identical(builtins$list(torch$ones(4, 2)$size()), c(4L, 2L))
  expect_identical(builtins$len(torch$tensor(1)$size()), 0L)
})
