# Elementwise float128 on a million elements and one thread, beside SLEEF and a loop over __float128.
set.seed(1)
threads <- torch$get_num_threads()
torch$set_num_threads(1)
x <- torch$randn(1e6, dtype = torch$float128)
y <- torch$randn(1e6, dtype = torch$float128)
size <- abs(x)
works <- list(
  "+" = function() x + y,
  "*" = function() x * y,
  exp = function() exp(x),
  log = function() log(size),
  "/" = function() x / y,
  sqrt = function() sqrt(size),
  pow = function() size^y,
  sin = function() sin(x),
  atan = function() atan(x),
  tanh = function() tanh(x)
)

compiles <- function(...) system2("g++", c("-std=gnu++17 -O3 -march=native", ...)) == 0
loop_seconds <- if (compiles("tools/bench/quad_loop.cpp -lquadmath -o build/quad_loop")) {
  as.numeric(system2("build/quad_loop", stdout = TRUE))
}
peer <- Sys.getenv("PEER")
has_sleef <- file.exists(file.path(peer, "include", "sleefquad.h")) &&
  compiles(
    shQuote(paste0(c("-idirafter", "-Wl,-rpath,"), file.path(peer, c("include", "lib")))),
    "tools/bench/sleef.cpp -o build/sleef",
    shQuote(file.path(peer, "lib", "libsleefquad.so"))
  )

for (i in seq_along(works)) {
  ours <- best_seconds(works[[i]])
  cat(sprintf("%-52s %8.4f s\n", paste("float128", names(works)[i]), ours))
  if (has_sleef) {
    report_peer("SLEEF, AVX2", as.numeric(system2("build/sleef", shQuote(names(works)[i]), stdout = TRUE)), ours)
  }
  if (i <= length(loop_seconds)) {
    report_peer("a loop over __float128", loop_seconds[i], ours)
  }
}

z <- torch$complex(x, y)
for (name in c("sqrt", "exp", "log", "asin")) {
  cat(sprintf("%-52s %8.4f s\n", paste("complex256", name), best_seconds(function() torch[[name]](z))))
}
torch$set_num_threads(threads)
