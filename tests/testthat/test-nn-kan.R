nn <- torch$nn
bspline_basis <- nn$functional$bspline_basis
withr::defer(torch$manual_seed(NULL))

doubles <- function(x) torch$tensor(x, torch$float64)
design <- function(knots, x, degree, ...) splines::splineDesign(knots, x, degree + 1, ..., outer.ok = TRUE)

test_that("the B-spline basis and its derivatives are those of splineDesign()", {
  skip_if_not_installed("splines")
  set.seed(1)
  for (degree in 0:4) {
    for (knots in list(-6:6 / 2, sort(runif(12, -3, 3)), c(rep(-3, degree + 1), -1, 0.5, 2, rep(3, degree + 1)))) {
      x <- c(runif(20, -4, 4), knots)
      expect_equal(as.array(bspline_basis(doubles(x), knots, degree)), design(knots, x, degree), tolerance = 1e-14)
    }
  }
  knots <- c(-3, -2, -1.5, -1, 0, 0, 1, 1.25, 2, 3)
  weights <- rnorm(6)
  x <- doubles(runif(20, -3, 3))$requires_grad_()
  derivative <- bspline_basis(x, knots) %**% doubles(weights)
  for (order in 1:2) {
    derivative <- torch$autograd$grad(sum(derivative), x, create_graph = TRUE)[[1]]
    expect_equal(as.numeric(derivative), c(design(knots, as.numeric(x), 3, order) %*% weights), tolerance = 1e-13)
  }
})

test_that("the basis has all its digits in float128, and is 0 at infinity and NaN at NaN", {
  u <- quad(1) / 7
  cubics <- torch$stack(list((1 - u)^3, 3 * u^3 - 6 * u^2 + 4, -3 * u^3 + 3 * u^2 + 3 * u + 1, u^3)) / 6
  expect_lt(relative_error(bspline_basis(u, -3:4), cubics), 1e-33)
  for (degree in 0:1) {
    expect_identical(rowSums(as.array(bspline_basis(c(-Inf, Inf, 1e38, NaN), 0:3, degree))), c(0, 0, 0, NaN))
  }
  expect_identical(dim(bspline_basis(torch$zeros(0, 2), 0:5)), c(0L, 2L, 2L))
})

test_that("a layer of B-splines sums a base function and a spline on each edge", {
  skip_if_not_installed("splines")
  torch$manual_seed(1)
  layer <- nn$KAN(3, 2, basis = "bspline", grid_size = 4, spline_order = 2, grid_range = c(0, 2), dtype = "float64")
  layer$spline_weight$detach()$normal_()
  state <- lapply(layer$state_dict(), as.array)
  x <- matrix(seq(-1.5, 3.5, length.out = 15), 5)
  edge <- function(o, i) {
    spline <- design(-2:6 / 2, x[, i], 2) %*% state$coefficients[o, i, ]
    state$base_weight[o, i] * x[, i] * plogis(x[, i]) + state$spline_weight[o, i] * c(spline)
  }
  expect_equal(as.array(layer(x)), sapply(1:2, function(o) edge(o, 1) + edge(o, 2) + edge(o, 3)), tolerance = 1e-14)
  expect_identical(format(layer), "KAN(in_features=3, out_features=2, basis=bspline, grid_size=4, spline_order=2)")
})

test_that("a layer of B-splines works in every dtype, and can be traced and saved", {
  torch$manual_seed(2)
  layer <- nn$KAN(3, 2, basis = "bspline")
  x <- torch$randn(4, 5, 3)
  report <- precision_report(layer, x, gradient = TRUE)
  expect_true(all(report$max_absolute_error < rep(c(0.1, 0.5, 1e-4, 1e-13), each = 2)))
  expect_identical(with(torch$autocast("cpu"), layer(x))$dtype, torch$bfloat16)
  expect_identical(make_copy(layer)$to("mixed_float16")(x)$dtype, torch$float16)
  expect_same(unserialize(serialize(torch$fx$symbolic_trace(layer, torch$ones(2, 3)), NULL))(x), layer(x))
  wide <- nn$KAN(3, 2, basis = "bspline", dtype = "float128")
  expect_same(wide$knots[1, ], quad(seq(-11, 11, 2)) / 5)
  expect_true(torch$autograd$gradcheck(wide, list(quad(x[1, , ])$requires_grad_())))
})

test_that("layers of cosines that were saved before there were splines still run, and arguments keep their places", {
  layer <- readRDS("fixtures/kan-format-1.rds")
  x <- torch$tensor(c(0.5, -1))
  expect_lt(relative_error(layer(x), spelled_kan(x, layer$phis, layer$amplitudes, layer$ks)), 1e-6)
  expect_identical(format(layer), "KAN(in_features=2, out_features=3, ks=4)")
  expect_identical(nn$KAN(2, 3, 4, "cpu", "float64")$phis$dtype, torch$float64)
})

test_that("bad knots and settings are refused by name", {
  expect_refused(bspline_basis(1, c(0, 2, 1), 1), "argument", "must not decrease")
  expect_refused(bspline_basis(1, c(0, 1, Inf), 1), "argument", "finite")
  expect_refused(bspline_basis(1, 1:4), "shape", "two more knots")
  expect_refused(bspline_basis(1, 1:4, -1), "argument", "degree")
  expect_refused(nn$KAN(3, 2, basis = "bspline")(torch$ones(4, 1)), "shape", "last dim")
  expect_refused(nn$KAN(3, 2, basis = "wavelet"), "argument", "basis")
  expect_refused(nn$KAN(3, 2, grid_size = 8), "argument", "`grid_size` means nothing")
  expect_refused(nn$KAN(3, 2, 8, basis = "bspline"), "argument", "`ks` means nothing")
  expect_refused(nn$KAN(3, 2, basis = "bspline", grid_range = c(1, 0)), "argument", "smaller first")
  expect_refused(nn$KAN(3, 2, basis = "bspline", grid_range = c(1e9, 1e9 + 1)), "argument", "distinct in .*float32")
})
