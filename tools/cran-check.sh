#!/bin/sh
# Usage: tools/cran-check.sh FOLDER MODE...
# Builds the tarball in the folder and checks it as CRAN does: with the suggested packages (`full`), or without (`bare`).
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
rm -rf "$1" && mkdir -p "$1/source" && cd "$1"
shift
(cd "$root" && git ls-files -co --exclude-standard | xargs cp --parents -t "$OLDPWD/source")

# The package is compiled once for the vignettes and once for each check, which ccache makes cheap.
if [ -z "${R_MAKEVARS_USER:-}" ]; then
  echo 'CXX17 := $(shell command -v ccache) $(CXX17)' > Makevars
  export R_MAKEVARS_USER="$PWD/Makevars"
fi
# The remote checks ask other hosts for the time, and about the name and the URLs.
export CCACHE_NOHASHDIR=1 _R_CHECK_CRAN_INCOMING_REMOTE_=false _R_CHECK_SYSTEM_CLOCK_=false R_RD4PDF=times,hyper
unset NOT_CRAN CI
# The jobserver of a calling make does not reach through R.
export MAKEFLAGS=-j2

R CMD build source > build.log 2>&1 || { cat build.log; exit 1; }
for mode; do
  mkdir "$mode"
  _R_CHECK_DEPENDS_ONLY_=$([ "$mode" = bare ] && echo true || echo false) \
    R CMD check --as-cran ${CHECK_FLAGS:-} -o "$mode" quadtorch_*.tar.gz > "$mode.log" 2>&1 || true
  Rscript "$root/tools/cran-verdict.R" "$mode/quadtorch.Rcheck/00check.log"
done
