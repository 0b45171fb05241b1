// Arithmetic on contiguous runs of doubles or quads, real or complex. SIMD makes it several times as fast on quads as a
// plain loop, with the same bits. An operand is a pointer, or one value for the whole run. The result may replace an
// operand.
#pragma once

#include <algorithm>
#include <functional>

#include "cpu/simd/element_kernels.h"
#include "cpu/simd/product_kernels.h"
#include "number/complex_arithmetic.h"

namespace qt::linalg {

template <class A, class B, class T, class F>
void map_runs(int64_t count, A a, B b, T* out, const F& f, cpu::QuadLoop cpu::QuadKernels::* /*loop*/) {
  const auto at = [](auto operand, [[maybe_unused]] int64_t i) {
    if constexpr (std::is_pointer_v<decltype(operand)>) {
      return operand[i];
    } else {
      return operand;
    }
  };
  int64_t i = 0;
  // A pair that is read before it is written becomes one vector step.
  for (; i + 2 <= count; i += 2) {
    const T pair[] = {f(at(a, i), at(b, i)), f(at(a, i + 1), at(b, i + 1))};
    out[i] = pair[0];
    out[i + 1] = pair[1];
  }
  if (i < count) out[i] = f(at(a, i), at(b, i));
}

template <class A, class B, class F>
void map_runs(int64_t count, A a, B b, Quad* out, const F& /*f*/, cpu::QuadLoop cpu::QuadKernels::*loop) {
  constexpr int64_t piece = 64;
  Quad repeated[piece];
  const auto from = [&](auto operand, int64_t first) -> const Quad* {
    if constexpr (std::is_pointer_v<decltype(operand)>) {
      return operand + first;
    } else {
      if (first == 0) std::fill_n(repeated, std::min(count, piece), operand);
      return repeated;
    }
  };
  const cpu::QuadLoop apply = cpu::quad_kernels().*loop;
  for (int64_t i = 0; i < count; i += piece) apply(std::min(piece, count - i), from(a, i), from(b, i), out + i);
}

template <class A, class B, class T>
void add_runs(int64_t count, A a, B b, T* out) {
  map_runs(count, a, b, out, std::plus<>(), &cpu::QuadKernels::add);
}

template <class A, class B, class T>
void subtract_runs(int64_t count, A a, B b, T* out) {
  map_runs(count, a, b, out, std::minus<>(), &cpu::QuadKernels::subtract);
}

template <class A, class B, class T>
void multiply_runs(int64_t count, A a, B b, T* out) {
  map_runs(count, a, b, out, std::multiplies<>(), &cpu::QuadKernels::multiply);
}

template <class A, class B, class T>
void divide_runs(int64_t count, A a, B b, T* out) {
  map_runs(count, a, b, out, std::divides<>(), &cpu::QuadKernels::divide);
}

// In place. Unlike the operator, it holds at the ends of the range.
template <class T>
void divide_complex_run(int64_t count, Complex<T>* x, Complex<T> divisor) {
  for (int64_t i = 0; i < count; ++i) x[i] = math::quotient(x[i], divisor);
}

// y -= factor x, for float, double and their complex numbers.
template <class T>
void subtract_multiple(int64_t count, T factor, const T* x, T* y) {
  if constexpr (kIsComplex<T>) {
    for (int64_t i = 0; i < count; ++i) y[i] -= factor * x[i];
  } else {
    cpu::gemm_kernel<T>().axpy(count, -factor, x, y);
  }
}

}  // namespace qt::linalg
