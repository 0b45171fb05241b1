#' Fourier transforms
#'
#' The discrete Fourier transform of `n` numbers `x` is `X[k] = sum(x[j] * exp(-2i * pi * j * k / n))`, where `j` and
#' `k` count from 0. The inverse has `+2i`, and divides by `n`, which base R's `fft(inverse = TRUE)` does not. Each
#' function transforms along some dims, treats the others as a batch, and has gradients of every order. The time grows
#' as `n * log(n)` for every length, though a length with a prime factor over 61 takes several times longer.
#'
#' @section Accuracy:
#' As in any fast transform, errors are relative to the largest terms of a sequence, so a far smaller term has fewer
#' correct digits. In `float32` and `float64` they are a few times the dtype's epsilon. Quads are transformed in 192-bit
#' fixed point, and are rounded once for each dim. Before that rounding, the error is under `1e-52 * n^2` times the
#' largest input, so that a term which should be zero is exactly zero. Their results are the same on every CPU.
#'
#' Along one dim, nothing overflows unless its result does. A sequence that holds `Inf` or `NaN` gives `NaN` in all its
#' terms, and does not affect the other sequences of its batch.
#' @eval op_docs("fourier")
#' @examples
#' # Two tones, sampled 64 times a second.
#' time <- (0:63) / 64
#' signal <- torch$tensor(sin(2 * pi * 5 * time) + cos(2 * pi * 12 * time) / 2)
#' strength <- torch$fft$rfft(signal)$abs()
#' torch$fft$rfftfreq(64, d = 1 / 64)[strength > 1]
#'
#' # Multiplying spectra multiplies polynomials.
#' # This is (1 + x)^100, whose coefficients have up to 30 digits.
#' spectrum <- torch$fft$rfft(quad(c(1, 1)), n = 101)
#' torch$fft$irfft(spectrum^100, n = 101)[51]$round()
#' @include registry.R
NULL

help_page("fourier")
page_arguments(
  input = c(
    "This is a tensor or an R vector or array. The result has its precision, except that 16-bit floats give that of",
    "`float32`, and integers that of the default dtype."
  ),
  dim = c(
    "This is the dim to transform, or the dims, counted from 0, or from -1 at the end. `NULL` means all of them, or",
    "the last `length(s)` if `s` is given."
  ),
  n = c(
    "This is the length of the signal. The input is cut, or padded with zeros, to fit. Half a spectrum does not show",
    "whether its signal's length was odd, so give the length to `irfft()` and `hfft()`, which otherwise take it to be",
    "even."
  ),
  s = "This has a length such as `n` for each dim that is transformed, or -1 for the default.",
  norm = c(
    "This says which direction divides by `n`: `\"backward\"`, the default, or `\"forward\"`. With `\"ortho\"` both",
    "divide by `sqrt(n)`, which preserves the sum of squares."
  ),
  d = "This is the time or distance between two samples."
)
op_help("fft$fft", "Returns the discrete Fourier transform along one dim, as complex numbers.")
op_help("fft$fft2", "Returns the discrete Fourier transform along two dims.")
op_help("fft$fftn", "Returns the discrete Fourier transform along any number of dims.")
op_help("fft$ifft", "Returns the inverse Fourier transform along one dim, which undoes `fft()`.")
op_help("fft$ifft2", "Returns the inverse Fourier transform along two dims, which undoes `fft2()`.")
op_help("fft$ifftn", "Returns the inverse Fourier transform along any number of dims, which undoes `fftn()`.")
op_help(
  "fft$rfft",
  "Returns the first `n %/% 2 + 1` terms of the transform of real numbers. The rest are their conjugates."
)
op_help(
  "fft$rfft2",
  "Returns the transform of real numbers along two dims. The last of them keeps `n %/% 2 + 1` terms."
)
op_help(
  "fft$rfftn",
  "Returns the transform of real numbers along any number of dims. The last of them keeps `n %/% 2 + 1` terms."
)
op_help(
  "fft$irfft",
  "Returns the real signal whose `rfft()` is the input. It ignores imaginary parts that no real signal's transform",
  "has."
)
op_help("fft$irfft2", "Returns the real signal whose `rfft2()` is the input.")
op_help("fft$irfftn", "Returns the real signal whose `rfftn()` is the input.")
op_help(
  "fft$hfft",
  "Returns the transform of a Hermitian signal, which is real. The input is the first half of the signal, and the",
  "second half is taken to mirror its conjugate."
)
op_help("fft$hfft2", "Returns the real transform along two dims of a Hermitian signal, from its first half.")
op_help("fft$hfftn", "Returns the real transform along any number of dims of a Hermitian signal, from its first half.")
op_help("fft$ihfft", "Returns the first half of the Hermitian signal whose `hfft()` is the real input.")
op_help("fft$ihfft2", "Returns the first half of the Hermitian signal whose `hfft2()` is the real input.")
op_help("fft$ihfftn", "Returns the first half of the Hermitian signal whose `hfftn()` is the real input.")
op_help(
  "fft$fftfreq",
  "Returns the frequency of each term of `fft()`, in cycles per unit of `d`. The negative ones come last."
)
op_help("fft$rfftfreq", "Returns the frequency of each term of `rfft()`, which is `(0:(n %/% 2)) / (n * d)`.")
op_help("fft$fftshift", "Returns the terms of a transform in the order of their frequencies, with zero in the middle.")
op_help("fft$ifftshift", "Undoes `fftshift()`, and so returns the terms with that of frequency zero first.")
