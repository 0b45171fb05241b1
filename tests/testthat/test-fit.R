nn <- torch$nn
loader_of <- function(..., size = 16) torch$utils$data$DataLoader(torch$utils$data$TensorDataset(...), size)

test_that("fit() learns, records the loss and metrics over all items, and plots", {
  set.seed(1)
  x <- torch$randn(100, 2)
  y <- (x[, 1] * x[, 2] > 0)$long()
  model <- nn$Sequential(nn$Linear(2, 16), nn$Tanh(), nn$Dropout(0.05), nn$Linear(16, 2))
  loader <- loader_of(x, y, size = 32)
  history <- fit(
    model,
    loader,
    nn$CrossEntropyLoss(),
    torch$optim$Adam(model$parameters(), 0.05),
    30,
    loader,
    "accuracy"
  )
  expect_named(history, c("epoch", "loss", "accuracy", "val_loss", "val_accuracy"))
  output <- predict(model, as.matrix(x), batch_size = 7)
  expect_equal(history$val_loss[30], nn$functional$cross_entropy(output, y)$item(), tolerance = 1e-5)
  expect_equal(history$val_accuracy[30], mean(output$argmax(1) == y)$item())
  expect_gt(history$val_accuracy[30], 0.9)
  expect_true(model$training)
  expect_same(predict(model, torch$utils$data$DataLoader(loader$dataset, 7, TRUE)), output)
  withr::local_pdf(NULL)
  expect_identical(plot(history), history)
  bar <- capture.output(fit(model, loader, nn$CrossEntropyLoss(), verbose = TRUE), type = "message")
  expect_match(paste(bar, collapse = ""), "100%.*Epoch 1/1: loss ")
})

test_that("a NaN loss names its step, and an interrupt keeps the weights", {
  model <- nn$Linear(1, 1, bias = FALSE)
  model$weight$data <- torch$zeros(1, 1)
  optimizer <- torch$optim$SGD(model$parameters(), 1)
  loader <- loader_of(torch$ones(3, 1), torch$tensor(c(1, 2, NaN)), size = 1)
  expect_refused(
    fit(model, loader, function(y, target) sum(y * target), optimizer),
    "value",
    "NaN at step 3 of epoch 1"
  )
  expect_identical(model$weight$item(), -3)
  steps <- 0
  interrupting <- function(y, target) if ((steps <<- steps + 1) == 5) rlang::interrupt() else sum(y)
  expect_message(history <- fit(model, loader, interrupting, optimizer, 9), "Stopped in epoch 2")
  expect_identical(c(model$weight$item(), nrow(history)), c(-7, 1))
  expect_refused(fit(make_copy(model), loader, interrupting, optimizer), "argument", "none of the module's parameters")
})

test_that("fit() scales the loss under mixed_float16, so that a tiny gradient still counts", {
  model <- nn$Linear(1, 1, bias = FALSE, dtype = "mixed_float16")
  model$weight$data <- torch$zeros(1, 1)
  fit(
    model,
    loader_of(torch$ones(1, 1), torch$zeros(1)),
    function(y, target) sum(y$float()) * 2^-30,
    torch$optim$SGD(model$parameters(), 1)
  )
  expect_identical(model$weight$item(), -2^-30)
})

test_that("precision_report() measures each dtype against quad, with or without the inputs' rounding", {
  x <- 1 + 2^-10 + 2^-30
  report <- precision_report(function(x) x * 2, x)
  expect_identical(report$dtype, c("float16", "bfloat16", "float32", "float64"))
  expect_identical(report$max_absolute_error, 2 * c(2^-30, 2^-10 + 2^-30, 2^-30, 0))
  expect_equal(report$digits, c(-log10(report$mean_relative_error[1:3]), 34))
  expect_identical(precision_report(function(x) x * 2, x, round_inputs = FALSE)$max_absolute_error, rep(0, 4))
  expect_output(print(report), "bfloat16")
  withr::local_pdf(NULL)
  expect_identical(plot(report), report)
  expect_identical(torch$get_default_dtype(), torch$float32)
})

test_that("precision_report() reports zeros, overflow, underflow, failures and gradients", {
  expect_false(anyNA(precision_report(function(x) x - x, c(1, 2))))
  report <- precision_report(exp, c(20, -20, 0), dtypes = list(torch$float16, "float32"), gradient = TRUE)
  expect_identical(
    list(report$of, report$overflow, report$underflow),
    list(rep(c("value", "gradient"), 2), c(1L, 1L, 0L, 0L), c(1L, 1L, 0L, 0L))
  )
  expect_identical(report$digits[1], 0)
  expect_match(precision_report(function(x) x + torch$ones(1)$float(), 1)$note[1], "the result is float32")
  expect_match(precision_report(solve, diag(2))$note[1], "not float16")
  expect_refused(precision_report(function(x) x$double(), 1), "dtype", "no reference")
  model <- nn$Sequential(nn$Linear(20, 20), nn$Dropout())
  report <- precision_report(model, torch$rand(20), dtypes = c("mixed_bfloat16", "float64"), gradient = TRUE)
  expect_true(all(report$digits > c(1, 1, 13, 13) & report$digits[1] < 4))
  expect_identical(list(model[[1]]$weight$dtype, model[[1]]$weight$grad), list(torch$float32, NULL))
})

test_that("the loss scale lasts from one fit() to the next, and a NaN spares the statistics", {
  model <- nn$Linear(1, 1, bias = FALSE, dtype = "mixed_float16")
  model$weight$data <- torch$zeros(1, 1)
  optimizer <- torch$optim$SGD(model$parameters(), 1)
  for (call in 1:4) {
    fit(model, loader_of(torch$ones(1, 1), torch$zeros(1)), function(y, target) sum(y$float()) * 8, optimizer)
  }
  expect_identical(model$weight$item(), -8)
  norm <- nn$BatchNorm1d(1)
  expect_refused(
    fit(norm, loader_of(torch$tensor(c(1, NaN))$view(2, 1), torch$zeros(2, 1)), nn$MSELoss()),
    "value",
    "NaN"
  )
  expect_same(norm$running_mean, torch$zeros(1))
})

test_that("accuracy follows a binary loss, and predict() keeps several outputs apart", {
  model <- nn$Module("Net", initialize = function() self$add_weight("w", 1, "ones"), forward = function(x) x * self$w)()
  loader <- loader_of(torch$tensor(rbind(c(0.2, 0.3), c(2, -2)))$float(), torch$tensor(rbind(1, 1:0)), size = 1)
  expect_identical(fit(model, loader, nn$BCEWithLogitsLoss(), metrics = "accuracy")$accuracy, 1)
  pair <- nn$Module("Pair", forward = function(x) list(same = x, twice = 2 * x))()
  expect_same(predict(pair, data.frame(a = 1:3), batch_size = 2)$twice, matrix(c(2, 4, 6)))
})

test_that("a gradient that cancels to zero does not spoil precision_report()", {
  model <- nn$Sequential(nn$Linear(2, 3), nn$BatchNorm1d(3), nn$Tanh())
  expect_gt(min(precision_report(model, torch$randn(8, 2), gradient = TRUE, dtypes = "float64")$digits), 12)
})

# A model whose output is its input, and that fit() does not change.
history_of <- function(output, target, loss, size, metrics = "accuracy") {
  model <- nn$Module("Net", initialize = function() self$add_weight("w", 1, "ones"), forward = function(x) x * self$w)()
  loader <- loader_of(output, target, size = size)
  as.list(fit(model, loader, loss, torch$optim$SGD(model$parameters(), 0), 1, loader, metrics))[-1]
}

test_that("ignored labels and class weights count as in the loss, at any batch size", {
  logits <- rbind(c(2, 0, 1), c(0, 1, 3), c(1, 0, 0), c(0, 2, 1), c(3, 1, 0))
  each <- log(rowSums(exp(logits)))[c(1, 4, 5)] - c(2, 2, 0)
  wrapped <- function(output, target) nn$functional$cross_entropy(output, target)
  cases <- list(
    list(nn$CrossEntropyLoss(), -100L, mean(each)),
    list(wrapped, -100L, mean(each)),
    list(nn$CrossEntropyLoss(torch$tensor(c(1, 2, 5), torch$float64), ignore_index = 7), 7L, sum(each * c(1, 2, 5)) / 8)
  )
  for (case in cases) {
    for (size in c(1, 2, 5)) {
      found <- history_of(logits, c(0L, case[[2]], case[[2]], 1L, 2L), case[[1]], size)
      expect_equal(unname(unlist(found)), rep(c(case[[3]], 2 / 3), 2), tolerance = 1e-14)
    }
  }
})

test_that("accuracy pairs each output with its label, and a NaN is never right", {
  any_loss <- function(output, target) sum(output$nan_to_num())
  logits <- rbind(c(0, 1), c(0, 1), c(1, 0), c(NaN, 0))
  expect_identical(history_of(logits[1:3, ], cbind(c(1L, 1L, 1L)), any_loss, 2)$accuracy, 2 / 3)
  sequences <- torch$eye(3)[c(1, 3)]$unsqueeze(0)
  expect_identical(history_of(sequences, rbind(c(0L, 1L)), any_loss, 1)$accuracy, 0.5)
  expect_identical(history_of(logits, c(1L, 1L, 0L, 0L), any_loss, 4)$accuracy, 0.75)
  expect_refused(history_of(logits, matrix(0L, 4, 3), any_loss, 4), "shape", "cannot pair")
})

test_that("precision_report() counts no digit that it has not seen, and says what it leaves out", {
  report <- precision_report(log, c(-1, 0), dtypes = "float32")
  expect_identical(report$digits, NA_real_)
  expect_match(report$note, "2 of 2 elements are infinite or NaN")
  expect_equal(precision_report(log, c(-1, 0, 3))$digits, precision_report(log, 3)$digits)
  lossy <- function(x) torch$stack(list(x * 0 + 1, (x + 4096) - 4096 - x))
  expect_match(precision_report(lossy, 0.5, dtypes = "float16")$note, "1 of 2 elements miss a reference near zero")
  expect_match(precision_report(function(x) x$unique(), c(1, 1.0001), dtypes = "float16")$note, "reference has 2")
  constant <- precision_report(function(x) x$softmax(0), matrix(sin(1:400), 20), dtypes = "float64", gradient = TRUE)
  expect_identical(grepl("may be a zero", constant$note), c(FALSE, TRUE))
  expect_gt(precision_report(function(x) x * stats::runif(1), 1, dtypes = "float64")$digits, 15)
})

test_that("parts of a batch that are named like the model's arguments go by name", {
  model <- nn$Module(
    "Net",
    initialize = function() self$add_weight("w", 1, "ones"),
    forward = function(a, b) (a - b) * self$w
  )()
  a <- torch$tensor(c(5, 7, 9))$float()
  b <- torch$ones(3)
  named <- torch$utils$data$TensorDataset(b = b, a = a, target = a - b)
  for (each in list(model, torch$fx$symbolic_trace(model, list(a, b)))) {
    for (data in list(named, list(b = b, a = a), list(a, b), list(first = a, second = b))) {
      expect_identical(as.numeric(predict(each, data)), c(4, 6, 8))
    }
    expect_identical(fit(each, torch$utils$data$DataLoader(named, 3), nn$MSELoss())$loss, 0)
  }
})
