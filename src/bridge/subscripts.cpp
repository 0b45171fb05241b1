// R code that runs here may leave by a long jump, so nothing in this file has a destructor.
#include "bridge/subscripts.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace qt::bridge {
namespace {

bool has_style_options() {
  static const SEXP names[] = {Rf_install("torch.extract.style"), Rf_install("torch.extract.one_based"),
                               Rf_install("torch.one_based_extract")};
  return std::any_of(std::begin(names), std::end(names), [](SEXP name) { return Rf_GetOption1(name) != R_NilValue; });
}

bool follows_rules_of_r(SEXP caller) {
  SEXP home = Rf_topenv(R_NilValue, caller);
  if (home == R_GlobalEnv) return false;
  SEXP answer = Rf_eval(PROTECT(Rf_lang2(Rf_install("is_part_of_r"), home)), package_namespace());
  UNPROTECT(1);
  return Rf_asLogical(answer) == TRUE;
}

// A range is read from its text, and must not be evaluated. A name such as `..1` may stand for one.
bool may_be_range(SEXP typed) {
  static SEXP colon = Rf_install(":");
  if (TYPEOF(typed) != SYMSXP) return TYPEOF(typed) == LANGSXP && CAR(typed) == colon;
  const char* name = CHAR(PRINTNAME(typed));
  return std::strchr(name, ':') != nullptr || std::strncmp(name, "..", 2) == 0;
}

bool is_position(SEXP value) {
  return (TYPEOF(value) == INTSXP || TYPEOF(value) == REALSXP) && Rf_isObject(value) == FALSE &&
         Rf_xlength(value) == 1 && !Rf_isArray(value) && Rf_asReal(value) >= 1;
}

// Null for one that is empty, or that names an argument which the caller was not given.
SEXP subscript_value(SEXP typed, int index, SEXP frame) {
  if (TYPEOF(typed) != SYMSXP && TYPEOF(typed) != LANGSXP) return typed;
  if (typed == R_MissingArg) return nullptr;
  char name[16];
  std::snprintf(name, sizeof name, "..%d", index + 1);
  SEXP symbol = Rf_install(name);
  static SEXP missing = Rf_install("missing");
  const bool is_absent = Rf_asLogical(Rf_eval(PROTECT(Rf_lang2(missing, symbol)), frame)) == TRUE;
  UNPROTECT(1);
  return is_absent ? nullptr : Rf_eval(symbol, frame);
}

}  // namespace

SEXP plain_subscripts(SEXP /*call*/, SEXP /*primitive*/, SEXP arguments, SEXP frame) {
  SEXP typed = CDR(CADR(arguments));
  for (SEXP cell = typed; cell != R_NilValue; cell = CDR(cell)) {
    if (TAG(cell) != R_NilValue || may_be_range(CAR(cell))) return R_NilValue;
  }
  if (has_style_options() || follows_rules_of_r(CADDR(arguments))) return R_NilValue;
  static SEXP kinds = constant_strings({"all", "numbers"});
  const int count = Rf_length(typed);
  SEXP index = PROTECT(Rf_allocVector(VECSXP, count));
  SEXP names = PROTECT(Rf_allocVector(STRSXP, count));
  bool is_plain = true;
  for (int i = 0; i < count && is_plain; ++i, typed = CDR(typed)) {
    SEXP value = subscript_value(CAR(typed), i, frame);
    if (value != nullptr) SET_VECTOR_ELT(index, i, value);
    SET_STRING_ELT(names, i, STRING_ELT(kinds, value != nullptr ? 1 : 0));
    is_plain = value == nullptr || is_position(value);
  }
  Rf_setAttrib(index, R_NamesSymbol, names);
  UNPROTECT(2);
  return is_plain ? index : R_NilValue;
}

}  // namespace qt::bridge
