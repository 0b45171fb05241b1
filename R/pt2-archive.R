# The members of a .pt2 archive: JSON that describes the program, and the raw elements of its tensors.

pt2_limits <- list(json_bytes = 2^27, items = 1e5, inputs = 1000, path_parts = 64, growth = 100, spare_bytes = 2^26)

# The major version of PyTorch's schema changes whenever an old reader would misread a file.
pt2_schema <- 8

# By their codes in the schema.
pt2_dtypes <- c(
  `1` = "uint8",
  `2` = "int8",
  `3` = "int16",
  `4` = "int32",
  `5` = "int64",
  `6` = "float16",
  `7` = "float32",
  `8` = "float64",
  `10` = "complex64",
  `11` = "complex128",
  `12` = "bool",
  `13` = "bfloat16"
)

pt2_dtype <- function(code) {
  name <- pt2_dtypes[as.character(json_count(code))]
  if (is.na(name)) {
    abort("dtype", "it uses the scalar type ", code, " of PyTorch's schema, which has no dtype here.")
  }
  torch_members[[name]]
}

# The parts of parsed JSON, each checked to be what the schema says.
json_part <- function(x, key, fits = is.list) {
  part <- if (is.list(x) || is.environment(x)) x[[key]]
  if (!fits(part)) {
    abort("format", "its `", key, "` is missing, or is not what PyTorch writes.")
  }
  part
}

json_text <- function(x, key) json_part(x, key, function(part) rlang::is_string(part) && nzchar(part))

json_count <- function(x) {
  if (!is_size(x)) {
    abort("format", "it has something else where a size or a code should be.")
  }
  as.numeric(x)
}

# The name of the one field that a union has.
json_kind <- function(x) {
  if (!is.list(x) || length(names(x)) != 1) {
    abort("format", "it has something else where a tagged value should be.")
  }
  names(x)
}

# A size that may vary stands for the one that the example had.
example_size <- function(size) json_count(size[["as_int"]] %||% size[["as_expr"]][["hint"]][["as_int"]])
example_sizes <- function(meta, key = "sizes") vapply(json_part(meta, key), example_size, 1)

check_item_count <- function(count, what, most = pt2_limits$items) {
  if (count > most) {
    abort("format", "it has more than ", format(most, big.mark = ",", scientific = FALSE), " ", what, ".")
  }
}

open_pt2 <- function(file) {
  entries <- zip_entries(file)
  check_zip_sizes(entries, file)
  names(entries) <- inner_names(entries)
  archive <- as_table(list(file = file, entries = as_table(entries), storages = as_table(), views = as_table()))
  archive$bytes_left <- pt2_limits$spare_bytes + pt2_limits$growth * file.size(file)
  if (!identical(pt2_text(archive, "archive_format"), "pt2")) {
    abort("format", "it is no archive from torch.export.save().")
  }
  if (!identical(pt2_text(archive, "archive_version"), "0")) {
    abort("unsupported", "its archive version is ", strtrim(pt2_text(archive, "archive_version"), 20), ", not 0.")
  }
  archive$big_endian <- identical(pt2_text(archive, "byteorder"), "big")
  archive
}

# Counts memory that is about to be taken, so that a small file cannot ask for much.
spend_bytes <- function(archive, bytes) {
  archive$bytes_left <- archive$bytes_left - bytes
  if (!isTRUE(archive$bytes_left >= 0)) {
    abort("format", "its contents would take over ", pt2_limits$growth, " times the size of the file.")
  }
}

read_pt2_member <- function(archive, name, read, most = Inf) {
  entry <- archive$entries[[name]] %||% abort("format", "it has no member \"", name, "\".")
  if (entry$uncompressed_size > most) {
    abort("format", "its member \"", name, "\" is larger than the limit of ", most, " bytes.")
  }
  spend_bytes(archive, entry$uncompressed_size)
  naming_file("read its member", name, "format", read_zip_member(archive$file, entry, read))
}

pt2_text <- function(archive, name) {
  if (!is.null(archive$entries[[name]])) rawToChar(read_pt2_member(archive, name, bytes_at, 100))
}

pt2_json <- function(archive, name) {
  read <- function(file, start, size) parse_untrusted_json(rawToChar(bytes_at(file, start, size)), "it", TRUE)
  read_pt2_member(archive, name, read, pt2_limits$json_bytes)
}

pt2_program <- function(archive) {
  program <- pt2_json(archive, "models/model.json")
  version <- vapply(json_part(program, "schema_version")[c("major", "minor")], json_count, 1)
  if (version[1] != pt2_schema) {
    abort(
      "unsupported",
      "it has version ",
      paste(version, collapse = "."),
      " of PyTorch's export schema, and only major version ",
      pt2_schema,
      " can be read."
    )
  }
  program
}

pt2_storage <- function(archive, member, dtype) {
  key <- paste(member, unclass(dtype))
  read <- function(file, start, size) {
    read_elements(file, start, size %/% dtype$itemsize, unclass(dtype), archive$big_endian)
  }
  archive$storages[[key]] <- archive$storages[[key]] %||% read_pt2_member(archive, member, read)
  archive$storages[[key]]
}

# A tensor on memory of its own, with the elements that these strides pick from a storage.
picked_elements <- function(archive, storage, sizes, strides, offset) {
  if (length(sizes) != length(strides) || length(sizes) > 64) {
    abort("format", "its sizes and strides do not match.")
  }
  if (any(sizes == 0)) {
    return(storage$new_zeros(sizes))
  }
  if (offset + sum((sizes - 1) * strides) >= length(storage)) {
    abort(
      "format",
      "its shape ",
      shape_text(sizes),
      " points outside the ",
      length(storage),
      " elements that are stored."
    )
  }
  spend_bytes(archive, prod(sizes) * storage$element_size())
  laid <- native("laid_over", elements = storage, size = sizes, stride = strides, offset = offset)
  storage$new_zeros(sizes)$copy_(laid)
}

# Names for the same elements get the same tensor, which is what ties weights.
pt2_tensor <- function(archive, payload, folder) {
  if (!isFALSE(payload[["use_pickle"]])) {
    abort("unsupported", "it is a pickled object, such as a quantized tensor, and not a plain tensor.")
  }
  meta <- json_part(payload, "tensor_meta")
  if (!isTRUE(meta[["layout"]] == 7)) {
    abort("unsupported", "it is sparse.")
  }
  dtype <- pt2_dtype(meta[["dtype"]])
  member <- paste0(folder, json_text(payload, "path_name"))
  layout <- list(example_sizes(meta), example_sizes(meta, "strides"), example_size(meta[["storage_offset"]]))
  is_parameter <- isTRUE(payload[["is_param"]])
  key <- paste(member, unclass(dtype), is_parameter, deparse1(layout))
  if (is.null(archive$views[[key]])) {
    x <- picked_elements(archive, pt2_storage(archive, member, dtype), layout[[1]], layout[[2]], layout[[3]])
    archive$views[[key]] <- if (is_parameter) new_parameter(x, isTRUE(meta[["requires_grad"]])) else x
  }
  archive$views[[key]]
}

# The tensors under "weights" or "constants", by name.
pt2_tensors <- function(archive, what) {
  folder <- paste0("data/", what, "/")
  payloads <- json_part(pt2_json(archive, paste0(folder, "model_", what, "_config.json")), "config")
  check_item_count(length(payloads), "tensors")
  members <- vapply(payloads, json_text, "", "path_name")
  is_last_use <- !duplicated(members, fromLast = TRUE)
  Map(names(payloads), payloads, is_last_use, f = function(name, payload, is_last) {
    x <- naming_file("read its tensor", name, "format", pt2_tensor(archive, payload, folder))
    if (is_last) {
      archive$storages <- as_table()
    }
    x
  })
}
