test_that("decimal text is read to the value that MPFR reads", {
  skip_if_not_installed("Rmpfr")
  set.seed(1)
  digits <- replicate(200, paste(sample(0:9, sample(50, 1), TRUE), collapse = ""))
  text <- sprintf("%d.%se%d", sample(9, 200, TRUE), digits, sample(-4900:4900, 200))
  expect_true(all(to_mpfr(quad(text)) == Rmpfr::mpfr(text, 113)))
})

test_that("a tie goes to even, and a digit far beyond it breaks the tie", {
  tie <- "10384593717069655257060992658440193" # One past the last of the consecutive whole quads.
  expect_same(quad(tie), "0x1p113")
  expect_same(quad(paste0(tie, ".", strrep("0", 20000), "1")), quad("0x1p113") + 2)
  expect_same(torch$tensor("16777217.000000000000000000000000000000000001", dtype = torch$float32), 16777218)
})

test_that("the forms that people type are read", {
  expect_same(
    quad(c(" 1.5 ", "+2", "2.5D2", "1d-0", ".5", "5.", "0x1p-3", "-0", "1E2")),
    c(1.5, 2, 250, 1, 0.5, 5, 0.125, -0, 100)
  )
  expect_same(
    quad(c("Inf", "-inf", "NaN", "NA", NA, "1e99999999999999999999", "1e-6000")),
    c(Inf, -Inf, NaN, NaN, NaN, Inf, 0)
  )
  expect_identical(as.character(quad("pi")), "3.1415926535897932384626433832795028")
  expect_identical(as.character(quad(0.1)), "0.1000000000000000055511151231257827")
})

test_that("text that is no number is an error that names the cell", {
  expect_refused(quad(matrix(c("1", "1,5", "2", "3"), 2)), "value", "\"1,5\" at row 2, column 1 .* comma")
  expect_refused(quad(c("1", "")), "value", "position 2 .* empty")
  for (text in c("1e", "e5", ".", "--1", "1.2.3", "0x", "1 000", "1L", "{x}%s")) {
    expect_refused(quad(text), "value", "cannot read")
  }
  expect_refused(torch$tensor("1"), "dtype", "dtype is given")
})

test_that("every power of two, and its neighbours, goes to text and back", {
  powers <- quad(sprintf("0x1p%d", -16494:16383))
  expect_true(torch$equal(quad(as.character(powers)), powers))
  neighbours <- powers[1:NULL:37]$unsqueeze(1) * (1 + quad(c(2^-112, -2^-113)))
  expect_true(torch$equal(quad(as.character(neighbours)), neighbours))
})

test_that("the text is the shortest that reads back", {
  typed <- c("0.1", "1e-4000", "123456.789", "1e+05", "-2.5e-07", "0.001", "6e-4966", "1e+23")
  expect_identical(as.character(quad(typed)), typed)
  expect_identical(
    as.character(torch$DoubleTensor(c(0.1 + 0.2, 5e-324, 2^-44))),
    c("0.30000000000000004", "5e-324", "5.684341886080802e-14")
  )
  expect_identical(as.character(torch$tensor(matrix(c(0.1, 2), 1), dtype = torch$float16)), matrix(c("0.1", "2"), 1))
  set.seed(2)
  x <- scattered_quads(300, -16000:16000)
  digits <- nchar(gsub("^-|[.]|e.*", "", as.character(x)))
  for (count in unique(digits)) {
    expect_false(as.logical(any(quad(format(x[digits == count], digits = count - 1)) == x[digits == count])))
  }
})

test_that("format() and print() show the digits that are asked for", {
  expect_identical(format(quad(2) / 3, digits = 5), "0.66667")
  expect_output(
    print(quad(1) / 3, digits = 34),
    paste0("tensor(0.", strrep("3", 34), ", dtype=torch.float128)"),
    fixed = TRUE
  )
  expect_output(
    print(quad(c("1e-4000", "9.99996"))),
    "tensor([1.0000e-4000,   1.0000e+01], dtype=torch.float128)",
    fixed = TRUE
  )
})

test_that("text that only looks like a number is refused with the cause", {
  for (text in c("\ufeff0.1", "\u00a00.1", "\u22121")) {
    expect_refused(quad(text), "value", "outside ASCII")
  }
})
