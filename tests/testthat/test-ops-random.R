test_that("seeded draws are PyTorch's", {
  withr::defer(torch$manual_seed(NULL))
  expect_identical(names(pytorch$drawn), vapply(random_cases, deparse1, ""))
  for (i in seq_along(random_cases)) {
    expect_null(parts_fault(draw_twice(random_cases[[i]]), pytorch$drawn[[i]], names(pytorch$drawn)[i]))
  }
})

test_that("draws follow the memory of a tensor, as PyTorch's do", {
  withr::defer(torch$manual_seed(NULL))
  # The second and the last but one, from PyTorch 2.13.
  expect_drawn <- function(code, expected) {
    torch$manual_seed(1)
    drawn <- code$view(-1)$tolist()
    expect_equal(drawn[c(2, length(drawn) - 1)], expected, tolerance = 1e-6)
  }
  expect_drawn(torch$rand_like(torch$zeros(4, 5)$t()), c(0.7998586, 0.4635456))
  expect_drawn(torch$rand_like(torch$zeros(3, 2)$t()$unsqueeze(1)$expand(2, 4, 3)), c(0.5695085, 0.4549863))
  expect_drawn(torch$randn_like(torch$zeros(4, 5)$t()), c(-0.1661302, 0.4224153))
  expect_drawn(torch$randn_like(torch$zeros(2, 3, 4)$double()$permute(2, 0, 1)), c(-0.451906, -0.1232478))
  for (in_row_order in list(torch$zeros(5, 8)[, 1:4], torch$zeros(4)$expand(5, 4), torch$zeros(20, 1)$t())) {
    expect_drawn(torch$randn_like(in_row_order), c(-0.7502318, 0.2753335))
  }
  torch$manual_seed(1)
  expect_same(torch$multinomial(torch$ones(6, 2)$t(), 3), rbind(c(0, 1, 3), c(2, 1, 0)))
  torch$manual_seed(1)
  expect_same(torch$zeros(3, 2)$t()$bernoulli_(torch$full(c(2, 3), 0.5)), rbind(c(0, 1, 1), c(1, 0, 0)))
})

test_that("random_(from, NULL) draws up to the dtype's limit, as in PyTorch", {
  withr::defer(torch$manual_seed(NULL))
  draw <- function(dtype, from) {
    torch$manual_seed(1)
    torch$zeros(2, dtype = dtype)$random_(from, NULL)
  }
  expect_same(draw(torch$float32, -3), c(12710522, 4685036))
  expect_same(draw(torch$float64, 1), c(549919010554092, 2022607184204873))
  expect_same(draw(torch$bfloat16, 1), c(38, 236))
  expect_same(draw(torch$uint8, 1), c(71, 180))
  expect_same(draw(torch$int32, 1), c(1422616889, 1602909029))
  expect_same(draw(torch$int64, -3), c("7692698082559361256", "4064269471072392258"))
  expect_same(
    draw(torch$int64, torch$tensor("-9223372036854775808", torch$int64)),
    c("7692698082559361259", "-5159102565782383544")
  )
  expect_refused(draw(torch$uint8, 256), "value", "at most 255")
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
