# The op records compare every function with PyTorch. These tests are of lengths, layouts, accuracy and extremes.

# Each radix, primes on both sides of the largest radix, prime powers, and lengths that are split.
fourier_lengths <- c(1:9, 12, 16, 17, 30, 32, 49, 61, 64, 67, 134, 243, 1000, 1024, 1155, 2062, 3721, 4096, 4099, 6250)
fourier_tolerances <- c(float32 = 1e-6, float64 = 2e-15, float128 = 2e-15)
# The error of base R grows with the prime factors of the length.
base_tolerance <- 2e-13

random_pairs <- function(..., dtype = torch$float64) torch$view_as_complex(torch$randn(..., 2, dtype = dtype))
in_precision <- function(x, name) {
  if (x$is_complex()) torch$complex(x$real$to(torch[[name]]), x$imag$to(torch[[name]])) else x$to(torch[[name]])
}
distance <- function(actual, expected) max(Mod(as.complex(actual) - c(expected))) / max(Mod(expected))
parts_of <- function(z) torch$view_as_real(z)

test_that("rows of every kind of length have base R's transforms, at each CPU level", {
  set.seed(1)
  cases <- lapply(fourier_lengths, function(n) {
    z <- random_pairs(if (n < 1000) 19 else 2, n)
    columns <- matrix(as.complex(z$t()), n)
    whole <- as.complex(torch$fft$fft(quad(z))$t())
    half <- as.complex(torch$fft$rfft(quad(z$real))$t())
    of_reals <- as.complex(torch$fft$fft(quad(z$real))$t())
    expect_lt(distance(of_reals, mvfft(Re(columns))), base_tolerance)
    expect_lt(distance(whole, mvfft(columns)), base_tolerance)
    expect_lt(distance(half, mvfft(Re(columns))[seq_len(n %/% 2 + 1), ]), base_tolerance)
    list(n = n, z = z, columns = columns, whole = whole, half = half, of_reals = of_reals)
  })
  on_each_cpu_setting({
    for (name in c("float32", "float64")) {
      errors <- vapply(cases, FUN.VALUE = 1, function(case) {
        z <- in_precision(case$z, name)
        whole <- torch$fft$fft(z)
        half <- torch$fft$rfft(z$real)
        max(
          distance(whole$t(), case$whole),
          distance(torch$fft$ifft(whole)$t(), case$columns),
          distance(half$t(), case$half),
          distance(torch$fft$fft(z$real)$t(), case$of_reals),
          distance(torch$fft$irfft(half, n = case$n)$t(), Re(case$columns))
        )
      })
      expect_lt(max(errors), fourier_tolerances[[name]])
    }
  })
})

test_that("any dims of any layout have base R's transform", {
  set.seed(2)
  for (shape in list(c(12, 37), c(67, 9), c(5, 3), c(3, 20, 16), c(2048, 9), c(4608, 8))) {
    z <- random_pairs(shape)
    expected <- array(as.complex(torch$fft$fftn(quad(z))), shape)
    expect_lt(distance(expected, fft(array(as.complex(z), shape))), base_tolerance)
    backwards <- rev(seq_along(shape)) - 1
    for (name in names(fourier_tolerances)) {
      given <- in_precision(z, name)
      expect_lt(distance(torch$fft$fftn(given), expected), fourier_tolerances[[name]])
      expect_lt(distance(torch$fft$fftn(given$permute(backwards)), aperm(expected)), fourier_tolerances[[name]])
      half <- torch$fft$rfftn(given$real, dim = backwards)
      back <- torch$fft$irfftn(half, s = rev(shape), dim = backwards)
      expect_lt(distance(back, as.array(z$real)), fourier_tolerances[[name]])
    }
  }
})

test_that("quad transforms are the correctly rounded sums of the definition", {
  skip_if_not_installed("Rmpfr")
  set.seed(3)
  for (n in c(5, 24, 49, 67)) {
    re <- random_quads(n)
    im <- random_quads(n)
    angles <- 2 * Rmpfr::Const("pi", 300) * (seq_len(n) - 1) / n
    roots <- list(cos = cos(angles), sin = sin(angles))
    given <- list(re = to_mpfr(re, 300), im = to_mpfr(im, 300))
    sums <- function(part, f) {
      do.call(c, lapply(seq_len(n) - 1, function(k) sum(given[[part]] * roots[[f]][((seq_len(n) - 1) * k) %% n + 1])))
    }
    actual <- torch$fft$fft(torch$complex(re, im), norm = "ortho")
    scale <- sqrt(Rmpfr::mpfr(n, 300))
    expect_lt(ulps_off(actual$real, (sums("re", "cos") + sums("im", "sin")) / scale), 0.501)
    expect_lt(ulps_off(actual$imag, (sums("im", "cos") - sums("re", "sin")) / scale), 0.501)
  }
})

test_that("long quad transforms of a ramp have its closed form, and invert", {
  skip_if_not_installed("Rmpfr")
  set.seed(4)
  for (n in c(1155, 2062, 3721, 4099, 6561, 65536)) {
    ramp <- torch$arange(n, dtype = torch$float128)
    k <- c(1, sample((n - 1) %/% 2, 20))
    exact <- n / 2 / tan(Rmpfr::Const("pi", 300) * k / n)
    for (terms in list(torch$fft$fft(ramp), torch$fft$rfft(ramp))) {
      expect_identical(max(abs(terms$real[2:length(terms)] + n / 2))$item(), 0)
      expect_lt(ulps_off(terms$imag[k + 1], exact), 0.501)
    }
    expect_lt(relative_error(torch$fft$irfft(terms, n = n), ramp), 3e-34)
    z <- random_pairs(n, dtype = torch$float128)
    expect_lt(relative_error(parts_of(torch$fft$ifft(torch$fft$fft(z))), parts_of(z)), 3e-34)
  }
})

test_that("a quad term that should be zero is zero", {
  for (n in c(fourier_lengths, 20011)) {
    level <- quad(-1) / 3
    expected <- torch$zeros(n, 2, dtype = torch$float128)
    expected[1, 1] <- level
    expect_true(torch$equal(parts_of(torch$fft$ifft(level$expand(n))), expected))
    expect_true(torch$equal(torch$fft$irfft(level$expand(n %/% 2 + 1), n = n), expected[, 1]))
  }
})

test_that("threads change no result, and CPU levels change no quad", {
  set.seed(5)
  inputs <- list(random_pairs(70000), random_pairs(300, 100), random_pairs(3, 9001))
  quads <- random_pairs(2, 2062, dtype = torch$float128)
  expected <- parts_of(torch$fft$fft2(quads))
  seen <- list()
  on_each_cpu_setting({
    expect_true(torch$equal(parts_of(torch$fft$fft2(quads)), expected))
    results <- lapply(inputs, function(z) as.complex(torch$fft$fftn(z)))
    level <- native("cpu_level")
    if (is.null(seen[[level]])) seen[[level]] <- results else expect_identical(results, seen[[level]])
  })
})

test_that("huge and tiny sequences are transformed as their scaled copies are", {
  set.seed(6)
  for (name in names(fourier_tolerances)) {
    top <- c(float32 = 127, float64 = 1023, float128 = 16383)[[name]]
    scales <- (quad(2)^c(top, 0, 30 - top))$view(3, 1)$to(torch[[name]])
    for (n in c(16, 45, 67, 2048)) {
      x <- 0.5 + torch$rand(n, dtype = torch[[name]]) / 2
      expected <- as.complex(torch$fft$ifft(x)$expand(3, n))
      unscaled <- function(z) torch$complex(z$real / scales, z$imag / scales)
      expect_lt(distance(unscaled(torch$fft$ifft(x * scales)), expected), fourier_tolerances[[name]])
      columns <- torch$fft$ifft((x * scales)$tile(3, 1)$t(), dim = 0)
      expect_lt(distance(unscaled(columns$t()[4:6, ]), expected), fourier_tolerances[[name]])
      half <- torch$fft$ihfft(x * scales)
      expect_lt(distance(unscaled(half), expected[seq_len(half$numel())]), fourier_tolerances[[name]])
      back <- torch$fft$hfft(half, n = n) / scales
      expect_lt(distance(back, as.complex(x$expand(3, n))), 2 * fourier_tolerances[[name]])
    }
    expect_same(parts_of(torch$fft$fft(scales[1, ]$expand(2))), rbind(c(Inf, 0), c(0, 0)))
  }
})

test_that("Inf and NaN fill their own sequence with NaN, and no other", {
  for (name in names(fourier_tolerances)) {
    for (n in c(2, 40, 67, 2048)) {
      x <- torch$ones(9, n, dtype = torch[[name]])
      x[2, 1] <- Inf
      x[9, n] <- NaN
      for (terms in list(torch$fft$fft(x), torch$fft$rfft(x), torch$fft$fft(x$t(), dim = 0)$t())) {
        shares <- parts_of(terms)$isnan()$double()$mean(c(1, 2))
        expect_identical(as.numeric(shares), c(0, 1, 0, 0, 0, 0, 0, 0, 1))
      }
    }
    ignored <- torch$view_as_complex(torch$tensor(rbind(c(4, NaN), c(0, 0), c(4, Inf)), dtype = torch[[name]]))
    expect_same(torch$fft$irfft(ignored), c(2, 0, 2, 0))
  }
})

test_that("narrow dtypes widen, empty batches stay empty, and R's vectors are taken", {
  expect_identical(torch$fft$fft(torch$ones(3, dtype = torch$float16))$dtype, torch$complex64)
  expect_identical(torch$fft$irfft(torch$ones(3, dtype = torch$bfloat16))$dtype, torch$float32)
  expect_identical(dim(torch$fft$rfft(torch$zeros(0, 6))), c(0L, 4L))
  expect_identical(as.complex(torch$fft$fft(torch$zeros(0), n = 2)), c(0i, 0i))
  expect_identical(as.complex(torch$fft$fft(c(1, 2, 3, 4))), fft(1:4))
  expect_identical(as.complex(torch$fft$fftn(torch$tensor(3))), 3 + 0i)
})

test_that("frequencies are computed in their dtype", {
  expect_same(torch$fft$fftfreq(3, dtype = torch$float128), quad(c(0, 1, -1)) / 3)
  expect_lt(relative_error(torch$fft$rfftfreq(7, d = quad("0.1")), quad(0:3) * 10 / 7), 4e-34)
})

test_that("bad arguments are refused by name", {
  x <- torch$ones(2, 3)
  expect_refused(torch$fft$fft(x, n = 0), "shape", "at least 1 point along dim 1, not 0")
  expect_refused(torch$fft$irfft(x[, 1:1, drop = FALSE]), "shape", "at least 1 point")
  expect_refused(torch$fft$fft(x, n = 1e15), "memory", "cannot allocate")
  expect_refused(torch$fft$fft(x, dim = 2), "index", "2")
  expect_refused(torch$fft$fft(torch$tensor(1)$sum()), "shape", "dim")
  expect_refused(torch$fft$fft(x, norm = "unit"), "argument", "ortho")
  expect_refused(torch$fft$rfft(torch$fft$fft(x)), "dtype", "needs real numbers, not complex64")
  expect_refused(torch$fft$fftn(x, s = c(2, 2), dim = 0), "argument", "one size for each")
  expect_refused(torch$fft$fftn(x, s = c(2, 2, 2)), "shape", "3")
  expect_error(torch$fft$fftn(x, dim = c(1, -1)), class = "quadtorch_error")
  expect_refused(torch$fft$rfftn(x, dim = integer()), "argument", "at least one dim")
  expect_refused(torch$fft$fftfreq(0), "argument", "at least 1")
  expect_refused(torch$fft$fftfreq(4, d = 1:2), "shape", "single number")
  expect_refused(torch$fft$fftfreq(4, dtype = torch$int64), "dtype", "int64")
})
