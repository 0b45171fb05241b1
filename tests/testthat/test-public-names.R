signature_of <- function(name, member) {
  if (!is.function(member)) {
    return(name)
  }
  arguments <- formals(member)
  arguments <- arguments[names(arguments) != "self"]
  defaults <- vapply(arguments, deparse1, "")
  shown <- ifelse(defaults %in% c("", "required"), names(arguments), paste(names(arguments), "=", defaults))
  paste0(name, "(", toString(shown), ")")
}

signatures <- function(prefix, members) {
  members <- as.list(members)
  as.character(Map(signature_of, paste0(prefix, names(members), recycle0 = TRUE), members))
}

# A method that is written in R is wrapped in a function of `...`, whose body calls it.
tensor_member <- function(getter) {
  if (!rlang::is_call(body(getter), "function")) {
    return(NULL)
  }
  method <- getter(NULL)
  inner <- body(method)[[1]]
  if (is.function(inner)) rlang::new_function(formals(inner)[-1], NULL) else method
}

# Layers and distributions are many, so each lists only what its parent lacks.
kind_members <- function(name, kind) {
  listed <- if (isTRUE(kind$parent %in% c("module", "container", "distribution"))) {
    declared_names(object_kinds[[kind$parent]])
  }
  readable <- setdiff(c(kind$fields, names(kind$properties)), listed)
  methods <- as.list(kind$methods)[setdiff(names(kind$methods), listed)]
  c(signatures(paste0(name, "$"), methods), paste0(name, "$", readable, recycle0 = TRUE))
}

# Programs depend on every line. A line may be added, or gain an argument at its end, and no more.
test_that("the public names and their arguments stay as they were released", {
  package <- asNamespace("quadtorch")
  methods <- parseNamespaceFile("quadtorch", dirname(system.file(package = "quadtorch")))$S3methods
  # These two depend on the version of R.
  methods <- methods[!methods[, 1] %in% c("chooseOpsMethod", "matrixOps"), ]
  lines <- c(
    signatures("", mget(getNamespaceExports(package), package, inherits = TRUE)),
    signatures("", mget(c("call_module", "make_user_module", "run_transform", "run_op"), package)),
    paste0(methods[, 1], " for ", methods[, 2]),
    signatures("", setNames(as.list(torch_members), full_name(names(as.list(torch_members))))),
    signatures("x$", lapply(tensor_members, tensor_member)),
    paste0("x$", names(tensor_setters), " <-"),
    unlist(Map(kind_members, names(as.list(object_kinds)), as.list(object_kinds)), use.names = FALSE)
  )
  expect_snapshot(writeLines(sort(unique(lines), method = "radix")))
})
