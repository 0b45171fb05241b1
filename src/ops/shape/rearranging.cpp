// Copies of a tensor's elements in another arrangement.
#include <algorithm>

#include "api/op.h"
#include "backend/copy.h"
#include "cpu/reduce/sort.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

Tensor roll(const Tensor& input, const Shape& shifts, const std::optional<Dims>& dims) {
  const bool flat = !dims || dims->empty();
  if (shifts.size() != (flat ? 1 : dims->size()))
    fail(Fault::argument, "needs one shift for each dim, and got ", shifts, ".");
  if (flat) return named("RollBackward0", reshape(roll(flattened(input), shifts, Dims{0}), input.shape()));
  require_dims(input, 1);
  Tensor result = input;
  for (size_t i = 0; i < shifts.size(); ++i) {
    const int64_t dim = wrap_dim((*dims)[i], input.rank());
    const int64_t size = input.size(dim);
    const int64_t moved = size == 0 ? 0 : (shifts[i] % size + size) % size;
    result = cat({slice(result, dim, size - moved, moved), slice(result, dim, 0, size - moved)}, dim);
  }
  return named("RollBackward0", result);
}

Tensor tile(const Tensor& input, Shape counts) {
  if (length(counts) < input.rank()) counts.insert(counts.begin(), input.rank() - length(counts), 1);
  const Shape shape = concatenated(Shape(length(counts) - input.rank(), 1), input.shape());
  Shape single;
  Shape repeated;
  Shape joined;
  for (size_t d = 0; d < shape.size(); ++d) {
    single.insert(single.end(), {1, shape[d]});
    repeated.insert(repeated.end(), {counts[d], shape[d]});
    joined.push_back(element_count({counts[d], shape[d]}));
  }
  return named("RepeatBackward0", reshape(clone(broadcast_to(reshape(input, single), repeated)), joined));
}

Tensor repeat(const Tensor& input, const Shape& counts) {
  if (length(counts) < input.rank())
    fail(Fault::shape, "needs a count for each dim of the shape ", input.shape(), ", and got ", counts, ".");
  return tile(input, counts);
}

// Position i, repeats[i] times.
Tensor repeated_positions(const Tensor& repeats) {
  if (any_true(lt(repeats, 0))) fail(Fault::value, "`repeats` cannot be negative.");
  const Scalar total = sum(repeats, {}, false, DType::float128).item();
  if (!total.is_whole()) fail(Fault::memory, "the result is too large for any memory.");
  return cpu::search_sorted(cumsum(repeats, 0), counting(total.to<int64_t>()), true);
}

Tensor repeat_interleave(const Argument& first, const std::optional<Indices>& repeats, std::optional<int64_t> dim,
                         std::optional<int64_t> output_size) {
  const auto given = first.as<Tensor>();
  const Tensor input = dim ? given : flattened(given);
  require_dims(input, 1);
  const int64_t axis = wrap_dim(dim.value_or(0), input.rank());
  const Indices counts = repeats ? *repeats : first.as<Indices>();
  if (!broadcasts_to(counts.shape(), {input.size(axis)})) {
    fail(Fault::shape, "`repeats` has shape ", counts.shape(), ", and there are ", counted(input.size(axis), "element"),
         " to repeat.");
  }
  const Tensor positions = repeated_positions(broadcast_to(counts, {input.size(axis)}));
  if (output_size && *output_size != positions.numel())
    fail(Fault::shape, "`output_size` is ", *output_size, ", and the repeats add up to ", positions.numel(), ".");
  return repeats ? named("IndexSelectBackward0", pick(input, slabs(input.shape(), positions, axis)))
                 : cast(positions, given.dtype() == DType::int32 ? DType::int32 : DType::int64);
}

Tensor diag(const Tensor& input, int64_t offset) {
  if (input.rank() != 1 && input.rank() != 2)
    fail(Fault::shape, "needs a vector or a matrix, not the shape ", input.shape(), ".");
  return input.rank() == 1 ? diag_embed(input, offset, 0, 1)
                           : named("DiagonalBackward0_copy", clone(diagonal(input, offset, 0, 1)));
}

}  // namespace

Tensor diag_embed(const Tensor& input, int64_t offset, int64_t first, int64_t second) {
  require_dims(input, 1);
  const int64_t size = input.size(-1) + element_count({offset == INT64_MIN ? INT64_MAX : std::abs(offset)});
  const Dims dims = wrap_dims({first, second}, input.rank() + 1);
  Shape shape(input.shape().begin(), input.shape().end() - 1);
  shape.insert(shape.begin() + std::min(dims[0], dims[1]), size);
  shape.insert(shape.begin() + std::max(dims[0], dims[1]), size);
  const Tensor result = zeros(shape, input.dtype());
  assign(diagonal(result, offset, dims[0], dims[1]), input);
  return named("DiagEmbedBackward0", result);
}

Tensor tril(const Tensor& input, int64_t offset) {
  require_dims(input, 2);
  return Record("TrilBackward0", backend::triangle(input, true, offset)).wrt(input, [offset](In grad) {
    return tril(grad, offset);
  });
}

Tensor triu(const Tensor& input, int64_t offset) {
  require_dims(input, 2);
  return Record("TriuBackward0", backend::triangle(input, false, offset)).wrt(input, [offset](In grad) {
    return triu(grad, offset);
  });
}

Tensor flip(const Tensor& input, const Dims& dims) {
  Tensor result = input;
  for (const int64_t dim : wrap_dims(dims, input.rank())) {
    if (input.rank() > 0)
      result = pick(result, slabs(input.shape(), (input.size(dim) - 1) - counting(input.size(dim)), dim));
  }
  return named("FlipBackward0", result.is(input) ? clone(input) : result);
}

Traits interleave_traits(const Arguments& arguments) {
  return only_if(arguments.values[1].get<Tensor>() != nullptr, kSizedByValues);
}

const Family kRearranging{
    {"flip(input, *dims)", flip, kComplex},
    {"roll(input, shifts, dims = none)", roll, kComplex},
    {"repeat(input, *repeats)", repeat, kMethod | kComplex},
    {"tile(input, *dims)", tile, kComplex},
    {"repeat_interleave(input, repeats = none, dim = none, output_size = none)", repeat_interleave, kComplex,
     interleave_traits},
    {"diag(input, diagonal = 0)", diag, kComplex},
    {"diag_embed(input, offset = 0, dim1 = -2, dim2 = -1)", diag_embed, kComplex},
    {"tril(input, diagonal = 0)", tril, kInPlace | kComplex},
    {"triu(input, diagonal = 0)", triu, kInPlace | kComplex},
};

}  // namespace qt::ops
