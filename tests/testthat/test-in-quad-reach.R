# Code that in_quad() reaches by other ways than a plain call.

expect_third <- function(x) expect_identical(format(x, digits = 30), paste0("0.", thirds(30)))
test_that("S4 methods are followed, with their arguments evaluated once", {
  here <- environment()
  share <- methods::setClass("Share", list(amount = "numeric", rule = "function"), where = here)
  methods::setGeneric("part_of", function(x, ...) standardGeneric("part_of"), where = here)
  methods::setMethod("part_of", "numeric", function(x, parts = 3, ...) x / parts, where = here)
  methods::setMethod("part_of", "Share", function(x, ...) share(amount = part_of(x@amount)), where = here)
  whole <- share(amount = 1, rule = function(x) x / 3)
  calls <- 0L
  expect_third(in_quad(part_of(calls <<- calls + 1L), strict = TRUE))
  expect_identical(calls, 1L)
  expect_third(in_quad(sapply(2, part_of, parts = 6), strict = TRUE))
  expect_third(in_quad(part_of(whole)@amount, strict = TRUE))
  expect_third(in_quad(whole@rule(1), strict = TRUE))
  expect_third(in_quad(methods::kronecker(diag(2), matrix(1 / 3))[1], strict = TRUE))
  expect_error(in_quad(part_of("a")), "part_of")
})

test_that("S4 methods that are not followed are named, though their results lie in slots", {
  here <- environment()
  mass <- methods::setClass("Mass", list(amount = "numeric"), prototype = list(amount = 0.1), where = here)
  methods::setMethod("/", c("Mass", "numeric"), function(e1, e2) mass(amount = e1@amount / e2), where = here)
  expect_silent(in_quad(mass()))
  expect_identical(named_in_double(in_quad(mass(amount = 1) / 3)), "/ (an S4 method)")
  record <- methods::setRefClass(
    "Record",
    list(amount = "numeric"),
    methods = list(initialize = function() amount <<- 1 / 3),
    where = here
  )
  expect_identical(named_in_double(in_quad(record$new())), "initialize (an S4 method)")
})

test_that("the methods of Reference Classes, and active bindings, are followed", {
  account <- methods::setRefClass(
    "Account",
    list(amount = "numeric"),
    methods = list(split = function(parts) amount <<- amount / parts),
    where = environment()
  )
  mine <- account$new(amount = 1)
  in_quad(mine$split(3), strict = TRUE)
  expect_third(in_quad(mine$amount))
  object <- new.env()
  makeActiveBinding("third", function() 1 / 3, object)
  expect_third(in_quad(object$third))
  expect_third(in_quad(evalq(third, object)))
})

test_that("forked workers compute in quad, and say what did not", {
  skip_on_os("windows")
  expect_third(in_quad(parallel::mclapply(1:2 / 7, function(x) x * 7 / 3, mc.cores = 2)[[1]], strict = TRUE))
  expect_third(in_quad(parallel::mcmapply(`/`, 1:2 / 7, 3 / 7, mc.cores = 2)[1], strict = TRUE))
  expect_identical(named_in_double(in_quad(parallel::mclapply(1:2, ptukey, 2, 3, mc.cores = 2))), "ptukey")
})

test_that("digits survive a new environment, a path into a list, and the arithmetic of grDevices", {
  expect_third(in_quad(`environment<-`(function() 1 / 3, baseenv())()))
  expect_third(in_quad(as.function(alist(1 / 3), globalenv())()))
  expect_third(in_quad(methods::getFunction("/")(1, 3)))
  expect_third(in_quad(list(list(1:3 / 6))[[c(1, 1, 2)]]))
  expect_third(in_quad(`[[<-`(list(a = c(1, 2)), c(1, 2), value = 1 / 3)$a[2]))
  expect_third(in_quad(grDevices::boxplot.stats(1:5 / 9)$stats[3]))
})

test_that("a package's function with no dots can read an item that is called `...`", {
  dots_of <- rlang::set_env(function(call) call$..., asNamespace("jsonlite"))
  expect_identical(in_quad(dots_of(list(... = 1L))), 1L)
})

test_that("functions and their environments compare as they do in R", {
  expect_identical(in_quad(all.equal(sd, var)), all.equal(sd, var))
  expect_true(in_quad(identical(environment(sd), asNamespace("stats"))))
  expect_identical(in_quad(environmentName(environment(`environment<-`(function() 1, globalenv())))), "R_GlobalEnv")
})

test_that("a recursion has room for the calls that operators become", {
  withr::local_options(expressions = 1000)
  descend <- function(n) if (n == 0) 1 / 3 else descend(n - 1) * 1 + 0
  expect_third(in_quad(descend(100)))
  expect_identical(getOption("expressions"), 1000L)
})

test_that("blocks of a large array are read and assigned as in base R", {
  cells <- array(1:12000 / 2, c(100, 60, 2), list(row = NULL, column = paste0("c", 1:60), side = c("a", "b")))
  codes <- expression(
    x[3, , ],
    x[c(5, 2), "c7", 2, drop = FALSE],
    x[2.5, 1, "b"],
    x[integer(), 1:2, ],
    x[-1, TRUE, 1],
    x[1, "none", 1],
    x[101, 1, 1],
    `[<-`(x, 4, , "a", value = 1:2),
    `[<-`(x, 4, 1:3, 1, value = 1:2)
  )
  outcome <- function(code) tryCatch(doubled(eval(code)), error = conditionMessage)
  for (code in codes) {
    expect_identical(
      outcome(bquote(in_quad((function(x) .(code))(cells * 1)))),
      outcome(bquote((function(x) .(code))(cells))),
      label = deparse(code)
    )
  }
  expect_identical(in_quad(`[[<-`(list(a = "x"), 2, value = "y")), list(a = "x", "y"))
})

test_that("dput() and deparse() write code that gives every bit back", {
  path <- withr::local_tempfile()
  expect_true(in_quad(strict = TRUE, {
    value <- list(data.frame(x = 1:2 / 7, g = factor("a")), matrix(c(pi, NA), 1), quote(a), 0.1, NULL)
    dput(value, path)
    identical(dget(path), value)
  }))
  user <- new.env(parent = globalenv())
  expect_third(evalq(in_quad(eval(str2lang(deparse(1 / 3)))), user))
})

test_that("rowsum() labels groups of dates as dates", {
  expect_identical(in_quad(rownames(rowsum(1:2, as.Date("2020-01-01") + 1:2 / 1))), c("2020-01-02", "2020-01-03"))
})

test_that("dplyr keeps the digits when it joins groups", {
  skip_if_not_installed("dplyr")
  groups <- dplyr::group_by(data.frame(g = c(1, 2, 1, 1), x = c(1, 5, 0, 0)), g)
  expect_third(in_quad(dplyr::summarise(groups, mean = mean(x))$mean[1], strict = TRUE))
  expect_third(in_quad(dplyr::mutate(groups, x = x / 3)$x[1], strict = TRUE))
  expect_third(in_quad(dplyr::bind_rows(data.frame(x = 1L), data.frame(x = 1 / 3))$x[2], strict = TRUE))
})
