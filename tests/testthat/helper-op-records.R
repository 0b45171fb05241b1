# One record for each op: see op_record(). After a change here, run `make fixtures`.

# Making tensors
op_record(torch$tensor(list(1.5, 2)), torch$tensor(list(list(1L, 2L), list(3L, 4L))), torch$tensor(TRUE), torch$tensor(list()), torch$tensor(list(1L, 2.5)))
op_record(torch$as_tensor(x), torch$as_tensor(x, dtype = torch$float64), smooth = FALSE)
op_record(torch$scalar_tensor(3L), torch$scalar_tensor(2.5, dtype = torch$float64))
op_record(torch$zeros(2L, 3L), torch$zeros(list()), torch$zeros(0L, dtype = torch$int8))
op_record(torch$ones(list(2L, 1L)), torch$ones(2L, dtype = torch$bool))
op_record(torch$full(list(2L), 1.5), torch$full(list(2L), 3L), torch$full(list(), TRUE), torch$full(list(1L), 2.5, dtype = torch$int32))
op_record(torch$zeros_like(x), torch$zeros_like(s, dtype = torch$int16))
op_record(torch$ones_like(x), torch$ones_like(none))
op_record(torch$full_like(x, 2.5), torch$full_like(x, 7L, dtype = torch$float16))
op_record(x$new_tensor(list(1, 2)))
op_record(x$new_zeros(2L, 1L), x$new_zeros(list(1L), dtype = torch$uint8))
op_record(x$new_ones(list(2L, 1L)))
op_record(x$new_full(list(2L), 3L))
op_record(torch$eye(3L), torch$eye(2L, 4L, dtype = torch$int32), torch$eye(0L), torch$eye(3L, 1L))
op_record(
  torch$arange(5L), torch$arange(4), torch$arange(1L, 10L, 3L), torch$arange(0, 1, 0.1), torch$arange(5L, 0L, -2L), torch$arange(2L, 2L),
  torch$arange(1, 1.3, 0.1, dtype = torch$float64), torch$arange(end = 3L), torch$arange(0L, 2L, 0.5)
)
op_record(torch$range(1L, 4L), torch$range(0, 1, 0.25), torch$range(1L, 6L, 2L, dtype = torch$int64))

# Casts and fills
op_record(x$to(torch$float16), x$to(torch$int32), x$to(dtype = torch$bool), x$to("cpu", torch$float64), x$to(at(1)), special$to(torch$bool), smooth = FALSE)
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
op_record(x$clone()$fill_diagonal_(5L), cube$reshape(8L, 3L)$clone()$fill_diagonal_(1L, TRUE), cube$narrow(1L, 0L, 2L)$narrow(2L, 0L, 2L)$clone()$fill_diagonal_(1L))

# Views
op_record(x$contiguous()$view(2L, -1L), s$view(1L, 1L), none$view(4L, 0L), x$t()$view(2L, 2L, 3L), v$expand(2L, 4L)$view(2L, 2L, 2L))
op_record(x$contiguous()$view_as(y$t()))
op_record(torch$reshape(x, list(2L, 6L)), x$t()$reshape(-1L), s$reshape(list()), none$reshape(2L, 0L))
op_record(x$reshape_as(y$t()))
op_record(torch$flatten(cube), cube$flatten(1L), cube$flatten(0L, -2L), s$flatten(), none$flatten(), cube$flatten(1L, 1L))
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
op_record(torch$cat(list(x, y)), torch$cat(list(x, y, x), -1L), torch$cat(list(x, none)), torch$cat(list(v, at(1, 2))), torch$cat(list(x, v$narrow(0L, 0L, 0L))))
op_record(torch$stack(list(x, y)), torch$stack(list(x, y), -1L), torch$stack(list(s, s)))

# Arithmetic
op_record(torch$add(x, y), x$add(v), x$add(2L), x$add(0.5), x$add(y, alpha = 3L), x$add(s), none$add(v), special$add(special$t()$reshape(3L, 4L)), x$add(TRUE), mpfr = `+`)
op_record(torch$sub(x, y), x$sub(v, alpha = 2L), x$sub(100L), s$sub(x), special$sub(special), mpfr = `-`)
op_record(torch$mul(x, y), x$mul(x), x$mul(100L), x$mul(0.1), single$mul(w), x$mul(at(1, 2, 3, 4)), special$mul(ties), mpfr = `*`)
op_record(
  torch$div(x, y), x$div(3L), s$div(v), special$div(ties), x$div(y, rounding_mode = "floor"), x$div(y, rounding_mode = "trunc"),
  special$div(2L, rounding_mode = "floor"),
  mpfr = `/`
)
op_record(torch$true_divide(x, y))
op_record(
  torch$pow(positive, y), x$pow(2L), x$pow(3L), positive$pow(0.5), x$pow(-2), torch$pow(2, x), ties$pow(0L), ties$pow(ties$abs()), special$pow(ties),
  mpfr = `^`, ulps = 1, domain = list("positive", c(-300, 300))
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
op_record(torch$floor_divide(x, y), x$floor_divide(2L), special$floor_divide(v), smooth = FALSE)
op_record(torch$remainder(x, y), x$remainder(3L), x$remainder(-1.5), special$remainder(v), x$remainder(special))
op_record(torch$fmod(x, y), x$fmod(3L), special$fmod(v), mpfr = function(x, y) x - y * trunc(x / y), domain = list(c(-1e9, 1e9), c(-3, 3)))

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
op_record(torch$all(ties), ties$all(1L), ties$all(0L, TRUE), none$all(), none$all(0L), cube$all(list(0L, 2L)), s$all(0L))
op_record(torch$any(ties), ties$any(-1L), none$any(), special$any(0L, keepdim = TRUE))

# Extremes
op_record(torch$max(x), x$max(1L), cube$max(-2L, TRUE), x$max(y), ties$max(), ties$max(1L), special$max(0L), s$max(0L), none$max(1L))
op_record(torch$min(x), x$min(dim = 0L), x$min(v), ties$min(), special$min(), ties$min(1L, keepdim = TRUE))
op_record(torch$amax(cube, list(0L, 2L)), x$amax(), ties$amax(1L, TRUE), s$amax(0L))
op_record(torch$amin(cube, -1L), ties$amin(0L))
op_record(torch$argmax(x), x$t()$argmax(), cube$argmax(1L), ties$argmax(1L, TRUE), special$argmax(), x$argmax(keepdim = TRUE))
op_record(torch$argmin(x), ties$argmin(-1L), special$argmin(0L))
op_record(torch$maximum(x, y), ties$maximum(ties$t()$reshape(3L, 4L)), special$maximum(v), mpfr = function(x, y) Rmpfr::pmax(x, y))
op_record(torch$minimum(x, v), special$minimum(ties))

# Reductions
op_record(
  torch$sum(x), x$sum(0L), cube$sum(list(0L, -1L), TRUE), s$sum(0L), none$sum(), none$sum(0L), none$sum(1L), special$sum(1L),
  x$sum(list()), cube$permute(2L, 0L, 1L)$sum(1L), ties$sum(dtype = torch$float64), ties$sum(1L, dtype = torch$int8)
)
op_record(torch$mean(x), cube$mean(list(1L, 2L)), x$mean(-1L, TRUE), none$mean(0L), s$mean(), ties$mean(dtype = torch$float64))

# Products
op_record(
  torch$matmul(x, square), x$matmul(v), w$matmul(x), v$matmul(v), cube$matmul(square), cube$matmul(v), w$matmul(cube), squares$matmul(cube),
  x$t()$matmul(squares), single$unsqueeze(1L)$matmul(squares), none$matmul(square), none$t()$matmul(none), special$matmul(square),
  dtypes = c(integer_dtypes, real_dtypes)
)
op_record(torch$dot(v, v$neg()))
op_record(torch$mv(x, v))
op_record(torch$mm(x, y$t()))
op_record(torch$bmm(squares, cube))

# Linear algebra
op_record(
  torch$linalg$solve(square, v), torch$linalg$solve(square, x$t()), torch$linalg$solve(squares, cube), torch$linalg$solve(squares, w),
  torch$linalg$solve(squares, single$squeeze(1L)), torch$linalg$solve(square, x, left = FALSE), torch$linalg$solve(square, cube$mT),
  torch$linalg$solve(square, none$t()), torch$linalg$solve(squares, x)
)
op_record(torch$linalg$inv(square), torch$linalg$inv(squares), torch$linalg$inv(none$narrow(1L, 0L, 0L)))
op_record(torch$inverse(square))
