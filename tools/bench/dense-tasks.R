# One script for quadtorch and for PyTorch through reticulate. It needs `torch`, and gives each task's best time.

# Each task makes its inputs, and returns the work to time.
random <- function(..., dtype = "float32") torch$randn(as.list(as.integer(c(...))))$to(torch[[dtype]])
product <- function(m, k, n, dtype = "float32", left = identity, right = identity) {
  function() {
    a <- left(random(m, k, dtype = dtype))
    b <- right(random(k, n, dtype = dtype))
    function() torch$mm(a, b)
  }
}
on <- function(f, ...) {
  function() {
    x <- random(...)
    function() f(x)
  }
}
on_complex <- function(f, ...) {
  function() {
    z <- torch$view_as_complex(random(..., 2))
    function() f(z)
  }
}
on_positive <- function(f, n) {
  function() {
    a <- random(n, n, dtype = "float64")
    a <- a$mm(a$t())$add(torch$eye(as.integer(n), dtype = torch$float64))
    function() f(a)
  }
}
by_columns <- function(x) x$t()$contiguous()$t()
repeated <- function(f) {
  function(x) {
    for (i in 1:2000) {
      f(x)
    }
  }
}

convolution <- function() {
  x <- random(64, 32, 28, 28)$requires_grad_()
  w <- random(64, 32, 3, 3)$requires_grad_()
  seed <- random(64, 64, 26, 26)
  function() torch$autograd$grad(torch$nn$functional$conv2d(x, w), list(x, w), seed)
}

training_step <- function() {
  model <- torch$nn$Sequential(torch$nn$Linear(784L, 256L), torch$nn$ReLU(), torch$nn$Linear(256L, 10L))
  optimizer <- torch$optim$Adam(model$parameters())
  loss <- torch$nn$CrossEntropyLoss()
  x <- random(128, 784)
  y <- torch$randint(10L, list(128L))
  function() {
    for (step in 1:20) {
      optimizer$zero_grad()
      loss(model(x), y)$backward()
      optimizer$step()
    }
  }
}

common_tasks <- list(
  "mm float32 1024" = product(1024, 1024, 1024),
  "mm float64 1024" = product(1024, 1024, 1024, "float64"),
  "add 1e7" = on(function(x) x + x, 1e7),
  "exp 1e7" = on(torch$exp, 1e7),
  "tanh 1e7" = on(torch$tanh, 1e7),
  "sum 1e7" = on(torch$sum, 1e7),
  "randn 1e7" = function() function() torch$randn(10000000L),
  "column sums 4000 x 2500" = on(function(x) x$sum(0L), 4000, 2500),
  "softmax 4000 x 2500" = on(function(x) x$softmax(1L), 4000, 2500),
  "transposed copy 4000 x 2500" = on(function(x) x$t()$contiguous(), 4000, 2500),
  "sort 2e6" = on(torch$sort, 2e6),
  "inv float64 1024" = on_positive(torch$linalg$inv, 1024),
  "cholesky float64 1024" = on_positive(torch$linalg$cholesky, 1024),
  "eigh float64 1024" = on_positive(torch$linalg$eigh, 1024),
  "svd float64 1024" = on(torch$linalg$svd, 1024, 1024, dtype = "float64"),
  "conv2d and its gradients" = convolution,
  "20 training steps" = training_step
)

other_tasks <- list(
  "mm bfloat16 1024" = product(1024, 1024, 1024, "bfloat16"),
  "mm 997 x 1031 x 1009" = product(997, 1031, 1009),
  "mm 1024, A transposed" = product(1024, 1024, 1024, left = by_columns),
  "mm 1024, B transposed" = product(1024, 1024, 1024, right = by_columns),
  "mm 4096 x 4096 x 8" = product(4096, 4096, 8),
  "mm 64 x 50000 x 64" = product(64, 50000, 64),
  "mm 4096 x 16 x 4096" = product(4096, 16, 4096),
  "2000 of mm 48" = on(repeated(function(a) torch$mm(a, a)), 48, 48),
  "2000 of `a + a` on 4 elements" = on(repeated(function(a) a + a), 4),
  "2000 of `a$add(a)` on 4 elements" = on(repeated(function(a) a$add(a)), 4),
  "bmm 20000 x 4 x 4" = on(function(x) torch$bmm(x, x), 20000, 4, 4),
  "bmm 2000 x 24 x 24" = on(function(x) torch$bmm(x, x), 2000, 24, 24),
  "exp 1e8" = on(torch$exp, 1e8),
  "exp float64 1e7" = on(torch$exp, 1e7, dtype = "float64"),
  "softmax 4000 x 2500, dim 0" = on(function(x) x$softmax(0L), 4000, 2500),
  "row sums 2500000 x 4" = on(function(x) x$sum(1L), 2500000, 4),
  "topk 10 of 1e7" = on(function(x) x$topk(10L), 1e7),
  "topk 10 of 10000 x 1000" = on(function(x) x$topk(10L), 10000, 1000),
  "topk 5 of 100000 x 50" = on(function(x) x$topk(5L), 100000, 50),
  "topk 1e5 of 1e7" = on(function(x) x$topk(100000L), 1e7),
  "median 1e7" = on(torch$median, 1e7),
  "median 10000 x 1000" = on(function(x) x$median(1L), 10000, 1000),
  "median 1000000 x 9" = on(function(x) x$median(1L), 1000000, 9),
  "kthvalue 1e7" = on(function(x) x$kthvalue(3000000L), 1e7),
  "quantile 2e6" = on(function(x) x$quantile(0.3), 2e6),
  "quantile 2000 x 1000" = on(function(x) x$quantile(0.3, 1L), 2000, 1000),
  "add_ 1e7" = on(function(x) x$add_(1), 1e7),
  "to float16 1e7" = on(function(x) x$half(), 1e7),
  "eig float64 512" = on(torch$linalg$eig, 512, 512, dtype = "float64"),
  "inv 10000 x 8 x 8" = on(torch$linalg$inv, 10000, 8, 8, dtype = "float64")
)

fourier_tasks <- list(
  "fft 1048576" = on_complex(torch$fft$fft, 2^20),
  "fft 1000003, a prime" = on_complex(torch$fft$fft, 1000003),
  "fft 16384 x 64" = on_complex(torch$fft$fft, 16384, 64),
  "fft 1000 x 1000" = on_complex(torch$fft$fft, 1000, 1000),
  "fft2 1024 x 1024" = on_complex(torch$fft$fft2, 1024, 1024),
  "fft of reals 4096 x 256" = on(torch$fft$fft, 4096, 256),
  "rfft 1048576" = on(torch$fft$rfft, 2^20),
  "rfft 4096 x 256" = on(torch$fft$rfft, 4096, 256),
  "rfft2 1024 x 1024" = on(torch$fft$rfft2, 1024, 1024)
)

sizes <- c(32, 64, 128, 256, 512, 1024, 2240)
size_tasks <- setNames(lapply(sizes, function(n) product(n, n, n)), paste("mm float32, n =", sizes))

source("tools/bench/network-tasks.R")

task_groups <- list(
  "Common operations" = common_tasks,
  "Other shapes and types" = other_tasks,
  "Square products" = size_tasks,
  "Fourier transforms" = fourier_tasks,
  "Layers and training steps" = network_tasks
)

time_tasks <- function(pattern, threads) {
  torch$set_num_threads(as.integer(threads))
  tasks <- do.call(c, unname(task_groups))
  vapply(tasks[grep(pattern, names(tasks))], FUN.VALUE = 1, function(task) {
    work <- task()
    times <- numeric()
    while (length(times) < 3 || (length(times) < 30 && sum(times) < 0.3)) {
      gc(full = FALSE)
      start <- Sys.time()
      work()
      times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
    }
    min(times)
  })
}
