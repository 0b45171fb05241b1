# The peaks of the package's own allocations.
start_group("Memory for quad matrices")
scratch <- function(title, f, a, ...) {
  operands <- list(a, ...)
  used <- time_and_peak(function() do.call(f, operands))
  figures <- c(used[["seconds"]], used[["bytes"]] / (16 * length(a)) - 1)
  record(paste0(title, ", n = ", nrow(a)), figures, c("s", "scratch, as a multiple of the result's size"))
}
n <- 2048
dense <- torch$randn(n, n, dtype = torch$float128)
scratch("product", torch$mm, dense, dense)
scratch("product of entries spread over 2^300", torch$mm, dense * 2^sample(0:300, n, replace = TRUE), dense)
for (size in n / c(4, 2, 1)) {
  scratch("inverse", solve, dense[1:size, 1:size]$contiguous())
}

# With no gradient, four times the tokens should take no more than four times the memory.
start_group("Memory for a transformer layer")
heads <- 4
encoder <- torch$nn$TransformerEncoderLayer(64, heads, 128, batch_first = TRUE)$eval()
for (tokens in c(1024, 4096, 16384)) {
  x <- torch$randn(1, tokens, 64)
  padding <- torch$zeros(1, tokens, dtype = torch$bool)
  bytes <- peak_bytes(function() with(torch$no_grad(), encoder(x, src_key_padding_mask = padding, is_causal = TRUE)))
  figures <- c(bytes, 4 * heads * tokens^2) / 1e6
  record(paste(format(tokens, big.mark = ","), "tokens"), figures, c("peak MB", "MB that all the scores would take"))
}
