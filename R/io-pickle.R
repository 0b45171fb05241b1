# Python's pickle format, protocols 2 to 5, read as data. A pickle is a program for a stack machine. This one builds
# numbers, text and containers. What a name, a call or a reference to outside data means is left to its caller.

pickle_limits <- list(bytes = 1e8, instructions = 1e7, containers = 1e6, depth = 100, repeats = 1e6)

damaged_pickle <- function(...) abort("format", "its pickle is damaged: ", ..., ".")

oversized_pickle <- function(limit, what) {
  abort("format", "its pickle has more than ", format(limit, big.mark = ",", scientific = FALSE), " ", what, ".")
}

# Reads the pickle that follows the first `start` bytes, and gives its `value` and its `end`. `meanings` has:
# * global(name), which gives what stands for a name such as "torch.float32", or refuses it;
# * call(callee, arguments), for all but Python's own types;
# * persistent(id), for data that lie outside the pickle.
unpickle <- function(bytes, meanings, start = 0) {
  machine <- pickle_machine(bytes, meanings, start)
  instructions <- pickle_instructions
  code <- machine$next_code
  while ((index <- code()) != 0x2e) {
    run <- instructions[[index + 1L]]
    if (is.null(run)) {
      abort("format", "its pickle is damaged, or not of protocols 2 to 5: it has the instruction ", index, ".")
    }
    run(machine)
  }
  list(value = pickled_value(machine$pop(1)[[1]]), end = machine$position())
}

pickle_machine <- function(bytes, meanings, at) {
  stack <- memo <- list()
  marks <- numeric()
  top <- bottom <- steps <- containers <- work <- 0
  size <- length(bytes)
  # Each value takes a byte of the pickle, unless it is one that was given before.
  most_values <- size + pickle_limits$repeats
  most_steps <- pickle_limits$instructions

  take <- function(count) {
    if (count > size - at) {
      if (size >= pickle_limits$bytes) {
        oversized_pickle(pickle_limits$bytes, "bytes")
      }
      damaged_pickle("it is cut short")
    }
    at <<- at + count
    if (count == 0) raw() else bytes[(at - count + 1):at]
  }
  pop <- function(count) {
    if (count > top - bottom) {
      damaged_pickle("an instruction lacks its values")
    }
    top <<- top - count
    stack[top + seq_len(count)]
  }
  peek <- function() if (top > bottom) stack[[top]] else damaged_pickle("an instruction lacks its values")
  push <- function(value) {
    value <- list(value)
    stack[top <<- top + 1] <<- value
  }
  list2env(list(
    meanings = meanings,
    most_values = most_values,
    position = function() at,
    take = take,
    pop = pop,
    peek = peek,
    push = push,
    unsigned = function(width) {
      if (width == 1 && at < size) as.integer(bytes[at <<- at + 1]) else little_endian(take(width))
    },
    next_code = function() {
      if ((steps <<- steps + 1) > most_steps) {
        oversized_pickle(most_steps, "instructions")
      }
      as.integer(if (at < size) bytes[at <<- at + 1] else take(1))
    },
    line = function() {
      length <- match(as.raw(10), bytes[at + seq_len(min(256, size - at))])
      if (is.na(length)) {
        damaged_pickle("it is cut short, or a name is too long")
      }
      pickled_text(take(length)[-length])
    },
    # A list of numbers repeats one instruction, and up to 1000 of those are read at once.
    push_numbers = function(width, decode) {
      code <- bytes[at]
      if (!all(bytes[at + 1:8 * (width + 1)] == code)) {
        return(push(decode(take(width), 1)[[1]]))
      }
      count <- match(FALSE, bytes[at + seq_len(999) * (width + 1)] == code, 1000)
      stack[top + seq_len(count)] <<- decode(take(count * (width + 1) - 1)[c(rep(TRUE, width), FALSE)], count)
      steps <<- steps + count - 1
      top <<- top + count
    },
    mark = function() {
      if (length(marks) > pickle_limits$depth) {
        oversized_pickle(pickle_limits$depth, "levels of nesting")
      }
      marks <<- c(bottom, marks)
      bottom <<- top
    },
    pop_marked = function() {
      if (length(marks) == 0) {
        damaged_pickle("an instruction lacks its mark")
      }
      values <- pop(top - bottom)
      bottom <<- marks[1]
      marks <<- marks[-1]
      values
    },
    remember = function(index = length(memo)) {
      if (index > steps) {
        damaged_pickle("it numbers a value out of turn")
      }
      memo[index + 1] <<- list(peek())
    },
    recall = function(index) {
      (if (index < length(memo)) memo[[index + 1]]) %||% damaged_pickle("it refers to a value that it never gave")
    },
    count_container = function() {
      containers <<- containers + 1
      if (containers > pickle_limits$containers) oversized_pickle(pickle_limits$containers, "containers")
    },
    # Calls may be given one large value over and over.
    spend = function(count) {
      if ((work <<- work + count) > 2 * most_values) oversized_pickle(pickle_limits$repeats, "repeats of its values")
    }
  ))
}

# A list, tuple, set or dict that is being filled. Its `weight` counts all values in it, however often they are shared.
new_container <- function(machine, type, items = list()) {
  machine$count_container()
  container <- new.env(hash = FALSE, parent = emptyenv())
  container$type <- type
  container$items <- list()
  container$weight <- container$depth <- 1
  if (length(items) > 0) {
    fill_container(machine, container, type, items)
  }
  container
}

fill_container <- function(machine, container, type, items) {
  force(items)
  if (!is.environment(container) || container$type != type) {
    damaged_pickle("it adds to a ", type, " that is not there")
  }
  container$weight <- container$weight + length(items)
  for (i in seq_along(items)) {
    if (!is.environment(items[[i]])) {
      next
    }
    container$weight <- container$weight + items[[i]]$weight - 1
    container$depth <- max(container$depth, items[[i]]$depth + 1)
    items[[i]] <- pickled_value(items[[i]])
  }
  # Python fills a container before it puts it in another, unless the two hold each other.
  if (!is.null(container$value)) {
    abort("format", "it has a ", type, " that holds itself, which no R list can.")
  }
  if (container$depth > pickle_limits$depth) {
    oversized_pickle(pickle_limits$depth, "levels of nesting")
  }
  if (container$weight > machine$most_values) {
    oversized_pickle(pickle_limits$repeats, "repeats of its values")
  }
  if (length(container$items) == 0) container$items <- items else append_elements(container, "items", items)
}

# The R value of something on the stack. A container cannot be added to afterwards.
pickled_value <- function(x) {
  if (!is.environment(x)) {
    return(x)
  }
  if (is.null(x$value)) {
    is_flat <- x$type %in% c("list", "set") && x$depth == 1
    x$value <- if (x$type == "dict") {
      named_by_keys(x$items)
    } else if (is_flat) {
      simplified_items(x$items)
    } else {
      x$items
    }
  }
  x$value
}

simplified_items <- function(items) {
  types <- unlist(unique(lapply(items, class)))
  is_alike <- identical(types, "logical") || identical(types, "character") || identical(types, "complex")
  if (length(items) > 0 && (is_alike || all(types %in% c("integer", "numeric")))) unlist(items) else items
}

# Keys and values take turns among the items.
named_by_keys <- function(items) {
  if (length(items) %% 2 == 1) {
    damaged_pickle("a key has no value")
  }
  is_key <- seq_along(items) %% 2 == 1
  names <- vapply(items[is_key], key_text, "")
  if (anyDuplicated(names)) {
    abort("format", "two keys of a dict would both be named \"", strtrim(names[anyDuplicated(names)], 100), "\".")
  }
  `names<-`(items[!is_key], names)
}

key_text <- function(key) {
  if (is.character(key)) {
    return(unclass(key))
  }
  if (is.list(key) && length(key) <= 16) {
    parts <- vapply(key, key_text, "")
    if (sum(nchar(parts, "bytes")) <= 200) {
      return(paste0("(", toString(parts), ")"))
    }
  }
  if (is.null(key) || is.logical(key)) {
    return(python_text(key))
  }
  if (!class(key)[1] %in% c("integer", "numeric")) {
    abort("format", "a key of a dict is not a string, a number or a short tuple of those, so it cannot be a name.")
  }
  texts <- sprintf(if (isTRUE(key %% 1 == 0 && abs(key) <= 2^53)) "%.0f" else c("%.15g", "%.17g"), as.double(key))
  texts[match(key, as.numeric(texts), length(texts))]
}

# Text that R cannot hold stays as its bytes.
pickled_text <- function(bytes) {
  text <- if (!any(bytes == as.raw(0))) rawToChar(bytes)
  if (!is.null(text) && validUTF8(text)) `Encoding<-`(text, "UTF-8") else bytes
}

# An integer of any length, in two's complement. One that a double might round is given as its decimal digits.
pickled_integer <- function(bytes) {
  digits <- as.integer(bytes)
  is_negative <- isTRUE(digits[length(digits)] > 127)
  if (is_negative) {
    digits <- 255 - digits + (seq_along(digits) == 1)
  }
  size <- sum(digits[digits > 0] * 256^(which(digits > 0) - 1))
  if (size < 2^53) {
    return((if (size < 2^31) as.integer(size) else size) * (1L - 2L * is_negative))
  }
  carried <- function(groups) groups %% 1e6 + c(0, groups[-length(groups)] %/% 1e6)
  groups <- numeric(length(digits))
  for (digit in rev(digits)) {
    groups <- carried(256 * groups + c(digit, numeric(length(groups) - 1)))
  }
  while (any(groups >= 1e6)) {
    groups <- carried(groups)
  }
  sub("^0*", if (is_negative) "-" else "", paste(sprintf("%06.0f", rev(groups)), collapse = ""))
}

# Protocol 2 writes bytes as the text that they spell in Latin-1.
latin1_bytes <- function(machine, text, encoding, arguments) {
  codes <- as.integer(if (is.raw(text)) text else charToRaw(text))
  machine$spend(length(codes))
  if (!identical(encoding, "latin1") || any(codes > 0xc3)) {
    damaged_pickle("its bytes are not in Latin-1")
  }
  as.raw((codes + 64L * c(FALSE, codes == 0xc3)[seq_along(codes)])[codes < 0xc0])
}

pickled_bytes <- function(machine, bytes = raw(), arguments) {
  if (is.raw(bytes)) bytes else damaged_pickle("its bytes are not valid")
}

# The items come from the tuple of arguments, which has been measured already.
container_maker <- function(type) {
  function(machine, items = list(), arguments) {
    is_plain <- function(x) !is.object(x) && !is.raw(x)
    if (!is_plain(items)) {
      damaged_pickle("a call is not valid")
    }
    if (type == "dict" && length(items) > 0) {
      # Python 2 gives a list of pairs.
      pairs <- if (is.null(names(items))) items else Map(list, names(items), items)
      if (!all(vapply(pairs, function(x) is_plain(x) && length(x) == 2, NA))) {
        damaged_pickle("a key has no value")
      }
      items <- unlist(lapply(unname(pairs), as.list), recursive = FALSE, use.names = FALSE)
    }
    made <- new_container(machine, type, as.list(items))
    made$weight <- max(1, arguments$weight - 1)
    made$depth <- max(1, arguments$depth - 1)
    made
  }
}

# Python's own types that a pickle makes by a call.
python_types <- list(
  collections.OrderedDict = container_maker("dict"),
  collections.Counter = container_maker("dict"),
  builtins.set = container_maker("set"),
  builtins.frozenset = container_maker("set"),
  builtins.bytes = pickled_bytes,
  builtins.bytearray = pickled_bytes,
  builtins.complex = function(machine, real, imaginary, arguments) {
    if (!rlang::is_bare_double(real, 1) || !rlang::is_bare_double(imaginary, 1)) {
      damaged_pickle("a number is not valid")
    }
    complex(real = real, imaginary = imaginary)
  },
  `_codecs.encode` = latin1_bytes
)

push_global <- function(machine, parts) {
  if (!all(vapply(parts, function(part) rlang::is_string(part) && nchar(part, "bytes") < 256, NA))) {
    damaged_pickle("a name is not valid")
  }
  name <- paste0(if (parts[[1]] == "__builtin__") "builtins" else parts[[1]], ".", parts[[2]])
  machine$push(if (name %in% names(python_types)) name else machine$meanings$global(name))
}

push_call <- function(machine) {
  values <- machine$pop(2)
  callee <- values[[1]]
  arguments <- values[[2]]
  if (!rlang::is_string(callee) || !is.environment(arguments) || arguments$type != "tuple") {
    damaged_pickle("a call is not valid")
  }
  machine$spend(arguments$weight)
  make <- python_types[[callee]]
  machine$push(
    if (is.null(make)) {
      machine$meanings$call(callee, pickled_value(arguments))
    } else {
      do.call(make, c(list(machine), pickled_value(arguments), list(arguments = arguments)))
    }
  )
}

# What each instruction does, by its code plus one. The names are those of Python's pickletools.
pickle_instructions <- local({
  constant <- function(value) function(machine) machine$push(value)
  numbers <- function(width, decode) function(machine) machine$push_numbers(width, decode)
  short <- function(bytes, count) as.integer(bytes[c(TRUE, FALSE)]) + 256L * as.integer(bytes[c(FALSE, TRUE)])
  signed <- function(bytes, count) {
    values <- readBin(bytes, "integer", count, 4, endian = "little")
    if (anyNA(values)) replace(as.list(values), is.na(values), -2^31) else values
  }
  counted <- function(width, decode) function(machine) machine$push(decode(machine$take(machine$unsigned(width))))
  values_in <- function(machine, count) if (is.na(count)) machine$pop_marked() else machine$pop(count)
  container <- function(type, count) {
    function(machine) machine$push(new_container(machine, type, values_in(machine, count)))
  }
  adding <- function(type, count) {
    function(machine) {
      items <- values_in(machine, count)
      fill_container(machine, machine$peek(), type, items)
    }
  }
  rows <- list(
    PROTO = list(0x80, function(machine) {
      if (!machine$unsigned(1) %in% 2:5) abort("format", "its pickle is not of protocols 2 to 5.")
    }),
    FRAME = list(0x95, function(machine) machine$take(8)),
    MARK = list(0x28, function(machine) machine$mark()),
    NONE = list(0x4e, constant(NULL)),
    NEWTRUE = list(0x88, constant(TRUE)),
    NEWFALSE = list(0x89, constant(FALSE)),
    BININT1 = list(0x4b, numbers(1, function(bytes, count) as.integer(bytes))),
    BININT2 = list(0x4d, numbers(2, short)),
    BININT = list(0x4a, numbers(4, signed)),
    BINFLOAT = list(0x47, numbers(8, function(bytes, count) readBin(bytes, "double", count, endian = "big"))),
    LONG1 = list(0x8a, counted(1, pickled_integer)),
    LONG4 = list(0x8b, function(machine) oversized_pickle(255, "bytes in one integer")),
    SHORT_BINSTRING = list(0x55, counted(1, pickled_text)),
    BINSTRING = list(0x54, counted(4, pickled_text)),
    SHORT_BINUNICODE = list(0x8c, counted(1, pickled_text)),
    BINUNICODE = list(0x58, counted(4, pickled_text)),
    SHORT_BINBYTES = list(0x43, counted(1, identity)),
    BINBYTES = list(0x42, counted(4, identity)),
    BYTEARRAY8 = list(0x96, counted(8, identity)),
    EMPTY_TUPLE = list(0x29, container("tuple", 0)),
    TUPLE1 = list(0x85, container("tuple", 1)),
    TUPLE2 = list(0x86, container("tuple", 2)),
    TUPLE3 = list(0x87, container("tuple", 3)),
    TUPLE = list(0x74, container("tuple", NA)),
    EMPTY_LIST = list(0x5d, container("list", 0)),
    EMPTY_DICT = list(0x7d, container("dict", 0)),
    EMPTY_SET = list(0x8f, container("set", 0)),
    FROZENSET = list(0x91, container("set", NA)),
    APPEND = list(0x61, adding("list", 1)),
    APPENDS = list(0x65, adding("list", NA)),
    SETITEM = list(0x73, adding("dict", 2)),
    SETITEMS = list(0x75, adding("dict", NA)),
    ADDITEMS = list(0x90, adding("set", NA)),
    BINPUT = list(0x71, function(machine) machine$remember(machine$unsigned(1))),
    LONG_BINPUT = list(0x72, function(machine) machine$remember(machine$unsigned(4))),
    MEMOIZE = list(0x94, function(machine) machine$remember()),
    BINGET = list(0x68, function(machine) machine$push(machine$recall(machine$unsigned(1)))),
    LONG_BINGET = list(0x6a, function(machine) machine$push(machine$recall(machine$unsigned(4)))),
    GLOBAL = list(0x63, function(machine) push_global(machine, list(machine$line(), machine$line()))),
    STACK_GLOBAL = list(0x93, function(machine) push_global(machine, machine$pop(2))),
    REDUCE = list(0x52, push_call),
    BINPERSID = list(0x51, function(machine) {
      machine$push(machine$meanings$persistent(pickled_value(machine$pop(1)[[1]])))
    }),
    # This sets Python attributes, such as a state dict's `_metadata`, which are dropped. The target must be a dict.
    BUILD = list(0x62, function(machine) {
      machine$pop(1)
      fill_container(machine, machine$peek(), "dict", list())
    })
  )
  replace(vector("list", 256), vapply(rows, `[[`, 1, 1) + 1, lapply(rows, `[[`, 2))
})
