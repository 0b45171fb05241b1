# Running tasks on the workers of a mirai cluster.
#
# A cluster's nodes are only slots: mirai hands each message to the next daemon that can take one, and has no way to
# address a daemon. So every request goes to all of them, and each reply says who gave it. A daemon that gets a request
# twice runs it once, and a request is sent again until all have answered. A reply belongs to its own request, so those
# that an interrupt leaves behind are never read.

# On the caller: a team for each cluster, by mirai's id.
teams <- new.env(parent = emptyenv())

# On a worker: its share of each matrix by key, and the number of the last request that it ran, with its reply.
worker <- new.env(parent = emptyenv())

# Names a process. Two containers can share a host name and a process id, but not this folder.
worker_name <- quote(c(host = Sys.info()[["nodename"]], pid = Sys.getpid(), session = basename(tempdir())))

# How long to wait for daemons to connect, and for the living to answer once one has died.
patience_seconds <- 4

# How long to wait for a reply before asking whether its worker can still be reached.
silence_seconds <- 10

team_for <- function(cluster) {
  if (missing(cluster) || !inherits(cluster, "miraiCluster")) {
    abort(
      if (!missing(cluster) && inherits(cluster, "cluster")) "unsupported" else "argument",
      "`cluster` must come from mirai::make_cluster(). After an interrupt, other kinds of cluster can hand back the ",
      "results of an earlier call."
    )
  }
  if (!requireNamespace("mirai", quietly = TRUE)) {
    abort("unsupported", "distribute() needs the package mirai.")
  }
  id <- attr(cluster, "id")
  team <- teams[[id]]
  # Daemons that were started in the place of dead ones make a new team.
  if (is.null(team) || (!is.null(team$lost) && connection_count(id) >= length(cluster))) {
    team <- teams[[id]] <- new_team(id, length(cluster))
  }
  team
}

connection_count <- function(id) {
  if (!mirai::daemons_set(id)) {
    abort("worker", "The cluster has been stopped, and the blocks that it held are gone.")
  }
  mirai::status(id)$connections
}

new_team <- function(id, size) {
  start <- seconds_now()
  while (connection_count(id) < size) {
    if (seconds_now() - start > patience_seconds) {
      abort(
        "worker",
        "Only ",
        connection_count(id),
        " of the cluster's ",
        size,
        " workers are connected. The others have died, or have yet to start: see mirai::status(cluster)."
      )
    }
    Sys.sleep(0.05)
  }
  team <- list2env(list(id = id, size = size, pid = Sys.getpid(), dropped = new.env()), parent = emptyenv())
  # This runs where quadtorch may be absent.
  greeting <- bquote(list(
    name = .(worker_name),
    value = tryCatch(asNamespace("quadtorch")$join_team(), error = function(e) list(problem = conditionMessage(e))),
    done = TRUE
  ))
  replies <- broadcast(team, greeting, NULL)
  team$names <- lapply(replies, `[[`, "name")
  own <- getNamespaceVersion("quadtorch")[[1]]
  for (rank in seq_len(size)) {
    said <- replies[[rank]]$value
    if (!identical(said$version, own)) {
      cause <- if (is.null(said$version)) paste("cannot load it:", said$problem) else paste("has", said$version)
      abort("worker", "Each worker needs quadtorch ", own, ", and ", worker_text(team, rank), " ", cause, ".")
    }
  }
  team
}

join_team <- function() {
  worker$name <- eval(worker_name)
  worker$last <- NULL
  worker$shares <- new.env(parent = emptyenv())
  # Ctrl-C in a terminal also reaches the daemons that were started from it, and would end one that is between tasks.
  options(interrupt = function() tryInvokeRestart("resume"))
  native("unmap_freed_messages")
  list(version = getNamespaceVersion("quadtorch")[[1]])
}

worker_text <- function(team, rank) {
  name <- team$names[[rank]]
  paste0("worker ", rank, " (process ", name[["pid"]], " on ", name[["host"]], ")")
}

seconds_now <- function() proc.time()[["elapsed"]]

next_number <- function() current$cluster_count <- (current$cluster_count %||% 0) + 1

# Calls task(...) on every worker, and returns their values. The task sees the package and its arguments alone, and
# in place of a distributed matrix it gets the worker's share. `.backlog` is a matrix in whose shares the task leaves
# a backlog.
ask <- function(team, task, ..., .backlog = NULL) {
  # An argument may make requests of its own, which must come first.
  arguments <- lapply(list(...), function(x) if (is_distributed(x)) x$layout else x)
  request <- list(
    number = next_number(),
    names = team$names,
    dropped = names(team$dropped),
    task = detached(task),
    arguments = arguments
  )
  replies <- broadcast(team, quote(asNamespace("quadtorch")$serve(request)), request, .backlog$layout$key)
  rm(list = request$dropped, envir = team$dropped)
  for (text in unique(unlist(lapply(replies, `[[`, "warnings")))) {
    warn("worker", "On a worker: ", text)
  }
  lapply(replies, `[[`, "value")
}

detached <- function(task) `environment<-`(task, topenv())

# The value of the one worker that has any.
only_answer <- function(values) Find(Negate(is.null), values)

# The replies of all the workers, in the order of their ranks.
broadcast <- function(team, code, request, backlog = NULL) {
  roll <- list2env(list(names = team$names, replies = vector("list", team$size), strangers = list(), backlog = backlog))
  repeat {
    check_attendance(team, roll)
    collect_replies(team, roll, sent(team, team$size, code, request))
    if (all(lengths(roll$replies) > 0)) {
      return(roll$replies)
    }
    # An interrupt on a worker can lose its reply, so these send theirs again.
    request$unheard <- which(lengths(roll$replies) == 0)
    Sys.sleep(0.005)
  }
}

sent <- function(team, count, code, request = NULL) {
  lapply(seq_len(count), function(i) mirai::mirai(code, .args = list(request = request), .compute = team$id))
}

check_attendance <- function(team, roll) {
  if (!is.null(team$lost)) {
    abort("worker", team$lost)
  }
  if (connection_count(team$id) - length(roll$strangers) < team$size) {
    abort_lost_worker(team)
  }
}

collect_replies <- function(team, roll, pending) {
  signal <- mirai::nextget("cv", team$id)
  since <- seconds_now()
  note <- NULL
  while (length(pending) > 0) {
    waiting <- vapply(pending, mirai::unresolved, NA)
    # Any sooner, all the reminders could go to the one daemon whose connection is free.
    if (!all(waiting) && !is.null(roll$backlog)) {
      team$reminders <- sent(team, team$size, quote(asNamespace("quadtorch")$serve_backlog(request)), roll$backlog)
      roll$backlog <- NULL
    }
    for (call in pending[!waiting]) {
      note_reply(team, roll, call$data)
    }
    pending <- pending[waiting]
    if (length(pending) > 0 && !nanonext::until_(signal, 100)) {
      check_attendance(team, roll)
    }
    # A machine that has dropped off the network looks busy. TCP only gives up on it if it has data to deliver.
    if (seconds_now() - since > silence_seconds && !is.null(team$names)) {
      since <- seconds_now()
      team$probes <- sent(team, team$size, quote(invisible()))
      note <- paste("waiting for", worker_text(team, which.min(lengths(roll$replies))))
    }
    show_progress(team, note)
  }
}

note_reply <- function(team, roll, reply) {
  if (inherits(reply, "miraiInterrupt")) {
    return() # The daemon met a Ctrl-C before it began, and is asked again.
  }
  if (mirai::is_mirai_error(reply)) {
    reply <- list(name = reply$name, error = list(kind = "worker", message = conditionMessage(reply)))
  } else if (mirai::is_error_value(reply)) {
    abort_lost_worker(team)
  }
  is_known <- function(names) vapply(names, identical, NA, reply$name)
  if (is.null(team$names) && !is.null(reply$name) && !any(is_known(roll$names)) && length(roll$names) < team$size) {
    roll$names <- c(roll$names, list(reply$name))
  }
  rank <- which(is_known(roll$names))
  if (!is.null(reply$error)) {
    who <- if (length(rank) == 1) worker_text(roll, rank) else "a worker"
    abort(unique(c(reply$error$kind, "worker")), "On ", who, ": ", reply$error$message)
  }
  if (length(rank) == 0) {
    roll$strangers <- unique(c(roll$strangers, list(reply$name)))
  } else if (isTRUE(reply$done)) {
    roll$replies[[rank]] <- reply
  }
}

# mirai says that a daemon has died, but not which. It is one that no longer answers, though a busy one is silent too.
abort_lost_worker <- function(team) {
  if (is.null(team$names)) {
    abort("worker", "A worker has died while it was loading quadtorch.")
  }
  start <- seconds_now()
  living <- calls <- list()
  repeat {
    if (!any(vapply(calls, mirai::unresolved, NA))) {
      calls <- sent(team, connection_count(team$id), worker_name)
    }
    Sys.sleep(0.02)
    answers <- lapply(Filter(Negate(mirai::unresolved), calls), function(call) call$data)
    living <- union(living, Filter(Negate(mirai::is_error_value), answers))
    count <- team$size + length(setdiff(living, team$names)) - connection_count(team$id)
    ended <- which(vapply(team$names, has_ended, NA))
    suspects <- if (count > 0 && length(ended) == count) ended else which(!team$names %in% living)
    is_certain <- count > 0 && length(suspects) <= count
    if (is_certain || seconds_now() - start > patience_seconds) {
      break
    }
  }
  who <- paste(vapply(suspects, worker_text, "", team = team), collapse = if (is_certain) " and " else " or ")
  text <- paste0(
    "The cluster has lost ",
    if (nzchar(who)) who else "a worker",
    ", and the blocks that it held. It may have been killed for lack of memory, or cut off. Make a new cluster."
  )
  if (is_certain) {
    team$lost <- text
  }
  abort("worker", text)
}

# Linux can tell this of the processes on this machine.
has_ended <- function(name) {
  is_visible <- file.exists("/proc/self/cwd") && name[["host"]] == Sys.info()[["nodename"]]
  is_visible && !file.exists(file.path("/proc", name[["pid"]], "cwd"))
}

# Runs a request on a worker.
serve <- function(request) {
  reply <- list(name = worker$name %||% eval(worker_name))
  rank <- which(vapply(request$names, identical, NA, reply$name))
  if (length(rank) == 0) {
    return(reply)
  }
  if (identical(request$number, worker$last$number)) {
    return(if (rank %in% request$unheard) worker$last$reply else reply)
  }
  share_for <- function(x) if (inherits(x, "quadtorch_layout")) share_of(x, rank, length(request$names)) else x
  withCallingHandlers(
    {
      # This stands if the task is left half done.
      broken <- c(reply, list(error = list(kind = "worker", message = "its task was interrupted.")))
      worker$last <- list(number = request$number, reply = broken)
      tryCatch(
        {
          free_shares(request$dropped)
          reply$value <- do.call(request$task, lapply(request$arguments, share_for), quote = TRUE)
          reply$done <- TRUE
        },
        error = function(condition) reply$error <<- described_error(condition)
      )
      worker$last$reply <- reply
    },
    warning = function(condition) {
      reply$warnings <<- unique(c(reply$warnings, conditionMessage(condition)))
      tryInvokeRestart("muffleWarning")
    },
    interrupt = function(condition) tryInvokeRestart("resume")
  )
  reply
}

# A task that has its answer early can leave the rest of its work as a function in the `backlog` of a share. A reminder,
# which nobody waits for, runs it while the answer travels. A worker may get no reminder, so the next task on that share
# must clear the backlog first. That task also reports its error.
serve_backlog <- function(key) {
  x <- worker$shares[[key]]
  tryCatch(
    withCallingHandlers(clear_backlog(x), interrupt = function(condition) tryInvokeRestart("resume")),
    error = function(condition) x$backlog <- function() stop(condition)
  )
  NULL
}

clear_backlog <- function(x) {
  work <- x$backlog
  if (!is.null(work)) {
    x$backlog <- NULL
    work()
  }
  NULL
}

described_error <- function(condition) {
  text <- conditionMessage(condition)
  kind <- sub("quadtorch_error_", "", grep("^quadtorch_error_", class(condition), value = TRUE))
  shortages <- c("cannot allocate vector of size %0.1f Gb", "vector memory exhausted (limit reached?)")
  starts <- c(substr(gettext(shortages, domain = "R"), 1, 14), "cannot allocate")
  list(kind = if (any(startsWith(text, starts))) "memory" else kind, message = text)
}

# Runs one of the user's operations. However it ends, the matrices that it made on the way are freed.
operation <- function(team, name, code) {
  outer <- team$run # A handler of a warning may use the cluster too.
  team$run <- list2env(list(name = name, start = seconds_now(), delay = progress_delay(), shown = ""))
  result <- NULL
  on.exit({
    lapply(team$run$made, function(x) if (!identical(x, result)) release(x))
    if (nzchar(team$run$shown)) {
      cat("\r", strrep(" ", nchar(team$run$shown)), "\r", sep = "", file = stderr())
    }
    team$run <- outer
  })
  call <- user_call()
  value <- withCallingHandlers(code, quadtorch_error = function(condition) stop(`$<-`(condition, "call", call)))
  lapply(team$run$made, function(x) if (!identical(x, value)) release(x))
  team$run$made <- list(if (is_distributed(value)) value)
  if (length(team$dropped) > 0) {
    ask(team, function() NULL)
  }
  result <- value
  result
}

report_progress <- function(team, step, fraction) {
  team$run$step <- step
  team$run$percent <- floor(100 * fraction)
}

# In the form of the core's own line. A note takes the place of the bar.
show_progress <- function(team, note) {
  run <- team$run
  if (is.null(run$step) || seconds_now() - run$start < run$delay) {
    return()
  }
  bar <- note %||% format(strrep("=", run$percent %/% 5), width = 20)
  line <- sprintf("%s(): %s, %d%%, %d s [%s]", run$name, run$step, run$percent, floor(seconds_now() - run$start), bar)
  line <- format(line, width = nchar(run$shown))
  if (line != run$shown) {
    cat("\r", line, sep = "", file = stderr())
    run$shown <- line
  }
}

# A copy of a function that holds the variables which it names, and so on for the functions among them. A worker has
# neither the caller's global variables nor its attached packages.
portable <- function(f, copies = new.env()) {
  home <- environment(f)
  if (is.primitive(f) || isNamespace(home) || is.object(f)) {
    return(f)
  }
  key <- rlang::obj_address(home)
  if (is.null(copies[[key]])) {
    copies[[key]] <- new.env(parent = if (isNamespace(topenv(home))) topenv(home) else globalenv())
  }
  copy <- copies[[key]]
  used <- setdiff(all.names(as.call(c(quote(list), formals(f), body(f)))), names(formals(f)))
  if (any(grepl("^[.][.]([.]|[0-9]+)$", used)) && !"..." %in% names(formals(f))) {
    tryCatch(eval(quote(list(...)), home), error = identity) # Dots cannot be copied, so their frame goes too.
    parent.env(copy) <- home
  }
  for (name in used) {
    if (!exists(name, copy, inherits = FALSE)) copy_variable(name, home, copy, copies)
  }
  `environment<-`(f, copy)
}

copy_variable <- function(name, from, to, copies) {
  if (!exists(name, from)) {
    return()
  }
  while (!exists(name, from, inherits = FALSE)) {
    from <- parent.env(from)
  }
  if (identical(from, baseenv()) || isNamespace(from) || startsWith(environmentName(from), "imports:")) {
    return()
  }
  package <- sub("^package:", "", environmentName(from))
  if (package != environmentName(from) && isNamespaceLoaded(package)) {
    return(do.call(delayedAssign, list(name, call("::", package, name), baseenv(), to)))
  }
  # An argument may be missing, and then its name means something else or is an error on the worker.
  for (value in tryCatch(list(get(name, from)), error = function(condition) NULL)) {
    if (!is_distributed(value)) {
      assign(name, value, to)
    }
    if (is.function(value)) {
      assign(name, portable(value, copies), to)
    }
  }
}
