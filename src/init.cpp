#include <R_ext/Visibility.h>

#include "bridge/entry.h"
#include "bridge/handle.h"
#include "bridge/load_notice.h"
#include "bridge/quadruple/routines.h"
#include "bridge/quadruple/vector.h"
#include "bridge/subscripts.h"

extern "C" attribute_visible void R_init_quadtorch(DllInfo* dll) {
  // Going through void (*)() marks the change of signature as intended.
  const auto entry = [](auto routine) { return reinterpret_cast<DL_FUNC>(reinterpret_cast<void (*)()>(routine)); };
  static const R_ExternalMethodDef routines[] = {{"call", entry(qt::bridge::call_op), -1},
                                                 {"plain_subscripts", entry(qt::bridge::plain_subscripts), 2},
                                                 {"load_notice", entry(qt::bridge::load_notice), 0},
                                                 {nullptr, nullptr, 0}};
  R_registerRoutines(dll, nullptr, qt::bridge::quadruple_routines(), nullptr, routines);
  R_useDynamicSymbols(dll, FALSE);
  qt::bridge::register_handle_classes(dll);
  qt::bridge::register_quad_vector(dll);
  qt::bridge::register_load_notice(dll);
  qt::bridge::connect_core();
}
