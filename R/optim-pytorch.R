# The state dicts of PyTorch's optimizers and schedulers, as torch$load() gives them, turned into ours. Any other value
# is returned as it is, for the caller to check.

# These choose among PyTorch's kernels, name the parameters, or belong to a scheduler.
pytorch_only_options <- c(
  "foreach",
  "fused",
  "capturable",
  "differentiable",
  "decoupled_weight_decay",
  "param_names",
  "max_lr",
  "min_lr",
  "max_momentum",
  "base_momentum",
  "swa_lr"
)

# What each optimizer may keep for a parameter, in the parameter's shape.
pytorch_buffers <- list(
  SGD = "momentum_buffer",
  Adam = c("exp_avg", "exp_avg_sq", "max_exp_avg_sq"),
  AdamW = c("exp_avg", "exp_avg_sq", "max_exp_avg_sq"),
  RMSprop = c("square_avg", "momentum_buffer", "grad_avg"),
  Adagrad = "sum"
)

# PyTorch's `state` is named by the numbers that its groups give their parameters. Ours has no names.
from_pytorch_optimizer <- function(self, state_dict) {
  is_pytorch <- is.list(state_dict) && is.list(state_dict$state) && !is.null(names(state_dict$state))
  if (!is_pytorch || !has_same_groups(self$param_groups, state_dict$param_groups)) {
    return(state_dict)
  }
  numbers <- unlist(lapply(state_dict$param_groups, `[[`, "params"))
  saved <- unname(state_dict$state[match(numbers, names(state_dict$state))])
  if (!all(names(state_dict$state) %in% numbers)) {
    abort("argument", "The state dict has state for a parameter that is in none of its groups.")
  }
  groups <- lapply(state_dict$param_groups, from_pytorch_group, self)
  convert <- if (self$kind == "LBFGS") from_pytorch_lbfgs else from_pytorch_buffers
  parameters <- all_parameters(self)
  state <- lapply(seq_along(saved), function(i) if (length(saved[[i]]) > 0) convert(self, saved[[i]], parameters[[i]]))
  list(state = state, param_groups = groups)
}

from_pytorch_group <- function(group, self) {
  if (self$kind == "Adam" && isTRUE(group$decoupled_weight_decay) && !isTRUE(group$weight_decay == 0)) {
    abort("argument", "The state dict has a decoupled weight decay. Load it into an AdamW.")
  }
  group <- group[!names(group) %in% pytorch_only_options]
  if (is.list(group$betas) && !any(vapply(group$betas, is.object, NA))) {
    group$betas <- unlist(group$betas)
  }
  # Older versions of PyTorch had fewer switches.
  usual <- Filter(is.logical, kind_of(self)$usual)
  c(group, usual[setdiff(names(usual), names(group))])
}

pytorch_buffer <- function(x, name, shape, dtype) {
  if (!is_tensor(x) || !identical(as.numeric(dim(x)), as.numeric(shape))) {
    abort("shape", "`", name, "` in the state dict must be a tensor of shape ", shape_text(shape), ".")
  }
  x$detach()$to(dtype)$contiguous()
}

from_pytorch_buffers <- function(self, saved, parameter) {
  saved <- Filter(Negate(is.null), saved)
  names <- setdiff(names(saved), "step")
  for (name in setdiff(names, pytorch_buffers[[self$kind]])) {
    abort("argument", "The state dict is not that of ", self$kind, ", which keeps no `", name, "`.")
  }
  state <- Map(pytorch_buffer, saved[names], names, list(dim(parameter)), list(at_least_float32(parameter$dtype)))
  state$step <- if (!is.null(saved$step)) as.numeric(check_nonnegative(saved$step, "step"))
  state
}

from_pytorch_lbfgs <- function(self, saved, parameter) {
  if (check_count(saved$n_iter, 0, name = "n_iter") == 0) {
    return(NULL)
  }
  parameters <- all_parameters(self)
  size <- sum(vapply(parameters, function(x) length(real_view(x)), 1))
  dtype <- lbfgs_dtype(parameters)
  flat <- function(x, name) pytorch_buffer(x, name, size, dtype)
  number <- function(x, name) torch$as_tensor(check_number(x, name), dtype)$detach()$reshape(list())
  pair <- function(s, y, rho) list(s = flat(s, "old_stps"), y = flat(y, "old_dirs"), rho = number(rho, "ro"))
  list(
    n_iter = saved$n_iter,
    history = Map(pair, saved$old_stps, saved$old_dirs, saved$ro),
    scale = number(saved$H_diag, "H_diag"),
    direction = flat(saved[["d"]], "d"),
    grad = flat(saved$prev_flat_grad, "prev_flat_grad"),
    t = number(saved[["t"]], "t")
  )
}

from_pytorch_scheduler <- function(self, saved) {
  if (!is.list(saved) || !"_last_lr" %in% names(saved)) {
    return(saved)
  }
  if (!is.null(names(saved[["milestones"]]))) {
    # It counts how often each step is listed.
    counts <- vapply(saved$milestones, check_count, 1, lowest = 0, highest = 1000, name = "milestones")
    saved$milestones <- rep(suppressWarnings(as.numeric(names(counts))), counts)
  }
  if ("T_cur" %in% names(saved)) {
    saved$fraction <- check_nonnegative(saved$T_cur, "T_cur") %% 1
  }
  renamed <- c(
    min_lrs = "min_lr",
    `_milestones` = "milestones",
    `_schedulers` = "schedulers",
    `_anneal_func_type` = "anneal_strategy"
  )
  known <- names(saved) %in% names(renamed)
  names(saved)[known] <- renamed[names(saved)[known]]
  phases <- saved[["_schedule_phases"]]
  if (self$kind == "OneCycleLR" && length(phases) > 0) {
    saved$pct_start <- (check_number(phases[[1]][["end_step"]], "end_step") + 1) / saved$total_steps
    saved$three_phase <- length(phases) == 3
    saved <- c(saved, self$options[setdiff(names(self$options), names(saved))])
  }
  derived <- c("base_lrs", "verbose", "lr_lambdas", "T_i", "T_cur", "mode_worse", "default_min_lr", "use_beta1")
  saved[!startsWith(names(saved), "_") & !names(saved) %in% derived]
}
