// Products and substitution in float, double and wrapping integers.
#pragma once

#include "cpu/simd/vector.h"

namespace qt::cpu {
namespace {

// One step of a product, from an element of A and a vector of B.
template <class T>
struct MultiplyAdd {
  [[gnu::always_inline]] static Vector<T> step(Vector<T> sum, const T* a, const T* b) {
    return sum + splat(*a) * load<Vector<T>>(b);
  }
};

// The micro-kernel: a tile of A B, in registers.
template <class T, class Step, int Vectors, bool Packed>
[[gnu::always_inline]] inline void sum_products(int64_t depth, const T* a, int64_t a_stride, const T* b,
                                                int64_t b_stride, Vector<T>* sums) {
  constexpr int rows = Level::kTileRows;
#pragma GCC unroll 32
  for (int t = 0; t < rows * Vectors; ++t) sums[t] = Vector<T>{};
#pragma GCC unroll 4
  for (int64_t p = 0; p < depth; ++p, a += Packed ? rows : 1, b += b_stride) {
#pragma GCC unroll 32
    for (int t = 0; t < rows * Vectors; ++t) {
      sums[t] = Step::step(sums[t], a + t / Vectors * (Packed ? 1 : a_stride), b + t % Vectors * kWidth<T>);
    }
  }
}

template <class T, class Step, int Vectors, bool Packed>
void gemm_tile(int64_t depth, const T* a, int64_t a_stride, const T* b, int64_t b_stride, T* c, int64_t c_stride,
               T scale, bool accumulate) {
  constexpr int rows = Level::kTileRows;
  constexpr int vectors = Vectors;
  Vector<T> sums[rows * vectors];
#pragma GCC unroll 32
  for (int t = 0; t < rows * vectors; ++t)
    __builtin_prefetch(c + t / vectors * c_stride + t % vectors * kWidth<T>, 1, 2);
  sum_products<T, Step, Vectors, Packed>(depth, a, a_stride, b, b_stride, sums);
#pragma GCC unroll 32
  for (int t = 0; t < rows * vectors; ++t) {
    T* target = c + t / vectors * c_stride + t % vectors * kWidth<T>;
    store(target, (accumulate ? load<Vector<T>>(target) : Vector<T>{}) + sums[t] * scale);
  }
}

// The runs are far apart, so each is fetched a few turns before it is read.
template <class T, int64_t Width>
void pack_fixed(T* packed, const T* source, int64_t stride, int64_t depth, int64_t strips) {
  constexpr int64_t ahead = 6;
  for (int64_t p = 0; p < depth; ++p) {
    const T* from = source + p * stride;
    const T* later = p + ahead < depth ? from + ahead * stride : from;
    for (int64_t s = 0; s < strips; ++s, from += Width, later += Width) {
      T* to = packed + (s * depth + p) * Width;
#pragma GCC unroll 4
      for (int64_t i = 0; i < Width; i += 64 / sizeof(T)) __builtin_prefetch(later + i);
      if constexpr (Width % kWidth<T> != 0) {
        std::memcpy(to, from, Width * sizeof(T));
      } else {
#pragma GCC unroll 4
        for (int64_t i = 0; i < Width; i += kWidth<T>) store(to + i, load<Vector<T>>(from + i));
      }
    }
  }
}

// The width is that of a tile, or its height.
template <class T>
void pack_strips(T* packed, const T* source, int64_t stride, int64_t depth, int64_t strips, int64_t width) {
  constexpr int64_t columns = Level::kTileVectors * kWidth<T>;
  (width == columns ? pack_fixed<T, columns> : pack_fixed<T, Level::kTileRows>)(packed, source, stride, depth, strips);
}

template <class T>
T dot(int64_t count, const T* x, const T* y) {
  constexpr int ways = 4;
  Vector<T> sums[ways] = {};
  int64_t i = 0;
  for (; i + ways * kWidth<T> <= count; i += ways * kWidth<T>) {
#pragma GCC unroll 4
    for (int w = 0; w < ways; ++w)
      sums[w] += load<Vector<T>>(x + i + w * kWidth<T>) * load<Vector<T>>(y + i + w * kWidth<T>);
  }
  const Vector<T> joined = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  T total = 0;
  for (int lane = 0; lane < kWidth<T>; ++lane) total += joined[lane];
  for (; i < count; ++i) total += x[i] * y[i];
  return total;
}

template <class T>
void axpy(int64_t count, T scale, const T* x, T* y) {
  int64_t i = 0;
  for (; i + kWidth<T> <= count; i += kWidth<T>) store(y + i, load<Vector<T>>(y + i) + load<Vector<T>>(x + i) * scale);
  for (; i < count; ++i) y[i] += x[i] * scale;
}

inline double dot_axpy(int64_t count, const double* row, const double* x, double scale, double* y) {
  constexpr int64_t width = kWidth<double>;
  Doubles sums[2] = {};
  int64_t i = 0;
  for (; i + 2 * width <= count; i += 2 * width) {
#pragma GCC unroll 2
    for (int w = 0; w < 2; ++w) {
      const auto entries = load<Doubles>(row + i + w * width);
      sums[w] += entries * load<Doubles>(x + i + w * width);
      store(y + i + w * width, load<Doubles>(y + i + w * width) + entries * scale);
    }
  }
  const Doubles joined = sums[0] + sums[1];
  double total = 0;
  for (int lane = 0; lane < width; ++lane) total += joined[lane];
  for (; i < count; ++i) {
    total += row[i] * x[i];
    y[i] += row[i] * scale;
  }
  return total;
}

// Each strip of columns is solved in a local copy, whose rows cannot collide in the cache.
template <class T>
void substitute(Matrix<const T> a, bool unit, Matrix<T> b) {
  constexpr int ways = 4;
  constexpr int64_t strip = ways * kWidth<T>;
  Vector<T> x[kSubstitutionRows][ways];
  for (int64_t first = 0; first < b.columns; first += strip) {
    const int64_t width = b.columns - first < strip ? b.columns - first : strip;
    for (int64_t i = 0; i < a.rows; ++i) {
      T* line = b.data + i * b.row_stride + first;
      const T* factors = a.data + i * a.row_stride;
      if (width < strip) {
        std::memset(x[i], 0, sizeof x[i]);
        std::memcpy(x[i], line, width * sizeof(T));
      }
      Vector<T> sums[ways];
#pragma GCC unroll 4
      for (int w = 0; w < ways; ++w) sums[w] = width < strip ? x[i][w] : load<Vector<T>>(line + w * kWidth<T>);
      for (int64_t p = 0; p < i; ++p) {
#pragma GCC unroll 4
        for (int w = 0; w < ways; ++w) sums[w] -= x[p][w] * factors[p * a.column_stride];
      }
#pragma GCC unroll 4
      for (int w = 0; w < ways; ++w) {
        x[i][w] = unit || w * kWidth<T> >= width ? sums[w] : sums[w] / factors[i * a.column_stride];
        if (width == strip) store(line + w * kWidth<T>, x[i][w]);
      }
      if (width < strip) std::memcpy(line, x[i], width * sizeof(T));
    }
  }
}

template <class T, class Step, bool Packed>
constexpr void fill_tiles(GemmKernel<T>& table) {
  auto& tiles = table.tile[Packed ? 0 : 1];
  tiles[0] = gemm_tile<T, Step, 1, Packed>;
  tiles[1] = gemm_tile<T, Step, 2, Packed>;
  tiles[2] = gemm_tile<T, Step, Level::kTileVectors, Packed>;
}

template <class T, class Step = MultiplyAdd<T>>
constexpr GemmKernel<T> gemm_table() {
  GemmKernel<T> table{};
  table.tile_rows = Level::kTileRows;
  table.tile_columns = Level::kTileVectors * kWidth<T>;
  table.vector_columns = kWidth<T>;
  table.block_depth = 256;
  table.block_columns = Level::kBlockTiles * table.tile_columns;
  fill_tiles<T, Step, true>(table);
  fill_tiles<T, Step, false>(table);
  table.pack = pack_strips<T>;
  table.dot = dot<T>;
  table.axpy = axpy<T>;
  table.substitute = substitute<T>;
  return table;
}

constexpr ProductKernels product_table() {
  ProductKernels table{};
  table.floats = gemm_table<float>();
  table.doubles = gemm_table<double>();
  table.integers = gemm_table<uint64_t>();
  table.dot_axpy = dot_axpy;
  return table;
}

}  // namespace
}  // namespace qt::cpu
