# The files of torch.save(): a pickle in which each tensor is a call that lays sizes and strides over a storage, and the
# raw elements of each storage. They are members of a zip file, or, before PyTorch 1.6, follow each other.

storage_types <- c(
  Bool = "bool",
  Byte = "uint8",
  Char = "int8",
  Short = "int16",
  Int = "int32",
  Long = "int64",
  Half = "float16",
  BFloat16 = "bfloat16",
  Float = "float32",
  Double = "float64",
  ComplexFloat = "complex64",
  ComplexDouble = "complex128"
)
names(storage_types) <- paste0("torch.", names(storage_types), "Storage")
storage_types[["torch.storage.UntypedStorage"]] <- "uint8"

# Patterns of names that stand for something that is not read, and what to say of it.
refused_globals <- c(
  "^torch[.]_utils[.]_rebuild_sparse" = "a sparse tensor. Save its `to_dense()`",
  "^torch[.](_utils[.]_rebuild_qtensor|QU?Int)" = "a quantized tensor. Save its `dequantize()`",
  "^torch[.]_utils[.]_rebuild_nested" = "a nested tensor. Save its `unbind()`",
  "^torch[.]_utils[.]_rebuild_meta" = "a tensor of the meta device, which has no values. Save one that has",
  "^torch[.](complex32|float4|bits|q?u?int\\d)" = "a type that has no dtype here. Convert it before you save it",
  "^numpy[.]" = "an array or number of NumPy. Save its `torch.as_tensor()` or its `tolist()`",
  "." = paste(
    "a Python class or function, and no code is ever run. For a model, save its `state_dict()`, or use",
    "`torch.export.save()` and torch$export$load(). Save other objects as dicts"
  )
)

checkpoint_global <- function(name) {
  type <- if (startsWith(name, "torch.")) substring(name, 7)
  if (isTRUE(type %in% storage_types)) {
    return(new_dtype(type))
  }
  if (!name %in% c(names(storage_types), names(checkpoint_calls), "torch.Tensor", paste0("torch.", widened_types))) {
    cause <- refused_globals[[which(vapply(names(refused_globals), grepl, NA, name))[1]]]
    abort("unsupported", "it holds ", encodeString(name, quote = "`"), ", ", cause, ".")
  }
  name
}

pickled_sizes <- function(x) {
  if (!is.list(x) || !all(vapply(x, is_size, NA))) {
    damaged_pickle("a size, stride or offset is not valid")
  }
  as.numeric(x)
}

# PyTorch marks a view as conjugated or negated. Here that is done to a copy of its storage.
rebuild_tensor <- function(
  storages,
  storage,
  offset,
  size,
  stride,
  requires_grad = FALSE,
  hooks,
  marks = NULL,
  type = NULL
) {
  if (is.object(marks) || !all(names(marks) %in% c("conj", "neg"))) {
    damaged_pickle("a tensor has an unknown mark")
  }
  if (!is.null(type) && !rlang::is_string(type, c(storage_types, widened_types))) {
    damaged_pickle("a tensor has no dtype")
  }
  elements <- storages$elements(storage, type, isTRUE(marks[["conj"]]), isTRUE(marks[["neg"]]))
  tensor <- native(
    "laid_over",
    elements = elements,
    size = pickled_sizes(size),
    stride = pickled_sizes(stride),
    offset = pickled_sizes(list(offset))
  )
  if (isTRUE(requires_grad)) tensor$requires_grad_() else tensor
}

rebuild_parameter <- function(storages, data, requires_grad, ...) {
  if (!is_tensor(data)) {
    damaged_pickle("a parameter has no tensor")
  }
  new_parameter(data, isTRUE(requires_grad))
}

checkpoint_call <- function(storages, callee, arguments) {
  rebuild <- if (rlang::is_string(callee)) checkpoint_calls[[callee]]
  if (is.null(rebuild) || !is.list(arguments) || !is.null(names(arguments))) {
    damaged_pickle("a call is not valid")
  }
  do.call(rebuild, c(list(storages), arguments))
}

checkpoint_calls <- list(
  torch._utils._rebuild_tensor = rebuild_tensor,
  torch._utils._rebuild_tensor_v2 = rebuild_tensor,
  torch._utils._rebuild_tensor_v3 = function(storages, storage, offset, size, stride, grad, hooks, type, marks = NULL) {
    if (!rlang::is_string(type)) {
      damaged_pickle("a tensor has no dtype")
    }
    rebuild_tensor(storages, storage, offset, size, stride, grad, hooks, marks, sub("^torch[.]", "", unclass(type)))
  },
  torch._utils._rebuild_parameter = rebuild_parameter,
  torch._utils._rebuild_parameter_with_state = rebuild_parameter,
  # A tensor that has Python attributes, such as an nn.Buffer.
  torch._tensor._rebuild_from_type_v2 = function(storages, callee, class, arguments, attributes) {
    checkpoint_call(storages, callee, arguments)
  },
  torch.Size = function(storages, sizes) torch$Size(pickled_sizes(sizes)),
  torch.device = function(storages, type, index = if (identical(type, "cuda")) 0) {
    if (!rlang::is_string(type) || nchar(type, "bytes") > 20) {
      damaged_pickle("a device is not valid")
    }
    new_device(if (is.null(index) || type == "cpu") type else sprintf("%s:%.0f", type, pickled_sizes(list(index))))
  }
)

# A reference to a storage is a tuple of "storage", its class, its key, its device and its number of elements.
storage_record <- function(id) {
  is_valid <- is.list(id) &&
    length(id) %in% 5:6 &&
    identical(id[[1]], "storage") &&
    rlang::is_string(id[[2]], names(storage_types)) &&
    rlang::is_string(id[[3]]) &&
    is_size(id[[5]]) &&
    is.null(id[6][[1]])
  if (!is_valid) {
    damaged_pickle("a reference to a storage is not valid")
  }
  type <- storage_types[[id[[2]]]]
  list(key = id[[3]], type = type, bytes = id[[5]] * type_width(type))
}

# Unpickles tensors. with_storage(key, read) calls read(file, start, size) on the bytes of a storage. Each is read once
# for each type that it is seen as, and stands in the pickle as the flat tensor of its elements.
unpickle_tensors <- function(bytes, start, with_storage, big_endian, device) {
  loaded <- utils::hashtab()
  readings <- utils::hashtab()
  records <- utils::hashtab("address")
  elements_of <- function(record, type = record$type, conj = FALSE, neg = FALSE) {
    name <- list(record$key, record$bytes, type, conj, neg)
    if (is.null(loaded[[name]])) {
      utils::sethash(readings, record$key, 1 + utils::gethash(readings, record$key, 0))
      if (readings[[record$key]] > 4) {
        oversized_pickle(4, "types for one storage")
      }
      elements <- with_storage(record$key, function(file, start, size) {
        if (size != record$bytes || size %% type_width(type) != 0) {
          abort("format", sprintf("it is damaged: a storage has %.0f bytes, and should have %.0f.", size, record$bytes))
        }
        read_elements(file, start, size / type_width(type), type, big_endian)
      })
      if (conj) {
        elements <- elements$conj()
      }
      if (neg) {
        elements <- elements$neg()
      }
      if (device$type != "cpu") {
        elements <- elements$to(device)
      }
      utils::sethash(records, elements, record)
      utils::sethash(loaded, name, elements)
    }
    loaded[[name]]
  }
  storages <- list(elements = function(storage, type, conj, neg) {
    record <- records[[storage]] %||% damaged_pickle("a tensor has no storage")
    elements_of(record, type %||% record$type, conj, neg)
  })
  meanings <- list(
    global = checkpoint_global,
    call = function(callee, arguments) checkpoint_call(storages, callee, arguments),
    persistent = function(id) elements_of(storage_record(id))
  )
  unpickle(bytes, meanings, start)$value
}

read_zip_checkpoint <- function(file, device = new_device("cpu")) {
  entries <- zip_entries(file)
  check_zip_sizes(entries, file)
  members <- checkpoint_members(entries)
  with_member <- function(name, read) {
    entry <- members[[name]] %||%
      abort("format", "it lacks its member ", encodeString(strtrim(name, 100), quote = "\""), ".")
    # PyTorch can be told to write zeros for the checksums.
    read_zip_member(file, entry, read, verify = any(entry$checksum != 0))
  }
  whole <- function(file, start, size) {
    if (size > pickle_limits$bytes) {
      oversized_pickle(pickle_limits$bytes, "bytes")
    }
    bytes_at(file, start, size)
  }
  order <- if (is.null(members[["byteorder"]])) "little" else pickled_text(with_member("byteorder", whole))
  if (!rlang::is_string(order, c("little", "big"))) {
    abort("format", "its byte order is neither little nor big.")
  }
  with_storage <- function(key, read) with_member(paste0("data/", key), read)
  unpickle_tensors(with_member("data.pkl", whole), 0, with_storage, order == "big", device)
}

# A table of the members, by their names inside the archive's one folder.
checkpoint_members <- function(entries) {
  inner <- inner_names(entries)
  format <- zip_format(entries)
  if (format %in% c("pt2", "torchscript")) {
    abort("unsupported", format_causes[[format]])
  }
  if (sum(inner == "data.pkl") != 1) {
    abort("format", "it is a zip file, but not one that `torch.save()` wrote.")
  }
  members <- utils::hashtab()
  for (i in seq_along(entries)) {
    members[[inner[i]]] <- entries[[i]]
  }
  members
}

# The older format is five pickles: a magic number, a version, a note on the machine, the value, and the keys of the
# storages. Those follow, each after its count of elements. The value is read twice, since only it has their types.
read_legacy_checkpoint <- function(file, device) {
  bytes <- bytes_at(file, 0, min(file.size(file), pickle_limits$bytes))
  sizes <- utils::hashtab()
  survey <- list(global = checkpoint_global, call = function(callee, arguments) "", persistent = function(id) {
    record <- storage_record(id)
    utils::sethash(sizes, record$key, record$bytes)
    ""
  })
  part <- unpickle(bytes, survey)
  if (!identical(part$value, "119547037146038801333356")) {
    abort("format", "it is a pickle, but not one that `torch.save()` wrote.")
  }
  starts <- numeric()
  for (i in 1:4) {
    starts[i] <- part$end
    part <- unpickle(bytes, survey, part$end)
  }
  offsets <- utils::hashtab()
  end <- part$end
  for (key in part$value) {
    offsets[[key]] <- end + 8
    end <- end + 8 + (sizes[[key]] %||% damaged_pickle("it lists a storage that it does not use"))
  }
  if (end > file.size(file)) {
    abort("format", "it is cut short: it ends before its storages do.")
  }
  with_storage <- function(key, read) read(file, offsets[[key]] %||% damaged_pickle("it lacks a storage"), sizes[[key]])
  unpickle_tensors(bytes, starts[3], with_storage, FALSE, device)
}
