library(testthat)
library(quadtorch)

test_check("quadtorch")
