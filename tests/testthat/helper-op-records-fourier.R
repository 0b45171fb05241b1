# PyTorch's transforms refuse 16-bit floats on the CPU.
fourier_dtypes <- c("bool", integer_dtypes, "float32", "float64")

op_record(
  torch$fft$fft(x),
  torch$fft$fft(x, n = 7L, dim = 0L, norm = "ortho"),
  torch$fft$fft(cube, n = 3L, norm = "forward"),
  dtypes = fourier_dtypes
)
op_record(torch$fft$ifft(x), torch$fft$ifft(cube, 5L, 1L, "forward"), dtypes = fourier_dtypes)
op_record(
  torch$fft$rfft(x),
  torch$fft$rfft(x, dim = 0L, norm = "ortho"),
  torch$fft$rfft(v, n = 1L),
  dtypes = fourier_dtypes
)
op_record(
  torch$fft$irfft(x),
  torch$fft$irfft(x, n = 5L, norm = "forward"),
  torch$fft$irfft(x, n = 8L, dim = 0L, norm = "ortho"),
  dtypes = fourier_dtypes
)
op_record(torch$fft$hfft(x), torch$fft$hfft(x, 5L, 0L, "forward"), dtypes = fourier_dtypes)
op_record(torch$fft$ihfft(x), torch$fft$ihfft(x, 5L, 0L, "forward"), dtypes = fourier_dtypes)

op_record(torch$fft$fft2(cube), torch$fft$fft2(x, s = c(4L, 3L), norm = "ortho"), dtypes = fourier_dtypes)
op_record(torch$fft$ifft2(cube), torch$fft$ifft2(cube, dim = c(2L, 0L)), dtypes = fourier_dtypes)
op_record(torch$fft$rfft2(cube), torch$fft$rfft2(cube, dim = c(2L, 1L)), dtypes = fourier_dtypes)
op_record(torch$fft$irfft2(cube), torch$fft$irfft2(x, s = c(2L, 5L)), dtypes = fourier_dtypes)
op_record(torch$fft$hfft2(cube), dtypes = fourier_dtypes)
op_record(torch$fft$ihfft2(cube), dtypes = fourier_dtypes)

op_record(torch$fft$fftn(cube), torch$fft$fftn(cube, s = c(-1L, 5L)), dtypes = fourier_dtypes)
op_record(torch$fft$ifftn(cube), torch$fft$ifftn(cube, dim = c(0L, 2L), norm = "ortho"), dtypes = fourier_dtypes)
op_record(torch$fft$rfftn(cube), torch$fft$rfftn(cube, c(3L, 5L), c(2L, 0L), "forward"), dtypes = fourier_dtypes)
op_record(torch$fft$irfftn(cube), torch$fft$irfftn(cube, s = c(4L, -1L)), dtypes = fourier_dtypes)
op_record(torch$fft$hfftn(cube), torch$fft$hfftn(cube, s = c(2L, 5L), norm = "forward"), dtypes = fourier_dtypes)
op_record(torch$fft$ihfftn(cube), torch$fft$ihfftn(cube, dim = c(2L, 1L), norm = "ortho"), dtypes = fourier_dtypes)

op_record(torch$fft$fftfreq(5L), torch$fft$fftfreq(6L, d = 0.3, dtype = torch$float64), torch$fft$fftfreq(1L))
op_record(torch$fft$rfftfreq(5L), torch$fft$rfftfreq(6L, d = 2L, dtype = torch$float64))
op_record(torch$fft$fftshift(x), torch$fft$fftshift(cube, dim = 1L), torch$fft$fftshift(none))
op_record(torch$fft$ifftshift(x), torch$fft$ifftshift(cube, dim = c(1L, -1L)))
