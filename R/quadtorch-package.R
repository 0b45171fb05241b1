#' Quadruple precision for plain R code and for tensors
#'
#' For plain R code, start with [check_digits()], which says how many digits of a result are right, and [in_quad()],
#' which runs the code with 34 digits. For tensors, start with [tensor] for what one can do, [torch] for PyTorch's
#' functions, and [quad()] for `float128`.
#'
#' @section Threads and CPU levels:
#' Work is spread over the cores that the process may use, or over `OMP_NUM_THREADS` or
#' `OMP_THREAD_LIMIT` if one of those is smaller. A container's CPU quota also limits them, and so does
#' `_R_CHECK_LIMIT_CORES_`, to 2. `torch$set_num_threads()` changes that, and never changes a result.
#'
#' Matrix kernels use the best instructions that the CPU has. Setting the environment variable
#' `QUADTORCH_CPU` to `plain`, `avx2`, `avx512`, `avx512_vnni` or `avx512_bf16` before the first
#' product forces one level.
#'
#' @section Progress:
#' In an interactive session, an operation that has run for 2 seconds shows how far it has come.
#' `options(quadtorch.progress = seconds)` sets that delay for any session, and `Inf` turns it off.
#'
#' @section Conditions:
#' Each of our errors has the class `quadtorch_error`, and one of `quadtorch_error_argument`, `_shape`,
#' `_dtype`, `_index`, `_value`, `_memory`, `_singular`, `_convergence`, `_autograd`, `_file`, `_format`, `_name`,
#' `_trace`, `_device`, `_worker`, `_in_double` and `_unsupported`. Each of our warnings has the class
#' `quadtorch_warning`. R's own functions raise their usual conditions, also inside [in_quad()] and on a [quadruple].
#'
#' @section Limits:
#' A tensor has at most 64 dimensions, and lists nest at most 64 deep. An npy header has at most 10,000 bytes. A
#' safetensors header has at most 100 MB, and nests at most 64 deep. Input past a limit is refused before any data is
#' read, and so is a tensor that is larger than the machine's memory, or than what a container's quota leaves. An
#' allocation that finds no room, on the host or a GPU, first has R collect the tensors that were dropped.
#' @examples
#' check_digits((1 - cos(1e-5)) / 1e-10)
#'
#' a <- quad(matrix(c("2", "1", "1", "2"), 2))
#' print(solve(a), digits = 34)
#' @useDynLib quadtorch, .registration = TRUE, .fixes = "C_"
#' @importFrom Rcpp sourceCpp
#' @importFrom rlang %||%
#' @keywords internal
"_PACKAGE"

.onLoad <- function(libname, pkgname) {
  bind_ops()
  for (code in current$at_load) {
    eval(code, topenv())
  }
  setHook(packageEvent("Matrix", "attach"), function(...) extend_matrix_generics())
}

.onUnload <- function(libpath) {
  # The library stays loaded, since tensors that outlive the namespace still need their finalizers.
  native("release")
}

# The bridge calls these three.
progress_delay <- function() {
  delay <- getOption("quadtorch.progress", if (interactive()) 2 else Inf)
  if (!rlang::is_bare_numeric(delay, 1) || !isTRUE(delay >= 0)) {
    abort("argument", "The option `quadtorch.progress` must be a number of seconds, or Inf.")
  }
  delay
}

collect_garbage <- function(full) {
  gc(verbose = FALSE, full = full)
}

try_to_allocate <- function(mode, length) {
  attempt <- function() tryCatch(vector(mode, length), error = function(condition) NULL)
  made <- attempt()
  if (!is.null(made)) {
    return(made)
  }
  # R collects before it gives up, but does not run the finalizers that free tensors.
  collect_garbage(full = TRUE)
  native("release")
  attempt()
}
