# Elements that files hold, and that have no dtype of their own.

# An unsigned type widens to a dtype that holds it.
read_unsigned <- function(read, bytes) {
  signed <- read(torch[[paste0("int", 8 * bytes)]])
  if (bytes == 8 && any(signed < 0)) {
    abort("value", "it holds an unsigned 64-bit value that int64 cannot.")
  }
  if (bytes == 8) {
    return(signed)
  }
  wider <- torch[[paste0("int", 16 * bytes)]]
  signed$to(wider)$bitwise_and(torch$tensor(256^bytes - 1, wider))
}

# The values of the bytes 0 to 255, in a format with a sign bit and subnormal numbers. `nan` and `infinite` are bytes.
float8_values <- function(fraction_bits, bias, nan, infinite = NULL) {
  exponent <- 0:127 %/% 2^fraction_bits
  fraction <- 0:127 %% 2^fraction_bits / 2^fraction_bits
  magnitudes <- replace((fraction + (exponent > 0)) * 2^(pmax(exponent, 1) - bias), infinite + 1, Inf)
  replace(c(magnitudes, -magnitudes), nan + 1, NaN)
}

# Under the names that safetensors gives them.
float8_formats <- list(
  F8_E4M3 = float8_values(3, bias = 7, nan = c(0x7f, 0xff)),
  F8_E5M2 = float8_values(2, bias = 15, nan = c(0x7d:0x7f, 0xfd:0xff), infinite = 0x7c),
  F8_E4M3FNUZ = float8_values(3, bias = 8, nan = 0x80),
  F8_E5M2FNUZ = float8_values(2, bias = 16, nan = 0x80),
  F8_E8M0 = c(2^(0:254 - 127), NaN)
)

read_float8 <- function(read, format) {
  torch$tensor(float8_formats[[format]], torch$float32)$take(read(torch$uint8)$long())
}

# NumPy pads each string with zeros to `count` units, which are bytes, or code points of 4 bytes.
read_strings <- function(connection, strings, count, unit, endian) {
  units <- readBin(connection, "integer", strings * count, size = unit, signed = unit > 1, endian = endian)
  decode <- if (unit == 1) function(codes) rawToChar(as.raw(codes)) else intToUtf8
  text <- vapply(seq_len(strings), FUN.VALUE = "", function(i) {
    codes <- units[(i - 1) * count + seq_len(count)]
    codes <- codes[seq_len(max(0, which(!codes %in% 0)))]
    if (isTRUE(all(codes > 0 & codes <= 0x10ffff))) decode(codes) else NA_character_
  })
  if (anyNA(text)) {
    abort("value", "its string ", which(is.na(text))[1], " holds a zero or an invalid character, which R cannot.")
  }
  if (strings > 0) `Encoding<-`(text, ifelse(validUTF8(text), "UTF-8", "bytes")) else text
}
