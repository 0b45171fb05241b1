# Builds the website under build/site. It runs the examples and vignettes with the installed package, so:
#
#   make install && R_LIBS=build/library Rscript tools/site.R
options(pkgdown.internet = FALSE)
site <- pkgdown::as_pkgdown(".")
unlink(site$dst_path, recursive = TRUE)
pkgdown::build_site(site, preview = FALSE, install = FALSE, new_process = FALSE)

# The README links to the sources of the vignettes, which the site has as articles.
home <- file.path(site$dst_path, "index.html")
page <- readLines(home, encoding = "UTF-8")
page <- gsub("href=\"vignettes/([^\"]+)[.]Rmd\"", "href=\"articles/\\1.html\"", page)
writeLines(gsub(">vignettes/([^<]+)[.]Rmd<", ">\\1<", page), home, useBytes = TRUE)
