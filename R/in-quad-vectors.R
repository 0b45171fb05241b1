# The functions that move, order, match and convert elements, inside in_quad(). Plain doubles need none of this.

#' @include in-quad-arithmetic.R
NULL

# Moving ---------------------------------------------------------------------------------------------------------------

# Declares a primitive that dispatches on its first argument, and is R's own unless `applies` to the values.
declare_primitive <- function(name, default, applies = any_quads) {
  primitive <- get(name, baseenv())
  slowly <- group_member(name, NULL, function(name, values, call) {
    if (applies(values)) as_typed(default(values), call) else in_base(name, values, call)
  })
  replace_function("base", name, function(...) slowly(list(...), sys.call(), parent.frame()))
}

moving_first <- function(primitive) {
  function(values) {
    first <- match("x", names(values), 1)
    x <- values[[first]]
    values[] <- lapply(values, nearest_doubles)
    values[first] <- list(if (holds_quads(x)) stand_in(x) else x)
    result <- do.call(primitive, values, quote = TRUE)
    if (holds_quads(x)) gather(x, result) else result
  }
}

declare_primitive("length<-", moving_first(`length<-`))

local({
  slowly <- group_member("rep", NULL, function(name, values, call) as_typed(moving_first(rep)(values), call))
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
      if (
        !missing(value) && (is.object(value) || is.list(value) || (is.double(value) && .Call(C_holds_quads, value)))
      ) {
        return(combining(values, sys.call(), parent.frame()))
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
  movers <- c(
    matrix = "data",
    array = "data",
    t.default = "x",
    aperm.default = "a",
    rep_len = "x",
    rep.int = "x",
    split.default = "x"
  )
  declare <- function(name, argument) {
    code <- bquote(
      if (!missing(.(argument)) && .quad$holds_quads(.(argument))) {
        .quad$then(.quad$gathering(.(argument)))
        .(argument) <- .quad$stand_in(.(argument))
      }
    )
    do.call(before_function, list("base", name, code))
  }
  Map(declare, names(movers), lapply(movers, as.name))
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
collecting <- function(f) {
  force(f)
  results <- list()
  taken <- 0
  list(
    f = function(...) {
      value <- f(...)
      if (!is_number(value)) {
        return(value)
      }
      results[[length(results) + 1]] <<- value
      taken <<- taken + length(unclass(value))
      stand_in(value, taken - length(unclass(value)))
    },
    finish = function(positions) gather(join_quads(results), positions)
  )
}

before_function("base", "vapply", {
  if (is.double(FUN.VALUE)) {
    .collector <- .quad$collecting(match.fun(FUN))
    FUN <- .collector$f
    .quad$then(.collector$finish)
  }
})

# Ordering and matching ------------------------------------------------------------------------------------------------

# Stand-ins that R sorts and matches rightly. In a list, a quad that no double can stand for becomes its text.
comparable <- function(values) {
  if (all(vapply(values, function(x) is_number(x) && !is.factor(x), NA))) {
    return(joint_ranks(values))
  }
  lapply(values, function(x) {
    if (is.list(x)) {
      exact_form(x)
    } else if (holds_quads(x)) {
      labelled_quads(x)
    } else {
      x
    }
  })
}

exact_form <- function(x) {
  if (typeof(x) == "list") {
    map_items(x, exact_form)
  } else if (is.function(x)) {
    original_function(x) %||% x
  } else if (holds_quads(x) && !all(is_typed(x))) {
    `attributes<-`(paste("quadruple", quad_text(x, "shortest")), attributes(x))
  } else {
    nearest_doubles(x)
  }
}

# Puts stand-ins in place of these arguments of the calling function. With `restores`, the result is of their values.
compare_as_quads <- function(names, restores = FALSE) {
  frame <- parent.frame()
  values <- lapply(names, function(name) get(name, frame))
  if (any(vapply(values, holds_any_quads, NA))) {
    values <- lapply(values, without_quadruple)
    keys <- comparable(values)
    list2env(stats::setNames(keys, names), frame)
    if (restores) .Call(C_evaluate, as.call(list(then, restoring(values[[1]], keys[[1]]))), frame)
  }
}

restoring <- function(x, keys) {
  force(x)
  force(keys)
  function(result) {
    if (is.list(x)) {
      `attributes<-`(unclass(x)[match(unclass(result), unclass(keys))], attributes(result))
    } else if (is.list(result)) {
      replace(result, "x", list(at_ranks(x, keys, result$x)))
    } else {
      at_ranks(x, keys, result)
    }
  }
}

before_function("base", "match", .quad$compare_as_quads(c("x", "table")))
before_function("base", "findInterval", .quad$compare_as_quads(c("x", "vec")))
before_function("base", ".bincode", .quad$compare_as_quads(c("x", "breaks")))
before_function("base", "max.col", .quad$compare_as_quads("m"))
before_function("base", "sort.int", .quad$compare_as_quads("x", TRUE))
before_function("base", "unique.default", .quad$compare_as_quads("x", TRUE))
local({
  for (name in c(
    "duplicated.default",
    "anyDuplicated.default",
    "rank",
    "sort.list",
    "is.unsorted",
    "which.max",
    "which.min"
  )) {
    do.call(before_function, list("base", name, quote(.quad$compare_as_quads("x"))))
  }
})

own_ranks <- function(x) if (holds_quads(x)) joint_ranks(list(without_quadruple(x)))[[1]] else x

before_function("base", "order", {
  if (.quad$any_quads(list(...))) {
    .options <- list(na.last = na.last, decreasing = decreasing, method = method)
    return(do.call(order, c(lapply(list(...), .quad$own_ranks), .options)))
  }
})

parallel_extremes <- function(name, values, na_rm, call) {
  keys <- comparable(lapply(values, without_quadruple))
  result <- as_typed(do.call(name, c(keys, na.rm = na_rm), envir = baseenv()), call)
  if (is.double(result)) at_ranks(join_quads(values), unlist(lapply(keys, unclass)), result) else result
}

local({
  for (name in c("pmax", "pmin", "pmax.int", "pmin.int")) {
    code <- bquote(
      if (.quad$any_quads(list(...)) && all(vapply(list(...), is.atomic, NA))) {
        return(.quad$parallel_extremes(.(name), list(...), na.rm, sys.call()))
      }
    )
    do.call(before_function, list("base", name, code))
  }
})

before_function("base", "identical", {
  if (is.double(x) || is.list(x) || is.function(x)) {
    x <- .quad$exact_form(x)
    y <- .quad$exact_form(y)
  }
})

# Converting -----------------------------------------------------------------------------------------------------------

# Doubles that are zero, finite, infinite and missing just where these values are.
same_kinds <- function(x) {
  if (typeof(x) == "list") {
    return(map_items(x, same_kinds))
  }
  if (!holds_quads(x)) {
    return(x)
  }
  doubles <- nearest_doubles(x)
  extreme <- which(unclass(doubles) %in% c(0, Inf, -Inf))
  lost <- extreme[!is_typed(gather(x, extreme))]
  `attributes<-`(replace(unclass(doubles), lost, 1), attributes(x))
}

local({
  declare <- function(name, prepare) {
    primitive <- get(name, baseenv())
    replace_function("base", name, function(x, ...) {
      if (is.object(x) && has_method(without_quadruple(x), name, parent.frame())) {
        return(dispatch(name, list(x, ...), NULL, parent.frame()))
      }
      if (is.double(x) || is.list(x)) {
        x <- prepare(without_quadruple(x))
      }
      if (is.character(x) || is.list(x) || !is.atomic(x) || name == "as.integer" && is.double(x)) {
        as_typed(primitive(x, ...), sys.call())
      } else {
        primitive(x, ...)
      }
    })
  }
  lapply(c("is.na", "anyNA", "is.nan", "is.finite", "is.infinite", "as.logical"), declare, function(x) same_kinds(x))
  declare("as.integer", function(x) if (is.list(x)) map_items(x, nearest_doubles) else nearest_doubles(x))
})

as_quad_numbers <- function(x, call) {
  if (is.character(x)) {
    as_typed(text_to_quads(as.vector(unclass(x))), call)
  } else if (is.list(x) && holds_any_quads(x) && all(lengths(x) == 1)) {
    join_quads(lapply(unclass(x), as_quad_numbers, call))
  } else if (is_number(x)) {
    as.double(unclass(x))
  } else {
    as_typed(as.double(unclass(x)), call)
  }
}

replace_function("base", "as.double", function(x, ...) {
  if (missing(x)) {
    double()
  } else if (is.object(x) && has_method(without_quadruple(x), c("as.double", "as.numeric"), parent.frame())) {
    dispatch("as.double", list(x, ...), NULL, parent.frame())
  } else {
    as_quad_numbers(x, sys.call())
  }
})

# NULL where R's own conversion is right.
converted_quads <- function(x, mode, call) {
  if (!rlang::is_string(mode) || !(holds_quads(x) || is.character(x) || is.list(x)) || is.data.frame(x)) {
    NULL
  } else if (mode %in% c("numeric", "double")) {
    as_quad_numbers(x, call)
  } else if (holds_quads(x)) {
    switch(
      mode,
      list = quad_items(x),
      character = quad_labels(x),
      integer = as_typed(as.integer(nearest_doubles(x)), call),
      logical = as.logical(same_kinds(x))
    )
  }
}

before_function("base", "as.vector", {
  if (!is.null(.converted <- .quad$converted_quads(x, mode, sys.call()))) {
    return(.converted)
  }
})

before_function("base", "as.list.default", {
  if (.quad$holds_quads(x)) {
    return(as.vector(x, "list"))
  }
})

replace_function("base", "storage.mode<-", function(x, value) {
  converted <- if (!identical(typeof(x), value) && !is.factor(x)) converted_quads(unclass(x), value, sys.call())
  if (is.null(converted)) {
    in_base("storage.mode<-", list(x, value), sys.call())
  } else {
    `attributes<-`(converted, attributes(x))
  }
})
