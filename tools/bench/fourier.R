# Quad Fourier transforms on one thread, beside FFTW's quad build. Those in float32 are among the tasks of dense.R.
set.seed(1)
threads <- torch$get_num_threads()
torch$set_num_threads(1)
has_fftw <- system2("g++", "-std=gnu++17 -O2 tools/bench/fftw.cpp -lfftw3q -lquadmath -o build/fftw", stderr = FALSE) ==
  0
if (!has_fftw) {
  cat("Not installed: FFTW\n")
}
for (n in c(65536, 65537, 100000)) {
  signal <- torch$view_as_complex(torch$randn(n, 2, dtype = torch$float128))
  ours <- best_seconds(function() torch$fft$fft(signal))
  cat(sprintf("%-52s %8.4f s\n", sprintf("complex256 FFT of %d points", n), ours))
  if (has_fftw) {
    report_peer("FFTW, quad", as.numeric(system2("build/fftw", sprintf("%d", n), stdout = TRUE)), ours)
  }
}
torch$set_num_threads(threads)
