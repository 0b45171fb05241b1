right_digits <- function(x, truth) -log10(relative_error(x, truth))

test_that("the digits are never more than are right, and never far fewer, whether or not the data were rounded", {
  for (dtype in list(torch$float32, torch$float64, torch$float128)) {
    for (n in seq(2, 26, 3)) {
      # The first column of the Hilbert matrix's inverse, in closed form.
      i <- seq_len(n)
      truth <- (-1)^(i + 1) * i * quad(choose(n + i - 1, n - 1)) * choose(n, i)
      report <- suppressWarnings(solve_report((1 / quad(outer(i, i, "+") - 1))$to(dtype), 1 * (i == 1)))
      right <- if (anyNA(report$solution)) 0 else max(0, right_digits(report$solution, truth))
      expect_lte(report$digits, right)
      expect_gt(report$digits, min(right, -log10(as.numeric(torch$finfo(dtype)$eps))) - 3)
      expect_false((abs(quad(report$solution) - truth) > report$error_bound)$any()$item())
    }
  }
})

test_that("refinement solves exact data to the last digit, and says so", {
  for (dtype in list(torch$float32, torch$float64, torch$float128)) {
    full <- -log10(as.numeric(torch$finfo(dtype)$eps))
    for (n in unique(round(full * c(0.3, 0.6, 0.85)))) {
      # Pascal's matrix and its inverse are whole, and its condition number is near 16^n.
      a <- gram(torch$tensor(outer(1:n - 1, 1:n - 1, choose), dtype = dtype))
      truth <- quad((-1)^(0:(n - 1)) * choose(n, 1:n))
      report <- suppressWarnings(solve_report(a * 3, 1 * (1:n == 1)))
      expect_lte(report$digits_if_exact, right_digits(report$solution, truth / 3))
      expect_gt(report$digits_if_exact, full - 2)
      expect_lte(report$backward_error, 10^-full)
    }
  }
})

test_that("scaled rows and columns cost no digits", {
  set.seed(1)
  a <- random_quads(6, 6) * quad(10)^(50 * 1:6) * quad(10)^matrix(-70 * 1:6)
  expect_gt(solve_report(a, a[, 1])$digits, 30)
  expect_identical(solve_report(diag(2), c(0, 0))$digits, 15.9)
})

test_that("a problem that is too hard names the dtype that would do", {
  hilbert <- function(n) 1 / quad(outer(1:n, 1:n, "+") - 1)
  expect_warning(
    solve_report(hilbert(8)$float(), rep(1, 8)),
    "too hard for float32.*in float64",
    class = "quadtorch_warning_precision"
  )
  expect_warning(report <- solve_report(as.matrix(hilbert(15)), rep(1, 15)), "too hard for float64.*in float128")
  expect_identical(report$dtype_needed, torch$float128)
  expect_output(print(report), "trusted digits: +0")
  expect_warning(solve_report(hilbert(30), rep(1, 30)), "No dtype here would do")
  expect_equal(solve_report(hilbert(4), diag(4))$condition, 28375)
  expect_refused(solve_report(matrix(1:9, 3), 1:3), "singular", "singular")
  expect_refused(solve_report(diag(2), c(1, NA)), "value", "right-hand side has a NaN")
  expect_refused(solve_report(diag(2), 1:3), "shape", "2 rows")
})

test_that("the solution has the gradient of solve()", {
  a <- quad(matrix(c(2, 1, 1, 3), 2), requires_grad = TRUE)
  expect_true(torch$autograd$gradcheck(function(a) solve_report(a, 1:2)$solution, list(a)))
})

test_that("digits lost to underflow are not claimed", {
  expect_identical(suppressWarnings(solve_report(quad(matrix("3e3000")), quad("1e-3000")))$digits_if_exact, 0)
  expect_lte(solve_report(quad(matrix(3)), quad("1e-4960"))$digits_if_exact, 5.2)
  expect_lte(solve_report(matrix(1), 1e-320)$digits, 4.9)
})

test_that("many right-hand sides take no more room than they fill", {
  x <- matrix(as.numeric(1:2e5), 2)
  a <- matrix(c(2, 1, 1, 3), 2)
  expect_true(torch$equal(solve_report(a, a %*% x)$solution, x))
})
