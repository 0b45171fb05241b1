# The checks that each op record gets on complex inputs: the op is right in all three dtypes, or refuses them all.

complex_dtypes <- c("complex64", "complex128", "complex256")

check_complex <- function(name, call, reference) {
  found <- suppressWarnings(complex_faults(name, call, reference), classes = "quadtorch_warning_imaginary")
  if (length(found) > 0) paste(deparse1(call), "in", found)
}

complex_faults <- function(name, call, reference) {
  results <- lapply(complex_dtypes, function(dtype) {
    tryCatch(run_call(call, make_inputs(call, dtype)), error = identity)
  })
  if (inherits(results[[2]], "error")) {
    return(check_refusals(name, results, reference))
  }
  record <- op_records[[name]]
  position <- match(deparse1(call), vapply(record$calls, deparse1, ""))
  if ("special" %in% input_names(call)) {
    reference$gradients <- NULL
  }
  if (!"float32" %in% record$dtypes) {
    reference$results$complex64 <- NULL
  }
  precision <- if (record$rough) "float32" else "float64"
  has_reference <- !is.null(reference$results$complex128)
  c(
    if (has_reference) {
      check_against_pytorch(call, reference, precision, "complex128")
    } else {
      check_on_real_line(call)
    },
    check_complex_quad(call, results[[2]], results[[3]]),
    if (record$smooth) check_differences(call, isTRUE(record$nan[position]), "complex256"),
    if (has_reference && identical(call, record$calls[[1]])) check_in_place(name, call, reference, precision)
  )
}

# A refusal is classed, and names an op. One that is declared to take complex numbers takes all that PyTorch's does.
check_refusals <- function(name, results, reference) {
  if (!all(vapply(results, inherits, NA, "error"))) {
    return("only some complex dtypes are refused")
  }
  message <- conditionMessage(results[[2]])
  is_classed <- inherits(results[[2]], c("quadtorch_error_dtype", "quadtorch_error_unsupported"))
  if (!is_classed || !grepl("^[[:alnum:]_$]+[(][)].*complex", message)) {
    return(paste("an error that is not a refusal:", message))
  }
  if (length(reference$results) > 0 && startsWith(message, paste0(name, "()")) && has_trait(name, "complex")) {
    paste("a refusal of what PyTorch takes:", message)
  }
}

# Where PyTorch has no answer, complex numbers with no imaginary part give what real ones do.
check_on_real_line <- function(call) {
  inputs <- make_inputs(call, "float64")
  as_complex <- function(part) if (is_tensor(part)) part$cdouble() else part
  expected <- lapply(lapply(result_parts(run_call(call, inputs)), as_complex), snapshot)
  parts_fault(lapply(result_parts(run_call(call, lapply(inputs, as_complex))), as_complex), expected, "the real line")
}

# complex256 gives what complex128 does, in its own precision.
check_complex_quad <- function(call, narrow, wide) {
  if (any(c("float64", "double", "complex128", "cdouble") %in% all.names(call))) {
    return(NULL)
  }
  expected <- lapply(lapply(result_parts(narrow), snapshot), in_quad_dtype)
  parts_fault(result_parts(wide), expected, "complex256", "complex256")
}
