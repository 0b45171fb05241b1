# Fashion-MNIST, from the folder in the variable FASHION_MNIST, or else from Debian's dataset-fashion-mnist.
fashion_root <- Sys.getenv("FASHION_MNIST", "/usr/share/datasets/fashion-mnist")
if (!dir.exists(fashion_root)) {
  message("Leaving this out: set FASHION_MNIST to the folder of that dataset.")
  quit()
}

fashion <- function(train) torchvision$datasets$FashionMNIST(fashion_root, train, torchvision$transforms$ToTensor())

test_accuracy <- function(model, test) mean(predict(model, test)$argmax(1) == test$targets)$item()
