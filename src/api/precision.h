// The warning for values that lost their digits before they met a quad.
#pragma once

#include <string_view>

#include "api/arguments.h"

namespace qt::ops {

// Warns if the op took a float128 tensor beside visibly rounded ones of at most 32 bits, and is not itself a cast.
void warn_of_rounded_operands(std::string_view op, const Arguments& arguments, const Value& result);

}  // namespace qt::ops
