#' Fourier transforms
#'
#' The discrete Fourier transform of `n` numbers `x` is `X[k] = sum(x[j] * exp(-2i * pi * j * k / n))`, where `j` and
#' `k` count from 0. The inverse has `+2i`, and divides by `n`, which base R's `fft(inverse = TRUE)` does not. Each
#' function transforms along some dims, treats the others as a batch, and has gradients of every order. The time grows
#' as `n * log(n)` for every length, though a length with a prime factor over 61 takes several times longer.
#'
#' @section Arguments:
#' * `input` is a tensor or an R vector or array. The result has its precision, except that 16-bit floats give that of
#'   `float32`, and integers that of the default dtype.
#' * `dim` is the dim to transform, or the dims, counted from 0, or from -1 at the end. `NULL` means all of them, or
#'   the last `length(s)` if `s` is given.
#' * `n` is the length of the signal, and `s` has one such length for each dim, or -1 for the default. The input is cut,
#'   or padded with zeros, to fit. Half a spectrum does not show whether its signal's length was odd, so give the
#'   length to `irfft()` and `hfft()`, which otherwise take it to be even.
#' * `norm` says which direction divides by `n`: `"backward"`, the default, or `"forward"`. With `"ortho"` both
#'   divide by `sqrt(n)`, which preserves the sum of squares.
#' * `d` is the time or distance between two samples.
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
#' # Multiplying spectra multiplies polynomials. This is (1 + x)^100, whose coefficients have up to 30 digits.
#' spectrum <- torch$fft$rfft(quad(c(1, 1)), n = 101)
#' torch$fft$irfft(spectrum^100, n = 101)[51]$round()
#' @include registry.R
NULL

help_page("fourier")
op_help("fft$fft", "The transform along one dim.")
op_help("fft$fft2", "Along two dims.")
op_help("fft$fftn", "Along any number of dims.")
op_help("fft$ifft", "The inverse transform along one dim.")
op_help("fft$ifft2", "Along two dims.")
op_help("fft$ifftn", "Along any number of dims.")
op_help("fft$rfft", "The first `n %/% 2 + 1` terms of the transform of real numbers. The rest are their conjugates.")
op_help("fft$rfft2", "Along two dims, of which the last is halved.")
op_help("fft$rfftn", "Along any number of dims, of which the last is halved.")
op_help("fft$irfft", "The inverse of `rfft()`. It ignores imaginary parts that no real signal's transform has.")
op_help("fft$irfft2", "The inverse of `rfft2()`.")
op_help("fft$irfftn", "The inverse of `rfftn()`.")
op_help("fft$hfft", "The transform, which is real, of a signal whose second half mirrors the conjugate of this half.")
op_help("fft$hfft2", "Along two dims.")
op_help("fft$hfftn", "Along any number of dims.")
op_help("fft$ihfft", "The inverse of `hfft()`.")
op_help("fft$ihfft2", "The inverse of `hfft2()`.")
op_help("fft$ihfftn", "The inverse of `hfftn()`.")
op_help("fft$fftfreq", "The frequency of each term of `fft()`, in cycles per unit of `d`. The negative ones come last.")
op_help("fft$rfftfreq", "The same for `rfft()`.")
op_help("fft$fftshift", "Puts terms in the order of their frequencies, with zero in the middle.")
op_help("fft$ifftshift", "Undoes that.")
