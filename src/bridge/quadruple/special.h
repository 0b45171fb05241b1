// R's distributions and special functions on quads. They take the ordinary cases, and base R is asked for the rest.
#pragma once

#include <optional>
#include <string_view>

#include "special/factored.h"

namespace qt::bridge {

// The arguments for one element, in R's order. None is NaN.
struct SpecialArguments {
  Quad x;
  Quad a;
  Quad b;
  Quad c;
  special::Tail tail;  // A density only reads `logarithm`.
};

// A result before rounding. There is none where an argument is invalid, or a parameter degenerate.
using SpecialValue = std::optional<Wide>;

struct SpecialFunction {
  SpecialValue (*compute)(const SpecialArguments&) = nullptr;
  // Whether its results are counts, which no rounding touches.
  bool counts = false;
  // Past this size of `a`, base R is not asked, and what has no value is NaN.
  Quad largest_for_base = Quad::infinity();
};

struct Distribution {
  // What follows d, p or q in R's names. A suffix such as "_rate" names the argument that sets it apart.
  std::string_view name;
  SpecialFunction density;
  SpecialFunction cdf;
  SpecialFunction quantile;
};

// Null if there is none of that name.
const Distribution* continuous_distribution(std::string_view name);
const Distribution* discrete_distribution(std::string_view name);

inline bool is_positive_number(Quad x) { return x > 0 && x.is_finite(); }

}  // namespace qt::bridge
