grid <- torch$arange(24)$float()$view(2, 3, 4)

# Strings are taken as their bytes, and numbers as one byte each.
spelled <- function(...) unlist(lapply(list(...), function(x) if (is.character(x)) charToRaw(x) else as.raw(x)))
text_of <- function(text) spelled(0x8c, nchar(text), text)
whole_of <- function(n) spelled(0x8a, 8, n %/% 256^(0:7) %% 256)
tuple_of <- function(numbers) spelled("(", unlist(lapply(numbers, whole_of)), "t")

storage_of <- function(count = 4, class = "Float", key = "0") {
  spelled("(", text_of("storage"), "ctorch\n", class, "Storage\n", text_of(key), text_of("cpu"), whole_of(count), "tQ")
}

tensor_of <- function(size, stride, offset = 0, storage = storage_of()) {
  layout <- spelled(whole_of(offset), tuple_of(size), tuple_of(stride))
  spelled("ctorch._utils\n_rebuild_tensor_v2\n(", storage, layout, 0x89, "}tR")
}

# Loads an archive of this pickle and one storage, which holds the floats 1 to 4.
load_pickle <- function(..., storage = writeBin(c(1, 2, 3, 4), raw(), size = 4, endian = "little")) {
  folder <- withr::local_tempdir()
  dir.create(file.path(folder, "a", "data"), recursive = TRUE)
  writeBin(spelled(0x80, 2, ...), file.path(folder, "a", "data.pkl"))
  writeBin(storage, file.path(folder, "a", "data", "0"))
  zip::zipr(file.path(folder, "a.pt"), file.path(folder, "a"), compression_level = 1)
  torch$load(file.path(folder, "a.pt"))
}

test_that("Python's values are read in each protocol", {
  big <- c("9007199254740993", "-9223372036854775808", "18446744073709551615", paste0("-1", strrep("0", 40)))
  expected <- list(
    none = NULL,
    flags = c(TRUE, FALSE),
    integers = list(0L, 255L, 65535L, -1L, .Machine$integer.max, -2^31, 2^53 - 1, 1 - 2^53),
    big = as.list(c(big, "1461501637330902918203684832716283019655932542976")),
    floats = c(0.1, 0, Inf, NaN, 2^-1074),
    run = c(250:261, -5, -2^31, -7:-10, 0:1099 / 4),
    complex = 1.5 - 2i,
    text = c("caf\u00e9 \U1F600", "", "NA"),
    zero = as.raw(c(97, 0, 98)),
    bytes = list(as.raw(0:255), raw(), as.raw(c(255, 0))),
    sets = list(3L, "a", list()),
    empty = list(list(), list(), setNames(list(), character())),
    nested = list(1L, 2L, list(NULL), list(1L, TRUE)),
    keys = list(`0` = "a", `100000` = "b", `0.1` = "c", None = "d", `(1, x)` = "e", True = NULL),
    twice = list(list(1L, "a"), list(1L, "a")),
    counter = list(`4` = 2L, `9` = 1L),
    size = torch$Size(c(2, 3)),
    dtype = torch$bfloat16,
    devices = list(torch$device("cpu"), torch$device("cuda", 1))
  )
  for (protocol in 2:5) {
    values <- load_recorded(paste0("protocol-", protocol))
    expect_identical(values[names(values) != "tensor"], expected)
    expect_identical(1 / values$floats[2], -Inf)
    expect_same(values$tensor, grid$select(0, 1))
  }
  for (name in c("legacy-2", "legacy-5")) {
    kept <- setdiff(names(expected), c("run", "bytes"))
    expect_identical(load_recorded(name)[kept], expected[kept])
  }
})

test_that("tensors keep their values, layouts and shared memory in each kind of file", {
  for (name in c("tensors", "legacy", "deflated", "zip64", "gpu", "no-checksums")) {
    x <- load_recorded(name)
    expect_same(x$grid, grid)
    expect_same(x$slice, torch$tensor(rbind(c(16, 18), c(20, 22)), torch$float32))
    expect_same(x$permuted, grid$permute(2, 0, 1))
    expect_equal(unlist(x$permuted$stride()), c(1, 12, 4))
    expect_same(x$expanded, torch$arange(4)$float()$expand(3, 4))
    expect_same(x$empty, torch$zeros(0, 3))
    expect_same(x$pair, c(1 + 2i, 3 - 4i))
    expect_same(x$conj, c(1 - 2i, 3 + 4i))
    expect_identical(as.numeric(x$neg), -c(0, 1, 2, 3))
    expect_identical(x$grid$device, torch$device("cpu"))
    x$grid$add_(100)
    expect_identical(c(x$scalar$item(), x$slice$min()$item()), c(123, 116))
    leaves <- x[c("leaf", "parameter", "frozen", "buffer")]
    expect_identical(unname(vapply(leaves, function(x) x$requires_grad, NA)), c(TRUE, TRUE, FALSE, FALSE))
    expect_identical(unname(vapply(leaves, inherits, NA, "quadtorch_parameter")), c(FALSE, TRUE, TRUE, FALSE))
    widened <- c(uint16 = "int32", uint32 = "int64", uint64 = "int64")
    expect_length(x$dtypes, 20)
    for (type in names(x$dtypes)) {
      dtype <- if (type %in% names(widened)) widened[[type]] else sub("float8.*", "float32", type)
      expect_same(x$dtypes[[type]], torch$tensor(c(1, 2, 4))$to(torch[[dtype]]))
    }
  }
  swapped <- load_recorded("big-endian")
  expect_same(swapped[[1]], grid)
  expect_same(swapped[[2]], c(1 + 2i, 3 - 4i))
  expect_identical(as.numeric(swapped[[3]]), c(1, 2^31))
})

test_that("a module with PyTorch's state dict gives PyTorch's output", {
  nn <- torch$nn
  model <- nn$Sequential(nn$Linear(3, 2), nn$BatchNorm1d(2), nn$Tanh(), nn$Linear(2, 1))$double()
  saved <- load_recorded("model")
  model$load_state_dict(saved$state)
  expect_lt(relative_error(model$eval()(torch$arange(15)$double()$sin()$view(5, 3))$detach(), saved$output), 1e-14)
})

test_that("map_location and weights_only are taken as PyTorch's scripts give them", {
  for (place in list("cpu", torch$device("cpu"), list("cuda:1" = "cpu"), function(storage, location) storage)) {
    expect_same(load_recorded("gpu", map_location = place, weights_only = TRUE)$grid, grid)
  }
  expect_refused(load_recorded("module", weights_only = FALSE), "unsupported", "no code is ever run")
  expect_refused(load_recorded("gpu", weights_only = "yes"), "argument", "weights_only")
  use_stand_in()
  x <- load_recorded("gpu", map_location = "cuda")
  x$grid$add_(1)
  expect_true(x$scalar$is_cuda && x$parameter$is_cuda && x$parameter$is_leaf)
  expect_identical(x$scalar$item(), 24)
  expect_refused(load_recorded("gpu", list(cpu = "cuda", "cuda:1" = "cpu")), "argument", "one device")
})

test_that("weights_only reads our own files if they hold nothing but data", {
  path <- withr::local_tempfile()
  model <- torch$nn$Linear(2, 1)
  plain <- list(1:9, c(a = NA, b = "\u00e9"), 1i, raw(2), NULL, factor("a"), TRUE, torch$float32)
  torch$save(list(plain, model$state_dict(), model$weight, model$weight, quadruple("0.1"), quad(1) / 3), path)
  loaded <- torch$load(path, weights_only = TRUE)
  expect_identical(loaded[[1]], plain)
  expect_same(loaded[[6]], quad(1) / 3)
  for (code in list(
    model,
    identity,
    asNamespace("stats"),
    quote(f(x)),
    structure(1, a = sum),
    structure(1:9, a = sum)
  )) {
    torch$save(list(plain, quad(1), code), path)
    expect_refused(torch$load(path, weights_only = TRUE), "unsupported", "If you trust the file")
    expect_length(torch$load(path, weights_only = FALSE), 3)
  }
})

test_that("what is not read is named", {
  causes <- c(
    module = "`torch.nn.modules.linear.Linear`.*state_dict.*torch.export",
    numpy = "of NumPy",
    sparse = "a sparse tensor",
    quantized = "a quantized tensor",
    meta = "meta device",
    complex32 = "complex32.*no dtype",
    script = "TorchScript",
    export = "torch\\$export\\$load"
  )
  for (name in names(causes)) {
    expect_refused(load_recorded(name), "unsupported", causes[[name]])
  }
  expect_refused(load_pickle("cbuiltins\nprint\n)R."), "unsupported", "`builtins.print`")
  expect_refused(load_pickle(text_of("builtins"), text_of("print"), 0x93, ")R."), "unsupported", "`builtins.print`")
  expect_refused(load_pickle(text_of("builtins.print"), ")R."), "format", "a call is not valid")
  path <- withr::local_tempfile()
  writeBin(spelled(0x80, 2, "]."), path)
  expect_refused(torch$load(path), "format", "a pickle, but not one")
})

test_that("a tensor must lie inside its storage", {
  expect_same(load_pickle(tensor_of(2, 2, 1), "."), c(2, 4))
  expect_identical(dim(load_pickle(tensor_of(c(2^30, 4), c(0, 1)), ".")), c(1073741824L, 4L))
  layouts <- list(list(5, 1), list(2, 2, 2), list(NULL, NULL, 4), list(c(2, 2), 1), list(c(2^20, 2), c(2^52, 1)))
  for (layout in layouts) {
    expect_refused(load_pickle(do.call(tensor_of, layout), "."), "format", "does not fit its storage of 4")
  }
  expect_refused(load_pickle(tensor_of(2, -1, 1), "."), "format", "stride or offset is not valid")
  expect_error(load_pickle(tensor_of(c(2^40, 2^40), c(0, 0)), "."), class = "quadtorch_error")
  expect_refused(load_pickle(storage_of(2^40), "."), "format", "has 16 bytes, and should have")
  expect_refused(load_pickle(storage_of(key = "../0"), "."), "format", "lacks its member")
  expect_refused(load_pickle(tensor_of(1, 1, storage = tensor_of(4, 1)), "."), "format", "has no storage")
  classes <- unlist(Map(storage_of, c(4, 4, 2, 2, 16), c("Float", "Int", "Long", "Double", "Byte")))
  expect_refused(load_pickle("(", classes, "t."), "format", "4 types for one storage")
})

test_that("a file that is cut short or changed is refused", {
  path <- withr::local_tempfile()
  for (name in c("tensors", "legacy")) {
    bytes <- readBin(checkpoint_path(name), "raw", 1e5)
    for (size in round(seq(2, length(bytes) - 1, length.out = 12))) {
      writeBin(bytes[seq_len(size)], path)
      expect_refused(torch$load(path), "format", "cut short")
    }
  }
  bytes <- readBin(checkpoint_path("tensors"), "raw", 1e5)
  writeBin(replace(bytes, grepRaw(writeBin(c(22, 23), raw(), size = 4), bytes, fixed = TRUE), as.raw(1)), path)
  expect_refused(torch$load(path), "format", "checksum is wrong")
})

test_that("pickles that are deep, circular, explosive or malformed are refused", {
  expect_length(load_pickle(")", rep(0x85, 99), "."), 1)
  doubling <- rep(spelled("q", 0, "h", 0, 0x86), 60)
  encoded <- spelled("c_codecs\nencode\nq", 0, "X", c(0, 0, 1, 0), rep(97, 2^16), text_of("latin1"), 0x86, "q", 1)
  causes <- list(
    "levels of nesting" = spelled(")", rep(0x85, 100)),
    "levels of nesting" = spelled(strrep("(", 1e5)),
    "levels of nesting" = spelled(strrep("]", 200), strrep("a", 199)),
    "holds itself" = spelled("]q", 0, "h", 0, "a"),
    "holds itself" = spelled("}q", 0, "N]h", 0, "as"),
    "repeats of its values" = spelled(")", doubling),
    "repeats of its values" = spelled(encoded, rep(spelled("h", 0, "h", 1, "R"), 100)),
    "cut short" = spelled("B", rep(255, 4)),
    "bytes in one integer" = spelled(0x8b, c(0, 1, 0, 0), rep(1, 256)),
    "out of turn" = spelled("]r", rep(255, 4)),
    "never gave" = spelled("h", 3),
    "lacks its values" = spelled("N(", 0x85),
    "lacks its mark" = spelled("t"),
    "list that is not there" = spelled("}Na"),
    "key has no value" = spelled("}(Nu"),
    "both be named \"1\"" = spelled("}(K", 1, "N", text_of("1"), "Nu"),
    "cannot be a name" = spelled("}", tensor_of(1, 1), "Ns"),
    "the instruction 105" = spelled("ia\nb\n")
  )
  for (i in seq_along(causes)) {
    expect_refused(load_pickle(causes[[i]], "."), "format", names(causes)[i])
  }
})

test_that("an archive may not claim more than it holds", {
  path <- withr::local_tempfile()
  writeBin(raw(1000), path)
  entry <- function(packed, size) list(compressed_size = packed, uncompressed_size = size)
  expect_refused(check_zip_sizes(list(entry(600, 600), entry(600, 600)), path), "format", "more bytes than it has")
  bytes <- readBin(checkpoint_path("deflated"), "raw", 1e5)
  writeBin(replace(bytes, grepRaw("PK\1\2", bytes, fixed = TRUE) + 27, as.raw(127)), path)
  expect_refused(torch$load(path), "format", "would inflate")
})

test_that("Python 2's strings and ordered dicts are read", {
  pairs <- spelled("](](U", 1, "aK", 1, "e](U", 1, "b", tensor_of(1, 1), "ee")
  loaded <- load_pickle("ccollections\nOrderedDict\n", pairs, 0x85, "R.")
  expect_identical(loaded$a, 1L)
  expect_same(loaded$b, torch$ones(1))
})
