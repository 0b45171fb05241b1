# Runs the tests against the installed package. In CI, a skipped test fails the run.
# See tests/testthat.R for the second variable.
Sys.setenv(NOT_CRAN = "true", PROCESSX_NOTIFY_OLD_SIGCHLD = "true")
filter <- commandArgs(trailingOnly = TRUE)
results <- as.data.frame(testthat::test_dir(
  "tests/testthat",
  filter = if (length(filter) > 0) filter,
  package = "quadtorch",
  load_package = "installed",
  reporter = "check",
  stop_on_failure = FALSE
))
broken <- results$failed > 0 | results$error | results$warning > 0
failed <- sum(broken | (results$skipped & nzchar(Sys.getenv("CI"))))
cat(sprintf("%d passed, %d failed\n", sum(!broken & !results$skipped), failed))
quit(status = as.integer(failed > 0))
