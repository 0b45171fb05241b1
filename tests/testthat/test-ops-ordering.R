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

test_that("selection agrees with a stable sort, on lanes that mislead a sample too", {
  set.seed(19)
  for (size in c(9, 70, 256, 1000, 30000)) {
    stride <- floor(2 * size^(1 / 3))
    sampled <- (seq_len(size %/% stride) - 1) * stride + (seq_len(size %/% stride) - 1) %% stride + 1
    lanes <- list(rnorm(size), sample(3, size, TRUE), seq_len(size), rep(1, size), replace(runif(size), sampled, 2))
    lanes <- c(lanes, list(abs(seq_len(size) - size / 2), sample(c(-Inf, 0, Inf, NaN), size, TRUE)))
    for (values in lanes) {
      x <- torch$tensor(values, dtype = torch[[sample(c("float64", "float128"), 1)]])
      ranks <- c(1, sample(size, 3), size)
      found <- vapply(ranks, function(k) as.integer(x$kthvalue(k)$indices), 1L)
      k <- ceiling(size * runif(1) / 3)
      found <- c(found, as.integer(x$topk(k, largest = FALSE)$indices))
      expect_identical(found + 1L, order(values)[c(ranks, seq_len(k))])
    }
    values <- matrix(rnorm(2 * size), 2)
    for (q in list(0.3, c(0, 0.5, 1), 0:10 / 10)) {
      found <- torch$tensor(values, dtype = torch$float64)$quantile(torch$tensor(q, dtype = torch$float64), 1)
      expect_equal(c(as.array(found)), c(apply(values, 1, quantile, q)), tolerance = 1e-14)
    }
  }
})
