# Small jobs that together cross every part of the bridge. Each gives plain R values, the same on every run.
suppressPackageStartupMessages(library(quadtorch))
torch$set_num_threads(2)

hilbert <- function(n) 1 / quad(outer(1:n, 1:n, "+") - 1)

doubling <- torch$autograd$Function(
  forward = function(ctx, x) {
    ctx$save_for_backward(x)
    x * x
  },
  backward = function(ctx, grad) grad * 2 * ctx$saved_tensors[[1]]
)

workloads <- list(
  conversion = function() {
    x <- torch$tensor(list(list(1, 2), list(3, NA)))
    list(as.array(x), dim(x), format(x$dtype), as.character(quad(c("0.1", "pi"))), if (x[1, 1] == 1) "one")
  },
  parts = function() lapply(torch$tensor(c(3, 1, 2))$sort(), as.numeric),
  conditions = function() {
    list(
      tryCatch(torch$ones(2) + torch$ones(3), quadtorch_error_shape = conditionMessage),
      tryCatch(as.numeric(torch$tensor(2^60, torch$int64) + 1L), quadtorch_warning = conditionMessage)
    )
  },
  serializing = function() as.character(unserialize(serialize(hilbert(2), NULL))),
  callbacks = function() {
    x <- torch$ones(2, requires_grad = TRUE)
    y <- doubling$apply(x)
    y$register_hook(function(grad) grad * 3)
    y$sum()$backward()
    as.numeric(x$grad)
  },
  subscripts = function() {
    x <- torch$ones(2, 2)
    i <- 2
    x[i, ] <- x[1, i - 1] * 3
    as.numeric(x[, i])
  },
  in_quad = function() {
    result <- in_quad({
      x <- c(a = 1, b = 2) / 3
      x[3] <- sqrt(x[[1]])
      x[1:2] <- cumsum(x)[-1] * x["b"]
      for (each in x) {
        last <- pnorm(each)
      }
      c(sum(x), x > 1, rank(x), last, as.numeric("0.1"), crossprod(x))
    })
    as.character(unserialize(serialize(result, NULL)))
  },
  complex = function() {
    result <- in_quad({
      z <- c(a = 1i, b = 2) / 3
      z[3] <- sqrt(z[[1]])
      c(z, Mod(z), sum(z), as.complex("0.1+2i"))
    })
    list(as.character(unserialize(serialize(result, NULL))), as.array(torch$fft$fft(torch$tensor(c(1i, 2)))))
  },
  tracing = function() as.numeric(torch$fx$symbolic_trace(torch$nn$ReLU(), torch$ones(2, 2))(torch$ones(3, 2))),
  linear_algebra = function() {
    a <- hilbert(5)$requires_grad_()
    (sum(solve(a)) + sum(torch$linalg$eigvalsh(a)) + sum(torch$linalg$svdvals(a)))$backward()
    as.character(a$grad)
  },
  eigenvalues = function() {
    a <- (hilbert(4) + quad(upper.tri(diag(4)) + diag(4)))$requires_grad_()
    torch$linalg$eigvals(a)$abs()$sum()$backward()
    lapply(list(a$grad, torch$linalg$matrix_sqrt(a$detach())), as.character)
  },
  # Plans are kept between calls, and a prime length takes another plan to make.
  fourier = function() lapply(c(12, 67), function(n) as.character(torch$fft$irfft(torch$fft$rfft(quad(1:n)), n))),
  sequences = function() {
    torch$manual_seed(1)
    model <- torch$nn$ModuleList(list(torch$nn$LSTM(2, 2), torch$nn$TransformerEncoderLayer(2, 1, 2, dropout = 0)))
    model[[2]](model[[1]](torch$randn(3, 2, 2))[[1]])[1, 1, 1]$backward()
    lapply(model[[1]]$parameters(), function(weight) as.numeric(weight$grad))
  },
  threads = function() as.character(sum(hilbert(96) %**% hilbert(96))),
  training = function() {
    torch$manual_seed(1)
    model <- torch$nn$Sequential(torch$nn$Conv2d(1, 2, 3), torch$nn$ReLU(), torch$nn$Flatten(), torch$nn$Linear(8, 1))
    optimizer <- torch$optim$Adam(model$parameters())
    model(torch$randn(3, 1, 4, 4))$sum()$backward()
    optimizer$step()
    lapply(model$parameters(), as.numeric)
  }
)
