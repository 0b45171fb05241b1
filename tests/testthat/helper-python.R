# Whether reticulate can pass arrays to this Python's NumPy. A process can start only one Python, so another one tries.
python_works <- function(python) {
  probe <- function() identical(reticulate::import("numpy")$negative(diag(2)), -diag(2))
  settings <- c(callr::rcmd_safe_env(), RETICULATE_PYTHON = python)
  system2(python, c("-c", shQuote("import numpy")), stdout = FALSE, stderr = FALSE) == 0 &&
    tryCatch(callr::r(probe, env = settings, timeout = 60), error = function(condition) FALSE)
}

# The first that works, of the one that the user chose and those on the path, or NULL.
find_python <- function() {
  has_package <- function(name) nzchar(system.file(package = name))
  if (Sys.getenv("NOT_CRAN") != "true" || !has_package("reticulate") || !has_package("callr")) {
    return(NULL)
  }
  folders <- strsplit(Sys.getenv("PATH"), .Platform$path.sep, fixed = TRUE)[[1]]
  on_path <- file.path(rep(folders, each = 3), c("python3", "python", "python.exe"))
  pythons <- unique(c(path.expand(Sys.getenv("RETICULATE_PYTHON")), on_path))
  Find(python_works, pythons[utils::file_test("-x", pythons) & !dir.exists(pythons)])
}

skip_without_numpy <- function() {
  testthat::skip_on_cran()
  testthat::skip_if_not_installed("reticulate")
  testthat::skip_if_not(file.exists(Sys.getenv("RETICULATE_PYTHON")), "no Python with NumPy that reticulate can use")
}
