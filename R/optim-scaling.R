#' Loss scaling, for training in float16
#'
#' Small gradients vanish in `float16`. Multiplying the loss by a large number keeps them, and they are divided by it
#' again before the step. If they overflow, the step is skipped and the scale is halved. After 2,000 good steps in a
#' row it doubles. [fit()][fit.quadtorch_module] does all this by itself under `"mixed_float16"`.
#' @eval setdiff(op_docs("loss-scaling"), "@name loss-scaling")
#' @param optimizer Any [optimizer][optimizers] but LBFGS.
#' @param initial_scale The first scale.
#' @param dynamic_growth_steps After how many good steps it doubles.
#' @return An optimizer with:
#' * `scale_loss(loss)`, to call `backward()` on;
#' * `unscale()`, to call before clipping the gradients. It divides them once, however often it is called;
#' * `step()`, which unscales if that is still to do, and returns whether it took the step;
#' * `zero_grad()`, `loss_scale`, `inner_optimizer`, `param_groups`, `state_dict()` and `load_state_dict()`.
#' @examples
#' layer <- torch$nn$Linear(2, 1, dtype = "mixed_float16")
#' opt <- loss_scale_optimizer(torch$optim$SGD(layer$parameters(), lr = 0.1))
#' loss <- torch$nn$functional$mse_loss(layer(torch$rand(8, 2)), torch$zeros(8, 1))
#' opt$scale_loss(loss)$backward()
#' opt$unscale()
#' torch$nn$utils$clip_grad_norm_(layer$parameters(), 1)
#' opt$step()
#' opt$loss_scale
#' @name loss-scaling
#' @include optim-schedulers.R
#' @export
loss_scale_optimizer <- function(optimizer, initial_scale = 2^15, dynamic_growth_steps = 2000) {
  if (inner_optimizer(optimizer)$kind == "LBFGS" || state_of(optimizer)$kind == "LossScaleOptimizer") {
    abort("unsupported", "Neither LBFGS nor a loss-scale optimizer can be given a loss scale.")
  }
  scaler <- torch$amp$GradScaler(init_scale = initial_scale, growth_interval = dynamic_growth_steps)
  new_object("LossScaleOptimizer", "optimizer", inner_optimizer = optimizer, scaler = scaler)
}

# `rounds` has an item for each optimizer that has been unscaled since the last update.
round_of <- function(self, optimizer) {
  Find(function(round) identical(round$optimizer, inner_optimizer(optimizer)), self$rounds)
}

unscale_gradients <- function(self, optimizer) {
  if (!is.null(round_of(self, optimizer))) {
    abort("autograd", "These gradients have already been unscaled. Call `update()` after each step.")
  }
  grads <- lapply(gradients_of(all_parameters(inner_optimizer(optimizer))), function(grad) grad$detach())
  suspendInterrupts({
    finite <- vapply(
      grads,
      function(grad) is.finite(grad$div_(self$scale)$sum(dtype = at_least_float32(grad$dtype)))$item(),
      NA
    )
    self$rounds <- c(
      self$rounds,
      list2env(list(optimizer = inner_optimizer(optimizer), finite = all(finite), stepped = FALSE), parent = emptyenv())
    )
  })
  invisible()
}

scaled_step <- function(self, optimizer) {
  if (self$enabled && is.null(round_of(self, optimizer))) {
    unscale_gradients(self, optimizer)
  }
  round <- if (self$enabled) round_of(self, optimizer) else list(finite = TRUE, stepped = FALSE)
  if (round$stepped) {
    abort("autograd", "This optimizer has already taken its step. Call `update()` after each one.")
  }
  round$stepped <- TRUE
  if (round$finite) {
    optimizer$step()
  }
  invisible(round$finite)
}

update_scale <- function(self, new_scale = NULL) {
  if (self$enabled && is.null(new_scale) && length(self$rounds) == 0) {
    abort("autograd", "Call `step()` before `update()`.")
  }
  finite <- all(vapply(self$rounds, `[[`, NA, "finite"))
  self$rounds <- list()
  self$good_steps <- if (finite) self$good_steps + 1 else 0
  factor <- if (!finite) {
    self$backoff_factor
  } else if (self$good_steps >= self$growth_interval) {
    self$growth_factor
  } else {
    1
  }
  self$good_steps <- self$good_steps %% self$growth_interval
  # The scale stays a normal float32 number.
  if (self$enabled) {
    self$scale <- if (is.null(new_scale)) min(max(self$scale * factor, 2^-126), 2^127) else check_scale(new_scale)
  }
  invisible()
}

check_scale <- function(scale) {
  if (!is_single_number(scale) || !(scale > 0)) {
    abort("argument", "The scale must be a positive number.")
  }
  as.numeric(scale)
}

scaler_fields <- c("scale", "growth_factor", "backoff_factor", "growth_interval", "good_steps")

# The values of those fields, as R numbers.
checked_scaling <- function(settings) {
  check_scale(settings$scale)
  check_count(settings$growth_interval, 1, Inf, "growth_interval")
  check_count(settings$good_steps, 0, Inf, "good_steps")
  growth <- check_number(settings$growth_factor, "growth_factor")
  backoff <- check_number(settings$backoff_factor, "backoff_factor")
  if (growth <= 1 || backoff <= 0 || backoff >= 1) {
    abort("argument", "`growth_factor` must be over 1, and `backoff_factor` between 0 and 1.")
  }
  lapply(settings, as.numeric)
}

object_kind(
  "GradScaler",
  methods = list(
    scale = function(self, outputs) {
      map_leaves(outputs, function(x) {
        check_class(x, "quadtorch_tensor", "a tensor, or a list of them", "outputs")
        if (self$enabled) x$to(at_least_float32(x$dtype)) * self$scale else x
      })
    },
    unscale_ = function(self, optimizer) if (self$enabled) unscale_gradients(self, optimizer),
    step = scaled_step,
    update = update_scale,
    get_scale = function(self) self$scale,
    is_enabled = function(self) self$enabled,
    state_dict = function(self) mget(scaler_fields, self),
    load_state_dict = function(self, state_dict) {
      # PyTorch has another name for one field.
      if (is.list(state_dict)) {
        names(state_dict)[names(state_dict) == "_growth_tracker"] <- "good_steps"
      }
      if (!is.list(state_dict) || !setequal(names(state_dict), scaler_fields)) {
        abort("argument", "The state dict is not that of a GradScaler.")
      }
      invisible(list2env(checked_scaling(state_dict), self))
    }
  )
)

object_kind(
  "LossScaleOptimizer",
  fields = "inner_optimizer",
  properties = list(loss_scale = function(self) self$scaler$get_scale(), param_groups = function(self) {
    self$inner_optimizer$param_groups
  }),
  setters = list(param_groups = function(self, value) set_param_groups(state_of(self$inner_optimizer), value)),
  methods = list(
    # The gradients to come will be scaled ones, even if the last were unscaled and never used.
    scale_loss = function(self, loss) {
      assign("rounds", list(), state_of(self$scaler))
      self$scaler$scale(loss)
    },
    unscale = function(self) {
      if (is.null(round_of(state_of(self$scaler), self$inner_optimizer))) {
        self$scaler$unscale_(self$inner_optimizer)
      }
      invisible()
    },
    step = function(self, ...) {
      check_dots_empty(...)
      suspendInterrupts({
        taken <- self$scaler$step(self$inner_optimizer)
        self$scaler$update()
      })
      invisible(taken)
    },
    zero_grad = function(self, set_to_none = TRUE) self$inner_optimizer$zero_grad(set_to_none),
    state_dict = function(self) c(self$inner_optimizer$state_dict(), list(scaler = self$scaler$state_dict())),
    load_state_dict = function(self, state_dict) {
      self$inner_optimizer$load_state_dict(state_dict)
      self$scaler$load_state_dict(state_dict$scaler)
    }
  ),
  describe = function(self) paste("Loss scale", self$scaler$get_scale(), "on", format(self$inner_optimizer))
)

help_page("loss-scaling")
page_arguments(
  device = "This is `\"cpu\"` or `\"cuda\"`. It is accepted for code from PyTorch, and has no effect.",
  init_scale = "This is the number that multiplies the loss at first.",
  growth_factor = "This multiplies the scale after `growth_interval` good steps.",
  backoff_factor = "This multiplies the scale when the gradients overflow.",
  growth_interval = "This is the number of good steps in a row after which the scale grows.",
  enabled = "If `FALSE`, nothing is scaled, and `step()` only steps the optimizer."
)
r_op(
  "amp$GradScaler",
  function(
    device = "cpu",
    init_scale = 2^15,
    growth_factor = 2,
    backoff_factor = 0.5,
    growth_interval = 2000,
    enabled = TRUE
  ) {
    check_choice(plain_name(device), c("cpu", "cuda"), "device")
    settings <- list(
      scale = if (check_flag(enabled)) init_scale else 1,
      growth_factor = growth_factor,
      backoff_factor = backoff_factor,
      growth_interval = growth_interval,
      good_steps = 0
    )
    rlang::exec(new_object, "GradScaler", "scaler", enabled = enabled, rounds = list(), !!!checked_scaling(settings))
  },
  paste(
    "Returns a scaler. Its methods are `scale(loss)`, which also takes a list, `unscale_(opt)`, `step(opt)`,",
    "`update()` and `get_scale()`. PyTorch's starts at 2^16."
  )
)
