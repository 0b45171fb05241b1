# Distributions and Bessel functions inside in_quad(), on one thread.
torch$set_num_threads(1)
evenly <- function(low, high, count) in_quad(seq(low, high, length.out = count))

# CPU time, as for mpmath. Its clock counts milliseconds, so each run repeats the work.
seconds_of <- function(code, x, runs = 5, repeats = 5) {
  repeated <- bquote(in_quad(
    for (i in seq_len(.(repeats))) {
      .(code)
    }
  ))
  min(replicate(runs, sum(system.time(eval(repeated, list(x = x)), gcFirst = FALSE)[1:2]))) / repeats
}

start_group("Quad special functions")
compare <- function(code, theirs, low, high, count = 10000L) {
  x <- evenly(low, high, count)
  work <- sprintf("`%s`, from %g to %g", deparse(code), low, high)
  race(work, seconds_of(code, x), "mpmath", c(theirs, low, high, count), as.double(mean(eval(call("in_quad", code)))))
}
compare(quote(pnorm(x)), "ncdf(x)", -8, 8)
compare(quote(pgamma(x, 2.5)), "gammainc(2.5, 0, x, regularized=True)", 0.01, 10)
compare(quote(pgamma(x, 50)), "gammainc(50, 0, x, regularized=True)", 20, 80)
compare(quote(pbeta(x, 2.5, 3.5)), "betainc(2.5, 3.5, 0, x, regularized=True)", 0.001, 0.999)
compare(quote(pbeta(x, 20, 30)), "betainc(20, 30, 0, x, regularized=True)", 0.001, 0.999)
compare(quote(besselK(x, 0.3)), "besselk(mpf('0.3'), x)", 0.01, 20)

# The points are within 4 standard deviations of the mean.
start_group("One point of a distribution")
z <- evenly(-4, 4, 1000)
p <- evenly(0.001, 0.999, 1000)
for (a in c(1e-300, 0.1, 10, 100, 300, 1e4, 1e8, 1e16, 1e50, 1e300)) {
  seconds <- c(
    pgamma = seconds_of(bquote(pgamma(x, .(a))), abs(a + z * sqrt(a)), 3),
    pbeta = seconds_of(bquote(pbeta(x, .(a), .(3 * a))), abs(0.25 + z * min(0.18, sqrt(3 / 64 / a))), 3),
    qgamma = seconds_of(bquote(qgamma(x, .(a))), p, 3),
    qbeta = seconds_of(bquote(qbeta(x, .(a), .(3 * a))), p, 3)
  )
  record(sprintf("`%s()` with a shape of %g", names(seconds), a), seconds / 1000)
}

start_group("Single calls of a distribution")
record("`pnorm()` of one number", seconds_of(quote(pnorm(x)), evenly(1 / 3, 1, 1), repeats = 1e4))
seconds <- seconds_of(quote(phyper(x - 3e4, 2 * x, 2 * x, 2 * x)), quadruple(1e9), runs = 3, repeats = 2)
record("`phyper()` where all four counts of its table are near 1e9", seconds)
