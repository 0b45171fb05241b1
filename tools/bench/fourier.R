# Quad Fourier transforms on one thread. Those in float32 are among the tasks of dense.R.
torch$set_num_threads(1)
start_group("Quad Fourier transforms")
for (n in c(65536L, 65537L, 100000L)) {
  signal <- torch$view_as_complex(torch$randn(n, 2, dtype = torch$float128))
  race(paste(format(n, big.mark = ","), "points"), best_seconds(function() torch$fft$fft(signal)), "FFTW", n)
}
