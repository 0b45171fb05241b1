local_script <- function(..., frame = parent.frame()) withr::local_tempfile(lines = c(...), .local_envir = frame)

test_that("a script is checked by its variables and by what it prints", {
  script <- local_script(
    "began <- Sys.time()",
    "upper <- function(z) 1 - pnorm(z)",
    "p <- upper(7)",
    "for (z in 4) looped <- upper(z)",
    "label <- paste('sd', sd(cars$dist))",
    "fit <- lm(dist ~ speed, cars)",
    "upper(6)",
    "print(upper(5))",
    "pdf(NULL)",
    "dev.off()"
  )
  expect_output(checked <- check_digits(source(script, local = TRUE)), "2.866516e-07")
  expect_named(checked$digits, c("fit", "label", "looped", "p", "z", "upper(6)", "print(upper(5))"))
  right <- -log10(abs((1 - pnorm(7:4)) / pnorm(7:4, lower.tail = FALSE) - 1))
  poor <- c("p", "upper(6)", "print(upper(5))", "looped")
  expect_equal(unlist(checked$digits[poor], use.names = FALSE), right, tolerance = 1e-3)
  expect_identical(sub("^ +[0-9.]+ +", "", grep("^ ", format(checked), value = TRUE)), poor[right < 13])
  expect_match(format(checked), "lost in `1 - pnorm(z)`, in upper().", fixed = TRUE, all = FALSE)
  expect_no_match(format(checked), "differ")
  expect_true(is_quadruple(checked$quad$p))
})

test_that("a script leaves the global variables as one run of it does", {
  withr::defer(rm("script_rate", "script_lost", envir = globalenv()))
  rlang::env_poke(globalenv(), "script_rate", 1 / 7)
  script <- local_script("script_rate <- script_rate * 10", "script_lost <- 1 - cos(1e-9)")
  checked <- check_digits(base::source(script))
  expect_identical(mget(c("script_rate", "script_lost"), globalenv()), list(script_rate = 1 / 7 * 10, script_lost = 0))
  expect_identical(checked$digits$script_lost, 0)
  expect_gt(checked$digits$script_rate, 15)
})

test_that("a script that is empty, fails or is absent says so", {
  empty <- local_script("# Nothing.")
  expect_match(format(check_digits(source(empty)))[1], "no numbers")
  failing <- local_script("stop('no data')")
  expect_error(check_digits(source(failing)), "no data")
  expect_error(suppressWarnings(check_digits(source(tempfile()))), "cannot open")
  singular <- local_script("corner <- solve(1 / (outer(1:14, 1:14, '+') - 1))[1]")
  expect_equal(as.double(check_digits(source(singular, local = TRUE))$quad$corner), 196)
})
