for (name in setdiff(sub("[.]pt2$", "", list.files(test_path("fixtures", "pt2"))), "lacking")) {
  test_that(paste("the exported", name, "has PyTorch's names, outputs and gradients, in float32 and float128"), {
    expected <- pt2_expected(pt2_path(name))
    program <- torch$export$load(pt2_path(name))
    expect_identical(as.character(names(program$state_dict)), expected$names)
    expect_lt(relative_gap(do.call(program$module(), make_copy(expected$inputs)), expected$outputs), 5e-6)
    net <- program$module()$to(torch$float128)
    wide <- do.call(net, cast_floating(expected$inputs, torch$float128))
    expect_lt(relative_gap(wide, expected$doubles), 1e-13)
    if (!is.null(expected$gradient_norms)) {
      # PyTorch's slope of hardsigmoid() is a float32.
      expect_lt(
        relative_gap(gradient_norms(net, wide), list(expected$gradient_norms)),
        if (name == "mobilenet") 1e-9 else 1e-13
      )
    }
    if (name %in% c("mlp", "resnet", "mobilenet", "unet", "transformer", "gpt", "lstm", "cells", "vit", "lenet")) {
      expect_identical(vapply(net$named_modules()[names(expected$layers)], format, ""), expected$layers)
    }
  })
}

withr::defer(torch$manual_seed(NULL))

test_that("attention, and layers that were decomposed or that pad, come back as layers", {
  net <- pt2_module("translator")
  expect_identical(class_name(net$core$decoder$layers[[1]]$multihead_attn), "MultiheadAttention")
  expect_identical(settings(net$cross, c("num_heads", "kdim", "vdim")), list(num_heads = 2L, kdim = 3L, vdim = 2L))
  expect_identical(format(pt2_module("resnet-decomposed")$fc), "Linear(in_features=8, out_features=5, bias=True)")
  expect_identical(format(pt2_module("signals")$body[[1]]), pt2_expected(pt2_path("signals"))$layers[["body.0"]])
})

test_that("float128 is kept through the casts and the new tensors of forward()", {
  net <- pt2_module("llama")$to(torch$float128)
  tokens <- torch$tensor(matrix(c(1L, 5L, 3L, 7L), 1))
  net(tokens)$sum()$backward()
  moved <- function(step) {
    copy <- make_copy(net)
    with(torch$no_grad(), copy$embed$weight$add_(step)$sum() * 0 + copy(tokens)$sum())
  }
  # Row 3 is padding, and has no gradient.
  direction <- torch$ones(20, 1, dtype = torch$float128)$index_fill(0, torch$tensor(3L), 0) * quad("1e-12")
  slope <- (moved(direction) - moved(-direction)) / quad("2e-12")
  expect_lt(as.numeric((slope - net$embed$weight$grad$sum())$abs()), 1e-19)
})

test_that("weights stay tied, and each module is a copy that leaves the generator alone", {
  torch$manual_seed(1)
  state <- torch$get_rng_state()
  program <- torch$export$load(pt2_path("gpt"))
  expect_true(torch$equal(torch$get_rng_state(), state))
  net <- program$module()$to(torch$float64)
  expect_identical(net$lm_head$weight, net$wte$weight)
  expect_identical(program$module()$wte$weight$dtype, torch$float32)
  expect_output(print(program), "3216 parameters, which takes tokens")
})

test_that("the mode is that of the export, and can be switched", {
  net <- pt2_module("training")
  expect_true(net$training)
  net(torch$randn(2, 3, 4, 4))
  expect_identical(as.integer(net[[2]]$num_batches_tracked), 1L)

  net <- pt2_module("vit")
  images <- torch$randn(2, 3, 16, 16)
  expect_true(torch$equal(net(images), net(images)))
  net$train()
  expect_false(torch$equal(net(images), net(images)))
})

test_that("inputs go by name, and outputs keep their nesting", {
  inputs <- pt2_expected(pt2_path("translator"))$inputs
  output <- pt2_module("translator")(padding = inputs[[3]], inputs[[1]], target = inputs[[2]])
  expect_named(output, c("y", "weights", "extra"))
  expect_length(output$weights, 2)
  for (name in c("stateful", "stateful-decomposed")) {
    net <- pt2_module(name)
    expect_named(net(parts_a = torch$ones(2, 3), parts_b = torch$ones(2, 3)), c("total", "best"))
    expect_equal(as.numeric(net$total), as.numeric(pt2_module(name)$total + 2))
  }
})

test_that("sizes are held to what was exported", {
  tokens <- function(length) torch$zeros(1, length, dtype = torch$int64)
  gpt <- pt2_module("gpt")
  expect_identical(dim(gpt(tokens(1))), c(1L, 1L, 20L))
  expect_error(gpt(tokens(33)), "[any, 0 to 32], not [1, 33]", fixed = TRUE, class = "quadtorch_error_shape")
  expect_error(pt2_module("cells")(torch$ones(3, 2, 3), torch$ones(2, 1, 3)), "equal", class = "quadtorch_error_shape")
  expect_error(pt2_module("stateful")(torch$ones(3, 3), torch$ones(3, 3)), class = "quadtorch_error_shape")

  # This one was exported for a batch of 2 alone.
  program <- torch$export$load(pt2_path("lenet"))
  images <- torch$randn(5, 3, 16, 16)
  expect_lt(relative_gap(program$module()(images)[4:5, ], list(program$module()(images[4:5, , , ]))), 1e-6)
  expect_error(program$module()(torch$ones(2, 3, 17, 17)), class = "quadtorch_error_shape")
  expect_identical(dim(program$module(check_guards = FALSE)(torch$ones(2, 3, 17, 17))), c(2L, 3L))
})

test_that("a fixed batch size is set free past a squeeze-and-excite gate", {
  expected <- pt2_expected(pt2_path("gated"))
  rows <- c(2, 1, 2)
  expect_lt(relative_gap(pt2_module("gated")(expected$inputs[[1]][rows]), list(expected$outputs[[1]][rows])), 5e-6)
  leaves <- function(name, ...) leaves_batch_first(declaration(name), list(...), 3)
  expect_true(leaves("squeeze", dim = -1L) && leaves("mean", dim = 1:2))
  expect_false(leaves("squeeze") || leaves("squeeze", dim = -3L) || leaves("mean", dim = 0:1) || leaves("transpose"))
})

test_that("a model whose batch size stays fixed is given batches of that size", {
  torch$manual_seed(1)
  net <- pt2_module("patches")
  expected <- pt2_expected(pt2_path("patches"))
  rows <- c(2, 1, 2)
  expect_error(net(expected$inputs[[1]][rows]), "exported", class = "quadtorch_error_shape")
  expect_lt(relative_gap(predict(net, expected$inputs[[1]][rows]), list(expected$outputs[[1]][rows])), 5e-6)

  x <- torch$randn(61, 12)
  expect_message(covariances <- layer_covariances(net, x), "first 60 of the 61")
  patches <- torch$cat(list(net$token$detach()[1]$expand(60, -1), x[1:60]$reshape(-1, 4)))
  expect_equal(as.array(covariances[["body.0"]]$double()), cov(as.array(patches$double())), tolerance = 1e-12)
  loader <- torch$utils$data$DataLoader(x[1:60], 7)
  for (small in list(prune_channels(net, loader, 0.4), low_rank(net, x[1:60], rank = 2, validation = x[1:10]))) {
    expect_lt(parameter_count(small), parameter_count(net))
    expect_lt(relative_gap(predict(small, x), list(predict(net, x))), 0.5)
  }
  expect_error(prune_channels(net, x[1:1, , drop = FALSE]), "batches of 2", class = "quadtorch_error_shape")
})

test_that("predict() gives back the dim that a fixed batch of one has lost", {
  expect_identical(dim(first_results(torch$ones(3), 1, 1)), c(1L, 3L))
  expect_identical(dim(first_results(torch$ones(1, 3), 1, 1)), c(1L, 3L))
  expect_error(first_results(torch$ones(3), 1, 2), "no row", class = "quadtorch_error_shape")
})

test_that("the module trains, prints, plots, is saved and is compressed", {
  torch$manual_seed(1)
  net <- pt2_module("transformer")
  tokens <- torch$randint(0, 20, c(24, 6))
  optimizer <- torch$optim$SGD(net$parameters(), lr = 0.05)
  loss <- function() net(tokens)$square()$mean()
  before <- loss()
  before$backward()
  optimizer$step()
  expect_lt(loss()$item(), before$item())
  expect_output(print(net), "(linear1): Linear(in_features=16, out_features=24", fixed = TRUE)
  withr::with_pdf(NULL, plot(net))
  expect_true(torch$equal(unserialize(serialize(net, NULL))(tokens), net(tokens)))

  longer <- torch$randint(0, 20, c(3, 11))
  pruned <- suppressWarnings(suppressMessages(prune_channels(net, tokens, amount = 0.25)))
  factored <- suppressWarnings(suppressMessages(low_rank(net, tokens, rank = 4)))
  for (small in list(pruned, factored)) {
    expect_lt(parameter_count(small), parameter_count(net))
    expect_identical(dim(small(longer)), c(3L, 5L))
    expect_error(small(torch$randint(0, 20, c(3, 40))), "exported", class = "quadtorch_error_shape")
  }
})
