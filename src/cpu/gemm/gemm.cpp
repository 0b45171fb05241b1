// The blocking is Goto and van de Geijn's (2008), for a C stored by rows.
#include "cpu/gemm/gemm.h"

#include <algorithm>
#include <cstring>

#include "cpu/gemm/affine.h"
#include "cpu/map/transpose.h"
#include "cpu/simd/product_kernels.h"
#include "number/bits.h"
#include "runtime/memory.h"
#include "runtime/progress.h"
#include "runtime/threads.h"

namespace qt::cpu {
namespace {

// Products with fewer multiplications than these are not worth packing, or a second thread.
constexpr int64_t kTinyWork = 1 << 9;
constexpr int64_t kSerialWork = 1 << 19;
constexpr int64_t kBlockRows = 1024;
constexpr int64_t kFewRows = 96;
constexpr int64_t kFewColumns = 64;
// The threads would queue to count less work than this.
constexpr int64_t kCountedWork = 1 << 16;
// Rows that are a page apart fall on the same cache sets.
constexpr size_t kPageBytes = 4096;
constexpr int64_t kLargestTile = int64_t{8} * 48;

// Strips of `width` rows, each stored column by column and padded with zeros.
template <class T>
void pack(const GemmKernel<T>& kernel, T* packed, Matrix<const T> source, int64_t width) {
  const int64_t depth = source.columns;
  const int64_t whole = source.rows / width * width;
  if (whole < source.rows) std::fill_n(packed + whole * depth, width * depth, T{});
  const int64_t done = source.row_stride == 1 ? whole : 0;
  if (done > 0) kernel.pack(packed, source.data, source.column_stride, depth, done / width, width);
  for (int64_t first = done; first < source.rows; first += width) {
    const int64_t count = std::min(width, source.rows - first);
    if (source.row_stride == 1) {
      for (int64_t p = 0; p < depth; ++p) std::copy_n(&source(first, p), count, packed + first * depth + p * width);
      continue;
    }
    if (source.column_stride == 1) {
      transpose(packed + first * depth, width, &source(first, 0), source.row_stride, count, depth);
      continue;
    }
    for (int64_t p = 0; p < depth; ++p) {
      const T* from = &source(first, p);
      T* to = packed + first * depth + p * width;
#pragma GCC unroll 8
      for (int64_t i = 0; i < count; ++i) to[i] = from[i * source.row_stride];
    }
  }
}

// An operand is packed, unless it has a stride. It is then read where it lies, in whole strips or vectors.
template <class T>
struct Panel {
  const T* data;
  int64_t stride;
};

// The `offsets`, unless they are null, are added to each row of C while it is in the first cache.
template <class T>
void multiply_panels(const GemmKernel<T>& kernel, Matrix<T> c, Panel<T> a, Panel<T> b, int64_t depth, T scale,
                     bool accumulate, const T* offsets) {
  const auto& tiles = kernel.tile[a.stride == 0 ? 0 : 1];
  const int64_t step = b.stride == 0 ? kernel.tile_columns : b.stride;
  // Packed A is too large for the second cache, so each tile fetches a share of the next strip.
  constexpr int64_t line = 64 / sizeof(T);
  const int64_t strip = kernel.tile_rows * depth;
  const int64_t share = a.stride == 0 && c.rows > kFewRows
                            ? round_up(strip * kernel.tile_columns / round_up(c.columns, kernel.tile_columns), line)
                            : 0;
  for (int64_t i = 0; i < c.rows; i += kernel.tile_rows) {
    const int64_t rows = std::min<int64_t>(kernel.tile_rows, c.rows - i);
    int64_t fetched = i + rows < c.rows ? 0 : strip;
    const T* left = a.data + i * (a.stride == 0 ? depth : a.stride);
    for (int64_t j = 0; j < c.columns; j += kernel.tile_columns) {
      const int64_t columns = std::min<int64_t>(kernel.tile_columns, c.columns - j);
      for (const int64_t end = std::min(strip, fetched + share); fetched < end; fetched += line)
        __builtin_prefetch(left + strip + fetched, 0, 2);
      const T* right = b.data + j * (b.stride == 0 ? depth : 1);
      const auto tile =
          tiles[(columns > kernel.vector_columns ? 1 : 0) + (columns > 2 * int64_t{kernel.vector_columns} ? 1 : 0)];
      if (rows == kernel.tile_rows && (columns & (kernel.vector_columns - 1)) == 0) {
        tile(depth, left, a.stride, right, step, &c(i, j), c.row_stride, scale, accumulate);
        continue;
      }
      T edge[kLargestTile];
      tile(depth, left, a.stride, right, step, edge, kernel.tile_columns, scale, false);
      for (int64_t r = 0; r < rows; ++r) {
        if (accumulate) {
          kernel.axpy(columns, 1, edge + r * kernel.tile_columns, &c(i + r, j));
        } else {
          std::copy_n(edge + r * kernel.tile_columns, columns, &c(i + r, j));
        }
      }
    }
    for (int64_t r = 0; offsets != nullptr && r < rows; ++r) kernel.axpy(c.columns, 1, offsets, &c(i + r, 0));
  }
}

// Small products are often many, so their packed operands stay off the heap.
template <class T>
class Scratch {
 public:
  explicit Scratch(int64_t count) : large_(count > kSmall ? Buffer<T>(count) : Buffer<T>()) {}
  T* data() { return large_.data() != nullptr ? large_.data() : small_; }

 private:
  static constexpr int64_t kSmall = 2048;
  alignas(64) T small_[kSmall];
  Buffer<T> large_;
};

template <class T>
void multiply_blocked(const GemmKernel<T>& kernel, Matrix<T> c, Matrix<const T> a, Matrix<const T> b, T scale,
                      bool accumulate, const T* offsets) {
  const int64_t block_depth = std::min<int64_t>(kernel.block_depth, a.columns);
  // Packing an operand does not pay if the other is narrow, nor packing A if each strip of it is read only once.
  const int64_t few_columns = a.row_stride * sizeof(T) < kPageBytes ? kernel.block_columns : kFewColumns;
  const bool a_in_place = c.columns <= few_columns && a.column_stride == 1 && a.row_stride > 0;
  const bool b_in_place =
      c.rows <= kFewRows && b.column_stride == 1 && b.row_stride > 0 && b.row_stride * sizeof(T) < kPageBytes;
  const int64_t direct_rows = a_in_place ? c.rows / kernel.tile_rows * kernel.tile_rows : 0;
  const int64_t packed_rows = c.rows - direct_rows;
  Scratch<T> packed_a(round_up(packed_rows, kernel.tile_rows) * block_depth);
  Scratch<T> packed_b(std::min<int64_t>(kernel.block_columns, round_up(c.columns, kernel.tile_columns)) * block_depth);
  for (int64_t p = 0; p < a.columns; p += block_depth) {
    const int64_t depth = std::min(block_depth, a.columns - p);
    if (packed_rows > 0) pack(kernel, packed_a.data(), a.block(direct_rows, p, packed_rows, depth), kernel.tile_rows);
    const auto multiply = [&](int64_t first, int64_t count, Panel<T> right) {
      const Matrix<T> target = c.column_range(first, count);
      const T* last = offsets != nullptr && p + depth == a.columns ? offsets + first : nullptr;
      const bool adding = accumulate || p > 0;
      if (direct_rows > 0)
        multiply_panels(kernel, target.row_range(0, direct_rows), {&a(0, p), a.row_stride}, right, depth, scale, adding,
                        last);
      if (packed_rows > 0)
        multiply_panels(kernel, target.row_range(direct_rows, packed_rows), {packed_a.data(), 0}, right, depth, scale,
                        adding, last);
    };
    for (int64_t j = 0; j < c.columns; j += kernel.block_columns) {
      const int64_t columns = std::min<int64_t>(kernel.block_columns, c.columns - j);
      const int64_t direct = b_in_place ? columns / kernel.vector_columns * kernel.vector_columns : 0;
      if (direct > 0) multiply(j, direct, {&b(p, j), b.row_stride});
      if (direct < columns) {
        pack(kernel, packed_b.data(), b.block(p, j + direct, depth, columns - direct).transposed(),
             kernel.tile_columns);
        multiply(j + direct, columns - direct, {packed_b.data(), 0});
      }
      if (p > 0 || j > 0) check_interrupt();
      if (c.rows * columns * depth >= kCountedWork) count_work(c.rows * columns * depth);
    }
  }
}

// Each thread packs for itself, so parts of C that are near square pack the least.
template <class T>
void multiply_threaded(const GemmKernel<T>& kernel, Matrix<T> c, Matrix<const T> a, Matrix<const T> b, T scale,
                       bool accumulate, const T* offsets = nullptr) {
  if (c.rows <= kBlockRows && c.rows * c.columns < kSerialWork / a.columns)
    return multiply_blocked(kernel, c, a, b, scale, accumulate, offsets);
  const int64_t threads =
      std::clamp<int64_t>(c.rows * c.columns / divide_up(kSerialWork, a.columns), 1, thread_count());
  int64_t down = divide_up(c.rows, kBlockRows);
  int64_t across = 1;
  while (down * across % threads != 0 && down * across < 4 * threads)
    ++(c.rows / down >= c.columns / across ? down : across);
  const int64_t rows = round_up(divide_up(c.rows, down), kernel.tile_rows);
  const int64_t columns = round_up(divide_up(c.columns, across), kernel.tile_columns);
  across = divide_up(c.columns, columns);
  parallel_each(divide_up(c.rows, rows) * across, 1, [&](int64_t part) {
    const int64_t i = part / across * rows;
    const int64_t j = part % across * columns;
    const Matrix<T> target = c.block(i, j, std::min(rows, c.rows - i), std::min(columns, c.columns - j));
    multiply_blocked(kernel, target, a.row_range(i, target.rows), b.column_range(j, target.columns), scale, accumulate,
                     offsets == nullptr ? nullptr : offsets + j);
  });
}

// y += scale A x, where A has unit stride one way. Summing by blocks keeps a long sum accurate.
template <class T>
void multiply_vector(Matrix<T> y, Matrix<const T> a, Matrix<const T> x, T scale) {
  constexpr int64_t block = 1024;
  using Total = std::conditional_t<std::is_same_v<T, float>, double, T>;
  const GemmKernel<T>& kernel = gemm_kernel<T>();
  const int64_t depth = a.columns;
  const Buffer<T> gathered(x.row_stride == 1 ? 0 : depth);
  for (int64_t p = 0; x.row_stride != 1 && p < depth; ++p) gathered[p] = x(p, 0);
  const T* vector = x.row_stride == 1 ? x.data : gathered.data();
  if (a.column_stride == 1) {
    parallel_each(a.rows, grain_for(depth / 4), [&](int64_t i) {
      Total total = 0;
      for (int64_t p = 0; p < depth; p += block) total += kernel.dot(std::min(block, depth - p), &a(i, p), vector + p);
      y(i, 0) += scale * static_cast<T>(total);
    });
    return;
  }
  const int64_t share = round_up(std::max(divide_up(a.rows, thread_count()), grain_for(depth / 4)), 16);
  parallel_for(a.rows, std::min(block, share), [&](int64_t first, int64_t end) {
    T partial[block];
    for (int64_t begin = 0; begin < depth; begin += block) {
      check_interrupt();
      std::fill_n(partial, end - first, T{});
      for (int64_t p = begin; p < std::min(depth, begin + block); ++p)
        kernel.axpy(end - first, vector[p], &a(first, p), partial);
      for (int64_t i = first; i < end; ++i) y(i, 0) += scale * partial[i - first];
    }
  });
}

}  // namespace

template <class T>
void gemm(Matrix<T> c, ConstMatrix<T> a, ConstMatrix<T> b, Update update) {
  if (c.rows == 0 || c.columns == 0) return;
  const auto turn = [&] {
    c = c.transposed();
    a = std::exchange(b, a.transposed()).transposed();
  };
  const bool accumulate = update == Update::subtract;
  const auto scale = static_cast<T>(accumulate ? -1 : 1);
  if (a.columns <= kTinyWork / (c.rows * c.columns)) {
    for (int64_t i = 0; i < c.rows; ++i) {
      for (int64_t j = 0; j < c.columns; ++j) {
        T total = 0;
        for (int64_t p = 0; p < a.columns; ++p) total += a(i, p) * b(p, j);
        c(i, j) = accumulate ? c(i, j) - total : total;
      }
    }
    return;
  }
  if (c.rows == 1) turn();
  if (c.columns == 1 && (a.column_stride == 1 || a.row_stride == 1)) {
    for (int64_t i = 0; !accumulate && i < c.rows; ++i) c(i, 0) = 0;
    return multiply_vector(c, a, b, scale);
  }
  if (c.column_stride != 1) turn();
  multiply_threaded(gemm_kernel<T>(), c, a, b, scale, accumulate);
}

template <class T>
void affine_product(Matrix<T> c, ConstMatrix<T> a, ConstMatrix<T> b, const T* offsets) {
  if (c.rows > 1 && c.columns > 1 && a.columns > kTinyWork / (c.rows * c.columns))
    return multiply_threaded(gemm_kernel<T>(), c, a, b, T{1}, false, offsets);
  gemm(c, a, b);
  for (int64_t i = 0; i < c.rows; ++i) {
    for (int64_t j = 0; j < c.columns; ++j) c(i, j) += offsets[j];
  }
}

void gemm_with(const GemmKernel<float>& kernel, Matrix<float> c, Matrix<const float> a, Matrix<const float> b) {
  multiply_threaded(kernel, c, a, b, 1.0F, false);
}

template void affine_product(Matrix<float>, ConstMatrix<float>, ConstMatrix<float>, const float*);
template void affine_product(Matrix<double>, ConstMatrix<double>, ConstMatrix<double>, const double*);
template void gemm<float>(Matrix<float>, ConstMatrix<float>, ConstMatrix<float>, Update);
template void gemm<double>(Matrix<double>, ConstMatrix<double>, ConstMatrix<double>, Update);
template void gemm<uint64_t>(Matrix<uint64_t>, ConstMatrix<uint64_t>, ConstMatrix<uint64_t>, Update);

}  // namespace qt::cpu
