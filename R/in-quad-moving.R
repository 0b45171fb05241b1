# The functions that move elements, inside in_quad(). Plain doubles need none of this.

#' @include in-quad-arithmetic.R
NULL

moving_first <- function(primitive) {
  function(name, values, call) {
    first <- match("x", names(values), 1)
    x <- values[[first]]
    values[] <- lapply(values, nearest_doubles)
    values[first] <- list(if (holds_quads(x)) stand_in(x) else x)
    result <- as_typed(do.call(primitive, values, quote = TRUE), call)
    if (holds_quads(x)) gather(x, result) else result
  }
}

local({
  resizing <- group_member("length<-", NULL, moving_first(`length<-`))
  replace_function("base", "length<-", function(x, value) resizing(list(x, value), sys.call(), parent.frame()))

  slowly <- group_member("rep", NULL, moving_first(rep))
  # R's own rep() takes a missing argument for one that was not given.
  replace_function("base", "rep", function(...) {
    slowly(Filter(Negate(rlang::is_missing), dots_with_gaps(...)), sys.call(), parent.frame())
  })

  concatenate <- function(name, values, call) {
    options <- rlang::names2(values) %in% c("recursive", "use.names")
    if (isTRUE(values[options]$recursive)) {
      return(unlist_quads(values[!options], TRUE, values[options]$use.names %||% TRUE))
    }
    move <- function(data) do.call(c, c(data, values[options]), quote = TRUE)
    if (any_quads(values)) move_values(move, values[!options]) else move(values[!options])
  }
  combining <- group_member("c", NULL, concatenate)
  replace_function("base", "c", function(...) {
    values <- list(...)
    for (value in values) {
      if (!missing(value) && (is.object(value) || is.list(value) || .Call(C_holds_quads, value))) {
        return(if (are_bare_numbers(values)) join_quads(values) else combining(values, sys.call(), parent.frame()))
      }
    }
    c(...)
  })
})

# A list keeps the class of each value that is no vector, and c() looks at no other attribute.
leaves_of <- function(x, recursive) {
  items <- unclass(as.list.default(unclass(x)))
  if (!recursive) {
    return(items)
  }
  is_branch <- vapply(items, is.list, NA)
  items[is_branch] <- lapply(items[is_branch], leaves_of, TRUE)
  items[!is_branch] <- lapply(items[!is_branch], list)
  unlist(items, recursive = FALSE, use.names = FALSE)
}

unlist_quads <- function(x, recursive, use_names) {
  move <- function(leaves) {
    taken <- 0
    rebuild <- function(item) {
      if (recursive && is.list(item)) lapply(unclass(item), rebuild) else leaves[[taken <<- taken + 1]]
    }
    unlist(lapply(unclass(x), rebuild), recursive, use_names)
  }
  leaves <- as.list(leaves_of(x, recursive))
  if (any_quads(leaves)) {
    move_values(move, lapply(leaves, function(leaf) if (is.atomic(leaf)) unclass(leaf) else leaf))
  } else {
    unlist(x, recursive, use_names)
  }
}

holds_any_quads <- function(x) {
  if (is.list(x)) any(rapply(unclass(as.list.default(x)), holds_quads, how = "unlist")) else holds_quads(x)
}

before_function("base", "unlist", {
  if (is.list(x) && .quad$holds_any_quads(x)) {
    return(.quad$unlist_quads(x, recursive, use.names))
  }
})

gathering <- function(quads) {
  force(quads)
  function(positions) {
    if (is.list(positions)) {
      map_items(positions, gathering(quads))
    } else if (is.double(positions)) {
      gather(quads, positions)
    } else {
      positions
    }
  }
}

local({
  # The first argument holds the elements, and the others are sizes, for which doubles do.
  movers <- list(
    matrix = c("data", "nrow", "ncol"),
    array = c("data", "dim"),
    t.default = "x",
    aperm.default = "a",
    rep_len = c("x", "length.out"),
    rep.int = c("x", "times"),
    split.default = "x"
  )
  as_size <- function(name) bquote(if (!missing(.(name))) .(name) <- .quad$nearest_doubles(.(name)))
  for (name in names(movers)) {
    arguments <- lapply(movers[[name]], as.name)
    elements <- arguments[[1]]
    code <- bquote(
      if (!missing(.(elements)) && .quad$holds_quads(.(elements))) {
        .quad$then(.quad$gathering(.(elements)))
        .(elements) <- .quad$stand_in(.(elements))
      }
    )
    if (name %in% c("matrix", "array")) {
      code <- c(quote(if (!missing(data) && .quad$is_tensor(data)) data <- as.vector(data)), code)
    }
    do.call(before_function, list("base", name, as.call(c(quote(`{`), code, lapply(arguments[-1], as_size)))))
  }
  for (name in c("vector", "numeric", "double", "integer", "logical", "character")) {
    do.call(before_function, list("base", name, as_size(quote(length))))
  }
})

replace_function("base", "seq_len", function(length.out) {
  count <- nearest_doubles(length.out)
  is_plain <- is.numeric(count) && length(count) == 1L && is.finite(count) && count >= 0L
  if (is_plain) seq_len(count) else in_base("seq_len", list(count), sys.call())
})

# One number is the size of an identity matrix.
before_function("base", "diag", {
  if (!missing(x) && .quad$holds_quads(x)) {
    if (length(x) == 1L && nargs() == 1L && is.null(dim(x))) {
      x <- .quad$nearest_doubles(x)
    } else {
      .quad$then(.quad$gathering(x))
      x <- .quad$stand_in(x)
    }
  }
})

# The names that cbind() and rbind() make from what was typed.
with_typed_names <- function(values, typed, level) {
  typed <- as.list(typed)[-1]
  labels <- rlang::names2(values)
  is_shown <- !nzchar(labels) & (level == 2 | (level == 1 & vapply(typed, is.name, NA)))
  labels[is_shown] <- vapply(typed[is_shown], deparse1, "", backtick = FALSE)
  stats::setNames(values, labels)
}

binds_quads <- function(name, values, env) {
  any_quads(values) && !any(vapply(lapply(values, without_quadruple), has_method, NA, name, env))
}

bind_quads <- function(name, values, typed, level, call) {
  move <- function(values) as_typed(do.call(name, c(values, deparse.level = 0), quote = TRUE), call)
  move_values(move, with_typed_names(lapply(values, unclass), typed, level))
}

local({
  for (name in c("cbind", "rbind")) {
    code <- bquote(
      if (.quad$binds_quads(.(name), list(...), environment())) {
        return(.quad$bind_quads(.(name), list(...), substitute(list(...)), deparse.level, sys.call()))
      }
    )
    do.call(before_function, list("base", name, code))
  }
})

# The results of FUN go to vapply() as their positions.
collecting <- function(f, template) {
  force(f)
  results <- list(vector(typeof(template)))
  fits <- if (is.complex(template)) is_any_number else is_number
  taken <- 0
  list(
    f = function(...) {
      value <- f(...)
      if (!fits(value)) {
        return(value)
      }
      results[[length(results) + 1]] <<- value
      taken <<- taken + length(unclass(value))
      stand_in(value, taken - length(unclass(value)))
    },
    finish = function(positions) gather(join_quads(results), Re(positions))
  )
}

before_function("base", "vapply", {
  if (is.double(FUN.VALUE) || is.complex(FUN.VALUE)) {
    .collector <- .quad$collecting(match.fun(FUN), FUN.VALUE)
    FUN <- .collector$f # nolint: object_name_linter. The name is base R's.
    .quad$then(.collector$finish)
  }
})
