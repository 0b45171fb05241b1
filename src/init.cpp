#include <R_ext/Visibility.h>

#include "bridge/entry.h"
#include "bridge/handle.h"
#include "bridge/quadruple/routines.h"
#include "bridge/quadruple/vector.h"

extern "C" attribute_visible void R_init_quadtorch(DllInfo* dll) {
  // Going through void (*)() marks the change of signature as intended.
  static const R_ExternalMethodDef routines[] = {
      {"call", reinterpret_cast<DL_FUNC>(reinterpret_cast<void (*)()>(qt::bridge::call_op)), -1},
      {nullptr, nullptr, 0}};
  R_registerRoutines(dll, nullptr, qt::bridge::quadruple_routines(), nullptr, routines);
  R_useDynamicSymbols(dll, FALSE);
  qt::bridge::register_handle_classes(dll);
  qt::bridge::register_quad_vector(dll);
  qt::bridge::connect_core();
}
