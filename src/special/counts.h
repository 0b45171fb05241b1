// The binomial and hypergeometric distributions, before rounding. Counts are whole.
#pragma once

#include "special/factored.h"

namespace qt::special {

// For 0 < p < 1.
Factored binomial_mass(Wide successes, Wide failures, Wide p);

// A two-by-two table of counts, whose first one is hypergeometric when the margins are fixed.
struct CountTable {
  Wide white_drawn;
  Wide white_left;
  Wide black_drawn;
  Wide black_left;

  // The table with that many more white balls drawn.
  CountTable shifted(Wide by) const { return {white_drawn + by, white_left - by, black_drawn - by, black_left + by}; }
  CountTable recoloured() const { return {black_drawn, black_left, white_drawn, white_left}; }

  // No margin may be zero.
  Factored mass() const;
  // Of drawing at most, or more than, this many white balls. It must be possible to draw more.
  Probability tail() const;
};

}  // namespace qt::special
