// The states of sums and products, which reductions and scans share. Each has a type Element, a count kWays of states
// that a run may be dealt among, add(x, position), merge(other) and value().
#pragma once

#include "cpu/reduce/long_product.h"
#include "number/convert.h"

namespace qt::cpu {

// Adds elements of type T as Total.
template <class T, class Total>
struct PlainSum {
  using Element = T;
  static constexpr int kWays = 8;
  Total total = 0;

  void add(T x, int64_t /*position*/) { total += static_cast<Total>(x); }
  void merge(const PlainSum& other) { total += other.total; }
  Total value() const { return total; }
};

// Knuth's two-sum keeps each rounding error.
template <class T>
struct CompensatedSum {
  using Element = T;
  static constexpr int kWays = 2;
  T total = 0;
  T error = 0;

  void add(T x, int64_t /*position*/) {
    const T before = std::exchange(total, total + x);
    const T added = total - before;
    error += (before - (total - added)) + (x - added);
  }
  void merge(const CompensatedSum& other) {
    add(other.total, 0);
    error += other.error;
  }
  T value() const { return math::isfinite(error) ? total + error : total; }
};

// Integers wrap, floats add in double, and wider floats add with compensation.
template <class T>
using Sum = std::conditional_t<std::is_same_v<T, int64_t>, PlainSum<T, uint64_t>,
                               std::conditional_t<std::is_same_v<T, float>, PlainSum<T, double>, CompensatedSum<T>>>;

template <class T>
struct Product {
  using Element = T;
  using Total = Carried<T>;
  static constexpr int kWays = 1;
  LongProduct<Total> total;

  void add(T x, int64_t /*position*/) { total = total * convert<Total>(x); }
  void merge(const Product& other) { total = total * other.total; }
  Total value() const { return total.value(); }
};

// Integers wrap.
template <>
struct Product<int64_t> {
  using Element = int64_t;
  static constexpr int kWays = 1;
  uint64_t total = 1;

  void add(int64_t x, int64_t /*position*/) { total *= static_cast<uint64_t>(x); }
  void merge(const Product& other) { total *= other.total; }
  uint64_t value() const { return total; }
};

}  // namespace qt::cpu
