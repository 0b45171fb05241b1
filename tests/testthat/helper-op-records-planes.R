# The records of convolution, pooling, resizing and normalization in 1, 2 and 3 dims: see op_record().

as_volumes <- function(images) images$reshape(2L, 2L, 3L, 4L, 5L)


real_record(torch$conv1d(cube, x$reshape(2L, 3L, 2L), padding = 1L))
real_record(torch$conv2d(images, filters, v, groups = 2L))
real_record(torch$conv3d(as_volumes(images), filters$reshape(2L, 2L, 2L, 3L, 2L)))
real_record(
  torch$nn$functional$conv3d(as_volumes(images), filters$reshape(4L, 1L, 2L, 3L, 2L), v, list(1L, 2L, 3L), 1L, 1L, 2L),
  torch$nn$functional$conv3d(images, filters$reshape(2L, 2L, 2L, 3L, 2L), padding = "same", dilation = 2L)
)
real_record(
  torch$nn$functional$conv_transpose1d(cube, x$reshape(3L, 1L, 4L), w, 3L, 2L, 1L, 3L),
  torch$nn$functional$conv_transpose1d(x, y$reshape(3L, 2L, 2L), dilation = 3L)
)
real_record(
  torch$nn$functional$conv_transpose3d(cube$reshape(1L, 2L, 3L, 2L, 2L), filters$reshape(2L, 2L, 2L, 3L, 2L), NULL, 2L)
)
real_record(
  torch$nn$functional$max_pool1d(cube, 2L),
  torch$nn$functional$max_pool1d(x, 3L, 2L, 1L, ceil_mode = TRUE, return_indices = TRUE)
)
real_record(
  torch$nn$functional$max_pool3d(as_volumes(images), 2L),
  torch$nn$functional$max_pool3d(images, 2L, 2L, 1L, list(1L, 2L, 1L), TRUE, TRUE)
)
real_record(torch$nn$functional$avg_pool1d(cube, 2L), torch$nn$functional$avg_pool1d(x, 3L, 2L, 1L, TRUE, FALSE))
real_record(
  torch$nn$functional$avg_pool3d(as_volumes(images), 3L, 2L, 1L, TRUE),
  torch$nn$functional$avg_pool3d(images, list(1L, 2L, 3L), divisor_override = 5L)
)
real_record(torch$nn$functional$adaptive_max_pool1d(cube, 3L, TRUE))
real_record(torch$nn$functional$adaptive_max_pool3d(as_volumes(images), list(2L, 3L, 2L), TRUE))
real_record(torch$nn$functional$adaptive_avg_pool1d(x, 3L))
real_record(torch$nn$functional$adaptive_avg_pool3d(images, list(3L, NULL, 4L)))
real_record(
  torch$nn$functional$interpolate(cube, 7L),
  torch$nn$functional$interpolate(cube, scale_factor = 2.1, mode = "nearest-exact"),
  torch$nn$functional$interpolate(as_volumes(images), list(2L, 5L, 3L), mode = "nearest-exact"),
  torch$nn$functional$interpolate(cube, scale_factor = 1.7, mode = "linear"),
  torch$nn$functional$interpolate(cube, scale_factor = 1.7, mode = "linear", recompute_scale_factor = TRUE),
  torch$nn$functional$interpolate(cube, 1L, mode = "linear", align_corners = TRUE),
  torch$nn$functional$interpolate(filters, scale_factor = list(2, 1.5), mode = "bilinear"),
  torch$nn$functional$interpolate(images, list(2L, 7L), mode = "bilinear", align_corners = TRUE),
  torch$nn$functional$interpolate(images, list(2L, 7L), mode = "bilinear", antialias = TRUE),
  torch$nn$functional$interpolate(as_volumes(images), list(4L, 2L, 3L), mode = "trilinear"),
  torch$nn$functional$interpolate(images, scale_factor = list(1.7, 0.6), mode = "bicubic"),
  torch$nn$functional$interpolate(filters, list(4L, 5L), mode = "bicubic", align_corners = TRUE),
  torch$nn$functional$interpolate(images, list(3L, 2L), mode = "bicubic", antialias = TRUE),
  torch$nn$functional$interpolate(images, scale_factor = 0.7, mode = "area")
)
op_record(torch$nn$functional$pixel_shuffle(images, 2L))
op_record(torch$nn$functional$pixel_unshuffle(cube$reshape(3L, 2L, 4L), 2L))
real_record(
  torch$nn$functional$unfold(filters, 2L),
  torch$nn$functional$unfold(cube, list(2L, 3L), list(2L, 1L), 1L, list(1L, 2L))
)
real_record(
  torch$nn$functional$fold(cube, list(2L, 4L), list(1L, 3L)),
  torch$nn$functional$fold(images$select(0L, 0L)$reshape(20L, 6L), list(3L, 5L), 2L, 2L, 1L, list(2L, 2L))
)
real_record(torch$nn$functional$dropout1d(cube, 0.5, FALSE), torch$nn$functional$dropout1d(x, 1))
real_record(torch$nn$functional$dropout2d(filters, 0), torch$nn$functional$dropout2d(filters, 1))
real_record(torch$nn$functional$dropout3d(filters, 1))
real_record(
  torch$nn$functional$group_norm(images, 2L, v, v$flip(0L)),
  torch$nn$functional$group_norm(cube, 1L, w, eps = 0.5),
  torch$nn$functional$group_norm(x, 1L)
)
real_record(
  torch$nn$functional$instance_norm(images, bias = v),
  torch$nn$functional$instance_norm(cube, torch$ones_like(w), torch$full_like(w, 2), w, use_input_stats = FALSE),
  local({
    running <- list(torch$ones_like(v), torch$ones_like(v))
    c(torch$nn$functional$instance_norm(images, running[[1]], running[[2]], momentum = 0.25), running)
  })
)
real_record(torch$conv_transpose1d(x, y$reshape(3L, 2L, 2L), stride = 2L))
real_record(torch$conv_transpose2d(cube, filters$reshape(2L, 4L, 3L, 2L)))
real_record(torch$conv_transpose3d(cube$reshape(2L, 3L, 2L, 2L), filters$reshape(2L, 2L, 2L, 3L, 2L)))
real_record(torch$max_pool1d(cube, 2L))
real_record(torch$max_pool2d(cube, 2L))
real_record(torch$max_pool3d(images, 2L))
real_record(torch$avg_pool1d(cube, 2L))
real_record(torch$adaptive_avg_pool1d(x, 3L))
op_record(torch$pixel_shuffle(cube$reshape(4L, 2L, 3L), 2L))
op_record(torch$pixel_unshuffle(cube$reshape(3L, 2L, 4L), 2L))
real_record(torch$group_norm(cube, 1L, w))
