expect_refused <- function(path, words, kind = "format") {
  expect_error(torch$export$load(path), words, class = paste0("quadtorch_error_", kind))
}

with_graph <- function(edit) {
  function(json) {
    json$graph_module$graph <- edit(json$graph_module$graph)
    json
  }
}

withr::defer(torch$manual_seed(NULL))

test_that("one error lists all the ops that are lacking", {
  expect_refused(pt2_path("lacking"), "airy_ai.*spherical_bessel_j0.*view.dtype.*higher_order.cond", "unsupported")
})

test_that("other versions are refused by name", {
  newer <- edited_pt2("mlp", function(json) replace(json, "schema_version", list(list(major = 9, minor = 1))))
  expect_refused(newer, "version 9.1 of PyTorch's export schema", "unsupported")
  expect_refused(edited_pt2("mlp", function(text) "7", "archive_version"), "archive version is 7", "unsupported")
  expect_refused(test_path("fixtures", "numpy-members.npz"), "read_npz")
})

test_that("a graph can call only ops on tensors", {
  host <- c("read_elements", "append_elements", "checksum", "set_num_threads", "set_default_dtype", "backward", "cuda")
  others <- c("aten.save", "aten.load", "aten.numpy", "aten.stop", "aten.a(b)", "stop", "base.q", "aten.manual_seed")
  for (target in c(paste0("aten.", host), others)) {
    path <- edited_pt2(
      "mlp",
      with_graph(function(graph) {
        graph$nodes[[4]]$target <- paste0("torch.ops.", target)
        graph
      })
    )
    expect_error(torch$export$load(path), paste("lacks:", target), fixed = TRUE, class = "quadtorch_error_unsupported")
  }
  reachable <- Filter(
    is_tensor_op,
    lapply(c(ops_with("function"), ops_with("method"), ops_with("internal")), declaration)
  )
  expect_false(any(c("path", "hook", "f") %in% unlist(lapply(reachable, function(op) names(op$formals)))))
})

test_that("names in the file stay text", {
  odd <- "x`); stop('ran'); (`"
  path <- edited_pt2("mlp", function(json) {
    text <- jsonlite::toJSON(json, auto_unbox = TRUE, null = "null", digits = NA)
    text <- gsub('"as_tensor":{"name":"input"}', paste0('"as_tensor":{"name":"', odd, '"}'), text, fixed = TRUE)
    gsub(
      ",3,torch",
      paste0(",", gsub(";", "", odd), ",torch"),
      sub('"input":{', paste0('"', odd, '":{'), text, fixed = TRUE)
    )
  })
  net <- torch$export$load(path)$module()
  x <- torch$ones(2, 2, 3)
  expect_true(torch$equal(net(x), pt2_module("mlp")(x)))
  expect_true(gsub(";", "", odd) %in% names(net$named_modules()))
  expect_false("stop" %in% all.names(str2lang(net$code)))
})

test_that("a file that is cut short or damaged is refused", {
  bytes <- readBin(pt2_path("mlp"), "raw", 1e5)
  path <- withr::local_tempfile()
  for (kept in c(0, 10, 3000, length(bytes) - 30)) {
    writeBin(bytes[seq_len(kept)], path)
    expect_refused(path, "cut short")
  }
  expect_refused(edited_pt2("mlp", function(json) '{"graph_module": %s%n'), "is not JSON")
  expect_refused(edited_pt2("mlp", function(json) json[names(json) != "graph_module"]), "`graph_module` is missing")
  backward <- with_graph(function(graph) replace(graph, "nodes", list(rev(graph$nodes))))
  expect_refused(edited_pt2("mlp", backward), "nothing before has made")
  expect_refused(edited_pt2("mlp", function(text) "1234", "data/weights/weight_0"), "points outside")
})

test_that("a size that points outside its storage, or that asks for much memory, is refused", {
  with_layout <- function(sizes, strides, offset = 0, ...) {
    whole <- function(x) list(as_int = x)
    edited_pt2("mlp", member = "data/weights/model_weights_config.json", envir = parent.frame(), function(json) {
      layout <- list(lapply(sizes, whole), lapply(strides, whole), whole(offset))
      json$config[[1]]$tensor_meta[c("sizes", "strides", "storage_offset")] <- layout
      json$config[[1]][names(list(...))] <- list(...)
      json
    })
  }
  expect_refused(with_layout(c(17, 6), c(6, 1)), "1.weight.*points outside the 96 elements")
  expect_refused(with_layout(c(16, 6), c(6, 1), 1), "points outside")
  expect_refused(with_layout(c(16, 6), c(2^50, 1)), "points outside")
  expect_refused(with_layout(c(16, 6), c(-6, 1), 90), "where a size")
  expect_refused(with_layout(c(16, 6), 1), "do not match")
  expect_refused(with_layout(c(1e6, 1e6), c(0, 0)), "100 times")
  expect_refused(with_layout(c(16, 6), c(6, 1), path_name = "../../weight_0"), "no member")
  expect_refused(with_layout(c(16, 6), c(6, 1), use_pickle = TRUE), "pickled", "unsupported")
})

test_that("the limits on nesting and on counts hold", {
  expect_refused(edited_pt2("mlp", function(json) strrep("[", 1e5)), "nests more than 64")
  crowded <- function(json) {
    sub('"nodes":[', paste0('"nodes":[', strrep("1,", 1e5)), jsonlite::toJSON(json, auto_unbox = TRUE), fixed = TRUE)
  }
  expect_refused(edited_pt2("mlp", crowded), "more than 100,000 nodes")
  deep <- with_graph(function(graph) {
    graph$nodes[[4]]$metadata$nn_module_stack <- paste0("a,", strrep("b.", 70), "c,torch.nn.ReLU")
    graph
  })
  expect_refused(edited_pt2("mlp", deep), "at most 64 names")
  vast <- with_graph(function(graph) {
    graph$tensor_values$input$sizes[[2]]$as_int <- 2^40
    graph
  })
  expect_refused(edited_pt2("mlp", vast), "example inputs")
})
