# The raw elements that files hold. Their `type` is PyTorch's name for them, and is widened if it is no dtype here.

read_elements <- function(file, offset, shape, type, big_endian = FALSE) {
  path <- system_path(file)
  read <- function(dtype) {
    native("read_elements", path = path, offset = offset, shape = shape, dtype = dtype, big_endian = big_endian)
  }
  if (type %in% names(float8_formats)) {
    torch$tensor(float8_formats[[type]], torch$float32)$take(read(torch$uint8)$long())
  } else if (type %in% widened_types) {
    read_unsigned(read, type_width(type))
  } else {
    read(torch[[type]])
  }
}

# In bytes. A type's name holds its number of bits.
type_width <- function(type) if (type == "bool") 1 else as.numeric(gsub("_.*|\\D", "", type)) / 8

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

float8_formats <- list(
  float8_e4m3fn = float8_values(3, bias = 7, nan = c(0x7f, 0xff)),
  float8_e5m2 = float8_values(2, bias = 15, nan = c(0x7d:0x7f, 0xfd:0xff), infinite = 0x7c),
  float8_e4m3fnuz = float8_values(3, bias = 8, nan = 0x80),
  float8_e5m2fnuz = float8_values(2, bias = 16, nan = 0x80),
  float8_e8m0fnu = c(2^(0:254 - 127), NaN)
)

widened_types <- c("uint16", "uint32", "uint64", names(float8_formats))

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
