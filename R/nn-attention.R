#' Attention
#'
#' Attention lets each step of one sequence, the queries, take a weighted mean of the values of another. The weights are
#' a softmax of the products of the query with that sequence's keys. `MultiheadAttention` first maps all three through
#' linear layers, attends in `num_heads` separate groups of features, and maps the joined result once more. It has
#' PyTorch's arguments, names of parameters and initial weights.
#'
#' @section Calling the layer:
#' `layer(query, key, value, key_padding_mask = NULL, need_weights = TRUE, attn_mask = NULL,`
#' `average_attn_weights = TRUE, is_causal = FALSE)`
#'
#' For `N` sequences of `L` queries and `S` keys, `query` is `[L, N, embed_dim]`, `key` is `[S, N, kdim]` and `value` is
#' `[S, N, vdim]`. With `batch_first = TRUE`, `N` comes first. A single sequence may leave `N` out. The result is a list
#' of `attn_output`, which has the query's shape, and `attn_output_weights`. Those are `[N, L, S]`, or
#' `[N, num_heads, L, S]` if they are not averaged over the heads, or `NULL` with `need_weights = FALSE`.
#'
#' @section Masks:
#' * A floating mask is added to the products before the softmax, so `-Inf` hides a key.
#' * In the layers and in `multi_head_attention_forward()`, a bool mask **hides** the keys where it is `TRUE`. In
#'   `scaled_dot_product_attention()` it **shows** them. Both are PyTorch's rules.
#' * The layer's `attn_mask` is `[L, S]` or `[N * num_heads, L, S]`, and its `key_padding_mask` is `[N, S]`.
#' * `is_causal = TRUE` hides from each query the keys that come after it. PyTorch's layers take that as a hint, and
#'   need the mask too. Ours need no mask, and apply any that they get as well.
#' * A query that may see no key attends to nothing, so the layer gives the bias of its last map. With
#'   `need_weights = TRUE` it gives NaN instead. PyTorch does the same.
#'
#' @section Memory:
#' A gradient needs all `L * S` weights of each head. If none is wanted, as under `torch$no_grad()`, and the weights are
#' not asked for, the queries go a block at a time, and memory grows only in proportion to `L` and `S`. For long
#' sequences, use `is_causal` and not a mask, which has `L * S` elements itself.
#' @eval op_docs("attention")
#' @seealso [transformers], [layers]
#' @examples
#' attention <- torch$nn$MultiheadAttention(8, num_heads = 2, batch_first = TRUE)
#' x <- torch$randn(1, 3, 8)
#' result <- attention(x, x, x, is_causal = TRUE)
#' result$attn_output$shape
#' result$attn_output_weights
#' @include nn-layers.R
NULL

help_page("attention")
page_arguments(
  `embed_dim, embed_dim_to_check` = "This is the number of features in each step of the query and of the result.",
  num_heads = "The features are split into this many heads, which attend separately.",
  `dropout, dropout_p` = c(
    "This is the probability that each attention weight is dropped. The layer drops only in training."
  ),
  bias = "If `TRUE`, the linear maps have biases.",
  add_bias_kv = "If `TRUE`, a learnt key and value are added to every sequence. No mask hides them.",
  add_zero_attn = "If `TRUE`, a key and value of zeros are added to every sequence. No mask hides them.",
  kdim = "This is the number of features in each key. `NULL` is `embed_dim`.",
  vdim = "This is the number of features in each value. `NULL` is `embed_dim`.",
  dtype = "This is the [dtype][dtypes] of the layer, or a [policy][policies].",
  query = "This is the sequence of `L` steps that attend.",
  key = "This is the sequence of `S` steps that each query is compared with.",
  value = "This is the sequence of `S` steps whose weighted means are taken.",
  attn_mask = "This says which keys each query may see, as described under Masks.",
  key_padding_mask = "This hides some keys of each sequence from all of its queries, as described under Masks.",
  is_causal = "If `TRUE`, each query cannot see the keys that come after it.",
  scale = "This multiplies the products before the softmax. `NULL` is `1 / sqrt(D)`.",
  enable_gqa = "If `TRUE`, each head of the keys and values serves several of the query's.",
  in_proj_weight = "This holds the matrices that map the query, the key and the value, one above the other.",
  in_proj_bias = "This holds the biases of the maps of the query, the key and the value, end to end.",
  `bias_k, bias_v` = "This is a key or a value to add to every sequence, or `NULL`.",
  out_proj_weight = "This is the matrix of the last map, which takes the joined heads.",
  out_proj_bias = "This is the bias of the last map, or `NULL`.",
  need_weights = "If `TRUE`, the attention weights are returned too.",
  use_separate_proj_weight = "If `TRUE`, three separate matrices take the place of `in_proj_weight`.",
  `q_proj_weight, k_proj_weight, v_proj_weight` = c(
    "This is the separate matrix that maps the query, the key or the value."
  ),
  `static_k, static_v` = c(
    "This takes the place of the mapped keys or values, and has the shape `[N * num_heads, S, D]`."
  ),
  average_attn_weights = "If `TRUE`, the weights that are returned are averaged over the heads."
)

# PyTorch's name for the last map. The layer reads its parameters and never calls it, so it must stay a Linear.
object_kind("NonDynamicallyQuantizableLinear", parent = "Linear")

reset_attention <- function(self) {
  fill <- function(names, initializer) lapply(Filter(length, settings(self, names)), initializer)
  fill(c("in_proj_weight", "q_proj_weight", "k_proj_weight", "v_proj_weight"), torch$nn$init$xavier_uniform_)
  fill(c("bias_k", "bias_v"), torch$nn$init$xavier_normal_)
  resetter(in_proj_bias = 0)(self)
  resetter(bias = 0)(self$out_proj)
}

initialize_attention <- function(
  self,
  embed_dim = required,
  num_heads = required,
  dropout = 0,
  bias = TRUE,
  add_bias_kv = FALSE,
  add_zero_attn = FALSE,
  kdim = NULL,
  vdim = NULL,
  batch_first = FALSE
) {
  nn_functional("dropout")(0, dropout, FALSE)
  keep(
    self,
    embed_dim = whole(embed_dim, 1, 1),
    num_heads = whole(num_heads, 1, 1),
    kdim = whole(kdim %||% embed_dim, 1, 1, "kdim"),
    vdim = whole(vdim %||% embed_dim, 1, 1, "vdim"),
    dropout = dropout,
    add_zero_attn = check_flag(add_zero_attn),
    batch_first = check_flag(batch_first)
  )
  width <- self$embed_dim
  if (width %% self$num_heads != 0) {
    abort("argument", "The width, ", width, ", must be a multiple of the number of heads, ", self$num_heads, ".")
  }
  keep(self, head_dim = width %/% self$num_heads)
  packed <- self$kdim == width && self$vdim == width
  add_weight_if(self, packed, "in_proj_weight", c(3 * width, width))
  add_weight_if(self, !packed, "q_proj_weight", c(width, width))
  add_weight_if(self, !packed, "k_proj_weight", c(width, self$kdim))
  add_weight_if(self, !packed, "v_proj_weight", c(width, self$vdim))
  add_weight_if(self, check_flag(bias), "in_proj_bias", 3 * width)
  self$out_proj <- inner_layer(self, "NonDynamicallyQuantizableLinear", width, width, bias)
  add_weight_if(self, check_flag(add_bias_kv), "bias_k", c(1, 1, width))
  add_weight_if(self, add_bias_kv, "bias_v", c(1, 1, width))
  reset_attention(self)
}

# The size of a head comes from the weights, so a layer that has lost heads runs as it is.
attend <- function(
  self,
  query = required,
  key = required,
  value = required,
  key_padding_mask = NULL,
  need_weights = TRUE,
  attn_mask = NULL,
  average_attn_weights = TRUE,
  is_causal = FALSE
) {
  turned <- function(x) if (self$batch_first && length(dim(x)) == 3) torch$transpose(x, 0, 1) else x
  packed_weight <- self$in_proj_weight
  result <- nn_functional("multi_head_attention_forward")(
    turned(query),
    turned(key),
    turned(value),
    self$embed_dim,
    self$num_heads,
    packed_weight,
    self$in_proj_bias,
    self$bias_k,
    self$bias_v,
    self$add_zero_attn,
    self$dropout,
    self$out_proj$weight,
    self$out_proj$bias,
    self$training,
    key_padding_mask,
    need_weights,
    attn_mask,
    is.null(packed_weight),
    self$q_proj_weight,
    self$k_proj_weight,
    self$v_proj_weight,
    average_attn_weights = average_attn_weights,
    is_causal = is_causal
  )
  list(attn_output = turned(result[[1]]), attn_output_weights = result[[2]])
}

layer(
  "MultiheadAttention",
  initialize_attention,
  "Makes a layer of attention with several heads, which learns its four linear maps.",
  forward = attend,
  methods = list(reset_parameters = reset_attention)
)

op_help(
  "nn$functional$scaled_dot_product_attention",
  "Returns `softmax(query key' * scale + mask) value`, for inputs of shapes `[..., L, D]`, `[..., S, D]` and",
  "`[..., S, V]`. The result is `[..., L, V]`."
)
op_help(
  "nn$functional$multi_head_attention_forward",
  "Returns a list of the output and the attention weights that a `MultiheadAttention` layer with these parameters",
  "would compute. The batch is the second dim."
)
