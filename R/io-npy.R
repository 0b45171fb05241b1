#' NumPy's files
#'
#' These read and write `.npy` and `.npz` files with no Python: format versions 1 to 3, either byte order, and C or
#' Fortran order. `uint16` widens to `int32`, and `uint32` and `uint64` to `int64`. NumPy has no `bfloat16`, so that
#' is written as `float32`. Pickled arrays, and headers over 10,000 bytes, are refused, as are dates and records:
#' `members` reads the rest of a file that has some.
#'
#' An array of strings is read as `character`, with a `dim` if it has two dimensions or more. A member that is no array
#' is read as `raw`. So the files of `scipy.sparse.save_npz()` open, as a list of their parts.
#'
#' @section float128:
#' NumPy's `float128` is the 80-bit x87 format on x86, and true binary128 on Arm Linux, under one code. Both are read
#' exactly. The bytes usually show which it is. Where they do not, you are asked for `float128 =`.
#'
#' Writing gives what NumPy on this platform reads as `longdouble`, with a warning if that loses bits. On Windows that
#' is `float64`.
#' `float128 = "exact"` keeps them all. NumPy opens that as a structured array of dtype
#' `[('binary128_v1', '<u8', (2,))]`, which holds the low and the high word of each number.
#'
#' All of this holds for `complex256` too, which is NumPy's `clongdouble`. Its exact form has the dtype
#' `[('binary128_pair_v1', '<u8', (2, 2))]`, with the real part first.
#' @param path The file.
#' @param dtype A dtype to cast to. `torch$bfloat16` also says that 2-byte void elements, as the ml_dtypes package
#'   saves them, are `bfloat16`. With a dtype, `read_npy()` parses strings as numbers, and `read_npz()` keeps them.
#' @param float128 For reading, `NULL`, `"x87"` or `"binary128"`. For writing, `"native"` or `"exact"`.
#' @param members The names of the members to read, or `NULL` for all.
#' @param x A tensor, or an R array.
#' @param tensors A named list of those.
#' @param compress Whether to deflate the arrays.
#' @return The readers give a tensor, or a named list of them. The writers give the path, invisibly.
#' @seealso [saving], [write_safetensors()]
#' @examples
#' path <- tempfile()
#' write_npy(quad(1:3) / 3, path, float128 = "exact")
#' print(read_npy(path), digits = 34)
#'
#' write_npz(list(a = torch$eye(2), b = 1:3), path)
#' read_npz(path, members = "b")
#' unlink(path)
#' @export
read_npy <- function(path, dtype = NULL, float128 = NULL) {
  check_npy_options(dtype, float128)
  reading_as("npy", path, function(file) {
    x <- read_npy_file(file, dtype, float128)
    if (is.character(x) && !is.null(dtype)) torch$tensor(x, dtype)$reshape(read_npy_header(file)$shape) else x
  })
}

#' @rdname read_npy
#' @export
write_npy <- function(x, path, float128 = "native") {
  x <- tensor_to_store(x)
  check_choice(float128, c("native", "exact"), "float128")
  writing(path, function(file) write_npy_file(x, file, float128))
}

npy_magic <- c(as.raw(0x93), charToRaw("NUMPY"))
npy_exact <- c(float128 = "[('binary128_v1', '<u8', (2,))]", complex256 = "[('binary128_pair_v1', '<u8', (2, 2))]")
npy_codes <- c(
  bool = "b1",
  uint8 = "u1",
  int8 = "i1",
  int16 = "i2",
  int32 = "i4",
  int64 = "i8",
  float16 = "f2",
  float32 = "f4",
  float64 = "f8",
  float128 = "f16",
  complex64 = "c8",
  complex128 = "c16",
  complex256 = "c32"
)
npy_read_codes <- c(npy_codes, uint16 = "u2", uint32 = "u4", uint64 = "u8", float8_e5m2 = "f1", bfloat16 = "V2")

check_npy_options <- function(dtype, float128) {
  check_choice(float128 %||% "x87", c("x87", "binary128"), "float128")
  torch$zeros(0, dtype = dtype)
}

read_npy_header <- function(file, origin = 0, available = file.size(file)) {
  longest <- 10000
  start <- bytes_at(file, origin, min(available, 12 + longest))
  if (length(start) < 12 || !identical(start[1:6], npy_magic)) {
    abort(
      "format",
      "it is not an npy file",
      if (identical(start[1:2], charToRaw("PK"))) ", but a zip file. Try read_npz()",
      "."
    )
  }
  version <- as.integer(start[7])
  if (!version %in% 1:3) {
    abort("format", "it is in npy format ", version, ", and only formats 1 to 3 are known.")
  }
  length_bytes <- if (version == 1) 2 else 4
  size <- little_endian(start[8 + seq_len(length_bytes)])
  offset <- 8 + length_bytes + size
  if (size > longest || offset > length(start)) {
    abort(
      "format",
      "its header claims ",
      format(size, scientific = FALSE),
      " bytes, which is ",
      if (size > longest) "too long." else "more than the file has."
    )
  }
  bytes <- start[8 + length_bytes + seq_len(size)]
  text <- rawToChar(replace(bytes, bytes == 0 | bytes > 127, charToRaw("?")))
  field <- function(name, pattern) {
    found <- regexec(paste0("['\"]", name, "['\"]\\s*:\\s*", pattern), text)[[1]]
    if (found[1] < 0) {
      abort("format", "its header has no valid `", name, "`.")
    }
    substr(text, found[2], found[2] + attr(found, "match.length")[2] - 1)
  }
  sizes <- field("shape", "\\(((\\s*[0-9]+L?\\s*,)*(\\s*[0-9]+L?)?)\\s*\\)")
  list(
    descr = gsub("^['\"]|['\"]$", "", field("descr", "('[^']*'|\"[^\"]*\"|\\[.*\\])")),
    fortran = field("fortran_order", "(True|False)") == "True",
    shape = as.numeric(strsplit(gsub("[^0-9,]", "", sizes), ",", fixed = TRUE)[[1]]),
    offset = offset
  )
}

# The element type of a header, as one of `npy_read_codes` or a type of strings.
npy_code <- function(descr, dtype) {
  code <- if (descr %in% npy_exact) npy_codes[[names(which(npy_exact == descr))]] else sub("^[<>|=]", "", descr)
  if (code == "O") {
    abort("format", "it holds pickled Python objects, which are never read.")
  }
  if (code == "V2" && !identical(dtype, torch$bfloat16)) {
    abort("dtype", "its elements are 2 raw bytes. If they are bfloat16, give `dtype = torch$bfloat16`.")
  }
  if (!code %in% npy_read_codes && !grepl("^[SU][1-9][0-9]{0,8}$", code)) {
    abort("dtype", "its NumPy type ", descr, " has no dtype here.")
  }
  code
}

# The array takes up to `available` bytes of the file, from `origin` on.
read_npy_file <- function(file, dtype, float128, origin = 0, available = file.size(file)) {
  header <- read_npy_header(file, origin, available)
  code <- npy_code(header$descr, dtype)
  width <- as.numeric(substring(code, 2))
  unit <- if (startsWith(code, "U")) 4 else 1
  needed <- header$offset + prod(header$shape) * width * unit
  if (!isTRUE(needed <= available)) {
    abort(
      "format",
      "it is cut short: its shape needs ",
      format(needed, scientific = FALSE),
      " bytes, and it has ",
      format(available, scientific = FALSE),
      "."
    )
  }
  big_endian <- startsWith(header$descr, ">")
  if (grepl("^[SU]", code)) {
    strings <- reading_at(file, origin + header$offset, function(connection) {
      read_strings(connection, prod(header$shape), width, unit, if (big_endian) "big" else "little")
    })
    return(npy_shaped(strings, header))
  }
  shape <- if (header$fortran) rev(header$shape) else header$shape
  x <- read_elements(file, origin + header$offset, shape, names(which(npy_read_codes == code)), big_endian)
  if (has_quad_precision(x) && !header$descr %in% npy_exact) {
    x <- from_parts(from_long_double(real_view(x), float128), x)
  }
  (if (header$fortran) x$T else x)$to(dtype = dtype)
}

npy_shaped <- function(values, header) {
  if (length(header$shape) < 2) {
    return(values)
  }
  if (header$fortran) array(values, header$shape) else aperm(array(values, rev(header$shape)))
}

# The way back from real_view(), to the kind of `model`.
from_parts <- function(parts, model) {
  if (model$is_complex()) torch$view_as_complex(parts$contiguous())$detach() else parts
}

from_long_double <- function(bytes, format) {
  seen <- native("extended_evidence", bytes = bytes)
  if (identical(format, "x87") && !seen$valid) {
    abort("format", "its bytes are not valid x87 numbers. Try `float128 = \"binary128\"`.")
  }
  if ((format %||% long_double_format(seen)) == "x87") native("from_extended", bytes = bytes) else bytes
}

# Any bytes are binary128, so only x87 can be ruled out. Beyond that, one reading must be absurd.
long_double_format <- function(seen) {
  if (!seen$valid) {
    return("binary128")
  }
  if (seen$zero_padding || (seen$ordinary && !seen$ordinary_as_binary128)) {
    return("x87")
  }
  if (!seen$zeros) {
    abort(
      "format",
      "its float128 bytes make sense in two formats. ",
      "Give `float128 = \"x87\"` if x86 wrote it, or \"binary128\" if Arm did."
    )
  }
  warn("float128", "The file is read as binary128. As x87 it would be all zeros: if so, give `float128 = \"x87\"`.")
  "binary128"
}

# On Windows, R's compiler has an 80-bit long double, but NumPy's compiler has a plain double.
numpy_long_digits <- function(os = .Platform$OS.type) if (os == "windows") 53 else native("long_double_digits")

# The elements to write for this platform's `longdouble`, and their NumPy type.
to_long_double <- function(x, digits = numpy_long_digits()) {
  descr <- sprintf("'<%s%d'", if (x$is_complex()) "c" else "f", x$element_size() / if (digits == 53) 2 else 1)
  if (digits == 113) {
    return(list(elements = x, descr = descr))
  }
  x <- real_view(x)
  elements <- if (digits == 64) native("to_extended", x = x) else x$double()
  kept <- if (digits == 64) native("from_extended", bytes = elements) else elements
  if (any(kept != x & !is.na(x))) {
    warn(
      "precision",
      "NumPy's longdouble has ",
      digits,
      " bits here, so the values are rounded. `float128 = \"exact\"` keeps all 113."
    )
  }
  list(elements = elements, descr = descr)
}

write_npy_file <- function(x, file, float128) {
  if (x$dtype == torch$bfloat16) {
    x <- x$float()
  }
  stored <- if (!has_quad_precision(x)) {
    list(elements = x, descr = paste0(if (x$element_size() == 1) "'|" else "'<", npy_codes[[unclass(x$dtype)]], "'"))
  } else if (float128 == "exact") {
    list(elements = x, descr = npy_exact[[unclass(x$dtype)]])
  } else {
    to_long_double(x)
  }
  sizes <- paste(sprintf("%.0f,", as.numeric(dim(x))), collapse = " ")
  text <- paste0("{'descr': ", stored$descr, ", 'fortran_order': False, 'shape': (", sizes, "), }")
  # The data start at a multiple of 64 bytes.
  text <- paste0(text, strrep(" ", -(nchar(text) + 11) %% 64), "\n")
  writeBin(c(npy_magic, as.raw(c(1, 0, nchar(text) %% 256, nchar(text) %/% 256)), charToRaw(text)), file)
  native("append_elements", path = system_path(file), x = stored$elements)
}
