// SLEEF's AVX2 quad functions on a million elements. Prints the best seconds of the function that its argument names.
#include <immintrin.h>
#include <sleefquad.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <map>
#include <random>
#include <string>
#include <vector>

using Four = Sleef_quadx4;

int main(int /*count*/, char** arguments) {
  const std::map<std::string, Four (*)(Four, Four)> functions = {
      {"+", [](Four x, Four y) { return Sleef_addq4_u05avx2(x, y); }},
      {"*", [](Four x, Four y) { return Sleef_mulq4_u05avx2(x, y); }},
      {"/", [](Four x, Four y) { return Sleef_divq4_u05avx2(x, y); }},
      {"pow", [](Four x, Four y) { return Sleef_powq4_u10avx2(x, y); }},
      {"sqrt", [](Four x, Four) { return Sleef_sqrtq4_u05avx2(x); }},
      {"exp", [](Four x, Four) { return Sleef_expq4_u10avx2(x); }},
      {"log", [](Four x, Four) { return Sleef_logq4_u10avx2(x); }},
      {"sin", [](Four x, Four) { return Sleef_sinq4_u10avx2(x); }},
      {"atan", [](Four x, Four) { return Sleef_atanq4_u10avx2(x); }},
      {"tanh", [](Four x, Four) { return Sleef_tanhq4_u10avx2(x); }}};
  const std::string name = arguments[1];
  const auto f = functions.at(name);

  std::mt19937 engine(1);
  std::normal_distribution<double> normal;
  const auto draw = [&] { return normal(engine) + static_cast<Sleef_quad>(normal(engine)) * 1e-17; };
  std::vector<Sleef_quad> x(1000000);
  std::vector<Sleef_quad> y(x.size());
  std::vector<Sleef_quad> out(x.size());
  std::generate(x.begin(), x.end(), draw);
  std::generate(y.begin(), y.end(), draw);
  if (name == "pow" || name == "sqrt" || name == "log") {
    for (Sleef_quad& each : x) each = each < 0 ? -each : each;
  }

  double best = 1e300;
  for (int run = 0; run < 7; ++run) {
    const auto start = std::chrono::steady_clock::now();
    for (size_t i = 0; i < x.size(); i += 4) {
      Sleef_storeq4_avx2(&out[i], f(Sleef_loadq4_avx2(&x[i]), Sleef_loadq4_avx2(&y[i])));
    }
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::printf("%g\n", best);
}
