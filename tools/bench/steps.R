# The cost of reading and writing one element, beside that of arithmetic on a small tensor.
u <- quad(1:3)
v <- quad(2)
steps <- expression(u * u, u[2], u[2] <- v)
loops <- lapply(steps, function(step) rlang::new_function(NULL, call("for", quote(i), quote(1:10000), step)))
seconds <- apply(replicate(15, vapply(loops, run_times, 1, runs = 1)), 1, min)
cat(sprintf("%-12s %5.2f us   %.2f times as long as `u * u`\n", steps, 100 * seconds, seconds / seconds[1]), sep = "")
