# The memory that quad operations need at n = 2048, as multiples of one matrix.
n <- 2048
set.seed(1)
dense <- torch$randn(n, n, dtype = torch$float128)
graded <- dense * 2^sample(0:300, n, replace = TRUE)
works <- list(
  "product, dense" = function() dense %**% dense,
  "product, entries spread over 2^300" = function() graded %**% dense,
  "inverse" = function() solve(dense)
)
for (name in names(works)) {
  seconds <- system.time(bytes <- peak_bytes(works[[name]]))[["elapsed"]]
  cat(sprintf("%-36s scratch %.2fx the result   %.1f s\n", name, bytes / (16 * n^2) - 1, seconds))
}

# With no gradient, four times the tokens should take no more than four times the memory.
encoder <- torch$nn$TransformerEncoderLayer(64, 4, 128, batch_first = TRUE)$eval()
for (tokens in c(1024, 4096, 16384)) {
  x <- torch$randn(1, tokens, 64)
  padding <- torch$zeros(1, tokens, dtype = torch$bool)
  bytes <- peak_bytes(function() with(torch$no_grad(), encoder(x, src_key_padding_mask = padding, is_causal = TRUE)))
  name <- paste("transformer layer,", tokens, "tokens")
  cat(sprintf("%-36s peak %.1f MB, where the scores would take %.0f MB\n", name, bytes / 1e6, 16 * tokens^2 / 1e6))
}
