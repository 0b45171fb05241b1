schedules <- torch$optim$lr_scheduler
loader_of <- function(x, y, ...) torch$utils$data$DataLoader(torch$utils$data$TensorDataset(x, y), ...)

# Each batch lowers the weight by the rate. The validation loss is least at a weight of -3.
descent <- function(batches = 1) {
  model <- torch$nn$Linear(1, 1, bias = FALSE)
  model$weight$data <- torch$zeros(1, 1)
  optimizer <- torch$optim$SGD(model$parameters(), 1)
  loss <- function(y, target) if (model$training) sum(y) else sum(abs(y - target))
  loader <- loader_of(torch$ones(batches, 1), torch$zeros(batches, 1))
  validation <- loader_of(torch$ones(1, 1), torch$full(c(1, 1), -3))
  list(model = model, optimizer = optimizer, fit = function(epochs, ...) {
    fit(model, loader, loss, optimizer, epochs, validation, ...)
  })
}

test_that("a callback is called at each moment, and can stop the fit", {
  seen <- character()
  note <- function(moment) function(run) seen <<- c(seen, paste0(moment, run$epoch))
  batch <- function(run) {
    seen <<- c(seen, paste0("loss", run$loss$item()))
    if (run$epoch == 2 && run$batch == 1) run$stop()
  }
  history <- descent(2)$fit(5, callbacks = fit_callback(note("fit"), note("begin"), batch, note("end"), note("done")))
  expect_identical(seen, c("fit0", "begin1", "loss0", "loss-1", "end1", "begin2", "loss-2", "end2", "done2"))
  expect_identical(history$loss, c(-0.5, -2))
  expect_identical(
    descent()$fit(9, callbacks = function(run) if (run$metrics$val_loss == 0) run$stop())$epoch,
    c(1, 2, 3)
  )
})

test_that("early stopping restores the best weights, however the fit ends", {
  stopping <- early_stopping(patience = 2)
  ended <- function(epochs, ...) {
    task <- descent()
    c(nrow(task$fit(epochs, callbacks = list(...))), task$model$weight$item())
  }
  expect_identical(ended(20, stopping), c(5, -3))
  expect_identical(ended(4, stopping), c(4, -3))
  expect_identical(ended(20, early_stopping(patience = 2, restore_best_weights = FALSE)), c(5, -5))
  expect_identical(ended(20, early_stopping(patience = 2, min_delta = 2)), c(3, -1))
  expect_identical(ended(20, early_stopping("loss", 0, mode = "max")), c(2, -1))
  expect_message(found <- ended(20, stopping, function(run) if (run$epoch == 4) rlang::interrupt()), "Stopped")
  expect_identical(found, c(4, -3))
})

test_that("a fit that resumes from a checkpoint is the same as one that never stopped", {
  path <- withr::local_tempfile()
  x <- torch$linspace(-1, 1, 24)$view(12, 2)
  train <- function(seed, dtype, ..., stop_at = 0) {
    set.seed(seed)
    model <- torch$nn$Sequential(
      torch$nn$Linear(2, 4, dtype = dtype),
      torch$nn$BatchNorm1d(4, dtype = dtype),
      torch$nn$Dropout(),
      torch$nn$Linear(4, 1, dtype = dtype)
    )
    shift <- torch$zeros(1, requires_grad = TRUE)
    optimizer <- torch$optim$Adam(c(model$parameters(), list(shift)))
    loader <- loader_of(x, x$sum(1, TRUE), 4, TRUE, generator = torch$Generator()$manual_seed(seed))
    crash <- fit_callback(on_batch_end = function(run) if (run$epoch == stop_at) stop("crash"))
    history <- fit(
      model,
      loader,
      function(y, target) mean((y$float() + shift - target)^2),
      optimizer,
      5,
      scheduler = schedules$OneCycleLR(optimizer, 0.1, 15),
      callbacks = list(model_checkpoint(path), early_stopping(), crash),
      ...
    )
    list(history, lapply(c(model$state_dict(), list(shift$detach())), as.numeric))
  }
  for (dtype in c("float32", "mixed_float16")) {
    whole <- train(1, dtype)
    expect_error(train(1, dtype, stop_at = 3), "crash")
    expect_identical(torch$load(path)$history$epoch, c(1, 2))
    expect_identical(train(2, dtype, resume = path), whole)
  }
})

test_that("a resumed fit goes on counting, and remembers its best epoch", {
  task <- descent()
  expect_identical(task$fit(5, resume = task$fit(2))$val_loss, c(2, 1, 0, 1, 2))
  path <- withr::local_tempfile()
  callbacks <- list(model_checkpoint(path), early_stopping(patience = 2))
  descent()$fit(4, callbacks = callbacks)
  for (again in 1:2) {
    task <- descent()
    expect_identical(task$fit(20, callbacks = callbacks, resume = path)$epoch, as.numeric(1:5))
    expect_identical(task$model$weight$item(), -3)
  }
  descent()$fit(6, callbacks = model_checkpoint(path, "val_loss"))
  expect_identical(torch$load(path)$model$weight$item(), -3)
})

test_that("a checkpoint of the first format still resumes", {
  task <- descent()
  path <- test_path("fixtures", "checkpoint-format-1.rds")
  scheduler <- schedules$ReduceLROnPlateau(task$optimizer, factor = 0.5, patience = 1)
  withr::local_preserve_seed()
  history <- task$fit(20, scheduler = scheduler, callbacks = early_stopping(patience = 3), resume = path)
  expect_identical(c(history$val_loss, task$model$weight$item()), c(2, 1, 0, 1, 2, 2.5, -3))
})

test_that("a checkpoint that cannot be written leaves the last one whole", {
  folder <- withr::local_tempdir()
  path <- file.path(folder, "fit.rds")
  descent()$fit(2, callbacks = model_checkpoint(path))
  half_written <- quote({
    writeLines("half", file)
    stop("no space left")
  })
  suppressMessages(trace("saveRDS", half_written, print = FALSE, where = baseenv()))
  withr::defer(suppressMessages(untrace("saveRDS", where = baseenv())))
  expect_refused(descent()$fit(3, callbacks = model_checkpoint(path)), "file", "no space left")
  expect_identical(list.files(folder, all.files = TRUE, no.. = TRUE), "fit.rds")
  expect_identical(nrow(torch$load(path)$history), 2L)
})

test_that("the scheduler steps after each epoch or batch, or watches a metric", {
  stepped <- function(make, epochs, ...) {
    task <- descent(2)
    scheduler <- make(task$optimizer)
    task$fit(epochs, scheduler = scheduler, ...)
    c(scheduler$last_epoch, scheduler$get_last_lr())
  }
  halving <- function(optimizer) schedules$ExponentialLR(optimizer, 0.5)
  plateau <- function(optimizer, ...) schedules$ReduceLROnPlateau(optimizer, factor = 0.5, patience = 0, ...)
  cycle <- function(optimizer) schedules$OneCycleLR(optimizer, 1, 6)
  expect_identical(stepped(halving, 2), c(2, 0.25))
  expect_identical(stepped(halving, 2, scheduler_step = "batch"), c(4, 0.0625))
  expect_identical(stepped(plateau, 3), c(3, 0.25))
  expect_identical(stepped(plateau, 3, scheduler_monitor = "loss"), c(3, 1))
  expect_identical(stepped(cycle, 3)[1], 6)
  expect_refused(stepped(cycle, 4), "argument", "takes 8 steps, and the OneCycleLR has 6 left")
  expect_refused(stepped(plateau, 1, scheduler_step = "batch"), "argument", "`scheduler_step`")
  expect_refused(stepped(function(optimizer) plateau(optimizer, mode = "max"), 1), "argument", "`scheduler_monitor`")
  expect_warning(descent()$fit(1, scheduler = halving(descent()$optimizer)), "another optimizer")
})

test_that("bad callbacks and checkpoints are refused before any training", {
  task <- descent()
  path <- withr::local_tempfile()
  history <- descent()$fit(2, callbacks = model_checkpoint(path))
  expect_refused(task$fit(1, callbacks = "stop"), "argument", "`callbacks` must be")
  expect_refused(task$fit(1, callbacks = early_stopping), "argument", "Call the function")
  expect_refused(task$fit(1, callbacks = early_stopping("val_accuracy")), "argument", "\"loss\" or \"val_loss\"")
  expect_refused(early_stopping("f1"), "argument", "`mode`")
  expect_refused(task$fit(1, callbacks = model_checkpoint(file.path(path, "x"))), "file", "folder that exists")
  expect_refused(task$fit(1, resume = history), "argument", "the 2 that are done")
  expect_refused(task$fit(3, metrics = "mae", resume = path), "argument", "same `metrics`")
  expect_refused(
    task$fit(3, scheduler = schedules$LinearLR(task$optimizer), resume = path),
    "argument",
    "scheduler is none"
  )
  torch$save(replace(torch$load(path), "checkpoint_format", 2), path)
  expect_refused(task$fit(3, resume = path), "format", "newer quadtorch")
  torch$save(task$model$state_dict(), path)
  expect_refused(task$fit(3, resume = path), "format", "not a checkpoint")
  expect_identical(task$model$weight$item(), 0)
})

test_that("training goes on in the same modes after a callback has evaluated the module", {
  model <- torch$nn$Sequential(torch$nn$Linear(1, 1), torch$nn$Dropout(), torch$nn$Dropout())
  modes <- NULL
  loss <- function(y, target) {
    modes <<- rbind(modes, c(model$get_submodule("1")$training, model$get_submodule("2")$training))
    sum(y)
  }
  look <- function(run) run$model$eval()
  callback <- fit_callback(function(run) model$get_submodule("2")$eval(), on_batch_end = look, on_epoch_end = look)
  fit(model, loader_of(torch$ones(2, 1), torch$ones(2, 1)), loss, epochs = 2, callbacks = callback)
  expect_identical(modes, cbind(rep(TRUE, 4), FALSE))
})

test_that("a metric of one's own needs its direction", {
  expect_refused(early_stopping("r2"), "argument", 'a lower or a higher "r2"')
})
