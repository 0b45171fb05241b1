# The memory that quad operations need at n = 2048, as multiples of one matrix.
n <- 2048
set.seed(1)
dense <- torch$randn(n, n, dtype = torch$float128)
graded <- dense * 2^sample(0:300, n, replace = TRUE)
works <- list(
  "product, dense" = function() dense %**% dense,
  "product, entries spread over 2^300" = function() graded %**% dense,
  "inverse" = function() solve(dense)
)
for (name in names(works)) {
  seconds <- system.time(bytes <- peak_bytes(works[[name]]))[["elapsed"]]
  cat(sprintf("%-36s scratch %.2fx the result   %.1f s\n", name, bytes / (16 * n^2) - 1, seconds))
}
