# Usage: Rscript tools/lint.R [JOBS]
# Lints all R code. The package and the helpers are loaded first, so that the linter knows their names.
library(lintr)
library(testthat)
library(quadtorch)
invisible(source_test_helpers(
  "tests/testthat",
  attach(as.list(asNamespace("quadtorch")), name = "helpers", warn.conflicts = FALSE)
))
source("tools/bench/common.R")
files <- list.files(c("R", "inst", "tests", "tools", "vignettes"), "[.](R|Rmd)$", recursive = TRUE, full.names = TRUE)
# A job that fails gives its error in place of lints, and one that dies gives NULL.
lints <- parallel::mclapply(files, lint, mc.cores = as.integer(c(commandArgs(trailingOnly = TRUE), 1)[1]))
stopifnot(!any(vapply(lints, is.null, NA)))
for (found in Filter(length, lints)) {
  print(found)
}

# R/ is one namespace, where a second definition would silently replace the first.
code <- do.call(c, lapply(list.files("R", full.names = TRUE), parse))
assigned <- Filter(function(call) is.call(call) && identical(call[[1]], quote(`<-`)), as.list(code))
names <- vapply(assigned, function(call) deparse1(call[[2]]), "")
if (anyDuplicated(names) > 0) {
  stop("Defined twice under R/: ", toString(names[duplicated(names)]))
}
quit(status = as.integer(sum(lengths(lints)) > 0))
