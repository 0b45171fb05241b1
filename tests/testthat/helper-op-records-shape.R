# The records of making, viewing and indexing tensors: see op_record(). After a change here, run `make fixtures`.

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

# Splitting
op_record(torch$hstack(list(x, y)), torch$hstack(list(v, s, w)))
op_record(torch$vstack(list(x, v)), torch$vstack(list(s, s)))
op_record(torch$block_diag(x, w, s), torch$block_diag(none, square))
op_record(torch$split(x, 3L, 1L), x$split(list(1L, 0L, 2L)), none$split(2L), x$split(2L, -1L)[[2]])
op_record(torch$chunk(x, 2L), x$chunk(3L, 1L), v$chunk(9L), none$chunk(2L))
op_record(torch$unbind(x), cube$unbind(-1L), x$unbind(1L)[[3]])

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
op_record(torch$ravel(cube), x$t()$ravel(), s$ravel())
