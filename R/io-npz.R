# An npz file is a zip file of npy files. They pass through a temporary folder.

#' @rdname read_npy
#' @export
read_npz <- function(path, dtype = NULL, float128 = NULL) {
  check_npy_options(dtype, float128)
  folder <- tempfile()
  on.exit(unlink(folder, recursive = TRUE))
  reading(path, function(file) {
    members <- zip::zip_list(file)$filename
    members <- members[!endsWith(members, "/")]
    read_member <- function(member) {
      # Without its folders, a name cannot lead outside the temporary one.
      zip::unzip(file, member, junkpaths = TRUE, exdir = folder)
      on.exit(unlink(folder, recursive = TRUE))
      naming_file(
        "read its member",
        member,
        "format",
        read_npy_file(file.path(folder, basename(member)), dtype, float128)
      )
    }
    stats::setNames(lapply(members, read_member), sub("[.]npy$", "", members))
  })
}

#' @rdname read_npy
#' @export
write_npz <- function(tensors, path, compress = FALSE, float128 = "exact") {
  tensors <- tensors_to_store(tensors)
  check_choice(float128, c("native", "exact"), "float128")
  level <- if (check_flag(compress)) 6 else 0
  unusable <- grepl("[/\\\\:*?\"<>|]", names(tensors)) | duplicated(tolower(names(tensors)))
  if (any(unusable)) {
    abort(
      "argument",
      "\"",
      names(tensors)[unusable][1],
      "\" cannot name a member of an npz file: it must make a file name of its own on any system."
    )
  }
  folder <- tempfile()
  on.exit(unlink(folder, recursive = TRUE))
  writing(path, function(file) {
    dir.create(folder)
    members <- file.path(folder, sprintf("%s.npy", names(tensors)))
    Map(write_npy_file, tensors, members, float128)
    zip::zipr(file, members, compression_level = level)
  })
}
