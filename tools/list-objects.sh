#!/bin/sh
# Rewrites the lists in src/Makevars, where R's checks forbid a wildcard, and the files of src/units/. Each of those
# includes all the sources of one folder. A file is only touched if it changes.
set -eu
cd "$(dirname "$0")/../src"
export LC_ALL=C

update() { [ -f "$1" ] && [ "$2" = "$(cat "$1")" ] || printf '%s\n' "$2" >"$1"; }
listed() { printf '%s = \\\n' "$1"; tr '\n' ' ' | fold -s -w 100 | sed 's/^/  /; $!s/$/\\/; $s/ $//'; echo; }

sources=$(find . -name '*.cpp' ! -path './units/*' | sed 's|^\./||' | sort)
# Each file of cpu/simd/ is compiled for a CPU level of its own.
apart=$(echo "$sources" | grep -e '^cpu/simd/' -e '^[^/]*$')
folders=$(echo "$sources" | grep -vxF "$apart" | sed 's|/[^/]*$||' | sort -u)
units=$(echo "$folders" | sed 's|/|_|g; s|.*|units/&.cpp|')

mkdir -p units
find units -name '*.cpp' | grep -vxF "$units" | xargs rm -f
for folder in $folders; do
  update "units/$(echo "$folder" | tr / _).cpp" "$(echo "$sources" | grep "^$folder/[^/]*$" | sed 's/.*/#include "&"/')"
done
update Makevars "$(
  sed '/^SOURCES/,$d' Makevars
  echo "$sources" | listed SOURCES
  echo "$apart" | listed APART
  echo "$units" | listed UNITS
  printf '\nall: $(SHLIB)\n$(UNITS:.cpp=.o): $(SOURCES)'
)"
