// Random bits, drawn as PyTorch's CPU generator draws them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "number/quad.h"

namespace qt {

// The Mersenne Twister of Matsumoto and Nishimura (1998). It is written out because the state of
// std::mt19937 cannot be stored portably.
class Generator {
 public:
  // As in PyTorch, only the seed's low 32 bits count.
  explicit Generator(uint64_t seed);
  // All 64 count, so that streams do not repeat in a program that seeds a million times.
  static Generator from_full_seed(uint64_t seed);

  // The state as bytes that users may keep: a version byte of 1, then the members in their order.
  static constexpr int64_t kStateBytes = 1 + 624 * 4 + 4 + 8 + 8;
  void store(std::byte* out) const;
  static Generator load(const std::byte* bytes, int64_t size);

  uint64_t seed() const { return seed_; }
  uint32_t next32() {
    if (position_ == kWords) twist();
    return tempered(state_[position_++]);
  }
  // The next values of next32().
  void fill(std::byte* words, int64_t count);
  uint64_t next64() {
    const uint64_t high = next32();
    return high << 32 | next32();
  }

  static float fraction(uint32_t bits) { return static_cast<float>(static_cast<int32_t>(bits & 0xffffff)) * 0x1p-24F; }
  static double fraction(uint64_t bits) {
    return static_cast<double>(static_cast<int64_t>(bits & low_bits(53))) * 0x1p-53;
  }

  // In [0, 1), with as many random bits as T has precision.
  template <class T>
  T uniform() {
    if constexpr (std::is_same_v<T, float>) {
      return fraction(next32());
    } else if constexpr (std::is_same_v<T, double>) {
      return fraction(next64());
    } else {
      const uint64_t high = next64();
      return Quad::round(false, join_words(high, next64()) & low_bits(Quad::kPrecision), -Quad::kPrecision);
    }
  }

  // Box and Muller's method. The second value of each pair waits for the next call.
  double normal();

 private:
  static constexpr int kWords = 624;
  void twist();

  template <class Word>
  static Word tempered(Word x) {
    x ^= x >> 11;
    x ^= x << 7 & 0x9d2c5680;
    x ^= x << 15 & 0xefc60000;
    return x ^ x >> 18;
  }

  std::array<uint32_t, kWords + 4> state_{};  // The last four are scratch for twist().
  uint32_t position_ = kWords;
  uint64_t seed_;
  double spare_normal_ = std::numeric_limits<double>::quiet_NaN();  // NaN for none.
};

// The generator for one operation's draws. Without a manual seed, the host seeds it each time.
Generator& default_generator();
void set_manual_seed(std::optional<uint64_t> seed);
bool has_manual_seed();
void set_default_generator(const Generator& generator);
void set_seed_source(uint64_t (*source)());

}  // namespace qt
