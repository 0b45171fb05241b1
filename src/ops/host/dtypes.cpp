// Facts about dtypes.
#include "api/literal.h"
#include "api/op.h"
#include "number/math.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

// A limit that the host's numbers cannot hold comes as a tensor.
Value limit(const Scalar& value, DType dtype) {
  return dtype == DType::float128 || dtype == DType::int64 ? Value(Tensor::scalar(value, dtype)) : Value(value);
}

Value finfo(std::optional<DType> type) {
  const DType dtype = real_dtype(type.value_or(default_dtype()));
  const FloatFormat format = float_format(dtype);
  const Value tiny = limit(format.smallest_normal(), dtype);
  const Quad resolution = math::pow(10, math::ceil(math::log10(format.epsilon())));
  return List{{8 * element_size(dtype), limit(format.epsilon(), dtype), limit(format.largest(), dtype),
               limit(-format.largest(), dtype), tiny, tiny, limit(resolution, dtype)},
              {"bits", "eps", "max", "min", "tiny", "smallest_normal", "resolution"}};
}

Value iinfo(DType dtype) {
  if (dtype == DType::boolean) fail(Fault::dtype, "bool is not an integer dtype.");
  const IntegerRange range = integer_range(dtype);
  return List{{8 * element_size(dtype), limit(range.highest, dtype), limit(range.lowest, dtype)},
              {"bits", "max", "min"}};
}

// Makes tensors of the literals among the operands, in the dtype that they all promote to.
Tensors settle_operands(Tensors operands) {
  const DType dtype = result_type(operands);
  for (Tensor& operand : operands) operand = settle_literal(operand, dtype);
  return operands;
}

const Family kDTypes{
    {"get_default_dtype()", default_dtype, kFunction},
    {"set_default_dtype(d)", set_default_dtype, kFunction},
    {"finfo(type = none)", finfo, kFunction | kComplex},
    {"iinfo(type)", iinfo, kFunction},
    {"promote_types(type1, type2)", promote_types, kFunction | kComplex},
    {"result_type(tensor, other)",
     +[](const Operand& a, const Operand& b) {
       return result_type({a, b});
     },
     kFunction | kReadsNoValues | kComplex},
    {"operands(tensors)", settle_operands, kInternal | kComplex},
};

}  // namespace
}  // namespace qt::ops
