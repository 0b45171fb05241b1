test_that("format() lays quadruples out as base R does doubles", {
  withr::local_seed(1)
  for (trial in 1:400) {
    x <- exact_doubles(sample(0:5, 1))
    if (trial %% 5 == 0) {
      names(x) <- letters[seq_along(x)]
    }
    if (trial %% 7 == 0) {
      x <- matrix(x, 1)
    }
    arguments <- list(
      digits = sample(12, 1),
      nsmall = one_of(0, 0, 2),
      trim = one_of(TRUE, FALSE),
      width = one_of(NULL, 12),
      scientific = one_of(NA, NA, TRUE, 3, -2),
      big.mark = one_of("", "", "'"),
      decimal.mark = one_of(".", ".", ","),
      drop0trailing = one_of(FALSE, FALSE, TRUE)
    )
    expect_identical(do.call(format, c(list(quadruple(x)), arguments)), do.call(format, c(list(x), arguments)))
  }
})

test_that("print() lays vectors and arrays out as base R does doubles", {
  withr::local_seed(2)
  for (trial in 1:150) {
    shape <- one_of(NULL, NULL, 24, c(4, 6), c(2, 3, 4), c(24, 1))
    x <- exact_doubles(24)
    dim(x) <- shape
    if (trial %% 2 == 0 && is.null(shape)) {
      names(x) <- strrep(letters[1:24], 1:24 %% 9 + 1)
    }
    if (trial %% 2 == 0 && !is.null(shape)) {
      dimnames(x) <- lapply(shape, function(size) strrep(letters[1:size], 9))
    }
    arguments <- list(digits = sample(12, 1), na.print = one_of(NULL, "-"), print.gap = one_of(NULL, 3))
    expect_identical(
      printed(do.call(print, c(list(quadruple(x)), arguments))),
      printed(do.call(print, c(list(x), arguments)))
    )
  }
  expect_identical(printed(quadruple(matrix(0, 0, 2))), printed(matrix(0, 0, 2)))
  expect_output(print(quadruple(numeric())), "quadruple(0)", fixed = TRUE)
})

test_that("printing stops at max.print", {
  withr::local_options(max.print = 10)
  for (shape in list(NULL, c(250, 4), c(2, 2, 250))) {
    x <- `dim<-`(rep(1:4 / 4, 250), shape)
    expect_identical(printed(quadruple(x)), printed(x))
    expect_lt(length(unlist(printed_groups(x, 10))), 20)
  }
})

test_that("33 digits show, and padding adds no noise", {
  expect_identical(printed(quadruple("1/3")), paste0("[1] 0.", thirds(33)))
  expect_identical(format(quadruple(c("0.1", "0.25"))), c("0.10", "0.25"))
  expect_identical(format(quadruple(c("1/3", "-100.1")))[2], paste0("-100.1", strrep("0", 32)))
  expect_identical(format(quadruple(c("1/3", "100/3")))[2], paste0("33.", thirds(31), "  "))
  expect_identical(format(quadruple(c("1/3", "100/3")), trim = TRUE)[2], paste0("33.", thirds(31)))
  expect_identical(format(quadruple("1e60"), scientific = FALSE), paste0("1", strrep("0", 60)))
  expect_identical(format(quadruple(2^120), scientific = FALSE), format(2^120, scientific = FALSE))
  # A tenth in binary128 is 0.1000000000000000000000000000000000048148...
  expect_identical(format(quadruple("0.1"), digits = 37), "0.1000000000000000000000000000000000048")
  expect_error(format(quadruple(1), digits = 51), "digits")
  expect_error(print(quadruple(1), digits = -1), "digits")
})

test_that("numbers past double's range have their text", {
  x <- quadruple(c("1.5e4000", "-2e-4000", NA, "Inf"))
  expect_identical(format(x), c(" 1.5e+4000", "-2.0e-4000", "        NA", "       Inf"))
  expect_identical(as.character(x), c("1.5e+4000", "-2e-4000", NA, "Inf"))
})

test_that("as.character() keeps every bit", {
  x <- sqrt(quadruple(1:200)) / 7
  expect_true(all(quadruple(as.character(x)) == x))
  expect_identical(toString(quadruple(c(a = 0.1, b = -0, c = 1e5))), "0.1, 0, 1e+05")
})

test_that("str() and summary() name the type and keep its digits", {
  x <- quadruple(c(1, 2, 4, NA)) / 3
  expect_identical(printed(str(x)), " quadruple [1:4] 0.333 0.667 1.333 NA")
  expect_output(str(x[1], digits.d = 30), thirds(30))
  expect_output(str(data.frame(x)), "$ x: quadruple  0.333", fixed = TRUE)
  expect_true(summary(x)[["Median"]] == x[2])
  expect_output(print(summary(x)), thirds(33))
  expect_identical(summary(data.frame(x)), summary(data.frame(x = c(1, 2, 4, NA) / 3)))
  expect_match(summary(data.frame(x), digits = 30)[1], thirds(30))
  expect_identical(summary(quadruple(diag(2))), summary(diag(2)))
})
