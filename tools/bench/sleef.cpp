// SLEEF's AVX2 quad functions. Usage: sleef FUNCTION COUNT
#include <immintrin.h>
#include <sleefquad.h>

#include <cstdio>
#include <map>

#include "timing.h"

using Four = Sleef_quadx4;

int main(int count, char** arguments) {
  if (count == 1) return std::printf("SLEEF %d.%d\n", SLEEF_VERSION_MAJOR, SLEEF_VERSION_MINOR) < 0;
  const std::map<std::string, Four (*)(Four, Four)> functions = {
      {"+", [](Four x, Four y) { return Sleef_addq4_u05avx2(x, y); }},
      {"*", [](Four x, Four y) { return Sleef_mulq4_u05avx2(x, y); }},
      {"/", [](Four x, Four y) { return Sleef_divq4_u05avx2(x, y); }},
      {"^", [](Four x, Four y) { return Sleef_powq4_u10avx2(x, y); }},
      {"sqrt", [](Four x, Four) { return Sleef_sqrtq4_u05avx2(x); }},
      {"exp", [](Four x, Four) { return Sleef_expq4_u10avx2(x); }},
      {"log", [](Four x, Four) { return Sleef_logq4_u10avx2(x); }},
      {"sin", [](Four x, Four) { return Sleef_sinq4_u10avx2(x); }},
      {"atan", [](Four x, Four) { return Sleef_atanq4_u10avx2(x); }},
      {"tanh", [](Four x, Four) { return Sleef_tanhq4_u10avx2(x); }}};
  const auto f = functions.at(arguments[1]);
  Elements e(arguments[1], std::stod(arguments[2]));
  const double seconds = best_seconds([&] {
    for (size_t i = 0; i < e.x.size(); i += 4) {
      Sleef_storeq4_avx2(&e.out[i], f(Sleef_loadq4_avx2(&e.x[i]), Sleef_loadq4_avx2(&e.y[i])));
    }
  });
  std::printf("%g\n", seconds);
}
