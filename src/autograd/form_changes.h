// How often any tensor has changed its shape or dtype in place. What was derived from those holds while this stands.
#pragma once

#include <cstdint>

namespace qt::autograd {

inline int64_t form_changes = 0;

}  // namespace qt::autograd
