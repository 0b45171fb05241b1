# Time and peak memory for each element, at 1e6 and 1e7 elements. Both should stay about level.
works <- alist(
  x + x,
  exp(x),
  x$clamp(0, 1),
  x$sum(),
  x$view(1000, -1)$sum(0),
  x$view(-1, 4)$amax(1),
  x$var(),
  x$norm(),
  x$softmax(0),
  x$cumsum(0),
  x$sort(),
  x$view(-1, 100)$sort(),
  x$topk(10),
  x$median(),
  x$unique(),
  x[x > 0],
  q * q,
  exp(q),
  q$sum()
)
start_group("Growth with size")
for (size in c("1e6", "1e7")) {
  n <- as.numeric(size)
  x <- torch$randn(n)
  inputs <- list(x = x, q = quad(x) / 3)
  for (call in works) {
    work <- function() eval(call, inputs)
    figures <- c(1e9 * best_seconds(work, 3), peak_bytes(work)) / n
    record(sprintf("`%s`", deparse1(call)), figures, paste(c("ns", "bytes"), "for each of", size))
  }
}
