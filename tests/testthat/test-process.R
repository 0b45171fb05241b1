round_trip <- function(x, ...) unserialize(serialize(x, NULL, ...))

test_that("a saved tensor opens in a process that has not loaded the package", {
  path <- withr::local_tempfile()
  saveRDS(list(quad(1) + 2^-100), path)
  expect_identical(in_new_process(function(path) as.numeric(readRDS(path)[[1]] - 1), path), 2^-100)
})

test_that("every dtype and layout survives serialization, in each of R's formats", {
  for (dtype in c(pytorch_dtypes, "float128")) {
    view <- make_input("cube", dtype)[, 2:3, ]$permute(2, 0, 1)
    expect_same(round_trip(view), view)
    expect_same(round_trip(round_trip(view, version = 2), ascii = TRUE), view)
  }
  expect_same(round_trip(torch$zeros(0, 2)), torch$zeros(0, 2))
  expect_identical(if (round_trip(torch$tensor(1) == 1)) "kept", "kept")
  expect_identical(if (round_trip(torch$tensor(1) == 1)$logical_not_()) "stale" else "current", "current")
  expect_lt(length(serialize(torch$zeros(1000, 1000)[1, 1:2], NULL)), 1000)
})

test_that("serialization sees the latest values, keeps requires_grad and drops the graph", {
  x <- torch$ones(2, requires_grad = TRUE) * 2
  first <- round_trip(x)
  x$add_(1)
  expect_same(first$detach(), c(2, 2))
  expect_same(round_trip(x)$detach(), c(3, 3))
  expect_true(first$requires_grad && first$is_leaf)
})

test_that("tensors saved in format 1 still open", {
  saved <- readRDS(test_path("fixtures", "tensors-format-1.rds"))
  for (dtype in c(pytorch_dtypes, "float128")) {
    expect_same(saved[[dtype]], torch$tensor(rbind(c(0, 1, 2), c(3, 50, 127)), torch[[dtype]]))
  }
  expect_same(saved$third$detach(), quad(1) / 3)
  expect_true(saved$third$requires_grad && saved$truth)
  expect_identical(saved$dtype, torch$float128)
})

test_that("damaged bytes are refused", {
  bytes <- serialize(torch$ones(2)$bool(), NULL)
  start <- grepRaw("QTEN", bytes) - 1
  damage <- function(offset, value) unserialize(replace(bytes, start + offset, as.raw(value)))$sum()
  expect_refused(damage(1, 0), "format", "header is missing")
  expect_refused(damage(5, 2), "format", "saved in format 2")
  expect_refused(damage(6, 200), "format", "header is not valid")
  expect_refused(damage(8, 9), "format", "cut short")
  expect_refused(damage(15, 1), "format", "needs 281474976710658 bytes")
  expect_refused(damage(17, 2), "format", "neither 0 nor 1")
})

test_that("temporaries do not pile up without gc()", {
  gc()
  before <- native("memory_use")[[1]]
  for (i in 1:200) {
    x <- torch$zeros(1e6, dtype = torch$float64)
  }
  expect_lt(native("memory_use")[[2]] - before, 300e6)
})

test_that("dropped tensors make room on the host without gc()", {
  skip_on_cran()
  skip_if_not(nzchar(Sys.which("prlimit")), "prlimit is not installed")
  lengths <- in_new_process(function() {
    large <- function() quadtorch::torch$zeros(5e7, dtype = quadtorch::torch$float64)
    small <- quadtorch::torch$zeros(1, dtype = quadtorch::torch$float64)
    x <- large()
    # There is no room for a second of 400 MB.
    used <- 1024 * as.numeric(gsub("\\D", "", grep("^VmSize", readLines("/proc/self/status"), value = TRUE)))
    system2("prlimit", sprintf("--pid %d --as=%.0f", Sys.getpid(), used + 3e8))
    first <- length(x)
    x <- NULL
    x <- large()
    second <- length(x)
    x <- NULL
    c(first, second, length(small$expand(5e7)$numpy()))
  })
  expect_equal(lengths, rep(5e7, 3))
})

test_that("graphs are freed, even those that reach their own leaves and results", {
  gc()
  before <- native("memory_use")[[1]]
  local({
    x <- torch$ones(1e5, requires_grad = TRUE)
    y <- exp(x)
    sum(y * y)$backward(create_graph = TRUE)
    y$copy_(y * y)
    y[1:2]$mul_(y[3:4]$clone())
    NULL
  })
  gc()
  expect_lt(native("memory_use")[[1]] - before, 1e4)
})

test_that("forked workers compute after the parent has used threads, and draw different numbers", {
  skip_on_os("windows")
  withr::defer(torch$manual_seed(NULL))
  sum(torch$ones(1e6, requires_grad = TRUE)^2)$backward()
  gradients <- parallel::mclapply(1:2, mc.cores = 2, function(value) {
    x <- torch$full(1e6, as.numeric(value), requires_grad = TRUE)
    sum(x^2)$backward()
    x$grad[1]
  })
  expect_same(torch$stack(gradients), c(2, 4))
  for (seed in list(NULL, 1)) {
    torch$manual_seed(seed)
    expect_length(unique(parallel::mclapply(1:2, function(i) torch$rand(1)$item(), mc.cores = 2)), 2)
  }
})

test_that("an interrupt stops a long operation and leaves R usable", {
  skip_on_cran()
  skip_on_os("windows")
  # The product would take days, and in_new_process() gives up long before.
  outcome <- in_new_process(function() {
    torch <- quadtorch::torch
    a <- torch$ones(1, dtype = torch$float128)$expand(1000, 1e9)
    system(paste("(sleep 1; kill -INT", Sys.getpid(), ")"), wait = FALSE)
    list(tryCatch(torch$mm(a, a$t()), interrupt = function(condition) "interrupted"), torch$ones(1e6)$sum()$item())
  })
  expect_identical(outcome, list("interrupted", 1e6))
})

test_that("the number of threads is honoured and checked", {
  withr::defer(torch$set_num_threads(2))
  torch$set_num_threads(1)
  expect_identical(torch$get_num_threads(), 1L)
  expect_refused(torch$set_num_threads(0), "argument", "from 1 to 1024")
})

test_that("a check for CRAN gets at most two threads", {
  skip_if_not_installed("callr")
  settings <- c(callr::rcmd_safe_env(), "_R_CHECK_LIMIT_CORES_" = "TRUE", OMP_THREAD_LIMIT = "", OMP_NUM_THREADS = "")
  expect_lte(callr::r(function() quadtorch::torch$get_num_threads(), env = settings), 2)
})

test_that("the tightest quota is found, in either version of cgroups", {
  quota <- function(groups, ...) {
    root <- withr::local_tempdir()
    files <- c(list(...), "../../../proc/self/cgroup" = list(groups))
    for (name in names(files)) {
      path <- file.path(root, "sys/fs/cgroup", name)
      dir.create(dirname(path), showWarnings = FALSE, recursive = TRUE)
      writeLines(files[[name]], path)
    }
    unlist(native("read_quota", root = system_path(root)))
  }
  expect_null(quota("0::/", cpu.max = "max 100000", memory.max = "max"))
  expect_equal(quota("0::/", cpu.max = "150000 100000", memory.max = "8000000000"), c(cores = 2, bytes = 8e9))
  expect_equal(
    quota("0::/a/b:c", "a/b:c/cpu.max" = "50000 100000", "a/b:c/memory.max" = "900", "a/memory.max" = "700"),
    c(cores = 1, bytes = 700)
  )
  expect_equal(
    quota(
      c("5:memory:/docker/id", "3:cpuacct,cpu:/docker/id", "0::/"),
      "memory/memory.limit_in_bytes" = "4096",
      "cpu/cpu.cfs_quota_us" = "300000",
      "cpu/cpu.cfs_period_us" = "100000"
    ),
    c(cores = 3, bytes = 4096)
  )
  expect_null(quota("1:cpu:/", "cpu/cpu.cfs_quota_us" = "-1", "cpu/cpu.cfs_period_us" = "100000"))
})

test_that("QUADTORCH_CPU forces a level", {
  withr::local_envvar(QUADTORCH_CPU = "plain")
  expect_identical(in_new_process(function() quadtorch:::native("cpu_level")), "plain")
})

test_that("tensors cross to a cluster and back", {
  skip_on_cran()
  cluster <- parallel::makeCluster(1)
  withr::defer(parallel::stopCluster(cluster))
  expect_same(parallel::parLapply(cluster, list(quad(matrix(3))), solve)[[1]], quad(matrix(1)) / 3)
})
