#include "bridge/quadruple/watch.h"

#include <cfloat>

#include "number/math.h"

namespace qt::bridge {

Watch& watch() {
  static Watch state;
  return state;
}

void report_reads() { call_r("note_reads", {}); }

void StepLoss::add_sum(Quad term, bool inexact, Quad result) {
  if (!term.is_finite() || term.is_zero() || !result.is_finite() || !(inexact || watch().absorbed)) return;
  if (result.is_zero()) {
    cancelled_ = R_PosInf;
  } else if (math::ilogb(term) > math::ilogb(result)) {
    cancelled_ = std::max(cancelled_, (math::ilogb(term) - math::ilogb(result)) * std::log10(2.0));
  }
}

void StepLoss::add_range(Quad a, Quad b, Quad result) {
  const auto is_huge = [](Quad x) { return x.is_finite() && math::abs(x) > DBL_MAX; };
  const auto is_tiny = [](Quad x) { return !x.is_zero() && math::abs(x) < DBL_MIN; };
  overflow_ = overflow_ || (is_huge(result) && !is_huge(a) && !is_huge(b));
  underflow_ = underflow_ || (is_tiny(result) && !is_tiny(a) && !is_tiny(b));
}

// A report takes far longer than its step, so a long loop soon reports only what is worse than all before.
void StepLoss::report() const {
  constexpr int64_t free_reports = 2000;
  const double digits = overflow_ || underflow_ ? R_PosInf : cancelled_;
  const double rank = std::min<double>(digits, 2 * DBL_DIG) + (overflow_ ? 2 : underflow_ ? 1 : 0);
  Watch& state = watch();
  if (!state.losses || digits < 1 || (++state.reports > free_reports && rank <= state.worst_reported)) return;
  if (state.reports > free_reports) state.worst_reported = rank;
  const char* kind = overflow_ ? "overflow" : underflow_ ? "underflow" : "cancellation";
  call_r("note_loss", {Protected(Rf_mkString(kind)), Protected(Rf_ScalarReal(digits))});
}

Quad compared_with(Quad a, Quad b) {
  // A few thousand roundings leave this many bits alike.
  constexpr int alike = 100;
  if (a == b || !(math::abs(a - b) < math::ldexp(math::abs(a), -alike))) return b;
  // With none in the watched run, this one is the perturbation's own doing, and must count.
  if (watch().perturbs) return watch().near_ties > 0 ? a : b;
  ++watch().near_ties;
  return b;
}

Quad jiggled(Quad x) {
  constexpr int last_bits = 8;
  return x.is_finite() && (x.bits() & low_bits(last_bits)) != 0 ? Quad::from_bits(x.bits() ^ 1) : x;
}

}  // namespace qt::bridge
