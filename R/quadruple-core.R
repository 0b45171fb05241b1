# A *bare* quad is a double or complex vector whose own data are binary128: see src/bridge/quadruple/vector.h. A
# `quadruple` is one with our class. Wherever either is wanted, a plain vector may stand, and means what was typed.

holds_quads <- function(x) .Call(C_holds_quads, x)
any_quads <- function(values) {
  for (value in values) {
    if (!missing(value) && is.atomic(value) && .Call(C_holds_quads, value)) {
      return(TRUE)
    }
  }
  FALSE
}

is_number <- function(x) is.double(x) || is.logical(x) || typeof(x) == "integer"
is_any_number <- function(x) is_number(x) || is.complex(x)
is_float <- function(x) is.double(x) || is.complex(x)
are_bare_numbers <- function(values) {
  for (value in values) {
    if (missing(value) || !is.null(attributes(value)) || !is_number(value)) {
      return(FALSE)
    }
  }
  is.null(names(values))
}
bare_quads <- function(x, binary = FALSE) .Call(C_to_quads, x, binary)
# Unlike a read by R's own code, this does not count as dropping digits.
nearest_doubles <- function(x) .Call(C_to_doubles, x)
is_typed <- function(x) .Call(C_are_typed, x)
with_class <- function(x, class) .Call(C_to_class, x, class)

parse_quads <- function(text) .Call(C_parse, text)
quad_text <- function(x, style, digits = 0) {
  if (is.complex(x)) {
    return(joined_text(x, function(part) quad_text(part, style, digits)))
  }
  .Call(C_to_text, x, style, digits)
}

quad_tensor <- function(x) {
  tensor <- native("quad", input = bare_quads(x))
  if (length(x) == 1 && is.null(attr(x, "dim"))) tensor$view(1) else tensor
}

from_tensor <- function(tensor) {
  quads <- .Call(C_from_tensor, tensor)
  if (tensor$ndim > 1) {
    dim(quads) <- whole(dim(tensor), name = "dim(x)")
  }
  quads
}

# The flags of src/bridge/quadruple/watch.h. Setting one returns what it was.
flag <- function(name, value = NULL) .Call(C_flag, name, value)

# For code whose reads of doubles cost nothing, such as those of subscripts.
quietly <- function(code) {
  before <- flag("dropped")
  on.exit(flag("dropped", before))
  code
}

# Gives this call to the errors and warnings of the code.
as_typed <- function(code, call, is_ours = function(raised) TRUE) {
  withCallingHandlers(
    code,
    error = function(condition) {
      if (is_raised_by(condition, is_ours)) stop(`$<-`(condition, "call", call))
    },
    warning = function(condition) {
      if (is_raised_by(condition, is_ours)) {
        warning(`$<-`(condition, "call", call))
        invokeRestart("muffleWarning")
      }
    }
  )
}

is_raised_by <- function(condition, is_ours) is.call(conditionCall(condition)) && is_ours(conditionCall(condition))

# Moving elements ------------------------------------------------------------------------------------------------------

# A function that only moves elements is called on their positions, and the result says which to gather. So R's rules
# hold by construction.

gather <- function(x, positions) .Call(C_gather, x, positions)
join_quads <- function(vectors) .Call(C_join, vectors)

stand_in <- function(x, offset = 0) {
  positions <- if (offset == 0) as.double(seq_along(unclass(x))) else seq_along(unclass(x)) + offset
  attributes(positions) <- attributes(x)
  positions
}

# The positions that these vectors have once they are joined, after `before` other numbers.
stand_ins <- function(values, before = 0) {
  sizes <- vapply(values, function(value) length(unclass(value)), 1)
  Map(stand_in, values, before + cumsum(sizes) - sizes)
}

quad_items <- function(x) {
  items <- as.vector(unclass(stand_in(x)), "list")
  items[] <- .Call(C_items, x)
  items
}

labelled_quads <- function(x) `attributes<-`(quad_labels(x), attributes(x))

# Quads that meet text or a list become text or a list themselves. Other values are returned as they are.
beside <- function(x, others) {
  if (!holds_quads(x)) {
    x
  } else if (any(vapply(others, function(other) !is.atomic(other) && !is.null(other), NA))) {
    `attributes<-`(.Call(C_items, x), attributes(x))
  } else if (any(vapply(others, is.character, NA))) {
    labelled_quads(x)
  } else {
    x
  }
}

moved <- function(f, ...) move_values(function(values) do.call(f, values, quote = TRUE), list(...))

# `move` takes a list like `values`.
move_values <- function(move, values) {
  numbers <- vapply(values, is_any_number, NA)
  if (!all(numbers | vapply(values, is.null, NA))) {
    values[] <- lapply(values, beside, values)
    return(move(values))
  }
  quads <- join_quads(values)
  values[numbers] <- stand_ins(values[numbers])
  gather(quads, move(values))
}

# Ordering -------------------------------------------------------------------------------------------------------------

# Doubles that sort and match as these numbers do, with their attributes.
joint_ranks <- function(values) {
  ranks <- .Call(C_ranks, join_quads(values))
  ends <- cumsum(vapply(values, function(value) length(unclass(value)), 1))
  Map(
    function(value, end) `attributes<-`(ranks[end - rev(seq_along(unclass(value))) + 1], attributes(value)),
    values,
    ends
  )
}

ranks_of <- function(x) if (holds_quads(x)) joint_ranks(list(without_quadruple(x)))[[1]] else x

# The values that have these ranks, where `known` are the ranks of x.
at_ranks <- function(x, known, ranks) {
  gather(x, `attributes<-`(match(unclass(ranks), unclass(known)), attributes(ranks)))
}

# Keys for match(), which are equal just where the quads are. A number that a double stands for has that double. Any
# other has the nearest double, and the remaining bits as an imaginary part.
real_keys <- function(x) {
  keys <- as.vector(nearest_doubles(x))
  inexact <- which(!is_typed(x))
  if (length(inexact) == 0) {
    return(keys)
  }
  exponents <- floor(log2(abs(keys[inexact])))
  is_usual <- abs(exponents) < 900
  usual <- inexact[is_usual]
  # In units of this size, the rest is a whole number of up to 62 bits. Its leading ones go into the key's exponent.
  operate <- function(name, a, b) .Call(C_combine, name, a, b)
  rest <- operate("-", gather(x, usual), bare_quads(keys[usual], binary = TRUE))
  rest <- operate("/", rest, 2^(exponents[is_usual] - 114))
  leading <- nearest_doubles(operate("%/%", rest, 2^52))
  keys[usual] <- complex(0, keys[usual], (2^52 + nearest_doubles(operate("%%", rest, 2^52))) * 2^leading)
  replace(keys, inexact[!is_usual], hashed_keys(gather(x, inexact[!is_usual])))
}

complex_keys <- function(z) {
  keys <- as.vector(nearest_doubles(z))
  inexact <- !is_typed(z) & !is.na(keys)
  is_real <- Im(same_kinds(z)) == 0
  keys[inexact & is_real] <- real_keys(real_part(gather(z, which(inexact & is_real))))
  replace(keys, inexact & !is_real, hashed_keys(gather(z, which(inexact & !is_real))))
}

# For numbers with too many bits for two doubles.
hashed_keys <- function(x) {
  hashes <- vapply(as.character.quadruple(x), rlang::hash, "")
  number_at <- function(first) as.double(sprintf("0x%s", substring(hashes, first, first + 12)))
  complex(0, number_at(1), number_at(14))
}
