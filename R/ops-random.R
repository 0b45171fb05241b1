#' Random tensors
#'
#' After `torch$manual_seed(n)`, draws are those of PyTorch on the CPU in `float32` and `float64`, normals up to
#' rounding. Until then they are seeded from the generator of R, so `set.seed()` makes a script repeatable.
#' Forked workers draw different numbers. `float128` draws have 113 random bits.
#' @eval op_docs("random")
#' @examples
#' torch$manual_seed(1)
#' torch$rand(2, 2)
#' torch$manual_seed(NULL)
#' set.seed(1)
#' torch$randn(3, dtype = torch$float128)
#' @include registry.R
NULL

help_page("random")
op(manual_seed(seed), "Seeds the generator. `NULL` hands the seeding back to R.", "torch", silent = TRUE)
op(rand(...size), "Uniform, from 0 up to 1.", "torch", factory = TRUE)
op(randn(...size), "Standard normal.", "torch", factory = TRUE)
