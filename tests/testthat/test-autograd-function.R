cube <- torch$autograd$Function(
  forward = function(ctx, x) {
    ctx$save_for_backward(x)
    x^3
  },
  backward = function(ctx, grad) 3 * ctx$saved_tensors[[1]]^2 * grad
)

test_that("a custom function has first and second derivatives", {
  x <- leaf(2)
  slope <- torch$autograd$grad(cube$apply(x), x, create_graph = TRUE)[[1]]
  expect_same(slope$detach(), 12)
  expect_same(torch$autograd$grad(slope, x)[[1]], 12)
  expect_null(x$grad)
  growth <- torch$autograd$Function(
    function(ctx, x) {
      y <- exp(x)
      ctx$save_for_backward(y)
      y
    },
    function(ctx, grad) grad * ctx$saved_tensors[[1]]
  )
  expect_same(torch$autograd$functional$hessian(growth$apply, quad(1)), exp(quad(1)))
})

test_that("a custom function takes plain arguments, and returns several results", {
  scale_both <- torch$autograd$Function(
    function(ctx, a, factor, b) {
      ctx$factor <- factor
      signs <- sign(a)
      ctx$mark_non_differentiable(signs)
      list(first = a * factor, second = b, signs = signs)
    },
    function(ctx, first, second, signs) list(first * ctx$factor, NULL, if (ctx$needs_input_grad[3]) second)
  )
  a <- leaf(1)
  b <- leaf(2)
  result <- scale_both$apply(a, 5, b)
  expect_false(result$signs$requires_grad)
  result$first$backward()
  expect_same(torch$stack(list(a$grad, b$grad)), c(5, 0))
  expect_true(b$is_leaf)
})

test_that("a custom function's saved tensors and gradients are checked", {
  y <- leaf(2) * 1
  z <- cube$apply(y)
  y$add_(1)
  expect_refused(z$backward(), "autograd", "FunctionBackward needs .* modified in place")
  giving <- function(gradient) {
    torch$autograd$Function(function(ctx, x) sum(x), function(ctx, grad) gradient)$apply(leaf(c(1, 2)))
  }
  expect_refused(giving(list(1, 2))$backward(), "autograd", "must return 1 gradient")
  expect_refused(giving(torch$ones(3))$backward(), "shape", "shape \\[3\\] for an input of shape \\[2\\]")
  expect_refused(torch$autograd$Function(function(ctx, x) 1, identity)$apply(y), "argument", "must return a tensor")
})

test_that("an R error in a custom function or a hook unwinds cleanly", {
  x <- leaf(1)
  failing <- torch$autograd$Function(function(ctx, x) x * 2, function(ctx, grad) rlang::abort("no", class = "mine"))
  expect_error((failing$apply(x) + x)$backward(), class = "mine")
  expect_error(torch$autograd$Function(function(ctx, x) stop("early"), identity)$apply(x), "early")
  y <- x * 2
  y$register_hook(function(grad) stop("hook"))
  expect_error(y$backward(), "hook")
  expect_true(torch$is_grad_enabled())
  expect_null(x$grad)
  cube$apply(x)$backward()
  expect_same(x$grad, 3)
})

test_that("hooks see and replace gradients, in order, until they are removed", {
  x <- leaf(1)
  seen <- NULL
  doubling <- x$register_hook(function(grad) grad * 2)
  x$register_hook(function(grad) seen <<- c(seen, grad$item()))
  (x * 3)$backward()
  doubling$remove()
  (x * 3)$backward()
  expect_identical(seen, c(6, 3))
  expect_same(x$grad, 9)
})

test_that("retain_grad() keeps the gradient of an intermediate result", {
  y <- leaf(c(1, 2)) * 2
  y$retain_grad()
  sum(y^2)$backward()
  expect_same(y$grad, c(4, 8))
})

test_that("a hook lives as long as a graph can reach it", {
  x <- leaf(1)
  y <- local({
    middle <- x * 2
    result <- cube$apply(middle)
    middle$register_hook(function(grad) grad * 10)
    result * 1
  })
  for (i in 1:3) {
    gc()
  }
  y$backward()
  expect_same(x$grad, 240)
})

test_that("hooks and custom functions that can reach their own tensors are freed", {
  weight <- leaf(1)
  for (i in 1:3) {
    gc()
  }
  before <- native("memory_use")[[1]]
  step <- function() {
    big <- weight * torch$ones(1e6)
    big$register_hook(function(grad) big)
    result <- torch$autograd$Function(function(ctx, x) x * 2, function(ctx, grad) result)$apply(big)
    NULL
  }
  for (i in 1:150) {
    step()
  }
  expect_lt(native("memory_use")[[2]] - before, 400e6)
  for (i in 1:3) {
    gc()
  }
  expect_lt(native("memory_use")[[1]] - before, 1e5)
})

test_that("a custom function's gradients follow its formals, however it is called", {
  weighted <- torch$autograd$Function(
    function(ctx, x, y) {
      ctx$save_for_backward(first = x)
      x * y
    },
    function(ctx, grad) list(10, grad * ctx$saved_tensors$first)
  )
  a <- leaf(2)
  b <- leaf(3)
  weighted$apply(y = b, a)$backward()
  expect_same(torch$stack(list(a$grad, b$grad)), c(10, 2))
})

test_that("a custom function's outputs do not share memory", {
  twice <- torch$autograd$Function(function(ctx, x) rep(list(x * 2), 2), function(ctx, a, b) 2 * (a + b))
  both <- twice$apply(leaf(1))
  both[[1]]$mul_(10)
  expect_same(both[[2]]$detach(), 2)
})

test_that("a hook may give an R vector, and a narrow gradient for a quad is announced", {
  x <- leaf(c(1, 2), torch$float128)
  x$register_hook(function(grad) c(0, 5))
  sum(x)$backward()
  expect_same(x$grad, c(0, 5))
  x$register_hook(function(grad) grad$double())
  expect_warning(sum(x)$backward(), "float64 gradient", class = "quadtorch_warning_precision")
})
