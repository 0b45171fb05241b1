invert_file <- function(lines, eol = "\n") {
  testthat::skip_if_not_installed("callr")
  path <- withr::local_tempfile(fileext = " matrix.csv")
  writeBin(charToRaw(paste0(lines, eol, collapse = "")), path)
  run <- callr::rscript(
    system.file("scripts", "invert.R", package = "quadtorch"),
    path,
    show = FALSE,
    fail_on_status = FALSE
  )
  if (run$status == 0) sub(".*Its inverse:", "", run$stdout) else run$stderr
}

test_that("the demo reads a CSV file as text, as people save it", {
  skip_on_cran()
  clean <- invert_file(c("0.1,0.2", "0.3,0.5"))
  # Through doubles, the entry -50 would be wrong in its 16th digit.
  expect_match(clean, "-(50[.]0{29}|49[.]9{29}|50[.],)")
  expect_identical(invert_file(c("\ufeffa;b", " 0.1 ; 0.2", "0.3;0.5", ""), "\r\n"), clean)
  expect_identical(invert_file(c("\"\",\"V1\",\"V2\"", "\"1\",0.1,0.2", "\"2\",0.3,0.5")), clean)
  expect_identical(invert_file(c("sep=,", ",0,1", "0,0.1,0.2", "1,0.3,0.5")), clean)
})

test_that("the demo names what it cannot read", {
  skip_on_cran()
  expect_match(invert_file(c("1;0,5", "2;3")), "\"0,5\" at row 1, column 2 .* comma")
  expect_match(invert_file(c("a,b", "2,1", "#N/A,3")), "\"#N/A\" at row 3, column 1")
  expect_match(invert_file(c(",7", "2,4")), "row 1, column 1 .* empty")
  expect_match(invert_file("a,b"), "no numbers")
  expect_match(invert_file(c("1,2", "2,4")), "singular")
})
