// What in_quad() and check_digits() need to see of each step.
#pragma once

#include "bridge/quadruple/vector.h"

namespace qt::bridge {

struct Watch {
  bool inside = false;      // Of in_quad().
  bool has_reader = false;  // A function that in_quad() does not follow has begun, and may have ended.
  bool losses = false;      // Steps that would cost a double its digits are reported.
  bool perturbs = false;    // Inexact results round another way.
  // A term has vanished in a quad sum, so even a difference of exact numbers may be wrong.
  bool absorbed = false;
  int64_t reports = 0;
  double worst_reported = 0;
  // How many sums and differences were watched, and the total of their sizes.
  double sums = 0;
  double trail = 0;
  double near_ties = 0;  // Comparisons that quad's own rounding may have decided.
};
Watch& watch();
inline bool is_watched() { return watch().losses || watch().perturbs; }

// Lets R find out who has dropped digits since the last step, while that can still be told.
void report_reads();
inline void checkpoint() {
  if (watch().inside && (digits_dropped() || watch().has_reader)) report_reads();
}

// The worst that one step has done, over all its elements.
class StepLoss {
 public:
  // For a sum or difference, whose largest term is `term`. `inexact` says whether a double would round any term.
  void add_sum(Quad term, bool inexact, Quad result);
  void add_range(Quad a, Quad b, Quad result);
  // Does nothing unless losses are watched.
  void report() const;

 private:
  double cancelled_ = 0;
  bool overflow_ = false;
  bool underflow_ = false;
};

inline bool fits_double(Quad x) { return !x.is_finite() || Quad(static_cast<double>(x)) == x; }
// What to compare `a` with. If only rounding may have set `b` apart from it, a perturbed run takes them for equal.
Quad compared_with(Quad a, Quad b);
// Moves a value by one step if it fills its significand, as rounded ones do.
Quad jiggled(Quad x);

}  // namespace qt::bridge
