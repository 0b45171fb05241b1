// Recurrent layers and their cells. Each direction of each layer is one sweep through the sequence, and a cell is a
// sweep of one step. A sweep is defined in ordinary ops, and has a kernel for float32 and float64.
#include "autograd/engine.h"
#include "cpu/map/copy.h"
#include "cpu/nn/recurrence.h"
#include "ops/nn/nn.h"
#include "runtime/threads.h"

namespace qt::ops {
namespace {

using cpu::Cell;

// The places of a sweep's operands. The input is [steps, batch, features], and each state is [batch, width]. Those that
// a layer lacks are undefined.
enum SweepOperand : uint8_t {
  kSequence,
  kHidden,
  kMemory,
  kInputWeight,
  kStateWeight,
  kInputBias,
  kStateBias,
  kProjection,
  kSweepOperands
};

struct Swept {
  Tensor outputs;  // The hidden state after each step.
  Tensor memory;   // An LSTM's, after the last.
};

MaybeOperand if_defined(const Tensor& tensor) { return tensor.defined() ? MaybeOperand(tensor) : std::nullopt; }

void take_step(Cell cell, const Tensor& from_input, const Tensors& operands, Tensor& hidden, Tensor& memory) {
  const Tensor from_state = linear(hidden, operands[kStateWeight], if_defined(operands[kStateBias]));
  const int64_t width = from_state.size(1) / gate_count(cell);
  const auto gate = [width](In all, int64_t which) { return slice(all, 1, which * width, width); };
  const Tensor both = from_input + from_state;
  switch (cell) {
    case Cell::tanh: hidden = tanh(both); break;
    case Cell::relu: hidden = where(le(both, 0), 0, both); break;
    case Cell::gru: {
      const Tensor fresh = tanh(gate(from_input, 2) + sigmoid(gate(both, 0)) * gate(from_state, 2));
      const Tensor update = sigmoid(gate(both, 1));
      hidden = (1 - update) * fresh + update * hidden;
      break;
    }
    case Cell::lstm:
      memory = sigmoid(gate(both, 1)) * memory + sigmoid(gate(both, 0)) * tanh(gate(both, 2));
      hidden = sigmoid(gate(both, 3)) * tanh(memory);
      break;
  }
  if (operands[kProjection].defined()) hidden = linear(hidden, operands[kProjection], {});
}

Swept composed_sweep(Cell cell, bool reversed, const Tensors& operands) {
  Tensor hidden = operands[kHidden];
  Tensor memory = operands[kMemory];
  const Tensor shares = linear(operands[kSequence], operands[kInputWeight], if_defined(operands[kInputBias]));
  const int64_t count = shares.size(0);
  if (count == 0) return {slice(unsqueeze(hidden, 0), 0, 0, 0), memory};
  // The steps share one node, so their gradients are joined once.
  Tensors steps = unbind(shares, 0);
  for (int64_t taken = 0; taken < count; ++taken) {
    check_interrupt();
    Tensor& step = steps[reversed ? count - 1 - taken : taken];
    take_step(cell, step, operands, hidden, memory);
    step = hidden;
  }
  return {stack(steps, 0), memory};
}

// Gradients that can be differentiated again come from the composed sweep. It runs on stand-ins that are joined to the
// operands only afterwards, so that the pass sees neither the rest of the graph nor how one operand depends on another.
Tensors composed_gradients(Cell cell, bool reversed, const Tensors& operands, const Tensors& grads) {
  Tensors stand_ins = operands;
  Tensors targets;
  for (Tensor& operand : stand_ins) {
    if (!autograd::requires_grad(operand)) continue;
    const auto pass_on = [](const Tensors& given, const Tensors&, const std::vector<bool>&) { return given; };
    const auto node = autograd::Node::make("AliasBackward0", {autograd::Edge{}}, pass_on);
    operand = autograd::with_edge(operand, node->add_output(operand));
    targets.push_back(operand);
  }
  const Swept swept = composed_sweep(cell, reversed, stand_ins);
  autograd::Pass pass{{}, {}, true, true};
  for (size_t i = 0; i < grads.size(); ++i) {
    if (!grads[i].defined()) continue;
    pass.outputs.push_back(i == 0 ? swept.outputs : swept.memory);
    pass.seeds.push_back(grads[i]);
  }
  const Tensors found = autograd::gradients(pass, targets);
  Tensors results(operands.size());
  for (size_t i = 0, next = 0; i < operands.size(); ++i) {
    if (!autograd::requires_grad(operands[i])) continue;
    autograd::edge_of(stand_ins[i]).node->inputs.front() = autograd::edge_of(operands[i]);
    results[i] = found[next++];
  }
  return results;
}

Tensor rows_of_steps(const Tensor& steps) { return reshape(steps, {steps.size(0) * steps.size(1), steps.size(2)}); }

Tensors fused_gradients(const cpu::Recurrence& layer, const Tensors& operands, const Tensors& grads,
                        const std::vector<bool>& wanted) {
  const Tensor before = slice(layer.hidden, 0, layer.before(0), layer.steps());
  const Tensor given = grads[0].defined() ? grads[0] : zeros_like(before);
  const cpu::RecurrenceGradients found = cpu::recurrence_gradients(
      layer, given.stride(2) == 1 ? given : cpu::copied(given, given.dtype()), grads.size() > 1 ? grads[1] : Tensor());
  const Tensor of_input = rows_of_steps(found.input_share);
  const Tensor of_state = rows_of_steps(found.state_share);
  Tensors results(kSweepOperands);
  results[kHidden] = found.hidden;
  results[kMemory] = found.memory;
  if (wanted[kSequence]) results[kSequence] = matmul(found.input_share, operands[kInputWeight]);
  if (wanted[kInputWeight]) results[kInputWeight] = matmul(mT(of_input), rows_of_steps(operands[kSequence]));
  if (wanted[kStateWeight]) results[kStateWeight] = matmul(mT(of_state), rows_of_steps(before));
  if (wanted[kInputBias]) results[kInputBias] = sum(of_input, Dims{0});
  if (wanted[kStateBias])
    results[kStateBias] =
        wanted[kInputBias] && layer.cell != Cell::gru ? clone(results[kInputBias]) : sum(of_state, Dims{0});
  return results;
}

cpu::Recurrence run_kernel(Cell cell, bool reversed, const Tensors& operands) {
  const ScopedValue<bool> unrecorded(context().records_gradients, false);
  const DType dtype = operands[kSequence].dtype();
  const auto plain = [dtype](In operand) { return cpu::packed(operand.alias(), dtype); };
  cpu::Recurrence layer{
      cell, reversed, plain(operands[kStateWeight]), plain(linear(operands[kSequence], operands[kInputWeight], {})),
      {},   {}};
  const auto states_from = [&](In initial) {
    Tensor states = Tensor::uninitialized(concatenated({layer.steps() + 1}, initial.shape()), dtype);
    cpu::copy(select(states, 0, layer.before(layer.position(0))), initial);
    return states;
  };
  layer.hidden = states_from(operands[kHidden]);
  if (gate_count(cell) > 1) layer.memory = states_from(operands[cell == Cell::lstm ? kMemory : kHidden]);
  const auto bias = [&](In given) { return given.defined() ? plain(given) : zeros({layer.gates.size(2)}, dtype); };
  cpu::run_recurrence(layer, bias(operands[kInputBias]), bias(operands[kStateBias]));
  return layer;
}

Swept fused_sweep(Cell cell, bool reversed, const Tensors& operands) {
  const cpu::Recurrence layer = run_kernel(cell, reversed, operands);
  Tensors results{layer.hidden.with_layout(layer.hidden.layout().sliced(0, layer.after(0), layer.steps()))};
  if (cell == Cell::lstm) {
    const int64_t last = layer.after(layer.position(layer.steps() - 1));
    results.push_back(layer.memory.with_layout(layer.memory.layout().selected(0, last)));
  }
  Tensors kept = operands;
  kept.insert(kept.end(), {layer.weight, layer.gates, layer.hidden, layer.memory});
  autograd::record_jointly(
      "RecurrenceBackward0", results, operands, kept,
      [cell, reversed](const Tensors& grads, const Tensors& saved, const std::vector<bool>& wanted) {
        const Tensors given(saved.begin(), saved.begin() + kSweepOperands);
        if (context().records_gradients) return composed_gradients(cell, reversed, given, grads);
        const Tensor* own = &saved[kSweepOperands];
        return fused_gradients({cell, reversed, own[0], own[1], own[2], own[3]}, given, grads, wanted);
      });
  return {results.front(), cell == Cell::lstm ? results.back() : Tensor()};
}

// The results may share memory with what the gradient needs, so users get copies of them.
Swept sweep(Cell cell, bool reversed, const Tensors& operands) {
  const bool has_kernel = operands[kSequence].dtype() != DType::float128 && !operands[kProjection].defined() &&
                          operands[kSequence].numel() > 0 && operands[kHidden].numel() > 0;
  return (has_kernel ? fused_sweep : composed_sweep)(cell, reversed, operands);
}

void require_part_shape(const Tensor& part, const Shape& shape, const std::string& name) {
  if (part.defined() && part.shape() != shape)
    fail(Fault::shape, name, " must have shape ", shape, ", not ", part.shape(), ".");
}

// The widths of the memory and of the hidden state, which the first sweep's weights set for all.
struct StateWidths {
  int64_t memory, hidden;
};

StateWidths widths_of(Cell cell, const Tensor& input, const Tensor& input_weight, const Tensor& state_weight,
                      bool projects) {
  if (input_weight.rank() != 2 || state_weight.rank() != 2 || state_weight.size(0) % gate_count(cell) != 0) {
    fail(Fault::shape, "the weights must be matrices with ", counted(gate_count(cell), "row"),
         " for each hidden unit, not of shapes ", input_weight.shape(), " and ", state_weight.shape(), ".");
  }
  if (input.size(-1) != input_weight.size(1)) {
    fail(Fault::shape, "the input has shape ", input.shape(), ", but its last size must be the layer's `input_size`, ",
         input_weight.size(1), ".");
  }
  const int64_t units = state_weight.size(0) / gate_count(cell);
  return {units, projects ? state_weight.size(1) : units};
}

void check_weights(Cell cell, const Tensors& operands, StateWidths widths, const std::string& suffix) {
  const int64_t rows = gate_count(cell) * widths.memory;
  require_part_shape(operands[kInputWeight], {rows, operands[kSequence].size(2)}, "weight_ih" + suffix);
  require_part_shape(operands[kStateWeight], {rows, widths.hidden}, "weight_hh" + suffix);
  require_part_shape(operands[kInputBias], {rows}, "bias_ih" + suffix);
  require_part_shape(operands[kStateBias], {rows}, "bias_hh" + suffix);
  require_part_shape(operands[kProjection], {widths.hidden, widths.memory}, "weight_hr" + suffix);
}

using MaybeState = std::optional<Tensors>;

DType recurrent_dtype(const Tensor& input, const MaybeState& hx, Tensors others) {
  if (hx) others.insert(others.begin(), hx->begin(), hx->end());
  others.insert(others.begin(), input);
  return layer_dtype(others);
}

// The hidden state, and an LSTM's memory. They are zero if none is given.
Tensors initial_state(Cell cell, const MaybeState& hx, const Shape& leading, StateWidths widths, DType dtype) {
  const int64_t count = cell == Cell::lstm ? 2 : 1;
  if (hx && length(*hx) != count) {
    fail(Fault::argument, "`hx` must be ", count == 2 ? "a list of two tensors, h and c" : "one tensor", ", and has ",
         counted(length(*hx), "tensor"), ".");
  }
  Tensors state;
  for (int64_t i = 0; i < count; ++i) {
    const Shape shape = concatenated(leading, {i == 0 ? widths.hidden : widths.memory});
    state.push_back(hx ? computed((*hx)[i], dtype) : zeros(shape, compute_dtype(dtype)));
    require_part_shape(state[i], shape, count == 1 ? "`hx`" : i == 0 ? "the h of `hx`" : "the c of `hx`");
  }
  return state;
}

struct LayerStack {
  bool has_biases;
  int64_t layers;
  Scalar dropout;
  bool train, bidirectional, batch_first;
};

// Each sweep has two weights, then its two biases if any, and then an LSTM's projection if any.
int64_t parameters_per_sweep(Cell cell, int64_t given, const LayerStack& stack) {
  if (stack.layers < 1 || stack.layers > INT32_MAX)
    fail(Fault::argument, "`num_layers` must be from 1 to ", int64_t{INT32_MAX}, ", not ", stack.layers, ".");
  const int64_t sweeps = stack.layers * (stack.bidirectional ? 2 : 1);
  const int64_t each = stack.has_biases ? 4 : 2;
  if (cell == Cell::lstm && given == sweeps * (each + 1)) return each + 1;
  if (given != sweeps * each) {
    fail(Fault::argument, "`params` must have ", sweeps * each, " tensors, ", each,
         " for each direction of each layer, and has ", given, ".");
  }
  return each;
}

Tensors run_layers(Cell cell, const Tensor& input, const MaybeState& hx, const Tensors& params,
                   const LayerStack& options) {
  if (input.rank() != 2 && input.rank() != 3) {
    fail(Fault::shape, "the input must be ",
         options.batch_first ? "[batch, steps, features]" : "[steps, batch, features]",
         " or [steps, features], not of shape ", input.shape(), ".");
  }
  const int64_t each = parameters_per_sweep(cell, length(params), options);
  const bool projects = each % 2 == 1;
  const bool batched = input.rank() == 3;
  const int64_t directions = options.bidirectional ? 2 : 1;
  const DType dtype = recurrent_dtype(input, hx, params);
  const StateWidths widths = widths_of(cell, input, params[0], params[1], projects);

  Tensor sequence = computed(input, dtype);
  sequence = !batched ? unsqueeze(sequence, 1) : options.batch_first ? transpose(sequence, 0, 1) : sequence;
  if (!sequence.is_contiguous()) sequence = clone(sequence);
  const int64_t steps = sequence.size(0);
  Shape leading{options.layers * directions};
  if (batched) leading.push_back(sequence.size(1));
  // For h and for c, the state of each sweep: at first the initial one, and then the last.
  std::vector<Tensors> states;
  for (const Tensor& part : initial_state(cell, hx, leading, widths, dtype))
    states.push_back(unbind(batched ? part : unsqueeze(part, 1), 0));

  for (int64_t layer = 0; layer < options.layers; ++layer) {
    Tensors outputs;
    for (int64_t direction = 0; direction < directions; ++direction) {
      const int64_t index = layer * directions + direction;
      const bool reversed = direction == 1;
      Tensors operands(kSweepOperands);
      operands[kSequence] = sequence;
      for (size_t i = 0; i < states.size(); ++i) operands[kHidden + i] = states[i][index];
      for (int64_t i = 0; i < each; ++i)
        operands[projects && i == each - 1 ? int64_t{kProjection} : kInputWeight + i] =
            computed(params[index * each + i], dtype);
      check_weights(cell, operands, widths, text("_l", layer, reversed ? "_reverse" : ""));
      const Swept swept = sweep(cell, reversed, operands);
      outputs.push_back(swept.outputs);
      if (steps > 0) states.front()[index] = select(swept.outputs, 0, reversed ? 0 : steps - 1);
      if (cell == Cell::lstm) states.back()[index] = swept.memory;
    }
    sequence = dropout(cat(outputs, 2), options.dropout, options.train && layer + 1 < options.layers, false);
  }

  Tensors results{batched && options.batch_first ? transpose(sequence, 0, 1) : sequence};
  for (const Tensors& part : states) results.push_back(stack(part, 0));
  for (Tensor& result : results) result = cast(batched ? result : select(result, 1, 0), dtype);
  return results;
}

template <Cell Kind>
Tensors recurrent_layers(const Operand& input, const MaybeState& hx, const Tensors& params, bool has_biases,
                         int64_t num_layers, const Scalar& dropout, bool train, bool bidirectional, bool batch_first) {
  return run_layers(Kind, input, hx, params, {has_biases, num_layers, dropout, train, bidirectional, batch_first});
}

Tensors run_cell(Cell cell, const Tensor& input, const MaybeState& hx, const std::vector<MaybeOperand>& weights) {
  if (input.rank() != 1 && input.rank() != 2)
    fail(Fault::shape, "the input must be [batch, features] or [features], not of shape ", input.shape(), ".");
  Tensors given;
  for (const MaybeOperand& weight : weights) {
    if (weight) given.push_back(*weight);
  }
  const DType dtype = recurrent_dtype(input, hx, given);
  const StateWidths widths = widths_of(cell, input, given[0], given[1], false);
  const auto as_batch = [&](In x) { return input.rank() == 2 ? x : unsqueeze(x, 0); };
  Tensors state = initial_state(cell, hx, Shape(input.shape().begin(), input.shape().end() - 1), widths, dtype);
  Tensors operands(kSweepOperands);
  operands[kSequence] = unsqueeze(as_batch(computed(input, dtype)), 0);
  for (size_t i = 0; i < state.size(); ++i) operands[kHidden + i] = as_batch(state[i]);
  for (size_t i = 0; i < weights.size(); ++i) {
    if (const MaybeOperand& weight = weights[i]) operands[kInputWeight + i] = computed(*weight, dtype);
  }
  check_weights(cell, operands, widths, "");
  const Swept swept = sweep(cell, false, operands);
  for (size_t i = 0; i < state.size(); ++i)
    state[i] = cast(clone(reshape(i == 0 ? swept.outputs : swept.memory, state[i].shape())), dtype);
  return state;
}

template <Cell Kind>
Value recurrent_cell(const Operand& input, const MaybeState& hx, const Operand& w_ih, const Operand& w_hh,
                     const MaybeOperand& b_ih, const MaybeOperand& b_hh) {
  const Tensors state = run_cell(Kind, input, hx, {w_ih, w_hh, b_ih, b_hh});
  return Kind == Cell::lstm ? Value(state) : Value(state.front());
}

Tensor pad_sequence(Tensors sequences, bool batch_first, const Scalar& padding_value, const std::string& padding_side) {
  if (sequences.empty()) fail(Fault::argument, "the list of sequences is empty.");
  if (padding_side != "right" && padding_side != "left")
    fail(Fault::argument, "`padding_side` must be \"right\" or \"left\".");
  // R has no other way to write a vector of one element.
  for (Tensor& sequence : sequences) {
    if (sequence.is_literal() && sequence.rank() == 0) sequence = unsqueeze(sequence, 0).as_literal();
  }
  const Shape& first = sequences.front().shape();
  int64_t longest = 0;
  for (int64_t i = 0; i < length(sequences); ++i) {
    const Shape& shape = sequences[i].shape();
    if (shape.empty()) fail(Fault::shape, "sequence ", i + 1, " has no dims.");
    if (!std::equal(shape.begin() + 1, shape.end(), first.begin() + 1, first.end())) {
      fail(Fault::shape, "sequence 1 has shape ", first, ", and sequence ", i + 1, " has shape ", shape,
           ". Only their first sizes may differ.");
    }
    longest = std::max(longest, shape.front());
  }
  const DType dtype = result_type(sequences);
  const Tensor filler = settle(Operand(factor_for(dtype, padding_value, "padding_value")), dtype);
  Tensors padded;
  for (const Tensor& sequence : sequences) {
    check_interrupt();
    Shape gap = first;
    gap.front() = longest - sequence.size(0);
    const Tensor padding = broadcast_to(filler, gap);
    padded.push_back(cat(padding_side == "left" ? Tensors{padding, sequence} : Tensors{sequence, padding}, 0));
  }
  return stack(padded, batch_first ? 0 : 1);
}

// PyTorch's autocast for the CPU narrows the products of a gated cell, but not the state that they update.
constexpr Traits kKeepsStateWide = kAutocastWidest | kPolicyNarrow;

const Family kRecurrent{
    {"rnn_tanh(input, hx, params, has_biases, num_layers, dropout, train, bidirectional, batch_first)",
     recurrent_layers<Cell::tanh>, kFunction | kRandom | kAutocastNarrow},
    {"rnn_relu(input, hx, params, has_biases, num_layers, dropout, train, bidirectional, batch_first)",
     recurrent_layers<Cell::relu>, kFunction | kRandom | kAutocastNarrow},
    {"gru(input, hx, params, has_biases, num_layers, dropout, train, bidirectional, batch_first)",
     recurrent_layers<Cell::gru>, kFunction | kRandom | kKeepsStateWide},
    {"lstm(input, hx, params, has_biases, num_layers, dropout, train, bidirectional, batch_first)",
     recurrent_layers<Cell::lstm>, kFunction | kRandom | kAutocastNarrow},
    {"rnn_tanh_cell(input, hx, w_ih, w_hh, b_ih = none, b_hh = none)", recurrent_cell<Cell::tanh>,
     kFunction | kAutocastNarrow},
    {"rnn_relu_cell(input, hx, w_ih, w_hh, b_ih = none, b_hh = none)", recurrent_cell<Cell::relu>,
     kFunction | kAutocastNarrow},
    {"gru_cell(input, hx, w_ih, w_hh, b_ih = none, b_hh = none)", recurrent_cell<Cell::gru>,
     kFunction | kKeepsStateWide},
    {"lstm_cell(input, hx, w_ih, w_hh, b_ih = none, b_hh = none)", recurrent_cell<Cell::lstm>,
     kFunction | kKeepsStateWide},
    {"nn.utils.rnn.pad_sequence(sequences, batch_first = false, padding_value = 0.0, padding_side = 'right')",
     pad_sequence},
};

}  // namespace
}  // namespace qt::ops
