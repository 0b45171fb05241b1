# JSON from a file that anyone may have written.

# `what` names the text in errors. With `exact_integers`, those that a double cannot hold stay as text.
parse_untrusted_json <- function(json, what, exact_integers = FALSE) {
  Encoding(json) <- "UTF-8"
  # The parser recurses, so brackets outside of strings are counted first.
  brackets <- charToRaw(gsub('(?s)"(?:[^"\\\\]++|\\\\.)*+"|[^][{}"]++', "", json, perl = TRUE, useBytes = TRUE))
  if (any(cumsum(brackets %in% charToRaw("[{")) - cumsum(brackets %in% charToRaw("]}")) > 64)) {
    abort("format", what, " nests more than 64 deep.")
  }
  # Some versions of parse_json() use the text that they refuse as a printf format, and crash.
  valid <- jsonlite::validate(json)
  if (!valid) {
    abort("format", what, " is not JSON: ", sub("\n.*", "", attr(valid, "err"), useBytes = TRUE))
  }
  jsonlite::parse_json(json, bigint_as_char = exact_integers)
}
