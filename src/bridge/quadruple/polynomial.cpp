// The roots of a polynomial, by Aberth's iteration from Bini's starting points (Numerical Algorithms 13, 1996). Each
// is a root of a polynomial whose coefficients differ from those given by a few roundings, however they are scaled.
#include <climits>
#include <vector>

#include "bridge/quadruple/routines.h"
#include "bridge/quadruple/watch.h"
#include "runtime/error.h"
#include "runtime/threads.h"

namespace qt::bridge::routines {
namespace {

using math::larger_part;
using Root = Complex<Quad>;
using Roots = std::vector<Root>;

// All are divided by z^degree if z lies outside the unit circle, so that none overflows.
struct Evaluation {
  Root value;
  Root slope;  // The derivative, times z.
  Quad noise;  // A bound on the rounding error of the value.

  bool vanishes() const { return larger_part(value) <= noise; }
  // The share of itself by which rounding may move a simple root.
  Quad uncertainty() const { return noise / larger_part(slope); }
};

class Polynomial {
 public:
  // The scale is chosen to leave room at both ends of the range.
  explicit Polynomial(Roots coefficients) : terms_(std::move(coefficients)) {
    constexpr int highest_exponent = Quad::kBias - 128;
    int lowest = INT_MAX;
    int highest = INT_MIN;
    for (const Root term : terms_) {
      if (term == Root(0)) continue;
      lowest = std::min(lowest, math::ilogb(larger_part(term)));
      highest = std::max(highest, math::ilogb(larger_part(term)));
    }
    const int shift = std::min(-(lowest + highest) / 2, highest_exponent - highest);
    for (Root& term : terms_) term = math::ldexp(term, shift);
  }

  int64_t degree() const { return static_cast<int64_t>(terms_.size()) - 1; }

  Polynomial derivative() const {
    Roots terms;
    for (int64_t k = 1; k <= degree(); ++k) terms.push_back(terms_[k] * Quad(k));
    return Polynomial(std::move(terms));
  }

  Evaluation at(Root z) const {
    check_interrupt();
    const bool is_outside = math::abs(z) > 1;
    const Root x = is_outside ? Root(1) / z : z;
    const Quad radius = math::abs(x);
    Evaluation sums{{0}, {0}, 0};
    for (int64_t step = 0; step <= degree(); ++step) {
      const int64_t k = is_outside ? step : degree() - step;
      sums = {sums.value * x + terms_[k], sums.slope * x + terms_[k] * Quad(k),
              sums.noise * radius + larger_part(terms_[k])};
    }
    sums.noise *= math::ldexp(Quad(2 * (degree() + 1)), -Quad::kFractionBits);
    return sums;
  }

  // Each edge of the upper hull of the points (k, log |a_k|) stands for a circle, with as many roots as it is wide.
  Roots starting_points() const {
    std::vector<std::pair<int64_t, Quad>> hull;
    const auto rise = [](auto from, auto to) { return (to.second - from.second) / (to.first - from.first); };
    for (int64_t k = 0; k <= degree(); ++k) {
      if (terms_[k] == Root(0)) continue;
      const std::pair point(k, math::log2(math::abs(terms_[k])));
      while (hull.size() > 1 && rise(hull.end()[-2], hull.back()) <= rise(hull.back(), point)) hull.pop_back();
      hull.push_back(point);
    }
    // Any angle will do that breaks the symmetries of real polynomials.
    constexpr double tilt = 0.7;
    Roots points(hull.front().first, Root(0));
    for (size_t edge = 1; edge < hull.size(); ++edge) {
      const int64_t width = hull[edge].first - hull[edge - 1].first;
      const Quad radius = math::exp2(-rise(hull[edge - 1], hull[edge]));
      for (int64_t j = 0; j < width; ++j) {
        const Quad angle = 2 * math::kPi * (Quad(j) / width + Quad(hull[edge].first) / degree()) + tilt;
        points.push_back(radius.is_inf() ? Root(radius) : Root(math::cos(angle), math::sin(angle)) * radius);
      }
    }
    points.resize(degree(), Root(Quad::infinity()));
    return points;
  }

 private:
  Roots terms_;
};

// A root beyond the range of a quad stays at 0 or infinity.
bool is_in_range(Root z) { return math::isfinite(z) && z != Root(0); }

// A root takes one more step once its value is lost in rounding, if that leaves it so.
Roots aberth_roots(const Polynomial& p) {
  Roots roots = p.starting_points();
  std::vector<size_t> moving;
  for (size_t i = 0; i < roots.size(); ++i) {
    if (is_in_range(roots[i])) moving.push_back(i);
  }
  constexpr int most_sweeps = 1000;
  for (int sweep = 0; !moving.empty(); ++sweep) {
    if (sweep == most_sweeps) fail(Fault::convergence, "the search for the roots did not converge.");
    std::vector<size_t> unsettled;
    for (const size_t i : moving) {
      const Root z = roots[i];
      const Evaluation here = p.at(z);
      if (here.value == Root(0)) continue;
      Root pull = here.slope / here.value;
      for (const Root other : roots) {
        if (other != z && math::isfinite(other)) pull -= z / (z - other);
      }
      const Root next = z - z / pull;
      const bool settles = here.vanishes() || next == z;
      if (is_in_range(next) && (!settles || p.at(next).vanishes())) roots[i] = next;
      if (!settles) unsettled.push_back(i);
    }
    moving = std::move(unsettled);
  }
  return roots;
}

// A part that rounding alone may have made is set to 0, so that a real root is real.
Root without_noise(const Polynomial& p, Root z) {
  const Root larger = math::abs(z.im) < math::abs(z.re) ? Root(z.re) : Root(0, z.im);
  const bool is_noise = larger_part(z - larger) < p.at(z).uncertainty() * larger_part(z);
  return is_noise && p.at(larger).vanishes() ? larger : z;
}

// A root of multiplicity m is a simple root of derivative m - 1, and so can be had to full accuracy. The cluster is
// left as it is unless the lower derivatives vanish there too.
void merge_cluster(const Polynomial& p, const std::vector<size_t>& cluster, Roots& roots) {
  Root centre(0);
  for (const size_t i : cluster) centre += roots[i] / Quad(static_cast<int64_t>(cluster.size()));
  Polynomial last = p;
  for (size_t order = 1; order < cluster.size(); ++order) last = last.derivative();
  constexpr int most_steps = 30;
  for (int step = 0; step < most_steps; ++step) {
    const Evaluation here = last.at(centre);
    centre -= centre * (here.value / here.slope);
    if (!is_in_range(centre)) return;
    if (here.vanishes()) break;
  }
  centre = without_noise(last, centre);
  Polynomial lower = p;
  for (size_t order = 0; order < cluster.size(); ++order, lower = lower.derivative()) {
    if (!lower.at(centre).vanishes()) return;
  }
  for (const size_t i : cluster) roots[i] = centre;
}

// Rounding scatters a multiple root into a ring, whose neighbours lie within a few times their uncertainty.
void refine_roots(const Polynomial& p, Roots& roots) {
  constexpr int spread = 16;
  std::vector<Quad> reach;
  for (const Root z : roots) reach.push_back(spread * p.at(z).uncertainty() * larger_part(z));
  std::vector<bool> is_taken(roots.size());
  for (size_t first = 0; first < roots.size(); ++first) {
    if (is_taken[first] || !is_in_range(roots[first])) continue;
    std::vector<size_t> cluster{first};
    for (size_t next = 0; next < cluster.size(); ++next) {
      const size_t i = cluster[next];
      for (size_t j = first + 1; j < roots.size(); ++j) {
        const Quad gap = larger_part(roots[i] - roots[j]);
        if (is_taken[j] || !(gap <= reach[i] && gap <= reach[j])) continue;
        is_taken[j] = true;
        cluster.push_back(j);
      }
    }
    if (cluster.size() > 1) {
      merge_cluster(p, cluster, roots);
    } else {
      roots[first] = without_noise(p, roots[first]);
    }
  }
}

}  // namespace

SEXP polynomial_roots(SEXP coefficients) {
  checkpoint();
  const Protected quads(as_complex_quads(coefficients));
  const Root* first = read_complex_quads(quads);
  Roots terms(first, first + Rf_xlength(quads));
  if (terms.empty() || !std::all_of(terms.begin(), terms.end(), [](Root z) { return math::isfinite(z); }) ||
      terms.back() == Root(0))
    fail(Fault::argument, "the coefficients must be finite, and the last not 0.");
  const Polynomial p(std::move(terms));
  Roots roots = aberth_roots(p);
  refine_roots(p, roots);
  Root* out = nullptr;
  SEXP result = new_quads(p.degree(), out);
  std::copy(roots.begin(), roots.end(), out);
  return result;
}

}  // namespace qt::bridge::routines
