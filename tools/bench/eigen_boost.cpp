// Eigen on Boost's float128. Usage: eigen_boost product|inverse N A.txt [B.txt]
// Prints the best time in seconds, and the first entry of the result.
#include <Eigen/Dense>
#include <boost/multiprecision/eigen.hpp>
#include <boost/multiprecision/float128.hpp>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <string>

using Number = boost::multiprecision::float128;
using Matrix = Eigen::Matrix<Number, Eigen::Dynamic, Eigen::Dynamic>;

static Matrix read_matrix(const char* path, int n) {
  Matrix matrix(n, n);
  std::ifstream file(path);
  std::string word;
  for (int i = 0; i < n * n && file >> word; ++i) matrix.data()[i] = Number(word);
  return matrix;
}

int main(int count, char** arguments) {
  const int n = std::stoi(arguments[2]);
  const bool product = std::string(arguments[1]) == "product";
  const Matrix a = read_matrix(arguments[3], n);
  const Matrix b = count > 4 ? read_matrix(arguments[4], n) : Matrix();
  Matrix result;
  double best = 1e300;
  for (int run = 0; run < 2; ++run) {
    const auto start = std::chrono::steady_clock::now();
    result = product ? Matrix(a * b) : Matrix(a.partialPivLu().inverse());
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::printf("%g %.17g\n", best, static_cast<double>(result(0, 0)));
}
