// Conversion of one element between any two stored types, with at most one rounding.
#pragma once

#include <type_traits>

#include "number/complex.h"
#include "number/half.h"
#include "number/quad.h"

namespace qt {

template <class T>
constexpr bool is_half_v = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

// Floats truncate into integers, and integers wrap. NaN, and what int64 cannot hold, count as
// INT64_MIN, as they do in PyTorch on x86. A complex number converts only to another, or to bool.
template <class To, class From>
inline To convert(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (kIsComplex<To> && kIsComplex<From>) {
    return {convert<RealOf<To>>(value.re), convert<RealOf<To>>(value.im)};
  } else if constexpr (kIsComplex<To>) {
    return To(convert<RealOf<To>>(value));
  } else if constexpr (is_half_v<From>) {
    return convert<To>(value.widened());
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != From{};
  } else if constexpr (std::is_same_v<To, Quad>) {
    return Quad(static_cast<std::conditional_t<std::is_integral_v<From>, int64_t, double>>(value));
  } else if constexpr (is_half_v<To>) {
    if constexpr (std::is_same_v<From, float> || sizeof(From) <= 2) {
      return To::nearest(static_cast<float>(value));
    } else {
      return {static_cast<uint16_t>(convert<Quad>(value).narrow(To::kExponentBits, To::kFractionBits))};
    }
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    return static_cast<To>(value > From{-0x1p63} && value < From{0x1p63} ? static_cast<int64_t>(value) : INT64_MIN);
  } else if constexpr (std::is_integral_v<To>) {
    return static_cast<To>(static_cast<int64_t>(value));
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace qt
