# Attention and transformers that are recorded from real PyTorch, by tools/fixtures/record-attention.R.

# Each makes a layer, and then calls it as `m`. See describe_attention() for the inputs.
attention_cases <- alist(
  list(nn$MultiheadAttention(4L, 2L), m(q, k, v)),
  list(nn$MultiheadAttention(4L, 2L, bias = FALSE), m(q, q, q, average_attn_weights = FALSE)),
  list(nn$MultiheadAttention(4L, 1L, kdim = 3L, vdim = 5L), m(q, r(5, 2, 3), r(5, 2, 5), padding)),
  list(nn$MultiheadAttention(4L, 2L, batch_first = TRUE), m(r(2, 3, 4), r(2, 5, 4), r(2, 5, 4), padding, TRUE, hide)),
  list(nn$MultiheadAttention(4L, 2L, batch_first = TRUE), m(r(3, 4), r(5, 4), r(5, 4), r(5), TRUE, r(2, 3, 5), FALSE)),
  list(nn$MultiheadAttention(4L, 2L), m(q, k, v, r(2, 5), FALSE, r(4, 3, 5))),
  list(nn$MultiheadAttention(4L, 2L, add_bias_kv = TRUE), m(q, k, v, padding, attn_mask = r(3, 5))),
  list(nn$MultiheadAttention(4L, 2L, add_zero_attn = TRUE), m(q, k, v, blind, FALSE)),
  list(nn$MultiheadAttention(4L, 2L, 0, TRUE, TRUE, TRUE), m(q, q, q, attn_mask = later(3L), is_causal = TRUE)),
  list(nn$MultiheadAttention(4L, 2L), m(q, k, v, blind, FALSE)),
  list(
    nn$MultiheadAttention(4L, 2L),
    m(q, k, v, NULL, FALSE, r(3, 5)$add(later(4L)$narrow(1L, 2L, 1L)$narrow(0L, 1L, 3L)))
  ),
  list(nn$MultiheadAttention(4L, 2L), lapply(parts(m(q, k, v, blind)), function(x) x$detach())),
  list(nn$MultiheadAttention(4L, 2L, 0.5)$eval(), m(q, k, v)),
  list(
    nn$MultiheadAttention(4L, 2L),
    nn$functional$multi_head_attention_forward(
      q,
      k,
      v,
      4L,
      2L,
      m$in_proj_weight,
      NULL,
      NULL,
      NULL,
      TRUE,
      0,
      m$out_proj$weight,
      NULL,
      static_k = r(4, 6, 2),
      static_v = r(4, 6, 2)
    )
  ),
  list(nn$TransformerEncoderLayer(4L, 2L, 6L)$eval(), m(k, later(5L), is_causal = TRUE)),
  list(nn$TransformerEncoderLayer(4L, 2L, 6L, 0, "gelu", 0.01, TRUE, TRUE, FALSE), m(r(2, 5, 4), NULL, blind)),
  list(nn$TransformerEncoderLayer(4L, 1L, 6L, 0, nn$Tanh()), m(r(5, 4))),
  list(nn$TransformerDecoderLayer(4L, 2L, 6L, 0, torch$sin), m(q, k, later(3L), hide, NULL, padding)),
  list(nn$TransformerDecoderLayer(4L, 2L, 6L, 0, norm_first = TRUE), m(k, q, NULL, NULL, padding)),
  list(nn$TransformerEncoder(nn$TransformerEncoderLayer(4L, 2L, 6L, 0), 2L, nn$LayerNorm(4L)), m(k, r(5, 5), padding)),
  list(nn$TransformerDecoder(nn$TransformerDecoderLayer(4L, 2L, 6L, 0), 2L), m(q, k, later(3L), tgt_is_causal = TRUE)),
  list(nn$Transformer(4L, 2L, 2L, 1L, 6L, 0), m(k, q, r(5, 5), later(3L), hide, padding, r(2, 3), padding)),
  list(nn$Transformer(4L, 2L, 1L, 1L, 6L, 0, batch_first = TRUE, bias = FALSE), m(r(2, 5, 4), r(2, 3, 4)))
)

# The layer of a case, and what it gives. The parameters are moved, since many start as 0 or 1, and they and
# the inputs are exact in every dtype.
attention_case <- function(case, dtype = torch$float64) {
  torch$manual_seed(7L)
  m <- eval(case[[2]], list(nn = torch$nn))
  initial <- lapply(m$state_dict(), snapshot)
  for (parameter in as_list(m$parameters())) {
    steps <- torch$arange(parameter$numel())$remainder(5L)$sub(2L)$view_as(parameter)
    parameter$detach()$mul_(16L)$round_()$add_(steps)$div_(16L)
  }
  m$to(dtype)
  inputs <- list()
  r <- function(...) {
    x <- torch$randint(-16L, 16L, as.list(as.integer(c(...))))$to(dtype)$div(8L)$requires_grad_()
    inputs[[length(inputs) + 1]] <<- x
    x
  }
  flags <- function(rows, ...) torch$tensor(list(...))$view(rows, -1L)$bool()
  given <- list(
    m = m,
    nn = torch$nn,
    r = r,
    q = r(3, 2, 4),
    k = r(5, 2, 4),
    v = r(5, 2, 4),
    padding = flags(2L, 0, 0, 0, 1, 1, 0, 1, 0, 0, 0),
    blind = flags(2L, 1, 1, 1, 1, 1, 0, 1, 0, 0, 0),
    hide = flags(3L, 0, 1, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 1, 1, 0),
    later = function(size) torch$nn$Transformer$generate_square_subsequent_mask(size, dtype = dtype),
    parts = attention_parts
  )
  outputs <- attention_parts(eval(case[[3]], given))
  list(layer = m, given = given, initial = initial, outputs = outputs, leaves = c(inputs, as_list(m$parameters())))
}

attention_parts <- function(result) Filter(Negate(is.null), if (is.list(result)) unname(result) else list(result))

describe_attention <- function(case, text = format, dtype = torch$float64) {
  run <- attention_case(case, dtype)
  total <- weighted_total(run$outputs)
  if (!is.null(total)) {
    total$backward()
  }
  gradients <- lapply(run$leaves, function(x) if (is.null(x$grad)) torch$zeros_like(x) else x$grad)
  list(text = text(run$layer), initial = run$initial, parts = lapply(c(run$outputs, gradients), snapshot))
}
