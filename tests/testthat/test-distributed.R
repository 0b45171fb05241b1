cluster <- local_cluster(2)

spread <- function(x, block = 4) distribute(x, cluster, block = block)
largest <- function(x) as.numeric(max(abs(x)))

withr::defer(torch$manual_seed(NULL))

test_that("a matrix comes back with its bits and dtype, and `[` picks as it does in a tensor", {
  torch$manual_seed(1)
  x <- random_quads(7, 10)
  a <- spread(x, 3)
  expect_identical(dim(a), c(7L, 10L))
  expect_same_bits(quad(a), x)
  expect_same_bits(a[c(7, 1, 1), c(10, 2, 4, 2)], x[c(7, 1, 1), c(10, 2, 4, 2)])
  expect_same_bits(a[2, ], x[2, ])
  expect_same_bits(a[, 9, drop = FALSE], x[, 9, drop = FALSE])
  expect_same_bits(a[3, 4], x[3, 4])
  expect_same_bits(a[rep(c(TRUE, FALSE), length.out = 7), 5:8], x[c(1, 3, 5, 7), 5:8])
  expect_identical(dim(a[integer(), integer()]), c(0L, 0L))
  expect_error(a[8, 1], class = "quadtorch_error_index")
  expect_error(a[-1, ], "negative", class = "quadtorch_error_index")
  expect_error(a[1], class = "quadtorch_error_index")
  expect_output(print(a), "<distributed float128 matrix, 7 x 10>\nWorkers: 2.*tensor")
  m <- matrix(1:6 / 7, 2)
  expect_identical(as.matrix(spread(m)), m)
  expect_same_bits(spread(quadruple(m) / 3), quad(m) / 3)
})

test_that("a function makes the blocks on the workers, with the variables and packages that it names", {
  points <- quad(1:9) / 7
  withr::defer(rm("test_width", "test_kernel", envir = globalenv()))
  evalq(test_width <- 3, globalenv())
  evalq(test_kernel <- function(u, v) quad(exp(-test_width * (u$reshape(-1, 1) - v)^2)), globalenv())
  make <- function(rows, columns) test_kernel(points[rows], points[columns])
  expect_same_bits(distribute(make, cluster, dim = c(9, 9), block = 4), make(1:9, 1:9))
  makers <- distribute(function(rows, columns) Sys.getpid() + 0 * rows, cluster, dim = c(1, 4), block = 1)
  expect_equal(as.numeric(makers[]), worker_pids(cluster)[c(1, 2, 2, 1)])
  expect_warning(
    distribute(function(rows, columns) as.numeric("text"), cluster, dim = c(1, 1)),
    class = "quadtorch_warning_worker"
  )
})

test_that("bad arguments are refused by name", {
  m <- diag(3)
  a <- spread(m)
  expect_error(
    distribute(m, structure(list(), class = c("SOCKcluster", "cluster"))),
    "mirai",
    class = "quadtorch_error_unsupported"
  )
  expect_error(distribute(m, 2), class = "quadtorch_error_argument")
  expect_error(distribute(outer, cluster), "`dim`", class = "quadtorch_error_argument")
  expect_error(spread(m, 0), "`block`", class = "quadtorch_error_argument")
  expect_error(spread(1:3), class = "quadtorch_error_shape")
  expect_error(distribute(m, cluster, dim = c(3, 4)), class = "quadtorch_error_shape")
  expect_error(spread(m * 1i), class = "quadtorch_error_dtype")
  expect_error(spread(quad(m, requires_grad = TRUE)), class = "quadtorch_error_autograd")
  expect_error(distribute(function(i, j) outer(j, i), cluster, c(3, 2)), "\\[3, 2\\]", class = "quadtorch_error_shape")
  expect_error(distribute(function(i, j) if (j > 1) quad(1) else 1, cluster, 1:2, 1), class = "quadtorch_error_dtype")
  expect_error(solve(a, 1:4), class = "quadtorch_error_shape")
  expect_error(a %**% 1:4, class = "quadtorch_error_shape")
  expect_error(chol(spread(m[, 1:2])), class = "quadtorch_error_shape")
  expect_error(solve(a, tol = -1), class = "quadtorch_error_argument")
  expect_error(a + 1, class = "quadtorch_error_unsupported")
  expect_error(cbind(1, a), class = "quadtorch_error_unsupported")
  expect_error(mean(a), class = "quadtorch_error_unsupported")
  expect_error(spread(matrix("1")), "not character", class = "quadtorch_error_argument")
  expect_error(a[1, 1] <- 0, class = "quadtorch_error_unsupported")
  m[3, 1] <- m[2, 3] <- NaN
  expect_error(solve(spread(m, 1)), "row 2, column 3", class = "quadtorch_error_value")
})

test_that("a quad product has the bits of the local one, through cancellation and infinities", {
  torch$manual_seed(2)
  x <- random_quads(9, 14) * 2^(20 * (1:14))
  y <- random_quads(14, 11)
  x[, 14] <- -x[, 13]
  y[14, ] <- y[13, ]
  x[2, 3] <- Inf
  expect_same_bits(spread(x, 5) %**% spread(y), x %**% y)
  expect_same_bits(spread(x) %**% y, x %**% y)
  expect_same_bits(x %**% spread(y), x %**% y)
  expect_same_bits(spread(x) %**% y[, 1], x %**% y[, 1])
  expect_same_bits(x[1, ] %**% spread(y), x[1, ] %**% y)
  expect_same_bits(spread(x) %**% spread(y$double()), x %**% y$double())
  m <- matrix(1:30 / 7, 5)
  expect_equal(as.matrix(spread(m) %**% spread(t(m))), m %*% t(m), tolerance = 1e-15)
})

test_that("solve() pivots across whole columns, for each kind of right-hand side, and changes no input", {
  set.seed(3)
  m <- matrix(sample(-9:9, 169, replace = TRUE), 13)
  m[1:8, 1:4] <- 0
  x <- matrix(sample(-9:9, 78, replace = TRUE), 13)
  for (dtype in list(torch$float128, torch$float64)) {
    a <- spread(torch$tensor(m, dtype = dtype))
    b <- spread(m %*% x, 5)
    limit <- 1e4 * as.numeric(torch$finfo(dtype)$eps)
    expect_lt(largest(solve(a, b)[] - x), limit)
    expect_lt(largest(solve(a, m %*% x) - x), limit)
    expect_lt(largest(solve(a, drop(m %*% x[, 1])) - x[, 1]), limit)
    inverse <- solve(a)[]
    expect_identical(inverse$dtype, dtype)
    expect_lt(largest(inverse %**% m - diag(13)), limit)
    expect_identical(as.matrix(a[]$double()), m + 0)
    expect_identical(as.matrix(b), m %*% x)
  }
  expect_lt(largest(solve(a, quad(m %*% x[, 1:2])) - x[, 1:2]), 1e-30)
  expect_identical(dim(solve(a, matrix(0, 13, 0))), c(13L, 0L))
})

test_that("the Cholesky factor and the determinant of Pascal's matrix are exact", {
  pascal <- outer(0:12, 0:12, function(i, j) choose(i + j, i))
  upper <- `[<-`(pascal, lower.tri(pascal), NaN)
  expect_identical(as.matrix(chol(spread(upper))), outer(0:12, 0:12, function(i, j) choose(j, i)))
  expect_identical(as.matrix(chol(spread(upper * 2^-1060))), outer(0:12, 0:12, function(i, j) choose(j, i)) * 2^-530)
  expect_lt(largest(det(spread(quad(pascal[c(2, 1, 3:13), ]))) + 1), 1e-25)
  huge <- determinant(spread(quad(pascal) * quad(2)^3000))
  expect_lt(largest(huge$modulus - 39000 * log(quad(2))), 1e-25)
  expect_identical(huge$sign, 1L)
  pascal[7, 7] <- 1
  expect_error(chol(spread(pascal)), "minor of order 7", class = "quadtorch_error_singular")
})

test_that("each entry of a quad factor is rounded once, so a kernel matrix keeps its digits", {
  points <- quad(0:39) / 39
  kernel <- exp(-40 * (points$unsqueeze(1) - points)^2)
  a <- spread(kernel, 8)
  # One product makes each residual, and so rounds only the difference. Rounding at each step would leave 1e-34.
  u <- chol(a)[]
  residual <- torch$cat(list(u, kernel))$mT %**% torch$cat(list(u, -torch$eye(40, dtype = torch$float128)))
  expect_lt(largest(residual[33:40, 33:40]), 1e-40)
  y <- quad(sin(1:40))
  refined <- local <- solve(kernel, y)
  for (step in 1:3) {
    refined <- refined +
      solve(kernel, torch$cat(list(kernel, y$unsqueeze(1)), 1) %**% torch$cat(list(-refined, y$new_ones(1))))
  }
  expect_lt(largest(solve(a, y) - refined), 2 * largest(local - refined))
})

test_that("badly scaled, singular and nearly singular matrices get the verdicts of the local solve", {
  set.seed(4)
  dense <- matrix(sample(-9:9, 81, replace = TRUE), 9)
  scales <- function() 2^sample(-300:300, 9)
  sparse <- (dense * upper.tri(dense) + diag(9))[sample(9), sample(9)]
  dependent <- cbind(dense[, 1:8], dense[, 1:8] %*% (1:8))
  for (m in list(dense, sparse)) {
    columns <- scales()
    rows <- scales()
    a <- spread(rows * m * rep(columns, each = 9))
    expect_equal(as.numeric(solve(a, rows * rowSums(m))) * columns, rep(1, 9), tolerance = 1e-10)
    expect_equal(as.numeric(determinant(a)$modulus), log(abs(det(m))) + sum(log(c(rows, columns))))
    expect_equal(determinant(a)$sign, sign(det(m)))
  }
  verdict <- function(x, ...) {
    tryCatch(is.null(solve(x, rep(1, nrow(x)), ...)), quadtorch_error_singular = function(e) {
      sub(".*matrix is (.*?)(number is .*)?$", "\\1", conditionMessage(e), perl = TRUE)
    })
  }
  no_row <- `[<-`(dense, 3, , 0)
  for (m in list(
    dependent,
    quad(dependent * scales()),
    no_row,
    matrix(1, 5, 5),
    hilbert(14)$double(),
    hilbert(11)$double()
  )) {
    m <- torch$as_tensor(m)
    expect_identical(verdict(spread(m, 7)), verdict(m))
  }
  refusal <- function(x) tryCatch(solve(x, tol = 1e-5), error = function(e) sub(".*matrix is", "", conditionMessage(e)))
  expect_identical(refusal(spread(hilbert(8))), refusal(hilbert(8)))
  expect_false(verdict(spread(hilbert(14)$double(), 7), tol = 0))
  expect_identical(as.numeric(det(spread(dependent))), 0)
})

test_that("a matrix too large for the matching is scaled by its rows and columns, with a warning", {
  set.seed(5)
  m <- matrix(sample(-9:9, 81, replace = TRUE), 9)
  rows <- 2^sample(-300:300, 9)
  columns <- 2^sample(-300:300, 9)
  a <- spread(rows * m * rep(columns, each = 9))
  local_constants(largest_matching = 8)
  expect_warning(x <- solve(a, rows * rowSums(m)), "fewer digits", class = "quadtorch_warning_precision")
  expect_equal(as.numeric(x) * columns, rep(1, 9), tolerance = 1e-10)
})

test_that("64-bit integers reach a quad matrix with all their digits", {
  odd <- torch$tensor(c(2^60, 2^61), dtype = torch$int64) + 1L
  a <- spread(quad(diag(2)))
  expect_same_bits(solve(a, odd), quad(2)^(60:61) + 1)
  expect_same_bits(a %**% odd, quad(2)^(60:61) + 1)
})

test_that("growth like that of Wilkinson's matrix costs no digits", {
  m <- diag(70) - lower.tri(diag(70))
  m[, 70] <- 1
  x <- sin(1:70)
  expect_equal(as.numeric(solve(spread(m, 24), drop(m %*% x))), x, tolerance = 1e-13)
})

test_that("blocks are freed by the operation after their matrix is collected, and scratch at once", {
  count <- function() unlist(on_workers(cluster, function() length(worker$shares)))
  gc()
  before <- count()
  a <- spread(hilbert(5))
  solve(a, 1:5)
  expect_identical(count(), before + 1L)
  key <- a$layout$key
  rm(a)
  gc()
  expect_true(key %in% names(team_for(cluster)$dropped))
  expect_identical(count(), before)
})

test_that("a solve leaves no factors on the workers, and fetching a matrix makes one copy of it", {
  a <- spread(diag(1100), 200)
  panel <- 8 * 1100 * 200
  held <- function() unlist(on_workers(cluster, function() native("memory_use")[[1]]))
  before <- held()
  solve(a, 1:1100)
  expect_lt(max(held() - before), panel)
  gc()
  before <- native("memory_use")[[1]]
  a[]
  expect_lt(native("memory_use")[[2]] - before, 8 * 1100^2 + 3 * panel)
})

test_that("a saved matrix says on loading that its blocks are gone", {
  a <- spread(diag(3))
  expect_warning(copy <- unserialize(serialize(a, NULL)), "blocks .* are gone", class = "quadtorch_warning_worker")
  expect_output(print(copy), "are gone")
  expect_error(solve(copy), "are gone", class = "quadtorch_error_worker")
  rm(copy)
  gc()
  expect_identical(as.matrix(a), diag(3))
})

test_that("a long operation shows its progress", {
  a <- spread(hilbert(8))
  withr::local_options(quadtorch.progress = 0)
  expect_match(toString(capture.output(x <- solve(a, 1:8), type = "message")), "solve(): LU, 87%", fixed = TRUE)
  local_constants(silence_seconds = 0.05)
  slow <- function(rows, columns) c(1, if (columns == 2) Sys.sleep(0.5))
  expect_match(toString(capture.output(x <- distribute(slow, cluster, 1:2, 1), type = "message")), "for worker 2")
})

test_that("an error or a lack of memory on a worker names it, and leaves the cluster usable", {
  second <- paste0("worker 2 \\(process ", worker_pids(cluster)[2], " on ")
  failing <- function(fail) distribute(function(i, j) if (j == 2) fail() else 1, cluster, 1:2, 1)
  expect_error(
    failing(function() stop("no {data}")),
    paste0(second, ".*no \\{data\\}"),
    class = "quadtorch_error_worker"
  )
  expect_error(failing(function() torch$zeros(2^45)), second, class = "quadtorch_error_memory")
  expect_error(failing(function() double(2^50)), second, class = "quadtorch_error_memory")
  expect_equal(as.numeric(det(spread(2 * diag(5)))), 32)
})

test_that("a backlog runs once, with or without a reminder, and its error reaches the next task", {
  a <- spread(diag(2), 1)
  team <- team_of(a)
  leave <- function(x, fails) {
    x$runs <- 0
    x$backlog <- function() if (fails) stop("no room") else x$runs <- x$runs + 1
    NULL
  }
  runs <- function(x) {
    clear_backlog(x)
    x$runs
  }
  for (reminded in list(NULL, a)) {
    ask(team, leave, a, FALSE, .backlog = reminded)
    expect_identical(ask(team, runs, a), list(1, 1))
    ask(team, leave, a, TRUE, .backlog = reminded)
    expect_error(ask(team, runs, a), "worker [12] .*no room", class = "quadtorch_error_worker")
  }
})

test_that("a right-hand side that is not finite spoils neither the verdict nor the other sides", {
  for (m in list(hilbert(6), hilbert(6)$double())) {
    x <- solve(spread(m), cbind(NaN, as.numeric(m[, 2]$double()), Inf))
    expect_equal(as.numeric(x[, 2]), c(0, 1, 0, 0, 0, 0), tolerance = 1e-8)
    expect_error(solve(spread(m), rep(NaN, 6), tol = 1e-3), "computationally", class = "quadtorch_error_singular")
  }
})

test_that("after Ctrl-C, which also reaches the workers, no result of the old call comes back", {
  skip_on_os("windows")
  a <- spread(2 * diag(6), 2)
  pids <- c(Sys.getpid(), worker_pids(cluster))
  slow <- function(rows, columns) {
    if (columns == 1) {
      tools::pskill(pids, tools::SIGINT)
      for (i in 1:5) {
        Sys.sleep(0.1)
      }
    }
    1
  }
  expect_identical(tryCatch(distribute(slow, cluster, 1:2, 1), interrupt = function(e) "stopped"), "stopped")
  expect_identical(as.numeric(solve(a, 1:6)), 1:6 / 2)
  tools::pskill(pids[-1], tools::SIGINT)
  expect_identical(as.numeric(solve(a, 6:1)), 6:1 / 2)
})

test_that("a reply that an interrupt loses is sent again, and a task that it breaks off is an error", {
  team <- team_for(cluster)
  interruption <- quote(signalCondition(structure(class = c("interrupt", "condition"), list())))
  request <- list(number = next_number(), names = team$names, task = detached(function() Sys.getpid()))
  losing <- bquote({
    reply <- asNamespace("quadtorch")$serve(request)
    if (is.null(request$unheard)) .(interruption) else reply
  })
  expect_identical(vapply(broadcast(team, losing, request), `[[`, 1L, "value"), worker_pids(cluster))
  expect_error(ask(team, function(code) eval(code), interruption), "was interrupted", class = "quadtorch_error_worker")
})

torch$manual_seed(5)
square <- random_quads(23, 23)
all_results <- function(cluster) {
  lapply(list(square, square$double()), function(x) {
    a <- distribute(x, cluster, block = 5)
    positive <- distribute(x %**% x$mT, cluster, block = 5)
    serialize(list(solve(a, 1:23), solve(a)[], (a %**% a)[], det(a), chol(positive)[]), NULL)
  })
}
on_two <- all_results(cluster)

test_that("a remote worker that dies after its reply is not mistaken for a busy one, and is named afterwards", {
  a <- spread(diag(6))
  pids <- worker_pids(cluster)
  second <- paste0("lost worker 2 \\(process ", pids[2], " on [^ ]*, and")
  fatal <- function(rows, columns) {
    if (columns == 1) {
      Sys.sleep(0.3)
      tools::pskill(pids[2], tools::SIGTERM)
      Sys.sleep(1)
    }
    1
  }
  local_constants(has_ended = function(name) FALSE, patience_seconds = 0.1)
  expect_error(distribute(fatal, cluster, 1:2, 1), "worker 2 \\(", class = "quadtorch_error_worker")
  local_constants(patience_seconds = 60)
  expect_error(a[], second, class = "quadtorch_error_worker")
  expect_error(spread(diag(2)), second, class = "quadtorch_error_worker")
  mirai::stop_cluster(cluster)
  expect_error(spread(diag(2)), "stopped", class = "quadtorch_error_worker")
})

test_that("no result depends on the number of workers, and the death of an idle worker is noticed", {
  alone <- local_cluster(1)
  expect_identical(all_results(alone), on_two)
  a <- distribute(diag(2), alone)
  tools::pskill(worker_pids(alone), tools::SIGTERM)
  expect_error(solve(a), "lost worker 1", class = "quadtorch_error_worker")
})

test_that("a worker that lacks the package is named", {
  bare <- local_cluster(1)
  skip_if(dirname(find.package("quadtorch")) == .Library, "quadtorch is in R's own library")
  pid <- parallel::clusterEvalQ(bare, {
    .libPaths(character(), include.site = FALSE)
    Sys.getpid()
  })
  expect_error(distribute(diag(2), bare), paste0("process ", pid, " .*cannot load"), class = "quadtorch_error_worker")
})
