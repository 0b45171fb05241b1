# Unless told, callr hides from the parallel package that its forks have ended, and R then complains as it quits.
Sys.setenv(PROCESSX_NOTIFY_OLD_SIGCHLD = "true")
if (requireNamespace("testthat", quietly = TRUE)) {
  library(testthat)
  library(quadtorch)
  test_check("quadtorch")
}
