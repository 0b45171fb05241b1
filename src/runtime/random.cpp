#include "runtime/random.h"

#include <cmath>

#include "number/math.h"
#include "runtime/error.h"
#include "runtime/threads.h"

namespace qt {
namespace {

constexpr std::byte kStateVersion{1};

using Quartet [[gnu::vector_size(16)]] = uint32_t;

Quartet quartet_at(const uint32_t* first) {
  Quartet words;
  std::memcpy(&words, first, sizeof words);
  return words;
}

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

void Generator::store(std::byte* out) const {
  *out++ = kStateVersion;
  const auto put = [&](const auto& member) {
    out = std::copy_n(reinterpret_cast<const std::byte*>(&member), sizeof member, out);
  };
  out = std::copy_n(reinterpret_cast<const std::byte*>(state_.data()), kWords * sizeof(uint32_t), out);
  put(position_);
  put(seed_);
  put(spare_normal_);
}

Generator Generator::load(const std::byte* bytes, int64_t size) {
  Generator generator(0);
  const auto take = [&](auto& member) {
    std::memcpy(&member, std::exchange(bytes, bytes + sizeof member), sizeof member);
  };
  const bool fits = size == kStateBytes && *bytes++ == kStateVersion;
  if (fits) {
    for (int i = 0; i < kWords; ++i) take(generator.state_[i]);
    take(generator.position_);
    take(generator.seed_);
    take(generator.spare_normal_);
  }
  // A state of zeros would give zeros for ever, and stall the samplers that reject.
  const bool stuck =
      std::all_of(generator.state_.begin() + 1, generator.state_.end(), [](uint32_t word) { return word == 0; });
  if (!fits || stuck || generator.position_ > kWords)
    fail(Fault::format, "this is not the state of a quadtorch generator.");
  return generator;
}

// Four words at a time. Copies of the first four after the last stand in for wrapping round.
void Generator::twist() {
  constexpr int middle = 397;
  for (int i = 0; i < kWords; i += 4) {
    if (i == 4) std::copy_n(state_.begin(), 4, state_.begin() + kWords);
    const Quartet joined = (quartet_at(&state_[i]) & 0x80000000) | (quartet_at(&state_[i + 1]) & 0x7fffffff);
    const Quartet next = quartet_at(&state_[i + middle < kWords ? i + middle : i + middle - kWords]) ^ joined >> 1 ^
                         (-(joined & 1) & 0x9908b0df);
    std::memcpy(&state_[i], &next, sizeof next);
  }
  position_ = 0;
}

void Generator::fill(std::byte* words, int64_t count) {
  constexpr int64_t word_bytes = 4;
  const auto put = [&](auto value) {
    std::memcpy(words, &value, sizeof value);
    words += sizeof value;
    count -= static_cast<int64_t>(sizeof value) / word_bytes;
  };
  while (count > 0) {
    put(next32());
    uint32_t position = position_;
    for (; count >= 4 && position + 4 <= kWords; position += 4) put(tempered(quartet_at(&state_[position])));
    position_ = position;
  }
}

double Generator::normal() {
  if (!std::isnan(spare_normal_)) return std::exchange(spare_normal_, std::numeric_limits<double>::quiet_NaN());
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
  if (seed) set_default_generator(Generator(*seed));
  seeded_manually = seed.has_value();
}

bool has_manual_seed() { return seeded_manually; }

void set_default_generator(const Generator& generator) {
  shared_generator = generator;
  seeded_manually = true;
  seeded_in_fork = fork_identity();
}

void set_seed_source(uint64_t (*source)()) { seed_source = source; }

}  // namespace qt
