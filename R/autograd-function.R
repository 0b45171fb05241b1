#' Custom gradients and hooks
#'
#' `torch$autograd$Function()` makes an op from two R functions, and `f$apply(...)` runs it.
#'
#' * `forward(ctx, ...)` runs with no recording, and returns a tensor or a list of them.
#' * `backward(ctx, ...)` gets a gradient for each of those, and returns one for each argument of `forward`: in a
#'   list if there are several, with `NULL` for those that need none. If it is written in tensor ops on saved
#'   inputs or outputs, second derivatives work.
#'
#' `ctx$save_for_backward(...)` keeps tensors, which `backward` finds in the list `ctx$saved_tensors`. Changing one in
#' between is an error. Any other value can be stored as `ctx$name <- value`. `ctx$needs_input_grad` is a logical
#' vector, and `ctx$mark_non_differentiable(...)` names outputs that have no gradient.
#' @eval op_docs("custom-gradients")
#' @examples
#' cube <- torch$autograd$Function(
#'   forward = function(ctx, x) {
#'     ctx$save_for_backward(x)
#'     x^3
#'   },
#'   backward = function(ctx, grad) 3 * ctx$saved_tensors[[1]]^2 * grad
#' )
#' x <- quad(2, requires_grad = TRUE)
#' hook <- x$register_hook(function(grad) -grad)
#' cube$apply(x)$backward()
#' x$grad
#' hook$remove()
#' @include objects.R registry.R
NULL

help_page("custom-gradients")
page_arguments(
  forward = "This R function computes the result.",
  backward = "This R function computes the gradient of each input from that of the result.",
  name = "Results print this name as their `grad_fn`.",
  hook = "This R function takes the gradient of `x`."
)
r_op(
  "autograd$Function",
  function(forward = required, backward = required, name = "Function") {
    check_string(name)
    structure(
      list(version = 1L, forward = check_function(forward), backward = check_function(backward), name = name),
      class = "quadtorch_function"
    )
  },
  "Returns a function with a gradient of your own. Results print `name` as their `grad_fn`."
)

r_op(
  "register_hook",
  function(input, hook = required) {
    slot <- new.env(parent = emptyenv())
    slot$hook <- check_function(hook)
    native("register_hook", input = input, hook = hook_runner(slot))
    invisible(structure(list(slot = slot), class = "quadtorch_hook"))
  },
  paste(
    "Calls `hook(grad)` whenever the gradient is computed.",
    "What it returns, unless `NULL` or invisible, replaces the gradient.",
    "`$remove()` on the result stops that."
  ),
  "method"
)

# A function of its own, so that the closure holds the slot and not the tensor.
hook_runner <- function(slot) {
  force(slot)
  function(grad) {
    if (is.null(slot$hook)) {
      return(NULL)
    }
    result <- withVisible(slot$hook(grad))
    # A hook that ends in an assignment does not mean its value as a gradient.
    list(if (result$visible) result$value)
  }
}

object_kind("hook", methods = list(remove = function(self) invisible(assign("hook", NULL, self$slot))))

apply_function <- function(self, ...) {
  if (!is.null(current$tracer)) {
    return(trace_whole(current$tracer, "call_function", self, list(...), apply_function(self, ...)))
  }
  self <- state_of(self)
  inputs <- lapply(in_formal_order(self$forward, list(...)), function(value) if (is_tensor(value)) value)
  ctx <- new_context(vapply(inputs, function(input) !is.null(input) && input$requires_grad, NA))
  result <- with(torch$no_grad(), self$forward(ctx, ...))
  outputs <- if (is_tensor(result)) list(result) else result
  if (!is.list(outputs) || !all(vapply(outputs, is_tensor, NA))) {
    abort("argument", "`forward` must return a tensor or a list of tensors.")
  }
  # From here on the graph holds the saved tensors, where R's collector can account for them.
  marked <- mget(c(".saved", ".constant"), ctx)
  rm(list = names(marked), envir = ctx)
  outputs[] <- native(
    "record_function",
    name = paste0(self$name, "Backward"),
    outputs = unname(outputs),
    inputs = inputs,
    saved_tensors = marked$.saved,
    non_differentiable = marked$.constant,
    backward = backward_runner(self$backward, ctx, names(marked$.saved))
  )
  if (is_tensor(result)) outputs[[1]] else outputs
}

object_kind(
  "function",
  takes_object = TRUE,
  methods = list(apply = apply_function),
  describe = function(self) paste0("<torch.autograd.Function ", state_of(self)$name, ">")
)

# Gradients come back in the order of the formals, however the call named its arguments.
in_formal_order <- function(forward, arguments) {
  call <- as.call(c(quote(forward), 0L, stats::setNames(seq_along(arguments), names(arguments))))
  matched <- tryCatch(match.call(forward, call), error = function(condition) {
    abort("argument", conditionMessage(condition))
  })
  unname(arguments[unlist(as.list(matched)[-1])])
}

new_context <- function(needs_input_grad) {
  ctx <- new.env(parent = emptyenv())
  ctx$needs_input_grad <- needs_input_grad
  ctx$.saved <- ctx$.constant <- list()
  ctx$save_for_backward <- function(...) invisible(assign(".saved", list(...), ctx))
  ctx$mark_non_differentiable <- function(...) invisible(assign(".constant", list(...), ctx))
  class(ctx) <- "quadtorch_context"
  ctx
}

#' @export
`$.quadtorch_context` <- function(x, name) {
  if (!exists(name, x)) {
    abort_unknown_name("ctx$", name, ls(x))
  }
  get(name, x)
}

backward_runner <- function(backward, ctx, saved_names) {
  force(saved_names)
  force(backward)
  force(ctx)
  function(grads, saved) {
    assign("saved_tensors", stats::setNames(saved, saved_names), ctx)
    on.exit(assign("saved_tensors", list(), ctx))
    result <- rlang::exec(backward, ctx, !!!grads)
    if (is.list(result)) unname(result) else list(result)
  }
}
