#' Dtype policies and autocasting
#'
#' As in Keras, a policy gives a layer a dtype to compute in and one to store its parameters in. They are the same for
#' the name of a floating dtype. `"mixed_float16"` and `"mixed_bfloat16"` compute in 16 bits and store in `float32`.
#'
#' A layer takes the global policy when it is made, unless its `dtype =` names another, and `layer$dtype_policy` gives
#' it back. `layer$to()` replaces it, and so does the `dtype =` of a `Sequential` or a `ModuleList` that it is
#' put in. With no policy, nothing is cast, as in PyTorch. With one:
#'
#' * the layer casts its floating inputs to the compute dtype. Containers never do: `Sequential`, `ModuleList`, and a
#'   module of your own that holds other modules and no parameter;
#' * parameters are stored, and get gradients, in the variable dtype. Inside `forward`, `self$weight` is a copy in the
#'   compute dtype, which cannot be changed;
#' * buffers keep their dtype, so that counts and running means lose nothing. Where a product meets operands of several
#'   floating dtypes inside `forward`, it casts them to the compute dtype. Linear algebra, `scatter()` and the like
#'   take the widest, as arithmetic does;
#' * losses, the statistics of batch norm and an optimizer's state are at least `float32`. Give a loss module of your
#'   own `dtype = "float32"`.
#'
#' `self$add_weight(name, shape, initializer, autocast = FALSE)` makes a parameter that is never cast. `initializer` is
#' values, a function such as `torch$nn$init$normal_` that fills a tensor, or one of `"zeros"`, `"ones"`, `"uniform"`,
#' `"normal"`, `"glorot_uniform"`, `"glorot_normal"`, `"he_uniform"` and `"he_normal"`. These follow
#' Keras, and not `torch$nn$init`: a shape ends with the inputs and then the outputs, a vector's length is both of its
#' fans, and the normals of Glorot and He are cut off at two deviations, and widened to keep their variance.
#' @section Autocasting:
#' `torch$autocast()` acts on the tensors of its own `device_type`, and leaves the other's setting as it is. On either
#' device it follows PyTorch's rules for the CPU:
#'
#' * matrix products, linear layers, convolutions and attention cast `float32` to 16 bits. So do `inner()`,
#'   `einsum()`, `tensordot()` and `matrix_power()` where PyTorch computes them as matrix products;
#' * factorizations, solvers, norms that need singular values, `prod()`, `trace()`, `quantile()`, `cdist()`, losses,
#'   pooling along three dims, and padding that reflects or replicates give `float32`;
#' * other ops are left alone, and so are `float64` and `float128`. No cast is cached.
#'
#' A few results are wider than PyTorch's, which rounds to 16 bits inside them. `cov()` and `corrcoef()` keep their
#' input's dtype, since the variance of rounded data can have no right digit. `pinv()`, negative matrix powers and
#' weighted losses are `float32`, as the other inverses and losses are. So are `lu_unpack()` and `gaussian_nll_loss()`.
#' @eval setdiff(op_docs("policies"), "@name policies")
#' @param name,policy The name of a policy, a floating dtype, or a policy. `set_global_policy(NULL)` sets none.
#' @return A policy, with `$name`, `$compute_dtype` and `$variable_dtype`. With none set, `global_policy()`
#'   gives `NULL`. `set_global_policy()` gives the one before, invisibly.
#' @seealso [loss_scale_optimizer()], [precision_report()]
#' @examples
#' before <- set_global_policy("mixed_bfloat16")
#' layer <- torch$nn$Linear(3, 2)
#' set_global_policy(before)
#' layer$weight$dtype
#' layer(torch$ones(3))$dtype
#'
#' with(torch$autocast("cpu", torch$float16), torch$eye(2) %**% torch$eye(2))
#' @name policies
#' @include registry.R
#' @export
dtype_policy <- function(name) {
  if (!missing(name) && inherits(name, "quadtorch_policy")) {
    return(name)
  }
  name <- if (!missing(name)) plain_name(name)
  if (rlang::is_string(name, c("complex64", "complex128", "complex256"))) {
    abort("dtype", "A layer's dtype must be real. A module may hold complex parameters, which follow its precision.")
  }
  check_choice(name, policy_names, "name")
  # Users save these, so they hold only the name.
  structure(name, class = "quadtorch_policy")
}

policy_names <- c("float16", "bfloat16", "float32", "float64", "float128", "mixed_float16", "mixed_bfloat16")

#' @rdname policies
#' @export
set_global_policy <- function(policy) {
  before <- current$policy
  current$policy <- if (missing(policy) || !is.null(policy)) dtype_policy(policy)
  invisible(before)
}

#' @rdname policies
#' @export
global_policy <- function() current$policy

#' @export
`$.quadtorch_policy` <- function(x, name) {
  own <- unclass(x)
  mixed <- startsWith(own, "mixed_")
  switch(
    name,
    name = own,
    compute_dtype = torch_members[[if (mixed) substring(own, 7) else own]],
    variable_dtype = torch_members[[if (mixed) "float32" else own]],
    abort_unknown_name("policy$", name, c("name", "compute_dtype", "variable_dtype"))
  )
}

#' @export
format.quadtorch_policy <- function(x, ...) paste0("<Policy \"", unclass(x), "\">")

#' @export
print.quadtorch_policy <- function(x, ...) print_line(x)

layer_policy <- function(dtype) if (is.null(dtype)) current$policy else dtype_policy(dtype)

casts_inputs <- function(state) {
  !is.null(state$policy) && (kind_of(state)$casts %||% ("parameter" %in% state$kinds || !"module" %in% state$kinds))
}

# A built-in layer takes any R numbers as a tensor. A user's may want a single one as a setting.
cast_inputs <- function(state, inputs) {
  is_data <- function(x) is.double(x) && !is.object(x) && (length(x) > 1 || is.null(state$methods[["forward"]]))
  as_input <- function(x) torch$tensor(x, state$policy$compute_dtype, Find(is_tensor, c(state$members, inputs))$device)
  cast_floating(lapply(inputs, function(x) if (is_data(x)) as_input(x) else x), state$policy$compute_dtype)
}

# While a layer with a policy runs, `current$casts` lists the copies of parameters that have been handed out. A change
# to one would be lost.
with_policy <- function(policy, code) {
  outer <- list(casts = current$casts, dtype = set_policy_dtype(policy$compute_dtype))
  on.exit(suspendInterrupts({
    current$casts <- outer$casts
    set_policy_dtype(outer$dtype)
  }))
  current$casts <- list()
  result <- code
  for (cast in current$casts) {
    if (native("version", x = cast$copy) != cast$version) abort_cast_changed(cast$name)
  }
  result
}

set_policy_dtype <- function(dtype) native("set_policy_dtype", dtype = dtype)

cast_parameter <- function(parameter, name, dtype) {
  copy <- cast_floating(parameter, dtype)
  if (!identical(copy, parameter)) {
    append_elements(current, "casts", list(list(name = name, copy = copy, version = native("version", x = copy))))
  }
  copy
}

is_cast_parameter <- function(x) is_tensor(x) && any(vapply(current$casts, function(cast) identical(cast$copy, x), NA))

abort_cast_changed <- function(name) {
  abort(
    "unsupported",
    "Inside forward(), `",
    name,
    "` is a copy in the compute dtype, and cannot be changed. Make it with `add_weight(autocast = FALSE)`."
  )
}

# Floating tensors and R arrays, alone or in plain lists. Other values stay as they are.
cast_floating <- function(values, dtype) {
  map_leaves(values, function(x) {
    if (is_tensor(x)) {
      return(if (x$is_floating_point()) x$to(dtype) else x)
    }
    if (is.double(x) && is.array(x)) torch$tensor(x, dtype) else x
  })
}

help_page("policies")
page_arguments(
  device_type = "This is `\"cpu\"` or `\"cuda\"`.",
  dtype = "This is the 16-bit dtype that products run in: `torch$float16` or `torch$bfloat16`.",
  enabled = "If `FALSE`, autocasting is turned off inside `with()`.",
  cache_enabled = "This is accepted for code from PyTorch, and has no effect."
)
r_op(
  "autocast",
  function(device_type = "cpu", dtype = NULL, enabled = TRUE, cache_enabled = NULL) {
    check_choice(plain_name(device_type), c("cpu", "cuda"), "device_type")
    dtype <- dtype %||% if (device_type == "cpu") torch$bfloat16 else torch$float16
    if (!identical(dtype, torch$float16) && !identical(dtype, torch$bfloat16)) {
      abort("argument", "`dtype` must be `torch$float16` or `torch$bfloat16`.")
    }
    structure(
      list(dtype = if (check_flag(enabled)) dtype, device_type = plain_name(device_type)),
      class = "quadtorch_autocast"
    )
  },
  "Returns a context for `with()`, inside which products run in 16 bits, and linear algebra in `float32`."
)
add_torch_alias("amp$autocast", "autocast")
r_op(
  "is_autocast_enabled",
  function(device_type = NULL) {
    types <- c("cpu", "cuda")
    if (!is.null(device_type)) {
      check_choice(plain_name(device_type), types, "device_type")
    }
    any(vapply(
      plain_name(device_type) %||% types,
      function(type) !is.null(native("autocast_dtype", device_type = type)),
      NA
    ))
  },
  "Returns `TRUE` if autocasting is in force for this type of device, or by default for either."
)

#' @export
with.quadtorch_autocast <- function(data, expr, ...) {
  check_dots_empty(...)
  device_type <- data$device_type %||% "cpu"
  before <- native("set_autocast", device_type = device_type, dtype = data$dtype)
  on.exit(suspendInterrupts(native("set_autocast", device_type = device_type, dtype = before)))
  expr
}
