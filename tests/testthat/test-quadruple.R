test_that("a double means what was typed", {
  typed <- c("0.1", "5.1", "4.91e-6", "123456.789012", "1e23", "-2.5e-300", "1e-320", "1.7e308")
  expect_same(quad(quadruple(as.numeric(typed))), quad(typed))
  binary <- c(1 / 3, 0.1 + 0.2, 2^-1074, 2^-70, 0.1234567890123)
  expect_same(quad(quadruple(binary)), quad(binary))
  expect_same(quad(quadruple(0.1, binary = TRUE)), quad(0.1))
  expect_identical(sum(quadruple(iris$Sepal.Length) == 5.1), 9L)
  set.seed(1)
  text <- sprintf("%.*e", sample(0:11, 2000, TRUE), runif(2000) * 10^sample(-300:300, 2000, TRUE))
  expect_same(quad(quadruple(as.numeric(text))), quad(text))
})

test_that("it is made from text, fractions, tensors and mpfr numbers, with its names and dimensions", {
  expect_same(quad(quadruple(c("1/3", " 2 / 7", "1e4000"))), quad(c("1", "2", "1e4000")) / c(3, 7, 1))
  expect_identical(is.nan(quadruple(c("NA", NA, "NaN"))), c(FALSE, FALSE, TRUE))
  expect_identical(names(quadruple(c(a = "1"))), "a")
  tensor <- random_quads(2, 3)
  expect_same(quad(quadruple(tensor)), tensor)
  expect_same(quad(quadruple(tensor)[2, ]), tensor[2, ])
  expect_refused(quadruple(c("1", "1,5")), "value", "position 2.*comma")
  expect_refused(quadruple(torch$zeros(2^40, 0)), "argument", "dim")
  expect_refused(quadruple(factor(1)), "argument", "factor")
  skip_if_not_installed("Rmpfr")
  expect_same(quad(quadruple(1 / Rmpfr::mpfr(3, 200))), quad(1) / 3)
})

test_that("beside a tensor it counts as a float128 tensor", {
  third <- quadruple("1/3")
  expect_same(torch$ones(2) * third, quad(c(1, 1)) / 3)
  expect_same(third - torch$zeros(1), quad(1)$view(1) / 3)
  expect_same(torch$exp(third), exp(quad(1) / 3))
})

test_that("it is a value, short or long", {
  for (n in c(3, 100, 20000)) {
    x <- 1 / quadruple(seq_len(n))
    y <- x
    names(y) <- seq_len(n)
    y[3] <- 7
    expect_same(quad(x), 1 / quad(seq_len(n)))
    expect_same(quad(y[2:3]), c(0.5, 7))
  }
})

test_that("what R writes into the doubles of a quad counts, and the rest keep their digits", {
  x <- unclass(1 / quadruple(1:3))
  x[1] <- 0.1
  expect_same(quad(x), quad(c("0.1", "0.5", "1")) / c(1, 1, 3))
})

test_that("saving keeps every bit, and the first format still opens", {
  x <- quadruple(c(a = "1/3", b = NA, c = "NaN", d = "-1e-4940"))
  for (loaded in list(unserialize(serialize(x, NULL)), readRDS(test_path("fixtures", "quadruple-format-1.rds")))) {
    expect_same(quad(loaded), quad(c("1", "NaN", "NaN", "-1e-4940")) / c(3, 1, 1, 1))
    expect_identical(is.nan(loaded), c(a = FALSE, b = FALSE, c = TRUE, d = FALSE))
  }
  expect_same(quad(in_new_process(function(x) x[1] * 2, x)), quad(2) / 3)
})

test_that("dropped digits are told when the top-level call ends, but not for plots or for as.double()", {
  skip_on_cran()
  skip_if_not_installed("callr")
  told <- function(line) {
    script <- withr::local_tempfile(lines = c("x <- quadtorch::quadruple('1/3')", "pdf(NULL)", line))
    grepl("dropped", callr::rscript(script, show = FALSE)$stderr)
  }
  expect_true(told("y <- ifelse(TRUE, x, 0)"))
  expect_false(told(c("x", "plot(x)", "y <- as.double(x)", "y <- pnorm(x * 0)")))
  expect_false(told(c("options(quadtorch.dropped_digits = FALSE)", "y <- pnorm(x)")))
  expect_warning(sd(quadruple(c("1/3", "1"))), "in_quad", class = "quadtorch_warning_precision")
})

test_that("a conversion that another package makes counts as dropping digits", {
  convert <- function(x) as.double(x)
  flag("dropped", FALSE)
  rlang::set_env(convert, globalenv())(quadruple("1/3"))
  expect_false(flag("dropped"))
  rlang::set_env(convert, asNamespace("jsonlite"))(quadruple("1/3"))
  expect_true(flag("dropped", FALSE))
})

test_that("round() and signif() give the nearest decimal where a double cannot hold the power of ten", {
  for (places in c(22:26, 40, 48, 49)) {
    x <- quadruple(paste0("1.0369234567e", 5 - places))
    expect_true(round(x, places) == quadruple(paste0("1.03692e", 5 - places)), label = places)
    expect_true(signif(quadruple(paste0("1.0369234567e", 5 + places)), 6) == quadruple(paste0("103692e", places)))
  }
})

test_that("match() tells apart neighbouring quads, and those past the range of a double", {
  steps <- 1 + quadruple(-40:40) * 2^-112
  for (centre in c("1/3", "-0.1", "1", "0x1.00000000000008p0", "1e-310", "3e300", "1e400", "-1e-4000")) {
    x <- quadruple(centre) * steps
    expect_identical(match(rev(x), x), 81:1, label = centre)
    expect_identical(match(x + 0i, x), 1:81, label = centre)
  }
  x <- quadruple(c("0.1", "1/3", "1e400", "1e-400", "Inf", "0", NA))
  expect_identical(match(x, c(0.1, 1 / 3, Inf, 0, NA)), c(1L, NA, NA, NA, 3L, 4L, 5L))
  expect_false(quadruple(0.1, binary = TRUE) %in% x)
})
