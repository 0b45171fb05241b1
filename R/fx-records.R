# How a graph holds its nodes.
#
# A record describes a node, and refers to others by name. `records` lists them in order, and is all that format 1 has.
# An edit would have to copy that list, so edits work on `cells`: a hash table that has, for each name, its `record`,
# the names that come `before` and `after` it, and those of its `users`. Each form is made from the other when needed.

new_graph_state <- function() {
  state_of(new_object("Graph", "graph", version = 2L, records = list(), used_names = reserved_names))
}

# Names that the code of a graph needs for itself.
reserved_names <- c("self", "torch", "batch_size")

# The cells form a ring, in which this one comes before the first node and after the last. No node can have its name.
ring_ends <- "self"

cells_of <- function(graph) {
  if (is.null(graph$cells)) {
    ring <- c(ring_ends, names(graph$records))
    inputs <- lapply(graph$records, inputs_of)
    cells <- Map(
      list,
      record = stats::setNames(c(list(NULL), graph$records), ring),
      before = c(ring[length(ring)], ring[-length(ring)]),
      after = c(ring[-1], ring_ends),
      users = split(rep(ring[-1], lengths(inputs)), factor(unlist(inputs), ring))
    )
    # For each name that was ever taken, the last number that made another from it.
    graph$suffixes <- as_table(as.list(stats::setNames(integer(length(graph$used_names)), graph$used_names)))
    graph$cells <- as_table(cells)
  }
  graph$cells
}

records_of <- function(graph) {
  if (is.null(graph$records)) {
    names <- character()
    name <- ring_ends
    while ((name <- graph$cells[[name]]$after) != ring_ends) {
      names[length(names) + 1] <- name
    }
    graph$records <- lapply(mget(names, graph$cells), `[[`, "record")
  }
  graph$records
}

set_records <- function(graph, records) {
  force(records)
  graph$cells <- graph$suffixes <- graph$nodes <- graph$program <- graph$outputs <- NULL
  graph$records <- records
}

# Runs code that changes the cells, and drops what was made from them.
editing <- function(graph, code) {
  cells_of(graph)
  suspendInterrupts({
    graph$version <- 2L
    graph$records <- graph$program <- graph$outputs <- NULL
    code
  })
  invisible()
}

# The stem, or else the stem with the first number that makes it new.
unused_name <- function(graph, stem) {
  cells_of(graph)
  suffixes <- graph$suffixes
  name <- stem
  while (!is.null(suffixes[[name]])) {
    suffixes[[stem]] <- suffixes[[stem]] + 1L
    name <- paste0(stem, "_", suffixes[[stem]])
  }
  suffixes[[name]] <- 0L
  append_elements(graph, "used_names", name)
  name
}

users_of <- function(graph, name) as.character(cells_of(graph)[[name]]$users)

# Gives a cell another record, or NULL, and tells the nodes that it starts or stops using.
put_record <- function(cells, name, record) {
  old <- inputs_of(cells[[name]]$record)
  new <- inputs_of(record)
  for (input in old[!old %in% new]) {
    cells[[input]]$users <- cells[[input]]$users[cells[[input]]$users != name]
  }
  for (input in new[!new %in% old]) {
    cells[[input]]$users <- c(cells[[input]]$users, name)
  }
  cells[[name]]$record <- record
}

join_cells <- function(graph, first, second) {
  force(first)
  graph$cells[[first]]$after <- second
  graph$cells[[second]]$before <- first
  graph$nodes <- NULL
}

insert_record <- function(graph, record, before) {
  editing(graph, {
    join_cells(graph, graph$cells[[before]]$before, record$name)
    join_cells(graph, record$name, before)
    put_record(graph$cells, record$name, record)
  })
}

replace_record <- function(graph, record) {
  force(record)
  editing(graph, put_record(graph$cells, record$name, record))
}

remove_record <- function(graph, name) {
  editing(graph, {
    cell <- graph$cells[[name]]
    put_record(graph$cells, name, NULL)
    join_cells(graph, cell$before, cell$after)
    graph$cells[[name]] <- NULL
  })
}

copy_graph <- function(graph) {
  records <- records_of(graph)
  copy <- as_table(as.list(graph))
  set_records(copy, records)
  copy
}
