# A cluster of local workers with one thread each, which ends with the caller's frame.
local_cluster <- function(size, frame = parent.frame()) {
  skip_if_not_installed("mirai")
  libraries <- paste(.libPaths(), collapse = .Platform$path.sep)
  cluster <- withr::with_envvar(c(R_LIBS = libraries, R_TESTS = "", OMP_NUM_THREADS = 1), mirai::make_cluster(size))
  withr::defer(mirai::stop_cluster(cluster), frame)
  cluster
}

# What each worker gives for a function of no arguments, which sees the package.
on_workers <- function(cluster, task) ask(team_for(cluster), task)

worker_pids <- function(cluster) unlist(on_workers(cluster, function() Sys.getpid()))

expect_same_bits <- function(actual, expected) {
  expect_identical(serialize(if (is_distributed(actual)) actual[] else actual, NULL), serialize(expected, NULL))
}

# Changes the package's variables in this process, until the test ends.
local_constants <- function(..., frame = parent.frame()) {
  rlang::env_binding_unlock(asNamespace("quadtorch"), ...names())
  rlang::local_bindings(..., .env = asNamespace("quadtorch"), .frame = frame)
}
