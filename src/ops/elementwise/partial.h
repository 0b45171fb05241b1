// Ops whose kernel gives its own derivatives: see special/partial.h. A gradient is the same op at a higher order.
#pragma once

#include <functional>

#include "ops/ops.h"
#include "special/partial.h"

namespace qt::ops {

using PartialKernel = std::function<Quad(const special::Partial&)>;

// The operands broadcast and promote. One that the kernel ignores is the number 1.
Tensor with_partials(std::string_view name, const PartialKernel& kernel, const Operand& first,
                     const Operand& second = 1, const Operand& third = 1, special::Orders orders = {});

}  // namespace qt::ops
