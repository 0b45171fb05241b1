#include "tensor/context.h"

namespace qt {

Context& context() {
  static thread_local Context own;
  return own;
}

}  // namespace qt
