// Francis's QR iteration with double shifts, for real and complex matrices alike. A large matrix gets the two additions
// of Braman, Byers and Mathias (2002): a window at its foot is solved apart, which finds eigenvalues early and gives
// many shifts, and the bulges of those shifts go down together, so that most of the work is in products.
#include "linalg/schur/qr_iteration.h"

#include <vector>

#include "linalg/schur/blocks.h"
#include "linalg/schur/hessenberg.h"
#include "runtime/error.h"

namespace qt::linalg {
namespace {

template <class T>
class QrIteration {
 public:
  QrIteration(Matrix<T> h, Matrix<T> basis) : h_(h), basis_(basis), end_(h.rows) {}

  void run() {
    while (end_ > 0) {
      check_interrupt();
      find_first();
      const int64_t before = end_;
      if (end_ - first_ <= 2) {
        if (end_ - first_ == 2) settle_block(h_, basis_, first_);
        end_ = first_;
      } else if (h_.rows <= kSmall) {
        sweep_once();
      } else {
        deflate_and_sweep();
      }
      stalls_ = end_ < before ? 0 : stalls_ + 1;
      if (stalls_ > kMostStalls) fail(Fault::convergence, "the QR iteration did not converge.");
    }
  }

 private:
  using Real = RealOf<T>;
  using Shift = Complex<Real>;
  struct Shifts {
    Shift first;
    Shift second;
  };

  static constexpr int kDigits = std::numeric_limits<Real>::digits;
  // Up to this many rows, reflections are applied one at a time.
  static constexpr int64_t kSmall = 32;
  // A defective eigenvalue converges by about a bit in each sweep.
  static constexpr int kMostStalls = 30 * kDigits;

  // An entry with no larger exponent is negligible whatever its neighbours are. After a long stall, that is any entry
  // under the rounding errors of the whole block.
  int noise_exponent() const {
    const int least = kDigits - float_format(dtype_of<Real>()).max_exponent;
    if (stalls_ < kDigits) return least;
    return std::max(least, largest_exponent(h_.block(first_, first_, end_ - first_, end_ - first_)) - kDigits + 1);
  }

  // Whether the entry left of the diagonal in row k can go without harm to a small eigenvalue (Ahues and Tisseur,
  // 1997).
  bool is_negligible(int64_t k) const {
    const int below = exponent_of(h_(k, k - 1)) + kDigits - 1;
    const int own = exponent_of(h_(k, k));
    if (below > std::max(own, exponent_of(h_(k - 1, k - 1)))) return false;
    const int gap = std::max(exponent_of(h_(k - 1, k - 1) - h_(k, k)), own - kDigits + 1);
    return below + exponent_of(h_(k - 1, k)) <= own + gap;
  }

  void find_first() {
    const int noise = noise_exponent();
    first_ = end_ - 1;
    while (first_ > 0 && exponent_of(h_(first_, first_ - 1)) > noise && !is_negligible(first_)) --first_;
    if (first_ > 0) h_(first_, first_ - 1) = T{};
  }

  // The rows and columns that a step must keep up to date.
  int64_t top() const { return basis_.rows > 0 ? 0 : first_; }
  int64_t right() const { return basis_.rows > 0 ? h_.columns : end_; }

  // Shifts that break a symmetry, such as that of a cyclic permutation. Their direction is new each time.
  Shifts odd_shifts(int64_t row) const {
    const Real size = rough_size(h_(row, row - 1)) + rough_size(h_(row - 1, row - 2));
    const auto angle = static_cast<double>(stalls_ + row);
    const Shift step = Shift(0.7 * std::cos(angle), 0.7 * std::sin(angle)) * size;
    return {Shift(h_(row, row)) + step, Shift(h_(row, row)) + math::conj(step)};
  }

  // Starts a bulge if k is the first row, and else moves it from row k on by one. Only the rows from `top` on and the
  // columns before `right` change.
  Reflection<T> chase(int64_t k, const Shifts& shifts, int64_t top, int64_t right) const {
    const int64_t size = std::min<int64_t>(3, end_ - k);
    const Reflection<T> reflection =
        k == first_ ? bulge(shifts) : Reflection<T>(h_(k, k - 1), h_(k + 1, k - 1), size == 3 ? h_(k + 2, k - 1) : T{});
    for (int64_t i = 0; k > first_ && i < size; ++i) h_(k + i, k - 1) = i == 0 ? reflection.landing() : T{};
    reflection.apply_left(h_.block(k, k, size, right - k));
    reflection.apply_right(h_.block(top, k, std::min(k + 4, end_) - top, size));
    return reflection;
  }

  // From the first column of (H - s I)(H - t I), scaled so that no two large or small numbers are multiplied.
  Reflection<T> bulge(const Shifts& shifts) const {
    const Matrix<T> h = h_.block(first_, first_, 3, 2);
    const Shift from_first = Shift(h(0, 0)) - shifts.first;
    const Shift from_second = Shift(h(0, 0)) - shifts.second;
    const Real scale = rough_size(from_second) + rough_size(h(1, 0));
    if (scale == 0) return {T{}, T{}};
    const T below = h(1, 0) / scale;
    return {narrowed<T>(from_first * (from_second / scale)) + h(0, 1) * below,
            narrowed<T>(from_first + (Shift(h(1, 1)) - shifts.second)) * below, h(2, 1) * below};
  }

  void sweep_once() const {
    constexpr int patience = 10;
    const BlockValues<Real> values(h_, end_ - 2);
    Shifts shifts{kIsComplex<T> ? values.first : math::conj(values.second), values.second};
    if (stalls_ % patience == patience - 1) shifts = odd_shifts(end_ - 1);
    for (int64_t k = first_; k < end_ - 1; ++k) {
      const Reflection<T> reflection = chase(k, shifts, top(), right());
      if (basis_.rows > 0) reflection.apply_right(basis_.column_range(k, std::min<int64_t>(3, end_ - k)));
    }
  }

  // The square from row k on has become U' H U. This brings the rest of its rows and columns up to date.
  void spread(int64_t k, Matrix<T> u) const {
    multiply_in_place(h_.block(k, k + u.rows, u.rows, right() - k - u.rows).transposed(), conjugate(u));
    multiply_in_place(h_.block(top(), k, k - top(), u.rows), u);
    if (basis_.rows > 0) multiply_in_place(basis_.column_range(k, u.rows), u);
  }

  // The bulges keep three rows apart. In each round, each moves on by the length of the whole chain.
  void sweep_together(const std::vector<Shifts>& shifts) const {
    const auto count = static_cast<int64_t>(shifts.size());
    const int64_t chain = 3 * count;
    for (int64_t lead = first_; lead - chain + 3 < end_ - 1; lead += chain) {
      check_interrupt();
      const int64_t from = std::max(first_, lead - chain + 3);
      const int64_t to = std::min(end_, lead + chain + 2);
      const Dense<T> u(to - from, to - from, Order::by_columns);
      set_diagonal<T>(u, 1);
      for (int64_t b = 0; b < count; ++b) {
        const int64_t start = std::max(first_, lead - 3 * b);
        for (int64_t k = start; k < std::min(end_ - 1, lead - 3 * b + chain); ++k) {
          // The other rows of these columns of U are still zero.
          const int64_t rows = std::min(to, k + 3 + 2 * b) - start;
          chase(k, shifts[b], from, to)
              .apply_right(u.block(start - from, k - from, rows, std::min<int64_t>(3, to - k)));
        }
      }
      spread(from, u);
    }
  }

  // The eigenvalues of a Schur form, from the last up. Each pair is real or conjugate, if the form is real.
  static std::vector<Shifts> paired_values(Matrix<T> form, int64_t most) {
    std::vector<Shifts> pairs;
    int64_t waiting = -1;
    for (int64_t k = form.rows - 1; k >= 0 && static_cast<int64_t>(pairs.size()) < most; --k) {
      if (k > 0 && form(k, k - 1) != T{}) {
        const BlockValues<Real> values(form, --k);
        pairs.push_back({values.first, values.second});
      } else if (waiting < 0) {
        waiting = k;
      } else {
        pairs.push_back({form(k, k), form(waiting, waiting)});
        waiting = -1;
      }
    }
    return pairs;
  }

  // Brings the last `size` rows to Schur form. The one entry that joined them to the rest becomes a column, the spike,
  // and an eigenvalue is found where that is negligible. Returns the others as shifts.
  std::vector<Shifts> deflate(int64_t size, int64_t most_pairs) {
    const int64_t k = end_ - size;
    // The window has a border, whose column is for the spike.
    const Dense<T> bordered(size + 1, size + 1);
    const Matrix<T> form = bordered.block(1, 1, size, size);
    const Dense<T> u(size, size, Order::by_columns);
    set_diagonal<T>(bordered, 0);
    set_diagonal<T>(u, 1);
    copy_matrix<T>(form, h_.block(k, k, size, size));
    QrIteration(form, u).run();

    const T joint = k > first_ ? h_(k, k - 1) : T{};
    for (int64_t i = 0; i < size; ++i) bordered(i + 1, 0) = joint * math::conj(u(0, i));
    const int noise = noise_exponent();
    int64_t kept = size;
    while (kept > 0) {
      const int64_t row = kept > 1 && form(kept - 1, kept - 2) != T{} ? kept - 2 : kept - 1;
      const int value = exponent_of(row == kept - 1 ? Shift(form(row, row)) : BlockValues<Real>(form, row).first);
      const int spike = largest_exponent(bordered.block(row + 1, 0, kept - row, 1));
      if (spike > std::max(noise, (value == kNoExponent ? exponent_of(joint) : value) - kDigits)) break;
      kept = row;
    }
    std::vector<Shifts> shifts = paired_values(form.block(0, 0, kept, kept), most_pairs);
    if (kept == size) return shifts;

    const Dense<T> q(kept + 1, kept + 1);
    reduce_to_hessenberg<T>(bordered.block(0, 0, kept + 1, kept + 1), q);
    multiply_in_place(u.column_range(0, kept), q.block(1, 1, kept, kept));
    multiply_in_place(form.block(0, kept, kept, size - kept).transposed(), conjugate(q.block(1, 1, kept, kept)));
    copy_matrix<T>(h_.block(k, k, size, size), form);
    if (k > first_) h_(k, k - 1) = kept > 0 ? bordered(1, 0) : T{};
    spread(k, u);
    end_ = k + kept;
    return shifts;
  }

  void deflate_and_sweep() {
    constexpr int patience = 6;
    const int64_t rows = end_ - first_;
    const int64_t window = rows <= kSmall ? rows : std::clamp<int64_t>(rows / 12, 24, 96);
    const int64_t before = end_;
    std::vector<Shifts> shifts = deflate(window, window / 3);
    // A window that finds many eigenvalues is likely to find more with no sweep.
    if (4 * (before - end_) > window || end_ - first_ <= kSmall) return;
    for (size_t b = 0; stalls_ % patience == patience - 1 && b < shifts.size(); ++b)
      shifts[b] = odd_shifts(end_ - 1 - 2 * static_cast<int64_t>(b));
    sweep_together(shifts);
  }

  static void multiply_in_place(Matrix<T> a, ConstMatrix<T> factor) {
    if (a.rows == 0 || a.columns == 0) return;
    const bool by_rows = a.column_stride == 1;
    const Dense<T> product(a.rows, a.columns, by_rows ? Order::by_rows : Order::by_columns);
    gemm<T>(product, a, factor);
    copy_matrix<T>(by_rows ? a : a.transposed(), by_rows ? Matrix<T>(product) : product.transposed());
  }

  Matrix<T> h_;
  Matrix<T> basis_;
  // The rows in hand. Those after them are done, and the first has a zero left of its diagonal.
  int64_t first_ = 0;
  int64_t end_;
  int stalls_ = 0;  // Steps since an eigenvalue was found.
};

}  // namespace

template <class T>
void iterate_to_schur(Matrix<T> h, Matrix<T> basis) {
  QrIteration<T>(h, basis).run();
}

template void iterate_to_schur(Matrix<double>, Matrix<double>);
template void iterate_to_schur(Matrix<Quad>, Matrix<Quad>);
template void iterate_to_schur(Matrix<Complex<double>>, Matrix<Complex<double>>);
template void iterate_to_schur(Matrix<Complex<Quad>>, Matrix<Complex<Quad>>);

}  // namespace qt::linalg
