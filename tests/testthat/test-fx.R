nn <- torch$nn
nnf <- nn$functional
trace <- torch$fx$symbolic_trace
module_of <- function(forward, ...) {
  members <- list(...)
  nn$Module(
    "Net",
    initialize = function() {
      for (name in names(members)) {
        self[[name]] <- members[[name]]
      }
    },
    forward = forward
  )()
}

new_block <- nn$Module(
  "Block",
  initialize = function() {
    self$conv <- nn$Conv2d(2, 2, 3, padding = 1)
    self$norm <- nn$BatchNorm2d(2)
    self$gain <- nn$Parameter(torch$rand(2, 1, 1))
  },
  forward = function(x) x + self$norm(self$conv(self$conv(x)$relu_())) * self$gain / 3
)

new_net <- function() {
  offset <- torch$rand(3)
  module_of(blocks = nn$Sequential(new_block(), new_block()), head = nn$Linear(32, 3), function(x) {
    y <- nnf$dropout(self$blocks(x)$view(x$size(0), -1), 0.25, self$training)
    out <- torch$zeros(c(2 * x$size(0), 3))
    out[1:x$size(0), ] <- self$head(y) + offset
    list(scores = out, best = y[, 2:9:3]$max(1)$values - with(torch$no_grad(), y$mT$sum(0)) * 0.1)
  })
}

test_that("a trace replays values and gradients bit for bit, at any batch size and in either mode", {
  withr::defer(torch$manual_seed(NULL))
  net <- new_net()
  before <- make_copy(net$state_dict())
  traced <- trace(net, torch$randn(1, 2, 4, 4))
  expect_true(all(mapply(torch$equal, net$state_dict(), before)))
  expect_identical(traced$parameters(), net$parameters())
  from_code <- eval(str2lang(traced$code), list(self = traced))
  for (mode in c(TRUE, FALSE)) {
    x <- torch$randn(5, 2, 4, 4)
    results <- lapply(list(net$train(mode), traced$train(mode), from_code), function(f) {
      torch$manual_seed(1)
      outputs <- f(x)
      c(outputs, torch$autograd$grad(sum(outputs$scores^2) + sum(outputs$best), net$parameters()))
    })
    expect_true(all(mapply(torch$equal, results[[1]], results[[2]]), mapply(torch$equal, results[[1]], results[[3]])))
  }
  expect_same(unserialize(serialize(traced, NULL))(x)$best, net(x)$best)
})

test_that("nodes have PyTorch's fields, and the graph prints and plots", {
  # Whole weights are exact, so they can meet a quad.
  fc <- nn$Linear(3, 2)
  lapply(fc$parameters(), nn$init$ones_)
  traced <- trace(
    module_of(function(x, y) (self$fc(x) + y)$view(x$size(0), 1, 2), fc = fc),
    list(torch$ones(4, 3), quad(1))
  )
  expect_identical(
    as.data.frame(traced),
    data.frame(
      name = c("x", "y", "fc", "add", "view", "output"),
      op = c("placeholder", "placeholder", "call_module", "call_function", "call_method", "output"),
      target = c("x", "y", "fc", "torch$add", "view", "output"),
      args = c("", "", "x", "fc, y", "add, batch_size, 1, 2", "view"),
      shape = c("[4, 3]", "[]", "[4, 2]", "[4, 2]", "[4, 1, 2]", "[4, 1, 2]"),
      dtype = c("float32", "float128", "float32", rep("float128", 3))
    )
  )
  add <- traced$graph$nodes$add
  expect_identical(
    list(add$args[[1]]$name, names(add$users), unclass(add$shape), add$dtype),
    list("fc", "view", c(4L, 2L), torch$float128)
  )
  expect_output(print(traced), "fc\\): Linear.*add <- fc \\+ y")
  expect_output(print(traced$graph), "call_module")
  withr::local_pdf(NULL)
  expect_identical(plot(traced), traced)
})

test_that("nodes can be inserted, replaced and erased, and a swap leaves the original alone", {
  model <- nn$Sequential(inner = nn$Sequential(fc = nn$Linear(2, 3)), squash = nn$Tanh())
  traced <- trace(model, torch$ones(1, 2))
  graph <- traced$graph
  x <- torch$randn(4, 2)
  fc <- graph$nodes$inner_fc
  doubled <- with(graph$inserting_after(fc), graph$call_function(torch$mul, list(fc, 2)))
  fc$replace_all_uses_with(doubled)
  expect_same(traced(x), tanh(model$inner(x) * 2))
  expect_refused(graph$erase_node(doubled), "argument", "used by squash")
  graph$nodes$output$args <- list(graph$call_function(function(y) y - 1, doubled))
  graph$eliminate_dead_code()
  expect_named(graph$nodes, c("input", "inner_fc", "mul", "custom", "output"))
  expect_same(traced$node_values(x, nodes = "mul")$mul - 1, traced(x))

  copy <- make_copy(traced)
  traced$set_submodule("inner.fc", nn$Linear(2, 5))
  expect_identical(list(unclass(doubled$shape), model$inner$fc$out_features, ncol(copy(x))), list(c(1L, 5L), 3L, 3L))
  fc$args <- list(doubled)
  expect_refused(traced(x), "trace", "`inner_fc` uses `mul`, which does not come before it")
  expect_identical(copy$double()$graph$nodes$mul$dtype, torch$float64)
})

test_that("reading a value is an error that names the place, however it is read", {
  x <- torch$ones(2, 2)
  nested <- nn$Sequential(gate = module_of(function(x) if (x$sum() > 0) x else -x))
  expect_refused(trace(nested, x), "trace", "forward\\(\\) of Net `gate`, `x\\$sum\\(\\) > 0`")
  expect_refused(trace(module_of(function(x) x * x$max()$item()), x), "trace", "`x\\$max\\(\\)\\$item\\(\\)`")
  readers <- list(
    function(x) if (isTRUE(all(x > 0))) x,
    function(x) x + sum(as.numeric(x)),
    function(x) if (torch$rand(1) < 2 && TRUE) x,
    function(x) if (torch$equal(x, x)) x,
    function(x) x[x > 0]$view(length(x[x > 0]), 1),
    function(x) {
      copy <- torch$zeros(2)
      copy[1]$copy_(x$sum())
      x * copy[1]$item()
    }
  )
  for (forward in readers) {
    expect_refused(trace(module_of(forward), x), "trace", "freeze")
  }
  expect_same(trace(module_of(function(x) x * torch$tensor(2)$item()), x)(x), x * 2)
  expect_true(if (x$sum() > 0) TRUE)
})

test_that("what a graph cannot follow of sizes and modes is refused, never frozen", {
  x <- torch$ones(2, 3)
  expect_refused(
    trace(module_of(function(x) torch$stack(lapply(seq_len(nrow(x)), function(i) x[i]))), x),
    "trace",
    "batch size"
  )
  scaled <- trace(module_of(function(x) x / sqrt(ncol(x))), x)
  expect_same(scaled(torch$ones(7, 3)), torch$ones(7, 3) / sqrt(3))
  expect_refused(scaled(torch$ones(2, 4)), "shape", "\\[batch, 3\\], not \\[2, 4\\]")
  moody <- trace(module_of(function(x) if (self$training) x + 1 else x * 3), x)
  expect_refused(moody$eval()(x), "trace", "another path in this mode")
})

test_that("a graph follows lengths, heights and widths, and what is computed from them", {
  follows <- function(forward, example, other, ...) {
    net <- module_of(forward, ...)
    traced <- trace(net, lapply(example, torch$randn))
    inputs <- lapply(other, torch$randn)
    expect_same(do.call(traced, inputs), do.call(net, inputs))
    expect_same(do.call(eval(str2lang(traced$code), list(self = traced)), inputs), do.call(net, inputs))
    expect_same(do.call(trace(traced, lapply(example, torch$randn)), inputs), do.call(net, inputs))
  }
  # The example is as long as the table, so only shorter ones can be tried.
  positioned <- function(x) (x + self$table[0:ncol(x), , style = "python"])$view(nrow(x) * ncol(x), 2, 2)
  follows(positioned, list(c(2, 9, 4)), list(c(3, 5, 4)), table = torch$randn(9, 4))
  follows(
    function(x, mask) (x * mask)$view(-1, ncol(x))[, seq_len(ncol(x) %/% 2)],
    list(2:3 * 2, 2:3 * 2),
    list(c(3, 21), c(3, 21))
  )
  follows(function(x) x$view(nrow(x), 3, x$size(2) * x$size(3)), list(c(2, 3, 4, 4)), list(c(1, 3, 7, 2)))
  padded <- function(x) {
    skip <- nnf$max_pool2d(x, 2)
    up <- nnf$interpolate(nnf$max_pool2d(skip, 2), scale_factor = 2)
    up <- nnf$pad(up, c(0, skip$size(3) - up$size(3), 0, skip$size(2) - up$size(2)))
    nnf$interpolate(up + skip, size = dim(x)[3:4])
  }
  follows(padded, list(c(2, 1, 16, 16)), list(c(3, 1, 22, 13)))
})

test_that("policies, autocasting and custom gradients are traced", {
  flip <- torch$autograd$Function(function(ctx, x) x * 1, function(ctx, grad) -grad, "flip")
  inner <- nn$Module("Inner", initialize = function() self$add_weight("w", c(2, 2)), forward = function(x) {
    x %**% self$w
  })
  net <- module_of(inner = inner(dtype = "mixed_float16"), function(x) {
    with(torch$autocast(), flip$apply(self$inner(x)) %**% x)
  })
  x <- torch$randn(2, 2)
  traced <- trace(net, x)
  gradient <- function(f) torch$autograd$grad(sum(f(x)), net$inner$w)[[1]]
  expect_same(traced(x), net(x))
  expect_same(gradient(traced), gradient(net))
})

test_that("pieces, other inputs' sizes, single batches, state and R's draws are never frozen in silence", {
  x <- torch$ones(3, 4)
  expect_refused(trace(module_of(function(x) torch$stack(lapply(x$unbind(0), tanh))), x), "trace", "batch size")
  expect_refused(trace(module_of(function(x) Reduce(`+`, x$unbind(1))), x)(torch$ones(3, 7)), "shape", "\\[batch, 4\\]")
  expect_refused(trace(module_of(function(x, y) y / y$size(0)), list(x, x))(x, torch$ones(7, 4)), "shape", "`y` must")
  expect_same(trace(module_of(function(x) x / x$t()$size(0)), x)(torch$ones(3, 7)), torch$ones(3, 7) / 7)
  expect_refused(trace(module_of(function(x) if (ncol(x) > 1) -x else x), x)(x[, 1:1]), "shape", "batch, 4")
  expect_refused(trace(module_of(function(x) if (nrow(x) > 1) -x else x), x)(x[1:1]), "trace", "batch of one")
  expect_refused(trace(module_of(function(x) self$h <- self$h + x, h = x), x), "trace", "sets `self\\$h`")
  expect_refused(trace(module_of(function(x) x * stats::runif(1)), x), "trace", "R's random generator")
  expect_refused(trace(module_of(function(x) x * tryCatch(sum(x)$item(), error = function(e) 1)), x), "trace", "freeze")
  resting <- nn$Sequential(module_of(function(x) nnf$dropout(x, 0.5, self$training))$eval())
  expect_same(trace(resting, x)(x), x)
})

test_that("the code runs as text, with classed outputs, large constants and R's generics", {
  table <- matrix(1:20 / 7, 4)
  net <- module_of(function(x) structure(list(y = cbind((-2)^x %**% table, x)[seq_len(nrow(x)), ]), class = "out"))
  traced <- trace(net, torch$ones(3, 4))
  x <- torch$full(c(2, 4), 2)
  found <- eval(str2lang(traced$code), list(self = traced))(x)
  expect_s3_class(found, "out")
  expect_same(found$y, net(x)$y)
})

test_that("a traced model, saved in format 1, runs on another batch size", {
  traced <- readRDS("fixtures/graph-format-1.rds")
  flat <- matrix(sin(1:20), 5)
  expected <- 2 * tanh(flat %*% t(traced$layer$weight$numpy()) + rep(traced$layer$bias$numpy(), each = 5)) + flat
  expect_equal(traced(torch$tensor(flat, torch$float64)$reshape(5, 2, 2))$numpy(), expected, tolerance = 1e-14)
})

test_that("a graph of either format can be edited, and then saved", {
  x <- torch$tensor(matrix(sin(1:20), 5), torch$float64)$reshape(5, 2, 2)
  expected <- readRDS("fixtures/graph-format-1.rds")(x)
  # The second is the first with its output negated.
  for (format in 1:2) {
    traced <- readRDS(paste0("fixtures/graph-format-", format, ".rds"))
    output <- traced$graph$nodes$output
    output$args <- list(traced$graph$call_function(torch$neg, output$args))
    expect_same(unserialize(serialize(traced, NULL))(x)$detach(), expected$detach() * (-1)^format)
    expect_identical(output$args[[1]]$name, c("neg", "neg_1")[format])
  }
})

test_that("users and shapes follow edits, and changes to the parameters", {
  traced <- trace(module_of(function(x) self$fc(x) * x$sum() + x$sum(), fc = nn$Linear(2, 3)), torch$ones(1, 2))
  nodes <- traced$graph$nodes
  expect_named(nodes$x$users, c("fc", "sum", "sum_1"))
  nodes$sum$replace_all_uses_with(nodes$sum_1)
  traced$graph$erase_node(nodes$sum)
  expect_identical(list(names(nodes$x$users), names(nodes$sum_1$users)), list(c("fc", "sum_1"), c("add", "mul")))
  expect_refused(nodes$sum$op, "name", "erased")
  with(traced$graph$inserting_before(nodes$x), nodes$mul$args[[2]] <- traced$graph$call_method("sum", nodes$x))
  expect_named(traced$graph$nodes, c("x", "sum_2", "fc", "mul", "sum_1", "add", "output"))
  expect_identical(unclass(nodes$add$shape), c(1L, 3L))
  for (parameter in traced$parameters()) {
    parameter$data <- parameter$detach()$narrow(0, 0, 2)
  }
  expect_identical(unclass(nodes$add$shape), c(1L, 2L))

  traced <- trace(module_of(function(x) x * self$w, w = nn$Parameter(torch$ones(2), FALSE)), torch$ones(1, 1))
  expect_identical(unclass(traced$graph$nodes$mul$shape), c(1L, 2L))
  traced$w$unsqueeze_(1)
  expect_identical(unclass(traced$graph$nodes$mul$shape), c(2L, 1L))
})
