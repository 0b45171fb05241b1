# R's distributions and special functions, from the core: see src/bridge/quadruple/special.h.
#' @include in-quad-replacements.R
NULL

# The replacement has the arguments of the original. `either` names two of them that say the same thing in different
# ways, of which the first is the usual one.
replace_by_core <- function(package, name, either = NULL) {
  force(either)
  declare_replacement(package, name, function(original) {
    arguments <- rlang::syms(rlang::set_names(names(formals(original))))
    is_option <- names(arguments) %in% c("log", "lower.tail", "log.p")
    listed <- function(chosen) as.call(c(quote(list), arguments[chosen]))
    core <- function(key, without) {
      values <- listed(!is_option & !names(arguments) %in% without)
      bquote(enter_quad(.Call(C_apply_special, .(key), .(values), .(listed(is_option)))))
    }
    body <- if (!is.null(arguments$ncp)) {
      bquote(if (missing(ncp) || identical(ncp, 0)) .(core(name, "ncp")) else non_central(.(name), .(listed(TRUE))))
    } else if (!is.null(either)) {
      bquote(
        if (missing(.(arguments[[either[2]]]))) {
          .(core(name, either[2]))
        } else {
          # Given both, R stops or warns.
          if (!missing(.(arguments[[either[1]]]))) {
            special_in_base(.(name), c(NA, NA, .(listed(either))))
          }
          .(core(paste0(name, "_", either[2]), either[1]))
        }
      )
    } else {
      core(name, NULL)
    }
    rlang::new_function(formals(original), body, topenv())
  })
}

# The bridge calls these two. A key is the function's name, and may have a suffix.
special_in_base <- function(key, values, options = NULL, call = sys.call(-1)) {
  force(call)
  original <- get(sub("_.*", "", key), asNamespace("stats"))
  doubles <- lapply(c(values, options), function(x) if (holds_quads(x)) nearest_doubles(enter_quad(x)) else x)
  rehearse(do.call(original, doubles, quote = TRUE), call)
}

special_stayed_in_double <- function(key) stayed_in_double(sub("_.*", "", key))

non_central <- function(name, arguments) {
  stayed_in_double(name)
  special_in_base(name, arguments, call = sys.call(-1))
}

replace_function("base", "choose", function(n, k) binomial_coefficient("choose", list(n = n, k = k)))
replace_function("base", "lchoose", function(n, k) binomial_coefficient("lchoose", list(n = n, k = k)))

binomial_coefficient <- function(name, values) {
  k <- unclass(nearest_doubles(values$k))
  # R rounds such a count, and warns.
  if (is.double(k) && any(k != round(k), na.rm = TRUE)) {
    special_in_base(name, values, call = sys.call(sys.parent()))
  }
  enter_quad(.Call(C_apply_special, name, values, NULL))
}

local({
  lapply(c("beta", "lbeta"), replace_by_core, package = "base")
  families <- c("norm", "lnorm", "t", "chisq", "f", "gamma", "beta", "exp", "weibull", "logis", "cauchy", "unif")
  for (family in c(families, "binom", "pois", "nbinom", "geom", "hyper")) {
    either <- list(gamma = c("rate", "scale"), nbinom = c("prob", "mu"))[[family]]
    lapply(paste0(c("d", "p", "q"), family), replace_by_core, package = "stats", either = either)
  }
})
