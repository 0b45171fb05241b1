# These run against a stand-in library. They check bookkeeping, and say nothing about real hardware.

positive_definite <- function(n) {
  a <- torch$randn(n, n, dtype = torch$float64)
  a$mm(a$t()) + n * torch$eye(n)
}

refusal_with <- function(settings) {
  withr::local_envvar(settings)
  in_new_process(function() {
    torch <- quadtorch::torch
    refusal <- tryCatch(torch$ones(2)$cuda(), quadtorch_error_device = conditionMessage)
    list(torch$cuda$is_available(), torch$cuda$device_count(), torch$device("cuda", 1)$index, refusal)
  })
}

test_that("no library and no GPU are told apart", {
  absent <- refusal_with(c(QUADTORCH_CUDA = tempfile()))
  expect_identical(absent[1:3], list(FALSE, 0L, 1L))
  expect_match(absent[[4]], "libcudart.so.13.*libcudart.so.12")
  idle <- refusal_with(c(QUADTORCH_CUDA = stand_in_folder(13), STAND_IN_GPUS = "0"))
  expect_identical(idle[1:2], list(FALSE, 0L))
  expect_match(idle[[4]], "CUDA 13: it finds no GPU (no device is detected)", fixed = TRUE)
  expect_identical(refusal_with(c(QUADTORCH_CUDA = stand_in_folder(13)))[1:2], list(TRUE, 2L))
})

test_that("CUDA 13 is passed over for a card that it dropped", {
  both <- withr::local_tempdir()
  file.symlink(list.files(c(stand_in_folder(12), stand_in_folder(13)), full.names = TRUE), both)
  volta <- c(STAND_IN_GPUS = "1", STAND_IN_CAPABILITY_0 = "70")
  expect_match(refusal_with(c(QUADTORCH_CUDA = stand_in_folder(13), volta))[[4]], "under 7.5, which needs CUDA 12")
  expect_true(refusal_with(c(QUADTORCH_CUDA = both, volta))[[1]])
  # The second card is newer, and is still of use.
  expect_true(refusal_with(c(QUADTORCH_CUDA = stand_in_folder(13), STAND_IN_CAPABILITY_0 = "70"))[[1]])
})

test_that("tensors move between devices, and say where they are", {
  use_stand_in()
  expect_identical(torch$cuda$get_device_name("cuda:1"), "Stand-in 1")
  x <- torch$tensor(c(1.5, 2))
  y <- x$to("cuda:1")
  expect_identical(list(y$is_cuda, y$device$type, y$device$index, x$is_cuda), list(TRUE, "cuda", 1L, FALSE))
  expect_output(print(y), "tensor([1.5000, 2.0000], device='cuda:1')", fixed = TRUE)
  expect_output(print(y$device), "device(type='cuda', index=1)", fixed = TRUE)
  made <- list(x$cuda(1), y$cuda(), x$to(y), torch$ones_like(y), y$new_ones(2), torch$eye(2, device = y$device))
  for (each in c(made, y * c(1, 2), y[torch$tensor(1L)], y$quad()$exp(), torch$as_tensor(x, device = "cuda:1"))) {
    expect_identical(each$device, torch$device("cuda:1"))
  }
  expect_identical(y$cuda(0)$cpu()$tolist(), c(1.5, 2))
  expect_false(torch$ones_like(y, device = "cpu")$is_cuda)
  expect_refused(x + y, "device", "are on cuda:1 and cpu")
  expect_refused(torch$cat(list(x$cuda(), y)), "device", "are on cuda:0 and cuda:1")
  expect_refused(y$grad <- x, "device", "one device")
  expect_refused(x$cuda(2), "device", "no cuda:2: CUDA finds 2 GPUs")
  expect_refused(x$cuda("cpu"), "device", "needs a CUDA device")
  for (name in c("cuda:", "cuda:-1", "cuda:1x", "gpu")) {
    expect_refused(torch$device(name), "device", "there is no device")
  }
})

test_that("a gradient goes back to the device of its leaf", {
  use_stand_in()
  x <- torch$tensor(c(1, 2), requires_grad = TRUE)
  y <- x$cuda()
  y$retain_grad()
  y$register_hook(function(grad) {
    expect_identical(c(grad$is_cuda, torch$ones(1)$is_cuda), c(TRUE, FALSE))
    NULL
  })
  (y * y)$cuda(1)$sum()$backward()
  expect_identical(list(x$grad$tolist(), x$grad$is_cuda, y$grad$device$index), list(c(2, 4), FALSE, 0L))
})

test_that("every op gives PyTorch's values and gradients on a device, in any layout", {
  use_stand_in()
  layouts <- list(
    rows = on_gpu,
    columns = function(x) if (x$dim() < 2) x$cuda() else on_gpu(x$mT)$mT,
    scattered = function(x) scattered_in_memory(x$cuda())
  )
  faults <- lapply(names(op_records), function(name) {
    precision <- if (op_records[[name]]$rough) "float32" else "float64"
    Map(check_on_device, op_records[[name]]$calls, pytorch$ops[[name]], precision, list(layouts))
  })
  expect(length(unlist(faults)) == 0, paste(unlist(faults), collapse = "\n"))
})

test_that("linear algebra and its backward pass send no matrix to the host or back", {
  use_stand_in()
  torch$manual_seed(1)
  n <- 40
  works <- list(
    function(a, b) torch$linalg$cholesky(a),
    function(a, b) torch$linalg$cholesky(a, upper = TRUE),
    function(a, b) torch$cholesky_solve(b, torch$linalg$cholesky(a)),
    function(a, b) torch$linalg$solve_triangular(a, b, upper = TRUE, left = FALSE),
    function(a, b) torch$linalg$solve(a, b),
    function(a, b) torch$linalg$inv(a),
    function(a, b) a$matmul(b)
  )
  given <- list(positive_definite(n), positive_definite(n) / n)
  seed <- torch$randn(n, n, dtype = torch$float64)
  for (work in works) {
    run <- function(inputs, seed) {
      result <- do.call(work, inputs)
      result$backward(seed, retain_graph = TRUE)
      result$backward(seed)
      torch$cat(list(result, inputs[[1]]$grad))
    }
    leaves <- function(move) lapply(given, function(x) move(x)$requires_grad_())
    inputs <- leaves(on_gpu)
    device_seed <- on_gpu(seed)
    crossed <- transfers(actual <- run(inputs, device_seed))
    expect_lte(sum(crossed[c("bytes_up", "bytes_down")]), 5 * n * 8)
    expect_lt(relative_error(actual$cpu(), run(leaves(torch$clone), seed)), 1e-13)
  }
  a <- on_gpu(given[[1]])$requires_grad_()
  expect_identical(
    transfers(torch$linalg$cholesky(a)$backward(device_seed)),
    c(uploads = 0, downloads = 2, bytes_up = 0, bytes_down = 4 + n * 8)
  )
})

test_that("data crosses only when the other side is stale", {
  use_stand_in()
  x <- on_gpu(torch$eye(3))
  expect_identical(transfers(list(x$exp(), x$sum(), x$mm(x)))[1:2], c(uploads = 0, downloads = 1))
  expect_identical(transfers(y <- x$mul_(2)$mm(x))[1:2], c(uploads = 1, downloads = 0))
  expect_identical(y$numpy(), diag(4, 3))
})

test_that("info codes become errors that name the cause", {
  use_stand_in()
  batch <- torch$stack(list(torch$eye(3), torch$diag(torch$tensor(c(1, -1, 1)))))$cuda()
  expect_refused(torch$linalg$cholesky(batch), "singular", "matrix 2 of the batch is not positive definite.*order 2")
  expect_identical(torch$linalg$cholesky_ex(batch)$info$tolist(), c(0L, 2L))
  holed <- torch$tensor(rbind(c(1, 0), c(NaN, 1)))$cuda()
  expect_refused(torch$linalg$cholesky(holed), "value", "row 2, column 1")
  expect_refused(torch$linalg$inv(holed), "value", "row 2, column 1")
  expect_refused(torch$linalg$inv(torch$ones(2, 2)$cuda()), "singular", "singular")
  expect_refused(torch$linalg$inv(torch$arange(1, 10)$view(3, 3)$cuda()), "singular", "singular")
  expect_equal(torch$linalg$inv(torch$tensor(diag(c(1, 2^-80)))$cuda())$numpy(), diag(c(1, 2^80)))
  withr::local_envvar(STAND_IN_INFO = "-4")
  expect_refused(torch$linalg$cholesky(torch$eye(2)$cuda()), "device", "potrf refused its argument 4")
})

test_that("device memory is counted and given back, and a full device is an error", {
  use_stand_in()
  withr::local_envvar(STAND_IN_BYTES = "5000000")
  gc()
  before <- torch$cuda$memory_allocated(1)
  x <- torch$zeros(1e6, device = "cuda:1")
  expect_equal(torch$cuda$memory_allocated(1) - before, 4e6)
  expect_refused(torch$zeros(9e5, device = "cuda:1"), "memory", "cannot allocate 3600000 bytes on cuda:1")
  rm(x)
  gc()
  expect_equal(torch$cuda$memory_allocated(1), before)
  expect_identical(torch$ones(9e5, device = "cuda:1")$sum()$item(), 9e5)
})

test_that("dropped tensors make room on a device without gc()", {
  use_stand_in()
  withr::local_envvar(STAND_IN_BYTES = "5000000")
  totals <- vapply(1:4, function(i) torch$ones(9e5 + i, device = "cuda:1")$sum()$item(), 1)
  expect_identical(totals, 9e5 + 1:4)
})

test_that("a fork is refused", {
  withr::local_envvar(QUADTORCH_CUDA = stand_in_folder())
  refusal <- in_new_process(function() {
    x <- quadtorch::torch$ones(2)$cuda()$clone()
    parallel::mccollect(parallel::mcparallel(tryCatch(x$exp(), quadtorch_error_device = conditionMessage)))[[1]]
  })
  expect_match(refusal, "after fork()", fixed = TRUE)
})

test_that("saved tensors open with no GPU", {
  use_stand_in()
  x <- on_gpu(torch$tensor(c(1, 2)))
  file <- withr::local_tempfile()
  saveRDS(list(x = x), file)
  opened <- in_new_process(
    function(file) {
      loadNamespace("quadtorch")
      with(readRDS(file), list(x$tolist(), x$is_cuda))
    },
    file
  )
  expect_identical(opened, list(c(1, 2), FALSE))
  expect_identical(torch$load(file, map_location = "cuda:1")$x$device$index, 1L)
})

test_that("a model trains on a device as it does on the CPU", {
  use_stand_in()
  trained <- function(device) {
    torch$manual_seed(1)
    nn <- torch$nn
    model <- nn$Sequential(nn$Conv2d(1, 2, 3), nn$BatchNorm2d(2), nn$Flatten(), nn$Linear(8, 2, device = device))
    optimizer <- torch$optim$Adam(model$parameters(), lr = 0.01)
    model$to(device)
    x <- torch$randn(6, 1, 4, 4, device = device)
    for (step in 1:3) {
      optimizer$zero_grad()
      nn$functional$cross_entropy(model(x), torch$ones(6, dtype = torch$int64, device = device))$backward()
      optimizer$step()
    }
    model(x)
  }
  expect_lt(relative_error(trained("cuda")$cpu(), trained("cpu")), 1e-4)
  expect_false(torch$nn$Linear(2, 2)$cuda()$cpu()$weight$is_cuda)
})

test_that("functions that are written in R keep to the device", {
  use_stand_in()
  torch$manual_seed(1)
  a <- positive_definite(3)$cuda()
  v <- a[1, ]$abs()
  d <- torch$distributions
  results <- list(
    d$Normal(v, 1)$sample(),
    d$Normal(0, v)$log_prob(c(1, 2, 3)),
    d$Uniform(0, v)$sample(),
    d$Gamma(v, v)$rsample(),
    d$Categorical(v)$sample(),
    d$MultivariateNormal(v, precision_matrix = a)$sample(),
    qr.solve(a),
    signif(v, 2),
    solve_report(a, v)$solution
  )
  expect_true(all(vapply(results, function(x) x$is_cuda, NA)))
})

test_that("R values, batches and saved optimizer state follow a model to its device", {
  use_stand_in()
  x <- outer(sin(1:8), 1:6)
  loader <- torch$utils$data$DataLoader(torch$utils$data$TensorDataset(x, x), 4)
  outputs <- function(device) {
    torch$manual_seed(1)
    model <- torch$nn$Sequential(torch$nn$Linear(6, 6, dtype = "float64"))$to(device)
    optimizer <- torch$optim$Adam(model$parameters())
    fit(model, loader, torch$nn$MSELoss(), optimizer)
    optimizer$load_state_dict(unserialize(serialize(optimizer$state_dict(), NULL)))
    fit(model, loader, torch$nn$MSELoss(), optimizer)
    small <- suppressWarnings(low_rank(model, x, rank = 2), classes = "quadtorch_warning_few_rows")
    torch$cat(list(predict(model, loader), model(x), small(x), log(model(x)$abs(), base = 2:7)))
  }
  actual <- outputs("cuda:1")
  expect_true(actual$is_cuda)
  expect_true(all.equal(actual, outputs("cpu")))
})

test_that("a matrix whose pivots grow is solved on the host", {
  use_stand_in()
  w <- diag(40) - lower.tri(diag(40))
  w[, 40] <- 1
  x <- sin(1:40)
  expect_lt(relative_error(torch$linalg$solve(torch$tensor(w)$cuda(), c(w %*% x))$cpu(), x), 1e-13)
})

test_that("an op that is declared to run on a GPU leaves its result there", {
  use_stand_in()
  downloads <- function(call) {
    inputs <- lapply(make_inputs(call, "float64"), on_gpu)
    result <- result_parts(run_call(call, inputs))[[1]]
    transfers(as.numeric(result))[["downloads"]]
  }
  for (name in r_name(ops_with("gpu"))) {
    expect_identical(downloads(op_records[[name]]$calls[[1]]), 1, label = name)
  }
  expect_identical(downloads(quote(square$exp())), 0)
})
