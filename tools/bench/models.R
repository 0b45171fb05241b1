# Models inside in_quad(), beside the same calls in double.
set.seed(1)
rows <- 1e5
data <- data.frame(matrix(rnorm(rows * 20), rows), y = rnorm(rows))
tasks <- expression(
  "lm(), 1e5 rows and 20 columns" = lm(y ~ ., data),
  "its summary() too" = summary(lm(y ~ ., data)),
  "logistic glm(), 1e4 rows and 20 columns" = glm(y > 0 ~ ., binomial, data[1:1e4, ]),
  "spline(), 1e5 knots" = spline(data$y)
)
for (name in names(tasks)) {
  plain <- best_seconds(function() eval(tasks[[name]]))
  quad <- best_seconds(function() eval(call("in_quad", tasks[[name]], strict = TRUE)), 3)
  cat(sprintf("%-42s in quad %6.3f s   %5.1fx the time in double\n", name, quad, quad / plain))
}
