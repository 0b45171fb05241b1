# Members of a zip file, read by their position. The zip package looks them up by name: that ignores case, and reads
# the whole directory again for each. Some of its versions also crash on a damaged directory.

little_endian <- function(bytes) sum(as.integer(bytes) * 256^(seq_along(bytes) - 1))

# Copies at most `count` bytes between connections.
copy_bytes <- function(from, to, count) {
  while (count > 0 && length(chunk <- readBin(from, "raw", min(count, 2^22))) > 0) {
    writeBin(chunk, to)
    count <- count - length(chunk)
  }
}

# A gzip file is a deflated stream between a fixed header and a checksum, so gzfile() can inflate a member.
inflate_member <- function(archive, entry, path) {
  wrapped <- tempfile()
  on.exit(unlink(wrapped))
  with_connection(file(wrapped, "wb"), function(to) {
    writeBin(as.raw(c(0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 255)), to)
    copy_bytes(archive, to, entry$compressed_size)
    writeBin(c(entry$checksum, as.raw(entry$uncompressed_size %/% 256^(0:3) %% 256)), to)
  })
  with_connection(gzfile(wrapped, "rb"), function(from) {
    with_connection(file(path, "wb"), function(to) copy_bytes(from, to, entry$uncompressed_size))
  })
}

damaged_zip <- function() {
  abort("format", "it is cut short, damaged or no zip file: it has no valid directory at its end.")
}

has_signature <- function(bytes, signature) identical(bytes[1:4], charToRaw(signature))

# The record that points to the directory has 22 bytes, and a comment of up to 65,535 may follow it. In a zip64 file,
# the 20 bytes before it point to a wider one.
zip_directory <- function(file) {
  size <- file.size(file)
  ending <- bytes_at(file, max(0, size - 65577), 65577)
  end <- max(0, grepRaw("PK\5\6", utils::head(ending, -18), fixed = TRUE, all = TRUE))
  inside <- function(start, count) {
    if (end > 0 && start + count <= size) bytes_at(file, start, count) else damaged_zip()
  }
  if (end <= 20 || !has_signature(ending[end - 20:17], "PK\6\7")) {
    return(inside(little_endian(ending[end + 16:19]), little_endian(ending[end + 12:15])))
  }
  record <- inside(little_endian(ending[end - 12:5]), 56)
  if (!has_signature(record, "PK\6\6")) {
    damaged_zip()
  }
  inside(little_endian(record[49:56]), little_endian(record[41:48]))
}

# A number that 4 bytes cannot hold has all their bits set, and stands in the extra field whose tag is 1.
with_zip64 <- function(numbers, extra) {
  wide <- which(numbers == 2^32 - 1)
  at <- 0
  while (length(wide) > 0 && at < length(extra) && little_endian(extra[at + 1:2]) != 1) {
    at <- at + 4 + little_endian(extra[at + 3:4])
  }
  for (i in seq_along(wide)[at + 4 + 8 * seq_along(wide) <= length(extra)]) {
    numbers[wide[i]] <- little_endian(extra[at + 8 * i + -3:4])
  }
  numbers
}

# One entry for each file, under its name. Of two with one name, the later replaces the earlier.
zip_entries <- function(file) {
  directory <- zip_directory(file)
  size <- file.size(file)
  entries <- list()
  names <- list()
  at <- 0
  field <- function(place, count) little_endian(directory[at + place + seq_len(count)])
  while (at < length(directory)) {
    name <- at + 46 + seq_len(field(28, 2))
    extra <- at + 46 + length(name) + seq_len(field(30, 2))
    end <- at + 46 + length(name) + length(extra) + field(32, 2)
    numbers <- c(uncompressed_size = field(24, 4), compressed_size = field(20, 4), offset = field(42, 4))
    entry <- c(as.list(with_zip64(numbers, directory[extra])), list(checksum = directory[at + 17:20]))
    is_inside <- end <= length(directory) && entry$offset + entry$compressed_size <= size
    if (!has_signature(directory[at + 1:4], "PK\1\2") || !is_inside || any(directory[name] == 0)) {
      damaged_zip()
    }
    entries[[length(entries) + 1]] <- entry
    names[[length(entries)]] <- directory[name]
    at <- end
  }
  names <- iconv(names, "UTF-8", "UTF-8", sub = "byte")
  stats::setNames(entries, names)[!endsWith(names, "/") & !duplicated(names, fromLast = TRUE)]
}

# PyTorch puts all members in one folder, which is named after the file.
inner_names <- function(entries) sub("^[^/]*/", "", names(entries))

# Members that share their bytes, or inflate without bound, would let a small file fill the memory or the disk.
check_zip_sizes <- function(entries, file) {
  total <- function(field) sum(vapply(entries, `[[`, 1, field))
  if (total("compressed_size") > file.size(file)) {
    abort("format", "it is damaged: its members claim more bytes than it has.")
  }
  if (total("uncompressed_size") > max(1e8, 100 * file.size(file))) {
    abort("format", "its members would inflate to more than 100 MB and 100 times its size.")
  }
}

# Calls read(file, start, size) on the bytes of a member. One that is not compressed is read where it lies.
read_zip_member <- function(file, entry, read, verify = TRUE) {
  archive <- file(file, "rb")
  on.exit(close(archive))
  seek(archive, entry$offset)
  header <- readBin(archive, "raw", 30)
  if (length(header) < 30 || !has_signature(header, "PK\3\4")) {
    abort("format", "it is not where the archive says.")
  }
  method <- little_endian(header[9:10])
  if (!method %in% c(0, 8) || as.integer(header[7]) %% 2 == 1) {
    abort("format", "it is encrypted, or compressed by another method than deflate.")
  }
  start <- entry$offset + 30 + little_endian(header[27:28]) + little_endian(header[29:30])
  if (method == 8) {
    seek(archive, start)
    file <- tempfile()
    start <- 0
    on.exit(unlink(file), add = TRUE)
    inflate_member(archive, entry, file)
  } else if (entry$uncompressed_size != entry$compressed_size) {
    abort("format", "it is damaged: it has two sizes.")
  }
  if (
    verify &&
      native("checksum", path = system_path(file), offset = start, size = entry$uncompressed_size) !=
        little_endian(entry$checksum)
  ) {
    abort("format", "it is damaged: its checksum is wrong.")
  }
  read(file, start, entry$uncompressed_size)
}
