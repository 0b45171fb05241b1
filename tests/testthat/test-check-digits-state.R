test_that("each run starts from the same variables, and they end as after the double run", {
  total <- 1
  record <- list2env(list(rate = 1))
  count <- local({
    calls <- 0
    function() calls <<- calls + 1
  })
  delayedAssign("unused", stop("forced"))
  makeActiveBinding("active", function() stop("run"), environment())
  checked <- (function(absent) {
    check_digits({
      total <<- total + 0.1
      record$rate <- record$rate * 1.1
      record$is_new <- is.null(record$is_new)
      c(total, record$rate, count() / 3, record$is_new / 3, 1 - cos(1e-9))
    })
  })()
  expect_true(all(checked$digits[1:4] > 15))
  expect_identical(list(total, record$rate, record$is_new, count()), list(1.1, 1.1, TRUE, 2))
})

test_that("each run starts from the same folder, options and attached data", {
  withr::local_dir(withr::local_tempdir())
  withr::local_options(rate = 1)
  withr::defer(detach("cars"))
  dir.create("results")
  checked <- check_digits({
    setwd("results")
    options(rate = getOption("rate") / 3)
    attach(cars)
    getOption("rate")
  })
  expect_gt(checked$digits, 15)
  expect_identical(list(basename(getwd()), getOption("rate"), sum(search() == "cars")), list("results", 1 / 3, 1L))
})

test_that("files stay as the double run left them, and each run reads back its own", {
  code <- quote({
    x <- 1 - cos(1e-9) + 1:2 / 3e20
    write.csv(data.frame(x), "table.csv")
    saveRDS(x, "x.rds")
    save(x, file = "x.rda")
    dput(x, "x.R")
    cat(x, "\n", file = "log.txt", append = TRUE)
    unlink("fresh.txt")
    write(x, "fresh.txt", append = TRUE)
    connection <- file("lines.txt")
    writeLines(as.character(x), connection)
    close(connection)
    sink("sunk.txt")
    print(x)
    sink()
    c(read.csv("table.csv")$x, readRDS("x.rds"), scan("lines.txt", quiet = TRUE), get(load("x.rda")))
  })
  contents <- function() unname(tools::md5sum(list.files()))
  withr::local_dir(withr::local_tempdir())
  eval(code)
  once <- contents()
  withr::local_dir(withr::local_tempdir())
  checked <- rlang::inject(check_digits(!!code))
  expect_identical(contents(), once)
  expect_identical(checked$in_double, character())
  expect_equal(as.double(checked$quad) / (5e-19 + 1:2 / 3e20), rep(1, 8))
})

test_that("a result that the double run cached is not vouched for", {
  withr::local_dir(withr::local_tempdir())
  checked <- check_digits({
    if (!file.exists("cache.rds")) {
      Sys.sleep(0.05)
      saveRDS(1 - cos(1e-7), "cache.rds")
    }
    readRDS("cache.rds")
  })
  expect_identical(checked$digits, NA_real_)
  expect_match(format(checked), "What the double run wrote to \"cache.rds\" stayed in double", all = FALSE)
})
