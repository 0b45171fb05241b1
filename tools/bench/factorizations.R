# Quad factorizations, each with all of its factors, and large inverses beside our product.
source("tools/bench/peers.R")
n <- 512
set.seed(1)
a <- torch$randn(n, n, dtype = torch$float128)
inputs <- list(cholesky = a %**% t(a), qr = a, eigh = a + t(a), svd = a)
for (task in names(inputs)) {
  compare(paste0("float128 ", task, ", n = ", n), task, list(inputs[[task]]), "Eigen + Boost")
}
compare("float128 eig, n = 256", "eig", list(torch$randn(256, 256, dtype = torch$float128)), "Eigen + Boost")

compare_with_product <- function(n, runs) {
  a <- torch$randn(n, n, dtype = torch$float128)
  # They take turns, so that a drift in the machine's speed meets both.
  times <- replicate(
    runs,
    c(best_seconds(function() torch$mm(a, a), 1), best_seconds(function() torch$linalg$inv(a), 1))
  )
  best <- apply(times, 1, min)
  cat(sprintf("%-52s %8.4f s\n", paste0("float128 inverse, n = ", n), best[2]))
  cat(sprintf("    %-48s %8.4f s   the inverse takes %.2fx as long\n", "our product", best[1], best[2] / best[1]))
}
compare_with_product(2048, runs = 3)
before <- options(quadtorch.progress = 1)
compare_with_product(4096, runs = 1)
options(before)
