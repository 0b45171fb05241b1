# Seeing what stays in double, and for check_digits(), where a double would lose its digits.
#
# A read of a quad as a double only sets a flag. The next step in quad finds it, and blames the latest *reader*: a
# function that is not followed, and has said that it was starting.

#' @include in-quad-replacements.R
NULL

stayed_in_double <- function(name) {
  engine$in_double <- union(engine$in_double, name)
}

# The bridge calls this.
note_reads <- function() {
  readers <- engine$readers
  if (flag("inside") && flag("dropped", FALSE)) {
    name <- if (length(readers) > 0) readers[[length(readers)]]$name else unknown_reader()
    if (nzchar(name)) stayed_in_double(name)
  }
  if (length(readers) > 0) {
    frames <- sys.frames()
    engine$readers <- Filter(function(reader) identical(frames[reader$depth], list(reader$frame)), readers)
  }
  flag("has_reader", any(vapply(engine$readers, `[[`, NA, "ends_unseen")))
}

# A reader with an empty name may read what it likes.
begin_reader <- function(name, ends_unseen = TRUE) {
  if (flag("inside")) {
    note_reads()
    engine$readers <- c(
      engine$readers,
      list(list(name = name, frame = parent.frame(), depth = sys.parent(), ends_unseen = ends_unseen))
    )
    if (ends_unseen) flag("has_reader", TRUE)
  }
}

with_reader <- function(f, name) with_prologue(f, bquote(.quad$begin_reader(.(name))))

# The read came before the step that found it, so the user's call that is under way only shows where to look.
unknown_reader <- function() {
  frame <- users_call_frame()
  if (is.null(frame)) {
    return("one of the last steps")
  }
  within <- caller_name(frame)
  typed <- toString(quietly(deparse(typed_call(frame), nlines = 1)), width = 40)
  paste0("a step in or before `", typed, "`", if (!is.na(within)) paste0(" in ", within, "()"))
}

# The latest call that stands in followed code outside base and stats, or NULL.
users_call_frame <- function() {
  parents <- sys.parents()
  frames <- sys.frames()
  is_users <- function(frame) {
    # Compiled code, such as dplyr's, evaluates the user's code in an environment that is no frame.
    scope <- if (parents[frame] >= frame) {
      do.call(parent.frame, list(), envir = frames[[frame]])
    } else if (parents[frame] > 0) {
      frames[[parents[frame]]]
    }
    home <- if (is_shadowed(scope)) topenv(scope, NULL)
    !is.null(home) && !environmentName(home) %in% c("base", "stats") && (parents[frame] < frame || !isNamespace(home))
  }
  Find(is_users, seq_along(parents), right = TRUE)
}

caller_name <- function(frame) {
  caller <- sys.parents()[frame]
  if (!is.null(frame) && caller < frame && is_followed_frame(caller)) frame_name(caller) else NA_character_
}

is_followed_frame <- function(frame) {
  fun <- sys.function(frame)
  !is.primitive(fun) && is_shadowed(environment(fun))
}

# A function that was passed to another is called by the name of a formal.
frame_name <- function(frame) {
  fun <- sys.function(frame)
  typed <- sys.call(frame)[[1]]
  typed <- if (rlang::is_call(typed, c("::", ":::"))) typed[[3]] else typed
  name <- if (is.name(typed) || rlang::is_call(typed, "$")) {
    deparse1(typed)
  } else {
    c(attr(fun, "generic"), "a function")[1]
  }
  home <- attr(topenv(environment(fun), NULL), "shadow_of")
  if (is.null(home) || exists(name, home, inherits = FALSE)) {
    return(name)
  }
  Find(function(each) is.function(home[[each]]) && identical(body(home[[each]]), body(fun)), names(home)) %||% name
}

# Whether a value holds doubles that were worked out in double: they are rounded, and were not among those given.
has_rounded_doubles <- function(value, given) {
  if (typeof(value) == "list") {
    return(any(vapply(unclass(value), has_rounded_doubles, NA, given)))
  }
  if (typeof(value) == "S4") {
    return(has_rounded_doubles(slot_doubles(value), given))
  }
  if (!is_float(value) || holds_quads(value)) {
    return(FALSE)
  }
  numbers <- if (is.complex(value)) c(Re(unclass(value)), Im(unclass(value))) else c(unclass(value))
  # A result that is whole, or a short binary fraction, is very likely exact.
  rounded <- numbers[is.finite(numbers) & (numbers * 2^20 != trunc(numbers * 2^20) | abs(numbers) > 2^53)]
  length(rounded) > 0 && !all(rounded %in% plain_doubles_in(given))
}

plain_doubles_in <- function(value) {
  if (typeof(value) == "list") {
    unlist(lapply(unclass(value), plain_doubles_in), use.names = FALSE)
  } else if (typeof(value) == "S4") {
    slot_doubles(value)
  } else if (is.double(value)) {
    c(unclass(nearest_doubles(value)))
  } else if (is.complex(value)) {
    plain_doubles_in(list(real_part(value), imaginary_part(value)))
  }
}

# Runs code that computes in double, and notes the name if that cost digits. `name` is evaluated only then.
watching <- function(name, code, given = NULL) {
  if (!flag("inside")) {
    return(code)
  }
  force(given)
  begin_reader(name, FALSE)
  result <- withVisible(code)
  note_reads()
  engine$readers <- utils::head(engine$readers, -1)
  if (has_rounded_doubles(result$value, given)) {
    stayed_in_double(name)
  }
  if (result$visible) result$value else invisible(result$value)
}

# The conditions that compiled code, or the body of a loop, would have raised as those of the enclosing function.
as_raised_in <- function(code, frame) {
  # R names the first where our code is byte-compiled, and else the second.
  is_ours <- function(raised) identical(raised[[1]], quote(withCallingHandlers)) || is_evaluation(raised)
  as_typed(code, if (frame > 0) sys.call(frame), is_ours)
}

is_evaluation <- function(call) length(call) > 1 && identical(call[[2]], quote(C_evaluate))

watch_foreign <- function(primitive) {
  force(primitive)
  function(...) {
    given <- list(...)
    frame <- sys.parent()
    env <- parent.frame()
    run <- function(arguments) {
      as_raised_in(.Call(C_evaluate, as.call(c(primitive, lapply(arguments, quoted))), env), frame)
    }
    in_quad <- routine_in_quad(given)
    if (is.null(in_quad)) {
      watching(if (frame > 0) frame_name(frame) else "compiled code", run(given), given)
    } else {
      in_quad(run)
    }
  }
}

watch_result <- function(name) {
  function(value) {
    if (has_rounded_doubles(value, NULL)) {
      stayed_in_double(name)
    }
    value
  }
}

# The function runs in double, and is named if it reads quads or returns rounded doubles.
with_watch <- function(f, name) {
  code <- bquote({
    .quad$begin_reader(.(name))
    .quad$then(.quad$watch_result(.(name)))
  })
  with_prologue(f, code)
}

local({
  for (name in foreign_interfaces) {
    declare_replacement("base", name, watch_foreign)
  }
  declare_replacement("base", "writeBin", function(original) with_reader(original, "writeBin"))
  declare_replacement("base", "dump", function(original) with_reader(original, "dump"))

  # Times, random draws and tests for NA need no more digits than a double has.
  quiet <- function(package, names) {
    for (name in names) {
      declare_replacement(package, name, function(original) with_reader(original, ""))
    }
  }
  quiet("base", c("sample.int", "set.seed", "Sys.sleep", "pretty.default", "as.POSIXlt.POSIXct", "as.POSIXlt.Date"))
  quiet("base", c("format.Date", "format.POSIXct", "print.proc_time", "strrep", "substr", "strtrim"))
  draws <- c("beta", "binom", "cauchy", "chisq", "exp", "f", "gamma", "geom", "hyper", "lnorm", "logis", "multinom")
  draws <- c(draws, "nbinom", "norm", "pois", "signrank", "t", "unif", "weibull", "wilcox", "Wishart")
  quiet("stats", c(paste0("r", draws), "complete.cases"))
})

# Losses ---------------------------------------------------------------------------------------------------------------

is_watching <- function() flag("losses")

# The bridge calls this too. The blame goes to the latest call that stands in code outside base and stats.
note_loss <- function(kind, digits, call = NULL) {
  # Code that has stepped out of the run, as vctrs does to join groups, only moves numbers.
  if (!flag("inside")) {
    return(invisible())
  }
  frame <- users_call_frame()
  text <- deparse1(if (is.null(frame)) call else typed_call(frame))
  within <- caller_name(frame)
  key <- paste(text, within, kind)
  engine$losses[[key]] <- list(
    call = text,
    within = within,
    kind = kind,
    digits = max(digits, engine$losses[[key]]$digits)
  )
}

loss_table <- function() {
  column <- function(name, type) vapply(engine$losses, `[[`, type, name, USE.NAMES = FALSE)
  data.frame(
    call = column("call", ""),
    within = column("within", ""),
    kind = column("kind", ""),
    digits = column("digits", 1)
  )
}
