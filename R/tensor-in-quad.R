# Where tensors meet code that in_quad() follows. ?conversion documents it.

#' @include in-quad-replacements.R
NULL

# From tensors ---------------------------------------------------------------------------------------------------------

# As `x$numpy()`, but a quad tensor keeps its digits, and a narrower one is named as having computed in double.
entered_array <- function(x) {
  if (!has_quad_precision(x)) {
    return(noting_narrow(x, native("numpy", input = x)))
  }
  `dim<-`(from_tensor(x), if (x$ndim > 0) dim(x))
}

entered_numbers <- function(x) if (is_tensor(x)) entered_array(x) else enter_quad(x)

# `value` holds the numbers of the tensor `x`.
noting_narrow <- function(x, value) {
  if (is_inexact(x) && has_rounded_doubles(value, NULL)) {
    stayed_in_double(paste("a tensor of", unclass(x$dtype)))
  }
  value
}

local({
  declare <- function(generic, prepare = identity) {
    declare_replacement("quadtorch", paste0(generic, ".quadtorch_tensor"), function(original) {
      force(original)
      function(x, ...) {
        if (has_quad_precision(x)) {
          followed("base", generic)(prepare(entered_array(x)), ...)
        } else {
          noting_narrow(x, original(x, ...))
        }
      }
    })
  }
  lapply(c("as.array", "as.matrix", "as.vector", "as.double", "as.complex"), declare)
  declare("as.data.frame", function(x) followed("base", "as.matrix")(x))
})

declare_replacement("quadtorch", "quadruple", function(original) {
  with_prologue(original, quote(if (is_tensor(x) && !has_quad_precision(x)) entered_array(x)))
})

entered_list <- function(x) {
  if (x$ndim < 2) `dim<-`(entered_array(x), NULL) else lapply(x$unbind(), entered_list)
}

declare_replacement("quadtorch", "$.quadtorch_tensor", function(original) {
  force(original)
  function(x, name) {
    member <- original(x, name)
    if (!name %in% c("item", "numpy", "tolist") || !is_inexact(x)) {
      return(member)
    }
    function(...) {
      # This is for its checks.
      member(...)
      switch(name, item = `dim<-`(entered_array(x), NULL), numpy = entered_array(x), tolist = entered_list(x))
    }
  }
})

# To tensors -----------------------------------------------------------------------------------------------------------

# A matrix that no step has computed is still held as doubles, and would become a `float64` tensor.
declare_replacement("quadtorch", "$.quadtorch_namespace", function(original) {
  force(original)
  function(x, name) {
    member <- original(x, name)
    if (attr(x, "prefix") == "linalg$" && is.function(member)) function(...) on_quad_matrices(member, ...) else member
  }
})

on_quad_matrices <- function(.fun, ...) {
  given <- list(...)
  if (!all(vapply(inexact_tensors(given), has_quad_precision, NA))) {
    return(.fun(...))
  }
  run <- function(convert) {
    arguments <- map_leaves(given, function(x) if (is_float(x) && is.array(x)) convert(quad_tensor(x)) else x)
    do.call(.fun, arguments, quote = TRUE)
  }
  result <- run(identity)
  # The core rounds alike in every run of check_digits(). So the further one moves the input, as rounding might have.
  is_rounded <- function(x) any(quad(x$to(dtype_like(x, torch$float64))) != quad(x))$item() == 1
  if (flag("perturbs") && any(vapply(inexact_tensors(result), is_rounded, NA))) {
    result <- run(function(x) x + x * quad(array(sin(seq_len(length(x))^2) * 2^-112, dim(x))))
  }
  result
}

# What one of our masks, such as eigen(), means inside in_quad(): itself on a tensor, and else base R's function.
followed_mask <- function(name) {
  f <- followed_function(get(name, baseenv()))
  operands <- lapply(intersect(names(formals(f)), c("x", "r", "l", "a", "qr")), as.name)
  tests <- lapply(operands, function(operand) {
    bquote(!missing(.(operand)) && inherits(.(operand), c("quadtorch_tensor", "quadtorch_qr")))
  })
  is_ours <- Reduce(function(left, right) call("||", left, right), tests)
  with_prologue(f, bquote(if (.(is_ours)) return(.quad$pass_given_arguments(.(get(name, topenv()))))))
}
