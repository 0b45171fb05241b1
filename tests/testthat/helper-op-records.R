# One record for each op: see op_record(). After a change here, run `make fixtures`.

# Making tensors
op_record(
  torch$tensor(list(1.5, 2)),
  torch$tensor(list(list(1L, 2L), list(3L, 4L))),
  torch$tensor(TRUE),
  torch$tensor(list()),
  torch$tensor(list(1L, 2.5))
)
op_record(torch$as_tensor(x), torch$as_tensor(x, dtype = torch$float64), smooth = FALSE)
op_record(torch$scalar_tensor(3L), torch$scalar_tensor(2.5, dtype = torch$float64))
op_record(torch$zeros(2L, 3L), torch$zeros(list()), torch$zeros(0L, dtype = torch$int8))
op_record(torch$ones(list(2L, 1L)), torch$ones(2L, dtype = torch$bool))
op_record(
  torch$full(list(2L), 1.5),
  torch$full(list(2L), 3L),
  torch$full(list(), TRUE),
  torch$full(list(1L), 2.5, dtype = torch$int32)
)
op_record(torch$zeros_like(x), torch$zeros_like(s, dtype = torch$int16))
op_record(torch$ones_like(x), torch$ones_like(none))
op_record(torch$full_like(x, 2.5), torch$full_like(x, 7L, dtype = torch$float16))
op_record(x$new_tensor(list(1, 2)))
op_record(x$new_zeros(2L, 1L), x$new_zeros(list(1L), dtype = torch$uint8))
op_record(x$new_ones(list(2L, 1L)))
op_record(x$new_full(list(2L), 3L))
op_record(torch$eye(3L), torch$eye(2L, 4L, dtype = torch$int32), torch$eye(0L), torch$eye(3L, 1L))
op_record(
  torch$arange(5L),
  torch$arange(4),
  torch$arange(1L, 10L, 3L),
  torch$arange(0, 1, 0.1),
  torch$arange(5L, 0L, -2L),
  torch$arange(2L, 2L),
  torch$arange(1, 1.3, 0.1, dtype = torch$float64),
  torch$arange(end = 3L),
  torch$arange(0L, 2L, 0.5)
)
op_record(torch$range(1L, 4L), torch$range(0, 1, 0.25), torch$range(1L, 6L, 2L, dtype = torch$int64))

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

# Views
op_record(
  x$contiguous()$view(2L, -1L),
  s$view(1L, 1L),
  none$view(4L, 0L),
  x$t()$view(2L, 2L, 3L),
  v$expand(2L, 4L)$view(2L, 2L, 2L)
)
op_record(x$contiguous()$view_as(y$t()))
op_record(torch$reshape(x, list(2L, 6L)), x$t()$reshape(-1L), s$reshape(list()), none$reshape(2L, 0L))
op_record(x$reshape_as(y$t()))
op_record(
  torch$flatten(cube),
  cube$flatten(1L),
  cube$flatten(0L, -2L),
  s$flatten(),
  none$flatten(),
  cube$flatten(1L, 1L)
)
op_record(torch$unflatten(x, 1L, list(2L, -1L)), cube$unflatten(0L, list(1L, 2L, 1L)))
op_record(torch$squeeze(single), single$squeeze(1L), single$squeeze(0L), s$squeeze(0L), single$squeeze(list(0L, 1L)))
op_record(torch$unsqueeze(x, 1L), x$unsqueeze(-1L), s$unsqueeze(0L), none$unsqueeze(-3L))
op_record(torch$permute(cube, list(2L, 0L, 1L)), cube$permute(-1L, 1L, 0L), s$permute(list()))
op_record(torch$movedim(cube, 0L, -1L), cube$movedim(list(2L, 0L), list(0L, 1L)), s$movedim(0L, 0L))
op_record(torch$transpose(cube, 0L, -1L), x$transpose(1L, 1L), s$transpose(0L, -1L))
op_record(torch$t(x), v$t(), s$t(), none$t())
op_record(x$T)
op_record(cube$mT)
op_record(single$expand(2L, -1L, 4L, 3L), s$expand(2L), v$expand(0L, 4L))
op_record(v$expand_as(x))
op_record(torch$broadcast_to(v, list(2L, 4L)))
op_record(torch$broadcast_tensors(single, w, s))
op_record(torch$narrow(x, 1L, 1L, 2L), x$narrow(0L, -2L, 2L), x$narrow(-1L, 4L, 0L))
op_record(torch$select(cube, 1L, 2L), x$select(-1L, -1L), v$select(0L, 0L))
op_record(x$unfold(1L, 2L, 1L), cube$unfold(-2L, 2L, 2L), s$unfold(0L, 1L, 1L), v$unfold(0L, 0L, 1L))
op_record(torch$diagonal(x), x$diagonal(2L), x$diagonal(-1L), cube$diagonal(1L, 2L, 0L), x$diagonal(7L))

# Joining
op_record(
  torch$cat(list(x, y)),
  torch$cat(list(x, y, x), -1L),
  torch$cat(list(x, none)),
  torch$cat(list(v, at(1, 2))),
  torch$cat(list(x, v$narrow(0L, 0L, 0L)))
)
op_record(torch$stack(list(x, y)), torch$stack(list(x, y), -1L), torch$stack(list(s, s)))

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
  ulps = 1,
  domain = list("positive", c(-300, 300))
)
op_record(torch$neg(x), special$neg(), mpfr = function(x) -x)
op_record(torch$abs(x), ties$abs(), special$abs(), mpfr = abs)
op_record(torch$sign(x), special$sign())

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
op_record(torch$exp(x), special$exp(), s$exp(), none$exp(), mpfr = exp, ulps = 1, domain = list(c(-11000, 11000)))
op_record(torch$exp2(x), special$exp2(), mpfr = function(x) 2^x, ulps = 1, domain = list(c(-16000, 16000)))
op_record(torch$expm1(x), special$expm1(), mpfr = expm1, ulps = 1, domain = list(c(-100, 100)))
op_record(torch$log(positive), special$log(), mpfr = log, ulps = 1, domain = "positive")
op_record(torch$log2(positive), special$log2(), mpfr = log2, ulps = 1, domain = "positive")
op_record(torch$log10(positive), special$log10(), mpfr = log10, ulps = 1, domain = "positive")
op_record(torch$log1p(positive), special$log1p(), mpfr = log1p, ulps = 1, domain = list(c(-1, 10)))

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

# Extremes
op_record(
  torch$max(x),
  x$max(1L),
  cube$max(-2L, TRUE),
  x$max(y),
  ties$max(),
  ties$max(1L),
  special$max(0L),
  s$max(0L),
  none$max(1L)
)
op_record(torch$min(x), x$min(dim = 0L), x$min(v), ties$min(), special$min(), ties$min(1L, keepdim = TRUE))
op_record(torch$amax(cube, list(0L, 2L)), x$amax(), ties$amax(1L, TRUE), s$amax(0L))
op_record(torch$amin(cube, -1L), ties$amin(0L))
op_record(
  torch$argmax(x),
  x$t()$argmax(),
  cube$argmax(1L),
  ties$argmax(1L, TRUE),
  special$argmax(),
  x$argmax(keepdim = TRUE)
)
op_record(torch$argmin(x), ties$argmin(-1L), special$argmin(0L))
op_record(torch$maximum(x, y), ties$maximum(ties$t()$reshape(3L, 4L)), special$maximum(v), mpfr = function(x, y) {
  Rmpfr::pmax(x, y)
})
op_record(torch$minimum(x, v), special$minimum(ties))

# Reductions
op_record(
  torch$sum(x),
  x$sum(0L),
  cube$sum(list(0L, -1L), TRUE),
  s$sum(0L),
  none$sum(),
  none$sum(0L),
  none$sum(1L),
  special$sum(1L),
  x$sum(list()),
  cube$permute(2L, 0L, 1L)$sum(1L),
  ties$sum(dtype = torch$float64),
  ties$sum(1L, dtype = torch$int8)
)
op_record(
  torch$mean(x),
  cube$mean(list(1L, 2L)),
  x$mean(-1L, TRUE),
  none$mean(0L),
  s$mean(),
  ties$mean(dtype = torch$float64),
  nan = 4
)

# Products
op_record(
  torch$matmul(x, square),
  x$matmul(v),
  w$matmul(x),
  v$matmul(v),
  cube$matmul(square),
  cube$matmul(v),
  w$matmul(cube),
  squares$matmul(cube),
  x$t()$matmul(squares),
  single$unsqueeze(1L)$matmul(squares),
  none$matmul(square),
  none$t()$matmul(none),
  special$matmul(square),
  dtypes = c(integer_dtypes, real_dtypes)
)
op_record(torch$dot(v, v$neg()))
op_record(torch$mv(x, v))
op_record(torch$mm(x, y$t()))
op_record(torch$bmm(squares, cube))

# Linear algebra
op_record(
  torch$linalg$solve(square, v),
  torch$linalg$solve(square, x$t()),
  torch$linalg$solve(squares, cube),
  torch$linalg$solve(squares, w),
  torch$linalg$solve(squares, single$squeeze(1L)),
  torch$linalg$solve(square, x, left = FALSE),
  torch$linalg$solve(square, cube$mT),
  torch$linalg$solve(square, none$t()),
  torch$linalg$solve(squares, x)
)
op_record(torch$linalg$inv(square), torch$linalg$inv(squares), torch$linalg$inv(none$narrow(1L, 0L, 0L)))
op_record(torch$inverse(square))

# Sequences
op_record(
  torch$linspace(0, 1, 5L),
  torch$linspace(1L, 10L, 4L, dtype = torch$int64),
  torch$linspace(2, -1, 1L),
  torch$linspace(0, 1, 0L),
  torch$linspace(0.1, 0.7, 7L, dtype = torch$float64)
)
op_record(
  torch$logspace(-2, 2, 5L),
  torch$logspace(0L, 3L, 4L, base = 2),
  torch$logspace(0.5, 1, 3L, dtype = torch$float64)
)
op_record(torch$meshgrid(v, w, indexing = "ij"), torch$meshgrid(list(v, w, s), indexing = "xy"))
op_record(
  torch$vander(v),
  torch$vander(w, 4L, TRUE),
  torch$vander(v, N = 0L),
  dtypes = c("int8", "int64", "float32", "float64")
)
op_record(x$type(torch$int32), x$type("torch.HalfTensor"), x$type(torch$FloatTensor), smooth = FALSE)

# More elementwise functions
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
  mpfr = function(x, y) sqrt(x^2 + y^2),
  ulps = 1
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
op_record(torch$rsqrt(positive), special$rsqrt(), mpfr = function(x) 1 / sqrt(x), ulps = 2, domain = "positive")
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

# Circular functions
op_record(torch$sin(x), special$sin(), mpfr = sin, ulps = 1)
op_record(torch$cos(x), special$cos(), mpfr = cos, ulps = 1)
op_record(torch$tan(unit), special$tan(), mpfr = tan, ulps = 1)
op_record(torch$asin(unit), special$asin(), mpfr = asin, ulps = 1, domain = list(c(-1, 1)))
op_record(torch$acos(unit), special$acos(), mpfr = acos, ulps = 1, domain = list(c(-1, 1)))
op_record(torch$atan(x), special$atan(), mpfr = atan, ulps = 1)
op_record(
  torch$atan2(x, y),
  ties$atan2(ties$t()$reshape(3L, 4L)),
  special$atan2(special$roll(2L))$detach(),
  mpfr = function(y, x) atan(y / x) + (x < 0) * sign(y) * Rmpfr::Const("pi", 600),
  ulps = 1
)

# Hyperbolic and logistic functions
op_record(torch$sinh(x), special$sinh(), mpfr = sinh, ulps = 1, domain = list(c(-11000, 11000)))
op_record(torch$cosh(x), special$cosh(), mpfr = cosh, ulps = 1, domain = list(c(-50, 50)))
op_record(torch$tanh(x), special$tanh(), mpfr = tanh, ulps = 1, domain = list(c(-50, 50)))
op_record(torch$asinh(x), special$asinh(), mpfr = asinh, ulps = 1)
op_record(
  torch$acosh(positive$add(1L)),
  special$acosh()$detach(),
  mpfr = function(x) acosh(Rmpfr::roundMpfr(Rmpfr::roundMpfr(x + 1, 113), 600)),
  ulps = 1,
  domain = list(c(0, 9))
)
op_record(torch$atanh(unit), special$atanh(), mpfr = atanh, ulps = 1, domain = list(c(-1, 1)))
op_record(
  torch$sigmoid(x),
  special$sigmoid(),
  mpfr = function(x) 1 / (1 + exp(-x)),
  ulps = 1,
  domain = list(c(-200, 200))
)
op_record(
  torch$logit(unit),
  special$logit(),
  x$logit(eps = 0.125),
  mpfr = function(x) log(x / (1 - x)),
  ulps = 1,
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

# Sums of exponentials
op_record(
  torch$softmax(x, 1L),
  cube$softmax(-2L),
  s$softmax(0L),
  none$softmax(0L),
  special$softmax(0L),
  ties$softmax(0L, dtype = torch$float64),
  dtypes = real_dtypes
)
op_record(torch$log_softmax(x, 0L), ties$log_softmax(1L), special$log_softmax(0L), x$mul(512L)$log_softmax(1L)$detach())
op_record(
  torch$logsumexp(x, 1L),
  cube$logsumexp(list(0L, 2L), TRUE),
  none$logsumexp(0L),
  special$logsumexp(0L)$detach(),
  s$logsumexp(0L),
  nan = 3
)

# More logic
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

# More reductions
op_record(torch$nansum(x), special$nansum(0L), special$nansum(1L, TRUE), none$nansum())
op_record(torch$nanmean(x, 1L), special$nanmean(0L), special$narrow(1L, 0L, 1L)$narrow(0L, 0L, 1L)$nanmean()$detach())
op_record(
  torch$prod(v),
  unit$prod(),
  x$prod(0L),
  cube$prod(1L, TRUE),
  ties$prod(1L),
  ties$prod(0L),
  ties$prod(),
  none$prod(0L),
  s$prod(0L),
  ties$prod(1L, dtype = torch$float64)
)
op_record(torch$count_nonzero(ties), special$count_nonzero(0L), cube$count_nonzero(list(0L, 1L)))
op_record(torch$trace(x), square$trace(), none$trace())

# Norms
op_record(
  torch$norm(x),
  x$norm(1L, 0L),
  x$norm(3L, -1L, TRUE),
  x$norm(Inf, 1L),
  x$norm(-Inf),
  ties$norm(0L),
  x$norm(0.5, 0L),
  x$norm(-2, 1L),
  x$norm(p = 40),
  cube$norm("fro", list(1L, 2L)),
  ties$mul(0L)$norm(),
  ties$norm(2L, 0L),
  ties$norm(0.5),
  none$norm(),
  special$norm(2L, 0L)$detach(),
  s$norm()
)
op_record(torch$dist(x, y), x$dist(v, 1L), x$dist(x))
op_record(
  torch$cdist(x, square),
  torch$cdist(cube, y, p = 1),
  torch$cdist(x, y, Inf),
  torch$cdist(ties, ties),
  torch$cdist(none, x)
)

# Statistics
op_record(
  torch$var(x),
  x$var(0L),
  x$var(FALSE),
  cube$var(list(0L, 2L), keepdim = TRUE),
  x$var(1L, unbiased = FALSE),
  x$var(dim = 1L, correction = 2L),
  special$var(0L)$detach()
)
op_record(torch$std(x), x$std(-1L, correction = 0L), ties$mul(0L)$std(), cube$std(1L, TRUE, TRUE))
op_record(
  torch$cov(x),
  v$cov(),
  x$cov(correction = 0L),
  x$cov(fweights = at(1, 2, 0, 3)),
  x$cov(fweights = at(1, 2, 1, 3), aweights = v$abs()),
  dtypes = c(integer_dtypes, "float32", "float64")
)
op_record(torch$corrcoef(x), v$corrcoef(), dtypes = c("int64", "float32", "float64"))
op_record(
  torch$bincount(at(1, 3, 1, 0)),
  torch$bincount(at(1, 3, 1, 0), v$detach(), 6L),
  torch$bincount(at(), minlength = 2L)
)
op_record(
  torch$histc(x$detach(), 5L),
  ties$detach()$histc(3L, -1L, 2L),
  special$detach()$histc(4L, -1, 1),
  s$detach()$histc(3L),
  dtypes = c("float32", "float64")
)

# Running results
op_record(
  torch$cumsum(x, 1L),
  cube$cumsum(-2L),
  s$cumsum(0L),
  none$cumsum(0L),
  special$cumsum(1L),
  ties$cumsum(0L, dtype = torch$float64)
)
op_record(torch$cumprod(x, 1L), ties$cumprod(1L), ties$cumprod(0L), s$cumprod(-1L), none$cumprod(0L), cube$cumprod(0L))
op_record(torch$diff(x), x$diff(2L), x$diff(dim = 0L, prepend = y, append = y), v$diff(9L), x$diff(0L))

# Order
op_record(
  torch$sort(x),
  cube$sort(1L, TRUE),
  ties$sort(stable = TRUE, descending = TRUE),
  special$sort(dim = 0L, stable = TRUE),
  s$sort(),
  none$sort(0L),
  dtypes = c("int8", "int64", real_dtypes)
)
op_record(
  torch$argsort(x, stable = TRUE),
  special$flatten()$argsort(stable = TRUE, descending = TRUE),
  ties$argsort(dim = 0L, stable = TRUE)
)
op_record(
  torch$topk(x, 2L),
  cube$topk(1L, 0L, FALSE),
  x$topk(0L),
  cube$flatten()$topk(3L),
  special$topk(1L),
  dtypes = real_dtypes
)
op_record(
  torch$kthvalue(x, 2L),
  cube$kthvalue(3L, 1L, TRUE),
  cube$flatten()$kthvalue(7L),
  s$kthvalue(1L),
  dtypes = real_dtypes
)
op_record(
  torch$median(x),
  x$median(1L),
  cube$median(1L, TRUE),
  ties$median(),
  special$median(1L),
  special$median()$detach(),
  none$median()$detach(),
  s$median(),
  dtypes = real_dtypes
)
op_record(
  torch$quantile(x, 0.3),
  x$quantile(unit$select(1L, 0L), 1L),
  cube$quantile(unit$select(0L, 0L), -2L, TRUE),
  x$quantile(0.5, keepdim = TRUE),
  x$quantile(0.5, 1L, interpolation = "lower"),
  x$quantile(0.5, 1L, interpolation = "higher"),
  x$quantile(0.5, 1L, interpolation = "nearest"),
  x$quantile(0.4, 1L, interpolation = "midpoint"),
  special$narrow(0L, 2L, 1L)$quantile(0.5)$detach(),
  x$quantile(1, 0L)
)
op_record(
  torch$unique(ties$detach()),
  ties$detach()$unique(return_inverse = TRUE, return_counts = TRUE),
  none$detach()$unique(return_counts = TRUE),
  ties$detach()$abs()$gt(0L)$long()$unique(dim = 1L, return_inverse = TRUE, return_counts = TRUE),
  s$detach()$unique(return_inverse = TRUE)
)
op_record(
  torch$searchsorted(at(-2, 0, 1), x),
  torch$searchsorted(at(-1, 0, 0, 2), ties, right = TRUE),
  torch$searchsorted(at(1, 2, 3), 2.5, out_int32 = TRUE),
  torch$searchsorted(x, y, sorter = x$argsort(), side = "right"),
  torch$searchsorted(at(0, 1), special)
)

# Indices and masks
op_record(
  torch$index_select(x, 1L, at(3, 0, 3)),
  cube$index_select(-2L, at(1, shape = integer())),
  x$index_select(0L, at()),
  s$index_select(0L, at(0))
)
op_record(torch$take(x, at(11, 0, -1, 5, shape = c(2, 2))), x$t()$take(at(1)))
op_record(
  torch$take_along_dim(x, at(3, 0, 1, shape = c(3, 1)), 1L),
  x$take_along_dim(at(2, 0, shape = c(2, 1)), 0L),
  x$take_along_dim(at(5, 2))
)
op_record(
  torch$gather(x, 1L, at(3, 0, 1, 1, shape = c(2, 2))),
  cube$gather(0L, at(1, 0, 1, shape = c(3, 1, 1))),
  s$gather(0L, at(0, 0))
)
op_record(
  torch$scatter(x, 1L, at(3, 0, 1, 2, 0, 1, 2, 3, shape = c(2, 4)), y$narrow(0L, 0L, 2L)),
  x$scatter(0L, at(2, 0, shape = c(1, 2)), 7L),
  x$scatter(0L, at(2, 0, shape = c(1, 2)), y),
  x$scatter(1L, at(1, 1, shape = c(1, 2)), value = 2L, reduce = "add")
)
op_record(torch$scatter_add(x, 0L, at(2, 2, 0, 1, 2, 0, 0, 1, 2, 1, 1, 1, shape = c(3, 4)), y))
op_record(torch$index_add(x, 0L, at(2, 0, 2), y), x$index_add(1L, at(1, 1, 0, 3), y, alpha = -2L))
op_record(torch$index_copy(x, 1L, at(3, 0), y$narrow(1L, 0L, 2L)))
op_record(torch$index_fill(x, 1L, at(0, -1), 5L), x$index_fill(0L, at(1, 1), s))
op_record(torch$masked_select(x, y$gt(0L)), v$masked_select(x$gt(0L)), none$masked_select(v$gt(0L)))
op_record(torch$masked_fill(x, y$gt(0L), 3L), x$masked_fill(v$lt(0L), s))
op_record(
  torch$where(x$gt(0L), x, y),
  x$where(y$gt(0L), v),
  torch$where(x$gt(0L), 1, 0L),
  torch$where(v$gt(0L), x, 2.5),
  torch$where(ties$gt(0L)),
  torch$where(ties$ne(0L), special, s)
)
op_record(
  torch$nonzero(ties),
  special$nonzero(as_tuple = TRUE),
  s$nonzero(),
  s$nonzero(as_tuple = TRUE),
  none$nonzero()
)

# Rearranging
op_record(torch$flip(cube, list(0L, -1L)), x$flip(1L), s$flip(0L), none$flip(0L))
op_record(torch$roll(x, 5L), x$roll(-1L, 1L), cube$roll(list(1L, 7L), list(0L, 2L)), none$roll(1L, 0L))
op_record(x$`repeat`(2L, 1L), v$`repeat`(2L, 0L, 3L), s$`repeat`(2L))
op_record(torch$tile(x, list(2L)), v$tile(2L, 2L))
op_record(
  torch$repeat_interleave(x, 2L),
  x$repeat_interleave(at(1, 0, 3), dim = 0L),
  torch$repeat_interleave(at(2, 0, 1)),
  x$repeat_interleave(2L, -1L, output_size = 8L)
)
op_record(torch$diag(v), v$diag(-2L), x$diag(), x$diag(1L))
op_record(torch$diag_embed(x), w$diag_embed(1L), x$diag_embed(-1L, 2L, 0L))
op_record(torch$tril(x), cube$tril(-1L), special$tril(9L), none$tril())
op_record(torch$triu(x, 1L), special$triu(), x$t()$triu(-1L))

# Splitting
op_record(torch$hstack(list(x, y)), torch$hstack(list(v, s, w)))
op_record(torch$vstack(list(x, v)), torch$vstack(list(s, s)))
op_record(torch$block_diag(x, w, s), torch$block_diag(none, square))
op_record(torch$split(x, 3L, 1L), x$split(list(1L, 0L, 2L)), none$split(2L), x$split(2L, -1L)[[2]])
op_record(torch$chunk(x, 2L), x$chunk(3L, 1L), v$chunk(9L), none$chunk(2L))
op_record(torch$unbind(x), cube$unbind(-1L), x$unbind(1L)[[3]])

# More products
op_record(torch$addmm(y, x, square), v$addmm(x, square, beta = 2L, alpha = -1L), special$addmm(x, square, beta = 0L))
op_record(torch$outer(v, w), v$outer(at(1, 2)))
op_record(torch$inner(x, y), cube$inner(v), s$inner(x), v$inner(v))
op_record(torch$cross(x, y, dim = 0L), x$cross(y), single$cross(squares, dim = -1L))
op_record(torch$kron(x$contiguous(), square$contiguous()), v$contiguous()$kron(single$contiguous()), s$kron(s))
op_record(
  torch$tensordot(cube, x),
  torch$tensordot(x, square, 1L),
  torch$tensordot(v, w, 0L),
  torch$tensordot(cube, y, dims = list(list(2L, 1L), list(1L, 0L)))
)
op_record(
  torch$einsum("ij,kj->ik", x, y),
  torch$einsum("ii", square),
  torch$einsum("ii->i", square),
  torch$einsum("ji", x),
  torch$einsum("ij->", x),
  torch$einsum("...ij,jk", list(cube, square)),
  torch$einsum("bij, jk, i -> kb", cube, square, w),
  torch$einsum("i,j", v, w),
  torch$einsum("b...,b...->...", single, squares),
  torch$einsum("bii,ij->bj", squares, x),
  torch$einsum(",i", s, v),
  torch$einsum("aj,Bj", none, x),
  torch$einsum("...i->i", cube),
  dtypes = c("int64", real_dtypes)
)
