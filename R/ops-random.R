#' Random tensors
#'
#' After `torch$manual_seed(n)`, draws are those of PyTorch on the CPU in `float32` and `float64`, normals up to
#' rounding. `bernoulli_()` is the exception. Until then they are seeded from the generator of R, so `set.seed()`
#' makes a script repeatable. Forked workers draw different numbers. `float128` draws have 113 random bits.
#'
#' As in PyTorch, `rand_like()`, `randn_like()`, `multinomial()` without replacement and the methods that fill a tensor
#' draw in the order of its memory, so a transposed tensor gets other numbers than its contiguous copy. New tensors are
#' contiguous all the same.
#'
#' The uniform and normal draws may be complex. Each part of a uniform draw covers the whole range. Each part of a
#' normal draw has half of the variance, and `mean` is the mean of the number, where PyTorch adds a plain number to both
#' parts.
#' @eval op_docs("random")
#' @examples
#' torch$manual_seed(1)
#' torch$rand(2, 2)
#' torch$manual_seed(NULL)
#'
#' set.seed(1)
#' torch$randn(3, dtype = torch$float128)
#' torch$randperm(5, generator = torch$Generator()$manual_seed(7))
#' @include registry.R
NULL

help_page("random")
page_arguments(
  `low, from` = "This is the lower limit of the draws, which they can equal.",
  `high, to` = "This is the upper limit of the draws, which they stay below.",
  n = "This is the number of values to shuffle.",
  mean = "This is the mean of the normal distribution.",
  std = "This is the standard deviation of the normal distribution.",
  num_samples = "This is the number of positions to draw from each row.",
  replacement = "If `TRUE`, a position can be drawn more than once.",
  logits = "These are the logarithms of the probabilities of the classes, up to a constant.",
  tau = "This is the temperature. The smaller it is, the nearer the result is to a single class.",
  hard = "If `TRUE`, the result is 1 at the class and 0 elsewhere, and keeps the softmax's gradient.",
  eps = "This has no effect, as in PyTorch.",
  lambd = "This is the rate of the exponential distribution, whose mean is `1 / lambd`.",
  p = "This is the probability of a 1."
)
op_help("rand", "Returns a tensor of uniform draws from 0 up to, but not including, 1.")
op_help("randn", "Returns a tensor of draws from the standard normal distribution.")
op_help("rand_like", "Returns uniform draws from 0 up to 1, with the shape and dtype of `input`.")
op_help("randn_like", "Returns standard normal draws, with the shape and dtype of `input`.")
op_help(
  "randint",
  "Returns whole numbers drawn evenly from `low` up to, but not including, `high`. Without `low`, as in",
  "`randint(10, c(2, 3))`, they start at 0."
)
op_help("randperm", "Returns the whole numbers from 0 to `n - 1` in a random order.")
op_help("normal", "Returns normal draws. `mean` and `std` may be tensors, which broadcast.")
op_help("bernoulli", "Returns 1 with the probability that each element of `input` gives, and otherwise 0.")
op_help(
  "multinomial",
  "Returns positions, counted from 0, that are drawn in proportion to the weights in each row of `input`."
)
op_help("poisson", "Returns a Poisson count for each of the rates in `input`.")
op_help(
  "nn$functional$gumbel_softmax",
  "Returns a draw of one class that has a gradient. It is `softmax((logits + noise) / tau)` along `dim`, where the",
  "noise has the Gumbel distribution."
)
op_help("uniform_", "Fills the tensor with uniform draws between `from` and `to`, and returns it.")
op_help("normal_", "Fills the tensor with normal draws, and returns it.")
op_help("exponential_", "Fills the tensor with exponential draws of rate `lambd`, and returns it.")
r_op(
  "random_",
  function(self, from = NULL, to = NULL, generator = NULL) {
    is_open <- !is.null(from) && !missing(to) && is.null(to)
    native("random_", input = self, from = from, to = if (is_open) Inf else to, generator = generator)
  },
  paste(
    "Fills the tensor with whole numbers that are at least `from` and under `to`, and returns it. A single number is",
    "taken as `to`, and `to = NULL` is the dtype's limit."
  ),
  "method"
)
op_help("bernoulli_", "Fills the tensor with 1 with probability `p` and otherwise 0, and returns it.")
