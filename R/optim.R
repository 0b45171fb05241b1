#' Optimizers
#'
#' `params` is a list of tensors, such as `model$parameters()`, or a list of groups, each a list of `params` and of
#' its own options. A 16-bit parameter has `float32` state. Options are R numbers, or tensors for all of quad's digits.
#'
#' An optimizer `opt` has:
#'
#' * `opt$step()`, or `opt$step(closure)` with a function that computes the loss and its gradients;
#' * `opt$zero_grad(set_to_none = TRUE)`;
#' * `opt$param_groups`, which can be changed, as in `opt$param_groups[[1]]$lr <- 0.01`, and `opt$add_param_group()`;
#' * `opt$state`, a list with an item for each parameter; `opt$state_dict()` and `opt$load_state_dict()`.
#'
#' `opt$load_state_dict()` also takes the state dict of the same optimizer in PyTorch, as [torch$load()][saving] reads
#' it, and training goes on from there. The state takes the precision of the parameters, whose order must be the same.
#' @eval op_docs("optimizers")
#' @seealso [schedulers], [fit()][fit.quadtorch_module], [loss_scale_optimizer()]
#' @examples
#' x <- quad(c(-1.2, 1), requires_grad = TRUE)
#' opt <- torch$optim$LBFGS(list(x), max_iter = 100, line_search_fn = "strong_wolfe")
#' opt$step(function() {
#'   opt$zero_grad()
#'   loss <- (1 - x[1])^2 + 100 * (x[2] - x[1]^2)^2
#'   loss$backward()
#'   loss
#' })
#' x - 1
#' @include objects.R registry.R
NULL

help_page("optimizers")
page_arguments(
  params = "This is a list of the tensors to optimize, or a list of groups of them.",
  lr = "This is the learning rate, which scales each step.",
  momentum = "This share of the previous direction is added to the new one.",
  dampening = "The gradient is multiplied by `1 - dampening` before it joins the momentum.",
  weight_decay = c(
    "This times each parameter is added to its gradient. `AdamW` instead multiplies the parameter by",
    "`1 - lr * weight_decay`."
  ),
  nesterov = "If `TRUE`, the step is Nesterov's, which is the gradient plus `momentum` times the new direction.",
  maximize = "If `TRUE`, the steps go uphill.",
  betas = "These two numbers say how much of the running means of the gradient and of its square each step keeps.",
  eps = "This small number is added to the denominator, to prevent a division by zero.",
  amsgrad = "If `TRUE`, the largest mean square so far takes the place of the current one.",
  alpha = "This says how much of the running mean of the squared gradient each step keeps.",
  centered = "If `TRUE`, the gradient is divided by the root of its running variance, and not of its mean square.",
  lr_decay = "The rate of step `t` is `lr / (1 + (t - 1) * lr_decay)`.",
  initial_accumulator_value = "The sum of the squared gradients starts at this value.",
  max_iter = "This is the most iterations that one `step()` takes.",
  max_eval = "This limits how often one `step()` calls the closure. `NULL` is 1.25 times `max_iter`.",
  tolerance_grad = c(
    "Iteration stops once no element of the gradient exceeds this. `NULL` is 1e-7, or 1e-28 in `float128`."
  ),
  tolerance_change = c(
    "Iteration stops once the loss or the parameters change by less than this. `NULL` is 1e-9, or 1e-60 in",
    "`float128`."
  ),
  history_size = "This is the number of past steps from which the curvature is estimated.",
  line_search_fn = "`\"strong_wolfe\"` searches for the length of each step, and `NULL` takes it from `lr`."
)

check_option <- function(value, name, usual) {
  is_share <- function(beta) is_single_number(beta) && beta >= 0 && beta < 1
  switch(
    name,
    betas = if (length(value) != 2 || !all(vapply(as.list(value), is_share, NA))) {
      abort("argument", "`betas` must be two numbers from 0 to under 1.")
    },
    line_search_fn = if (!identical(value, "strong_wolfe")) {
      abort("argument", "`line_search_fn` must be NULL or \"strong_wolfe\".")
    },
    max_iter = ,
    max_eval = ,
    history_size = check_count(value, 0, name = name),
    if (is.logical(usual)) check_flag(value, name) else check_nonnegative(value, name)
  )
}

check_options <- function(group, usual) {
  unknown <- setdiff(names(group), c(names(usual), "params", "initial_lr", "name"))
  if (length(unknown) > 0) {
    abort("name", "The optimizer has no option `", unknown[1], "`. It has: ", toString(names(usual)), ".")
  }
  for (name in names(usual)) {
    if (!is.null(group[[name]] %||% usual[[name]])) check_option(group[[name]], name, usual[[name]])
  }
  if (isTRUE(group$nesterov) && (group$momentum == 0 || group$dampening != 0)) {
    abort("argument", "Nesterov's method needs a momentum and no dampening.")
  }
}

# Behind a loss-scale optimizer stands the real one.
inner_optimizer <- function(optimizer) {
  self <- state_of(check_class(optimizer, "quadtorch_optimizer", "an optimizer"))
  if (is.null(self$inner_optimizer)) self else state_of(self$inner_optimizer)
}

all_parameters <- function(self) do.call(c, lapply(self$param_groups, `[[`, "params"))

add_param_group <- function(self, param_group) {
  if (!is.list(param_group) || !"params" %in% names(param_group)) {
    abort("argument", "A group must be a list that has `params`.")
  }
  param_group$params <- as_tensor_list(param_group$params, "params")
  if (!all(vapply(param_group$params, function(x) x$is_leaf && is_inexact(x), NA))) {
    abort("autograd", "Only a floating tensor that is a leaf can be optimized. One that was computed or cast is not.")
  }
  held <- held_parameters(self)
  addresses <- vapply(param_group$params, rlang::obj_address, "")
  if (any(vapply(addresses, exists, NA, envir = held)) || anyDuplicated(addresses) > 0) {
    abort("argument", "A parameter is given twice.")
  }
  group <- c(param_group, self$defaults[setdiff(names(self$defaults), names(param_group))])
  check_options(group, kind_of(self)$usual)
  append_elements(self, "param_groups", list(group))
  append_elements(self, "state", vector("list", length(group$params)))
  lapply(addresses, assign, TRUE, envir = held)
  invisible()
}

# Loading makes a copy of this, which shows that the addresses saved with it are stale.
this_process <- new.env(parent = emptyenv())

# A table of the parameters' addresses, so that adding a group costs nothing for those before it.
held_parameters <- function(self) {
  if (!identical(self$held$process, this_process)) {
    addresses <- vapply(all_parameters(self), rlang::obj_address, "")
    self$held <- list(process = this_process, addresses = positions_by_name(addresses))
  }
  self$held$addresses
}

group_sizes <- function(groups) vapply(groups, function(group) length(group$params), 1L)

has_same_groups <- function(own, groups) {
  is.list(groups) && all(vapply(groups, is.list, NA)) && identical(group_sizes(groups), group_sizes(own))
}

set_param_groups <- function(self, value) {
  # Setting one option assigns all the groups.
  is_alike <- is.list(value) && length(value) == length(self$param_groups)
  changed <- if (is_alike) which(!mapply(identical, value, self$param_groups))
  if (!is_alike || !has_same_groups(self$param_groups[changed], value[changed])) {
    abort("argument", "The groups must keep their numbers of parameters. Add others with `add_param_group()`.")
  }
  for (i in changed) {
    value[[i]]$params <- as_tensor_list(value[[i]]$params, "params")
    check_options(value[[i]], kind_of(self)$usual)
  }
  self$param_groups <- value
  self$held <- NULL
}

is_state_for <- function(self, state) {
  is.list(state) && length(state) == length(self$state) && all(vapply(state, function(x) is.null(x) || is.list(x), NA))
}

# Ctrl-C never leaves some parameters a step ahead of the others.
step_each <- function(self, closure = NULL) {
  loss <- if (!is.null(closure)) with(torch$enable_grad(), check_function(closure)())
  update <- kind_of(self)$update
  position <- 0
  state <- self$state
  on.exit(self$state <- state)
  suspendInterrupts(
    for (group in self$param_groups) {
      for (parameter in group$params) {
        position <- position + 1
        if (native("has_grad", x = parameter)) {
          state[[position]] <- update(parameter, state[[position]] %||% list(), group)
        }
      }
    }
  )
  invisible(loss)
}

object_kind(
  "Optimizer",
  fields = c("param_groups", "defaults", "state"),
  setters = list(param_groups = set_param_groups),
  methods = list(
    step = step_each,
    zero_grad = function(self, set_to_none = TRUE) {
      invisible(native("clear_grads", parameters = all_parameters(self), set_to_none = set_to_none))
    },
    add_param_group = add_param_group,
    state_dict = function(self) {
      positions <- split(
        seq_along(self$state) - 1L,
        factor(rep(seq_along(self$param_groups), group_sizes(self$param_groups)), seq_along(self$param_groups))
      )
      list(
        state = make_copy(self$state),
        param_groups = Map(replace, self$param_groups, "params", lapply(positions, list))
      )
    },
    load_state_dict = function(self, state_dict) {
      state_dict <- from_pytorch_optimizer(self, state_dict)
      groups <- if (is.list(state_dict)) state_dict$param_groups
      if (!has_same_groups(self$param_groups, groups) || !is_state_for(self, state_dict$state)) {
        abort("argument", "The state dict is not that of an optimizer with the same groups of parameters.")
      }
      set_param_groups(
        self,
        Map(function(saved, own) replace(saved, "params", own["params"]), groups, self$param_groups)
      )
      self$state <- Map(
        function(state, p) all_moved(state, p$device),
        make_copy(state_dict$state),
        all_parameters(self)
      )
      invisible()
    }
  ),
  describe = function(self) {
    lines <- lapply(seq_along(self$param_groups), function(i) {
      options <- self$param_groups[[i]][sort(setdiff(names(self$param_groups[[i]]), "params"))]
      c(paste("Parameter Group", i - 1), paste0("    ", names(options), ": ", vapply(options, python_text, "")))
    })
    paste(c(paste(self$kind, "("), unlist(lines), ")"), collapse = "\n")
  }
)

# Declares an optimizer. `update(parameter, state, group)` takes one parameter's step, and returns its new state.
optimizer <- function(name, usual, about, ...) {
  object_kind(name, parent = "Optimizer", usual = lapply(usual, eval), ...)
  body <- bquote(new_optimizer(.(name), params, list(..(forwarded(names(usual))))), splice = TRUE)
  help_page("optimizers")
  r_op(paste0("optim$", name), rlang::new_function(c(list(params = required), usual), body, topenv()), about)
}

new_optimizer <- function(name, params, defaults) {
  object <- new_object(name, "optimizer", defaults = defaults, param_groups = list(), state = list())
  is_group <- function(x) is.list(x) && "params" %in% names(x)
  groups <- if (is_group(params)) {
    list(params)
  } else if (is.list(params) && length(params) > 0 && is_group(params[[1]])) {
    params
  } else {
    list(list(params = params))
  }
  for (group in groups) {
    add_param_group(state_of(object), group)
  }
  if (length(all_parameters(state_of(object))) == 0) {
    abort("argument", "There are no parameters to optimize.")
  }
  object
}

# The state with zeros for those of these names that it lacks.
with_zeros <- function(state, names, parameter) {
  for (name in names) {
    if (is.null(state[[name]])) state[[name]] <- torch$zeros_like(parameter, dtype = at_least_float32(parameter$dtype))
  }
  state
}

optimizer(
  "SGD",
  alist(lr = 0.001, momentum = 0, dampening = 0, weight_decay = 0, nesterov = FALSE, maximize = FALSE),
  "Makes an optimizer that takes steps of gradient descent, `p - lr * grad`, with momentum if it is asked for.",
  update = function(parameter, state, group) {
    first <- is.null(state$momentum_buffer)
    state <- with_zeros(state, if (group$momentum != 0) "momentum_buffer", parameter)
    native(
      "sgd_step",
      parameter = parameter,
      velocity = state$momentum_buffer,
      first = first,
      lr = group$lr,
      momentum = group$momentum,
      dampening = group$dampening,
      weight_decay = group$weight_decay,
      nesterov = group$nesterov,
      maximize = group$maximize
    )
    state
  }
)

adam_update <- function(decoupled) {
  function(parameter, state, group) {
    state <- with_zeros(state, c("exp_avg", "exp_avg_sq", if (group$amsgrad) "max_exp_avg_sq"), parameter)
    state$step <- (state$step %||% 0) + 1
    betas <- as.list(group$betas)
    native(
      "adam_step",
      parameter = parameter,
      average = state$exp_avg,
      square = state$exp_avg_sq,
      largest = if (group$amsgrad) state$max_exp_avg_sq,
      step = state$step,
      lr = group$lr,
      beta1 = betas[[1]],
      beta2 = betas[[2]],
      eps = group$eps,
      weight_decay = group$weight_decay,
      decoupled = decoupled,
      maximize = group$maximize
    )
    state
  }
}

optimizer(
  "Adam",
  alist(lr = 0.001, betas = c(0.9, 0.999), eps = 1e-8, weight_decay = 0, amsgrad = FALSE, maximize = FALSE),
  paste(
    "Makes an Adam optimizer, whose step is `lr * m / (sqrt(v) + eps)`. Here `m` and `v` are running means of the",
    "gradient and of its square, corrected for their start at 0."
  ),
  update = adam_update(FALSE)
)

optimizer(
  "AdamW",
  alist(lr = 0.001, betas = c(0.9, 0.999), eps = 1e-8, weight_decay = 0.01, amsgrad = FALSE, maximize = FALSE),
  paste(
    "Makes an Adam optimizer whose weight decay shrinks the parameters directly, and does not pass through its",
    "averages."
  ),
  update = adam_update(TRUE)
)

optimizer(
  "RMSprop",
  alist(lr = 0.01, alpha = 0.99, eps = 1e-8, weight_decay = 0, momentum = 0, centered = FALSE, maximize = FALSE),
  "Makes an optimizer that divides each gradient by the root of a running mean of its squares.",
  update = function(parameter, state, group) {
    state <- with_zeros(
      state,
      c("square_avg", if (group$momentum != 0) "momentum_buffer", if (group$centered) "grad_avg"),
      parameter
    )
    native(
      "rmsprop_step",
      parameter = parameter,
      square = state$square_avg,
      velocity = state$momentum_buffer,
      average = if (group$centered) state$grad_avg,
      lr = group$lr,
      alpha = group$alpha,
      eps = group$eps,
      weight_decay = group$weight_decay,
      momentum = group$momentum,
      maximize = group$maximize
    )
    state
  }
)

optimizer(
  "Adagrad",
  alist(lr = 0.01, lr_decay = 0, weight_decay = 0, initial_accumulator_value = 0, eps = 1e-10, maximize = FALSE),
  "Makes an optimizer that divides each gradient by the root of the sum of its squares so far.",
  update = function(parameter, state, group) {
    if (is.null(state$sum)) {
      state <- with_zeros(state, "sum", parameter)
      real_view(state$sum)$fill_(group$initial_accumulator_value)
    }
    state$step <- (state$step %||% 0) + 1
    native(
      "adagrad_step",
      parameter = parameter,
      sum = state$sum,
      step = state$step,
      lr = group$lr,
      lr_decay = group$lr_decay,
      eps = group$eps,
      weight_decay = group$weight_decay,
      maximize = group$maximize
    )
    state
  }
)
