# A peer is a program. With no argument it prints its version. Given a task, it prints its best seconds, and may add a
# number from its result.
peer_folder <- Sys.getenv("PEER")
python <- if (nzchar(peer_folder)) file.path(peer_folder, "bin", "python") else Sys.which("python3")

# A peer gets the compiler's best flags, which a package cannot use.
compiled <- function(name, ...) {
  sources <- file.path("tools/bench", c(paste0(name, ".cpp"), "timing.h"))
  program <- file.path("build/bench", name)
  dir.create(dirname(program), showWarnings = FALSE, recursive = TRUE)
  flags <- c("-std=gnu++17 -O3 -march=native -DNDEBUG -w", sources[1], shQuote(c(...)), "-lquadmath -o", program)
  is_current <- isTRUE(all(file.mtime(program) > file.mtime(sources)))
  if (is_current || system2("g++", flags, stderr = paste0(program, ".log")) == 0) program
}

peer_command <- function(name) {
  headers <- function(package) sprintf("-I%s/include", find.package(package, quiet = TRUE))
  switch(
    name,
    "Eigen + Boost" = compiled("eigen_boost", "-fopenmp", headers("RcppEigen"), headers("BH")),
    FFTW = compiled("fftw", "-lfftw3q"),
    libquadmath = compiled("quad_loop"),
    SLEEF = compiled(
      "sleef",
      paste0(c("-idirafter", "-Wl,-rpath,", ""), file.path(peer_folder, c("include", "lib", "lib/libsleefquad.so")))
    ),
    c(if (name == "OpenBLAS") Sys.getenv("OPENBLAS_PYTHON") else python, "tools/bench/peers.py", name)
  )
}

# A peer gets as many threads as we have.
run_command <- function(command, ...) {
  threads <- paste0(c("OMP_NUM_THREADS=", "OPENBLAS_NUM_THREADS="), torch$get_num_threads())
  output <- system2(command[1], shQuote(command[-1]), stdout = TRUE, env = threads, ...)
  if (!is.null(attr(output, "status"))) {
    stop("This failed: ", paste(command, collapse = " "))
  }
  output
}

# Notes the version of a peer that is installed, for runs.csv. Each peer is looked for once.
has_peer <- function(name, version = run_command(peer_command(name), stderr = FALSE)) {
  if (is.null(recording$versions[[name]])) {
    recording$versions[[name]] <- tryCatch(suppressWarnings(version), error = function(e) {
      message("Not installed: ", name)
      character()
    })
  }
  length(recording$versions[[name]]) > 0
}

ask_peer <- function(name, task) scan(text = run_command(c(peer_command(name), task)), quiet = TRUE)

# Records our time, and that of each of the peers that is installed. If there is an answer, they must agree with it.
race <- function(work, seconds, peers, task, answer = NULL) {
  record(work, seconds)
  for (name in Filter(has_peer, peers)) {
    theirs <- ask_peer(name, task)
    stopifnot("a peer computed something else" = is.null(answer) || abs(theirs[2] / answer - 1) < 1e-6)
    record(work, theirs[1], who = name)
  }
}
