# Usage: Rscript tools/release/pytorch-cases.R FOLDER [PATTERN]
#
# Writes every op record, layer case, exported file and written model of the tests with write_pytorch(), beside its
# inputs and our results. pytorch.py then runs them all in PyTorch.
suppressMessages(library(quadtorch))
arguments <- commandArgs(TRUE)
folder <- arguments[1]
dir.create(folder, recursive = TRUE)
helpers <- c("op-inputs", "op-records-.*", "nn-cases", "attention-cases", "written-models", "pt2")
for (helper in helpers) {
  lapply(list.files("tests/testthat", paste0("^helper-", helper, "[.]R$"), full.names = TRUE), source)
}
source("tools/release/pytorch-written.R")
failures <- character()

# A call that reads values cannot be traced.
try_case <- function(label, model, ...) {
  if (length(arguments) < 2 || grepl(arguments[2], label)) {
    tryCatch(
      write_case(folder, label, model, list(...)), # nolint: object_usage_linter.
      quadtorch_error_trace = function(condition) cat("Not traced:", label, "\n"),
      error = function(condition) failures[label] <<- conditionMessage(condition)
    )
  }
}

for (name in names(written_models)) {
  do.call(try_case, c(paste("model", name), written_model(name)))
}

exported <- list.files("tests/testthat/fixtures/pt2", "[.]pt2$", full.names = TRUE)
for (path in exported[basename(exported) != "lacking.pt2"]) {
  try_case(basename(path), torch$export$load(path)$module(), pt2_expected(path)$inputs)
}

module_of <- function(call, names, env = globalenv(), held = list()) {
  formals <- stats::setNames(rep(list(rlang::missing_arg()), length(names)), names)
  torch$nn$Module(
    "Case",
    initialize = function() {
      for (name in names(held)) {
        self$add_module(name, held[[name]])
      }
    },
    forward = rlang::new_function(formals, call, env)
  )()
}

# Traces at other sizes would say nothing about how a call is written, and take most of the time.
assignInNamespace("try_trace", function(...) NULL, "quadtorch")

recorded <- readRDS("tests/testthat/fixtures/pytorch.rds")$ops
for (record in op_records) {
  for (call in record$calls) {
    known <- names(recorded[[op_name(record$calls[[1]])]][[deparse1(call)]]$results)
    dtypes <- if (length(known) > 0) intersect(c("float64", "int64"), known) else "float64"
    for (dtype in if (length(dtypes) > 0) dtypes else known[1]) {
      inputs <- make_inputs(call, dtype)
      if (length(inputs) == 0) {
        inputs <- list(unused = torch$zeros(1))
      }
      if (length(ours$tensors_in(eval(call, make_copy(inputs)))) > 0) {
        try_case(paste(deparse1(call), "in", dtype), module_of(call, names(inputs)), inputs)
      }
    }
  }
}

random_inputs <- function(made) lapply(made[-1], function(x) if (is.numeric(x)) torch$randn(as.list(x)) else x)
for (case in Filter(function(case) length(case) > 2, layer_cases)) {
  made <- seeded(case)
  try_case(deparse1(case), made[[1]], random_inputs(made))
}
for (case in recurrent_cases) {
  made <- seeded(case)
  names <- letters[seq_along(made[-1])]
  call <- bquote(run_with_state(self$m, list(..(lapply(names, as.name)))), splice = TRUE)
  try_case(deparse1(case), module_of(call, names, held = list(m = made[[1]])), random_inputs(made))
}
for (case in attention_cases) {
  given <- attention_case(case, torch$float64)$given
  # Its random inputs are drawn once, and become constants.
  drawn <- function(code) {
    if (!is.call(code)) {
      code
    } else if (identical(code[[1]], quote(r))) {
      eval(code, given)$detach()
    } else {
      as.call(lapply(code, drawn))
    }
  }
  call <- call("{", quote(m <- self$m), drawn(case[[3]]))
  try_case(deparse1(case), module_of(call, c("q", "k", "v"), list2env(given), given["m"]), given[c("q", "k", "v")])
}

writeLines(paste0("FAILED ", names(failures), ": ", failures, recycle0 = TRUE))
quit(status = length(failures) > 0)
