test_that("seeded draws are PyTorch's", {
  withr::defer(torch$manual_seed(NULL))
  expect_identical(names(pytorch$drawn), vapply(random_cases, deparse1, ""))
  for (i in seq_along(random_cases)) {
    expect_null(parts_fault(draw_twice(random_cases[[i]]), pytorch$drawn[[i]], names(pytorch$drawn)[i]))
  }
})

test_that("set.seed() makes draws repeatable", {
  draw <- function(seed) withr::with_seed(seed, as.character(torch$cat(list(torch$rand(2), torch$rand(2)))))
  expect_identical(draw(1), draw(1))
  expect_length(unique(c(draw(1), draw(2))), 8)
})

test_that("quad draws have their distribution in their last bits too", {
  set.seed(1)
  uniform <- torch$rand(2000, dtype = torch$float128)
  normal <- random_quads(2000)
  expect_gt(ks.test(as.numeric(uniform), "punif")$p.value, 0.001)
  expect_gt(ks.test(as.numeric(normal), "pnorm")$p.value, 0.001)
  expect_gt(ks.test(as.numeric((uniform * 2^80)$frac()), "punif")$p.value, 0.001)
  expect_gt(ks.test(as.numeric((normal * 2^75)$abs()$frac()), "punif")$p.value, 0.001)
})

test_that("16-bit uniform draws stay under 1", {
  set.seed(2)
  expect_lt(max(torch$rand(20000, dtype = torch$bfloat16))$item(), 1)
})
