nn <- torch$nn
nnf <- nn$functional
recorded <- readRDS("fixtures/pytorch-nn.rds")
withr::defer(torch$manual_seed(NULL))

snapshots_fault <- function(actual, expected) {
  if (length(actual) != length(expected)) "another number of parts" else unlist(Map(snapshot_fault, actual, expected))
}

test_that("layers and losses have PyTorch's text, names, initial weights, outputs and gradients", {
  expect_identical(names(recorded$layers), vapply(layer_cases, deparse1, ""))
  for (i in seq_along(layer_cases)) {
    found <- describe_layer(layer_cases[[i]])
    # Sizes reach Python as lists, which it prints in square brackets.
    expected <- recorded$layers[[i]]
    if (!startsWith(expected$text, "ParameterList")) {
      expected$text <- chartr("[]", "()", expected$text)
    }
    expect_identical(found[c("text", "names")], expected[c("text", "names")])
    expect_null(snapshots_fault(found$parts, expected$parts), label = names(recorded$layers)[i])
  }
})

test_that("every layer runs, with gradients, in every floating dtype", {
  for (case in Filter(function(case) length(case) > 2, layer_cases)) {
    made <- seeded(case)
    inputs <- lapply(made[-1], function(x) if (is.numeric(x)) torch$randn(x) else x)
    report <- do.call(precision_report, c(made[[1]], inputs, gradient = TRUE))
    expect_true(all(report$max_absolute_error < rep(c(0.1, 0.5, 1e-4, 1e-13), each = 2)), label = deparse1(case))
  }
})

test_that("initializers give PyTorch's draws, and quad ones have all their digits", {
  for (i in seq_along(initializer_cases)) {
    expect_null(snapshots_fault(describe_initializer(initializer_cases[[i]]), recorded$initial[[i]]))
  }
  torch$manual_seed(1)
  draws <- torch$rand(2, 3, dtype = torch$float128)
  torch$manual_seed(1)
  expect_lt(relative_error(nn$Linear(3, 2, dtype = "float128")$weight, (2 * draws - 1) / sqrt(quad(3))), 1e-33)
})

test_that("a state dict from PyTorch gives PyTorch's outputs", {
  state <- read_safetensors("fixtures/pytorch-model.safetensors")
  model <- pretrained_case()
  expect_refused(model$load_state_dict(state), "name", "The module has no: output")
  expect_identical(model$load_state_dict(state, strict = FALSE)$unexpected_keys, "output")
  expect_lt(relative_error(predict(model, pretrained_input()), state$output), 1e-6)
})

test_that("the 15 operations in bfloat16 are within their thresholds of PyTorch", {
  thresholds <- c(conv_transpose2d = 0.02, scaled_cosine = 0.02, softmax = 0.02, batch_norm = 0.02, kan = 0.2)
  expect_length(bfloat16_cases, 15)
  for (name in names(bfloat16_cases)) {
    found <- snapshot(run_bfloat16_case(bfloat16_cases[[name]], ours = TRUE))
    expected <- recorded$bfloat16[[name]]
    expect_identical(found[c("dtype", "shape")], expected[c("dtype", "shape")])
    expect_lt(mean(abs(found$values - expected$values)), max(0.005, thresholds[name], na.rm = TRUE), label = name)
  }
})

test_that("the cosine layers are their formulas, batched, with gradients", {
  inputs <- list(random_quads(2, 3, 4), random_quads(5, 4, 2), random_quads(5, 4, 2), random_quads(2))
  expect_lt(relative_error(do.call(nnf$kan, inputs), do.call(spelled_kan, inputs)), 1e-32)
  expect_true(torch$autograd$gradcheck(nnf$kan, lapply(inputs, function(x) x$requires_grad_())))
  expect_lt(relative_error(nnf$scaled_cosine(quad("pi") / 3, c(2, 4)), c(1, 2)), 1e-33)
  layer <- nn$KAN(4, 5, c(1, 3), dtype = torch$float128)
  expect_lt(
    relative_error(layer(inputs[[1]]), spelled_kan(inputs[[1]], layer$phis, layer$amplitudes, quad(c(1, 3)))),
    1e-32
  )
})

test_that("convolutions of many samples and strips match a sum of shifts, on any threads", {
  set.seed(1)
  x <- leaf(array(sample(-3:3, 20 * 2 * 23 * 21, TRUE), c(20, 2, 23, 21)))
  w <- leaf(array(sample(-3:3, 24, TRUE), c(3, 2, 2, 2)))
  with_gradients <- function(y) c(y, torch$autograd$grad(sum(y^2), list(x, w)))
  shifted <- function(i, j) torch$einsum("nchw,oc->nohw", x[all_dims(), i:(21 + i), j:(19 + j)], w[all_dims(), i, j])
  expected <- with_gradients(shifted(1, 1) + shifted(1, 2) + shifted(2, 1) + shifted(2, 2))
  on_each_cpu_setting(expect_true(all(mapply(torch$equal, with_gradients(nnf$conv2d(x, w)), expected))))
})

test_that("dropout drops its share, scales the rest, and rests in evaluation", {
  torch$manual_seed(1)
  x <- torch$ones(1e4, dtype = torch$float128, requires_grad = TRUE)
  y <- nn$Dropout(0.25)(x)
  expect_same(y$detach()$unique(), quad(c(0, 4)) / 3)
  expect_equal(mean(y == 0)$item(), 0.25, tolerance = 0.06)
  expect_same(torch$autograd$grad(sum(y), x)[[1]], y$detach())
  expect_same(nn$Dropout()$eval()(x), x)
})

test_that("dropout keeps the elements whose uniform draws reach its chance", {
  torch$manual_seed(1)
  expected <- list(torch$rand(1001) >= 0.3, torch$rand(1))
  torch$manual_seed(1)
  expect_same(nnf$dropout(torch$ones(1001, dtype = torch$float64), 0.3) != 0, expected[[1]])
  expect_same(torch$rand(1), expected[[2]])
})

test_that("a linear layer adds its bias once, across blocks, edges and threads", {
  set.seed(1)
  whole_numbers <- function(...) array(sample(-3:3, prod(...), TRUE), c(...))
  for (sizes in list(c(1, 40, 30), c(30, 40, 1), c(3, 0, 5), c(37, 300, 70), c(1030, 5, 1100))) {
    x <- whole_numbers(sizes[1:2])
    w <- whole_numbers(sizes[3:2])
    bias <- seq_len(sizes[3])
    expected <- sweep(tcrossprod(x, w), 2, bias, "+")
    operands <- lapply(list(x, w, bias), torch$tensor, torch$float32)
    on_each_cpu_setting(expect_true(all(as.array(do.call(nnf$linear, operands)) == expected)))
  }
})

test_that("losses keep quad's digits, and are at least float32", {
  expect_same(nn$MSELoss()(1 + quad(2)^-60, 1), quad(2)^-120)
  half <- torch$full(c(2, 2), 300, dtype = torch$float16)
  expect_same(nnf$mse_loss(half, half * 0), torch$tensor(90000))
  expect_identical(nnf$cross_entropy(half, torch$tensor(0:1)$byte())$dtype, torch$float32)
})

test_that("bad arguments name their cause", {
  expect_refused(nn$Linear(2), "argument", "`out_features`")
  expect_refused(nn$Linear(2.5, 1), "argument", "`in_features` must be whole")
  expect_refused(nn$Linear(3, 1)(torch$ones(2, 2)), "shape", "\\[2, 2\\] does not fit a weight of shape \\[1, 3\\]")
  expect_refused(nn$Linear(2, 1)(torch$ones(2)$double()), "dtype", "float64 and float32")
  expect_refused(nn$Conv2d(3, 1, 2)(torch$ones(1, 2, 4, 4)), "shape", "needs 3 channels")
  expect_refused(nn$Conv2d(1, 1, 5)(torch$ones(1, 4, 4)), "shape", "kernel spans 5")
  expect_refused(nn$MaxPool2d(3)(torch$ones(1, 2, 2)), "shape", "too large")
  expect_refused(nn$BatchNorm1d(2)(torch$ones(1, 2)), "shape", "more than one value")
  expect_refused(nnf$cross_entropy(torch$ones(2, 3), c(1, 3)), "index", "label 3 is out of range for 3 classes")
  expect_refused(nnf$binary_cross_entropy(torch$tensor(2), 1), "value", "from 0 to 1")
  expect_refused(nn$Embedding(3, 2)(3L), "index", "out of range")
  expect_refused(nn$EmbeddingBag, "unsupported", "PyTorch has")
  expect_warning(nnf$mse_loss(torch$ones(3, 1), torch$ones(3)), class = "quadtorch_warning_broadcast")
})
