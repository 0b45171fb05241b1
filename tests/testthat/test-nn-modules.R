nn <- torch$nn

new_net <- nn$Module(
  "Net",
  initialize = function(width = 3) {
    self$fc <- nn$Linear(2, width)
    self$scale <- nn$Parameter(torch$ones(width))
    self$register_buffer("calls", torch$zeros(1))
    self$register_buffer("scratch", torch$zeros(1), persistent = FALSE)
    self$width <- width
  },
  forward = function(x, shift = 0) self$scaled(self$fc(x)) + shift,
  scaled = function(x) x * self$scale,
  extra_repr = function() paste0("width=", self$width)
)

test_that("a user's module registers what is assigned, and prints as in PyTorch", {
  net <- new_net(2)
  expect_identical(names(net$named_parameters()), c("scale", "fc.weight", "fc.bias"))
  expect_identical(names(net$state_dict()), c("scale", "calls", "fc.weight", "fc.bias"))
  expect_identical(names(net$named_buffers()), c("calls", "scratch"))
  expect_identical(names(net$named_modules()), c("", "fc"))
  expect_identical(net$children(), list(net$fc))
  expect_output(
    print(net),
    "Net(\n  width=2\n  (fc): Linear(in_features=2, out_features=2, bias=True)\n)",
    fixed = TRUE
  )
  expect_output(print(net$scale), "Parameter containing:\ntensor([1., 1.], requires_grad=True)", fixed = TRUE)
  with(torch$no_grad(), net$fc$weight[] <- diag(2))
  net$fc$bias$data <- torch$zeros(2)
  expect_same(net(c(1, 2), shift = 1)$detach(), c(2, 3))
  sum(net(c(1, 2)))$backward()
  expect_same(net$scale$grad, c(1, 2))
  net$zero_grad()
  expect_null(net$scale$grad)
  expect_false(net$eval()$fc$training)
  expect_true(net$train()$fc$training)
})

test_that("mistakes with modules are refused by name", {
  net <- new_net()
  expect_refused(net$wdith, "name", "Did you mean `Net\\$width`")
  expect_refused(net$scale <- net$scale * 2, "argument", "Parameter")
  expect_refused(net$fc <- 1, "argument", "a module")
  expect_refused(net$train <- 1, "name", "of its own")
  expect_refused(net$fc$outer <- net, "argument", "inside itself")
  expect_refused(nn$Sequential(net, tanh), "argument", "`item 2` must be a module")
  expect_warning(net$others <- list(nn$ReLU()), "ModuleList", class = "quadtorch_warning_unregistered")
  before <- make_copy(net$state_dict())
  expect_refused(
    net$load_state_dict(replace(new_net()$state_dict(), "fc.bias", list(1:2))),
    "shape",
    "`fc.bias` has shape \\[2\\]"
  )
  expect_same(net$fc$weight, before$fc.weight)
  expect_warning(net$load_state_dict(new_net()$quad()$state_dict()), class = "quadtorch_warning_narrowing")
})

test_that("containers count from 1, and shared layers are listed once", {
  shared <- nn$Linear(2, 2)
  model <- nn$Sequential(shared, squash = nn$Tanh(), shared)
  expect_identical(list(model[[1]], model[[-1]], model$squash, length(model)), list(shared, shared, model[[2]], 3L))
  expect_length(model$parameters(), 2)
  expect_identical(names(model$state_dict()), c("0.weight", "0.bias", "2.weight", "2.bias"))
  model[[2]] <- nn$Identity()
  expect_same(model[1:2](torch$ones(2)), shared(torch$ones(2)))
  expect_refused(model[[0]], "index", "count from 1")
  copy <- make_copy(model)
  copy[[1]]$bias$detach()$fill_(9)
  expect_same(copy[[3]]$bias, c(9, 9))
  expect_lt(max(shared$bias)$item(), 1)
  expect_length(nn$ModuleList()$append(shared)$extend(model), 4)
})

test_that("a copy of a user's module runs on its own members", {
  net <- new_net()
  copy <- make_copy(net)
  copy$scale$detach()$zero_()
  expect_same(copy(c(1, 1))$detach()$abs(), c(0, 0, 0))
  expect_true(all(net(c(1, 1)) != 0)$item() == 1)
})

test_that("hooks see and replace inputs and outputs until they are removed", {
  layer <- nn$Identity()
  seen <- NULL
  handles <- list(
    layer$register_forward_pre_hook(function(module, inputs) inputs[[1]] + 1),
    layer$register_forward_hook(function(module, inputs, output) seen <<- output * 100),
    layer$register_forward_hook(function(module, inputs, output) output * inputs[[1]])
  )
  expect_same(layer(torch$tensor(2)), 9)
  expect_same(seen, 300)
  expect_same(layer$forward(torch$tensor(2)), 2)
  for (handle in handles) {
    handle$remove()
  }
  expect_same(layer(torch$tensor(2)), 2)
})

test_that("to() converts in place, for an optimizer too, and keeps statistics in float32", {
  model <- nn$Sequential(nn$Linear(2, 2), nn$BatchNorm1d(2))
  optimizer <- torch$optim$Adam(model$parameters())
  for (dtype in list(torch$float32, torch$float16, torch$float128)) {
    before <- model$to(dtype)[[1]]$weight$detach()$clone()
    sum(model(torch$randn(4, 2, dtype = dtype))^3)$backward()
    optimizer$step()
    expect_false(torch$equal(model[[1]]$weight, before))
    expect_identical(model[[2]]$running_var$dtype, at_least_float32(dtype))
    expect_identical(optimizer$state[[1]]$exp_avg$dtype, at_least_float32(dtype))
  }
})

test_that("a model and its optimizer, saved in format 1, go on training", {
  saved <- readRDS("fixtures/training-format-1.rds")
  fit(saved$model, saved$loader, saved$loss, saved$optimizer, scheduler = saved$scheduler)
  # A bias before a batch norm has no gradient, so Adam moves it, and the mean after it, by rounding errors alone.
  settled <- setdiff(names(saved$after_an_epoch), c("body.0.bias", "body.1.running_mean"))
  expect_equal(lapply(saved$model$state_dict(), as.numeric)[settled], saved$after_an_epoch[settled], tolerance = 1e-2)
  expect_gt(max(abs(as.numeric(saved$model$head$weight) - saved$before)), 0.05)
  expect_identical(format(saved$class(3)), format(saved$model))
  expect_same(saved$transform(torch$full(c(1, 1), 255, dtype = torch$uint8)), array(1, c(1, 1, 1)))
})

test_that("saving in the middle of training changes nothing, in a new process too", {
  model <- nn$Sequential(nn$Linear(2, 3), nn$BatchNorm1d(3), nn$Linear(3, 1))
  loader <- torch$utils$data$DataLoader(torch$utils$data$TensorDataset(torch$randn(8, 2), torch$randn(8, 1)), 4)
  state <- list(model, loader, nn$MSELoss(), torch$optim$AdamW(model$parameters(), 0.1))
  go_on <- function(state) {
    do.call(quadtorch::fit, state)
    state[[1]]$state_dict()
  }
  go_on(state)
  there <- in_new_process(go_on, state)
  expect_true(all(mapply(torch$equal, there, go_on(state))))
})

local_policy <- function(policy, env = parent.frame()) {
  before <- set_global_policy(policy)
  withr::defer(set_global_policy(before), env)
}

test_that("a policy names two dtypes, and goes to layers made afterwards", {
  policy <- dtype_policy("mixed_bfloat16")
  expect_identical(
    list(policy$name, policy$compute_dtype, policy$variable_dtype),
    list("mixed_bfloat16", torch$bfloat16, torch$float32)
  )
  expect_identical(dtype_policy(torch$quad)$variable_dtype, torch$float128)
  expect_refused(dtype_policy("int8"), "argument", "mixed_float16")
  plain <- nn$Linear(2, 2)
  local_policy(policy)
  expect_null(plain$dtype_policy)
  expect_identical(list(global_policy(), nn$ReLU()$dtype_policy), list(policy, policy))
  model <- nn$Sequential(nn$Linear(2, 2), nn$BatchNorm1d(2), nn$Linear(2, 1, dtype = "float64"))
  x <- torch$randn(4, 2)
  expect_identical(lapply(list(model[1:2](x), model(x)), function(y) y$dtype), list(torch$bfloat16, torch$float64))
  sum(model(x))$backward()
  expect_identical(list(model[[1]]$weight$dtype, model[[1]]$weight$grad$dtype), list(torch$float32, torch$float32))
  expect_identical(nn$Embedding(3, 2)(0:1)$dtype, torch$bfloat16)
  expect_identical(model$to(torch$float128)[[1]]$dtype_policy$name, "float128")
})

test_that("containers and losses never narrow their inputs", {
  local_policy("mixed_float16")
  fine <- torch$tensor(1 + 2^-20)
  wrapper <- nn$Module(
    "Wrapper",
    initialize = function() self$inner <- nn$Identity(dtype = "float32"),
    forward = function(x) self$inner(x)
  )
  expect_same(nn$Sequential(wrapper())(fine), fine)
  expect_same(nn$L1Loss()(fine, torch$tensor(1)), torch$tensor(2^-20))
})

test_that("a user's layer reads its parameters in the compute dtype, unless it opts out", {
  new_layer <- nn$Module(
    "Layer",
    initialize = function() {
      self$plain <- nn$Parameter(torch$ones(1)$double())
      self$add_weight("cast", c(2, 2), torch$nn$init$normal_)
      self$add_weight("kept", 2, "ones", autocast = FALSE)
    },
    forward = function(x, labels) {
      vapply(list(x, labels, self$plain, self$cast, self$kept), function(x) unclass(x$dtype), "")
    }
  )
  layer <- new_layer(dtype = "mixed_float16")
  expect_identical(layer(quad(1), torch$tensor(1L)), c("float16", "int64", "float16", "float16", "float32"))
  expect_identical(list(layer$plain$dtype, layer$cast$dtype), list(torch$float32, torch$float32))
  expect_error(layer())
  expect_identical(layer$cast$dtype, torch$float32)
  expect_null(global_policy())
})

test_that("autocast narrows products, widens linear algebra, and spares wide dtypes", {
  layer <- nn$Linear(2, 2)
  dtypes <- with(torch$autocast("cpu"), {
    y <- layer(torch$eye(2))
    sum(y)$backward()
    inner <- with(torch$autocast("cpu", enabled = FALSE), layer(torch$eye(2)))
    lapply(list(y, inner, torch$linalg$inv(y), quad(diag(2)) %**% y$sign(), layer$weight$grad), function(x) {
      unclass(x$dtype)
    })
  })
  expect_identical(unlist(dtypes), c("bfloat16", "float32", "float32", "float128", "float32"))
  expect_false(torch$is_autocast_enabled())
})

test_that("under autocast every op has PyTorch's dtype, but for those that the help says are wider", {
  recorded <- readRDS("fixtures/pytorch-autocast.rds")
  calls <- vapply(recorded, function(case) deparse1(case$call), "")
  found <- suppressWarnings(vapply(recorded, function(case) describe_autocast(case$call), c("", "")))
  expected <- vapply(recorded, `[[`, c("", ""), "dtypes")
  differs <- nzchar(expected) & found != expected
  wider <- grepl("cov\\(|corrcoef|pinv\\(|matrix_power.*-[0-9]|loss.*weight|linalg.*none|lu_unpack|gaussian_nll", calls)
  expect_identical(calls[colSums(differs) > 0 & !wider], character())
  expect_identical(unique(found[differs]), "float32")
})

test_that("autocast for one type of device leaves the other alone", {
  product <- function(device = "cpu") unclass((torch$eye(2, device = device) %**% torch$eye(2, device = device))$dtype)
  expect_identical(with(torch$autocast("cuda"), product()), "float32")
  expect_identical(with(torch$autocast("cpu"), with(torch$autocast("cuda", enabled = FALSE), product())), "bfloat16")
  enabled <- with(torch$autocast("cuda"), lapply(list("cpu", "cuda", NULL), torch$is_autocast_enabled))
  expect_identical(enabled, list(FALSE, TRUE, TRUE))
  use_stand_in()
  expect_identical(with(torch$autocast("cuda"), product("cuda")), "float16")
  expect_identical(with(torch$autocast("cpu"), product("cuda")), "float32")
})

test_that("under a policy a buffer can be an operand, and keeps its digits as it is updated", {
  new_layer <- nn$Module(
    "Layer",
    initialize = function() {
      self$add_weight("w", c(2, 2), "ones")
      self$register_buffer("single", torch$eye(2) * 2)
      self$register_buffer("wide", diag(2) * 4)
      self$register_buffer("count", torch$tensor(1000))
    },
    forward = function(x) {
      self$count$add_(1)
      y <- nn$functional$linear(x %**% self$single + self$single[1], self$w) %**% self$wide
      y$index_add(0, 0, self$single[1:1])$to(y$dtype)
    }
  )
  for (name in c("mixed_bfloat16", "mixed_float16", "float16", "float64")) {
    layer <- new_layer(dtype = name)
    expected <- torch$tensor(rbind(c(26, 24)), dtype_policy(name)$compute_dtype)
    expect_same(layer(torch$ones(1, 2))$detach(), expected)
    expect_same(layer$count, torch$tensor(1001))
    expect_same(torch$fx$symbolic_trace(layer, torch$ones(1, 2))(torch$ones(1, 2))$detach(), expected)
  }
  expect_refused(torch$eye(2) %**% torch$eye(2)$half(), "dtype", "one dtype")
})

test_that("add_weight() has Keras's fans, and its truncated normals", {
  withr::local_seed(1)
  drawn <- function(shape, name, dtype = "float32") {
    as.numeric(nn$Module("Net")(dtype = dtype)$add_weight("w", shape, name))
  }
  # The deviation that is left of a standard normal between -2 and 2.
  left <- sqrt(1 - 4 * stats::dnorm(2) / (2 * stats::pnorm(2) - 1))
  cases <- list(list(c(1000, 10), 1000, 10), list(10000, 10000, 10000), list(c(3, 3, 20, 60), 180, 540))
  for (case in cases) {
    deviations <- sqrt(c(he = 2 / case[[2]], glorot = 2 / (case[[2]] + case[[3]])))
    for (name in names(deviations)) {
      normal <- drawn(case[[1]], paste0(name, "_normal")) / deviations[[name]]
      uniform <- drawn(case[[1]], paste0(name, "_uniform")) / deviations[[name]]
      expect_lt(max(abs(c(sd(normal), sd(uniform)) - 1)), 0.025)
      expect_lt(max(abs(c(max(abs(normal)) * left / 2, max(abs(uniform)) / sqrt(3)) - 1)), 0.005)
    }
  }
  for (dtype in c("bfloat16", "float128")) {
    expect_equal(sd(drawn(c(200, 50), "he_normal", dtype)) / 0.1, 1, tolerance = 0.025)
  }
  expect_lte(abs(drawn(list(), "he_uniform")), sqrt(6))
})

test_that("a container's names and positions follow additions, removals, copies and saves", {
  model <- nn$Sequential(nn$ReLU(), "2" = nn$Tanh(), nn$Sigmoid())
  model$note <- "text"
  model$append(nn$Identity())
  expect_named(as.list(model), c("0", "2", "3", "4"))
  model[["2"]] <- NULL
  for (other in list(make_copy(model), unserialize(serialize(model, NULL)))) {
    other$append(nn$SiLU())
    expect_identical(vapply(2:4, function(i) format(other[[i]]), ""), c("Sigmoid()", "Identity()", "SiLU()"))
  }
  expect_identical(list(length(model), format(model[[-1]])), list(3L, "Identity()"))
  outer <- nn$ModuleList(list(nn$Sequential(model)))
  expect_refused(model$append(outer), "argument", "inside itself")
  expect_refused(outer$append(outer), "argument", "inside itself")
  expect_refused(outer$get_submodule("0.0.note"), "name", "no submodule")
})

test_that("under a policy, R numbers keep their digits, and a change to a cast parameter is not lost in silence", {
  expect_same(nn$ReLU(dtype = "float128")(c(0.1, -1)), quad(c(0.1, 0)))
  new_layer <- nn$Module(
    "Layer",
    initialize = function() self$w <- nn$Parameter(c(0.1, 3)),
    forward = function() with(torch$no_grad(), self$w$clamp_(-1, 1))
  )
  expect_same(new_layer(dtype = "float64")()$detach(), torch$tensor(c(0.1, 1), torch$float64))
  expect_refused(new_layer(dtype = "mixed_float16")(), "unsupported", "`w` is a copy")
})

test_that("base R's functions work on modules, state dicts, datasets and loaders", {
  model <- nn$Sequential(a = nn$Linear(1, 1), b = nn$Tanh(), c = nn$Linear(1, 1))
  expect_true(all.equal(model, make_copy(model)))
  expect_match(all.equal(model[1]$state_dict(), nn$Sequential(a = model$c)$state_dict()), "a.weight", all = FALSE)
  dataset <- torch$utils$data$TensorDataset(1:5)
  expect_identical(sapply(utils::head(dataset, 2), function(item) item[[1]]$item()), 1:2)
  expect_refused(
    for (batch in torch$utils$data$DataLoader(dataset)) {
      batch[[1]]
    },
    "unsupported",
    "batches\\(loader\\)"
  )
})

test_that("what PyTorch refuses is not quietly read as something else", {
  expect_refused(nn$ModuleList(nn$Linear(2, 2)), "argument", "a list of modules")
  expect_length(nn$ModuleList(nn$Sequential(nn$ReLU(), nn$Tanh())), 2)
  expect_refused(nn$Linear(2, 2)$to(torch$float64, torch$float16), "argument", "already gives the dtype")
  expect_refused(nn$Conv1d(1, 1, 3, 2, "same", padding_mode = "reflect"), "argument", "`stride` of 1")
})

test_that("arguments that a method lacks are refused by name", {
  layer <- torch$nn$Linear(1, 1)
  expect_refused(layer$load_state_dict(layer$state_dict(), assign = TRUE), "unsupported", "`assign`")
  expect_refused(torch$optim$SGD(layer$parameters(), 0.1)$state_dict(1), "argument", "more arguments")
  expect_refused(torch$distributions$Normal(0, 1)$sample(size = 2), "unsupported", "`size`")
})
test_that("the dtype of a container reaches the layers in it", {
  wide <- torch$nn$Sequential(torch$nn$Linear(5, 2), dtype = torch$float128)
  expect_identical(wide(torch$ones(5))$dtype, torch$float128)
  expect_identical(wide[[1]]$weight$dtype, torch$float128)
  mixed <- torch$nn$ModuleList(list(torch$nn$Linear(5, 2)), dtype = "mixed_bfloat16")
  expect_identical(mixed[[1]](torch$ones(5))$dtype, torch$bfloat16)
  expect_identical(mixed[[1]]$weight$dtype, torch$float32)
})
