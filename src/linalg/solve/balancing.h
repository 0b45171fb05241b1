#pragma once

#include "linalg/solve/scaling.h"

namespace qt::linalg {

// Powers of two for which the entries a_ij 2^(powers[j] - powers[i]) are about as large in each row as in its column
// (Osborne, 1960). That is a similarity, so a function of the matrix can be taken there. Entries under 1 do not count.
std::vector<int> balancing_powers(Exponents exponents);

}  // namespace qt::linalg
