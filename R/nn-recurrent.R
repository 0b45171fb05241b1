#' Recurrent layers
#'
#' A recurrent layer reads a sequence one step at a time. At each step it computes a new hidden state `h` from that
#' step's input and the state before. An `RNN` does so with one activation. A `GRU` and an `LSTM` have gates, which let
#' them remember for longer, and an `LSTM` has a second state, its memory `c`. All have PyTorch's arguments, printed
#' form and names of parameters, and after `torch$manual_seed()` its initial weights.
#'
#' `layer(input, hx = NULL)` takes an input of shape `[steps, batch, input_size]`, with any number of steps. With
#' `batch_first = TRUE` it is `[batch, steps, input_size]`, and one sequence may be given as `[steps, input_size]`. The
#' result is a list of two:
#'
#' 1. `output` is the last layer's hidden state at every step. It is laid out as the input is, and its last size is
#'    `directions * hidden_size`.
#' 2. `state` is the final state, of shape `[num_layers * directions, batch, hidden_size]` whatever `batch_first` is.
#'    For an `LSTM` it is a list of `h` and `c`. Pass it as `hx` to go on where the sequence ended. Without `hx` the
#'    state starts at 0.
#'
#' A cell takes one step. `cell(input, hx = NULL)` takes `[batch, input_size]` or `[input_size]`, and gives the new
#' state. The `$flatten_parameters()` method of `RNN`, `GRU` and `LSTM` is there for PyTorch's scripts,
#' and does nothing.
#' @section Precision:
#' These work in every floating dtype, and have first and second derivatives. 16-bit floats compute in `float32`, and
#' round once at the end. Under [autocasting][policies], `RNN`, `RNNCell` and `LSTM` give 16 bits, and the others keep
#' `float32`. Below `float128`, first derivatives take a gate's slope from its value, as PyTorch's do, so the slope of a
#' gate that has rounded to 1 is 0. A gradient that fades on its way back through the steps is cut off just before it
#' would underflow, which is slow: at 1e-31 in `float32`, and 1e-292 in `float64`.
#'
#' There are no packed sequences: a layer reads padding as it reads any other step.
#' @seealso [layers], `vignette("sequences")`
#' @eval op_docs("recurrent")
#' @examples
#' lstm <- torch$nn$LSTM(3, 8, num_layers = 2, batch_first = TRUE)
#' sequences <- list(torch$ones(5, 3), torch$ones(2, 3))
#' batch <- torch$nn$utils$rnn$pad_sequence(sequences, batch_first = TRUE)
#' result <- lstm(batch)
#' result$output$shape
#'
#' # One more step, from the final state.
#' lstm(torch$ones(2, 1, 3), result$state)$output$shape
#' @include nn-layer-types.R
NULL

help_page("recurrent")
page_arguments(
  input_size = "This is how many numbers there are in one step of the input.",
  hidden_size = "This is how many numbers there are in the state.",
  num_layers = "This many layers are stacked. Each reads the hidden states of the one below.",
  nonlinearity = "This is the activation, `\"tanh\"` or `\"relu\"`.",
  `bias, has_biases` = "If `TRUE`, each layer has the biases `bias_ih` and `bias_hh`.",
  dropout = "This is the chance of dropping each element that passes between two layers in training.",
  bidirectional = "If `TRUE`, each layer also reads from the end, with other weights. `directions` is then 2.",
  proj_size = "If this is not 0, an `LSTM` multiplies `h` by a matrix that brings it down to this size.",
  dtype = "This is the [dtype][dtypes] of the layer, or a [policy][policies].",
  sequences = "This is a list of tensors that differ only in their first size, the number of steps.",
  padding_value = "This number fills out the shorter sequences.",
  padding_side = "`\"right\"` pads at the end of a sequence, and `\"left\"` at its start.",
  input = "This is a batch of sequences, or for a cell a batch of single steps.",
  hx = "This is the state to start from, which for an LSTM is a list of `h` and `c`. `NULL` starts from zeros.",
  params = "This is a list of the layer's parameters, in the order of `layer$parameters()`.",
  train = "If `TRUE`, dropout acts.",
  w_ih = "This matrix multiplies the input.",
  w_hh = "This matrix multiplies the state.",
  `b_ih, b_hh` = "This bias is added to the product with the input, or with the state. `NULL` adds nothing."
)

gate_counts <- c(RNN = 1, GRU = 3, LSTM = 4)

# PyTorch draws every parameter within 1 / sqrt(hidden_size).
reset_recurrent <- function(self) {
  for (x in own_members(self, "parameter")) {
    fill_uniform(x, 1 / sqrt(quad(self$hidden_size)))
  }
}

# The shapes of the parameters of one direction of one layer, by name.
sweep_shapes <- function(mode, input_size, hidden_size, bias, proj_size = 0) {
  rows <- gate_counts[[mode]] * hidden_size
  c(
    list(weight_ih = c(rows, input_size), weight_hh = c(rows, if (proj_size > 0) proj_size else hidden_size)),
    if (bias) list(bias_ih = rows, bias_hh = rows),
    if (proj_size > 0) list(weight_hr = c(proj_size, hidden_size))
  )
}

keep_recurrent_settings <- function(self, mode, given) {
  keep(
    self,
    input_size = whole(given$input_size, 0, 1, "input_size"),
    hidden_size = whole(given$hidden_size, 1, 1, "hidden_size"),
    bias = check_flag(given$bias, "bias")
  )
  if (mode == "RNN") {
    check_choice(given$nonlinearity, c("tanh", "relu"), "nonlinearity")
    keep(self, nonlinearity = given$nonlinearity)
  }
}

initialize_recurrent <- function(self, mode, given) {
  keep_recurrent_settings(self, mode, given)
  if (!is_single_number(given$dropout) || given$dropout < 0 || given$dropout > 1) {
    abort("argument", "`dropout` must be a number from 0 to 1.")
  }
  keep(
    self,
    num_layers = whole(given$num_layers, 1, 1, "num_layers"),
    batch_first = check_flag(given$batch_first, "batch_first"),
    dropout = as.numeric(given$dropout),
    bidirectional = check_flag(given$bidirectional, "bidirectional"),
    proj_size = as.integer(check_count(given$proj_size %||% 0, 0, self$hidden_size - 1, "proj_size"))
  )
  if (self$dropout > 0 && self$num_layers == 1) {
    warn("argument", "`dropout` acts between layers, so it does nothing when `num_layers` is 1.")
  }
  directions <- c("", if (self$bidirectional) "_reverse")
  output_size <- length(directions) * if (self$proj_size > 0) self$proj_size else self$hidden_size
  weight_names <- character()
  for (level in seq_len(self$num_layers) - 1L) {
    input_size <- if (level == 0) self$input_size else output_size
    shapes <- sweep_shapes(mode, input_size, self$hidden_size, self$bias, self$proj_size)
    names <- c(outer(paste0(names(shapes), "_l", level), directions, paste0))
    Map(self$add_weight, names, shapes, "zeros")
    weight_names <- c(weight_names, names)
  }
  keep(self, weight_names = weight_names)
  self$reset_parameters()
}

recurrent_op <- function(self, mode, suffix = "") {
  torch_members[[paste0(tolower(mode), if (mode == "RNN") paste0("_", self$nonlinearity), suffix)]]
}

run_recurrent <- function(self, mode, input, hx) {
  params <- lapply(self$weight_names, `$.quadtorch_module`, x = self)
  parts <- recurrent_op(self, mode)(
    input,
    hx,
    params,
    self$bias,
    self$num_layers,
    self$dropout,
    self$training,
    self$bidirectional,
    self$batch_first
  )
  list(output = parts[[1]], state = if (mode == "LSTM") list(h = parts[[2]], c = parts[[3]]) else parts[[2]])
}

# The two sizes, and then the settings that differ from these defaults.
describe_recurrent <- function(self, defaults) {
  values <- settings(self, names(defaults))
  changed <- values[!mapply(identical, values, defaults)]
  toString(c(self$input_size, self$hidden_size, if (length(changed) > 0) python_arguments(changed)))
}

recurrent_layer <- function(mode, about) {
  options <- c(
    alist(input_size = required, hidden_size = required, num_layers = 1),
    if (mode == "RNN") list(nonlinearity = "tanh"),
    list(bias = TRUE, batch_first = FALSE, dropout = 0, bidirectional = FALSE),
    if (mode == "LSTM") list(proj_size = 0)
  )
  printed <- list(proj_size = 0L, num_layers = 1L, bias = TRUE, batch_first = FALSE, dropout = 0, bidirectional = FALSE)
  layer(
    mode,
    rlang::new_function(c(self_formal, options), quote(initialize_recurrent(self, mode, as.list(environment())))),
    about,
    forward = function(self, input, hx = NULL) run_recurrent(self, mode, input, hx),
    describe = function(self) describe_recurrent(self, printed),
    methods = list(reset_parameters = reset_recurrent, flatten_parameters = function(self) invisible())
  )
}

initialize_cell <- function(self, mode, given) {
  keep_recurrent_settings(self, mode, given)
  shapes <- sweep_shapes(mode, self$input_size, self$hidden_size, self$bias)
  Map(self$add_weight, names(shapes), shapes, "zeros")
  if (!self$bias) {
    self$register_parameter("bias_ih", NULL)
    self$register_parameter("bias_hh", NULL)
  }
  self$reset_parameters()
}

cell_layer <- function(mode) {
  defaults <- c(list(bias = TRUE), if (mode == "RNN") list(nonlinearity = "tanh"))
  options <- c(self_formal, alist(input_size = required, hidden_size = required), defaults)
  layer(
    paste0(mode, "Cell"),
    rlang::new_function(options, quote(initialize_cell(self, mode, as.list(environment())))),
    paste0(
      "Makes a layer that takes one step of ",
      if (mode == "GRU") "a" else "an",
      " `",
      mode,
      "`, and returns the new state."
    ),
    forward = function(self, input, hx = NULL) {
      state <- recurrent_op(self, mode, "_cell")(input, hx, self$weight_ih, self$weight_hh, self$bias_ih, self$bias_hh)
      if (mode == "LSTM") list(h = state[[1]], c = state[[2]]) else state
    },
    describe = function(self) describe_recurrent(self, defaults),
    methods = list(reset_parameters = reset_recurrent)
  )
}

recurrent_layer(
  "RNN",
  "Makes Elman's layer, whose new state is the nonlinearity of `weight_ih x + bias_ih + weight_hh h + bias_hh`."
)
recurrent_layer(
  "GRU",
  paste(
    "Makes a gated recurrent unit. The rows of its weights are those of the reset gate, the update gate and the",
    "candidate."
  )
)
recurrent_layer(
  "LSTM",
  paste(
    "Makes a long short-term memory. The rows of its weights are those of the input gate, the forget gate, the",
    "candidate and the output gate."
  )
)
invisible(lapply(names(gate_counts), cell_layer))

op_help(
  "nn$utils$rnn$pad_sequence",
  "Returns one batch that holds all the sequences, with the shorter ones filled out to the longest."
)
op_help("lstm", "Returns what an `LSTM` with these parameters computes, as a list of the output, `h` and `c`.")
op_help("gru", "Returns what a `GRU` with these parameters computes, as a list of the output and `h`.")
op_help(
  "rnn_tanh",
  "Returns what an `RNN` with these parameters and `\"tanh\"` computes, as a list of the output and `h`."
)
op_help(
  "rnn_relu",
  "Returns what an `RNN` with these parameters and `\"relu\"` computes, as a list of the output and `h`."
)
op_help("lstm_cell", "Returns the new state of an `LSTMCell` with these weights and biases, as a list of `h` and `c`.")
op_help("gru_cell", "Returns the new state of a `GRUCell` with these weights and biases.")
op_help("rnn_tanh_cell", "Returns the new state of an `RNNCell`, which is `tanh(w_ih x + b_ih + w_hh h + b_hh)`.")
op_help(
  "rnn_relu_cell",
  "Returns the new state of an `RNNCell` with `\"relu\"`, which is `relu(w_ih x + b_ih + w_hh h + b_hh)`."
)
