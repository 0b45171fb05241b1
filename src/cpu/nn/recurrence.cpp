// The sequences of a batch never meet, so a thread takes a few of them through all the steps, and waits for no other.
#include "cpu/nn/recurrence.h"

#include <cmath>
#include <cstring>
#include <limits>

#include "cpu/gemm/gemm.h"
#include "cpu/map/copy.h"
#include "cpu/map/transpose.h"
#include "cpu/simd/element_kernels.h"
#include "cpu/simd/product_kernels.h"
#include "cpu/simd/shuffle.h"
#include "runtime/memory.h"
#include "runtime/threads.h"

namespace qt::cpu {
namespace {

// Enough to share each read of the weights among two tiles of the product.
constexpr int64_t kSequencesTogether = 16;

// The right factor of every step's product. It is cut once into strips a tile wide, which gemm() reads where they lie.
template <class T>
class StepFactor {
 public:
  // The matrix has unit stride one way.
  StepFactor(Matrix<const T> matrix, bool in_strips)
      : matrix_(matrix), width_(gemm_kernel<T>().tile_columns), in_strips_(in_strips) {
    if (!in_strips) return;
    strips_ = Buffer<T>(matrix.rows * matrix.columns);
    for (int64_t first = 0; first < matrix.columns; first += width_) {
      const Matrix<T> to = strip(first);
      if (matrix.column_stride == 1) {
        for (int64_t i = 0; i < to.rows; ++i) std::copy_n(&matrix(i, first), to.columns, &to(i, 0));
      } else {
        transpose(to.data, to.columns, &matrix(0, first), matrix.column_stride, to.columns, to.rows);
      }
    }
  }

  void multiply(T* product, const T* left, int64_t rows) const {
    const auto c = Matrix<T>::row_major(product, rows, matrix_.columns);
    const auto a = Matrix<const T>::row_major(left, rows, matrix_.rows);
    if (!in_strips_ || rows == 1) return gemm<T>(c, a, matrix_);
    for (int64_t first = 0; first < c.columns; first += width_) {
      const Matrix<T> b = strip(first);
      gemm<T>(c.column_range(first, b.columns), a, b);
    }
  }

 private:
  Matrix<T> strip(int64_t first) const {
    return Matrix<T>::row_major(&strips_[first * matrix_.rows], matrix_.rows,
                                std::min(width_, matrix_.columns - first));
  }

  Matrix<const T> matrix_;
  int64_t width_;
  bool in_strips_;
  Buffer<T> strips_;
};

// The same place in any run of elements, read and written as a number or as a vector of them.
template <class V>
struct RunPlace {
  int64_t index;

  template <class T>
  V operator()(const T* run) const {
    V value;
    std::memcpy(&value, run + index, sizeof value);
    return value;
  }
  template <class T>
  void set(T* run, V value) const {
    std::memcpy(run + index, &value, sizeof value);
  }
};

// These loops wait for memory, so the vectors that every CPU has are wide enough.
template <class T, class F>
void each_place(int64_t count, const F& f) {
  using V = typename VectorType<T, 16>::Type;
  constexpr int64_t lanes = sizeof(V) / sizeof(T);
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) f(RunPlace<V>{i});
  for (; i < count; ++i) f(RunPlace<T>{i});
}

// One step of one sequence. T is const in the backward pass.
template <class T>
struct CellStep {
  int64_t width;
  T* gates;
  T* old_hidden;
  T* hidden;
  T* old_memory;
  T* memory;
};

template <class T>
void advance_cell(Cell cell, const CellStep<T>& step, const T* share, const T* input_bias, const T* state_bias) {
  const FloatKernels<T>& loops = float_kernels<T>();
  const int64_t n = step.width;
  T* const gates = step.gates;
  each_place<T>((cell == Cell::gru ? 2 : gate_count(cell)) * n,
                [=](auto at) { at.set(gates, (at(gates) + at(input_bias)) + (at(share) + at(state_bias))); });
  switch (cell) {
    case Cell::tanh: return loops.tanh(n, gates, step.hidden);
    case Cell::relu:
      for (int64_t i = 0; i < n; ++i) step.hidden[i] = gates[i] < 0 ? 0 : gates[i];
      return;
    case Cell::gru: {
      T* const reset = gates;
      T* const update = gates + n;
      T* const fresh = gates + 2 * n;
      loops.sigmoid(2 * n, gates, gates);
      each_place<T>(n, [=](auto at) {
        const auto recalled = at(share + 2 * n) + at(state_bias + 2 * n);
        at.set(step.memory, recalled);
        at.set(fresh, at(fresh) + at(input_bias + 2 * n) + at(reset) * recalled);
      });
      loops.tanh(n, fresh, fresh);
      return each_place<T>(
          n, [=](auto at) { at.set(step.hidden, (1 - at(update)) * at(fresh) + at(update) * at(step.old_hidden)); });
    }
    case Cell::lstm: {
      T* const in = gates;
      T* const forget = gates + n;
      T* const fresh = gates + 2 * n;
      T* const out = gates + 3 * n;
      loops.sigmoid(2 * n, in, in);
      loops.tanh(n, fresh, fresh);
      loops.sigmoid(n, out, out);
      each_place<T>(n, [=](auto at) { at.set(step.memory, at(forget) * at(step.old_memory) + at(in) * at(fresh)); });
      loops.tanh(n, step.memory, step.hidden);
      return each_place<T>(n, [=](auto at) { at.set(step.hidden, at(out) * at(step.hidden)); });
    }
  }
}

template <class T>
struct CellGradients {
  const T* hidden;  // Of the new hidden state, in full.
  // What goes from step to step outside the product: that of an LSTM's memory, or a part of that of a GRU's state.
  T* carried;
  T* input_share;
  T* state_share;
};

// The slopes of the gates come from their values, so one below the dtype's epsilon may be found as 0.
template <class T>
void retrace_cell(Cell cell, const CellStep<const T>& step, const CellGradients<T>& of) {
  const int64_t n = step.width;
  const T* const gates = step.gates;
  T* const shares = of.input_share;
  switch (cell) {
    case Cell::tanh:
      return each_place<T>(
          n, [=](auto at) { at.set(shares, at(of.hidden) * ((1 - at(step.hidden)) * (1 + at(step.hidden)))); });
    case Cell::relu:
      for (int64_t i = 0; i < n; ++i) shares[i] = step.hidden[i] <= 0 ? 0 : of.hidden[i];
      return;
    case Cell::gru:
      return each_place<T>(n, [=](auto at) {
        const auto reset = at(gates);
        const auto update = at(gates + n);
        const auto fresh = at(gates + 2 * n);
        const auto grad = at(of.hidden) + at(of.carried);
        const auto of_fresh = grad * (1 - update) * ((1 - fresh) * (1 + fresh));
        const auto of_reset = of_fresh * at(step.memory) * (reset * (1 - reset));
        const auto of_update = grad * (at(step.old_hidden) - fresh) * (update * (1 - update));
        at.set(of.carried, grad * update);
        at.set(shares, of_reset);
        at.set(shares + n, of_update);
        at.set(shares + 2 * n, of_fresh);
        at.set(of.state_share, of_reset);
        at.set(of.state_share + n, of_update);
        at.set(of.state_share + 2 * n, of_fresh * reset);
      });
    case Cell::lstm:
      float_kernels<T>().tanh(n, step.memory, shares);
      return each_place<T>(n, [=](auto at) {
        const auto in = at(gates);
        const auto forget = at(gates + n);
        const auto fresh = at(gates + 2 * n);
        const auto out = at(gates + 3 * n);
        const auto shown = at(shares);
        const auto grad = at(of.hidden);
        const auto of_memory = at(of.carried) + grad * out * ((1 - shown) * (1 + shown));
        at.set(of.carried, of_memory * forget);
        at.set(shares, of_memory * fresh * (in * (1 - in)));
        at.set(shares + n, of_memory * at(step.old_memory) * (forget * (1 - forget)));
        at.set(shares + 2 * n, of_memory * in * ((1 - fresh) * (1 + fresh)));
        at.set(shares + 3 * n, grad * shown * (out * (1 - out)));
      });
  }
}

// A gradient often shrinks at every step back, and products that underflow are many times slower. So that of a sequence
// ends once all of it is near underflow, if it has fallen there by more than the square of the dtype's epsilon.
template <class T>
void end_if_vanished(T* hidden, T* carried, int64_t width, bool& was_large) {
  constexpr T epsilon = std::numeric_limits<T>::epsilon();
  constexpr T tiny = std::numeric_limits<T>::min() / epsilon;
  const auto is_below = [=](T bound) {
    const auto small = [bound](T x) { return std::abs(x) < bound; };
    return std::all_of(hidden, hidden + width, small) && std::all_of(carried, carried + width, small);
  };
  if (!was_large) {
    was_large = !is_below(tiny / (epsilon * epsilon));
  } else if (is_below(tiny)) {
    std::fill_n(hidden, width, T{});
    std::fill_n(carried, width, T{});
    was_large = false;
  }
}

// The elements of a Recurrence, for the threads.
template <class T>
class CellSteps {
 public:
  explicit CellSteps(const Recurrence& layer)
      : batch(layer.hidden.size(1)),
        width(layer.hidden.size(2)),
        gate_width(layer.gates.size(2)),
        layer_(layer),
        gates_(elements(layer.gates)),
        hidden_(elements(layer.hidden)),
        memory_(layer.memory.defined() ? elements(layer.memory) : hidden_) {}

  CellStep<T> at(int64_t position, int64_t sequence) const {
    const int64_t before = (layer_.before(position) * batch + sequence) * width;
    const int64_t after = (layer_.after(position) * batch + sequence) * width;
    return {width,
            gates_ + (position * batch + sequence) * gate_width,
            hidden_ + before,
            hidden_ + after,
            memory_ + before,
            memory_ + after};
  }

  Matrix<const T> weight() const {
    return Matrix<const T>::row_major(layer_.weight.read<std::remove_const_t<T>>(), gate_width, width);
  }
  bool repays_strips() const { return layer_.steps() > 1 && batch > 1; }

  const int64_t batch, width, gate_width;

 private:
  static T* elements(const Tensor& tensor) {
    if constexpr (std::is_const_v<T>) {
      return tensor.read<T>();
    } else {
      return tensor.write<T>();
    }
  }

  const Recurrence& layer_;
  T* gates_;
  T* hidden_;
  T* memory_;
};

template <class T>
void advance_all(const Recurrence& layer, const T* input_bias, const T* state_bias) {
  const CellSteps<T> steps(layer);
  const StepFactor<T> factor(steps.weight().transposed(), steps.repays_strips());
  parallel_for(steps.batch, kSequencesTogether, [&](int64_t first, int64_t end) {
    const Buffer<T> shares((end - first) * steps.gate_width);
    for (int64_t taken = 0; taken < layer.steps(); ++taken) {
      check_interrupt();
      const int64_t position = layer.position(taken);
      factor.multiply(shares.data(), steps.at(position, first).old_hidden, end - first);
      for (int64_t i = first; i < end; ++i)
        advance_cell(layer.cell, steps.at(position, i), &shares[(i - first) * steps.gate_width], input_bias,
                     state_bias);
    }
  });
}

template <class T>
void retrace_all(const Recurrence& layer, const Tensor& of_hidden, const RecurrenceGradients& found) {
  const CellSteps<const T> steps(layer);
  const StepFactor<T> factor(steps.weight(), steps.repays_strips());
  const int64_t width = steps.width;
  const T* const given = of_hidden.read<T>();
  T* const input_share = found.input_share.write<T>();
  T* const state_share = found.state_share.write<T>();
  T* const hidden = found.hidden.write<T>();
  T* const carried = found.memory.write<T>();
  const auto add = [](T* total, const T* term, int64_t count) { gemm_kernel<T>().axpy(count, 1, term, total); };
  parallel_for(steps.batch, kSequencesTogether, [&](int64_t first, int64_t end) {
    bool was_large[kSequencesTogether] = {};
    for (int64_t taken = layer.steps() - 1; taken >= 0; --taken) {
      check_interrupt();
      const int64_t position = layer.position(taken);
      const auto row = [&](int64_t i) { return (position * steps.batch + i) * steps.gate_width; };
      for (int64_t i = first; i < end; ++i) {
        end_if_vanished(hidden + i * width, carried + i * width, width, was_large[i - first]);
        add(hidden + i * width, given + position * of_hidden.stride(0) + i * of_hidden.stride(1), width);
        retrace_cell<T>(layer.cell, steps.at(position, i),
                        {hidden + i * width, carried + i * width, input_share + row(i), state_share + row(i)});
      }
      factor.multiply(hidden + first * width, state_share + row(first), end - first);
    }
    if (layer.cell == Cell::gru) add(hidden + first * width, carried + first * width, (end - first) * width);
  });
}

}  // namespace

void run_recurrence(const Recurrence& layer, const Tensor& input_bias, const Tensor& state_bias) {
  if (layer.gates.dtype() == DType::float32) {
    advance_all(layer, input_bias.read<float>(), state_bias.read<float>());
  } else {
    advance_all(layer, input_bias.read<double>(), state_bias.read<double>());
  }
}

RecurrenceGradients recurrence_gradients(const Recurrence& layer, const Tensor& of_hidden, const Tensor& of_memory) {
  const DType dtype = layer.gates.dtype();
  const Shape state{layer.hidden.size(1), layer.hidden.size(2)};
  const Tensor shares = Tensor::uninitialized(layer.gates.shape(), dtype);
  RecurrenceGradients found{shares, layer.cell == Cell::gru ? Tensor::uninitialized(shares.shape(), dtype) : shares,
                            full(state, 0, dtype),
                            of_memory.defined() ? copied(of_memory, dtype) : full(state, 0, dtype)};
  (dtype == DType::float32 ? retrace_all<float> : retrace_all<double>)(layer, of_hidden, found);
  return found;
}

}  // namespace qt::cpu
