#' MNIST as R matrices
#'
#' rTorch's reader. For datasets and loaders, see [torchvision].
#' @param ntrain,ntest How many images to take.
#' @param onehot Whether each label is a row of ten zeros and ones, or a digit.
#' @param root,download Where the IDX files are, and whether to fetch those that are missing.
#' @return A list of `train_x`, `test_x`, `train_y` and `test_y`. Each image is a row of 784 values from 0 to 1.
#' @examples
#' \dontrun{
#' str(dataset_mnist_digits(1000, 100, download = TRUE))
#' }
#' @include vision.R
#' @export
dataset_mnist_digits <- function(
  ntrain = 60000L,
  ntest = 10000L,
  onehot = TRUE,
  root = tools::R_user_dir("quadtorch", "cache"),
  download = FALSE
) {
  read <- function(train, count, name) {
    dataset <- torchvision$datasets$MNIST(root, train, download = download)
    first <- function(x) x$narrow(0, 0, min(check_count(count, 0, Inf, name), length(dataset)))
    labels <- first(dataset$targets)
    list(
      x = as.matrix(first(dataset$data)$flatten(1)) / 255,
      y = if (check_flag(onehot)) as.matrix(torch$nn$functional$one_hot(labels, 10)) else as.integer(labels)
    )
  }
  train <- read(TRUE, ntrain, "ntrain")
  test <- read(FALSE, ntest, "ntest")
  list(train_x = train$x, test_x = test$x, train_y = train$y, test_y = test$y)
}

idx_files <- c("train-images-idx3-ubyte", "train-labels-idx1-ubyte", "t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte")

# The checksums are those published for the gzipped files, in that order.
idx_sources <- list(
  MNIST = list(
    url = "https://ossci-datasets.s3.amazonaws.com/mnist",
    md5 = c(
      "f68b3c2dcbeaaa9fbdd348bbdeb94873",
      "d53e105ee54ea40749a09fcbcd1e9432",
      "9fb629c4189551a2d022fa330f9573f3",
      "ec29112dd5afa0611ce80d1b7f02629c"
    ),
    classes = paste(0:9, "-", c("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"))
  ),
  FashionMNIST = list(
    url = "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion",
    md5 = c(
      "8d4fb7e6c68d591d4c3dfef9ec88bf0d",
      "25c81989df183df01b3e8a0aad5dffbe",
      "bef4ecab320f06d8554ea6380940ec79",
      "bb300cfdad3c16e7a12a480ee83cd310"
    ),
    classes = c(
      "T-shirt/top",
      "Trouser",
      "Pullover",
      "Dress",
      "Coat",
      "Sandal",
      "Shirt",
      "Sneaker",
      "Bag",
      "Ankle boot"
    )
  )
)

# An IDX file of bytes: two zeros, the type 8, the rank, then big-endian sizes and the data.
read_idx <- function(path, rank) {
  reading(path, function(file) {
    connection <- gzfile(file, "rb")
    on.exit(close(connection))
    header <- readBin(connection, "integer", rank + 1, endian = "big")
    sizes <- header[-1]
    if (
      length(header) <= rank ||
        !identical(header[1], 2048L + rank) ||
        anyNA(sizes) ||
        any(sizes < 0) ||
        prod(sizes) > 2^31
    ) {
      abort("format", "it is not an IDX file of ", if (rank == 1) "labels." else "images.")
    }
    bytes <- readBin(connection, "raw", prod(sizes))
    if (length(bytes) < prod(sizes) || length(readBin(connection, "raw", 1)) > 0) {
      abort("format", "its data do not have the shape ", shape_text(sizes), " that its header gives.")
    }
    torch$tensor(bytes)$view(sizes)
  })
}

download_checked <- function(url, path, md5) {
  dir.create(dirname(path), recursive = TRUE, showWarnings = FALSE)
  writing(path, function(file) {
    utils::download.file(url, file, mode = "wb", quiet = !interactive())
    if (tools::md5sum(file) != md5) {
      abort("format", "what came from ", url, " does not have the published checksum.")
    }
  })
}

locate_idx <- function(name, root, file, download) {
  folder <- file.path(checked_path(root), name, "raw")
  # Some archivers unpack "images-idx3" as "images.idx3".
  names <- c(idx_files[file], paste0(idx_files[file], ".gz"), sub("-idx", ".idx", idx_files[file]))
  paths <- file.path(rep(c(folder, root), each = 3), names)
  found <- paths[utils::file_test("-f", paths)]
  if (length(found) > 0) {
    return(found[1])
  }
  if (!check_flag(download)) {
    abort(
      "file",
      "There is no ",
      names[1],
      " in \"",
      root,
      "\" or in its ",
      name,
      "/raw. `download = TRUE` fetches it."
    )
  }
  source <- idx_sources[[name]]
  download_checked(paste0(getOption("quadtorch.mirror", source$url), "/", names[2]), paths[2], source$md5[file])
}

idx_dataset <- function(name) {
  object_kind(
    name,
    parent = "Dataset",
    fields = c("data", "targets", "classes", "transform", "train"),
    item = function(self, position) {
      label <- self$targets$select(0, position - 1)$item()
      list(
        (self$transform %||% identity)(self$data$select(0, position - 1)$clone()),
        (self$target_transform %||% identity)(label)
      )
    },
    fetch = function(self, positions) {
      if (!is.null(self$target_transform) || !(is.null(self$transform) || takes_batches(self$transform))) {
        return(fetch_each(self, positions))
      }
      images <- self$data$index_select(0, positions - 1L)
      list(
        if (is.null(self$transform)) images else run_transform(transform_of(self$transform), images, TRUE),
        self$targets$index_select(0, positions - 1L)
      )
    }
  )
  make <- function(root = required, train = TRUE, transform = NULL, target_transform = NULL, download = FALSE) {
    first <- if (check_flag(train)) 1 else 3
    data <- read_idx(locate_idx(name, root, first, download), 3L)
    targets <- read_idx(locate_idx(name, root, first + 1, download), 1L)$long()
    if (nrow(data) != length(targets)) {
      abort("format", "The files hold ", nrow(data), " images and ", length(targets), " labels.")
    }
    new_object(
      name,
      "dataset",
      data = data,
      targets = targets,
      size = nrow(data),
      classes = idx_sources[[name]]$classes,
      train = train,
      transform = if (!is.null(transform)) check_function(transform),
      target_transform = if (!is.null(target_transform)) check_function(target_transform)
    )
  }
  help_page("torchvision")
  r_op(
    paste0("torchvision$datasets$", name),
    make,
    c(
      MNIST = "Returns the MNIST dataset, which holds images of handwritten digits and their labels.",
      FashionMNIST = "Returns the Fashion-MNIST dataset, which holds pictures of clothes and their labels."
    )[[name]]
  )
}
idx_dataset("MNIST")
idx_dataset("FashionMNIST")
