optim <- torch$optim
recorded <- readRDS("fixtures/pytorch-nn.rds")
withr::defer(torch$manual_seed(NULL))

with_gradient <- function(values, gradient, dtype = torch$float32) {
  x <- leaf(values, dtype)
  x$grad <- torch$tensor(gradient, dtype = dtype)
  x
}

test_that("optimizers take PyTorch's steps, in float64 and float128", {
  expect_identical(names(recorded$steps), vapply(optimizer_cases, deparse1, ""))
  values <- function(snapshots) lapply(snapshots, `[[`, "values")
  for (i in seq_along(optimizer_cases)) {
    for (dtype in c("float64", "float128")) {
      found <- describe_optimizer(optimizer_cases[[i]], dtype)
      expect_equal(values(found), values(recorded$steps[[i]]), tolerance = 1e-11, label = names(recorded$steps)[i])
    }
  }
})

test_that("schedulers give PyTorch's rates", {
  expect_equal(lapply(scheduler_cases, describe_scheduler), unname(recorded$rates), tolerance = 1e-13)
})

test_that("Adam works in float16, and keeps quad's digits", {
  x <- with_gradient(1, 0.001, torch$float16)
  optim$Adam(list(x))$step()
  expect_identical(x$item(), 0.9990234375)
  x <- with_gradient(1, "0.3", torch$float128)
  optim$Adam(list(x), lr = quad("0.1"), eps = quad("0.1"))$step()
  expect_lt(relative_error(x, quad("0.925")), 1e-33)
})

test_that("LBFGS in quad solves Rosenbrock's problem to 1e-24", {
  for (search in list("strong_wolfe", NULL)) {
    x <- quad(c("-1.2", "1"), requires_grad = TRUE)
    optimizer <- optim$LBFGS(list(x), max_iter = 200, line_search_fn = search)
    optimizer$step(function() {
      optimizer$zero_grad()
      loss <- (1 - x[1])^2 + 100 * (x[2] - x[1]^2)^2
      loss$backward()
      loss
    })
    expect_lt(max(abs(x - 1))$item(), 1e-24)
  }
})

test_that("groups can be changed, and a state dict resumes an optimizer", {
  x <- with_gradient(0, 1)
  optimizer <- optim$SGD(list(x), 1, momentum = 0.5)
  optimizer$step()
  optimizer$param_groups[[1]]$lr <- 2
  y <- with_gradient(0, 1)
  resumed <- optim$SGD(list(y))
  resumed$load_state_dict(optimizer$state_dict())
  resumed$step()
  optimizer$step()
  expect_identical(c(x$item(), y$item()), c(-4, -3))
  optimizer$zero_grad(set_to_none = FALSE)
  expect_same(x$grad, 0)
  expect_output(print(optimizer), "SGD \\(\nParameter Group 0\n    dampening: 0.0\n    lr: 2.0")
  expect_refused(optimizer$param_groups[[1]]$rl <- 2, "name", "no option `rl`")
  expect_refused(optim$SGD(list(x), -1), "argument", "`lr` must be a number, zero or more")
  expect_refused(optim$SGD(list(x * 2)), "autograd", "leaf")
  expect_refused(optim$SGD(list(x, x)), "argument", "twice")
  expect_refused(optim$Adam(torch$nn$Linear(1, 1)), "argument", "model\\$parameters")
})

test_that("a step between forward and backward is an error, not a wrong gradient", {
  x <- with_gradient(1, 1)
  y <- x * x
  optim$SGD(list(x))$step()
  expect_refused(y$backward(), "autograd", "in place")
})

test_that("a scaled gradient is unscaled once, and can then be clipped", {
  x <- leaf(c(0, 0), torch$float32)
  optimizer <- loss_scale_optimizer(optim$SGD(list(x), 1))
  optimizer$scale_loss(sum(x * c(3, 4)))$backward()
  expect_same(x$grad, c(3, 4) * 2^15)
  optimizer$unscale()
  optimizer$unscale()
  expect_same(torch$nn$utils$clip_grad_norm_(x, 1), 5)
  expect_true(optimizer$step())
  expect_same(x$detach(), c(-0.6, -0.8))
})

test_that("the scale halves and skips on overflow, and doubles after 2,000 good steps", {
  x <- with_gradient(1, Inf)
  optimizer <- loss_scale_optimizer(optim$SGD(list(x), 1))
  expect_false(optimizer$step())
  expect_identical(c(x$item(), optimizer$loss_scale), c(1, 2^14))
  optimizer$zero_grad()
  for (step in 1:1999) {
    optimizer$step()
  }
  expect_identical(optimizer$loss_scale, 2^14)
  optimizer$step()
  expect_identical(optimizer$loss_scale, 2^15)
})

test_that("GradScaler is the same in PyTorch's spelling", {
  x <- leaf(1, torch$float32)
  optimizer <- optim$SGD(list(x), 1)
  scaler <- torch$amp$GradScaler("cpu", growth_interval = 1)
  scaler$scale(x$half() * 2^-15 * 2^-15)$backward()
  scaler$unscale_(optimizer)
  expect_same(x$grad, 2^-30)
  expect_refused(scaler$unscale_(optimizer), "autograd", "already been unscaled")
  scaler$step(optimizer)
  expect_refused(scaler$step(optimizer), "autograd", "already taken")
  scaler$update()
  expect_identical(scaler$get_scale(), 2^16)
})

test_that("a scaler scales each tensor of a list", {
  scaler <- torch$amp$GradScaler(init_scale = 8)
  scaled <- scaler$scale(list(a = torch$tensor(1), b = list(torch$tensor(2))))
  expect_identical(c(scaled$a$item(), scaled$b[[1]]$item()), c(8, 16))
  expect_refused(scaler$scale(list(1)), "argument", "a list of them")
})

test_that("an optimizer knows its parameters after it is saved, or they are replaced", {
  parameters <- replicate(3, torch$zeros(1, requires_grad = TRUE))
  optimizer <- torch$optim$SGD(parameters[1])
  optimizer$add_param_group(list(params = parameters[2]))
  loaded <- unserialize(serialize(list(optimizer, parameters), NULL))
  expect_refused(loaded[[1]]$add_param_group(list(params = loaded[[2]][2])), "argument", "twice")
  optimizer$param_groups[[1]]$params <- parameters[3]
  expect_refused(optimizer$add_param_group(list(params = parameters[3])), "argument", "twice")
  optimizer$add_param_group(list(params = parameters[1]))
  expect_length(optimizer$state, 3)
})
