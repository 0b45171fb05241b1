# Loaders, which cut a dataset into batches. ?datasets documents them.

#' @include data.R
NULL

# The positions of the items in an epoch. PyTorch draws a seed for its workers, and then one for the shuffle.
start_epoch <- function(self) {
  draw_seed <- function() torch$zeros(list(), dtype = torch$int64)$random_(generator = self$generator)
  if (self$shuffle || !is.null(self$generator %||% torch$initial_seed())) {
    draw_seed()
  }
  if (!self$shuffle) {
    return(seq_len(length(self$dataset)))
  }
  generator <- self$generator %||%
    torch$Generator()$manual_seed((draw_seed() %% torch$tensor(2^32, torch$int64))$item())
  as.integer(torch$randperm(length(self$dataset), generator)) + 1L
}

# When its items run out, PyTorch's sampler draws another order, and uses none of it.
finish_epoch <- function(self) {
  if (self$shuffle && !is.null(self$generator)) torch$randperm(length(self$dataset), self$generator)
}

batch_positions <- function(self, order, i) {
  order[((i - 1) * self$batch_size + 1):min(length(order), i * self$batch_size)]
}

batches_in <- function(self, order) {
  force(order)
  lapply(seq_len(batch_count(self)), batch_positions, self = self, order = order)
}

# The positions in each batch of a whole epoch.
plan_epoch <- function(self) {
  order <- start_epoch(self)
  finish_epoch(self)
  batches_in(self, order)
}

batch_count <- function(self) {
  as.integer((if (self$drop_last) floor else ceiling)(length(self$dataset) / self$batch_size))
}

load_batch <- function(self, positions) {
  dataset <- state_of(self$dataset)
  if (is.null(self$collate_fn)) fetch(dataset, positions) else self$collate_fn(items_at(dataset, positions))
}

#' @export
length.quadtorch_loader <- function(x) batch_count(state_of(x))

object_kind(
  "DataLoader",
  fields = c("dataset", "batch_size", "drop_last"),
  methods = list("__len__" = batch_count, "__iter__" = function(self) {
    new_object("Iterator", "iterator", source = self)
  }),
  describe = function(self) paste0("<DataLoader of ", batch_count(self), " batches of ", self$batch_size, ">")
)

#' @export
as.list.quadtorch_loader <- function(x, ...) batches(x)

# `for` takes no methods, and hands a loader's own state to the loop.
#' @export
`[[.quadtorch_loader_state` <- function(x, i, ...) {
  if (is.character(i)) {
    NextMethod()
  } else {
    abort("unsupported", "To loop over a loader, write `for (batch in batches(loader))`.")
  }
}

help_page("datasets")
r_op(
  "utils$data$DataLoader",
  function(
    dataset = required,
    batch_size = 1,
    shuffle = FALSE,
    num_workers = 0,
    collate_fn = NULL,
    drop_last = FALSE,
    generator = NULL
  ) {
    check_count(num_workers, 0, Inf)
    loader <- new_object(
      "DataLoader",
      "loader",
      dataset = as_dataset(dataset),
      batch_size = whole(batch_size, 1, 1),
      shuffle = check_flag(shuffle %||% FALSE, "shuffle"),
      collate_fn = if (!is.null(collate_fn)) check_function(collate_fn),
      drop_last = check_flag(drop_last),
      generator = generator
    )
    state <- state_of(loader)
    class(state) <- "quadtorch_loader_state"
    loader
  },
  "Returns a loader, which gives the items in batches."
)
