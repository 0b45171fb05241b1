grid <- array(1:24, 2:4)
all_dtypes <- c(pytorch_dtypes, "float128")

npy_file <- function(descr, shape, bytes, env = parent.frame()) {
  header <- charToRaw(sprintf("{'descr': %s, 'fortran_order': False, 'shape': %s, }\n", descr, shape))
  path <- withr::local_tempfile(.local_envir = env)
  writeBin(c(as.raw(0x93), charToRaw("NUMPY"), as.raw(c(1, 0, length(header), 0)), header, as.raw(bytes)), path)
  path
}

test_that("NumPy's files are read in every dtype, version, byte order and memory order", {
  dtypes <- c(setNames(names(npy_codes), npy_codes), u2 = "int32", u4 = "int64", u8 = "int64")
  arrays <- read_npz(test_path("fixtures", "numpy-layouts.npz"))
  expect_length(arrays, 3 * length(dtypes))
  for (name in names(arrays)) {
    values <- if (startsWith(name, "c")) grid * (1 - 2i) else grid
    expect_same(arrays[[name]], torch$tensor(values, torch[[dtypes[[sub("_.*", "", name)]]]]))
  }
  edges <- read_npz(test_path("fixtures", "numpy-edges.npz"))
  expect_same(edges$scalar, torch$tensor(2.5)$double())
  expect_same(edges$empty, torch$zeros(0, 3)$int())
  expect_identical(c(edges$u2$item(), edges$u4$item()), c(2^16, 2^32) - 1)
  expect_same(edges$long, c("0x1.0000000000000002p0", "-0x1p-1000", "Inf", "NaN", "0"))
})

test_that("the safetensors library's file is read in every dtype", {
  tensors <- read_safetensors(test_path("fixtures", "pytorch.safetensors"))
  expect_identical(attr(tensors, "metadata"), c(note = "caf\u00e9"))
  dtypes <- c(setNames(pytorch_dtypes, pytorch_dtypes), uint16 = "int32", uint32 = "int64", uint64 = "int64")
  for (name in names(dtypes)) {
    expect_same(tensors[[name]], torch$tensor(grid, torch[[dtypes[[name]]]]))
  }
})

test_that("each member of an npz file is read under its own name", {
  path <- test_path("fixtures", "numpy-members.npz")
  expected <- list(
    x = torch$tensor(2),
    X = torch$tensor(1),
    "a/w:0" = torch$tensor(65535, torch$int32),
    "b/w:0" = torch$tensor(2^32 - 1, torch$int64),
    other = torch$tensor(3, torch$int8)
  )
  names(expected)[5] <- "../caf\u00e9"
  arrays <- read_npz(path, members = names(expected))
  expect_named(arrays, names(expected))
  Map(expect_same, arrays, expected)
  expect_identical(read_npz(path, members = "notes.txt")[[1]], charToRaw("text"))
  expect_refused(read_npz(path), "dtype", "dates.npy.*<M8.*`members =`")
  expect_refused(read_npz(path, members = "y"), "name", "no member \"y\". It has: X, x")
  expect_refused(read_npz(path, members = 1), "argument", "`members`")
  written <- withr::local_tempfile()
  expect_identical(lapply(read_npz(write_npz(list(X = 1, x = 2), written)), as.numeric), list(X = 1, x = 2))
  expect_length(read_npz(write_npz(list(), written)), 0)
})

test_that("arrays of strings are read as text", {
  text <- read_npz(test_path("fixtures", "numpy-members.npz"), torch$float64, members = c("words", "columns"))
  expect_identical(text$words, rbind(c("a", "", "caf\u00e9"), c("\U0001f600", "NA", "b ")))
  expect_identical(text$columns, rbind(c("a", "bc"), c("d", "\u00e9")))
  sparse <- read_npz(test_path("fixtures", "scipy-sparse.npz"))
  expect_identical(sparse$format, "csr")
  expect_same(sparse$data, c(1.5, 2.5))
  expect_same(read_npy(npy_file("'|S3'", "(1,)", charToRaw("0.1")), torch$float128), quad("0.1")$view(1))
  expect_identical(charToRaw(read_npy(npy_file("'|S2'", "()", c(255, 0)))), as.raw(255))
  expect_identical(read_npy(npy_file("'<U1'", "(0,)", NULL)), character())
  expect_refused(read_npy(npy_file("'|S3'", "()", c(97, 0, 98))), "value", "string 1 holds a zero")
  expect_refused(read_npy(npy_file("'<U1'", "()", c(0, 0xd8, 0, 0))), "value", "invalid character")
  expect_refused(read_npy(npy_file("'<U2'", "()", c(97, 0, 0, 0))), "format", "cut short")
})

test_that("every 8-bit float widens to the number that PyTorch makes of it", {
  path <- test_path("fixtures", "pytorch-float8.safetensors")
  for (name in paste0("float8_", c("e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e8m0fnu"))) {
    pair <- read_safetensors(path, c(name, paste(name, "widened")))
    expect_same(pair[[1]], pair[[2]])
  }
  expect_same(read_safetensors(path, "scalar")$scalar, torch$tensor(-1.5))
  expect_same(read_npy(npy_file("'<f1'", "(2,)", c(0x3e, 0xfc))), torch$tensor(c(1.5, -Inf)))
})

test_that("a safetensors header may start with white space", {
  json <- ' \n{"x":{"dtype":"U16","shape":[],"data_offsets":[0,2]}}'
  path <- withr::local_tempfile()
  writeBin(c(as.raw(c(nchar(json), rep(0, 7))), charToRaw(json), as.raw(c(255, 255))), path)
  expect_same(read_safetensors(path)$x, torch$tensor(65535, torch$int32))
})

test_that("every writer keeps every bit", {
  tensors <- sapply(all_dtypes, function(dtype) make_input("cube", dtype)$T, simplify = FALSE)
  tensors <- c(tensors, list("third {x}" = quad(1) / 3, empty = torch$zeros(0, 2), nothing = quad(numeric())))
  path <- withr::local_tempfile()
  trips <- list(
    function() read_safetensors(write_safetensors(tensors, path)),
    function() torch$load(torch$save(list(inner = tensors), path))$inner,
    function() read_npz(write_npz(tensors, path)),
    function() read_npz(write_npz(tensors, path, compress = TRUE)),
    function() lapply(tensors, function(x) read_npy(write_npy(x, path, float128 = "exact")))
  )
  for (trip in trips) {
    back <- trip()
    expect_identical(names(back), names(tensors))
    back$bfloat16 <- back$bfloat16$bfloat16()
    for (name in names(tensors)) {
      expect_same(back[[name]], tensors[[name]])
    }
  }
  expect_identical(as.array(read_npy(write_npy(grid, path))), grid)
  expect_identical(as.numeric(read_npy(write_npy(c(0.1, NA), path))), c(0.1, NA))
})

test_that("exact quad files of format 1 still open", {
  expect_same(read_npy(test_path("fixtures", "quad-format-1.npy")), quad(1:2) / 3)
  expect_same(read_safetensors(test_path("fixtures", "quad-format-1.safetensors"))$x, quad(1:2) / 3)
})

test_that("a quad is rounded to the platform's longdouble, with a warning", {
  skip_if(native("long_double_digits") != 64)
  path <- withr::local_tempfile()
  expect_silent(write_npy(quad(c(0.1, NaN, -Inf)), path))
  expect_warning(write_npy(2 - quad(2)^-(63:65), path), "64 bits", class = "quadtorch_warning_precision")
  expect_same(read_npy(path), 2 - quad(c(2^-63, 0, 0)))
})

test_that("on Windows, a quad is written as the float64 that is NumPy's longdouble there", {
  expect_warning(stored <- to_long_double(1 + quad(2)^-60, numpy_long_digits("windows")), "53 bits")
  expect_identical(stored$descr, "'<f8'")
  expect_same(stored$elements, torch$tensor(1, torch$float64))
})

test_that("the two kinds of float128 are told apart, or the user is asked", {
  x87_one <- c(rep(0, 7), 0x80, 0xff, 0x3f)
  expect_same(read_npy(npy_file("'<f16'", "()", c(x87_one, 1:6))), quad(1))
  expect_same(read_npy(npy_file("'<f16'", "()", c(rep(0x55, 14), 0xfd, 0x3f))), quad(1) / 3)
  expect_warning(
    expect_same(read_npy(npy_file("'<f16'", "()", c(rep(0, 14), 0xff, 0x3f))), quad(1)),
    "read as binary128"
  )
  both <- npy_file("'<f16'", "()", c(x87_one, 0, 0, 0, 0, 0, 0x40))
  expect_refused(read_npy(both), "format", "two formats")
  expect_same(read_npy(both, float128 = "x87"), quad(1))
  expect_same(read_npy(both, float128 = "binary128"), "0x1.000000003fff8p1")
})

test_that("bfloat16 saved as void needs its dtype", {
  path <- npy_file("'<V2'", "(1,)", c(0x80, 0x3f))
  expect_refused(read_npy(path), "dtype", "dtype = torch\\$bfloat16")
  expect_same(read_npy(path, torch$bfloat16), torch$ones(1)$bfloat16())
})

test_that("bad files are refused by name and cause", {
  path <- npy_file("'<f8'", "(1000000, 1000000)", 1:8)
  expect_refused(read_npy(path), "format", paste0(basename(path), ".*cut short"))
  expect_refused(read_npy(npy_file("'|O'", "(1,)", 1:8)), "format", "pickled")
  expect_refused(read_npy(npy_file("'<c24'", "()", 1:24)), "dtype", "<c24")
  expect_refused(read_npy(npy_file("'<f8'", "(-1,)", 1:8)), "format", "no valid `shape`")
  expect_refused(read_npy(npy_file("'<u8'", "()", rep(255, 8))), "value", "int64 cannot")
  expect_refused(read_npz(path), "format", basename(path))
  writeBin(as.raw(rep(1, 16)), path)
  expect_refused(read_safetensors(path), "format", "header claims")
  expect_refused(torch$load(test_path("fixtures", "numpy-edges.npz")), "format", "read_npz")
  expect_refused(write_npy(1), "argument", "path must be")
  expect_refused(read_npy("no such file"), "file", "no such file")
  writeBin(c(npy_magic, as.raw(c(2, 0, 255, 255, 255, 255))), path)
  expect_refused(read_npy(path), "format", "too long")
  for (format in list(c(write_safetensors, read_safetensors), c(write_npz, read_npz), c(torch$save, torch$load))) {
    whole <- readBin(format[[1]](list(x = torch$arange(99)), path), "raw", 1e4)
    writeBin(head(whole, -30), path)
    expect_refused(format[[2]](path), "format", basename(path))
  }
  for (compress in c(FALSE, TRUE)) {
    whole <- readBin(write_npz(list(x = torch$arange(99)), path, compress), "raw", 1e4)
    writeBin(replace(whole, 200, !whole[200]), path)
    expect_refused(read_npz(path), "format", basename(path))
  }
})

test_that("headers that are too deep, or that look like printf formats, are refused", {
  path <- npy_file("'|u1'", paste0("(", strrep("1,", 65), ")"), 1)
  expect_refused(read_npy(path), "shape", "at most 64")
  read_header <- function(json) {
    writeBin(c(writeBin(c(nchar(json), 0L), raw(), endian = "little"), charToRaw(json)), path)
    read_safetensors(path)
  }
  expect_refused(read_header(paste0('{"x":', strrep("[", 30000), strrep("]", 30000), "}")), "format", "nests more")
  expect_refused(read_header("{%s%s%s%s%s%s%n"), "format", "not JSON")
  note <- c(note = paste0('\\"', strrep("[", 100)))
  expect_identical(attr(read_safetensors(write_safetensors(list(x = 1), path, note)), "metadata"), note)
})

test_that("a failed write leaves the old file, and nothing else", {
  folder <- withr::local_tempdir()
  path <- write_npy(1:3, file.path(folder, "kept.npy"))
  expect_refused(write_npy(torch$zeros(1)$expand(1e15), path), "memory", "kept.npy")
  expect_same(read_npy(path), torch$tensor(1:3))
  expect_identical(list.files(folder, all.files = TRUE, no.. = TRUE), "kept.npy")
  expect_refused(write_npy(1, file.path(folder, "absent", "x.npy")), "file", "folder does not exist")
  expect_refused(write_npz(list("../x" = 1), path), "argument", "cannot name a member")
})
