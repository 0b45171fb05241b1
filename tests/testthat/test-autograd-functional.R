functional <- torch$autograd$functional

test_that("grad() returns gradients, and says which input is unused", {
  x <- leaf(c(1, 2))
  unused <- leaf(1)
  middle <- x * 3
  gradients <- torch$autograd$grad(list(sum(middle^2), middle), list(middle, x), list(NULL, c(1, 0)))
  expect_same(torch$stack(gradients), rbind(c(7, 12), c(21, 36)))
  expect_refused(torch$autograd$grad(sum(x), list(x, unused)), "autograd", "input 2")
  expect_null(torch$autograd$grad(sum(x), list(x, unused), allow_unused = TRUE)[[2]])
  sum(x * unused)$backward(inputs = list(unused))
  expect_null(x$grad)
  expect_same(unused$grad, 3)
})

test_that("Jacobians and Hessians match closed forms", {
  a <- quad(matrix(1:6, 2))
  expect_same(functional$jacobian(function(x) a %**% x, quad(1:3)), a)
  blocks <- functional$jacobian(function(x, y) list(x * y, sum(x)), list(quad(c(1, 2)), quad(5)))
  expect_same(blocks[[1]][[1]], 5 * diag(2))
  expect_same(blocks[[1]][[2]], c(1, 2))
  expect_same(blocks[[2]][[2]], 0)
  expect_same(functional$hessian(prod, quad(c(2, 0, 5))), rbind(c(0, 5, 0), c(5, 0, 2), c(0, 2, 0)))
  expect_same(functional$hessian(sum, quad(1:2)), matrix(0, 2, 2))
  expect_same(functional$hessian(function(x, y) x^2 * y, list(quad(3), quad(4)))[[1]][[2]], 6)
  expect_refused(functional$hessian(identity, quad(1:2)), "shape", "one element")
  expect_refused(functional$jacobian(function(x, y) x, list(quad(1), quad(1)), strict = TRUE), "autograd", "input 2")
})

test_that("a Jacobian can be differentiated again", {
  x <- leaf(2)
  functional$jacobian(function(x) x^4, x, create_graph = TRUE)$backward()
  expect_same(x$grad, 48)
})

test_that("gradcheck() passes a right gradient, and finds a wrong one", {
  scaled_by <- function(factor) torch$autograd$Function(function(ctx, x) x * 2, function(ctx, grad) grad * factor)$apply
  expect_true(torch$autograd$gradcheck(
    function(a, k, b) list(torch$linalg$solve(a, b) * k, b$argmax()),
    list(leaf(diag(2) + 1), 3, leaf(c(1, 2)))
  ))
  expect_true(torch$autograd$gradcheck(torch$lgamma, leaf(c(0.5, 7), torch$float128)))
  expect_refused(torch$autograd$gradcheck(scaled_by(2.1), leaf(1)), "autograd", "is 2.1, but differences give 2")
  expect_false(torch$autograd$gradcheck(scaled_by(2 + 1e-13), leaf(1, torch$float128), raise_exception = FALSE))
})

test_that("gradcheck() moves the input itself, and puts it back", {
  weight <- leaf(c(1, 2))
  expect_true(torch$autograd$gradcheck(function(unused) weight^2, weight))
  expect_false(torch$autograd$gradcheck(function(w) w * weight$detach(), weight, raise_exception = FALSE))
  expect_same(weight$detach(), c(1, 2))
})

test_that("as_objective() gives optim() and nlminb() exact derivatives", {
  rosenbrock <- as_objective(function(p, a = 100) {
    a * (p[2] - p[1]^2)^2 + (1 - p[1])^2
  })
  expect_identical(rosenbrock$fn(c(x = 2, y = 1)), 901)
  expect_identical(rosenbrock$gr(c(x = 2, y = 1)), c(x = 2402, y = -600))
  expect_identical(rosenbrock$gr(c(2, 1), a = 1), c(26, -6))
  expect_identical(rosenbrock$hessian(c(2, 1)), rbind(c(4402, -800), c(-800, 200)))
  expect_equal(optim(c(-1.2, 1), rosenbrock$fn, rosenbrock$gr, method = "BFGS")$par, c(1, 1), tolerance = 1e-5)
  expect_equal(nlminb(c(-1.2, 1), rosenbrock$fn, rosenbrock$gr, rosenbrock$hessian)$par, c(1, 1))
})

test_that("as_objective() computes in its dtype, and takes one parameter or a matrix", {
  expect_equal(expect_silent(as_objective(function(p) (p + 1e20) - 1e20, torch$float128)$fn(0.5)), 0.5)
  corner <- as_objective(function(p) p[2, 1]^2)
  expect_identical(corner$gr(matrix(1, 2, 2)), c(0, 2, 0, 0))
  expect_identical(corner$hessian(matrix(1, 2, 2)), diag(c(0, 2, 0, 0)))
})

test_that("products with Jacobians and Hessians match closed forms", {
  a <- quad(matrix(1:6, 2))
  x <- quad(1:3)
  along <- functional$jvp(function(x) a %**% x^2, x, c(1, 0, 2))
  expect_same(along[[1]], c(58, 72))
  expect_same(along[[2]], c(62, 76))
  expect_false(along[[1]]$requires_grad || along[[2]]$requires_grad)
  expect_same(functional$vjp(function(x) a %**% x^2, x, c(1, -2))[[2]], c(-6, -20, -42))
  expect_same(functional$hvp(prod, quad(c(2, 0, 5)), c(1, 2, 3))[[2]], c(10, 11, 4))
  expect_same(functional$hvp(sum, x, x)[[2]], c(0, 0, 0))
  z <- torch$tensor(1 + 2i)
  expect_same(functional$jvp(function(z) z^2, z, 1i)[[2]], 2i * z)

  several <- function(x, y) list(product = x * y, constant = quad(1), place = x$argmax())
  both <- functional$jvp(several, list(x, quad(5)), list(c(1, 0, 0), 2))[[2]]
  expect_same(both$product, c(7, 4, 6))
  expect_same(both$constant, 0)
  expect_same(functional$vjp(function(x, y) sum(x), list(a = x, b = x))[[2]]$b, c(0, 0, 0))
  expect_refused(functional$vjp(function(x, y) sum(x), list(x, x), strict = TRUE), "autograd", "input 2")
  expect_refused(functional$jvp(sin, x), "argument", "`v` can only be left out")
  expect_refused(functional$jvp(sin, x, c(1, 2)), "shape", "`v` has shape \\[2\\]")
  expect_refused(functional$hvp(sin, x, x), "shape", "one element")
})

test_that("those products can be differentiated again, and work where nothing is recorded", {
  for (product in list(functional$jvp, functional$vjp, functional$hvp)) {
    again <- function(x, v) product(function(x) sin(x)^3, x, v, create_graph = TRUE)[[2]]
    expect_true(torch$autograd$gradcheck(again, list(leaf(0.7, torch$float128), leaf(2, torch$float128))))
    expect_same(with(torch$inference_mode(), product(exp, quad(0))[[2]]), 1)
  }
})

test_that("inference_mode() records nothing", {
  x <- leaf(1)
  expect_false(with(torch$inference_mode(), x * 2)$requires_grad)
  expect_true(with(torch$inference_mode(), with(torch$inference_mode(FALSE), x * 2))$requires_grad)
})
