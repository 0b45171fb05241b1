test_that("long lanes sort, rank and count as in base R", {
  set.seed(1)
  values <- round(rnorm(21001), 2)
  for (dtype in list(torch$float64, torch$float128)) {
    x <- torch$tensor(values, dtype)
    expect_identical(as.integer(x$argsort()) + 1L, order(values))
    expect_identical(as.integer(x$topk(40)$indices) + 1L, order(-values)[1:40])
    expect_identical(x$kthvalue(777)$indices$item() + 1L, order(values)[777])
    expect_identical(x$median()$item(), median(values))
    expect_identical(as.integer(x$unique(return_counts = TRUE)[[2]]), as.vector(table(values + 0)))
    expect_identical(as.integer(torch$searchsorted(sort(x), x, right = TRUE)), findInterval(values, sort(values)))
  }
})

test_that("quads that round to one double keep their order", {
  x <- 1 + quad(c(3, 1, 2)) * 2^-100
  expect_identical(order(x), c(2L, 3L, 1L))
  expect_same(median(x), x[3])
})

test_that("long reductions over any dims match base R", {
  set.seed(2)
  a <- array(as.numeric(sample(1e6, 240000)), c(2, 400, 300))
  x <- torch$tensor(a)
  for (kept in list(1, 2, 3, c(1, 3), c(2, 3))) {
    dims <- setdiff(1:3, kept) - 1
    expect_identical(as.numeric(x$sum(dims)), as.numeric(apply(a, kept, sum)))
    expect_identical(as.numeric(quad(x)$amax(dims)), as.numeric(apply(a, kept, max)))
  }
  expect_identical(x$T$argmin()$item() + 1L, which.min(a))
})
