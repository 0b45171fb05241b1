# An npz file is a zip file of npy files.

#' @rdname read_npy
#' @export
read_npz <- function(path, dtype = NULL, float128 = NULL, members = NULL) {
  check_npy_options(dtype, float128)
  check_members(members)
  reading_as(c("npz", "zip"), path, function(file) {
    entries <- zip_entries(file)
    read_member <- function(i) {
      name <- names(entries)[i]
      read <- function(file, start, size) {
        is_array <- endsWith(name, ".npy") || identical(bytes_at(file, start, min(size, 6)), npy_magic)
        if (is_array) read_npy_file(file, dtype, float128, start, size) else bytes_at(file, start, size)
      }
      reading_member(name, read_zip_member(file, entries[[i]], read))
    }
    lapply(member_positions(sub("[.]npy$", "", names(entries)), members), read_member)
  })
}

#' @rdname read_npy
#' @export
write_npz <- function(tensors, path, compress = FALSE, float128 = "exact") {
  tensors <- tensors_to_store(tensors)
  check_choice(float128, c("native", "exact"), "float128")
  level <- if (check_flag(compress)) 6 else 0
  unusable <- grepl("[/\\\\:*?\"<>|]", names(tensors))
  if (any(unusable)) {
    abort(
      "argument",
      "\"",
      names(tensors)[unusable][1],
      "\" cannot name a member of an npz file: it must make a file name on any system."
    )
  }
  folder <- tempfile()
  on.exit(unlink(folder, recursive = TRUE))
  writing(path, function(file) {
    # Each has its own folder, since a file system may not tell "X" from "x".
    members <- file.path(folder, seq_along(tensors), sprintf("%s.npy", names(tensors)))
    lapply(dirname(members), dir.create, recursive = TRUE)
    Map(write_npy_file, tensors, members, float128)
    zip::zipr(file, members, recurse = FALSE, compression_level = level)
  })
}
