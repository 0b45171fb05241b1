# Plain R code in quad, beside Rmpfr, our tensors, and the same code in double.
start_group("Quad scalars in plain R")
start <- "library(quadtorch, warn.conflicts = FALSE); cat(system.time(in_quad(1 / 3))[['elapsed']])"
record(
  "the first `in_quad()` of a session",
  as.numeric(run_command(c(file.path(R.home("bin"), "Rscript"), "-e", start)))
)
record(
  "a later `in_quad()`",
  best_seconds(
    function() {
      for (i in 1:100) {
        in_quad(1 / 3)
      }
    },
    5
  ) /
    100
)

recur <- function(s, operations) {
  for (i in seq_len(operations / 2)) {
    s <- s * 1.0001 + 0.1
  }
  s
}
ours <- c(
  "`*` or `+` inside `in_quad()`" = best_seconds(function() in_quad(recur(1 / 3, 2e5)), 5) / 2e5,
  "`*` or `+` on a `quadruple` outside it" = best_seconds(function() recur(quadruple("1/3"), 2e5), 5) / 2e5
)
theirs <- if (has_peer("Rmpfr", paste("Rmpfr", getNamespaceVersion("Rmpfr")))) {
  c(Rmpfr = best_seconds(function() recur(Rmpfr::mpfr(1, 113) / 3, 2e3), 5) / 2e3)
}
for (work in names(ours)) {
  record(work, c(ours[[work]], theirs), who = c("quadtorch", names(theirs)))
}

fill <- function(x) {
  for (i in seq_len(2e4)) {
    x[i, 2] <- x[i, 1]
  }
}
for (n in c(20000L, 200000L)) {
  seconds <- best_seconds(function() in_quad(fill(matrix(1 / 3, n, 2))), 3)
  record(paste("`x[i, 2] <- x[i, 1]` among", format(n, big.mark = ","), "rows"), seconds / 2e4)
}

start_group("Vectors and matrices in plain R")
against_tensors <- function(work, plain, tensors) {
  best <- take_turns(list(plain, tensors), rounds = 5, runs = 3)
  record(work, c(best[1], best[1] / best[2]), c("s", "times as long as on tensors"))
}
q <- torch$rand(1e6, dtype = torch$float128)
x <- quadruple(q)
five_times <- function(x) {
  function() {
    for (i in 1:5) {
      x * x + x
    }
  }
}
against_tensors("5 of `x * x + x` on 1e6 elements", five_times(x), five_times(q))
for (n in c(200, 512)) {
  a <- torch$randn(n, n, dtype = torch$float128)
  b <- a[, 1]$clone()
  m <- quadruple(a)
  y <- quadruple(b)
  against_tensors(paste("`a %*% a`, n =", n), function() in_quad(m %*% m), function() a %**% a)
  against_tensors(paste("`solve(a)`, n =", n), function() in_quad(solve(m)), function() solve(a))
  against_tensors(paste("`solve(a, b)`, n =", n), function() in_quad(solve(m, y)), function() solve(a, b))
}

start_group("Models in plain R")
rows <- 1e5
data <- data.frame(matrix(rnorm(rows * 20), rows), y = rnorm(rows))
models <- expression(
  "`lm()`, 1e5 rows and 20 columns" = lm(y ~ ., data),
  "the same with its `summary()`" = summary(lm(y ~ ., data)),
  "logistic `glm()`, 1e4 rows and 20 columns" = glm(y > 0 ~ ., binomial, data[1:1e4, ]),
  "`spline()`, 1e5 knots" = spline(data$y)
)
for (work in names(models)) {
  plain <- best_seconds(function() eval(models[[work]]))
  seconds <- best_seconds(function() eval(call("in_quad", models[[work]], strict = TRUE)), 3)
  record(work, c(seconds, seconds / plain), c("s", "times as long as in double"))
}
