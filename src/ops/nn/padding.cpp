// Padding the last dims. A negative amount cuts instead.
#include "cpu/map/copy.h"
#include "cpu/map/map.h"
#include "ops/nn/nn.h"

namespace qt::ops {
namespace {

Tensor with_constant(const Tensor& input, int64_t dim, int64_t before, int64_t after, const Operand& value) {
  const int64_t first = std::max<int64_t>(0, -before);
  const int64_t count = input.size(dim) - first - std::max<int64_t>(0, -after);
  if (count < 0)
    fail(Fault::shape, "cannot cut ", input.size(dim) - count, " from a dim of size ", input.size(dim), ".");
  const auto border = [&](int64_t size) {
    Shape shape = input.shape();
    shape[dim] = std::max<int64_t>(0, size);
    return broadcast_to(settle(value, input.dtype()), shape);
  };
  return cat({border(before), slice(input, dim, first, count), border(after)}, dim);
}

Tensor with_copies(const Tensor& input, int64_t dim, int64_t before, int64_t after, const std::string& mode) {
  // As in PyTorch, what is cut does not wrap round.
  if (mode == "circular" && std::min(before, after) < 0) {
    const Tensor kept = with_constant(input, dim, std::min<int64_t>(before, 0), std::min<int64_t>(after, 0), 0);
    return with_copies(kept, dim, std::max<int64_t>(before, 0), std::max<int64_t>(after, 0), mode);
  }
  const int64_t size = input.size(dim);
  const int64_t most = mode == "reflect" ? size - 1 : size;
  if (size == 0 || size + before + after < 0 || (mode != "replicate" && std::max(before, after) > most))
    fail(Fault::shape, "a dim of size ", size, " cannot take \"", mode, "\" padding of ", before, " and ", after, ".");
  const auto source = [&, kind = mode == "reflect"    ? 0
                                 : mode == "circular" ? 1
                                                      : 2](int64_t place) {
    const int64_t i = place - before;
    if (kind == 0) return most - std::abs(most - std::abs(i));
    return kind == 1 ? (i + size) % size : std::clamp<int64_t>(i, 0, size - 1);
  };
  return pick(input,
              slabs(input.shape(), cpu::map_as<int64_t>(DType::int64, source, counting(size + before + after)), dim));
}

Tensor pad(const Tensor& input, const Shape& amounts, const Argument& given_mode, const MaybeOperand& value) {
  const auto mode = given_mode.as<std::string>();
  if (mode != "constant" && mode != "reflect" && mode != "replicate" && mode != "circular")
    given_mode.reject(R"("constant", "reflect", "replicate" or "circular")");
  if (amounts.size() % 2 != 0 || length(amounts) > 2 * input.rank())
    fail(Fault::argument, "`pad` needs two amounts for each of the last dims of the shape ", input.shape(), ", not ",
         amounts, ".");
  if (value && (value->rank() != 0 || (mode != "constant" && any_true(*value))))
    fail(Fault::argument, "`value` must be a single number, and is for the mode \"constant\".");
  per_dim(amounts, length(amounts), -INT32_MAX, "pad");
  Shape shape = input.shape();
  for (int64_t i = 0; i < length(amounts); ++i) shape[input.rank() - 1 - i / 2] += std::max<int64_t>(amounts[i], 0);
  require_room(element_count(shape), element_size(input.dtype()));
  Tensor result = input;
  for (int64_t i = 0; i < length(amounts); i += 2) {
    const int64_t dim = input.rank() - 1 - i / 2;
    result = mode == "constant" ? with_constant(result, dim, amounts[i], amounts[i + 1], value.value_or(0))
                                : with_copies(result, dim, amounts[i], amounts[i + 1], mode);
  }
  return named("ConstantPadNdBackward0", amounts.empty() ? clone(input) : result);
}

Traits pad_traits(const Arguments& arguments) {
  const auto mode = Argument(arguments, 2).as<std::string>();
  return only_if(mode == "reflect" || mode == "replicate", kAutocastWide);
}

const Family kPadding{
    {"nn.functional.pad(input, pad, mode = 'constant', value = none)", pad, kComplex, pad_traits},
};

}  // namespace
}  // namespace qt::ops
