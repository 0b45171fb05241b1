# Usage: Rscript tools/cran-verdict.R 00check.log
# Fails on any finding of R CMD check but the notes on size, on a new submission and on the toolchain's own flags.
log <- commandArgs(trailingOnly = TRUE)
found <- tools::check_packages_in_dir_details(logs = log)
found <- found[!found$Status %in% c("OK", "INFO", "Note_to_CRAN_maintainers"), ]
beyond_introduction <- nzchar(trimws(gsub("Maintainer:[^\n]*|New submission", "", found$Output)))
expected <- found$Check %in%
  c("installed package size", "compilation flags used") |
  (found$Check == "CRAN incoming feasibility" & !beyond_introduction)
cat(sprintf("%s: %s\n%s\n", found$Status, found$Check, found$Output), sep = "")
status <- grep("^Status: ", readLines(log), value = TRUE)
cat(R.version.string, basename(dirname(dirname(log))), status, "\n")
quit(status = as.integer(length(status) == 0 || !all(expected & found$Status == "NOTE")))
