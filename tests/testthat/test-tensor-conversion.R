test_that("each R value takes its dtype", {
  cases <- list(
    float32 = c(1, 2),
    float32 = list(list(1, 2L), c(3, 4)),
    float64 = matrix(1),
    float64 = data.frame(a = 1:2, b = 3),
    int64 = 1:2,
    int64 = list(1L, 2L),
    int32 = matrix(1:2),
    bool = TRUE,
    uint8 = as.raw(1:2),
    float128 = list(quad(1), 2)
  )
  expect_identical(
    vapply(cases, function(value) unclass(torch$tensor(value)$dtype), "", USE.NAMES = FALSE),
    names(cases)
  )
  expect_identical(torch$tensor(5)$ndim, 0L)
})

test_that("elements keep their subscripts, there and back", {
  a <- array(1:24, 2:4)
  x <- torch$tensor(a)
  expect_identical(x[2, 1, 3]$item(), 14L)
  expect_identical(as.array(x), a)
  expect_identical(as.integer(x), 1:24)
  expect_same(torch$tensor(matrix(1:6, 2))$flatten(), c(1, 3, 5, 2, 4, 6))
  big <- matrix(as.numeric(1:26000), 130)
  expect_identical(as.matrix(t(torch$tensor(big))), t(big))
  expect_identical(torch$tensor(1:2)$numpy(), array(c(1, 2)))
  expect_identical(torch$tensor(TRUE)$numpy(), TRUE)
  expect_identical(as.data.frame(x[, 1:2, 1]), data.frame(V1 = 1:2, V2 = 3:4))
})

test_that("an R value is converted once, and promotes like a scalar", {
  expect_identical(as.numeric(torch$zeros(2, dtype = torch$float64) + c(0.1, 0.2)), c(0.1, 0.2))
  expect_same(quad(1) * 0.1, quad(0.1))
  expect_identical((torch$ones(2)$half() + matrix(c(0.1, 0.2), 1))$dtype, torch$float16)
  expect_same(quad("0.1") * torch$eye(2), quad(matrix(c("0.1", "0", "0", "0.1"), 2)))
  expect_false(as.logical(torch$tensor(16777217L) == 16777216))
  expect_true(as.logical(torch$tensor(0.1) == 0.1))
})

test_that("R objects never change behind the user's back", {
  a <- matrix(c(1, 2, 3))
  x <- torch$as_tensor(a)
  taken <- as.matrix(x)
  x$fill_(-1)
  expect_identical(list(a, taken), rep(list(matrix(c(1, 2, 3))), 2))
})

test_that("quad() leaves its argument as it was", {
  x <- quad(1:2)
  expect_true(quad(x, requires_grad = TRUE)$requires_grad)
  expect_false(x$requires_grad)
})

test_that("NA is NaN in a floating dtype, and an error in the others", {
  expect_identical(as.numeric(torch$DoubleTensor(c(NA, NaN, 1))), c(NA, NaN, 1))
  expect_same(torch$tensor(c(1L, NA), dtype = torch$float32), c(1, NaN))
  expect_refused(torch$tensor(c(1L, NA)), "value", "NA .*position 2 as int64")
  expect_refused(torch$tensor(matrix(c(TRUE, TRUE, NA, TRUE), 2)), "value", "row 1, column 2")
  expect_refused(torch$tensor(1:2) + NA_integer_, "value", "NA")
  expect_identical(as.logical(torch$tensor(c(0, 2, NaN))), c(FALSE, TRUE, NA))
})

test_that("large integers are kept, or their loss is announced", {
  expect_identical(torch$tensor(2^40, dtype = torch$int64)$item(), 1099511627776)
  expect_identical(as.numeric(torch$IntTensor(c(-2^31, 1))), c(-2^31, 1))
  odd <- torch$tensor("9007199254740993", dtype = torch$int64)
  expect_identical(as.character(odd), "9007199254740993")
  expect_warning(as.numeric(odd), "past 2\\^53", class = "quadtorch_warning_precision")
  expect_refused(torch$tensor(c(1, 128), dtype = torch$int8), "value", "128 at position 2 as int8")
  skip_if_not_installed("bit64")
  expect_same(torch$tensor(bit64::as.integer64("9007199254740993")), odd)
  expect_same(quad(bit64::as.integer64(c("9007199254740993", NA))), c("9007199254740993", "NaN"))
})

test_that("text in a data frame, and MPFR numbers, arrive whole", {
  frame <- data.frame(a = c("0.1", "2"), b = c(0.1, NA))
  expect_same(quad(frame), torch$stack(list(quad(c("0.1", "2")), quad(c(0.1, NA))), 1))
  skip_if_not_installed("Rmpfr")
  expect_same(torch$tensor(Rmpfr::mpfr(c(1, -1, -0, Inf), 200) / 3), quad(c(1, -1, -0, Inf)) / 3)
  expect_same(quad(Rmpfr::mpfr(c("1e400", "1e-4000"), 113)), c("1e400", "1e-4000"))
})

test_that("what is not numbers is refused by name", {
  expect_refused(torch$tensor(factor("a")), "argument", "factor")
  expect_refused(torch$tensor(data.frame(a = 1, kind = factor("a"))), "argument", "Column 2 \\(kind\\) is a factor")
  expect_refused(
    torch$tensor(list(1:2, 1:3)),
    "shape",
    "ragged: item 1 has shape \\[2\\], and item 2 has shape \\[3\\]"
  )
  expect_refused(torch$tensor(globalenv()), "argument", "environment")
  expect_refused(torch$tensor(Sys.Date()), "argument", "Date")
  expect_refused(torch$tensor(NULL), "argument", "NULL")
  expect_refused(torch$tensor(Reduce(function(inner, i) list(inner), 1:100, 1)), "shape", "64 deep")
})

test_that("typed constructors tell sizes from data", {
  expect_same(torch$FloatTensor(2, 3), torch$zeros(2, 3))
  expect_same(torch$LongTensor(3L), torch$zeros(3)$long())
  expect_same(torch$QuadTensor(c(2, 3)), quad(c(2, 3)))
  expect_same(torch$Tensor(list(4L)), torch$full(1, 4))
  for (shape in list(c(2, 3), list(2, 3L), torch$Size(c(2, 3)))) {
    expect_identical(dim(torch$empty(shape)), c(2L, 3L))
  }
})

test_that("any floating dtype can be the default", {
  withr::defer(torch$set_default_dtype(torch$float32))
  torch$set_default_dtype(torch$float128)
  expect_same(torch$tensor(1L) / 3L, quad(1) / 3)
  expect_output(print(torch$ones(1)), "^tensor\\(\\[1.\\]\\)$")
  expect_refused(torch$set_default_dtype(torch$int32), "dtype", "floating")
})

test_that("base R does not compute on a quad tensor in double without a warning", {
  x <- quad(matrix(c(1, 2, 4, 8, 3, 9), 3))
  calls <- alist(
    apply = apply(x, 1, sum),
    sd = sd(x),
    scale = scale(x),
    prcomp = prcomp(x),
    sd = sapply(list(x), sd),
    matrix = matrix(x, 2),
    array = array(x),
    data.frame = data.frame(v = x[, 1]),
    approx = approx(x[, 1], x[, 2])
  )
  for (i in seq_along(calls)) {
    expect_match(capture_warnings(eval(calls[[i]])), paste0("^", names(calls)[i], "\\(\\) converts a float128 tensor"))
  }
  expect_silent(list(
    as.matrix(x),
    as.numeric(x),
    sd(as.numeric(x)),
    lapply(list(x), as.numeric),
    as.data.frame(x),
    sd(x$double())
  ))
})

test_that("a bound that an integer dtype cannot reach limits nothing", {
  expect_same(torch$ByteTensor(c(0, 200))$clamp(-1L, 300L), c(0, 200))
})

test_that("as_mpfr() keeps every bit and the shape", {
  skip_if_not_installed("Rmpfr")
  two <- Rmpfr::mpfr(2, 113)
  expect_true(all(as_mpfr(quad(c("0x1p-16494", "0x1.0000000000000000000000000001p0"))) == c(two^-16494, 1 + two^-112)))
  grid <- as_mpfr(torch$tensor(matrix(1:6 / 7, 2)))
  expect_identical(dim(grid), c(2L, 3L))
  expect_true(grid[2, 1] == 2 / 7 && all(Rmpfr::getPrec(grid) == 53))
  expect_same(quad(grid), matrix(1:6 / 7, 2))
})

test_that("as.integer64() is exact, and says what it cannot hold", {
  skip_if_not_installed("bit64")
  text <- c("9007199254740993", "-9223372036854775807")
  expect_identical(as.character(bit64::as.integer64(torch$tensor(text, torch$int64))), text)
  expect_warning(lost <- bit64::as.integer64(quad(c(2.9, NaN, 1e19))), "become NA")
  expect_identical(as.character(lost), c("2", NA, NA))
})

test_that("writing a quad tensor as a table warns, and its text keeps every bit", {
  path <- withr::local_tempfile()
  x <- 1 / quad(matrix(3:8, 2))
  expect_warning(write.csv(x, path), "15 digits", class = "quadtorch_warning_precision")
  expect_no_warning(write.csv(as.matrix(x), path))
  expect_no_warning(write.csv(x$double(), path))
  write.table(as.character(x), path, sep = ",", quote = FALSE, row.names = FALSE, col.names = FALSE)
  expect_true(torch$equal(quad(read.csv(path, header = FALSE, colClasses = "character")), x))
})
