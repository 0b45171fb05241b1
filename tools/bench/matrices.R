# Quad products, inverses and factorizations, each with all of its factors.
tasks <- list(
  product = torch$mm,
  inverse = torch$linalg$inv,
  cholesky = torch$linalg$cholesky,
  qr = function(a) torch$linalg$qr(a)$Q,
  eigh = function(a) torch$linalg$eigh(a)$eigenvalues,
  eig = function(a) max(Re(torch$linalg$eig(a)$eigenvalues)),
  svd = function(a) torch$linalg$svd(a)$S
)
random <- function(n) torch$randn(n, n, dtype = torch$float128)

# The peers read the same matrices from files, and must agree on the size of the result's first entry.
compare <- function(title, task, operands, peers = "Eigen + Boost") {
  work <- function() do.call(tasks[[task]], operands)
  files <- replicate(length(operands), tempfile())
  on.exit(unlink(files))
  seconds <- best_seconds(work)
  Map(function(x, file) writeLines(as.character(x), file), operands, files)
  n <- nrow(operands[[1]])
  race(paste0(title, ", n = ", n), seconds, peers, c(task, n, files), abs(work()$flatten()[1]$item()))
}

start_group("Quad matrices")
n <- 512
a <- random(n)
b <- random(n)
large <- list(random(2 * n), random(2 * n))
kernel <- exp(-quad(outer(1:n, 1:n, "-"))^2 / 400)
jittered <- kernel + quad("1e-20") * torch$eye(n)
both <- c("Eigen + Boost", "Arb")
compare("product", "product", list(a, b), both)
compare("product", "product", large, "Arb")
compare("a Gaussian kernel, squared", "product", list(kernel, kernel), both)
compare("that kernel plus 1e-20 on its diagonal, times its inverse", "product", list(jittered, solve(jittered)), both)
compare("inverse", "inverse", list(a), both)
compare("Cholesky", "cholesky", list(a %**% t(a)))
compare("QR", "qr", list(a))
compare("symmetric eigenvalues and vectors", "eigh", list(a + t(a)))
compare("SVD", "svd", list(a))
general <- random(n / 2)
compare("general eigenvalues and vectors", "eig", list(general))

start_group("Quad matrices beside our own simpler work")
cost <- function(work, baseline, seconds, ratio) {
  record(paste0(work, ", against ", baseline), c(seconds, ratio), c("s", "times as long"))
}

# The machine's speed drifts, and the best of many short runs would catch a quiet moment that no long run can. So each
# slow product is timed beside several quick ones, and the figure is the median of those pairs.
paired <- function(work, baseline, slow, quick, runs, pairs) {
  seconds <- function(operands, runs) stats::median(run_times(function() do.call(torch$mm, operands), runs))
  times <- replicate(pairs, c(seconds(slow, 1), seconds(quick, runs)))
  cost(work, baseline, stats::median(times[1, ]), stats::median(times[1, ] / times[2, ]))
}
paired(paste("product, n =", 2 * n), "`float64`", large, lapply(large, function(x) x$double()), runs = 13, pairs = 15)
complexes <- list(torch$complex(a, b), torch$complex(b, t(a)))
paired(paste("`complex256` product, n =", n), "`float128`", complexes, list(a, b), runs = 4, pairs = 9)

rotation <- tasks$qr(general)
doubled <- rotation %**% torch$kron(quad(diag(2)), random(n / 4)) %**% t(rotation)
best <- take_turns(list(function() tasks$eig(doubled), function() tasks$eig(general)), rounds = 3)
cost(paste("general eigenvalues that each come twice, n =", n / 2), "distinct ones", best[1], best[1] / best[2])

options(quadtorch.progress = 10)
for (size in c(4, 8) * n) {
  a <- random(size)
  best <- take_turns(list(function() tasks$inverse(a), function() torch$mm(a, a)), rounds = if (size > 4 * n) 1 else 3)
  cost(paste("inverse, n =", size), "the product", best[1], best[1] / best[2])
}
