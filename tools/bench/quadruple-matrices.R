# Matrix work inside in_quad(), beside the same work on tensors.
set.seed(1)
for (n in c(200, 500)) {
  a <- torch$randn(n, n, dtype = torch$float128)
  b <- a[, 1]$clone()
  tasks <- list(
    "a %*% a" = list(function() a %**% a, in_quad(function(a, b) a %*% a)),
    "solve(a)" = list(function() solve(a), in_quad(function(a, b) solve(a))),
    "solve(a, b)" = list(function() solve(a, b), in_quad(function(a, b) solve(a, b)))
  )
  operands <- list(quadruple(a), quadruple(b))
  for (name in names(tasks)) {
    tensors <- best_seconds(tasks[[name]][[1]])
    plain <- best_seconds(function() do.call(tasks[[name]][[2]], operands))
    cat(sprintf("%-12s n = %d in quad %8.4f s   %.2fx the time on tensors\n", name, n, plain, plain / tensors))
  }
}
