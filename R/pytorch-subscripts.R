# R's subscripts in Python's brackets. src/ops/shape/subscript.cpp says what each kind means.

subscript_style <- function(kwargs) {
  options <- if (!is.null(kwargs$options)) {
    eval(kwargs$options)
  } else {
    torch_extract_opts(kwargs$style %||% "R", one_based = TRUE, inclusive_stop = TRUE)
  }
  list(drop = !isFALSE(kwargs$drop), one_based = options$one_based, inclusive = options$inclusive_stop)
}

# A position, counted from 0, or from the end if it is negative.
zero_based <- function(out, x, style) if (on_example(out, x) < 0) x else shifted(x, -style$one_based)

# The stop of a slice that ends at this position. One step past the last in either direction, there is no number for it.
stop_after <- function(position, backward) {
  if (is.language(position) || position != (if (backward) 0 else -1)) shifted(position, if (backward) -1 else 1)
}

# The slice for a range over a dim of this size. It has the attribute `backward`.
py_slice <- function(out, range, size, style) {
  is_plain <- !vapply(range[1:2], function(end) is.null(end) || is_tensor_argument(out, end), NA)
  ends <- lapply(1:2, function(i) if (is_plain[i]) zero_based(out, range[[i]], style) else range[[i]])
  step <- range[[3]]
  if (is.null(step) && style$inclusive && all(is_plain)) {
    places <- unlist(on_example(out, ends))
    if (diff(places + size * (places < 0)) < 0) step <- -1
  }
  backward <- !is.null(step) && !is_tensor_argument(out, step) && on_example(out, step) < 0
  if (style$inclusive && is_plain[2]) {
    ends[2] <- list(stop_after(ends[[2]], backward))
  }
  parts <- vapply(c(ends, if (!is.null(step)) list(step)), function(x) if (is.null(x)) "" else py_int(out, x), "")
  parts[1][!backward & parts[1] == "0"] <- ""
  structure(paste(parts, collapse = ":"), backward = backward)
}

py_positions <- function(out, x, style) {
  if (is.call(x) && identical(x[[1]], quote(seq_len))) {
    ends <- c(if (!style$one_based) "1", py_int(out, shifted(x[[2]], !style$one_based)))
    return(py_call("torch.arange", c(ends, device = out$device)))
  }
  if (!is.language(x) && length(x) > 16) {
    return(add_constant(out, torch$tensor(as.vector(x - (x > 0) * style$one_based), torch$int64)))
  }
  py_list(vapply(number_parts(x), function(part) py_int(out, zero_based(out, part, style)), ""))
}

# The `code` of a subscript, and how it `picks`: not at all, "apart" from all others as R's vectors do, or "paired"
# with others as tensors do. `dim` is the first that it applies to, counted from 0.
py_subscript <- function(out, kind, value, x, dim, style) {
  item <- function(code, picks = "no") list(code = paste(code, collapse = ", "), picks = picks)
  known <- on_example(out, value)
  switch(
    kind,
    all = item(":"),
    rest = item("..."),
    new = item("None"),
    range = {
      slice <- py_slice(out, value, dim(on_example(out, x))[dim + 1], style)
      every <- py_call("range", py_method(py_value(out, x), "size", dim))
      if (attr(slice, "backward")) item(py_call("list", paste0(every, "[", slice, "]")), "apart") else item(slice)
    },
    pairs = item(apply(value, 2, py_positions, out = out, style = style), "paired"),
    tensor = if (is_mask(known)) {
      item(py_tensor(out, value, torch$bool), "paired")
    } else if (known$ndim == 0 && !style$drop) {
      item(py_method(py_tensor(out, value, torch$int64), "reshape", "1"), "apart")
    } else {
      item(py_tensor(out, value, torch$int64), if (known$ndim > 0) "paired" else "no")
    },
    if (!is_one_value(known) || is.call(value) && identical(value[[1]], quote(seq_len))) {
      item(py_positions(out, value, style), "apart")
    } else if (style$drop) {
      item(py_int(out, zero_based(out, value, style)))
    } else {
      item(py_slice(out, list(value, value, NULL), 0, replace(style, "inclusive", TRUE)))
    }
  )
}

# One or more pairs of brackets. Python pairs all its lists of positions, so when there are several, each that stands
# apart gets brackets of its own.
py_brackets <- function(out, x, subscripts, style) {
  is_tagged <- vapply(subscripts, function(item) rlang::is_bare_list(item, 1) && !is.null(names(item)), NA)
  tag <- function(value) if (is_tensor_argument(out, value)) list(tensor = value) else list(numbers = value)
  subscripts[!is_tagged] <- lapply(subscripts[!is_tagged], tag)
  kinds <- vapply(subscripts, names, "")
  values <- lapply(subscripts, `[[`, 1)
  taken <- vapply(on_example(out, values), function(value) if (is_mask(value)) value$ndim else 1L, 1L)
  taken[kinds %in% c("new", "rest")] <- 0L
  taken[kinds == "rest"] <- on_example(out, x)$ndim - sum(taken)
  dims <- cumsum(taken) - taken
  items <- lapply(seq_along(kinds), function(i) py_subscript(out, kinds[i], values[[i]], x, dims[i], style))
  codes <- vapply(items, `[[`, "", "code")
  picks <- vapply(items, `[[`, "", "picks")
  first <- if (sum(picks != "no") > 1) which(picks == "apart")
  brackets <- function(codes) {
    needed <- max(0, which(!codes %in% c(":", "...")))
    if (needed > 0) py_list(codes[seq_len(needed)])
  }
  apart <- unlist(lapply(first, function(i) brackets(c(rep(":", dims[i]), codes[i]))))
  c(apart, brackets(replace(codes, first, ":"))) %||% "[...]"
}

py_extract <- function(out, record) {
  x <- record$args[[1]]
  paste(c(py_value(out, x), py_brackets(out, x, record$args[-1], subscript_style(record$kwargs))), collapse = "")
}

# The statement for `x[...] <- value`.
py_replace <- function(out, record) {
  x <- record$args[[1]]
  target <- py_value(out, x)
  brackets <- py_brackets(out, x, record$args[-1], subscript_style(record$kwargs))
  if (length(brackets) > 1) {
    # The first brackets make a copy, so they are applied to the positions of the elements.
    positions <- paste(c(py_call(use_helper(out, "positions_in"), target), brackets), collapse = "")
    brackets <- py_list(py_call("torch.unravel_index", c(positions, paste0(target, ".shape"))))
  }
  value <- record$kwargs$value
  code <- if (is_one_value(on_example(out, value))) {
    py_value(out, value)
  } else {
    py_tensor(out, value, on_example(out, x)$dtype)
  }
  paste0(target, brackets, " = ", code)
}
