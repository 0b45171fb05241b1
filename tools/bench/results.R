# Prints each figure as it is measured, and saves a benchmark's figures where the vignettes read them.
recording <- list2env(list(group = "", rows = NULL, versions = list()))

# The figures that follow make one table of the performance vignette.
start_group <- function(title) {
  recording$group <- title
  cat("\n", title, "\n", sep = "")
}

# The name of the work is Markdown. Any unit but "s" is the heading of a column, so a ratio's unit says that it is one.
record <- function(work, value, unit = "s", who = "quadtorch") {
  stopifnot("a figure is not a finite number" = is.finite(value))
  threads <- torch$get_num_threads()
  rows <- data.frame(group = recording$group, work, who, threads, value = signif(unname(value), 4), unit)
  recording$rows <- rbind(recording$rows, rows)
  speed_up <- speed_ups(rows)
  verdict <- ifelse(is.na(speed_up), "", sprintf("   we are %.2f times as fast", speed_up))
  label <- ifelse(rows$who == "quadtorch", rows$work, paste("   ", rows$who))
  cat(sprintf("%-62s %10.4g %s%s\n", label, rows$value, rows$unit, verdict), sep = "")
}

# For each of a peer's rows, its time divided by ours.
speed_ups <- function(rows) {
  ours <- recording$rows[recording$rows$who == "quadtorch", ]
  key <- function(x) paste(x$group, x$work, x$unit)
  ifelse(rows$who == "quadtorch", NA, rows$value / ours$value[match(key(rows), key(ours))])
}

print_means <- function() {
  theirs <- recording$rows[recording$rows$who != "quadtorch", ]
  ratios <- split(speed_ups(theirs), sprintf("%s, over %s", theirs$group, theirs$who))
  means <- vapply(ratios, function(x) exp(mean(log(x))), 1)
  cat(sprintf("Geometric mean of %d speed-ups: %.2f   %s\n", lengths(ratios), means, names(ratios)), sep = "")
}

# A virtual machine may give its CPU a vague name, so the numbers of its family and model follow.
cpu_name <- function() {
  lines <- if (file.exists("/proc/cpuinfo")) readLines("/proc/cpuinfo") else character()
  field <- function(name) sub(".*: *", "", grep(paste0("^", name, "\\s*:"), lines, value = TRUE)[1])
  if (is.na(field("model name"))) {
    return(paste(Sys.info()[c("machine", "sysname")], collapse = " under "))
  }
  sprintf("%s, family %s, model %s", gsub("\\((R|TM)\\)", "", field("model name")), field("cpu family"), field("model"))
}

describe_run <- function() {
  compiler <- system2(file.path(R.home("bin"), "R"), "CMD config CXX17", stdout = TRUE)
  data.frame(
    date = format(Sys.Date()),
    machine = paste(parallel::detectCores(), "CPUs of", cpu_name()),
    level = quadtorch:::native("cpu_level"),
    quadtorch = format(utils::packageVersion("quadtorch")),
    r = format(getRversion()),
    compiler = sub(" \\(.*\\)", "", system(paste(compiler, "--version"), intern = TRUE)[1]),
    peers = paste(unlist(recording$versions), collapse = "; ")
  )
}

read_rows <- function(path) if (file.exists(path)) utils::read.csv(path, colClasses = "character")

replace_rows <- function(path, benchmark, rows) {
  old <- read_rows(path)
  rows[] <- lapply(rows, as.character)
  rows <- rbind(old[old$benchmark != benchmark, ], cbind(benchmark, rows))
  data.table::fwrite(rows[order(rows$benchmark, method = "radix"), ], path, eol = "\n")
}

# A benchmark's rows all come from one run, which runs.csv describes. So a partial run replaces none of them.
save_results <- function(benchmark, finished) {
  rows <- recording$rows
  if (is.null(rows)) {
    return(message("Nothing was measured, so the saved figures of ", benchmark, " stay."))
  }
  stopifnot("two figures have one name" = !anyDuplicated(rows[c("group", "work", "who", "unit")]))
  folder <- Sys.getenv("RESULTS", "vignettes/benchmarks")
  old <- read_rows(file.path(folder, "results.csv"))
  absent <- setdiff(old$who[old$benchmark == benchmark], rows$who)
  shortfall <- c(
    if (!finished) "did not finish",
    if (nzchar(Sys.getenv("TASKS"))) "was limited by TASKS",
    if (length(absent) > 0) paste("lacks", toString(absent))
  )
  if (length(shortfall) > 0) {
    message("This run of ", benchmark, " ", shortfall[1], ", so the figures in ", folder, " stay.")
    folder <- "build/bench"
  }
  dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  replace_rows(file.path(folder, "runs.csv"), benchmark, describe_run())
  replace_rows(file.path(folder, "results.csv"), benchmark, rows)
  message("Saved ", nrow(rows), " figures of ", benchmark, " in ", folder, ".")
}
