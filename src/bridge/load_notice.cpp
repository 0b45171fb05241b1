#include "bridge/load_notice.h"

#include <R_ext/Altrep.h>

namespace qt::bridge {
namespace {

R_altrep_class_t notice_class;

}  // namespace

void register_load_notice(DllInfo* dll) {
  notice_class = R_make_altraw_class("load_notice", "quadtorch", dll);
  R_set_altrep_Length_method(notice_class, [](SEXP) -> R_xlen_t { return 0; });
  R_set_altvec_Dataptr_method(notice_class, [](SEXP notice, Rboolean) -> void* { return RAW(R_altrep_data1(notice)); });
  R_set_altrep_Serialized_state_method(notice_class, R_altrep_data1);
  R_set_altrep_Unserialize_method(notice_class, [](SEXP /*kind*/, SEXP /*state*/) {
    Rf_eval(PROTECT(Rf_lang1(Rf_install("warn_of_lost_blocks"))), package_namespace());
    UNPROTECT(1);
    return Rf_allocVector(RAWSXP, 0);
  });
}

SEXP load_notice(SEXP /*call*/) { return R_new_altrep(notice_class, Protected(Rf_allocVector(RAWSXP, 0)), R_NilValue); }

}  // namespace qt::bridge
