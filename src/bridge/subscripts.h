// The direct path of `[` and `[<-` on a tensor, for loops over single elements, rows and columns.
#pragma once

#include "bridge/r.h"

namespace qt::bridge {

// .External2(C_plain_subscripts, substitute(list(...)), parent.frame()), in a method. If each subscript
// is empty or one positive number, and neither an option nor the caller changes what those mean, this gives the list
// that read_subscripts() would. Else it gives NULL, and may have forced some of the subscripts.
SEXP plain_subscripts(SEXP call, SEXP primitive, SEXP arguments, SEXP frame);

}  // namespace qt::bridge
