# Products and inverses.
source("tools/bench/peers.R")
n <- 512
set.seed(1)
a <- torch$randn(n, n, dtype = torch$float128)
b <- torch$randn(n, n, dtype = torch$float128)
kernel <- exp(-quad(outer(1:n, 1:n, "-"))^2 / 400)
jittered <- kernel + quad("1e-20") * torch$eye(n)
wide <- c("Eigen + Boost", "Arb")
compare("float128 product, n = 512", "product", list(a, b), wide)
compare("float128 Gaussian kernel squared", "product", list(kernel, kernel), wide)
compare("float128 kernel + 1e-20 I, times its inverse", "product", list(jittered, solve(jittered)), wide)
compare("float128 inverse, n = 512", "inverse", list(a), wide)

large <- replicate(2, torch$randn(1024, 1024, dtype = torch$float128), simplify = FALSE)
compare("float128 product, n = 1024", "product", large, "Arb")
doubles <- lapply(large, function(x) x$double())
# The machine's speed drifts, and the best of many short runs would catch a quiet moment that no long run can. So each
# quad product is timed beside 13 in float64.
seconds <- function(operands, runs) stats::median(run_times(function() do.call(torch$mm, operands), runs))
costs <- replicate(15, seconds(large, 1) / seconds(doubles, 13))
cost <- best_seconds(function() do.call(torch$mm, large)) / best_seconds(function() do.call(torch$mm, doubles))
cat(sprintf("    it takes %.1fx the time of our float64 product: the median of 15 pairs\n", stats::median(costs)))
cat(sprintf("    and %.1fx by the best time of each\n", cost))

complexes <- list(torch$complex(a, b), torch$complex(b, t(a)))
times <- replicate(9, c(seconds(complexes, 1), seconds(list(a, b), 4)))
cat(sprintf(
  "complex256 product, n = 512: %.3f s, %.2fx the time of the float128 one: the median of 9 pairs\n",
  stats::median(times[1, ]),
  stats::median(times[1, ] / times[2, ])
))
