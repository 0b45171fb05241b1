// How to transform sequences of one length, with the tables that this takes. T is float, double or LongFixed.
#pragma once

#include <memory>
#include <vector>

#include "cpu/simd/fourier_kernels.h"
#include "runtime/function_ref.h"

namespace qt::cpu {

// The sums are of x[j] exp(-2 pi i j k / n), or with +2 for the inverse, and are multiplied by `scale` unless they are
// in fixed point. The source and the target do not overlap. Each transform says whether all its results are finite.
template <class T>
class FourierPlan {
 public:
  // A plan for real sequences, or for complex ones. The most recently used are kept.
  static std::shared_ptr<const FourierPlan> of(int64_t n, bool real);
  FourierPlan(int64_t n, bool real);

  // Sequences that follow each other in the source, and are `to_step` apart in the target.
  bool rows(int64_t count, const Complex<T>* from, Complex<T>* to, int64_t to_step, bool inverse, T scale) const;
  // The columns of `count` matrices, for a length that fits_one_panel().
  bool columns(int64_t count, int64_t columns, const Complex<T>* from, Complex<T>* to, bool inverse, T scale) const;
  // Between n reals and the first n / 2 + 1 terms of their transform, or the whole of it.
  bool from_real(int64_t count, const T* from, Complex<T>* to, bool whole, T scale) const;
  // For an even n, this gives half the sums.
  bool to_real(int64_t count, const Complex<T>* from, T* to, T scale) const;

  // Calls body(first, count) on groups of sequences that are worth a thread, and that fit the cache if any do.
  void in_groups(int64_t count, FunctionRef<void(int64_t, int64_t)> body) const;

 private:
  // The tables of a PanelJob.
  struct Passes {
    Passes() = default;
    explicit Passes(int64_t length);
    PanelJob<T> job(bool inverse, T scale) const;

    int64_t length = 0;
    std::vector<int> radices;
    std::vector<Complex<T>> roots;
    std::vector<int32_t> places;
  };

  void plan_split();
  void plan_chirp();
  bool panels(const PanelJob<T>& whole, int64_t count = 1) const;
  bool split(const Complex<T>* from, Complex<T>* to, bool inverse, T scale) const;
  bool by_chirp(int64_t count, const Complex<T>* from, Complex<T>* to, int64_t to_step, bool inverse, T scale) const;
  int64_t bytes() const;

  int64_t n_;
  const FourierLoops<T>* loops_;
  T one_;
  Passes whole_;
  Passes first_;
  Passes second_;
  std::vector<Complex<T>> twiddles_;
  std::vector<Complex<T>> lane_twiddles_;
  // A real transform, and one by a chirp, are built on a complex transform of another length.
  std::shared_ptr<const FourierPlan> inner_;
  std::vector<Complex<T>> factors_;
  std::vector<Complex<T>> chirp_spectrum_;
};

bool fits_one_panel(int64_t n);

}  // namespace qt::cpu
