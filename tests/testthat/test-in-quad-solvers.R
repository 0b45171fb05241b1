# The minimum of `bowl` is at `bottom`, and no difference is exact for it.
objectives <- quote({
  bowl <- function(x) 5 + exp(x[[1]]) - 2 * x[[1]] + (x[[2]] - sin(x[[1]]))^2
  slope <- function(x) c(exp(x[[1]]) - 2, 0) + 2 * (x[[2]] - sin(x[[1]])) * c(-cos(x[[1]]), 1)
  bottom <- c(log(2), sin(log(2)))
  curvature <- c(2 + 2 * cos(log(2))^2, -2 * cos(log(2)), -2 * cos(log(2)), 2)
  valley <- function(x) 100 * (x[[2]] - x[[1]]^2)^2 + (1 - x[[1]])^2
})

test_that("uniroot() has 30 digits of simple, multiple and tiny roots", {
  expect_solved(
    30,
    uniroot(function(x, a) x^2 - a, c(0, 2), a = 2)$root,
    sqrt(2),
    uniroot(function(x) x^2 - 2, lower = 0, upper = 2, f.lower = -2, f.upper = 2)$root,
    sqrt(2),
    uniroot(function(x) (x - 1 / 3)^9, c(0, 2))$root,
    1 / 3,
    uniroot(function(x) log(x) + 2000, c(0, 2))$root,
    exp(-2000),
    uniroot(function(x) x^3 - 1e-300, c(-1, 2))$root,
    1e-100,
    uniroot(function(x) exp(x) - 200, c(0, 1), extendInt = "yes")$root,
    log(200),
    uniroot(function(x) x - 1 - 1e-25, c(1, 1 + 1e-20))$root,
    1 + 1e-25,
    uniroot(function(x) exp(-1000) * (x - 1 / 3), c(0, 1))$root,
    1 / 3
  )
  expect_true(solved(quote(uniroot(function(x) x^3, c(-1, 2))$root == 0)))
})

test_that("of several roots or minima, the one is found that R finds", {
  wavy <- quote(c(uniroot(sin, c(-1, 33))$root, optimize(cos, c(0, 40))$minimum))
  expect_equal(as.double(solved(wavy)), eval(wavy), tolerance = 1e-4)
})

test_that("minimisers have 22 digits from differences, and 30 from a gradient", {
  for (method in c("Nelder-Mead", "BFGS", "CG", "L-BFGS-B")) {
    given <- call("{", objectives, call("<-", quote(method), method))
    expect_solved(22, optim(c(0, 0), bowl, method = method)$par, bottom, given = given)
    expect_solved(30, optim(c(0, 0), bowl, slope, method = method)$par, bottom, given = given)
  }
  withr::local_seed(1)
  expect_solved(
    22,
    optim(c(0, 0), bowl, method = "SANN", control = list(maxit = 200))$par,
    bottom,
    optim(c(0, 0), function(x) -bowl(x), control = list(fnscale = -1, parscale = c(2, 3)))$par,
    bottom,
    optim(1, cos, method = "Brent", lower = 0, upper = 6)$par,
    pi,
    optimise(sin, c(0, 3), maximum = TRUE)$maximum,
    pi / 2,
    optimize(function(x) x - 1e-12 * log(x), c(0, 2))$minimum,
    1e-12,
    nlm(bowl, c(0, 0))$estimate,
    bottom,
    nlminb(c(0, 0), bowl)$par,
    bottom,
    given = objectives
  )
  expect_solved(
    30,
    nlm(deriv3(~ x^1.9 - 2 * x, "x", function.arg = TRUE), 1)$estimate,
    (2 / 1.9)^(1 / 0.9),
    nlminb(1, cos, function(x) -sin(x), function(x) matrix(-cos(x)))$par,
    pi,
    optim(1:200 / 200, function(x) sum(exp(x) - 2 * x), function(x) exp(x) - 2, method = "L-BFGS-B")$par,
    log(2)
  )
})

test_that("bounds and linear constraints are met exactly, and never overstepped", {
  expect_solved(
    22,
    optim(c(0, 0), function(x) if (x[1] > 1 / 3) stop() else bowl(x), method = "L-BFGS-B", upper = c(1 / 3, 5))$par,
    c(1 / 3, sin(1 / 3)),
    nlminb(c(1, 1), valley, lower = c(0.5, -Inf), upper = c(0.5, Inf))$par,
    c(0.5, 0.25),
    optimize(exp, c(1 / 3, 1))$minimum,
    1 / 3,
    constrOptim(c(0.1, 0.1), bowl, slope, ui = diag(2), ci = c(0, 0))$par,
    bottom,
    constrOptim(c(2, 2), function(x) sum(exp(x)), NULL, ui = cbind(1, 2), ci = 1)$par,
    (1 - 2 * log(2)) / 3 + c(0, log(2)),
    given = objectives
  )
})

test_that("kinks, flat minima and values beyond double's range are minimised", {
  expect_solved(
    22,
    optimize(function(x) 1 + abs(x - 1 / 3), c(0, 1))$minimum,
    1 / 3,
    optim(c(0, 0), function(x) abs(x[1] - 1 / 3) + 2 * abs(x[1] + x[2] - 1))$par,
    1:2 / 3,
    optimize(function(x) (x - 1 / 3)^4, c(0, 1))$minimum,
    1 / 3,
    optim(c(0, 0), function(x) exp(-2000) * bowl(x), method = "BFGS")$par,
    bottom,
    given = objectives
  )
})

test_that("a function in double gives what its noise allows", {
  expect_solved(
    8,
    uniroot(function(x) quadtorch::in_double(x^2 - 2), c(0, 2))$root,
    sqrt(2),
    optim(c(0, 0), function(x) quadtorch::in_double(bowl(x)))$par,
    bottom,
    optimHess(1, function(x) quadtorch::in_double(exp(x))),
    exp(1),
    given = objectives
  )
})

test_that("a typed tolerance stops a solver early, and one below double's reach is met", {
  digits <- function(call, exact) agreeing_digits(solved(call("{", objectives, call)), solved(exact))
  expect_lt(digits(quote(uniroot(function(x) x^2 - 2, c(0, 2), tol = 1e-3)$root), quote(sqrt(2))), 8)
  expect_lt(digits(quote(optimize(cos, c(0, 6), tol = 0.01)$minimum), quote(pi)), 8)
  expect_lt(digits(quote(optim(c(0, 0), bowl, control = list(reltol = 1e-6))$par[1]), quote(log(2))), 8)
  expect_gt(digits(quote(nlminb(c(0, 0), bowl, control = list(rel.tol = 1e-30))$par[1]), quote(log(2))), 14)
})

test_that("a solver that has not converged says so", {
  run <- function(call) solved(call("{", objectives, call))
  expect_warning(run(quote(uniroot(function(x) x^2 - 2, c(0, 2), maxiter = 9))), "_NOT_ converged in 9 iterations")
  expect_error(run(quote(uniroot(function(x) x^2 - 2, c(0, 2), maxiter = 9, check.conv = TRUE))), "_NOT_ converged")
  expect_identical(run(quote(optim(c(-1.2, 1), valley, control = list(maxit = 10))))$convergence, 1L)
  expect_identical(run(quote(optim(c(0, 0), function(x) -sum(x), method = "BFGS")))$convergence, 1L)
  expect_identical(run(quote(nlm(valley, c(-1.2, 1), iterlim = 3)))$code, 4L)
  expect_match(run(quote(nlminb(c(-1.2, 1), valley, control = list(iter.max = 3))))$message, "iteration limit")
  # R's own stops at its default limit here.
  expect_identical(run(quote(optim(c(-1.2, 1), valley, method = "CG")))$convergence, 0L)
})

test_that("Hessians and Jacobians have most of quad's digits", {
  expect_solved(
    21,
    optimHess(bottom, bowl),
    curvature,
    optim(c(0, 0), function(x) -bowl(x), control = list(fnscale = -1), hessian = TRUE)$hessian,
    -curvature,
    nlm(bowl, c(0, 0), hessian = TRUE)$hessian,
    curvature,
    optimHess(1e-9, log),
    -1e18,
    optimHess(1e6, sin),
    -sin(1e6),
    given = objectives
  )
  expect_solved(27, optimHess(bottom, bowl, slope), curvature, given = objectives)
  expect_solved(
    24,
    attr(numericDeriv(quote(exp(a * 1:2) + sin(b)), c("a", "b")), "gradient"),
    c(1:2 * exp(1:2 / 3), 1, 0, 0, cos(2)),
    attr(numericDeriv(quote(if (a > 1 / 3) stop() else exp(a)), "a", dir = -1), "gradient"),
    exp(1 / 3),
    attr(numericDeriv(quote(a^2), "a", eps = 0.01), "gradient"),
    2.01 / 3,
    given = quote({
      a <- 1 / 3
      b <- c(1e-20, 2)
    })
  )
})

test_that("symbolic derivatives keep the digits of their constants", {
  expect_solved(
    32,
    eval(D(D(quote(x^0.9), "x"), "x"), list(x = 2)),
    -0.09 * 2^-1.1,
    eval(D(bquote(.(sqrt(2)) * x^.(pi)), "x"), list(x = 2)),
    sqrt(2) * pi * 2^(pi - 1),
    attr(deriv(~ x^0.9, "x", function.arg = TRUE)(2), "gradient"),
    0.9 * 2^-0.1
  )
})

test_that("the solvers have R's results, warnings and errors", {
  expect_shaped_like_stats(
    uniroot(sin, c(3, 4)),
    uniroot(sin, c(0, 1)),
    uniroot(exp, c(0, 1)),
    uniroot(sin, 1:3),
    uniroot(function(x) NA, c(0, 1)),
    uniroot(exp, c(0, 1), extendInt = "yes", maxiter = 5),
    optimize(cos, c(0, 6)),
    optimize(cos, c(0, Inf)),
    optimize(function(x) "a", c(0, 1)),
    optim(c(a = 0, b = 0), bowl, hessian = TRUE),
    optim(matrix(0, 2), bowl, lower = -1),
    optim(1, cos),
    optim(c(a = 1), cos, method = "Brent", lower = 0, upper = 6, hessian = TRUE),
    optim(c(0, 0), bowl, method = "none"),
    optim(c(0, 0), bowl, control = list(none = 1, maxit = 0)),
    optim(c(0, 0), function(x) NA),
    optim(numeric(), function(x) 1, method = "BFGS"),
    optimHess(c(a = 1, b = 2), bowl),
    optimHess(c(1, 2), bowl, function(x) 1),
    nlm(bowl, c(a = 0, b = 0), hessian = TRUE),
    nlm(bowl, c(0, NA)),
    nlminb(c(a = 0, b = 0), bowl, slope, control = list(none = 1)),
    nlminb(c(0, 0), bowl, control = list(rel.tol = -1)),
    nlminb(1, function(x) NA),
    constrOptim(c(0.1, 0.1), bowl, slope, ui = diag(2), ci = c(0, 0), hessian = TRUE),
    constrOptim(c(-1, 0), bowl, NULL, ui = diag(2), ci = c(0, 0)),
    numericDeriv(quote(1), "absent"),
    D(quote(none(x)), "x"),
    given = objectives
  )
})

test_that("a function that has underflowed to a constant is not taken for a minimum", {
  x <- 1:10
  separated <- function(b) -sum(dbinom(x > 5, 1, plogis(b[1] + b[2] * x), log = TRUE))
  expect_identical(in_quad(optim(c(0, 0), separated, method = "BFGS")$convergence), 1L)
})
