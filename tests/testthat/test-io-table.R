# Tensors parse their text apart from read_quad(), and their shortest text stands for their bits.
expect_numbers <- function(column, text) {
  expect_true(is_quadruple(column))
  expect_identical(as.character(quad(column)), as.character(quad(text)))
}

read_text <- function(..., options = list()) do.call(read_quad, c(list(text = c(...)), options))

saved <- function(lines, name = "table.csv", encoding = "UTF-8", eol = "\n", frame = parent.frame()) {
  path <- file.path(withr::local_tempdir(.local_envir = frame), name)
  writeBin(iconv(paste0(lines, eol, collapse = ""), "UTF-8", encoding, toRaw = TRUE)[[1]], path)
  path
}

in_doubles <- function(table) {
  table[] <- lapply(table, function(column) if (is_quadruple(column)) as.double(column) else column)
  table
}

test_that("read_quad() keeps every digit, and the whole range", {
  long <- c("0.1234567890123456789012345678901234", "1e-4000", "-1.5D4000", "123456789012345678901234567890")
  table <- expect_silent(read_quad(saved(c("x,n", paste0(long, ",", 1:4)))))
  expect_identical(class(table), "data.frame")
  expect_numbers(table$x, long)
  expect_numbers(table$n, 1:4)
  # With no header, fread() alone would take such a first row as one.
  expect_numbers(expect_silent(read_text("1e4000,1", "2,3"))$V1, c("1e4000", "2"))
  expect_numbers(read_text(paste0(long[4], ",1"), "2,3")$V1, c(long[4], "2"))
  expect_numbers(read_text("\u22121,2", "\u00a03,4")$V1, c(-1, 3))
})

test_that("text stays text, and blank cells are NA", {
  table <- expect_silent(read_text(
    "word,code,day,flag,x",
    "pi,007,2024-02-01,TRUE,",
    "\"say \"\"a,b\"\"\",12,2024-02-02,,NaN",
    ",,,FALSE,NA"
  ))
  expect_identical(table$word, c("pi", "say \"a,b\"", NA))
  expect_identical(table$code, c("007", "12", NA))
  expect_identical(table$day, c("2024-02-01", "2024-02-02", NA))
  expect_identical(table$flag, c(TRUE, NA, FALSE))
  expect_identical(is.na(table$x) + is.nan(table$x), c(1L, 2L, 1L))
  expect_identical(as.double(read_text("x", "1", "", "2", "")$x), c(1, NA, 2))
  expect_numbers(read_text("1 2", "", "3 4")$V1, c(1, 3))
  expect_identical(dim(read_text("a,b")), c(0L, 2L))
})

test_that("what write.csv() and write.table() write comes back, with its row names", {
  path <- withr::local_tempfile()
  tables <- list(
    mtcars,
    women,
    women[c(3, 7), ],
    data.frame(V1 = c(0.5, 2), V2 = c(3, NA)),
    data.frame(`2001` = c(0.5, 2), `2002` = c(3, 4), check.names = FALSE),
    data.frame(word = c("a \"b\"", "two\nlines"), row.names = c("x", "y"))
  )
  for (table in tables) {
    for (write in list(write.csv, write.table, function(...) write.table(..., sep = "\t", col.names = NA))) {
      write(table, path)
      read <- in_doubles(expect_silent(read_quad(path)))
      expect_identical(as.list(read), as.list(table))
      expect_identical(row.names(read), row.names(table))
    }
  }
  write.csv2(mtcars, path)
  expect_identical(in_doubles(read_quad(path, dec = ",", select = c("wt", "mpg"))), mtcars[c("wt", "mpg")])
  expect_named(read_text(",x", "a,1", "a,2"), c("V1", "x"))
  expect_named(read_text("V1,x", "a,1", "b,2"), c("V1", "x"))
})

test_that("a bad cell is named, and its column keeps its text", {
  lines <- c("a,b", "1,2", "3,4.o", "5,6")
  expect_warning(table <- read_text(lines), "\"4.o\" in row 2 of column `b`", class = "quadtorch_warning_cell")
  expect_identical(table$b, c("2", "4.o", "6"))
  expect_identical(as.double(expect_silent(read_quad(text = lines, na.strings = "4.o"))$b), c(2, NA, 6))
  expect_warning(table <- read_quad(text = lines, colClasses = "numeric"), "\"4.o\" .* are NA")
  expect_identical(as.double(table$b), c(2, NA, 6))
  expect_silent(read_quad(text = lines, colClasses = c(b = "character")))
  expect_warning(read_text("x", "-", "1", "-", "-"), "3 bad cells")
  for (cell in c("#N/A", "1e5000", "-1e-5000", "5%")) {
    expect_warning(read_text("a,b", "1,2", paste0("3,", cell)), cell, class = "quadtorch_warning_cell")
  }
})

test_that("decimal commas are read when asked for, and thousands are never guessed", {
  for (dec in c(",", "auto")) {
    for (lines in list(c("0,1;2,5", "0,3;4,5"), c("0,1 2,5", "0,3 4,5"), c("a;b", "0,1;2", "0,3;4"))) {
      expect_numbers(expect_silent(read_quad(text = lines, dec = dec))[[1]], c("0.1", "0.3"))
    }
  }
  expect_numbers(read_quad(text = c("x", "1,5", "2,5"), dec = ",")$x, c(1.5, 2.5))
  expect_identical(read_quad(text = c("a;b", "1.2 or 1,2;0,5"), dec = ",")$a, "1.2 or 1,2")
  expect_identical(dimnames(read_quad(text = c(";x", "a;0,1", "b;0,2"), dec = ",")), list(c("a", "b"), "x"))
  expect_warning(read_text("a;b", "0,1;2", "0,3;4"), "pass `dec = \",\"`")
  expect_warning(read_text("x", "1,5", "2,5"), "`dec`")
  expect_warning(read_text("a;1,5", "b;2,5"), "split at commas")
  expect_warning(read_text("0,1;0,2", "0,3;0,5"), "split at commas", class = "quadtorch_warning_decimal")
  expect_warning(read_quad(text = c("a;b", "1,125;2"), dec = "auto"), "\"1,125\"")
  expect_warning(read_quad(text = c("a;b", "1.125;2"), dec = ","), "\"1.125\"")
  expect_warning(read_text("a;b", "1.125;2"), "may set off thousands")
  expect_numbers(expect_silent(read_quad(text = c("a;b", "1.125;2"), dec = "."))$a, 1.125)
  expect_warning(read_text("a,b", "\"1,234.5\",2"), "sets off its thousands")
})

test_that("no line is left out or taken as a header unseen", {
  expect_message(
    table <- read_text("Run 1", "", "a,b,c", "1,2,3", "4,5,6"),
    "Line 1, \"Run 1\", is left out as a title"
  )
  expect_named(table, c("a", "b", "c"))
  expect_silent(read_quad(text = c("Run 1", "a,b,c", "1,2,3"), skip = 1))
  expect_warning(read_text("1,2", "3,4,5,6", "7,8,9,0", "1,2,3,4"), "Line 1", class = "quadtorch_warning_lines")
  expect_warning(read_text("a,b", "1,2", "3,4,5", "6,7"), "3,4,5", class = "quadtorch_warning_lines")
  expect_warning(read_text("Run 1,", "name,x", "", "a,2", "b,4"), "begin on line 4, pass `skip = 3`")
  expect_warning(read_text("1.o,2", "3,4"), "taken as the header", class = "quadtorch_warning_header")
  expect_warning(read_text("\"2001\",\"2002\"", "3,4"), "taken as data", class = "quadtorch_warning_header")
  expect_warning(table <- read_text("Title", "5,2", "3,4"), "too few names")
  expect_numbers(table$V1, c(5, 3))
  expect_warning(read_text("name", "Al B", "Cy D"), "too few names")
  expect_warning(read_text("a,b", "1,5,", "2,6,"), "fill = TRUE")
  expect_numbers(expect_silent(read_quad(text = c("a,b", "1,5,", "2,6,"), fill = TRUE))$b, c(5, 6))
})

test_that("fread()'s arguments mean what they do there", {
  lines <- c("a b,n,day,x", "u,1,2024-02-01,0.5", "v,2,2024-02-02,-", "w,3,2024-02-03,2")
  classes <- list(integer = "n", Date = 3, numeric = "x")
  cases <- list(
    list(select = c(4, 1)),
    list(select = c(x = "numeric", n = "character")),
    list(select = list(factor = 1, integer = "n")),
    list(drop = c("n", "day"), check.names = TRUE, stringsAsFactors = TRUE),
    list(colClasses = classes, nrows = 2),
    list(colClasses = c("factor", "character", "NULL", NA), col.names = c("p", "q", "r"))
  )
  for (case in cases) {
    options <- c(case, list(text = lines, na.strings = "-"))
    expected <- do.call(data.table::fread, c(options, data.table = FALSE))
    expect_equal(in_doubles(do.call(read_quad, options)), expected, tolerance = 0)
  }
  expect_error(read_quad(text = lines, select = "y"), "column y", class = "quadtorch_error_argument")
  expect_error(read_quad(text = lines, key = "n"), "`key`", class = "quadtorch_error_unsupported")
  expect_error(read_quad(text = lines, sep = "ab"), class = "quadtorch_error_format")
})

test_that("files are read in their encoding, with any line end, and compressed", {
  lines <- c("Gr\u00f6\u00dfe,x", "\u00e9,0.5")
  expected <- stats::setNames(data.frame("\u00e9", 0.5), c("Gr\u00f6\u00dfe", "x"))
  expect_read <- function(...) expect_identical(in_doubles(expect_silent(read_quad(...))), expected)
  expect_read(saved(c("\ufeffsep=,", lines), eol = "\r\n"))
  expect_read(saved(lines, eol = "\r"))
  expect_read(saved(lines, encoding = "latin1"), encoding = "Latin-1")
  expect_read(saved(lines, encoding = "UTF-16"), encoding = "UTF-16")
  path <- withr::local_tempfile(fileext = ".gz")
  with_connection(gzfile(path, "wb"), function(connection) writeLines(lines, connection, useBytes = TRUE))
  expect_read(path)
  expect_warning(read_quad(saved(lines, encoding = "latin1")), "Line 1 is not UTF-8")
  expect_error(read_quad(saved(lines, encoding = "UTF-16")), "UTF-16", class = "quadtorch_error_format")
  expect_error(read_quad(saved("", eol = "")), "empty", class = "quadtorch_error_format")
})

test_that("a path is only ever a path", {
  path <- saved(c("x", "1"), "echo 2")
  expect_numbers(withr::with_dir(dirname(path), read_quad("echo 2"))$x, 1)
  for (absent in c("echo 1", paste0("file://", path), "x\n1")) {
    expect_error(read_quad(absent), "no file", class = "quadtorch_error_file")
  }
  expect_named(read_quad(text = "echo 1", header = TRUE), c("echo", "1"))
  expect_error(read_quad(), "one of", class = "quadtorch_error_argument")
})

test_that("a doubt is raised only where the lines give cause for it", {
  expect_warning(read_quad(text = c("\"1,234.5\",2", "3,4")), "taken as the header", class = "quadtorch_warning_header")
  expect_false(any(grepl("commas", capture_warnings(read_quad(text = c("2 2", "1", "2", "3", "5"), header = FALSE)))))
})

test_that("complex columns keep every digit", {
  real <- c("0.1000000000000000000000000000000001", "1e-4000", "7")
  imaginary <- c("-2.000000000000000000000000000000001", "+3e+400", "+0")
  cells <- c(paste0(real[1:2], imaginary[1:2], "i"), "7", "NA")
  expect_parts <- function(column) {
    expect_identical(as.character(Re(column)), c(real, NA))
    expect_identical(as.character(Im(column)), c(sub("^[+]", "", imaginary), NA))
  }
  expect_parts(read_quad(text = c("z", cells))$z)
  expect_parts(read_quad(text = c("z", cells), colClasses = "complex")$z)
  expect_parts(read_quad(text = c("z;n", paste0(chartr(".-", ",\u2212", cells), ";1")), dec = ",")$z)
  expect_warning(read_quad(text = c("z", cells, "\u00e9+1i")), "row 5", class = "quadtorch_warning_cell")
  expect_warning(
    read_quad(text = c("z", cells), colClasses = "numeric"),
    "is complex",
    class = "quadtorch_warning_cell"
  )
  expect_identical(read_quad(text = c("code", "3i", "4i"))$code, c("3i", "4i"))
})
