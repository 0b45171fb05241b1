#' @include distr-continuous.R
NULL

# Whichever matrix is given, the formulas use the covariance's Cholesky factor.
prepare_multivariate_normal <- function(p) {
  name <- names(p)[2]
  size <- utils::tail(dim(p$loc), 1)
  if (length(size) == 0 || !identical(utils::tail(dim(p[[2]]), 2), c(size, size))) {
    abort(
      "shape",
      "`loc` of shape ",
      shape_text(dim(p$loc)),
      " and `",
      name,
      "` of shape ",
      shape_text(dim(p[[2]])),
      " do not fit together."
    )
  }
  factor <- switch(
    name,
    scale_tril = p$scale_tril$tril(),
    covariance_matrix = torch$linalg$cholesky(p$covariance_matrix),
    precision_matrix = inverse_factor(p$precision_matrix)
  )
  list(factor = factor, loc = torch$broadcast_tensors(p$loc, factor$select(-1, 0))[[1]])
}

# In reverse order, a precision's factor is the inverse of a covariance's. An error should count the minors forwards.
inverse_factor <- function(precision) {
  reversed <- withCallingHandlers(
    torch$linalg$cholesky(precision$flip(-2, -1)),
    quadtorch_error = function(condition) torch$linalg$cholesky(precision)
  )
  torch$linalg$solve_triangular(
    reversed$flip(-2, -1)$mT,
    eye_like(precision$size(-1), precision),
    upper = FALSE
  )
}

half_log_det <- function(p) log(p$factor$diagonal(0, -2, -1))$sum(-1)

# The squared length of L^-1 times each vector. One factor takes all the vectors in one solve.
whitened_square <- function(factor, x) {
  if (factor$ndim > 2) {
    return((torch$linalg$solve_triangular(factor, x$unsqueeze(-1), upper = FALSE)^2)$sum(c(-2, -1)))
  }
  columns <- torch$linalg$solve_triangular(factor, x$reshape(-1, nrow(factor))$t(), upper = FALSE)
  (columns^2)$sum(0)$reshape(utils::head(dim(x), -1))
}

normal_constant <- function(p) p$loc$size(-1) * log_two_pi(p$loc) / 2 + half_log_det(p)
for_each_loc <- function(p, matrix) matrix$expand(c(dim(p$loc), p$loc$size(-1)))

multivariate_normal_kl <- function(p, q) {
  if (p$loc$size(-1) != q$loc$size(-1)) {
    abort("shape", "The two distributions have ", p$loc$size(-1), " and ", q$loc$size(-1), " dimensions.")
  }
  # Solving for the difference of the factors keeps the digits of a small divergence.
  across <- torch$linalg$solve_triangular(q$factor, p$factor - q$factor, upper = FALSE)$tril(-1)
  along <- scale_kl(p$factor$diagonal(0, -2, -1), q$factor$diagonal(0, -2, -1))
  along$sum(-1) + half_square(across)$sum(c(-2, -1)) + whitened_square(q$factor, q$loc - p$loc) / 2
}

multivariate_normal_log_prob <- function(p, x) {
  offset <- x - p$loc
  square <- whitened_square(p$factor, offset)
  # An infinite step of the solve makes NaN of the later ones.
  -torch$where(is.na(square) & !is.na(offset)$any(-1), Inf, square) / 2 - normal_constant(p)
}

distribution(
  "MultivariateNormal",
  function(loc = required, covariance_matrix = NULL, precision_matrix = NULL, scale_tril = NULL) NULL,
  "Returns the normal distribution of vectors with the mean `loc`. Give one of the three matrices.",
  c(loc = "real", covariance_matrix = "symmetric", precision_matrix = "symmetric", scale_tril = "cholesky"),
  events = 1,
  batched = "loc",
  one_of = c("covariance_matrix", "precision_matrix", "scale_tril"),
  prepare = prepare_multivariate_normal,
  support = anywhere,
  rsample = function(p, shape) p$loc + (normal_draws(shape, p$loc)$unsqueeze(-2) %**% p$factor$mT)$squeeze(-2),
  log_prob = multivariate_normal_log_prob,
  mean = function(p) p$loc,
  variance = function(p) (p$factor^2)$sum(-1)$expand_as(p$loc),
  stddev = function(p) torch$linalg$vector_norm(p$factor, dim = -1)$expand_as(p$loc),
  entropy = function(p) (normal_constant(p) + p$loc$size(-1) / 2)$expand(utils::head(dim(p$loc), -1)),
  scale_tril = function(p) for_each_loc(p, p$factor),
  covariance_matrix = function(p) for_each_loc(p, p$factor %**% p$factor$mT),
  precision_matrix = function(p) for_each_loc(p, torch$cholesky_inverse(p$factor))
)
