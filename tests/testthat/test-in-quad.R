# The largest relative error against exact values, which are given as MPFR numbers.
error_against <- function(x, exact) max(as.numeric(abs(to_mpfr(quad(x), 200) / exact - 1)))

test_that("everyday idioms keep 33 digits", {
  skip_if_not_installed("Rmpfr")
  idioms <- expression(
    x[-1] - x[-4] * 3,
    sum(x),
    prod(x),
    mean(x),
    cumsum(x),
    cumprod(x),
    rev(x),
    sort(x),
    range(x),
    rep(x, 2),
    c(1, x),
    diff(x),
    max(x, 0.125),
    pmin(x, 0.25),
    sqrt(x),
    exp(x),
    log(x),
    log(x, 2),
    x^2.5,
    2.5 %% x[2] + 1,
    sin(x),
    atan2(x, 3),
    tanh(x),
    gamma(x),
    lgamma(x),
    digamma(x + 3),
    cospi(x),
    log1p(x),
    Reduce(`+`, as.list(x))
  )
  exact <- 1 / Rmpfr::mpfr(c(7, 3, 11, 13), 200)
  on_mpfr <- list(x = exact, pmin = Rmpfr::pmin, atan2 = function(y, x) atan(y / x))
  on_mpfr$c <- function(...) do.call(c, lapply(list(...), Rmpfr::mpfr, 200))
  on_mpfr$mean <- function(x) sum(x) / length(x)
  on_mpfr$`%%` <- function(a, b) a - floor(a / b) * b
  on_mpfr$log <- function(x, base) if (missing(base)) log(x) else log(x) / log(Rmpfr::mpfr(base, 200))
  errors <- vapply(
    idioms,
    function(idiom) {
      found <- eval(bquote(in_quad(strict = TRUE, {
        x <- 1 / c(7, 3, 11, 13)
        .(idiom)
      })))
      expected <- if (identical(idiom[[1]], quote(Reduce))) sum(exact) else eval(idiom, on_mpfr)
      error_against(found, expected)
    },
    1
  )
  expect_identical(as.character(idioms[!(errors < 5e-33)]), character())
})

test_that("elements keep every bit as they are moved, stored and looped over", {
  seventh <- quad(1) / 7
  movers <- expression(
    ifelse(TRUE, x, 0),
    matrix(x, 2, 2)[2, ][1],
    t(cbind(0, x))[2],
    unlist(list(list(1), x))[2],
    sapply(1:2, function(i) x)[2],
    vapply(1:2, function(i) x, 1)[2],
    mapply(function(a, b) b, 1:2, c(1, x))[2],
    apply(array(x, c(1, 2, 2)), 3, max)[1],
    tapply(c(x, 0), 1:2, sum)[[1]],
    data.frame(a = c(1, x))[[2, "a"]],
    unique(c(x, x)),
    with(merge(data.frame(k = 1, a = x), data.frame(k = 1)), a),
    do.call("sum", list(x)),
    match.fun("+")(x, 0),
    stats::median(c(0, x, 1)),
    diag(x, 2)[4],
    as.numeric(as.difftime(x, units = "secs")),
    window(ts(c(1, x)), 2)[1],
    local({
      for (each in c(1, x)) {
        last <- each
      }
      last
    }),
    local({
      y <- integer()
      for (i in 1:3) {
        y[i] <- x
      }
      y[3]
    })
  )
  for (mover in movers) {
    found <- eval(bquote(in_quad(strict = TRUE, {
      x <- 1 / 7
      .(mover)
    })))
    expect_true(torch$equal(quad(found)$view(-1), seventh$view(1)), label = deparse1(mover))
  }
})

test_that("numbers that no double tells apart are sorted and matched rightly", {
  found <- in_quad({
    x <- 1 + c(3, 1, 2, 1) * 1e-30
    list(
      order(x),
      rank(x),
      duplicated(x),
      match(x[2], x),
      which.max(x),
      x[1] %in% 1,
      identical(x[2], x[3]),
      findInterval(x[3], sort(x))
    )
  })
  expect_equal(
    doubled(found),
    list(c(2, 4, 3, 1), c(4, 1.5, 3, 1.5), c(FALSE, FALSE, FALSE, TRUE), 2, 1, FALSE, FALSE, 3)
  )
})

test_that("calls are followed into closures, methods, environments and sourced files", {
  third <- function() 1 / 3
  counter <- local({
    total <- 0
    list(add = function() total <<- total + 1 / 3, total = function() total)
  })
  assign("size.pretend", function(x) 1 / unclass(x), globalenv())
  withr::defer(rm("size.pretend", envir = globalenv()))
  size <- function(x) UseMethod("size")
  script <- withr::local_tempfile(lines = "1 / 3")
  holder <- list2env(list(f = third))
  carrier <- structure(list(third), f = third)
  withr::local_options(quadtorch.test_third = third)
  routes <- expression(
    third(),
    attr(carrier, "f")(),
    do.call(function(f) f(), carrier),
    getOption("quadtorch.test_third")(),
    counter$add(),
    counter$total(),
    size(structure(3, class = "pretend")),
    source(script)$value,
    holder$f(),
    get("f", holder)(),
    lapply(list(third), function(f) f())[[1]],
    eval(parse(text = "1 / 3"), globalenv()),
    stats::binomial()$linkinv(0) * 0 + stats::Gamma()$linkinv(3),
    in_quad(function() 1 / 3)()
  )
  for (route in routes) {
    expect_true(torch$equal(quad(eval(call("in_quad", route))), quad(1) / 3), label = deparse1(route))
  }
  expect_s3_class(counter$total(), "quadruple")
  expect_identical(third(), 1 / 3)
})

test_that("a function is followed as soon as it is attached or loaded", {
  expect_false("package:splines" %in% search())
  withr::defer(detach("package:splines"))
  expect_true(in_quad({
    library(splines)
    is_shadowed(environment(bs))
  }))
  third_of_one <- `environment<-`(function() 1 / 3, globalenv())
  path <- withr::local_tempfile()
  save(third_of_one, file = path)
  rm(third_of_one)
  withr::defer(rm("third_of_one", envir = globalenv()))
  found <- in_quad({
    load(path, globalenv())
    third_of_one()
  })
  expect_same(quad(found), quad(1) / 3)
})

test_that("a function that is returned goes on computing in quad", {
  scaled <- in_quad(function(x, by = 3) x / by)
  expect_same(quad(scaled(1)), quad(1) / 3)
  expect_same(quad(scaled(by = 7, quadruple(2))), quad(2) / 7)
  ratio <- function(x, by = 3) x / by
  expect_same(quad(in_quad(ratio)(by = 7, 2)), quad(2) / 7)
  expect_same(quad(in_quad(sqrt)(2)), sqrt(quad(2)))
  expect_same(quad(in_quad(dexp)(1)), exp(quad(-1)))
  expect_same(quad(unserialize(serialize(scaled, NULL))(1)), quad(1) / 3)
})

test_that("a part of a call may be named `...`, or be empty", {
  dots <- function(...) match.call(expand.dots = FALSE)$...
  expect_identical(in_quad(dots(a, b)), dots(a, b))
  expect_identical(in_quad(bquote(x[, .(1L)])), quote(x[, 1L]))
  expect_identical(in_quad(deparse(update(lm(mpg ~ wt, mtcars), . ~ 1, evaluate = FALSE)$formula)), "mpg ~ 1") |>
    suppressWarnings()
})

test_that("`$` reads from anything that it does in R", {
  holders <- list(NULL, list(ab = 1L), pairlist(a = 1L), quote(f(a = 1L)), list2env(list(a = 1L)), 1L, mean, quote(a))
  for (holder in holders) {
    expect_identical(outcome_of(in_quad(holder$a)), outcome_of(holder$a))
  }
  withr::local_options(warnPartialMatchDollar = TRUE)
  expect_warning(in_quad(list(ab = 1L)$a), "partial match")
})

test_that("unusual arguments have the outcome that they have in R", {
  calls <- expression(
    `*`(v),
    `[<-`(v, 1:3, value = factor(1:2)),
    !named,
    !ts(v),
    abs(v, w),
    ts(v) > 1,
    pmax(v, NULL),
    duplicated(odd, incomparables = 3),
    match(v, v, incomparables = 0.25),
    which.min(list(a = s, b = w[1])),
    as.double(list(s, list(s)))
  )
  expect_identical(differences_in_quad(calls, oracle_values), character())
})

test_that("code that looks at itself sees what was typed", {
  inspect <- function(a, b) list(match.call(), substitute(a), missing(b), class(a), is.vector(a))
  expect_identical(in_quad(inspect(1 / 3)), list(quote(inspect(a = 1 / 3)), quote(1 / 3), TRUE, "numeric", TRUE))
  expect_identical(deparse(in_quad(y ~ x[1] / 3)), "y ~ x[1]/3")
  failing <- function() {
    for (i in 1:2) {
      stop("no")
    }
  }
  called <- function(code) tryCatch(code, condition = conditionCall)
  expect_identical(called(in_quad(failing())), quote(failing()))
  expect_identical(called(in_quad(1 / 3 + "a")), quote(1 / 3 + "a"))
  expect_identical(called(in_quad(sqrt(-1 / 3))), quote(sqrt(-1 / 3)))
  expect_identical(called(in_quad(diag(2)[3, ])), quote(diag(2)[3, ]))
})

test_that("constants have their digits, and integers, draws and classes stay as they are", {
  expect_same(quad(in_quad(c(pi, base::pi))), quad(c("pi", "pi")))
  expect_same(quad(in_quad(.Machine$double.eps)), quad(2)^-112)
  expect_identical(in_quad(sum(1:3) %/% 2L), 3L)
  expect_identical(
    withr::with_seed(1, as.double(in_quad(runif(3, 0, 1 / 3), strict = TRUE))),
    withr::with_seed(1, runif(3, 0, 1 / 3))
  )
  expect_identical(class(in_quad(as.Date("2020-01-01") + 1 / 3)), "Date")
  expect_identical(lapply(in_quad(data.frame(a = 0.1, b = 1L)), class), list(a = "quadruple", b = "integer"))
})

test_that("nothing drops to double unseen", {
  named <- function(code) tryCatch(code, quadtorch_warning_in_double = function(condition) condition$functions)
  expect_identical(named(in_quad(ptukey(1, 2, 3) + dwilcox(3, 3, 4))), c("ptukey", "dwilcox"))
  expect_identical(named(in_quad(sapply(3, dwilcox, 3, 4))), "dwilcox")
  expect_identical(named(in_quad(atan2(1i, 3))), "complex arithmetic")
  twice <- function(x) if (x) x * 2
  expect_identical(named(in_quad(twice(1 / 3))), "a step in or before `x * 2` in twice()")
  expect_identical(named(in_quad(writeBin(1 / 3, raw()))), "writeBin")
  expect_error(in_quad(ptukey(1, 2, 3), strict = TRUE), "ptukey", class = "quadtorch_error_in_double")
  withr::local_pdf(NULL)
  expect_silent(in_quad({
    plot(1 / 1:3)
    lines(1 / 1:3)
    system.time(sample(3, prob = 1 / 1:3))
    in_double(ptukey(1 / 3, 2, 3))
  }))
})

test_that("sizes, tests for zero and the times of a series raise no alarm", {
  calls <- expression(
    numeric(7 / 3),
    seq_len(7 / 3),
    matrix(0, 7 / 3, 2),
    !(1 / 3),
    diff(ts(1:30 / 2, start = c(2000, 2), frequency = 12)),
    cycle(window(AirPassengers, c(1950, 2), 1951)),
    stats::lag(AirPassengers, 2)
  )
  for (call in calls) {
    expect_equal(doubled(eval(call("in_quad", call, strict = TRUE))), eval(call), tolerance = 1e-15)
  }
  times <- in_quad(c(time(ts(1:3, start = c(2000, 2), frequency = 12))), strict = TRUE)
  expect_same(quad(times), quad(24001:24003) / 12)
  expect_warning(in_quad(ts(ptukey(1, 2, 3))), class = "quadtorch_warning_in_double")
})

test_that("all.equal() still allows times to differ by a millisecond", {
  noon <- as.POSIXct("2020-01-01 12:00:00", "UTC")
  expect_true(in_quad(all.equal(noon, noon + 1e-4)))
  expect_false(isTRUE(in_quad(all.equal(noon, noon + 1e-2))))
})

test_that("all.equal() asks for quad's digits, unless something has stayed in double", {
  expect_false(isTRUE(in_quad(all.equal(1, 1 + 1e-12))))
  expect_warning(agrees <- in_quad(all.equal(atan2(1i, 3i), atan(1 / 3) + 0i)), class = "quadtorch_warning_in_double")
  expect_true(agrees)
})

test_that("in_double() computes as R does, also with what was made inside", {
  found <- in_quad({
    x <- 1 / 3
    f <- function(y) (y + 1e-20) - y
    in_double(c(f(x), pi - 3, .Machine$double.eps))
  })
  expect_identical(as.double(found), c(0, pi - 3, 2^-52))
})

test_that("an error leaves R as it was", {
  level <- compiler::enableJIT(-1)
  expect_error(in_quad(stop("no")), "no")
  expect_identical(list(compiler::enableJIT(-1), flag("inside"), class(quadruple(1))), list(level, FALSE, "quadruple"))
})

test_that("an assignment in place never shows through another name", {
  found <- in_quad({
    x <- 1 / 1:3
    before <- x
    holder <- list(x)
    change <- function(y) `[<-`(y, 1, 7)
    change(x)
    for (i in 1:4) {
      x[i] <- 9
    }
    holder[[1]][2] <- 8
    counts <- kept <- 1:2 + 0L
    counts[1] <- 5L
    list(before, x, holder[[1]], kept)
  })
  expect_identical(doubled(found), list(1 / 1:3, rep(9, 4), c(1, 8, 1 / 3), 1:2))
})

test_that("it survives a collection at every allocation", {
  skip_on_cran()
  work <- function() {
    x <- c(a = 1, b = 2) / 3
    x[3] <- sqrt(x[[1]])
    x[1:2] <- cumsum(x)[2:3]
    c(sum(x), x > 1)
  }
  expected <- in_quad(work())
  found <- in_quad({
    gctorture2(20)
    result <- work()
    gctorture(FALSE)
    result
  })
  expect_same(quad(found), quad(expected))
})

test_that("a function that was saved means what its original does", {
  restored <- unserialize(serialize(list(transform = stats::fft, probability = stats::pnorm), NULL))
  expect_identical(in_quad(restored$transform(1:3 / 3), strict = TRUE), in_quad(fft(1:3 / 3)))
  expect_identical(as.character(in_quad(restored$probability(1), strict = TRUE)), as.character(in_quad(pnorm(1))))
})
