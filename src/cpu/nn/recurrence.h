// One direction of one recurrent layer, and its first derivatives, in float32 or float64.
#pragma once

#include "tensor/tensor.h"

namespace qt::cpu {

enum class Cell { tanh, relu, gru, lstm };

// How many blocks of rows its weights have, each as tall as the state is wide.
constexpr int64_t gate_count(Cell cell) { return cell == Cell::lstm ? 4 : cell == Cell::gru ? 3 : 1; }

// All tensors are contiguous, not empty, and of one dtype. Time runs down the first dim, or up it if `reversed`.
struct Recurrence {
  Cell cell;
  bool reversed;
  Tensor weight;  // [gates * width, width]
  // [steps, batch, gates * width]. The forward pass turns the input's share of each gate into the gate's value.
  Tensor gates;
  // [steps + 1, batch, width]. The slab where time starts holds the initial state, and the forward pass fills the rest.
  Tensor hidden;
  // The same for an LSTM's memory. A GRU keeps here the state's share of its candidate. Other cells have none.
  Tensor memory;

  int64_t steps() const { return gates.size(0); }
  // The position in `gates` of the step that is taken after this many others, and those of the states around it.
  int64_t position(int64_t taken) const { return reversed ? steps() - 1 - taken : taken; }
  int64_t before(int64_t position) const { return reversed ? position + 1 : position; }
  int64_t after(int64_t position) const { return reversed ? position : position + 1; }
};

void run_recurrence(const Recurrence& layer, const Tensor& input_bias, const Tensor& state_bias);

struct RecurrenceGradients {
  // Those of the input's and the state's shares of the gates. They are one tensor, except in a GRU.
  Tensor input_share, state_share;
  // Those of the initial state.
  Tensor hidden, memory;
};

// From the gradients of every step's hidden state, whose last dim has unit stride, and of the last memory.
RecurrenceGradients recurrence_gradients(const Recurrence& layer, const Tensor& of_hidden, const Tensor& of_memory);

}  // namespace qt::cpu
