nn <- torch$nn

# Three levels, of which the middle one has no `initialize`. Their functions hold nothing of this file.
# nolint start: object_usage_linter.
make_classes <- function() {
  base <- torch$nn$Module(
    "Base",
    initialize = function(width) self$weight <- torch$nn$Parameter(torch$arange(1, width + 1)),
    forward = function(x) x * self$weight + self$offset(),
    offset = function() 1,
    extra_repr = function() "base"
  )
  middle <- torch$nn$Module("Middle", inherit = base, forward = function(x) 2 * super$forward(x))
  top <- torch$nn$Module(
    "Top",
    inherit = middle,
    initialize = function(width, shift) {
      super$initialize(width)
      self$shift <- shift
    },
    forward = function(x) super$forward(x) - self$shift,
    offset = function() super$offset() + 9,
    extra_repr = function() paste0(super$extra_repr(), ", shift=", self$shift)
  )
  scaled <- torch$nn$Module(
    "Scaled",
    inherit = torch$nn$Linear,
    initialize = function(factor, ...) {
      super$initialize(...)
      self$factor <- factor
    },
    forward = function(x) super$forward(x) * self$factor
  )
  list(base = base, middle = middle, top = top, scaled = scaled)
}
# nolint end
environment(make_classes) <- globalenv()
classes <- make_classes()

test_that("`super` is the parent of the class that a function is in, and `self` has the newest functions", {
  expect_same(classes$base(2)(torch$ones(2)), c(2, 3))
  expect_same(classes$middle(2)(torch$ones(2)), c(4, 6))
  top <- classes$top(2, 5)
  expect_same(top(torch$ones(2)), 2 * (c(1, 2) + 10) - 5)
  expect_identical(format(top), "Top(base, shift=5)")
  expect_named(top$state_dict(), "weight")
  expect_true(all(c("offset", "shift", "parameters") %in% .DollarNames(top, "")))

  calls <- 0
  top$register_forward_hook(function(...) calls <<- calls + 1)
  sum(top(torch$ones(2)))$backward()
  expect_identical(calls, 1)
  expect_same(top$weight$grad, c(2, 2))
})

test_that("`super` is the copy's own after make_copy() and saveRDS()", {
  top <- classes$top(2, 5)
  for (copy in list(make_copy(top), unserialize(serialize(top, NULL)), make_copy(make_copy(top)))) {
    copy$weight$detach()$zero_()
    expect_same(copy(torch$ones(2)), c(15, 15))
  }
  expect_same(top(torch$ones(2)), c(17, 19))
})

test_that("saved modules that inherit go on working, and saved classes can be inherited from", {
  saved <- readRDS("fixtures/module-format-2.rds")
  expect_same(saved$top(torch$ones(2)), c(17, 19))
  expect_same(make_copy(saved$scaled)(torch$ones(2)), array(3 * (0.5 + 0.5 + 0.25)))
  expect_same(saved$class(2, 0)(torch$ones(2)), c(22, 24))

  old <- readRDS("fixtures/training-format-1.rds")$class
  expect_identical(format(nn$Module("New", inherit = old)(3)), sub("^\\w+", "New", format(old(3))))
})

test_that("a class can come from a built-in layer", {
  withr::defer(torch$manual_seed(NULL))
  torch$manual_seed(1)
  plain <- nn$Linear(3, 2, bias = FALSE)
  torch$manual_seed(1)
  scaled <- classes$scaled(4, 3, 2, bias = FALSE)
  x <- torch$randn(5, 3)
  expect_same(scaled(x), plain(x) * 4)
  expect_identical(format(scaled), "Scaled(in_features=3, out_features=2, bias=False)")

  ones <- nn$Module("Ones", inherit = nn$Linear, reset_parameters = function() {
    super$reset_parameters()
    self$weight$detach()$fill_(1)
  })
  expect_same(ones(2, 1, bias = FALSE)(torch$ones(2)), array(2))
  expect_refused(ones(2), "argument", "Ones\\(\\) needs the argument `out_features`")

  residual <- nn$Module("Residual", inherit = nn$Sequential, forward = function(x) x + super$forward(x))
  block <- residual(nn$ReLU())$append(nn$Identity())
  expect_same(block(torch$tensor(c(-1, 2))), c(-1, 4))
  expect_identical(format(block[1]), format(nn$Sequential(nn$ReLU())))
})

test_that("a function whose name only starts as `forward` or `initialize` does replaces neither", {
  class <- nn$Module("Long", inherit = nn$ReLU, forward_twice = function(x) stop(), initialize_all = function() stop())
  expect_same(class()(torch$tensor(-1)), 0)
})

test_that("policies and dtypes reach every level", {
  scaled <- classes$scaled(2, 3, 2, dtype = "mixed_bfloat16")
  expect_identical(scaled$weight$dtype, torch$float32)
  expect_identical(scaled(torch$ones(3))$dtype, torch$bfloat16)
  expect_identical(classes$top(2, 5, dtype = "mixed_float16")(torch$ones(2))$dtype, torch$float16)

  tenth <- nn$Module("Tenth", initialize = function(dtype = NULL) self$x <- torch$tensor(0.1, dtype))
  child <- nn$Module("Child", inherit = tenth, initialize = function(...) super$initialize(...))
  expect_identical(child(dtype = torch$float64)$x$item(), 0.1)
  stack <- nn$Module("Stack", inherit = nn$Sequential)
  expect_identical(stack(nn$Linear(1, 1), dtype = torch$float128)[[1]]$weight$dtype, torch$float128)
})

test_that("a trace goes through a class that inherits", {
  shifted <- nn$Module("Shifted", inherit = nn$LayerNorm, forward = function(x) super$forward(x) + 1)
  dropping <- nn$Module("Dropping", inherit = nn$Dropout)
  model <- nn$Sequential(classes$scaled(3, 2, 2), shifted(2), classes$top(2, 5), dropping(1))
  traced <- torch$fx$symbolic_trace(model, torch$randn(4, 2))
  expect_false("call_module" %in% as.data.frame(traced)$op)
  x <- torch$randn(7, 2)
  expect_same(traced(x)$abs(), matrix(0, 7, 2))
  expect_same(traced$eval()(x), model$eval()(x))
})

test_that("fit() reads the options of a loss that inherits", {
  loss <- nn$Module("Mine", inherit = nn$CrossEntropyLoss)
  loader <- torch$utils$data$DataLoader(torch$utils$data$TensorDataset(torch$randn(6, 2), c(0L, 1L, 1L, 1L, 0L, 0L)), 4)
  model <- nn$Linear(2, 2)
  history <- function(class) fit(make_copy(model), loader, class(ignore_index = 1), verbose = FALSE)$loss
  expect_identical(history(loss), history(nn$CrossEntropyLoss))
})

test_that("what cannot be inherited is refused", {
  for (parent in list(nn$Linear(1, 1), "Linear", sum, torch$optim$SGD, list())) {
    expect_refused(nn$Module("Child", inherit = parent), "argument", "`inherit` must be a class")
  }
  child <- nn$Module(
    "Child",
    inherit = nn$Module("Empty"),
    forward = function(x) super$forward(x),
    other = function() super$other()
  )
  expect_refused(child()(1), "unsupported", "The parent of Child has no `forward`")
  expect_refused(child()$other(), "name", "There is no `super\\$other`")
  expect_refused(child(1), "argument", "more arguments")
})

test_that("a built-in layer takes the inputs that its `forward` names", {
  x <- torch$ones(2)
  expect_same(nn$BCELoss()(target = x, input = x), torch$tensor(0))
  traced <- torch$fx$symbolic_trace(nn$L1Loss(), list(x, x))
  expect_same(traced(x, target = 4 * x), torch$tensor(3))
  expect_refused(nn$BCELoss()(x), "argument", "A BCELoss takes 2 inputs, and got 1")
  expect_refused(nn$MSELoss()(x, x, x, x), "argument", "takes 2 to 3 inputs, and got 4")
  expect_refused(nn$ReLU()(values = x), "unsupported", "`values`")
  expect_refused(nn$MSELoss()(x, weight = x), "argument", "`target` is missing")
  expect_refused(nn$ReLU()(x, x), "argument", "A ReLU takes one input, and got 2")
})
