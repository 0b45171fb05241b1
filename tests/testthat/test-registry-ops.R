test_that("each public op has a line of help, and each line an op", {
  entries <- do.call(c, as.list(help_entries))
  helped <- Filter(Negate(is.null), lapply(entries, `[[`, "op"))
  expect_identical(Filter(function(name) is.null(declaration(name)), helped), helped[0])
  covered <- unlist(lapply(entries, function(entry) if (!is.null(entry$op)) with_op_usage(entry)$names))
  expect_setequal(covered, r_name(unlist(lapply(c("function", "method", "property"), ops_with))))
})

test_that("the core takes arguments by name, in any order, and knows their defaults", {
  x <- torch$tensor(c(5, 7))
  expect_same(native("sub", alpha = 2, other = 1, input = x), c(3, 5))
  expect_same(native("sub", other = x, input = 1), c(-4, -6))
  expect_same(native("linalg.matrix_norm", A = torch$eye(4)), 2)
  expect_refused(native("sub", input = x), "argument", "`other` is missing")
  expect_same(native("sub", x, 1), c(4, 6))
  expect_refused(native("sub", input = x, other = x, beta = 1), "unsupported", "no argument `beta`")
  expect_refused(native("take_away", input = x), "unsupported", "no such operation")
})

test_that("another name for an op has its own parameters, and speaks and is traced as the op", {
  expect_refused(torch$ones(1)$clip(), "argument", "^clamp")
  expect_length(torch$ones(4)$split(split_size = 2), 2)
  clipping <- torch$nn$Module("Clipping", forward = function(x) torch$nn$functional$tanh(x$clip(0)))
  nodes <- as.data.frame(torch$fx$symbolic_trace(clipping(), torch$ones(2)))
  expect_identical(nodes$target[2:3], c("torch$clamp", "torch$tanh"))
})

test_that("a trace may read a tensor's device", {
  shifted <- torch$nn$Module("Shifted", forward = function(x) x + torch$ones(3, device = x$device))
  expect_same(torch$fx$symbolic_trace(shifted(), torch$zeros(2, 3))(torch$ones(1, 3)), matrix(2, 1, 3))
})

test_that("a warning is given by the op that raised it, though others run before it ends", {
  mixing <- torch$nn$Module("Mixing", forward = function(x) x / 3 + quad(1))
  expect_match(capture_warnings(torch$fx$symbolic_trace(mixing(), torch$ones(2))), "^add\\(\\)")
})

test_that("a saved module can call the functions that it holds, though their code is that of the first release", {
  net <- readRDS(test_path("fixtures", "functions-format-1.rds"))
  x <- torch$tensor(c(-1, 4), requires_grad = TRUE)
  expect_same(net(x), c(-1, 8))
  expect_same(torch$autograd$grad(sum(net(x)), x)[[1]], c(1.5, 3))
  expect_same(net$solve(2 * torch$eye(2), x), c(-0.5, 2))
  expect_same(net$new_layer()(x), c(0, 4))
})

test_that("functions that the first release saved work, though they pass their arguments under other names", {
  saved <- readRDS(test_path("fixtures", "exports-format-1.rds"))
  x <- torch$tensor(c(1, 2), requires_grad = TRUE)
  expect_same(saved$quad("0.1"), quad(1) / 10)
  expect_same(saved$`%**%`(rbind(c(1, 2), c(3, 4)), x), c(5, 11))
  expect_same(saved$`%.*%`(x, x), 5)
  expect_identical(as.logical(saved$as_boolean(x - 1)), c(FALSE, TRUE))
  expect_identical(saved$from_numpy(diag(2), torch$float16)$dtype, torch$float16)
  expect_same(saved$solve_report(2 * diag(2), c(2, 4))$solution, c(1, 2))
  expect_same(saved$split(2)[[1]], c(1, 2))
  saved$backward(3 * x, torch$ones(2))
  expect_same(x$grad, c(3, 3))
  expect_error(torch$matmul(a = x, b = x), class = "quadtorch_error")
  expect_error(saved$from_numpy(1, axis = 0), "no argument `axis`")
})

test_that("the methods of a distribution that the first release saved work", {
  saved <- readRDS(test_path("fixtures", "exports-format-1.rds"))
  expect_equal(saved$log_prob(0.5)$item(), dnorm(0.5, 1, 2, log = TRUE), tolerance = 1e-14)
  expect_equal(saved$cdf(0.5)$item(), pnorm(0.5, 1, 2), tolerance = 1e-14)
  expect_equal(saved$icdf(0.25)$item(), qnorm(0.25, 1, 2), tolerance = 1e-14)
  expect_identical(dim(saved$sample(3)), 3L)
  normal <- torch$distributions$Normal
  expect_equal(saved$kl_divergence(normal(0, 1), normal(1, 1))$item(), 0.5)
})
