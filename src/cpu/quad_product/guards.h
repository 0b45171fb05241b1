// A blocked factorization subtracts several products from an entry before it is final. Rounding it each time would
// perturb the matrix by epsilon, and cost a kernel matrix several digits. So meanwhile the entry is truncated, and the
// bits that follow are kept aside.
#pragma once

#include "cpu/gemm/gemm.h"
#include "cpu/quad_product/window.h"

namespace qt::cpu {

// The guard bits of a matrix. An entry finds its own by its address, so they serve any block or transpose. Floats and
// doubles have none.
template <class T>
class Guards {
 public:
  Guards() = default;
  explicit Guards(Matrix<T> /*a*/, uint32_t* /*bits*/ = nullptr) {}
  void swap_rows(Matrix<T> /*a*/, int64_t /*first*/, int64_t /*second*/) const {}
};

template <>
class Guards<Quad> {
 public:
  // Has no bits, so write() rounds.
  Guards() = default;
  // The matrix is not empty, and its strides are positive.
  explicit Guards(Matrix<Quad> a)
      : first_(a.data), own_(&a(a.rows - 1, a.columns - 1) - a.data + 1), bits_(own_.data()) {
    std::fill(bits_, guard(a(a.rows - 1, a.columns - 1)) + 1, 0);
  }
  // With bits that the caller keeps from one update to the next, laid out as the matrix is.
  Guards(Matrix<Quad> a, uint32_t* bits) : first_(a.data), bits_(bits) {}

  // These three take a row of at most kLanes entries, and the lanes of some terms from `first` on.
  void prefetch(Matrix<Quad> row) const {
    for (int64_t j = 0; j < row.columns; j += row.column_stride == 1 ? kQuadsPerCacheLine : 1) {
      __builtin_prefetch(&row(0, j));
      if (first_ != nullptr) __builtin_prefetch(guard(row(0, j)));
    }
  }

  void read(Matrix<Quad> row, WindowTerms to, int64_t first = 0) const {
    if (is_whole(row, first) && kernels_.unpack(row.data, guard(*row.data), row.column_stride, term_at(to, first)))
      return;
    for (int64_t j = 0; j < row.columns; ++j)
      Unpacked<kLanes>(to, first + j).set(row(0, j), first_ == nullptr ? 0 : *guard(row(0, j)));
  }

  // Leaves the entries whose lanes are not finite, and returns whether there are none. Without guards, the other lanes
  // are rounded too.
  bool write(Matrix<Quad> row, WindowTerms from, int64_t first = 0) const {
    if (is_whole(row, first) && kernels_.pack(term_at(from, first), row.data, guard(*row.data), row.column_stride))
      return true;
    bool finite = true;
    for (int64_t j = 0; j < row.columns; ++j) {
      const Unpacked<kLanes> value(from, first + j);
      if (!value.is_finite()) {
        finite = false;
      } else if (first_ == nullptr) {
        value.set(row(0, j) = value.rounded());
      } else {
        row(0, j) = value.truncated(*guard(row(0, j)));
      }
    }
    return finite;
  }

  // Of the guard bits alone.
  void swap_rows(Matrix<Quad> a, int64_t first, int64_t second) const {
    for (int64_t j = 0; first_ != nullptr && j < a.columns; ++j) std::swap(*guard(a(first, j)), *guard(a(second, j)));
  }

 private:
  static constexpr int64_t kQuadsPerCacheLine = 4;

  static bool is_whole(Matrix<Quad> row, int64_t first) { return row.columns == kLanes && first % kLanes == 0; }
  static WindowTerms term_at(WindowTerms terms, int64_t first) {
    return {terms.limbs + kWindowLimbs * first, terms.exponents + first};
  }
  uint32_t* guard(const Quad& entry) const { return first_ == nullptr ? nullptr : &bits_[&entry - first_]; }

  const QuadProductKernels& kernels_ = quad_product_kernels();
  const Quad* first_ = nullptr;
  Buffer<uint32_t> own_;
  uint32_t* bits_ = nullptr;
};

// Each part has its own.
template <>
class Guards<Complex<Quad>> : public Guards<Quad> {
 public:
  Guards() = default;
  explicit Guards(Matrix<Complex<Quad>> a)
      : Guards<Quad>(a.column_stride == 1 ? interleaved(a) : interleaved(a.transposed())) {}

  void swap_rows(Matrix<Complex<Quad>> a, int64_t first, int64_t second) const {
    for (const int part : {0, 1}) Guards<Quad>::swap_rows(part_of(a, part), first, second);
  }
};

// C -= A B, as gemm() has it, for a block C of the guarded matrix.
template <class T>
void subtract_product(Matrix<T> c, ConstMatrix<T> a, ConstMatrix<T> b, const Guards<T>& /*guards*/) {
  gemm<T>(c, a, b, Update::subtract);
}
void subtract_product(Matrix<Quad> c, Matrix<const Quad> a, Matrix<const Quad> b, const Guards<Quad>& guards);
void subtract_product(Matrix<Complex<Quad>> c, ConstMatrix<Complex<Quad>> a, ConstMatrix<Complex<Quad>> b,
                      const Guards<Complex<Quad>>& guards);

}  // namespace qt::cpu
