expect_as_in_r <- function(templates, count, ...) {
  set.seed(1)
  expect_identical(differences_in_quad(filled_in(templates, count, ...), oracle_values), character())
}

numbers <- setdiff(names(oracle_values), c("text", "items", "nothing"))

test_that("operators give R's values, attributes, warnings and errors", {
  operators <- c("+", "-", "*", "%%", "%/%", "==", "!=", "<", ">=", "&")
  # R leaves it open whether NA or NaN wins.
  expect_as_in_r(
    lapply(operators, function(name) call(name, quote(.a), quote(.b))),
    90,
    setdiff(names(oracle_values), c("nan", "zero"))
  )
  expect_as_in_r(
    expression(-.a, +.a, !.a, .a / w, .a^2, .a^0, 1^.a, .a / 0, .a + nan, (-Inf)^round(.a), s:4, 0:.a),
    25,
    setdiff(numbers, c("special", "i", "l"))
  )
})

test_that("mathematical and summary functions do too", {
  exact <- c("abs", "sign", "floor", "ceiling", "trunc", "round", "signif", "cumsum", "cummax", "cummin", "Re", "Mod")
  summaries <- c("sum", "max", "min", "range", "which.max", "anyNA", "is.na", "is.nan", "is.finite", "is.infinite")
  expect_as_in_r(lapply(c(exact, summaries), function(name) call(name, quote(.a))), 25)
  expect_as_in_r(
    expression(
      sum(.a, .b, na.rm = TRUE),
      max(.a, .b, na.rm = TRUE),
      min(.a, .b),
      range(.a, finite = TRUE),
      pmax(.a, .b),
      pmin(.a, .b, na.rm = TRUE),
      round(.a, 3),
      sqrt(.a * .a),
      sqrt(-abs(.a) - 1),
      log(.a * 0),
      mean(.a * 3),
      diff(.a),
      prod(.a[1:2])
    ),
    20,
    numbers
  )
})

test_that("every kind of subscript reads and assigns as in R", {
  subscripts <- list(
    2,
    -1,
    0,
    9,
    NA,
    TRUE,
    c(2, 1),
    c(-1, 2),
    "a",
    "q",
    quote(l),
    quote(i),
    NULL,
    1.5,
    quote(cbind(1, 2))
  )
  one <- function(template) lapply(subscripts, function(i) do.call(substitute, list(template, list(.i = i))))
  reads <- expression(.a[.i], .a[[.i]], .a[.i, ], .a[, .i, drop = FALSE], .a[.i, 1])
  expect_as_in_r(do.call(c, lapply(reads, one)), 6)
  assigned <- function(target) {
    bquote({
      x <- .a
      .(target) <- .b
      list(x, .a)
    })
  }
  expect_as_in_r(do.call(c, lapply(lapply(expression(x[.i], x[[.i]], x[.i, ], x[1, .i]), assigned), one)), 8)
})

test_that("functions that move, sort and match elements do as in R", {
  expect_as_in_r(
    expression(
      c(.a, .b),
      c(x = .a, .b, recursive = TRUE),
      rep(.a, 2),
      rep(.a, each = 2, length.out = 5),
      rep_len(.a, 3),
      rev(.a),
      t(.a),
      aperm(.a),
      cbind(.a, .b),
      rbind(first = .a, .b),
      matrix(.a, 2, byrow = TRUE),
      array(.a, c(1, 3)),
      diag(.a),
      unlist(list(p = .a, list(.b))),
      as.list(.a),
      as.vector(.a),
      as.integer(.a),
      as.logical(.a),
      as.numeric(.a),
      `length<-`(.a, 3),
      append(.a, .b, 1),
      head(.a, -1),
      ifelse(l, .a, .b),
      split(.a, 1:2),
      sort(.a),
      sort(.a, TRUE, na.last = TRUE),
      order(.a, decreasing = TRUE),
      rank(.a),
      unique(.a),
      duplicated(.a),
      match(.a, .b),
      setdiff(.a, .b),
      is.unsorted(.a),
      findInterval(.a, w),
      rle(.a),
      identical(.a, .b),
      sapply(.a, identity),
      vapply(.a, `-`, 1),
      apply(.a, 1, sum),
      mapply(c, .a, .b),
      Reduce(`+`, .a, accumulate = TRUE),
      seq(s, 4, by = 0.25),
      seq(s, length.out = 3),
      seq(w[1], w[2], length.out = 5)
    ),
    14
  )
})

test_that("outside in_quad(), the methods of a quadruple do as R does", {
  set.seed(2)
  templates <- expression(
    .a + .b,
    .a * 2L,
    3 - .a,
    .a < .b,
    -.a,
    abs(.a),
    round(.a, 2),
    cumsum(.a),
    sum(.a, .b),
    range(.a),
    mean(.a * 3),
    .a[-1],
    .a[[1]],
    .a[, 1],
    .a[9],
    c(.a, 1),
    rep(.a, 2),
    rev(.a),
    t(.a),
    sort(.a),
    order(.a),
    unique(.a),
    duplicated(.a),
    match(.a, .b),
    diff(.a),
    is.na(.a),
    is.finite(.a),
    as.integer(.a),
    as.list(.a),
    cbind(.a, 1),
    replace(.a, 2, .b),
    length(.a)
  )
  calls <- filled_in(templates, 12, setdiff(numbers, c("i", "l", "nan")))
  expect_identical(differences_in_quad(calls, oracle_values, eval), character())
})
