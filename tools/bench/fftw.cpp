// Prints the best time of FFTW's quad transform of this many points, with a measured plan.
#include <fftw3.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

int main(int /*count*/, char** arguments) {
  const int n = std::atoi(arguments[1]);
  fftwq_complex* signal = fftwq_alloc_complex(n);
  fftwq_complex* spectrum = fftwq_alloc_complex(n);
  fftwq_set_timelimit(20);
  const fftwq_plan plan = fftwq_plan_dft_1d(n, signal, spectrum, FFTW_FORWARD, FFTW_MEASURE);
  for (int j = 0; j < n; ++j) {
    signal[j][0] = static_cast<__float128>(drand48() - 0.5) / 3;
    signal[j][1] = static_cast<__float128>(drand48() - 0.5) / 3;
  }
  std::chrono::duration<double> best(1e9);
  for (int run = 0; run < 7; ++run) {
    const auto start = std::chrono::steady_clock::now();
    fftwq_execute(plan);
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  std::printf("%g\n", best.count());
}
