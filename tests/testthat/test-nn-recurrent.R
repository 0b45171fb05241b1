nn <- torch$nn
withr::defer(torch$manual_seed(NULL))

kinds <- list(
  tanh = nn$RNN,
  relu = function(...) nn$RNN(..., nonlinearity = "relu"),
  gru = nn$GRU,
  lstm = nn$LSTM
)

largest_error <- function(actual, expected) max(mapply(relative_error, result_parts(actual), result_parts(expected)))

# The results, and the gradients of the input and the parameters.
with_gradients <- function(layer, x, ...) {
  x <- x$detach()$to(layer$weight_ih_l0$dtype)$requires_grad_()
  result <- layer(x)
  list(result, torch$autograd$grad(sum(result[[1]]^2) + weighted_total(result[[2]]), c(x, layer$parameters()), ...))
}

test_that("recurrent layers and cells have PyTorch's text, names, initial weights, outputs and gradients", {
  recorded <- readRDS("fixtures/pytorch-recurrent.rds")
  expect_identical(names(recorded), vapply(recurrent_cases, deparse1, ""))
  for (i in seq_along(recorded)) {
    found <- describe_recurrent_case(recurrent_cases[[i]])
    expect_identical(found[c("text", "names")], recorded[[i]][c("text", "names")])
    expect_identical(length(found$parts), length(recorded[[i]]$parts))
    expect_null(unlist(Map(snapshot_fault, found$parts, recorded[[i]]$parts)), label = names(recorded)[i])
  }
})

test_that("the kernels agree with float128 at sizes that fill no tile, and threads change nothing", {
  torch$manual_seed(1)
  x <- torch$randn(3, 33, 5)
  for (make in kinds) {
    single <- make(5, 53, bidirectional = TRUE)
    double <- make_copy(single)$double()
    exact <- with_gradients(make_copy(single)$quad(), x)
    on_each_cpu_setting({
      expect_lt(largest_error(with_gradients(single, x), exact), 1e-5)
      expect_lt(largest_error(with_gradients(double, x), exact), 1e-13)
    })
    torch$set_num_threads(1)
    alone <- with_gradients(single, x)
    torch$set_num_threads(2)
    expect_identical(largest_error(with_gradients(single, x), alone), 0)
  }
})

test_that("second derivatives are right when the initial state comes from the same weights", {
  torch$manual_seed(2)
  x <- torch$randn(3, 2, 2)
  curvature <- function(layer) {
    input <- x$to(layer$weight_ih_l0$dtype)$requires_grad_()
    leaves <- c(input, layer$parameters())
    loss <- weighted_total(layer(input, layer(input)[[2]]))
    slopes <- torch$autograd$grad(loss^2, leaves, create_graph = TRUE)
    list(slopes, torch$autograd$grad(weighted_total(slopes), leaves))
  }
  for (make in kinds) {
    layer <- make(2, 3, bidirectional = TRUE, dtype = "float64")
    expect_lt(largest_error(curvature(layer), curvature(make_copy(layer)$quad())), 1e-12)
  }
})

test_that("a state carries a sequence on, and a cell takes the layer's steps", {
  torch$manual_seed(3)
  layer <- nn$LSTM(3, 4, dtype = "float128")
  x <- torch$randn(5, 2, 3, dtype = torch$float128)
  whole <- layer(x)
  expect_identical(largest_error(layer(x[3:5, , ], layer(x[1:2, , ])[[2]]), list(whole[[1]][3:5, , ], whole[[2]])), 0)
  cell <- nn$LSTMCell(3, 4, dtype = "float128")
  cell$load_state_dict(setNames(layer$state_dict(), names(cell$state_dict())))
  state <- Reduce(function(state, step) cell(step, state), x$unbind(), NULL)
  expect_identical(largest_error(state, lapply(whole[[2]], function(part) part$squeeze(0))), 0)
  expect_null(layer$flatten_parameters())
})

test_that("no steps leave the state as it was, and no sequences give empty results", {
  state <- torch$randn(2, 2, 4)
  layer <- nn$GRU(3, 4, bidirectional = TRUE)
  result <- layer(torch$zeros(0, 2, 3), state)
  expect_identical(dim(result[[1]]), c(0L, 2L, 8L))
  expect_same(result[[2]], state)
  expect_identical(lapply(layer(torch$zeros(5, 0, 3)), dim), list(output = c(5L, 0L, 8L), state = c(2L, 0L, 4L)))
})

test_that("gates saturate on huge inputs, and a NaN stays in its own sequence", {
  torch$manual_seed(4)
  for (make in kinds[c("tanh", "gru", "lstm")]) {
    layer <- make(1, 5)
    x <- torch$tensor(c(1e30, 1, Inf, NaN, -Inf, 1))$view(3, 2, 1)
    output <- layer(x)[[1]]
    expect_identical(as.array(output$isnan()$any(-1)), cbind(FALSE, c(FALSE, TRUE, TRUE)))
    expect_lt(relative_error(output[, 1, ], layer$quad()(quad(x[, 1, ]$view(3, 1)))[[1]]), 1e-6)
  }
})

test_that("a fading gradient ends near underflow, and one that starts there is kept", {
  layer <- nn$RNN(1, 1, bias = FALSE)
  layer$load_state_dict(list(weight_ih_l0 = torch$ones(1, 1), weight_hh_l0 = torch$full(c(1, 1), 0.5)))
  x <- torch$zeros(120, 1, requires_grad = TRUE)
  slopes <- function(scale) rev(as.numeric(torch$autograd$grad(sum(layer(x)$state) * scale, x)[[1]]))
  expect_identical(slopes(1), c(2^-(0:103), numeric(16)))
  expect_identical(slopes(2^-110)[1:30], 2^-(110:139))
})

test_that("results may be changed in place, and weights that the gradient needs may not", {
  torch$manual_seed(5)
  layer <- nn$LSTM(2, 3)
  x <- torch$randn(4, 2, 2)
  slopes <- function(output) torch$autograd$grad(sum(output), layer$parameters())
  expect_identical(largest_error(slopes(layer(x)[[1]]$mul_(2)), slopes(layer(x)[[1]] * 2)), 0)
  output <- layer(x)[[1]]
  layer$weight_hh_l0$detach()$zero_()
  expect_refused(slopes(output), "autograd", "modified in place")
})

test_that("memory grows in step with the length of the sequence, forward and backward", {
  peak <- function(layer, steps, ...) {
    gc()
    before <- native("memory_use")[[1]]
    with_gradients(layer, torch$ones(steps, 4, 8), ...)
    native("memory_use")[[2]] - before
  }
  layer <- nn$LSTM(8, 16)
  expect_lt(peak(layer, 1000), 11 * peak(layer, 100))
  expect_lt(peak(layer, 300, create_graph = TRUE), 11 * peak(layer, 30, create_graph = TRUE))
})

test_that("dropout acts between layers, and only in training", {
  torch$manual_seed(6)
  layer <- nn$GRU(3, 4, 2, dropout = 0.5)
  parts <- list(nn$GRU(3, 4), nn$GRU(4, 4))
  for (i in 1:2) {
    parts[[i]]$load_state_dict(setNames(layer$state_dict()[4 * i - 3:0], names(parts[[i]]$state_dict())))
  }
  x <- torch$randn(5, 2, 3)
  for (training in c(TRUE, FALSE)) {
    torch$manual_seed(7)
    expected <- parts[[2]](nn$functional$dropout(parts[[1]](x)[[1]], 0.5, training))[[1]]
    torch$manual_seed(7)
    expect_same(layer$train(training)(x)[[1]], expected)
  }
  expect_warning(nn$LSTM(3, 4, dropout = 0.5), "between layers", class = "quadtorch_warning_argument")
})

test_that("16-bit layers round once, alone, under a policy and under autocast", {
  torch$manual_seed(8)
  x <- torch$randn(6, 2, 3)
  for (make in kinds) {
    for (dtype in list(torch$float16, torch$bfloat16)) {
      narrow <- make(3, 4, 2, dtype = dtype)
      expect_same(narrow(x)[[1]], make_copy(narrow)$float()(x$to(dtype)$float())[[1]]$to(dtype))
    }
    mixed <- make_copy(narrow)$to("mixed_bfloat16")
    output <- mixed(x)[[1]]
    expect_same(output, narrow(x)[[1]])
    expect_identical(torch$autograd$grad(sum(output), mixed$weight_hh_l1)[[1]]$dtype, torch$float32)
  }
  layer <- nn$LSTM(3, 4)
  expect_same(with(torch$autocast("cpu"), layer(x))[[1]], make_copy(layer)$bfloat16()(x$bfloat16())[[1]])
})

test_that("a traced or saved recurrent model takes any batch and any length", {
  torch$manual_seed(9)
  new_doubled <- nn$Module("Doubled", inherit = nn$GRU, forward = function(x) super$forward(2 * x))
  new_model <- nn$Module(
    "Model",
    initialize = function() {
      self$first <- new_doubled(3, 4, batch_first = TRUE)
      self$second <- nn$LSTM(4, 5, batch_first = TRUE, bidirectional = TRUE)
      self$last <- nn$GRUCell(10, 5)
    },
    forward = function(x) {
      result <- self$second(self$first(x)[[1]])
      self$last(result[[1]]$select(1, -1), result[[2]][[2]]$select(0, 0))
    }
  )
  model <- new_model()
  traced <- torch$fx$symbolic_trace(model, torch$randn(2, 4, 3))
  x <- torch$randn(3, 7, 3)
  for (other in list(traced, unserialize(serialize(traced, NULL)))) {
    expect_same(other(x), model(x))
  }
  layer <- nn$LSTM(3, 2)
  expect_identical(largest_error(torch$fx$symbolic_trace(layer, torch$randn(2, 4, 3))(x), layer(x)), 0)
  expect_identical(largest_error(unserialize(serialize(layer, NULL))(x), layer(x)), 0)
})

test_that("recurrent layers name what is wrong with their arguments", {
  layer <- nn$LSTM(3, 4)
  x <- torch$zeros(5, 2, 3)
  state <- torch$zeros(1, 2, 4)
  expect_refused(layer(torch$zeros(5, 2, 4)), "shape", "`input_size`, 3")
  expect_refused(layer(torch$zeros(3)), "shape", "steps, batch, features")
  expect_refused(layer(x, state), "argument", "two tensors")
  expect_refused(layer(x, list(state, state[, 1, ])), "shape", "the c of `hx`")
  expect_refused(layer(x$double()), "dtype", "one dtype")
  expect_refused(layer(torch$complex(x, x)), "dtype", "complex")
  expect_refused(nn$GRUCell(3, 4)(x), "shape", "batch, features")
  expect_refused(nn$LSTM(3, 4, proj_size = 4), "argument", "proj_size")
  expect_refused(nn$LSTM(3), "argument", "hidden_size")
  expect_refused(nn$GRU(3, 4, 2, dropout = 2), "argument", "dropout")
  expect_refused(nn$RNN(3, 4, nonlinearity = "gelu"), "argument", "nonlinearity")
  run <- function(params, layers = 1) torch$lstm(x, NULL, params, TRUE, layers, 0, FALSE, FALSE, FALSE)
  expect_refused(run(layer$parameters(), 2), "argument", "must have 8 tensors")
  expect_refused(run(rep(layer$parameters(), 2), 2), "shape", "weight_ih_l1")
  expect_refused(run(replace(layer$parameters(), 4, list(torch$zeros(1)))), "shape", "bias_hh_l0")
})

test_that("pad_sequence() takes R vectors, promotes, and refuses what does not fit", {
  pad <- nn$utils$rnn$pad_sequence
  expect_same(pad(list(1:3, 4L), TRUE, -1), rbind(1:3, c(4L, -1L, -1L)))
  expect_same(pad(list(torch$tensor(1:2), quad("0.1")$view(1))), quad(rbind(c("1", "0.1"), c("2", "0"))))
  expect_refused(pad(list(1:3, 1:2), padding_value = 0.5), "dtype", "whole")
  expect_error(pad(list(torch$ones(1, dtype = torch$uint8)), padding_value = -1), class = "quadtorch_error")
  expect_refused(pad(list(torch$ones(2, 3), torch$ones(2, 4))), "shape", "Only their first sizes")
  expect_refused(pad(list()), "argument", "empty")
  expect_refused(pad(list(1:2), padding_side = "top"), "argument", "padding_side")
})
