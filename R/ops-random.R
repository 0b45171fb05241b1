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
op_help("rand", "Uniform, from 0 up to 1.")
op_help("randn", "Standard normal.")
op_help("rand_like", "Uniform, with the shape and dtype of `input`.")
op_help("randn_like", "Standard normal, likewise.")
op_help("randint", "Whole numbers from `low`, or 0, up to but not including `high`.")
op_help("randperm", "The numbers under `n`, shuffled.")
op_help("normal", "Normal, with parameters that broadcast.")
op_help("bernoulli", "1 with these probabilities, and else 0.")
op_help("multinomial", "Positions, drawn by the weights in each row.")
op_help("poisson", "Counts with these rates.")
op_help(
  "nn$functional$gumbel_softmax",
  paste(
    "A draw of one class that has a gradient: the softmax of the logits plus Gumbel noise, at the temperature `tau`.",
    "With `hard`, the result is 1 at the class and 0 elsewhere, and keeps the softmax's gradient.",
    "`eps` has no effect, as in PyTorch."
  )
)
op_help("uniform_", "Fills with uniform draws.")
op_help("normal_", "Fills with normal draws.")
op_help("exponential_", "Fills with exponential draws of this rate.")
r_op(
  "random_",
  function(self, from = NULL, to = NULL, generator = NULL) {
    is_open <- !is.null(from) && !missing(to) && is.null(to)
    native("random_", input = self, from = from, to = if (is_open) Inf else to, generator = generator)
  },
  "Fills with whole numbers from `from` and under `to`. A single number is `to`, and `to = NULL` is the dtype's limit.",
  "method"
)
op_help("bernoulli_", "Fills with 1 with probability `p`, and else 0.")
