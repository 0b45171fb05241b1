# Runs a task on quadtorch and on each peer that is installed, on the same matrices and threads.
threads <- torch$get_num_threads()

# It gets the compiler's best flags, which a package cannot use.
build_eigen <- function() {
  program <- "build/eigen_boost"
  headers <- paste0(
    "-I",
    shQuote(Filter(nzchar, c(system.file("include", package = "RcppEigen"), system.file("include", package = "BH"))))
  )
  flags <- c(
    "-std=gnu++17 -O3 -march=native -fopenmp -DNDEBUG -w",
    headers,
    "tools/bench/eigen_boost.cpp -lquadmath -o",
    program
  )
  if (isTRUE(file.mtime(program) > file.mtime("tools/bench/eigen_boost.cpp")) || system2("g++", flags) == 0) program
}

peers <- Filter(
  length,
  list(
    "Eigen + Boost" = build_eigen(),
    "Arb" = if (has_module("flint")) c(python, "tools/bench/arb.py", threads)
  )
)
absent <- setdiff(c("Eigen + Boost", "Arb"), names(peers))
if (length(absent) > 0) {
  cat("Not installed:", toString(absent), "\n")
}

tasks <- list(
  product = torch$mm,
  inverse = torch$linalg$inv,
  cholesky = torch$linalg$cholesky,
  qr = function(a) torch$linalg$qr(a)$Q,
  eigh = function(a) torch$linalg$eigh(a)$eigenvalues,
  eig = function(a) max(Re(torch$linalg$eig(a)$eigenvalues)),
  svd = function(a) torch$linalg$svd(a)$S
)

compare <- function(title, task, operands, against) {
  work <- function() do.call(tasks[[task]], operands)
  ours <- best_seconds(work)
  cat(sprintf("%-52s %8.4f s\n", title, ours))
  files <- vapply(
    operands,
    function(x) {
      path <- tempfile()
      writeLines(as.character(x), path)
      path
    },
    ""
  )
  for (name in intersect(against, names(peers))) {
    command <- c(peers[[name]], task, nrow(operands[[1]]), files)
    theirs <- scan(
      text = system2(command[1], command[-1], stdout = TRUE, env = paste0("OMP_NUM_THREADS=", threads)),
      quiet = TRUE
    )
    stopifnot(
      "a peer computed something else" = all.equal(theirs[2], abs(work()$flatten()[1]$item()), tolerance = 1e-6)
    )
    report_peer(name, theirs[1], ours)
  }
}
