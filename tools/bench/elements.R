# Elementwise float128 on one thread, and the cost of a call on a tiny tensor.
torch$set_num_threads(1)
count <- 1e6
x <- torch$randn(count, dtype = torch$float128)
y <- torch$randn(count, dtype = torch$float128)
size <- abs(x)

start_group("Quad elements")
for (call in expression(x + y, x * y, exp(x), log(size), x / y, sqrt(size), size^y, sin(x), atan(x), tanh(x))) {
  name <- as.character(call[[1]])
  peers <- c("SLEEF", if (name %in% c("+", "*", "exp", "log")) "libquadmath")
  race(sprintf("`%s`", name), best_seconds(function() eval(call)), peers, c(name, count))
}
z <- torch$complex(x, y)
for (name in c("sqrt", "exp", "log", "asin")) {
  record(sprintf("`%s` in `complex256`", name), best_seconds(function() torch[[name]](z)))
}

start_group("Calls on a quad tensor of 3 elements")
u <- quad(1:3)
v <- quad(2)
steps <- expression(u * u, u[2], u[2] <- v)
loops <- lapply(steps, function(step) rlang::new_function(NULL, call("for", quote(i), quote(1:10000), step)))
record(sprintf("`%s`", steps), take_turns(loops, rounds = 15) / 10000)
