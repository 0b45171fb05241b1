#include "cpu/map/complex_arithmetic.h"

#include <algorithm>

#include "cpu/map/map.h"
#include "cpu/simd/element_kernels.h"
#include "number/complex_arithmetic.h"

namespace qt::cpu {
namespace {

// complex256 goes in blocks through the SIMD loops for quads, by the formulas of single elements, to the same bits.
using Pair = Complex<Quad>;
using PairLoop = void (*)(int64_t count, const Pair* a, const Pair* b, Pair* out);
constexpr int64_t kPairsInBlock = 128;

template <QuadLoop QuadKernels::*Loop>
void on_parts(int64_t count, const Pair* a, const Pair* b, Pair* out) {
  (quad_kernels().*Loop)(2 * count, &a->re, &b->re, &out->re);
}

// The same with the real part of `b` for both parts.
template <QuadLoop QuadKernels::*Loop>
void by_real_parts(int64_t count, const Pair* a, const Pair* b, Pair* out) {
  Pair doubled[kPairsInBlock];
  for (int64_t i = 0; i < count; ++i) doubled[i] = {b[i].re, b[i].re};
  on_parts<Loop>(count, a, doubled, out);
}

// a * b is a * b.re + (i a) * b.im. `out` may be `b`.
void plain_products(int64_t count, const Pair* a, const Pair* b, Pair* out) {
  Pair turned[kPairsInBlock];
  Pair imaginary[kPairsInBlock];
  for (int64_t i = 0; i < count; ++i) {
    turned[i] = {-a[i].im, a[i].re};
    imaginary[i].re = b[i].im;
  }
  by_real_parts<&QuadKernels::multiply>(count, turned, imaginary, turned);
  by_real_parts<&QuadKernels::multiply>(count, a, b, out);
  on_parts<&QuadKernels::add>(count, out, turned, out);
}

void multiply_pairs(int64_t count, const Pair* a, const Pair* b, Pair* out) {
  Pair plain[kPairsInBlock];
  plain_products(count, a, b, plain);
  for (int64_t i = 0; i < count; ++i) out[i] = math::isfinite(plain[i]) ? plain[i] : math::rare_product(a[i], b[i]);
}

void divide_pairs(int64_t count, const Pair* a, const Pair* b, Pair* out) {
  Pair squares[kPairsInBlock];
  Pair plain[kPairsInBlock];
  on_parts<&QuadKernels::multiply>(count, b, b, squares);
  for (int64_t i = 0; i < count; ++i) plain[i] = {squares[i].im, squares[i].re};
  on_parts<&QuadKernels::add>(count, squares, plain, squares);
  for (int64_t i = 0; i < count; ++i) plain[i] = math::conj(b[i]);
  plain_products(count, a, plain, plain);
  on_parts<&QuadKernels::divide>(count, plain, squares, plain);
  for (int64_t i = 0; i < count; ++i)
    out[i] = math::is_plain_quotient(a[i], b[i]) ? plain[i] : math::rare_quotient(a[i], b[i]);
}

template <class F>
Tensor map_pairs(DType dtype, const F& f, PairLoop on_quads, const Tensor& a, const Tensor& b, const Tensor& target) {
  constexpr auto both = std::make_index_sequence<2>{};
  if (dtype == DType::complex64) return map_inputs<Complex<float>>(dtype, f, {a, b}, target, both);
  if (dtype == DType::complex128) return map_inputs<Complex<double>>(dtype, f, {a, b}, target, both);
  const auto loop = [on_quads](void* out, const void* const* in, int64_t count) {
    for (int64_t done = 0; done < count; done += kPairsInBlock) {
      on_quads(std::min(kPairsInBlock, count - done), static_cast<const Pair*>(in[0]) + done,
               static_cast<const Pair*>(in[1]) + done, static_cast<Pair*>(out) + done);
    }
  };
  return run_map(dtype, {a, b}, {DType::complex256, DType::complex256, loop}, target);
}

}  // namespace

Tensor complex_sum(DType dtype, const Tensor& a, const Tensor& b, const Tensor& target) {
  return map_pairs(dtype, std::plus<>(), on_parts<&QuadKernels::add>, a, b, target);
}

Tensor complex_difference(DType dtype, const Tensor& a, const Tensor& b, const Tensor& target) {
  return map_pairs(dtype, std::minus<>(), on_parts<&QuadKernels::subtract>, a, b, target);
}

Tensor complex_product(DType dtype, const Tensor& a, const Tensor& b, const Tensor& target) {
  if (!is_complex(a.dtype())) return complex_product(dtype, b, a, target);
  const auto by_real = [](auto x, auto y) { return x * y.re; };
  const auto by_complex = [](auto x, auto y) { return math::product(x, y); };
  return is_complex(b.dtype()) ? map_pairs(dtype, by_complex, multiply_pairs, a, b, target)
                               : map_pairs(dtype, by_real, by_real_parts<&QuadKernels::multiply>, a, b, target);
}

Tensor complex_quotient(DType dtype, const Tensor& a, const Tensor& b) {
  const auto by_real = [](auto x, auto y) { return x / y.re; };
  const auto by_complex = [](auto x, auto y) { return math::quotient(x, y); };
  return is_complex(b.dtype()) ? map_pairs(dtype, by_complex, divide_pairs, a, b, {})
                               : map_pairs(dtype, by_real, by_real_parts<&QuadKernels::divide>, a, b, {});
}

Tensor complex_product_over(DType dtype, const Tensor& a, const Tensor& b, const Tensor& c) {
  return map_complex(
      dtype, [](auto x, auto y, auto z) { return math::product_over(x, y, z); }, a, b, c);
}

}  // namespace qt::cpu
