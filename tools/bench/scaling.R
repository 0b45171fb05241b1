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
cat(sprintf("%-26s %21s %21s\n", "", "ns for each element", "bytes for each"))
figures <- lapply(c(1e6, 1e7), function(n) {
  x <- torch$randn(n)
  inputs <- list(x = x, q = quad(x) / 3)
  vapply(
    works,
    function(call) {
      work <- function() eval(call, inputs)
      c(1e9 * best_seconds(work, 3), peak_bytes(work)) / n
    },
    numeric(2)
  )
})
cat(sprintf("%-26s %10s %10s %10s %10s\n", "", "1e6", "1e7", "1e6", "1e7"))
cat(
  sep = "",
  sprintf(
    "%-26s %10.1f %10.1f %10.1f %10.1f\n",
    vapply(works, deparse1, ""),
    figures[[1]][1, ],
    figures[[2]][1, ],
    figures[[1]][2, ],
    figures[[2]][2, ]
  )
)
