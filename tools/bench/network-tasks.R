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
