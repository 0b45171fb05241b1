# seq() on tensors. ?generics documents it.

#' @export
seq.quadtorch_tensor <- function(from = NULL, to = NULL, by = NULL, length.out = NULL, along.with = NULL, ...) {
  check_dots_empty(...)
  count <- if (!is.null(along.with)) {
    length(along.with)
  } else if (!is.null(length.out)) {
    ceiling(as.numeric(check_nonnegative(length.out)))
  }
  given <- Filter(Negate(is.null), list(from = from, to = to, by = by))
  if (length(given) == 0) {
    return(seq_len(count))
  }
  if (identical(names(given), "from") && is.null(count)) {
    if (length(from) != 1) {
      return(seq_along(from))
    }
    if (abs(check_number(from)$item()) >= 2^52) {
      abort("argument", "`from` asks for a sequence that is longer than R allows.")
    }
    return(seq(from$item()))
  }
  lapply(given, check_real, "seq")
  Map(check_number, given, names(given))
  if (!any(vapply(given, is_tensor, NA))) {
    return(do.call(seq, c(given, length.out = count)))
  }
  if (length(given) == 3 && !is.null(count)) {
    abort("argument", "Give at most three of `from`, `to`, `by` and `length.out`.")
  }
  given[] <- do.call(promoted, unname(given))
  dtype <- given[[1]]$dtype
  wide <- lapply(given, function(value) value$reshape(list())$to(torch$promote_types(dtype, torch$float64)))
  progression(wide$from, wide$to, wide$by, count, comparison_epsilon(given[[1]]))$to(dtype)
}

progression <- function(from, to, by, count, epsilon) {
  one <- (from %||% to %||% by)$new_ones(list())
  steps <- function(count) torch$arange(count, dtype = one$dtype, device = one$device)
  if (!is.null(count) && is.null(to)) {
    return((from %||% one) + steps(count) * (by %||% one))
  }
  if (!is.null(count) && is.null(from)) {
    return(to - rev(steps(count)) * (by %||% one))
  }
  from <- from %||% one
  to <- to %||% one
  if (!is.finite(to - from)) {
    return(2 * progression(from / 2, to / 2, if (!is.null(by)) by / 2, count, epsilon))
  }
  if (!is.null(count)) {
    inner <- from + steps(max(count - 1, 0)) * ((to - from) / max(count - 1, 1))
    return(if (count == 0) inner else joined(list(inner, if (count == 1) from else to)))
  }
  by <- by %||% if (from <= to) one else -one
  values <- from + steps(whole_steps(to - from, by, epsilon) + 1) * by
  if (by > 0) torch$minimum(values, to) else torch$maximum(values, to)
}

# A step that passes the end only by rounding still counts. Base R allows it 1e-10, and a narrow dtype needs more.
whole_steps <- function(span, by, epsilon) {
  steps <- if (span == 0) 0 else (span / by)$item()
  if (!is.finite(steps) || steps < 0) {
    abort("argument", "Steps of `by` do not lead from `from` to `to`.")
  }
  floor(steps + min(max(1e-10, 2 * epsilon * steps), 0.01))
}
