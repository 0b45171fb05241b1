# Usage: Rscript tools/install-missing.R PACKAGE... [--optional PACKAGE...], or --all for those of DESCRIPTION
# Installs, into the first library, those that are absent or older than DESCRIPTION asks.
arguments <- commandArgs(trailingOnly = TRUE)
optional <- arguments[cumsum(arguments == "--optional") > 0][-1]
declared <- toString(read.dcf("DESCRIPTION", c("Imports", "LinkingTo", "Suggests")))
everything <- sub("(?s)[ (].*", "", trimws(strsplit(declared, ",")[[1]]), perl = TRUE)
wanted <- if ("--all" %in% arguments) unique(everything) else setdiff(arguments, "--optional")

is_missing <- function(package) {
  minimum <- regmatches(declared, regexec(paste0("\\b", package, " \\(>= ([0-9.]+)\\)"), declared))[[1]][2]
  !nzchar(system.file(package = package)) || (!is.na(minimum) && packageVersion(package) < minimum)
}

absent <- Filter(is_missing, wanted)
if (length(absent) > 0) {
  if ("@CRAN@" %in% getOption("repos")) {
    chooseCRANmirror(ind = 1)
  }
  install.packages(absent, lib = .libPaths()[1])
  absent <- Filter(is_missing, absent)
}
if (!all(absent %in% optional)) {
  stop("Could not install ", toString(setdiff(absent, optional)), ".", call. = FALSE)
}
if (length(absent) > 0) {
  message("Could not install ", toString(absent), ". The tests that need it will be skipped.")
}
