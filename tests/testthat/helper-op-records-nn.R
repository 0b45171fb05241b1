# The records of torch$nn$functional: see op_record(). After a change here, run `make fixtures`.

# Our losses of 16-bit floats are float32, so PyTorch is no reference for them.
loss_record <- function(...) op_record(..., dtypes = c("float32", "float64"))
real_record <- function(...) op_record(..., dtypes = real_dtypes)

op_inputs$images <- list(spread(56, 13)[(seq_len(240) * 5) %% 56 + 1] + seq_len(240) %/% 56 / 128, c(2L, 4L, 5L, 6L))
op_inputs$filters <- list(spread(48, 14) / 4, c(4L, 2L, 3L, 2L))

real_record(
  torch$nn$functional$linear(cube, x, w),
  torch$nn$functional$linear(v, x),
  torch$nn$functional$linear(x, v),
  torch$nn$functional$linear(none, x, w)
)
real_record(
  torch$nn$functional$conv1d(cube, x$reshape(2L, 3L, 2L), w$narrow(0L, 0L, 2L), padding = 1L),
  torch$nn$functional$conv1d(x, y$reshape(3L, 1L, 4L), padding = "same", groups = 3L),
  torch$nn$functional$conv1d(cube, x$reshape(2L, 3L, 2L), stride = 2L, dilation = 2L, padding = 3L)
)
real_record(
  torch$nn$functional$conv2d(images, filters, v, groups = 2L),
  torch$nn$functional$conv2d(images, filters$reshape(2L, 4L, 3L, 2L), stride = list(2L, 3L), padding = list(1L, 2L)),
  torch$nn$functional$conv2d(images$select(0L, 1L), filters, padding = "same", dilation = list(2L, 3L), groups = 2L),
  torch$nn$functional$conv2d(images$narrow(0L, 0L, 0L), filters, padding = "valid", groups = 2L)
)
real_record(
  torch$nn$functional$conv_transpose2d(images, filters, v, groups = 2L),
  torch$nn$functional$conv_transpose2d(images, filters, stride = 2L, padding = 1L, output_padding = list(1L, 0L)),
  torch$nn$functional$conv_transpose2d(images$select(0L, 0L), filters, dilation = 2L, output_padding = 1L)
)
real_record(
  torch$nn$functional$max_pool2d(images, 2L),
  torch$nn$functional$max_pool2d(images, list(3L, 2L), 2L, 1L, ceil_mode = TRUE, return_indices = TRUE),
  torch$nn$functional$max_pool2d(images$select(0L, 0L), 2L, 1L, 1L, dilation = 2L),
  torch$nn$functional$max_pool2d(special$unsqueeze(0L), 2L, 1L),
  torch$nn$functional$max_pool2d(ties$unsqueeze(0L), 2L, 1L)
)
real_record(
  torch$nn$functional$avg_pool2d(images, 2L),
  torch$nn$functional$avg_pool2d(images, 3L, 2L, 1L, ceil_mode = TRUE),
  torch$nn$functional$avg_pool2d(images, 3L, 2L, 1L, TRUE, FALSE),
  torch$nn$functional$avg_pool2d(cube, 2L, 1L, divisor_override = 3L)
)
real_record(
  torch$nn$functional$adaptive_max_pool2d(images, list(2L, 4L)),
  torch$nn$functional$adaptive_max_pool2d(cube, 5L, TRUE)
)
real_record(
  torch$nn$functional$adaptive_avg_pool2d(images, list(3L, NULL)),
  torch$nn$functional$adaptive_avg_pool2d(cube, 1L)
)
real_record(
  torch$nn$functional$batch_norm(images, NULL, NULL, v, v$flip(0L), TRUE),
  torch$nn$functional$batch_norm(cube, torch$ones_like(w), torch$full_like(w, 2), w),
  local({
    running <- list(torch$ones_like(v), torch$ones_like(v))
    c(torch$nn$functional$batch_norm(x, running[[1]], running[[2]], training = TRUE, momentum = 0.25), running)
  })
)
real_record(
  torch$nn$functional$layer_norm(cube, list(3L, 4L), x, y),
  torch$nn$functional$layer_norm(x, list(4L), eps = 0.5)
)
real_record(torch$nn$functional$normalize(x), torch$nn$functional$normalize(cube, 1, -1L))
real_record(torch$nn$functional$dropout(x, 0.5, FALSE), torch$nn$functional$dropout(x, 1))
real_record(
  torch$nn$functional$embedding(at(2, 0, 2, 1, shape = c(2, 2)), x),
  torch$nn$functional$embedding(at(2, 0, 2, 1), x$detach()$clone(), max_norm = 4)
)
op_record(torch$nn$functional$one_hot(at(2, 0, 1, 2, shape = c(2, 2))), torch$nn$functional$one_hot(at(1), 4L))
op_record(
  torch$nn$functional$pad(x, list(1L, 2L, -1L, 1L), value = 1),
  torch$nn$functional$pad(cube, list(3L, 1L, 2L, 0L), "reflect"),
  torch$nn$functional$pad(cube, list(5L, -1L), "replicate"),
  torch$nn$functional$pad(cube, list(4L, 2L), "circular"),
  torch$nn$functional$pad(cube, list(-1L, 2L), "circular")
)
real_record(
  torch$nn$functional$scaled_dot_product_attention(cube, x, y),
  torch$nn$functional$scaled_dot_product_attention(cube, x, y, is_causal = TRUE, scale = 0.25),
  torch$nn$functional$scaled_dot_product_attention(x, y, x, squares$select(0L, 0L)),
  torch$nn$functional$scaled_dot_product_attention(x, y, x, torch$ones(3L, 3L)$tril(-1L)$bool()),
  torch$nn$functional$scaled_dot_product_attention(
    images,
    images$narrow(1L, 0L, 2L),
    images$narrow(1L, 2L, 2L),
    enable_gqa = TRUE
  )
)

op_record(torch$relu(x), special$relu())
op_record(torch$nn$functional$relu(x), torch$nn$functional$relu(x$clone(), TRUE))
real_record(
  torch$nn$functional$leaky_relu(x),
  torch$nn$functional$leaky_relu(ties, 0.5),
  torch$nn$functional$leaky_relu(x$clone(), 0.5, TRUE)
)
real_record(
  torch$nn$functional$elu(x),
  torch$nn$functional$elu(ties$clone(), 2, TRUE),
  mpfr = function(x) expm1(x),
  ulps = 1,
  domain = list(c(-20, 0))
)
real_record(
  torch$nn$functional$gelu(x),
  torch$nn$functional$gelu(x, approximate = "tanh"),
  mpfr = function(x) x * Rmpfr::erfc(-x / sqrt(x * 0 + 2)) / 2,
  ulps = 16,
  domain = list(c(-3, 8))
)
real_record(torch$nn$functional$silu(x), mpfr = function(x) x / (1 + exp(-x)), ulps = 2, domain = list(c(-50, 50)))
real_record(
  torch$nn$functional$softplus(x),
  torch$nn$functional$softplus(x, 2, 3),
  mpfr = function(x) log1p(exp(x)),
  ulps = 2,
  domain = list(c(-100, 100))
)
real_record(torch$nn$functional$sigmoid(x))
real_record(torch$nn$functional$tanh(x))
real_record(torch$nn$functional$softmax(x, dim = 1L))
real_record(torch$nn$functional$log_softmax(x, dim = 0L))

loss_record(
  torch$nn$functional$mse_loss(x, y),
  torch$nn$functional$mse_loss(x, y, reduction = "none"),
  torch$nn$functional$mse_loss(x, y, FALSE),
  torch$nn$functional$mse_loss(x, y, weight = unit)
)
loss_record(torch$nn$functional$l1_loss(x, y), torch$nn$functional$l1_loss(x, y, reduction = "sum", weight = unit))
loss_record(
  torch$nn$functional$smooth_l1_loss(x, y, beta = 2),
  torch$nn$functional$smooth_l1_loss(x, y, reduce = FALSE, beta = 0)
)
loss_record(
  torch$nn$functional$nll_loss(x, at(3, 0, 1)),
  torch$nn$functional$nll_loss(x, at(3, 0, 1), torch$ones_like(v)$cumsum(0L), ignore_index = 0L),
  torch$nn$functional$nll_loss(cube, at(0, 1, 2, -100, 2, 2, 1, 0, shape = c(2, 4)), reduction = "none"),
  torch$nn$functional$nll_loss(v, at(2, shape = integer()))
)
loss_record(
  torch$nn$functional$cross_entropy(x, at(3, 0, 1)),
  torch$nn$functional$cross_entropy(x, at(3, -100, 1), torch$ones_like(v)$cumsum(0L), label_smoothing = 0.25),
  torch$nn$functional$cross_entropy(cube, at(0, 1, 2, 0, 2, 2, 1, 0, shape = c(2, 4)), reduction = "sum"),
  torch$nn$functional$cross_entropy(x, unit, torch$ones_like(v)$cumsum(0L), label_smoothing = 0.25)
)
loss_record(
  torch$nn$functional$binary_cross_entropy(unit, unit$flip(0L)),
  torch$nn$functional$binary_cross_entropy(
    ties$clamp(0, 1),
    unit$detach(),
    torch$ones_like(v)$cumsum(0L),
    reduction = "none"
  ),
  rough = TRUE
)
loss_record(
  torch$nn$functional$binary_cross_entropy_with_logits(x, unit),
  torch$nn$functional$binary_cross_entropy_with_logits(
    x$mul(50),
    unit,
    torch$full_like(v, 2),
    pos_weight = torch$ones_like(v)$cumsum(0L)
  )
)
loss_record(
  torch$nn$functional$kl_div(x, unit, reduction = "batchmean"),
  torch$nn$functional$kl_div(x, y, reduction = "sum", log_target = TRUE),
  torch$nn$functional$kl_div(x, ties$abs()$detach(), reduction = "none")
)

real_record(
  torch$nn$functional$logsigmoid(x),
  mpfr = function(x) -log1p(exp(-x)),
  ulps = 2,
  domain = list(c(-100, 100))
)
real_record(
  torch$nn$functional$mish(x),
  torch$nn$functional$mish(x$clone(), TRUE),
  mpfr = function(x) x * tanh(log1p(exp(x))),
  ulps = 3,
  domain = list(c(-100, 100))
)
real_record(torch$nn$functional$glu(x), torch$nn$functional$glu(cube, 0L))
real_record(torch$prelu(x, v), cube$prelu(w), torch$prelu(ties, s), torch$prelu(v, s$view(1L)))
real_record(torch$nn$functional$prelu(x, v))
real_record(torch$selu(x), torch$selu(ties))
real_record(torch$nn$functional$selu(x), torch$nn$functional$selu(x$clone(), TRUE))
real_record(torch$nn$functional$selu_(x$clone()))
real_record(torch$nn$functional$hardtanh(x), torch$nn$functional$hardtanh(ties$clone(), -0.5, 2, TRUE))
real_record(torch$nn$functional$hardtanh_(x$clone(), -2, 0.5))
op_record(torch$nn$functional$relu6(x$mul(2L)), torch$nn$functional$relu6(ties$mul(3L), TRUE))
real_record(torch$nn$functional$hardsigmoid(x), torch$nn$functional$hardsigmoid(ties$mul(3), TRUE), rough = TRUE)
real_record(
  torch$nn$functional$hardswish(x),
  torch$nn$functional$hardswish(ties$mul(3), TRUE),
  mpfr = function(x) x * (x + 3) / 6,
  ulps = 3,
  domain = list(c(-3, 3))
)
real_record(torch$rms_norm(x, list(4L)), torch$rms_norm(cube, list(3L, 4L), y, 0.5), torch$rms_norm(none, list(4L), v))
real_record(torch$nn$functional$rms_norm(x, list(4L), v))
real_record(torch$cosine_similarity(x, y), torch$cosine_similarity(cube, v, -1L), torch$cosine_similarity(x, v, 0L))
real_record(torch$nn$functional$cosine_similarity(x, y, 0L))
loss_record(
  torch$nn$functional$huber_loss(x, y),
  torch$nn$functional$huber_loss(x, y, "none", 2.5),
  torch$nn$functional$huber_loss(x, y, weight = unit)
)
loss_record(
  torch$nn$functional$poisson_nll_loss(x, positive),
  torch$nn$functional$poisson_nll_loss(v, positive, full = TRUE, reduction = "none"),
  torch$nn$functional$poisson_nll_loss(unit, positive, FALSE, TRUE, eps = 0.125)
)
loss_record(
  torch$nn$functional$gaussian_nll_loss(x, y, positive),
  torch$nn$functional$gaussian_nll_loss(x, v, w$abs(), TRUE, reduction = "none"),
  torch$nn$functional$gaussian_nll_loss(x, y, 2, reduction = "sum"),
  torch$nn$functional$gaussian_nll_loss(x, y, ties$abs(), eps = 0.5)
)
