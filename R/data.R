#' Datasets and loaders
#'
#' `for (batch in batches(loader))` goes once through a loader. Each batch is loaded when it is first used, and only the
#' latest is kept. `batch[[1]]` is its first tensor, and `as.list(batch)` gives them all.
#'
#' A loader takes a dataset, or else a list of items, a tensor or an R array, whose first dim counts the items.
#' `length()` counts a dataset's items and a loader's batches, `dataset[[1]]` is the first item, and `dataset[1:5]` is
#' a subset, in which 0 is an error. After `torch$manual_seed()`, or with a `generator`, shuffles and splits are
#' PyTorch's in every epoch. `batches()` and `fit()` take all of an epoch's draws from that generator as they start.
#' @eval setdiff(op_docs("datasets"), "@name datasets")
#' @param loader A data loader.
#' @return A list with an item for each batch.
#' @seealso [iterate()], [torchvision], [fit()][fit.quadtorch_module]
#' @examples
#' dataset <- torch$utils$data$TensorDataset(torch$arange(8)$view(4, 2), 0:3)
#' loader <- torch$utils$data$DataLoader(dataset, batch_size = 2, shuffle = TRUE)
#' for (batch in batches(loader)) print(batch[[2]])
#' @name datasets
#' @include objects.R registry.R
#' @export
batches <- function(loader) {
  self <- state_of(check_class(loader, "quadtorch_loader", "a data loader"))
  plan <- plan_epoch(self)
  # These batches are single tensors, which nothing can stand in for. Their data is in memory already.
  if (is_bare(state_of(self$dataset)) && is.null(self$collate_fn)) {
    return(lapply(plan, load_batch, self = self))
  }
  latest <- new.env(parent = emptyenv())
  lapply(plan, lazy_batch, loader = self, latest = latest)
}

is_bare <- function(self) isTRUE(self$bare) || (self$kind == "Subset" && is_bare(state_of(self$dataset)))

# A dataset's kind has `item(self, position)`, and may have `fetch(self, positions)`, which makes a batch at once.
# Positions count from 1.
fetch <- function(self, positions) {
  kind <- kind_of(self)
  if (is.null(kind$fetch)) fetch_each(self, positions) else kind$fetch(self, positions)
}

items_at <- function(self, positions) lapply(positions, kind_of(self)$item, self = self)
fetch_each <- function(self, positions) collate(items_at(self, positions))

collate <- function(items) {
  first <- items[[1]]
  if (is.list(first)) {
    if (!all(vapply(items, is.list, NA)) || any(lengths(items) != length(first))) {
      abort("shape", "The items of a batch must all have the same parts.")
    }
    return(stats::setNames(lapply(seq_along(first), function(i) collate(lapply(items, `[[`, i))), names(first)))
  }
  if (is.character(first)) unlist(items) else torch$stack(lapply(items, tensor_to_store))
}

item_at <- function(self, index, first) {
  if (!is_whole_number(index) || index >= self$size + first || index < -self$size || index == 0 && first == 1) {
    counted <- paste0(self$size, " items, which count from ", first)
    abort("index", "The dataset has ", counted, " here, and no item ", value_text(index), ".")
  }
  kind_of(self)$item(self, if (index < 0) self$size + index + 1 else index + 1 - first)
}

#' @export
length.quadtorch_dataset <- function(x) state_of(x)$size

#' @export
`[[.quadtorch_dataset` <- function(x, i, ...) item_at(state_of(x), i, 1)

#' @export
`[.quadtorch_dataset` <- function(x, i, ...) {
  if (missing(i)) {
    return(x)
  }
  if (is.numeric(i) && any(abs(i) < 1, na.rm = TRUE)) {
    abort(
      "index",
      "`[` counts a dataset's items from 1. For the first, type `dataset[[1]]` or `py_get_item(dataset, 0)`."
    )
  }
  subset_of(x, picked_positions(i, length(x), what = "dataset") - 1L)
}

#' @export
as.list.quadtorch_dataset <- function(x, ...) items_at(state_of(x), seq_len(length(x)))

object_kind(
  "Dataset",
  item = function(self, position) self$get_item(position - 1L),
  methods = list("__len__" = function(self) self$size, "__getitem__" = function(self, index) item_at(self, index, 0)),
  describe = function(self) paste0("<", self$kind, " of ", self$size, " items>")
)

object_kind("ListDataset", parent = "Dataset", item = function(self, position) self$items[[position]])

each_tensor <- function(self, f) if (self$bare) f(self$tensors[[1]]) else lapply(self$tensors, f)

object_kind(
  "TensorDataset",
  parent = "Dataset",
  fields = "tensors",
  item = function(self, position) each_tensor(self, function(x) x$select(0, position - 1)),
  fetch = function(self, positions) each_tensor(self, function(x) x$index_select(0, positions - 1L))
)

object_kind(
  "Subset",
  parent = "Dataset",
  fields = c("dataset", "indices"),
  item = function(self, position) item_at(state_of(self$dataset), self$indices[position], 0),
  fetch = function(self, positions) fetch(state_of(self$dataset), self$indices[positions] + 1L)
)

tensor_dataset <- function(tensors, bare = FALSE) {
  tensors <- lapply(tensors, torch$as_tensor)
  sizes <- vapply(tensors, function(x) c(dim(x), NA)[1], 1)
  if (length(sizes) == 0 || anyNA(sizes) || any(sizes != sizes[1])) {
    abort("shape", "The tensors of a dataset need a first dim of one size, and have: ", toString(sizes), ".")
  }
  if (sizes[1] > .Machine$integer.max) {
    abort("shape", "A dataset holds at most ", .Machine$integer.max, " items.")
  }
  new_object("TensorDataset", "dataset", tensors = tensors, size = as.integer(sizes[1]), bare = bare)
}

as_dataset <- function(x) {
  if (inherits(x, "quadtorch_dataset")) {
    return(x)
  }
  if (rlang::is_bare_list(x)) {
    new_object("ListDataset", "dataset", items = x, size = length(x))
  } else {
    tensor_dataset(list(x), TRUE)
  }
}

subset_of <- function(dataset, indices) {
  indices <- whole(if (is_tensor(indices)) as.numeric(indices) else indices, name = "indices")
  if (any(indices >= length(dataset))) {
    abort("index", "`indices` count from 0, and must be under ", length(dataset), ".")
  }
  new_object("Subset", "dataset", dataset = dataset, indices = indices, size = length(indices))
}

random_split <- function(dataset = required, lengths = required, generator = NULL) {
  dataset <- as_dataset(dataset)
  sizes <- unlist(lengths)
  if (is.numeric(sizes) && isTRUE(all.equal(sum(sizes), 1)) && all(sizes >= 0)) {
    # What the fractions leave over goes to the first parts.
    sizes <- floor(length(dataset) * sizes)
    sizes <- sizes + (seq_along(sizes) <= length(dataset) - sum(sizes))
  }
  if (sum(whole(sizes, name = "lengths")) != length(dataset)) {
    abort("argument", "`lengths` must add up to 1, or to the ", length(dataset), " items of the dataset.")
  }
  order <- as.integer(torch$randperm(length(dataset), generator))
  Map(function(size, end) subset_of(dataset, order[end - size + seq_len(size)]), sizes, cumsum(sizes))
}

help_page("datasets")
page_arguments(
  ... = "These are tensors with one row for each item.",
  length = "This is the number of items.",
  get_item = "This function takes an index, counted from 0, and returns that item.",
  dataset = "This is the dataset to take items from.",
  indices = "These are the indices of the items to keep, counted from 0.",
  lengths = "These are the sizes of the subsets, or fractions that add up to 1.",
  batch_size = "This is the number of items in each batch.",
  shuffle = "If `TRUE`, each pass takes the items in a new random order.",
  num_workers = "This is accepted for code from PyTorch. Batches are always loaded in this process.",
  collate_fn = "This function makes one batch from a list of items. `NULL` stacks them.",
  drop_last = "If `TRUE`, a last batch that is not full is left out."
)
r_op(
  "utils$data$TensorDataset",
  function(...) tensor_dataset(list(...)),
  "Returns a dataset whose item `i` is a list of row `i` of each tensor."
)
r_op(
  "utils$data$Dataset",
  function(length = required, get_item = required) {
    new_object("Dataset", "dataset", size = whole(length, 0, 1), get_item = check_function(get_item))
  },
  "Returns a dataset of your own, whose items come from a function."
)
r_op(
  "utils$data$Subset",
  function(dataset = required, indices = required) subset_of(as_dataset(dataset), indices),
  "Returns a dataset of the items at these indices."
)
r_op(
  "utils$data$random_split",
  random_split,
  "Returns a list of random subsets that do not overlap, with these sizes or fractions."
)
