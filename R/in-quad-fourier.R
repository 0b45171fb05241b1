# Fourier transforms inside in_quad(). convolve() and the spectra of stats are R code over these, and are followed.
#' @include in-quad-replacements.R
NULL

replace_function("stats", "fft", function(z, inverse = FALSE) fourier_transform("fft", z, inverse, sys.call()))
replace_function("stats", "mvfft", function(z, inverse = FALSE) fourier_transform("mvfft", z, inverse, sys.call()))

fourier_transform <- function(name, z, inverse, call) {
  z <- enter_quad(z)
  inverse <- nearest_doubles(inverse)
  by_base <- function(z) rehearse(unfollowed("stats", name)(z, inverse), call)
  if (!is_any_number(z) || length(z) == 0 || (name == "mvfft" && !is.matrix(z))) {
    return(left_to_base(name, by_base(nearest_doubles(z)), call))
  }
  # Base R's time grows with the square of a prime length, so it rehearses in full only to place the NAs.
  is_inverse <- Im(by_base(matrix(c(0, 1, 0)))[2]) > 0
  kinds <- same_kinds(z)
  template <- if (anyNA(unclass(kinds))) by_base(kinds) else zeros_like(z)
  values <- quad_tensor(z)
  along <- if (name == "mvfft") 0L else seq_len(values$ndim) - 1L
  # R scales neither direction.
  transform <- if (is_inverse) torch$fft$ifftn else torch$fft$fftn
  shaped_as(
    template,
    unshrunk(transform(shrunk(values), dim = along, norm = if (is_inverse) "forward" else "backward"))
  )
}
