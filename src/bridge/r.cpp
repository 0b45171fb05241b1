#include "bridge/r.h"

#include <climits>

#include "runtime/error.h"

namespace qt::bridge {

SEXP package_namespace() {
  static SEXP environment = [] {
    const Protected name(Rf_mkString("quadtorch"));
    return R_FindNamespace(name);
  }();
  return environment;
}

SEXP call_r(const char* function, std::initializer_list<SEXP> arguments) {
  const Protected call(Rf_lcons(Rf_install(function), R_NilValue));
  SEXP last = call;
  for (SEXP argument : arguments) {
    SETCDR(last, Rf_cons(Rf_lang2(R_QuoteSymbol, argument), R_NilValue));
    last = CDR(last);
  }
  return Rcpp::Rcpp_fast_eval(call, package_namespace());
}

SEXP allocate(SEXPTYPE type, R_xlen_t length) {
  constexpr R_xlen_t small = 1 << 16;
  if (length < small) return Rf_allocVector(type, length);
  const Protected mode(Rf_mkString(Rf_type2char(type)));
  const Protected count(Rf_ScalarReal(static_cast<double>(length)));
  SEXP vector = call_r("try_to_allocate", {mode, count});
  if (vector == R_NilValue) fail(Fault::memory, "R cannot allocate a vector of ", counted(length, "element"), ".");
  return vector;
}

SEXP utf8_char(std::string_view string) {
  if (string.size() > INT_MAX) fail(Fault::memory, "the text is too long for an R string.");
  return Rf_mkCharLenCE(string.data(), static_cast<int>(string.size()), CE_UTF8);
}

SEXP utf8_string(std::string_view string) { return Rf_ScalarString(Protected(utf8_char(string))); }

SEXP constant_strings(std::initializer_list<const char*> strings) {
  SEXP vector = Rf_allocVector(STRSXP, static_cast<R_xlen_t>(strings.size()));
  R_PreserveObject(vector);
  R_xlen_t i = 0;
  for (const char* string : strings) SET_STRING_ELT(vector, i++, Rf_mkChar(string));
  MARK_NOT_MUTABLE(vector);
  return vector;
}

}  // namespace qt::bridge
