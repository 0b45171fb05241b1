# The records of the recurrent ops, and the recurrent layers that are recorded from PyTorch: see op_record(). After a
# change here, run `make fixtures`.

# A tensor of any shape that depends on all of another. Its values are exact in every floating dtype.
cycled <- function(source, ...) {
  shape <- as.integer(c(...))
  source$flatten()$index_select(0L, at((5 * seq_len(prod(shape))) %% source$numel()))$reshape(as.list(shape))$div(8)
}

# The weights and biases of one direction of one layer with two hidden units.
sweep_parameters <- function(gates, inputs, x, y) {
  list(cycled(x, 2 * gates, inputs), cycled(y, 2 * gates, 2), cycled(y, 2 * gates), cycled(x, 2 * gates))
}

real_record(
  torch$rnn_tanh(cube, cycled(v, 1, 3, 2), sweep_parameters(1, 4, x, y), TRUE, 1L, 0, FALSE, FALSE, FALSE)
)
real_record(
  torch$rnn_relu(cube, cycled(v, 1, 2, 2), sweep_parameters(1, 4, x, y), TRUE, 1L, 0, FALSE, FALSE, TRUE)
)
real_record(
  torch$gru(
    cube,
    cycled(v, 2, 2, 2),
    c(sweep_parameters(3, 4, x, y), sweep_parameters(3, 4, y, x)),
    TRUE,
    1L,
    0,
    FALSE,
    TRUE,
    TRUE
  )
)
real_record(
  torch$lstm(
    cube,
    list(cycled(v, 2, 3, 2), cycled(w, 2, 3, 2)),
    c(sweep_parameters(4, 4, x, y), sweep_parameters(4, 2, y, x)),
    TRUE,
    2L,
    0,
    TRUE,
    FALSE,
    FALSE
  )
)
real_record(torch$rnn_tanh_cell(x, cycled(v, 3, 2), cycled(y, 2, 4), cycled(cube, 2, 2), cycled(w, 2), cycled(v, 2)))
real_record(torch$rnn_relu_cell(x, cycled(v, 3, 2), cycled(y, 2, 4), cycled(cube, 2, 2)))
real_record(torch$gru_cell(x, cycled(v, 3, 2), cycled(y, 6, 4), cycled(cube, 6, 2), cycled(w, 6), cycled(v, 6)))
real_record(
  torch$lstm_cell(x, list(cycled(v, 3, 2), cycled(w, 3, 2)), cycled(y, 8, 4), cycled(cube, 8, 2), cycled(w, 8))
)
op_record(
  torch$nn$utils$rnn$pad_sequence(list(x, y$narrow(0L, 0L, 1L), none)),
  torch$nn$utils$rnn$pad_sequence(list(w, v), TRUE, 1, "left")
)

# Each is a layer, the shape of its input, and then those of its initial state, if it is given one.
recurrent_cases <- alist(
  list(nn$RNN(3L, 5L), c(4, 2, 3)),
  list(nn$RNN(3L, 5L, 2L, "relu", FALSE, TRUE, bidirectional = TRUE), c(2, 4, 3), c(4, 2, 5)),
  list(nn$GRU(3L, 5L, bias = FALSE), c(4, 3), c(1, 5)),
  list(nn$GRU(3L, 5L, 2L, batch_first = TRUE, bidirectional = TRUE), c(2, 4, 3), c(4, 2, 5)),
  list(nn$GRU(2L, 3L, 2L, dropout = 1), c(3, 1, 2)),
  list(nn$LSTM(3L, 5L), c(1, 2, 3)),
  list(nn$LSTM(3L, 5L, 2L, bidirectional = TRUE), c(4, 2, 3), c(4, 2, 5), c(4, 2, 5)),
  list(
    nn$LSTM(3L, 5L, 2L, batch_first = TRUE, bidirectional = TRUE, proj_size = 2L),
    c(2, 4, 3),
    c(4, 2, 2),
    c(4, 2, 5)
  ),
  list(nn$LSTM(3L, 4L, bias = FALSE, proj_size = 3L), c(4, 3), c(1, 3), c(1, 4)),
  list(nn$RNNCell(3L, 5L), c(2, 3)),
  list(nn$RNNCell(3L, 5L, FALSE, "relu"), 3, 5),
  list(nn$GRUCell(3L, 5L), c(2, 3), c(2, 5)),
  list(nn$LSTMCell(3L, 5L), c(2, 3), c(2, 5), c(2, 5)),
  list(nn$LSTMCell(3L, 5L, FALSE), 3)
)

run_with_state <- function(layer, inputs) {
  switch(length(inputs), layer(inputs[[1]]), layer(inputs[[1]], inputs[[2]]), layer(inputs[[1]], inputs[2:3]))
}

describe_recurrent_case <- function(case, text = format) {
  made <- seeded(case)
  layer <- made[[1]]
  inputs <- lapply(made[-1], function(shape) torch$randn(as.list(as.integer(shape)))$requires_grad_())
  trained <- run_with_state(layer, inputs)
  weighted_total(trained)$backward()
  gradients <- lapply(c(inputs, as_list(layer$parameters())), function(x) x$grad)
  state <- layer$state_dict()
  parts <- c(unname(state), result_parts(list(trained, run_with_state(layer$eval(), inputs))), gradients)
  list(text = text(layer), names = as.character(names(state)), parts = lapply(parts, snapshot))
}
