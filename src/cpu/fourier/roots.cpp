#include "cpu/fourier/roots.h"

namespace qt::cpu {
namespace {

// The first `count` powers of exp(-2 pi i turn), for 0 < turn <= 1.
std::vector<Complex<LongFixed>> powers_of_root(const Precise& turn, int64_t count) {
  // A quarter of the angle is in the range of versine(), and has a positive sine.
  const Precise versine = math::versine((math::precise_pi() * turn).scaled(-1));
  Complex<Precise> root{1 - versine, -square_root(versine * (2 - versine))};
  root *= root;
  root *= root;
  const Complex<LongFixed> step{LongFixed(root.re), LongFixed(root.im)};
  std::vector<Complex<LongFixed>> powers(count, LongFixed(Wide(1)));
  for (int64_t k = 1; k < count; ++k) powers[k] = powers[k - 1] * step;
  return powers;
}

}  // namespace

RootsOfUnity::RootsOfUnity(int64_t order) : shift_(bits_for(order) / 2) {
  const Precise turn = 1 / Precise(Quad(order));
  fine_ = powers_of_root(turn, mask() + 1);
  coarse_ = powers_of_root(turn.scaled(shift_), divide_up(order, mask() + 1));
}

}  // namespace qt::cpu
