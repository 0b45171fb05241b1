# Calls whose printed text, or seeded draws, are recorded from real PyTorch. After a change here, run `make fixtures`.

printing_cases <- alist(
  torch$tensor(1.5), torch$tensor(3L), torch$tensor(TRUE), torch$zeros(0L), torch$zeros(0L, 3L, dtype = torch$int64),
  torch$zeros(2L, 3L), torch$ones(2L, 1L, 2L, 1L), torch$eye(2L, dtype = torch$bool), torch$arange(30L),
  torch$arange(-3L, 3L, dtype = torch$int8), torch$arange(0, 10, 0.5), torch$arange(0, 10, 0.5, dtype = torch$float64),
  torch$arange(2000L), torch$arange(2000)$view(2L, 10L, 100L), torch$arange(1200)$div(7L)$view(200L, 6L),
  torch$tensor(list(1e-5, 1)), torch$tensor(list(1e10, 2e10)), torch$tensor(list(1, 2000)), torch$tensor(list(0.00012, 0.1)),
  torch$tensor(list(NaN, Inf, -Inf, -0, 1)), torch$tensor(list(NaN, 1.5)), torch$tensor(list(NaN, 0)), torch$tensor(list(1e-6, Inf, 0)),
  torch$tensor(list(0.1, 0.25), dtype = torch$float16), torch$tensor(list(0.1, 300), dtype = torch$bfloat16),
  torch$tensor(list(1e-310, 1e300), dtype = torch$float64), torch$tensor(list(0.03125, 9.99996, -0.00015), dtype = torch$float64),
  torch$ones(2L, requires_grad = TRUE), torch$ones(2L, requires_grad = TRUE)$mul(2L), torch$ones(2L, requires_grad = TRUE)$sum(),
  torch$ones(15L, dtype = torch$float64, requires_grad = TRUE)$exp(), torch$ones(2L, 2L, requires_grad = TRUE)$t(),
  torch$ones(2L, 2L, requires_grad = TRUE)$mm(torch$eye(2L))$mean(), torch$ones(17L, requires_grad = TRUE)$pow(2L)
)

random_cases <- alist(
  torch$rand(5L), torch$rand(2L, 3L, dtype = torch$float64), torch$rand(700L)$narrow(0L, 690L, 10L),
  torch$randn(5L), torch$randn(3L, dtype = torch$float64), torch$randn(16L), torch$randn(3L, 7L), torch$randn(19L, dtype = torch$float64)
)

# The second draw shows that the first left the generator where PyTorch leaves it.
draw_twice <- function(call) {
  torch$manual_seed(1234L)
  list(eval(call), eval(call))
}
