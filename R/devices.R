#' GPUs
#'
#' A tensor can live on an NVIDIA GPU. **This path is untried on real hardware**: it has only run against a stand-in
#' library. `make gpu-check`, in a checkout, compares a real card with the CPU.
#'
#' The CUDA runtime, cuBLAS and cuSOLVER, of version 12 or 13, are loaded when first needed: from the folder that the
#' environment variable `QUADTORCH_CUDA` names, or else from the system's library path. Installing needs none of them.
#' Version 13 is preferred, unless a card is too old for it, as a V100 is.
#'
#' In `float32` and `float64`, the GPU computes matrix products and solves, with their gradients:
#' `r gpu_ops_text()`.
#' Every other op gives a tensor on the same device, but computes on the host,
#' and data crosses only when the side that needs it is stale. So a model of other ops gains nothing from a GPU.
#'
#' * A matrix with a pivot near zero is factored again on the host, which decides whether it is singular. Base R's
#'   `solve()` estimates the condition, and so uses the host unless `tol = 0`.
#' * The tensors of one op must share a device. A CPU tensor may join in if it is 0-d, or holds integers or bools. R
#'   numbers and matrices always may. The error has class `quadtorch_error_device`, as has that for a missing GPU or
#'   library.
#' * Random numbers come from the CPU's generator, so a seed gives the same ones on any device.
#' * [fit()][fit.quadtorch_module] and `predict()` send each batch to the model's GPU. [as_objective()] passes its
#'   parameters on the CPU.
#' * A saved tensor opens on the CPU.
#' * A forked process, as in `mclapply()`, cannot use CUDA once its parent has.
#' @aliases torch$cuda
#' @eval op_docs("devices")
#' @examples
#' device <- torch$device(if (torch$cuda$is_available()) "cuda" else "cpu")
#' a <- torch$tensor(rbind(c(4, 2), c(2, 5)), dtype = torch$float64, device = device)
#' torch$linalg$cholesky(a)$cpu()
#' @include registry.R
NULL

gpu_ops_text <- function() toString(paste0("`", sort(r_name(ops_with("gpu")), method = "radix"), "`"))

new_device <- function(name) structure(name, class = "quadtorch_device")

help_page("devices")
page_arguments(
  type = "This is `\"cpu\"`, `\"cuda\"`, or a GPU with its number, such as `\"cuda:1\"`.",
  index = "This is the number of the GPU, counted from 0.",
  device = "This is a GPU, given as a device, a name or a number counted from 0. `NULL` is the first."
)
property("device", "This is the device that holds the tensor.", function(self) {
  new_device(native("device", input = self))
})
property("is_cuda", "This says whether a GPU holds the tensor.", function(self) native("device", input = self) != "cpu")
r_op(
  "device",
  function(type = required, index = NULL) {
    new_device(native(
      "device_name",
      type = if (is.null(index)) type else paste0(check_string(type), ":", check_count(index, 0))
    ))
  },
  paste(
    "Returns a device, for `x$to()` and `device =`. It names `\"cpu\"`, `\"cuda\"` (which is `\"cuda:0\"`) or another",
    "GPU."
  )
)
op_help("cpu", "Returns the tensor on the CPU, which is a copy if it was on a GPU.")
op_help("cuda", "Returns the tensor on a GPU, which is a copy if it was elsewhere.")
op_help("cuda$is_available", "Returns `TRUE` if a GPU can be used. If none can, `x$cuda()` says why.")
op_help("cuda$device_count", "Returns the number of GPUs that can be used.")
op_help("cuda$get_device_name", "Returns the name of a GPU's model.")
op_help("cuda$synchronize", "Waits until a GPU has finished its work.")
op_help(
  "cuda$memory_allocated",
  "Returns the number of bytes that tensors hold on a GPU. A result from the host counts once the GPU has used it."
)
op_help("cuda$empty_cache", "Hands back the device memory that is kept for reuse.")

#' @export
`$.quadtorch_device` <- function(x, name) {
  parts <- strsplit(unclass(x), ":", fixed = TRUE)[[1]]
  member_of(list(type = parts[1], index = if (length(parts) > 1) as.integer(parts[2])), name, "device$")
}

#' @export
format.quadtorch_device <- function(x, ...) {
  paste0("device(type='", x$type, "'", if (!is.null(x$index)) paste0(", index=", x$index), ")")
}

#' @export
print.quadtorch_device <- function(x, ...) print_line(x)

# A function that sends a batch to the GPU of a model that is on one.
batch_sender <- function(model) {
  device <- first_parameter(model)$device
  if (device$type == "cpu") {
    return(identity)
  }
  function(batch) map_leaves(batch, function(x) if (is_tensor(x)) x$to(device) else x)
}

# Unlike torch$device(), it fails unless the device can be used.
usable_device <- function(device) torch$zeros(0, device = device)$device

eye_like <- function(n, like) torch$eye(n, dtype = like$dtype, device = like$device)

# A loaded value, with its tensors and modules on the device. A leaf stays a leaf.
all_moved <- function(value, device) {
  if (is_tensor(value)) {
    send_in_place(value, device)
  } else if (inherits(value, "quadtorch_module")) {
    move_module(value, device)
  } else if (is.list(value)) {
    lapply(unclass(value), all_moved, device)
  }
  value
}
