# The records of reductions, scans and sorts: see op_record(). After a change here, run `make fixtures`.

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

op_record(torch$cummax(x, 1L), ties$cummax(0L), special$cummax(-1L), s$cummax(0L), none$cummax(0L))
op_record(torch$cummin(x, 0L), ties$cummin(1L), special$cummin(0L))
op_record(torch$logcumsumexp(x, 1L), cube$logcumsumexp(-2L), s$logcumsumexp(0L), dtypes = real_dtypes)
op_record(
  torch$nanquantile(x, 0.3),
  x$masked_fill(y$gt(1), NaN)$nanquantile(x$new_tensor(list(0.2, 0.9)), 1L, TRUE),
  x$masked_fill(y$gt(0), NaN)$nanquantile(0.3, interpolation = "higher")
)
op_record(torch$bucketize(x, v$sort()$values), torch$bucketize(ties, at(0, 2), out_int32 = TRUE, right = TRUE))
