#' Gradients
#'
#' Operations on a tensor with `requires_grad` are recorded, through views and in-place changes too, and
#' `backward()` adds the gradients into the `grad` of the leaves. Changing a tensor that a gradient needs is an
#' error at `backward()`, never a wrong gradient.
#' @eval op_docs("autograd")
#' @seealso [derivatives], [custom-gradients]
#' @examples
#' x <- quad(c(1, 2), requires_grad = TRUE)
#' sum(x^3)$backward()
#' x$grad
#' with(torch$no_grad(), x$sub_(0.1 * x$grad))
#' @include registry.R
NULL

help_page("autograd")
page_arguments(
  requires_grad = "If `TRUE`, operations on the tensor are recorded, so that it can get a gradient.",
  `tensors, outputs` = "This is the result to differentiate, or a list of results.",
  `gradient, grad_tensors, grad_outputs` = c(
    "This weights the elements of each result, and has its shape. The gradient is that of the weighted sum. A result",
    "with one element needs none."
  ),
  retain_graph = "If `TRUE`, the record of the operations is kept for another pass. `NULL` follows `create_graph`.",
  create_graph = "If `TRUE`, the pass is itself recorded, so that the gradients can be differentiated again.",
  inputs = c(
    "This is the tensor to differentiate with respect to, or a list of them. For `backward()`, `NULL` is all leaves."
  ),
  allow_unused = "If `TRUE`, an input that the outputs do not depend on gets `NULL`, and is not an error.",
  materialize_grads = "If `TRUE`, an input that the outputs do not depend on gets a gradient of zeros.",
  data = "This is a tensor, or an R value that is converted to one.",
  mode = "For `set_grad_enabled()`, `TRUE` turns recording on. For `inference_mode()`, `TRUE` turns it off."
)
op_help("requires_grad", "This says whether gradients are computed for the tensor. It can be set on a leaf.")
op_help("grad", "This is the gradient that `backward()` has added up so far, or `NULL`. It can be set.")
op_help("data", "This is a tensor on the same memory, with no history. It can be set.")
op_help("is_leaf", "This says whether the tensor is a leaf, which means that it has no recorded history.")
property("grad_fn", "This is the name of the recorded step that made the tensor, or `NULL`.", function(self) {
  name <- native("grad_fn", input = self)
  if (!is.null(name)) structure(name, class = "quadtorch_grad_fn")
})
op_help("requires_grad_", "Sets `requires_grad`, and returns the tensor.")
op_help("detach", "Returns a tensor on the same memory with no history, so that no gradient flows back through it.")
op_help(
  "backward",
  "Computes the gradient of `x` with respect to each leaf, and adds it to that leaf's `grad`. If `x` has several",
  "elements, it needs a `gradient` of its own shape."
)
op_help(
  "autograd$backward",
  "Computes the gradients of several results at once, and adds them to the `grad` of each leaf."
)
op_help(
  "autograd$grad",
  "Returns a list of the gradients of `outputs`, one for each of `inputs`, and changes no `grad`."
)
r_op(
  "autograd$Variable",
  function(data = required, requires_grad = FALSE) {
    torch$as_tensor(data)$detach()$requires_grad_(requires_grad)
  },
  "Returns a new leaf on the same memory as `data`."
)
op_help("retain_grad", "Makes `backward()` fill in the `grad` of a tensor that is not a leaf.")
op_help("is_grad_enabled", "Returns `TRUE` if operations are being recorded.")

# `previous` is the mode to go back to, if making the object has already changed it.
new_grad_mode <- function(enabled, previous = NULL) {
  structure(list(enabled = enabled, previous = previous), class = "quadtorch_grad_mode")
}

r_op(
  "no_grad",
  function() new_grad_mode(FALSE),
  "Returns a context in which nothing is recorded. Use it as `with(torch$no_grad(), code)`."
)
r_op(
  "enable_grad",
  function() new_grad_mode(TRUE),
  "Returns a context in which operations are recorded, even inside `no_grad()`. Use it in `with()`."
)
r_op(
  "inference_mode",
  function(mode = TRUE) new_grad_mode(!check_flag(mode)),
  paste(
    "Returns a context for `with()` that acts as `no_grad()`, or with `FALSE` as `enable_grad()`. Its tensors are",
    "ordinary ones, unlike PyTorch's."
  )
)
r_op(
  "set_grad_enabled",
  function(mode = required) {
    previous <- native("set_grad_enabled", mode = mode)
    invisible(new_grad_mode(mode, previous))
  },
  "Turns recording on or off: from now on, or inside `with()`."
)

#' @export
with.quadtorch_grad_mode <- function(data, expr, ...) {
  check_dots_empty(...)
  # Ctrl-C between these steps would leave recording off.
  suspendInterrupts({
    previous <- native("set_grad_enabled", mode = data$enabled)
    on.exit(suspendInterrupts(native("set_grad_enabled", mode = data$previous %||% previous)))
  })
  expr
}

#' @export
format.quadtorch_grad_fn <- function(x, ...) paste0("<", unclass(x), ">")

#' @export
print.quadtorch_grad_fn <- function(x, ...) print_line(x)
