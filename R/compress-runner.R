# Runs a pruned graph beside its original. Pruning works from the first layer to the last, so the steps before its
# present place are `settled`, and each batch can go on from a checkpoint there.

checkpoint_bytes <- 2^28

new_runner <- function(pruned, original, source) {
  batches <- input_batches(source)
  read_programs(as_table(list(
    modules = list(pruned, original),
    source = source,
    batches = batches,
    checkpoints = vector("list", length(batches)),
    settled = NULL
  )))
}

# Call this again after an edit to the steps that are not settled.
read_programs <- function(runner) {
  runner$programs <- lapply(runner$modules, function(module) program_of(graph_of(module)))
  runner$positions <- lapply(runner$programs, function(program) positions_by_name(step_names(program)))
  runner
}

# The step that reads the batch size has no node.
step_names <- function(program) replace(names(program$steps), !nzchar(names(program$steps)), "batch_size")

# Says that nothing before this node will change again.
settle_before <- function(runner, node) runner$settled <- node

# The tensors in a scope that own their memory alone can be copied one by one. NULL if there are others, since a change
# in place to one copy would not show in the rest.
scope_copy <- function(scope) {
  values <- Filter(Negate(is.null), as.list(scope, all.names = TRUE))
  own <- values[names(values) != "self"]
  if (!anyDuplicated(vapply(tensors_in(own), function(x) native("identity", x = x)[2], ""))) {
    list2env(c(make_copy(own), values["self"]), new.env(parent = topenv()))
  }
}

# Takes a checkpoint as far as is settled, and from there runs to the wanted nodes. Returns their `values` and the new
# `checkpoint`, if there can be one.
run_from <- function(checkpoint, program, positions, settled, wanted) {
  steps <- unlist(mget(wanted, positions, ifnotfound = 0L))
  scope <- checkpoint$scope
  # A value that an earlier step made would be missed, and so the checkpoint stops before the first that is wanted.
  done <- max(checkpoint$done, min(if (is.null(settled)) 0 else positions[[settled]], steps) - 1)
  run_steps(program, scope, checkpoint$done + seq_len(done - checkpoint$done), integer(), identity)
  kept <- if (!is.null(settled)) scope_copy(scope)
  given <- make_copy(mget(wanted[steps == 0], scope))
  values <- run_steps(program, scope, done + seq_len(max(done, steps) - done), steps[steps > 0], make_copy)
  list(values = as_table(c(given, values)), checkpoint = if (!is.null(kept)) list(scope = kept, done = done))
}

# For each batch, calls f with tables of the values at these nodes of the pruned graph, and at those of the original.
run_both <- function(runner, in_pruned, in_original, f) {
  wanted <- list(in_pruned, in_original)
  bytes <- 0
  for (i in seq_along(runner$batches)) {
    delayedAssign("inputs", runner$source$batch(runner$batches[[i]]))
    runs <- lapply(1:2, function(side) {
      start <- runner$checkpoints[[i]][[side]]
      first <- min(unlist(mget(wanted[[side]], runner$positions[[side]], ifnotfound = 0L)))
      if (is.null(start) || first <= start$done) {
        start <- list(scope = graph_scope(runner$modules[[side]], make_copy(inputs)), done = 0)
      }
      run_from(start, runner$programs[[side]], runner$positions[[side]], runner$settled, wanted[[side]])
    })
    checkpoints <- lapply(runs, `[[`, "checkpoint")
    held <- tensors_in(lapply(checkpoints, function(checkpoint) as.list(checkpoint$scope)))
    bytes <- bytes + sum(vapply(held, function(x) as.numeric(length(x)) * x$element_size(), 1))
    set_elements(runner, "checkpoints", i, list(if (bytes <= checkpoint_bytes) checkpoints))
    f(runs[[1]]$values, runs[[2]]$values)
  }
}
