// A short sequence is one lane of a panel. A long one is split into the columns and then the rows of a matrix, which
// are short (Gentleman and Sande, 1966). A length with a large prime factor becomes a convolution of a length that has
// none (Bluestein, 1970). Only the length decides among these, so threads change no result.
#include "cpu/fourier/plan.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <tuple>

#include "cpu/fourier/roots.h"
#include "runtime/memory.h"
#include "runtime/threads.h"

namespace qt::cpu {
namespace {

// A panel of the longest columns takes 512 KB. Rows are split sooner, which fills the lanes even if there is only one.
constexpr int64_t kLongestColumn = 4096;
constexpr int64_t kLongestRow = 1024;
constexpr int64_t kMostLanes = 16;
// The points that are worth a thread.
constexpr int64_t kGroupPoints = 1 << 14;
constexpr int64_t kKeptBytes = int64_t{128} << 20;
constexpr size_t kKeptPlans = 64;

template <class T>
constexpr bool kIsFixed = std::is_same_v<T, LongFixed>;

template <class T>
const FourierLoops<T>& loops_for() {
  if constexpr (std::is_same_v<T, float>) {
    return fourier_kernels().floats;
  } else if constexpr (std::is_same_v<T, double>) {
    return fourier_kernels().doubles;
  } else {
    return long_fixed_loops();
  }
}

template <class T>
T narrowed(const LongFixed& x) {
  if constexpr (kIsFixed<T>) {
    return x;
  } else {
    constexpr int noisy_bits = 40;  // More than any root has.
    return static_cast<T>(x.cleaned(noisy_bits).rounded());
  }
}

template <class T>
std::vector<Complex<T>> tabulated(int64_t count, FunctionRef<Complex<LongFixed>(int64_t)> entry) {
  require_room(count, sizeof(Complex<T>));
  std::vector<Complex<T>> table(count);
  parallel_each(count, grain_for(50), [&](int64_t k) {
    const Complex<LongFixed> z = entry(k);
    table[k] = {narrowed<T>(z.re), narrowed<T>(z.im)};
  });
  return table;
}

// Their product falls short of n if that has a larger prime factor.
std::vector<int> radices_of(int64_t n) {
  std::vector<int> radices;
  const auto take = [&](int radix) {
    radices.push_back(radix);
    n /= radix;
  };
  // Two passes of 4 are faster than one of 8 and one of 2.
  while (n % 8 == 0 && (n % 16 != 0 || n % 32 == 0)) take(8);
  while (n % 4 == 0) take(4);
  for (int prime = 2; prime <= kLargestRadix; ++prime)
    while (n % prime == 0) take(prime);
  return radices;
}

bool is_smooth(int64_t n) {
  for (const int radix : radices_of(n)) n /= radix;
  return n == 1;
}

// A length of at least `least` that is quick to transform.
int64_t padded_length(int64_t least) {
  int64_t best = INT64_MAX;
  for (int64_t length : {1, 3, 5, 9, 15, 25}) {
    while (length < least) length *= 2;
    best = std::min(best, length);
  }
  return best;
}

// The factor of n for which the matrix is about square, and leaves few lanes empty.
int64_t rows_of_split(int64_t n) {
  int64_t best = 1;
  int64_t least_cost = INT64_MAX;
  for (int64_t rows = 2; rows * rows <= n; ++rows) {
    if (n % rows != 0) continue;
    const int64_t cost =
        round_up(rows, kMostLanes) * round_up(n / rows, kMostLanes) + n / 64 * bits_for(n / rows / rows);
    if (cost < least_cost) best = rows;
    least_cost = std::min(cost, least_cost);
  }
  return best;
}

class KeptPlans {
 public:
  // The loops stand for both the type and the CPU level.
  using Key = std::tuple<int64_t, bool, const void*>;

  std::shared_ptr<const void> find(const Key& key) {
    const std::lock_guard<std::mutex> lock(mutex_);
    const auto match = std::find_if(kept_.begin(), kept_.end(), [&](const Kept& kept) { return kept.key == key; });
    if (match == kept_.end()) return nullptr;
    std::rotate(match, match + 1, kept_.end());
    return kept_.back().plan;
  }

  void keep(const Key& key, std::shared_ptr<const void> plan, int64_t bytes) {
    if (bytes > kKeptBytes) return;
    const std::lock_guard<std::mutex> lock(mutex_);
    kept_.push_back({key, std::move(plan), bytes});
    for (total_ += bytes; total_ > kKeptBytes || kept_.size() > kKeptPlans; kept_.erase(kept_.begin()))
      total_ -= kept_.front().bytes;
  }

 private:
  struct Kept {
    Key key;
    std::shared_ptr<const void> plan;
    int64_t bytes;
  };

  std::mutex mutex_;
  std::vector<Kept> kept_;  // The least recently used is first.
  int64_t total_ = 0;
};

KeptPlans& kept_plans() {
  static KeptPlans plans;
  return plans;
}

}  // namespace

bool fits_one_panel(int64_t n) { return n <= kLongestColumn && is_smooth(n); }

template <class T>
FourierPlan<T>::Passes::Passes(int64_t length) : length(length), radices(radices_of(length)), places(length) {
  roots = tabulated<T>(length, RootsOfUnity(length));
  // The passes reverse the digits of a frequency.
  for (int64_t k = 0; k < length; ++k) {
    int64_t rest = k;
    for (const int radix : radices) {
      places[k] = static_cast<int32_t>(int64_t{places[k]} * radix + rest % radix);
      rest /= radix;
    }
  }
}

template <class T>
PanelJob<T> FourierPlan<T>::Passes::job(bool inverse, T scale) const {
  return {length, radices.data(), roots.data(), places.data(), {}, {}, {}, {}, 0, inverse, scale, {}, {}, {}};
}

template <class T>
std::shared_ptr<const FourierPlan<T>> FourierPlan<T>::of(int64_t n, bool real) {
  const KeptPlans::Key key{n, real, &loops_for<T>()};
  if (const auto kept = kept_plans().find(key)) return std::static_pointer_cast<const FourierPlan>(kept);
  auto plan = std::make_shared<const FourierPlan>(n, real);
  kept_plans().keep(key, plan, plan->bytes());
  return plan;
}

template <class T>
FourierPlan<T>::FourierPlan(int64_t n, bool real)
    : n_(n), loops_(&loops_for<T>()), one_(narrowed<T>(LongFixed(Wide(1)))) {
  if (real) {
    inner_ = of(n % 2 == 0 ? n / 2 : n, false);
    if (n % 2 != 0) return;
    const RootsOfUnity root(n);
    const LongFixed half(Wide(1).scaled(-1));
    factors_ = tabulated<T>(n / 4 + 1, [&](int64_t k) -> Complex<LongFixed> {
      const Complex<LongFixed> z = root(k) * half;
      return {half + z.im, -z.re};
    });
  } else if (is_smooth(n)) {
    if (n <= kLongestColumn) whole_ = Passes(n);
    if (n > kLongestRow) plan_split();
  } else {
    plan_chirp();
  }
}

template <class T>
void FourierPlan<T>::plan_split() {
  const int64_t rows = rows_of_split(n_);
  const int64_t width = loops_->width;
  first_ = Passes(rows);
  second_ = Passes(n_ / rows);
  const RootsOfUnity root(n_);
  twiddles_ = tabulated<T>(divide_up(second_.length, width) * rows,
                           [&](int64_t i) { return root(i / rows * width * (i % rows)); });
  lane_twiddles_ = tabulated<T>(rows * width, [&](int64_t i) { return root(i / width * (i % width)); });
}

// With c[j] = exp(-pi i j^2 / n), term k is c[k] times the convolution of x c with the conjugate of c.
template <class T>
void FourierPlan<T>::plan_chirp() {
  const int64_t padded = padded_length(2 * n_ - 1);
  require_room(4 * padded, sizeof(Complex<T>));
  inner_ = of(padded, false);
  const RootsOfUnity root(2 * n_);
  factors_ = tabulated<T>(n_, [&](int64_t j) { return root(static_cast<int64_t>(Int128{j} * j % (Int128{2} * n_))); });
  // The spectrum includes the inverse transform's 1 / padded.
  const T share = narrowed<T>(LongFixed(1 / Precise(Quad(padded))));
  std::vector<Complex<T>> chirp(padded, T{});
  for (int64_t j = 0; j < n_; ++j) chirp[j] = chirp[j == 0 ? 0 : padded - j] = math::conj(factors_[j]) * share;
  chirp_spectrum_.resize(padded);
  inner_->rows(1, chirp.data(), chirp_spectrum_.data(), padded, false, one_);
}

template <class T>
int64_t FourierPlan<T>::bytes() const {
  const size_t entries = twiddles_.size() + lane_twiddles_.size() + factors_.size() + chirp_spectrum_.size() +
                         2 * (whole_.length + first_.length + second_.length);
  return static_cast<int64_t>(entries * sizeof(Complex<T>)) + (inner_ ? inner_->bytes() : 0);
}

template <class T>
void FourierPlan<T>::in_groups(int64_t count, FunctionRef<void(int64_t, int64_t)> body) const {
  // Then the threads share each sequence.
  if (n_ >= 4 * kGroupPoints) {
    for (int64_t i = 0; i < count; ++i) body(i, 1);
    return;
  }
  const int64_t size = round_up(divide_up(kGroupPoints, n_), n_ <= 2 * kLongestRow ? loops_->width : 1);
  parallel_for(count, size, [&](int64_t begin, int64_t end) { body(begin, end - begin); });
}

// Runs a job of any number of lanes, on each of `count` matrices that follow each other.
template <class T>
bool FourierPlan<T>::panels(const PanelJob<T>& whole, int64_t count) const {
  const int64_t width = loops_->width;
  const int64_t across = divide_up(whole.lanes, width);
  const int64_t points = whole.length * width;
  std::atomic<bool> finite{true};
  parallel_for(count * across, divide_up(kGroupPoints, points), [&](int64_t begin, int64_t end) {
    constexpr int64_t aligned_points = 128;  // A smaller Buffer is not aligned for vectors.
    const Buffer<Complex<T>> scratch(std::max(points, aligned_points));
    for (int64_t i = begin; i < end; ++i) {
      const int64_t start = i / across * whole.length * whole.lanes;
      const int64_t lane = i % across * width;
      PanelJob<T> job = whole;
      job.from += start + lane * job.from_steps.lane;
      job.to += start + lane * job.to_steps.lane;
      job.lanes = std::min(width, whole.lanes - lane);
      if (job.twiddles != nullptr) job.twiddles += i * job.length;
      if (!loops_->transform(job, scratch.data())) finite = false;
    }
  });
  return finite;
}

template <class T>
bool FourierPlan<T>::columns(int64_t count, int64_t columns, const Complex<T>* from, Complex<T>* to, bool inverse,
                             T scale) const {
  return panels(whole_.job(inverse, scale).between(from, {columns, 1}, to, {columns, 1}, columns), count);
}

template <class T>
bool FourierPlan<T>::rows(int64_t count, const Complex<T>* from, Complex<T>* to, int64_t to_step, bool inverse,
                          T scale) const {
  if (inner_) return by_chirp(count, from, to, to_step, inverse, scale);
  if (n_ <= kLongestRow) return panels(whole_.job(inverse, scale).between(from, {1, n_}, to, {1, to_step}, count));
  bool finite = true;
  for (int64_t i = 0; i < count; ++i) finite &= split(from + i * n_, to + i * to_step, inverse, scale);
  return finite;
}

// The first step writes its columns as rows, so the second leaves the terms in order.
template <class T>
bool FourierPlan<T>::split(const Complex<T>* from, Complex<T>* to, bool inverse, T scale) const {
  const int64_t rows = first_.length;
  const int64_t columns = second_.length;
  PanelJob<T> job = first_.job(inverse, one_).between(from, {columns, 1}, to, {1, rows}, columns);
  job.twiddles = twiddles_.data();
  job.lane_twiddles = lane_twiddles_.data();
  panels(job);
  return panels(second_.job(inverse, scale).between(to, {rows, 1}, to, {rows, 1}, rows));
}

template <class T>
bool FourierPlan<T>::by_chirp(int64_t count, const Complex<T>* from, Complex<T>* to, int64_t to_step, bool inverse,
                              T scale) const {
  const int64_t padded = inner_->n_;
  const Buffer<Complex<T>> signal(count * padded);
  const Buffer<Complex<T>> spectrum(count * padded);
  const auto multiply = [&](const Complex<T>* x, const std::vector<Complex<T>>& factors, Complex<T>* product) {
    parallel_for(static_cast<int64_t>(factors.size()), kGroupPoints, [&](int64_t begin, int64_t end) {
      loops_->multiply(end - begin, x + begin, factors.data() + begin, inverse, product + begin);
    });
  };
  for (int64_t i = 0; i < count; ++i) {
    multiply(from + i * n_, factors_, &signal[i * padded]);
    std::fill_n(&signal[i * padded + n_], padded - n_, T{});
  }
  inner_->rows(count, signal.data(), spectrum.data(), padded, false, one_);
  for (int64_t i = 0; i < count; ++i) multiply(&spectrum[i * padded], chirp_spectrum_, &spectrum[i * padded]);
  const bool finite = inner_->rows(count, spectrum.data(), signal.data(), padded, true, scale);
  for (int64_t i = 0; i < count; ++i) multiply(&signal[i * padded], factors_, to + i * to_step);
  return finite;
}

// An even number of reals is transformed as half as many complex numbers.
template <class T>
bool FourierPlan<T>::from_real(int64_t count, const T* from, Complex<T>* to, bool whole, T scale) const {
  const int64_t half = n_ / 2;
  const int64_t step = whole ? n_ : half + 1;
  bool finite = true;
  const auto* pairs = reinterpret_cast<const Complex<T>*>(from);
  if (n_ % 2 == 0 && half <= kLongestRow && !inner_->inner_) {
    PanelJob<T> job = inner_->whole_.job(false, scale).between(pairs, {1, half}, to, {1, step}, count);
    job.real_factors = factors_.data();
    finite = panels(job);
  } else if (n_ % 2 == 0) {
    finite = inner_->rows(count, pairs, to, step, false, scale);
    for (int64_t i = 0; i < count; ++i) to[i * step + half] = to[i * step];
    for (int64_t i = 0; i < count; ++i) finite &= loops_->untangle(half, to + i * step, factors_.data(), false);
  } else {
    const Buffer<Complex<T>> signal(count * n_);
    const Buffer<Complex<T>> spectrum(count * n_);
    std::copy_n(from, count * n_, signal.data());
    finite = inner_->rows(count, signal.data(), spectrum.data(), n_, false, scale);
    for (int64_t i = 0; i < count; ++i) {
      spectrum[i * n_].im = T{};
      std::copy_n(&spectrum[i * n_], half + 1, to + i * step);
    }
  }
  for (int64_t i = 0; whole && i < count; ++i) loops_->mirror(n_, to + i * n_);
  return finite;
}

template <class T>
bool FourierPlan<T>::to_real(int64_t count, const Complex<T>* from, T* to, T scale) const {
  const int64_t half = n_ / 2;
  const int64_t length = inner_->n_;
  // Each sequence may spill one term into the place of the next.
  const Buffer<Complex<T>> spectrum(count * length + 1);
  for (int64_t i = 0; i < count; ++i) {
    Complex<T>* const terms = &spectrum[i * length];
    std::copy_n(from + i * (half + 1), half + 1, terms);
    terms[0].im = T{};
    if (n_ % 2 == 0) {
      terms[half].im = T{};
      loops_->untangle(half, terms, factors_.data(), true);
    } else {
      loops_->mirror(n_, terms);
    }
  }
  if (n_ % 2 == 0) return inner_->rows(count, spectrum.data(), reinterpret_cast<Complex<T>*>(to), half, true, scale);
  const Buffer<Complex<T>> signal(count * n_);
  const bool finite = inner_->rows(count, spectrum.data(), signal.data(), n_, true, scale);
  for (int64_t j = 0; j < count * n_; ++j) to[j] = signal[j].re;
  return finite;
}

template class FourierPlan<float>;
template class FourierPlan<double>;
template class FourierPlan<LongFixed>;

}  // namespace qt::cpu
