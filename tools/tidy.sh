#!/bin/sh
# Usage: tools/tidy.sh JOBS [FILE...]
# Runs clang-tidy on src/, or on those files of it, and checks that each layer includes only itself and those before
# it, and that only backend/ includes cuda/.
set -eu
cd "$(dirname "$0")/../src"
jobs=$1
shift

later="number special runtime tensor cuda cpu linalg backend autograd io api ops bridge"
for layer in $later; do
  later=${later#*"$layer"}
  for other in $later; do
    if grep -rn --include='*.h' --include='*.cpp' "#include \"$other/" "$layer"; then
      echo "$layer/ must not include $other/." >&2
      exit 1
    fi
  done
done
if grep -rn --include='*.h' --include='*.cpp' --exclude-dir=cuda --exclude-dir=backend --exclude-dir=units '#include "cuda/' .; then
  echo "Only backend/ chooses between the CPU and a GPU." >&2
  exit 1
fi

headers=$(Rscript -e 'paths <- c(R.home("include"), sapply(c("Rcpp", "RcppEigen", "BH"), \(p) system.file("include", package = p)))
  cat(paste("-isystem", paths[nzchar(paths)]))')
tidy() {
  xargs -P "$jobs" -I FILE sh -c \
    'report=$(clang-tidy --quiet "$@" 2>&1) || { echo "$report"; exit 1; }' - FILE -- -std=c++17 -Wall -Wextra -I. $headers
}
if [ $# -gt 0 ]; then
  printf '%s\n' "$@" | tidy
  exit
fi

# Most of the time goes to headers, so each folder is checked as one text. It is pasted together, since some checks
# pass over included files.
joined=../build/joined
rm -rf "$joined" && mkdir -p "$joined"
for unit in units/*.cpp; do
  cat $(cut -d '"' -f 2 "$unit") >"$joined/${unit#units/}"
done
ls "$joined"/*.cpp cpu/simd/*.cpp ./*.cpp | tidy
