nn <- torch$nn

test_that("the matrices are cov() of each layer's inputs or outputs, in any batches", {
  set.seed(1)
  model <- nn$Sequential(a = nn$Linear(3, 4), nn$Tanh(), nn$Dropout(), b = nn$Linear(4, 2))$double()
  x <- matrix(stats::rnorm(150), 50)
  hidden <- tanh(as.matrix(model$a(x)))
  found <- layer_covariances(model, x, batch_size = 7)
  expect_identical(list(names(found), found$a$dtype, model$training), list(c("a", "b"), torch$float128, TRUE))
  expect_equal(lapply(found, function(m) as.matrix(m$double())), list(a = stats::cov(x), b = stats::cov(hidden)))
  expect_equal(as.numeric(attr(found, "means")$b$double()), colMeans(hidden))
  raw <- layer_covariances(model, x, torch$float64, layers = "a", of = "outputs", center = FALSE, batch_size = 7)
  expect_equal(as.matrix(raw$a), crossprod(as.matrix(model$a(x))) / 50, tolerance = 1e-14)
  expect_refused(layer_covariances(model, x[1, , drop = FALSE]), "value", "at least 2 observations")
  expect_refused(layer_covariances(model, x / 0), "value", "NaN or an infinity at the layer `a`")
  expect_refused(layer_covariances(model, x, layers = "c"), "name", "\"a\", \"b\"")
  expect_refused(layer_covariances(nn$Tanh(), x), "argument", "no Linear")
})

test_that("a huge mean costs no digits", {
  # The variance of 1, ..., n is n (n + 1) / 12.
  x <- (torch$arange(100, dtype = torch$float128) + quad("1e30"))$view(-1, 1)
  found <- layer_covariances(nn$Linear(1, 1, dtype = torch$float128), x, batch_size = 32)[[1]]
  expect_lt(abs(found * 12 / (100 * 101) - 1)$item(), 1e-32)
})

test_that("a convolution has a matrix for each group, of the values under its kernel", {
  set.seed(2)
  x <- array(stats::rnorm(200), c(20, 2, 5))
  found <- layer_covariances(nn$Conv1d(2, 2, 2, groups = 2)$double(), x, torch$float64)[[1]]
  expect_identical(dim(found), c(2L, 2L, 2L))
  expect_equal(as.matrix(found[2]), stats::cov(cbind(c(x[, 2, 1:4]), c(x[, 2, 2:5]))), tolerance = 1e-14)
})

test_that("a duplicated head shows in the rank, which prints and plots", {
  set.seed(3)
  layer <- nn$TransformerEncoderLayer(6, 2, 4, batch_first = TRUE)$double()
  lapply(layer$self_attn$in_proj_weight$detach()$chunk(3), function(map) map[4:6]$copy_(map[1:3]))
  found <- layer_covariances(layer, torch$randn(30, 4, 6, dtype = torch$float64))
  table <- as.data.frame(found)
  # LayerNorm's outputs sum to zero.
  expected <- data.frame(
    layer = c("self_attn", "linear1", "linear2"),
    size = c(6L, 6L, 4L),
    rows = 120,
    rank = c(3L, 5L, 4L)
  )
  expect_identical(table[1:4], expected)
  values <- base::eigen(as.matrix(found$linear2$double()))$values
  expect_equal(c(table$largest[3], table$smallest[3]), values[c(1, 4)], tolerance = 1e-12)
  expect_output(print(found), "inputs, in float128.*self_attn +6 +120 +3")
  withr::local_pdf(NULL)
  expect_equal(as.numeric(plot(found, main = "spectra")$linear2$double()), values, tolerance = 1e-12)
})
