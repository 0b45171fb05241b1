# Usage: Rscript tools/install-missing.R PACKAGE... [--optional PACKAGE...], or --all for those of DESCRIPTION
# Installs, into the first library, those that are absent or older than DESCRIPTION asks. It prints a line for each,
# and a log only on failure.
arguments <- commandArgs(trailingOnly = TRUE)
optional <- arguments[cumsum(arguments == "--optional") > 0][-1]
declared <- toString(read.dcf("DESCRIPTION", c("Imports", "LinkingTo", "Suggests")))
everything <- sub("(?s)[ (].*", "", trimws(strsplit(declared, ",")[[1]]), perl = TRUE)
wanted <- if ("--all" %in% arguments) unique(everything) else setdiff(arguments, "--optional")

destination <- .libPaths()[1]

# An install that was interrupted leaves this behind, and perhaps half of the package.
lock_of <- function(package) file.path(destination, paste0("00LOCK-", package))

is_missing <- function(package) {
  minimum <- regmatches(declared, regexec(paste0("\\b", package, " \\(>= ([0-9.]+)\\)"), declared))[[1]][2]
  !nzchar(system.file(package = package)) ||
    dir.exists(lock_of(package)) ||
    (!is.na(minimum) && packageVersion(package) < minimum)
}

# Installs the package after those that it needs, and tells whether that worked.
install <- function(package, available) {
  needs <- tools::package_dependencies(package, available)[[1]]
  for (needed in needs) {
    if (is_missing(needed) && !install(needed, available)) {
      return(FALSE)
    }
  }
  cat("Installing ", package, "\n", sep = "")
  # install.packages() may also update those that it needs.
  unlink(lock_of(c(package, needs)), recursive = TRUE)
  logs <- tempfile()
  complaints <- character()
  withCallingHandlers(
    install.packages(package, destination, quiet = TRUE, keep_outputs = logs),
    warning = function(condition) {
      complaints <<- c(complaints, conditionMessage(condition))
      invokeRestart("muffleWarning")
    }
  )
  if (is_missing(package)) {
    writeLines(c(unlist(lapply(list.files(logs, full.names = TRUE), readLines, warn = FALSE)), complaints), stderr())
  }
  !is_missing(package)
}

if (any(vapply(wanted, is_missing, NA))) {
  if ("@CRAN@" %in% getOption("repos")) {
    chooseCRANmirror(ind = 1)
  }
  available <- available.packages()
}
for (package in wanted) {
  if (is_missing(package) && !install(package, available)) {
    if (!package %in% optional) {
      stop("Could not install ", package, ".", call. = FALSE)
    }
    message("Could not install ", package, ". The tests that need it will be skipped.")
  }
}
