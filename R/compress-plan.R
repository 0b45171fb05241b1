# How many channels a group of layers keeps, and from among which.

count_to_keep <- function(count, amount) pmax(1, count - round(amount * count))

# Returns the ways in which the group can come nearest to losing this `amount`, or else a note on why there is none.
# A plan has the group's `ids`, and for each the one of the `units` that it goes or stays with. Of each of the `classes`
# of units, `counts` stay, and at least one of each of the `sets`.
pruning_plans <- function(flow, group, amount) {
  outputs <- mget(group, flow$outputs)
  ids <- as.integer(unique(unlist(outputs, use.names = FALSE)))
  if (length(ids) == 1 && any(lengths(outputs) > 1) && amount > 0) {
    return("its channels can only go all together")
  }
  pieces <- lapply(flow$sized, function(sized) lapply(sized$pieces, function(places) sized$ids[places]))
  sets <- unique(Filter(length, lapply(c(unname(outputs), do.call(c, pieces)), intersect, x = ids)))
  blocks <- Filter(function(blocks) any(blocks$ids %in% ids), flow$blocks)
  plans <- if (length(blocks) > 0) {
    plans_for_blocks(ids, sets, blocks, amount)
  } else {
    list(free_plan(ids, ids, sets, amount))
  }
  if (length(plans) == 0) {
    return("the groups of a layer that uses it would not stay equal")
  }
  shares <- vapply(plans, function(plan) 1 - sum(plan$counts) / length(unlist(plan$classes)), 1)
  misses <- round(abs(shares - amount), 9)
  plans <- plans[misses == min(misses) & shares > 0]
  if (length(plans) > 0) plans else ""
}

# Any of the units may go, but sets that share none each need their own.
free_plan <- function(ids, units, sets, amount) {
  sets <- lapply(sets, function(set) unique(units[match(set, ids)]))
  apart <- list()
  for (set in sets[order(lengths(sets))]) {
    apart <- c(apart, if (!any(set %in% unlist(apart))) list(set))
  }
  count <- max(count_to_keep(length(unique(units)), amount), length(apart))
  list(ids = ids, units = units, classes = list(unique(units)), counts = count, sets = sets)
}

# Channels that are in the same groups of every layer form a class, and each class may lose its share. If each is one
# group of every norm, whole classes may go instead, which leaves the statistics of the others as they were.
plans_for_blocks <- function(ids, sets, blocks, amount) {
  places <- lapply(blocks, function(layer) vapply(split(col(layer$ids), factor(layer$ids, ids)), toString, ""))
  first_alike <- function(keys) ids[match(do.call(paste, keys), do.call(paste, keys))]
  units <- first_alike(places)
  is_unit <- function(members) setequal(members, ids[units %in% units[match(members[1], ids)]])
  can_go_whole <- all(vapply(blocks, function(layer) layer$whole && all(apply(layer$ids, 2, is_unit)), NA))
  # Each class keeps a channel, so classes that lie within the sets serve them.
  classes <- unname(split(ids, first_alike(c(places, lapply(sets, function(set) ids %in% set)))))
  even <- list(
    ids = ids,
    units = ids,
    classes = classes,
    counts = count_to_keep(lengths(classes), amount),
    sets = list()
  )
  c(if (can_go_whole) list(free_plan(ids, units, sets, amount)), if (stays_even(even, blocks)) list(even))
}

stays_even <- function(plan, blocks) {
  dropped <- unlist(Map(function(class, count) class[-seq_len(count)], plan$classes, plan$counts))
  all(vapply(blocks, function(layer) length(unique(colSums(array(layer$ids %in% dropped, dim(layer$ids))))) == 1, NA))
}
