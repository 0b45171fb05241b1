# Members of a zip file, read by their position. The zip package looks them up by name: that ignores case, and reads
# the whole directory again for each.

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

# One entry for each file, under its name. Of two with one name, the later replaces the earlier.
zip_entries <- function(file) {
  listed <- zip::zip_list(file)
  kept <- which(!endsWith(listed$filename, "/") & !duplicated(listed$filename, fromLast = TRUE))
  entry <- function(offset, compressed_size, uncompressed_size, crc32) {
    list(
      offset = offset,
      compressed_size = compressed_size,
      uncompressed_size = uncompressed_size,
      checksum = writeBin(crc32, raw(), endian = "little")
    )
  }
  entries <- Map(entry, listed$offset, listed$compressed_size, listed$uncompressed_size, as.integer(listed$crc32))
  stats::setNames(entries[kept], listed$filename[kept])
}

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
  if (length(header) < 30 || !identical(header[1:4], charToRaw("PK\3\4"))) {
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
