# Layers and whole training steps, forward and backward. dense-script.R reads this, for quadtorch and for PyTorch.
nn <- torch$nn

# Times f on a random input of this shape, with the gradients of the input and of any parameters.
both_ways <- function(make, ...) {
  function() {
    f <- make()
    x <- random(...)$requires_grad_() # nolint: object_usage_linter. It is in dense-script.R.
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
