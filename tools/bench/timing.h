// What the peers in C++ share. peers.R says what each of them prints.
#pragma once

#include <algorithm>
#include <chrono>
#include <random>
#include <string>
#include <vector>

// Runs stop once they have taken this many seconds, so a slow peer runs once.
constexpr double kPatience = 5;

template <class Work>
double best_seconds(const Work& work) {
  double best = 1e300;
  double total = 0;
  for (int run = 0; run < 7 && total < kPatience; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    best = std::min(best, seconds);
    total += seconds;
  }
  return best;
}

// Normal random operands for an elementwise function, with all 113 bits in use, and room for its results.
struct Elements {
  std::vector<__float128> x, y, out;

  Elements(const std::string& function, size_t count) : x(count), y(count), out(count) {
    std::mt19937 engine(1);
    std::normal_distribution<double> normal;
    const auto draw = [&] { return normal(engine) + static_cast<__float128>(normal(engine)) * 1e-17; };
    std::generate(x.begin(), x.end(), draw);
    std::generate(y.begin(), y.end(), draw);
    if (function == "^" || function == "sqrt" || function == "log") {
      for (__float128& each : x) each = each < 0 ? -each : each;
    }
  }
};
