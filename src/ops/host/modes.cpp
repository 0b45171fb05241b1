// Reading and setting the modes of tensor/context.h. Each setter returns the setting before.
#include "api/autocast.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

Value as_value(MaybeDType setting) { return setting ? Value(*setting) : Value(); }

MaybeDType& autocast_setting(const std::string& device_type) {
  return device_type == "cpu" ? context().cpu_autocast : context().cuda_autocast;
}

Value set_autocast(const std::string& device_type, MaybeDType dtype) {
  return as_value(std::exchange(autocast_setting(device_type), dtype));
}

Value policy_operand_dtype(const std::string& name, const Tensors& operands) {
  const Declaration* op = find_declaration(name);
  return op == nullptr ? Value() : as_value(policy_dtype_for(*op, operands));
}

const Family kModes{
    {"is_grad_enabled()", +[] { return bool{context().records_gradients}; }, kFunction},
    {"set_grad_enabled(mode)", +[](bool mode) { return std::exchange(context().records_gradients, mode); }, kInternal},
    {"autocast_dtype(device_type)",
     +[](const std::string& device_type) { return as_value(autocast_setting(device_type)); }, kInternal},
    {"set_autocast(device_type, dtype)", set_autocast, kInternal},
    {"set_policy_dtype(dtype)", +[](MaybeDType dtype) { return as_value(std::exchange(context().policy, dtype)); },
     kInternal},
    {"policy_operand_dtype(name, operands)", policy_operand_dtype, kInternal | kComplex},
};

}  // namespace
}  // namespace qt::ops
