nn <- torch$nn
nnf <- nn$functional
withr::defer(torch$manual_seed(NULL))

# Sums of these are exact in every order.
small_wholes <- function(shape, dtype = torch$float32) {
  torch$randint(-3, 4, shape)$to(dtype)$requires_grad_()
}

# A convolution as products with views of the padded input.
by_windows <- function(x, w, stride, padding, dilation, groups) {
  dims <- length(stride)
  x <- nnf$pad(x, rep(rev(padding), each = 2))
  for (d in seq_len(dims)) {
    reach <- dilation[d] * (dim(w)[2 + d] - 1) + 1
    x <- x$unfold(1 + d, reach, stride[d])$unfold(-1, 1, dilation[d])$squeeze(-1)
  }
  sizes <- dim(x)[2 + seq_len(dims)]
  windows <- x$reshape(nrow(x), groups, ncol(w), prod(sizes), -1)
  products <- torch$einsum("ngcpk,gfck->ngfp", windows, w$reshape(groups, nrow(w) / groups, ncol(w), -1))
  products$reshape(c(nrow(x), nrow(w), sizes))
}

convolution_agrees <- function(input, weight, stride = 1, padding = 0, dilation = 1, dtype = torch$float32) {
  dims <- length(input) - 2
  x <- small_wholes(input, dtype)
  w <- small_wholes(weight, dtype)
  options <- c(lapply(list(stride, padding, dilation), rep_len, dims), input[2] / weight[2])
  expected <- do.call(by_windows, c(list(x, w), options))
  seed <- small_wholes(dim(expected), dtype)$detach()
  with_gradients <- function(y) c(y, torch$autograd$grad(y, list(x, w), seed))
  found <- do.call(nnf[[paste0("conv", dims, "d")]], c(list(x, w, NULL), options))
  all(mapply(torch$equal, with_gradients(found), with_gradients(expected)))
}

random_convolution <- function(dtype) {
  dims <- sample(3, 1)
  draw <- function(values) sample(values, dims, TRUE)
  groups <- sample(3, 1)
  kernel <- draw(1:4)
  dilation <- draw(c(1, 1, 2, 3))
  padding <- draw(0:3)
  sizes <- pmax(1, dilation * (kernel - 1) + 1 - 2 * padding) + draw(0:c(60, 20, 5)[dims])
  channels <- sample(5, 1)
  input <- c(sample(3, 1), groups * channels, sizes)
  list(input, c(groups * sample(10, 1), channels, kernel), draw(c(1, 1, 2, 3)), padding, dilation, dtype)
}

test_that("convolutions of any geometry, and their gradients, are products with windows", {
  set.seed(1)
  torch$manual_seed(1)
  on_each_cpu_setting({
    cases <- lapply(rep(list(torch$float32, torch$float64, torch$float128), c(8, 5, 2)), random_convolution)
    expect_length(Filter(function(case) !do.call(convolution_agrees, case), cases), 0)
  })
})

test_that("so are those that are cut into tasks by samples, rows, groups and filters", {
  torch$manual_seed(2)
  expect_true(convolution_agrees(c(5, 24, 33, 31), c(20, 24, 3, 3), padding = 1))
  expect_true(convolution_agrees(c(1, 8, 130, 90), c(16, 8, 3, 3), 2, 1))
  expect_true(convolution_agrees(c(40, 16, 8, 8), c(32, 16, 3, 3), padding = 1))
  expect_true(convolution_agrees(c(2, 140, 5, 5), c(150, 140, 3, 3), padding = 1))
  expect_true(convolution_agrees(c(3, 96, 30, 30), c(96, 1, 3, 3), padding = 1))
  expect_true(convolution_agrees(c(6, 40, 21, 21), c(50, 40, 1, 1)))
  expect_true(convolution_agrees(c(1, 16, 6, 6), c(270, 16, 3, 3), padding = 1))
  expect_true(convolution_agrees(c(1, 2, 9000), c(3, 2, 70), dilation = 20))
})

test_that("an infinity reaches only the gradients of what it meets", {
  x <- torch$ones(1, 1, 4, 4)
  x[1, 1, 2, 4] <- Inf
  w <- torch$ones(1, 1, 2, 2, requires_grad = TRUE)
  expect_equal(as.numeric(torch$autograd$grad(sum(nnf$conv2d(x, w)), w)[[1]]), c(9, 9, Inf, Inf))
  spread <- nnf$conv_transpose1d(torch$ones(1, 1, 2), torch$tensor(c(Inf, 1, 1))$view(1, 1, 3))
  expect_equal(as.numeric(spread), c(Inf, Inf, 2, 1))
})

test_that("a transposed layer gives the size that is asked for", {
  layer <- nn$ConvTranspose2d(1, 1, 3, 2, 1)
  x <- torch$ones(1, 1, 3, 3)
  expect_same(layer(x, c(1, 1, 6, 5)), nnf$conv_transpose2d(x, layer$weight, layer$bias, 2, 1, c(1, 0)))
  expect_refused(layer(x, c(7, 5)), "shape", "from \\[5, 5\\] to \\[6, 6\\]")
})

test_that("interpolation in quad is exact on polynomials, to the last digits", {
  ramp <- torch$arange(7, dtype = torch$float128)
  places <- torch$arange(22, dtype = torch$float128) * 6 / 21
  line <- nnf$interpolate((ramp + 1)$view(1, 1, 7), 22, mode = "linear", align_corners = TRUE)
  expect_lt(relative_error(line$flatten(), places + 1), 1e-33)
  # Keys's cubic with the slope -3/4 gives these weights a third of the way between two pixels.
  impulse <- (ramp == 3)$quad()$view(1, 1, 1, 7)
  cubic <- nnf$interpolate(impulse, c(1, 19), mode = "bicubic", align_corners = TRUE)$flatten()
  expect_lt(relative_error(cubic[c(11, 12, 14, 15)], quad(c(43, 20, -6, -3)) / 54), 1e-33)
})

test_that("resizing copies integers, and an infinity spreads only to its neighbours", {
  expect_same(nnf$interpolate(torch$arange(3L)$view(1, 1, 3), scale_factor = 2)$flatten(), torch$arange(6L) %/% 2L)
  x <- torch$tensor(c(1, Inf, 3))$view(1, 1, 3)
  expect_equal(as.numeric(nnf$interpolate(x, 5, mode = "linear", align_corners = TRUE)), c(1, Inf, Inf, Inf, 3))
  expect_equal(dim(nnf$interpolate(torch$ones(0, 2, 3, 3), 5, mode = "bicubic")), c(0, 2, 5, 5))
})

test_that("a factor that keeps the size leaves a linear or antialiased image alone", {
  x <- torch$arange(16)$square()$view(1, 1, 4, 4)
  expect_same(nnf$interpolate(x, scale_factor = 1.1, mode = "bilinear"), x)
  expect_same(nnf$interpolate(x, scale_factor = 1.1, mode = "bicubic", antialias = TRUE), x)
})

test_that("resizing wide images, and its gradient, are products with the matrices of each dim", {
  torch$manual_seed(3)
  matrix_of <- function(from, to) {
    torch$tensor(apply(diag(from), 2, function(y) stats::approx(y, n = to)$y), dtype = torch$float64)
  }
  x <- torch$randn(3, 3, 31, 19, dtype = torch$float64, requires_grad = TRUE)
  with_gradient <- function(y) c(y, torch$autograd$grad(sum(y^2), x))
  found <- with_gradient(nnf$interpolate(x, c(7, 75), mode = "bilinear", align_corners = TRUE))
  expected <- with_gradient(matrix_of(31, 7) %**% x %**% t(matrix_of(19, 75)))
  expect_true(all(mapply(torch$allclose, found, expected, 0, 1e-12)))
})

normalizations <- list(
  layer = function(x, w, b) nnf$layer_norm(x$transpose(1, 2), 12, w, b, 0),
  group = function(x, w, b) nnf$group_norm(x, 3, w, b, 0),
  instance = function(x, w, b) nnf$instance_norm(x, weight = w, bias = b, eps = 0),
  batch = function(x, w, b) nnf$batch_norm(x, NULL, NULL, w, b, TRUE, eps = 0),
  running = function(x, w, b) nnf$batch_norm(x, b$flip(0), w$exp(), w, b)
)

# The result, its gradients, and with `second`, those of a function of them.
derivatives_of <- function(f, inputs, dtype, second = FALSE) {
  inputs <- lapply(inputs, function(x) x$to(dtype)$detach()$requires_grad_())
  y <- do.call(f, inputs)
  seed <- torch$arange(y$numel())$sin()$view(dim(y))$to(dtype)
  grads <- torch$autograd$grad(sum(y * y * seed), inputs, create_graph = second)
  c(y, grads, if (second) torch$autograd$grad(sum(grads[[1]]^2) + sum(grads[[2]]^2), inputs))
}

normalization_error <- function(f, inputs, dtype, second = FALSE) {
  error <- function(found, exact) (max(abs(found$quad() - exact)) / max(abs(exact)))$item()
  max(mapply(error, derivatives_of(f, inputs, dtype, second), derivatives_of(f, inputs, torch$float128, second)))
}

test_that("normalizations in hardware types have the first and second derivatives of those in quad", {
  torch$manual_seed(4)
  inputs <- list(torch$randn(3, 12, 37), torch$randn(12), torch$randn(12))
  for (f in normalizations) {
    on_each_cpu_setting(expect_lt(normalization_error(f, inputs, torch$float32), 5e-6))
    expect_lt(normalization_error(f, inputs, torch$float64), 1e-14)
    expect_lt(normalization_error(f, inputs, torch$float64, second = TRUE), 1e-13)
  }
})

test_that("normalizations keep their digits where the mean dwarfs the spread, or squares leave the range", {
  torch$manual_seed(5)
  x <- torch$randn(2, 12, 21)
  for (f in normalizations[1:4]) {
    for (extreme in list(x + 1e6, x * 1e30, x * 1e-30)) {
      expect_lt(normalization_error(f, list(extreme, torch$randn(12), torch$randn(12)), torch$float32), 1e-5)
    }
  }
  expect_same(nnf$group_norm(torch$full(c(1, 2, 99), 1e10 / 3), 1), torch$zeros(1, 2, 99))
  x[1, 1, 1] <- NaN
  expect_equal(sum(is.na(nnf$group_norm(x, 3)))$item(), 4 * 21)
  long <- torch$rand(1, 1, 2e6)
  expect_lt(max(abs(nnf$instance_norm(long) - nnf$instance_norm(long$double())))$item(), 1e-6)
})

test_that("channel dropout keeps or drops each plane whole", {
  torch$manual_seed(6)
  planes <- nn$Dropout2d(0.25)(torch$ones(50, 40, 2, 3, dtype = torch$float128))$flatten(2)
  expect_same(planes$amin(2), planes$amax(2))
  expect_same(planes$unique(), quad(c(0, 4)) / 3)
  expect_equal(mean(planes == 0)$item(), 0.25, tolerance = 0.1)
})

image_model <- function() {
  nn$Sequential(
    nn$Conv3d(1, 8, 2),
    nn$BatchNorm3d(8),
    nn$Dropout3d(),
    nn$Upsample(scale_factor = 2, mode = "trilinear"),
    nn$MaxPool3d(2),
    nn$Conv3d(8, 4, 1),
    nn$GroupNorm(2, 4),
    nn$Flatten(2, 3),
    nn$InstanceNorm2d(4),
    nn$PixelShuffle(2),
    nn$Unfold(2),
    nn$ConvTranspose1d(4, 2, 2),
    nn$AdaptiveAvgPool1d(3)
  )$eval()
}

test_that("these layers can be traced for other sizes, saved, autocast and pruned", {
  torch$manual_seed(7)
  model <- image_model()
  x <- torch$randn(2, 1, 3, 3, 3)
  other <- torch$randn(3, 1, 4, 3, 5)
  expect_same(torch$fx$symbolic_trace(model, x)(other), model(other))
  expect_same(unserialize(serialize(model, NULL))(other), model(other))
  expect_identical(with(torch$autocast("cpu"), model(x))$dtype, torch$bfloat16)
  pruned <- prune_channels(model, torch$randn(60, 1, 3, 3, 3), 0.5, "0", torch$float64)
  expect_equal(dim(pruned$get_submodule("5")$weight), c(4, 4, 1, 1, 1))
  expect_equal(dim(pruned(other)), c(3, 2, 3))
})

test_that("bad arguments name their cause", {
  x <- torch$ones(1, 4, 3, 3)
  expect_refused(nnf$interpolate(x), "argument", "exactly one of")
  expect_refused(nnf$interpolate(x, 2, mode = "linear"), "shape", "needs an input of 3 dims")
  expect_refused(nnf$interpolate(x, 2, mode = "cubic"), "argument", "\"bicubic\"")
  expect_refused(nnf$interpolate(x, 2, align_corners = FALSE), "argument", "`align_corners`")
  expect_refused(nnf$interpolate(x, scale_factor = c(1, NaN)), "argument", "`scale_factor`")
  expect_refused(nnf$interpolate(x, scale_factor = 0.1), "shape", "`scale_factor`")
  expect_refused(nnf$interpolate(x, 2^30), "memory", "")
  expect_refused(nnf$interpolate(x$long(), 2, mode = "bilinear"), "dtype", "int64")
  expect_refused(nnf$max_pool1d(x, 2), "shape", "\\[N, C, L\\]")
  expect_refused(nnf$pixel_shuffle(x, 3), "shape", "multiple of 9")
  expect_refused(nnf$pixel_unshuffle(x, 2), "shape", "multiples of 2")
  expect_refused(nnf$unfold(x, 4), "shape", "kernel spans 4")
  expect_refused(nnf$fold(x[1], 3, 2), "shape", "C \\* 4, 4")
  expect_refused(nnf$group_norm(x, 3), "argument", "`num_groups`")
  expect_refused(nn$GroupNorm(3, 4), "argument", "`num_groups`")
  expect_refused(nn$InstanceNorm1d(4)(x), "shape", "2 or 3 dims")
  expect_refused(nnf$dropout2d(x, 2), "argument", "from 0 to 1")
})

test_that("the result of a normalization without weights can be changed in place", {
  torch$manual_seed(8)
  layers <- list(
    nn$InstanceNorm1d(4),
    nn$GroupNorm(2, 4, affine = FALSE),
    nn$BatchNorm1d(4, affine = FALSE),
    nn$LayerNorm(5, elementwise_affine = FALSE)
  )
  for (dtype in list(torch$float32, torch$float128)) {
    x <- torch$randn(3, 4, 5, dtype = dtype, requires_grad = TRUE)
    gradient <- function(y) torch$autograd$grad(sum(y), x)[[1]]
    for (layer in layers) {
      layer$to(dtype)
      expect_same(gradient(layer(x)$relu_()), gradient(layer(x)$relu()))
    }
  }
})
