#' Seeds and generators
#'
#' A generator has the methods `manual_seed(seed)`, `initial_seed()`, `get_state()` and `set_state(new_state)`,
#' and survives `saveRDS()`. A state is a `uint8` tensor, in a format that is not PyTorch's.
#' @eval op_docs("generators")
#' @seealso [random]
#' @examples
#' torch$manual_seed(1)
#' state <- torch$get_rng_state()
#' first <- torch$rand(2)
#' torch$set_rng_state(state)
#' torch$equal(first, torch$rand(2))
#' torch$manual_seed(NULL)
#' @include objects.R registry.R
NULL

# Users save these, so they hold only data. The default generator has no `state` of its own.
new_generator <- function(state) structure(list(version = 1L, state = state), class = "quadtorch_generator")

generator_state <- function(generator) .subset2(generator, "state")

r_seed <- function() {
  # R has no seed until it first needs one.
  if (is.null(globalenv()$.Random.seed)) {
    set.seed(NULL)
  }
  globalenv()$.Random.seed
}

set_r_seed <- function(seed) rlang::env_poke(globalenv(), ".Random.seed", seed)

# While R seeds the draws, the state is a zero byte and then R's own.
default_state <- function() {
  state <- native("get_rng_state")
  if (!is.null(state)) {
    return(state)
  }
  torch$tensor(c(as.raw(0), writeBin(r_seed(), raw(), endian = "little")))
}

set_default_state <- function(new_state = required) {
  if (!is_tensor(new_state) || length(new_state) < 5 || new_state$flatten()[1, style = "R"] != 0) {
    return(invisible(native("set_rng_state", new_state = new_state)))
  }
  if (length(new_state) %% 4 != 1 || new_state$dtype != torch$uint8) {
    abort("format", "This is not the state of a quadtorch generator.")
  }
  native("manual_seed", seed = NULL)
  bytes <- as.raw(as.integer(new_state))[-1]
  set_r_seed(readBin(bytes, "integer", length(bytes), endian = "little"))
  invisible()
}

help_page("generators")
page_arguments(
  seed = "This is a whole number, which fixes all the draws that follow.",
  new_state = "This is a state that `get_rng_state()` returned.",
  device = "This is accepted for code from PyTorch. A generator is the same on every device."
)
r_op(
  "manual_seed",
  function(seed = required) {
    native("manual_seed", seed = seed)
    invisible(new_generator(NULL))
  },
  "Seeds the default generator, and returns it. `NULL` hands the seeding back to R."
)
r_op(
  "initial_seed",
  function() native("initial_seed"),
  "Returns the seed of the default generator, or `NULL` while R does the seeding."
)
r_op("get_rng_state", default_state, "Returns the state of the default generator, as a `uint8` tensor.")
r_op(
  "set_rng_state",
  set_default_state,
  "Puts the default generator back in a saved state, so that the same draws follow again."
)
r_op(
  "Generator",
  function(device = NULL) {
    torch$device(device %||% "cpu")
    new_generator(native("seeded_state", seed = 67280421310721))
  },
  "Returns a separate generator, for the `generator` argument. It starts from PyTorch's default seed."
)

set_generator_state <- function(self, new_state = required) {
  if (is.null(generator_state(self))) {
    set_default_state(new_state)
  } else {
    native("initial_seed", new_state = torch$as_tensor(new_state)) # Refuses what is not a state.
    generator_state(self)$copy_(new_state)
  }
  invisible(self)
}

object_kind(
  "generator",
  takes_object = TRUE,
  methods = list(
    initial_seed = function(self) native("initial_seed", new_state = generator_state(self)),
    get_state = function(self) if (is.null(generator_state(self))) default_state() else generator_state(self)$clone(),
    manual_seed = function(self, seed = required) set_generator_state(self, native("seeded_state", seed = seed)),
    set_state = set_generator_state
  ),
  describe = function(self) "<torch.Generator>"
)
