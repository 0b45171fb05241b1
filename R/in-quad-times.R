# The times of a series. R stores them as doubles, whatever it is given.

#' @include in-quad-replacements.R
NULL

# These only move the values of a series. What they do in double, they do to its times, and that raises no alarm.
excuse_times <- function() {
  frame <- parent.frame()
  for (name in names(formals(sys.function(sys.parent())))) {
    argument <- if (name == "...") quote(list(...)) else bquote(if (!missing(.(as.name(name)))) .(as.name(name)))
    .Call(C_evaluate, argument, frame)
  }
  note_reads()
  before <- engine$in_double
  forget <- function() {
    note_reads()
    engine$in_double <- before
  }
  .Call(C_evaluate, call("on.exit", as.call(list(forget)), add = TRUE), frame)
}

local({
  for (name in c("ts", "tsp<-", "hasTsp", "lag.default", "window.default", ".cbind.ts", "cycle.default")) {
    before_function("stats", name, .quad$excuse_times())
  }
})

# Times that are whole numbers of periods get their digits back.
replace_function("stats", "time.default", in_quad = TRUE, function(x, offset = 0, ...) {
  times <- attr(stats::hasTsp(x), "tsp")
  periods <- times[1] * times[3]
  if (abs(periods - round(periods)) < 1e-8) {
    periods <- round(periods)
  } else if (!is_typed(times[1])) {
    stayed_in_double("time")
  }
  stats::`tsp<-`((periods + (seq_len(NROW(x)) - 1) + offset) / times[3], times)
})
