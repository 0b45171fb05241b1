// Runs a first pass over whole vectors of quads. An element that it cannot settle goes to the function of one Quad, so
// the result is correctly rounded either way.
#pragma once

#include "cpu/simd/quad_math.h"

namespace qt::cpu {
namespace {

// A function is a long chain of steps that wait for each other. So a block of vectors is unpacked, then computed, then
// rounded, in loops that are short enough for the CPU to overlap their turns.
inline constexpr int64_t kBlockVectors = 8;

[[gnu::noinline]] inline std::array<Scaled, kBlockVectors> unpack_block(int64_t vectors, const Quad* x) {
  std::array<Scaled, kBlockVectors> block;
  for (int64_t v = 0; v < vectors; ++v, x += kWidth<double>) {
    block[v] = unpack(woven(load<Unsigned>(x), load<Unsigned>(x + kWidth<double> / 2)));
  }
  return block;
}

// Returns a bit for each element that is not settled.
[[gnu::noinline]] inline uint64_t round_block(int64_t vectors, const Approximation* block, Quad* out) {
  constexpr int64_t width = kWidth<double>;
  uint64_t unsettled = 0;
  for (int64_t v = 0; v < vectors; ++v, out += width) {
    Unsigned trouble;
    const Uint128s result = round(block[v].number, block[v].error, trouble);
    const Uint128s stored = woven(result.low, result.high);
    store(out, stored.low);
    store(out + width / 2, stored.high);
    if (!Level::any_negative(trouble)) continue;
    // Weaving has interleaved the two halves of the elements.
    for (int i = 0; i < width; ++i) unsettled |= (trouble[i] & 1) << (v * width + i / 2 + i % 2 * width / 2);
  }
  return unsettled;
}

template <auto Fast, class... Blocks>
[[gnu::always_inline]] inline uint64_t first_pass(int64_t vectors, Quad* out, const Blocks&... in) {
  Approximation block[kBlockVectors];
  for (int64_t v = 0; v < vectors; ++v) block[v] = Fast(in[v]...);
  return round_block(vectors, block, out);
}

// The output may be one of the inputs.
template <auto Fast, class Slow, class... Inputs>
[[gnu::always_inline]] inline void map_in_passes(int64_t count, Quad* out, Slow slow, const Inputs*... in) {
  constexpr int64_t width = kWidth<double>;
  int64_t i = 0;
  if constexpr (Level::kHasFma) {
    while (count - i >= width) {
      const int64_t vectors = std::min((count - i) / width, kBlockVectors);
      Quad results[kBlockVectors * width];
      for (uint64_t left = first_pass<Fast>(vectors, results, unpack_block(vectors, in + i)...); left != 0;
           left &= left - 1) {
        results[__builtin_ctzll(left)] = slow(in[i + __builtin_ctzll(left)]...);
      }
      std::copy_n(results, vectors * width, out + i);
      i += vectors * width;
    }
  }
  for (; i < count; ++i) out[i] = slow(in[i]...);
}

template <Approximation (*Fast)(const Scaled&), Quad (*Slow)(Quad)>
void map_one(int64_t count, const Quad* x, Quad* out) {
  map_in_passes<Fast>(count, out, Slow, x);
}

template <Approximation (*Fast)(const Scaled&, const Scaled&), Quad (*Slow)(Quad, Quad)>
void map_two(int64_t count, const Quad* a, const Quad* b, Quad* out) {
  map_in_passes<Fast>(count, out, Slow, a, b);
}

}  // namespace
}  // namespace qt::cpu
