// The warnings for digits that are lost where float128 meets a narrower dtype.
#pragma once

#include "api/declaration.h"

namespace qt::ops {

// Warns if float128 values are written into a narrower target.
void warn_if_narrowed(const Tensor& source, const Tensor& target);

// Warns if the op took a float128 tensor beside visibly rounded ones of at most 32 bits, and is not itself a cast.
void warn_of_rounded_operands(const Declaration& op, const Arguments& arguments, const Value& result);

}  // namespace qt::ops
