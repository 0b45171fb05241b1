// The SIMD loops of Fourier transforms. fourier.h has their source.
#pragma once

#include <cstdint>

#include "number/complex.h"

namespace qt::cpu {

// A prime factor p costs about p multiplications for each point. Beyond this one, Bluestein's method is faster.
constexpr int kLargestRadix = 61;

// A panel is as many sequences as a vector has lanes, which are transformed together in the cache.
template <class T>
struct PanelJob {
  int64_t length;
  const int* radices;       // Their product is the length.
  const Complex<T>* roots;  // exp(-2 pi i k / length), for each k.
  const int32_t* places;    // Where the passes leave each frequency.

  // Of each pair of steps, one is 1.
  struct Steps {
    int64_t point;
    int64_t lane;
  };
  const Complex<T>* from;
  Steps from_steps;
  Complex<T>* to;
  Steps to_steps;
  int64_t lanes;

  bool inverse;
  T scale;  // A fixed-point transform ignores it.
  // Unless these are null, frequency k of lane l is multiplied by twiddles[k] lane_twiddles[k * width + l].
  const Complex<T>* twiddles;
  const Complex<T>* lane_twiddles;
  // Unless these are null, the terms are untangled with them (see FourierLoops), and there is one more to write.
  const Complex<T>* real_factors;

  PanelJob between(const Complex<T>* source, Steps source_steps, Complex<T>* target, Steps target_steps,
                   int64_t count) const {
    PanelJob job = *this;
    job.from = source;
    job.from_steps = source_steps;
    job.to = target;
    job.to_steps = target_steps;
    job.lanes = count;
    return job;
  }
};

// Those that return a bool say whether all their results are finite.
template <class T>
struct FourierLoops {
  int64_t width;
  // The scratch space is aligned, and holds length * width numbers.
  bool (*transform)(const PanelJob<T>& job, Complex<T>* scratch);
  // Turns the transform of `half` pairs of reals, with its first term repeated at the end, into the first half + 1
  // terms of the reals' own transform, or back. Factor k is (1 - i exp(-pi i k / half)) / 2.
  bool (*untangle)(int64_t half, Complex<T>* terms, const Complex<T>* factors, bool inverse);
  // Sets term n - k to the conjugate of term k, for 0 < k < n / 2.
  void (*mirror)(int64_t n, Complex<T>* terms);
  void (*multiply)(int64_t count, const Complex<T>* x, const Complex<T>* factors, bool conjugate, Complex<T>* product);
};

struct FourierKernels {
  FourierLoops<float> floats;
  FourierLoops<double> doubles;
};

const FourierKernels& fourier_kernels();

}  // namespace qt::cpu
