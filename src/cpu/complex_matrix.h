// A complex matrix seen as real ones. A real matrix is its own only part, so that one algorithm serves both kinds.
#pragma once

#include "cpu/matrix.h"
#include "number/complex.h"

namespace qt::cpu {

template <class T>
constexpr bool kHasQuadParts = std::is_same_v<RealOf<T>, Quad>;

// These two also take a const T.
template <class T>
constexpr int kParts = kIsComplex<std::remove_const_t<T>> ? 2 : 1;
template <class T>
using PartOf = std::conditional_t<std::is_const_v<T>, const RealOf<T>, RealOf<T>>;

template <class T>
PartOf<T>* parts_at(T* entries) {
  return reinterpret_cast<PartOf<T>*>(entries);
}

// Part 0 is the real one, and part 1 the imaginary.
template <class T>
Matrix<PartOf<T>> part_of(Matrix<T> a, int part) {
  return {parts_at(a.data) + part, a.rows, a.columns, kParts<T> * a.row_stride, kParts<T> * a.column_stride};
}

// A matrix with contiguous rows, with a column for each part.
template <class T>
Matrix<PartOf<T>> interleaved(Matrix<T> a) {
  return {parts_at(a.data), a.rows, kParts<T> * a.columns, kParts<T> * a.row_stride, 1};
}

}  // namespace qt::cpu
