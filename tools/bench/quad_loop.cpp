// A plain loop over GCC's __float128. Usage: quad_loop +|*|exp|log COUNT
#include <quadmath.h>

#include <cstdio>

#include "timing.h"

template <class F>
static void report(Elements& e, const F& f) {
  std::printf("%g\n", best_seconds([&] {
                std::transform(e.x.begin(), e.x.end(), e.y.begin(), e.out.begin(), f);
                asm volatile("" : : "r"(e.out.data()) : "memory");
              }));
}

int main(int count, char** arguments) {
  if (count == 1) return std::printf("libquadmath of GCC %s\n", __VERSION__) < 0;
  const std::string name = arguments[1];
  Elements elements(name, std::stod(arguments[2]));
  if (name == "+") report(elements, [](__float128 a, __float128 b) { return a + b; });
  if (name == "*") report(elements, [](__float128 a, __float128 b) { return a * b; });
  if (name == "exp") report(elements, [](__float128 a, __float128) { return expq(a); });
  if (name == "log") report(elements, [](__float128 a, __float128) { return logq(a); });
}
