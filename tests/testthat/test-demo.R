demo_script <- system.file("scripts", "invert.R", package = "quadtorch")

# The script's functions, without its run.
demo <- new.env()
for (statement in parse(demo_script, encoding = "UTF-8")) {
  if (identical(statement[[1]], quote(`<-`))) eval(statement, demo)
}

as_bytes <- function(lines, eol = "\n", encoding = "UTF-8") {
  iconv(paste0(lines, eol, collapse = ""), "UTF-8", encoding, toRaw = TRUE)[[1]]
}

read_saved <- function(lines, ..., words = character()) {
  path <- tempfile()
  on.exit(unlink(path))
  writeBin(as_bytes(lines, ...), path)
  # The script stops at a warning too.
  tryCatch(
    as.character(suppressMessages(demo$read_matrix(path, demo$reader_arguments(words)))),
    warning = function(condition) stop(conditionMessage(condition))
  )
}

invert_file <- function(lines, name = "matrix.csv", env = character(), words = NULL) {
  testthat::skip_if_not_installed("callr")
  path <- file.path(withr::local_tempdir(), name)
  writeBin(as_bytes(lines), path)
  run <- callr::rscript(demo_script, c(path, words), env = env, show = FALSE, fail_on_status = FALSE)
  if (run$status == 0) sub(".*Its inverse:", "", run$stdout) else run$stderr
}

clean <- as.character(quad(rbind(c("0.1", "-0.2"), c("1.125", "4"))))

test_that("the demo opens with a verdict on plain R code", {
  # The deviations from the mean are -0.1, 0.09, 0.05 and -0.04, so the variance is 0.0222 / 3.
  expect_output(demo$digits_demo(), "check_digits[(].*against 0[.]0074")
})

test_that("the demo reads any separator, line end and spacing", {
  expect_identical(read_saved(c("0.1,-0.2", "1.125,4")), clean)
  expect_identical(read_saved(c("\ufeff0.1;-0.2", " 1.125 ; 4 ", ""), "\r\n"), clean)
  expect_identical(read_saved(c("0.1\t-0.2", "1.125\t4"), "\r"), clean)
  expect_identical(read_saved(c("  0.1  -0.2", "", "1.125     4")), clean)
  expect_identical(read_saved(c("\" 0.1\",\"-0.2\",", "\"1.125\",\"4\",", ",,")), clean)
  expect_identical(read_saved(c("\u00a00.1,\u22120.2", "1.125,4")), clean)
})

test_that("the demo leaves out titles and names, and nothing else", {
  expect_identical(read_saved(c("Run one; final", "", "a,b", "0.1,-0.2", "1.125,4")), clean)
  expect_identical(read_saved(c("Gr\u00f6\u00dfe,H\u00f6he", "0.1,-0.2", "1.125,4"), encoding = "latin1"), clean)
  expect_identical(read_saved(c("\"\",\"V1\",\"V2\"", "\"1\",0.1,-0.2", "\"2\",1.125,4")), clean)
  expect_identical(read_saved(c("Title", "a,0.1,-0.2", "b,1.125,4")), clean)
  expect_identical(read_saved(c("a", "0.5")), matrix("0.5"))
  expect_identical(read_saved(c("sep=,", ",0,1", "0,0.1,-0.2", "1,1.125,4")), clean)
  expect_identical(read_saved(c("\u22121,\u22122", "\u22123,4")), rbind(c("-1", "-2"), c("-3", "4")))
  expect_error(read_saved(c("(1),(2)", "(3),4")), "header, though it holds \"[(]1[)]\"")
  expect_error(read_saved(c(",1,2", "5,3,4", "7,6,9")), "row 1 of column `V1` is empty")
})

test_that("the demo reads a decimal comma, and does not guess at thousands", {
  expect_identical(read_saved(c("0,1;-2,0E-01", "1,125;4")), clean)
  expect_identical(read_saved(c("\"0,1\",\"-0,2\"", "\"1,125\",4")), clean)
  expect_identical(read_saved(c("1.1250;2", "3;4"))[1, 1], "1.125")
  expect_error(read_saved(c("a;b", "1;2", "3;1.125")), "\"1.125\" .* may set off thousands")
  expect_error(read_saved(c("4,5;2", "3;1.500,75")), "\"1.500,75\" in row 2 of column `V2` sets off its thousands")
  expect_error(read_saved(c("1;2", "3;1,125")), "\"1,125\" in row 2 of column `V2` .* `dec")
  expect_error(read_saved(c("2;3", "1.5;0,5")), "\"0,5\" .* decimal mark")
  expect_error(read_saved(c("0,1,0,2", "0,3,0,5")), "2 x 4 .* commas inside numbers")
})

test_that("the demo names what it cannot read", {
  expect_error(read_saved(c("a,b", "2,1", "#N/A,3")), "\"#N/A\" in row 2 of column `a`")
  expect_error(read_saved(c("a,b", "2,1", "3,NA")), "row 2 of column `b` is empty or not finite")
  expect_error(read_saved(c("1,2", "3")), "not square")
  expect_error(read_saved(c("4,1,2", "1,3,0,7", "2,0,5")), "Line 1")
  expect_error(read_saved(c("1,2,3", "4,,6", "7,8,9")), "row 2 of column `V2` is empty")
  expect_error(read_saved(c(",2001,2002", "2001,1,2", "2002,3,4")), "pass `header = TRUE`")
  expect_error(read_saved(c("1,2", "3,4"), encoding = "UTF-16LE"), "UTF-16")
  expect_error(read_saved("a,b"), "no column of numbers")
  expect_error(read_saved("", eol = ""), "it is empty")
})

test_that("the demo passes arguments to the reader", {
  expect_identical(read_saved(c(",2001,2002", "2001,0.1,-0.2", "2002,1.125,4"), words = "header=TRUE"), clean)
  expect_identical(read_saved(c("7,0.1,-0.2,7", "8,1.125,4,8"), words = c("drop=1", "drop=4")), clean)
  expect_identical(read_saved(c("0.1\t-0.2", "1.125\t4"), words = "sep=\\t"), clean)
  expect_identical(read_saved(c("0.1,-0.2", "1.125,4"), encoding = "UTF-16LE", words = "encoding=UTF-16LE"), clean)
  expect_error(read_saved("1", words = "2"), "name=value")
})

test_that("the demo inverts a file with every digit, in any locale", {
  skip_on_cran()
  inverse <- invert_file(c("0.1,0.2", "0.3,0.5"))
  # Through doubles, the entry -50 would be wrong in its 16th digit.
  expect_match(inverse, "-(50[.]0{29}|49[.]9{29}|50[.],)")
  expect_match(invert_file(c("1,2", "2,4")), "singular")
  expect_match(invert_file(c("1;2", "3;1,125")), "ARGS=")
  expect_match(invert_file(c("1;2", "3;1,125"), words = "dec=,"), "-0.230769230769")
  skip_if_not(l10n_info()$`UTF-8`)
  saved <- c("\ufeffGr\u00f6\u00dfe;H\u00f6he", "0,1;0,2", "0,3;0,5")
  expect_identical(invert_file(saved, "donn\u00e9es (2).csv", c(LC_ALL = "C")), inverse)
})
