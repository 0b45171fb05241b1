// Products with the shifted rows of an image, in float and double.
#pragma once

#include "cpu/simd/vector.h"

namespace qt::cpu {
namespace {

template <class T>
struct ConvolutionLoops {
  using V = Vector<T>;
  using Word = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  static constexpr int kRows = Level::kTileRows;
  static constexpr int kVectors = Level::kTileVectors;
  static constexpr int64_t kLanes = kWidth<T>;

  // Left to itself, GCC loads an operand again for each use, and turns a short copy into a call.
  template <class U>
  [[gnu::always_inline]] static U in_register(U x) {
#ifdef QT_X86_LEVELS
    if constexpr (sizeof x >= 16) asm("" : "+v"(x));
#endif
    return x;
  }

  // to[i] = f(to[i], from[i]), in ever narrower vectors, since the rows of small images are short.
  template <int Bytes = Level::kBytes, class F>
  [[gnu::always_inline]] static void update(T* to, const T* from, int64_t count, const F& f) {
    if constexpr (Bytes == sizeof(T)) {
      *to = f(*to, *from);
    } else {
      using Part = typename VectorType<T, Bytes>::Type;
      constexpr int64_t lanes = Bytes / sizeof(T);
      const int64_t done = Bytes == Level::kBytes ? count & -lanes : count & lanes;
      for (int64_t i = 0; i < done; i += lanes) store(to + i, f(load<Part>(to + i), in_register(load<Part>(from + i))));
      if (count > done) update<Bytes / 2>(to + done, from + done, count - done, f);
    }
  }

  // Every other element of a run that ends on one of them, so the second vector is read one place early.
  template <int Bytes, size_t... I>
  [[gnu::always_inline]] static int64_t gather_even(T* to, const T* from, int64_t count,
                                                    std::index_sequence<I...> /*lanes*/) {
    using Bits = typename VectorType<Word, Bytes>::Type;
    constexpr int64_t lanes = sizeof...(I);
    int64_t i = 0;
    for (; i + lanes <= count; i += lanes) {
      auto low = load<Bits>(from + 2 * i);
      auto high = load<Bits>(from + 2 * i + lanes - 1);
      store(to + i, QT_SHUFFLE(low, high, (2 * I + 2 * I / lanes)...));
    }
    if constexpr (Bytes > 16)
      i += gather_even<Bytes / 2>(to + i, from + 2 * i, count - i, std::make_index_sequence<lanes / 2>{});
    return i;
  }

  static void gather(T* staged, const T* stored, StagedRuns runs) {
    for (int64_t r = 0; r < runs.count; ++r) {
      const auto [to, from, count] = runs.runs[r];
      if (runs.step == 1) {
        update(staged + to, stored + from, count, [](auto, auto x) { return x; });
        continue;
      }
      int64_t i = 0;
      if (runs.step == 2)
        i = gather_even<Level::kBytes>(staged + to, stored + from, count, std::make_index_sequence<kLanes>{});
      for (; i < count; ++i) staged[to + i] = stored[from + i * runs.step];
    }
  }

  template <class F>
  [[gnu::always_inline]] static void scatter_by(T* stored, const T* staged, StagedRuns runs, const F& f) {
    for (int64_t r = 0; r < runs.count; ++r) {
      const auto [from, to, count] = runs.runs[r];
      if (runs.step == 1) {
        update(stored + to, staged + from, count, f);
        continue;
      }
#pragma GCC unroll 4
      for (int64_t i = 0; i < count; ++i) stored[to + i * runs.step] = f(stored[to + i * runs.step], staged[from + i]);
    }
  }

  static void scatter(T* stored, const T* staged, StagedRuns runs, const T* bias) {
    if (bias == nullptr) return scatter_by(stored, staged, runs, [](auto old, auto x) { return old + x; });
    scatter_by(stored, staged, runs, [shift = *bias](auto, auto x) { return x + shift; });
  }

  template <int Rows>
  [[gnu::always_inline]] static void combine_tile(T* c, int64_t c_stride, const T* a, const ShiftedRows<T>& b,
                                                  int64_t first, bool accumulate) {
    V sums[Rows * kVectors];
    const T* columns[kVectors];
#pragma GCC unroll 32
    for (int t = 0; t < Rows * kVectors; ++t) sums[t] = V{};
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) columns[v] = b.data + b.starts[first + v];
#pragma GCC unroll 2
    for (const int64_t *offset = b.offsets, *end = offset + b.depth; offset < end; ++offset, a += kRows) {
#pragma GCC unroll 32
      for (int t = 0; t < Rows * kVectors; ++t)
        sums[t] += splat(a[t / kVectors]) * load<V>(columns[t % kVectors] + *offset);
    }
#pragma GCC unroll 32
    for (int t = 0; t < Rows * kVectors; ++t) {
      T* target = c + t / kVectors * c_stride + (first + t % kVectors) * kLanes;
      store(target, accumulate ? load<V>(target) + sums[t] : sums[t]);
    }
  }

  static void combine(Matrix<T> c, const T* a, int64_t strip_stride, const ShiftedRows<T>& rows, bool accumulate) {
    const ShiftedRows<T> b = rows;
    for (int64_t v = 0; v < b.vectors; v += kVectors) {
      const T* strip = a;
      for (int64_t i = 0; i < c.rows; i += kRows, strip += strip_stride) {
        T* target = c.data + i * c.row_stride;
        if (c.rows - i > kRows / 2) {
          combine_tile<kRows>(target, c.row_stride, strip, b, v, accumulate);
        } else if (c.rows - i > 1) {
          combine_tile<kRows / 2>(target, c.row_stride, strip, b, v, accumulate);
        } else {
          combine_tile<1>(target, c.row_stride, strip, b, v, accumulate);
        }
      }
    }
  }

  // The sums of neighbouring lanes: those of a, and then those of b.
  template <size_t... I>
  [[gnu::always_inline]] static V pair_sums(V a, V b, std::index_sequence<I...> /*lanes*/) {
    using Bits = Vector<Word>;
    auto x = bits_as<Bits>(a);
    auto y = bits_as<Bits>(b);
    return bits_as<V>(QT_SHUFFLE(x, y, (2 * I)...)) + bits_as<V>(QT_SHUFFLE(x, y, (2 * I + 1)...));
  }

  // Stores the sum of each vector's lanes, and may write up to a whole vector more.
  template <int Count, int64_t Lanes = kLanes>
  [[gnu::always_inline]] static void store_totals(T* totals, const V* sums) {
    if constexpr (Lanes == 1) {
#pragma GCC unroll 32
      for (int i = 0; i < Count; ++i) store(totals + i * kLanes, sums[i]);
    } else {
      V halved[(Count + 1) / 2];
#pragma GCC unroll 32
      for (int i = 0; i < Count; i += 2)
        halved[i / 2] = pair_sums(sums[i], i + 1 < Count ? sums[i + 1] : V{}, std::make_index_sequence<kLanes>{});
      store_totals<(Count + 1) / 2, Lanes / 2>(totals, halved);
    }
  }

  template <int Rows, int Taps>
  static void correlate_strip(Matrix<T> a, Matrix<const T> c, const ShiftedRows<T>& b) {
    for (int64_t p = 0; p < b.depth; p += Taps) {
      const int64_t taps = b.depth - p < Taps ? b.depth - p : Taps;
      V sums[Rows * Taps];
      const T* shifted[Taps];
#pragma GCC unroll 32
      for (int t = 0; t < Rows * Taps; ++t) sums[t] = V{};
#pragma GCC unroll 16
      for (int t = 0; t < Taps; ++t) shifted[t] = b.data + b.offsets[t < taps ? p + t : p];
      for (int64_t i = 0; i < Rows && i < a.rows; ++i) __builtin_prefetch(a.data + i * a.row_stride + p + Taps - 1, 1);
      const T* column = c.data;
      for (const int64_t *start = b.starts, *end = start + b.vectors; start < end; ++start, column += kLanes) {
#pragma GCC unroll 8
        for (int i = 0; i < Rows; ++i) {
          const V factor = in_register(load<V>(column + i * c.row_stride));
#pragma GCC unroll 16
          for (int t = 0; t < Taps; ++t) sums[i * Taps + t] += factor * load<V>(shifted[t] + *start);
        }
      }
      T totals[int64_t{Rows} * Taps + kLanes];
      store_totals<Rows * Taps>(totals, sums);
      for (int64_t i = 0; i < Rows && i < a.rows; ++i) {
#pragma GCC unroll 16
        for (int t = 0; t < Taps; ++t) {
          if (t < taps) a.data[i * a.row_stride + p + t] += totals[i * Taps + t];
        }
      }
    }
  }

  static void correlate(Matrix<T> a, Matrix<const T> c, const ShiftedRows<T>& b) {
    constexpr int square_taps = 9;  // The usual kernel of a depthwise convolution.
    for (int64_t i = 0; i < a.rows; i += kRows) {
      const int64_t rows = a.rows - i;
      const auto strip = rows > kRows / 2 ? correlate_strip<kRows, kVectors>
                         : rows > 1       ? correlate_strip<kRows / 2, kVectors>
                                          : correlate_strip<1, square_taps>;
      strip(a.row_range(i, rows), c.row_range(i, rows), b);
    }
  }

  static constexpr ConvolutionKernel<T> table() {
    return {kRows, kVectors, kLanes, gather, scatter, combine, correlate};
  }
};

}  // namespace
}  // namespace qt::cpu
