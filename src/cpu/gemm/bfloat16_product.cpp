#include "cpu/gemm/bfloat16_product.h"

#include <cstring>

#include "cpu/batch.h"
#include "cpu/gemm/gemm.h"
#include "cpu/map/copy.h"
#include "cpu/simd/product_kernels.h"
#include "cpu/simd/shuffle.h"

namespace qt::cpu {
namespace {

using Halves = VectorType<int16_t, 16>::Type;
constexpr int64_t kHalves = 8;
constexpr int16_t kMagnitude = 0x7fff;

// Writes each x with its y as one word. Returns one less than the bits of the least magnitude that is not zero.
int16_t interleave(int64_t count, const BFloat16* x, const BFloat16* y, BFloat16* out) {
  Halves least = kMagnitude + Halves{};
  const auto step = [&](int64_t i, size_t bytes) {
    Halves first{};
    Halves second{};
    std::memcpy(&first, x + i, bytes);
    if (y != nullptr) std::memcpy(&second, y + i, bytes);
    for (const Halves values : {first, second}) {
      const Halves below = ((values & kMagnitude) - 1) & kMagnitude;
      least = below < least ? below : least;
    }
    const Halves words[] = {QT_SHUFFLE(first, second, 0, 8, 1, 9, 2, 10, 3, 11),
                            QT_SHUFFLE(first, second, 4, 12, 5, 13, 6, 14, 7, 15)};
    std::memcpy(out + 2 * i, words, 2 * bytes);
  };
  int64_t i = 0;
  for (; i + kHalves <= count; i += kHalves) step(i, sizeof(Halves));
  if (i < count) step(i, (count - i) * sizeof(BFloat16));
  int16_t result = kMagnitude;
  for (int lane = 0; lane < kHalves; ++lane) result = std::min<int16_t>(result, least[lane]);
  return result;
}

struct Pairs {
  Tensor words;
  int least_exponent;  // Biased, of the elements that are not zero.
};

Tensor transposed(const Tensor& x) { return x.with_layout(x.layout().transposed(x.rank() - 2, x.rank() - 1)); }

// Joins each step in the first half of the depth, which is dim -1 or -2, with one in the second half or with zero.
Pairs paired(const Tensor& matrices, int64_t dim) {
  if (!matrices.is_contiguous() && transposed(matrices).is_contiguous()) {
    const auto [words, least_exponent] = paired(transposed(matrices), -3 - dim);
    return {transposed(words), least_exponent};
  }
  const Tensor source = packed(matrices, DType::bfloat16);
  const int64_t inner = dim == -1 ? 1 : source.size(-1);
  Shape shape = source.shape();
  shape.end()[dim] = divide_up(source.size(dim), 2);
  const Tensor words = Tensor::uninitialized(shape, DType::float32);
  const int64_t whole = source.size(dim) * inner;
  const int64_t half = words.size(dim) * inner;
  const int64_t grain = grain_for(1);
  std::vector<int16_t> least(divide_up(words.numel(), grain), kMagnitude);
  parallel_for(words.numel(), grain,
               [&, from = source.read<BFloat16>(), to = words.write<BFloat16>()](int64_t word, int64_t end) {
                 int16_t& own = least[word / grain];
                 while (word < end) {
                   const int64_t place = word % half;
                   const BFloat16* x = from + word / half * whole + place;
                   const bool alone = half + place >= whole;
                   const int64_t count = std::min(end - word, (alone ? half : whole - half) - place);
                   own = std::min(own, interleave(count, x, alone ? nullptr : x + half, to + 2 * word));
                   word += count;
                 }
               });
  return {words, (*std::min_element(least.begin(), least.end()) + 1) >> BFloat16::kFractionBits};
}

}  // namespace

bool multiply_bfloat16(const Tensor& result, const Tensor& a, const Tensor& b) {
  const GemmKernel<float>* kernel = product_kernels().bfloat16;
  if (kernel == nullptr || std::min({a.size(-2), a.size(-1), b.size(-1)}) < 16) return false;
  const Pairs left = paired(a, -1);
  const Pairs right = paired(b, -2);
  // The instruction takes subnormal operands and sums for zero. No sum is one if every term is a multiple of 2^-126.
  constexpr int unit_bias = 127 + BFloat16::kFractionBits;
  if (left.least_exponent == 0 || right.least_exponent == 0 ||
      left.least_exponent + right.least_exponent - 2 * unit_bias < -126)
    return false;
  for_each_product<float>(result, left.words, right.words,
                          [&](auto c, auto x, auto y) { gemm_with(*kernel, c, x, y); });
  return true;
}

}  // namespace qt::cpu
