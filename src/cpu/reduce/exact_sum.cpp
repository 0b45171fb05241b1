#include "cpu/reduce/exact_sum.h"

#include <algorithm>

#include "cpu/simd/long_sum.h"

namespace qt::cpu {

void ExactSum::reach(int begin, int end) {
  if (begin_ == end_) begin_ = end_ = begin;
  for (; begin_ > begin; --begin_) cells_[begin_ - 1] = 0;
  for (; end_ < end; ++end_) cells_[end_] = 0;
}

void ExactSum::add(const ExactSum& other) {
  non_finite_ += other.non_finite_;
  any_positive_ = any_positive_ || other.any_positive_;
  any_term_ = any_term_ || other.any_term_;
  if (other.begin_ != other.end_) reach(other.begin_, other.end_);
  for (int i = other.begin_; i < other.end_; ++i) cells_[i] += other.cells_[i];
}

Quad ExactSum::rounded() const {
  if (!non_finite_.is_finite()) return non_finite_;
  Int128 carry = 0;
  for (int i = begin_; i < end_; ++i) carry = (carry + cells_[i]) >> 64;
  const bool negative = carry < 0;

  constexpr int padding = 2;
  uint64_t words[padding + kCells + 1];
  std::fill_n(words, padding, 0);
  int count = padding;
  carry = 0;
  for (int i = begin_; i < end_; ++i) {
    carry += negative ? -cells_[i] : cells_[i];
    words[count++] = low_word(carry);
    carry >>= 64;
  }
  words[count++] = low_word(carry);
  while (count > padding && words[count - 1] == 0) --count;
  // IEEE 754: a zero sum is negative only if every term is.
  if (count == padding) return Quad::zero(any_term_ && !any_positive_);
  const bool sticky = std::any_of(words, words + count - 3, [](uint64_t word) { return word != 0; });
  const int exponent = 64 * (begin_ + count - 3 - padding) + kLowestExponent;
  return LongSum::from_words(negative, join_words(words[count - 1], words[count - 2]), words[count - 3], sticky,
                             exponent)
      .rounded();
}

}  // namespace qt::cpu
