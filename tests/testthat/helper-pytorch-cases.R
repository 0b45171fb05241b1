# Calls whose printed text, or seeded draws, are recorded from real PyTorch. After a change here, run `make fixtures`.

printing_cases <- alist(
  torch$tensor(1.5),
  torch$tensor(3L),
  torch$tensor(TRUE),
  torch$zeros(0L),
  torch$zeros(0L, 3L, dtype = torch$int64),
  torch$zeros(2L, 3L),
  torch$ones(2L, 1L, 2L, 1L),
  torch$eye(2L, dtype = torch$bool),
  torch$arange(30L),
  torch$arange(-3L, 3L, dtype = torch$int8),
  torch$arange(0, 10, 0.5),
  torch$arange(0, 10, 0.5, dtype = torch$float64),
  torch$arange(2000L),
  torch$arange(2000)$view(2L, 10L, 100L),
  torch$arange(1200)$div(7L)$view(200L, 6L),
  torch$tensor(list(1e-5, 1)),
  torch$tensor(list(1e10, 2e10)),
  torch$tensor(list(1, 2000)),
  torch$tensor(list(0.00012, 0.1)),
  torch$tensor(list(NaN, Inf, -Inf, -0, 1)),
  torch$tensor(list(NaN, 1.5)),
  torch$tensor(list(NaN, 0)),
  torch$tensor(list(1e-6, Inf, 0)),
  torch$tensor(list(0.1, 0.25), dtype = torch$float16),
  torch$tensor(list(0.1, 300), dtype = torch$bfloat16),
  torch$tensor(list(1e-310, 1e300), dtype = torch$float64),
  torch$tensor(list(0.03125, 9.99996, -0.00015), dtype = torch$float64),
  torch$ones(2L, requires_grad = TRUE),
  torch$ones(2L, requires_grad = TRUE)$mul(2L),
  torch$ones(2L, requires_grad = TRUE)$sum(),
  torch$ones(15L, dtype = torch$float64, requires_grad = TRUE)$exp(),
  torch$ones(2L, 2L, requires_grad = TRUE)$t(),
  torch$ones(2L, 2L, requires_grad = TRUE)$mm(torch$eye(2L))$mean(),
  torch$ones(17L, requires_grad = TRUE)$pow(2L)
)

random_cases <- alist(
  torch$rand(5L),
  torch$rand(2L, 3L, dtype = torch$float64),
  torch$rand(700L)$narrow(0L, 690L, 10L),
  torch$randn(5L),
  torch$randn(3L, dtype = torch$float64),
  torch$randn(16L),
  torch$randn(3L, 7L),
  torch$randn(19L, dtype = torch$float64),
  torch$randint(10L, list(5L)),
  torch$randint(-5L, 2000000000L, list(2L, 2L)),
  torch$randint(high = 3L, size = list(4L), dtype = torch$float32),
  torch$randperm(9L),
  torch$zeros(2L, 3L)$t()$uniform_(-2, 5),
  torch$zeros(20L)$normal_(1, 3),
  torch$zeros(4L, 5L)$t()$normal_(),
  torch$zeros(3L)$double()$exponential_(2),
  torch$zeros(3L)$random_(),
  torch$zeros(3L)$int()$random_(),
  torch$zeros(3L)$byte()$random_(7L),
  torch$zeros(3L)$double()$random_(2L, 9L),
  torch$zeros(3L)$short()$random_(),
  torch$rand_like(torch$zeros(3L)),
  torch$randn_like(torch$zeros(3L)$double()),
  torch$normal(2, 3, list(2L)),
  torch$normal(torch$arange(20), torch$ones(20L)$mul(2)),
  torch$bernoulli(torch$linspace(0, 1, 9L)),
  torch$poisson(torch$tensor(list(0, 3, 50, 1000))),
  torch$multinomial(torch$arange(6), 4L),
  torch$multinomial(torch$ones(2L, 3L), 5L, TRUE)
)

# The second draw shows that the first left the generator where PyTorch leaves it.
draw_twice <- function(call) {
  torch$manual_seed(1234L)
  list(eval(call), eval(call))
}
