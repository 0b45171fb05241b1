# The records of elementwise ops: see op_record(). After a change here, run `make fixtures`.

# Casts and fills
op_record(
  x$to(torch$float16),
  x$to(torch$int32),
  x$to(dtype = torch$bool),
  x$to("cpu", torch$float64),
  x$to(at(1)),
  special$to(torch$bool),
  smooth = FALSE
)
op_record(x$type(torch$int32), x$type("torch.HalfTensor"), x$type(torch$FloatTensor), smooth = FALSE)
op_record(x$type_as(at(1)), at(1, 2)$type_as(x), smooth = FALSE)
op_record(x$bool())
op_record(positive$byte())
op_record(x$char())
op_record(x$short())
op_record(x$int())
op_record(x$long())
op_record(x$half(), special$half(), smooth = FALSE)
op_record(x$bfloat16(), special$bfloat16(), smooth = FALSE)
op_record(x$float(), smooth = FALSE)
op_record(x$double(), smooth = FALSE)
op_record(x$cfloat(), smooth = FALSE)
op_record(x$cdouble(), smooth = FALSE)
op_record(x$cpu())
op_record(torch$clone(x), none$clone())
op_record(x$t()$contiguous())
op_record(x$clone()$copy_(v), x$clone()$copy_(y), x$clone()$narrow(1L, 1L, 1L)$copy_(s))
op_record(x$clone()$fill_(3L), x$clone()$fill_(s))
op_record(x$clone()$zero_())
op_record(
  x$clone()$fill_diagonal_(5L),
  cube$reshape(8L, 3L)$clone()$fill_diagonal_(1L, TRUE),
  cube$narrow(1L, 0L, 2L)$narrow(2L, 0L, 2L)$clone()$fill_diagonal_(1L)
)

# The parts of complex numbers
op_record(torch$complex(x, y), torch$complex(x, v), torch$complex(none, none), dtypes = c("float32", "float64"))
op_record(torch$real(x), s$real, x$t()$real$select(0L, 1L))
op_record(torch$imag(torch$complex(x, y)), dtypes = c("float32", "float64"), complex = alist(torch$imag(x), s$imag))
op_record(
  torch$view_as_real(torch$complex(x, y)),
  dtypes = c("float32", "float64"),
  complex = alist(torch$view_as_real(x), torch$view_as_real(s), torch$view_as_real(v$expand(2L, 4L)))
)
op_record(
  torch$view_as_complex(x$reshape(6L, 2L)$contiguous()),
  dtypes = c("float32", "float64"),
  complex = alist(torch$view_as_complex(torch$view_as_real(x)$narrow(1L, 1L, 2L)))
)
op_record(torch$conj(x), s$conj(), none$conj())
op_record(torch$conj_physical(x))
op_record(torch$resolve_conj(x), x$conj()$resolve_conj())
op_record(torch$is_conj(x))
op_record(x$H)
op_record(cube$mH)
op_record(torch$adjoint(cube))

# Arithmetic
op_record(
  torch$add(x, y),
  x$add(v),
  x$add(2L),
  x$add(0.5),
  x$add(y, alpha = 3L),
  x$add(s),
  none$add(v),
  special$add(special$t()$reshape(3L, 4L)),
  x$add(TRUE),
  mpfr = `+`
)
op_record(torch$sub(x, y), x$sub(v, alpha = 2L), x$sub(100L), s$sub(x), special$sub(special), mpfr = `-`)
op_record(
  torch$mul(x, y),
  x$mul(x),
  x$mul(100L),
  x$mul(0.1),
  single$mul(w),
  x$mul(at(1, 2, 3, 4)),
  special$mul(ties),
  mpfr = `*`
)
op_record(
  torch$div(x, y),
  x$div(3L),
  s$div(v),
  special$div(ties),
  x$div(y, rounding_mode = "floor"),
  x$div(y, rounding_mode = "trunc"),
  special$nan_to_num(NaN, 9, -9)$div(2L, rounding_mode = "floor"),
  mpfr = `/`
)
op_record(torch$true_divide(x, y))
op_record(
  torch$pow(positive, y),
  x$pow(2L),
  x$pow(3L),
  positive$pow(0.5),
  x$pow(-2),
  torch$pow(2, x),
  ties$pow(0L),
  ties$pow(ties$abs()),
  special$pow(ties)$detach(),
  special$nan_to_num(NaN, 9, -9)$pow(ties),
  mpfr = `^`,
  domain = list("positive", c(-300, 300))
)
op_record(torch$neg(x), special$neg(), mpfr = function(x) -x)
op_record(torch$abs(x), ties$abs(), special$abs(), mpfr = abs)
op_record(torch$sign(x), special$sign())
op_record(torch$sgn(x), special$sgn())

# Rounding
op_record(torch$floor(x), special$floor(), mpfr = floor)
op_record(torch$ceil(x), special$ceil(), mpfr = ceiling)
op_record(torch$trunc(x), special$trunc(), mpfr = trunc)
op_record(torch$round(x), special$round(), x$round(decimals = 1L), x$mul(20L)$round(decimals = -1L))
op_record(torch$frac(x), special$frac(), mpfr = function(x) x - trunc(x))
op_record(torch$floor_divide(x, y), x$floor_divide(2L), special$nan_to_num(NaN, 9, -9)$floor_divide(v), smooth = FALSE)
op_record(torch$remainder(x, y), x$remainder(3L), x$remainder(-1.5), special$remainder(v), x$remainder(special))
op_record(
  torch$fmod(x, y),
  x$fmod(3L),
  special$fmod(v),
  mpfr = function(x, y) x - y * trunc(x / y),
  domain = list(c(-1e9, 1e9), c(-3, 3))
)

# Roots, exponentials and logarithms
op_record(torch$sqrt(positive), special$sqrt(), mpfr = sqrt, domain = "positive")
op_record(torch$exp(x), special$exp(), s$exp(), none$exp(), mpfr = exp, domain = list(c(-11000, 11000)))
op_record(torch$exp2(x), special$exp2(), mpfr = function(x) 2^x, domain = list(c(-16000, 16000)))
op_record(torch$expm1(x), special$expm1(), mpfr = expm1, domain = list(c(-100, 100)))
op_record(torch$log(positive), special$log(), mpfr = log, domain = "positive")
op_record(torch$log2(positive), special$log2(), mpfr = log2, domain = "positive")
op_record(torch$log10(positive), special$log10(), mpfr = log10, domain = "positive")
op_record(torch$log1p(positive), special$log1p(), mpfr = log1p, domain = list(c(-1, 10)))

# Circular functions
op_record(torch$sin(x), special$sin(), mpfr = sin)
op_record(torch$cos(x), special$cos(), mpfr = cos)
op_record(torch$tan(unit), special$tan(), mpfr = tan)
op_record(torch$asin(unit), special$asin(), mpfr = asin, domain = list(c(-1, 1)))
op_record(torch$acos(unit), special$acos(), mpfr = acos, domain = list(c(-1, 1)))
op_record(torch$atan(x), special$atan(), mpfr = atan)
op_record(
  torch$atan2(x, y),
  ties$atan2(ties$t()$reshape(3L, 4L)),
  special$atan2(special$roll(2L))$detach(),
  mpfr = function(y, x) atan(y / x) + (x < 0) * sign(y) * Rmpfr::Const("pi", 600)
)
op_record(torch$angle(x), special$angle())
op_record(torch$polar(positive, y), torch$polar(s, v), dtypes = c("float32", "float64"))

# Hyperbolic and logistic functions
op_record(torch$sinh(x), special$sinh(), mpfr = sinh, domain = list(c(-11000, 11000)))
op_record(torch$cosh(x), special$cosh(), mpfr = cosh, domain = list(c(-50, 50)))
op_record(torch$tanh(x), special$tanh(), mpfr = tanh, domain = list(c(-50, 50)))
op_record(torch$asinh(x), special$asinh(), mpfr = asinh)
op_record(
  torch$acosh(positive$add(1L)),
  special$acosh()$detach(),
  mpfr = function(x) acosh(Rmpfr::roundMpfr(Rmpfr::roundMpfr(x + 1, 113), 600)),
  domain = list(c(0, 9))
)
op_record(torch$atanh(unit), special$atanh(), mpfr = atanh, domain = list(c(-1, 1)))
op_record(
  torch$sigmoid(x),
  special$sigmoid(),
  mpfr = function(x) 1 / (1 + exp(-x)),
  domain = list(c(-200, 200))
)
op_record(
  torch$logit(unit),
  special$logit(),
  x$logit(eps = 0.125),
  mpfr = function(x) log(x / (1 - x)),
  domain = list(c(0, 1))
)

# Error and gamma functions
op_record(torch$erf(x), special$erf(), mpfr = function(x) Rmpfr::erf(x), ulps = 1, domain = list(c(-9, 9)))
op_record(torch$erfc(x), special$erfc(), mpfr = function(x) Rmpfr::erfc(x), ulps = 1, domain = list(c(-3, 12)))
op_record(torch$erfinv(unit), special$erfinv(), mpfr = function(y) inverse_erf(y), ulps = 4, domain = list(c(-1, 1)))
op_record(
  torch$lgamma(positive),
  x$div(2L)$sub(0.1)$lgamma(),
  special$lgamma()$detach(),
  mpfr = lgamma,
  ulps = 8,
  domain = list(c(-1.9, 60))
)
op_record(
  torch$digamma(positive),
  x$mul(0.25)$sub(2.02)$digamma(),
  special$digamma()$detach(),
  mpfr = digamma,
  ulps = 8,
  domain = list(c(-0.4, 60)),
  dtypes = c(integer_dtypes, "float64"),
  rough = TRUE
)

op_record(torch$polygamma(2L, positive), positive$polygamma(5L), dtypes = "float64")
op_record(torch$mvlgamma(positive$add(1L), 3L), dtypes = c("float32", "float64"))
op_record(torch$special$zeta(positive$add(1L)$detach(), unit), torch$special$zeta(3, positive), smooth = FALSE)

# Tails. PyTorch has no gradient in the shape.
op_record(torch$special$erfcx(x), torch$special$erfcx(special)$detach())
op_record(torch$special$ndtr(x), torch$special$ndtr(special)$detach())
op_record(torch$special$log_ndtr(x), torch$special$log_ndtr(special)$detach())
op_record(torch$special$ndtri(unit), torch$special$ndtri(special)$detach())
op_record(torch$igamma(positive$detach(), unit), special$igamma(special$t()$reshape(3L, 4L))$detach(), smooth = FALSE)
op_record(torch$igammac(positive$detach(), unit), ties$igammac(special)$detach(), smooth = FALSE)

# Bessel's functions. PyTorch's J and Y are good to 7 digits even in float64.
op_record(torch$i0(x))
op_record(torch$special$i1(x), torch$special$i1(ties))
op_record(torch$special$i0e(x), torch$special$i0e(ties))
op_record(torch$special$i1e(x), torch$special$i1e(ties))
op_record(torch$special$bessel_j0(x), dtypes = "float32")
op_record(torch$special$bessel_j1(x), dtypes = "float32")
op_record(torch$special$bessel_y0(positive), dtypes = "float32")
op_record(torch$special$bessel_y1(positive), dtypes = "float32")
op_record(torch$special$modified_bessel_k0(positive))
op_record(torch$special$modified_bessel_k1(positive))
op_record(torch$special$scaled_modified_bessel_k0(positive))
op_record(torch$special$scaled_modified_bessel_k1(positive))

# Other names, in torch$special
alias_record <- function(...) op_record(..., smooth = FALSE, dtypes = "float64")
alias_record(torch$special$erf(x))
alias_record(torch$special$erfc(x))
alias_record(torch$special$erfinv(unit))
alias_record(torch$special$gammaln(positive))
alias_record(torch$special$digamma(positive$detach()))
alias_record(torch$special$psi(positive$detach()))
alias_record(torch$special$polygamma(2L, positive))
alias_record(torch$special$multigammaln(positive$add(1L), 2L))
alias_record(torch$special$gammainc(positive$detach(), unit))
alias_record(torch$special$gammaincc(positive$detach(), unit))
alias_record(torch$special$i0(x))
alias_record(torch$special$modified_bessel_i0(x))
alias_record(torch$special$modified_bessel_i1(x))
alias_record(torch$special$exp2(x))
alias_record(torch$special$expm1(x))
alias_record(torch$special$log1p(positive))
alias_record(torch$special$xlogy(x, positive))
alias_record(torch$special$expit(x))
alias_record(torch$special$logit(unit))
alias_record(torch$special$round(x))
alias_record(torch$special$softmax(x, 0L))
alias_record(torch$special$log_softmax(x, 1L))
alias_record(torch$special$logsumexp(x, 1L))

# Other functions of elements
op_record(torch$reciprocal(x), special$reciprocal(), mpfr = function(x) 1 / x)
op_record(torch$square(x), special$square())
op_record(
  torch$clamp(x, 0L, 2L),
  x$clamp(-1.5, 2L),
  x$clamp(max = 0.5),
  x$clamp(y),
  x$clamp(v, positive),
  ties$clamp(0L, 1L),
  special$clamp(min = 0L),
  x$clamp(2L, 1L),
  x$clamp(special)
)
op_record(torch$clip(x, 0L, 1L))
op_record(torch$lerp(x, y, 0.25), x$lerp(v, unit), x$lerp(y, 1.5))
op_record(torch$addcmul(x, y, v), s$addcmul(x, y, value = 2L))
op_record(torch$addcdiv(x, y, v), x$addcdiv(y, s, value = -0.5))
op_record(
  torch$hypot(x, y),
  special$hypot(v)$detach(),
  mpfr = function(x, y) sqrt(x^2 + y^2)
)
op_record(torch$copysign(x, y), x$copysign(-1), ties$copysign(special$narrow(1L, 1L, 1L)))
op_record(
  torch$nextafter(x, y),
  special$clamp(-9L, 9L)$nextafter(ties)$detach(),
  ties$nextafter(x)$sub(ties)$sign(),
  smooth = FALSE
)
op_record(
  torch$nan_to_num(special, 1, 2, 3),
  x$nan_to_num(),
  special$nan_to_num()$isfinite(),
  special$nan_to_num(nan = -1, neginf = 0, posinf = 9)
)
op_record(torch$rsqrt(positive), special$rsqrt(), mpfr = function(x) 1 / sqrt(x), domain = "positive")
op_record(
  torch$logaddexp(x, y),
  special$logaddexp(special)$detach(),
  special$logaddexp(v),
  x$mul(1000L)$logaddexp(v),
  mpfr = function(x, y) log(exp(x) + exp(y)),
  ulps = 1,
  domain = list(c(0, 90), c(-90, 90))
)
op_record(
  torch$xlogy(x, positive),
  ties$xlogy(special)$detach(),
  x$xlogy(special),
  torch$xlogy(2, positive),
  x$xlogy(3),
  mpfr = function(x, y) x * log(y),
  ulps = 2,
  domain = list("wide", "positive")
)

# Logic
op_record(torch$eq(ties, ties$t()$reshape(3L, 4L)), ties$eq(2L), special$eq(special), x$eq(0.5), none$eq(v))
op_record(torch$ne(ties, v), special$ne(special))
op_record(torch$lt(x, y), ties$lt(1L), special$lt(ties))
op_record(torch$le(x, y), ties$le(1L), special$le(ties))
op_record(torch$gt(x, v), ties$gt(0.5), special$gt(ties))
op_record(torch$ge(x, s), ties$ge(2L), special$ge(ties))
op_record(torch$equal(x, x), x$equal(y), special$equal(special), x$equal(v), none$equal(none))
op_record(torch$isnan(special))
op_record(torch$isinf(special))
op_record(torch$isfinite(special))
op_record(torch$logical_and(ties, special), ties$logical_and(at(0, 1, 2, 0)))
op_record(torch$logical_or(ties, special))
op_record(torch$logical_xor(ties, special))
op_record(torch$logical_not(special))
op_record(
  torch$all(ties),
  ties$all(1L),
  ties$all(0L, TRUE),
  none$all(),
  none$all(0L),
  cube$all(list(0L, 2L)),
  s$all(0L)
)
op_record(torch$any(ties), ties$any(-1L), none$any(), special$any(0L, keepdim = TRUE))
op_record(
  torch$isclose(x, y, atol = 1.5),
  special$isclose(special),
  special$isclose(special, equal_nan = TRUE),
  x$isclose(y, rtol = 0.7)
)
op_record(torch$allclose(x, x), x$allclose(y), x$allclose(y, atol = 100), special$allclose(special))
op_record(torch$bitwise_and(x, y), x$bitwise_and(6L), smooth = FALSE)
op_record(torch$bitwise_or(x, v), smooth = FALSE)
op_record(torch$bitwise_xor(x, y), smooth = FALSE)
op_record(torch$bitwise_not(x), smooth = FALSE)

op_record(torch$subtract(x, y), torch$subtract(x, v, alpha = 2L))
op_record(torch$multiply(x, y))
op_record(torch$divide(x, y), torch$divide(x, y, rounding_mode = "floor"), complex = alist(torch$divide(x, y)))
op_record(torch$negative(x))
