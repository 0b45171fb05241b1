cube <- array(as.numeric(1:60), 3:5)
grid <- matrix(as.numeric(1:12), 3)

test_that("R's subscripts read and write what they do in an array", {
  subscripts <- alist(
    x[2, 3, 4],
    x[2, , ],
    x[, 2:3, ],
    x[c(3, 1), c(2, 4), 5],
    x[3:1, , 4:2],
    x[c(TRUE, FALSE), 1, ],
    x[c(1, 1), 2:3, c(5, 1, 2)],
    x[cbind(c(3, 1), c(2, 4), 5)],
    x[cube %% 7 == 0],
    x[integer(), , ],
    x[TRUE, c(FALSE, TRUE, TRUE, FALSE), 1]
  )
  for (subscript in subscripts) {
    expected <- eval(subscript, list(x = cube))
    expect_same(eval(subscript, list(x = torch$tensor(cube))), expected)
    expected[] <- -seq_along(expected)
    write <- bquote({
      .(subscript) <- .(expected)
      x
    })
    expect_same(eval(write, list(x = torch$tensor(cube))), eval(write, list(x = cube)))
  }
})

test_that("rTorch's forms work", {
  x <- torch$tensor(cube)
  expect_same(x[1, , 1:5:2], cube[1, , c(1, 3, 5)])
  expect_same(x[2:NULL, NULL:2, `::2`], cube[2:3, 1:2, c(1, 3, 5)])
  expect_same(x[all_dims(), 2], cube[1:3, 1:4, 2])
  expect_same(x[2], cube[2, , ])
  expect_same(x[2, , 1, drop = FALSE], cube[2, , 1, drop = FALSE])
  expect_identical(dim(x[NULL, , NULL]), c(1L, 3L, 1L, 4L, 5L))
  expect_same(x[0, 1:3, -1, style = "python"], cube[1, 2:3, 5])
  expect_same(x[1, 2:99, 3:1, style = "python"], cube[2, 3:4, integer()])
  expect_same(x[0:1, options = torch_extract_opts(one_based = FALSE)], cube[1:2, , ])
  withr::local_options(torch.extract.style = "python")
  expect_same(x[0, 0, 0], 1)
})

test_that("a negative index counts from the end, and warns once for each expression", {
  x <- torch$tensor(grid)
  expect_warning(last <- x[-1, 2:-1], "counts from the end", class = "quadtorch_warning_negative_index")
  expect_same(last, grid[3, 2:4])
  count <- function(code) length(capture_warnings(code))
  expect_identical(
    count(
      for (i in 1:3) {
        list(x[-i, ], x[, -i], x[-nrow(x)], x[1, -i] <- 0)
      }
    ),
    4L
  )
  first <- function(x) x[-1]
  second <- function(x) x[-1] + 1
  expect_identical(
    count(
      for (i in 1:5) {
        list(first(x), second(x))
      }
    ),
    2L
  )
  expect_identical(
    count(
      for (i in 1:3) {
        do.call(`[`, list(x + i, -2))
      }
    ),
    1L
  )
  expect_silent(list(x[-3, style = "R"], x[-3, style = "python"], x[3:1:-1], x[at(-1)]))
  withr::local_options(torch.extract.warn_negatives_pythonic = FALSE)
  expect_silent(x[-3])
})

test_that("a tensor at an end of a range follows Python, as in rTorch", {
  x <- torch$arange(10L, 16L)
  end <- function(i) torch$tensor(as.integer(i))
  expect_same(x[end(1):end(3)], 11:12)
  expect_same(x[end(0):end(99):2], c(10, 12, 14))
  expect_same(x[2:end(3)], 11:12)
  expect_same(x[end(2):4], 12:13)
  expect_same(x[end(-2):NULL], 14:15)
  expect_same(x[end(3):end(1)], integer())
  expect_same(x[end(3):end(1):-1], 13:12)
  x[end(0):end(2)] <- 0
  expect_same(x, c(0, 0, 12:15))
})

test_that("the R style only silences, and the Python style overrides every setting", {
  x <- torch$arange(10L, 16L)
  expect_same(x[1:2, options = torch_extract_opts("R", one_based = FALSE)], 11:12)
  expect_same(x[1:3, options = torch_extract_opts("R", inclusive_stop = FALSE)], 10:11)
  expect_same(x[5:9, options = torch_extract_opts("R", disallow_out_of_bounds = FALSE)], 14:15)
  expect_same(x[1:3, options = torch_extract_opts("python", one_based = TRUE)], 11:12)
  withr::with_options(list(torch.extract.style = "R", torch.extract.one_based = FALSE), expect_same(x[1:2], 11:12))
  withr::local_options(torch.one_based_extract = FALSE)
  expect_same(x[1:2], 11:12)
  expect_same(x[1:2, options = torch_extract_opts(one_based = TRUE)], 10:11)
})

test_that("the user's options reach neither the package's own subscripts nor R's", {
  positive <- crossprod(grid[, 1:3]) + diag(3)
  withr::local_options(torch.extract.style = "python")
  expect_equal(as.matrix(chol(quad(positive), pivot = TRUE)), chol(positive, pivot = TRUE), ignore_attr = TRUE)
  expect_same(head(quad(1:4), 2), 1:2)
  expect_same(lapply(list(quad(1:4)), `[`, 1)[[1]], 2)
})

test_that("index tensors follow PyTorch", {
  x <- torch$tensor(cube)
  expect_same(x[at(2, 0), at(1, -1), 1], c(cube[3, 2, 1], cube[1, 4, 1]))
  expect_same(x[at(2, 0), , at(1, 4)], rbind(cube[3, , 2], cube[1, , 5]))
  expect_same(x[, at(0, 1), at(2, 3)], cbind(cube[, 1, 3], cube[, 2, 4]))
  expect_identical(dim(x[, at(0, 1, 2, 3, shape = c(2, 2))]), c(3L, 2L, 2L, 5L))
  m <- torch$tensor(grid)
  expect_same(m[m > 7], c(10, 8, 11, 9, 12))
  expect_same(m[torch$ByteTensor(c(1, 0, 1)), c(TRUE, FALSE)], grid[c(1, 3), c(1, 3)])
  m[m > 7] <- 0
  expect_same(m, grid * (grid <= 7))
})

test_that("scalars and written ranges give views, and other vectors give copies", {
  x <- torch$zeros(3, 3)
  positions <- 1:2
  x[positions, ]$fill_(9)
  x[2:1, ]$fill_(9)
  x[2, ]$fill_(2)
  x[1:3:2, 3]$fill_(5)
  expect_same(x, rbind(c(0, 0, 5), 2, c(0, 0, 5)))
})

test_that("a range is evaluated where it was written", {
  first <- function(x, ...) x[...]
  n <- 2
  expect_same(first(torch$arange(5), 1:n), c(0, 1))
  rows <- function(x, i) x[i, ]
  expect_same(rows(torch$tensor(grid)), grid)
})

test_that("writing from an overlapping view reads before it writes", {
  x <- torch$arange(5)
  x[2:5] <- x[1:4]
  expect_same(x, c(0, 0, 1, 2, 3))
})

test_that("writing converts once, and says what it cannot keep", {
  x <- torch$zeros(2, dtype = torch$float64)
  x[1] <- 0.1
  x[2] <- NA
  expect_identical(as.numeric(x), c(0.1, NA))
  expect_warning(x[1] <- quad("0.1"), "rounded to float64", class = "quadtorch_warning_narrowing")
  expect_warning(x$add_(quad(1)), class = "quadtorch_warning_narrowing")
  bytes <- torch$ByteTensor(2)
  expect_refused(bytes[1] <- 300, "value", "300 as uint8")
  expect_refused(bytes[] <- c(1, NA), "value", "position 2")
  expect_refused(x[] <- 1:3, "shape", "shape \\[3\\] into a tensor of shape \\[2\\]")
  expanded <- x$expand(2, 2)
  expect_refused(expanded[] <- 1, "value", "share one place")
})

test_that("bad subscripts are refused with the index and the size", {
  x <- torch$tensor(grid)
  expect_refused(x[4, 1], "index", "index 4 is out of range for dimension 1, which has size 3")
  expect_refused(x[1, 2:5], "index", "index 5 .* size 4")
  expect_refused(x[, c(1, 9)], "index", "index 9 .* size 4")
  expect_refused(x[at(3)], "index", "index 3 .* size 3")
  expect_refused(x[0], "index", "start at 1")
  expect_refused(x[c(1, NA)], "index", "NA at position 2")
  expect_refused(x[1, 1, 1], "index", "too many indices: 3")
  expect_refused(x[c(-1, -2)], "index", "positions to keep")
  expect_refused(x[-1:-2], "index", "positions to keep")
  expect_refused(x[[1]], "index", "x\\[i\\]\\$item\\(\\)")
  expect_refused(x[rep(TRUE, 4)], "index", "length 4.* size 3")
  expect_refused(x[torch$ones(2)$bool()], "index", "mask has shape \\[2\\]")
  expect_refused(x["a"], "index", "character")
  expect_refused(x[1.5], "argument", "whole numbers")
})

test_that("each subscript is evaluated once, whether or not the subscripts turn out to be plain", {
  values <- matrix(1:6, 2)
  x <- torch$tensor(values)
  calls <- 0
  counted <- function(value) {
    calls <<- calls + 1
    value
  }
  expect_equal(x[counted(2), counted(3)]$item(), values[2, 3])
  expect_equal(as.integer(x[counted(2), counted(c(3, 1))]), values[2, c(3, 1)])
  x[counted(1), counted(c(TRUE, FALSE, TRUE))] <- 0L
  expect_identical(calls, 6)
  row_of <- function(i, j) x[i, j]
  expect_equal(as.integer(row_of(2)), values[2, ])
  expect_equal(withr::with_options(list(torch.extract.style = "python"), x[1, 1]$item()), values[2, 2])
  expect_error(x[counted(quote(a))], class = "quadtorch_error_index")
})
