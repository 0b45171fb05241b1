#include "ops/elementwise/partial.h"

#include "cpu/map/map.h"
#include "runtime/threads.h"

namespace qt::ops {

Tensor with_partials(std::string_view name, const PartialKernel& kernel, const Operand& first, const Operand& second,
                     const Operand& third, special::Orders orders) {
  if (orders.total() > special::kMostDerivatives) {
    fail(Fault::unsupported, name, " has only first and second derivatives.");
  }
  const DType dtype = floating_dtype(result_type({first, second, third}));
  const auto element = [&](Quad a, Quad b, Quad c) {
    // A second derivative in quad may take milliseconds.
    check_interrupt();
    return kernel({{a, b, c}, orders, dtype == DType::float128});
  };
  const auto rule = [&](size_t argument) {
    return [name, kernel, raised = orders.raised(argument)](In grad, In a, In b, In c) {
      return weighted_term(grad, cast(with_partials(name, kernel, a, b, c, raised), grad.dtype()));
    };
  };
  return Record(name, cpu::map_as<Quad>(dtype, element, first, second, third))
      .wrt(first, rule(0), first, second, third)
      .wrt(second, rule(1), first, second, third)
      .wrt(third, rule(2), first, second, third);
}

}  // namespace qt::ops
