# Binomial coefficients and the beta function.
#' @include in-quad-replacements.R
NULL

replace_function("base", "choose", function(n, k) binary_special("choose", n, k, binomial_coefficient))
replace_function("base", "lchoose", function(n, k) binary_special("lchoose", n, k, binomial_coefficient, log = TRUE))
replace_function("base", "beta", function(a, b) binary_special("beta", a, b, beta_function, positive = TRUE))
replace_function("base", "lbeta", function(a, b) binary_special("lbeta", a, b, log_beta, positive = TRUE))

# Base R's own result stands where an argument is not finite, or is outside the domain.
binary_special <- function(name, a, b, f, positive = FALSE, ...) {
  given <- list(enter_quad(a), enter_quad(b))
  original <- baseenv()[[name]]
  template <- rehearse(original(nearest_doubles(given[[1]]), nearest_doubles(given[[2]])), sys.call(sys.parent()))
  if (length(template) == 0) {
    return(template)
  }
  given <- lapply(given, function(x) quad_tensor(gather(x, rep_len(seq_along(x), length(template)))))
  usable <- Reduce(`&`, lapply(given, function(x) is.finite(x) & (x > if (positive) 0 else -Inf)))
  result <- quad_tensor(as.vector(unclass(template)))
  shaped_as(template, computed_where(result, usable, function(a, b) f(a, b, ...), given[[1]], given[[2]]))
}

# Replaces the chosen elements of a vector by `f` of the same elements of the further arguments.
computed_where <- function(result, chosen, f, ...) {
  if (!any(chosen)) {
    return(result)
  }
  places <- torch$nonzero(chosen)$flatten()
  result$index_copy(0, places, do.call(f, lapply(list(...), function(x) x$index_select(0, places))))
}

binomial_coefficient <- function(n, k, log = FALSE) {
  # Every whole coefficient that a quad can hold has fewer factors than this.
  most_factors <- 64
  k <- round(k)
  k <- torch$where(n >= 0 & n == round(n), torch$minimum(k, n - k), k)
  result <- computed_where(torch$zeros_like(n), k >= 0 & k <= most_factors, falling_product, n, k)
  result <- computed_where(result, k > most_factors, binomial_from_beta, n, k)
  if (!log) {
    return(result)
  }
  from_beta <- function(n, k) binomial_from_beta(n, k, log = TRUE)
  computed_where(log(abs(result)), k > 0 & !is_normal(result), from_beta, n, k)
}

falling_product <- function(n, k) {
  whole <- n == round(n)
  result <- torch$ones_like(n)
  for (j in seq_len(max(k)$item())) {
    # Splitting off the remainder keeps each step of a whole coefficient within the size of its result, and so exact.
    rest <- torch$where(whole & abs(result) < 2^113, torch$fmod(result, j), 0)
    factor <- n - (j - 1)
    result <- torch$where(k >= j, (result - rest) / j * factor + rest * factor / j, result)
  }
  result
}

binomial_from_beta <- function(n, k, log = FALSE) {
  parity <- 1 - 2 * torch$fmod(k, 2)
  # Up to its sign, the coefficient is B(a, b) times a factor between the poles, and else the reciprocal of that.
  between <- n > -1 & n < k - 1
  a <- torch$where(between, n + 1, torch$where(n < 0, -n, n - (k - 1)))
  b <- torch$where(between, k - n, k)
  factor <- torch$where(between, -parity * sinpi(n) / pi_like(n), torch$where(n < 0, parity * k, k))
  if (log) {
    return(torch$where(between, 1, -1) * (log_beta(a, b) + log(abs(factor))))
  }
  product <- beta_function(a, b) * factor
  torch$where(between, product, 1 / product)
}

beta_function <- function(a, b) {
  result <- beta_from_gamma(a, b)
  computed_where(result, !is_normal(result), function(a, b) exp(stirling_log_beta(a, b)), a, b)
}

log_beta <- function(a, b) {
  result <- beta_from_gamma(a, b)
  computed_where(log(result), !is_normal(result), stirling_log_beta, a, b)
}

# With no logarithm, whose rounding error would grow in exp(). The result is not a normal number if a part overflows.
beta_from_gamma <- function(a, b) {
  largest_argument <- 1750 # Gamma overflows a little past this.
  p <- torch$minimum(a, b)
  q <- torch$maximum(a, b)
  total <- p + q
  error <- p - (total - q)
  # Both forms of gamma(q) / gamma(p + q) allow for the rounding error of the sum.
  near <- function(p, q, total, error) gamma(q) / gamma(total) * (1 - torch$digamma(total) * error)
  far <- function(p, q, total, error) {
    shortfall <- torch$where(p < q / 2, log1p_shortfall((p / q)$clamp(0, 0.5)), 1 - log1p(p / q) * q / p)
    power <- p * shortfall + log1p(p / q) / 2 + stirling_remainder(q) - stirling_remainder(total)
    total^-p * exp(power - p * error / total)
  }
  ratio <- computed_where(torch$zeros_like(p), total < largest_argument, near, p, q, total, error)
  ratio <- computed_where(ratio, total >= largest_argument & p < largest_argument, far, p, q, total, error)
  computed_where(torch$zeros_like(p), is_normal(ratio), function(p, ratio) gamma(p) * ratio, p, ratio)
}

stirling_log_beta <- function(a, b) {
  p <- torch$minimum(a, b)
  q <- torch$maximum(a, b)
  remainders <- stirling_remainder(p) + stirling_remainder(q) - stirling_remainder(p + q)
  growth <- log1p(p / q)
  remainders + (log_two_pi(p) - log(q)) / 2 + (p - 0.5) * (log_quotient(p, q) - growth) - q * growth
}
