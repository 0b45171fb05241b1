# Doubles that mean just what they are, so that base R's text of them is the oracle. Their few bits and many sizes
# reach both notations.
exact_doubles <- function(count, special = TRUE) {
  powers <- sample(list(0, -3:3, -12:30, -70:70, -400:400), 1)[[1]]
  x <- sample(c(-1, 1, 1), count, TRUE) *
    sample(10^sample(6, 1), count, TRUE) *
    2^powers[sample(length(powers), count, TRUE)]
  x[!is_double_exact(bare_quads(x))] <- 0
  odd <- special & stats::runif(count) < 0.1
  replace(x, odd, sample(c(NA, NaN, Inf, -Inf, 0, -0, 1e5, 99999.75), sum(odd), TRUE))
}

one_of <- function(...) list(...)[[sample(...length(), 1)]]

printed <- function(code) utils::capture.output(code)

thirds <- function(count) strrep("3", count)
