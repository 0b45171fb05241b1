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
