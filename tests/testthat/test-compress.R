nn <- torch$nn

test_that("low_rank() reaches the least error that any factors could on the data", {
  set.seed(1)
  model <- nn$Sequential(nn$Linear(12, 10))$double()
  x <- torch$randn(300, 12, dtype = torch$float64) * 2^-(1:12) + 1
  y <- as.matrix(model(x))
  least <- sqrt(rev(cumsum(rev(base::svd(scale(y, scale = FALSE))$d^2))) / sum(y^2))
  before <- make_copy(model$state_dict())
  small <- low_rank(model, x, rank = 3, batch_size = 70, validation = x)
  expect_equal(c(off_by(small, model, x), small$report$error), rep(least[4], 2), tolerance = 1e-10)
  expect_equal(small$report$condition, base::kappa(scale(y, scale = FALSE), exact = TRUE)^2, tolerance = 1e-6)
  expect_identical(unlist(small$report[c("parameters_before", "parameters_after")], use.names = FALSE), c(130, 76))
  expect_identical(low_rank(model, x, tolerance = least[3] * 1.01, validation = x)$report$rank, 2L)
  expect_true(all(mapply(torch$equal, model$state_dict(), before)))
  expect_match(low_rank(model, x, rank = 6)$report$note, "would not shrink")
  expect_output(print(small$report), "from 130 to 76 parameters")
  withr::local_pdf(NULL)
  expect_identical(plot(small$report), small$report)
})

test_that("data of low rank are factored with no loss, in convolutions and from a loader too", {
  set.seed(2)
  model <- nn$Sequential(
    nn$Conv2d(6, 12, 2, stride = 2, padding = 1),
    nn$Tanh(),
    nn$Flatten(),
    nn$Linear(108, 2, bias = FALSE)
  )
  x <- torch$randn(60, 1, 4, 4) * torch$randn(6, 1, 1)
  small <- low_rank(
    model,
    torch$utils$data$DataLoader(torch$utils$data$TensorDataset(x, 1:60), 16, TRUE),
    tolerance = 1e-6
  )
  expect_identical(list(small$report$rank, small[[1]][[1]]$weight$dtype), list(c(4L, NA), torch$float32))
  expect_lt(off_by(small, model, x), 1e-6)
  expect_identical(low_rank(model, x * 0, rank = 1, layers = "0")$report$condition, Inf)
})

new_net <- nn$Module(
  "Net",
  initialize = function() {
    self$stem <- nn$Conv2d(2, 6, 3, padding = 1, padding_mode = "reflect")
    self$norm <- nn$BatchNorm2d(6)
    self$inner <- nn$Conv2d(6, 4, c(3, 1), padding = "same", dilation = 2, bias = FALSE)
    self$outer <- nn$Conv2d(4, 6, 1)
    self$side <- nn$Conv2d(6, 2, 2, stride = 2)
    self$hidden <- nn$Linear(8 * 9, 10)
    self$head <- nn$Linear(10, 3)
  },
  forward = function(x) {
    x <- tanh(self$norm(self$stem(x)))
    x <- x + self$outer(torch$nn$functional$gelu(self$inner(x)))
    x <- torch$cat(list(torch$nn$functional$max_pool2d(x, 2), self$side(x)), 1)
    self$head(torch$sigmoid(self$hidden(x$view(-1, 72))))
  }
)

test_that("duplicated channels go with no loss, through norms, sums, pools, concatenation and flattening", {
  set.seed(3)
  net <- new_net()$double()
  x <- torch$randn(150, 2, 6, 6, dtype = torch$float64)
  net(x)
  duplicate(net$stem, net$norm, net$inner, net$outer, net$side, net$hidden)
  before <- make_copy(net$state_dict())
  small <- expect_silent(prune_channels(net, x, 0.5, batch_size = 64))
  expect_identical(small$report$channels_after, c(3L, 2L, 3L, 1L, 5L, 3L))
  expect_identical(list(small$norm$num_features, dim(small$hidden$weight), small$training), list(3L, c(5L, 36L), TRUE))
  expect_lt(off_by(small, net, torch$randn(7, 2, 6, 6, dtype = torch$float64)), 1e-13)
  expect_lt(max(small$report$error), 1e-13)
  expect_true(all(mapply(torch$equal, net$state_dict(), before)))
  sum(small(x))$backward()
  expect_identical(dim(small$stem$weight$grad), c(3L, 2L, 3L, 3L))
})

test_that("the next layer is the least-squares fit, and dead and constant units go first", {
  set.seed(4)
  model <- nn$Sequential(nn$Linear(5, 8), nn$ReLU(), nn$Linear(8, 2))$double()
  x <- torch$randn(200, 5, dtype = torch$float64)
  small <- prune_channels(model, x, 0.5, validation = x)
  fit <- stats::lm.fit(cbind(as.matrix(torch$relu(small[[1]](x))), 1), as.matrix(model(x)))
  expect_equal(
    cbind(as.matrix(small[[3]]$weight), as.numeric(small[[3]]$bias)),
    unname(t(fit$coefficients)),
    tolerance = 1e-12
  )
  model[[1]]$weight$data[1:4] <- 0
  model[[1]]$bias$data[1:4] <- c(-1, 0, 1, 2)
  for (amount in c(0.25, 0.5)) {
    for (dtype in list(torch$float128, torch$float64)) {
      expect_lt(off_by(prune_channels(model, x, amount, dtype = dtype), model, x), 1e-10)
    }
  }
  expect_warning(small <- prune_channels(model, x[1:2], c("0" = 0.7)), class = "quadtorch_warning_few_rows")
  unfitted <- make_copy(model)
  unfitted[[3]]$weight$data[, setdiff(1:8, small$report$kept[["0"]])] <- 0
  expect_lt(off_by(small, model, x[1:2]), off_by(unfitted, model, x[1:2]))
  expect_identical(small$report$error, c(NA_real_, NA_real_))
})

test_that("a layer that is used twice loses the same channels on both sides", {
  set.seed(5)
  shared <- nn$Linear(6, 6)
  model <- nn$Sequential(nn$Linear(3, 6), nn$Tanh(), shared, nn$Tanh(), shared, nn$Linear(6, 1))$double()
  duplicate(model[[1]], shared)
  x <- torch$randn(60, 3, dtype = torch$float64)
  small <- prune_channels(model, x)
  expect_identical(dim(small[[3]]$weight), c(3L, 3L))
  expect_lt(off_by(small, model, x), 1e-13)
  expect_identical(low_rank(model, x, rank = 1)[[5]][[2]]$in_features, 1L)
})

test_that("what cannot be followed is left alone, with the reason", {
  x <- torch$randn(60, 4)
  model <- nn$Sequential(a = nn$Linear(4, 4), norm = nn$Softmax(1), b = nn$Linear(4, 4), c = nn$Linear(4, 2))
  expect_message(small <- prune_channels(model, x), "`a` is left alone: .* through `norm` \\(Softmax\\)")
  expect_identical(small$report$channels_after, c(4L, 2L, 2L))
  expect_output(print(small$report), "`c` was left alone: its channels are the model's output")
  residual <- nn$Module("Net", initialize = function() self$body <- model[3:4], forward = function(x) {
    self$body[[2]](x + self$body[[1]](x))
  })
  expect_message(prune_channels(residual(), x), "meet others that cannot be removed")
  model$b$weight <- model$a$weight
  expect_match(low_rank(model, x, rank = 1)$report$note[1:2], "tied")
  expect_refused(prune_channels(model, x, 1), "argument", "under 1")
  expect_refused(prune_channels(model, x, layers = "d"), "name", "\"a\", \"b\", \"c\"")
  expect_refused(low_rank(model, x), "argument", "one of")
  expect_refused(low_rank(model, x / 0, rank = 1), "value", "NaN or an infinity at the layer `c`")
})

test_that("means over time and squeezes are followed, and a factor for each channel is not", {
  new_model <- function(forward) {
    layers <- function() {
      self$a <- nn$Linear(3, 4)
      self$b <- nn$Linear(4, 1)
    }
    model <- nn$Module("Net", initialize = layers, forward = forward)()
    duplicate(model$a)
    model
  }
  x <- torch$randn(60, 5, 3)
  model <- new_model(function(x, y) self$b(tanh(self$a(x - y))$mean(1, TRUE)$squeeze(1)))
  small <- prune_channels(model, torch$utils$data$TensorDataset(x, -x))
  expect_identical(small$a$out_features, 2L)
  expect_lt(relative_error(small(x, -x), model(x, -x)), 1e-5)
  expect_message(prune_channels(new_model(function(x) self$b(self$a(x) * 1:4)), x), "through `mul`")
})

test_that("the reports' errors are those on fresh rows, and too few rows are a warning", {
  set.seed(6)
  model <- nn$Sequential(nn$Linear(12, 128), nn$ReLU(), nn$Linear(128, 3))
  wide <- nn$Sequential(nn$Linear(100, 100, bias = FALSE))
  reported <- function(small) attr(small$report, "totals")$error
  expect_warning(small <- prune_channels(model, torch$randn(97, 12), 0.25, dtype = "float64"), "`2` was fitted to 78")
  expect_lt(abs(log(reported(small) / off_by(small, model, torch$randn(2000, 12)))), log(1.5))
  expect_output(print(small$report), "on 19 held-out inputs.*needs at least 194")
  fresh <- torch$randn(500, 100)
  expect_warning(small <- low_rank(wide, torch$randn(40, 100), tolerance = 1e-4), class = "quadtorch_warning_few_rows")
  expect_lt(abs(log(reported(small) / off_by(small, wide, fresh))), log(1.5))
  small <- expect_silent(low_rank(wide, torch$randn(40, 100), rank = 5, dtype = "float64", validation = fresh))
  expect_equal(reported(small), off_by(small, wide, fresh), tolerance = 1e-5)
})

test_that("pruning a deep model runs its first layer no more often than a shallow one's", {
  set.seed(7)
  runs <- vapply(
    c(2, 8),
    function(depth) {
      blocks <- replicate(depth, nn$Sequential(nn$Linear(4, 4), nn$LeakyReLU(inplace = TRUE)))
      model <- nn$Sequential(c(nn$Identity(), blocks, nn$Linear(4, 1)))$double()
      lapply(blocks, function(block) duplicate(block[[1]]))
      count <- 0
      model[[1]]$register_forward_hook(function(module, inputs, output) count <<- count + 1)
      x <- torch$randn(60, 4, dtype = torch$float64)
      expect_lt(off_by(prune_channels(model, x, batch_size = 25), model, x), 1e-10)
      count
    },
    1
  )
  expect_identical(runs[2], runs[1])
})

test_that("a refit that needs huge weights keeps them, and loses no more than the model's own rounding", {
  set.seed(8)
  turn <- function() base::qr.Q(base::qr(matrix(stats::rnorm(64), 8)))
  mixing <- turn() %*% (10^seq(0, -10, length.out = 8) * turn())
  model <- nn$Sequential(nn$Linear(8, 16, bias = FALSE), nn$Linear(16, 8, bias = FALSE))$double()
  undoing <- solve(mixing) / 2
  model[[1]]$weight$data <- torch$tensor(rbind(mixing, mixing), torch$float64)
  model[[2]]$weight$data <- torch$tensor(cbind(undoing, undoing), torch$float64)
  x <- torch$randn(300, 8, dtype = torch$float64)
  expect_lt(off_by(prune_channels(model, x), nn$Identity(), x), 3 * off_by(model, nn$Identity(), x))
})

test_that("a float32 layer keeps the channels that greedy least squares would, and tells of its progress", {
  set.seed(9)
  model <- nn$Sequential(nn$Linear(6, 70), nn$Tanh(), nn$Linear(70, 3))
  x <- torch$randn(300, 6)
  hidden <- as.matrix(torch$tanh(model[[1]](x)))
  y <- as.matrix(model(x))
  kept <- integer()
  for (step in 1:7) {
    misfit <- function(j) sum(stats::lm.fit(cbind(1, hidden[, union(kept, j)]), y)$residuals^2)
    kept <- c(kept, which.min(vapply(1:70, misfit, 1)))
  }
  expect_message(small <- prune_channels(model, x, 0.9, validation = x, verbose = TRUE), "Pruning `0` \\(1 of 2\\)")
  expect_identical(small$report$kept[["0"]], sort(kept))
})

test_that("what is no model, or not its inputs, gets an error that says what to do", {
  path <- system.file("extdata", "digits.pt2", package = "quadtorch")
  program <- torch$export$load(path)
  net <- program$module()
  x <- torch$rand(20, 1, 8, 8)
  for (shrink in list(prune_channels, layer_covariances, function(...) low_rank(..., rank = 2))) {
    expect_refused(shrink(program, x), "argument", "exported program. Pass its")
    expect_refused(shrink(path, x), "argument", "reads one from a .pt2 file")
    expect_refused(shrink(net$state_dict(), x), "argument", "Weights do not say")
    expect_refused(shrink(net, "x.npy"), "dtype", "read_npy")
    expect_refused(shrink(net, list(x = x, y = torch$zeros(20))), "shape", "with no labels")
    expect_refused(shrink(net, x$double()), "dtype", "data are float64, and the model is float32")
    expect_refused(shrink(net, x$to(torch$uint8)), "dtype", "data are uint8")
    expect_refused(shrink(net, x$squeeze(1)), "shape", "unsqueeze")
    expect_refused(shrink(net, x$movedim(1, -1)), "shape", "movedim")
  }
  casting <- nn$Module("Casting", initialize = function() self$fc <- nn$Linear(8, 2), forward = function(x) {
    self$fc(x$float())
  })
  expect_named(layer_covariances(casting(), x$double()), "fc")
})

test_that("too few rows do not make the errors grow from layer to layer, and still show an exact fit", {
  set.seed(10)
  layers <- lapply(1:4, function(i) list(nn$Linear(40, 40), nn$Tanh()))
  model <- nn$Sequential(c(do.call(c, layers), nn$Linear(40, 5)))$double()
  x <- torch$randn(200, 40, dtype = torch$float64)
  pruned <- function(rows) suppressWarnings(prune_channels(model, x[1:rows], 0.5, validation = x))
  for (rows in c(18, 21, 24)) {
    expect_lt(off_by(pruned(rows), model, x), 2 * off_by(pruned(60), model, x))
  }
  duplicate(model[[1]], model[[3]], model[[5]], model[[7]])
  expect_lt(off_by(pruned(30), model, x), 1e-10)
})
