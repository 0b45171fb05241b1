# Sequences inside in_quad(). R's own result, on doubles, gives the length and the type.

#' @include in-quad-arithmetic.R
NULL

is_exact_sequence <- function(plain, ends) {
  !is.double(plain) ||
    length(plain) == 0 ||
    (all(plain == trunc(plain)) && all(unlist(lapply(ends, is_typed))) && max(abs(plain)) < 2^53)
}

quad_sequence <- function(plain, from, to, by, fixes_end) {
  if (is_exact_sequence(plain, list(from, to, by))) {
    return(plain)
  }
  operate <- function(name, a, b) .Call(C_combine, name, a, b)
  count <- length(plain)
  falls <- plain[count] < plain[1]
  by <- by %||% if (fixes_end && count > 1) operate("/", operate("-", to, from), count - 1) else 1 - 2 * falls
  steps <- seq_len(count) - 1
  result <- if (is.null(from)) {
    operate("-", to, operate("*", rev(steps), by))
  } else {
    operate("+", from, operate("*", steps, by))
  }
  overshoots <- !is.null(to) && operate(if (operate("<", by, 0)) "<" else ">", gather(result, count), to)
  if (count > 1 && (fixes_end || overshoots)) .Call(C_scatter, result, count, to) else result
}

is_small_whole <- function(x) {
  is.numeric(x) && length(x) == 1L && !is.object(x) && !holds_quads(x) && !is.na(x) && abs(x) < 2^31 && x == trunc(x)
}

replace_function("base", ":", function(from, to) {
  if (is_small_whole(from) && is_small_whole(to)) {
    return(from:to)
  }
  plain <- in_base(":", list(nearest_doubles(from), nearest_doubles(to)), sys.call())
  if (is.double(from)) quad_sequence(plain, gather(from, 1), NULL, NULL, FALSE) else plain
})

replace_function("base", "seq.int", function(from, to, by, length.out, along.with, ...) {
  names <- c("from", "to", "by", "length.out", "along.with")
  given <- mget(names[!c(missing(from), missing(to), missing(by), missing(length.out), missing(along.with))])
  given[] <- lapply(given, without_quadruple)
  if (length(given) > 0 && has_method(given[[1]], "seq", parent.frame())) {
    return(dispatch("seq.int", c(given, list(...)), NULL, parent.frame()))
  }
  plain <- in_base("seq.int", lapply(given, nearest_doubles), sys.call())
  has_length <- !is.null(given$length.out) || "along.with" %in% names(given)
  if (!all(vapply(given[c("from", "to", "by")], function(x) is.null(x) || is_number(x), NA)) || length(given) == 1) {
    return(plain)
  }
  from <- given$from %||% if (!has_length || is.null(given$to)) 1
  quad_sequence(plain, from, given$to, given$by, has_length && !is.null(given$from) && !is.null(given$to))
})
