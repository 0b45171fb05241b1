# R's own vectors in quad, beside Rmpfr and our tensors.
least_seconds <- function(code, rounds = 5) {
  code <- substitute(code)
  env <- parent.frame()
  min(vapply(seq_len(rounds), function(round) system.time(eval(code, env), gcFirst = FALSE)[["elapsed"]], 1))
}
report <- function(work, figure, unit) cat(sprintf("%-52s %8.2f %s\n", work, figure, unit), sep = "")

start <- "library(quadtorch, warn.conflicts = FALSE); cat(system.time(in_quad(1 / 3))[['elapsed']])"
report("the first in_quad()", 1000 * as.numeric(system2("Rscript", c("-e", shQuote(start)), stdout = TRUE)), "ms")
report(
  "a later one",
  10 *
    least_seconds(
      for (i in 1:100) {
        in_quad(1 / 3)
      }
    ),
  "ms"
)

recur <- function(s, steps) {
  for (i in seq_len(steps)) {
    s <- s * 1.0001 + 0.1
  }
  s
}
ours <- c(least_seconds(in_quad(recur(1 / 3, 1e5))), least_seconds(recur(quadruple("1/3"), 1e5))) / 1e5
report(c("a scalar operation in in_quad()", "the same on a quadruple"), 1e6 * ours / 2, "us")
if (requireNamespace("Rmpfr", quietly = TRUE)) {
  theirs <- least_seconds(recur(Rmpfr::mpfr(1, 113) / 3, 1e3)) / 1e3
  report(c("speed over Rmpfr, in in_quad()", "speed over Rmpfr, on a quadruple"), theirs / ours, "times")
}

fill <- function(x) {
  for (i in seq_len(2e4)) {
    x[i, 2] <- x[i, 1]
  }
}
for (n in c(2e4, 2e5)) {
  seconds <- least_seconds(in_quad(fill(matrix(1 / 3, n, 2))), 3)
  report(sprintf("`x[i, 2] <- x[i, 1]` among %.0f rows", n), 1e6 * seconds / 2e4, "us")
}

q <- torch$rand(1e6, dtype = torch$float128)
x <- quadruple(q)
a <- torch$rand(512, 512, dtype = torch$float128)
m <- quadruple(a)
# The two take turns, so that a drift in the machine's speed meets both.
ratio <- function(ours, tensors) {
  times <- replicate(9, c(min(run_times(ours, 3)), min(run_times(tensors, 3))))
  min(times[1, ]) / min(times[2, ])
}
ratios <- c(
  `* and + on 1e6 elements` = ratio(function() replicate(5, is.null(x * x + x)), function() {
    replicate(5, is.null(q * q + q))
  }),
  `%*%, n = 512` = ratio(function() in_quad(m %*% m), function() a %**% a),
  `solve(), n = 512` = ratio(function() in_quad(solve(m)), function() solve(a))
)
report(paste0(names(ratios), ", against tensors"), ratios, "times as long")
