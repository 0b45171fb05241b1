# Usage: Rscript tools/cran-verdict.R 00check.log
# Fails on any finding of R CMD check but the notes on size, on a new submission and on the toolchain's own flags.
log <- commandArgs(trailingOnly = TRUE)
found <- tools::check_packages_in_dir_details(logs = log)
found <- found[!found$Status %in% c("OK", "INFO", "Note_to_CRAN_maintainers"), ]
is_expected <- function(check, output) {
  rest <- switch(
    check,
    "installed package size" = ,
    "compilation flags used" = "",
    "CRAN incoming feasibility" = gsub("Maintainer:[^\n]*|New submission", "", output),
    # Debian's BH is an empty package, which leaves the headers to the system's Boost.
    "DESCRIPTION meta-information" = sub(".LinkingTo. for .{1,3}BH.{1,3} is unused[^\n]*", "", output),
    check
  )
  !nzchar(trimws(rest))
}
expected <- as.logical(Map(is_expected, found$Check, found$Output))
cat(sprintf("%s: %s\n%s\n", found$Status, found$Check, found$Output), sep = "")
status <- grep("^Status: ", readLines(log), value = TRUE)
cat(R.version.string, basename(dirname(dirname(log))), status, "\n")
quit(status = as.integer(length(status) == 0 || !all(expected & found$Status == "NOTE")))
