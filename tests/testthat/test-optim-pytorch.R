small_network <- function() torch$nn$Sequential(torch$nn$Linear(3, 2), torch$nn$Tanh(), torch$nn$Linear(2, 1))

test_that("each optimizer goes on from PyTorch's state to PyTorch's numbers, also in quad", {
  saved <- load_recorded("optimizers")
  expect_length(saved, 6)
  for (name in names(saved)) {
    for (dtype in list(torch$float64, torch$float128)) {
      input <- torch$arange(15)$double()$sin()$view(5, 3)$to(dtype)
      model <- small_network()$to(dtype)
      model$load_state_dict(saved[[name]]$model)
      model$parameters()[[4]]$requires_grad_(FALSE)
      optimizer <- torch$optim[[name]](model$parameters())
      optimizer$load_state_dict(saved[[name]]$optimizer)
      # Our own form of it must load too.
      optimizer$load_state_dict(optimizer$state_dict())
      for (step in 1:3) {
        optimizer$step(function() {
          optimizer$zero_grad()
          loss <- (model(input) - input$narrow(1, 0, 1))$square()$mean()
          loss$backward()
          loss
        })
      }
      errors <- mapply(relative_error, model$state_dict(), saved[[name]]$after, SIMPLIFY = FALSE)
      expect_lt(max(vapply(errors, as.numeric, 1)), 1e-11, label = name)
    }
  }
})

test_that("the state of another optimizer or network is refused", {
  saved <- load_recorded("optimizers")
  adam <- torch$optim$Adam(small_network()$parameters())
  expect_refused(adam$load_state_dict(saved$SGD$optimizer), "argument", "keeps no `momentum_buffer`")
  expect_refused(adam$load_state_dict(saved$AdamW$optimizer), "argument", "into an AdamW")
  reversed <- torch$optim$Adam(rev(small_network()$parameters()))
  expect_refused(reversed$load_state_dict(saved$Adam$optimizer), "shape", "`exp_avg`")
  fewer <- torch$optim$Adam(small_network()$parameters()[1:2])
  expect_refused(fewer$load_state_dict(saved$Adam$optimizer), "argument", "same groups")
})

test_that("each scheduler goes on from PyTorch's state to PyTorch's rates", {
  saved <- load_recorded("schedulers")
  schedules <- torch$optim$lr_scheduler
  expect_length(saved, 10)
  for (name in names(saved)) {
    optimizer <- torch$optim$SGD(list(torch$ones(1, requires_grad = TRUE)), momentum = 0.1)
    scheduler <- switch(
      name,
      LambdaLR = schedules$LambdaLR(optimizer, function(epoch) 1 / (1 + epoch)),
      OneCycleLR = schedules$OneCycleLR(optimizer, 2, 100),
      ReduceLROnPlateau = schedules$ReduceLROnPlateau(optimizer),
      SequentialLR = {
        parts <- list(schedules$LinearLR(optimizer), schedules$ExponentialLR(optimizer, 1))
        schedules$SequentialLR(optimizer, parts, 1)
      },
      schedules[[name]](optimizer, 1)
    )
    optimizer$load_state_dict(saved[[name]]$optimizer)
    scheduler$load_state_dict(saved[[name]]$scheduler)
    rates <- vapply(1:6, FUN.VALUE = 1, function(step) {
      if (name == "ReduceLROnPlateau") {
        scheduler$step(1)
      } else {
        scheduler$step()
      }
      scheduler$get_last_lr()
    })
    expect_equal(rates, saved[[name]]$rates, tolerance = 1e-13, label = name)
  }
  other <- schedules$ExponentialLR(optimizer, 1)
  expect_refused(other$load_state_dict(saved$StepLR$scheduler), "argument", "not that of")
})

test_that("a GradScaler takes PyTorch's state", {
  scaler <- torch$amp$GradScaler()
  scaler$load_state_dict(load_recorded("scaler"))
  expect_identical(scaler$state_dict()[c("scale", "growth_interval")], list(scale = 8, growth_interval = 7))
})
