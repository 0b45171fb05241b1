// Discrete Fourier transforms. One over several dims is one over each in turn.
#include "api/op.h"
#include "cpu/fourier/fourier.h"
#include "cpu/map/copy.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

using cpu::Fourier;

// The dim has the size that the job takes, and the dtype is one that is computed in.
Tensor computed_transform(const Tensor& input, int64_t dim, const Fourier& job) {
  const bool gives_real = job.real && job.inverse;
  Shape shape = input.shape();
  shape[dim] = job.real && !job.inverse && !job.whole ? job.n / 2 + 1 : job.n;
  const DType dtype = gives_real ? real_dtype(input.dtype()) : complex_dtype(input.dtype());
  if (input.numel() == 0) return Tensor::uninitialized(shape, dtype);
  const int64_t columns = element_count(Shape(shape.begin() + dim + 1, shape.end()));
  return visit_floating(real_dtype(dtype), [&](auto zero) {
    using T = decltype(zero);
    if (!cpu::takes_columns<T>(job, columns)) {
      const int64_t last = input.rank() - 1;
      const auto swapped = [&](In x) { return x.with_layout(x.layout().transposed(dim, last)); };
      return cpu::packed(swapped(computed_transform(swapped(input), last, job)), dtype);
    }
    Tensor result = Tensor::uninitialized(shape, dtype);
    const Tensor source = cpu::packed(input, input.dtype());
    cpu::fourier(job, input.numel() / input.size(dim) / columns, columns, source.read<T>(), result.write<T>());
    return result;
  });
}

// For each term of a real sequence's half spectrum, how many terms of the whole it stands for: 1 or 2.
Tensor multiplicities(In half_spectrum, int64_t dim, int64_t n) {
  Shape shape(half_spectrum.rank() - dim, 1);
  shape[0] = half_spectrum.size(dim);
  const Tensor k = reshape(counting(shape[0]), shape);
  return cast(gt(k, 0) & lt(2 * k, n), real_dtype(half_spectrum.dtype())) + 1;
}

// The transform is linear, so its gradient is its adjoint: the opposite transform with the same scale.
Tensor transform_along(const Tensor& input, int64_t dim, const Fourier& job) {
  const char* name = !job.real ? "FftC2CBackward0" : job.inverse ? "FftC2RBackward0" : "FftR2CBackward0";
  return Record(name, computed_transform(input, dim, job)).wrt(input, [dim, job](In grad) {
    const Fourier adjoint{job.real && !job.whole, !job.inverse, job.n, job.divisions};
    if (!adjoint.real) return transform_along(grad, dim, adjoint);
    if (!job.inverse) return transform_along(grad / multiplicities(grad, dim, job.n), dim, adjoint);
    const Tensor spectrum = transform_along(grad, dim, adjoint);
    return spectrum * multiplicities(spectrum, dim, job.n);
  });
}

Tensor cut_or_padded(const Tensor& input, int64_t dim, int64_t size) {
  if (size <= input.size(dim)) return size == input.size(dim) ? input : slice(input, dim, 0, size);
  Shape rest = input.shape();
  rest[dim] = size - input.size(dim);
  return cat({input, zeros(rest, input.dtype())}, dim);
}

int divisions_for(const Argument& norm, bool inverse) {
  const std::string name = norm.as<std::optional<std::string>>().value_or("backward");
  if (name != "backward" && name != "forward" && name != "ortho") norm.reject(R"("backward", "ortho" or "forward")");
  return name == "ortho" ? 1 : (name == "backward") == inverse ? 2 : 0;
}

// Which side of the transform is real. A Hermitian signal has a real spectrum.
enum class RealSide { neither, signal, spectrum };

// The length of the transform along each dim, or none for the input's own.
using Lengths = std::vector<std::optional<int64_t>>;

Tensor transformed(const Tensor& input, const Lengths& lengths, const Dims& dims, const Argument& norm, RealSide side,
                   bool inverse) {
  const int divisions = divisions_for(norm, inverse);
  const bool real = side != RealSide::neither;
  // With a real spectrum, it is the conjugate of the opposite transform.
  const bool conjugates = side == RealSide::spectrum;
  if (conjugates) inverse = !inverse;
  const bool takes_real = real && !inverse;
  if (takes_real && is_complex(input.dtype()))
    fail(Fault::dtype, "needs real numbers, not ", input.dtype(), ". Those take a transform such as torch$fft$fft().");
  if (real && dims.empty()) fail(Fault::argument, "needs at least one dim to transform.");

  // Half of the first transform of real numbers mirrors the other half, which saves work if their dim is the last.
  const bool mirrors =
      !real && !inverse && !is_complex(input.dtype()) && !dims.empty() && dims.back() == input.rank() - 1;
  const DType dtype = complex_dtype(input.dtype());
  Tensor result = cast(conjugates ? conj(input) : input, takes_real || mirrors ? real_dtype(dtype) : dtype);
  std::vector<Fourier> jobs;
  for (size_t i = 0; i < dims.size(); ++i) {
    const bool halved = real && i + 1 == dims.size();
    const int64_t size = input.size(dims[i]);
    const int64_t n = lengths[i].value_or(halved && inverse ? 2 * (size - 1) : size);
    if (n < 1) fail(Fault::shape, "needs at least 1 point along dim ", dims[i], ", not ", n, ".");
    jobs.push_back({halved, inverse, n, divisions});
    result = cut_or_padded(result, dims[i], halved && inverse ? n / 2 + 1 : n);
  }
  if (mirrors) jobs.back().real = jobs.back().whole = true;
  // The real side is next to the last dim's transform.
  for (size_t step = 0; step < dims.size(); ++step) {
    const size_t i = inverse ? step : dims.size() - 1 - step;
    result = transform_along(result, dims[i], jobs[i]);
  }
  return result.is(input) ? clone(input) : conjugates ? conj(result) : result;
}

template <RealSide Side, bool Inverse>
Tensor over_one_dim(const Tensor& input, std::optional<int64_t> n, int64_t dim, const Argument& norm) {
  require_dims(input, 1);
  return transformed(input, {n}, {wrap_dim(dim, input.rank())}, norm, Side, Inverse);
}

Dims dims_to_transform(const Tensor& input, const std::optional<Shape>& sizes, const std::optional<Dims>& dims) {
  if (sizes && dims && sizes->size() != dims->size())
    fail(Fault::argument, "`s` needs one size for each of the dims ", *dims, ", not ", *sizes, ".");
  const int64_t count = dims ? length(*dims) : sizes ? length(*sizes) : input.rank();
  require_dims(input, count);
  const Dims all = all_dims(input.rank());
  return dims ? wrap_dims(*dims, input.rank()) : Dims(all.end() - count, all.end());
}

template <RealSide Side, bool Inverse>
Tensor over_dims(const Tensor& input, const std::optional<Shape>& sizes, const std::optional<Dims>& given,
                 const Argument& norm) {
  const Dims dims = dims_to_transform(input, sizes, given);
  Lengths lengths(dims.size());
  for (size_t i = 0; sizes && i < dims.size(); ++i)
    if ((*sizes)[i] != -1) lengths[i] = (*sizes)[i];
  return transformed(input, lengths, dims, norm, Side, Inverse);
}

constexpr Traits kTransform = kComplex | kAutocastWide;

const Family kTransforms{
    {"fft.fft(input, n = none, dim = -1, norm = none)", over_one_dim<RealSide::neither, false>, kTransform},
    {"fft.fft2(input, s = none, dim = [-2, -1], norm = none)", over_dims<RealSide::neither, false>, kTransform},
    {"fft.fftn(input, s = none, dim = none, norm = none)", over_dims<RealSide::neither, false>, kTransform},
    {"fft.ifft(input, n = none, dim = -1, norm = none)", over_one_dim<RealSide::neither, true>, kTransform},
    {"fft.ifft2(input, s = none, dim = [-2, -1], norm = none)", over_dims<RealSide::neither, true>, kTransform},
    {"fft.ifftn(input, s = none, dim = none, norm = none)", over_dims<RealSide::neither, true>, kTransform},
    {"fft.rfft(input, n = none, dim = -1, norm = none)", over_one_dim<RealSide::signal, false>, kTransform},
    {"fft.rfft2(input, s = none, dim = [-2, -1], norm = none)", over_dims<RealSide::signal, false>, kTransform},
    {"fft.rfftn(input, s = none, dim = none, norm = none)", over_dims<RealSide::signal, false>, kTransform},
    {"fft.irfft(input, n = none, dim = -1, norm = none)", over_one_dim<RealSide::signal, true>, kTransform},
    {"fft.irfft2(input, s = none, dim = [-2, -1], norm = none)", over_dims<RealSide::signal, true>, kTransform},
    {"fft.irfftn(input, s = none, dim = none, norm = none)", over_dims<RealSide::signal, true>, kTransform},
    {"fft.hfft(input, n = none, dim = -1, norm = none)", over_one_dim<RealSide::spectrum, false>, kTransform},
    {"fft.hfft2(input, s = none, dim = [-2, -1], norm = none)", over_dims<RealSide::spectrum, false>, kTransform},
    {"fft.hfftn(input, s = none, dim = none, norm = none)", over_dims<RealSide::spectrum, false>, kTransform},
    {"fft.ihfft(input, n = none, dim = -1, norm = none)", over_one_dim<RealSide::spectrum, true>, kTransform},
    {"fft.ihfft2(input, s = none, dim = [-2, -1], norm = none)", over_dims<RealSide::spectrum, true>, kTransform},
    {"fft.ihfftn(input, s = none, dim = none, norm = none)", over_dims<RealSide::spectrum, true>, kTransform},
};

}  // namespace
}  // namespace qt::ops
