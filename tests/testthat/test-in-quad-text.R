# The value, output, warnings and error of code, in which `x` is given.
outcome <- function(code, x, quad) {
  warnings <- character()
  run <- function() {
    if (quad) eval(bquote(in_quad(.(code))), list(x = quadruple(x))) else eval(code, list(x = x))
  }
  output <- utils::capture.output(
    value <- withCallingHandlers(
      tryCatch(run(), error = conditionMessage),
      warning = function(condition) {
        warnings <<- c(warnings, conditionMessage(condition))
        invokeRestart("muffleWarning")
      }
    )
  )
  plain <- function(x) nearest_doubles(without_quadruple(x))
  value <- if (is.list(value)) rapply(value, plain, how = "replace") else plain(value)
  list(value = value, output = output, warnings = warnings)
}

expect_as_in_base <- function(code, x = 0) {
  testthat::expect_identical(outcome(code, x, TRUE), outcome(code, x, FALSE), label = deparse1(code))
}

test_that("text of exact numbers is base R's", {
  withr::local_seed(3)
  idioms <- expression(
    as.character(x),
    as.character(list(x[1], x, "a")),
    as.vector(x, "character"),
    paste("a", x, factor("b"), sep = "-"),
    paste0(x, collapse = "|"),
    paste(list(x[1], x)),
    paste(x, sep = 1),
    toString(x),
    nchar(x),
    encodeString(x, width = 9),
    format(x),
    format(x, digits = 15, nsmall = 2),
    format(list(a = x, b = "b")),
    format(x, digits = -1),
    format.info(x),
    prettyNum(x, big.mark = ","),
    formatC(x, digits = 8, format = "g", big.mark = ","),
    sprintf("%5.2f %s %e", x, x, x),
    sprintf("%d", x),
    gettextf("%g", x),
    cat(x, "a", list(x[1], 2L), sep = "|", fill = 30),
    print(x),
    print(list(a = x, b = list(matrix(x, 2), "c")), digits = 15),
    print(data.frame(x, y = "a")),
    print(summary(x)),
    str(list(x)),
    deparse(x),
    deparse(formals(function(a) 1)$a),
    as.character(formals(function(a, b = 1) 1)$a),
    paste(formals(function(a, b = 1) 1)),
    deparse(call("f", x)),
    dput(data.frame(x)),
    write.csv(data.frame(x, y = "a")),
    write.table(matrix(x, 2), dec = ","),
    factor(x),
    names(table(x)),
    names(split(1:4, x))
  )
  for (trial in 1:6) {
    x <- exact_doubles(4)
    for (code in idioms) {
      expect_as_in_base(code, x)
    }
  }
})

test_that("few digits of any number are those of a double", {
  idioms <- expression(
    cat(x / 7, 1e5 / x, "\n"),
    print(matrix(x / 7, 2)) > 0,
    format(x / 7, nsmall = 2),
    format(x / 7, digits = 10, big.mark = ","),
    printed(print(list(a = x / 7, b = list(c = matrix(x / 7, 2), "d"), data.frame(x / 7)), digits = 11)),
    printed(print(structure(x / 7, unit = "m", scale = 1 / 3), digits = 11)),
    sprintf("%.2f", c(2.675, 0.125, 1.005)),
    sprintf(c("%2$s: %1$8.3f%%", "%+.4e %s", NA), x / 7, "a"),
    sprintf("%*.f|%-12G|%012.4g|%#.3g|%d", 6:9, x / 7, x / 7e9, -x / 7, x / 7, 1L),
    formatC(c(a = x / 7, b = NA)),
    formatC(x * 1e4 / 7, format = "f", big.mark = ",", width = 14),
    formatC(x / 7, digits = 3, format = "fg", flag = "#"),
    formatC(x / 7, format = "E", width = -14, decimal.mark = ","),
    formatC(x / 7, digits = 8, flag = "0"),
    levels(cut(x / 7, 3))
  )
  for (code in idioms) {
    expect_as_in_base(code, c(1, -20, 300, 40000))
  }
})

test_that("our printf() is C's", {
  withr::local_seed(4)
  for (trial in 1:300) {
    x <- exact_doubles(4, special = FALSE)
    conversion <- one_of("f", "e", "E", "g", "G")
    flags <- sample(c("-", "+", " ", "0", "#"), sample(0:2, 1))
    precision <- sample(0:40, 1)
    width <- sample(30, 1)
    format <- paste0("%", paste(flags, collapse = ""), width, ".", precision, conversion)
    expect_identical(printf_text(bare_quads(x), conversion, precision, width, flags), sprintf(format, x))
  }
})

test_that("more digits show when they are asked for, and raise no alarm", {
  third <- paste0("0.", thirds(30))
  expect_identical(in_quad(format(1 / 3, digits = 30), strict = TRUE), third)
  expect_identical(in_quad(format(list(1 / 3), digits = 30), strict = TRUE), third)
  expect_identical(in_quad(sprintf("%.30f", 1 / 3), strict = TRUE), third)
  expect_identical(in_quad(formatC(1 / 3, digits = 30, format = "g"), strict = TRUE), third)
  expect_identical(in_quad(sprintf("%.25f", 0.1)), paste0("0.1", strrep("0", 24)))
  expect_identical(in_quad(format(factorial(25), scientific = FALSE)), "15511210043330985984000000")
  expect_output(in_quad(print(list(1 / 3), digits = 30), strict = TRUE), third)
  expect_output(in_quad(print(data.frame(x = 1 / 3), digits = 30), strict = TRUE), third)
  expect_output(in_quad(cat(10^400 / 3), strict = TRUE), "^3.333333e\\+399$")
  expect_output(in_quad(print(10^-400 / 3), strict = TRUE), "3.333333e-401")
  expect_identical(in_quad(deparse(call("f", 1 / 3)), strict = TRUE), deparse(call("f", 1 / 3)))
})

test_that("labels have at most 33 digits", {
  third <- paste0("0.", thirds(33))
  expect_identical(in_quad(paste(c(1 / 3, 0.1 + 0.2, 1e5)), strict = TRUE), c(third, "0.3", "1e+05"))
  expect_identical(in_quad(sprintf("%s", 1 / 3), strict = TRUE), third)
  expect_identical(in_quad(nchar(c(a = 1 / 3)), strict = TRUE), c(a = 35L))
  expect_identical(in_quad(levels(factor(1 + c(1e-20, 0))), strict = TRUE), c("1", "1.00000000000000000001"))
  expect_identical(in_quad(paste(as.Date("2020-01-01") + 1 / 3)), "2020-01-01")
  expect_identical(
    printed(in_quad(write.csv2(data.frame(x = c(1 / 3, NA), y = "a")), strict = TRUE)),
    c("\"\";\"x\";\"y\"", paste0("\"1\";0,", thirds(33), ";\"a\""), "\"2\";NA;\"a\"")
  )
  expect_identical(printed(in_quad(write.table(matrix(1 / 3)), strict = TRUE)), c("\"V1\"", paste("\"1\"", third)))
})

test_that("reading follows base R's rules", {
  idioms <- expression(
    as.numeric(c(a = " 1.5 ", "1e", "0x1p3", "1d2", "-inf", "NaN", "NA", NA, "")),
    as.numeric(c("1/2", "pi", "1")),
    scan(text = "1 2.5\nNA 4", quiet = TRUE),
    scan(text = "1,5;;3", sep = ";", dec = ",", quiet = TRUE),
    scan(text = "1 a", quiet = TRUE),
    scan(text = "", quiet = TRUE),
    scan(text = "a 1.5 x\nb 2 y", what = list(name = "", size = 0, NULL), quiet = TRUE),
    scan(text = "1 2", what = 0L, quiet = TRUE),
    type.convert(c("1", "2"), as.is = TRUE),
    type.convert(matrix(c("1.5", "-", "", "2"), 2), na.strings = "-", as.is = TRUE),
    read.csv(text = "a,b,c\n1.5,x,1\n,y,2"),
    read.csv2(text = "a;b\n1,5;x", colClasses = c("numeric", "factor"))
  )
  for (code in idioms) {
    expect_as_in_base(code)
  }
})

test_that("reading keeps every digit", {
  text <- c("0.123456789012345678901234567890123", "1e+4000")
  expect_identical(as.character(in_quad(as.numeric(text), strict = TRUE)), text)
  expect_identical(as.character(in_quad(scan(text = text, quiet = TRUE), strict = TRUE)), text)
  expect_identical(as.character(in_quad(type.convert(list(text), as.is = TRUE), strict = TRUE)[[1]]), text)
  expect_identical(as.character(in_quad(read.table(text = text), strict = TRUE)$V1), text)
  expect_identical(as.character(in_quad(read.csv(text = c("x", text), colClasses = "numeric"), strict = TRUE)$x), text)
  expect_identical(as.character(in_quad(read.csv2(text = c("x", chartr(".", ",", text))), strict = TRUE)$x), text)
})
