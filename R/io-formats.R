# Telling what a file is, when it was given to the wrong reader.

format_causes <- c(
  empty = "it is empty, so it may have been cut short.",
  lfs = "it is only a pointer of Git LFS. `git lfs pull` fetches the file itself.",
  text = "it is a text file.",
  rds = "it is an .rds file. Read it with torch$load().",
  npy = "it is an array of NumPy. Read it with read_npy().",
  npz = "it holds arrays of NumPy. Read it with read_npz().",
  pt2 = "it is a .pt2 archive of `torch.export.save()`. Read it with torch$export$load().",
  safetensors = "it is a safetensors file, which holds only tensors. Read it with read_safetensors().",
  checkpoint = paste(
    "it is a pickle, as `torch.save()` writes, and does not say what a model computes. torch$load() reads the weights",
    "in a state dict. For a whole model, use `torch.export.save()` in Python: see ?`exported-programs`."
  ),
  torchscript = paste(
    "it is a TorchScript archive. In Python, save its `state_dict()`, or export the model that it was made from: see",
    "?`exported-programs`."
  )
)

zip_format <- function(entries) {
  inner <- inner_names(entries)
  signs <- c(
    pt2 = any(inner %in% c("archive_format", "serialized_exported_program.json")),
    torchscript = "constants.pkl" %in% inner,
    checkpoint = "data.pkl" %in% inner,
    npz = any(endsWith(inner, ".npy")),
    zip = TRUE
  )
  names(which.max(signs))
}

# A name in `format_causes`, or else "zip" or "unknown".
file_format <- function(file) {
  start <- bytes_at(file, 0, 512)
  begins <- function(bytes, at = 0) {
    bytes <- if (is.character(bytes)) charToRaw(bytes) else as.raw(bytes)
    length(start) >= at + length(bytes) && identical(start[at + seq_along(bytes)], bytes)
  }
  if (begins("PK\3\4")) {
    return(tryCatch(zip_format(zip_entries(file)), quadtorch_error = function(condition) "zip"))
  }
  signs <- c(
    empty = length(start) == 0,
    lfs = begins("version https://git-lfs"),
    npy = begins(npy_magic),
    # The length of a header has 8 bytes, of which the last 4 are zero, and JSON follows.
    safetensors = begins(c(0, 0, 0, 0, utf8ToInt("{")), 4),
    checkpoint = begins(0x80) && as.integer(start[2]) %in% 2:5,
    rds = begins(c(charToRaw("X\n"), raw(3))) || begins("A\n2\n") || begins("A\n3\n"),
    text = length(start) > 2 && all(as.integer(start) %in% c(9:13, 32:255)),
    unknown = TRUE
  )
  names(which.max(signs))
}

# As reading(), but a failure on a file of none of these `formats` says what it is instead.
reading_as <- function(formats, path, read) {
  reading(path, function(file) {
    withCallingHandlers(read(file), error = function(condition) {
      format <- setdiff(file_format(file), formats)
      if (any(format %in% names(format_causes))) {
        abort(error_kind(condition, "format"), format_causes[[format]])
      }
    })
  })
}
