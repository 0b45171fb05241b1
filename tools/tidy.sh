#!/bin/sh
# Usage: tools/tidy.sh JOBS [FILE...]
# Runs clang-tidy on src/, and checks that each layer includes only itself and those before it, and that only
# backend/ includes cuda/.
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
[ $# -gt 0 ] || set -- $(find . -name '*.cpp' ! -path './units/*')
printf '%s\n' "$@" | xargs -P "$jobs" -I FILE sh -c \
  'report=$(clang-tidy --quiet "$@" 2>&1) || { echo "$report"; exit 1; }' - FILE -- -std=c++17 -Wall -Wextra -I. $headers
