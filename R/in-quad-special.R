# R's distributions and special functions, from the core: see src/bridge/quadruple/special.h.

#' Distributions and special functions in quad
#'
#' Inside [in_quad()], R's own functions give 34 digits, with their usual arguments, recycling, edge cases and warnings.
#' Outside it, they are R's, and compute in double.
#'
#' * The `d`, `p` and `q` functions of `norm`, `lnorm`, `t`, `chisq`, `f`, `gamma`, `beta`, `exp`, `weibull`, `logis`,
#'   `cauchy`, `unif`, `binom`, `pois`, `nbinom`, `geom` and `hyper`.
#' * `beta()`, `lbeta()`, `choose()` and `lchoose()`. A whole coefficient is exact wherever a quad can hold it.
#' * `besselI()`, `besselJ()`, `besselK()` and `besselY()`, whose errors are in `?bessel`. They also take the large
#'   orders and arguments for which R gives up.
#'
#' For a small probability, use `lower.tail = FALSE`, not `1 - p`. Under 1e-4932, use `log.p = TRUE`.
#' @section Accuracy:
#' These are the worst relative errors beside mpmath in 9,500 random cases, with shapes from 1e-300 to 1e300. Rounding
#' alone costs up to 1e-34.
#'
#' | family | density | either tail | quantile |
#' |---|---|---|---|
#' | `norm`, `lnorm` | 2e-34 | 2e-34 | 2e-34 |
#' | `t`, `f`, `chisq`, `beta` | 2e-34 | 2e-34 | 2e-34 |
#' | `gamma`, `weibull` | 2e-33 | 2e-33 | 2e-34 |
#' | `exp`, `logis`, `cauchy`, `unif` | 1e-34 | 1e-34 | 2e-34 |
#' | `binom`, `pois`, `geom` | 6e-34 | 3e-34 | exact |
#' | `nbinom`, `hyper` | 2e-33 | 2e-33 | exact |
#'
#' They hold on the log scale too, where the error of a density is absolute if its logarithm is between -1 and 1. A
#' quantile that moves by more than its probability does has its error divided by that ratio.
#' @section Limits:
#' * A non-central form, and any other distribution, such as `ptukey()`, computes in double. `in_quad()` names it.
#' * With a huge shape, a result is very sensitive to the rounding of its arguments. Near the mean of a gamma
#'   distribution with a shape of 1e20, the last digit of `x` changes the 24th of the probability.
#' * The quantile of a count allows for an error of 1.5e-33 in its probability, relatively. Whether a count is whole is
#'   decided as in double.
#' * A density or tail takes microseconds, whatever the shape. The exception is `phyper()`, which is far slower when
#'   all four counts of its table are huge. `qhyper()` calls it a few times, or far into a tail, hundreds.
#'   `vignette("performance")` has the times.
#' @examples
#' in_quad(pgamma(100, 2.5, lower.tail = FALSE))
#' in_quad(pnorm(-1000, log.p = TRUE))
#' in_quad(qt(1e-100, df = 3))
#' in_quad(besselK(2, 1 / 3))
#' @name quadruple-distributions
#' @include in-quad-replacements.R
NULL

# The replacement has the arguments of the original, and `make_body` is given those, as a list of symbols. Its body
# calls the core itself, since solvers call it for one number at a time.
replace_by_core <- function(name, package, make_body = core_call) {
  force(make_body)
  declare_replacement(package, name, function(original) {
    arguments <- rlang::syms(rlang::set_names(names(formals(original))))
    rlang::new_function(formals(original), make_body(name, arguments), topenv())
  })
}

list_call <- function(arguments) as.call(c(quote(list), arguments))

# A key is the name of the function, and may have a suffix that names a choice of argument.
core_call <- function(key, arguments, without = NULL) {
  arguments[without] <- NULL
  is_option <- names(arguments) %in% c("log", "lower.tail", "log.p")
  bquote({
    result <- .Call(C_apply_special, .(key), .(list_call(arguments[!is_option])), .(list_call(arguments[is_option])))
    enter_quad(result)
  })
}

central_call <- function(name, arguments) {
  bquote(
    if (missing(ncp) || is_single_zero(ncp)) {
      .(core_call(name, arguments, "ncp"))
    } else {
      stayed_in_double(.(name))
      special_in_base(.(name), .(list_call(arguments)))
    }
  )
}

is_single_zero <- function(x) is_one_number(x) && isTRUE(.Call(C_combine, "==", x, 0))

# For two arguments that say the same thing in different ways. Given both, R stops or warns.
either_call <- function(usual, other) {
  function(name, arguments) {
    both <- list_call(c(NA, NA, arguments[c(usual, other)]))
    bquote(
      if (missing(.(as.name(other)))) {
        .(core_call(name, arguments, other))
      } else {
        if (!missing(.(as.name(usual)))) {
          special_in_base(.(name), .(both))
        }
        .(core_call(paste0(name, "_", other), arguments, usual))
      }
    )
  }
}

# R rounds a count that is not whole, and warns.
choose_call <- function(name, arguments) {
  bquote({
    if (has_fractions(k)) {
      special_in_base(.(name), .(list_call(arguments)))
    }
    .(core_call(name, arguments))
  })
}

has_fractions <- function(x) {
  x <- if (is.double(x)) unclass(nearest_doubles(x)) else 0
  any(x != round(x), na.rm = TRUE)
}

scaled_call <- function(name, arguments) {
  core_call(name, replace(arguments, "expon.scaled", list(quote(as.logical(expon.scaled)))))
}

# The bridge calls these two as well. Base R's conditions are raised as those of the caller.
special_in_base <- function(key, values, options = NULL) {
  call <- sys.call(-1)
  original <- get(sub("_.*", "", key), asNamespace("stats"))
  doubles <- lapply(c(values, options), function(x) if (holds_quads(x)) nearest_doubles(enter_quad(x)) else x)
  rehearse(do.call(original, doubles, quote = TRUE), call)
}

special_stayed_in_double <- function(key) stayed_in_double(sub("_.*", "", key))

local({
  lapply(c("beta", "lbeta", "besselJ", "besselY"), replace_by_core, "base")
  lapply(c("besselI", "besselK"), replace_by_core, "base", scaled_call)
  lapply(c("choose", "lchoose"), replace_by_core, "base", choose_call)

  distributions <- function(families, ...) {
    lapply(outer(c("d", "p", "q"), families, paste0), replace_by_core, "stats", ...)
  }
  distributions(c("norm", "lnorm", "exp", "weibull", "logis", "cauchy", "unif", "binom", "pois", "geom", "hyper"))
  distributions(c("t", "chisq", "f", "beta"), central_call)
  distributions("gamma", either_call("rate", "scale"))
  distributions("nbinom", either_call("prob", "mu"))
})
