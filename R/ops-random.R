#' Random tensors
#'
#' After `torch$manual_seed(n)`, draws are those of PyTorch on the CPU in `float32` and `float64`, normals up to
#' rounding. `bernoulli_()` is the exception. Until then they are seeded from the generator of R, so `set.seed()`
#' makes a script repeatable. Forked workers draw different numbers. `float128` draws have 113 random bits.
#'
#' As in PyTorch, `rand_like()`, `randn_like()`, `multinomial()` without replacement and the methods that fill a tensor
#' draw in the order of its memory, so a transposed tensor gets other numbers than its contiguous copy. New tensors are
#' contiguous all the same.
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
op(rand(...size, generator = NULL), "Uniform, from 0 up to 1.", "torch", factory = TRUE)
op(randn(...size, generator = NULL), "Standard normal.", "torch", factory = TRUE)
op(rand_like(input, generator = NULL), "Uniform, with the shape and dtype of `input`.", "torch", factory = TRUE)
op(randn_like(input, generator = NULL), "Standard normal, likewise.", "torch", factory = TRUE)
op(
  randint(low = NULL, high = NULL, size = NULL, generator = NULL),
  "Whole numbers from `low`, or 0, up to but not including `high`.",
  "torch",
  factory = TRUE
)
op(randperm(n, generator = NULL), "The numbers under `n`, shuffled.", "torch", factory = TRUE)
op(
  normal(mean = 0, std = 1, size = NULL, generator = NULL),
  "Normal, with parameters that broadcast.",
  "torch",
  factory = TRUE
)
op(bernoulli(input, generator = NULL), "1 with these probabilities, and else 0.")
op(
  multinomial(input, num_samples, replacement = FALSE, generator = NULL),
  "Positions, drawn by the weights in each row."
)
op(poisson(input, generator = NULL), "Counts with these rates.", "torch")
op(uniform_(input, from = 0, to = 1, generator = NULL), "Fills with uniform draws.", "method")
op(normal_(input, mean = 0, std = 1, generator = NULL), "Fills with normal draws.", "method")
op(exponential_(input, lambd = 1, generator = NULL), "Fills with exponential draws of this rate.", "method")
r_op(
  "random_",
  function(self, from = NULL, to = NULL, generator = NULL) {
    is_open <- !is.null(from) && !missing(to) && is.null(to)
    native("random_", input = self, from = from, to = if (is_open) Inf else to, generator = generator)
  },
  "Fills with whole numbers from `from` and under `to`. A single number is `to`, and `to = NULL` is the dtype's limit.",
  "method"
)
op(bernoulli_(input, p = 0.5, generator = NULL), "Fills with 1 with probability `p`, and else 0.", "method")
