#include "cpu/quad_product/residue_basis.h"

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>

namespace qt::cpu {
namespace {

constexpr int64_t kLimbMask = (int64_t{1} << kLimbBits) - 1;
// Each modulus has between 23.49 and 23.5 bits.
constexpr int kLeastModulusCentibits = 2349;
constexpr int kMostModulusHalfBits = 47;

int64_t prime_below(int64_t bound) {
  for (int64_t candidate = bound - 1;; --candidate) {
    int64_t divisor = 2;
    while (divisor * divisor <= candidate && candidate % divisor != 0) ++divisor;
    if (divisor * divisor > candidate) return candidate;
  }
}

// Each is the product of two primes of its own. The margin under 2^23.5 leaves room for residues that are not quite
// centred, and for a carried sum.
std::vector<Modulus> choose_moduli(int count) {
  constexpr int64_t margin = 64;
  constexpr int64_t most = 11863283 - margin;  // 2^23.5
  constexpr int64_t least = 11822240;          // 2^23.495
  std::vector<Modulus> moduli;
  // The smaller primes go down from the square root of `most`, and the larger ones up, so none is used twice.
  int64_t taken = 3444;
  for (int64_t p = prime_below(taken); static_cast<int>(moduli.size()) < count; p = prime_below(p)) {
    const int64_t q = prime_below(most / p + 1);
    if (q <= taken || p * q < least) continue;
    taken = q;
    moduli.push_back({static_cast<double>(p * q), {static_cast<float>(p), static_cast<float>(q)}});
  }
  return moduli;
}

// The inverse of x modulo p q, by Euler's theorem.
int64_t inverse_modulo(int64_t x, int64_t p, int64_t q) {
  int64_t result = 1;
  for (int64_t power = (p - 1) * (q - 1) - 1; power > 0; power /= 2, x = x * x % (p * q)) {
    if (power % 2 != 0) result = result * x % (p * q);
  }
  return result;
}

double centred(int64_t residue, int64_t modulus) {
  return static_cast<double>(2 * residue > modulus ? residue - modulus : residue);
}

// The centred limbs of the product of the moduli, without the one at `skipped`.
std::vector<double> product_limbs(const std::vector<double>& moduli, size_t skipped, int count) {
  std::vector<int64_t> limbs(count);
  limbs[0] = 1;
  for (size_t i = 0; i < moduli.size(); ++i) {
    if (i == skipped) continue;
    int64_t carry = 0;
    for (int64_t& limb : limbs) {
      const int64_t value = limb * static_cast<int64_t>(moduli[i]) + carry;
      carry = (value + kLimbMask / 2) >> kLimbBits;
      limb = value - carry * (kLimbMask + 1);
    }
  }
  return {limbs.begin(), limbs.end()};
}

// Enough for the product of that many moduli and a sign, and even.
constexpr int limbs_for(int moduli) { return (moduli * kMostModulusHalfBits / (2 * kLimbBits) + 2) / 2 * 2; }
static_assert(limbs_for(ResidueBasis::kMaxModuli) <= kMaxSumLimbs);

}  // namespace

// Each modulus exceeds 2^23.495. A spare bit holds the sign, and the slack keeps join()'s quotient from a half.
int ResidueBasis::moduli_for(int bits) {
  return static_cast<int>(divide_up((bits + 1) * int64_t{100}, kLeastModulusCentibits));
}

const ResidueBasis& ResidueBasis::with_moduli(int count) {
  static std::array<std::unique_ptr<ResidueBasis>, kMaxModuli + 1> bases;
  static std::mutex mutex;
  const std::lock_guard<std::mutex> lock(mutex);
  if (!bases[count]) bases[count] = std::make_unique<ResidueBasis>(count);
  return *bases[count];
}

ResidueBasis::ResidueBasis(int count) : factored_(choose_moduli(count)), limbs_(limbs_for(count)) {
  for (const Modulus& own : factored_) {
    moduli_.push_back(own.value);
    inverse_moduli_.push_back(1 / own.value);
    const auto p = static_cast<int64_t>(own.factors[0]);
    const auto q = static_cast<int64_t>(own.factors[1]);
    const int64_t modulus = p * q;
    int64_t cofactor = 1;
    for (const Modulus& other : factored_) {
      if (&other != &own) cofactor = cofactor * static_cast<int64_t>(other.value) % modulus;
    }
    // One row of limb residues for each kind of Weights, in their order.
    for (int64_t residue :
         {int64_t{1}, inverse_modulo(cofactor, p, q), inverse_modulo(cofactor * (p + q) % modulus, p, q)}) {
      for (int j = 0; j < kMaxOperandLimbs; ++j, residue = (residue << kLimbBits) % modulus) {
        limb_residues_.push_back(centred(residue, modulus));
      }
    }
  }
  const size_t terms = moduli_.size() + 1;
  cofactor_limbs_.resize(limbs_ * terms);
  for (size_t i = 0; i < terms; ++i) {
    const std::vector<double> limbs = product_limbs(moduli_, i, limbs_);
    for (int j = 0; j < limbs_; ++j) cofactor_limbs_[j * terms + i] = i < moduli_.size() ? limbs[j] : -limbs[j];
  }
}

// From its weighted residues y_i, x = sum(y_i M / m_i) - q M, where q = round(sum(y_i / m_i)). Each limb of that is a
// sum of at most kMaxModuli + 1 products under 2^47.5, which a double holds exactly.
void ResidueBasis::join(int64_t count, const float* residues, int64_t stride, WindowTerms integers) const {
  const ResidueKernels& kernels = quad_product_kernels().residues;
  alignas(64) double rows[(kMaxModuli + 1) * kJoinBatch];
  alignas(64) double limbs[kMaxSumLimbs * kJoinBatch];
  for (int64_t i = 0; i < size(); ++i) kernels.widen(count, residues + i * stride, rows + i * count);
  double* quotients = rows + size() * count;
  kernels.combine(count, Matrix<const double>::row_major(inverse_moduli_.data(), 1, size()), rows, quotients);
  for (int64_t e = 0; e < count; ++e) quotients[e] = quotients[e] + kRounder - kRounder;
  kernels.combine(count, Matrix<const double>::row_major(cofactor_limbs_.data(), limbs_, size() + 1), rows, limbs);
  kernels.gather_sums(count, limbs_, limbs, integers);
}

}  // namespace qt::cpu
