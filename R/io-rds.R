# Checks that an `.rds` file holds only data, before R's own reader sees it.

# Walks R's serialization format, in which each item is a word of flags, its own data, and then the items that it holds.
check_only_data <- function(connection, size) {
  refuse <- function() {
    abort(
      "unsupported",
      "`weights_only = TRUE` reads only PyTorch's files, and plain data that torch$save() wrote. ",
      "If you trust the file, leave that argument out."
    )
  }
  word <- function() c(readBin(connection, "integer", endian = "big"), NA)[1]
  count <- function() {
    n <- word()
    n <- if (identical(n, -1L)) word() * 2^32 + word() %% 2^32 else n
    if (isTRUE(n >= 0 && n <= size)) n else refuse()
  }
  # Gives 0, which is how many items the bytes hold.
  skip <- function(bytes) 0 * seek(connection, bytes + seek(connection))
  if (!identical(readBin(connection, "raw", 14)[1:6], as.raw(c(0x58, 10, 0, 0, 0, 3)))) {
    refuse()
  }
  skip(count())
  own_namespace <- function() {
    strings <- skip(4) + count()
    if (skip(4) + count() == 9 && identical(readBin(connection, "raw", 9), charToRaw("quadtorch")) && strings > 0) {
      strings - 1
    } else {
      refuse()
    }
  }
  widths <- c(`10` = 4, `13` = 4, `14` = 8, `15` = 16, `24` = 1)
  pending <- 1
  while (pending > 0) {
    flags <- word()
    type <- as.character(flags %% 256L)
    has <- function(bit) flags %/% 2^bit %% 2
    held <- switch(
      if (type %in% names(widths)) "vector" else type,
      vector = skip(widths[[type]] * count()) + has(9),
      `9` = skip(max(0, word())) + has(9), # One string.
      `16` = , # Strings.
      `19` = count() + has(9), # A list.
      `1` = 1, # A name.
      `2` = 2 + has(9) + has(10), # A cell of a pairlist, such as attributes.
      `22` = 2 + has(9), # A pointer, such as a tensor.
      `238` = 3, # A compact vector: its class, its state and its attributes.
      `249` = own_namespace(), # A tensor points to it, so that this package is loaded with it.
      `254` = 0, # NULL.
      `255` = skip(if (flags %/% 256 == 0) 4 else 0), # An earlier name or pointer.
      refuse()
    )
    pending <- pending - 1 + held
  }
}
