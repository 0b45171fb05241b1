if (requireNamespace("testthat", quietly = TRUE)) {
  library(testthat)
  library(quadtorch)
  test_check("quadtorch")
}
