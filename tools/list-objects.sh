#!/bin/sh
# Rewrites the OBJECTS of src/Makevars, where R's checks forbid a wildcard. The file is only touched if it changes.
set -eu
cd "$(dirname "$0")/../src"
wanted=$(
  sed '/^OBJECTS/,$d' Makevars
  echo 'OBJECTS = \'
  find ./*/ -name "*.cpp" | LC_ALL=C sort | sed 's|^\./||; s/\.cpp$/.o/' | tr '\n' ' ' | fold -s -w 100 | sed 's/^/  /; s/$/\\/'
  printf '\n  init.o\n'
)
[ "$wanted" = "$(cat Makevars)" ] || printf '%s\n' "$wanted" > Makevars
