# Limited-memory BFGS (Nocedal and Wright, chapters 3 and 7), with PyTorch's choices of steps and stopping rules. Every
# number is a tensor of the parameters' dtype, or of float32 for 16 bits.

#' @include optim.R
NULL

# PyTorch's thresholds suit 16 digits. Those on the loss and on curvature are squares of distances.
lbfgs_thresholds <- function(group, dtype) {
  usual <- if (dtype == torch$float128) c(1e-28, 1e-60, 1e-70) else c(1e-7, 1e-9, 1e-10)
  list(
    gradient = group$tolerance_grad %||% usual[1],
    change = group$tolerance_change %||% usual[2],
    curvature = usual[3]
  )
}

lbfgs_dtype <- function(parameters) {
  Reduce(torch$promote_types, lapply(parameters, function(x) x$real$dtype), torch$float32)
}

# Returns a function that moves the parameters to a flat vector, and gives the loss and the flat gradient there.
flat_objective <- function(parameters, closure, dtype) {
  function(position = NULL) {
    if (!is.null(position)) {
      move_to(parameters, position)
    }
    loss <- with(torch$enable_grad(), closure())
    if (!is_tensor(loss) || length(loss) != 1) {
      abort("argument", "The closure must return the loss, as a tensor of one element.")
    }
    grads <- lapply(parameters, function(x) x$grad %||% torch$zeros_like(x))
    list(given = loss, loss = loss$detach()$reshape(list())$to(dtype), grad = flatten_all(grads, dtype))
  }
}

move_to <- function(parameters, position) {
  targets <- lapply(parameters, function(x) real_view(x$detach()))
  pieces <- position$split(lapply(targets, length))
  suspendInterrupts(Map(function(x, piece) x$copy_(piece$view_as(x)), targets, pieces))
}

# The two-loop recursion.
lbfgs_direction <- function(grad, history, scale) {
  direction <- -grad
  weights <- list()
  for (i in rev(seq_along(history))) {
    weights[[i]] <- (history[[i]]$s %.*% direction) * history[[i]]$rho
    direction <- direction - weights[[i]] * history[[i]]$y
  }
  direction <- direction * scale
  for (i in seq_along(history)) {
    direction <- direction + (weights[[i]] - (history[[i]]$y %.*% direction) * history[[i]]$rho) * history[[i]]$s
  }
  direction
}

# The minimum within bounds of the cubic through two points of a line search, or else the middle.
cubic_minimum <- function(a, b, low = min(a$t, b$t), high = max(a$t, b$t)) {
  if (a$t > b$t) {
    return(cubic_minimum(b, a, low, high))
  }
  bend <- a$slope + b$slope - 3 * (a$loss - b$loss) / (a$t - b$t)
  root <- sqrt(bend^2 - a$slope * b$slope)
  best <- b$t - (b$t - a$t) * (b$slope + root - bend) / (b$slope - a$slope + 2 * root)
  if (is.na(best)) (low + high) / 2 else best$clamp(low, high)
}

# A step that meets the strong Wolfe conditions, or the best one found. `at(t)` gives the point at a step.
wolfe_search <- function(at, start, t, resolution, most) {
  too_high <- function(point, best) {
    !(point$loss <= start$loss + 1e-4 * point$t * start$slope) || (!is.null(best) && point$loss >= best$loss)
  }
  flat_enough <- function(point) abs(point$slope) <= -0.9 * start$slope
  force(most)
  previous <- start
  point <- at(t)
  for (tries in seq_len(most) - 1) {
    high <- too_high(point, if (tries > 1) previous)
    if (!high && flat_enough(point)) {
      return(point)
    }
    if (high || point$slope >= 0) {
      return(wolfe_zoom(at, previous, point, too_high, flat_enough, resolution, most - tries))
    }
    t <- cubic_minimum(previous, point, point$t + 0.01 * (point$t - previous$t), 10 * point$t)
    previous <- point
    point <- at(t)
  }
  if (point$loss < start$loss) point else start
}

wolfe_zoom <- function(at, a, b, too_high, flat_enough, resolution, most) {
  swap <- isTRUE(b$loss < a$loss)
  best <- if (swap) b else a
  other <- if (swap) a else b
  crowded <- FALSE
  for (tries in seq_len(most)) {
    ends <- sort(torch$stack(list(best$t, other$t)))
    margin <- 0.1 * (ends[2] - ends[1])
    if (ends[2] - ends[1] < resolution) {
      break
    }
    # A step may come close to an end once. The second time in a row, or at the end itself, it is moved away.
    t <- cubic_minimum(best, other)
    room <- min(ends[2] - t, t - ends[1])
    moved <- room < margin && (crowded || room <= 0)
    crowded <- room < margin && !moved
    point <- at(if (moved) t$clamp(ends[1] + margin, ends[2] - margin) else t)
    if (too_high(point, best)) {
      other <- if (isTRUE(point$loss < best$loss)) best else point
      best <- if (isTRUE(point$loss < best$loss)) point else best
    } else if (flat_enough(point)) {
      return(point)
    } else {
      other <- if (point$slope * (other$t - best$t) >= 0) best else other
      best <- point
    }
  }
  best
}

# Learns from the last step, and chooses the next direction and length.
lbfgs_plan <- function(state, grad, group, thresholds) {
  state$n_iter <- (state$n_iter %||% 0) + 1
  if (state$n_iter > 1) {
    y <- grad - state$grad
    s <- state$direction * state$t
    curvature <- y %.*% s
    if (curvature > thresholds$curvature) {
      state$history <- utils::tail(c(state$history, list(list(s = s, y = y, rho = 1 / curvature))), group$history_size)
      state$scale <- curvature / (y %.*% y)
    }
  }
  state$direction <- lbfgs_direction(grad, state$history, state$scale %||% 1)
  state$grad <- grad
  state$t <- group$lr * if (state$n_iter == 1) (1 / sum(abs(grad)))$clamp(max = 1) else grad$new_ones(list())
  state
}

lbfgs_step <- function(self, closure = NULL) {
  check_class(closure, "function", "a function that computes the loss and its gradients")
  if (length(self$param_groups) > 1) {
    abort("unsupported", "LBFGS takes one group of parameters.")
  }
  group <- self$param_groups[[1]]
  dtype <- lbfgs_dtype(group$params)
  thresholds <- lbfgs_thresholds(group, dtype)
  objective <- flat_objective(group$params, closure, dtype)
  evaluations <- 0
  evaluate <- function(position = NULL) {
    evaluations <<- evaluations + 1
    objective(position)
  }
  most_evaluations <- group$max_eval %||% floor(group$max_iter * 1.25)
  first <- here <- evaluate()
  origin <- flatten_all(group$params, dtype)
  # An interrupt in a line search must not leave the parameters at a trial step.
  on.exit(move_to(group$params, origin))
  for (iteration in seq_len(group$max_iter)) {
    if (max(abs(here$grad)) <= thresholds$gradient) {
      break
    }
    state <- self$state[[1]] <- lbfgs_plan(self$state[[1]], here$grad, group, thresholds)
    slope <- here$grad %.*% state$direction
    if (!(slope <= -thresholds$change)) {
      break
    }
    before <- here$loss
    reach <- max(abs(state$direction))
    if (!is.null(group$line_search_fn)) {
      at <- function(t) {
        point <- evaluate(origin + t * state$direction)
        c(point, list(t = t, slope = point$grad %.*% state$direction))
      }
      start <- c(here[c("loss", "grad")], list(t = 0 * state$t, slope = slope))
      here <- wolfe_search(at, start, state$t, thresholds$change / reach, max(0, most_evaluations - evaluations))
      state$t <- self$state[[1]]$t <- here$t
    }
    origin <- origin + state$t * state$direction
    if (is.null(group$line_search_fn) && iteration < group$max_iter) {
      here <- evaluate(origin)
    }
    if (
      evaluations >= most_evaluations ||
        reach * state$t <= thresholds$change ||
        abs(here$loss - before) < thresholds$change
    ) {
      break
    }
  }
  invisible(first$given)
}

optimizer(
  "LBFGS",
  alist(
    lr = 1,
    max_iter = 20,
    max_eval = NULL,
    tolerance_grad = NULL,
    tolerance_change = NULL,
    history_size = 100,
    line_search_fn = NULL
  ),
  "Makes a limited-memory BFGS optimizer, which is a quasi-Newton method. Its `step()` needs a closure.",
  methods = list(step = lbfgs_step)
)
