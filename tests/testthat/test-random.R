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

test_that("a state brings back the draws, whoever seeds them", {
  withr::defer(torch$manual_seed(NULL))
  for (seed in list(NULL, 5)) {
    torch$manual_seed(seed)
    torch$randn(1)
    state <- torch$get_rng_state()
    first <- torch$randn(3)
    torch$set_rng_state(state)
    expect_same(torch$randn(3), first)
    expect_equal(torch$initial_seed(), seed)
  }
  expect_refused(torch$set_rng_state(torch$ones(9)$byte()), "format", "not the state")
})

test_that("a generator has its own stream, which survives saving", {
  generator <- torch$Generator()$manual_seed(1234)
  copy <- unserialize(serialize(generator, NULL))
  for (each in list(generator, copy, readRDS(test_path("fixtures", "generator-format-1.rds")))) {
    drawn <- list(torch$rand(5, generator = each), torch$rand(5, generator = each))
    expect_null(parts_fault(drawn, pytorch$drawn[["torch$rand(5L)"]], "generator"))
  }
  expect_identical(generator$initial_seed(), 1234L)
})

test_that("impossible distributions are refused", {
  expect_refused(torch$randint(3, 3, 2), "value", "no whole numbers")
  expect_refused(torch$randint(300, 2, dtype = torch$uint8), "value", "uint8 cannot hold")
  expect_refused(torch$bernoulli(1.5), "value", "from 0 to 1")
  expect_refused(torch$multinomial(c(1, 0), 2), "value", "at least 2 positive weights")
  expect_refused(torch$poisson(NaN), "value", "rates")
  expect_refused(torch$ones(1)$normal_(0, -1), "value", "`std`")
})
