schedules <- torch$optim$lr_scheduler
recorded <- readRDS(test_path("fixtures", "pytorch-schedules.rds"))
sgd_at <- function(lr, ...) torch$optim$SGD(list(torch$zeros(1, requires_grad = TRUE)), lr, ...)

rate_after <- function(schedule, steps, ...) {
  for (step in seq_len(steps)) {
    schedule$step(...)
  }
  schedule$get_last_lr()
}

test_that("schedules give PyTorch's rates and momenta, also through a state dict or a file", {
  for (i in seq_along(schedule_cases)) {
    case <- schedule_cases[[i]]
    same <- function(found, rows) {
      expect_equal(found, recorded$rates[[i]][rows, ], tolerance = 1e-13, info = deparse1(case))
    }
    schedule <- make_schedule(case)
    same(follow_schedule(schedule, case, 1:5), 1:6)
    fresh <- make_schedule(case)
    fresh$optimizer$load_state_dict(schedule$optimizer$state_dict())
    fresh$load_state_dict(unserialize(serialize(schedule$state_dict(), NULL)))
    for (each in list(fresh, unserialize(serialize(schedule, NULL)), schedule)) {
      same(follow_schedule(each, case, 6:12), 6:13)
    }
  }
})

test_that("Adagrad takes PyTorch's steps, keeps quad's digits and resumes", {
  expect_equal(lapply(adagrad_cases, describe_optimizer), recorded$adagrad, tolerance = 1e-13)
  x <- quad(0, requires_grad = TRUE)
  x$grad <- quad(3)
  first <- torch$optim$Adagrad(list(x), quad("0.1"), quad("0.2"), initial_accumulator_value = quad("0.7"), eps = 0)
  first$step()
  second <- torch$optim$Adagrad(list(x))
  second$load_state_dict(unserialize(serialize(first$state_dict(), NULL)))
  second$step()
  expect_lt(relative_error(x, -quad("0.3") / sqrt(quad("9.7")) - quad("0.25") / sqrt(quad("18.7"))), 1e-33)
  half <- torch$zeros(1, dtype = torch$float16, requires_grad = TRUE)
  half$grad <- torch$full_like(half, 1000)
  torch$optim$Adagrad(list(half), 0.5)$step()
  expect_identical(half$item(), -0.5)
})

test_that("a quad rate keeps all its digits", {
  for (tenth in list(quad("0.1"), quadruple("0.1"))) {
    exact <- function(rate, expected) expect_lt(relative_error(quad(rate), expected), 2e-33)
    exact(rate_after(schedules$MultiStepLR(sgd_at(tenth), c(1, 1), tenth), 2), quad("0.001"))
    exact(rate_after(schedules$LinearLR(sgd_at(tenth)), 2), quad("0.06"))
    exact(rate_after(schedules$LambdaLR(sgd_at(1), function(epoch) tenth^epoch), 2), quad("0.01"))
    exact(rate_after(schedules$CosineAnnealingWarmRestarts(sgd_at(tenth), 3), 4), quad("0.075"))
    exact(rate_after(schedules$ReduceLROnPlateau(sgd_at(1), factor = tenth, patience = 0), 2, 1), quad("0.1"))
    adam <- torch$optim$Adam(list(quad(1, requires_grad = TRUE)))
    cycle <- schedules$OneCycleLR(adam, tenth, 8, pct_start = 0.5, base_momentum = tenth, max_momentum = 0.5)
    exact(rate_after(cycle, 1), quad("0.028"))
    exact(adam$param_groups[[1]]$betas[[1]], quad("0.4"))
    expect_no_error(adam$load_state_dict(adam$state_dict()))
  }
  plateau <- schedules$ReduceLROnPlateau(sgd_at(1), patience = 0, threshold = 1e-30)
  plateau$step(quad(1))
  expect_identical(rate_after(plateau, 1, 1 - quad("1e-25")), 1)
})

test_that("schedules are right where PyTorch's are not", {
  expect_identical(rate_after(schedules$ReduceLROnPlateau(sgd_at(1), factor = 0.5, patience = 1), 3, -2), 0.5)
  expect_equal(rate_after(schedules$OneCycleLR(sgd_at(1), 25, 10, anneal_strategy = "linear"), 10), 1e-4)
  expect_identical(schedules$OneCycleLR(sgd_at(1), 2, 10, pct_start = 0.1)$get_last_lr(), 2)
  expect_equal(schedules$CosineAnnealingWarmRestarts(sgd_at(1), 2, 2, last_epoch = 9)$get_last_lr(), 0.5)
  sgd <- sgd_at(1)
  parts <- list(schedules$LinearLR(sgd), schedules$ExponentialLR(sgd, 0.5))
  expect_identical(schedules$SequentialLR(sgd, parts, 2, last_epoch = 4)$get_last_lr(), 0.125)
  expect_refused(schedules$SequentialLR(sgd, parts, 2, last_epoch = 2^31), "argument", "from -1 to 10000000")
  restarts <- schedules$CosineAnnealingWarmRestarts(sgd_at(1), 3)
  expect_equal(c(rate_after(restarts, 1, 3.5), rate_after(restarts, 1)), c(cospi(1 / 12)^2, 0.5))
})

test_that("bad schedules are refused", {
  sgd <- sgd_at(1)
  expect_refused(schedules$OneCycleLR(sgd, 1, epochs = 2), "argument", "needs `total_steps`")
  expect_refused(schedules$OneCycleLR(sgd, c(1, 2), 5), "argument", "`max_lr` has 2 values")
  expect_refused(schedules$OneCycleLR(sgd, total_steps = 5), "argument", "`max_lr`")
  expect_refused(rate_after(schedules$OneCycleLR(sgd, 1, 5), 6), "argument", "all its 5 steps")
  expect_refused(schedules$OneCycleLR(torch$optim$Adagrad(list(torch$ones(1))), 1, 5), "argument", "no momentum")
  adam <- torch$optim$Adam(list(torch$ones(1)))
  expect_refused(schedules$OneCycleLR(adam, 1, 5, max_momentum = 1), "argument", "`max_momentum`")
  expect_refused(schedules$LambdaLR(sgd, function(epoch) NA), "argument", "lr_lambda")
  expect_refused(schedules$LinearLR(sgd, 0), "argument", "`start_factor`")
  expect_refused(schedules$MultiStepLR(sgd, 1.5), "argument", "`milestones`")
  plateau <- schedules$ReduceLROnPlateau(sgd)
  expect_refused(plateau$step(), "argument", "`metrics`")
  expect_refused(plateau$load_state_dict(replace(plateau$state_dict(), "best", "a")), "argument", "`best`")
  expect_refused(schedules$SequentialLR(sgd, list(plateau), list()), "unsupported", "needs? a metric")
  expect_refused(schedules$SequentialLR(sgd, list(schedules$LinearLR(sgd_at(1))), list()), "argument", "this optimizer")
  expect_refused(schedules$SequentialLR(sgd, list(schedules$LinearLR(sgd)), 2), "argument", "need 0 `milestones`")
})
