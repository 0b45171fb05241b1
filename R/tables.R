# What keeps loops over many layers, nodes or parameters linear in time.

# A named list as a hash table. R never grows one that starts with only a few slots.
as_table <- function(values = list()) list2env(values, new.env(parent = emptyenv(), size = length(values) + 16L))

positions_by_name <- function(names) as_table(stats::setNames(as.list(seq_along(names)), names))

# As `env[[name]][i] <- value`, for which R would copy the whole vector.
set_elements <- function(env, name, i, value) {
  force(i)
  force(value)
  x <- env[[name]]
  on.exit(env[[name]] <- x)
  env[[name]] <- NULL
  x[i] <- value
  invisible()
}

append_elements <- function(env, name, values) set_elements(env, name, length(env[[name]]) + seq_along(values), values)
