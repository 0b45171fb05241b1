#' What each dtype costs in accuracy
#'
#' Runs a function or a module in each dtype, and compares the result with that in `float128`.
#'
#' Floating tensors and R doubles among the arguments are converted to the dtype, which is also the default dtype during
#' the run. Other arguments are passed as they are, so give a count as `3L`, or wrap a value in `I()`. A module is
#' copied and converted. Dropout drops the same elements in each run, and R's own draws are the same. Other random draws
#' depend on the dtype, so pass them as arguments. The reference has rounding errors too: what a function loses even in
#' `float128` cannot be seen.
#' @param f A function or module that returns a tensor, or a list of them.
#' @param ... Its arguments. For `plot()`, graphical parameters.
#' @param dtypes Dtypes or their names. For a module, also [policies][dtype_policy] such as `"mixed_float16"`.
#' @param round_inputs Whether rounding the arguments and parameters counts as error. If not, the reference starts from
#'   the same rounded values.
#' @param gradient Whether to report also on the gradient of the sum of the result, in the arguments and parameters.
#' @param x A report.
#' @return A data frame with a row for each dtype, and with `gradient` one more:
#' * `dtype`, and `of`, which is `"value"` or `"gradient"`;
#' * `mean_relative_error`, over the elements whose reference is not zero, `mean_absolute_error` and
#'   `max_absolute_error`. An element that is the same infinity or NaN as its reference counts in none, and if all are,
#'   these are `NA`;
#' * `digits`: minus the logarithm of the first, from 0 to 34. If the whole reference is zero, of the second;
#' * `time`: the seconds that one run took;
#' * `overflow`: how many elements are infinite or NaN where the reference is not. Their errors are infinite;
#' * `underflow`: how many are zero or subnormal where the reference is too small for the dtype's normal range;
#' * `note`: why the function could not run in the dtype, that its result has another dtype or size, or which elements
#'   `digits` does not count.
#' @examples
#' report <- precision_report(function(x) x$softmax(0), torch$randn(100) * 5, gradient = FALSE)
#' report
#' plot(report)
#' @export
precision_report <- function(
  f,
  ...,
  dtypes = c("float16", "bfloat16", "float32", "float64"),
  round_inputs = TRUE,
  gradient = FALSE
) {
  check_function(f)
  policies <- lapply(if (is.object(dtypes) || !is.vector(dtypes)) list(dtypes) else dtypes, dtype_policy)
  if (length(policies) == 0 || !is_module(f) && any(startsWith(unlist(policies), "mixed"))) {
    abort("argument", "`dtypes` must name floating dtypes. A mixed policy needs a module.")
  }
  check_flag(gradient)
  inputs <- list(...)
  generator <- torch$get_rng_state()
  seed <- r_seed()
  run <- function(f, inputs, policy) {
    set_r_seed(seed)
    torch$set_rng_state(generator)
    run_in_dtype(f, inputs, policy, gradient)
  }
  exact <- dtype_policy("float128")
  shared_reference <- if (check_flag(round_inputs)) run(f, inputs, exact)
  rows <- lapply(policies, function(policy) {
    rounded <- function() converted_module(f, dtype_policy(policy$compute_dtype))
    reference <- shared_reference %||% run(rounded(), converted_inputs(inputs, policy$compute_dtype), exact)
    found <- tryCatch(run(f, inputs, policy), quadtorch_error = conditionMessage)
    do.call(
      rbind,
      lapply(names(reference), function(of) {
        measures <- if (is.character(found)) {
          no_errors
        } else {
          errors_against(found[[of]]$values, reference[[of]]$values, policy$compute_dtype)
        }
        notes <- c(measures$notes, if (of == "gradient") cancellation_note(reference))
        outcome <- if (is.character(found)) {
          list(time = NA_real_, note = found)
        } else {
          list(
            time = found[[of]]$time,
            note = paste(c(promotion_note(found$value$tensors, policy), notes), collapse = "; ")
          )
        }
        data.frame(dtype = policy$name, of = of, measures[1:4], time = outcome$time, measures[5:6], note = outcome$note)
      })
    )
  })
  structure(do.call(rbind, rows), class = c("quadtorch_precision_report", "data.frame"))
}

promotion_note <- function(outputs, policy) {
  dtypes <- setdiff(vapply(outputs, function(x) unclass(x$dtype), ""), unclass(policy$compute_dtype))
  if (length(dtypes) > 0) paste0("the result is ", dtypes[1], ", so not all of the work was in this dtype")
}

# The sum of a softmax, for one, is constant.
cancellation_note <- function(reference) {
  sizes <- lapply(reference, function(part) torch$linalg$vector_norm(part$values))
  if (sizes$gradient > 0 && sizes$gradient < 2^-100 * sizes$value) {
    "the reference is under 1e-30 of the value, and may be a zero with float128's own rounding"
  }
}

converted_module <- function(f, policy) {
  if (is_module(f)) copy_module(f)$to(policy) else f
}

# Copies, since the function may change them in place.
converted_inputs <- function(inputs, dtype) {
  map_leaves(inputs, function(x) {
    if ((is.complex(x) || is_complex_tensor(x)) && dtype$itemsize < 4) {
      abort("dtype", "No complex dtype has 16-bit parts.")
    }
    if (is_tensor(x)) {
      return(x$detach()$to(if (is_inexact(x)) dtype_like(x, dtype), copy = TRUE))
    }
    if (is.complex(x) && !is.object(x)) {
      return(torch$tensor(x, torch$promote_types(dtype, torch$complex64)))
    }
    if (is.double(x) && !is.object(x)) torch$tensor(x, dtype) else x
  })
}

run_in_dtype <- function(f, inputs, policy, gradient) {
  f <- converted_module(f, policy)
  inputs <- lapply(converted_inputs(inputs, policy$compute_dtype), function(x) {
    if (inherits(x, "AsIs")) unclass(x) else x
  })
  leaves <- if (gradient) lapply(inexact_tensors(inputs), function(x) x$requires_grad_())
  leaves <- c(leaves, if (gradient && is_module(f)) Filter(function(x) x$requires_grad, f$parameters()))
  before <- torch$get_default_dtype()
  on.exit(torch$set_default_dtype(before))
  torch$set_default_dtype(policy$compute_dtype)
  timed <- function(code) {
    start <- Sys.time()
    tensors <- code
    list(
      time = as.numeric(Sys.time() - start, units = "secs"),
      tensors = tensors,
      values = flatten_all(tensors, torch$float128)
    )
  }
  value <- timed(with(
    if (gradient) torch$enable_grad() else torch$no_grad(),
    reported_outputs(do.call(f, inputs), policy)
  ))
  if (!gradient) {
    return(list(value = value))
  }
  outputs <- Filter(function(x) x$requires_grad, value$tensors)
  if (length(outputs) == 0) {
    abort("autograd", "The result has no gradient in the arguments or parameters.")
  }
  list(
    value = value,
    gradient = timed(torch$autograd$grad(outputs, leaves, lapply(outputs, torch$ones_like), materialize_grads = TRUE))
  )
}

reported_outputs <- function(result, policy) {
  outputs <- inexact_tensors(result)
  if (length(outputs) == 0) {
    abort("argument", "`f` must return a floating tensor, or a list that holds some.")
  }
  if (policy$name == "float128" && !all(vapply(outputs, has_quad_precision, NA))) {
    abort(
      "dtype",
      "`f` gave a narrower result from float128 arguments, so there is no reference. It must not fix the dtype itself."
    )
  }
  outputs
}

no_errors <- list(
  mean_relative_error = NA_real_,
  mean_absolute_error = NA_real_,
  max_absolute_error = NA_real_,
  digits = NA_real_,
  overflow = NA_integer_,
  underflow = NA_integer_
)

share_text <- function(mask) paste(sum(mask)$item(), "of", length(mask), "elements")

errors_against <- function(found, reference, dtype) {
  if (length(found) != length(reference)) {
    return(c(no_errors, notes = paste("it has", length(found), "elements, and the reference has", length(reference))))
  }
  # A NaN that matches a NaN shows no digit to be right.
  is_empty <- !is.finite(reference) & (found == reference | (is.na(found) & is.na(reference)))
  notes <- if (any(is_empty)) paste(share_text(is_empty), "are infinite or NaN in float128 too, and are not counted")
  if (all(is_empty)) {
    return(c(no_errors, notes = notes))
  }
  found <- found[!is_empty]
  reference <- reference[!is_empty]
  agrees <- found == reference
  errors <- torch$where(agrees, 0, abs(found - reference)$nan_to_num(Inf, Inf))
  # Where terms cancel, the reference is zero but for its own rounding.
  sizes <- abs(reference)$nan_to_num(1, 1)
  is_zero <- reference == 0 | (sizes < 2^-100 * max(sizes) & errors >= sizes)
  scaled <- (errors / sizes)[!is_zero]
  relative <- mean(if (length(scaled) > 0) scaled else errors)
  if (length(scaled) == 0 && !all(agrees)) {
    notes <- c(notes, "the reference is zero, so the errors and digits are absolute ones")
  } else if (any(is_zero & !agrees)) {
    notes <- c(notes, paste(share_text(is_zero & !agrees), "miss a reference near zero, and are not in the digits"))
  }
  tiny <- torch$finfo(dtype)$tiny
  list(
    mean_relative_error = relative$item(),
    mean_absolute_error = mean(errors)$item(),
    max_absolute_error = max(errors)$item(),
    digits = (-log10(relative))$clamp(0, 34)$item(),
    overflow = sum(!is.finite(found) & is.finite(reference))$item(),
    underflow = sum(!agrees & reference != 0 & abs(reference) < tiny & abs(found) < tiny)$item(),
    notes = notes
  )
}

#' @export
print.quadtorch_precision_report <- function(x, ...) {
  shown <- as.data.frame(x)
  names(shown) <- sub("(rel|abs)[a-z]*_error$", "\\1", names(shown))
  shown$time <- if (!is.null(shown$time)) signif(shown$time, 2)
  print(shown[setdiff(names(shown), c("note", if (all(shown$of == "value")) "of"))], digits = 3, row.names = FALSE, ...)
  writeLines(unique(paste0(x$dtype, ifelse(x$of %in% "gradient", " gradient", ""), ": ", x$note)[nzchar(x$note)]))
  invisible(x)
}

#' @rdname precision_report
#' @export
plot.quadtorch_precision_report <- function(x, ...) {
  if (!all(c("dtype", "of", "digits", "overflow", "underflow") %in% names(x))) {
    abort("argument", "Only a report with all its columns can be plotted.")
  }
  kinds <- unique(x$of)
  heights <- matrix(x$digits, length(kinds), dimnames = list(NULL, unique(x$dtype)))
  usual <- list(
    beside = TRUE,
    col = plot_colours[seq_along(kinds)],
    border = NA,
    ylab = "digits right",
    las = 1,
    ylim = c(0, 1.2 * max(1, heights, na.rm = TRUE))
  )
  places <- do.call(graphics::barplot, c(list(heights), utils::modifyList(usual, list(...))))
  trouble <- ifelse(x$overflow > 0, "\noverflow", ifelse(x$underflow > 0, "\nunderflow", ""))
  graphics::text(
    places,
    ifelse(is.na(x$digits), 0, x$digits),
    ifelse(is.na(x$digits), "failed", paste0(round(x$digits, 1), trouble)),
    pos = 3,
    cex = 0.8
  )
  if (length(kinds) > 1) {
    graphics::legend("topleft", kinds, fill = plot_colours, border = NA, bty = "n")
  }
  invisible(x)
}
