# Layers and whole training steps, forward and backward. dense-tasks.R reads this, for quadtorch and for PyTorch.
nn <- torch$nn

# Times f on a random input of this shape, with the gradients of the input and of any parameters.
both_ways <- function(make, ...) {
  function() {
    f <- make()
    x <- random(...)$requires_grad_() # nolint: object_usage_linter. It is in dense-tasks.R.
    seed <- torch$randn_like(f(x))
    function() {
      x$grad <- NULL
      f(x)$backward(seed)
    }
  }
}

network_tasks <- list()
network_tasks[["gelu 1e6"]] <- both_ways(nn$GELU, 1000, 1000)
network_tasks[["layer_norm 2048 x 512"]] <- both_ways(function() nn$LayerNorm(512L), 2048, 512)

encoder_layer <- function(dropout, width = 128L, ...) {
  nn$TransformerEncoderLayer(width, 4L, 4L * width, dropout, batch_first = TRUE, ...)
}
network_tasks[["transformer layer"]] <- both_ways(function() encoder_layer(0), 16, 128, 128)
network_tasks[["transformer layer, dropout"]] <- both_ways(function() encoder_layer(0.1), 16, 128, 128)

# A language model of two causal layers, on 16 sequences of 64 tokens.
network_tasks[["transformer step"]] <- function() {
  layers <- nn$TransformerEncoder(encoder_layer(0.1, 64L, activation = "gelu"), 2L)
  tokens <- nn$Embedding(96L, 64L)
  places <- nn$Embedding(64L, 64L)
  head <- nn$Linear(64L, 96L)
  optimizer <- torch$optim$AdamW(nn$ModuleList(list(tokens, places, layers, head))$parameters())
  mask <- nn$Transformer$generate_square_subsequent_mask(64L)
  x <- torch$randint(96L, list(16L, 64L))
  y <- torch$randint(96L, list(1024L))
  function() {
    optimizer$zero_grad()
    scores <- head(layers(tokens(x)$add(places(torch$arange(64L))), mask, is_causal = TRUE))
    nn$functional$cross_entropy(scores$flatten(0L, 1L), y)$backward()
    optimizer$step()
  }
}

network_tasks[["conv2d 3 x 3"]] <- both_ways(function() nn$Conv2d(64L, 64L, 3L, padding = 1L), 16, 64, 32, 32)
network_tasks[["conv2d 3 x 3, stride 2"]] <- both_ways(function() nn$Conv2d(32L, 64L, 3L, 2L, 1L), 32, 32, 32, 32)
network_tasks[["conv2d 3 x 3, 256 of 7 x 7"]] <- both_ways(function() nn$Conv2d(256L, 256L, 3L, 1L, 1L), 16, 256, 7, 7)
network_tasks[["conv2d 1 x 1"]] <- both_ways(function() nn$Conv2d(64L, 128L, 1L), 16, 64, 28, 28)
network_tasks[["conv2d depthwise"]] <- both_ways(function() nn$Conv2d(96L, 96L, 3L, 1L, 1L, 1L, 96L), 16, 96, 28, 28)
network_tasks[["batch_norm"]] <- both_ways(function() nn$BatchNorm2d(64L), 16, 64, 32, 32)
network_tasks[["group_norm"]] <- both_ways(function() nn$GroupNorm(8L, 64L), 16, 64, 32, 32)
network_tasks[["bilinear upsampling"]] <- both_ways(function() nn$Upsample(NULL, 2, "bilinear"), 16, 32, 32, 32)

# He and others' network of 8 layers for CIFAR-10, on 32 images.
network_tasks[["ResNet step"]] <- function() {
  normed <- function(from, to, size, stride) {
    nn$Sequential(nn$Conv2d(from, to, size, stride, size %/% 2L, bias = FALSE), nn$BatchNorm2d(to))
  }
  widths <- c(16L, 16L, 32L, 64L)
  strides <- c(1L, 2L, 2L)
  paths <- lapply(1:3, function(i) {
    nn$Sequential(
      normed(widths[i], widths[i + 1], 3L, strides[i]),
      nn$ReLU(),
      normed(widths[i + 1], widths[i + 1], 3L, 1L)
    )
  })
  shortcuts <- c(nn$Identity(), lapply(2:3, function(i) normed(widths[i], widths[i + 1], 1L, 2L)))
  stem <- nn$Sequential(normed(3L, 16L, 3L, 1L), nn$ReLU())
  head <- nn$Sequential(nn$AdaptiveAvgPool2d(1L), nn$Flatten(), nn$Linear(64L, 10L))
  optimizer <- torch$optim$SGD(nn$ModuleList(c(stem, paths, shortcuts, head))$parameters(), 0.01, 0.9)
  images <- random(32, 3, 32, 32) # nolint: object_usage_linter. It is in dense-tasks.R.
  labels <- torch$randint(0L, 10L, list(32L))
  function() {
    optimizer$zero_grad()
    x <- stem(images)
    for (i in 1:3) {
      x <- paths[[i]](x)$add(shortcuts[[i]](x))$relu()
    }
    nn$functional$cross_entropy(head(x), labels)$backward()
    optimizer$step()
  }
}
# A recurrent layer gives its output and then its last state.
outputs_of <- function(layer) function(x) layer(x)[[1]]
network_tasks[["LSTM 2 layers, both directions, 128 units, 32 x 50"]] <- both_ways(
  function() outputs_of(nn$LSTM(128L, 128L, 2L, bidirectional = TRUE)),
  50,
  32,
  128
)
network_tasks[["GRU 128 units, 32 x 50"]] <- both_ways(function() outputs_of(nn$GRU(128L, 128L)), 50, 32, 128)

network_tasks[["softplus 1e6"]] <- both_ways(nn$Softplus, 1000, 1000)
coin_flips <- function(...) random(...)$gt(0)$float() # nolint: object_usage_linter. It is in dense-tasks.R.
network_tasks[["binary cross-entropy with logits 1e6"]] <- both_ways(
  function() {
    target <- coin_flips(1000, 1000)
    function(x) nn$functional$binary_cross_entropy_with_logits(x, target)
  },
  1000,
  1000
)
network_tasks[["`Bernoulli$log_prob` 1e6"]] <- both_ways(
  function() {
    value <- coin_flips(1000, 1000)
    function(x) torch$distributions$Bernoulli(logits = x)$log_prob(value)
  },
  1000,
  1000
)

# Five steps of Adam on the loss that `make_loss(model)` returns a function for.
adam_steps <- function(make_model, make_loss) {
  function() {
    model <- make_model()
    loss <- make_loss(model)
    optimizer <- torch$optim$Adam(model$parameters())
    function() {
      for (step in 1:5) {
        optimizer$zero_grad()
        loss()$backward()
        optimizer$step()
      }
    }
  }
}

network_tasks[["VAE, 5 steps"]] <- adam_steps(
  function() {
    dense <- function(from, to) nn$Sequential(nn$Linear(from, 400L), nn$ReLU(), nn$Linear(400L, to))
    nn$ModuleDict(list(encode = dense(784L, 40L), decode = dense(20L, 784L)))
  },
  function(model) {
    images <- coin_flips(128, 784)
    function() {
      halves <- model$encode(images)$chunk(2L, 1L)
      centre <- halves[[1]]
      log_variance <- halves[[2]]
      code <- centre$add(log_variance$mul(0.5)$exp()$mul(torch$randn_like(centre)))
      misfit <- nn$functional$binary_cross_entropy_with_logits(model$decode(code), images, reduction = "sum")
      misfit$add(centre$square()$add(log_variance$exp())$sub(log_variance)$sub(1)$sum()$mul(0.5))
    }
  }
)

# Burgers' equation at 2000 points of space and time.
network_tasks[["physics-informed, 5 steps"]] <- adam_steps(
  function() {
    hidden <- function(from) nn$Sequential(nn$Linear(from, 64L), nn$Tanh())
    nn$Sequential(hidden(2L), hidden(64L), hidden(64L), nn$Linear(64L, 1L))
  },
  function(model) {
    x <- torch$rand(2000L, 1L)$requires_grad_()
    t <- torch$rand(2000L, 1L)$requires_grad_()
    slopes <- function(u, along) torch$autograd$grad(u, along, torch$ones_like(u), create_graph = TRUE)
    function() {
      u <- model(torch$cat(list(x, t), 1L))
      first <- slopes(u, list(x, t))
      second <- slopes(first[[1]], list(x))[[1]]
      first[[2]]$add(u$mul(first[[1]]))$sub(second$mul(0.01))$square()$mean()
    }
  }
)
