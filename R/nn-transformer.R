#' Transformers
#'
#' An encoder layer lets each step of a sequence [attend][attention] to all the others, and then passes each step
#' through two linear layers with an activation between them. A decoder layer also attends to a second sequence, the
#' `memory`, which is usually an encoder's output. Each of these parts adds its result to its input, with layer
#' normalization after the sum, or before the part if `norm_first` is `TRUE`. The layers have PyTorch's arguments, names
#' of parameters and initial weights. They know nothing of order, so add an encoding of each step's position to the
#' input.
#'
#' Sequences are `[L, N, d_model]` for a batch of `N` with `L` steps, or `[N, L, d_model]` with `batch_first = TRUE`, or
#' `[L, d_model]`.
#'
#' @section Calling them:
#' | | |
#' |---|---|
#' | encoder layer | `m(src, src_mask, src_key_padding_mask, is_causal)` |
#' | encoder | `m(src, mask, src_key_padding_mask, is_causal)` |
#' | decoder and its layer | `m(tgt, memory, tgt_mask, memory_mask, tgt_key_padding_mask, memory_key_padding_mask,` |
#' | | `tgt_is_causal, memory_is_causal)` |
#' | transformer | `m(src, tgt, src_mask, tgt_mask, memory_mask, src_key_padding_mask, tgt_key_padding_mask,` |
#' | | `memory_key_padding_mask, src_is_causal, tgt_is_causal, memory_is_causal)` |
#'
#' Only the sequences are needed. A bool mask hides the steps where it is `TRUE`, and a floating one is added to the
#' scores. `is_causal = TRUE` hides later steps, with no need for a mask. With no gradient, memory is in proportion to
#' the length of the sequences. [attention] has the details.
#' @eval op_docs("transformers")
#' @examples
#' layer <- torch$nn$TransformerEncoderLayer(8, nhead = 2, dim_feedforward = 16, batch_first = TRUE)
#' encoder <- torch$nn$TransformerEncoder(layer, num_layers = 2)
#' encoder(torch$randn(4, 10, 8), is_causal = TRUE)$shape
#'
#' torch$nn$Transformer$generate_square_subsequent_mask(3)
#' @include nn-attention.R nn-containers.R nn-normalization.R
NULL

help_page("transformers")
page_arguments(
  d_model = "This is the number of features in each step of a sequence.",
  nhead = "This is the number of attention heads, which must divide `d_model`.",
  dim_feedforward = "This is the number of features between the two linear layers.",
  dropout = "This is the probability that dropout zeroes an element in training.",
  activation = "This is `\"relu\"`, `\"gelu\"`, a function or a module. It acts between the two linear layers.",
  layer_norm_eps = "Layer normalization adds this small number to the variance.",
  norm_first = "If `TRUE`, layer normalization comes before each part, and otherwise after its sum.",
  bias = "If `TRUE`, the linear layers and the normalizations learn biases.",
  dtype = "This is the [dtype][dtypes] of the layer or the mask. A layer also takes a [policy][policies].",
  `encoder_layer, decoder_layer` = "This is the layer to copy.",
  num_layers = "This is the number of copies.",
  norm = "This module, such as a `LayerNorm`, is applied to the last layer's output. `NULL` applies none.",
  `enable_nested_tensor, mask_check` = c(
    "This steers a shortcut in PyTorch, and changes nothing here: padded steps are computed like the others."
  ),
  `num_encoder_layers, num_decoder_layers` = "This is the number of layers in the encoder, or in the decoder.",
  `custom_encoder, custom_decoder` = "This is a module to use in place of the usual encoder or decoder.",
  sz = "This is the length of the sequence, and so the size of the mask."
)

activation_function <- function(activation) {
  if (is.function(activation)) {
    return(activation)
  }
  if (!rlang::is_string(activation, c("relu", "gelu"))) {
    abort("argument", "`activation` must be \"relu\", \"gelu\", a function or a module.")
  }
  nn_functional(activation)
}

# A layer has a part for each attention, and then one that feeds forward. Part i has `norm<i>` and `dropout<i>`.
transformer_layer_initializer <- function(attentions) {
  function(
    self,
    d_model = required,
    nhead = required,
    dim_feedforward = 2048,
    dropout = 0.1,
    activation = "relu",
    layer_norm_eps = 1e-5,
    batch_first = FALSE,
    norm_first = FALSE,
    bias = TRUE
  ) {
    add <- function(names, class, ...) {
      for (name in names) {
        self$add_module(name, inner_layer(self, class, ...))
      }
    }
    d_model <- whole(d_model, 1, 1)
    dim_feedforward <- whole(dim_feedforward, 0, 1)
    parts <- seq_len(length(attentions) + 1)
    add(attentions, "MultiheadAttention", d_model, whole(nhead, 1, 1), dropout, bias, batch_first = batch_first)
    add("linear1", "Linear", d_model, dim_feedforward, bias)
    add("dropout", "Dropout", dropout)
    add("linear2", "Linear", dim_feedforward, d_model, bias)
    add(paste0("norm", parts), "LayerNorm", d_model, check_nonnegative(layer_norm_eps), bias = bias)
    add(paste0("dropout", parts), "Dropout", dropout)
    keep(self, norm_first = check_flag(norm_first))
    self$activation <- activation_function(activation)
  }
}

add_part <- function(self, x, norm, dropout, part) {
  if (self$norm_first) x + dropout(part(norm(x))) else norm(x + dropout(part(x)))
}

# A part that attends to the memory, or with none, to its own input.
attending <- function(attention, mask, padding, is_causal, memory = NULL) {
  function(x) attention(x, memory %||% x, memory %||% x, padding, FALSE, mask, is_causal = is_causal)[[1]]
}

feeding_forward <- function(self) function(x) self$linear2(self$dropout(self$activation(self$linear1(x))))

layer(
  "TransformerEncoderLayer",
  transformer_layer_initializer("self_attn"),
  "Makes one layer of an encoder, in which a sequence attends to itself and then passes two linear layers.",
  forward = function(self, src = required, src_mask = NULL, src_key_padding_mask = NULL, is_causal = FALSE) {
    attention <- attending(self$self_attn, src_mask, src_key_padding_mask, is_causal)
    x <- add_part(self, src, self$norm1, self$dropout1, attention)
    add_part(self, x, self$norm2, self$dropout2, feeding_forward(self))
  }
)

layer(
  "TransformerDecoderLayer",
  transformer_layer_initializer(c("self_attn", "multihead_attn")),
  paste(
    "Makes one layer of a decoder, in which a sequence attends to itself and to the `memory`, and then passes two",
    "linear layers."
  ),
  forward = function(
    self,
    tgt = required,
    memory = required,
    tgt_mask = NULL,
    memory_mask = NULL,
    tgt_key_padding_mask = NULL,
    memory_key_padding_mask = NULL,
    tgt_is_causal = FALSE,
    memory_is_causal = FALSE
  ) {
    if (is.null(memory) || identical(memory, required)) {
      abort("argument", "A decoder needs a `memory`. Without one, use an encoder with `is_causal = TRUE`.")
    }
    own <- attending(self$self_attn, tgt_mask, tgt_key_padding_mask, tgt_is_causal)
    other <- attending(self$multihead_attn, memory_mask, memory_key_padding_mask, memory_is_causal, memory)
    x <- add_part(self, tgt, self$norm1, self$dropout1, own)
    x <- add_part(self, x, self$norm2, self$dropout2, other)
    add_part(self, x, self$norm3, self$dropout3, feeding_forward(self))
  }
)

initialize_stack <- function(self, layer, num_layers, norm) {
  keep(self, num_layers = whole(num_layers, 1, 1))
  self$layers <- inner_layer(self, "ModuleList", lapply(seq_len(self$num_layers), function(i) copy_module(layer)))
  self$add_module("norm", if (!is.null(norm)) check_class(norm, "quadtorch_module", "a module"))
}

run_stack <- function(self, x, ...) {
  for (layer in as.list(self$layers)) {
    x <- layer(x, ...)
  }
  if (is.null(self$norm)) x else self$norm(x)
}

layer(
  "TransformerEncoder",
  function(
    self,
    encoder_layer = required,
    num_layers = required,
    norm = NULL,
    enable_nested_tensor = TRUE,
    mask_check = TRUE
  ) {
    keep(self, enable_nested_tensor = check_flag(enable_nested_tensor), mask_check = check_flag(mask_check))
    initialize_stack(self, check_class(encoder_layer, "quadtorch_module", "a module"), num_layers, norm)
  },
  "Makes an encoder, which runs copies of a layer in turn, and then `norm`. The copies start with the same weights.",
  forward = function(self, src = required, mask = NULL, src_key_padding_mask = NULL, is_causal = NULL) {
    run_stack(self, src, src_mask = mask, src_key_padding_mask = src_key_padding_mask, is_causal = is_causal %||% FALSE)
  },
  casts = FALSE
)

layer(
  "TransformerDecoder",
  function(self, decoder_layer = required, num_layers = required, norm = NULL) {
    initialize_stack(self, check_class(decoder_layer, "quadtorch_module", "a module"), num_layers, norm)
  },
  "Makes a decoder, which runs copies of a layer in turn, and then `norm`. The copies start with the same weights.",
  forward = function(
    self,
    tgt = required,
    memory = required,
    tgt_mask = NULL,
    memory_mask = NULL,
    tgt_key_padding_mask = NULL,
    memory_key_padding_mask = NULL,
    tgt_is_causal = NULL,
    memory_is_causal = FALSE
  ) {
    run_stack(
      self,
      tgt,
      memory,
      tgt_mask = tgt_mask,
      memory_mask = memory_mask,
      tgt_key_padding_mask = tgt_key_padding_mask,
      memory_key_padding_mask = memory_key_padding_mask,
      tgt_is_causal = tgt_is_causal %||% FALSE,
      memory_is_causal = memory_is_causal
    )
  },
  casts = FALSE
)

reset_transformer <- function(self) {
  for (parameter in self$parameters()) {
    if (parameter$ndim > 1) torch$nn$init$xavier_uniform_(parameter)
  }
}

initialize_transformer <- function(
  self,
  d_model = 512,
  nhead = 8,
  num_encoder_layers = 6,
  num_decoder_layers = 6,
  dim_feedforward = 2048,
  dropout = 0.1,
  activation = "relu",
  custom_encoder = NULL,
  custom_decoder = NULL,
  layer_norm_eps = 1e-5,
  batch_first = FALSE,
  norm_first = FALSE,
  bias = TRUE
) {
  keep(self, d_model = whole(d_model, 1, 1), nhead = whole(nhead, 1, 1), batch_first = check_flag(batch_first))
  options <- list(d_model, nhead, dim_feedforward, dropout, activation, layer_norm_eps, batch_first, norm_first, bias)
  stack <- function(class, count) {
    layer <- make_layer(paste0(class, "Layer"), self$dtype_policy, options)
    inner_layer(self, class, layer, count, inner_layer(self, "LayerNorm", d_model, layer_norm_eps, bias = bias))
  }
  self$add_module("encoder", custom_encoder %||% stack("TransformerEncoder", whole(num_encoder_layers, 1, 1)))
  self$add_module("decoder", custom_decoder %||% stack("TransformerDecoder", whole(num_decoder_layers, 1, 1)))
  reset_transformer(self)
}

subsequent_mask <- function(sz = required, device = NULL, dtype = NULL) {
  torch$full(rep(check_count(sz, 0), 2), -Inf, dtype = dtype, device = device)$triu(1)
}

layer(
  "Transformer",
  initialize_transformer,
  "Makes an encoder of `src`, and a decoder of `tgt` that attends to its output. Each ends in a layer normalization.",
  forward = function(
    self,
    src = required,
    tgt = required,
    src_mask = NULL,
    tgt_mask = NULL,
    memory_mask = NULL,
    src_key_padding_mask = NULL,
    tgt_key_padding_mask = NULL,
    memory_key_padding_mask = NULL,
    src_is_causal = NULL,
    tgt_is_causal = NULL,
    memory_is_causal = FALSE
  ) {
    self$decoder(
      tgt,
      self$encoder(src, mask = src_mask, src_key_padding_mask = src_key_padding_mask, is_causal = src_is_causal),
      tgt_mask = tgt_mask,
      memory_mask = memory_mask,
      tgt_key_padding_mask = tgt_key_padding_mask,
      memory_key_padding_mask = memory_key_padding_mask,
      tgt_is_causal = tgt_is_causal,
      memory_is_causal = memory_is_causal
    )
  },
  casts = FALSE,
  methods = list(
    reset_parameters = reset_transformer,
    generate_square_subsequent_mask = function(self, sz = required, device = NULL, dtype = NULL) {
      subsequent_mask(sz, device, dtype)
    }
  )
)

# As in PyTorch, the class has this function too.
torch_members[["nn$Transformer"]] <- structure(
  torch_members[["nn$Transformer"]],
  prefix = "nn$Transformer$",
  class = c("quadtorch_namespace", "function")
)
r_op(
  "nn$Transformer$generate_square_subsequent_mask",
  subsequent_mask,
  "Returns the mask that hides later steps: a square with `-Inf` above its diagonal, and zeros elsewhere."
)
