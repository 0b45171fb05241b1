// The SIMD loops of activation functions and their gradients, on float and double. activations.h has their source.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace qt::cpu {

enum class Curve { gelu, gelu_tanh, count };

template <class T>
struct CurveLoops {
  void (*value)(int64_t count, const T* x, T* y);
  // out = grad * slope(x).
  void (*gradient)(int64_t count, const T* grad, const T* x, T* out);
};

template <class T>
using CurveTable = std::array<CurveLoops<T>, static_cast<std::size_t>(Curve::count)>;

struct ActivationKernels {
  CurveTable<float> floats;
  CurveTable<double> doubles;
};

const ActivationKernels& activation_kernels();

template <class T>
const CurveLoops<T>& curve_loops(Curve curve) {
  if constexpr (std::is_same_v<T, float>) {
    return activation_kernels().floats[static_cast<std::size_t>(curve)];
  } else {
    return activation_kernels().doubles[static_cast<std::size_t>(curve)];
  }
}

}  // namespace qt::cpu
