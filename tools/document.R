# Rewrites NAMESPACE, man/ and the Collate field from the sources. The help pages read the ops' declarations from the
# compiled code of the installed package.
roxygen2::roxygenise(load_code = function(path) {
  env <- list2env(list("%||%" = rlang::`%||%`, C_call = quadtorch:::C_call), parent = globalenv())
  options(topLevelEnvironment = env)
  for (file in scan(text = read.dcf(file.path(path, "DESCRIPTION"), "Collate"), what = "", quiet = TRUE)) {
    sys.source(file.path(path, "R", file), env)
  }
  env$.onLoad()
  env
})
