// Resizing, one dim at a time.
#include <cmath>

#include "cpu/map/copy.h"
#include "cpu/nn/resampling.h"
#include "number/math.h"
#include "ops/nn/nn.h"
#include "runtime/threads.h"

namespace qt::ops {
namespace {

enum class Blend { nearest, nearest_exact, linear, cubic, area };

struct Resizing {
  Blend blend;
  bool align_corners;
  bool antialias;
};

// One dim. Without a factor, the scale is the ratio of the sizes.
struct Stretch {
  int64_t in;
  int64_t out;
  std::optional<Quad> factor;
};

// The same in every dtype.
int64_t nearest_source(const Stretch& stretch, int64_t i, bool from_centre) {
  const int64_t halves = 2 * i + (from_centre ? 1 : 0);
  if (!stretch.factor) return static_cast<int64_t>(Int128{halves} * stretch.in / stretch.out / 2);
  // The factor that a user writes as 1.1 is a little more, so a quotient just short of a whole number counts as that.
  constexpr double margin = 1 + 0x1p-51;
  const double place = static_cast<double>(halves) / (2 * static_cast<double>(*stretch.factor)) * margin;
  return std::min(stretch.in - 1, static_cast<int64_t>(place));
}

// The triangle, or Keys's (1981) cubic with the slope `a` at 1, in factors that do not cancel.
template <class Real>
Real blend_weight(Blend blend, Real distance, Real a) {
  const Real x = math::abs(distance);
  if (blend == Blend::linear) return x < 1 ? 1 - x : Real(0);
  if (x < 1) return (1 - x) * (1 + x - (a + 2) * x * x);
  return x < 2 ? a * (x - 1) * (x - 2) * (x - 2) : Real(0);
}

template <class Real>
class ResamplingBuilder {
 public:
  ResamplingBuilder(const Resizing& how, const Stretch& stretch)
      : how_(how),
        stretch_(stretch),
        radius_(how.blend == Blend::cubic ? 2 : 1),
        in_(how.align_corners ? Real(stretch.out > 1 ? stretch.in - 1 : 0) : Real(stretch.factor ? 1 : stretch.in)),
        out_(how.align_corners ? Real(std::max<int64_t>(1, stretch.out - 1))
                               : static_cast<Real>(stretch.factor.value_or(Quad(stretch.out)))) {}

  cpu::Resampling build(DType dtype) {
    constexpr int64_t bytes_per_element = 256;
    require_room(stretch_.out + (how_.antialias ? stretch_.in : 0), bytes_per_element);
    std::vector<int64_t> bounds{0};
    for (int64_t i = 0; i < stretch_.out; ++i) {
      if (i % 4096 == 4095) check_interrupt();
      if (how_.blend == Blend::nearest || how_.blend == Blend::nearest_exact) {
        add(nearest_source(stretch_, i, how_.blend == Blend::nearest_exact), 1);
      } else if (how_.antialias) {
        add_widened(i);
      } else {
        add_neighbours(i);
      }
      bounds.push_back(first_ = length(sources_));
    }
    const Tensor weights = Tensor::uninitialized({length(weights_)}, dtype_of<Real>());
    std::copy(weights_.begin(), weights_.end(), weights.write<Real>());
    return {stretch_.in, std::move(bounds), std::move(sources_), cpu::converted(weights, dtype)};
  }

 private:
  // Places beyond an edge repeat it. A weight of zero is left out, so that it never meets an infinity.
  void add(int64_t place, Real weight) {
    const int64_t source = std::clamp<int64_t>(place, 0, stretch_.in - 1);
    if (weight == 0) return;
    if (length(sources_) > first_ && sources_.back() == source) {
      weights_.back() += weight;
    } else {
      sources_.push_back(source);
      weights_.push_back(weight);
    }
  }

  // The place in the input is a fraction. For sizes, its terms are whole, so a distance from it is rounded once.
  void add_neighbours(int64_t i) {
    const Real numerator = how_.align_corners ? Real(2 * i) * in_ : Real(2 * i + 1) * in_ - out_;
    const Real denominator = 2 * out_;
    const auto before = static_cast<int64_t>(std::floor(static_cast<double>(numerator / denominator)));
    if (radius_ == 1 && (before < 0 || before >= stretch_.in - 1)) return add(before, 1);
    for (int64_t place = before - radius_ + 1; place <= before + radius_; ++place)
      add(place, blend_weight<Real>(how_.blend, (numerator - Real(place) * denominator) / denominator, -0.75));
  }

  // The filter is as much wider as the dim shrinks. It is cut off at the edges, and its weights sum to 1.
  void add_widened(int64_t i) {
    const Real numerator = Real(2 * i + 1) * in_ - out_;
    const Real denominator = 2 * std::max(in_, out_);
    const auto centre = static_cast<double>(numerator / (2 * out_));
    const double reach = static_cast<double>(radius_) * static_cast<double>(denominator / (2 * out_));
    const int64_t last = std::min(stretch_.in - 1, static_cast<int64_t>(centre + reach) + 1);
    for (auto place = static_cast<int64_t>(std::max(0.0, centre - reach)); place <= last; ++place)
      add(place, blend_weight<Real>(how_.blend, (numerator - Real(2 * place) * out_) / denominator, -0.5));
    Real total = 0;
    for (int64_t t = first_; t < length(weights_); ++t) total += weights_[t];
    for (int64_t t = first_; t < length(weights_); ++t) weights_[t] /= total;
  }

  Resizing how_;
  Stretch stretch_;
  int64_t radius_;
  Real in_;  // A step in the result is in_ / out_ steps in the input.
  Real out_;
  int64_t first_ = 0;  // The first term of the element in hand.
  std::vector<int64_t> sources_;
  std::vector<Real> weights_;
};

Tensor resample(const Tensor& input, int64_t dim, const std::shared_ptr<const cpu::Resampling>& resampling) {
  return Record("UpsampleBackward0", cpu::resampled(input, dim, *resampling)).wrt(input, [=](In grad) {
    return resample(grad, dim, std::make_shared<cpu::Resampling>(resampling->transposed()));
  });
}

Tensor resized_along(const Tensor& input, int64_t dim, const Resizing& how, const Stretch& stretch) {
  const DType dtype = is_floating(input.dtype()) ? input.dtype() : DType::float64;
  auto resampling = std::make_shared<cpu::Resampling>(dtype == DType::float128
                                                          ? ResamplingBuilder<Quad>(how, stretch).build(dtype)
                                                          : ResamplingBuilder<double>(how, stretch).build(dtype));
  if (is_floating(input.dtype())) return resample(input, dim, resampling);
  const Tensor positions = Tensor::uninitialized({stretch.out}, DType::int64);
  std::copy(resampling->sources.begin(), resampling->sources.end(), positions.write<int64_t>());
  return pick(input, slabs(input.shape(), positions, dim));
}

Blend blend_of(const Argument& given, const Tensor& input) {
  const auto mode = given.as<std::string>();
  if (mode == "nearest") return Blend::nearest;
  if (mode == "nearest-exact") return Blend::nearest_exact;
  if (mode == "area") return Blend::area;
  if (mode != "linear" && mode != "bilinear" && mode != "trilinear" && mode != "bicubic")
    given.reject(R"("nearest", "nearest-exact", "linear", "bilinear", "trilinear", "bicubic" or "area")");
  const int64_t rank = mode == "linear" ? 3 : mode == "trilinear" ? 5 : 4;
  if (input.rank() != rank)
    fail(Fault::shape, "the mode \"", mode, "\" needs an input of ", rank, " dims, not the shape ", input.shape(), ".");
  return mode == "bicubic" ? Blend::cubic : Blend::linear;
}

std::vector<Quad> scale_factors(const Argument& given, int64_t dims) {
  std::vector<Quad> factors;
  if (const auto* list = given.value().get<List>()) {
    for (const Value& item : list->items) factors.push_back(given.item(item).as<Scalar>().value());
  } else {
    const Tensor all = given.as<Operand>();
    for (int64_t i = 0; all.rank() <= 1 && all.numel() <= dims && i < all.numel(); ++i)
      factors.push_back(all.at(i == 0 ? 0 : i * all.stride(0)).value());
  }
  if (length(factors) == 1) factors.assign(dims, Quad(factors.front()));
  const auto fits = [](Quad factor) { return factor > 0 && factor <= INT32_MAX; };
  if (length(factors) != dims || !std::all_of(factors.begin(), factors.end(), fits))
    given.reject(text("one positive, finite number, or one for each of ", counted(dims, "dim")));
  return factors;
}

Tensor interpolate(const Tensor& input, const std::optional<Shape>& size, const Argument& scale_factor,
                   const Argument& mode, std::optional<bool> align_corners, std::optional<bool> recompute,
                   bool antialias) {
  const int64_t dims = input.rank() - 2;
  if (dims < 1 || dims > 3 || std::count(input.shape().begin() + 2, input.shape().end(), 0) > 0)
    fail(Fault::shape, "needs the shape [N, C] and then 1 to 3 dims with pixels, not ", input.shape(), ".");
  const Resizing how{blend_of(mode, input), align_corners.value_or(false), antialias};
  const bool blends = how.blend == Blend::linear || how.blend == Blend::cubic;
  if (blends || how.blend == Blend::area) require_floating(input.dtype());
  if (align_corners && !blends) fail(Fault::argument, "`align_corners` is only for the linear and cubic modes.");
  if (antialias && (!blends || dims != 2))
    fail(Fault::argument, R"(`antialias` is only for the modes "bilinear" and "bicubic".)");
  if (size.has_value() != scale_factor.value().is_none())
    fail(Fault::argument, "give exactly one of `size` and `scale_factor`.");
  if (size && recompute == true)
    fail(Fault::argument, "`recompute_scale_factor` needs a `scale_factor`, not a `size`.");

  Shape sizes = size ? per_dim(*size, dims, 1, "size") : Shape();
  const std::vector<Quad> factors = size ? std::vector<Quad>() : scale_factors(scale_factor, dims);
  for (int64_t d = 0; d < length(factors); ++d) {
    const double scaled = static_cast<double>(input.size(2 + d)) * static_cast<double>(factors[d]);
    if (scaled < 1 || scaled > INT32_MAX) {
      fail(Fault::shape, "`scale_factor` must leave each dim of the shape ", input.shape(), " a size from 1 to ",
           int64_t{INT32_MAX}, ".");
    }
    sizes.push_back(static_cast<int64_t>(scaled));
  }
  if (how.blend == Blend::area) return adaptive_means(input, sizes);
  require_room(element_count(concatenated({input.size(0), input.size(1)}, sizes)), element_size(input.dtype()));

  // Dims that shrink go first. The last dim is the slowest to work along, so it goes when the tensor is smallest.
  Dims order;
  for (int64_t d = dims - 1; d >= 0; --d) order.insert(sizes[d] < input.size(2 + d) ? order.begin() : order.end(), d);
  Tensor result = widened(input);
  for (const int64_t d : order) {
    Stretch stretch{input.size(2 + d), sizes[d], {}};
    // As in PyTorch, a linear or antialiased blend leaves a dim alone if its size stays.
    const bool stays = (how.blend == Blend::linear || antialias) && stretch.in == stretch.out;
    if (!size && recompute != true && !stays) stretch.factor = factors[d];
    result = resized_along(result, 2 + d, how, stretch);
  }
  return cast(result, input.dtype());
}

const Family kInterpolation{
    {"nn.functional.interpolate(input, size = none, scale_factor = none, mode = 'nearest', align_corners = none, "
     "recompute_scale_factor = none, antialias = false)",
     interpolate, kPerPlane},
};

}  // namespace
}  // namespace qt::ops
