// The SIMD loops of activation functions, losses and their gradients, on float and double. activations.h has their
// table.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace qt::cpu {

// Functions of x. `tanh_slope` and `tanh_bend` are the first and second derivatives of tanh. The last two are
// cross-entropies, of a logit or a chance x and a target. The value of `chance_loss` also takes a floor for its
// logarithms.
enum class Curve {
  gelu,
  gelu_tanh,
  silu,
  softplus,
  sigmoid,
  tanh,
  tanh_slope,
  tanh_bend,
  logit_loss,
  chance_loss,
  count
};

// `in` has a run of elements for each operand.
using CurveLoop = void (*)(void* out, const void* const* in, int64_t count);

struct CurveLoops {
  CurveLoop value;
  // Its first operand is a gradient, which it multiplies by the slope in x.
  CurveLoop gradient;
  // Multiplies two gradients by the second derivative. Only some curves have it.
  CurveLoop second_gradient = nullptr;
};

using CurveTable = std::array<CurveLoops, static_cast<std::size_t>(Curve::count)>;

struct ActivationKernels {
  CurveTable floats;
  CurveTable doubles;
};

const ActivationKernels& activation_kernels();

}  // namespace qt::cpu
