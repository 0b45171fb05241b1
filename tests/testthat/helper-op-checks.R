# The checks that each op record gets. Each returns a description of every fault that it finds.

run_call <- function(call, inputs) eval(call, inputs, environment(run_call))

tolerances <- c(float16 = 2^-8, bfloat16 = 2^-5, float32 = 2e-6, float64 = 1e-13, float128 = 1e-13)
tolerances[c("complex64", "complex128", "complex256")] <- c(4e-6, 1e-13, 1e-13)

# Errors are measured against the largest finite value, since PyTorch's own sums cancel inexactly.
snapshot_fault <- function(actual, expected, dtype = "float64") {
  if (!identical(actual$dtype, expected$dtype)) {
    return(paste("dtype", actual$dtype, "for", expected$dtype))
  }
  if (!identical(actual$shape, expected$shape)) {
    return(paste("shape", toString(actual$shape), "for", toString(expected$shape)))
  }
  finite <- is.finite(expected$values)
  tolerance <- if (expected$dtype %in% names(tolerances)) max(tolerances[c(expected$dtype, dtype)], na.rm = TRUE) else 0
  close <- abs(actual$values - expected$values)[finite] <= tolerance * max(abs(expected$values[finite]), 1)
  # PyTorch keeps to no rule on which part of an infinite complex number is NaN, or on a quotient by one.
  loose <- is.complex(expected$values) || startsWith(dtype, "complex")
  if (isTRUE(all(close)) && (loose || identical(actual$values[!finite], expected$values[!finite]))) {
    return(NULL)
  }
  paste("values", toString(signif(actual$values, 6)), "for", toString(signif(expected$values, 6)))
}

parts_fault <- function(code, expected, label, dtype = "float64") {
  faults <- tryCatch(
    {
      actual <- lapply(code, snapshot)
      if (length(actual) != length(expected)) {
        "another number of parts"
      } else {
        unlist(Map(snapshot_fault, actual, expected, dtype))
      }
    },
    error = conditionMessage
  )
  if (length(faults) > 0) paste0(label, ": ", faults)
}

# The same elements, with the dims reversed in memory, gaps between them and an offset.
scattered_in_memory <- function(x) {
  torch$stack(list(torch$zeros_like(x$T), x$T), dim = -1)$select(-1, 1)$T
}

check_against_pytorch <- function(call, reference, gradient_precision = "float64", wide = "float64") {
  faults <- lapply(names(reference$results), function(dtype) {
    inputs <- make_inputs(call, dtype)
    c(
      parts_fault(result_parts(run_call(call, inputs)), reference$results[[dtype]], dtype, dtype),
      if (!"view" %in% all.names(call) || "contiguous" %in% all.names(call)) {
        strided <- lapply(inputs, scattered_in_memory)
        parts_fault(result_parts(run_call(call, strided)), reference$results[[dtype]], paste("strided", dtype), dtype)
      }
    )
  })
  if (is.null(reference$gradients)) {
    return(unlist(faults))
  }
  c(
    unlist(faults),
    parts_fault(
      input_gradients(call, make_inputs(call, wide)),
      reference$gradients,
      "gradient",
      gradient_precision
    )
  )
}

in_quad_dtype <- function(snapshot) {
  replace(snapshot, "dtype", sub("float64", "float128", sub("complex128", "complex256", snapshot$dtype)))
}

# float128 gives what float64 does, in its own dtype.
check_quad_values <- function(call, reference) {
  expected <- reference$results$float64
  if (
    is.null(expected) ||
      length(input_names(call)) == 0 ||
      any(c("float64", "double", "complex128", "cdouble") %in% all.names(call))
  ) {
    return(NULL)
  }
  expected <- lapply(expected, in_quad_dtype)
  parts_fault(result_parts(run_call(call, make_inputs(call, "float128"))), expected, "float128")
}

# Along a random direction, central differences match the gradient, and those of the gradient match the second
# derivative. Nothing that went through a double could reach 1e-20.
check_differences <- function(call, nan = FALSE, dtype = "float128") {
  if (any(c("ties", "special") %in% input_names(call))) {
    return(NULL)
  }
  inputs <- make_inputs(call, dtype)
  direction <- lapply(inputs, function(input) {
    draw <- function() torch$rand(input$shape, dtype = torch$float128) / 4
    if (input$is_complex()) torch$complex(draw(), draw()) else draw()
  })
  along <- function(tensors) {
    Reduce(`+`, Map(function(a, b) if (is.null(a)) 0 else Re(sum(a * Conj(b))), tensors, direction), quad(0))
  }
  derivatives <- function(step) {
    moved <- Map(function(input, towards) (input + step * towards)$requires_grad_(), inputs, direction)
    value <- weighted_total(run_call(call, moved))
    if (is.null(value)) {
      return(NULL)
    }
    value$backward(create_graph = TRUE)
    slope <- along(lapply(moved, function(input) input$grad))
    for (input in moved) {
      input$grad <- NULL
    }
    if (slope$requires_grad) {
      slope$backward()
    }
    list(value, slope, along(lapply(moved, function(input) input$grad)))
  }
  here <- derivatives(0)
  if (is.null(here)) {
    return(NULL)
  }
  if (is.na(here[[1]])) {
    return(if (!nan) "the value is NaN, so it has no derivative to check")
  }
  step <- quad(2)^-38
  ahead <- derivatives(step)
  behind <- derivatives(-step)
  errors <- vapply(
    1:2,
    function(order) {
      exact <- here[[order + 1]]
      (abs((ahead[[order]] - behind[[order]]) / (2 * step) - exact) / max(1 + abs(exact), abs(here[[order]])))$item()
    },
    1
  )
  paste("derivative", 1:2, "is off by", errors)[!(errors < 1e-20) | is.na(errors)]
}

# `x$f_()` leaves in x what `torch$f(x)` returns, with the same gradient.
check_in_place <- function(name, call, reference, gradient_precision) {
  method <- paste0(name, "_")
  if (is.null(tensor_members[[method]]) || !identical(call[[1]], str2lang(paste0("torch$", name)))) {
    return(NULL)
  }
  in_place <- bquote(local({
    target <- .(call[[2]])$clone()
    .(as.call(c(call("$", quote(target), as.name(method)), as.list(call)[-(1:2)])))
    target
  }))
  dtype <- rev(names(reference$results))[1]
  expected <- reference$results[[dtype]]
  # A real result that is stored in a complex tensor has other weights in the total, and so another gradient.
  if (startsWith(dtype, "complex") && !is.complex(expected[[1]]$values)) {
    expected[[1]]$values <- as.complex(expected[[1]]$values)
    reference$gradients <- NULL
  }
  expected[[1]]$dtype <- dtype
  inputs <- make_inputs(call, dtype)
  # Where the result has no gradient, the overwritten values have none either.
  stale <- is.null(reference$gradients) && dtype == "float64" && any(input_gradients(in_place, inputs)[[1]] != 0)
  c(
    if (stale) paste(method, "keeps the old gradient"),
    parts_fault(list(run_call(in_place, inputs)), expected, method),
    if (!is.null(reference$gradients)) {
      parts_fault(input_gradients(in_place, inputs), reference$gradients, paste(method, "gradient"), gradient_precision)
    }
  )
}

# Half the points are spread evenly, and half crowd toward zero, or toward 1 for logarithms.
domain_sample <- function(domain, count = 120) {
  if (identical(domain, "wide")) {
    return(scattered_quads(count, -120:120))
  }
  if (identical(domain, "positive")) {
    return(torch$cat(list(abs(scattered_quads(count / 2, -40:40)), 1 + scattered_quads(count / 2, -100:-4))))
  }
  even <- domain[1] + diff(domain) * torch$rand(count, dtype = torch$float128)
  nearest_zero <- min(max(0, domain[1]), domain[2])
  nearest_zero + (even - nearest_zero) * 2^-(c(0, 1) * sample(0:70, count, replace = TRUE))
}

check_against_mpfr <- function(record) {
  call <- record$calls[[1]]
  names <- input_names(call)
  inputs <- setNames(lapply(rep_len(as.list(record$domain), length(names)), domain_sample), names)
  exact <- do.call(record$mpfr, unname(lapply(inputs, to_mpfr, 600)))
  error <- ulps_off(run_call(call, inputs), exact)
  if (!isTRUE(error <= max(record$ulps, 0.5))) paste("float128 is off by", error, "ulp")
}
