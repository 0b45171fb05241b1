# Stand-ins until R/in-quad-text.R defines these. Delete this file then.
quad_labels <- function(x) quad_text(x, "significant", 33)
text_to_quads <- function(text) parse_quads(text)
