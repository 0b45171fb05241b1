# What keeps the distributions' formulas accurate at any size. The saddle-point forms follow Loader, "Fast and accurate
# computation of binomial probabilities" (2000). A name that ends in `error` is a true value less its rounded form.

pi_like <- function(x) torch$tensor("pi", dtype = x$dtype)
log_two_pi <- function(like) log(2 * pi_like(like))
is_normal <- function(x) abs(x) >= torch$finfo(x$dtype)$tiny & is.finite(x)

# Whether work that serves only these elements can be skipped. A trace must keep it, for other inputs.
never <- function(test) is.null(current$tracer) && !any(test)

may_need_gradient <- function(x) !is.null(current$tracer) || x$requires_grad

# The same tensor or list of tensors, with a gradient only where `kept`.
with_gradient_where <- function(x, kept) {
  if (rlang::is_bare_list(x)) {
    return(lapply(x, with_gradient_where, kept))
  }
  if (is_tensor(x) && may_need_gradient(x)) torch$where(kept, x, x$detach()) else x
}

# As torch$where(), but a branch that is not taken passes no NaN back to the local variables that it names.
either <- function(test, yes, no) {
  caller <- parent.frame()
  branch <- function(code, taken, other) {
    # Beside a constant, a branch is still needed for its shape and its graph.
    if (length(all.vars(other)) > 0 && length(test) > 0 && never(taken)) {
      return(0)
    }
    variables <- mget(intersect(all.vars(code), names(caller)), caller)
    eval(code, lapply(variables, with_gradient_where, taken), caller)
  }
  torch$where(test, branch(substitute(yes), test, substitute(no)), branch(substitute(no), !test, substitute(yes)))
}

# The value of `sharp` where it is trusted. `rough` is the same function in a form that stays in range, and gives the
# other values and every gradient.
sharpened <- function(rough, sharp, trusted = is_normal(sharp)) {
  torch$where(trusted & is.finite(rough), sharp$detach() + (rough - rough$detach()), rough)
}

# weight * value, and 0 where the weight is 0 even if the value is infinite.
weighted <- function(weight, value) weight * torch$where(weight == 0 & is.infinite(value), 0, value)

# At zero these pass no NaN back to the gradient.
safe_log <- function(x) torch$where(x == 0, -Inf, log(torch$where(x == 0, 1, x)))
safe_log1p <- function(x) torch$where(x == -1, -Inf, log1p(torch$where(x == -1, 0, x)))

# log(a / b), to its last digits near 1 and where the quotient is out of range.
log_quotient <- function(a, b, log_a = safe_log(a), log_b = safe_log(b)) {
  ratio <- a / b
  sharp <- torch$where(ratio > 0.5, log1p((a - b) / b), log(ratio))
  sharpened(log_a - log_b, sharp, is_normal(ratio) & is_normal(a) & is_normal(b))
}

# The square root of x, which may be out of range where its logarithm is not.
root_of <- function(x, log_x) sharpened(exp(log_x / 2), sqrt(x), is_normal(x))

# factor * exp(power), where the exponential alone may be out of range.
times_exp <- function(factor, power) {
  root <- exp(power / 2)
  factor * root * root
}

# a * b - c, with no rounding of the product.
product_less <- function(a, b, c) (a * b - c) + native("product_error", a = a, b = b)

finite_part <- function(x) x$detach()$nan_to_num(0, 0, 0)
quotient_error <- function(a, b) finite_part(-product_less(a / b, b, a) / b)

# Over the last dim. Quads add exactly.
sum_error <- function(x, total) {
  finite_part(torch$cat(list(x, -total), -1)$detach()$quad()$sum(-1, TRUE)$to(x$dtype))
}

# Adds the `rest` of each share up to 1. That of a dominant share is the sum of the others, which does not cancel, and
# gives that share its logarithm and its slopes.
with_rest <- function(value, log) {
  dominant <- value > 0.75
  rest <- torch$where(dominant, torch$where(dominant, 0, value)$sum(-1, TRUE), 1 - value)
  list(
    value = sharpened(torch$where(dominant, 1 - rest, value), value, dominant),
    log = torch$where(dominant, log1p(-torch$where(dominant, rest, 0)), log),
    rest = rest
  )
}

# Each entry over the sum of the last dim: its `value`, the `error` of that, its `log`, and its `rest`.
shares_of <- function(x) {
  # Scaling by a power of 2 is exact.
  scale <- torch$where(is.infinite(x$sum(-1, TRUE)), torch$full_like(x, 2^-64), 1)
  scaled <- x * scale
  total <- scaled$sum(-1, TRUE)
  # A lone infinity has it all.
  value <- torch$where(is.infinite(x) & is.infinite(x)$sum(-1, TRUE) == 1, 1, scaled / total)
  error <- quotient_error(scaled, total) - finite_part(value * sum_error(scaled, total) / total)
  rough_log <- safe_log(x) + log(scale) - log(total)
  c(with_rest(value, sharpened(rough_log, log(value), is_normal(value))), list(error = error))
}

# 1 - log1p(x) / x, for |x| <= 1/2.
log1p_shortfall <- function(x) native("log1p_shortfall", x = x)

# x^order times that derivative of lgamma(x) - (x - 1/2) log(x) + x - log(2 pi) / 2.
stirling_remainder <- function(x, order = 0L) native("stirling_remainder", x = x, order = order)

# digamma(x) - log(x).
digamma_less_log <- function(x) (stirling_remainder(x, 1L) - 0.5) / x

# log(k!) - k log(k) + k.
factorial_remainder <- function(k) either(k == 0, k, stirling_remainder(k) + (log_two_pi(k) + log(k)) / 2)

# x log(x / m) + m - x, which is never negative. Close to zero its digits are those of `excess`, which is m - x.
poisson_deviance <- function(x, m, excess = m - x, log_m = safe_log(m), log_x = safe_log(x)) {
  either(
    abs(excess / x) < 0.5,
    excess * log1p_shortfall(excess / x),
    torch$where(
      is.infinite(excess),
      Inf,
      excess + x * torch$where(x == 0, 0, log_quotient(x, m, log_x, log_m))
    )
  )
}

# exp(t) - 1 - t. `grown` is expm1(t).
exp_deviance <- function(t, grown = expm1(t)) {
  either(abs(grown) < 0.5, grown * log1p_shortfall(grown), torch$where(is.infinite(t), Inf, grown - t))
}

# log(m^k exp(-m) / k!) + `shift`, for any real k from 0 up. The shift goes in first, so that it can cancel exactly.
log_poisson <- function(k, m, excess = m - k, log_m = safe_log(m), shift = 0) {
  either(
    k < 1,
    torch$where(m == Inf, -Inf, weighted(k, log_m) - m - lgamma(k + 1) + shift),
    shift - factorial_remainder(k) - poisson_deviance(k, m, excess, log_m)
  )
}

beta_tail <- function(a, b, x, upper) (if (upper) torch$special$betaincc else torch$special$betainc)(a, b, x)

# The integral from 0 to 1 of f, which gets its points along a new last dim. Gauss's rule, from the eigenvalues of
# Legendre's recurrence, gains 5 bits with each point if f is analytic within 2 of 0.
unit_integral <- function(f, like) {
  k <- torch$arange(1, if (like$dtype == torch$float128) 25 else 13, dtype = like$dtype)
  rule <- untraced(torch$linalg$eigh(torch$diag(k / sqrt(4 * k^2 - 1), -1L)))
  weights <- rule[[2]]$select(0, 0)^2
  (f((rule[[1]]$to(like) + 1) / 2) * (weights / sum(weights))$to(like))$sum(-1)
}

# How far lgamma(x) - x log(x) + x, at y, is above its tangent at x. `step` is y - x.
lgamma_curvature <- function(x, y, step = y - x) {
  near <- function(x, step) {
    unit_integral(like = x, function(t) {
      between <- x$unsqueeze(-1) + t * step$unsqueeze(-1)
      (1 - t) * (step$unsqueeze(-1) / between)^2 * (0.5 + stirling_remainder(between, 2L))
    })
  }
  either(
    abs(step / x) < 0.5,
    near(x, step),
    stirling_remainder(y) - stirling_remainder(x) - log_quotient(y, x) / 2 - step * digamma_less_log(x)
  )
}
