test_that("gradients add up in the leaves, and nowhere else", {
  x <- leaf(c(1, 2))
  y <- x * 3
  sum(y * x)$backward()
  sum(x)$backward()
  expect_same(x$grad, c(7, 13))
  expect_warning(expect_null(y$grad), class = "quadtorch_warning_autograd")
  expect_identical(c(x$is_leaf, y$is_leaf), c(TRUE, FALSE))
  expect_output(print(y$grad_fn), "<MulBackward0>")
})

test_that("a gradient comes back in the leaf's shape and dtype, with no narrow step", {
  x <- quad(2, requires_grad = TRUE)
  sum(torch$tensor(c(3, 5))^x * 0.1)$backward()
  expect_lt(relative_error(x$grad, (9 * log(quad(3)) + 25 * log(quad(5))) * 0.1), 1e-33)
  narrow <- torch$ones(2, requires_grad = TRUE)
  sum(quad(narrow) / 4)$backward()
  expect_same(narrow$grad, torch$tensor(c(0.25, 0.25)))
})

test_that("a change through a view reaches the gradient of its base and of other views", {
  x <- leaf(c(1, 2, 3, 4))
  w <- leaf(10)
  y <- x * 1
  earlier <- y[2:4]
  y$view(2, 2)[, 2]$mul_(w)
  sum(earlier * c(1, 2, 3))$backward()
  expect_same(x$grad, c(0, 10, 2, 30))
  expect_same(w$grad, 14)
})

test_that("writing into a plain tensor gives it, and its views, a history", {
  w <- leaf(c(1, 2))
  out <- torch$zeros(3, 2, dtype = torch$float64)
  column <- out[, 1]
  out[1, ] <- w
  out[c(3, 2), ] <- w^2
  sum(column)$backward()
  expect_same(w$grad, c(5, 0))
})

test_that("a value that is overwritten gets no gradient", {
  x <- leaf(c(1, 2, 3))
  values <- leaf(c(5, 6))
  y <- x$clone()
  y[c(2, 2)] <- values
  sum(y)$backward()
  expect_same(x$grad, c(1, 0, 1))
  expect_same(values$grad, c(0, 1))
})

test_that("changing a saved tensor is an error, by any alias", {
  changes <- list(function(y) y$add_(1), function(y) y[1] <- 0, function(y) y$detach()$zero_(), function(y) {
    with(torch$no_grad(), y$t()$mul_(2))
  })
  for (change in changes) {
    y <- exp(leaf(c(1, 2)))
    total <- sum(y)
    change(y)
    expect_refused(total$backward(), "autograd", "ExpBackward0 needs .* modified in place")
  }
})

test_that("a leaf can be changed only while nothing is recorded", {
  x <- leaf(c(1, 2))
  expect_refused(x$add_(1), "autograd", "a leaf that requires a gradient")
  expect_refused(x[1] <- 0, "autograd", "a view of a leaf")
  with(torch$no_grad(), x[1] <- 5)
  x$data$mul_(2)
  x$data[2] <- 7
  expect_same(x$detach(), c(10, 7))
  expect_true(x$is_leaf && x$requires_grad)
  hidden <- with(torch$no_grad(), (with(torch$enable_grad(), x * 2))[1])
  expect_refused(hidden$mul_(2), "autograd", "made under no_grad")
})

test_that("no_grad ends with its code, even on an error", {
  x <- leaf(1)
  expect_false(with(torch$no_grad(), x * 2)$requires_grad)
  expect_error(with(torch$no_grad(), stop("inside")), "inside")
  expect_false(with(torch$set_grad_enabled(FALSE), torch$is_grad_enabled()))
  expect_true((x * 2)$requires_grad)
})

test_that("a graph is used once, unless it is retained", {
  x <- leaf(3)
  y <- x * x
  y$backward(retain_graph = TRUE)
  y$backward()
  expect_same(x$grad, 12)
  expect_refused(y$backward(), "autograd", "retain_graph = TRUE")
})

test_that("backward() says what it lacks", {
  x <- leaf(c(1, 2))
  expect_refused((x * 2)$backward(), "shape", "needs a gradient of that shape")
  expect_refused((x * 2)$backward(c(1, 2, 3)), "shape", "gradient has shape \\[3\\]")
  expect_refused(torch$ones(1)$backward(), "autograd", "does not require a gradient")
  expect_refused(torch$tensor(1L, requires_grad = TRUE), "dtype", "int64")
  (x * 2)$backward(c(0.1, 1))
  expect_same(x$grad, c(0.2, 2))
})

test_that("grad, data and requires_grad can be set", {
  x <- leaf(c(1, 2))
  sum(x^2)$backward()
  x$grad[1] <- 0
  expect_same(x$grad, c(0, 4))
  x$data <- x$data - x$grad
  x$grad <- NULL
  sum(x^2)$backward()
  expect_same(x$grad, c(2, -4))
  expect_refused(x$grad <- torch$ones(3)$double(), "shape", "gradient of shape \\[3\\]")
  x$requires_grad <- FALSE
  expect_false((x * 2)$requires_grad)
})

test_that("a chain of 200,000 ops runs backward and is freed", {
  x <- leaf(1)
  for (run_backward in c(TRUE, FALSE)) {
    y <- x
    for (i in seq_len(200000)) {
      y <- y * 1
    }
    if (run_backward) {
      y$backward()
    }
    rm(y)
    gc()
  }
  expect_same(x$grad, 1)
})

test_that("existing views follow requires_grad_(), and detach_() cuts a history", {
  base <- torch$zeros(3)
  view <- base[2:3]
  base$requires_grad_()
  sum(view)$backward()
  expect_same(base$grad, c(0, 1, 1))
  expect_false((base * 2)$detach_()$requires_grad)
})

test_that("a norm of negative order has a zero gradient where an element is zero", {
  x <- leaf(rbind(c(0, 2), c(2, 2)))
  norms <- x$norm(-1, dim = 1)
  norms$sum()$backward()
  expect_same(norms$detach(), c(0, 1))
  expect_same(x$grad + 0, rbind(c(0, 0), c(0.25, 0.25)))
})
