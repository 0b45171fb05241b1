# The parallel package inside in_quad(). A forked worker goes on in quad, and a cluster's is another R process.

followed_parallel <- function(f) {
  namespace <- environment(f)
  name <- Find(function(name) identical(namespace[[name]], f), getNamespaceExports("parallel"), nomatch = "")
  if (name == "mclapply") {
    reporting_workers(f)
  } else if (name %in% c("mcmapply", "mcMap", "pvec")) {
    `environment<-`(f, shadow_of(namespace))
  } else if (grepl("^par[A-Z]|^cluster(Apply|Call|EvalQ|Map)|^mccollect", name)) {
    with_watch(f, name)
  } else {
    f
  }
}

# Each worker sends back, beside its value, the names of what stayed in double there.
reporting_workers <- function(mclapply) {
  # nolint start: object_name_linter. The names are base R's.
  function(X, FUN, ...) {
    # nolint end
    fun <- followed_function(match.fun(FUN))
    work <- function(...) {
      value <- fun(...)
      note_reads()
      list(value = value, in_double = engine$in_double)
    }
    lapply(mclapply(followed("base", "lapply")(X, followed("base", "identity")), work, ...), function(report) {
      if (!is.list(report)) {
        return(report)
      }
      stayed_in_double(report$in_double)
      report$value
    })
  }
}
