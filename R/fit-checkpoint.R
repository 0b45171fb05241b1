# Writing a fit's checkpoints, and going on from one.

#' @include fit-callbacks.R
NULL

#' @rdname callbacks
#' @export
model_checkpoint <- function(path, monitor = NULL, mode = NULL) {
  if (is.null(monitor) && !is.null(mode)) {
    abort("argument", "`mode` needs a `monitor`.")
  }
  new_object(
    "ModelCheckpoint",
    "callback",
    path = checked_path(path),
    monitor = monitor,
    mode = better_direction(monitor, mode)
  )
}

object_kind(
  "ModelCheckpoint",
  hooks = list(
    on_fit_begin = function(self, run) {
      watched_column(self$monitor, run)
      if (!dir.exists(dirname(self$path)) || dir.exists(self$path)) {
        abort("file", "Cannot write \"", self$path, "\": it must be a file in a folder that exists.")
      }
    },
    on_epoch_end = function(self, run) {
      if (is.null(self$monitor) || is_new_best(self, run)) torch$save(checkpoint_of(run), self$path)
    }
  )
)

# What the optimizer trains beside the module, such as the parameters of a loss.
outside_parameters <- function(self) {
  own <- self$model$parameters()
  without_repeats(c(own, all_parameters(inner_optimizer(self$optimizer))))[-seq_along(own)]
}

loader_generators <- function(self) {
  Filter(Negate(is.null), lapply(self$loaders, function(loader) if (!is.null(loader)) state_of(loader)$generator))
}

# Users keep these, so they hold only data.
checkpoint_of <- function(run) {
  self <- state_of(run)
  list(
    checkpoint_format = 1L,
    model = self$model$state_dict(),
    history = run$history,
    optimizer = self$optimizer$state_dict(),
    scheduler = if (!is.null(self$scheduler)) self$scheduler$state_dict(),
    kinds = training_kinds(self),
    outside = lapply(outside_parameters(self), torch$detach),
    memories = lapply(self$memories, as.list, all.names = TRUE),
    random = torch$get_rng_state(),
    r_random = get0(".Random.seed", globalenv(), inherits = FALSE),
    generators = lapply(loader_generators(self), function(generator) generator$get_state())
  )
}

training_kinds <- function(self) {
  c(
    optimizer = paste(
      unique(c(inner_optimizer(self$optimizer)$kind, state_of(self$optimizer)$kind)),
      collapse = " in a "
    ),
    scheduler = if (is.null(self$scheduler)) "none" else state_of(self$scheduler)$kind,
    "number of loaders with generators" = length(loader_generators(self)),
    "number of parameters outside the module" = length(outside_parameters(self))
  )
}

read_checkpoint <- function(self, path) {
  saved <- torch$load(path)
  if (!rlang::is_bare_list(saved) || !is_whole_number(saved[["checkpoint_format"]])) {
    abort("format", "\"", path, "\" is not a checkpoint that model_checkpoint() wrote.")
  }
  if (saved$checkpoint_format > 1) {
    abort_newer_format(list(kind = "checkpoint"))
  }
  kinds <- training_kinds(self)
  for (name in names(kinds)[kinds != saved$kinds]) {
    abort(
      "argument",
      "The checkpoint's ",
      name,
      " is ",
      saved$kinds[[name]],
      ", and this fit's is ",
      kinds[[name]],
      "."
    )
  }
  saved
}

load_checkpoint <- function(self, saved) {
  self$model$load_state_dict(saved$model)
  self$optimizer$load_state_dict(saved$optimizer)
  if (!is.null(self$scheduler)) {
    self$scheduler$load_state_dict(saved$scheduler)
  }
  Map(function(parameter, value) parameter$detach()$copy_(value), outside_parameters(self), saved$outside)
  for (name in intersect(names(self$memories), names(saved$memories))) {
    list2env(saved$memories[[name]], self$memories[[name]])
  }
  Map(function(generator, state) generator$set_state(state), loader_generators(self), saved$generators)
  if (!is.null(saved$r_random)) {
    assign(".Random.seed", saved$r_random, globalenv()) # nolint: object_name_linter.
  }
  torch$set_rng_state(saved$random)
}

resume_run <- function(self, resume) {
  saved <- if (rlang::is_string(resume)) read_checkpoint(self, resume)
  history <- saved$history %||% check_class(resume, "quadtorch_history", "a history, or the path of a checkpoint")
  if (!identical(names(history), self$columns)) {
    columns <- paste0(toString(names(history)), ", and this one would have ", toString(self$columns))
    abort("argument", "The earlier fit has the columns ", columns, ". Give the same `metrics` and `validation`.")
  }
  if (!isTRUE(all(history$epoch == seq_len(nrow(history))))) {
    abort("argument", "The history to resume must have every epoch from the first, in order.")
  }
  if (nrow(history) > self$epochs) {
    abort("argument", "`epochs` is ", self$epochs, ", but it includes the ", nrow(history), " that are done.")
  }
  if (!is.null(saved)) {
    suspendInterrupts(load_checkpoint(self, saved))
  }
  table <- as.matrix(history)
  self$rows <- lapply(seq_len(nrow(table)), function(i) table[i, ])
}
