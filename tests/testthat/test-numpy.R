python_value <- function(code) {
  skip_without_numpy()
  reticulate::py_run_string("import numpy", convert = FALSE)
  reticulate::py_eval(code, convert = FALSE)
}

test_that("NumPy arrays arrive in any dtype, byte order and strides", {
  dtypes <- c(setNames(names(npy_codes), npy_codes), u2 = "int32", u8 = "int64")
  for (code in names(dtypes)) {
    array <- python_value(sprintf("numpy.broadcast_to(numpy.arange(6).astype('>%s')[::-2], (2, 3)).T", code))
    expect_same(torch$from_numpy(array), torch$tensor(matrix(c(5, 3, 1), 3, 2), torch[[dtypes[[code]]]]))
  }
  expect_refused(torch$tensor(python_value("numpy.array([None])")), "dtype", "Python objects")
  expect_refused(torch$tensor(python_value("numpy.zeros(1, 'm8[s]')")), "dtype", "m8")
  expect_refused(torch$tensor(python_value("numpy.array(['a'])")), "dtype", "strings")
})

test_that("a bfloat16 array keeps its dtype", {
  # This stands in for an array of ml_dtypes: its dtype has that name, and it is saved as raw bytes.
  python_value("None")
  reticulate::py_run_string(
    convert = FALSE,
    "
import types
class Added:
    dtype = types.SimpleNamespace(name='bfloat16', isbuiltin=2, hasobject=False)
    def __array__(self, *arguments, **named):
        return numpy.array([0x3fc0, 0xff80], 'u2').view('V2')
"
  )
  expect_same(from_numpy_array(python_value("Added()")), torch$tensor(c(1.5, -Inf), torch$bfloat16))
})

test_that("a longdouble crosses whole, both ways", {
  array <- python_value("1 + numpy.array([numpy.finfo(numpy.longdouble).eps])")
  expect_identical(as.numeric(torch$as_tensor(array) - 1), 2^(1 - numpy_long_digits()))
  expect_true(py_to_r(numpy_module()$array_equal(r_to_py(torch$as_tensor(array)), array)))
})

test_that("a clongdouble crosses whole, both ways", {
  array <- python_value("(1 + numpy.array([numpy.finfo(numpy.longdouble).eps])) * (1 - 2j)")
  z <- torch$as_tensor(array)
  expect_identical(as.complex(z - (1 - 2i)), 2^(1 - numpy_long_digits()) * (1 - 2i))
  expect_true(py_to_r(numpy_module()$array_equal(r_to_py(z), array)))
  expect_identical(py_to_r(r_to_py(torch$tensor(matrix(1:6 * 1i, 2), torch$complex128))), matrix(1:6 * 1i, 2))
})

test_that("each side owns its memory", {
  array <- python_value("numpy.zeros(2)")
  x <- torch$from_numpy(array)
  back <- r_to_py(x)
  copy <- make_copy(array)
  x$fill_(1)
  array$fill(2)
  expect_identical(
    lapply(list(x, array, back, copy), function(each) as.numeric(py_to_r(each))),
    list(c(1, 1), c(2, 2), c(0, 0), c(0, 0))
  )
})

test_that("np is NumPy, and takes tensors", {
  python_value("None")
  expect_identical(np$dot(torch$eye(2, dtype = torch$float64), np$ones(c(2L, 2L))), matrix(1, 2, 2))
  expect_same(torch$tensor(np_array(c(1, 2), dtype = "float16")), torch$HalfTensor(c(1, 2)))
})

test_that("array_reshape() fills in row order, and nothing else starts Python", {
  expect_identical(array_reshape(matrix(1:6, 2), c(3, -1)), matrix(c(1L, 3L, 5L, 2L, 4L, 6L), 3, byrow = TRUE))
  expect_same(array_reshape(torch$arange(4), c(2, 2), "F"), matrix(0:3, 2))
  expect_false(in_new_process(function() {
    library(quadtorch)
    list(torch$ones(2)$sum(), format(np), torch_config(), read_npy(write_npy(1, tempfile())))
    "reticulate" %in% loadedNamespaces()
  }))
})
