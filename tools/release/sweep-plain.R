# The sweep's calls of the functions that in_quad() replaces. Their errors are R's own, so only a crash or a hang counts.

bad_numbers <- c(
  alist(NULL, NA, NaN, numeric(), "text", list(1), TRUE, 1i, matrix(0, 0, 0), matrix(0, 2, 3), matrix(NaN, 2, 2)),
  alist(0, -1, 1e-300, 1e300, -1e18, Inf, c(2, NA), c(1e18, -1, 2), matrix(c(1, Inf, 1i, 0), 2))
)

# These act on files, the session or the console, or are syntax.
not_plain <- c(
  c("::", ":::", "for", "@", "$", "attach", "attachNamespace", "detach", "library", "require", "load", "dump", "scan"),
  c("Sys.sleep", "rm", "remove", "assign", "list2env", "registerS3method", "NextMethod", "Recall"),
  package$foreign_interfaces
)

plain_written <- alist(
  integrate(exp, 0, 1),
  uniroot(sin, c(3, 4)),
  optimize(cos, c(3, 4)),
  optim(c(1, 2), function(p) sum(p^2), method = "BFGS"),
  optimHess(c(1, 2), function(p) sum(p^2)),
  nlm(function(p) sum(p^2), c(1, 2)),
  nlminb(c(1, 2), function(p) sum(p^2)),
  glm.fit(cbind(1, 1:3), c(1, 3, 4)),
  lm.fit(cbind(1, 1:3), c(1, 3, 4)),
  spline(1:4, c(1, 3, 4, 2)),
  approx(1:4, c(1, 3, 4, 2)),
  qr.coef(qr(diag(2) / 3), c(1, 2)),
  svd(diag(2) / 3),
  filter(1:4 / 3, c(1, 2)),
  sprintf("%.30g", 1 / 3),
  seq(0, 1, 0.25)
)

plain_calls <- function() {
  entries <- Filter(function(entry) !entry$name %in% not_plain, as.list(package$replacements, sorted = TRUE))
  calls <- lapply(entries, function(entry) {
    fun <- get0(entry$name, asNamespace(entry$package), inherits = FALSE)
    if (is.null(fun) || identical(entry$make, identity)) {
      return(NULL)
    }
    needed <- if (!is.primitive(fun)) Filter(rlang::is_missing, as.list(formals(fun)))
    counts <- if (is.primitive(fun)) 1:2 else max(1, length(needed[names(needed) != "..."]))
    callee <- call(":::", as.name(entry$package), as.name(entry$name))
    lapply(counts, function(count) as.call(c(callee, rep(alist(matrix(c(4, 1, 1, 3) / 7, 2)), count))))
  })
  c(plain_written, unname(do.call(c, calls)))
}

plain_variants <- function(call) {
  fun <- eval(call[[1]])
  places <- c(as.list(seq_along(call)[-1]), if (!is.primitive(fun)) as.list(unfilled(call, formals(fun))))
  variants <- c(call, do.call(c, lapply(places, with_each, call, bad_numbers)))
  lapply(variants, function(variant) bquote(try(format(in_quad(.(variant))), silent = TRUE)))
}
