// The flags of in_quad(), and the table of routines.
#include <optional>

#include "bridge/entry.h"
#include "bridge/quadruple/routines.h"
#include "bridge/quadruple/watch.h"
#include "runtime/error.h"

namespace qt::bridge {
namespace {

// An error becomes a classed condition, once the routine's C++ frames are gone.
template <auto Routine, class... Objects>
SEXP guarded(Objects... objects) {
  BEGIN_RCPP
  std::optional<Error> failure;
  try {
    return Routine(objects...);
  } catch (...) {
    failure = caught_error();
    if (!failure) throw;
  }
  return call_r("abort",
                {Protected(utf8_string(fault_name(failure->fault()))), Protected(utf8_string(failure->what()))});
  END_RCPP
}

// Going through void (*)() marks the change of signature as intended.
template <class... Objects>
R_CallMethodDef row(const char* name, SEXP (*function)(Objects...)) {
  return {name, reinterpret_cast<DL_FUNC>(reinterpret_cast<void (*)()>(function)), sizeof...(Objects)};
}

template <auto Routine, class... Objects>
R_CallMethodDef guarded_row(const char* name, SEXP (* /*type*/)(Objects...)) {
  return row(name, guarded<Routine, Objects...>);
}

template <auto Routine>
R_CallMethodDef routine(const char* name) {
  return guarded_row<Routine>(name, Routine);
}

}  // namespace

SEXP routines::flag(SEXP name, SEXP value) {
  Watch& state = watch();
  const std::pair<std::string_view, bool*> flags[] = {{"dropped", &digits_dropped()},
                                                      {"inside", &state.inside},
                                                      {"has_reader", &state.has_reader},
                                                      {"losses", &state.losses},
                                                      {"perturbs", &state.perturbs}};
  for (const auto& [known, flag] : flags) {
    if (known != name_in(name)) continue;
    const bool before = value == R_NilValue ? *flag : std::exchange(*flag, Rf_asLogical(value) == TRUE);
    if (flag == &state.losses && *flag && !before)
      state = {state.inside, state.has_reader, state.losses, state.perturbs};
    return Rf_ScalarLogical(static_cast<int>(before));
  }
  fail(Fault::argument, "there is no such flag.");
}

SEXP routines::take_trail() {
  SEXP result = Rf_allocVector(REALSXP, 3);
  REAL(result)[0] = std::exchange(watch().sums, 0);
  REAL(result)[1] = std::exchange(watch().trail, 0);
  REAL(result)[2] = watch().near_ties;
  return result;
}

SEXP routines::evaluate(SEXP code, SEXP env) { return Rf_eval(code, env); }

const R_CallMethodDef* quadruple_routines() {
  using namespace routines;
  static const R_CallMethodDef table[] = {
      routine<operate>("operate"),
      routine<combine>("combine"),
      routine<apply_function>("apply_function"),
      routine<summarise>("summarise"),
      routine<accumulate>("accumulate"),
      routine<complex_part>("complex_part"),
      routine<make_complex>("make_complex"),
      routine<polynomial_roots>("polynomial_roots"),
      routine<apply_special>("apply_special"),
      routine<gather>("gather"),
      routine<join>("join"),
      routine<ranks>("ranks"),
      routine<items>("items"),
      routine<element>("element"),
      routine<assign_element>("assign_element"),
      routine<scatter>("scatter"),
      routine<to_quads>("to_quads"),
      routine<to_doubles>("to_doubles"),
      routine<to_class>("to_class"),
      routine<holds_quads>("holds_quads"),
      routine<are_typed>("are_typed"),
      routine<parse>("parse"),
      routine<to_text>("to_text"),
      routine<from_tensor>("from_tensor"),
      routine<flag>("flag"),
      routine<take_trail>("take_trail"),
      row("evaluate", evaluate),
      {nullptr, nullptr, 0},
  };
  return table;
}

}  // namespace qt::bridge
