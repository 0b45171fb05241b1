#' Jacobians, Hessians and gradient checks
#'
#' `func` takes the tensors in `inputs`, which is one tensor or a list, and returns a tensor or a list of them. A
#' result has a level of list for each of those that is a list, outputs first. `gradcheck()` takes
#' [complex tensors][complex_tensors]. `jacobian()` needs real outputs, and `hessian()` real inputs.
#' @eval op_docs("derivatives")
#' @seealso [as_objective()]
#' @examples
#' x <- quad(c(1, 2))
#' torch$autograd$functional$jacobian(function(x) x^3, x)
#' torch$autograd$functional$hessian(function(x) prod(x)^2, x)
#' torch$autograd$gradcheck(torch$sin, x$requires_grad_())
#' @include registry.R
NULL

is_several <- function(value) is.list(value) && !is.data.frame(value)
as_several <- function(value) if (is_several(value)) value else list(value)
like_given <- function(parts, given) if (is_several(given)) stats::setNames(parts, names(given)) else parts[[1]]

checked_outputs <- function(result) {
  outputs <- as_several(result)
  if (length(outputs) == 0 || !all(vapply(outputs, is_tensor, NA))) {
    abort("argument", "The function must return a tensor or a list of tensors.")
  }
  outputs
}

# Tensors of their own, so that an input given twice counts as two.
tracked_inputs <- function(inputs, create_graph) {
  if (length(as_several(inputs)) == 0) {
    abort("argument", "`inputs` is empty.")
  }
  lapply(unname(as_several(inputs)), function(input) {
    input <- torch$as_tensor(input)
    if (create_graph && input$requires_grad) input$view_as(input) else input$detach()$requires_grad_()
  })
}

# For each input, the derivatives of the output's elements: one backward pass for each.
output_jacobians <- function(output, inputs, create_graph, strict) {
  if (output$is_complex()) {
    abort(
      "dtype",
      "A Jacobian needs real outputs, and a Hessian real inputs. Pass complex numbers as pairs, with ",
      "torch$view_as_real() and torch$view_as_complex()."
    )
  }
  if (strict && !output$requires_grad) {
    abort("autograd", "An output does not depend on the inputs.")
  }
  rows <- lapply(seq_len(if (output$requires_grad) length(output) else 0) - 1, function(position) {
    seed <- torch$zeros_like(output)
    seed$view(-1)$select(0, position)$fill_(1)
    torch$autograd$grad(output, inputs, seed, TRUE, create_graph, allow_unused = !strict, materialize_grads = !strict)
  })
  lapply(seq_along(inputs), function(i) {
    shape <- c(dim(output), dim(inputs[[i]]))
    if (length(rows) == 0) inputs[[i]]$new_zeros(shape) else torch$stack(lapply(rows, `[[`, i))$view(shape)
  })
}

jacobian <- function(func = required, inputs = required, create_graph = FALSE, strict = FALSE, vectorize = FALSE) {
  check_function(func)
  check_flag(vectorize)
  with(torch$enable_grad(), {
    tracked <- tracked_inputs(inputs, check_flag(create_graph))
    result <- rlang::exec(func, !!!tracked)
    blocks <- lapply(checked_outputs(result), output_jacobians, tracked, create_graph, check_flag(strict))
    like_given(lapply(blocks, like_given, inputs), result)
  })
}

# Zero for an input on which the value does not depend.
scalar_gradients <- function(value, inputs, create_graph, strict = FALSE) {
  if (!is_tensor(value) || length(value) != 1) {
    abort("shape", "The function must return a tensor with one element.")
  }
  if (!value$requires_grad && !strict) {
    return(lapply(inputs, torch$zeros_like))
  }
  torch$autograd$grad(value, inputs, create_graph = create_graph, materialize_grads = !strict)
}

hessian <- function(func = required, inputs = required, create_graph = FALSE, strict = FALSE, vectorize = FALSE) {
  check_function(func)
  check_flag(strict)
  gradient <- function(...) like_given(scalar_gradients(func(...), list(...), TRUE, strict), inputs)
  jacobian(gradient, inputs, create_graph, strict, vectorize)
}

real_outputs <- function(func, inputs) lapply(checked_outputs(rlang::exec(func, !!!inputs)), real_view)

# Column `position` of each output's Jacobian in one input, by central differences. Each part of a complex number has
# a position of its own.
difference_quotients <- function(func, inputs, which, position, eps) {
  # The input itself is moved, since `func` may reach it by another way, as it does a model's weight.
  input <- inputs[[which]]
  original <- input$data
  on.exit(input$data <- original)
  shifted <- function(step) {
    moved <- original$clone()
    element <- real_view(moved)$view(-1)$select(0, position)$add_(step)
    input$data <- moved
    list(
      at = element,
      outputs = lapply(real_outputs(func, inputs), function(output) output$detach())
    )
  }
  ahead <- shifted(eps)
  behind <- shifted(-eps)
  Map(
    function(a, b) if (a$is_floating_point()) (a - b) / (ahead$at - behind$at),
    ahead$outputs,
    behind$outputs
  )
}

place_in_input <- function(input, position) {
  if (!input$is_complex()) {
    return(paste("element", position + 1))
  }
  paste("the", c("real", "imaginary")[position %% 2 + 1], "part of element", position %/% 2 + 1)
}

gradient_fault <- function(func, inputs, which, eps, atol, rtol) {
  if (!inputs[[which]]$is_leaf) {
    inputs[[which]] <- inputs[[which]]$detach()$requires_grad_()
  }
  count <- length(real_view(inputs[[which]]))
  exact <- lapply(real_outputs(func, inputs), function(output) {
    real_view(output_jacobians(output, inputs[which], FALSE, FALSE)[[1]])$view(length(output), count)
  })
  for (position in seq_len(count) - 1) {
    quotients <- difference_quotients(func, inputs, which, position, eps)
    for (i in seq_along(quotients)[vapply(quotients, is_tensor, NA)]) {
      column <- exact[[i]]$select(1, position)
      numerical <- quotients[[i]]$flatten()
      wrong <- !torch$isclose(column, numerical, rtol, atol)
      if (!any(wrong)) {
        next
      }
      return(paste0(
        "The gradient of output ",
        i,
        " in ",
        place_in_input(inputs[[which]], position),
        " of input ",
        which,
        " is ",
        format(column[wrong], digits = 7)[1],
        ", but differences give ",
        format(numerical[wrong], digits = 7)[1],
        "."
      ))
    }
  }
}

gradcheck <- function(
  func = required,
  inputs = required,
  eps = NULL,
  atol = NULL,
  rtol = NULL,
  raise_exception = TRUE
) {
  check_function(func)
  check_number(eps %||% 0, "eps")
  inputs <- unname(as_several(inputs))
  checked <- which(vapply(inputs, function(input) is_tensor(input) && input$requires_grad, NA))
  if (length(checked) == 0) {
    abort("autograd", "No input requires a gradient, so there is nothing to check.")
  }
  for (which in checked) {
    dtype <- inputs[[which]]$dtype
    if (torch$finfo(dtype)$bits < 64) {
      warn("precision", "Input ", which, " is ", unclass(dtype), ", in which differences are too rough to trust.")
    }
    defaults <- if (has_quad_precision(inputs[[which]])) c(1e-12, 1e-17, 1e-15) else c(1e-6, 1e-5, 1e-3)
    fault <- with(
      torch$enable_grad(),
      gradient_fault(func, inputs, which, eps %||% defaults[1], atol %||% defaults[2], rtol %||% defaults[3])
    )
    if (is.null(fault)) {
      next
    }
    if (check_flag(raise_exception)) {
      abort("autograd", fault)
    }
    return(FALSE)
  }
  TRUE
}

help_page("derivatives")
page_arguments(
  func = "This is the R function to differentiate.",
  inputs = "This is the point at which it is differentiated: one tensor, or a list with one for each argument.",
  create_graph = "If `TRUE`, the result can itself be differentiated.",
  strict = "If `TRUE`, an output that does not depend on an input is an error, and otherwise its derivative is 0.",
  vectorize = "This is accepted for code from PyTorch, and has no effect.",
  eps = "This is the step of the central differences.",
  atol = "This is the absolute tolerance of the comparison.",
  rtol = "This is the relative tolerance of the comparison.",
  raise_exception = "If `TRUE`, a gradient that differs is an error, and otherwise the result is `FALSE`.",
  v = "This is the vector in the product, as a tensor or a list of them. It may be left out if it has one element."
)
r_op(
  "autograd$functional$jacobian",
  jacobian,
  "Returns the Jacobian, which holds the derivatives of each output in each input, with the output's dims first."
)
r_op(
  "autograd$functional$hessian",
  hessian,
  "Returns the Hessian, which holds the second derivatives of a function with one value."
)
r_op(
  "autograd$gradcheck",
  gradcheck,
  paste(
    "Returns `TRUE` if the gradients in the inputs that require one agree with central differences. `eps`, `atol` and",
    "`rtol` default to 1e-6, 1e-5 and 1e-3, or in `float128` to 1e-12, 1e-17 and 1e-15."
  )
)
