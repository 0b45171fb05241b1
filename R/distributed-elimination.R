# Elimination and substitution on panels. A step is what one finished panel gives the others: a list of its `factor`,
# the row `first` at which it meets the diagonal and, if it is part of L, its `pivots`. A panel of L keeps its rows in
# the order of its own step, and later exchanges are not applied to it.

# Factors `x` in place. On a worker, finish(x, k, ...) gives the step of panel k, and update(x, k, step, ...) takes a
# panel through a step. A step may hold a `failure` instead, which is returned. start(x, k) sees each panel
# before it changes, mostly while the workers wait for the first step.
eliminate <- function(x, name, finish, update, ..., start = NULL) {
  team <- team_of(x)
  step <- NULL
  for (k in seq_len(block_count(x))) {
    report_progress(team, name, 1 - (1 - (k - 1) / block_count(x))^3)
    step <- next_step(x, step, ask(team, take_turn, x, k, step, start, finish, update, ..., .backlog = x))
    if (!is.null(step$failure)) {
      return(step$failure)
    }
  }
  free_tensor(step$factor)
}

# Keeps the caller to one step's memory. A tensor arrives as R's bytes, which are young garbage once it has been read,
# but would outlast many collections if they survived this one.
next_step <- function(x, step, answers) {
  following <- only_answer(answers)
  free_tensor(step$factor)
  native("release")
  dim(following$factor)
  collect_after_step(x)
  following
}

# Only panel k is needed for the next step. The worker's other panels take this one while that travels.
take_turn <- function(x, k, step, start, finish, update, ...) {
  begin_step(x, step)
  advance <- function(panels) {
    for (j in panels) {
      if (!is.null(step)) {
        update(x, j, step, ...)
      } else if (!is.null(start)) {
        start(x, j)
      }
    }
  }
  put_off_step(x, step, function() advance(x$own[x$own > k]))
  if (k %in% x$own) {
    on.exit(native("release"))
    advance(k)
    native("release")
    finish(x, k, ...)
  }
}

begin_step <- function(x, step, factors = x) {
  clear_backlog(x)
  dim(step$factor) # As in next_step().
  collect_after_step(factors)
}

put_off_step <- function(x, step, work) {
  x$backlog <- function() {
    native("release") # The bytes of the reply.
    work()
    free_tensor(step$factor)
    native("release")
  }
}

# Each step has another size, so the core would keep the memory of all of them for reuse.
collect_after_step <- function(x) {
  if (has_large_panels(x)) {
    collect_garbage(full = FALSE)
    native("release")
  }
}

# The bits that a quad panel keeps between steps, so that each entry is rounded once.
guards_of <- function(x, k) {
  if (is.null(x$guards[[k]]) && is_quad(x$panels[[k]])) {
    x$guards[[k]] <- zero_panel(x, k, torch$int32)
  }
  x$guards[[k]]
}

drop_guards <- function(x, k) x$guards[k] <- list(free_tensor(x$guards[[k]]))

lower_part <- function(x, k) {
  first <- offset_of(x, k)
  list(factor = rows_of_panel(x, k, first, x$layout$dim[1] - first), first = first, pivots = x$pivots[[k]])
}

upper_part <- function(x, k) list(factor = rows_of_panel(x, k, 0, max(columns_of(x, k))), first = offset_of(x, k))

# A view would keep its panel's memory until R collected it, so it is freed with the share.
rows_of_panel <- function(x, k, first, count) {
  part <- x$panels[[k]]$narrow(0, first, count)
  x$parts <- c(x$parts, list(part))
  part
}

substitute_panel <- function(panel, guards, step, transposed = FALSE) {
  native(
    "panel_substitute",
    panel = panel,
    guards = guards,
    factor = step$factor,
    pivots = step$pivots,
    first = step$first,
    transposed = transposed
  )
}

start_lu <- function(x, k) x$row_sums[[k]] <- as.double(native("panel_row_sums", panel = x$panels[[k]]))

finish_lu <- function(x, k) {
  x$pivots[[k]] <- native("panel_lu", panel = x$panels[[k]], guards = guards_of(x, k), first = offset_of(x, k))
  drop_guards(x, k)
  lower_part(x, k)
}

update_lu <- function(x, k, step) substitute_panel(x$panels[[k]], guards_of(x, k), step)

# The core's test: the determinant vanishes modulo two primes.
is_exactly_singular <- function(a) {
  vanishes <- function(prime) {
    x <- mapped(a, torch$int64, function(panel, columns, p) native("panel_residues", panel = panel, prime = p), prime)
    on.exit(release(x))
    !is.null(eliminate(x, "testing for singularity", finish_residues, update_residues, prime))
  }
  vanishes(1) && vanishes(2)
}

finish_residues <- function(x, k, prime) {
  x$pivots[k] <- list(native("panel_residue_lu", panel = x$panels[[k]], first = offset_of(x, k), prime = prime))
  if (is.null(x$pivots[[k]])) list(failure = TRUE) else lower_part(x, k)
}

update_residues <- function(x, k, step, prime) {
  native(
    "panel_residue_update",
    panel = x$panels[[k]],
    factor = step$factor,
    pivots = step$pivots,
    first = step$first,
    prime = prime
  )
}

# The panels in the order of a solve: down one triangle, and up the other.
solve_order <- function(factors, transposed = FALSE) {
  count <- block_count(factors)
  list(k = c(seq_len(count), rev(seq_len(count))), is_lower = rep(c(!transposed, transposed), each = count))
}

part_of <- function(x, k, is_lower) if (is_lower) lower_part(x, k) else upper_part(x, k)

# A few right-hand sides are smaller than the factors, so they visit each panel's worker.
solve_scaled <- function(factors, sides, transposed = FALSE, name = "solving") {
  state <- list(sides = sides, done = 0)
  total <- 2 * block_count(factors)
  while (state$done < total) {
    report_progress(team_of(factors), name, state$done / total)
    state <- only_answer(ask(team_of(factors), visit_panels, factors, state, transposed))
  }
  state$sides
}

# Goes on while the next panel is this worker's, but not for long, since an interrupt must wait.
visit_panels <- function(x, state, transposed) {
  longest_visit <- 4
  order <- solve_order(x, transposed)
  if (state$done == 0) {
    collect_after_step(x)
  }
  answer <- NULL
  for (i in state$done + seq_len(longest_visit)) {
    if (!order$k[i] %in% x$own) {
      break
    }
    if (i %in% c(1, block_count(x) + 1) && is_quad(state$sides) && !transposed) {
      state$guards <- torch$zeros(dim(state$sides), dtype = torch$int32)
    }
    substitute_panel(state$sides, state$guards, part_of(x, order$k[i], order$is_lower[i]), transposed)
    state$done <- i
    answer <- state
  }
  answer
}

# Many stay on their workers, and the factors go round. This overwrites `x`.
solve_scaled_in_place <- function(factors, x) {
  team <- team_of(factors)
  order <- solve_order(factors)
  take_step <- function(factors, x, step, is_last, k, is_lower) {
    begin_step(x, step, factors)
    put_off_step(x, step, function() {
      for (j in if (!is.null(step)) x$own) {
        update_lu(x, j, step)
        if (is_last) drop_guards(x, j)
      }
    })
    if (k %in% factors$own) {
      part_of(factors, k, is_lower)
    } else if (is.na(k)) {
      clear_backlog(x)
    }
  }
  step <- NULL
  for (i in seq_len(length(order$k) + 1)) {
    report_progress(team, "solving", (i - 1) / (length(order$k) + 1))
    is_last <- (i - 1) %% block_count(factors) == 0
    step <- next_step(
      factors,
      step,
      ask(team, take_step, factors, x, step, is_last, order$k[i], order$is_lower[i], .backlog = x)
    )
  }
  x
}

# With `is_scratch`, the solution takes the place of `b`, panel by panel.
solve_distributed <- function(lu, b, is_scratch = FALSE) {
  team <- team_of(b)
  x <- if (is_scratch) b else new_distributed(team, dim(b), b$layout$block, lu$factors$layout$dtype)
  prepare <- function(x, b, scaling, dtype) {
    for (k in x$own) {
      given <- scaled_sides(b$panels[[k]]$to(dtype), scaling)
      replace_panel(x, k, given$sides)
      x$powers[columns_of(x, k)] <- given$powers
    }
  }
  conclude <- function(x, scaling) {
    for (k in x$own) {
      replace_panel(x, k, unscaled_solution(x$panels[[k]], scaling, x$powers[columns_of(x, k)]))
    }
  }
  ask(team, prepare, x, b, lu$scaling, x$layout$dtype)
  solve_scaled_in_place(lu$factors, x)
  ask(team, conclude, x, lu$scaling)
  x
}

replace_panel <- function(x, k, panel) {
  force(panel)
  free_tensor(x$panels[[k]])
  keep_panel(x, k, panel)
  collect_after(panel)
}

# As in the core, each side also gets a power of two that centres it in the range, and leaves its solution room to grow.
scaled_sides <- function(b, scaling) {
  limit <- exponent_limit(b$dtype)
  exponents <- exponents_of(b) + as_powers(scaling$rows)$unsqueeze(1)
  highest <- as.integer(exponents$amax(0))
  lowest <- as.integer(exponents$masked_fill(exponents < no_exponent / 2, -no_exponent)$amin(0))
  powers <- pmin(-trunc((lowest + highest) / 2), pmax(limit / 2 - highest, 2 - limit - lowest), limit - 8 - highest)
  powers[highest < no_exponent / 2] <- 0
  list(sides = scaled(picked(b, 0, scaling$row_order), scaling$rows[scaling$row_order], powers), powers = powers)
}

unscaled_solution <- function(x, scaling, powers) {
  scaled(picked(x, 0, order(scaling$column_order)), scaling$columns, -powers)
}

# What exponents_of() gives for a zero, and for what is not finite.
no_exponent <- -2^28

exponents_of <- function(panel) native("panel_exponents", panel = panel)

as_powers <- function(powers, size = length(powers)) {
  torch$tensor(rep_len(powers, size), dtype = torch$int32)$reshape(size)
}

# A copy with entry (i, j) times 2^(rows[i] + columns[j]).
scaled <- function(panel, rows, columns) {
  native("panel_scaled", panel = panel, rows = as_powers(rows, nrow(panel)), columns = as_powers(columns, ncol(panel)))
}
