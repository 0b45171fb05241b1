// Largest and smallest values, elementwise and along dims. NaN always wins.
#include "api/literal.h"
#include "api/op.h"
#include "cpu/map/map.h"
#include "cpu/reduce/reduce.h"
#include "number/math.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

// Equal operands share the gradient.
template <bool Largest>
Tensor extreme_of_two(const Operand& a, const Operand& b) {
  const DType dtype = result_type({a, b});
  const Tensor first = settle(a, dtype);
  const Tensor second = settle(b, dtype);
  const auto choose = [](auto x, auto y) { return (Largest ? x > y : x < y) || math::isnan(x) ? x : y; };
  const auto share = [](In grad, In own, In other) {
    return where(Largest ? lt(own, other) : gt(own, other), 0, where(eq(own, other), grad / 2, grad));
  };
  return Record(Largest ? "MaximumBackward0" : "MinimumBackward0", cpu::map(dtype, choose, first, second))
      .wrt(first, share, first, second)
      .wrt(second, share, second, first);
}

cpu::Extreme find(const Tensor& input, const Dims& dims, bool largest) {
  if (reduced_count(input, dims) == 0) {
    fail(Fault::shape, "a tensor of shape ", input.shape(), " has no elements to choose from along dims ", dims, ".");
  }
  return cpu::extreme(input, dims, largest);
}

template <bool Largest>
Tensor extreme_over(const Tensor& input, const std::optional<Dims>& dim, bool keepdim) {
  const Dims dims = reduced_dims(input, dim);
  const Tensor kept = shared_among_ties(input, find(input, dims, Largest).values, dims);
  return named(Largest ? "AmaxBackward0" : "AminBackward0", drop_dims(kept, dims, keepdim));
}

// max(x), max(x, dim) and max(x, other).
template <bool Largest>
Value extreme(const Operand& operand, const Argument& dim, bool keepdim, const std::optional<Operand>& other) {
  if (other && !dim.value().is_none()) fail(Fault::argument, "takes `dim` or `other`, not both.");
  if (other) return extreme_of_two<Largest>(operand, *other);
  const auto* array = dim.value().get<Array>();
  if (dim.value().get<Tensor>() != nullptr || (array != nullptr && array->values.rank() > 0))
    return extreme_of_two<Largest>(operand, dim.as<Operand>());
  const Tensor input = cast(operand, result_type({operand}));
  if (dim.value().is_none())
    return named(Largest ? "MaxBackward1" : "MinBackward1", extreme_over<Largest>(input, {}, keepdim));
  const Dims dims = reduced_dims(input, Dims{dim.as<int64_t>()});
  const Tensor positions = find(input, dims, Largest).positions;
  const Tensor values = drop_dims(pick(input, along(positions, dims.empty() ? 0 : dims.front())), dims, keepdim);
  return parts({"values", "indices"},
               {named(Largest ? "MaxBackward0" : "MinBackward0", values), clone(drop_dims(positions, dims, keepdim))});
}

template <bool Largest>
Tensor extreme_position(const Tensor& input, std::optional<int64_t> dim, bool keepdim) {
  const Dims dims = reduced_dims(input, dim ? Dims{*dim} : Dims{});
  return drop_dims(find(input, dims, Largest).positions, dims, keepdim);
}

}  // namespace

Tensor shared_among_ties(const Tensor& input, const Tensor& chosen, const Dims& dims) {
  const auto share = [dims](In grad, In x, In best) {
    const Tensor ties = eq(x, best) | (isnan(x) & isnan(best));
    return where(ties, grad / sum(ties, dims, true), 0);
  };
  return Record("AmaxBackward0", chosen).wrt(input, share, input, chosen);
}

Tensor maximum(const Operand& a, const Operand& b) { return extreme_of_two<true>(a, b); }
Tensor minimum(const Operand& a, const Operand& b) { return extreme_of_two<false>(a, b); }
Tensor amax(const Tensor& input, const std::optional<Dims>& dims, bool keepdim) {
  return extreme_over<true>(input, dims, keepdim);
}

const Family kExtremes{
    {"maximum(input, other)", maximum, kPerElement},
    {"minimum(input, other)", minimum, kPerElement},
    {"max(input, dim = none, keepdim = false, other = none)", extreme<true>},
    {"min(input, dim = none, keepdim = false, other = none)", extreme<false>},
    {"amax(input, dim = none, keepdim = false)", amax, kOverDims},
    {"amin(input, dim = none, keepdim = false)", extreme_over<false>},
    {"argmax(input, dim = none, keepdim = false)", extreme_position<true>},
    {"argmin(input, dim = none, keepdim = false)", extreme_position<false>},
};

}  // namespace qt::ops
