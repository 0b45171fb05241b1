// Running an op as a host asks for it.
#pragma once

#include "api/declaration.h"

namespace qt::ops {

// Binds the arguments, which stay bound. Then it chooses the device, applies autocast, and runs the op.
Value call(const Declaration& op, Arguments& arguments);

}  // namespace qt::ops
