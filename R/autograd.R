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
op_help("requires_grad", "Whether gradients are computed for it. It can be set on a leaf.")
op_help("grad", "The gradient so far, or `NULL`. It can be set.")
op_help("data", "The same memory, with no history. It can be set.")
op_help("is_leaf", "Whether it has no recorded history.")
property("grad_fn", "The name of the step that made it, or `NULL`.", function(self) {
  name <- native("grad_fn", input = self)
  if (!is.null(name)) structure(name, class = "quadtorch_grad_fn")
})
op_help("requires_grad_", "Sets `requires_grad`, and returns the tensor.")
op_help("detach", "A tensor on the same memory, with no history.")
op_help("backward", "Computes the gradients. An output of several elements needs `gradient`, of its own shape.")
op_help("autograd$backward", "The same for several outputs.")
op_help(
  "autograd$grad",
  "Returns a list of the gradients, and changes no `grad`. With `create_graph`, they can be differentiated again."
)
r_op(
  "autograd$Variable",
  function(data = required, requires_grad = FALSE) {
    torch$as_tensor(data)$detach()$requires_grad_(requires_grad)
  },
  "A new leaf on the same memory."
)
op_help("retain_grad", "Makes `backward()` fill in the `grad` of a tensor that is not a leaf.")
op_help("is_grad_enabled", "Whether operations are being recorded.")

# `previous` is the mode to go back to, if making the object has already changed it.
new_grad_mode <- function(enabled, previous = NULL) {
  structure(list(enabled = enabled, previous = previous), class = "quadtorch_grad_mode")
}

r_op("no_grad", function() new_grad_mode(FALSE), "`with(torch$no_grad(), code)` records nothing.")
r_op("enable_grad", function() new_grad_mode(TRUE), "`with(torch$enable_grad(), code)` records, even inside `no_grad`.")
r_op(
  "inference_mode",
  function(mode = TRUE) new_grad_mode(!check_flag(mode)),
  "The same as `no_grad()`, or with `FALSE`, as `enable_grad()`. Its tensors are ordinary ones, unlike PyTorch's."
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
