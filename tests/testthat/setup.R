torch$set_num_threads(2)

# Left to choose, reticulate may download a Python. Given one that does not exist, it can only fail.
withr::local_envvar(RETICULATE_PYTHON = find_python() %||% tempfile(), .local_envir = teardown_env())

# Some tests read quadruples as doubles, of which the console need not be told.
withr::defer(flag("dropped", FALSE), teardown_env())
