# These read the written source. `make release-check ONLY=pytorch` runs it in real PyTorch.

nn <- torch$nn

written <- function(model, example = NULL) {
  folder <- tempfile()
  dir.create(folder)
  on.exit(unlink(folder, recursive = TRUE))
  paths <- write_pytorch(model, file.path(folder, "small"), example)
  list(source = readLines(paths[1]), weights = read_safetensors(paths[2]))
}

written_case <- function(name) {
  case <- written_model(name)
  written(case[[1]], case[[2]])
}

expect_lines <- function(file, ...) expect_identical(setdiff(c(...), trimws(file$source)), character())

withr::defer(torch$manual_seed(NULL))

test_that("the source of each written model stays as it is", {
  for (name in names(written_models)) {
    source <- written_case(name)$source
    own_class <- source[max(grep("^class ", source)):(grep("^def load", source) - 3)]
    expect_snapshot(writeLines(own_class))
  }
})

test_that("the weights keep their names and bits, and the model is left as it was", {
  model <- nn$Sequential(fc = nn$Linear(3, 4), norm = nn$BatchNorm1d(4), drop = nn$Dropout(0.25))
  before <- make_copy(model$state_dict())
  state <- torch$get_rng_state()
  file <- written(model, torch$ones(2, 3))
  expect_setequal(names(file$weights), names(before))
  for (name in names(before)) {
    expect_true(torch$equal(file$weights[[name]], before[[name]]))
    expect_true(torch$equal(model$state_dict()[[name]], before[[name]]))
  }
  expect_true(model$training && model$drop$training)
  expect_true(torch$equal(torch$get_rng_state(), state))
  expect_lines(file, "class Small(nn.Module):", "self.drop = nn.Dropout(p=0.25)", "return model.eval()")
})

test_that("a shared tensor is stored once, and shared again", {
  file <- written_case("tied")
  expect_setequal(names(file$weights), c("table.weight", "mix.weight", "mix.bias", "shift", "constant1"))
  expect_lines(
    file,
    "self.head.weight = self.table.weight",
    "self.again = self.mix",
    "weights[\"head.weight\"] = weights[\"table.weight\"]",
    "weights[\"again.bias\"] = weights[\"mix.bias\"]"
  )
})

test_that("names appear only as identifiers or as quoted ASCII text", {
  source <- written_case("names")$source
  expect_false(any(grepl("[^ -~]", source)))
  code <- gsub("\"\"\".*\"\"\"|\"([^\"\\\\]|\\\\.)*\"", "", source)
  expect_false(any(grepl("[\"\\\\]|import os|[.](class|type|_modules)\\b", code)))
  expect_identical(py_string("a\"\\\n\u00e9\U0001f600"), "\"a\\\"\\\\\\u000a\\u00e9\\U0001f600\"")
  expect_identical(py_string(""), "\"\"")
  expect_identical(py_string(`Encoding<-`("\xff", "UTF-8")), "\"<ff>\"")
  expect_false(any(is_py_identifier(c("a\n", "1a", "a.b", "__a", "def", "\u00e9", ""))))
})

test_that("numbers read back exactly", {
  set.seed(1)
  numbers <- c(stats::rnorm(200) * 10^sample(-300:300, 200), 0.1 + 0.2, 2^-1074, .Machine$double.xmax, 2^53 + 2)
  expect_identical(vapply(numbers, function(x) as.double(jsonlite::parse_json(py_float(x))), 1), numbers)
  expect_identical(
    vapply(c(0.1, -0, 2, -Inf, NA), py_float, ""),
    c("0.1", "-0.0", "2.0", "float(\"-inf\")", "float(\"nan\")")
  )
})

test_that("quad is rounded to float64, with one warning", {
  model <- nn$Sequential(nn$Linear(2, 2, dtype = torch$float128))
  expect_warning(file <- written(model, quad(diag(2))), class = "quadtorch_warning_precision")
  expect_true(torch$equal(file$weights[["0.weight"]], model[[1]]$weight$double()))
  expect_lines(file, "self.append(nn.Linear(2, 2, dtype=torch.float64))")
  steps <- holding(function(x) x$quad() * quad("0.1"))
  expect_warning(file <- written(steps, torch$ones(2)), class = "quadtorch_warning_precision")
  expect_false(any(grepl("128|quad[(]", file$source)))
  narrowed <- holding(function(x) x + torch$linspace(0, 1, 2, dtype = torch$float128)$type_as(x))
  expect_silent(written(narrowed, torch$ones(2)))
})

test_that("imported, pruned and factored models are written with their present shapes", {
  net <- torch$export$load(system.file("extdata", "digits.pt2", package = "quadtorch"))$module()
  torch$manual_seed(1)
  data <- torch$rand(400, 1, 8, 8)
  expect_lines(
    written(net),
    "self.hidden = nn.Linear(144, 48)",
    "raise ValueError(\"x must have shape [any, 1, 8, 8]\")"
  )
  small <- prune_channels(net, data, 0.5, dtype = torch$float64)
  expect_lines(written(small), "self.hidden = nn.Linear(72, 24)", "self.norm = nn.BatchNorm2d(8)")
  factored <- low_rank(net, data, rank = 3, layers = "hidden", dtype = torch$float64)
  expect_lines(written(factored, data[1:2]), "self.hidden.append(nn.Linear(144, 3, bias=False))")
})

test_that("what a trace could not follow is checked in Python", {
  looping <- holding(function(x) Reduce(`+`, lapply(seq_len(x$size(1)), function(i) x[, i])))
  expect_lines(written(looping, torch$ones(2, 3)), "if x.dim() != 2 or x.size(1) != 3:")
  noisy <- holding(function(x) if (self$training) x + torch$randn_like(x) else x)
  expect_lines(written(noisy, torch$ones(2)), "if self.training:", "return x")
})

test_that("one error lists all that cannot be written, and leaves the old files", {
  folder <- tempfile()
  dir.create(folder)
  on.exit(unlink(folder, recursive = TRUE))
  name <- file.path(folder, "small")
  paths <- write_pytorch(nn$Linear(2, 2), name, torch$ones(2))
  before <- tools::md5sum(paths)
  twice <- torch$autograd$Function("Twice", forward = function(ctx, x) 2 * x, backward = function(ctx, grad) 2 * grad)
  model <- holding(
    function(x) torch$special$jv(1, twice$apply(self$fc(x))) + torch$special$betainc(1, 2, x) + torch$special$jv(2, x),
    fc = nn$Linear(2, 2)
  )
  model$fc$register_forward_hook(function(module, inputs, output) output + 1)
  expect_error(
    write_pytorch(model, name, torch$rand(3, 2)),
    "the hooks of `fc`, the autograd Function `Twice`, torch$special$jv(), torch$special$betainc().",
    fixed = TRUE,
    class = "quadtorch_error_unsupported"
  )
  expect_identical(tools::md5sum(list.files(folder, all.files = TRUE, full.names = TRUE, no.. = TRUE)), before)
  unlink(paths[1])
  dir.create(paths[1])
  expect_error(write_pytorch(nn$Linear(2, 3), name, torch$ones(2)), class = "quadtorch_error_file")
  expect_identical(tools::md5sum(paths[2]), before[2])
})

test_that("bad arguments are refused", {
  write <- function(name, model = nn$ReLU(), example = torch$ones(1)) {
    write_pytorch(model, file.path(tempdir(), name), example)
  }
  for (name in c("small.py", "my-model", "import", "torch", "1st", "small/")) {
    expect_error(write(name), class = "quadtorch_error_argument")
  }
  expect_error(write("absent/small"), class = "quadtorch_error_file")
  expect_error(write("small", model = sin), class = "quadtorch_error_argument")
  expect_error(write("small", example = NULL), "needs an `example`", class = "quadtorch_error_argument")
})

test_that("it replaces its own files, and no one else's", {
  name <- file.path(withr::local_tempdir(), "model")
  for (path in paste0(name, c(".py", ".safetensors"))) {
    writeLines("mine", path)
    expect_refused(write_pytorch(nn$Linear(2, 2), name, torch$ones(2)), "file", "it exists")
    expect_identical(list(readLines(path), list.files(dirname(name))), list("mine", basename(path)))
    unlink(path)
  }
  write_pytorch(nn$Linear(2, 2), name, torch$ones(2))
  paths <- write_pytorch(nn$Linear(2, 3), name, torch$ones(2))
  expect_setequal(vapply(read_safetensors(paths[2]), nrow, 1), 3)
})
