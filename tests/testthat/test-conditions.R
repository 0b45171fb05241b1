test_that("a misspelled name suggests the nearest, and a PyTorch name that we lack says so", {
  x <- torch$ones(2)
  expect_refused(torch$zeors, "name", "Did you mean `torch\\$zeros`")
  expect_refused(torch$linalg$slove, "name", "Did you mean `torch\\$linalg\\$solve`")
  expect_refused(x$reshpae(2), "name", "Did you mean `x\\$reshape`")
  expect_refused(torch$distributions$Nromal, "name", "Did you mean `torch\\$distributions\\$Normal`")
  expect_refused(x$smu, "name", "Did you mean `x\\$sum`")
  expect_refused(torch$distributions$Elephant, "name", "Elephant`[.]$")
  expect_refused(x$qq, "name", "qq`[.]$")
  expect_refused(torch$sparse, "unsupported", "PyTorch has `torch\\$sparse`")
  expect_refused(x$shape <- 1, "name", "cannot be set")
})

test_that("names complete with Tab", {
  expect_true(all(c("zeros", "zeros_like") %in% utils::.DollarNames(torch, "^ze")))
  expect_true("solve" %in% utils::.DollarNames(torch$linalg, ""))
  expect_true(all(c("add", "add_") %in% utils::.DollarNames(torch$ones(1), "^ad")))
})

test_that("no argument is ignored or misread", {
  x <- torch$ones(2, 3)
  expect_refused(torch$add(x, x, out = x), "unsupported", "no argument `out`")
  expect_refused(torch$zeros(2, pin_memory = TRUE), "unsupported", "no argument `pin_memory`")
  expect_refused(sum(x, dim = 0), "unsupported", "x\\$sum\\(\\)")
  expect_refused(format(x, nsmall = 3), "unsupported", "no argument `nsmall`")
  expect_refused(all.equal(x, x, scale = 1), "unsupported", "no argument `scale`")
  expect_refused(torch$no_grad(1), "argument", "more arguments")
  expect_warning(x$add(1, alpha = quad("0.1")), class = "quadtorch_warning_narrowing")
  expect_refused(x$exp(1), "argument", "takes 1 argument, and got 2")
  expect_refused(torch$add(x), "argument", "`other` is missing")
  expect_refused(x$sum(0.5), "argument", "`dim` must be a whole number, not 0.5")
  expect_refused(torch$zeros(NA), "argument", "not NA")
  expect_refused(x$sum(2), "index", "dim 2 is out of range")
  expect_refused(x$sum(0, keepdim = "yes"), "argument", "`keepdim` must be TRUE or FALSE")
  expect_refused(x$to("mps"), "device", "no device \"mps\"")
  expect_refused(x + "1", "argument", "a tensor or numbers")
})

test_that("wrong shapes and dtypes are named", {
  x <- torch$ones(2, 3)
  expect_refused(x$view(4, -1), "shape", "6 elements in the shape \\[4, -1\\]")
  expect_refused(x$t()$view(6), "shape", "reshape\\(\\)")
  expect_refused(torch$cat(list(x, x$t())), "shape", "\\[2, 3\\] and \\[3, 2\\]")
  expect_refused(x$item(), "shape", "6 elements")
  expect_refused(x[1, ]$add_(x), "shape", "does not fit in place")
  expect_refused(x$long()$div_(2), "dtype", "float32.*int64")
  expect_refused(x$long() %/% 0L, "value", "division by zero")
})

test_that("an absurd size is an ordinary error", {
  expect_refused(torch$zeros(1e7, 1e7), "memory", "cannot allocate 400000000 MB")
  expect_refused(torch$zeros(1e15, 1e15), "memory", "too large")
  expect_refused(torch$arange(1e300), "memory", "too large")
  expect_refused(torch$zeros(1e30), "argument", "at most 19 digits")
  expect_refused(torch$zeros(-1), "shape", "negative size")
  expect_refused(torch$zeros(rep(1, 65)), "shape", "at most 64 dimensions")
  expect_refused(as.numeric(torch$zeros(1)$expand(1e15)), "memory", "R cannot allocate")
})

test_that("an error carries the call that the user typed", {
  x <- torch$ones(2, 3)
  for (call in alist(torch$mm(x, x), x$view(5), x + c(1, 2), solve(x), x[9, ], torch$tensor(factor(1)))) {
    expect_identical(conditionCall(tryCatch(eval(call), quadtorch_error = identity)), call)
  }
})

test_that("a value of the wrong type is refused by the name of its argument", {
  layer <- torch$nn$Linear(2, 2)
  expect_refused(torch$nn$Linear(factor("a"), 2), "argument", "`in_features` must be whole")
  expect_refused(torch$nn$ZeroPad2d(c(1, 2)), "argument", "`padding` must be one number or 4, and has 2")
  expect_refused(torch$nn$Embedding(2, 2, sparse = NA), "argument", "`sparse` must be TRUE or FALSE")
  expect_refused(layer$named_parameters(prefix = NULL), "argument", "`prefix` must be a string")
  expect_refused(layer$apply("reset"), "argument", "`fn` must be a function")
  expect_refused(dtype_policy(emptyenv()), "argument", "`name` must be")
  expect_refused(py_len("text"), "argument", "not an object of class character")
})

test_that("a count must be whole, and small enough to loop over", {
  x <- quad(1, requires_grad = TRUE)
  expect_refused(torch$optim$LBFGS(x, max_iter = 1e18), "argument", "`max_iter` must be a whole number")
  expect_refused(torch$optim$LBFGS(x, history_size = 0.5), "argument", "`history_size` must be a whole number")
  expect_refused(diff(x, lag = 0), "argument", "`lag` must be a whole number of at least 1")
})

test_that("an index of any type is shown in its error", {
  dataset <- torch$utils$data$TensorDataset(1:3)
  expect_refused(dataset[[sum]], "index", "no item <function>")
  expect_refused(dataset[c(1, 4)], "index", "3 items, which count from 1, and no items 1, 4")
  expect_refused(torch$nn$Sequential()[[factor("a")]], "index", "<factor>")
})

test_that("a state dict is checked as the constructor's arguments are", {
  optimizer <- torch$optim$SGD(quad(1, requires_grad = TRUE))
  damage <- function(object, ...) object$load_state_dict(replace(object$state_dict(), ...names(), list(...)))
  expect_refused(damage(optimizer, state = list(1)), "argument", "not that of an optimizer")
  expect_refused(damage(optimizer, param_groups = list(1)), "argument", "not that of an optimizer")
  expect_refused(damage(torch$amp$GradScaler(), growth_interval = NA), "argument", "`growth_interval`")
  expect_refused(damage(torch$optim$lr_scheduler$StepLR(optimizer, 1), step_size = 0), "argument", "`step_size`")
})

test_that("subscripts of batches and of named parts are checked", {
  batch <- batches(torch$utils$data$DataLoader(torch$utils$data$TensorDataset(1:2, 3:4), 2))[[1]]
  expect_identical(as.integer(batch[-1][[1]]), 3:4)
  expect_refused(batch[3], "index", "The batch has 2 items")
  expect_refused(batch[[0]] <- 1, "argument", "from 1 to 3")
  expect_refused(batch + 1, "argument", "Pick a part")
  expect_refused(torch$ones(2)$max(0)[list()], "index", "The result has 2 items")
})

test_that("a tolerance, a range or a size that R itself would trip over is refused first", {
  x <- torch$ones(2, 2)
  expect_refused(all.equal(x, x + 1, tolerance = numeric()), "argument", "`tolerance` must be a number")
  expect_refused(torchvision$utils$make_grid(x, normalize = TRUE, value_range = 1), "argument", "`value_range`")
  expect_refused(x[1:c(2, NA)], "index", "is NA")
  expect_refused(plot(x * NaN), "value", "no finite point")
  expect_refused(torch$nn$Linear(2, 2)(), "argument", "takes one input, and got 0")
  expect_refused(torch$utils$data$TensorDataset(torch$zeros(2^40, 0)), "shape", "at most 2147483647 items")
})
