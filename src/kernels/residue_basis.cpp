#include "kernels/residue_basis.h"

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>

namespace qt::kernels {
namespace {

constexpr int64_t kLimbMask = (int64_t{1} << kLimbBits) - 1;

// The margin under 2^23.5 leaves room for residues that are not quite centred, and for a carried sum.
std::vector<int64_t> largest_primes(int count) {
  std::vector<int64_t> primes;
  for (int64_t candidate = 11863283 - 64; static_cast<int>(primes.size()) < count; candidate -= 2) {
    int64_t divisor = 3;
    while (divisor * divisor <= candidate && candidate % divisor != 0) divisor += 2;
    if (divisor * divisor > candidate) primes.push_back(candidate);
  }
  return primes;
}

int64_t inverse_modulo(int64_t x, int64_t prime) {
  int64_t result = 1;
  for (int64_t power = prime - 2; power > 0; power /= 2, x = x * x % prime) {
    if (power % 2 != 0) result = result * x % prime;
  }
  return result;
}

double centred(int64_t residue, int64_t modulus) {
  return static_cast<double>(2 * residue > modulus ? residue - modulus : residue);
}

// The centred limbs of the product of the primes, without the one at `skipped`.
std::vector<double> product_limbs(const std::vector<int64_t>& primes, size_t skipped, int count) {
  std::vector<int64_t> limbs(count);
  limbs[0] = 1;
  for (size_t i = 0; i < primes.size(); ++i) {
    if (i == skipped) continue;
    int64_t carry = 0;
    for (int64_t& limb : limbs) {
      const int64_t value = limb * primes[i] + carry;
      carry = (value + kLimbMask / 2) >> kLimbBits;
      limb = value - carry * (kLimbMask + 1);
    }
  }
  return {limbs.begin(), limbs.end()};
}

// Enough for the product of that many moduli and a sign, and even.
constexpr int limbs_for(int moduli) { return (moduli * 47 / (2 * kLimbBits) + 2) / 2 * 2; }
static_assert(limbs_for(ResidueBasis::kMaxModuli) <= kMaxSumLimbs);

}  // namespace

// Each prime exceeds 2^23.499. A spare bit holds the sign, and the slack keeps join()'s quotient from a half.
int ResidueBasis::moduli_for(int bits) { return static_cast<int>(divide_up((bits + 1) * int64_t{100}, 2349)); }

const ResidueBasis& ResidueBasis::with_moduli(int count) {
  static std::array<std::unique_ptr<ResidueBasis>, kMaxModuli + 1> bases;
  static std::mutex mutex;
  const std::lock_guard<std::mutex> lock(mutex);
  if (!bases[count]) bases[count] = std::make_unique<ResidueBasis>(count);
  return *bases[count];
}

ResidueBasis::ResidueBasis(int count) : limbs_(limbs_for(count)) {
  const std::vector<int64_t> primes = largest_primes(count);
  for (const int64_t prime : primes) {
    moduli_.push_back(static_cast<double>(prime));
    inverse_moduli_.push_back(1 / moduli_.back());
    int64_t cofactor = 1;
    for (const int64_t other : primes) cofactor = other == prime ? cofactor : cofactor * other % prime;
    for (int64_t residue : {int64_t{1}, inverse_modulo(cofactor, prime)}) {
      for (int j = 0; j < kMaxOperandLimbs; ++j, residue = (residue << kLimbBits) % prime) {
        limb_residues_.push_back(centred(residue, prime));
      }
    }
  }
  const size_t terms = primes.size() + 1;
  cofactor_limbs_.resize(limbs_ * terms);
  for (size_t i = 0; i < terms; ++i) {
    const std::vector<double> limbs = product_limbs(primes, i, limbs_);
    for (int j = 0; j < limbs_; ++j) cofactor_limbs_[j * terms + i] = i < primes.size() ? limbs[j] : -limbs[j];
  }
}

// x = sum(y_i M / m_i) - q M, where q = round(sum(y_i / m_i)). Each limb of that is a sum of at
// most 41 products under 2^47.5, which a double holds exactly.
void ResidueBasis::join(int64_t count, const float* residues, LongSum* integers) const {
  const ResidueKernels& kernels = simd().residues;
  alignas(64) double rows[(kMaxModuli + 1) * kJoinBatch];
  alignas(64) double limbs[kMaxSumLimbs * kJoinBatch];
  kernels.widen(count * size(), residues, rows);
  double* quotients = rows + size() * count;
  kernels.combine(count, Matrix<const double>::row_major(inverse_moduli_.data(), 1, size()), rows, quotients);
  constexpr double rounder = 0x1.8p52;
  for (int64_t e = 0; e < count; ++e) quotients[e] = quotients[e] + rounder - rounder;
  kernels.combine(count, Matrix<const double>::row_major(cofactor_limbs_.data(), limbs_, size() + 1), rows, limbs);
  kernels.gather_sums(count, limbs_, limbs, integers);
}

}  // namespace qt::kernels
