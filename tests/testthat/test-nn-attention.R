nn <- torch$nn
nnf <- nn$functional
recorded <- readRDS("fixtures/pytorch-attention.rds")
withr::defer(torch$manual_seed(NULL))

test_that("attention and transformers have PyTorch's text, names, initial weights, outputs and gradients", {
  expect_identical(names(recorded), vapply(attention_cases, deparse1, ""))
  for (i in seq_along(attention_cases)) {
    found <- describe_attention(attention_cases[[i]])
    expected <- recorded[[i]]
    expect_identical(found$text, expected$text)
    expect_identical(names(found$initial), names(expected$initial))
    expect_length(found$parts, length(expected$parts))
    faults <- Map(snapshot_fault, c(found$initial, found$parts), c(expected$initial, expected$parts))
    expect_null(unlist(faults), label = names(recorded)[i])
  }
})

test_that("they run in every floating dtype, with gradients", {
  tolerances <- c(bfloat16 = 0.25, float16 = 0.03, float32 = 1e-5, float128 = 1e-13)
  for (i in c(3, 7, 9, 10, 16, 22)) {
    expected <- unlist(lapply(recorded[[i]]$parts, `[[`, "values"))
    for (dtype in names(tolerances)) {
      found <- describe_attention(attention_cases[[i]], dtype = torch[[dtype]])$parts
      expect_identical(unique(vapply(found, `[[`, "", "dtype")), dtype)
      expect_lt(relative_error(unlist(lapply(found, `[[`, "values")), expected), tolerances[[dtype]])
    }
  }
})

test_that("first and second derivatives match differences in float128, through masks and a blind query", {
  torch$manual_seed(1)
  layer <- nn$TransformerDecoderLayer(4, 2, 3, 0, "gelu", dtype = torch$float128)
  padding <- torch$tensor(c(TRUE, FALSE, FALSE))
  f <- function(x, memory, mask) layer(x, memory, NULL, mask, padding, tgt_is_causal = TRUE)
  inputs <- lapply(list(c(3, 4), c(2, 4), c(3, 2)), function(shape) random_quads(shape)$requires_grad_())
  slope <- function(...) torch$autograd$grad(sum(f(...)^3), list(..1), create_graph = TRUE)[[1]]
  for (each in list(f, slope)) {
    expect_true(torch$autograd$gradcheck(each, inputs, eps = 1e-12, atol = 1e-18, rtol = 1e-18))
  }
})

test_that("the quick gradients of float32 and float64 can be differentiated again", {
  torch$manual_seed(1)
  layer <- nn$TransformerEncoderLayer(16, 2, 24, 0.25, "gelu", batch_first = TRUE)
  x <- torch$randn(2, 70, 16)
  derivatives <- function(dtype) {
    torch$manual_seed(2)
    input <- x$to(dtype)$detach()$requires_grad_()
    leaves <- c(input, layer$to(dtype)$parameters())
    loss <- sum(layer(input, is_causal = TRUE)^3)
    quick <- torch$autograd$grad(loss, leaves, retain_graph = TRUE)
    second <- torch$autograd$grad(sum(torch$autograd$grad(loss, input, create_graph = TRUE)[[1]]^2), leaves)
    lapply(list(quick, second), function(grads) torch$cat(lapply(grads, torch$flatten)))
  }
  exact <- derivatives(torch$float128)
  on_each_cpu_setting({
    expect_lt(max(mapply(relative_error, derivatives(torch$float64), exact)), 1e-13)
    expect_lt(max(mapply(relative_error, derivatives(torch$float32), exact)), 1e-5)
  })
})

test_that("they follow policies and autocast", {
  torch$manual_seed(1)
  model <- nn$Transformer(8, 2, 1, 1, 8, 0, dtype = "mixed_bfloat16")
  x <- torch$randn(5, 2, 8)
  mask <- model$generate_square_subsequent_mask(5)
  y <- model(x, x, tgt_mask = mask)
  expect_identical(y$dtype, torch$bfloat16)
  sum(y^3)$backward()
  expect_identical(unique(vapply(model$parameters(), function(p) format(p$grad$dtype), "")), "torch.float32")
  plain <- nn$Transformer(8, 2, 1, 1, 8, 0)
  plain$load_state_dict(model$state_dict())
  expected <- plain(x, x, tgt_mask = mask)
  expect_lt(relative_error(y, expected), 0.05)
  with(torch$autocast("cpu"), {
    expect_identical(plain$encoder$layers[[1]]$self_attn(x, x, x, attn_mask = mask)[[1]]$dtype, torch$bfloat16)
    expect_lt(relative_error(plain(x, x, tgt_mask = mask), expected), 0.05)
  })
  stack <- nn$TransformerEncoder(nn$TransformerEncoderLayer(8, 2, 8), 2, dtype = torch$float128)
  expect_identical(stack(x)$dtype, torch$float128)
})

test_that("with no gradient, blocks of queries give what the whole does", {
  torch$manual_seed(1)
  x <- torch$randn(700, 2, 4, dtype = torch$float64)
  memory <- x$narrow(0, 0, 500)
  padding <- torch$rand(2, 500) < 0.5
  masks <- list(NULL, torch$rand(700, 500) < 0.5, torch$randn(4, 700, 500))
  for (open in c(FALSE, TRUE)) {
    layer <- nn$MultiheadAttention(4, 2, add_bias_kv = open, add_zero_attn = open)$double()
    for (i in seq_along(masks)) {
      run <- function() layer(x, memory, memory, padding, FALSE, masks[[i]], is_causal = i < 3)$attn_output
      expect_lt(relative_error(with(torch$no_grad(), run()), run()), 1e-14)
    }
  }
  q <- torch$randn(3, 700, 2, dtype = torch$float64)
  shown <- torch$rand(2, 1, 1, 700) < 0.5
  expected <- (q %**% q$mT / sqrt(2) + log(shown$double()))$softmax(-1) %**% q
  expect_lt(relative_error(nnf$scaled_dot_product_attention(q, q, q, shown), expected), 1e-14)
})

test_that("with no gradient, memory is linear in the length", {
  model <- nn$Transformer(8, 2, 1, 1, 8, batch_first = TRUE)$eval()
  x <- torch$randn(1, 4096, 8)
  padding <- torch$zeros(1, 4096, dtype = torch$bool)
  gc()
  before <- native("memory_use")[[1]]
  with(torch$no_grad(), model(x, x, tgt_key_padding_mask = padding, tgt_is_causal = TRUE))
  # Even a bool mask of the scores' size would be more.
  expect_lt(native("memory_use")[[2]] - before, 4096^2)
})

test_that("is_causal needs no mask, and adds to one", {
  torch$manual_seed(1)
  layer <- nn$MultiheadAttention(4, 2, add_bias_kv = TRUE)
  x <- torch$randn(5, 2, 4)
  later <- nn$Transformer$generate_square_subsequent_mask(5)
  extra <- torch$randn(5, 5)
  expect_same(layer(x, x, x, is_causal = TRUE)[[1]], layer(x, x, x, attn_mask = later)[[1]])
  expect_same(layer(x, x, x, NULL, TRUE, extra, is_causal = TRUE)[[2]], layer(x, x, x, NULL, TRUE, later + extra)[[2]])
})

test_that("huge scores, hidden infinities and empty sequences have their limits", {
  attend <- nnf$scaled_dot_product_attention
  values <- torch$tensor(rbind(c(1, 2), c(3, 4)), torch$float32)
  expect_same(attend(torch$eye(2) * 1e19, torch$eye(2) * 2e19, values), values)
  keys <- torch$tensor(rbind(c(1, 1), c(NaN, Inf)), torch$float32)
  expect_same(attend(torch$ones(1, 2), keys, values, torch$tensor(c(TRUE, FALSE))), rbind(c(1, 2)))
  expect_true(all(is.nan(as.numeric(attend(torch$ones(1, 2), keys, values)))))
  expect_same(attend(torch$ones(3, 2), torch$ones(0, 2), torch$ones(0, 4)), torch$zeros(3, 4))
  expect_same(attend(torch$ones(1, 0), torch$ones(2, 0), values), rbind(c(2, 3)))
  layer <- nn$TransformerEncoderLayer(4, 2, 4)
  for (shape in list(c(0L, 2L, 4L), c(3L, 0L, 4L))) {
    y <- layer(torch$ones(shape), is_causal = TRUE)
    expect_identical(dim(y), shape)
    sum(y)$backward()
  }
  expect_same(layer$linear1$weight$grad, torch$zeros(4, 4))
})

test_that("a layer that has lost a head gives what it did with that head silenced", {
  torch$manual_seed(1)
  layer <- nn$MultiheadAttention(6, 3, add_bias_kv = TRUE, add_zero_attn = TRUE, dtype = torch$float64)
  layer$out_proj$weight$detach()$narrow(1, 2, 2)$zero_()
  x <- torch$randn(4, 2, 6, dtype = torch$float64)
  expected <- layer(x, x, x, is_causal = TRUE)[[1]]
  kept <- c(0, 1, 4, 5)
  narrowed <- function(parameter, dim, positions) nn$Parameter(parameter$index_select(dim, positions))
  for (name in c("in_proj_weight", "in_proj_bias")) {
    layer[[name]] <- narrowed(layer[[name]], 0, c(kept, kept + 6, kept + 12))
  }
  layer$bias_k <- narrowed(layer$bias_k, 2, kept)
  layer$bias_v <- narrowed(layer$bias_v, 2, kept)
  layer$out_proj$weight <- narrowed(layer$out_proj$weight, 1, kept)
  layer$num_heads <- 2L
  expect_lt(relative_error(layer(x, x, x, is_causal = TRUE)[[1]], expected), 1e-14)
})

test_that("they are traced for any batch and length, inherited from, and saved", {
  torch$manual_seed(1)
  own_attention <- nn$Module("Own", inherit = nn$MultiheadAttention)
  model <- nn$Module(
    "Model",
    initialize = function() {
      self$first <- nn$MultiheadAttention(4, 2, batch_first = TRUE)
      self$second <- own_attention(4, 2)
      self$rest <- nn$Module("Rest", inherit = nn$Transformer)(4, 2, 2, 1, 6, activation = "gelu")
    },
    forward = function(x) {
      x <- self$first(x, x, x, need_weights = FALSE)$attn_output
      self$rest(x, self$second(x, x, x, is_causal = TRUE)[[1]], tgt_is_causal = TRUE)
    }
  )()$eval()
  traced <- torch$fx$symbolic_trace(model, torch$randn(2, 3, 4))
  x <- torch$randn(5, 7, 4)
  expect_same(traced(x), model(x))
  for (each in list(model, traced)) {
    expect_same(unserialize(serialize(each, NULL))(x), model(x))
  }
})

test_that("bad settings, shapes and masks are named", {
  layer <- nn$MultiheadAttention(4, 2)
  x <- torch$ones(3, 2, 4)
  expect_refused(nn$MultiheadAttention(5, 2), "argument", "multiple of the number of heads")
  expect_refused(nn$MultiheadAttention(4, 2, 1.5), "argument", "from 0 to 1")
  expect_refused(nn$TransformerEncoderLayer(4, 2, activation = "tanh"), "argument", "`activation`")
  expect_refused(nn$TransformerEncoder(nn$TransformerEncoderLayer, 2), "argument", "`encoder_layer` must be a module")
  expect_refused(nn$TransformerDecoderLayer(4, 2, 4)(x, NULL), "argument", "needs a `memory`")
  expect_refused(nn$TransformerDecoderLayer(4, 2, 4)(x, tgt_is_causal = TRUE), "argument", "`memory`")
  expect_refused(layer(x, x, need_weights = FALSE), "argument", "`value`")
  expect_refused(layer(x, x[1], x[1]), "shape", "3 dims")
  expect_refused(layer(torch$ones(3, 2, 5), x, x), "shape", "5 features")
  expect_refused(layer(x, torch$ones(3, 2, 5), x), "shape", "`key` has 5 features")
  expect_refused(layer(x, x, torch$ones(4, 2, 4)), "shape", "3 keys and 4 values")
  expect_refused(layer(torch$ones(3, 1, 4), x, x), "shape", "one batch size")
  expect_refused(layer(x, x, x, torch$zeros(3, 2)), "shape", "`key_padding_mask` must have shape \\[2, 3\\]")
  expect_refused(layer(x, x, x, attn_mask = torch$zeros(2, 3, 3)), "shape", "\\[3, 3\\] or \\[4, 3, 3\\]")
  expect_refused(layer(x, x, x, attn_mask = torch$zeros(3, 3)$long()), "dtype", "bool or floating")
  expect_refused(layer(x$double(), x, x), "dtype", "one dtype")
  expect_refused(nnf$scaled_dot_product_attention(x, x, x, torch$zeros(3, 3)), "shape", "`attn_mask`")
})
