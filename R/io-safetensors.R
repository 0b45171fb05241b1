#' Safetensors files
#'
#' These read and write named tensors in the format that PyTorch users exchange, with no Python. `U16` widens to
#' `int32`, and `U32` and `U64` to `int64`. `F8_E4M3`, `F8_E5M2`, their `FNUZ` forms and `F8_E8M0` widen exactly to
#' `float32`. Packed tensors of 4 or 6 bits, and headers over 100 MB, are refused.
#'
#' The format's only complex type is `complex64`. Write a wider one through `torch$view_as_real()`, or with
#' [write_npz()].
#'
#' The format has no 128-bit type. A `float128` tensor is stored as `U8` with a last dimension of 16, which holds
#' little-endian binary128, and the metadata gets the entry `"quadtorch:<name>": "binary128_v1"`.
#' @param path The file.
#' @param members The names of the tensors to read, or `NULL` for all.
#' @param tensors A named list of tensors or R arrays.
#' @param metadata A named character vector.
#' @return `read_safetensors()` gives a named list of tensors, with any metadata as its attribute `metadata`.
#'   `write_safetensors()` gives the path, invisibly.
#' @seealso [saving], [read_npy()]
#' @examples
#' path <- tempfile()
#' write_safetensors(list(weight = torch$eye(2), third = quad(1) / 3), path, c(epoch = "3"))
#' read_safetensors(path)
#' unlink(path)
#' @export
read_safetensors <- function(path, members = NULL) {
  check_members(members)
  reading_as("safetensors", path, function(file) {
    header <- read_safetensors_header(file)
    metadata <- unlist(header$entries[["__metadata__"]])
    entries <- header$entries[names(header$entries) != "__metadata__"]
    check_safetensors_entries(entries, file.size(file) - header$end)
    markers <- quad_markers(names(entries))
    is_marked <- markers %in% names(metadata)[metadata == "binary128_v1"]
    tensors <- lapply(member_positions(names(entries), members), function(i) {
      reading_member(names(entries)[i], read_safetensor(entries[[i]], is_marked[i], file, header$end))
    })
    metadata <- metadata[!(names(metadata) %in% markers & metadata == "binary128_v1")]
    structure(tensors, metadata = if (length(metadata) > 0) metadata)
  })
}

#' @rdname read_safetensors
#' @export
write_safetensors <- function(tensors, path, metadata = NULL) {
  tensors <- tensors_to_store(tensors)
  if (length(metadata) > 0 && !(is.character(metadata) && rlang::is_dictionaryish(metadata) && !anyNA(metadata))) {
    abort("argument", "`metadata` must be a character vector in which each string has a name of its own.")
  }
  if ("__metadata__" %in% names(tensors) || any(names(metadata) %in% quad_markers(names(tensors)))) {
    abort("argument", "The names \"__metadata__\", and \"quadtorch:<name>\" in the metadata, are reserved.")
  }
  check_safetensors_dtypes(tensors)
  widths <- vapply(tensors, function(x) x$element_size(), 1)
  # Wide elements go first, so that each tensor is aligned.
  order <- order(-widths)
  bytes <- widths * vapply(tensors, length, 1)
  ends <- replace(bytes, order, cumsum(bytes[order]))
  entries <- Map(safetensors_entry, tensors, ends - bytes, ends)
  metadata <- as.list(metadata)
  metadata[quad_markers(names(tensors)[widths == 16])] <- "binary128_v1"
  entries[["__metadata__"]] <- if (length(metadata) > 0) metadata
  json <- if (length(entries) == 0) "{}" else jsonlite::toJSON(entries, auto_unbox = TRUE, json_verbatim = TRUE)
  header <- charToRaw(enc2utf8(json))
  header <- c(header, rep(charToRaw(" "), -length(header) %% 8))
  writing(path, function(file) {
    writeBin(c(as.raw(length(header) %/% 256^(0:7) %% 256), header), file)
    for (x in tensors[order]) {
      native("append_elements", path = system_path(file), x = x)
    }
  })
}

safetensors_codes <- c(
  bool = "BOOL",
  uint8 = "U8",
  int8 = "I8",
  int16 = "I16",
  int32 = "I32",
  int64 = "I64",
  float16 = "F16",
  bfloat16 = "BF16",
  float32 = "F32",
  float64 = "F64",
  complex64 = "C64",
  uint16 = "U16",
  uint32 = "U32",
  uint64 = "U64",
  float8_e4m3fn = "F8_E4M3",
  float8_e5m2 = "F8_E5M2",
  float8_e4m3fnuz = "F8_E4M3FNUZ",
  float8_e5m2fnuz = "F8_E5M2FNUZ",
  float8_e8m0fnu = "F8_E8M0"
)

check_safetensors_dtypes <- function(tensors) {
  dtypes <- vapply(tensors, function(x) unclass(x$dtype), "")
  lacking <- dtypes[!dtypes %in% c(names(safetensors_codes), "float128")]
  if (length(lacking) > 0) {
    abort(
      "dtype",
      "\"",
      names(lacking)[1],
      "\" is ",
      lacking[1],
      ", which safetensors has no type for. Store its torch$view_as_real(), or use write_npz()."
    )
  }
}

quad_markers <- function(names) sprintf("quadtorch:%s", names)

safetensors_entry <- function(x, start, end) {
  # jsonlite would write large numbers with an exponent.
  whole <- function(numbers) {
    structure(paste0("[", paste(sprintf("%.0f", as.numeric(numbers)), collapse = ","), "]"), class = "json")
  }
  list(
    dtype = if (is_quad(x)) "U8" else safetensors_codes[[unclass(x$dtype)]],
    shape = whole(c(dim(x), if (is_quad(x)) 16)),
    data_offsets = whole(c(start, end))
  )
}

read_safetensors_header <- function(file) {
  connection <- file(file, "rb")
  on.exit(close(connection))
  size <- little_endian(readBin(connection, "raw", 8))
  if (size > min(1e8, file.size(file) - 8)) {
    abort("format", "it is cut short, or is no safetensors file: its header claims ", format(size), " bytes.")
  }
  json <- rawToChar(readBin(connection, "raw", size))
  entries <- parse_untrusted_json(json, "its header")
  if (!grepl("^[ \t\r\n]*[{]", json, useBytes = TRUE) || anyDuplicated(names(entries))) {
    abort("format", "its header is not a JSON object with distinct names.")
  }
  list(entries = entries, end = 8 + size)
}

# NA for a code that cannot be read.
safetensors_type <- function(code) names(safetensors_codes)[match(code, safetensors_codes)]

# The tensors must tile the data exactly.
check_safetensors_entries <- function(entries, available) {
  counts <- function(x) is.list(x) && all(vapply(x, is_size, NA))
  spans <- vapply(seq_along(entries), FUN.VALUE = numeric(2), function(i) {
    entry <- entries[[i]]
    name <- names(entries)[i]
    if (
      !is.list(entry) ||
        !rlang::is_string(entry[["dtype"]]) ||
        !counts(entry[["shape"]]) ||
        !counts(entry[["data_offsets"]])
    ) {
      abort("format", "the entry of \"", name, "\" is not valid.")
    }
    span <- as.numeric(entry$data_offsets)
    type <- safetensors_type(entry$dtype)
    bytes <- if (!is.na(type)) prod(as.numeric(entry$shape)) * type_width(type)
    if (length(span) != 2 || !isTRUE(diff(span) == (bytes %||% abs(diff(span))))) {
      abort("format", "the offsets of \"", name, "\" do not fit its shape.")
    }
    span
  })
  spans <- spans[, order(spans[1, ], spans[2, ]), drop = FALSE]
  if (!identical(c(0, spans[2, ]), c(spans[1, ], available))) {
    abort(
      "format",
      "it is cut short or damaged: its tensors do not cover its ",
      format(available, scientific = FALSE),
      " bytes of data."
    )
  }
}

read_safetensor <- function(entry, is_quad, file, origin) {
  type <- safetensors_type(entry$dtype)
  if (is.na(type)) {
    abort("dtype", "it is of type ", entry$dtype, ", which has no dtype here.")
  }
  shape <- as.numeric(entry$shape)
  if (is_quad && !(entry$dtype == "U8" && identical(shape[length(shape)], 16))) {
    abort("format", "a tensor that is marked as float128 is not U8 with a last dimension of 16.")
  }
  start <- origin + entry$data_offsets[[1]]
  read_elements(file, start, shape[seq_len(length(shape) - is_quad)], if (is_quad) "float128" else type)
}
