#!/bin/sh
# Installs from the tarball and from a git URL, each into an empty library outside the checkout, and runs the main job
# there. Then runs the README's two commands in a fresh clone. Root runs all of it as the user `nobody`.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone -q "$(dirname "$0")/../.." "$work/clone"
mkdir "$work/from-tarball" "$work/from-git" "$work/tools"
cat > "$work/steps.sh" <<'STEPS'
set -eu
cd "$HOME"
demo() { R_LIBS="$HOME/$1" Rscript "$1/quadtorch/scripts/invert.R"; }

# The three builds share ccache, if it is there.
export R_MAKEVARS_USER="$HOME/clone/tools/dev.mk" CCACHE_NOHASHDIR=1
make -C clone demo
make -C clone test

R CMD build --no-build-vignettes clone
(cd clone && R_LIBS="$HOME/from-tarball" Rscript tools/install-missing.R Rcpp RcppEigen BH data.table generics jsonlite rlang zip)
R_LIBS="$HOME/from-tarball" R CMD INSTALL -l from-tarball quadtorch_*.tar.gz > install.log 2>&1 || { cat install.log; exit 1; }
demo from-tarball

(cd clone && R_LIBS="$HOME/tools" Rscript tools/install-missing.R remotes)
R_LIBS="$HOME/from-git:$HOME/tools" Rscript -e 'remotes::install_git(paste0("file://", path.expand("~/clone")), upgrade = "never", quiet = TRUE)'
demo from-git
STEPS

if [ "$(id -u)" = 0 ]; then
  chown -R nobody "$work"
  set -- runuser -u nobody --
fi
"$@" env -u R_LIBS -u MAKEFLAGS -u MAKELEVEL HOME="$work" sh "$work/steps.sh"
