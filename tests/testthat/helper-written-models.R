# Models for write_pytorch() that go beyond single ops and layers. The tests check their source, and
# tools/release/pytorch-cases.R runs it in real PyTorch. Each gives the model, and then lists of inputs, of which the
# first is the example.

holding <- function(forward, ..., class = "Net") {
  members <- list(...)
  torch$nn$Module(
    class,
    initialize = function() {
      for (name in names(members)) {
        self[[name]] <- members[[name]]
      }
    },
    forward = forward
  )()
}

sequences <- function(...) lapply(list(...), function(shape) list(torch$randn(shape)))

# Attention that has lost its last head, by hand.
without_last_head <- function(layer) {
  kept <- seq_len(layer$embed_dim - layer$head_dim) - 1L
  cut <- function(owner, name, dim, positions) {
    if (!is.null(owner[[name]])) owner[[name]] <- torch$nn$Parameter(owner[[name]]$index_select(dim, positions) + 0.1)
  }
  lapply(c("in_proj_weight", "in_proj_bias"), cut, owner = layer, 0, c(outer(kept, 0:2 * layer$embed_dim, "+")))
  lapply(paste0(c("q", "k", "v"), "_proj_weight"), cut, owner = layer, 0, kept)
  lapply(c("bias_k", "bias_v"), cut, owner = layer, 2, kept)
  cut(layer$out_proj, "weight", 1, kept)
  layer$num_heads <- layer$num_heads - 1L
  layer
}

odd_names <- c(
  "class",
  "type",
  "my \"layer\"\nimport os",
  "gr\u00f6\u00dfe\U0001f600",
  "_modules",
  "__init__",
  "type_",
  "3",
  "a\\"
)

written_models <- alist(
  tied = {
    model <- holding(
      function(tokens, scale) {
        h <- self$again(self$mix(self$table(tokens))) * scale + self$shift + c(0.1, 0.2, 0.3, 0.4)
        list(scores = self$head(h), rest = list(h$sum(), tokens$size(0), NULL))
      },
      table = nn$Embedding(7, 4),
      mix = nn$Linear(4, 4),
      head = nn$Linear(4, 7, bias = FALSE)
    )
    model$again <- model$mix
    model$head$weight <- model$table$weight
    model$mix$bias$requires_grad_(FALSE)
    model$register_buffer("shift", torch$randn(4), persistent = FALSE)
    list(
      model,
      list(at(1, 2, 6, 0, shape = c(2, 2)), torch$rand(2, 1, 1)),
      list(at(5, 4, 3, shape = c(1, 3)), torch$rand(1, 1, 1))
    )
  },
  names = {
    model <- holding(
      function(lambda, torch, a.b, a_b, x1) {
        h <- Reduce(function(h, name) self[[name]](h), odd_names, lambda + torch * a.b - a_b)
        stats::setNames(list(h, x1 * self$apply_), c("\"}\n", "\u00e9"))
      },
      apply_ = nn$Parameter(torch$rand(2)),
      class = "load\n\"\"\""
    )
    lapply(odd_names, function(name) model$add_module(name, nn$Linear(2, 2)))
    list(model, replicate(5, torch$randn(3, 2), simplify = FALSE))
  },
  subscripts = c(
    holding(function(x) {
      big <- x[all_dims(), 1] > 0
      list(
        list(
          x[2],
          x[, 2:3],
          x[all_dims(), 5],
          x[, NULL, 2, drop = FALSE],
          x[-1, -3:-1, style = "R"],
          x[, -1, drop = FALSE, style = "R"]
        ),
        list(
          x[3:1],
          x[, 4:2, 1:5:2],
          x[all_dims(), 5:1:-2],
          x[, `::-1`],
          x[, `2:`],
          x[0, 1:3, -2:-1, style = "python"],
          x[]
        ),
        list(
          x[c(3, 1), , c(5, 5, 2)],
          x[2, c(1, 4), c(2, 3)],
          x[, c(TRUE, FALSE)],
          x[all_dims(), rep(1:5, 4)],
          x[, integer()]
        ),
        list(
          x[big],
          x[big, c(1, 3)],
          x[at(2, 0), c(1, 2, 4), at(4, 1)],
          x[cbind(1:2, 3:4, c(5, 1))],
          x[at(1)$sum(), drop = FALSE]
        ),
        x[0:1, 1:2, options = torch_extract_opts(one_based = FALSE)]
      )
    }),
    sequences(c(3, 4, 5))
  ),
  replacing = c(
    holding(function(x) {
      y <- x$clone()
      y[1, ] <- 0
      y[2:3, 1] <- c(0.1, 0.2)
      y[c(1, 3), c(4, 2)] <- x[1:2, 1:2]$double()
      y[y < -1] <- -1
      y[3:1, 3] <- x[, 1]
      z <- torch$tensor(c(1, 2))
      z[1] <- y$sum()
      list(y, z$add_(1))
    }),
    sequences(c(3, 4), c(3, 4))
  ),
  operators = c(
    holding(function(x) {
      n <- (x * 3)$long()
      list(
        list(
          (-2)^n$abs(),
          2 - x,
          1 / x,
          -x,
          x %% 0.3,
          x %/% 0.3,
          n * 2,
          n * 2L,
          n / 2L,
          x + 1i,
          x * matrix(1:6, 2),
          x^2
        ),
        list((x > 0) & (x < 1), !(x > 0), !n, n | n, torch$maximum(x, 0.5), torch$atan2(1, x), x$clamp(x$mean(), 1)),
        list(t(x), x %**% c(1, 2, 3), cbind(x, 1), rbind(x, x), c(x, 1), rev(x[1])),
        list(
          gamma(x),
          trigamma(x$abs()),
          log(x$abs(), 2),
          cumsum(x[1]),
          cummax(x),
          round(x, 1),
          sum(x),
          range(x),
          Im(x),
          sort(x[1])
        ),
        list(
          solve(x %**% t(x)),
          solve(x %**% t(x), x),
          chol(x %**% t(x)),
          torch$special$betaln(x$abs(), 2),
          x$max(1),
          x + Inf,
          x * NaN
        )
      )
    }),
    sequences(c(2, 3))
  ),
  sizes = c(
    holding(function(x) {
      n <- x$size(1)
      flat <- x$view(x$size(0) * n, -1)$view(c(x$size(0), n, 2, 2))
      list(
        flat + torch$arange(n)$view(n, 1, 1),
        x[, n],
        x[, 2:n],
        x[seq_len(x$size(0)), 1, drop = FALSE],
        torch$ones(n, n)$long() * (2 * n)
      )
    }),
    sequences(c(2, 5, 4), c(1, 3, 4), c(7, 9, 4))
  ),
  modes = c(
    holding(
      function(x) {
        h <- with(torch$no_grad(), self$wide(x))
        list(nn$functional$dropout(h, 0.5, self$training), self$mixed(x), with(torch$autocast("cpu"), x %**% x$mT))
      },
      wide = nn$Linear(3, 3, dtype = torch$float64),
      mixed = nn$Linear(3, 2, dtype = "mixed_bfloat16")
    ),
    sequences(c(2, 3))
  ),
  complex = c(
    holding(function(x) x * self$gain, gain = nn$Parameter(torch$tensor(c(1i, 2 - 1i), torch$complex128))),
    sequences(c(3, 2))
  ),
  edited = {
    model <- nn$Sequential(
      nn$Linear(3, 3),
      nn$BatchNorm1d(3, dtype = torch$float64),
      nn$Linear(3, 2, dtype = torch$float64)
    )
    model[[1]]$bias <- NULL
    model[[3]]$weight <- nn$Parameter(torch$randn(4, 3))
    model[[3]]$bias <- nn$Parameter(torch$randn(4))
    c(model, sequences(c(2, 3)))
  },
  kan = c(
    nn$Sequential(nn$KAN(3, 4), nn$KAN(4, 2, basis = "bspline", spline_order = 2)),
    sequences(c(2, 3), c(5, 2, 3))
  ),
  attention = c(
    holding(
      function(x) {
        later <- torch$ones(4, 4)$triu(1)$bool()
        list(
          self$plain(x, x, x),
          self$plain(x, x, x, is_causal = TRUE),
          self$whole(x, x[1:2], x[1:2], is_causal = TRUE),
          self$plain(x[1], x[2], x[2], need_weights = FALSE, attn_mask = later, is_causal = TRUE),
          self$other(
            x,
            x[all_dims(), 1:5],
            x,
            x[all_dims(), 1]$t() > 1,
            attn_mask = x[1:3, 1:3, 2],
            average_attn_weights = FALSE
          ),
          self$plain(x, x, x, attn_mask = x[all_dims(), 1:4]$tile(2, 1, 1))
        )
      },
      whole = nn$MultiheadAttention(6, 2, add_zero_attn = TRUE),
      plain = without_last_head(nn$MultiheadAttention(6, 3, batch_first = TRUE)),
      other = without_last_head(nn$MultiheadAttention(6, 3, add_bias_kv = TRUE, add_zero_attn = TRUE, kdim = 5))
    ),
    sequences(c(3, 4, 6))
  ),
  draws = c(
    holding(function(x) {
      draws <- list(
        list(torch$rand(2, 3), torch$randn_like(x), torch$randint(5, 3), torch$randint(1, 5, c(2, 3))),
        list(torch$normal(x), torch$normal(1, x$abs()), torch$normal(size = c(2, 3)), torch$randperm(3)),
        list(x$clone()$uniform_(to = 2), x$clone()$random_(3), x$clone()$random_(1, NULL), torch$arange(4, step = 2))
      )
      torch$cat(lapply(unlist(draws, FALSE), function(draw) draw$isfinite()$flatten()))
    }),
    sequences(c(2, 3))
  ),
  swapped = {
    model <- torch$fx$symbolic_trace(nn$Sequential(a = nn$Tanh(), b = nn$Tanh()), torch$ones(2, 3))
    model$set_submodule("a", nn$Sequential(nn$Sequential(nn$Linear(3, 2), nn$ReLU()), nn$Linear(2, 3)))
    model$set_submodule("b", holding(function(x) x * x$size(0)))
    c(model, sequences(c(2, 3), c(5, 3)))
  },
  softmax = c(holding(function(x) self$share(x, torch$float64), share = nn$Softmax(1)), sequences(c(2, 3)))
)

written_model <- function(name) {
  torch$manual_seed(3)
  eval(written_models[[name]], list(nn = torch$nn), environment(written_model))
}
