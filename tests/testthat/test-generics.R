values <- matrix(c(1.5, -2, 4, 0.25, 3, -7), 2)

test_that("operators and generics give what they give on a matrix", {
  calls <- alist(
    x + 1, 2 - x, x * x, 1 / x, x^2, 2^x, x %% 2, x %/% 2, -x, +x, abs(x), sqrt(abs(x)), exp(x), log(abs(x)), log(abs(x), 3), ceiling(x), round(x, 1),
    x == 3, x != 3, x < 3, x <= 3, 3 > x, x >= 3, x > 0 & x < 4, x < 0 | x > 3, !(x > 0), sum(x), sum(x, x, 1), min(x), max(x, 10), range(x), mean(x),
    t(x), aperm(x, c(2, 1)), is.na(x / 0 * 0), is.finite(1 / (x - 3)), mean(x > 0), sum((x - 3) / (x - 3), na.rm = TRUE)
  )
  for (call in calls) {
    expected <- eval(call, list(x = values))
    actual <- eval(call, list(x = torch$tensor(values)))$numpy()
    expect_equal(if (is.null(dim(expected))) c(actual) else actual, expected, label = deparse1(call))
  }
  expect_identical(dim(t(torch$ones(3))), c(1L, 3L))
  expect_identical(dim(aperm(torch$ones(2, 3, 4), c(2, 3, 1))), c(3L, 4L, 2L))
})

test_that("operators broadcast, and do not recycle", {
  expect_same(torch$zeros(2, 1) + c(1, 2, 3), rbind(1:3, 1:3))
  expect_refused(torch$zeros(4) + c(1, 2), "shape", "cannot broadcast shapes \\[4\\] and \\[2\\]")
})

test_that("a single truth value works as a condition", {
  one <- torch$tensor(1)
  expect_identical(if (one != 2) "yes", "yes")
  expect_true(isTRUE(one == 1) && one > 0 && !isTRUE(any(torch$zeros(3))))
  expect_silent(stopifnot(all(torch$ones(3) > 0), one == 1))
  expect_error(stopifnot(one == 2))
  flag <- one == 1
  flag$fill_(FALSE)
  expect_identical(if (flag) "stale" else "current", "current")
})

test_that("rTorch's quirks stay", {
  x <- torch$eye(2)
  expect_same(all(x), torch$tensor(0L)$byte())
  expect_same(any(x > 0, dim = 1), torch$ByteTensor(c(1, 1)))
  expect_same(!x, (1 - x)$byte())
  expect_same(as_boolean(x & x), x > 0)
  expect_identical(dim(torch$cat(c(x, x))), c(4L, 2L))
  warned$parts <- NULL
  expect_warning(expect_same(x$max(0)[1L], x$max(0)$indices), "counts from 0")
  expect_refused(x$max(0)$value, "name", "values, indices")
})

test_that("all.equal() compares shapes, and values to a tolerance that suits the dtype", {
  expect_true(all.equal(torch$tensor(values), values + 1e-10))
  expect_match(all.equal(quad(values), quad(values) + 1e-10), "Mean relative difference")
  expect_true(all.equal(quad(values), quad(values) + 1e-20))
  expect_match(all.equal(torch$ones(2), torch$ones(1, 2)), "Shapes")
  expect_true(all.equal(torch$tensor(c(NaN, Inf)), c(NaN, Inf)))
  expect_match(all.equal(torch$tensor(c(1, Inf)), c(1, 2)), "difference: Inf")
})

test_that("tensors print as in PyTorch", {
  expect_identical(names(pytorch$printed), vapply(printing_cases, deparse1, ""))
  for (i in seq_along(printing_cases)) expect_identical(capture_output(print(eval(printing_cases[[i]]))), pytorch$printed[[i]])
  expect_output(print(torch$ones(2, 3)$shape), "torch.Size([2, 3])", fixed = TRUE)
  expect_message(message("x: ", torch$tensor(4.321)), "x: tensor(4.3210)", fixed = TRUE)
  expect_output(str(torch$tensor(values)), "float64 tensor [2, 3] 1.5 -2 4 0.25 3 ...", fixed = TRUE)
})
