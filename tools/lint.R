# Lints all R code. The package and the helpers are loaded first, so that the linter knows their names.
library(testthat)
library(quadtorch)
invisible(source_test_helpers(
  "tests/testthat",
  attach(as.list(asNamespace("quadtorch")), name = "helpers", warn.conflicts = FALSE)
))
source("tools/bench/common.R")
lints <- lapply(
  list.files(c("R", "inst", "tests", "tools", "vignettes"), "[.](R|Rmd)$", recursive = TRUE, full.names = TRUE),
  lintr::lint
)
for (found in Filter(length, lints)) {
  print(found)
}
quit(status = as.integer(sum(lengths(lints)) > 0))
