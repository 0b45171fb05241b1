# The sizes that an exported graph is right for. Its `guards` hold, for each input, the `low` and `high` end of each
# size, and a `symbol` that sizes share if they must be equal.

input_guard <- function(meta, ranges) {
  sizes <- json_part(meta, "sizes")
  symbol <- vapply(sizes, FUN.VALUE = "", function(size) {
    text <- size[["as_expr"]][["expr_str"]]
    if (rlang::is_string(text)) sub("^Symbol[(]'(\\w+)'[^()]*[)]$", "\\1", text) else NA_character_
  })
  end <- function(key, otherwise) {
    ends <- vapply(symbol, FUN.VALUE = 1, USE.NAMES = FALSE, function(name) {
      if (is.numeric(ranges[[name]][[key]])) ranges[[name]][[key]] else otherwise
    })
    ifelse(is.na(symbol), example_sizes(meta), ends)
  }
  low <- end("min_val", 0)
  # PyTorch traces with sizes of at least 2, and lets 0 and 1 pass too.
  list(low = replace(low, !is.na(symbol) & low <= 2, 0), high = end("max_val", Inf), symbol = symbol)
}

# The parameters that are never a batch size, whatever their value.
unsized_parameters <- c(
  c("dim", "dims", "dim0", "dim1", "start_dim", "end_dim", "p", "eps", "momentum", "groups"),
  c("kernel_size", "stride", "padding", "pad", "dilation", "output_padding", "output_size", "scale_factor"),
  c("min_val", "max_val", "negative_slope", "normalized_shape", "num_groups")
)

# Whether a call could hold the example's batch size, as a number or as the length of a list.
may_hold_batch <- function(op, arguments) {
  numbers <- unlist(map_leaves(arguments[!names(arguments) %in% unsized_parameters], is.numeric))
  any(numbers) || "count_follows_sizes" %in% op$traits
}

# Whether a call on a tensor of this rank, which may be unknown, is sure to leave its first dim where it is.
leaves_batch_first <- function(op, arguments, rank) {
  if (any(c("per_element", "per_plane") %in% op$traits) || op$name %in% c("cat", "contiguous", "expand_as")) {
    return(TRUE)
  }
  dims <- arguments[["dim"]] %||% arguments[["start_dim"]]
  works_along_dims <- "over_dims" %in% op$traits || op$name %in% c("flatten", "squeeze", "unsqueeze")
  works_along_dims && is.numeric(dims) && all(dims > 0 | dims < 0 & dims > -(rank %||% 0))
}

# The first size that every input must have, or NULL.
fixed_batch <- function(guards) {
  batches <- unique(vapply(guards, function(guard) if (is.na(guard$symbol[1])) guard$low[1] else NA_real_, 1))
  if (isTRUE(batches > 0)) batches
}

with_free_batch <- function(guards) {
  if (is.null(fixed_batch(guards))) {
    return(guards)
  }
  lapply(guards, function(guard) Map(replace, guard, 1, list(0, Inf, "batch")))
}

guard_text <- function(guard) {
  plain <- function(x) format(x, scientific = FALSE, trim = TRUE)
  bounded <- ifelse(is.finite(guard$high), paste("to", plain(guard$high)), "or more")
  text <- ifelse(guard$low == 0 & guard$high == Inf, "any", paste(plain(guard$low), bounded))
  shape_text(ifelse(guard$low == guard$high, plain(guard$low), text))
}

export_advice <- " Export the model with other `dynamic_shapes`, or see `check_guards` in ?`exported-programs`."

fits_guard <- function(sizes, guard) length(sizes) == length(guard$low) && all(sizes >= guard$low & sizes <= guard$high)

# NumPy's images often lack the dim of their channels, or have it last. No other export would help those.
shape_advice <- function(sizes, guard) {
  rank <- length(sizes)
  if (rank != length(guard$low)) {
    " `$unsqueeze()` adds a dim, such as that of one channel, and `$reshape()` gives any shape."
  } else if (rank > 2 && fits_guard(sizes[c(1, rank, 2:(rank - 1))], guard)) {
    " If its channels are last, `$movedim(-1, 1)` puts them in their place."
  } else {
    export_advice
  }
}

check_guards <- function(guards, inputs) {
  sizes <- untraced(lapply(inputs[names(guards)], dim))
  for (name in names(guards)) {
    guard <- guards[[name]]
    given <- sizes[[name]]
    if (!fits_guard(given, guard)) {
      shapes <- paste0(guard_text(guard), ", not ", shape_text(given))
      abort("shape", "`", name, "` was exported for the shape ", shapes, ".", shape_advice(given, guard))
    }
  }
  symbols <- unlist(lapply(guards, `[[`, "symbol"))
  flat <- unlist(sizes)
  if (any(flat != flat[match(symbols, symbols, incomparables = NA)], na.rm = TRUE)) {
    abort(
      "shape",
      "Sizes that were exported as equal differ in the shapes ",
      toString(vapply(sizes, shape_text, "")),
      ".",
      export_advice
    )
  }
}
