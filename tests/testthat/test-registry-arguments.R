test_that("every declared argument is explained, and every explanation is used", {
  used <- character()
  for (page in names(help_entries)) {
    meanings <- argument_meanings(page)
    expect_identical(names(meanings)[is.na(meanings)], character(), label = page)
    expect_identical(setdiff(as.character(names(own_arguments[[page]])), names(meanings)), character(), label = page)
    used <- c(used, setdiff(names(meanings), names(own_arguments[[page]])))
  }
  expect_identical(setdiff(names(common_arguments), used), character())
})

test_that("an argument that names a dimension says that it counts from 0", {
  meanings <- unlist(lapply(names(help_entries), argument_meanings))
  dims <- meanings[grepl("^(start_|end_)?dim(s|ension|[0-2])?$", names(meanings))]
  expect_gt(length(dims), 20)
  expect_match(dims, "from 0", all = TRUE)
})

test_that("each function's help is a sentence that does not lean on its neighbour", {
  abouts <- vapply(do.call(c, as.list(help_entries)), `[[`, "", "about")
  leaning <- "^(The same|Likewise|Its |Their |Of |That |Those |Undoes that)|likewise|as are the"
  expect_identical(unname(abouts[grepl(leaning, abouts) | !endsWith(abouts, ".")]), character())
})

test_that("a page lists its own meaning of an argument, and an alias beside its original", {
  expect_match(argument_meanings("reductions")[["dim"]], "several")
  expect_identical(argument_meanings("scans")[["dim"]], common_arguments[["dim"]])
  docs <- op_docs("arithmetic")
  expect_match(grep("torch$sub(", docs, fixed = TRUE, value = TRUE), "torch$subtract(", fixed = TRUE)
  expect_match(docs, "^[*] `alpha`: ", all = FALSE)
})
