#' Indexing with `[` and `[<-`
#'
#' Indices count from 1, as in rTorch.
#'
#' | in the brackets | takes |
#' |---|---|
#' | `2` | one position, and drops the dimension unless `drop = FALSE` |
#' | `-1` | the last position: negative numbers count from the end |
#' | nothing | the whole dimension, as do dimensions left over at the end |
#' | `2:5`, `1:5:2`, `2:NULL`, `5:1` | a range with both ends, a step, an open end, or backward |
#' | `NULL` | a new dimension of size 1 |
#' | `all_dims()` | all the dimensions that are not otherwise indexed |
#' | `c(3, 1)`, `c(TRUE, FALSE)` | as in R, so two vectors give a block |
#' | an R matrix with a column for each dimension, or a logical array | single elements, as in R |
#' | an integer tensor | as in PyTorch: it counts from 0, and two of them pick pairs |
#' | a range with a tensor at an end | as in Python at that end: it counts from 0, and a stop is left out |
#' | a `bool` or `uint8` tensor | a mask, read in row order |
#'
#' Single positions, and increasing ranges that are written with `:` in the brackets, give views. Anything
#' else gives a copy. `[<-` changes the tensor in place, broadcasts the value, and has gradients.
#'
#' A negative number does not leave a position out, as it does in R. So each expression that has one warns, the first
#' time that it runs, unless a `style` is set.
#'
#' The options `torch.extract.style`, `torch.extract.one_based` and so on set the defaults for your own code. The older
#' option `torch.one_based_extract` comes before `torch.extract.one_based`.
#' @param x A tensor.
#' @param ... The indices.
#' @param drop Whether a single position drops its dimension.
#' @param style `"python"` counts from 0 and leaves out the end of a range, whatever the other settings. `"R"` only
#'   turns off the warnings.
#' @param options Finer settings, from `torch_extract_opts()`.
#' @param value What to write.
#' @return A tensor. `all_dims()` and `torch_extract_opts()` return objects for use in the brackets.
#' @examples
#' x <- torch$arange(12)$view(3, 4)
#' x[2, ]
#' x[, 1:4:2]
#' x[x > 8]
#' x[0, style = "python"]
#' x[c(1, 3), 2:3] <- 0
#' x
#' @name subscripts
#' @export
`[.quadtorch_tensor` <- function(
  x,
  ...,
  drop = TRUE,
  style = getOption("torch.extract.style"),
  options = torch_extract_opts(style)
) {
  index <- if (missing(options) && missing(style)) {
    .External2(C_plain_subscripts, substitute(list(...)), parent.frame())
  }
  if (!is.null(index)) {
    return(.External(C_call, "[", x = x, index = index, drop = drop))
  }
  author <- author_of_call()
  if (author == "R") {
    return(r_extract(x, rlang::enquos0(...), drop))
  }
  if (author == "package" && missing(options) && (missing(style) || identical(style, "R"))) {
    options <- plain_options
  }
  extract(x, read_subscripts(x, rlang::enquos0(...), options, list(substitute(x[...]), sys.parent())), drop, options)
}

extract <- function(x, index, drop, options) {
  .External(
    C_call,
    "[",
    x = x,
    index = index,
    drop = drop,
    one_based = options$one_based,
    inclusive_stop = options$inclusive_stop,
    strict_bounds = options$disallow_out_of_bounds
  )
}

#' @rdname subscripts
#' @export
`[<-.quadtorch_tensor` <- function(
  x,
  ...,
  style = getOption("torch.extract.style"),
  options = torch_extract_opts(style),
  value
) {
  index <- if (missing(options) && missing(style)) {
    .External2(C_plain_subscripts, substitute(list(...)), parent.frame())
  }
  if (!is.null(index)) {
    return(.External(C_call, "[<-", x = x, index = index, value = value))
  }
  author <- author_of_call()
  if (author == "R") {
    return(r_replace(x, rlang::enquos0(...), value))
  }
  if (author == "package" && missing(options) && (missing(style) || identical(style, "R"))) {
    options <- plain_options
  }
  overwrite(x, read_subscripts(x, rlang::enquos0(...), options, list(substitute(x[...]), sys.parent())), value, options)
}

overwrite <- function(x, index, value, options) {
  .External(
    C_call,
    "[<-",
    x = x,
    index = index,
    value = value,
    one_based = options$one_based,
    inclusive_stop = options$inclusive_stop,
    strict_bounds = options$disallow_out_of_bounds
  )
}

#' @export
`[[.quadtorch_tensor` <- function(x, ...) {
  abort("index", "`[[` does not index a tensor. Type `x[i]` for a tensor, or `x[i]$item()` for a number.")
}

#' @export
`[[<-.quadtorch_tensor` <- function(x, ..., value) {
  abort("index", "`[[<-` does not index a tensor. Type `x[i] <- value`.")
}

#' @rdname subscripts
#' @export
all_dims <- function() structure(list(), class = "quadtorch_all_dims")

#' @rdname subscripts
#' @param one_based Whether indices count from 1.
#' @param inclusive_stop Whether a range includes its end.
#' @param disallow_out_of_bounds Whether a range that passes the end is an error. If not, it is cut short.
#' @param warn_tensors_passed_asis Whether to warn, once, that an index tensor counts from 0.
#' @param warn_negatives_pythonic Whether to warn that negative numbers count from the end.
#' @export
torch_extract_opts <- function(
  style = getOption("torch.extract.style"),
  ...,
  one_based = getOption("torch.extract.one_based", TRUE),
  inclusive_stop = getOption("torch.extract.inclusive_stop", TRUE),
  disallow_out_of_bounds = getOption(
    "torch.extract.disallow_out_of_bounds",
    getOption("torch.extract.dissallow_out_of_bounds", TRUE)
  ),
  warn_tensors_passed_asis = getOption("torch.extract.warn_tensors_passed_asis", FALSE),
  warn_negatives_pythonic = getOption("torch.extract.warn_negatives_pythonic", TRUE)
) {
  check_dots_empty(...)
  if (missing(one_based)) {
    one_based <- getOption("torch.one_based_extract", one_based)
  }
  settings <- list(
    one_based = one_based,
    inclusive_stop = inclusive_stop,
    disallow_out_of_bounds = disallow_out_of_bounds,
    warn_tensors_passed_asis = warn_tensors_passed_asis,
    warn_negatives_pythonic = warn_negatives_pythonic
  )
  flags <- unlist(settings, use.names = FALSE)
  if (!is.logical(flags) || length(flags) != length(settings) || anyNA(flags)) {
    Map(check_flag, settings, names(settings))
  }
  if (!is.null(style)) {
    if (!rlang::is_string(style) || !tolower(style) %in% c("r", "python")) {
      abort("argument", "`style` must be NULL, \"R\" or \"python\".")
    }
    settings[tolower(style) == "python" | startsWith(names(settings), "warn")] <- FALSE
  }
  class(settings) <- "torch_extract_opts"
  settings
}

# The package's own subscripts do not depend on the user's options.
plain_options <- structure(
  list(
    one_based = TRUE,
    inclusive_stop = TRUE,
    disallow_out_of_bounds = TRUE,
    warn_tensors_passed_asis = FALSE,
    warn_negatives_pythonic = FALSE
  ),
  class = "torch_extract_opts"
)
