test_that("a factor beside integers must be whole", {
  x <- torch$ones(1, 1, dtype = torch$int32)
  expect_refused(x$add(x, alpha = 0.5), "dtype", "`alpha` must be whole for a result of dtype int32, not 0.5")
  expect_refused(x$sub(x, alpha = 0.5), "dtype", "`alpha` must be whole for a result of dtype int32, not 0.5")
  expect_refused(x$index_add(0, 0, x, alpha = 0.5), "dtype", "`alpha` must be whole")
  expect_refused(x$addcmul(x, x, value = 0.5), "dtype", "`value` must be whole")
  expect_refused(x$addmm(x, x, beta = 0.5), "dtype", "`beta` must be whole")
  expect_same(x$addmm(x, x, beta = 2, alpha = 3), matrix(5))
})

test_that("spare device blocks make way for the libraries' own memory", {
  skip_on_cran()
  withr::local_envvar(QUADTORCH_CUDA = stand_in_folder(), STAND_IN_BYTES = "5000000", STAND_IN_HANDLE_BYTES = "2000000")
  product <- in_new_process(function() {
    torch <- quadtorch::torch
    x <- torch$ones(2, 2, device = "cuda")
    torch$zeros(1e6, device = "cuda")
    gc()
    x$mm(x)$sum()$item()
  })
  expect_identical(product, 8)
})

test_that("a gradient whose shape has changed is refused", {
  x <- leaf(c(1, 2, 3))
  x$sum()$backward()
  grad <- x$grad
  grad$data <- torch$tensor(1, dtype = torch$float64)
  expect_refused(x$sum()$backward(), "shape", "shape \\[3\\] has a `grad` of shape \\[\\]")
  expect_refused(torch$optim$SGD(list(x), lr = 1)$step(), "shape", "has a gradient of shape \\[\\]")
})

test_that("a hook cannot change a gradient's shape or dtype in place", {
  pool_with_gradient <- function(data) {
    y <- torch$nn$functional$avg_pool2d(torch$ones(1, 8, 8, requires_grad = TRUE), 2)
    y$register_hook(function(grad) {
      grad$data <- data
      NULL
    })
    y$sum()$backward()
  }
  expect_refused(pool_with_gradient(torch$ones(1, 1, 1)), "shape", "a hook changed the shape")
  expect_refused(pool_with_gradient(torch$ones(1, 4, 4, dtype = torch$int8)), "dtype", "a hook changed the dtype")
})

test_that("rounding to many decimals scales in quad", {
  expect_same(quad("1.234e-400")$round(decimals = 401)$mul(quad("1e400"))$round(decimals = 3), quad("1.2"))
  expect_same(quad("1.4e-30")$round(decimals = 30), quad("1e-30"))
  expect_same(quad(5)$round(decimals = -2^63), 0)
})

test_that("a histogram spans the whole range of its dtype", {
  expect_same(torch$histc(torch$tensor(c(-1e308, 0, 1e308), dtype = torch$float64), 3), c(1, 1, 1))
  expect_same(torch$histc(torch$tensor(c(0, Inf)), 2, min = -1e300, max = 1e300), c(0, 1))
})

test_that("scattered int32 sums wrap", {
  largest <- torch$full(1, 2^31 - 1, dtype = torch$int32)
  expect_same(largest$index_add(0, 0, largest), torch$full(1, -2, dtype = torch$int32))
})

test_that("the sizes of empty tensors do not overflow", {
  functional <- torch$nn$functional
  weight <- torch$zeros(0, 2^40, 1, 1)
  expect_refused(functional$conv2d(torch$zeros(0, 1, 1), weight, groups = 2^30), "memory", "too large")
  expect_refused(functional$conv_transpose2d(torch$zeros(0, 1, 1), weight, groups = 2^30), "memory", "too large")
  expect_equal(dim(functional$adaptive_avg_pool2d(torch$zeros(0, 1, 2^57), c(1, 100))), c(0, 1, 100))
})

test_that("results that no memory could hold are refused at once", {
  long <- torch$zeros(1)$expand(1e15)
  too_large <- function(code) expect_refused(code, "memory", "cannot allocate")
  too_large(long$unbind())
  too_large(long$split(1))
  too_large(torch$zeros(0)$chunk(1e15))
  too_large(torch$zeros(1e15, 0)$tolist())
  too_large(torch$zeros(1e6, 1e6, 0)$tolist())
  too_large(torch$zeros(long))
  too_large(as.character(long))
  too_large(print(torch$zeros(1)$expand(rep(6, 20))))
  too_large(torch$det(long$view(-1, 1, 1)))
  too_large(torch$cdist(long$view(-1, 1), torch$zeros(1, 1)))
  too_large(torch$nn$functional$max_pool2d(torch$zeros(0, 1, 1e15), 1))
})

test_that("a long empty tensor takes no time", {
  empty <- torch$zeros(1e15, 0)
  expect_identical(empty$diff(n = 1e15 - 2, dim = 0)$size(0), 2L)
  expect_identical(empty$fill_diagonal_(1, wrap = TRUE)$numel(), 0L)
})

test_that("long loops of small steps can be interrupted", {
  skip_on_cran()
  skip_on_os("windows")
  outcomes <- in_new_process(function() {
    torch <- quadtorch::torch
    outcome_of <- function(code) {
      system(paste("(sleep 0.3; kill -INT", Sys.getpid(), ")"), wait = FALSE)
      tryCatch(code, interrupt = function(condition) "interrupted")
    }
    list(
      outcome_of(torch$zeros(1)$expand(2, 1e12)$unique(dim = 0)),
      outcome_of(torch$nn$functional$avg_pool2d(torch$zeros(1, 2000, 2000), 1000, stride = 1)),
      outcome_of(qr(torch$zeros(1, 2e7)))
    )
  })
  expect_identical(outcomes, rep(list("interrupted"), 3))
})

test_that("a long chain of gradients of gradients is freed", {
  skip_on_cran()
  survived <- in_new_process(function() {
    chain <- quadtorch::torch$zeros(1)
    for (i in 1:1e5) {
      link <- chain$detach()
      link$grad <- chain
      chain <- link
    }
    gc()
    rm(chain, link)
    gc()
    TRUE
  })
  expect_true(survived)
})

test_that("a result survives a collection at the end of its operation while a hook is held", {
  skip_on_cran()
  x <- leaf(c(1, 2, 3))
  x$register_hook(identity)
  count <- x$numel
  gc()
  gctorture(TRUE)
  counted <- count()
  gctorture(FALSE)
  expect_identical(counted, 3L)
})

test_that("index_add() scales a narrower source in the dtype of a quad result", {
  for (dtype in list(torch$int64, torch$float32)) {
    expect_same(quad(0)$view(1)$index_add(0, 0, torch$ones(1, dtype = dtype), alpha = 0.1), quad(0.1)$view(1))
  }
})

test_that("the stride of a diagonal of one element does not overflow", {
  x <- torch$full(1, 7)
  for (round in 1:70) {
    x <- x$unsqueeze(0)$diagonal()
  }
  expect_gt(x$stride(0), 0)
  expect_identical(x$item(), 7)
})
