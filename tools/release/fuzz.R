# Usage: Rscript tools/release/fuzz.R PARSER SECONDS FILE
# Mutates good inputs. Each must give a result or a classed error, quickly. The file holds the input in hand, so that a
# crash leaves it behind. An input with an outcome not seen before is kept to be mutated further.
suppressPackageStartupMessages(library(quadtorch))
arguments <- commandArgs(trailingOnly = TRUE)
path <- arguments[3]
torch$set_num_threads(1)
set.seed(1)

dtypes <- lapply(c("bool", "uint8", "int16", "int64", "float16", "float32", "float128"), function(name) torch[[name]])
tensors <- c(lapply(dtypes, function(dtype) torch$arange(6)$view(2, 3)$to(dtype)), list(quad(1), torch$zeros(0, 2)))
written <- function(write, ...) readBin(write(..., path), "raw", 1e4)
as_text <- function(bytes) rawToChar(bytes[bytes != 0])
described <- function(x) if (is.list(x)) lapply(x, described) else format(x$clone()$dtype)

# R's own format is not ours to test, so only the tensor's bytes change inside a serialized handle.
stored_parts <- function(x) {
  bytes <- serialize(x, NULL)
  start <- grepRaw("QTEN", bytes)
  size <- readBin(bytes[start - 4:1], "integer", endian = "big")
  list(before = head(bytes, start - 5), own = bytes[start - 1 + seq_len(size)], after = tail(bytes, 1 - start - size))
}
frame <- stored_parts(quad(1))

# Files that PyTorch wrote. Those of its older format have no checksums or offsets, so changes reach their pickles.
checkpoints <- function(names) {
  archive <- "tests/testthat/fixtures/pytorch-checkpoints.zip"
  lapply(utils::unzip(archive, paste0(names, ".pt"), exdir = tempfile()), readBin, "raw", 5e4)
}
# Any other start would go to R's own reader.
starting_with <- function(start) {
  function(bytes) {
    writeBin(c(start, bytes[-seq_along(start)]), path)
    used <- function(x) if (is_tensor(x) && length(x) < 1e6) described(x) else typeof(x)
    unique(rapply(list(torch$load(path)), used))
  }
}

# The JSON members of an exported program, as one text. A zip file's checksums would stop any change to them.
pt2_members <- c("models/model.json", "data/weights/model_weights_config.json")
pt2_folders <- lapply(c("mlp", "lenet", "stateful", "signals", "vit"), function(name) {
  folder <- tempfile()
  utils::unzip(file.path("tests/testthat/fixtures/pt2", paste0(name, ".pt2")), exdir = folder)
  folder
})
pt2_seeds <- lapply(seq_along(pt2_folders), function(i) {
  texts <- vapply(file.path(pt2_folders[[i]], "archive", pt2_members), readLines, "", warn = FALSE)
  charToRaw(paste(c(i, gsub("([,:]) ", "\\1", texts)), collapse = "\n"))
})
# Few changes leave JSON valid, so this puts one of a seed's strings or numbers in the place of another.
with_swapped_values <- function(bytes) {
  text <- rawToChar(one_of(pt2_seeds))
  found <- gregexpr('(?<=[:[,])("[^"\\\\]*"(?!:)|-?[0-9.]+|true|false|null)', text, perl = TRUE, useBytes = TRUE)
  values <- regmatches(text, found)[[1]]
  others <- c("-1", "0", "3", "1e300", "2147483648", "9223372036854775807", "null", "[]", "{}", '""', '"a.b"', '"..."')
  for (change in 0:stats::rgeom(1, 0.3)) {
    values[sample.int(length(values), 1)] <- one_of(one_of(list(values, others)))
  }
  regmatches(text, found) <- list(values)
  charToRaw(text)
}
exported_code <- function(file) {
  net <- torch$export$load(file)$module()
  class(str2lang(net$code))
}
with_pt2_members <- function(bytes) {
  lines <- strsplit(as_text(bytes), "\n", fixed = TRUE, useBytes = TRUE)[[1]]
  folder <- pt2_folders[[match(lines[1], seq_along(pt2_folders), 1)]]
  Map(writeLines, lines[2:3], file.path(folder, "archive", pt2_members), useBytes = TRUE)
  zip::zip("changed.pt2", "archive", root = folder, compression_level = 0)
  exported_code(file.path(folder, "changed.pt2"))
}

parsers <- list(
  pickle = list(
    seeds = checkpoints(c("legacy", "legacy-2", "legacy-5", rep("legacy-view", 6))),
    parse = starting_with(as.raw(0x80))
  ),
  pt2 = list(seeds = pt2_seeds, mend = with_swapped_values, parse = with_pt2_members),
  archive = list(
    seeds = list(readBin("tests/testthat/fixtures/pt2/mlp.pt2", "raw", 5e4)),
    parse = function(bytes) exported_code(path)
  ),
  checkpoint = list(
    seeds = checkpoints(c("no-checksums", "zip64", "deflated", rep("big-endian", 3))),
    parse = starting_with(charToRaw("PK"))
  ),
  npy = list(
    seeds = c(
      lapply(tensors, written, write = write_npy),
      list(written(\(x, path) write_npy(x, path, "exact"), quad(1:2)))
    ),
    parse = function(bytes) described(read_npy(path))
  ),
  safetensors = list(
    seeds = lapply(tensors, function(x) {
      written(\(x, path) write_safetensors(list(a = x, b = 1:2), path, c(k = "v")), x)
    }),
    # Most changes to the header would otherwise stop at its length.
    mend = function(bytes) {
      end <- grepRaw("}} *", bytes, all = TRUE, value = FALSE)
      if (length(end) == 0 || max(end) < 8) bytes else replace(bytes, 1:2, writeBin(max(end) - 7L, raw())[1:2])
    },
    parse = function(bytes) described(read_safetensors(path))
  ),
  text = list(
    seeds = lapply(
      c("-1.25e-10", "0x1.8p-16494", " +Inf", "NaN", "NA", "pi", "1.5D3", ".5", strrep("9", 50)),
      charToRaw
    ),
    parse = function(bytes) {
      x <- quad(as_text(bytes))
      stopifnot(identical(as.character(quad(as.character(x))), as.character(x)))
      as.character(is.finite(as.numeric(x)))
    }
  ),
  tensor = list(
    seeds = lapply(tensors, function(x) stored_parts(x)$own),
    parse = function(bytes) {
      described(unserialize(c(frame$before, writeBin(length(bytes), raw(), endian = "big"), bytes, frame$after)))
    }
  ),
  einsum = list(
    seeds = lapply(c("ij,jk->ik", "ii", "...j,j...", "i j , k l -> l i", "ab,bc,cA->", "...->...", "ii->i"), charToRaw),
    parse = function(bytes) {
      operands <- rep(list(torch$ones(2, 2)), min(8, 1 + sum(bytes == charToRaw(","))))
      toString(dim(torch$einsum(as_text(bytes), operands)))
    }
  )
)
parser <- parsers[[arguments[1]]]

tokens <- c(
  lapply(
    c("-1", "0", "4294967296", "9223372036854775808", "1e999", "e-99999999999", "null", "true", "\\u0000"),
    charToRaw
  ),
  lapply(
    c("[", "]", "{", "}", "(", ")", ",", ":", "\"", "'", ".", "...", "->", "\u00e9", ">f16", "u8", "U64"),
    charToRaw
  ),
  list(as.raw(0), rep(as.raw(255), 8), as.raw(c(0, 0, 0, 0, 0, 0, 0, 0x40)), rep(as.raw(0), 8))
)
one_of <- function(items) items[[sample.int(length(items), 1)]]
run_of <- function(bytes) head(tail(bytes, sample.int(length(bytes) + 1, 1)), 1 + stats::rgeom(1, 0.2))

mutated <- function(bytes, corpus) {
  at <- sample.int(length(bytes) + 1, 1) - 1
  piece <- switch(
    sample.int(6, 1),
    as.raw(sample.int(256, 1) - 1),
    as.raw(sample(c(0:16, 48:57, 97:122), 1)),
    one_of(tokens),
    run_of(one_of(corpus)),
    rep(one_of(tokens), one_of(c(2, 3, 70, 3000))),
    raw()
  )
  replaced <- one_of(c(length(piece), length(piece), 0, stats::rgeom(1, 0.3)))
  head(c(head(bytes, at), piece, bytes[seq_along(bytes) > at + replaced]), 5e4)
}

corpus <- parser$seeds
seen <- character()
counts <- c(read = 0, refused = 0)
end <- Sys.time() + as.numeric(arguments[2])
while ((start <- Sys.time()) < end) {
  bytes <- one_of(corpus)
  for (change in 0:stats::rgeom(1, 0.6)) {
    bytes <- mutated(bytes, corpus)
  }
  if (!is.null(parser$mend) && stats::runif(1) < 0.7) {
    bytes <- parser$mend(bytes)
  }
  writeBin(bytes, path)
  outcome <- tryCatch(
    withCallingHandlers(
      parser$parse(bytes),
      quadtorch_warning = function(condition) invokeRestart("muffleWarning"),
      warning = function(condition) stop("An unclassed warning: ", conditionMessage(condition))
    ),
    quadtorch_error = identity
  )
  stopifnot("An input took too long." = Sys.time() < start + 20)
  refused <- inherits(outcome, "error")
  counts[1 + refused] <- counts[1 + refused] + 1
  words <- if (refused) {
    sub(path, "", conditionMessage(outcome), fixed = TRUE, useBytes = TRUE)
  } else {
    toString(unlist(outcome))
  }
  kind <- substr(gsub("\".*\"|[^a-z]", "", words, useBytes = TRUE), 1, 50)
  if (!kind %in% seen && length(seen) < 300) {
    seen <- c(seen, kind)
    corpus <- c(corpus, list(bytes), if (!refused) parser$seeds)
  }
}
cat(sprintf("%s: %.0f read, %.0f refused, %d kinds of outcome\n", arguments[1], counts[1], counts[2], length(seen)))
quit(status = as.integer(any(counts == 0)))
