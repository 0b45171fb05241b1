# Products of a Jacobian or a Hessian with a vector, which never form the matrix.

#' @include autograd-functional.R
NULL

# `v` as a list with one tensor for each of the models.
checked_vectors <- function(v, models, what) {
  if (is.null(v)) {
    if (length(models) != 1 || length(models[[1]]) != 1) {
      abort("argument", "`v` can only be left out where the ", what, " is one tensor with one element.")
    }
    return(list(torch$ones_like(models[[1]])))
  }
  vectors <- unname(as_several(v))
  if (length(vectors) != length(models)) {
    abort("argument", "`v` must hold one tensor for each ", what, ": ", length(models), ", not ", length(vectors), ".")
  }
  Map(vector_like, vectors, models, what)
}

vector_like <- function(v, model, what) {
  if (!is_tensor(v)) {
    v <- torch$tensor(v, dtype = if (is_inexact(model)) model$dtype, device = model$device)
    v <- if (length(v) == 1 && length(model) == 1) v$view_as(model) else v
  }
  if (!identical(dim(v), dim(model))) {
    abort("shape", "`v` has shape ", shape_text(dim(v)), ", and the ", what, " has ", shape_text(dim(model)), ".")
  }
  v
}

# For each input, the sum of the vectors times the Jacobians of their outputs.
pulled_back <- function(outputs, inputs, vectors, create_graph, strict) {
  depends <- vapply(outputs, function(output) output$requires_grad, NA)
  if (strict && !all(depends)) {
    abort("autograd", "An output does not depend on the inputs.")
  }
  if (!any(depends)) {
    return(lapply(inputs, torch$zeros_like))
  }
  torch$autograd$grad(
    unname(outputs[depends]),
    inputs,
    vectors[depends],
    TRUE,
    create_graph,
    materialize_grads = !strict
  )
}

# `product(result, tracked)` gives the second half of the answer.
with_product <- function(func, inputs, create_graph, strict, product) {
  check_function(func)
  check_flag(strict)
  answer <- with(torch$enable_grad(), {
    tracked <- tracked_inputs(inputs, check_flag(create_graph))
    result <- rlang::exec(func, !!!tracked)
    list(result, product(result, tracked))
  })
  detached <- function(part) like_given(lapply(as_several(part), function(x) x$detach()), part)
  if (create_graph) answer else lapply(answer, detached)
}

vjp <- function(func = required, inputs = required, v = NULL, create_graph = FALSE, strict = FALSE) {
  with_product(func, inputs, create_graph, strict, function(result, tracked) {
    outputs <- checked_outputs(result)
    like_given(pulled_back(outputs, tracked, checked_vectors(v, outputs, "output"), create_graph, strict), inputs)
  })
}

# u'J is linear in u, so its own gradient in u, along v, is Jv.
jvp <- function(func = required, inputs = required, v = NULL, create_graph = FALSE, strict = FALSE) {
  with_product(func, inputs, create_graph, strict, function(result, tracked) {
    outputs <- unname(checked_outputs(result))
    vectors <- checked_vectors(v, tracked, "input")
    products <- lapply(outputs, torch$zeros_like)
    smooth <- vapply(outputs, is_inexact, NA)
    seeds <- lapply(outputs, function(output) torch$ones_like(output, requires_grad = is_inexact(output)))
    rows <- pulled_back(outputs, tracked, seeds, TRUE, strict)
    products[smooth] <- pulled_back(rows, seeds[smooth], vectors, create_graph, strict)
    like_given(products, result)
  })
}

# A Hessian is symmetric, so Hv is v'H.
hvp <- function(func = required, inputs = required, v = NULL, create_graph = FALSE, strict = FALSE) {
  with_product(func, inputs, create_graph, strict, function(result, tracked) {
    vectors <- checked_vectors(v, tracked, "input")
    gradients <- scalar_gradients(result, tracked, TRUE, strict)
    like_given(pulled_back(gradients, tracked, vectors, create_graph, strict), inputs)
  })
}

help_page("derivatives")
r_op(
  "autograd$functional$vjp",
  vjp,
  paste(
    "Returns a list of two: the value of `func`, and `v` times its Jacobian. `v` is shaped like the outputs, and the",
    "product like the inputs. It takes one backward pass, and the Jacobian is never formed."
  )
)
r_op(
  "autograd$functional$jvp",
  jvp,
  paste(
    "Returns a list of the value of `func`, and the Jacobian times `v`, which is shaped like the inputs. This is the",
    "derivative along `v`."
  )
)
r_op(
  "autograd$functional$hvp",
  hvp,
  "Returns a list of the value of `func`, which is one number, and the Hessian times `v`."
)
