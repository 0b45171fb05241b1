nn <- torch$nn
nnf <- nn$functional
randn <- function(...) torch$randn(c(...), dtype = torch$float64)

# In float64 and in evaluation mode, with no norm left at its starting values.
network <- function(forward, ...) {
  members <- list(...)
  initialize <- function() {
    for (name in names(members)) {
      self[[name]] <- members[[name]]
    }
  }
  net <- nn$Module("Net", initialize = initialize, forward = forward)()$double()$eval()
  for (x in net$state_dict()) {
    if (x$ndim == 1 && x$is_floating_point()) x$add_(0.3 * torch$rand_like(x))
  }
  net
}

# Makes each channel of these layers a copy of the one that `from` names.
plant <- function(from, ..., dim = 0) {
  for (x in tensors_in(lapply(list(...), function(x) if (is_module(x)) x$state_dict() else x$detach()))) {
    if (x$ndim > 0) x$copy_(x$index_select(if (x$ndim > dim) dim else 0, as.integer(from) - 1L))
  }
}

# The rows of these heads, in each of `parts` maps.
head_rows <- function(heads, size, parts = 1, count = length(heads)) {
  c(outer(c(outer(seq_len(size), (heads - 1) * size, "+")), (seq_len(parts) - 1) * count * size, "+"))
}

prune <- function(net, x, amount = 0.5, ...) suppressMessages(prune_channels(net, x, amount, ...))

expect_lossless <- function(small, net, other) {
  expect_lt(off_by(small, net, other), 1e-11)
  expect_lt(attr(small$report, "totals")$error, 1e-11)
}

withr::defer(torch$manual_seed(NULL))

test_that("channels go through depthwise convolutions and squeeze-and-excite gates, and the report names them", {
  set.seed(1)
  net <- network(
    expand = nn$Conv2d(2, 4, 1),
    depthwise = nn$Conv2d(4, 8, 3, padding = 1, groups = 4),
    norm = nn$BatchNorm2d(8),
    slopes = nn$PReLU(8),
    squeeze = nn$Linear(8, 4),
    excite = nn$Linear(4, 8),
    project = nn$Conv2d(8, 3, 1),
    forward = function(x) {
      x <- self$slopes(self$norm(self$depthwise(nnf$hardswish(self$expand(x)))))
      gate <- self$excite(tanh(self$squeeze(x$mean(2:3))))$view(nrow(x), ncol(x), 1, 1)
      self$project(x * nnf$hardsigmoid(gate)$expand_as(x))
    }
  )
  from <- c(1, 1, 3, 3)
  plant(from, net$expand, net$squeeze)
  plant(head_rows(from, 2), net$depthwise, net$norm, net$slopes, net$excite)
  small <- prune(net, randn(60, 2, 4, 4))
  expect_lossless(small, net, randn(3, 2, 7, 5))
  kept <- small$report$kept
  expect_identical(from[kept$expand], c(1, 3))
  expect_equal(kept$depthwise, head_rows(kept$expand, 2))
  expect_same(small$depthwise$weight$detach(), net$depthwise$weight$detach()[kept$depthwise])
  expect_identical(list(small$depthwise$groups, kept$excite, kept$project), list(2L, kept$depthwise, 1:3))
})

test_that("each group of a convolution loses its own duplicates, along one, two or three dims and transposed", {
  set.seed(2)
  for (dims in 1:3) {
    for (class in paste0(c("Conv", "ConvTranspose"), dims, "d")) {
      conv <- nn[[paste0("Conv", dims, "d")]]
      net <- network(
        first = conv(2, 8, 1),
        grouped = nn[[class]](8, 8, 2, stride = 2, padding = 1, groups = 2),
        norm = nn[[paste0("InstanceNorm", dims, "d")]](8, affine = TRUE),
        last = conv(8, 2, 1),
        forward = function(x) self$last(tanh(self$norm(self$grouped(tanh(self$first(x))))))
      )
      plant(c(1, 1, 3, 3, 5, 6, 5, 6), net$first)
      from <- c(1, 2, 2, 1, 5, 6, 6, 5)
      plant(from, net$grouped$bias, net$norm)
      if (startsWith(class, "ConvT")) {
        plant(from[1:4], net$grouped$weight, dim = 1)
      } else {
        plant(from, net$grouped$weight)
      }
      small <- prune(net, randn(60, 2, rep(3, dims)))
      expect_identical(small$report$channels_after, c(4L, 4L, 2L))
      expect_lossless(small, net, randn(2, 2, rep(4, dims)))
    }
  }
})

test_that("a transposed convolution is refitted by least squares", {
  set.seed(3)
  net <- network(
    first = nn$Conv1d(2, 6, 1),
    up = nn$ConvTranspose1d(6, 1, 3, stride = 2, padding = 1, dilation = 2),
    forward = function(x) self$up(tanh(self$first(x)), output_size = 2 * x$size(2) + 2)
  )
  x <- randn(40, 2, 5)
  small <- prune(net, x, validation = x)
  # At the least squares, the gradient of the squared error is zero.
  slopes <- torch$autograd$grad(sum((small(x) - net(x)$detach())^2), small$up$parameters())
  expect_lt(max(vapply(slopes, function(slope) max(abs(slope))$item(), 1)), 1e-11)
  expect_gt(off_by(small, net, x), 1e-3)
  expect_equal(attr(small$report, "totals")$error, off_by(small, net, x), tolerance = 1e-10)
})

test_that("a U-Net loses channels on both sides of its concatenations, and takes other sizes", {
  set.seed(4)
  net <- network(
    down = nn$Conv2d(1, 4, 3, padding = 1),
    middle = nn$Sequential(nn$MaxPool2d(2), nn$ZeroPad2d(1), nn$Conv2d(4, 6, 3), nn$Mish(), nn$Dropout2d()),
    up = nn$ConvTranspose2d(6, 4, 2, 2),
    norm = nn$GroupNorm(2, 8),
    head = nn$Conv2d(14, 2, 1),
    forward = function(x) {
      skip <- tanh(self$down(x))
      low <- self$middle(skip)
      joined <- nnf$silu(self$norm(torch$cat(list(self$up(low), skip), 1)))
      self$head(torch$cat(list(joined, nnf$interpolate(low, size = dim(x)[3:4], mode = "bilinear")), 1))
    }
  )
  duplicate(net$down, net$middle[[3]])
  plant(c(1, 1, 3, 3), net$up$weight, net$up$bias, dim = 1)
  plant(c(1, 1, 3, 3, 5, 6, 5, 6), net$norm)
  x <- randn(60, 1, 4, 4)
  small <- prune(net, x)
  expect_identical(small$report$channels_after, c(2L, 3L, 2L, 2L))
  expect_lossless(small, net, randn(3, 1, 6, 10))
})

test_that("norms lose duplicates with no loss, and the report owns up to what an unused channel costs", {
  set.seed(5)
  x <- randn(100, 3, 4)
  through <- function(norm) {
    network(
      function(x) self$b(self$norm(self$a(x)$flatten(0, 1))),
      a = nn$Linear(4, 8),
      norm = norm,
      b = nn$Linear(8, 2)
    )
  }
  for (norm in list(nn$LayerNorm(8), nn$RMSNorm(8), nn$GroupNorm(1, 8))) {
    net <- through(norm)
    plant(c(1, 1, 3, 4, 3, 6, 6, 4), net$a, net$norm)
    expect_lossless(prune(net, x), net, randn(2, 5, 4))
  }
  for (from in list(c(1:4, 1:4), c(1, 1, 3, 3, 5, 6, 6, 5))) {
    net <- through(nn$GroupNorm(2, 8))
    plant(from, net$a, net$norm)
    expect_lossless(prune(net, x), net, x)
  }
  net <- through(nn$GroupNorm(4, 8))
  net$b$weight$data[, 3:4] <- 0
  small <- prune(net, x, 0.25)
  expect_identical(list(small$report$kept$a, small$norm$num_groups), list(c(1:2, 5:8), 3L))
  expect_lossless(small, net, x)

  net <- through(nn$LayerNorm(8))
  net$b$weight$data[, 3:4] <- 0
  small <- prune(net, x, 0.25, validation = x)
  rows <- as.matrix(small$norm(small$a(x)$flatten(0, 1)))
  y <- as.matrix(net(x))
  least <- sqrt(sum(stats::lm.fit(cbind(rows, 1), y)$residuals^2) / sum(y^2))
  expect_equal(c(off_by(small, net, x), small$report$error[2]), c(least, least), tolerance = 1e-8)
  # A norm's outputs depend on each other, and a fit to their rounding errors would have huge weights.
  expect_lt(max(abs(prune(net$float(), x$float(), 0.25)$b$weight))$item(), 10)
})

test_that("MultiheadAttention loses a duplicated head and a dead one", {
  set.seed(6)
  for (options in list(list(), list(kdim = 3, vdim = 3, add_bias_kv = TRUE, bias = FALSE))) {
    attention <- do.call(nn$MultiheadAttention, c(list(8, 4, batch_first = TRUE), options))
    net <- network(attention = attention, forward = function(x) {
      memory <- x[all_dims(), 1:self$attention$kdim]
      self$attention(x, memory, memory, is_causal = TRUE)$attn_output
    })
    for (name in names(own_members(attention, "parameter"))) {
      rows <- head_rows(c(1, 2, 3, 1), 2, if (startsWith(name, "in_")) 3 else 1)
      plant(rows, attention[[name]], dim = if (startsWith(name, "bias_")) 2 else 0)
    }
    attention$out_proj$weight$data[, 3:4] <- 0
    small <- prune(net, randn(60, 4, 8))
    expect_identical(sort(c(1, 2, 3, 1)[small$report$kept$attention]), c(1, 3))
    expect_identical(list(small$attention$num_heads, dim(small$attention$out_proj$weight)), list(2L, c(8L, 4L)))
    expect_lossless(small, net, randn(3, 7, 8))
  }
  shows <- network(function(x) self$attention(x, x, x), attention = nn$MultiheadAttention(8, 4, batch_first = TRUE))
  expect_message(prune_channels(shows, randn(60, 4, 8)), "its attention weights are used")
})

test_that("a transformer loses heads and feed-forward units, trains, and takes other lengths", {
  set.seed(7)
  net <- network(
    embed = nn$Embedding(10, 8),
    positions = nn$Embedding(9, 8),
    body = nn$Transformer(8, 2, 1, 1, 6, activation = "gelu", batch_first = TRUE),
    forward = function(x) {
      x <- self$embed(x) + self$positions(torch$arange(ncol(x)))
      self$body(x, x, tgt_mask = nn$Transformer$generate_square_subsequent_mask(ncol(x), dtype = x$dtype))
    }
  )
  for (layer in net$modules()) {
    if (is_attention(layer)) {
      plant(head_rows(c(1, 1), 4, 3), layer$in_proj_weight, layer$in_proj_bias)
    }
    if (endsWith(class_name(layer), "coderLayer")) duplicate(layer$linear1)
  }
  small <- prune(net, torch$randint(10, c(60, 5)))
  expect_identical(small$report$channels_after, c(1L, 3L, 8L, 1L, 1L, 3L, 8L))
  for (length in c(1, 9)) {
    expect_lossless(small, net, torch$randint(10, c(3, length)))
  }
  saved <- unserialize(serialize(small, NULL))$train()
  sum(saved(torch$randint(10, c(2, 3)))^3)$backward()
  expect_identical(dim(saved$get_submodule("body.encoder.layers.0.self_attn")$in_proj_weight$grad), c(12L, 8L))
})

test_that("attention that is written by hand loses heads, however it is split and multiplied", {
  set.seed(8)
  heads <- function(x) x$view(nrow(x), ncol(x), 4, 2)$transpose(1, 2)
  splits <- list(
    function(x) lapply(x$chunk(3, -1), heads),
    function(x) lapply(x$split(8, 2), function(part) part$unflatten(2, c(4, 2))$transpose(1, 2)),
    function(x) lapply(list(x[all_dims(), 1:8], x$narrow(2, 8, 8), x[all_dims(), 16:24, style = "python"]), heads),
    function(x) x$reshape(nrow(x), -1, 3, 4, 2)$permute(2, 0, 3, 1, 4)$unbind(0),
    function(x) lapply(1:3, function(i) x$view(nrow(x), ncol(x), 3, -1, 2)$permute(2, 0, 3, 1, 4)[i])
  )
  products <- list(
    function(q, k, v) nnf$scaled_dot_product_attention(q, k, v, is_causal = TRUE),
    function(q, k, v) {
      later <- torch$ones(q$size(2), q$size(2))$triu(1) > 0
      nnf$softmax((q %**% k$transpose(-2, -1) / sqrt(k$size(-1)))$masked_fill(later, -Inf), -1) %**% v
    },
    function(q, k, v) torch$einsum("bhij,bhjd->bhid", torch$einsum("bhid,bhjd->bhij", q, k)$softmax(-1), v),
    function(q, k, v) {
      flat <- function(x) x$reshape(nrow(x) * 4, -1, 2)
      torch$bmm(torch$bmm(flat(q), flat(k)$mT)$softmax(2), flat(v))$view(nrow(q), 4, -1, 2)
    },
    function(q, k, v) {
      turned <- function(x) {
        x * 0.6 + torch$cat(list(-x[all_dims(), 2:2], x[all_dims(), 1:1]), -1) * torch$arange(2, dtype = x$dtype)
      }
      nnf$scaled_dot_product_attention(turned(q), turned(k), v)
    }
  )
  for (i in seq_along(splits)) {
    net <- network(qkv = nn$Linear(8, 24), out = nn$Linear(8, 8), forward = function(x) {
      x + self$out(do.call(products[[i]], unname(splits[[i]](self$qkv(x))))$transpose(1, 2)$reshape(dim(x)))
    })
    from <- c(1, 2, 2, 1)
    plant(head_rows(from, 2, 3), net$qkv)
    small <- prune(net, randn(60, 3, 8))
    expect_identical(sort(from[small$report$kept$qkv[c(2, 4)] / 2]), c(1, 2))
    expect_identical(dim(small$qkv$weight), c(12L, 8L))
    expect_lossless(small, net, randn(5, 6, 8))
  }
})

test_that("heads that share keys go together, and a norm within each head lets them", {
  set.seed(9)
  net <- network(
    q = nn$Linear(5, 12),
    k = nn$Linear(5, 6),
    v = nn$Linear(5, 6),
    norm = nn$LayerNorm(3),
    out = nn$Linear(12, 5),
    forward = function(x) {
      heads <- function(y) y$view(nrow(x), ncol(x), -1, 3)$transpose(1, 2)
      q <- self$norm(heads(self$q(x)))
      y <- nnf$scaled_dot_product_attention(q, heads(self$k(x)), heads(self$v(x)), enable_gqa = TRUE)
      self$out(y$transpose(1, 2)$flatten(2))
    }
  )
  duplicate(net$q, net$k, net$v)
  small <- prune(net, randn(60, 4, 5))
  expect_identical(small$report$channels_after, c(6L, 3L, 3L, 5L))
  expect_lossless(small, net, randn(2, 7, 5))
})

test_that("gated units go in pairs, and channels whose places matter stay", {
  set.seed(10)
  x <- randn(60, 3)
  between <- function(f, width) network(function(x) self$b(f(self$a(x))), a = nn$Linear(3, 8), b = nn$Linear(width, 2))
  for (gate in list(nnf$glu, function(x) Reduce(`*`, lapply(x$chunk(2, 1), tanh)))) {
    net <- between(gate, 4)
    plant(c(1, 1, 3, 3, 5, 5, 7, 7), net$a)
    small <- prune(net, x)
    expect_identical(small$b$in_features, 2L)
    expect_lossless(small, net, x)
  }
  fixed <- list(
    function(x) x$view(-1, 2, 4)$transpose(1, 2)$flatten(1),
    function(x) x[, c(2, 1, 3:8)],
    function(x) x - x$mean(1, TRUE),
    function(x) x * x[, 1:1],
    function(x) nnf$pad(x, c(1, -1)),
    function(x) x %**% torch$ones(8, 8, dtype = x$dtype),
    function(x) nnf$scaled_dot_product_attention(x$unsqueeze(1), x$unsqueeze(1), x$unsqueeze(1))$squeeze(1)
  )
  for (f in fixed) {
    net <- between(f, 8)
    expect_message(small <- prune_channels(net, x), "`a` is left alone")
    expect_identical(off_by(small, net, x), 0)
  }
})

test_that("networks from PyTorch shrink both ways, and take other batches and sizes", {
  set.seed(11)
  for (name in c("resnet", "mobilenet", "unet", "transformer", "gpt")) {
    net <- pt2_module(name)
    takes_tokens <- name %in% c("transformer", "gpt")
    inputs <- function(count, size) {
      if (takes_tokens) torch$randint(20, c(count, size)) else torch$randn(count, 3, size, size)
    }
    x <- inputs(120, 8)
    fresh <- inputs(200, 8)
    small <- prune(net, x, 0.4)
    thin <- low_rank(net, x, rank = 2)
    both <- prune(thin, x, 0.4)
    counts <- vapply(list(small, thin, both), parameter_count, 1) / parameter_count(net)
    expect_true(all(counts < 0.75) && counts[3] < counts[2], label = name)
    expect_lt(abs(log(attr(small$report, "totals")$error / off_by(small, net, fresh))), log(1.5))
    for (other in list(inputs(1, 12), inputs(3, 20))) {
      expect_identical(lapply(c(small, thin, both), function(f) dim(f(other))), rep(list(dim(net(other))), 3))
    }
  }
})

test_that("a graph's own sizes survive both steps", {
  set.seed(12)
  net <- network(function(x) self$b(tanh(self$a(x))), a = nn$Linear(6, 8), b = nn$Linear(8, 6))
  traced <- torch$fx$symbolic_trace(net, randn(2, 4, 6))
  graph <- traced$graph
  root <- graph$call_function("sqrt", graph$call_method("size", list(graph$nodes$x, 1)))
  graph$nodes$output$args <- list(graph$call_function(torch$div, list(graph$nodes$b, root)))
  x <- randn(60, 4, 6)
  small <- prune(low_rank(traced, x, rank = 2), x)
  other <- randn(2, 9, 6)
  expect_same(small(other), small$b(tanh(small$a(other))) / 3)
})

test_that("the note on a layer names the op that mixed its channels, if their result is broadcast", {
  torch$manual_seed(1)
  net <- network(
    function(x) {
      h <- self$first(x)
      self$last(self$other(x) * h$mean(1, keepdim = TRUE) * self$gate(x))
    },
    first = nn$Linear(3, 4),
    other = nn$Linear(3, 4),
    gate = nn$Linear(3, 1),
    last = nn$Linear(4, 2)
  )
  report <- suppressMessages(prune_channels(net, randn(100, 3)))$report
  expect_match(report$note[report$layer == "first"], "through `mean`")
  expect_match(report$note[report$layer == "gate"], "one channel is broadcast")
})
