test_that("npy and npz files keep every bit of a complex tensor", {
  thirds <- quad(matrix(1:6 * (1 - 2i), 2))$T / 3
  tensors <- list(
    single = thirds$cfloat(),
    double = thirds$cdouble(),
    quad = thirds,
    scalar = thirds[1, 1],
    empty = quad(complex())
  )
  path <- withr::local_tempfile()
  Map(expect_same, read_npz(write_npz(tensors, path, compress = TRUE)), tensors)
  for (z in tensors) {
    expect_same(read_npy(write_npy(z, path, float128 = "exact")), z)
  }
  expect_identical(as.complex(read_npy(write_npy(c(0.1i, 1 / 3), path))), c(0.1i, 1 / 3))
  expect_warning(read_npy(path, torch$float64), "imaginary")
})

test_that("the first exact form of complex256 still opens", {
  z <- read_npy(test_path("fixtures", "complex-format-1.npy"))
  expect_same(z, torch$complex(quad(1:2) / 3, quad(-3:-4) / 7))
})

test_that("complex256 is written as each platform's clongdouble, with a warning if that rounds", {
  z <- quad(1 + 1i / 4)
  expect_identical(
    vapply(c(53, 64, 113), function(bits) to_long_double(z, bits)$descr, ""),
    c("'<c16'", "'<c32'", "'<c32'")
  )
  expect_warning(to_long_double(z + quad(2)^-80 * 1i, 64), class = "quadtorch_warning_precision")
  expect_same(read_npy(write_npy(z, withr::local_tempfile()))$quad(), z)
})

test_that("safetensors holds complex64, and the wider dtypes are refused by name", {
  expect_same(read_safetensors(test_path("fixtures", "pytorch-float8.safetensors"))$complex, torch$tensor(list(1i)))
  path <- withr::local_tempfile()
  z <- torch$tensor(matrix(1:6 * (0.1 - 2i), 2), torch$complex64)$T
  expect_same(read_safetensors(write_safetensors(list(z = z, q = quad(1)), path))$z, z)
  expect_refused(write_safetensors(list(a = 1, z = 1i), path), "dtype", "\"z\" is complex128.*view_as_real")
  expect_refused(write_safetensors(list(z = quad(z)), path), "dtype", "complex256")
})
