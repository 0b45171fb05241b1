// FFTW's quad transform, with a measured plan. Usage: fftw POINTS
#include <fftw3.h>

#include <cstdio>
#include <cstdlib>

#include "timing.h"

int main(int count, char** arguments) {
  if (count == 1) return std::puts(fftwq_version) < 0;
  const int n = std::stod(arguments[1]);
  fftwq_complex* signal = fftwq_alloc_complex(n);
  fftwq_complex* spectrum = fftwq_alloc_complex(n);
  fftwq_set_timelimit(20);
  const fftwq_plan plan = fftwq_plan_dft_1d(n, signal, spectrum, FFTW_FORWARD, FFTW_MEASURE);
  for (int j = 0; j < n; ++j) {
    signal[j][0] = static_cast<__float128>(drand48() - 0.5) / 3;
    signal[j][1] = static_cast<__float128>(drand48() - 0.5) / 3;
  }
  std::printf("%g\n", best_seconds([&] { fftwq_execute(plan); }));
}
