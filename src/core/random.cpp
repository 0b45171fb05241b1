#include "core/random.h"

#include <cmath>

#include "core/math.h"
#include "core/threads.h"

namespace qt {
namespace {

Generator shared_generator(0);
bool seeded_manually = false;
uint64_t seeded_in_fork = 0;
uint64_t (*seed_source)() = nullptr;

}  // namespace

Generator::Generator(uint64_t seed) : seed_(seed) {
  state_[0] = static_cast<uint32_t>(seed);
  for (int i = 1; i < kWords; ++i) state_[i] = 1812433253 * (state_[i - 1] ^ state_[i - 1] >> 30) + i;
}

Generator Generator::from_full_seed(uint64_t seed) {
  Generator generator(seed);
  const Generator high(seed >> 32);
  for (int i = 0; i < kWords; ++i) generator.state_[i] += high.state_[kWords - 1 - i];
  return generator;
}

void Generator::twist() {
  constexpr int middle = 397;
  for (int i = 0; i < kWords; ++i) {
    const uint32_t joined = (state_[i] & 0x80000000) | (state_[i + 1 < kWords ? i + 1 : 0] & 0x7fffffff);
    state_[i] =
        state_[i + middle < kWords ? i + middle : i + middle - kWords] ^ joined >> 1 ^ (joined & 1) * 0x9908b0df;
  }
  position_ = 0;
}

double Generator::normal() {
  if (spare_normal_) return *std::exchange(spare_normal_, std::nullopt);
  const double angle = 2 * static_cast<double>(math::kPi) * uniform<double>();
  const double radius = std::sqrt(-2 * std::log1p(-uniform<double>()));
  spare_normal_ = radius * std::sin(angle);
  return radius * std::cos(angle);
}

Generator& default_generator() {
  if (!seeded_manually && seed_source != nullptr) {
    shared_generator = Generator::from_full_seed(seed_source());
  } else if (seeded_in_fork != fork_identity()) {
    shared_generator = Generator::from_full_seed(shared_generator.next64() ^ fork_identity());
  }
  seeded_in_fork = fork_identity();
  return shared_generator;
}

void set_manual_seed(std::optional<uint64_t> seed) {
  seeded_manually = seed.has_value();
  seeded_in_fork = fork_identity();
  if (seed) shared_generator = Generator(*seed);
}

void set_seed_source(uint64_t (*source)()) { seed_source = source; }

}  // namespace qt
